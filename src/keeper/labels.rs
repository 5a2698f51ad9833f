//! The kinds of metadata that are kept, and what it means to give one instruction another's label.

use smallvec::SmallVec;

use super::Knowledge;
use crate::{
    fact::{
        PREFIX, TRANSIENT,
        erased::FactType,
        holder::{FactKind, attach},
        record::{self, Entry, Place, Status, Writer},
    },
    ir::*,
};

pub(super) type Node = Metadata<'static>;

/// An instruction's attachments, by the number of their kind.
pub(super) type Attachments = SmallVec<[(u32, Node); 1]>;

/// Why an instruction gets a label.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Grant {
    /// It does what the labelled one did.
    Direct,
    /// It was added to serve the labelled one.
    Derived,
    /// It computes the value that the labelled one loaded. Only labels that describe values pass.
    Forwarded,
    /// It is a value that the labelled variable or argument held.
    Held,
}

pub(super) struct Kind {
    pub kind: FactKind,
    /// The fact's name, or the foreign kind's with its `!`.
    pub title: String,
    /// Its nodes mean nothing to us.
    pub is_foreign: bool,
    /// Whether it may go on arithmetic and branches. A foreign kind cannot be marked as derived, so
    /// it goes there only if its owner has put it there.
    pub suits_computations: bool,
    pub ty: Option<FactType>,
}

impl Kind {
    pub fn is_transient(&self) -> bool {
        self.kind.name.starts_with(TRANSIENT)
    }
}

fn is_on_computation(module: Module<'static>, kind: u32) -> bool {
    let mut insts = module.definitions().into_iter().flat_map(Function::insts);
    insts.any(|inst| {
        let is_access =
            matches!(inst.opcode(), Opcode::Load | Opcode::Store | Opcode::Call | Opcode::Invoke);
        !is_access && Metadata::attached(*inst, kind).is_some()
    })
}

pub(super) struct Labels {
    pub writer: Writer<'static>,
    pub kinds: Vec<Kind>,
    pub numbers: Vec<u32>,
}

impl Labels {
    pub fn new(types: Types<'static>) -> Self {
        Self { writer: Writer::new(types), kinds: Vec::new(), numbers: Vec::new() }
    }

    pub fn learn(&mut self, knowledge: &Knowledge, module: Module<'static>) {
        let types = self.writer.types;
        let facts = FactKind::all(types).into_iter().map(|kind| {
            let ty = knowledge.types.iter().find(|ty| ty.name() == kind.fact().as_bytes()).copied();
            Kind {
                title: kind.fact().to_owned(),
                kind,
                is_foreign: false,
                suits_computations: true,
                ty,
            }
        });
        let foreign =
            knowledge.foreign_kinds.iter().filter(|name| !name.starts_with(PREFIX)).map(|name| {
                let kind = FactKind { name: name.clone(), number: types.metadata_kind(name) };
                let known = self.kinds.iter().find(|known| known.kind.number == kind.number);
                let suits_computations = known.map_or_else(
                    || is_on_computation(module, kind.number),
                    |known| known.suits_computations,
                );
                Kind {
                    kind,
                    title: format!("!{name}"),
                    is_foreign: true,
                    suits_computations,
                    ty: None,
                }
            });
        self.kinds = facts.chain(foreign).collect();
        self.numbers = self.kinds.iter().map(|kind| kind.kind.number).collect();
    }

    pub fn kind(&self, number: u32) -> &Kind {
        self.kinds
            .iter()
            .find(|kind| kind.kind.number == number)
            .expect("kinds are never forgotten")
    }

    /// Of an instruction, function or global.
    pub fn on(&self, holder: Value<'static>) -> Attachments {
        self.numbers
            .iter()
            .filter_map(|&kind| Some((kind, Metadata::attached(holder, kind)?)))
            .collect()
    }

    /// Of a fact. One that is malformed has none, and is left for a reader to refuse.
    pub fn entries(&self, kind: u32, node: Node) -> record::Entries<'static> {
        if self.kind(kind).is_foreign {
            Default::default()
        } else {
            record::parse(node).unwrap_or_default()
        }
    }

    /// The status of what `node` says of its holder as a whole.
    pub fn status(&self, kind: u32, node: Node) -> Option<Status> {
        if self.kind(kind).is_foreign {
            return Some(Status::Label);
        }
        self.entries(kind, node)
            .iter()
            .find(|entry| entry.place == Place::Whole)
            .map(|entry| entry.status)
    }

    /// What `own` becomes when its `place` is granted `entry`; `None` if it stays.
    pub fn with_entry(
        &self,
        kind: u32,
        own: Option<Node>,
        place: Place,
        entry: Entry<'static>,
    ) -> Option<Node> {
        let mut entries = own.map(record::parse).transpose().ok()?.unwrap_or_default();
        let new = match entries.iter().find(|old| old.place == place) {
            None => entry,
            Some(old)
                if matches!(old.status, Status::Claim { .. })
                    || matches!(entry.status, Status::Claim { .. }) =>
            {
                return None;
            }
            Some(old) if entry.status == Status::Derived && old.status != Status::Derived => {
                return None;
            }
            Some(old) => {
                let differs = old.value != entry.value;
                let ty = self.kind(kind).ty.filter(|_| differs);
                let merged = ty.and_then(|ty| ty.merge(self.writer.types, old.value, entry.value));
                let survivor = if old.status == Status::Derived && entry.status != Status::Derived {
                    entry
                } else {
                    *old
                };
                Entry { value: merged.unwrap_or(survivor.value), ..survivor }
            }
        };
        record::replace(&mut entries, place, Some(new));
        self.writer.node(&entries).filter(|&node| Some(node) != own)
    }

    /// The label in `node` as `grant` passes it on. Claims never pass.
    pub fn passed(&self, kind: u32, node: Node, grant: Grant) -> Option<Entry<'static>> {
        let entry = *self.entries(kind, node).iter().find(|entry| entry.place == Place::Whole)?;
        let status = match (entry.status, grant) {
            (Status::Claim { .. }, _) => return None,
            (Status::Label | Status::Derived, Grant::Forwarded) => return None,
            (Status::Derived, _) | (_, Grant::Derived) => Status::Derived,
            (_, Grant::Held) => Status::Value,
            (status, _) => status,
        };
        Some(Entry { status, ..entry })
    }

    /// What the attachment `own` becomes when it is granted the label in `node`; `None` if it stays.
    pub fn granted(&self, kind: u32, own: Option<Node>, node: Node, grant: Grant) -> Option<Node> {
        if self.kind(kind).is_foreign {
            return Some(node).filter(|_| own.is_none() && grant != Grant::Forwarded);
        }
        self.with_entry(kind, own, Place::Whole, self.passed(kind, node, grant)?)
    }

    /// Grants labels to an instruction that no session tracks, or to an argument or global.
    pub fn grant_untracked(&self, to: Value<'static>, labels: &[(u32, Node)], grant: Grant) {
        for &(kind, node) in labels {
            let holder = to.as_argument().map_or(to, |argument| argument.function().into());
            let own = Metadata::attached(holder, kind);
            let new = match to.as_argument() {
                Some(argument) => (self.passed(kind, node, grant)).and_then(|entry| {
                    self.with_entry(kind, own, Place::Argument(argument.index()), entry)
                }),
                None => self.granted(kind, own, node, grant),
            };
            if new.is_some() {
                attach(holder, kind, new);
            }
        }
    }
}
