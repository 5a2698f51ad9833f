//! Proves the bound of a machine loop from the bounds of the IR's loops.
//!
//! Some machine instructions are *witnesses*: each shows that one IR instruction is running. A *step*
//! leads from one witness to the next, and stands for the IR's paths between the two. If all steps of a
//! machine loop stay inside one IR loop, then one entry of the first lies within one entry of the second.
//! If each trip through the machine loop's header also needs a back edge of the IR, then the IR's bounds
//! limit the trips.

use std::{collections::BTreeSet, rc::Rc};

use passwright::prelude::*;
use passwright_binary::map::PieceKind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    cycles::Cycle,
    layout::Layout,
    numbering::Numbering,
    witness::{self, Evidence, Witness},
};
use crate::codegen::MachineInst;

/// Why a machine loop has no bound.
type Reason = String;

const OWN_LOOP: &str =
    "code generation made it, or left nothing in it that shows an iteration of the IR";
const NO_LOOP: &str = "it is not within one loop of the IR";
const UNMATCHED: &str = "it may go round without a back edge of the IR";

pub(super) struct Prover<'a, 'ir> {
    ir: &'a Numbering<'ir>,
    layout: &'a Layout,
    loops: LoopInfo<'a, 'ir>,
    /// The bound of each IR loop that has one, current or stale.
    bounds: &'a FxHashMap<Loop<'ir>, Option<u64>>,
    evidence: Vec<Evidence>,
    /// The IR blocks that cannot run without a witness.
    witnessed: FxHashSet<Block<'ir>>,
    /// What `reach` has found, by its arguments.
    reached: FxHashMap<(Block<'ir>, bool, bool), Rc<FxHashSet<Block<'ir>>>>,
}

/// From one witness to the next. Both are numbers of machine instructions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Step {
    from: usize,
    to: usize,
    enters_header: bool,
    /// It passes an instruction that may stand for any witness, so the IR may take any path.
    is_blind: bool,
}

/// A machine loop, and the IR loop that it runs within.
pub(super) struct Match<'ir> {
    pub within: Loop<'ir>,
    pub bound: Result<u64, Reason>,
}

impl<'a, 'ir> Prover<'a, 'ir> {
    pub fn new(
        ir: &'a Numbering<'ir>,
        layout: &'a Layout,
        loops: LoopInfo<'a, 'ir>,
        bounds: &'a FxHashMap<Loop<'ir>, Option<u64>>,
    ) -> Self {
        let mut evidence: Vec<Evidence> = vec![Evidence::None; layout.insts.len()];
        for block in &layout.blocks {
            let found = witness::of_block(ir, &layout.insts[block.insts.clone()]);
            evidence[block.insts.clone()].iter_mut().zip(found).for_each(|(slot, it)| *slot = it);
        }
        let origins = evidence.iter().filter_map(as_witness).map(|it| it.origin);
        let mut witnessed: FxHashSet<Block<'ir>> = origins.map(|it| ir.insts[it].block()).collect();
        // A predicated copy of a block runs without a witness, whatever its other copies have.
        let is_predicated = |inst: &&MachineInst| {
            inst.kind.contains(PieceKind::PREDICATED)
                && inst.kind.intersects(PieceKind::CALL | PieceKind::LOAD | PieceKind::STORE)
        };
        for origin in layout.insts.iter().filter(is_predicated).filter_map(|inst| inst.origin) {
            witnessed.remove(&ir.insts[origin].block());
        }
        Self { ir, layout, loops, bounds, evidence, witnessed, reached: FxHashMap::default() }
    }

    pub fn prove(&mut self, cycle: &Cycle) -> Result<Match<'ir>, Reason> {
        let witnesses = self.witnesses(cycle);
        let (mut steps, start) = (Vec::new(), self.layout.blocks[cycle.header].insts.start);
        let (_, may_stop_early) =
            self.walk(cycle, &witnesses, (cycle.header, start), None).ok_or(OWN_LOOP)?;
        for (&from, &block) in &witnesses {
            steps.extend(
                self.walk(cycle, &witnesses, (block, from + 1), Some(from)).ok_or(OWN_LOOP)?.0,
            );
        }
        if steps.is_empty() {
            return Err(OWN_LOOP.into());
        }

        let (mut passed, mut inner): (FxHashSet<Block<'ir>>, FxHashSet<Loop<'ir>>) =
            Default::default();
        for step in &mut steps {
            let blocks = self.between(step).ok_or(UNMATCHED)?;
            if step.enters_header {
                inner.extend(
                    blocks
                        .iter()
                        .filter_map(|&it| self.loops.loop_for(it).filter(|of| of.header() == it)),
                );
            }
            passed.extend(blocks);
        }
        let innermost = self.loops.loop_for(self.block_of(steps[0].from));
        let mut around = std::iter::successors(innermost, |&of| self.loops.parent(of));
        let within = around
            .find(|&of| passed.iter().all(|&it| self.loops.contains(of, it)))
            .ok_or(NO_LOOP)?;

