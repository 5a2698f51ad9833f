//! What a claim rests on, as a hash. Claims store it, so it is part of the format: it must stay
//! the same across releases and LLVM versions, and use no names that linking changes.

mod format1;
mod format2;
mod hash;

use std::cell::OnceCell;

use super::{
    Carrier,
    record::{Fingerprint, Status},
    shape::Shape,
};
use crate::ir::*;

fn claim(hash: u64) -> Status {
    Status::Claim { fingerprint: Fingerprint::Format2(hash) }
}

/// Judges a claim by the kind of fingerprint that it was stored with. A label always holds.
fn holds(status: Status, format1: impl FnOnce() -> u64, now: impl FnOnce() -> Status) -> bool {
    match status {
        Status::Claim { fingerprint: Fingerprint::Format1(hash) } => hash == format1(),
        Status::Claim { fingerprint: Fingerprint::Format2(_) } => status == now(),
        Status::Claim { .. } => false,
        _ => true,
    }
}

/// The fingerprints of one function's parts, which are true until its code changes. Nothing is
/// computed before it is asked for.
pub(crate) struct Fingerprints<'ir> {
    function: Function<'ir>,
    format1: OnceCell<format1::Fingerprints<'ir>>,
    format2: OnceCell<format2::Fingerprints<'ir>>,
}

impl<'ir> Fingerprints<'ir> {
    pub fn new(function: Function<'ir>) -> Self {
        Self { function, format1: OnceCell::new(), format2: OnceCell::new() }
    }

    /// The status of a claim that is made now, on the function or a part of it.
    pub fn claim(&self, carrier: Carrier<'ir>, shape: Option<&Shape<'ir>>) -> Status {
        let all = self.format2.get_or_init(|| format2::Fingerprints::new(self.function));
        all.of(carrier, shape).map_or(Status::STALE, claim)
    }

    /// Whether a fact that was stored with `status` is current.
    pub fn holds(&self, carrier: Carrier<'ir>, shape: Option<&Shape<'ir>>, status: Status) -> bool {
        holds(status, || self.format1(carrier, shape), || self.claim(carrier, shape))
    }

    fn format1(&self, carrier: Carrier<'ir>, shape: Option<&Shape<'ir>>) -> u64 {
        let all = self.format1.get_or_init(|| format1::Fingerprints::new(self.function, shape));
        all.of(carrier, shape)
    }
}

pub(crate) fn claim_on_global(global: Global<'_>) -> Status {
    claim(format2::of_global(global))
}

pub(crate) fn holds_on_global(global: Global<'_>, status: Status) -> bool {
    holds(status, || format1::of_global(global), || claim_on_global(global))
}

pub(crate) fn claim_on_module(module: Module<'_>) -> Status {
    claim(format2::of_module(module))
}

pub(crate) fn holds_on_module(module: Module<'_>, status: Status) -> bool {
    holds(status, || format1::of_module(module), || claim_on_module(module))
}
