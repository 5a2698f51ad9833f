//! Reads and writes facts during one run of a pass.
//!
//! LLVM never frees a node. So only the first values that a run gives a carrier go straight into
//! the IR. Later ones wait here as Rust values, and `flush` writes the last of them.

mod untyped;

use std::{
    any::{Any, TypeId},
    cell::{OnceCell, RefCell},
    rc::Rc,
};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Carrier, Fact, Found, Kind,
    decode::decode,
    encode::{Stored, encode},
    erased::FactType,
    fingerprint::{self, Fingerprints},
    holder::{FactKind, Holder, attach},
    is_valid_name,
    record::{self, Entries, Entry, Place, Status, Writer},
    shape::Shape,
};
use crate::{Error, Result, ir::*};

/// A value that has not been encoded yet.
trait Deferred: Any {
    fn encode<'ir>(&self, types: Types<'ir>) -> Result<Stored<'ir>, String>;
}

impl<F: Fact> Deferred for F {
    fn encode<'ir>(&self, types: Types<'ir>) -> Result<Stored<'ir>, String> {
        encode(types, self).map_err(|why| why.to_string())
    }
}

enum Waiting<'ir> {
    Typed(Status, Box<dyn Deferred>),
    /// A block's entry, while its terminator is replaced.
    Lifted(Entry<'ir>),
}

/// What the store knows of one Rust type.
struct Typed<F> {
    kind: FactKind,
    /// Labels already decoded, by the address of the instruction's attachment.
    decoded: RefCell<FxHashMap<usize, Found<F>>>,
}

struct Analysed<'ir> {
    shape: Option<Shape<'ir>>,
    fingerprints: Fingerprints<'ir>,
}

