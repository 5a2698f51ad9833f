//! Proves which old loop each loop after a pass came from, and by which steps.
//!
//! A faithful pass keeps the order of the steps that it keeps. So a cycle through a new loop's header
//! stands for a closed walk through the old blocks, and passes each old block that the new loop has
//! a *witness* of: the block itself, its terminator, or a copy of one of its instructions. Each step
//! below is a statement about those walks. Where one cannot be shown, there is no such step.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::nest::Nest;
use crate::{fact::LoopChange, keeper::profile::*};

/// Code in a new block that runs where an old block ran.
#[derive(Clone, Copy, Debug)]
pub(super) struct Witness {
    /// Which nest the old block is of. The inliner copies from other functions.
    pub nest: usize,
    pub block: u32,
    /// Equal for all copies of one instruction, if the pass unrolls.
    pub inst: Option<u32>,
    /// It is the block's terminator, or a copy of that.
    pub is_end: bool,
}

/// What is known of a block after the pass.
#[derive(Clone, Debug, Default)]
pub(super) struct Traces {
    /// The old block that it is.
    pub same: Option<u32>,
    pub has_old_code: bool,
    /// In the order of its code.
    pub witnesses: SmallVec<[Witness; 2]>,
    /// To send an edge past a block with an effect or a counter, a pass has to copy that.
    pub has_old_effect: bool,
    pub has_new_effect: bool,
    pub has_new_counter: bool,
    /// The old block of each of its calls, if that is known.
    pub calls: SmallVec<[Option<u32>; 2]>,
}

/// Where a loop came from.
#[derive(Debug, PartialEq)]
pub(super) struct Origin {
    pub source: u32,
    /// The old loops around the source that it may have become one with.
    pub joined: Vec<u32>,
    /// `None` if nothing is proved of its iterations.
    pub steps: Option<Vec<LoopChange<u32>>>,
    /// Whether an iteration may end in a call that does not return, or in an inner loop that does not end.
    pub may_be_abandoned: bool,
}

impl Origin {
    /// That of a loop that one step has made of `source`.
    pub fn with(source: u32, step: LoopChange<u32>) -> Self {
        Self { source, joined: Vec::new(), steps: Some(vec![step]), may_be_abandoned: true }
    }
}

pub(super) struct Evidence<'a> {
    pub old: &'a Nest,
    /// What [`Witness::nest`] is for `old`.
    pub nest: usize,
    pub new: &'a Nest,
    pub traces: &'a [Traces],
    /// Each old block's new number, if it is still there. `None` if `old` is another function's.
    pub survivors: Option<&'a [Option<u32>]>,
    /// The old headers that have a counter, each with the new block of its phi.
    pub counters: &'a FxHashMap<u32, u32>,
    pub profile: Profile,
    /// Whether several passes may have deleted code.
    pub is_batch: bool,
}

