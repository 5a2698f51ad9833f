//! Inline assembly, computed jumps, and conversions that depend on the types.

use inkwell::llvm_sys::LLVMInlineAsmDialect::{LLVMInlineAsmDialectATT, LLVMInlineAsmDialectIntel};

use super::{Builder, recipe::Recipe};
use crate::{
    Result,
    error::require,
    ffi::{self, *},
    ir::*,
};

/// A piece of inline assembly, for [`Builder::inline_asm`].
#[derive(Clone, Copy, Debug, Default)]
pub struct InlineAsm<'a, 'ir> {
    /// The instructions, in which `$0` is the first operand.
    pub text: &'a str,
    /// As in the IR: `=r,r,~{memory}`.
    pub constraints: &'a str,
    /// The type that each indirect constraint, one with a `*`, points to.
    pub pointees: &'a [Type<'ir>],
    /// Whether it only computes its outputs, so that LLVM may delete it. Otherwise it is `sideeffect`.
    pub is_pure: bool,
    /// `alignstack`
    pub aligns_stack: bool,
    /// `inteldialect`
    pub is_intel: bool,
}

impl<'ir> Builder<'_, 'ir> {
    /// Calls inline assembly. The constraints are checked against the types here, and the text
    /// only by the code generator.
    #[track_caller]
    pub fn inline_asm(
        &mut self,
        asm: InlineAsm<'_, 'ir>,
        result: Type<'ir>,
        arguments: &[Value<'ir>],
    ) -> Result<Call<'ir>> {
        let InlineAsm { text, constraints, pointees, .. } = asm;
        let types: Vec<Type<'ir>> = arguments.iter().map(|argument| argument.ty()).collect();
        require!(
            (result.is_sized() || result.is_void()) && types.iter().all(|ty| ty.is_sized()),
            "inline assembly cannot return {result} and take {types:?}"
        );
        let signature = result.function(&types);
        // SAFETY: it is a function type.
        let problem = ffi::text(|out| unsafe {
            pw_inline_asm_verify(signature.raw(), PwStr::new(constraints), out)
        });
        require!(problem.is_empty(), "`{constraints}` does not suit {signature}: {problem}");
        require!(!constraints.contains('!'), "only a `callbr` can have a label constraint");
        let takes_argument = |each: &&str| {
            !each.starts_with('~') && (!each.starts_with('=') || each.starts_with("=*"))
        };
        let indirect: Vec<u32> = (constraints.split(',').filter(takes_argument).zip(0..))
            .filter(|(each, _)| each.trim_start_matches('=').starts_with('*'))
            .map(|(_, index)| index)
            .collect();
        let pointees: Vec<AttributeValue<'ir>> =
            pointees.iter().map_while(|ty| ty.as_attribute("elementtype")).collect();
        require!(
            pointees.len() == indirect.len()
                && indirect
                    .iter()
                    .all(|&at| types.get(at as usize).is_some_and(|t| t.is_pointer())),
            "each indirect constraint needs a pointer, and a pointee with a size"
        );
        let dialect =
            if asm.is_intel { LLVMInlineAsmDialectIntel } else { LLVMInlineAsmDialectATT };
        // SAFETY: the constraints suit the type. LLVM copies both strings, and keeps the result.
        let callee = unsafe {
            Value::from_raw(LLVMGetInlineAsm(
                signature.raw(),
                text.as_ptr().cast_mut().cast(),
                text.len(),
                constraints.as_ptr().cast_mut().cast(),
                constraints.len(),
                (!asm.is_pure).into(),
                asm.aligns_stack.into(),
                dialect,
                0,
            ))
        };
        let call = self.call_pointer(signature, callee, arguments)?;
        for (index, pointee) in indirect.into_iter().zip(pointees) {
            let place = AttributePlace::Parameter(index).index();
            // SAFETY: the call has this argument.
            unsafe { LLVMAddCallSiteAttribute(call.raw(), place, pointee.raw()) };
        }
        Ok(call)
    }

    /// `indirectbr`, to the address of one of `targets`.
    #[track_caller]
    pub fn indirect_branch(
        &mut self,
        address: impl Into<Value<'ir>>,
        targets: &[Block<'ir>],
    ) -> Result<Inst<'ir>> {
        let operands = [address.into()].into_iter().chain(targets.iter().map(|&block| *block));
        self.build(Opcode::IndirectBr, Recipe::of(&Vec::from_iter(operands)))
    }

    /// The integer as one of the type `to`: by `zext`, by `trunc`, or as it is.
    #[track_caller]
    pub fn zext_or_trunc(
        &mut self,
        value: impl Into<Value<'ir>>,
        to: Type<'ir>,
    ) -> Result<Value<'ir>> {
        self.resize(Opcode::ZExt, value.into(), to)
    }

    /// The integer as one of the type `to`: by `sext`, by `trunc`, or as it is.
    #[track_caller]
    pub fn sext_or_trunc(
        &mut self,
        value: impl Into<Value<'ir>>,
        to: Type<'ir>,
    ) -> Result<Value<'ir>> {
        self.resize(Opcode::SExt, value.into(), to)
    }

    #[track_caller]
    fn resize(
        &mut self,
        extension: Opcode,
        value: Value<'ir>,
        to: Type<'ir>,
    ) -> Result<Value<'ir>> {
        self.cx.check(value)?;
        let (own, wanted) = (value.ty().scalar().int_bits(), to.scalar().int_bits());
        if value.ty() == to && own.is_some() {
            return Ok(value);
        }
        Ok(*self.cast(if own < wanted { extension } else { Opcode::Trunc }, value, to)?)
    }
}