#[derive(Default)]
pub(crate) struct FactStore<'ir> {
    typed: RefCell<Vec<(TypeId, Rc<dyn Any>)>>,
    /// The types that this run has used, which the keeper has yet to hear of.
    pub undeclared: RefCell<Vec<FactType>>,
    writer: OnceCell<Writer<'ir>>,
    /// Only compared: the carriers in here may have been freed.
    written: RefCell<FxHashSet<(Carrier<'ir>, u32)>>,
    waiting: RefCell<FxHashMap<(Carrier<'ir>, u32), Waiting<'ir>>>,
    analysed: RefCell<FxHashMap<Function<'ir>, Rc<Analysed<'ir>>>>,
}

fn error(kind: &FactKind, carrier: Carrier<'_>, why: impl ToString) -> Error {
    Error::Fact { fact: kind.fact().to_owned(), place: carrier.to_string(), why: why.to_string() }
}

fn types_of(carrier: Carrier<'_>) -> Types<'_> {
    match carrier {
        Carrier::Module(module) => module.types(),
        _ => carrier.value().expect("all other carriers are values").ty().types(),
    }
}

impl<'ir> FactStore<'ir> {
    #[inline]
    fn known<F: Fact>(&self) -> Option<&Typed<F>> {
        let all = self.typed.borrow();
        let (_, typed) = all.iter().find(|(id, _)| *id == TypeId::of::<F>())?;
        // SAFETY: the id says that it is a `Typed<F>`, and the store drops none before itself.
        Some(unsafe { &*Rc::as_ptr(typed).cast() })
    }

    #[inline]
    fn typed<F: Fact>(&self, carrier: Carrier<'ir>) -> Result<&Typed<F>> {
        self.known().map_or_else(|| self.add_type(carrier), Ok)
    }

    #[cold]
    fn add_type<F: Fact>(&self, carrier: Carrier<'ir>) -> Result<&Typed<F>> {
        let kind = FactKind::new(types_of(carrier), F::NAME);
        if !is_valid_name(F::NAME) {
            return Err(error(
                &kind,
                carrier,
                "a name has only ASCII letters, digits, `_`, `-` and `.`",
            ));
        }
        self.undeclared.borrow_mut().push(FactType::of::<F>());
        let typed = Typed::<F> { kind, decoded: RefCell::default() };
        self.typed.borrow_mut().push((TypeId::of::<F>(), Rc::new(typed)));
        self.typed(carrier)
    }

    #[inline(always)]
    #[track_caller]
    pub fn get<F: Fact>(&self, carrier: Carrier<'ir>) -> Result<Option<Found<F>>> {
        if let (Carrier::Inst(inst), Kind::Label) = (carrier, F::KIND)
            && let Some(typed) = self.known::<F>()
            && self.waiting.borrow().is_empty()
        {
            let Some(node) = Metadata::attached_to_live(inst, typed.kind.number) else {
                inst.live();
                return Ok(None);
            };
            if let Some(found) = typed.decoded.borrow().get(&node.raw().addr()) {
                return Ok(Some(found.clone()));
            }
            return self.read_and_remember(typed, inst, node);
        }
        self.get_slowly(carrier)
    }

    #[inline(never)]
    #[track_caller]
    fn get_slowly<F: Fact>(&self, carrier: Carrier<'ir>) -> Result<Option<Found<F>>> {
        assert!(!carrier.is_erased(), "this instruction or block was erased");
        self.read(&self.typed::<F>(carrier)?.kind, carrier)
    }

    #[cold]
    fn read_and_remember<F: Fact>(
        &self,
        typed: &Typed<F>,
        inst: Inst<'ir>,
        node: Metadata<'ir>,
    ) -> Result<Option<Found<F>>> {
        let found = self.read::<F>(&typed.kind, inst.into())?;
        typed.decoded.borrow_mut().extend(found.clone().map(|found| (node.raw().addr(), found)));
        Ok(found)
    }

    fn read<F: Fact>(&self, kind: &FactKind, carrier: Carrier<'ir>) -> Result<Option<Found<F>>> {
        let fail = |why: String| error(kind, carrier, why);
        let entries: Entries<'ir> = match self.waiting.borrow().get(&(carrier, kind.number)) {
            Some(Waiting::Typed(status, value)) => match (&**value as &dyn Any).downcast_ref::<F>()
            {
                Some(value) => return Ok(Some(self.found(carrier, *status, value.clone()))),
                // Another Rust type with the same name wrote it.
                None => {
                    let value = value.encode(types_of(carrier)).map_err(fail)?;
                    Entries::from_slice(&[Entry::new(*status, value)])
                }
            },
            Some(Waiting::Lifted(entry)) => Entries::from_slice(&[*entry]),
            None => self.stored(kind, carrier).map_err(fail)?,
        };
        let mut result: Option<(Status, F)> = None;
        for Entry { status, value, .. } in entries {
            if status.kind() != F::KIND {
                let (stored, wanted) = (status.kind(), F::KIND);
                return Err(fail(format!(
                    "it is stored as a {stored:?}, but its type is a {wanted:?}"
                )));
            }
            let value: F = decode(value).map_err(|why| fail(why.to_string()))?;
            result = Some(match result {
                Some((status, first)) => (status, first.clone().merge(value).unwrap_or(first)),
                None => (status, value),
            });
        }
        Ok(result.map(|(status, value)| self.found(carrier, status, value)))
    }

    /// The carrier's entry in the IR; a linked module has one from each of its parts.
    fn stored(&self, kind: &FactKind, carrier: Carrier<'ir>) -> Result<Entries<'ir>, String> {
        let mut found = Entries::new();
        if !is_unfinished(carrier) {
            let (holder, place) = self.holder(carrier)?;
            for node in holder.nodes(kind) {
                found.extend(record::parse(node)?.into_iter().filter(|entry| entry.place == place));
            }
        }
        Ok(found)
    }

    /// For a kind that has no Rust type, and so never waits as one.
    pub fn entry(&self, kind: &FactKind, carrier: Carrier<'ir>) -> Option<Entry<'ir>> {
        match self.waiting.borrow().get(&(carrier, kind.number)) {
            Some(Waiting::Lifted(entry)) => Some(*entry),
            _ => self.stored(kind, carrier).ok()?.first().copied(),
        }
    }

    fn found<F>(&self, carrier: Carrier<'ir>, status: Status, value: F) -> Found<F> {
        match status {
            Status::Derived => Found::Derived(value),
            Status::Claim { .. } if !self.holds(carrier, status) => Found::Stale(value),
            _ => Found::Current(value),
        }
    }

    #[inline]
    pub fn set<F: Fact>(&self, carrier: Carrier<'ir>, value: F) -> Result<()> {
        let kind = &self.typed::<F>(carrier)?.kind;
        let status = match F::KIND {
            Kind::Label if F::DESCRIBES_VALUE => Status::Value,
            Kind::Label => Status::Label,
            Kind::Claim => self.claim(carrier),
        };
        let key = (carrier, kind.number);
        // A bare instruction is the common case, and needs no record: its next write sees the node.
        let is_bare = matches!(carrier, Carrier::Inst(inst) if Metadata::attached(*inst, kind.number).is_none())
            && !self.written.borrow().contains(&key);
        let is_first = is_bare || self.written.borrow_mut().insert(key);
        if !is_first || is_unfinished(carrier) {
            self.waiting.borrow_mut().insert(key, Waiting::Typed(status, Box::new(value)));
            return Ok(());
        }
        let writer = self.writer(carrier);
        let written = value.encode(writer.types).and_then(|value| {
            let entry = Entry::new(status, value);
            match carrier {
                Carrier::Inst(inst) if is_bare => attach(*inst, kind.number, writer.node(&[entry])),
                _ => self.write(kind, carrier, Some(entry))?,
            }
            Ok(())
        });
        written.map_err(|why| {
            self.written.borrow_mut().remove(&key);
            error(kind, carrier, why)
        })
    }

    pub fn remove<F: Fact>(&self, carrier: Carrier<'ir>) -> Result<()> {
        let kind = &self.typed::<F>(carrier)?.kind;
        self.written.borrow_mut().insert((carrier, kind.number));
        self.write(kind, carrier, None).map_err(|why| error(kind, carrier, why))
    }

    #[inline]
    fn writer(&self, carrier: Carrier<'ir>) -> Writer<'ir> {
        *self.writer.get_or_init(|| Writer::new(types_of(carrier)))
    }

    pub fn write(
        &self,
        kind: &FactKind,
        carrier: Carrier<'ir>,
        entry: Option<Entry<'ir>>,
    ) -> Result<(), String> {
        if !self.waiting.borrow().is_empty() {
            self.waiting.borrow_mut().remove(&(carrier, kind.number));
        }
        if entry.is_none() && is_unfinished(carrier) {
            return Ok(());
        }
        let (holder, place) = self.holder(carrier)?;
        let mut entries = match holder.nodes(kind)[..] {
            [node] => record::parse(node)?,
            _ => Entries::new(),
        };
        record::replace(&mut entries, place, entry);
        holder.set(kind, self.writer(carrier).node(&entries))
    }

    /// Writes the values that wait, but for those of blocks that still lack a terminator.
    pub fn flush(&self) -> Result<()> {
        if self.waiting.borrow().is_empty() {
            return Ok(());
        }
        let mut kinds: Vec<FactKind> = Vec::new();
        let mut outcome: Result<()> = Ok(());
        let mut all: Vec<_> = self.waiting.take().into_iter().collect();
        all.sort_by_key(|((_, number), _)| *number);
        for ((carrier, number), waiting) in all {
            if carrier.is_erased() {
                continue;
            }
            if is_unfinished(carrier) {
                self.waiting.borrow_mut().insert((carrier, number), waiting);
                continue;
            }
            let types = types_of(carrier);
            if kinds.is_empty() {
                kinds = FactKind::all(types);
            }
            let kind = kinds.iter().find(|kind| kind.number == number).expect("it was registered");
            let entry = match waiting {
                Waiting::Typed(status, value) => {
                    value.encode(types).map(|value| Entry::new(status, value))
                }
                Waiting::Lifted(entry) => Ok(entry),
            };
            let written = entry.and_then(|entry| self.write(kind, carrier, Some(entry)));
            outcome = outcome.and(written.map_err(|why| error(kind, carrier, why)));
        }
        outcome
    }

    /// Forgets all that was worked out from the code.
    #[inline]
    pub fn code_changed(&self) {
        if !self.analysed.borrow().is_empty() {
            self.analysed.take();
        }
    }

    /// Call before other code edits the IR or frees parts of it.
    pub fn hand_over(&self) -> Result<()> {
        let flushed = self.flush();
        self.waiting.take();
        self.code_changed();
        flushed
    }

    fn analysed(&self, function: Function<'ir>) -> Rc<Analysed<'ir>> {
        Rc::clone(self.analysed.borrow_mut().entry(function).or_insert_with(|| {
            let shape = Shape::of(function);
            Rc::new(Analysed { fingerprints: Fingerprints::new(function, shape.as_ref()), shape })
        }))
    }

    fn holder(&self, carrier: Carrier<'ir>) -> Result<(Holder<'ir>, Place), String> {
        match carrier {
            Carrier::Loop(of) => {
                Holder::of(carrier, self.analysed(of.header().function()).shape.as_ref())
            }
            _ => Holder::of(carrier, None),
        }
    }

    /// The status of a claim that is made now.
    pub fn claim(&self, carrier: Carrier<'ir>) -> Status {
        match (carrier, carrier.function()) {
            (Carrier::Global(global), _) => fingerprint::claim_on_global(global),
            (Carrier::Module(module), _) => fingerprint::claim_on_module(module),
            (_, None) => Status::STALE,
            (_, Some(function)) => {
                let analysed = self.analysed(function);
                analysed.fingerprints.claim(carrier, analysed.shape.as_ref())
            }
        }
    }

    fn holds(&self, carrier: Carrier<'ir>, status: Status) -> bool {
        match (carrier, carrier.function()) {
            (Carrier::Global(global), _) => fingerprint::holds_on_global(global, status),
            (Carrier::Module(module), _) => fingerprint::holds_on_module(module, status),
            (_, None) => false,
            (_, Some(function)) => {
                let analysed = self.analysed(function);
                analysed.fingerprints.holds(carrier, analysed.shape.as_ref(), status)
            }
        }
    }
}

#[inline]
fn is_unfinished(carrier: Carrier<'_>) -> bool {
    matches!(carrier, Carrier::Block(block) if block.terminator().is_none())
}
