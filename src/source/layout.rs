//! Leaves a function's blocks as clang would have made them without its markers.

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    extent::{Positions, closure},
    marker::Marker,
};
use crate::{FunctionCx, ffi::*, ir::*};

/// Leaves only the ways that the program can take, and returns the blocks that clang would have made.
pub(super) fn fold_markers<'ir>(
    f: &mut FunctionCx<'ir>,
    markers: &[Marker<'_, 'ir>],
) -> Result<Vec<Block<'ir>>> {
    let mut roots = f.blocks();
    roots.retain(|block| {
        let users = block.users();
        users.is_empty() || users.iter().any(|user| user.as_inst().is_none())
    });
    markers.iter().try_for_each(|marker| marker.fold(f))?;

    // Besides the markers' own blocks, this is code that clang would not have emitted after a
    // `return` or `break`. If other dead code still uses it, it can stay.
    let reached = closure(roots, Block::successors);
    let (live, dead): (Vec<Block<'ir>>, Vec<Block<'ir>>) =
        f.blocks().into_iter().partition(|block| reached.contains(block));
    f.erase_blocks(&dead).ok();
    Ok(live)
}

/// Joins the blocks that folded markers have split. No loop gains or loses its header by that.
pub(super) fn close_seams<'ir>(
    f: &mut FunctionCx<'ir>,
    markers: &[Marker<'_, 'ir>],
    live: &[Block<'ir>],
    positions: &Positions<'ir>,
) -> Result<()> {
    let seams: FxHashSet<Block<'ir>> = (markers.iter())
        .flat_map(|marker| marker.passed.iter().copied().chain([marker.first, marker.after]))
        .collect();
    let order = emission_order(live, &seams, positions);
    if order != live {
        f.change_cfg_freely()?;
        for pair in order.windows(2) {
            // SAFETY: both are live blocks of one function, and the entry stays first.
            unsafe { LLVMMoveBasicBlockAfter(pair[1].live_block(), pair[0].live_block()) };
        }
    }
    // From the top down, so that no instruction moves twice.
    let ends: FxHashSet<Block<'ir>> = markers.iter().map(|marker| marker.after).collect();
    let mut previous = order[0];
    for block in order {
        if !seams.contains(&block) {
            previous = block;
        } else if !f.merge_into_predecessor(block)? {
            if ends.contains(&block) && block.phis().is_empty() {
                restore_return_block(f, block, previous)?;
            }
            previous = block;
        }
    }
    Ok(())
}

/// If a function's last block is empty, clang moves the edges of all `return`s to it, which reverses
/// their order. That block was the marker's `after`, and would have been `previous` or none. Passes
/// visit predecessors in this order, and so it decides the order of a phi's operands.
fn restore_return_block<'ir>(
    f: &mut FunctionCx<'ir>,
    after: Block<'ir>,
    previous: Block<'ir>,
) -> Result<()> {
    // LLVM lists the latest use first.
    let mut edges = after.uses();
    let is_empty_end = |end: Inst<'ir>| {
        let (all, jumps) = (previous.users().len(), previous.predecessors().len());
        previous.first() == Some(end) && end.operands().count() == 1 && all == jumps && all > 0
    };
    let replaces_previous = edges.len() > 1 && edges.last().is_some_and(|it| is_empty_end(it.inst));
    if replaces_previous {
        edges.pop();
        edges.extend(previous.uses());
        edges.reverse();
    }
    f.change_cfg_freely()?;
    for Operand { inst, index } in edges {
        // SAFETY: the operand is a block of this function, and `after` has no phis.
        unsafe { LLVMSetOperand(inst.raw(), index, after.raw()) };
    }
    if replaces_previous {
        f.erase_blocks(&[previous])?;
    }
    Ok(())
}

/// Clang puts a new block right behind the one that it is filling. Only once it has jumped away
/// does it go to the end of the function, behind the landing pads so far. A marker's `if` makes it
/// do so at each seam, so the blocks that follow on from a seam belong further up.
fn emission_order<'ir>(
    blocks: &[Block<'ir>],
    seams: &FxHashSet<Block<'ir>>,
    positions: &Positions<'ir>,
) -> Vec<Block<'ir>> {
    let earlier = |block: Block<'ir>| {
        let mut edges = block.predecessors();
        edges.retain(|from| positions[from] < positions[&block]);
        edges
    };
    let ends_with =
        |block: Block<'ir>, opcode: Opcode| block.terminator().map(Inst::opcode) == Some(opcode);
    let mut followers: FxHashMap<Block<'ir>, Block<'ir>> = FxHashMap::default();
    for pair in blocks.windows(2) {
        let (previous, block) = (pair[0], pair[1]);
        let edges = earlier(block);
        if let [from] = edges[..]
            && seams.contains(&block)
            && from.successors().len() == 1
        {
            followers.insert(from, block);
        } else if edges.contains(&previous)
            && !block.first().is_some_and(Inst::is_eh_pad)
            // The arms of an `if` or `switch` statement jump to their join.
            && (edges.len() == 1 || !block.phis().is_empty())
        {
            followers.insert(previous, block);
        } else if ends_with(previous, Opcode::Ret) && ends_with(block, Opcode::IndirectBr) {
            // The one block for all computed `goto`s is made last, behind the `ret`.
            followers.insert(previous, block);
        }
    }
    let following: FxHashSet<Block<'ir>> = followers.values().copied().collect();
    let appended = blocks.iter().copied().filter(|block| !following.contains(block));
    appended
        .flat_map(|block| std::iter::successors(Some(block), |it| followers.get(it).copied()))
        .collect()
}
