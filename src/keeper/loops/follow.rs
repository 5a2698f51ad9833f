//! Gives each loop after a pass the facts that the proofs allow, and accounts for the old loops.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    nest::Nest,
    proof::{Evidence, Origin, Traces},
    table::{Fact, Facts, Present, Table},
    traces::{Gathered, key},
    vectorized,
};
use crate::{
    fact::{
        LoopChange,
        record::{Source, Status},
    },
    ir::*,
    keeper::{
        diff::{Diff, Id},
        fate::Fate,
        profile::*,
        report::Reporter,
        resolve::bypassed,
    },
};

/// A function after a pass that has changed its control flow, beside its table from before.
pub(super) struct After<'a> {
    pub old: &'a Rc<Table>,
    pub old_blocks: &'a [Id],
    pub present: &'a Present,
    pub nest: &'a Nest,
    pub blocks: &'a [Id],
    pub gathered: &'a Gathered,
    pub diff: &'a Diff,
}

impl After<'_> {
    pub fn facts(&self, reporter: &mut Reporter<'_>) -> Vec<Facts> {
        let (function, loops) = (self.present.function, 0..self.nest.loops.len() as u32);
        let is_new = self.new_blocks();
        let origins: Vec<Option<(&Rc<Table>, Origin)>> =
            loops.map(|of| self.origin(of, &is_new)).collect();
        let own = || {
            origins.iter().enumerate().filter_map(|(of, origin)| {
                origin.as_ref().filter(|it| Rc::ptr_eq(it.0, self.old)).map(|it| (of, &it.1))
            })
        };
        let mut all: Vec<Facts> = (origins.iter())
            .map(|origin| {
                origin.as_ref().map(|(table, origin)| {
                    inherited(table, origin, function, self.diff.habits, reporter)
                })
            })
            .map(Option::unwrap_or_default)
            .collect();
        let sources: FxHashSet<u32> = own().map(|each| each.1.source).collect();
        let joined: FxHashMap<u32, usize> = own()
            .flat_map(|(of, origin)| origin.joined.iter().map(move |&outer| (outer, of)))
            .collect();
        let strangers: Vec<u32> =
            (0..).zip(&origins).filter(|each| each.1.is_none()).map(|each| each.0).collect();
        let doubts = std::cell::LazyCell::new(|| self.doubts(&strangers));
        for (facts, old) in self.old.facts.iter().zip(0..).filter(|each| !each.0.is_empty()) {
            match joined.get(&old) {
                _ if sources.contains(&old) => {}
                Some(&of) => join(facts, &mut all[of], function, reporter),
                None => {
                    let is_doubted = doubts.as_ref().is_none_or(|blocks| {
                        self.old.nest.own_blocks(old).any(|block| blocks.contains(&block))
                    });
                    for fact in facts.iter().filter(|fact| !fact.is_counted) {
                        if fact.entry.status == Status::STALE {
                            reporter.ledger.count(fact.kind, Fate::Lost, 1);
                        } else {
                            reporter.note(
                                fact.kind,
                                if is_doubted { Fate::Lost } else { Fate::Gone },
                                || fact.site(function),
                            );
                        }
                    }
                }
            }
        }
        let bypassed = self.bypassed(&strangers);
        let header = |old: u32| self.old_blocks[self.old.nest.get(old).header as usize];
        for (of, _) in own().filter(|each| bypassed.contains(&header(each.1.source))) {
            all[of].iter_mut().for_each(|fact| count_as_lost(fact, function, reporter));
        }
        all
    }

    fn new_blocks(&self) -> FxHashSet<Block<'static>> {
        let blocks = self
            .present
            .blocks
            .iter()
            .zip(&self.gathered.traces)
            .filter(|_| self.diff.habits.has(VECTORIZES));
        blocks.filter(|each| each.1.same.is_none()).map(|each| *each.0).collect()
    }

    fn traces(&self, of: u32) -> impl Iterator<Item = &Traces> {
        self.nest.own_blocks(of).map(|block| &self.gathered.traces[block as usize])
    }

    fn origin(
        &self,
        of: u32,
        new_blocks: &FxHashSet<Block<'static>>,
    ) -> Option<(&Rc<Table>, Origin)> {
        let (gathered, habits) = (self.gathered, self.diff.habits);
        let is_copy = self.traces(of).all(|traces| traces.same.is_none());
        let callee = self
            .nest
            .latches(of)
            .find_map(|latch| gathered.copied_from[latch as usize])
            .filter(|_| is_copy);
        let (table, nest) =
            callee.map_or((self.old, key(self.old)), |nest| (&gathered.callees[&nest], nest));
        let survivors = callee.is_none().then_some(&gathered.survivors[..]);
        let evidence = Evidence {
            old: &table.nest,
            nest,
            new: self.nest,
            traces: &gathered.traces,
            survivors,
            habits,
        };
        let (shape, now) = (&self.present.shape, self.present.loop_at(self.nest, of));
        let is_new = |block: Block<'static>| new_blocks.contains(&block);
        let mut origin = match evidence.origin(of) {
            None if is_copy && habits.has(VECTORIZES) => {
                self.vector_origin(of, vectorized::factor(shape, now, &is_new))?
            }
            None if is_copy => return self.unproved_copy(of),
            origin => origin?,
        };
        let limit = if table.facts[origin.source as usize].is_empty() {
            None
        } else if habits.has(UNROLLS) && is_copy {
            shape.most_back_edges(now)
        } else {
            // Without a preheader, the new blocks before a loop may be the end of another's.
            let is_apart = habits.has(VECTORIZES) && self.had_preheader(origin.source);
            is_apart.then(|| vectorized::remainder(shape, now, &is_new)).flatten()
        };
        if let (Some(steps), Some(back_edges)) = (&mut origin.steps, limit) {
            // The vectorizer's limit counts old iterations, and that of ScalarEvolution new ones.
            let position = if habits.has(VECTORIZES) { 1 } else { steps.len() };
            steps.insert(position, LoopChange::Limited { back_edges });
        }
        Some((table, origin))
    }

    /// The vectorizer copies no metadata, but gives its code the locations of the loop that it stands for.
    fn vector_origin(&self, of: u32, factor: Option<u64>) -> Option<Origin> {
        let located =
            self.nest.own_blocks(of).flat_map(|block| &self.gathered.located[block as usize]);
        let mut votes: FxHashMap<u32, u32> = FxHashMap::default();
        located
            .filter_map(|&block| self.old.nest.innermost(block))
            .for_each(|old| *votes.entry(old).or_default() += 1);
        let source =
            *votes.keys().max_by_key(|&&old| (self.old.nest.get(old).depth, votes[&old], old))?;
        // Its invariant code may come from the loops around it, but from no other.
        let is_only = votes
            .keys()
            .all(|old| self.old.nest.outwards(Some(source)).any(|around| around == *old));
        let is_leaf = self.nest.own_blocks(of).count() == self.nest.get(of).blocks.len();
        let steps = factor
            .filter(|_| is_only && is_leaf)
            .map(|factor| vec![LoopChange::Rewritten, LoopChange::Vectorized { factor }]);
        Some(Origin { source, joined: Vec::new(), steps, may_be_abandoned: true })
    }

    /// A loop that has code of a callee's loop, but whose back edge is no copy of anything.
    fn unproved_copy(&self, of: u32) -> Option<(&Rc<Table>, Origin)> {
        let header = &self.gathered.traces[self.nest.get(of).header as usize];
        header.witnesses.first().and_then(|witness| {
            let table = self.gathered.callees.get(&witness.nest)?;
            let source = table.nest.innermost(witness.block)?;
            Some((
                table,
                Origin { source, joined: Vec::new(), steps: None, may_be_abandoned: true },
            ))
        })
    }

    fn had_preheader(&self, of: u32) -> bool {
        let nest = &self.old.nest;
        let header = nest.get(of).header;
        nest.blocks[header as usize]
            .dominator
            .is_some_and(|before| nest.successors(before).eq([header]))
    }

    /// The old blocks that may now be on a cycle of which nothing is known. `None` stands for all.
    fn doubts(&self, strangers: &[u32]) -> Option<FxHashSet<u32>> {
        let habits = self.diff.habits;
        let is_anonymous = |&of: &u32| self.traces(of).all(|traces| traces.witnesses.is_empty());
        // A copy of a loop with facts would have marks.
        if !habits.has(FAITHFUL)
            || (!habits.has(COPIES_LOOPS) && strangers.iter().any(is_anonymous))
        {
            return None;
        }
        let irreducible =
            (0..).zip(&self.gathered.traces).filter(|each| self.nest.is_irreducible(each.0));
        let on_cycles =
            irreducible.map(|each| each.1).chain(strangers.iter().flat_map(|&of| self.traces(of)));
        let witnesses = on_cycles.flat_map(|traces| &traces.witnesses);
        Some(
            witnesses
                .filter(|witness| witness.nest == key(self.old))
                .map(|witness| witness.block)
                .collect(),
        )
    }

    /// The old blocks that a new loop of unknown origin goes around.
    fn bypassed(&self, strangers: &[u32]) -> FxHashSet<Id> {
        let diff = self.diff;
        if strangers.is_empty() || (diff.habits.has(FAITHFUL) && !diff.habits.has(VECTORIZES)) {
            return FxHashSet::default();
        }
        let headers: FxHashSet<Id> =
            strangers.iter().map(|&of| self.blocks[self.nest.get(of).header as usize]).collect();
        let code: Vec<Id> =
            diff.created().filter(|&id| headers.contains(&diff[id].parent)).collect();
        bypassed(diff, &code).into_iter().collect()
    }
}

