//! Handles into a draft, which unlike the crate's public handles can change what they point to.
//!
//! They never leave `scop`, which keeps to one rule: a handle is used only while its draft lives
//! and its value has not been erased. Each `SAFETY: a live handle` below rests on that rule, and
//! on the handle being of the kind that the method's name or comment says.

use std::{ffi::CStr, iter::successors};

pub use inkwell::llvm_sys::{LLVMOpcode as Opcode, LLVMTypeKind as TypeKind};
use inkwell::llvm_sys::{core::*, prelude::*, *};

use crate::ffi::{self, PwStr};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Val(pub LLVMValueRef);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Blk(pub LLVMBasicBlockRef);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ty(pub LLVMTypeRef);

/// Methods that are one call to LLVM each.
macro_rules! calls {
    ($($(#[$doc:meta])* fn $name:ident($this:ident $(, $argument:ident: $type:ty)*) $(-> $result:ty)? $body:block)+) => {$(
        $(#[$doc])*
        pub fn $name($this $(, $argument: $type)*) $(-> $result)? {
            // SAFETY: a live handle.
            unsafe { $body }
        }
    )+};
}

pub fn non_null(raw: LLVMValueRef) -> Option<Val> {
    (!raw.is_null()).then_some(Val(raw))
}

/// Collects one of LLVM's lists, so that the caller may edit it meanwhile.
pub fn chain<T>(first: *mut T, next: unsafe extern "C" fn(*mut T) -> *mut T) -> Vec<*mut T> {
    let some = |raw: *mut T| (!raw.is_null()).then_some(raw);
    // SAFETY: a live handle.
    successors(some(first), |&raw| some(unsafe { next(raw) })).collect()
}

fn attribute_kind(name: &str) -> u32 {
    // SAFETY: the name is passed with its length.
    unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) }
}

pub const FUNCTION: u32 = LLVMAttributeFunctionIndex;
pub const RETURN: u32 = LLVMAttributeReturnIndex;

impl Val {
    calls! {
        fn ty(self) -> Ty { Ty(LLVMTypeOf(self.0)) }
        fn context(self) -> LLVMContextRef { LLVMGetTypeContext(self.ty().0) }
        fn is_inst(self) -> bool { !LLVMIsAInstruction(self.0).is_null() }
        fn is_function(self) -> bool { !LLVMIsAFunction(self.0).is_null() }
        fn is_variable(self) -> bool { !LLVMIsAGlobalVariable(self.0).is_null() }
        fn is_global(self) -> bool { !LLVMIsAGlobalValue(self.0).is_null() }
        fn is_constant(self) -> bool { LLVMIsConstant(self.0) != 0 }
        fn is_debug_intrinsic(self) -> bool { !LLVMIsADbgInfoIntrinsic(self.0).is_null() }
        fn is_inline_asm(self) -> bool { !LLVMIsAInlineAsm(self.0).is_null() }
        fn printed(self) -> String { crate::ir::Value::from_raw(self.0).to_string() }
        fn name(self) -> String {
            let mut size = 0;
            let data = LLVMGetValueName2(self.0, &mut size);
            String::from_utf8_lossy(PwStr { data, size }.bytes()).into_owned()
        }
        fn set_name(self, name: &str) { LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()) }
        /// Of an instruction or a constant expression.
        fn opcode(self) -> Option<Opcode> {
            match LLVMGetValueKind(self.0) {
                LLVMValueKind::LLVMInstructionValueKind => Some(LLVMGetInstructionOpcode(self.0)),
                LLVMValueKind::LLVMConstantExprValueKind => Some(LLVMGetConstOpcode(self.0)),
                _ => None,
            }
        }
        fn as_integer(self) -> Option<i64> {
            let is_small = !LLVMIsAConstantInt(self.0).is_null() && self.ty().int_bits().is_some();
            is_small.then(|| LLVMConstIntGetSExtValue(self.0))
        }
        fn users(self) -> Vec<Val> {
            let uses = chain(LLVMGetFirstUse(self.0), LLVMGetNextUse);
            uses.into_iter().map(|it| Val(LLVMGetUser(it))).collect()
        }
        fn operand(self, at: u32) -> Val { Val(LLVMGetOperand(self.0, at)) }
        fn operands(self) -> Vec<Val> {
            (0..LLVMGetNumOperands(self.0) as u32).map(|at| self.operand(at)).collect()
        }
        fn set_operand(self, at: u32, value: Val) { LLVMSetOperand(self.0, at, value.0) }
        fn replace_with(self, value: Val) { LLVMReplaceAllUsesWith(self.0, value.0) }

