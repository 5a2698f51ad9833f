//! The values of one Rust type that a run has read or set.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::{
    fact::{Carrier, Found, holder::FactKind, record::Status},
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

    /// One whose next value may wait. That of a loop may not, since the keeper reads it at any edit.
    pub fn written(carrier: Carrier<'ir>) -> Self {
        Self::unread(carrier, !matches!(carrier, Carrier::Loop(_)))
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
