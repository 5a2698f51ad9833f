//! What is proved of how the runs of a loop's body relate to its back edges.
//!
//! Each back edge follows a run of the body, so N runs take at most N back edges in any loop. That is
//! the default, and each field of [`Form`] allows less.

use super::{
    extent::{closure, is_code},
    meant::Statement,
    stated::Form,
};
use crate::ir::*;

impl Form {
    pub fn of<'ir>(of: Loop<'ir>, statement: &Statement<'_, 'ir>) -> Self {
        let (flow, header) = (statement.flow, of.header());
        // `continue` and the end of a body are plain jumps. Only a `do` loop tests on its way back.
        let is_tested_last = flow.ways_to(header).into_iter().any(|latch| {
            flow.branch_back(latch, header).is_some_and(|it| it.condition().is_some())
        });
        let counts_body = !is_tested_last
            && test_of(of, statement).is_some_and(|test| always_reaches(test, of, statement));
        Self { is_tested_last, counts_body }
    }
}

/// A block of the loop, after which the body is sure to have started.
///
/// A `break`, `goto` or `return` is a jump from a block of its own, so only the loop's own test
/// branches to the block that ends the statement. A `for` may first clean up its variables, and its
/// test then looks like `if (!…) break`. But if a `for` has a condition, it has a test, even for a
/// constant. So the last block that looks like one is the test, or is in the body.
fn test_of<'ir>(of: Loop<'ir>, statement: &Statement<'_, 'ir>) -> Option<Block<'ir>> {
    let Statement { flow, blocks, after, .. } = statement;
    let before = blocks.iter().take_while(|&&block| block != of.header());
    let is_for =
        before.flat_map(|block| block.insts()).any(|it| is_code(&it) && !it.is_terminator());
    let ends = flow.ways_to(*after);
    blocks.iter().copied().rfind(|&block| {
        let branch = block.terminator().and_then(Inst::as_branch);
        let Some(&[_, exit]) = branch.map(|it| it.successors()).as_deref() else { return false };
        flow.shape.contains(of, block)
            && !flow.shape.contains(of, exit)
            && (is_for || ends == [exit])
    })
}

/// Whether each iteration gets to the end of `test`, or leaves the loop by an edge.
fn always_reaches<'ir>(test: Block<'ir>, of: Loop<'ir>, statement: &Statement<'_, 'ir>) -> bool {
    let flow = statement.flow;
    let onward = |block: Block<'ir>| {
        let mut next = if block == test { Vec::new() } else { block.successors() };
        next.retain(|&to| flow.shape.contains(of, to));
        next
    };
    closure(vec![of.header()], onward).into_iter().all(|block| {
        // An inlined callee may bring an exit of its own, so one that is sure to return will not do.
        let goes_on = |inst: Inst<'ir>| {
            inst.always_continues() && inst.as_call().is_none_or(|call| call.intrinsic().is_some())
        };
        onward(block).iter().all(|to| flow.positions[to] > flow.positions[&block])
            && block.insts().filter(is_code).all(goes_on)
    })
}