        // Instructions.
        fn block(self) -> Blk { Blk(LLVMGetInstructionParent(self.0)) }
        fn erase(self) { LLVMInstructionEraseFromParent(self.0) }
        fn has_effects(self) -> bool { ffi::pw_polly_has_effects(self.0) }
        fn split_before(self) { ffi::pw_polly_split_before(self.0) }
        fn is_volatile(self) -> bool { LLVMGetVolatile(self.0) != 0 }
        fn set_volatile(self, volatile: bool) { LLVMSetVolatile(self.0, volatile.into()) }
        fn allocated_type(self) -> Ty { Ty(LLVMGetAllocatedType(self.0)) }
        fn gep_source_type(self) -> Ty { Ty(LLVMGetGEPSourceElementType(self.0)) }
        fn predicate(self) -> LLVMIntPredicate { LLVMGetICmpPredicate(self.0) }
        fn case_values(self) -> Vec<Val> {
            let values_and_blocks = ffi::list(|sink| ffi::pw_switch_cases(self.0, sink));
            values_and_blocks.into_iter().step_by(2).map(Val).collect()
        }
        fn called(self) -> Val { Val(LLVMGetCalledValue(self.0)) }
        /// The function that a call names, if it is called with its own type.
        fn callee(self) -> Option<Val> {
            let called = self.is_call().then(|| self.called()).filter(|it| it.is_function())?;
            (LLVMGetCalledFunctionType(self.0) == called.value_type().0).then_some(called)
        }
        fn arguments(self) -> Vec<Val> {
            (0..LLVMGetNumArgOperands(self.0)).map(|at| self.operand(at)).collect()
        }
        fn inline(self) -> bool { ffi::pw_polly_inline(self.0) }

        // Functions and calls.
        fn has_attribute(self, place: u32, name: &str) -> bool {
            let get = if self.is_inst() { LLVMGetCallSiteEnumAttribute } else { LLVMGetEnumAttributeAtIndex };
            !get(self.0, place, attribute_kind(name)).is_null()
        }
        fn add_attribute(self, place: u32, name: &str) {
            let add = if self.is_inst() { LLVMAddCallSiteAttribute } else { LLVMAddAttributeAtIndex };
            add(self.0, place, LLVMCreateEnumAttribute(self.context(), attribute_kind(name), 0))
        }
        fn remove_attribute(self, name: &str) {
            let remove = if self.is_inst() { LLVMRemoveCallSiteEnumAttribute } else { LLVMRemoveEnumAttributeAtIndex };
            remove(self.0, FUNCTION, attribute_kind(name))
        }

        // Globals.
        fn value_type(self) -> Ty { Ty(LLVMGlobalGetValueType(self.0)) }
        fn is_defined(self) -> bool { LLVMIsDeclaration(self.0) == 0 }
        fn linkage(self) -> LLVMLinkage { LLVMGetLinkage(self.0) }
        fn unnamed_address(self) -> LLVMUnnamedAddr { LLVMGetUnnamedAddress(self.0) }
        fn is_read_only(self) -> bool { LLVMIsGlobalConstant(self.0) != 0 }
        fn initializer(self) -> Option<Val> { non_null(LLVMGetInitializer(self.0)) }

        // Functions.
        fn return_type(self) -> Ty { Ty(LLVMGetReturnType(self.value_type().0)) }
        fn params(self) -> Vec<Val> {
            (0..LLVMCountParams(self.0)).map(|at| Val(LLVMGetParam(self.0, at))).collect()
        }
        fn blocks(self) -> Vec<Blk> {
            chain(LLVMGetFirstBasicBlock(self.0), LLVMGetNextBasicBlock).into_iter().map(Blk).collect()
        }
        fn first_inst(self) -> Val { Val(LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(self.0))) }
        fn duplicate(self) -> Val { Val(ffi::pw_polly_clone_function(self.0)) }
        fn delete_function(self) { LLVMDeleteFunction(self.0) }
        fn drop_unwinding(self) { ffi::pw_polly_drop_unwinding(self.0) }
        fn name_values(self) { ffi::pw_polly_name_values(self.0) }
        fn run_passes(self, pipeline: &str) {
            assert!(ffi::pw_polly_run_passes(self.0, PwStr::new(pipeline)), "bad pipeline {pipeline}")
        }
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    pub fn is_call(self) -> bool {
        matches!(self.opcode(), Some(Opcode::LLVMCall | Opcode::LLVMInvoke | Opcode::LLVMCallBr))
    }

    pub fn insts(self) -> Vec<Val> {
        self.blocks().into_iter().flat_map(Blk::insts).collect()
    }

    /// The address that a load or store accesses.
    pub fn address(self) -> Option<Val> {
        match self.opcode()? {
            Opcode::LLVMLoad => Some(self.operand(0)),
            Opcode::LLVMStore => Some(self.operand(1)),
            _ => None,
        }
    }

    pub fn callee_name(self) -> Option<String> {
        self.callee().map(Val::name)
    }
}

