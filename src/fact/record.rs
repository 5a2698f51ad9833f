//! The node of one `!pw.NAME` attachment: a version, then one entry for each carrier.

use smallvec::{SmallVec, smallvec};

use super::{Kind, encode::Stored};
use crate::{
    ffi::PwInt,
    ir::{Metadata, Types},
};

/// The latest format. A node is written in the earliest one that can hold it.
const VERSION: i128 = 2;

/// Which of the carriers that share an attachment an entry is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Place {
    Whole,
    Operand(u32),
    Argument(u32),
    Block,
    /// The loop this many levels around the one whose ID has the entry.
    Outer(u32),
}

/// What a claim rested on when it was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fingerprint {
    Stale,
    Unsealed,
    Format1(u64),
    Format2(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Status {
    Label,
    /// A label that describes the value.
    Value,
    Derived,
    Claim {
        fingerprint: Fingerprint,
    },
}

impl Status {
    /// A claim that is known to be stale.
    pub const STALE: Self = Self::Claim { fingerprint: Fingerprint::Stale };

    /// A claim as a frontend writes it, which is stale until `pw-seal` has run.
    pub const UNSEALED: Self = Self::Claim { fingerprint: Fingerprint::Unsealed };

    pub fn kind(self) -> Kind {
        if matches!(self, Self::Claim { .. }) { Kind::Claim } else { Kind::Label }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Entry<'ir> {
    pub place: Place,
    pub status: Status,
    pub value: Stored<'ir>,
    /// The macro that stated the fact, if one did.
    pub source: Option<Source<'ir>>,
}

impl<'ir> Entry<'ir> {
    /// An entry about its holder as a whole, which no macro stated.
    pub fn new(status: Status, value: Stored<'ir>) -> Self {
        Self { place: Place::Whole, status, value, source: None }
    }

    fn fits_format_1(&self) -> bool {
        self.source.is_none()
            && !matches!(self.place, Place::Outer(_))
            && !matches!(self.status, Status::Claim { fingerprint: Fingerprint::Format2(_) })
    }
}

/// The place of a macro in the source: `!{!"FILE", i32 LINE}`, with an optional `!"body"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Source<'ir>(Metadata<'ir>);

impl<'ir> Source<'ir> {
    pub fn new(types: Types<'ir>, file: &str, line: u32, counts_body: bool) -> Self {
        let line = types.metadata_constant(types.i32().const_int(line));
        let body = counts_body.then(|| types.metadata_string("body"));
        let operands = [Some(types.metadata_string(file)), Some(line), body];
        Self(types.global_tuple(&operands[..2 + usize::from(counts_body)]))
    }

    /// The same place, for a claim that counts only back edges from now on.
    pub fn without_body(self, types: Types<'ir>) -> Self {
        Self::new(types, self.file(), self.line(), false)
    }

    pub fn file(self) -> &'ir str {
        self.0.operands().next().flatten().and_then(Metadata::as_str).unwrap_or_default()
    }

    pub fn line(self) -> u32 {
        let line = self.0.operands().nth(1).flatten().and_then(Metadata::as_constant);
        line.and_then(|line| line.as_uint()).unwrap_or_default() as u32
    }

    /// Whether a loop's claim also counts an iteration that passes the test at the top and then
    /// ends in a call that does not return. A macro counts runs of the body, so its claim does
    /// if every call of the loop is in the body.
    pub fn counts_body(self) -> bool {
        self.0.operands().len() > 2
    }
}

pub(crate) type Entries<'ir> = SmallVec<[Entry<'ir>; 2]>;

fn int(operand: Option<Stored<'_>>) -> Option<i128> {
    operand??.as_constant()?.as_int()
}

/// Fails for a node in a later format, which must be neither changed nor dropped.
pub(crate) fn refuse_later_format(node: Metadata<'_>) -> Result<(), String> {
    match int(node.operands().next()) {
        Some(version) if version > VERSION => Err(format!(
            "it has format version {version}, and this passwright reads up to {VERSION}"
        )),
        _ => Ok(()),
    }
}

