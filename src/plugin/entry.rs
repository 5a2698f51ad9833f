//! The functions that [`plugin!`](crate::plugin!) calls. They are not meant for direct use.

use std::ffi::{c_char, c_uint, c_void};

use super::{Plugin, attach};
use crate::{LLVM_MAJOR, ffi::*};

/// An `llvm::PassBuilder&`. Only LLVM can make one, which is what keeps [`register`] safe.
#[repr(transparent)]
pub struct PassBuilderRef(*mut PwPassBuilder);

/// `llvm::PassPluginLibraryInfo`, as far as all supported versions share it, and 22's last field.
#[repr(C)]
pub struct Info {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: extern "C" fn(PassBuilderRef),
    #[cfg(feature = "llvm22")]
    pre_codegen: usize,
}

/// LLVM checks only the version of its plugin interface, which most releases share.
fn host_major() -> Option<u32> {
    // SAFETY: where the symbol exists, it is `void LLVMGetVersion(unsigned*, unsigned*, unsigned*)`.
    unsafe {
        let symbol = libc::dlsym(libc::RTLD_DEFAULT, c"LLVMGetVersion".as_ptr());
        type GetVersion = unsafe extern "C" fn(*mut c_uint, *mut c_uint, *mut c_uint);
        let get_version = std::mem::transmute::<*mut c_void, Option<GetVersion>>(symbol)?;
        let [mut major, mut minor, mut patch]: [c_uint; 3] = [0; 3];
        get_version(&mut major, &mut minor, &mut patch);
        Some(major)
    }
}

pub(super) fn has_our_llvm() -> bool {
    host_major() == Some(LLVM_MAJOR)
}

/// Describes the plugin to LLVM. `name` and `version` must end in a zero byte.
pub fn info(
    plugin: &Plugin,
    name: &'static str,
    version: &'static str,
    register: extern "C" fn(PassBuilderRef),
) -> Info {
    if let Some(host) = host_major().filter(|&host| host != LLVM_MAJOR) {
        fatal(&format!(
            "plugin `{}` was built for LLVM {LLVM_MAJOR}, but this tool has LLVM {host}; \
             build it with the cargo feature `llvm{host}`",
            plugin.name
        ));
    }
    Info {
        // SAFETY: it returns a constant.
        api_version: unsafe { pw_plugin_api_version() },
        name: name.as_ptr().cast(),
        version: version.as_ptr().cast(),
        register,
        #[cfg(feature = "llvm22")]
        pre_codegen: 0,
    }
}

/// Adds the plugin to a `PassBuilder`.
pub fn register(plugin: &Plugin, builder: PassBuilderRef) {
    // SAFETY: only LLVM makes a `PassBuilderRef`, from one that is alive.
    guard_or_exit(|| unsafe { attach(plugin, builder.0, false) });
}

/// Adds `-pw-run` to the host's options.
pub extern "C" fn add_options() {
    if has_our_llvm() {
        // SAFETY: the host has the LLVM whose option classes the shim was compiled with.
        unsafe { pw_option_register() }
    }
}