impl Blk {
    calls! {
        fn insts(self) -> Vec<Val> {
            chain(LLVMGetFirstInstruction(self.0), LLVMGetNextInstruction).into_iter().map(Val).collect()
        }
        fn function(self) -> Val { Val(LLVMGetBasicBlockParent(self.0)) }
        fn as_value(self) -> Val { Val(LLVMBasicBlockAsValue(self.0)) }
        fn terminator(self) -> Val { Val(LLVMGetBasicBlockTerminator(self.0)) }
        fn successors(self) -> Vec<Blk> {
            let last = self.terminator().0;
            (0..LLVMGetNumSuccessors(last)).map(|at| Blk(LLVMGetSuccessor(last, at))).collect()
        }
    }
}

impl Ty {
    calls! {
        fn kind(self) -> TypeKind { LLVMGetTypeKind(self.0) }
        fn is_sized(self) -> bool { LLVMTypeIsSized(self.0) != 0 }
        /// The width of an integer type of at most 64 bits.
        fn int_bits(self) -> Option<u32> {
            let is_integer = self.kind() == TypeKind::LLVMIntegerTypeKind;
            is_integer.then(|| LLVMGetIntTypeWidth(self.0)).filter(|&bits| bits <= 64)
        }
        fn integer(self, value: i64) -> Val { Val(LLVMConstInt(self.0, value as u64, 1)) }
        fn poison(self) -> Val { Val(LLVMGetPoison(self.0)) }
        /// Of an array or vector.
        fn element(self) -> Ty { Ty(LLVMGetElementType(self.0)) }
        fn array_length(self) -> Option<u64> {
            (self.kind() == TypeKind::LLVMArrayTypeKind).then(|| LLVMGetArrayLength2(self.0))
        }
        fn contains_array(self) -> bool {
            let field = |at| Ty(LLVMStructGetTypeAtIndex(self.0, at));
            self.array_length().is_some()
                || (self.kind() == TypeKind::LLVMStructTypeKind
                    && (0..LLVMCountStructElementTypes(self.0)).any(|at| field(at).contains_array()))
        }
    }

    pub fn is_pointer(self) -> bool {
        self.kind() == TypeKind::LLVMPointerTypeKind
    }
}

/// Inserts instructions before a given one.
#[derive(Clone, Copy)]
pub struct Builder(Val);

const NO_NAME: &CStr = c"";

impl Builder {
    pub fn before(inst: Val) -> Self {
        Self(inst)
    }

    fn build<T>(self, build: impl FnOnce(LLVMBuilderRef) -> T) -> T {
        // SAFETY: a live handle, and a builder that is ours.
        unsafe {
            let builder = LLVMCreateBuilderInContext(self.0.context());
            LLVMPositionBuilderBefore(builder, self.0.0);
            let built = build(builder);
            LLVMDisposeBuilder(builder);
            built
        }
    }

    calls! {
        /// A value about which no analysis knows anything.
        fn opaque(self, ty: Ty) -> Val {
            Val(self.build(|b| LLVMBuildFreeze(b, ty.poison().0, NO_NAME.as_ptr())))
        }
        fn store(self, value: Val, address: Val) {
            self.build(|b| LLVMBuildStore(b, value.0, address.0));
        }
        fn binary(self, opcode: Opcode, left: Val, right: Val) -> Val {
            Val(self.build(|b| LLVMBuildBinOp(b, opcode, left.0, right.0, NO_NAME.as_ptr())))
        }
        /// The opposite of an integer comparison.
        fn negate(self, comparison: Val) -> Val {
            use LLVMIntPredicate::*;
            let opposite = match comparison.predicate() {
                LLVMIntEQ => LLVMIntNE,
                LLVMIntNE => LLVMIntEQ,
                LLVMIntUGT => LLVMIntULE,
                LLVMIntUGE => LLVMIntULT,
                LLVMIntULT => LLVMIntUGE,
                LLVMIntULE => LLVMIntUGT,
                LLVMIntSGT => LLVMIntSLE,
                LLVMIntSGE => LLVMIntSLT,
                LLVMIntSLT => LLVMIntSGE,
                LLVMIntSLE => LLVMIntSGT,
            };
            let [left, right] = [0, 1].map(|at| comparison.operand(at).0);
            Val(self.build(|b| LLVMBuildICmp(b, opposite, left, right, NO_NAME.as_ptr())))
        }
        /// Calls a function without parameters.
        fn call(self, function: Val) -> Val {
            let (ty, none) = (function.value_type().0, std::ptr::null_mut());
            Val(self.build(|b| LLVMBuildCall2(b, ty, function.0, none, 0, NO_NAME.as_ptr())))
        }
        fn return_poison(self, ty: Ty) {
            self.build(|b| match ty.kind() {
                TypeKind::LLVMVoidTypeKind => LLVMBuildRetVoid(b),
                _ => LLVMBuildRet(b, ty.poison().0),
            });
        }
        fn move_here(self, inst: Val) {
            LLVMInstructionRemoveFromParent(inst.0);
            self.build(|b| LLVMInsertIntoBuilder(b, inst.0))
        }
    }
}
