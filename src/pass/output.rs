//! What a module pass needs in order to hand its module to something else.

use std::ptr::NonNull;

use inkwell::llvm_sys::target_machine::LLVMOpaqueTargetMachine;

use super::ModuleCx;
use crate::{
    Result,
    analysis::changes::Level,
    ffi::{self, *},
};

impl ModuleCx<'_> {
    /// The module as bitcode, with its facts. It keeps the order of each value's uses, so LLVM
    /// makes the same code of it as of this module.
    pub fn bitcode(&mut self) -> Result<Vec<u8>> {
        self.prepare_for_llvm()?;
        // SAFETY: the module is valid, and no scope is open in which it could be half edited.
        Ok(ffi::bytes(|out| unsafe { pw_module_write_exactly(self.run.module, out) }))
    }

    /// As [`bitcode`](Self::bitcode), with another name for the module's source file.
    pub fn bitcode_named(&mut self, source_file: &str) -> Result<Vec<u8>> {
        let (module, mut size) = (self.run.module, 0);
        // SAFETY: the module is alive, and both sides copy the name.
        let set = |name: &[u8]| unsafe {
            LLVMSetSourceFileName(module, name.as_ptr().cast(), name.len())
        };
        // SAFETY: as above.
        let own = unsafe {
            PwStr { data: LLVMGetSourceFileName(module, &mut size), size }.bytes().to_vec()
        };
        set(source_file.as_bytes());
        let bitcode = self.bitcode();
        set(&own);
        bitcode
    }

    /// Removes the locations that clang tracks for remarks, and that can change the optimizer's choices.
    /// A module with real debug info stays as it is.
    pub fn strip_locations(&mut self) -> Result<()> {
        self.prepare_for_llvm()?;
        // SAFETY: no handle or borrowed result exists outside a scope, and no result outlives the change.
        unsafe {
            self.module().definitions().into_iter().for_each(|it| self.run.release(it.raw()));
            if pw_module_strip_locations(self.run.module) {
                self.run.changes.borrow_mut().note(Level::Code);
            }
        }
        Ok(())
    }

    /// Removes the loop IDs that hold only locations. Of all that clang tracks without debug info, those are
    /// what changes the optimizer's choices.
    pub fn strip_loop_locations(&mut self) -> Result<()> {
        self.prepare_for_llvm()?;
        // SAFETY: the module is valid, and no analysis holds on to a loop ID.
        if unsafe { pw_module_strip_loop_locations(self.run.module) } {
            self.run.changes.borrow_mut().note(Level::Code);
        }
        Ok(())
    }

    /// The host's target machine, if it has one, for llvm-sys or a shim of your own. It stays the
    /// host's, and lives at least until this pass returns.
    pub fn raw_target_machine(&self) -> Option<NonNull<LLVMOpaqueTargetMachine>> {
        // SAFETY: the shim's host is alive.
        NonNull::new(unsafe { pw_host_target_machine(self.host.raw()) }.cast())
    }
}
