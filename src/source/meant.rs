//! Which loop of the IR a `PW_LOOP` means.
//!
//! The IR shows cycles, and no statements. A cycle is taken only if its back edges are those of one
//! entry of the statement, and no other cycle could be the loop that was written. This rests on how
//! clang emits code:
//!
//! - Each loop and each label starts a block of its own, to which the code before it simply jumps.
//! - Blocks come in the order of the source.
//! - Only a loop has branches back with a loop ID. A loop need not have one, as `for (;;)` in C.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::{
    extent::{Positions, closure, is_code},
    marker::Marker,
};
use crate::{fact::shape::Shape, ir::*};

const NO_LOOP: &str = "`PW_LOOP` stands before no loop that can repeat";
const ENTERED: &str = "a jump from outside enters this loop in its middle";
pub(super) const SEVERAL: &str = "`PW_LOOP` could mean either of two loops. Put it right before `for`, \
                       `while` or `do`, and give the other loop a `PW_LOOP` of its own";

/// The control flow of a function whose markers are folded.
pub(super) struct Flow<'a, 'ir> {
    pub shape: Shape<'ir>,
    pub positions: &'a Positions<'ir>,
    reachable: FxHashSet<Block<'ir>>,
    /// The positions of each marked statement's blocks.
    marked: Vec<Range<usize>>,
}

impl<'a, 'ir> Flow<'a, 'ir> {
    pub fn new(
        function: Function<'ir>,
        markers: &[Marker<'_, 'ir>],
        positions: &'a Positions<'ir>,
    ) -> Option<Self> {
        Some(Self {
            shape: Shape::of(function)?,
            positions,
            reachable: closure(vec![function.entry()?], Block::successors),
            marked: markers.iter().map(|it| positions[&it.first]..positions[&it.after]).collect(),
        })
    }

    /// The predecessors that can run.
    pub fn ways_to(&self, block: Block<'ir>) -> Vec<Block<'ir>> {
        let mut ways = if self.reachable.contains(&block) { block.predecessors() } else { vec![] };
        ways.retain(|from| self.reachable.contains(from));
        ways
    }

    /// Whether it is a block that coverage has put on an edge.
    pub fn only_counts(&self, block: Block<'ir>) -> bool {
        let is_counter = |inst: Inst<'ir>| !is_code(&inst) && !inst.is_debug_intrinsic();
        block.first().is_some_and(|first| is_counter(first) && first.next() == block.terminator())
            && matches!(self.ways_to(block)[..], [from] if from.successors().len() > 1)
    }

    /// The branch with a loop ID by which a latch goes back to the header. That of a `do` loop may
    /// lead there through a counter, which clang puts before the header.
    pub fn branch_back(&self, latch: Block<'ir>, header: Block<'ir>) -> Option<Branch<'ir>> {
        let counts = self.positions[&latch] < self.positions[&header] && self.only_counts(latch);
        let (from, to) = if counts { (self.ways_to(latch)[0], latch) } else { (latch, header) };
        let branch = from.terminator()?.as_branch()?;
        (branch.successors()[0] == to && branch.metadata("llvm.loop").is_some()).then_some(branch)
    }

    fn loop_at(&self, block: Block<'ir>) -> Option<Loop<'ir>> {
        self.shape.innermost(block).filter(|found| found.header() == block)
    }

    /// Whether a loop or a label may start here. The loops that clang makes for arrays of objects
    /// are told by their phis.
    fn is_start(&self, block: Block<'ir>, first: Block<'ir>) -> bool {
        let mut ways = self.ways_to(block);
        ways.retain(|from| self.positions[from] < self.positions[&block]);
        let is_jumped_to = matches!(ways[..], [from] if from.successors().len() == 1
            && (from == first || !self.only_counts(from)));
        block.phis().is_empty() && (is_jumped_to || self.loop_at(block).is_some())
    }
}

/// The statement after a `PW_LOOP`.
pub(super) struct Statement<'a, 'ir> {
    pub flow: &'a Flow<'a, 'ir>,
    /// Those that can run, in order.
    pub blocks: Vec<Block<'ir>>,
    pub after: Block<'ir>,
    first: Block<'ir>,
    range: Range<usize>,
}

impl<'a, 'ir> Statement<'a, 'ir> {
    pub fn new(flow: &'a Flow<'a, 'ir>, of: &Marker<'_, 'ir>, mut blocks: Vec<Block<'ir>>) -> Self {
        blocks.retain(|block| flow.reachable.contains(block));
        let range = flow.positions[&of.first]..flow.positions[&of.after];
        Self { flow, blocks, after: of.after, first: of.first, range }
    }

