//! Keeps answers that hold within one iteration from being used across iterations.
//!
//! Alias analysis takes each value to be the same in both of its locations, and each `noalias` scope
//! to be one and the same. Neither is so once a cycle has gone round: inlining declares a scope anew
//! in each iteration, and loop versioning checks its scopes anew on each entry. LLVM's walker
//! crosses back edges all the same.

use rustc_hash::FxHashMap;

use passwright::{
    analysis::*,
    ir::{Block, Opcode, Value},
};

/// How far the operands of an address are followed.
const MAX_DEPTH: usize = 4;
/// The most blocks that are searched for a cycle.
const MAX_BLOCKS: usize = 128;

/// Whether `value` cannot change between two runs of `anchor`.
pub fn is_fixed<'ir>(
    dominators: DominatorTree<'_, 'ir>,
    value: Value<'ir>,
    anchor: Block<'ir>,
) -> bool {
    fn within<'ir>(
        depth: usize,
        dominators: DominatorTree<'_, 'ir>,
        value: Value<'ir>,
        anchor: Block<'ir>,
    ) -> bool {
        let Some(inst) = value.as_inst() else { return true };
        let opcode = inst.opcode();
        let is_pure = opcode == Opcode::GetElementPtr || opcode.is_cast() || opcode.is_binary();
        dominators.dominates(inst.block(), anchor)
            || (is_pure
                && depth > 0
                && inst.operands().all(|operand| within(depth - 1, dominators, operand, anchor)))
    }
    within(MAX_DEPTH, dominators, value, anchor)
}

/// Whether no block can run twice between `top` and `bottom`, which it dominates.
fn is_acyclic<'ir>(
    dominators: DominatorTree<'_, 'ir>,
    top: Block<'ir>,
    bottom: Block<'ir>,
    finished: &mut FxHashMap<Block<'ir>, bool>,
) -> bool {
    if bottom == top || !dominators.is_reachable(bottom) {
        return true;
    }
    if let Some(&is_finished) = finished.get(&bottom) {
        return is_finished;
    }
    finished.insert(bottom, false);
    let result = finished.len() <= MAX_BLOCKS
        && (bottom.predecessors().into_iter())
            .all(|from| is_acyclic(dominators, top, from, finished));
    finished.insert(bottom, result);
    result
}

/// The answer of LLVM's walker if it holds across iterations, and else a nearer one that does.
pub fn sound_clobber<'a, 'ir>(
    memory: MemorySsa<'a, 'ir>,
    dominators: DominatorTree<'a, 'ir>,
    entry: Block<'ir>,
    query: ClobberQuery<'a, 'ir>,
    batch: Option<&AliasBatch<'a, 'ir>>,
) -> Clobber<'a, 'ir> {
    let block_of = |state: Clobber<'a, 'ir>| state.access().map_or(entry, Access::block);
    let holds_always = |location: MemoryLocation<'ir>, answer: Clobber<'a, 'ir>| {
        location == location.without_scopes()
            && is_fixed(dominators, location.pointer(), block_of(answer))
    };
    let (answer, location) = (memory.walker().walk(query, batch), query.location());
    if location.is_some_and(|location| holds_always(location, answer)) {
        return answer;
    }
    // A use's defining access will not do, since it is such an answer too.
    let start = match (query, query.inst()) {
        (_, Some(inst)) => memory.state_before(inst),
        (ClobberQuery::Location(start, _), None) => start,
        (ClobberQuery::Access(_), None) => return answer,
    };
    if is_acyclic(dominators, block_of(answer), block_of(start), &mut FxHashMap::default()) {
        return answer;
    }
    let is_ordered = query.inst().is_some_and(|inst| inst.is_volatile() || inst.is_atomic());
    let Some(location) = location.filter(|_| !is_ordered).map(MemoryLocation::without_scopes)
    else {
        return start;
    };
    let answer = memory.walker().walk(ClobberQuery::Location(start, location), batch);
    if holds_always(location, answer) { answer } else { start }
}
