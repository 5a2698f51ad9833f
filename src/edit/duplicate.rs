//! Cloning blocks and loops inside their function.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    FunctionCx,
    utility::{block_of_use, has_address_taken},
};
use crate::{
    Error, Result,
    analysis::{DominatorTree, LoopInfo, changes::Level},
    error::require,
    ffi::*,
    ir::*,
};

/// What [`FunctionCx::clone_blocks`] or [`FunctionCx::clone_loop`] has made.
#[derive(Clone, Debug)]
pub struct ClonedBlocks<'ir> {
    blocks: Vec<Block<'ir>>,
    copies: FxHashMap<Value<'ir>, Value<'ir>>,
}

impl<'ir> ClonedBlocks<'ir> {
    /// The new blocks, in the order of their originals. A loop's header is first.
    pub fn blocks(&self) -> &[Block<'ir>] {
        &self.blocks
    }

    /// The copy of one of the original blocks or instructions.
    pub fn copy_of(&self, original: impl Into<Value<'ir>>) -> Option<Value<'ir>> {
        self.copies.get(&original.into()).copied()
    }
}

fn is_indirect(block: Block<'_>) -> bool {
    block
        .terminator()
        .is_some_and(|end| matches!(end.opcode(), Opcode::IndirectBr | Opcode::CallBr))
}

/// Drops the edges from the blocks that `goes` picks.
fn drop_incoming<'ir>(
    f: &mut FunctionCx<'ir>,
    block: Block<'ir>,
    goes: impl Fn(Block<'ir>) -> bool,
) -> Result<()> {
    for phi in block.phis() {
        let gone = phi.each_incoming().zip(0..).filter(|(edge, _)| goes(edge.1));
        f.remove_incoming(phi, &Vec::from_iter(gone.map(|it| it.1)))?;
    }
    Ok(())
}

impl<'ir> FunctionCx<'ir> {
    #[track_caller]
    fn check_clonable(&self, blocks: &[Block<'ir>]) -> Result<()> {
        for &block in blocks {
            require!(Some(block) != self.function().entry(), "the entry block cannot be cloned");
            require!(!has_address_taken(block), "cannot clone {block:?}: its address is taken");
            if let Some(inst) = block.insts().find(|inst| !inst.is_duplicable()) {
                return Err(Error::edit(format!("`{}` cannot be cloned", inst.to_string().trim())));
            }
            // Code inside a funclet belongs to it by its edges, which a copy could not follow.
            let leaves_funclet =
                |end: Inst<'ir>| end.operands().any(|operand| operand.ty().is_token_or_metadata());
            require!(!block.terminator().is_some_and(leaves_funclet), "{block:?} ends a funclet");
        }
        Ok(())
    }

    /// Copies blocks with their facts, and sends the edges from `predecessors` into them to the
    /// copies instead. The program does what it did: phis are updated, and new ones join each value
    /// with its copy where both can reach a use. The function must be valid.
    #[track_caller]
    pub fn clone_blocks(
        &mut self,
        blocks: &[Block<'ir>],
        predecessors: &[Block<'ir>],
    ) -> Result<ClonedBlocks<'ir>> {
        let (_harmless, region) = (self.scope.harmless(), self.block_set(blocks)?);
        self.prepare_utility()?;
        self.check_clonable(blocks)?;
        for &from in predecessors {
            self.check(from)?;
            let enters = from.successors().iter().any(|to| region.contains(to));
            require!(enters && !region.contains(&from), "{from:?} does not enter these blocks");
            require!(!is_indirect(from), "the edges from {from:?} cannot be changed");
        }
        let (scope, function) = (self.scope, self.function());
        scope.copy_code(function, function, || {
            Ok((self.copy_blocks(blocks, &region, predecessors)?, None))
        })
    }

    #[track_caller]
    fn copy_blocks(
        &mut self,
        blocks: &[Block<'ir>],
        region: &FxHashSet<Block<'ir>>,
        predecessors: &[Block<'ir>],
    ) -> Result<ClonedBlocks<'ir>> {
        self.note_utility(Level::Cfg);
        let insts = || blocks.iter().flat_map(|block| block.insts());
        for alloca in insts().filter(|inst| inst.as_alloca().is_some()) {
            self.drop_lifetime_markers(alloca)?;
        }
        let originals: Vec<Inst<'ir>> = insts().collect();
        // SAFETY: they are distinct blocks of a valid function.
        let new = unsafe { Block::collect(|out| pw_blocks_clone(PwValues::of(blocks), out)) };
        let twins: Vec<Inst<'ir>> = new.iter().flat_map(|block| block.insts()).collect();
        let copies = (blocks.iter().zip(&new).map(|(&old, &new)| (*old, *new)))
            .chain(originals.iter().zip(&twins).map(|(&old, &new)| (*old, *new)));
        let cloned = ClonedBlocks { copies: copies.collect(), blocks: new };
        wire(self, &cloned, blocks, region, &predecessors.iter().copied().collect())?;
        for (&original, &twin) in originals.iter().zip(&twins) {
            let definitions = [original, twin].map(|inst| (*inst, inst.block()));
            let is_distant = |slot: &Operand<'ir>| {
                slot.value().and_then(Value::as_inst).map(Inst::block) != Some(block_of_use(*slot))
            };
            let uses: Vec<Operand<'ir>> =
                original.uses().into_iter().chain(twin.uses()).filter(is_distant).collect();
            if !original.ty().is_void() {
                self.update_ssa(&uses, &definitions, Some(original));
            }
        }
        Ok(cloned)
    }

    /// Copies a loop as [`clone_blocks`](Self::clone_blocks) does, and enters the copy instead of
    /// the original if `condition` holds. The condition must be computed before the loop.
    #[track_caller]
    pub fn clone_loop(
        &mut self,
        of: Loop<'ir>,
        condition: impl Into<Value<'ir>>,
    ) -> Result<ClonedBlocks<'ir>> {
        let (header, condition) = (of.header(), condition.into());
        let _harmless = self.scope.harmless();
        self.check(header)?;
        self.check(condition)?;
        let ty = condition.ty();
        require!(ty.int_bits() == Some(1), "a condition is an i1, not {ty}");
        self.prepare_utility()?;
        let loops = self.get::<LoopInfo>()?;
        require!(loops.loop_for(header) == Some(of), "{header:?} no longer heads a loop");
        let (mut blocks, mut outside) = (loops.blocks(of), header.predecessors());
        let mut seen: FxHashSet<Block<'ir>> = blocks.iter().copied().collect();
        outside.retain(|&from| seen.insert(from));
        let first = header.first().expect("the function is valid");
        require!(
            self.get::<DominatorTree>()?.dominates_inst(condition, first),
            "{condition:?} is not computed before the loop"
        );
        require!(
            !header.insts().any(Inst::is_eh_pad) && !outside.iter().copied().any(is_indirect),
            "the edges into {header:?} cannot be split"
        );
        self.check_clonable(&blocks)?;
        self.note_utility(Level::Cfg);
        // SAFETY: the edges exist and can be split.
        let before = unsafe {
            Block::from_block(pw_split_predecessors(header.live_block(), PwValues::of(&outside)))
        };
        let jump = before.terminator().expect("LLVM has ended it");
        let arm = self.if_then(condition, jump)?.block();
        blocks.push(jump.block());
        let mut cloned = self.clone_blocks(&blocks, &[arm])?;
        cloned.blocks.pop();
        Ok(cloned)
    }
}

/// Makes the edges and phis agree once `redirected` lead to the copies.
fn wire<'ir>(
    f: &mut FunctionCx<'ir>,
    cloned: &ClonedBlocks<'ir>,
    blocks: &[Block<'ir>],
    region: &FxHashSet<Block<'ir>>,
    redirected: &FxHashSet<Block<'ir>>,
) -> Result<()> {
    let copy_of = |block: Block<'ir>| cloned.copy_of(block).and_then(Value::as_block);
    let copies: FxHashSet<Block<'ir>> = cloned.blocks.iter().copied().collect();
    let mut exits: FxHashSet<Block<'ir>> = FxHashSet::default();
    for (&block, &copy) in blocks.iter().zip(&cloned.blocks) {
        drop_incoming(f, block, |from| redirected.contains(&from))?;
        drop_incoming(f, copy, |from| !redirected.contains(&from) && !copies.contains(&from))?;
        for slot in block.uses().into_iter().filter(|slot| redirected.contains(&slot.inst.block()))
        {
            // SAFETY: the operand is a successor.
            unsafe { LLVMSetOperand(slot.inst.raw(), slot.index, copy.raw()) };
        }
        let successors = block.successors().into_iter();
        let new_exits = successors.filter(|to| !region.contains(to) && exits.insert(*to));
        for phi in new_exits.flat_map(Block::phis) {
            for (value, from) in phi.incoming() {
                let Some(from) = copy_of(from) else { continue };
                let value = cloned.copy_of(value).unwrap_or(value);
                // SAFETY: a copy has its original's type.
                unsafe { LLVMAddIncoming(phi.raw(), &mut value.raw(), &mut from.live_block(), 1) };
            }
        }
    }
    Ok(())
}
