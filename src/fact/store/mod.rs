//! Reads and writes facts during one run of a pass.
//!
//! A value is decoded once, and then read from a cache. LLVM never frees a node, so only a
//! carrier's first value goes straight into the IR. Later ones wait in the cache, and `flush` writes
//! the last of them.

mod cache;
mod untyped;

use std::{
    any::TypeId,
    cell::{Cell, OnceCell, RefCell},
    rc::Rc,
};

use cache::{Cache, Key, Slot};
use rustc_hash::FxHashMap;

use super::{
    Carrier, Fact, Found, Kind,
    decode::decode,
    encode::{Stored, encode_with},
    erased::FactType,
    fingerprint::{self, Fingerprints},
    holder::{FactKind, Holder, attach},
    is_valid_name,
    recent::Recent,
    record::{self, Entries, Entry, Place, Status, Writer},
    shape::Shape,
};
use crate::{Error, Result, ir::*};

struct Analysed<'ir> {
    shape: Option<Shape<'ir>>,
    fingerprints: Fingerprints<'ir>,
}

#[derive(Default)]
pub(crate) struct FactStore<'ir> {
    /// Of the caches of one fact, which several Rust types may name, only one has slots.
    caches: RefCell<Vec<(TypeId, Rc<dyn AnyCache<'ir> + 'ir>)>>,
    /// The types that this run has used, which the keeper has yet to hear of.
    pub undeclared: RefCell<Vec<FactType>>,
    writer: OnceCell<Writer<'ir>>,
    numbers: Recent<'ir>,
    /// The attachment that holds only a label with this value.
    labels: Recent<'ir>,
    /// How often the code has changed.
    changes: Cell<u64>,
    /// The entries of blocks, by kind, while they have no terminator or it is being replaced.
    lifted: RefCell<FxHashMap<(Block<'ir>, u32), (FactKind, Entry<'ir>)>>,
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
    fn epoch(&self) -> u64 {
        self.changes.get() + 1
    }

    #[inline]
    fn known<F: Fact>(&self) -> Option<&Cache<'ir, F>> {
        let all = self.caches.borrow();
        let (_, cache) = all.iter().find(|(id, _)| *id == TypeId::of::<F>())?;
        // SAFETY: the id says that it is a `Cache<F>`, and the store drops none before itself.
        Some(unsafe { &*Rc::as_ptr(cache).cast() })
    }

    /// The cache of `F`, ready for a new slot.
    #[inline]
    fn cache<F: Fact>(&self, carrier: Carrier<'ir>) -> Result<&Cache<'ir, F>> {
        let cache = self.known().map_or_else(|| self.add_type(carrier), Ok)?;
        if cache.slots.borrow().is_empty() {
            self.flush_kind(&cache.kind)?;
        }
        Ok(cache)
    }

    #[cold]
    fn add_type<F: Fact>(&self, carrier: Carrier<'ir>) -> Result<&Cache<'ir, F>> {
        let kind = FactKind::new(types_of(carrier), F::NAME);
        if !is_valid_name(F::NAME) {
            return Err(error(
                &kind,
                carrier,
                "a name has only ASCII letters, digits, `_`, `-` and `.`",
            ));
        }
        self.undeclared.borrow_mut().push(FactType::of::<F>());
        let cache = Cache::<F> { kind, slots: RefCell::default(), decoded: RefCell::default() };
        self.caches.borrow_mut().push((TypeId::of::<F>(), Rc::new(cache)));
        Ok(self.known().expect("it was just added"))
    }

    #[inline(always)]
    #[track_caller]
    pub fn get<F: Fact>(&self, carrier: Carrier<'ir>) -> Result<Option<Found<F>>> {
        if let Some(cache) = self.known::<F>()
            && let Some(slot) = cache.slots.borrow().get(&Key::of(carrier))
            && slot.epoch == self.epoch()
        {
            return Ok(slot.found.clone());
        }
        self.get_afresh(carrier)
    }

    #[inline(never)]
    #[track_caller]
    fn get_afresh<F: Fact>(&self, carrier: Carrier<'ir>) -> Result<Option<Found<F>>> {
        assert!(!carrier.is_erased(), "this instruction or block was erased");
        let cache = self.cache::<F>(carrier)?;
        let mut slots = cache.slots.borrow_mut();
        let slot = slots.entry(Key::of(carrier)).or_insert(Slot::unread(carrier, false));
        let entry = match slot.waiting {
            Some(status) => slot.found.take().map(|found| (status, found.into_value())),
            None => self.read(cache, carrier)?,
        };
        slot.fill(entry.map(|(status, value)| self.found(carrier, status, value)), self.epoch());
        Ok(slot.found.clone())
    }

    #[inline]
    fn read<F: Fact>(
        &self,
        cache: &Cache<'ir, F>,
        carrier: Carrier<'ir>,
    ) -> Result<Option<(Status, F)>> {
        let kind = &cache.kind;
        let decode = || self.decode(kind, carrier).map_err(|why| error(kind, carrier, why));
        let Carrier::Inst(inst) = carrier else { return decode() };
        let Some(node) = Metadata::attached(*inst, kind.number) else { return Ok(None) };
        let mut decoded = cache.decoded.borrow_mut();
        if let Some(entry) = decoded.get(&node) {
            return Ok(entry.clone());
        }
        Ok(decoded.entry(node).or_insert(decode()?).clone())
    }

    fn decode<F: Fact>(
        &self,
        kind: &FactKind,
        carrier: Carrier<'ir>,
    ) -> Result<Option<(Status, F)>, String> {
        let mut result: Option<(Status, F)> = None;
        for Entry { status, value, .. } in self.stored(kind, carrier)? {
            if status.kind() != F::KIND {
                let (stored, wanted) = (status.kind(), F::KIND);
                return Err(format!("it is stored as a {stored:?}, but its type is a {wanted:?}"));
            }
            let value: F = decode(value).map_err(|why| why.to_string())?;
            result = Some(match result {
                Some((status, first)) => (status, first.clone().merge(value).unwrap_or(first)),
                None => (status, value),
            });
        }
        Ok(result)
    }

    /// The carrier's entry; a linked module has one from each of its parts.
    fn stored(&self, kind: &FactKind, carrier: Carrier<'ir>) -> Result<Entries<'ir>, String> {
        let mut found = Entries::new();
        if let Carrier::Block(block) = carrier {
            found.extend(self.lifted.borrow().get(&(block, kind.number)).map(|lifted| lifted.1));
            if !found.is_empty() || block.terminator().is_none() {
                return Ok(found);
            }
        }
        let (holder, place) = self.holder(carrier)?;
        for node in holder.nodes(kind) {
            found.extend(record::parse(node)?.into_iter().filter(|entry| entry.place == place));
        }
        Ok(found)
    }

    /// For a kind that has no Rust type, and so never waits as one.
    pub fn entry(&self, kind: &FactKind, carrier: Carrier<'ir>) -> Option<Entry<'ir>> {
        self.stored(kind, carrier).ok()?.first().copied()
    }

    #[inline]
    fn found<F>(&self, carrier: Carrier<'ir>, status: Status, value: F) -> Found<F> {
        match status {
            Status::Derived => Found::Derived(value),
            Status::Claim { .. } if !self.holds(carrier, status) => Found::Stale(value),
            _ => Found::Current(value),
        }
    }

    #[inline(always)]
    pub fn set<F: Fact>(&self, carrier: Carrier<'ir>, value: F) -> Result<()> {
        let cache = self.cache::<F>(carrier)?;
        let status = match F::KIND {
            Kind::Label if F::DESCRIBES_VALUE => Status::Value,
            Kind::Label => Status::Label,
            Kind::Claim => self.claim(carrier),
        };
        let mut slots = cache.slots.borrow_mut();
        // The common case needs no slot: the attachment itself shows that it has had a value.
        if let Carrier::Inst(inst) = carrier
            && slots.is_empty()
            && Metadata::attached(*inst, cache.kind.number).is_none()
        {
            let entry = Entry::new(status, cache.encode(self, carrier, &value)?);
            attach(*inst, cache.kind.number, self.lone_entry(carrier, entry));
        } else if let Some(slot) = slots.get_mut(&Key::of(carrier)).filter(|slot| slot.defers) {
            slot.fill(Some(Found::Current(value)), self.epoch());
            slot.waiting = Some(status);
        } else {
            cache.write(self, carrier, status, &value)?;
            slots.insert(Key::of(carrier), Slot::written(carrier));
        }
        Ok(())
    }

    pub fn remove<F: Fact>(&self, carrier: Carrier<'ir>) -> Result<()> {
        let Cache { kind, slots, .. } = self.cache::<F>(carrier)?;
        self.write_entry(kind, carrier, None).map_err(|why| error(kind, carrier, why))?;
        // An edit looks for carriers in the IR, so the next value must go there.
        slots.borrow_mut().insert(Key::of(carrier), Slot::unread(carrier, false));
        Ok(())
    }

    #[inline]
    fn writer(&self, carrier: Carrier<'ir>) -> Writer<'ir> {
        *self.writer.get_or_init(|| Writer::new(types_of(carrier)))
    }

    /// The attachment of an instruction that has only this entry, for itself.
    #[inline]
    fn lone_entry(&self, carrier: Carrier<'ir>, entry: Entry<'ir>) -> Option<Metadata<'ir>> {
        let make = || self.writer(carrier).node(&[Entry { place: Place::Whole, ..entry }]);
        match entry {
            Entry { status: Status::Label, source: None, value: Some(value), .. } => Some(
                self.labels.get(value.raw().addr() as u64, || make().expect("it has an entry")),
            ),
            _ => make(),
        }
    }

    /// Replaces the carrier's entry without a Rust type.
    pub fn write(
        &self,
        kind: &FactKind,
        carrier: Carrier<'ir>,
        entry: Option<Entry<'ir>>,
    ) -> Result<(), String> {
        self.flush_kind(kind).map_err(|error| error.to_string())?;
        self.write_entry(kind, carrier, entry)
    }

    /// It is refused if a node that it would replace cannot be read, as one in a later format.
    fn write_entry(
        &self,
        kind: &FactKind,
        carrier: Carrier<'ir>,
        entry: Option<Entry<'ir>>,
    ) -> Result<(), String> {
        if let Carrier::Block(block) = carrier {
            let (mut lifted, key) = (self.lifted.borrow_mut(), (block, kind.number));
            lifted.remove(&key);
            if block.terminator().is_none() {
                lifted.extend(entry.map(|entry| (key, (kind.clone(), entry))));
                return Ok(());
            }
        }
        let writer = self.writer(carrier);
        if let Carrier::Inst(inst) = carrier
            && Metadata::attached(*inst, kind.number).is_none_or(|node| writer.is_lone_entry(node))
        {
            attach(*inst, kind.number, entry.and_then(|entry| self.lone_entry(carrier, entry)));
            return Ok(());
        }
        let (holder, place) = self.holder(carrier)?;
        let mut entries = Entries::new();
        for node in holder.replaced_nodes(kind).into_iter().rev() {
            entries = record::parse(node)?;
        }
        record::replace(&mut entries, place, entry);
        holder.set(kind, writer.node(&entries))
    }

    fn flush_kind(&self, kind: &FactKind) -> Result<()> {
        let caches = self.caches.borrow();
        let mut own = caches.iter().filter(|(_, cache)| cache.kind().number == kind.number);
        own.try_for_each(|(_, cache)| cache.flush(self))
    }

    /// Writes the values that wait, but for those of blocks that still lack a terminator. Other
    /// code may then change the attachments.
    pub fn flush(&self) -> Result<()> {
        let mut outcome: Result<()> = Ok(());
        if self.caches.borrow().is_empty() && self.lifted.borrow().is_empty() {
            return outcome;
        }
        for ((block, _), (kind, entry)) in self.lifted.take() {
            if !block.is_erased() {
                let written = self.write_entry(&kind, block.into(), Some(entry));
                outcome = outcome.and(written.map_err(|why| error(&kind, block.into(), why)));
            }
        }
        self.caches.borrow().iter().fold(outcome, |all, (_, cache)| all.and(cache.flush(self)))
    }

    /// Forgets all that was worked out from the code.
    #[inline]
    pub fn code_changed(&self) {
        self.changes.set(self.changes.get() + 1);
        if !self.analysed.borrow().is_empty() {
            self.analysed.take();
        }
    }

    /// Call before other code edits the IR or frees parts of it.
    pub fn hand_over(&self) -> Result<()> {
        let flushed = self.flush();
        self.lifted.borrow_mut().clear();
        self.code_changed();
        flushed
    }

    fn analysed(&self, function: Function<'ir>) -> Rc<Analysed<'ir>> {
        Rc::clone(self.analysed.borrow_mut().entry(function).or_insert_with(|| {
            let shape = Shape::of(function);
            Rc::new(Analysed { fingerprints: Fingerprints::new(function), shape })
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

/// A cache of any type.
trait AnyCache<'ir> {
    fn kind(&self) -> &FactKind;

    /// Writes the values that wait, and forgets every carrier.
    fn flush(&self, store: &FactStore<'ir>) -> Result<()>;
}

impl<'ir, F: Fact> AnyCache<'ir> for Cache<'ir, F> {
    fn kind(&self) -> &FactKind {
        &self.kind
    }

    fn flush(&self, store: &FactStore<'ir>) -> Result<()> {
        let mut slots = self.slots.borrow_mut();
        let (count, mut outcome) = (slots.len(), Ok(()));
        if count == 0 {
            return outcome;
        }
        for (_, Slot { carrier, found, waiting, .. }) in slots.drain() {
            if let (Some(status), Some(found)) = (waiting, found)
                && !carrier.is_erased()
            {
                outcome = outcome.and(self.write(store, carrier, status, &found.into_value()));
            }
        }
        // Draining takes as long as the table is large.
        slots.shrink_to(4 * count.max(1024));
        outcome
    }
}

impl<'ir, F: Fact> Cache<'ir, F> {
    #[inline]
    fn encode(
        &self,
        store: &FactStore<'ir>,
        carrier: Carrier<'ir>,
        value: &F,
    ) -> Result<Stored<'ir>> {
        let types = store.writer(carrier).types;
        encode_with(types, Some(&store.numbers), value)
            .map_err(|why| error(&self.kind, carrier, why))
    }

    #[inline]
    fn write(
        &self,
        store: &FactStore<'ir>,
        carrier: Carrier<'ir>,
        status: Status,
        value: &F,
    ) -> Result<()> {
        let value = self.encode(store, carrier, value)?;
        let written = store.write_entry(&self.kind, carrier, Some(Entry::new(status, value)));
        written.map_err(|why| error(&self.kind, carrier, why))
    }
}
