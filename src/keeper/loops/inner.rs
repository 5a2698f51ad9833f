//! Carries a bound to those cycles of a loop of which it is still true, as an [`InnerBound`].

use rustc_hash::FxHashSet;

use super::{
    proof::{Evidence, Origin},
    table::{Fact, Facts, Table},
};
use crate::{
    Bound, InnerBound,
    fact::{Fact as _, LoopChange, LoopFact, decode::decode, encode::encode},
    keeper::labels::Labels,
};

/// The numbers of the kinds of [`Bound`] and [`InnerBound`].
#[derive(Clone, Copy)]
pub(super) struct Kinds {
    pub bound: u32,
    inner: u32,
}

/// A limit on the cycles within some blocks of the old function.
struct Limit {
    back_edges: u64,
    blocks: FxHashSet<u32>,
    /// The old loops around the first whose bounds it includes.
    joined: Vec<u32>,
}

impl Kinds {
    pub fn of(labels: &Labels) -> Option<Self> {
        let number = |name: &str| {
            labels.kinds.iter().find(|it| it.kind.fact() == name).map(|it| it.kind.number)
        };
        Some(Self { bound: number(Bound::NAME)?, inner: number(InnerBound::NAME)? })
    }

    /// Takes out of `facts` the claim that is true of only some cycles of the new loop `of`, and returns
    /// what it has become, with the old outer loops whose bounds that includes. A claim of which nothing
    /// is proved stays, and is made stale.
    pub fn follow(
        self,
        facts: &mut Facts,
        (old, origin): (&Table, &Origin),
        (evidence, of): (&Evidence<'_>, u32),
        labels: &Labels,
    ) -> Option<(Fact, Vec<u32>)> {
        let (position, limit) = self.limit(facts, old, origin, labels)?;
        let (new, header) = (evidence.new, old.nest.get(origin.source).header);
        let header = evidence.survivors?[header as usize]?;
        if header != new.get(of).header {
            // LLVM has parted the loops again, and the one at the old header takes the claim.
            let has_heir = |inner: u32| new.get(inner).header == header && new.contains(of, header);
            if facts[position].kind == self.inner && new.innermost(header).is_some_and(has_heir) {
                facts.remove(position);
            }
            return None;
        }
        let blocks = evidence.cycles_within(of, &limit.blocks)?;
        let types = labels.writer.types;
        let (kind, value) = if blocks.len() == new.get(of).blocks.len() {
            (self.bound, encode(types, &Bound(limit.back_edges)).ok()?)
        } else {
            let claim = InnerBound::new(limit.back_edges, header, |it| new.successors(it), &blocks);
            (self.inner, encode(types, &claim).ok()?)
        };
        let mut fact = Fact { kind, ..facts.remove(position) };
        fact.entry.value = value;
        fact.entry.source = fact.entry.source.map(|at| at.without_body(types));
        Some((fact, limit.joined))
    }

    /// Whether it names blocks of the old loop, and so can follow no step by itself.
    pub fn is_inner(self, fact: &Fact) -> bool {
        fact.kind == self.inner
    }

    fn limit(
        self,
        facts: &Facts,
        old: &Table,
        origin: &Origin,
        labels: &Labels,
    ) -> Option<(usize, Limit)> {
        let current = |facts: &Facts, kind: u32| {
            facts.iter().position(|it| it.kind == kind && it.follows_rules(labels))
        };
        let is_plain = |step: &LoopChange<u32>| {
            matches!(step, LoopChange::Rewritten | LoopChange::Merged { .. })
        };
        origin.steps.as_ref().filter(|steps| steps.iter().all(is_plain))?;
        if facts.iter().any(|fact| self.is_inner(fact)) {
            let position = current(facts, self.inner)?;
            let claim: InnerBound = decode(facts[position].entry.value).ok()?;
            let header = old.nest.get(origin.source).header;
            let blocks =
                claim.blocks_in(header, |it| old.nest.successors(it)).into_iter().collect();
            return Some((
                position,
                Limit { back_edges: claim.back_edges, blocks, joined: Vec::new() },
            ));
        }
        let bound_of = |of: u32| {
            let facts = &old.facts[of as usize];
            decode::<Bound>(facts[current(facts, self.bound)?].entry.value).ok()
        };
        let bounded = origin.joined.iter().position(|&outer| bound_of(outer).is_none())?;
        let joined = origin.joined[..bounded].to_vec();
        let Bound(back_edges) =
            joined.iter().try_fold(bound_of(origin.source)?, |inner, &outer| {
                inner.update(LoopChange::Merged { outer: bound_of(outer)? })
            })?;
        let blocks = old.nest.blocks_of(*joined.last().unwrap_or(&origin.source)).collect();
        Some((current(facts, self.bound)?, Limit { back_edges, blocks, joined }))
    }
}