impl Evidence<'_> {
    fn witnesses(&self, block: u32) -> impl Iterator<Item = &Witness> {
        self.traces[block as usize].witnesses.iter().filter(|witness| witness.nest == self.nest)
    }

    pub fn origin(&self, of: u32) -> Option<Origin> {
        let (old, spine) = (self.old, self.new.spine(of));
        // Every cycle passes the anchor, and so the header of the innermost old loop around that.
        let on_spine = || spine.iter().flat_map(|&block| self.witnesses(block));
        let anchor =
            on_spine().map(|witness| witness.block).min_by_key(|&block| old.depth(block))?;
        let source = old.innermost(anchor)?;
        let header = old.get(source).header;
        if on_spine().all(|it| it.block != header) && !self.runs_once_per_iteration(anchor) {
            return None;
        }
        let around = self.loop_around_all_cycles(of, source);
        let joined: Vec<u32> = old
            .outwards(Some(source))
            .take_while(|&inner| Some(inner) != around)
            .filter_map(|inner| old.get(inner).parent)
            .collect();
        // A cycle with two ways in can enter a loop any number of times in one outer iteration.
        let mut inner = old.outwards(Some(source)).take(joined.len());
        let is_proved =
            around.is_some() && inner.all(|inner| !old.is_irreducible(old.get(inner).header));
        let mut steps: Vec<LoopChange<u32>> = vec![LoopChange::Rewritten];
        steps.extend(joined.iter().map(|&outer| LoopChange::Merged { outer }));
        if joined.is_empty() {
            steps.extend(self.factor(&spine, source).map(|factor| LoopChange::Unrolled { factor }));
        }
        if steps.len() == 1 && self.starts_past_only_exit(of, source) {
            steps.push(LoopChange::Rotated);
        }
        let calls = || self.new.blocks_of(of).flat_map(|block| &self.traces[block as usize].calls);
        let may_be_abandoned = calls().any(|&from| from != Some(header))
            || old.own_blocks(source).count() < old.get(source).blocks.len();
        Some(Origin { source, joined, steps: is_proved.then_some(steps), may_be_abandoned })
    }

    /// Whether each cycle through an old block passes the header of the innermost loop around it.
    fn runs_once_per_iteration(&self, block: u32) -> bool {
        let old = self.old;
        let Some(within) = old.innermost(block) else { return false };
        let is_inside = |next: u32| next != old.get(within).header && old.contains(within, next);
        !(old.is_irreducible(block)
            && is_inside(block)
            && self.reaches(old.successors(block), block, is_inside))
    }

    /// Whether an old path leads from one of `starts` to `goal`, over blocks that pass the test.
    fn reaches(
        &self,
        starts: impl Iterator<Item = u32>,
        goal: u32,
        is_passable: impl Fn(u32) -> bool,
    ) -> bool {
        frontier(self.old, starts, |block| block != goal && is_passable(block)).contains(&goal)
    }

    /// Tells whether a cycle of the new loop may stand for a path through an old block, and yet pass no
    /// witness of it. That is so if the block was deleted, or an edge now goes past it.
    fn may_pass_unseen(&self, of: u32) -> impl Fn(u32) -> bool {
        let may_skip = !self.profile.promises(KEEPS_PATHS)
            && self.new.blocks_of(of).any(|block| self.has_other_edges(block));
        let has_new_effect =
            self.new.blocks_of(of).any(|block| self.traces[block as usize].has_new_effect);
        move |block: u32| {
            self.survivors.and_then(|all| all[block as usize]).is_none_or(|now| {
                may_skip && (!self.traces[now as usize].has_old_effect || has_new_effect)
            })
        }
    }

    /// The blocks of those cycles of the new loop that stand for paths within the old blocks `part`.
    /// `None` if there is no such cycle, or one of them may leave the part and come back unseen.
    pub fn cycles_within(&self, of: u32, part: &FxHashSet<u32>) -> Option<FxHashSet<u32>> {
        let (old, new, may_pass_unseen) = (self.old, self.new, self.may_pass_unseen(of));
        let exits = part.iter().flat_map(|&it| old.successors(it)).filter(|it| !part.contains(it));
        let seen_first = frontier(old, exits, |it| !part.contains(&it) && may_pass_unseen(it));
        if !seen_first.is_disjoint(part) {
            return None;
        }
        let mut edges: Vec<(u32, u32)> = new
            .blocks_of(of)
            .filter(|&block| self.witnesses(block).all(|it| part.contains(&it.block)))
            .flat_map(|from| new.successors(from).map(move |to| (to, from)))
            .collect();
        edges.sort_unstable();
        let (header, mut found) = (new.get(of).header, FxHashSet::default());
        let mut work: Vec<u32> = vec![header];
        while let Some(to) = work.pop() {
            let rest = &edges[edges.partition_point(|edge| edge.0 < to)..];
            let before = rest.iter().take_while(|edge| edge.0 == to).map(|edge| edge.1);
            work.extend(before.filter(|&from| found.insert(from) && from != header));
        }
        found.contains(&header).then_some(found)
    }

    /// The innermost old loop that no cycle of the new one can leave and enter again.
    fn loop_around_all_cycles(&self, of: u32, source: u32) -> Option<u32> {
        let old = self.old;
        let witnesses = || self.new.blocks_of(of).flat_map(|block| self.witnesses(block));
        let has_new_counter = self.traces[self.new.get(of).header as usize].has_new_counter;
        // Each iteration of a loop with a counter changes its phi, which this loop cannot do from outside.
        let counts_outside = |block: u32| {
            self.counters.get(&block).is_some_and(|&now| !self.new.contains(of, now))
                && old.outwards(Some(source)).any(|around| old.get(around).header == block)
                && !has_new_counter
        };
        let may_pass_unseen = self.may_pass_unseen(of);
        let leaves_no_witness = |block: u32| {
            may_pass_unseen(block) && !(self.survivors.is_some() && counts_outside(block))
        };
        let is_copy = self.profile.hints(COPIES_LOOPS)
            && !self.profile.hints(UNROLLS)
            && self.new.blocks_of(of).all(|block| self.traces[block as usize].same.is_none());
        old.outwards(Some(source)).find(|&around| {
            let exits = old.blocks_of(around).flat_map(|block| old.exits_from(around, block));
            witnesses().all(|witness| old.contains(around, witness.block))
                && !if is_copy {
                    self.copy_may_reenter(of, around)
                } else {
                    self.leads_back(exits, around, leaves_no_witness)
                }
        })
    }

    /// Whether an old path leads from one of a loop's exits to its header, over blocks that pass the test.
    fn leads_back(
        &self,
        exits: impl Iterator<Item = u32>,
        to: u32,
        is_passable: impl Fn(u32) -> bool,
    ) -> bool {
        let old = self.old;
        // Only a cycle leads back, and it stays in the outermost loop unless it is no loop.
        let outermost = old.outwards(Some(to)).last().unwrap_or(to);
        let is_on_the_way = |block: u32| {
            let top = old.outwards(old.innermost(block)).last();
            top == Some(outermost)
                || old.is_irreducible(top.map_or(block, |top| old.get(top).header))
        };
        self.reaches(exits, old.get(to).header, |block| is_on_the_way(block) && is_passable(block))
    }

    /// Whether a step of a copied loop may stand for an old path that leaves `around` and enters it again.
    ///
    /// A pass folds branches and merges blocks as it copies, so any old block may be passed without a
    /// witness. After one pass, such a path ends at the first witness after the old header. Several
    /// passes may have copied that too, so then it may end anywhere.
    fn copy_may_reenter(&self, of: u32, around: u32) -> bool {
        let (old, header) = (self.old, self.old.get(around).header);
        let all = || self.new.blocks_of(of).flat_map(|block| self.witnesses(block));
        let seen: FxHashSet<u32> = all().map(|it| it.block).collect();
        let with_end: FxHashSet<u32> = all().filter(|it| it.is_end).map(|it| it.block).collect();
        let is_hidden = |block: u32| old.contains(around, block) && !seen.contains(&block);
        let is_batch = self.is_batch;
        let entries = frontier(old, [header].into_iter(), is_hidden);
        let is_entry = |block: u32| is_batch || entries.contains(&block);
        let may_leave = |from: u32| {
            let reached = frontier(old, old.successors(from), |to| to != header && is_hidden(to));
            let exits = reached.into_iter().filter(|&block| !old.contains(around, block));
            self.leads_back(exits, around, |_| true)
        };
        self.new.blocks_of(of).any(|block| {
            let inside = || self.new.successors(block).filter(|&to| self.new.contains(of, to));
            let leads_to_entry = || {
                let is_blank =
                    |to: u32| self.new.contains(of, to) && self.witnesses(to).next().is_none();
                let next = frontier(self.new, inside(), is_blank);
                let next = next.into_iter().filter(|&to| self.new.contains(of, to));
                next.filter_map(|to| self.witnesses(to).next()).any(|it| is_entry(it.block))
            };
            let leaves_for_other_copy = || {
                let outside = self.new.exits_from(of, block);
                let next = frontier(self.new, outside, |to| self.witnesses(to).next().is_none());
                let mut next = next.into_iter().filter_map(|to| self.witnesses(to).next());
                next.any(|it| old.contains(around, it.block))
            };
            let own: SmallVec<[&Witness; 8]> = self.witnesses(block).collect();
            own.iter().enumerate().any(|(at, witness)| {
                let (from, next) = (witness.block, own.get(at + 1).map(|it| it.block));
                // An old edge to a block that is in the copy is in the copy too.
                let staying = old.successors(from).filter(|to| *to == header || seen.contains(to));
                let is_explained = match witness.is_end {
                    true => {
                        self.new.successors(block).count() == old.successors(from).count()
                            && inside().count() <= staying.count()
                            && !(is_batch && leaves_for_other_copy())
                    }
                    false => with_end.contains(&from) || next == Some(from),
                };
                !is_explained && next.map_or_else(leads_to_entry, is_entry) && may_leave(from)
            })
        })
    }

    /// Whether a block that is still there now leads to other such blocks.
    fn has_other_edges(&self, block: u32) -> bool {
        let (Some(same), Some(survivors)) = (self.traces[block as usize].same, self.survivors)
        else {
            return false;
        };
        let before = next_survivors(self.old, same, |old| survivors[old as usize].map(|_| old));
        before.is_none()
            || before != next_survivors(self.new, block, |new| self.traces[new as usize].same)
    }

    /// How many old iterations each cycle does at least: the most copies of one instruction that it passes.
    fn factor(&self, spine: &[u32], source: u32) -> Option<u64> {
        let mut copies: FxHashMap<(u32, u32), u64> = FxHashMap::default();
        for witness in spine.iter().flat_map(|&block| self.witnesses(block)) {
            // An instruction of an inner loop runs many times in one iteration anyway.
            if let Some(inst) =
                witness.inst.filter(|_| self.old.innermost(witness.block) == Some(source))
            {
                *copies.entry((inst, witness.block)).or_default() += 1;
            }
        }
        copies.retain(|&(_, block), &mut count| count > 1 && self.runs_once_per_iteration(block));
        copies.into_values().max()
    }

    /// Whether the new header comes after the old loop's only exit test, which was in the old header.
    /// Each time that it runs, an old iteration is under way that must end in a back edge.
    fn starts_past_only_exit(&self, of: u32, source: u32) -> bool {
        let (old, header) = (self.old, self.old.get(source).header);
        // A pass may put empty blocks before it.
        let next = |&block: &u32| match self.new.blocks[block as usize].successors[..] {
            [next] if self.traces[block as usize].witnesses.is_empty() => Some(next),
            _ => None,
        };
        let first = std::iter::successors(Some(self.new.get(of).header), next).take(4).last();
        let position = first
            .and_then(|block| self.traces[block as usize].same)
            .filter(|_| self.survivors.is_some());
        position.is_some_and(|block| {
            block != header
                && old.innermost(block) == Some(source)
                && self.runs_once_per_iteration(block)
        }) && old.exiting_blocks(source).eq([header])
    }
}