    /// What `from` leads to without a pass through `avoided`, up to the first blocks outside.
    fn reached(&self, from: Block<'ir>, avoided: Block<'ir>) -> FxHashSet<Block<'ir>> {
        closure(vec![from], |block| {
            let goes_on = block != avoided && self.range.contains(&self.flow.positions[&block]);
            if goes_on { block.successors() } else { Vec::new() }
        })
    }

    /// The first block at which a loop or a label may start.
    fn start(&self) -> Option<Block<'ir>> {
        self.blocks
            .iter()
            .copied()
            .find(|&it| it != self.first && self.flow.is_start(it, self.first))
    }

    /// The only loop that it may be. If its first start heads none, the statement never repeats, and
    /// a later loop is an inner one.
    pub fn candidate(&self) -> Option<Loop<'ir>> {
        self.flow.loop_at(self.start()?)
    }

    pub fn find_loop(&self) -> Result<Loop<'ir>, &'static str> {
        let Flow { shape, positions, .. } = self.flow;
        let header = self.start().ok_or(NO_LOOP)?;
        let (latches, entries): (Vec<Block<'ir>>, Vec<Block<'ir>>) =
            (self.flow.ways_to(header)).into_iter().partition(|&from| {
                self.flow.loop_at(header).is_some_and(|of| shape.contains(of, from))
            });
        if entries.len() > 1 {
            return Err(ENTERED);
        }
        let found = self.flow.loop_at(header).ok_or(NO_LOOP)?;
        // All computed `goto`s of a function share one block, which comes last.
        let is_own = |block: &Block<'ir>| {
            self.range.contains(&positions[block])
                || block.terminator().map(Inst::opcode) == Some(Opcode::IndirectBr)
        };
        if !shape.blocks(found).iter().all(is_own) {
            Err(ENTERED)
        } else if self.reached(self.first, header).contains(&self.after) {
            Err(NO_LOOP)
        } else if self.has_rival(header, &latches) {
            Err(SEVERAL)
        } else {
            Ok(found)
        }
    }

    /// Whether a later cycle may be the loop that was written. The one at `header` would then go
    /// through a label before that loop, or be a statement expression in its initializer.
    fn has_rival(&self, header: Block<'ir>, latches: &[Block<'ir>]) -> bool {
        let (flow, positions) = (self.flow, self.flow.positions);
        let latch_places = || latches.iter().map(|latch| positions[latch]);
        // What comes before a loop's own branch back is in that loop's body.
        let branches = latches.iter().filter_map(|&latch| flow.branch_back(latch, header));
        let body_end = branches.map(|branch| positions[&branch.block()]).max();
        self.blocks.iter().skip_while(|&&block| block != header).skip(1).any(|&block| {
            let place = positions[&block];
            let repeats = || {
                let mut ways_back = flow.ways_to(block);
                ways_back.retain(|from| positions[from] >= place);
                flow.loop_at(block).is_some()
                    || (!ways_back.is_empty() && flow.is_start(block, self.first) && {
                        let onward = self.reached(block, header);
                        ways_back.iter().any(|from| onward.contains(from))
                    })
            };
            // Another macro shows that it is a statement of its own, which no `goto` leaves for the header.
            let is_marked = || {
                flow.marked.iter().any(|inner| {
                    inner.start > positions[&header]
                        && inner.contains(&place)
                        && !latch_places().any(|latch| inner.contains(&latch))
                })
            };
            // No way leads past the start of the loop that was written.
            let can_be_passed = || {
                let around = self.reached(header, block);
                let is_past =
                    |latch: &Block<'ir>| positions[latch] > place && around.contains(latch);
                around.contains(&self.after) || latches.iter().any(is_past)
            };
            body_end.is_none_or(|end| place > end)
                && block.phis().is_empty()
                && repeats()
                && !is_marked()
                && !can_be_passed()
        })
    }
}
