//! Where a loop has its test, which decides how runs of its body relate to back edges.

use rustc_hash::FxHashMap;

use crate::{fact::shape::Shape, ir::*};

/// Only in a `do` loop is the one way back a conditional branch.
pub(super) fn is_tested_last(of: Loop<'_>) -> bool {
    let edges = of.header().predecessors();
    let ends = edges.iter().filter_map(|from| from.terminator());
    let latches: Vec<Inst<'_>> = ends.filter(|end| end.metadata("llvm.loop").is_some()).collect();
    edges.len() == 2
        && matches!(latches[..], [latch] if latch.as_branch().and_then(Branch::condition).is_some())
}

/// Whether an iteration can end in a call only once it has begun to run the body.
pub(super) fn counts_body<'ir>(
    of: Loop<'ir>,
    shape: &Shape<'ir>,
    positions: &FxHashMap<Block<'ir>, usize>,
) -> bool {
    let mut blocks = shape.blocks(of);
    blocks.sort_by_key(|block| positions[block]);
    let exits = |block: &Block<'ir>| block.successors().iter().any(|&to| !shape.contains(of, to));
    let condition = blocks.iter().position(exits).map_or(&blocks[..], |last| &blocks[..=last]);
    let mut calls = condition.iter().flat_map(|block| block.insts()).filter_map(Inst::as_call);
    !is_tested_last(of) && calls.all(|call| call.intrinsic().is_some())
}
