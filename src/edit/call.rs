//! Edits to a call's operand bundles and calling convention.

use inkwell::llvm_sys::debuginfo::LLVMInstructionGetDebugLoc;

use super::{FunctionCx, renumber::Attached, signature::check_convention};
use crate::{Result, error::require, ffi::*, ir::*, keeper::Event};

/// LLVM's accessors rely on the form of the bundles that it knows.
#[track_caller]
fn check_bundle<'ir>(call: Call<'ir>, tag: &str, inputs: &[Value<'ir>]) -> Result<()> {
    let is_pad = |value: &Value<'ir>| {
        value.as_inst().is_some_and(|i| matches!(i.opcode(), Opcode::CatchPad | Opcode::CleanupPad))
    };
    let is_pointer = |value: &Value<'ir>| value.ty().is_pointer();
    let is_number = |value: &Value<'ir>| value.as_int().is_some();
    let fits = match (call.intrinsic(), tag, inputs) {
        (Some("llvm.assume"), "nonnull", [pointer]) => is_pointer(pointer),
        (Some("llvm.assume"), "align" | "dereferenceable", [pointer, bytes]) => {
            is_pointer(pointer) && is_number(bytes) && bytes.ty().int_bits() == Some(64)
        }
        (Some("llvm.assume"), ..) => false,
        (_, "funclet", inputs) => matches!(inputs, [pad] if is_pad(pad)),
        (Some(_), ..) => false,
        (_, "kcfi", inputs) => {
            matches!(inputs, [hash] if is_number(hash) && hash.ty().int_bits() == Some(32))
        }
        (
            _,
            ""
            | "cfguardtarget"
            | "preallocated"
            | "clang.arc.attachedcall"
            | "ptrauth"
            | "convergencectrl"
            | "align"
            | "deactivation-symbol",
            _,
        ) => false,
        _ => {
            inputs.iter().all(|input| input.ty().is_data() && input.kind() != ValueKind::InlineAsm)
        }
    };
    require!(fits, "cannot give this call the bundle \"{tag}\" of {inputs:?}");
    Ok(())
}

impl<'ir> FunctionCx<'ir> {
    /// Puts an unlinked call with the same result type and successors in place of a live one. It gets
    /// the facts, and those of each operand to which `moved` gives a number.
    pub(super) fn exchange_calls(
        &mut self,
        old: Call<'ir>,
        new: Call<'ir>,
        facts: &Attached<'ir>,
        moved: impl Fn(u32) -> Option<u32>,
    ) {
        self.note_local_meaning();
        self.scope.note_new_accesses(self.function());
        self.recheck(|| [*new]);
        let name = old.name_bytes();
        // SAFETY: both have one type, and the old call has no uses when it is unlinked. The CFG is
        // as before, since both have the same successors.
        unsafe {
            let (block, location) =
                (old.block().live_block(), LLVMInstructionGetDebugLoc(old.raw()));
            pw_inst_insert(&self.kept(), new.raw(), block, old.raw(), location);
            pw_replace_uses(old.raw(), new.raw());
            facts.renumber_onto(new.into(), moved).renumber_onto(old.into(), Some);
            self.unlink_all(&[*old], vec![Event::Became(old.into(), new.into())]);
            LLVMSetValueName2(new.raw(), name.as_ptr().cast(), name.len());
        }
    }

    /// Gives a call the operand bundle with this tag, in place of any that it had, or with `None`
    /// removes it. LLVM cannot do that in place, so the result replaces `call`, and takes its facts.
    #[track_caller]
    pub fn set_bundle(
        &mut self,
        call: Call<'ir>,
        tag: &str,
        inputs: Option<&[Value<'ir>]>,
    ) -> Result<Call<'ir>> {
        self.check(call)?;
        for &input in inputs.unwrap_or_default() {
            self.check(input)?;
            require!(input != call.into(), "a call cannot use its own result");
        }
        if let Some(inputs) = inputs {
            check_bundle(call, tag, inputs)?;
        }
        self.scope.facts().flush()?;
        let facts = Attached::to(call.into())?;
        let (old, inputs) = (Vec::from_iter(call.operands()), inputs.map(PwValues::of));
        let inputs = inputs.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
        // SAFETY: the call is live, and the inputs suit the tag.
        let new =
            unsafe { Call::from_raw(pw_call_with_bundle(call.raw(), PwStr::new(tag), inputs)) };
        let arguments = call.arguments().len();
        self.exchange_calls(call, new, &facts, |index| {
            let mut beyond = new.operands().zip(0..).skip(arguments);
            let moved = beyond.find(|(value, _)| Some(value) == old.get(index as usize));
            if (index as usize) < arguments { Some(index) } else { moved.map(|found| found.1) }
        });
        Ok(new)
    }

    /// Sets the calling convention of one call, which must come to match its callee's.
    #[track_caller]
    pub fn set_call_convention(
        &mut self,
        call: Call<'ir>,
        convention: CallingConvention,
    ) -> Result<()> {
        self.check(call)?;
        check_convention(convention, call.signature())?;
        require!(
            !call.is_must_tail_call() && call.intrinsic().is_none(),
            "the convention of a `musttail` call or an intrinsic is fixed"
        );
        // SAFETY: it is a live call, and the number is in LLVM's range.
        unsafe { LLVMSetInstructionCallConv(call.raw(), convention.0) };
        self.changed(*call);
        Ok(())
    }
}
