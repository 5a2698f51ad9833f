//! Any value, and its uses.

use std::{fmt, marker::PhantomData, ptr::NonNull};

use super::{
    Alias, Argument, Block, Constant, Function, Global, Inst, Metadata, Symbol, Type, Value,
    listing,
};
use crate::ffi::{self, *};

/// What a [`Value`] is, to `match` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ValueKind<'ir> {
    /// An instruction.
    Inst(Inst<'ir>),
    /// A function's argument.
    Argument(Argument<'ir>),
    /// A block, as the operand of a terminator.
    Block(Block<'ir>),
    /// A function.
    Function(Function<'ir>),
    /// A global variable.
    Global(Global<'ir>),
    /// An alias.
    Alias(Alias<'ir>),
    /// An indirect function, which the loader resolves.
    IFunc(Symbol<'ir>),
    /// Any other constant.
    Constant(Constant<'ir>),
    /// Inline assembly, as a callee.
    InlineAsm,
    /// Metadata, as an intrinsic's argument.
    Metadata(Metadata<'ir>),
    /// A kind of value that this version of the library does not know.
    Other,
}

impl<'ir> Value<'ir> {
    /// # Safety
    /// `raw` must be a value that is not freed while `'ir` lasts.
    #[inline]
    pub(crate) unsafe fn from_raw(raw: LLVMValueRef) -> Self {
        // SAFETY: a value's address is not null.
        Self(unsafe { NonNull::new_unchecked(raw) }, PhantomData)
    }

    /// # Safety
    /// As for `from_raw`, unless `raw` is null.
    #[inline]
    pub(crate) unsafe fn from_nullable(raw: LLVMValueRef) -> Option<Self> {
        NonNull::new(raw).map(|raw| Self(raw, PhantomData))
    }

    #[inline]
    pub(crate) fn raw(self) -> LLVMValueRef {
        self.0.as_ptr()
    }

    /// The pointer that LLVM's C API takes, for code that reads the IR through llvm-sys or a shim of
    /// its own. To edit, call [`FunctionCx::inkwell`](crate::FunctionCx::inkwell) first.
    /// [`Module::value_from_raw`](super::Module::value_from_raw) converts the other way.
    pub fn as_raw(self) -> LLVMValueRef {
        self.raw()
    }

    /// The pointer, for calls that follow the links which erasing cuts.
    #[inline]
    #[track_caller]
    pub(crate) fn live(self) -> LLVMValueRef {
        assert!(!self.is_erased(), "this instruction or block was erased");
        self.raw()
    }

    /// Whether this is an instruction or block that the pass has erased.
    #[inline]
    pub fn is_erased(self) -> bool {
        match self.tag() {
            PW_VALUE_INST => Inst(self).owner().is_none(),
            PW_VALUE_BLOCK => Block(self).owner().is_none(),
            _ => false,
        }
    }

    /// What kind of value this is.
    #[inline]
    pub fn kind(self) -> ValueKind<'ir> {
        let symbol = Symbol(Constant(self));
        match self.tag() {
            PW_VALUE_INST => ValueKind::Inst(Inst(self)),
            PW_VALUE_ARGUMENT => ValueKind::Argument(Argument(self)),
            PW_VALUE_BLOCK => ValueKind::Block(Block(self)),
            PW_VALUE_FUNCTION => ValueKind::Function(Function(symbol)),
            PW_VALUE_GLOBAL => ValueKind::Global(Global(symbol)),
            PW_VALUE_ALIAS => ValueKind::Alias(Alias(symbol)),
            PW_VALUE_IFUNC => ValueKind::IFunc(symbol),
            PW_VALUE_DATA | PW_VALUE_CONSTANT => ValueKind::Constant(Constant(self)),
            PW_VALUE_INLINE_ASM => ValueKind::InlineAsm,
            PW_VALUE_METADATA => {
                // SAFETY: it wraps metadata, which no edit frees while `'ir` lasts.
                ValueKind::Metadata(unsafe { Metadata::from_raw(LLVMValueAsMetadata(self.raw())) })
            }
            _ => ValueKind::Other,
        }
    }

    /// The argument, if this is one.
    #[inline]
    pub fn as_argument(self) -> Option<Argument<'ir>> {
        (self.tag() == PW_VALUE_ARGUMENT).then_some(Argument(self))
    }

    /// The block, if this is one.
    #[inline]
    pub fn as_block(self) -> Option<Block<'ir>> {
        (self.tag() == PW_VALUE_BLOCK).then_some(Block(self))
    }

    /// The constant, if this is one. The address of a function or global is a constant.
    #[inline]
    pub fn as_constant(self) -> Option<Constant<'ir>> {
        (PW_VALUE_FUNCTION..=PW_VALUE_CONSTANT).contains(&self.tag()).then_some(Constant(self))
    }

    /// The function, global variable, alias or indirect function, if this is one.
    #[inline]
    pub fn as_symbol(self) -> Option<Symbol<'ir>> {
        let is_symbol = (PW_VALUE_FUNCTION..=PW_VALUE_IFUNC).contains(&self.tag());
        is_symbol.then_some(Symbol(Constant(self)))
    }

    /// The function, if this is one.
    #[inline]
    pub fn as_function(self) -> Option<Function<'ir>> {
        (self.tag() == PW_VALUE_FUNCTION).then_some(Function(Symbol(Constant(self))))
    }

    /// The global variable, if this is one.
    pub fn as_global(self) -> Option<Global<'ir>> {
        (self.tag() == PW_VALUE_GLOBAL).then_some(Global(Symbol(Constant(self))))
    }

    /// The alias, if this is one.
    pub fn as_alias(self) -> Option<Alias<'ir>> {
        (self.tag() == PW_VALUE_ALIAS).then_some(Alias(Symbol(Constant(self))))
    }

    /// The name, empty if it has none. Bytes that are not UTF-8 become U+FFFD.
    pub fn name(self) -> String {
        // SAFETY: the name is copied before anything can change it.
        unsafe { self.raw_name().to_text() }
    }

    /// The name's exact bytes.
    pub fn name_bytes(self) -> Vec<u8> {
        // SAFETY: the bytes are copied before anything can rename the value.
        unsafe { self.raw_name().bytes() }.to_vec()
    }

    #[inline]
    fn raw_name(self) -> PwStr {
        let mut size: usize = 0;
        // SAFETY: the value is allocated.
        let data = unsafe { LLVMGetValueName2(self.raw(), &mut size) };
        PwStr { data, size }
    }

    /// Whether it is a constant without operands, such as `i32 0`.
    #[inline]
    pub(crate) fn is_plain_data(self) -> bool {
        self.tag() == PW_VALUE_DATA
    }

    /// The operands of instructions that hold this value.
    pub fn uses(self) -> Vec<Operand<'ir>> {
        self.each_use()
            .filter_map(|(user, index)| Some(Operand { inst: user.as_inst()?, index }))
            .collect()
    }

    /// The instructions and constants that use this value, once for each use.
    pub fn users(self) -> Vec<Value<'ir>> {
        self.each_use().map(|(user, _)| user).collect()
    }

    /// Whether it has a name, rather than a number.
    pub(super) fn has_name(self) -> bool {
        self.raw_name().size > 0
    }

    /// Whether it is an intrinsic or one of LLVM's own globals, such as `llvm.used`. These have no
    /// address, and the verifier rejects even an unused constant that mentions one.
    #[inline]
    pub(crate) fn is_reserved(self) -> bool {
        // SAFETY: the name is read before anything can rename the value.
        self.as_symbol().is_some() && unsafe { self.raw_name().bytes() }.starts_with(b"llvm.")
    }

    /// The function that this instruction, block or argument belongs to.
    #[inline]
    pub fn parent_function(self) -> Option<Function<'ir>> {
        match self.tag() {
            PW_VALUE_INST => Inst(self).owner()?.owner(),
            PW_VALUE_BLOCK => Block(self).owner(),
            // SAFETY: it is an argument, and functions are erased only where no handle exists.
            PW_VALUE_ARGUMENT => unsafe {
                Function::from_nullable(pw_argument_function(self.raw()))
            },
            _ => None,
        }
    }

    /// The allocation, global or argument that a pointer points into, as far as LLVM can see
    /// through casts and address arithmetic. Any other value is its own object.
    #[track_caller]
    pub fn underlying_object(self) -> Value<'ir> {
        // SAFETY: the operands of a live value are live.
        unsafe { Self::from_raw(pw_strip_to_object(self.live())) }
    }

    /// As [`underlying_object`](Self::underlying_object), but through each arm of phis and selects too.
    #[track_caller]
    pub fn underlying_objects(self) -> Vec<Value<'ir>> {
        let raw = self.live();
        // SAFETY: the operands of a live value are live.
        unsafe {
            ffi::list(|out| pw_underlying_objects(raw, out))
                .into_iter()
                .map(|it| Self::from_raw(it))
                .collect()
        }
    }

    /// The type that a `getelementptr` steps over, whether it is an instruction or a constant.
    pub fn gep_source_type(self) -> Option<Type<'ir>> {
        let opcode =
            self.as_inst().map(Inst::opcode).or_else(|| self.as_constant()?.expression_opcode());
        // SAFETY: it is a `getelementptr`, and types live as long as their context.
        (opcode == Some(super::Opcode::GetElementPtr))
            .then(|| unsafe { Type::from_raw(LLVMGetGEPSourceElementType(self.raw())) })
    }

    /// The value of an integer constant, sign-extended; `None` for anything else or anything wider.
    pub fn as_int(self) -> Option<i128> {
        self.as_constant()?.wide_int()?.to_i128()
    }

    /// Whether it is a plain integer or floating-point constant, as an `immarg` operand must be.
    pub(crate) fn is_number(self) -> bool {
        // SAFETY: LLVM answers for any value.
        unsafe {
            !LLVMIsAConstantInt(self.raw()).is_null() || !LLVMIsAConstantFP(self.raw()).is_null()
        }
    }

    /// The value of an integer constant, zero-extended.
    pub fn as_uint(self) -> Option<u128> {
        self.as_constant()?.wide_int()?.zero_extended()
    }

    fn print(self, as_operand: bool, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_erased() {
            return f.pad("<erased>");
        }
        let cached = if as_operand { listing::operand(self) } else { listing::text(self) };
        // SAFETY: the value is linked, so LLVM can print it.
        let print = || ffi::text(|out| unsafe { pw_value_print(self.raw(), as_operand, out) });
        f.pad(&cached.unwrap_or_else(print))
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.print(false, f)
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // LLVM has no operand form for an instruction without a result.
        self.print(!self.ty().is_void(), f)
    }
}

/// One operand slot of an instruction: LLVM's `Use`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Operand<'ir> {
    /// The user.
    pub inst: Inst<'ir>,
    /// The slot's number, from 0.
    pub index: u32,
}

impl<'ir> Operand<'ir> {
    /// What the slot holds now.
    #[track_caller]
    pub fn value(self) -> Option<Value<'ir>> {
        self.inst.operand(self.index)
    }
}

impl<'ir> Value<'ir> {
    /// A live scalar pointer as another and a constant number of bytes from it.
    pub(crate) fn base_and_offset(self, module: super::Module<'ir>) -> (Self, i64) {
        let mut offset: i64 = 0;
        // SAFETY: the operands of a live value are live.
        let base =
            unsafe { Self::from_raw(pw_pointer_base(module.raw(), self.live(), &mut offset)) };
        (base, offset)
    }
}
