//! Lowering an intrinsic to plain instructions or to a call of the C library.

use super::{FunctionCx, unwind::has_funclets};
use crate::{Result, analysis::changes::Level, ffi::*, ir::*, keeper::Event};

/// Whether `IntrinsicLowering` keeps the meaning of the call. It ends the process on most others.
fn is_lowerable(call: Call<'_>) -> bool {
    let Some(name) = call.intrinsic().and_then(|name| name.strip_prefix("llvm.")) else {
        return false;
    };
    let (ty, types) = (call.ty(), call.ty().types());
    let is_in_libc =
        |pointer: &Value<'_>| !pointer.ty().is_pointer() || pointer.ty().raw() == types.ptr().raw();
    // In a funclet, the code generator drops a call that has no bundle.
    let may_call = !has_funclets(call.function());
    call.opcode() == Opcode::Call
        && !call.is_must_tail_call()
        && match name {
            "ctpop" | "ctlz" | "cttz" => matches!(ty.int_bits(), Some(8 | 16 | 32 | 64)),
            "bswap" => matches!(ty.int_bits(), Some(16 | 32 | 64)),
            "expect" | "annotation" | "ptr.annotation" | "var.annotation" | "assume"
            | "prefetch" | "pcmarker" => true,
            "memcpy" | "memmove" | "memset" => {
                may_call && !call.is_volatile() && call.arguments().iter().all(is_in_libc)
            }
            "sqrt" | "log" | "log2" | "log10" | "exp" | "exp2" | "pow" | "sin" | "cos"
            | "floor" | "ceil" | "trunc" | "round" | "roundeven" | "copysign" => {
                may_call && [types.f32(), types.f64(), types.x86_fp80()].contains(&ty)
            }
            _ => false,
        }
}

impl<'ir> FunctionCx<'ir> {
    /// Replaces the call of an intrinsic by plain instructions or by a call of the C library, with LLVM's
    /// `IntrinsicLowering`, and says whether it could. The replacement takes the labels.
    ///
    /// It takes the scalar `ctpop`, `ctlz`, `cttz` and `bswap`, the C library's `memcpy`, `memmove`,
    /// `memset` and common mathematics, and hints such as `expect`, `assume` and `prefetch`. Integers must
    /// have 8 to 64 bits, a power of two, and other numbers be `float`, `double` or `x86_fp80`. Unlike the
    /// intrinsic, a function of the C library may set `errno`, and none is called from a function with funclets.
    /// The facts of the operands count as lost.
    #[track_caller]
    pub fn lower_intrinsic(&mut self, call: Call<'ir>) -> Result<bool> {
        self.refuse_loop_pass()?;
        self.check(call)?;
        if !is_lowerable(call) {
            return Ok(false);
        }
        let (before, _harmless) = (call.previous(), self.scope.harmless());
        self.scope.facts().flush()?;
        self.note_utility(Level::Code);
        // SAFETY: LLVM lowers this call, and frees only a copy of it.
        let result = unsafe { Value::from_nullable(pw_intrinsic_lower(call.raw())) };
        let last = call.previous().filter(|&last| Some(last) != before);
        match (result, last) {
            (Some(result), _) => self.replace(call, result)?,
            (None, Some(last)) => {
                self.erase_with(&[*call], vec![Event::Became(call.into(), *last)])?
            }
            (None, None) => self.erase(call)?,
        }
        Ok(true)
    }
}