/// For a fact whose loop is still there, but no longer does all of its work.
pub(super) fn count_as_lost(
    fact: &mut Fact,
    function: Function<'static>,
    reporter: &mut Reporter<'_>,
) {
    if !std::mem::replace(&mut fact.is_counted, true) {
        reporter.note(fact.kind, Fate::Lost, || fact.site(function));
    }
}

/// Gives a loop the facts of an outer loop that it has become one with.
fn join(
    outer: &Facts,
    joined: &mut Facts,
    function: Function<'static>,
    reporter: &mut Reporter<'_>,
) {
    for &(mut fact) in outer {
        if let Some(own) = joined.iter_mut().find(|own| own.kind == fact.kind) {
            own.entry =
                reporter.labels.merged(fact.kind, own.entry, fact.entry).unwrap_or(own.entry);
            reporter.ledger.count(fact.kind, Fate::Merged, 1);
        } else {
            fact.make_stale(function, reporter);
            joined.push(fact);
        }
    }
}

/// The facts of a loop that has this origin.
pub(super) fn inherited(
    table: &Table,
    origin: &Origin,
    function: Function<'static>,
    habits: Habits,
    reporter: &mut Reporter<'_>,
) -> Facts {
    let mut facts = table.facts[origin.source as usize].clone();
    // After any other pass, a claim is judged by its fingerprint.
    for fact in facts.iter_mut().filter(|_| habits.has(FAITHFUL)) {
        if fact.follows_rules(reporter.labels) && update(fact, table, origin, reporter).is_none() {
            fact.make_stale(function, reporter);
        }
    }
    facts
}

fn update(fact: &mut Fact, table: &Table, origin: &Origin, reporter: &Reporter<'_>) -> Option<()> {
    let (labels, kind) = (reporter.labels, fact.kind);
    let (ty, types) = (labels.kind(kind).ty?, labels.writer.types);
    let of_outer = |outer: u32| {
        let mut theirs = table.facts[outer as usize].iter();
        theirs
            .find(|other| other.kind == kind && other.follows_rules(labels))
            .map(|other| other.entry.value)
    };
    let mut entry = fact.entry;
    for step in origin.steps.as_ref()? {
        let counts_body = entry.source.is_some_and(Source::counts_body);
        // The last iteration takes a back edge of the new loop before it is abandoned, but none of the old.
        if *step == LoopChange::Rotated && origin.may_be_abandoned && !counts_body {
            continue;
        }
        let updated = ty.update(types, entry.value, step.try_map(of_outer)?);
        entry.value = updated.map_err(|failure| labels.refuse(kind, "update", failure)).ok()??;
        if counts_body && !matches!(step, LoopChange::Rewritten | LoopChange::Extracted) {
            entry.source = entry.source.map(|at| Source::new(types, at.file(), at.line(), false));
        }
    }
    fact.entry = entry;
    Some(())
}
