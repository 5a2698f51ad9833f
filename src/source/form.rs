//! Which loop a statement is, and where that loop has its test.

use super::extent::Positions;
use crate::{fact::shape::Shape, ir::*};

/// The loop that the statement with these blocks is. Its header is the first block that the code
/// before simply jumps to; if that block heads no loop, the statement never repeats, and a later
/// loop is an inner one. The loops that clang makes for arrays of objects are told by their phis.
pub(super) fn loop_of<'ir>(
    blocks: &[Block<'ir>],
    shape: &Shape<'ir>,
    positions: &Positions<'ir>,
) -> Option<Loop<'ir>> {
    let headed = |block: Block<'ir>| shape.innermost(block).filter(|found| found.header() == block);
    let is_jumped_to = |block: Block<'ir>| {
        let is_latch = |from: Block<'ir>| headed(block).is_some_and(|of| shape.contains(of, from));
        let mut entries = block.predecessors();
        entries.retain(|&from| positions[&from] < positions[&block] && !is_latch(from));
        matches!(entries[..], [from] if from.successors().len() == 1
            && (from == blocks[0] || !only_counts(from)))
    };
    let mut written = blocks.iter().skip(1).copied().filter(|block| block.phis().is_empty());
    let found = headed(written.find(|&block| is_jumped_to(block))?)?;

    // Clang branches only to blocks of the same statement, so a loop that comes before one of these
    // is in the body, even if it is on a way out. With a later one, as after a loop in a statement
    // expression, there is no telling which was meant.
    let branches = shape.blocks(found).into_iter().filter_map(|it| it.terminator()?.as_branch());
    let end = branches.flat_map(|it| it.successors()).map(|block| positions[&block]).max()?;
    let is_inside = |block: Block<'ir>| positions[&block] <= end || shape.contains(found, block);
    written.all(|block| headed(block).is_none() || is_inside(block)).then_some(found)
}

/// Whether it is a block that coverage has put on an edge.
fn only_counts(block: Block<'_>) -> bool {
    let counter =
        block.first().and_then(Inst::as_call).filter(|it| it.next() == block.terminator());
    counter.and_then(Call::intrinsic).is_some_and(|name| name.starts_with("llvm.instrprof."))
        && matches!(block.predecessors()[..], [from] if from.successors().len() > 1)
}

/// How the runs of a loop's body relate to its back edges.
#[derive(Clone, Copy, Default)]
pub(super) struct Form {
    /// It is a `do` loop.
    pub is_tested_last: bool,
    /// An iteration can end in a call only once it has begun to run the body.
    pub counts_body: bool,
}

impl Form {
    pub fn of<'ir>(of: Loop<'ir>, shape: &Shape<'ir>, positions: &Positions<'ir>) -> Self {
        let is_tested_last = is_tested_last(of, shape);
        let mut blocks = shape.blocks(of);
        blocks.sort_by_cached_key(|block| positions[block]);
        let exits = |it: &Block<'ir>| it.successors().iter().any(|&to| !shape.contains(of, to));
        let condition = blocks.iter().position(exits).map_or(&blocks[..], |last| &blocks[..=last]);
        let mut calls = condition.iter().flat_map(|block| block.insts()).filter_map(Inst::as_call);
        let counts_body = !is_tested_last && calls.all(|call| call.intrinsic().is_some());
        Self { is_tested_last, counts_body }
    }
}

/// Only in a `do` loop is the one way back a conditional branch, which then has the loop's ID.
fn is_tested_last<'ir>(of: Loop<'ir>, shape: &Shape<'ir>) -> bool {
    let mut latches = of.header().predecessors();
    latches.retain(|&from| shape.contains(of, from));
    let [latch] = latches[..] else { return false };
    let tests = |block: Block<'ir>| {
        let branch = block.terminator().and_then(Inst::as_branch);
        branch.is_some_and(|it| it.condition().is_some() && it.metadata("llvm.loop").is_some())
            && shape.innermost(block) == Some(of)
    };
    // Instrumentation may have put a block on the back edge.
    tests(latch) || matches!(latch.predecessors()[..], [from] if tests(from))
}
