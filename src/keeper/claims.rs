//! Notices when a claim turns stale. Its fingerprint makes it so whether or not anyone notices; this
//! only finds the pass that did it, and tells the user.

use std::{cell::LazyCell, rc::Rc};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    labels::{Labels, Node},
    ledger::{Ledger, Site},
};
use crate::{
    fact::{
        Carrier,
        fingerprint::Fingerprints,
        holder::carrier_of,
        record::{Entry, Status},
        shape::Shape,
    },
    ir::*,
};

/// A claim, by its kind and what is stored.
pub(super) type Claim = (u32, Entry<'static>);

/// An instruction or function, with one of its attachments.
pub(super) type Held = (Value<'static>, u32, Node);

/// The stale claims that the user has been told of.
#[derive(Default)]
pub(super) struct Told(FxHashSet<Claim>);

impl Told {
    pub fn tell(
        &mut self,
        claim: Claim,
        pass: &str,
        site: Site,
        labels: &Labels,
        ledger: &mut Ledger,
    ) {
        if self.0.insert(claim) {
            ledger.note_stale(labels.kind(claim.0), pass, site);
        }
    }
}

/// The claims of one function that are stale now, each with the pass that made it so. A later pass may
/// restore the code, so the user hears of them only when the keeper leaves the function.
#[derive(Default)]
pub(super) struct Suspects {
    passes: FxHashMap<Claim, Rc<str>>,
    /// Whether some claim is still current.
    pub are_open: bool,
}

impl Suspects {
    /// Checks the claims after a pass, unless all of them are known to be stale already.
    pub fn check(
        &mut self,
        function: Function<'static>,
        held: &[Held],
        pass: &Rc<str>,
        told: &Told,
        labels: &Labels,
    ) {
        let open = open_claims(held, told, labels);
        self.are_open = open.iter().any(|each| !self.passes.contains_key(&each.1));
        if self.are_open {
            let blamed = |claim: Claim| (claim, self.passes.get(&claim).unwrap_or(pass).clone());
            self.passes = stale(function, open).into_iter().map(|each| blamed(each.1)).collect();
        }
    }

    pub fn tell(
        self,
        function: Function<'static>,
        held: &[Held],
        told: &mut Told,
        labels: &Labels,
        ledger: &mut Ledger,
    ) {
        if self.passes.is_empty() {
            return;
        }
        for (holder, claim) in stale(function, open_claims(held, told, labels)) {
            let carrier = holder
                .as_inst()
                .map_or("the body or an argument".into(), |inst| format!("a `{}`", inst.opcode()));
            if let Some(pass) = self.passes.get(&claim) {
                told.tell(
                    claim,
                    pass,
                    Site::new(&carrier, Some(function), claim.1.source),
                    labels,
                    ledger,
                );
            }
        }
    }
}

/// Whether a claim was current at some time, and nobody has marked it as stale since.
pub(super) fn is_sealed(status: Status) -> bool {
    matches!(status, Status::Claim { .. }) && status != Status::STALE && status != Status::UNSEALED
}

fn open_claims(held: &[Held], told: &Told, labels: &Labels) -> Vec<(Value<'static>, Claim)> {
    let all = held.iter().flat_map(|&(holder, kind, node)| {
        labels.entries(kind, node).into_iter().map(move |entry| (holder, (kind, entry)))
    });
    all.filter(|(_, claim)| is_sealed(claim.1.status) && !told.0.contains(claim)).collect()
}

fn stale(
    function: Function<'static>,
    mut claims: Vec<(Value<'static>, Claim)>,
) -> Vec<(Value<'static>, Claim)> {
    let shape = LazyCell::new(|| Shape::of(function));
    let fingerprints = LazyCell::new(|| Fingerprints::new(function, shape.as_ref()));
    claims.retain(|(holder, (_, entry))| {
        let holds =
            |carrier: Carrier<'static>| fingerprints.holds(carrier, shape.as_ref(), entry.status);
        !carrier_of(*holder, entry).is_some_and(holds)
    });
    claims
}
