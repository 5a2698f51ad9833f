//! Runs passes on the module of a compiler that is written in Rust.

use std::{ffi::c_void, sync::Once};

use inkwell::{context::Context, module::Module as InkwellModule, targets::TargetMachine};

use crate::{
    Plugin, Result,
    error::require,
    ffi::{self, *},
    ir::Module,
    session::Session,
};

/// Registers each target that this LLVM has, so that inkwell can make a `TargetMachine` and write
/// machine code. It stands in for inkwell's `initialize_native` and `initialize_all`, which need C
/// wrappers that llvm-sys builds only when it links LLVM itself.
pub fn initialize_targets() {
    const TARGETS: &str = "AArch64 AMDGPU ARM AVR BPF Hexagon Lanai LoongArch M68k Mips MSP430 NVPTX \
        PowerPC RISCV Sparc SPIRV SystemZ VE WebAssembly X86 XCore Xtensa";
    static DONE: Once = Once::new();
    DONE.call_once(|| {
        // SAFETY: it has no preconditions, and afterwards no test registers the same target.
        unsafe { pw_initialize_native_target() };
        for target in TARGETS.split(' ') {
            for part in
                ["TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser", "Disassembler"]
            {
                let name = format!("LLVMInitialize{target}{part}\0");
                // SAFETY: the name is terminated, and LLVM's function of that name is a `void ()`.
                unsafe {
                    let found = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr().cast());
                    if !found.is_null() {
                        std::mem::transmute::<*mut c_void, extern "C" fn()>(found)();
                    }
                }
            }
        }
    });
}

/// What [`Plugin::run_on`] has to say of a pipeline that succeeded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// Whether a pass reported a change.
    pub changed: bool,
    /// The warnings, those about lost facts included, one on each line.
    pub warnings: String,
}

/// # Safety
/// The module must be valid, and the context must outlive the result.
unsafe fn copy_into<'a>(
    context: LLVMContextRef,
    module: &InkwellModule<'_>,
) -> Result<InkwellModule<'a>> {
    let mut copy: LLVMModuleRef = std::ptr::null_mut();
    // SAFETY: the caller promises this, and the bitcode outlives its reader.
    unsafe {
        let bitcode = ffi::bytes(|out| pw_module_write_exactly(module.as_mut_ptr(), out));
        let problem = ffi::text(|out| copy = pw_module_parse(context, PwStr::new(&bitcode), out));
        require!(!copy.is_null(), "cannot copy the module: {}", problem.trim_end());
        let name = module.get_name().to_bytes();
        LLVMSetModuleIdentifier(copy, name.as_ptr().cast(), name.len());
        Ok(InkwellModule::new(copy))
    }
}

impl Plugin {
    /// Runs a pipeline, written as for `opt -passes=`, on a module that inkwell has built. It may
    /// name this plugin's passes and LLVM's, and the keeper watches it. Without a target machine,
    /// LLVM's cost models know nothing of the processor.
    ///
    /// The passes work on a copy, which takes the place of the module's contents if all succeed. So
    /// look functions and globals up again afterwards. The inkwell values that you had stay valid,
    /// but they belong to the old code, which is kept until the context is dropped. Named
    /// struct types are made anew, with a number after their name.
    ///
    /// An invalid module is refused. The program needs [`link_llvm!`](crate::link_llvm!) once.
    pub fn run_on(
        self,
        module: &InkwellModule<'_>,
        pipeline: &str,
        target: Option<&TargetMachine>,
    ) -> Result<Outcome> {
        // SAFETY: the handle is last used before the module changes.
        let own = unsafe { Module::from_raw(module.as_mut_ptr()) };
        own.verify(None)?;
        require!(
            own.named_metadata("llvm.dbg.cu").is_empty()
                || own.flag("Debug Info Version").is_some(),
            "the module has debug info but no flag `Debug Info Version`, so LLVM would drop it"
        );
        // Constants and their use lists belong to the context, so the copy needs one of its own.
        let private = Context::create();
        // SAFETY: both modules are valid when they are copied, and nothing else holds a value of a copy.
        unsafe {
            let copy = copy_into(private.raw(), module)?;
            let outcome = self.run_unchecked(&copy, pipeline, target)?;
            let result = copy_into(module.get_context().raw(), &copy)?;
            pw_module_supersede(module.as_mut_ptr(), result.as_mut_ptr());
            Ok(outcome)
        }
    }

    /// As [`run_on`](Self::run_on), without the copy, for a context that outlives many modules. If a
    /// pass leaves invalid IR, the error shows that IR, and the module's code is discarded.
    ///
    /// # Safety
    /// A pass may free any value. Afterwards, use no inkwell value, block or builder position of this
    /// module that you got before.
    pub unsafe fn run_in_place(
        self,
        module: &InkwellModule<'_>,
        pipeline: &str,
        target: Option<&TargetMachine>,
    ) -> Result<Outcome> {
        // SAFETY: the handle ends with its statement, and the caller promises the rest.
        unsafe {
            Module::from_raw(module.as_mut_ptr()).verify(None)?;
            self.run_unchecked(module, pipeline, target)
        }
    }

    /// # Safety
    /// As for `run_in_place`, and the module must be valid.
    unsafe fn run_unchecked(
        self,
        module: &InkwellModule<'_>,
        pipeline: &str,
        target: Option<&TargetMachine>,
    ) -> Result<Outcome> {
        let target = target.map_or(std::ptr::null_mut(), TargetMachine::as_mut_ptr);
        // SAFETY: the module and the machine are borrowed for longer than the session lasts.
        let mut session = unsafe { Session::borrow(self, module.as_mut_ptr(), target.cast())? };
        Ok(Outcome { changed: session.run(pipeline)?, warnings: session.diagnostics(false) })
    }
}
