//! Gives each loop after a pass the facts that the proofs allow, and accounts for the old loops.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    inner::Kinds,
    nest::Nest,
    pace::{Code, Pace, Relation},
    proof::{Evidence, Origin, Traces},
    table::{Fact, Facts, Present, Table},
    traces::{Gathered, key},
    vectorized,
};
use crate::{
    fact::{LoopChange, record::Source},
    ir::*,
    keeper::{
        diff::{Diff, Id},
        profile::*,
        resolve::{Books, bypassed},
        rules::endings::{self, Ending},
    },
};

/// The loops that have a copy in a function that the pass has made, each with the key of its table.
pub(in crate::keeper) type Copied = FxHashSet<(usize, u32)>;

/// A function after a pass that has changed its control flow, beside its table from before.
pub(super) struct After<'a> {
    pub old: &'a Rc<Table>,
    pub old_blocks: &'a [Id],
    pub present: &'a Present,
    pub nest: &'a Rc<Nest>,
    pub blocks: &'a [Id],
    pub gathered: &'a Gathered,
    pub diff: &'a Diff,
}

impl After<'_> {
    pub fn table(&self, copied: &mut Copied, books: &mut Books<'_>) -> Table {
        let (function, loops) = (self.present.function, 0..self.nest.loops.len() as u32);
        let is_new = self.new_blocks();
        let mut origins: Vec<Option<(&Rc<Table>, Origin)>> =
            loops.map(|of| self.origin(of, &is_new)).collect();
        let mut table = Table {
            nest: self.nest.clone(),
            orphans: self.old.orphans.clone(),
            ..Table::default()
        };
        // The old loops whose bounds are part of an inner bound.
        let (kinds, mut included) = (Kinds::of(books.labels), Vec::<u32>::new());
        for (origin, of) in origins.iter_mut().zip(0..) {
            let (mut facts, mut pace) = (Facts::new(), None);
            if let Some((old, origin)) = origin {
                facts.clone_from(&old.facts[origin.source as usize]);
                // After any other pass, a claim is judged by its fingerprint.
                if self.diff.profile.promises(KEEPS_EFFECTS) {
                    pace = self.check_pace(of, old, origin, books);
                    let inner = kinds.filter(|_| Rc::ptr_eq(old, self.old)).and_then(|kinds| {
                        let evidence = self.evidence(old, None);
                        kinds.follow(&mut facts, (old, origin), (&evidence, of), books.labels)
                    });
                    let unproved =
                        facts.iter_mut().filter(|it| kinds.is_some_and(|k| k.is_inner(it)));
                    unproved.for_each(|fact| fact.make_stale(function, books));
                    update_all(&mut facts, old, origin, function, books);
                    if let Some((fact, joined)) = inner {
                        if let Some(other) = facts.iter().position(|it| it.kind == fact.kind) {
                            facts.remove(other).close(None, Some(function), books);
                        }
                        facts.push(fact);
                        included.extend(joined);
                    }
                }
                if !Rc::ptr_eq(old, self.old) && !self.diff.profile.hints(INLINES) {
                    copied.insert((key(old), origin.source));
                }
            }
            table.facts.push(facts);
            table.paces.push(pace);
        }
        let all = &mut table.facts;
        let own = || {
            origins.iter().enumerate().filter_map(|(of, origin)| {
                origin.as_ref().filter(|it| Rc::ptr_eq(it.0, self.old)).map(|it| (of, &it.1))
            })
        };
        let sources: FxHashSet<u32> = own().map(|each| each.1.source).collect();
        let joined: FxHashMap<u32, usize> = own()
            .flat_map(|(of, origin)| origin.joined.iter().map(move |&outer| (outer, of)))
            .collect();
        let unexplained: Vec<u32> =
            (0..).zip(&origins).filter(|each| each.1.is_none()).map(|each| each.0).collect();
        let doubts = std::cell::LazyCell::new(|| self.doubts(&unexplained));
        for (facts, old) in self.old.facts.iter().zip(0..).filter(|each| !each.0.is_empty()) {
            match joined.get(&old) {
                _ if sources.contains(&old) => {}
                Some(&of) => {
                    for fact in facts {
                        match kinds {
                            Some(kinds) if fact.kind == kinds.bound && included.contains(&old) => {
                                fact.close(Some(Ending::Copied), Some(function), books)
                            }
                            Some(kinds) if kinds.is_inner(fact) => {
                                fact.close(None, Some(function), books)
                            }
                            _ => join(*fact, &mut all[of], function, books),
                        }
                    }
                }
                None => {
                    let is_doubted = doubts.as_ref().is_none_or(|blocks| {
                        self.old.nest.own_blocks(old).any(|block| blocks.contains(&block))
                    });
                    let ending = endings::cycle(copied.contains(&(key(self.old), old)), is_doubted);
                    facts.iter().for_each(|fact| fact.close(ending, Some(function), books));
                }
            }
        }
        for (source, old) in self.bare_copies(&unexplained) {
            // An own loop without an heir has been entered above.
            if !Rc::ptr_eq(source, self.old) || sources.contains(&old) {
                table
                    .orphans
                    .extend(source.facts[old as usize].iter().map(|&it| (it, books.pass.into())));
                copied.insert((key(source), old));
            }
        }
        let bypassed = self.bypassed(&unexplained);
        let header = |old: u32| self.old_blocks[self.old.nest.get(old).header as usize];
        for (of, _) in own().filter(|each| bypassed.contains(&header(each.1.source))) {
            all[of].iter_mut().for_each(|fact| fact.count_as_lost(function, books));
        }
        table.close_needless_orphans(function, books);
        table
    }

    /// Returns the loop's pace if it needs one, and leaves the origin without steps if that has changed.
    fn check_pace(
        &self,
        of: u32,
        old: &Table,
        origin: &mut Origin,
        books: &Books<'_>,
    ) -> Option<Rc<Pace>> {
        let pace = old.paces[origin.source as usize].as_ref()?;
        let code = Code { nest: self.nest, blocks: &self.present.blocks, of };
        let is_copy = self.traces(of).all(|traces| traces.same.is_none());
        // These steps give the loop other counters, and have proofs of their own.
        let is_proved =
            |step: &LoopChange<u32>| !matches!(step, LoopChange::Rewritten | LoopChange::Rotated);
        if origin.steps.as_ref()?.iter().any(is_proved) {
            return Some(Pace::of(code));
        }
        let relation = if is_copy { Relation::Copy } else { Relation::SameLoop };
        let (now, is_kept) = pace.follow(code, relation, !books.is_editing);
        origin.steps.take_if(|_| !is_kept);
        Some(now)
    }

    fn new_blocks(&self) -> FxHashSet<Block<'static>> {
        let blocks = self
            .present
            .blocks
            .iter()
            .zip(&self.gathered.traces)
            .filter(|_| self.diff.profile.hints(VECTORIZES));
        blocks.filter(|each| each.1.same.is_none()).map(|each| *each.0).collect()
    }

    fn traces(&self, of: u32) -> impl Iterator<Item = &Traces> {
        self.nest.own_blocks(of).map(|block| &self.gathered.traces[block as usize])
    }

    /// `callee` is the key of the table, if that is another function's.
    fn evidence<'a>(&'a self, table: &'a Table, callee: Option<usize>) -> Evidence<'a> {
        Evidence {
            old: &table.nest,
            nest: callee.unwrap_or(key(self.old)),
            new: self.nest,
            traces: &self.gathered.traces,
            survivors: callee.is_none().then_some(&self.gathered.survivors[..]),
            counters: &self.gathered.counters,
            profile: self.diff.profile,
            is_batch: self.diff.is_batch,
        }
    }

    fn origin(
        &self,
        of: u32,
        new_blocks: &FxHashSet<Block<'static>>,
    ) -> Option<(&Rc<Table>, Origin)> {
        let (gathered, profile) = (self.gathered, self.diff.profile);
        let is_copy = self.traces(of).all(|traces| traces.same.is_none());
        // Only the inliner mixes code with marks and code without.
        let others = self.nest.own_blocks(of).filter(|_| !profile.hints(INLINES));
        let mut blocks = self.nest.latches(of).chain(others).filter(|_| is_copy);
        let callee = blocks.find_map(|block| gathered.copied_from[block as usize]);
        let table = callee.map_or(self.old, |nest| &gathered.callees[&nest]);
        let evidence = self.evidence(table, callee);
        let (shape, now) = (|| self.present.shape(), self.present.loop_at(self.nest, of));
        let is_new = |block: Block<'static>| new_blocks.contains(&block);
        let mut origin = match evidence.origin(of) {
            None if is_copy && profile.hints(VECTORIZES) => {
                self.vector_origin(of, vectorized::factor(shape(), now, &is_new))?
            }
            None if is_copy => return self.unproved_copy(of),
            origin => origin?,
        };
        let limit = if table.facts[origin.source as usize].is_empty() {
            None
        } else if profile.hints(UNROLLS) && is_copy {
            shape().most_back_edges(now)
        } else {
            // Without a preheader, the new blocks before a loop may be the end of another's.
            let is_apart = profile.hints(VECTORIZES) && self.had_preheader(origin.source);
            is_apart.then(|| vectorized::remainder(shape(), now, &is_new)).flatten()
        };
        if let (Some(steps), Some(back_edges)) = (&mut origin.steps, limit) {
            // The vectorizer's limit counts old iterations, and that of ScalarEvolution new ones.
            let position = if profile.hints(VECTORIZES) { 1 } else { steps.len() };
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
    fn doubts(&self, unexplained: &[u32]) -> Option<FxHashSet<u32>> {
        let profile = self.diff.profile;
        let is_anonymous = |&of: &u32| self.traces(of).all(|traces| traces.witnesses.is_empty());
        // A copy of a loop with facts would have marks.
        if !profile.promises(KEEPS_EFFECTS)
            || (!profile.hints(COPIES_LOOPS) && unexplained.iter().any(is_anonymous))
        {
            return None;
        }
        let irreducible =
            (0..).zip(&self.gathered.traces).filter(|each| self.nest.is_irreducible(each.0));
        let on_cycles = irreducible
            .map(|each| each.1)
            .chain(unexplained.iter().flat_map(|&of| self.traces(of)));
        let witnesses = on_cycles.flat_map(|traces| &traces.witnesses);
        Some(
            witnesses
                .filter(|witness| witness.nest == key(self.old))
                .map(|witness| witness.block)
                .collect(),
        )
    }

    /// The loops whose header and back edge were copied onto a new cycle that can take none of their
    /// facts, since its origin is unknown or it is no loop.
    fn bare_copies(&self, unexplained: &[u32]) -> Vec<(&Rc<Table>, u32)> {
        let traces = &self.gathered.traces;
        let is_new = |block: &u32| !traces[*block as usize].has_old_code;
        let in_loops = unexplained.iter().filter(|&&of| is_new(&self.nest.get(of).header));
        let irreducible = (0..traces.len() as u32).filter(|&it| self.nest.is_irreducible(it));
        let blocks = in_loops.flat_map(|&of| self.nest.own_blocks(of)).chain(irreducible);
        let witnesses = blocks.filter(is_new).flat_map(|block| &traces[block as usize].witnesses);
        let (mut headers, mut latches) = (Vec::new(), FxHashSet::<(usize, u32)>::default());
        for witness in witnesses.filter(|_| self.diff.profile.hints(COPIES_LOOPS)) {
            let table = self.gathered.callees.get(&witness.nest).unwrap_or(self.old);
            let Some(of) = table.nest.innermost(witness.block) else { continue };
            let header = table.nest.get(of).header;
            headers.extend((witness.block == header).then_some((witness.nest, table, of)));
            if witness.is_end && table.nest.successors(witness.block).any(|to| to == header) {
                latches.insert((witness.nest, of));
            }
        }
        let closed = headers.into_iter().filter(|it| latches.remove(&(it.0, it.2)));
        closed.map(|it| (it.1, it.2)).collect()
    }

    /// The old blocks that a new loop of unknown origin goes around.
    fn bypassed(&self, unexplained: &[u32]) -> FxHashSet<Id> {
        let diff = self.diff;
        if unexplained.is_empty()
            || (diff.profile.promises(KEEPS_EFFECTS) && !diff.profile.hints(VECTORIZES))
        {
            return FxHashSet::default();
        }
        let headers: FxHashSet<Id> =
            unexplained.iter().map(|&of| self.blocks[self.nest.get(of).header as usize]).collect();
        let code: Vec<Id> =
            diff.created().filter(|&id| headers.contains(&diff[id].parent)).collect();
        bypassed(diff, &code).into_iter().collect()
    }
}

/// Gives a loop a fact of an outer loop that it has become one with.
fn join(mut fact: Fact, joined: &mut Facts, function: Function<'static>, books: &mut Books<'_>) {
    if let Some(own) = joined.iter_mut().find(|own| own.kind == fact.kind) {
        own.entry = books.labels.merged(fact.kind, own.entry, fact.entry).unwrap_or(own.entry);
        // The rules have given the inner loop's claim all that this one says.
        fact.close(Some(Ending::Copied), Some(function), books);
    } else {
        fact.make_stale(function, books);
        joined.push(fact);
    }
}

/// Takes the facts of a loop through the steps of its origin. Each claim that cannot follow turns stale.
pub(super) fn update_all(
    facts: &mut Facts,
    table: &Table,
    origin: &Origin,
    function: Function<'static>,
    books: &mut Books<'_>,
) {
    for fact in facts {
        if fact.follows_rules(books.labels) && update(fact, table, origin, books).is_none() {
            fact.make_stale(function, books);
        }
    }
}

fn update(fact: &mut Fact, table: &Table, origin: &Origin, books: &Books<'_>) -> Option<()> {
    let (labels, kind) = (books.labels, fact.kind);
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
        let key = (*step == LoopChange::Rewritten).then_some((kind, entry.value));
        let known = key.and_then(|key| labels.rewritten.borrow().get(&key).copied());
        entry.value = known.or_else(|| {
            let updated = ty.update(types, entry.value, step.try_map(of_outer)?);
            let value =
                updated.map_err(|failure| labels.refuse(kind, "update", failure)).ok()??;
            labels.rewritten.borrow_mut().extend(key.map(|key| (key, value)));
            Some(value)
        })?;
        if counts_body && !matches!(step, LoopChange::Rewritten | LoopChange::Extracted) {
            entry.source = entry.source.map(|at| at.without_body(types));
        }
    }
    fact.entry = entry;
    Some(())
}
