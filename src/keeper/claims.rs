//! Notices when a claim turns stale. Its fingerprint makes it so whether or not anyone notices; this
//! only finds the pass that did it, and tells the user.

use std::{cell::LazyCell, rc::Rc};

use rustc_hash::FxHashMap;

use super::{
    labels::{Labels, Node},
    resolve::{Books, Site},
};
use crate::{
    fact::{
        Carrier,
        fingerprint::{Fingerprints, holds_on_global, holds_on_module},
        holder::{Holder, carrier_of},
        record::{Entry, Status},
        shape::Shape,
    },
    ir::*,
};

/// A claim, by its kind and what is stored.
type Claim = (u32, Entry<'static>);

/// An instruction or function, with one of its attachments.
pub(super) type Held = (Value<'static>, u32, Node);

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
        books: &Books<'_>,
    ) {
        let open = open_claims(held, books);
        self.are_open = open.iter().any(|each| !self.passes.contains_key(&each.1));
        if self.are_open {
            let blamed = |claim: Claim| (claim, self.passes.get(&claim).unwrap_or(pass).clone());
            self.passes = stale(function, open).into_iter().map(|each| blamed(each.1)).collect();
        }
    }

    pub fn is_empty(&self) -> bool {
        self.passes.is_empty()
    }

    pub fn tell(self, function: Function<'static>, held: &[Held], books: &mut Books<'_>) {
        for (holder, claim) in stale(function, open_claims(held, books)) {
            if let Some(pass) = self.passes.get(&claim) {
                books.of(pass).note_stale(claim.0, claim.1, site(holder, function, claim.1));
            }
        }
    }
}

fn site(holder: Value<'static>, function: Function<'static>, entry: Entry<'static>) -> Site {
    let carrier = holder
        .as_inst()
        .map_or("the body or an argument".into(), |inst| format!("a `{}`", inst.opcode()));
    Site::new(&carrier, Some(function), entry.source)
}

/// Whether a claim was current at some time, and nobody has marked it as stale since.
pub(super) fn is_sealed(status: Status) -> bool {
    matches!(status, Status::Claim { .. }) && status != Status::STALE && status != Status::UNSEALED
}

/// Tells of each stale claim at once.
pub(super) fn tell_stale(function: Function<'static>, held: &[Held], books: &mut Books<'_>) {
    for (holder, (kind, entry)) in stale(function, open_claims(held, books)) {
        books.note_stale(kind, entry, site(holder, function, entry));
    }
}

/// The attachment with each claim marked as stale, for a function that now does another's work too.
pub(super) fn made_stale(
    (holder, kind, node): Held,
    function: Function<'static>,
    books: &mut Books<'_>,
) -> Option<Node> {
    let mut entries = books.labels.entries(kind, node);
    for entry in entries.iter_mut().filter(|entry| is_sealed(entry.status)) {
        books.note_stale(kind, *entry, site(holder, function, *entry));
        entry.status = Status::STALE;
    }
    books.labels.writer.node(&entries)
}

/// Tells of each stale claim on a global or on the module.
pub(super) fn check_module(module: Module<'static>, books: &mut Books<'_>) {
    let labels: &Labels = books.labels;
    let mut check = |kind: u32, node: Node, carrier: Carrier<'static>| {
        let holds = |status: Status| match carrier {
            Carrier::Global(global) => holds_on_global(global, status),
            _ => holds_on_module(module, status),
        };
        for entry in labels.entries(kind, node) {
            if is_sealed(entry.status) && !books.has_told(kind, entry, None) && !holds(entry.status)
            {
                books.note_stale(kind, entry, Site::new(&carrier.to_string(), None, entry.source));
            }
        }
    };
    for kind in labels.kinds.iter().filter(|kind| kind.may_be_claim()).map(|kind| &kind.kind) {
        let on_globals = module.globals().into_iter().filter_map(|global| {
            Some((Metadata::attached(global.into(), kind.number)?, Carrier::Global(global)))
        });
        let own = Holder::Module(module).nodes(kind).into_iter().map(|node| (node, module.into()));
        for (node, carrier) in
            on_globals.chain(own).filter(|it| labels.has_claims(kind.number, it.0))
        {
            check(kind.number, node, carrier);
        }
    }
}

fn open_claims(held: &[Held], books: &Books<'_>) -> Vec<(Value<'static>, Claim)> {
    let all = held.iter().flat_map(|&(holder, kind, node)| {
        books.labels.entries(kind, node).into_iter().map(move |entry| (holder, (kind, entry)))
    });
    all.filter(|&(holder, (kind, entry))| {
        let function = holder.as_function().or_else(|| holder.parent_function());
        is_sealed(entry.status) && !books.has_told(kind, entry, function)
    })
    .collect()
}

fn stale(
    function: Function<'static>,
    mut claims: Vec<(Value<'static>, Claim)>,
) -> Vec<(Value<'static>, Claim)> {
    let shape = LazyCell::new(|| Shape::of(function));
    let fingerprints = Fingerprints::new(function);
    claims.retain(|(holder, (_, entry))| {
        let holds =
            |carrier: Carrier<'static>| fingerprints.holds(carrier, shape.as_ref(), entry.status);
        !carrier_of(*holder, entry).is_some_and(holds)
    });
    claims
}
