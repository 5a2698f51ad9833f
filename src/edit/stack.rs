//! Moving values to the stack, and back into registers.

use rustc_hash::FxHashSet;

use super::{FunctionCx, utility::block_of_use};
use crate::{
    Result,
    analysis::changes::Level,
    error::require,
    ffi::{self, *},
    ir::*,
    keeper::Event,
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

    /// The block at whose start the result of a live `invoke` is there, and only on its normal path.
    #[track_caller]
    pub(super) fn block_after_invoke(&mut self, invoke: Inst<'ir>) -> Result<Block<'ir>> {
        let normal = invoke.successors()[0];
        if normal.phis().is_empty() && normal.each_user().nth(1).is_none() {
            return Ok(normal);
        }
        self.refuse_loop_pass()?;
        self.add_block_for_result(invoke)
    }

    /// Stores the instruction's result in a new `alloca`, and has each user load it from there.
    /// The uses need not be dominated by the instruction, so this can mend a changed CFG.
    #[track_caller]
    pub fn demote_to_stack(&mut self, inst: impl Into<Inst<'ir>>) -> Result<Alloca<'ir>> {
        let (inst, _harmless) = (inst.into(), self.scope.harmless());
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
        let _harmless = self.scope.harmless();
        self.check_phi_demotion(phi)?;
        require!(phi.each_user().next().is_some(), "nothing uses {phi:?}");
        self.scope.facts().flush()?;
        for (value, from) in phi.incoming() {
            if let Some(invoke) = from.terminator().filter(|end| **end == value) {
                self.add_block_for_result(invoke)?;
            }
        }
        self.note_utility(Level::Code);
        // SAFETY: it has a use, and each load and store has a place.
        let (slot, mut events) = unsafe {
            let (slot, events) = self.unlinking(|kept, out| pw_demote_phi(kept, phi.raw(), out));
            (Alloca::from_raw(slot), events)
        };
        if !events.is_empty() {
            let loads = slot.each_user().filter(|user| !user.ty().is_void());
            events.extend(loads.map(|load| Event::Became(phi.into(), load)));
            self.scope.report(self.function(), &events);
        }
        Ok(slot)
    }

    /// Demotes every phi, and every value that another block uses unless it is an ordinary
    /// instruction of the entry block. After that, no new target of a `br` or `switch` can break SSA form.
    #[track_caller]
    pub fn demote_all_to_stack(&mut self) -> Result<Vec<Alloca<'ir>>> {
        let (entry, _harmless) = (self.function().entry(), self.scope.harmless());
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
                None => self.erase(phi)?,
            }
        }
        Ok(slots)
    }

    /// Replaces these variables by SSA values, as `mem2reg` does. A variable's labels go to the
    /// values that it held. The function must be valid, and each variable
    /// [promotable](Alloca::is_promotable).
    #[track_caller]
    pub fn promote_to_registers(&mut self, variables: &[Alloca<'ir>]) -> Result<()> {
        let _harmless = self.scope.harmless();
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
        // Each carrier, with a value whose successor gets its labels.
        let (mut carriers, mut watched): (Vec<Inst<'ir>>, Vec<Value<'ir>>) = Default::default();
        for &variable in variables {
            for user in variable.each_user().filter_map(Value::as_inst) {
                let load = user.as_load().map(Value::from);
                let held = load.or(user.as_store().map(Store::value)).map(|held| (*variable, held));
                let pairs = held.into_iter().chain(load.map(|load| (user, load)));
                for (carrier, value) in pairs.filter(|pair| Metadata::has_any(*pair.0)) {
                    carriers.push(carrier);
                    watched.push(value);
                }
            }
        }
        self.note_utility(Level::Code);
        let (variables, watched) = (PwValues::of(variables), PwValues::of(&watched));
        let mut events: Vec<Event<'ir>> = Vec::new();
        // SAFETY: the function is valid, and the manager has heard of each change to its CFG.
        let heirs: Vec<LLVMValueRef> = ffi::list(|heirs| unsafe {
            events = self.unlinking(|kept, out| pw_promote(kept, variables, watched, heirs, out)).1
        });
        for (heir, carrier) in heirs.into_iter().zip(carriers) {
            let event =
                if carrier.opcode() == Opcode::Load { Event::Forwarded } else { Event::Held };
            // SAFETY: the shim reports only values that are live.
            let heir =
                unsafe { Value::from_nullable(heir) }.filter(|it| it.as_constant().is_none());
            events.extend(heir.map(|heir| event(*carrier, heir)));
        }
        self.scope.report(self.function(), &events);
        Ok(())
    }
}