pub(crate) fn parse(node: Metadata<'_>) -> Result<Entries<'_>, String> {
    let mut rest = node.operands();
    if !matches!(int(rest.next()), Some(1..=VERSION)) || !node.is_tuple() {
        refuse_later_format(node)?;
        return Err("its node does not start with the format version, such as `i32 1`".into());
    }
    let mut entries = Entries::new();
    while let Some(first) = rest.next() {
        let mut word = first.and_then(Metadata::as_bytes);
        let mut number = || {
            let number = int(rest.next()).and_then(|number| u32::try_from(number).ok());
            number.ok_or("`operand`, `argument` or `outer` has no number")
        };
        let place = match word {
            Some(b"operand") => Place::Operand(number()?),
            Some(b"argument") => Place::Argument(number()?),
            Some(b"outer") => Place::Outer(number()?),
            Some(b"block") => Place::Block,
            _ => Place::Whole,
        };
        if place != Place::Whole {
            word = rest.next().flatten().and_then(Metadata::as_bytes);
        }
        let mut source: Option<Source<'_>> = None;
        if word == Some(b"source") {
            let node = rest.next().flatten().filter(|node| node.is_tuple());
            source = Some(Source(node.ok_or("`source` has no file and line")?));
            word = rest.next().flatten().and_then(Metadata::as_bytes);
        }
        let status = match word {
            Some(b"label") => Status::Label,
            Some(b"value") => Status::Value,
            Some(b"derived") => Status::Derived,
            Some(b"claim") => match int(rest.next()).ok_or("a claim has no fingerprint")? as u64 {
                0 => Status::STALE,
                1 => Status::UNSEALED,
                hash => Status::Claim { fingerprint: Fingerprint::Format1(hash) },
            },
            Some(b"claim2") => {
                let hash = int(rest.next()).ok_or("a claim has no fingerprint")? as u64;
                Status::Claim { fingerprint: Fingerprint::Format2(hash) }
            }
            _ => return Err("an entry is none of `label`, `value`, `derived` and `claim`".into()),
        };
        let value = rest.next().ok_or("an entry has no value")?;
        entries.push(Entry { place, status, value, source });
    }
    entries.sort_by_key(|entry| entry.place);
    if entries.windows(2).any(|pair| pair[0].place == pair[1].place) {
        return Err("it has two entries for one carrier".into());
    }
    Ok(entries)
}

/// Makes attachments, and remembers the operands that nearly all of them have.
#[derive(Clone, Copy)]
pub(crate) struct Writer<'ir> {
    pub types: Types<'ir>,
    first_version: Metadata<'ir>,
    label: Metadata<'ir>,
}

impl<'ir> Writer<'ir> {
    pub fn new(types: Types<'ir>) -> Self {
        let first_version = types.metadata_constant(types.i32().const_int(1));
        Self { types, first_version, label: types.metadata_string("label") }
    }

    /// Whether an attachment has nothing but a label of its holder as a whole, as most do.
    #[inline]
    pub fn is_lone_entry(self, node: Metadata<'ir>) -> bool {
        let mut operands = node.operands();
        operands.len() == 3
            && operands.next() == Some(Some(self.first_version))
            && operands.next() == Some(Some(self.label))
    }

    /// No entries need no node.
    #[inline]
    pub fn node(self, entries: &[Entry<'ir>]) -> Option<Metadata<'ir>> {
        let types = self.types;
        let word = |text: &str| Some(types.metadata_string(text));
        let int = |value: i64, bits: u32| {
            Some(types.metadata_constant(types.wide_int(PwInt::signed(value.into(), bits))))
        };
        let fits_first = entries.iter().all(Entry::fits_format_1);
        let version = if fits_first { Some(self.first_version) } else { int(VERSION as i64, 32) };
        let mut operands: SmallVec<[Stored<'ir>; 8]> = smallvec![version];
        for entry in entries {
            match entry.place {
                Place::Whole => {}
                Place::Operand(index) => operands.extend([word("operand"), int(index.into(), 32)]),
                Place::Argument(index) => {
                    operands.extend([word("argument"), int(index.into(), 32)])
                }
                Place::Outer(levels) => operands.extend([word("outer"), int(levels.into(), 32)]),
                Place::Block => operands.push(word("block")),
            }
            if let Some(Source(node)) = entry.source {
                operands.extend([word("source"), Some(node)]);
            }
            match entry.status {
                Status::Label => operands.push(Some(self.label)),
                Status::Value => operands.push(word("value")),
                Status::Derived => operands.push(word("derived")),
                Status::Claim { fingerprint } => {
                    let (name, hash) = match fingerprint {
                        Fingerprint::Stale => ("claim", 0),
                        Fingerprint::Unsealed => ("claim", 1),
                        Fingerprint::Format1(hash) => ("claim", hash),
                        Fingerprint::Format2(hash) => ("claim2", hash),
                    };
                    operands.extend([word(name), int(hash as i64, 64)])
                }
            }
            operands.push(entry.value);
        }
        (!entries.is_empty()).then(|| types.global_tuple(&operands))
    }
}

/// Puts `entry` in `place`, or empties it. Entries stay in the order of their places.
pub(crate) fn replace<'ir>(entries: &mut Entries<'ir>, place: Place, entry: Option<Entry<'ir>>) {
    match (entries.binary_search_by_key(&place, |old| old.place), entry) {
        (Ok(at), Some(entry)) => entries[at] = Entry { place, ..entry },
        (Ok(at), None) => _ = entries.remove(at),
        (Err(at), Some(entry)) => entries.insert(at, Entry { place, ..entry }),
        (Err(_), None) => {}
    }
}
