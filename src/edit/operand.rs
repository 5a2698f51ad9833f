//! Changes one operand of an instruction.

use super::FunctionCx;
use crate::{Error, Result, error::require, ffi::*, ir::*};

impl<'ir> FunctionCx<'ir> {
    /// Changes one operand to a value of the same type.
    ///
    /// Some operands are part of the instruction's form. The cases of a `switch` and the clauses of
    /// a `landingpad` are fixed. An `immarg` argument must stay a number, and the field numbers of a
    /// `getelementptr` must still lead to the same type.
    #[track_caller]
    pub fn set_operand(&mut self, slot: Operand<'ir>, new: impl Into<Value<'ir>>) -> Result<()> {
        let (Operand { inst, index }, new) = (slot, new.into());
        self.check(inst)?;
        let Some(old) = slot.value() else {
            return Err(Error::edit(format!("there is no operand {index}")));
        };
        self.check_replacement(old, new)?;
        check_form(slot, new)?;
        // SAFETY: the index, the type and the instruction's form were checked.
        unsafe { LLVMSetOperand(inst.raw(), index, new.raw()) };
        self.changed(inst);
        if inst.reads_memory() || inst.writes_memory() {
            self.scope.note_new_accesses(self.function());
        }
        Ok(())
    }
}

/// LLVM's accessors rely on these rules, and may meet the instruction before the verifier does.
#[track_caller]
fn check_form<'ir>(Operand { inst, index }: Operand<'ir>, new: Value<'ir>) -> Result<()> {
    let is_fixed =
        inst.opcode() == Opcode::LandingPad || (inst.opcode() == Opcode::Switch && index > 0);
    require!(!is_fixed, "operand {index} of a `{}` is fixed", inst.opcode());
    if let Some(gep) = inst.as_gep() {
        let changed = inst.operands().zip(0..).map(|(old, at)| if at == index { new } else { old });
        require!(
            gep.source_type().indexed_by(changed.skip(1))
                == gep.source_type().indexed_by(inst.operands().skip(1)),
            "operand {index} selects a field, and {new:?} is not the number of a field of that type"
        );
    }
    if let Some(callee) = inst.as_call().and_then(Call::called_function) {
        require!(
            new.is_number() || !callee.takes_immediate(index),
            "operand {index} of {callee:?} is `immarg`, so it must be a number, not {new:?}"
        );
    }
    Ok(())
}
