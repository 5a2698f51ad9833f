//! Moving values to the stack, and back into registers.

use rustc_hash::FxHashSet;

use super::{
    FunctionCx,
    labels::{Attached, Role},
    utility::block_of_use,
};
use crate::{
    Result,
    analysis::changes::Level,
    error::require,
    fact::record::Place,
    ffi::{self, *},
    ir::*,
    keeper::Fate,
};

/// Whether a load or store can go before the block's terminator.
fn has_room(block: Block<'_>) -> bool {
    !block.is_erased() && block.terminator().is_some_and(|end| !end.is_eh_pad())
}

/// Whether the result of an `invoke` cannot be stored at the start of its successor.
pub(super) fn lacks_place_for_result(invoke: Inst<'_>) -> bool {
    let normal = invoke.successors()[0];
    !has_room(normal) || !normal.phis().is_empty() || normal.predecessors().len() > 1
}

fn is_used_elsewhere(inst: Inst<'_>) -> bool {
    let mut users = inst.each_user().filter_map(Value::as_inst);
    users.any(|user| user.block() != inst.block() || user.as_phi().is_some())
}

impl Alloca<'_> {
    /// Whether [`promote_to_registers`](FunctionCx::promote_to_registers) takes it: it is one
    /// element in the entry block, and is only loaded and stored, as a whole.
    #[track_caller]
    pub fn is_promotable(self) -> bool {
        Some(self.block()) == self.function().entry()
            && self.count().as_int() == Some(1)
            // SAFETY: it is a live alloca.
            && unsafe { pw_alloca_is_promotable(self.live()) }
    }
}

impl<'ir> FunctionCx<'ir> {
    #[track_caller]
    fn check_slot_for(&self, inst: Inst<'ir>) -> Result<()> {
        self.refuse_loop_pass()?;
        self.check(inst)?;
        require!(inst.ty().is_sized(), "{inst:?} is a {}, which cannot be stored", inst.ty());
        for block in [inst.block()].into_iter().chain(self.function().entry()) {
            require!(has_room(block), "{block:?} is unfinished, or has only a `catchswitch`");
        }
        Ok(())
    }

    #[track_caller]
    fn check_demotion(&self, inst: Inst<'ir>) -> Result<()> {
        self.check_slot_for(inst)?;
        require!(
            inst.opcode() != Opcode::CallBr && !inst.is_must_tail_call(),
            "no store can follow {inst:?}"
        );
        for slot in inst.uses() {
            require!(
                !slot.inst.is_eh_pad() && has_room(block_of_use(slot)),
                "no load can come before `{}`",
                slot.inst.to_string().trim()
            );
        }
        Ok(())
    }

    #[track_caller]
    fn check_phi_demotion(&self, phi: Phi<'ir>) -> Result<()> {
        self.check_slot_for(*phi)?;
        for (value, from) in phi.incoming() {
            let is_callbr = |end: Inst<'ir>| *end == value && end.opcode() == Opcode::CallBr;
            require!(
                has_room(from) && !from.terminator().is_some_and(is_callbr),
                "no store can go on the edge from {from:?} to {phi:?}"
            );
        }
        Ok(())
    }