        // Inner loops count only where they share the machine loop's header.
        inner.insert(within);
        let counted = [FxHashSet::from_iter([within]), inner];
        let proved =
            counted.iter().find_map(|counted| Some((counted, self.excess(&steps, counted)?)));
        let bound = proved.ok_or_else(|| UNMATCHED.into()).and_then(|(counted, excess)| {
            let most =
                self.back_edges(within, counted)?.checked_add(excess + u64::from(may_stop_early));
            most.ok_or_else(too_large)
        });
        Ok(Match { within, bound })
    }

    fn witness(&self, inst: usize) -> Witness {
        as_witness(&self.evidence[inst]).expect("only witnesses are asked for")
    }

    fn block_of(&self, witness: usize) -> Block<'ir> {
        self.ir.insts[self.witness(witness).origin].block()
    }

    /// The loop's witnesses, each with its machine block. A plain store serves only as the one
    /// witness of its IR block, since its order with others is unknown.
    fn witnesses(&self, cycle: &Cycle) -> FxHashMap<usize, usize> {
        let insts = cycle
            .blocks
            .iter()
            .flat_map(|&block| self.layout.blocks[block].insts.clone().map(move |it| (it, block)));
        let mut all: Vec<(usize, usize)> =
            insts.filter(|it| as_witness(&self.evidence[it.0]).is_some()).collect();
        all.sort_by_key(|it| !self.witness(it.0).is_ordered);
        let mut first: FxHashMap<Block<'ir>, usize> = FxHashMap::default();
        all.retain(|&(inst, _)| {
            let Witness { origin, is_ordered } = self.witness(inst);
            *first.entry(self.block_of(inst)).or_insert(origin) == origin || is_ordered
        });
        all.into_iter().collect()
    }

    /// Follows the machine loop from an instruction to the next witnesses. It gives the steps from
    /// the witness `from`, and whether control may leave the loop for good on the way. It is `None`
    /// if there is a whole trip without a witness.
    fn walk(
        &self,
        cycle: &Cycle,
        witnesses: &FxHashMap<usize, usize>,
        (block, inst): (usize, usize),
        from: Option<usize>,
    ) -> Option<(BTreeSet<Step>, bool)> {
        let (mut steps, mut may_leave) = (BTreeSet::new(), false);
        let mut seen: FxHashSet<(usize, bool, bool)> = FxHashSet::default();
        let mut work: Vec<(usize, usize, bool, bool)> = vec![(block, inst, from.is_none(), false)];
        'paths: while let Some((block, start, enters_header, mut is_blind)) = work.pop() {
            let block = &self.layout.blocks[block];
            for to in start..block.insts.end {
                if witnesses.contains_key(&to) {
                    steps.extend(from.map(|from| Step { from, to, enters_header, is_blind }));
                    continue 'paths;
                }
                is_blind |= self.evidence[to] == Evidence::Unknown;
                may_leave |= self.layout.insts[to]
                    .kind
                    .intersects(PieceKind::CALL | PieceKind::CONDITIONAL | PieceKind::INDIRECT);
            }
            for &next in block.successors.iter().filter(|next| cycle.blocks.contains(next)) {
                if next == cycle.header && enters_header {
                    return None;
                }
                let enters_header = enters_header || next == cycle.header;
                if seen.insert((next, enters_header, is_blind)) {
                    work.push((
                        next,
                        self.layout.blocks[next].insts.start,
                        enters_header,
                        is_blind,
                    ));
                }
            }
        }
        Some((steps, may_leave))
    }

    /// Whether both ends of the step may belong to one run of one IR block.
    fn may_stay_in_block(&self, step: &Step) -> bool {
        let (from, to) = (self.witness(step.from).origin, self.witness(step.to).origin);
        let is_another_part = from == to && step.from != step.to && !step.enters_header;
        self.block_of(step.from) == self.block_of(step.to) && (from < to || is_another_part)
    }

    /// The IR blocks that the edges from `start` lead to, going on only through blocks that may run
    /// without a witness.
    fn search(
        &self,
        start: Block<'ir>,
        is_blind: bool,
        next: impl Fn(Block<'ir>) -> Vec<Block<'ir>>,
    ) -> FxHashSet<Block<'ir>> {
        let (mut found, mut work) = (FxHashSet::default(), next(start));
        while let Some(block) = work.pop() {
            if found.insert(block) && (is_blind || !self.witnessed.contains(&block)) {
                work.extend(next(block));
            }
        }
        found
    }

    fn reach(
        &mut self,
        start: Block<'ir>,
        is_blind: bool,
        is_forward: bool,
    ) -> Rc<FxHashSet<Block<'ir>>> {
        if !self.reached.contains_key(&(start, is_blind, is_forward)) {
            let next = if is_forward { Block::successors } else { Block::predecessors };
            self.reached
                .insert((start, is_blind, is_forward), Rc::new(self.search(start, is_blind, next)));
        }
        self.reached[&(start, is_blind, is_forward)].clone()
    }

    /// The IR blocks on the paths that a step may stand for, with its two ends.
    fn between(&mut self, step: &mut Step) -> Option<Vec<Block<'ir>>> {
        let (from, to) = (self.block_of(step.from), self.block_of(step.to));
        // The back end has then skipped a witness, so nothing is known of the path.
        step.is_blind |=
            !self.may_stay_in_block(step) && !self.reach(from, false, true).contains(&to);
        let (after, before) =
            (self.reach(from, step.is_blind, true), self.reach(to, step.is_blind, false));
        let on_path =
            after.intersection(&before).filter(|it| step.is_blind || !self.witnessed.contains(it));
        (after.contains(&to) || self.may_stay_in_block(step))
            .then(|| on_path.copied().chain([from, to]).collect())
    }

    /// How many more times the steps may enter the header than the IR takes a back edge of a
    /// counted loop. It is `None` if that has no limit.
    fn excess(&self, steps: &[Step], counted: &FxHashSet<Loop<'ir>>) -> Option<u64> {
        let is_counted = |from: Block<'ir>, to: Block<'ir>| {
            let of = self.loops.loop_for(to).filter(|of| of.header() == to && counted.contains(of));
            of.is_some_and(|of| self.loops.contains(of, from))
        };
        let other_edges = |from: Block<'ir>| {
            Vec::from_iter(from.successors().into_iter().filter(|&to| !is_counted(from, to)))
        };
        let mut reached: FxHashMap<(Block<'ir>, bool), FxHashSet<Block<'ir>>> =
            FxHashMap::default();
        let mut is_free = |step: &&Step| {
            let from = self.block_of(step.from);
            let after = reached
                .entry((from, step.is_blind))
                .or_insert_with(|| self.search(from, step.is_blind, other_edges));
            after.contains(&self.block_of(step.to)) || self.may_stay_in_block(step)
        };
        let free: Vec<Step> = steps.iter().filter(&mut is_free).copied().collect();
        if free.iter().all(|step| !step.enters_header) {
            return Some(0);
        }
        // The header may lie in the middle of an iteration. It is enough that the back edge always comes
        // later in the trip, or always earlier.
        let has_free_trip = |ends: fn(&Step) -> (usize, usize)| {
            let mut next: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
            for (from, to) in free.iter().filter(|step| !step.enters_header).map(ends) {
                next.entry(from).or_default().push(to);
            }
            let mut work: Vec<usize> =
                free.iter().filter(|step| step.enters_header).map(|it| ends(it).1).collect();
            let mut seen: FxHashSet<usize> = FxHashSet::default();
            while let Some(at) = work.pop() {
                seen.insert(at);
                work.extend(next.remove(&at).unwrap_or_default());
            }
            steps.iter().any(|step| step.enters_header && seen.contains(&ends(step).0))
        };
        (!has_free_trip(|step| (step.from, step.to)) || !has_free_trip(|step| (step.to, step.from)))
            .then_some(1)
    }

    /// The most back edges of the counted loops in one entry of the loop `of`.
    fn back_edges(&self, of: Loop<'ir>, counted: &FxHashSet<Loop<'ir>>) -> Result<u64, Reason> {
        let holds_counted =
            |&child: &Loop<'ir>| counted.iter().any(|it| self.loops.contains(child, it.header()));
        let children: Vec<Loop<'ir>> =
            self.loops.children(of).into_iter().filter(holds_counted).collect();
        let which = if counted.len() == 1 {
            "its loop in the IR"
        } else {
            "it joins several loops of the IR, and one"
        };
        let own = match self.bounds.get(&of) {
            Some(Some(bound)) => *bound,
            Some(None) => return Err(format!("{which} has a stale bound")),
            None => return Err(format!("{which} has no bound")),
        };
        let mut most = if counted.contains(&of) { own } else { 0 };
        for child in children {
            let each = self.back_edges(child, counted)?;
            let sum =
                own.checked_add(1).and_then(|trips| trips.checked_mul(each)?.checked_add(most));
            most = sum.ok_or_else(too_large)?;
        }
        Ok(most)
    }
}

fn as_witness(evidence: &Evidence) -> Option<Witness> {
    if let Evidence::Witness(witness) = evidence { Some(*witness) } else { None }
}

fn too_large() -> Reason {
    "its bound does not fit in 64 bits".into()
}