/// The first blocks on the ways from `starts` that fail the test.
fn frontier(
    nest: &Nest,
    starts: impl Iterator<Item = u32>,
    is_passable: impl Fn(u32) -> bool,
) -> FxHashSet<u32> {
    let (mut work, mut seen): (Vec<u32>, FxHashSet<u32>) = (starts.collect(), FxHashSet::default());
    while let Some(block) = work.pop() {
        if seen.insert(block) && is_passable(block) {
            work.extend(nest.successors(block));
        }
    }
    seen.retain(|&block| !is_passable(block));
    seen
}

/// The first blocks on the ways from `start` that are in both functions, sorted by their old numbers.
/// `None` if they are too many to list.
fn next_survivors(
    nest: &Nest,
    start: u32,
    as_old: impl Fn(u32) -> Option<u32>,
) -> Option<SmallVec<[u32; 4]>> {
    const REACH: usize = 32;
    let (mut work, mut found): (SmallVec<[u32; 8]>, SmallVec<[u32; 4]>) =
        (nest.successors(start).collect(), SmallVec::new());
    let mut passed: SmallVec<[u32; 8]> = SmallVec::new();
    while let Some(block) = work.pop() {
        match as_old(block) {
            Some(old) => found.push(old),
            None if passed.contains(&block) => {}
            None if passed.len() == REACH => return None,
            None => {
                passed.push(block);
                work.extend(nest.successors(block));
            }
        }
    }
    found.sort_unstable();
    Some(found)
}
