//! A private copy of the user's module, to be reshaped for Polly.

mod flow;
mod ir;
mod library;

use std::ffi::CStr;

pub(super) use flow::Flow;
use inkwell::llvm_sys::{
    bit_reader::LLVMParseBitcodeInContext2, bit_writer::LLVMWriteBitcodeToMemoryBuffer, core::*,
    debuginfo::LLVMStripModuleDebugInfo, prelude::*, target::*,
};
pub(super) use ir::{Blk, Builder, FUNCTION, Opcode, RETURN, Ty, TypeKind, Val, non_null};
pub(super) use library::{Library, is_in_c_library};
use rustc_hash::FxHashMap;

use super::{Error, Result, Site, site::Origins};
use crate::ir::Module;

/// The metadata that leads an instruction, and each copy of it, back to the user's.
const TAG: &str = "pw.scop.origin";

/// Words that isl does not accept as names.
const ISL_KEYWORDS: [&str; 18] = [
    "and", "or", "not", "implies", "exists", "min", "max", "rat", "true", "false", "ceild",
    "floord", "mod", "ceil", "floor", "infty", "infinity", "nan",
];

/// Makes `name` an isl identifier that differs from those of dimensions, such as `i0`.
pub(super) fn identifier(name: &str) -> String {
    let clean = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let is_dimension = clean.len() > 1
        && clean.starts_with(['a', 'i', 'p'])
        && clean[1..].bytes().all(|byte| byte.is_ascii_digit());
    match clean {
        _ if !clean.starts_with(|c: char| !c.is_ascii_digit()) => format!("_{clean}"),
        _ if is_dimension || ISL_KEYWORDS.contains(&&*clean.to_lowercase()) => clean + "_",
        _ => clean,
    }
}

/// The copy has a context of its own, since even an unused metadata kind would show in the
/// user's bitcode.
pub(super) struct Draft<'ir> {
    context: LLVMContextRef,
    module: LLVMModuleRef,
    tag: u32,
    origins: Origins<'ir>,
}

impl<'ir> Draft<'ir> {
    pub fn of(user: Module<'ir>) -> Result<Self> {
        super::require_polly()?;
        // SAFETY: writing only reads the user's module, and parsing only borrows the buffer.
        let mut draft = unsafe {
            let context = LLVMContextCreate();
            let tag = LLVMGetMDKindIDInContext(context, TAG.as_ptr().cast(), TAG.len() as u32);
            let module = std::ptr::null_mut();
            let mut draft = Self { context, module, tag, origins: Origins::of(user) };
            let bitcode = LLVMWriteBitcodeToMemoryBuffer(user.raw());
            let failed = LLVMParseBitcodeInContext2(context, bitcode, &mut draft.module);
            LLVMDisposeMemoryBuffer(bitcode);
            if failed != 0 {
                return Err(Error::Copy);
            }
            draft
        };
        let insts = draft.definitions().into_iter().flat_map(Val::insts);
        let insts: Vec<Val> = insts.filter(|inst| !inst.is_debug_intrinsic()).collect();
        if insts.len() != draft.origins.len() {
            return Err(Error::Copy);
        }
        insts.into_iter().enumerate().for_each(|(origin, inst)| draft.set_tag(inst, origin));
        draft.definitions().into_iter().for_each(|function| draft.promote(function));
        Ok(draft)
    }

    /// Turns variables into SSA values that keep their names.
    fn promote(&mut self, function: Val) {
        function.remove_attribute("optnone");
        for inst in function.insts() {
            if inst.callee_name().as_deref() == Some("posix_memalign") {
                self.return_allocation(inst);
            } else if inst.is(Opcode::LLVMStore) && inst.operand(1).is(Opcode::LLVMAlloca) {
                let (value, name) = (inst.operand(0), inst.operand(1).name());
                if value.is_call() && !name.is_empty() && name != "retval" {
                    inst.operand(1).set_name("");
                    value.set_name(&name);
                }
            }
        }
        function.run_passes("mem2reg");
    }

    /// Makes `posix_memalign(&p, ...)` into `p = malloc()`, so that `p` does not escape.
    fn return_allocation(&self, call: Val) {
        let ([target, _, _], Some(_)) = (&call.arguments()[..], call.ty().int_bits()) else {
            return;
        };
        if call.is(Opcode::LLVMCall) && target.ty().is_pointer() && !call.called().is_defined() {
            let memory = Builder::before(call).call(self.declare(library::ALLOCATE, target.ty()));
            self.tag(call).into_iter().for_each(|tag| self.set_tag(memory, tag));
            Builder::before(call).store(memory, *target);
            call.replace_with(call.ty().integer(0));
            call.erase();
        }
    }

    /// Names values after source variables, and drops the debug info that told their names.
    pub fn settle_names(&self) {
        for function in self.definitions() {
            function.name_values();
            for (at, param) in function.params().into_iter().enumerate() {
                if param.name().is_empty() {
                    param.set_name(&format!("arg{at}"));
                }
            }
            for inst in function.insts().into_iter().filter(|inst| inst.name().is_empty()) {
                if inst.is(Opcode::LLVMAlloca) {
                    inst.set_name("local");
                } else if Library::of_call(inst) == Some(Library::Allocates) {
                    inst.set_name("heap");
                }
            }
        }
        // SAFETY: the module is ours.
        unsafe { LLVMStripModuleDebugInfo(self.module) };
    }

