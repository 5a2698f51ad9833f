//! The values of one Rust type that a run has read or set.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::{FactStore, error, types_of};
use crate::{
    Result,
    fact::{
        Carrier, Fact, Found,
        encode::encode,
        holder::FactKind,
        record::{Entry, Status},
    },
    ir::Metadata,
};

/// A carrier as two numbers, which hash and compare faster than the enum.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key(usize, u32);

impl Key {
    #[inline(always)]
    pub fn of(carrier: Carrier<'_>) -> Self {
        let part = match carrier {
            Carrier::Operand(slot) => slot.index.saturating_add(1),
            Carrier::Loop(_) => 1,
            _ => 0,
        };
        Self(carrier.value().map_or(0, |value| value.raw().addr()), part)
    }
}

/// What is known of one carrier's fact.
pub(super) struct Slot<'ir, F> {
    pub carrier: Carrier<'ir>,
    /// True only while the store's `epoch` is this one's.
    pub found: Option<Found<F>>,
    pub epoch: u64,
    /// Whether a new value waits here, rather than going straight into the IR.
    pub defers: bool,
    /// The status of `found`, if that has yet to be written.
    pub waiting: Option<Status>,
}

impl<'ir, F> Slot<'ir, F> {
    /// One whose value has yet to be read. No epoch is 0.
    pub fn unread(carrier: Carrier<'ir>, defers: bool) -> Self {
        Self { carrier, found: None, epoch: 0, defers, waiting: None }
    }

    /// Edits can take away the place of any carrier but an instruction, so only an instruction's
    /// next value may wait merely because it has one.
    #[inline]
    pub fn fill(&mut self, found: Option<Found<F>>, epoch: u64) {
        self.defers |= found.is_some() && matches!(self.carrier, Carrier::Inst(_));
        (self.found, self.epoch) = (found, epoch);
    }
}

pub(super) struct Cache<'ir, F> {
    pub kind: FactKind,
    pub slots: RefCell<FxHashMap<Key, Slot<'ir, F>>>,
    /// The entry of an instruction that has this attachment. Many share one, and it never changes.
    pub decoded: RefCell<FxHashMap<Metadata<'ir>, Option<(Status, F)>>>,
}

/// A cache of any type.
pub(super) trait AnyCache<'ir> {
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
    pub fn write(
        &self,
        store: &FactStore<'ir>,
        carrier: Carrier<'ir>,
        status: Status,
        value: &F,
    ) -> Result<()> {
        let value =
            encode(types_of(carrier), value).map_err(|why| error(&self.kind, carrier, why))?;
        let written = store.write_entry(&self.kind, carrier, Some(Entry::new(status, value)));
        written.map_err(|why| error(&self.kind, carrier, why))
    }
}
