//! Carries facts on loops across passes.
//!
//! LLVM drops, copies and moves loop IDs too freely for a claim to rest on them. So the keeper notes
//! each loop's blocks before a pass, works out afterwards where each loop came from, and writes the
//! IDs anew. Wherever it lets LLVM copy a loop, it has marked each stale claim as such, so a copy of
//! any other claim with rules is true, whatever its fingerprint.

mod origin;
mod vectorized;

use rustc_hash::FxHashMap;

use self::origin::{Origin, Snapshot};
use super::{
    labels::Labels,
    passes::Pass,
    tally::{Fate, Ledger},
};
use crate::{
    fact::{
        Carrier, LoopChange,
        fingerprint::Fingerprints,
        holder::{Holder, loop_facts, set_loop_fact},
        record::{Entry, Place, Status},
        shape::Shape,
    },
    ir::*,
};

/// A loop's facts, by the number of their kind.
type Facts = Vec<(u32, Entry<'static>)>;

#[derive(Default)]
pub(super) struct LoopKeeper {
    /// Of each function that the session has entered; `None` if its loops have no facts.
    snapshots: FxHashMap<Function<'static>, Option<Snapshot>>,
    last: Option<FunctionId>,
}

fn has_loop_facts(function: Function<'static>, labels: &Labels) -> bool {
    labels.kinds.iter().any(|kind| !kind.is_foreign)
        && function
            .blocks()
            .into_iter()
            .filter_map(Block::terminator)
            .any(|end| loop_facts(end).next().is_some())
}

fn follows_rules(labels: &Labels, kind: u32, entry: &Entry<'_>) -> bool {
    matches!(entry.status, Status::Claim { .. })
        && labels.kind(kind).ty.is_some_and(|ty| ty.follows_loops())
}

fn stale(entry: Entry<'static>) -> Entry<'static> {
    Entry { status: Status::STALE, ..entry }
}

fn is_stale(entry: &Entry<'_>) -> bool {
    entry.status == Status::STALE
}

/// What the loop's IDs say.
fn stored(shape: &Shape<'static>, of: Loop<'static>, labels: &Labels) -> Facts {
    let latches = Holder::Latches(shape.latches(of));
    let facts = labels.kinds.iter().filter(|kind| !kind.is_foreign).filter_map(|kind| {
        let entries = labels.entries(kind.kind.number, *latches.nodes(&kind.kind).first()?);
        Some((kind.kind.number, *entries.iter().find(|entry| entry.place == Place::Whole)?))
    });
    facts.collect()
}

/// Makes the function's loop IDs say exactly `facts`.
fn store(
    function: Function<'static>,
    shape: &Shape<'static>,
    facts: &[(Loop<'static>, Facts)],
    labels: &Labels,
) {
    let mut strays: Vec<Inst<'static>> =
        function.blocks().into_iter().filter_map(Block::terminator).collect();
    strays.retain(|&end| loop_facts(end).next().is_some());
    for (of, facts) in facts {
        let latches = shape.latches(*of);
        strays.retain(|stray| !latches.contains(stray));
        for kind in labels.kinds.iter().filter(|kind| !kind.is_foreign) {
            let entry = facts.iter().find(|fact| fact.0 == kind.kind.number).map(|fact| fact.1);
            set_loop_fact(&latches, &kind.kind.name, labels.writer.node(entry.as_slice()));
        }
    }
    for kind in labels.kinds.iter().filter(|kind| !kind.is_foreign) {
        set_loop_fact(&strays, &kind.kind.name, None);
    }
}

/// Gives each claim with rules the status that `judge` makes of it and its loop's fingerprint.
fn with_fingerprints(
    function: Function<'static>,
    shape: &Shape<'static>,
    labels: &Labels,
    judge: impl Fn(Entry<'static>, bool, Status) -> Entry<'static>,
) -> Vec<(Loop<'static>, Facts)> {
    let fingerprints = std::cell::LazyCell::new(|| Fingerprints::new(function, Some(shape)));
    let judged = |of: Loop<'static>| {
        let mut facts = stored(shape, of, labels);
        for (kind, entry) in &mut facts {
            if follows_rules(labels, *kind, entry) && !is_stale(entry) {
                *entry = judge(
                    *entry,
                    fingerprints.holds(of.into(), Some(shape), entry.status),
                    fingerprints.claim(Carrier::Loop(of), Some(shape)),
                );
            }
        }
        (of, facts)
    };
    let all: Vec<(Loop<'static>, Facts)> = shape.loops().into_iter().map(judged).collect();
    store(function, shape, &all, labels);
    all
}

/// Checks the claims against the code, and marks those that fail.
fn checked(function: Function<'static>, labels: &Labels) -> Option<Snapshot> {
    let shape = has_loop_facts(function, labels).then(|| Shape::of(function))??;
    let judge = |entry: Entry<'static>, holds, _| {
        if holds { entry } else { stale(entry) }
    };
    Some(Snapshot::new(function, &shape, with_fingerprints(function, &shape, labels, judge)))
}

impl LoopKeeper {
    pub fn before(&mut self, function: Function<'static>, pass: &Pass, labels: &Labels) {
        let snapshot = self.snapshots.entry(function).or_insert_with(|| checked(function, labels));
        self.last = snapshot.as_ref().map(|_| function.id());
        if let Some(snapshot) = snapshot {
            snapshot.prepare(pass, function);
        }
    }

    /// The function of the loop pass that has just run, if its loops have facts.
    pub fn last_function(&self, module: Module<'static>) -> Option<Function<'static>> {
        self.last.as_ref()?.get(module)
    }

    /// The inliner is about to copy from a function that no snapshot vouches for.
    pub fn condemn_stale(&self, function: Function<'static>, labels: &Labels) {
        if !self.snapshots.contains_key(&function) {
            checked(function, labels);
        }
    }

    pub fn after(
        &mut self,
        functions: &[Function<'static>],
        pass: &Pass,
        changed: bool,
        labels: &Labels,
        ledger: &mut Ledger,
        module: Module<'static>,
    ) {
        if !changed {
            let own = functions
                .iter()
                .filter_map(|function| Some((*function, self.snapshots.get(function)?.as_ref()?)));
            return own.for_each(|(function, snapshot)| snapshot.clean_up(function));
        }
        if pass.habit().is_some_and(|habit| habit.rebuilds_functions()) {
            // A rebuilt function has the old one's blocks.
            let old = std::mem::take(&mut self.snapshots).into_values().flatten();
            self.snapshots = old
                .filter_map(|snapshot| Some((snapshot.function(module)?, Some(snapshot))))
                .collect();
        }
        for &function in functions {
            let old = self.snapshots.get_mut(&function).and_then(Option::take);
            let may_gain = pass.habit().is_some_and(|habit| habit.rebuilds_functions());
            if old.is_none() && !(may_gain && has_loop_facts(function, labels)) {
                continue;
            }
            let Some(shape) = Shape::of(function) else { continue };
            let old = old.unwrap_or_default();
            let origins = old.origins(function, &shape, pass, module);
            old.clean_up(function);
            let facts: Vec<(Loop<'static>, Facts)> = origins
                .into_iter()
                .map(|(of, origin)| (of, inherited(&old, origin, &shape, of, labels)))
                .collect();
            for (of, facts) in facts.iter().filter(|(of, _)| shape.latches(*of).is_empty()) {
                // Its only back edge is an inner loop's too, which leaves no ID to hold its facts.
                for (kind, _) in facts {
                    let at = (Some(of.header().function()), std::ptr::null_mut());
                    ledger.note(labels.kind(*kind), Fate::Lost, &pass.name, at, "a loop");
                }
            }
            store(function, &shape, &facts, labels);
            self.snapshots.insert(function, Some(Snapshot::new(function, &shape, facts)));
        }
    }

    /// Gives each true claim the fingerprint of its loop as it now is, and forgets the snapshots.
    pub fn commit(&mut self, labels: &Labels, module: Module<'static>) {
        for snapshot in std::mem::take(&mut self.snapshots).into_values().flatten() {
            if let Some(function) = snapshot.function(module)
                && let Some(shape) = Shape::of(function)
            {
                with_fingerprints(function, &shape, labels, |entry, _, status| Entry {
                    status,
                    ..entry
                });
            }
        }
    }
}

/// The facts of a loop that has this origin.
fn inherited(
    old: &Snapshot,
    origin: Origin,
    shape: &Shape<'static>,
    of: Loop<'static>,
    labels: &Labels,
) -> Facts {
    let mut facts: Facts = match origin.source {
        Some(source) => old.facts(source).clone(),
        None => stored(shape, of, labels),
    };
    let types = labels.writer.types;
    for (kind, entry) in
        facts.iter_mut().filter(|fact| follows_rules(labels, fact.0, &fact.1) && !is_stale(&fact.1))
    {
        let ty = labels.kind(*kind).ty.expect("it has rules");
        let of_outer = |outer: usize| {
            let mut theirs =
                old.facts(outer).iter().filter(|fact| fact.0 == *kind && !is_stale(&fact.1));
            theirs.next().map(|fact| fact.1.value)
        };
        let step =
            |value, change: &LoopChange<usize>| ty.update(types, value, change.try_map(of_outer)?);
        let value =
            origin.steps.as_ref().and_then(|steps| steps.iter().try_fold(entry.value, step));
        *entry = value.map_or(stale(*entry), |value| Entry { value, ..*entry });
    }
    facts
}