    pub fn functions(&self) -> Vec<Val> {
        // SAFETY: the module is ours.
        let first = unsafe { LLVMGetFirstFunction(self.module) };
        ir::chain(first, LLVMGetNextFunction).into_iter().map(Val).collect()
    }

    pub fn definitions(&self) -> Vec<Val> {
        self.functions().into_iter().filter(|function| function.is_defined()).collect()
    }

    pub fn variables(&self) -> Vec<Val> {
        // SAFETY: the module is ours.
        let first = unsafe { LLVMGetFirstGlobal(self.module) };
        ir::chain(first, LLVMGetNextGlobal).into_iter().map(Val).collect()
    }

    pub fn byte(&self) -> Ty {
        // SAFETY: the context is ours.
        Ty(unsafe { LLVMInt8TypeInContext(self.context) })
    }

    /// A function without parameters, whose effects are unknown.
    pub fn declare(&self, name: &CStr, result: Ty) -> Val {
        // SAFETY: the module is ours, and the type is of its context.
        unsafe {
            non_null(LLVMGetNamedFunction(self.module, name.as_ptr())).unwrap_or_else(|| {
                let ty = LLVMFunctionType(result.0, std::ptr::null_mut(), 0, 0);
                Val(LLVMAddFunction(self.module, name.as_ptr(), ty))
            })
        }
    }

    pub fn add_variable(&self) -> Val {
        // SAFETY: the module is ours.
        Val(unsafe { LLVMAddGlobal(self.module, self.byte().0, c"pw.probe".as_ptr()) })
    }

    /// The distance between neighbours in an array of `ty`, and the bytes that a store writes.
    pub fn sizes(&self, ty: Ty) -> Option<(u64, u64)> {
        let is_fixed = ty.is_sized() && ty.kind() != TypeKind::LLVMScalableVectorTypeKind;
        // SAFETY: the module is ours, and the type has a size.
        is_fixed.then(|| unsafe {
            let layout = LLVMGetModuleDataLayout(self.module);
            (LLVMABISizeOfType(layout, ty.0), LLVMStoreSizeOfType(layout, ty.0))
        })
    }

    fn set_tag(&self, inst: Val, tag: usize) {
        // SAFETY: the instruction and the node are of our context.
        unsafe {
            let number = LLVMConstInt(LLVMInt64TypeInContext(self.context), tag as u64, 0);
            let node = LLVMMDNodeInContext2(self.context, &mut LLVMValueAsMetadata(number), 1);
            LLVMSetMetadata(inst.0, self.tag, LLVMMetadataAsValue(self.context, node));
        }
    }

    /// A number that an instruction shares with its copies. Those that passes made have none.
    pub fn tag(&self, inst: Val) -> Option<usize> {
        // SAFETY: the handle is a live instruction.
        let node = non_null(unsafe { LLVMGetMetadata(inst.0, self.tag) })?;
        node.operand(0).as_integer().map(|tag| tag as usize)
    }

    /// Tells `inst` apart from the other copies of its origin.
    pub fn retag(&mut self, inst: Val) {
        let tag = self.origins.repeat(self.tag(inst));
        self.set_tag(inst, tag);
    }

    pub fn site(&self, tag: Option<usize>) -> Option<Site> {
        self.origins.site(tag?)
    }

    /// Keeps LLVM's passes from adding, merging or removing the accesses of `function`. Returns
    /// whether each was volatile before, by tag.
    pub fn pin_accesses(&self, function: Val) -> FxHashMap<Option<usize>, bool> {
        let accesses = function.insts().into_iter().filter(|inst| inst.address().is_some());
        let pin = |access: Val| {
            let before = access.is_volatile();
            access.set_volatile(true);
            (self.tag(access), before)
        };
        accesses.map(pin).collect()
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        // SAFETY: the context is ours, and takes its modules with it.
        unsafe { LLVMContextDispose(self.context) }
    }
}

/// Gives the control flow of `function` the form in which Polly recognizes the most.
pub(super) fn tidy(function: Val) {
    function.run_passes("instsimplify,simplifycfg,instsimplify,simplifycfg");
    // Polly understands neither `!`, nor the freezes and selects that SimplifyCFG makes of `&&`.
    for inst in function.insts() {
        let plain = if inst.is(Opcode::LLVMFreeze) && !inst.operand(0).is_constant() {
            inst.operand(0)
        } else if inst.is(Opcode::LLVMXor)
            && inst.operand(0).is(Opcode::LLVMICmp)
            && inst.operand(1).as_integer() == Some(-1)
        {
            Builder::before(inst).negate(inst.operand(0))
        } else if inst.is(Opcode::LLVMSelect) && inst.ty().int_bits() == Some(1) {
            let [condition, yes, no] = [0, 1, 2].map(|at| inst.operand(at));
            match (yes.as_integer(), no.as_integer()) {
                (_, Some(0)) => Builder::before(inst).binary(Opcode::LLVMAnd, condition, yes),
                (Some(-1), _) => Builder::before(inst).binary(Opcode::LLVMOr, condition, no),
                _ => continue,
            }
        } else {
            continue;
        };
        inst.replace_with(plain);
        inst.erase();
    }
}
