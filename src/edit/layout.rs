//! Edits to all of a function's edges, and to the order of its blocks.

use super::FunctionCx;
use crate::{Result, analysis::changes::Level, error::require, ffi::*, ir::*};

impl<'ir> FunctionCx<'ir> {
    /// Puts a block on each edge from a block with several successors to one with several
    /// predecessors, and returns the new blocks. Edges that cannot be split stay: those of an
    /// `indirectbr` or `callbr`, and those to an exception pad. The function must be valid.
    #[track_caller]
    pub fn split_critical_edges(&mut self) -> Result<Vec<Block<'ir>>> {
        self.scope.check_edits(self.function())?;
        let mut added: Vec<Block<'ir>> = Vec::new();
        for from in self.blocks() {
            let Some(end) = from.terminator() else { continue };
            let count = end.successor_count();
            if count < 2 || matches!(end.opcode(), Opcode::IndirectBr | Opcode::CallBr) {
                continue;
            }
            for index in 0..count {
                // SAFETY: it is a terminator with that many successors. A split may change later ones.
                let to = unsafe { Block::from_block(LLVMGetSuccessor(end.raw(), index)) };
                if !to.is_pad() && to.each_user().filter_map(Value::as_inst).nth(1).is_some() {
                    added.push(self.split_checked_edge(end, to)?);
                }
            }
        }
        Ok(added)
    }

    /// Lays these blocks out in this order, right after `anchor`. No edge changes.
    #[track_caller]
    pub fn move_blocks_after(&mut self, blocks: &[Block<'ir>], anchor: Block<'ir>) -> Result<()> {
        let all: Vec<Block<'ir>> = [anchor].iter().chain(blocks).copied().collect();
        self.block_set(&all)?;
        let entry = self.function().entry();
        require!(blocks.iter().all(|&block| Some(block) != entry), "the entry block stays first");
        self.note_local(Level::Code);
        for pair in all.windows(2) {
            // SAFETY: they are two blocks of this function.
            unsafe { LLVMMoveBasicBlockAfter(pair[1].live_block(), pair[0].live_block()) };
        }
        Ok(())
    }
}
