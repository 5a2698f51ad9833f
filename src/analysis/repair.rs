//! Repairs MemorySSA after LLVM's `MemorySSAUpdater` has followed some edits.

use std::ffi::c_void;

use rustc_hash::FxHashMap;

use crate::{
    ffi::{self, *},
    ir::{Block, Function},
};

/// For each reachable block, the state that its immediate dominator ends in, and its own last state.
type States<'ir> = FxHashMap<Block<'ir>, (*mut PwAccess, *mut PwAccess)>;

/// # Safety
/// The function's MemorySSA must be cached, must have followed every edit, and must not be borrowed.
pub(super) unsafe fn repair_memory_ssa(managers: &PwManagers, function: Function<'_>) {
    // SAFETY: the other two results are cached as long as MemorySSA is, which depends on them.
    unsafe {
        let fetch =
            |which: PwLlvmAnalysis| pw_llvm_analysis(managers, which, function.raw().cast());
        let memory = fetch(PW_ANALYSIS_MEMORY_SSA);
        let states = reset_accesses(memory, fetch(PW_ANALYSIS_DOMINATOR_TREE), function);
        // In irreducible control flow, the updater can leave out a phi that a new def needs.
        if states.keys().any(|&block| hides_a_def(memory, block, &states)) {
            pw_memory_ssa_rebuild(memory, function.raw(), fetch(PW_ANALYSIS_ALIAS));
        }
    }
}

/// Points each use and def at the nearest state above it. A use caches its clobber as its defining
/// access, which an edit can make untrue, and the updater can leave a def pointing past a new phi.
///
/// # Safety
/// `memory` and `tree` must be the function's current results.
unsafe fn reset_accesses<'ir>(
    memory: *mut c_void,
    tree: *mut c_void,
    function: Function<'ir>,
) -> States<'ir> {
    let mut states: States<'ir> = States::default();
    // SAFETY: all blocks and accesses come from those results.
    unsafe {
        let mut work = Vec::from_iter(function.entry().zip(Some(pw_access_entry(memory).access)));
        while let Some((block, inherited)) = work.pop() {
            let (raw, mut nearest) = (block.live_block(), inherited);
            for access in ffi::list(|out| pw_accesses_in(memory, raw, out)) {
                let kind = pw_access_know(access).kind;
                if kind != PW_ACCESS_PHI {
                    pw_access_reset(memory, access, nearest);
                }
                if kind != PW_ACCESS_USE {
                    nearest = access;
                }
            }
            states.insert(block, (inherited, nearest));
            let children = Block::collect(|out| pw_tree_children(tree, false, raw, out));
            work.extend(children.into_iter().map(|child| (child, nearest)));
        }
    }
    states
}

/// Whether a predecessor ends in another state than the block expects from it.
///
/// # Safety
/// `memory` must be the current result of the block's function.
unsafe fn hides_a_def<'ir>(memory: *mut c_void, block: Block<'ir>, states: &States<'ir>) -> bool {
    let differs = |from: Block<'ir>, expected: *mut PwAccess| {
        states.get(&from).is_some_and(|state| state.1 != expected)
    };
    // SAFETY: the block's access is null or its phi, whose edges are pushed as a block and a state.
    unsafe {
        let phi = pw_access_of(memory, block.raw()).access;
        if phi.is_null() {
            return block.predecessors().into_iter().any(|from| differs(from, states[&block].0));
        }
        let edges: Vec<*mut PwAccess> = ffi::list(|out| pw_access_incoming(phi, out));
        edges.chunks(2).any(|edge| differs(Block::from_block(edge[0].cast()), edge[1]))
    }
}