    /// Gives the result of an `invoke` a block of its own to be stored in.
    #[track_caller]
    pub(super) fn add_block_for_result(&mut self, invoke: Inst<'ir>) -> Result<Block<'ir>> {
        // With LoopInfo, LLVM would put a phi in the new block.
        self.scope.changes(self.function()).kept = Default::default();
        self.split_edge(invoke.block(), invoke.successors()[0])
    }

    /// Stores the instruction's result in a new `alloca`, and has each user load it from there.
    /// The uses need not be dominated by the instruction, so this can mend a changed CFG.
    #[track_caller]
    pub fn demote_to_stack(&mut self, inst: impl Into<Inst<'ir>>) -> Result<Alloca<'ir>> {
        let inst = inst.into();
        self.check_demotion(inst)?;
        require!(inst.each_user().next().is_some(), "nothing uses {inst:?}");
        if inst.opcode() == Opcode::Invoke && lacks_place_for_result(inst) {
            self.add_block_for_result(inst)?;
        }
        self.drop_lifetime_markers(inst)?;
        if inst.each_user().next().is_none() {
            // Only the markers used it, and LLVM would free it.
            let slot = self.at_entry().alloca(inst.ty())?;
            return Ok(slot.as_alloca().expect("it is one"));
        }
        self.note_utility(Level::Code);
        // SAFETY: it has a use, so LLVM frees nothing, and each load and store has a place.
        Ok(unsafe { Alloca::from_raw(pw_demote_value(inst.raw())) })
    }

    /// Replaces a phi by a load from a new `alloca`, to which each predecessor stores. The load
    /// takes the phi's labels.
    #[track_caller]
    pub fn demote_phi_to_stack(&mut self, phi: Phi<'ir>) -> Result<Alloca<'ir>> {
        self.check_phi_demotion(phi)?;
        require!(phi.each_user().next().is_some(), "nothing uses {phi:?}");
        self.scope.facts().flush()?;
        let labels = Attached::to(phi.into())?;
        for (value, from) in phi.incoming() {
            if let Some(invoke) = from.terminator().filter(|end| **end == value) {
                self.add_block_for_result(invoke)?;
            }
        }
        self.note_utility(Level::Code);
        // SAFETY: it has a use, and each load and store has a place.
        let slot = unsafe {
            Alloca::from_raw(self.unlinking(|kept, out| pw_demote_phi(kept, phi.raw(), out)))
        };
        for user in slot.users().into_iter().filter(|user| !user.ty().is_void()) {
            labels.grant(self.scope, Place::Whole, user, Role::Replacement)?;
        }
        Ok(slot)
    }

    /// Demotes every phi, and every value that another block uses unless it is an ordinary
    /// instruction of the entry block. After that, no new target of a `br` or `switch` can break SSA form.
    #[track_caller]
    pub fn demote_all_to_stack(&mut self) -> Result<Vec<Alloca<'ir>>> {
        let entry = self.function().entry();
        let always_dominates =
            |inst: Inst<'ir>| Some(inst.block()) == entry && !inst.is_terminator();
        let values: Vec<Inst<'ir>> =
            self.insts().filter(|&i| !always_dominates(i) && is_used_elsewhere(i)).collect();
        let phis: Vec<Phi<'ir>> = self.insts().filter_map(Inst::as_phi).collect();
        for &inst in &values {
            self.check_demotion(inst)?;
        }
        for &phi in &phis {
            self.check_phi_demotion(phi)?;
        }
        let mut slots: Vec<Alloca<'ir>> = Vec::new();
        for inst in values {
            slots.push(self.demote_to_stack(inst)?);
        }
        for phi in phis {
            match phi.each_user().next() {
                Some(_) => slots.push(self.demote_phi_to_stack(phi)?),
                None => self.erase_as(&[*phi], Fate::Gone)?,
            }
        }
        Ok(slots)
    }

    /// Replaces these variables by SSA values, as `mem2reg` does. A variable's labels go to the
    /// values that it held. The function must be valid, and each variable
    /// [promotable](Alloca::is_promotable).
    #[track_caller]
    pub fn promote_to_registers(&mut self, variables: &[Alloca<'ir>]) -> Result<()> {
        let mut seen: FxHashSet<Alloca<'ir>> = FxHashSet::default();
        for &variable in variables {
            self.check(variable)?;
            require!(variable.is_promotable(), "{variable:?} cannot be promoted");
            require!(seen.insert(variable), "{variable:?} is listed twice");
        }
        if variables.is_empty() {
            return Ok(());
        }
        self.prepare_utility()?;
        // What becomes of each watched value gets the labels with that number.
        let (mut watched, mut bequests) = (Vec::<Value<'ir>>::new(), Vec::<(usize, Role)>::new());
        let mut labels: Vec<Attached<'ir>> = Vec::new();
        for &variable in variables {
            let own = labels.len();
            labels.push(Attached::to(variable.into())?);
            for user in variable.each_user().filter_map(Value::as_inst) {
                let load = user.as_load().map(Value::from);
                if let Some(held) = load.or(user.as_store().map(Store::value))
                    && !labels[own].is_empty()
                {
                    watched.push(held);
                    bequests.push((own, Role::Held));
                }
                if let Some(of_load) = load.map(Attached::to).transpose()?.filter(|l| !l.is_empty())
                {
                    watched.push(*user);
                    bequests.push((labels.len(), Role::Result));
                    labels.push(of_load);
                }
            }
        }
        self.note_utility(Level::Code);
        let (variables, watched) = (PwValues::of(variables), PwValues::of(&watched));
        // SAFETY: the function is valid, and the manager has heard of each change to its CFG.
        let heirs: Vec<LLVMValueRef> = ffi::list(|heirs| unsafe {
            self.unlinking(|kept, out| pw_promote(kept, variables, watched, heirs, out))
        });
        for (heir, (index, role)) in heirs.into_iter().zip(bequests) {
            // SAFETY: the shim reports only values that are live.
            if let Some(heir) = unsafe { Value::from_nullable(heir) } {
                labels[index].grant(self.scope, Place::Whole, heir, role)?;
            }
        }
        Ok(())
    }
}
