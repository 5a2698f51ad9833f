//! Runs passes on the module of a compiler that is written in Rust.

use std::{ffi::c_void, sync::Once};

use inkwell::targets::TargetMachine;

use crate::{Plugin, Result, ffi::pw_initialize_native_target, ir::Module, session::Session};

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

impl Plugin {
    /// Runs a pipeline, written as for `opt -passes=`, on a module that inkwell has built. It may
    /// name this plugin's passes and LLVM's, and the keeper watches it. Without a target machine,
    /// LLVM's cost models know nothing of the processor.
    ///
    /// An invalid module is refused. If a pass leaves invalid IR, the error shows that IR, and the
    /// module's code is discarded. As after inkwell's own `run_passes`, a pass may have freed any
    /// value, so look values up again. The program needs [`link_llvm!`](crate::link_llvm!) once.
    pub fn run_on(
        self,
        module: &inkwell::module::Module<'_>,
        pipeline: &str,
        target: Option<&TargetMachine>,
    ) -> Result<Outcome> {
        let target = target.map_or(std::ptr::null_mut(), TargetMachine::as_mut_ptr);
        // SAFETY: the module and the machine are borrowed for longer than the session lasts, and
        // the module is verified first.
        let session = unsafe {
            Module::from_raw(module.as_mut_ptr()).verify(None)?;
            Session::borrow(self, module.as_mut_ptr(), target.cast())?
        };
        // SAFETY: the module is valid, and the session has given out no handle or result.
        let changed = unsafe { session.run(pipeline) }?;
        Ok(Outcome { changed, warnings: session.diagnostics(false) })
    }
}
