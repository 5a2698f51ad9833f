//! Edits to blocks, edges and phis.

use rustc_hash::FxHashSet;

use super::{FunctionCx, renumber::Attached, utility::block_of_use};
use crate::{
    Result, analysis::changes::Level, error::require, fact::holder::attach, ffi::*, ir::*,
    keeper::Event,
};

/// The two arms that [`FunctionCx::if_else`] makes, each by its closing branch. Build before those.
#[derive(Clone, Copy, Debug)]
pub struct IfElse<'ir> {
    /// The end of the arm that runs if the condition holds.
    pub then: Inst<'ir>,
    /// The end of the other arm.
    pub otherwise: Inst<'ir>,
}

impl<'ir> FunctionCx<'ir> {
    /// Appends an empty block. The pass must end it with a terminator.
    #[track_caller]
    pub fn add_block(&mut self, name: &str) -> Result<Block<'ir>> {
        require!(!name.contains('\0'), "a name cannot hold a zero byte");
        self.change_cfg_freely()?;
        let (context, function) = (self.types().raw(), self.function().raw());
        // SAFETY: the function is this context's.
        let block = unsafe {
            Block::from_block(LLVMAppendBasicBlockInContext(context, function, c"".as_ptr()))
        };
        self.set_name(block, name).map(|()| block)
    }

    /// Checks that the block of `inst` can be split before it, and logs that it is.
    #[track_caller]
    fn begin_split(&mut self, inst: Inst<'ir>) -> Result<()> {
        self.check(inst)?;
        require!(
            ![inst].into_iter().chain(inst.next()).any(|i| i.as_phi().is_some() || i.is_eh_pad()),
            "cannot split before a phi or a pad"
        );
        let Some(terminator) = inst.block().terminator() else {
            return Err(crate::Error::edit("cannot split a block that has no terminator"));
        };
        self.scope.facts().lift_block_facts(terminator)?;
        self.note_local(Level::Cfg);
        Ok(())
    }

    /// Moves `inst` and all after it to a new block, and returns that.
    #[track_caller]
    pub fn split_block(&mut self, inst: impl Into<Inst<'ir>>) -> Result<Block<'ir>> {
        self.split_with(inst.into(), false)
    }

    /// With `takes_records`, the debug records before `inst` move too.
    #[track_caller]
    pub(super) fn split_with(
        &mut self,
        inst: Inst<'ir>,
        takes_records: bool,
    ) -> Result<Block<'ir>> {
        let _harmless = self.scope.harmless();
        self.begin_split(inst)?;
        // SAFETY: `begin_split` checked what LLVM requires.
        Ok(unsafe { Block::from_block(pw_split_block(&self.kept(), inst.raw(), takes_records)) })
    }

    /// Puts a new block on the edge, and returns it.
    #[track_caller]
    pub fn split_edge(&mut self, from: Block<'ir>, to: Block<'ir>) -> Result<Block<'ir>> {
        let _harmless = self.scope.harmless();
        self.check(from)?;
        self.check(to)?;
        require!(
            from.each_successor().any(|next| next == to),
            "there is no edge from {from:?} to {to:?}"
        );
        let terminator = from.terminator().expect("it has a successor");
        let is_indirect = matches!(terminator.opcode(), Opcode::IndirectBr | Opcode::CallBr);
        require!(!is_indirect && !to.is_pad(), "this edge cannot be split");
        // Only to keep loops in their form does LLVM split the other edges into `to` as well.
        let is_finished = match self.kept().loops {
            true => to.is_finished(),
            false => {
                // LLVM looks in each phi first at the index that the edge had in the one before.
                let phis = to.phis();
                to.terminator().is_some()
                    && phis
                        .windows(2)
                        .all(|pair| pair[0].operand_count() == pair[1].operand_count())
                    && phis.iter().all(|phi| phi.value_from(from).is_some())
            }
        };
        require!(is_finished, "{to:?} is unfinished");
        self.split_checked_edge(terminator, to)
    }

    /// The edge must be one that [`split_edge`](Self::split_edge) accepts.
    #[track_caller]
    pub(super) fn split_checked_edge(
        &mut self,
        terminator: Inst<'ir>,
        to: Block<'ir>,
    ) -> Result<Block<'ir>> {
        let (from, _harmless) = (terminator.block(), self.scope.harmless());
        self.begin_split(terminator)?;
        // SAFETY: the edge exists, can be split, and both of its ends are finished.
        let new = unsafe {
            Block::from_nullable_block(pw_split_edge(
                &self.kept(),
                from.live_block(),
                to.live_block(),
            ))
        };
        new.ok_or_else(|| crate::Error::edit("this edge cannot be split"))
    }

    /// Before `inst`, adds a block that runs only if `condition` holds. Returns its closing branch.
    #[track_caller]
    pub fn if_then(
        &mut self,
        condition: impl Into<Value<'ir>>,
        inst: impl Into<Inst<'ir>>,
    ) -> Result<Inst<'ir>> {
        Ok(self.split_if(condition.into(), inst.into(), false)?.0)
    }

    /// Before `inst`, adds two blocks, of which `condition` picks one.
    #[track_caller]
    pub fn if_else(
        &mut self,
        condition: impl Into<Value<'ir>>,
        inst: impl Into<Inst<'ir>>,
    ) -> Result<IfElse<'ir>> {
        let (then, otherwise) = self.split_if(condition.into(), inst.into(), true)?;
        Ok(IfElse { then, otherwise: otherwise.expect("it was asked for") })
    }

    #[track_caller]
    fn split_if(
        &mut self,
        condition: Value<'ir>,
        inst: Inst<'ir>,
        both: bool,
    ) -> Result<(Inst<'ir>, Option<Inst<'ir>>)> {
        let _harmless = self.scope.harmless();
        self.check(condition)?;
        require!(
            condition.ty().int_bits() == Some(1),
            "a condition is an i1, not {}",
            condition.ty()
        );
        self.begin_split(inst)?;
        let head = inst.block();
        let [mut then, mut otherwise]: [LLVMValueRef; 2] = [std::ptr::null_mut(); 2];
        let wanted = if both { &raw mut otherwise } else { std::ptr::null_mut() };
        // SAFETY: `begin_split` checked what LLVM requires. The one branch that LLVM frees is one
        // that it has just made.
        unsafe {
            pw_split_if(&self.kept(), condition.raw(), inst.raw(), &mut then, wanted);
            self.recheck(|| head.terminator());
            Ok((Inst::from_raw(then), Inst::from_nullable(otherwise)))
        }
    }

    /// Appends `block` to its only predecessor, if that goes nowhere else. Says whether it did.
    #[track_caller]
    pub fn merge_into_predecessor(&mut self, block: Block<'ir>) -> Result<bool> {
        let _harmless = self.scope.harmless();
        self.check(block)?;
        let [into] = block.predecessors()[..] else { return Ok(false) };
        let jump = into
            .terminator()
            .filter(|end| end.as_branch().is_some_and(|b| b.condition().is_none()));
        let values: Option<Vec<(Phi<'ir>, Value<'ir>)>> = (block.phis().into_iter())
            .map(|phi| {
                Some((
                    phi,
                    phi.value_from(into)
                        .filter(|value| value.as_inst().is_none_or(|i| i.block() != block))?,
                ))
            })
            .collect();
        let (Some(jump), Some(values), true) =
            (jump, values, into != block && block.each_user().count() == 1)
        else {
            return Ok(false);
        };
        self.change_cfg_freely()?;
        self.scope.facts().flush()?;
        // The facts of both blocks meet on the terminator that stays.
        match block.terminator() {
            Some(end) => self.unlink_all(&[jump], vec![Event::Forwarded(*jump, *end)]),
            None => self.erase(jump)?,
        }
        values.into_iter().try_for_each(|(phi, value)| self.replace(phi, value))?;
        // SAFETY: both blocks are live, `into` now lacks a terminator, and nothing uses `block`.
        unsafe { pw_block_append(into.live_block(), block.live_block()) };
        self.unlink(*block);
        Ok(true)
    }

    /// Sends a terminator's edge with this number to `target`. The pass must update the phis.
    #[track_caller]
    pub fn set_successor(
        &mut self,
        terminator: impl Into<Inst<'ir>>,
        index: u32,
        target: Block<'ir>,
    ) -> Result<()> {
        let terminator = terminator.into();
        self.check(terminator)?;
        self.check(target)?;
        require!(index < terminator.successor_count(), "there is no successor {index}");
        self.change_cfg_freely()?;
        // SAFETY: it is a terminator with that many successors.
        unsafe { LLVMSetSuccessor(terminator.raw(), index, target.live_block()) };
        Ok(())
    }

    /// Adds a case to a `switch`, which loses its branch weights. The pass must update the phis.
    #[track_caller]
    pub fn add_case(
        &mut self,
        switch: Switch<'ir>,
        value: Constant<'ir>,
        target: Block<'ir>,
    ) -> Result<()> {
        self.check(switch).and(self.check(target))?;
        let ty = switch.condition().ty();
        require!(value.ty() == ty && value.is_number(), "{value:?} is no number of the type {ty}");
        self.change_cfg_freely()?;
        attach(switch.into(), self.types().metadata_kind("prof"), None);
        // SAFETY: it is a live switch, and the value has its type.
        unsafe { LLVMAddCase(switch.raw(), value.raw(), target.live_block()) };
        Ok(())
    }

    /// Adds a target to an `indirectbr`, which loses its branch weights. The pass must update the phis.
    #[track_caller]
    pub fn add_destination(&mut self, branch: Inst<'ir>, target: Block<'ir>) -> Result<()> {
        self.check(branch).and(self.check(target))?;
        require!(branch.opcode() == Opcode::IndirectBr, "{branch:?} is no `indirectbr`");
        self.change_cfg_freely()?;
        attach(*branch, self.types().metadata_kind("prof"), None);
        // SAFETY: it is a live `indirectbr`.
        unsafe { LLVMAddDestination(branch.raw(), target.live_block()) };
        Ok(())
    }

    /// Makes the phi's value with this number come from another block.
    #[track_caller]
    pub fn set_incoming_block(
        &mut self,
        phi: Phi<'ir>,
        index: u32,
        from: Block<'ir>,
    ) -> Result<()> {
        self.check(phi).and(self.check(from))?;
        require!(index < phi.operand_count(), "there is no operand {index}");
        self.note_new_meaning();
        // SAFETY: the phi is live and has this index.
        unsafe { pw_phi_set_incoming_block(phi.raw(), index, from.live_block()) };
        Ok(())
    }

    /// Leaves each phi of `block` that has a value from `from` with that value for this many edges.
    /// The caller must have logged a change to the CFG.
    #[track_caller]
    pub(super) fn resize_phis(
        &mut self,
        block: Block<'ir>,
        from: Block<'ir>,
        edges: usize,
    ) -> Result<()> {
        for phi in block.phis() {
            let entries = phi.each_incoming().zip(0..).filter(|(entry, _)| entry.1 == from);
            let (values, indices): (Vec<Value<'ir>>, Vec<u32>) =
                entries.map(|(entry, at)| (entry.0, at)).unzip();
            self.remove_incoming(phi, indices.get(edges..).unwrap_or_default())?;
            for value in values.iter().cycle().take(edges.saturating_sub(values.len())) {
                // SAFETY: the phi is live, and has this value and block already.
                unsafe { LLVMAddIncoming(phi.raw(), &mut value.raw(), &mut from.live_block(), 1) };
            }
        }
        Ok(())
    }

    /// Removes the entries with these ascending indices from a live phi. The others keep their order,
    /// which LLVM 22 would change, and their facts.
    #[track_caller]
    pub(super) fn remove_incoming(&mut self, phi: Phi<'ir>, gone: &[u32]) -> Result<()> {
        let Some(&first) = gone.first() else { return Ok(()) };
        let moved =
            |index: u32| gone.binary_search(&index).err().map(|before| index - before as u32);
        self.scope.facts().flush()?;
        let facts = Attached::to(phi.into())?;
        if !facts.is_empty() {
            // The keeper hears of facts that go by the erasure of what holds them.
            // SAFETY: the copy of a phi may stand before it, and has no uses.
            let copy = unsafe {
                let copy = LLVMInstructionClone(phi.raw());
                pw_inst_insert(
                    &self.kept(),
                    copy,
                    phi.block().live_block(),
                    phi.raw(),
                    phi.raw_location(),
                );
                Inst::from_raw(copy)
            };
            facts.renumber_onto(phi.into(), moved).renumber_onto(*copy, Some);
            self.unlink_all(&[copy], Vec::new());
        }
        let entries = phi.incoming();
        let count = entries.len() as u32;
        // SAFETY: each index is below the count, and the last entry goes first.
        unsafe {
            for ((value, from), index) in entries.into_iter().zip(0..).skip(first as usize) {
                if let Some(to) = moved(index) {
                    LLVMSetOperand(phi.raw(), to, value.raw());
                    pw_phi_set_incoming_block(phi.raw(), to, from.live_block());
                }
            }
            (count - gone.len() as u32..count)
                .rev()
                .for_each(|last| pw_phi_remove_incoming(phi.raw(), last));
        }
        Ok(())
    }

    /// Gives a phi its value for one more edge.
    #[track_caller]
    pub fn add_incoming(
        &mut self,
        phi: Phi<'ir>,
        value: impl Into<Value<'ir>>,
        from: Block<'ir>,
    ) -> Result<()> {
        let value = value.into();
        [phi.into(), value, *from].into_iter().try_for_each(|each: Value<'ir>| self.check(each))?;
        require!(value.ty() == phi.ty(), "a phi of {} cannot take a {}", phi.ty(), value.ty());
        self.note_local(Level::Code);
        self.recheck(|| [*phi]);
        // SAFETY: all three are live, and the types agree.
        unsafe { LLVMAddIncoming(phi.raw(), &mut value.raw(), &mut from.live_block(), 1) };
        Ok(())
    }

    /// Makes the phis of `block` take from `new` what they took from `old`; with `None`, they
    /// drop it.
    #[track_caller]
    pub fn redirect_phis(
        &mut self,
        block: Block<'ir>,
        old: Block<'ir>,
        new: Option<Block<'ir>>,
    ) -> Result<()> {
        self.check(block)?;
        new.map_or(Ok(()), |new| self.check(new))?;
        self.note_new_meaning();
        let Some(new) = new else {
            return self.resize_phis(block, old, 0);
        };
        for phi in block.phis() {
            for (_, index) in phi.each_incoming().zip(0..).filter(|it| it.0.1 == old) {
                // SAFETY: the phi is live and has this index.
                unsafe { pw_phi_set_incoming_block(phi.raw(), index, new.live_block()) };
            }
        }
        Ok(())
    }

    /// Erases blocks that only each other lead to or use, and drops them from other blocks' phis.
    #[track_caller]
    pub fn erase_blocks(&mut self, blocks: &[Block<'ir>]) -> Result<()> {
        let _harmless = self.scope.harmless();
        let erased: FxHashSet<Block<'ir>> = blocks.iter().copied().collect();
        let is_erased_too =
            |user: Value<'ir>| user.as_inst().is_some_and(|inst| erased.contains(&inst.block()));
        for &block in blocks {
            self.check(block)?;
            require!(Some(block) != self.function().entry(), "the entry block cannot be erased");
            require!(
                block.each_user().all(is_erased_too),
                "cannot erase {block:?}: it is still a target"
            );
            for slot in block.insts().flat_map(|inst| inst.uses()) {
                // A phi that does not stand at the top of its block would keep its edge.
                let phi = slot.inst.as_phi().filter(|phi| phi.block().phis().contains(phi));
                let edge = phi.map(|_| block_of_use(slot));
                let goes = is_erased_too(*slot.inst)
                    || edge.is_some_and(|from| {
                        erased.contains(&from) && from.successors().contains(&slot.inst.block())
                    });
                require!(
                    goes,
                    "cannot erase {block:?}: `{}` still uses it",
                    slot.inst.to_string().trim()
                );
            }
        }
        self.change_cfg_freely()?;
        for &block in blocks {
            block
                .successors()
                .into_iter()
                .try_for_each(|next| self.redirect_phis(next, block, None))?;
        }
        // The facts of a block must be on its terminator to be accounted for.
        for &block in blocks.iter().filter(|block| block.terminator().is_none()) {
            self.at_end(block).unreachable()?;
        }
        self.scope.facts().flush()?;
        let insts: Vec<Inst<'ir>> = blocks.iter().flat_map(|block| block.insts()).collect();
        self.check_erasable(&insts)?;
        self.unlink_all(&insts, Vec::new());
        for block in blocks.iter().filter(|block| !block.is_erased()) {
            self.unlink(**block);
        }
        Ok(())
    }

    /// Erases every block that cannot run, and says whether there was one.
    #[track_caller]
    pub fn erase_unreachable_blocks(&mut self) -> Result<bool> {
        let mut reached: FxHashSet<Block<'ir>> = FxHashSet::default();
        let mut work: Vec<Block<'ir>> = self.function().entry().into_iter().collect();
        while let Some(block) = work.pop() {
            if reached.insert(block) {
                work.extend(block.successors());
            }
        }
        let dead: Vec<Block<'ir>> =
            self.blocks().into_iter().filter(|b| !reached.contains(b)).collect();
        if !dead.is_empty() {
            self.erase_blocks(&dead)?;
        }
        Ok(!dead.is_empty())
    }
}
