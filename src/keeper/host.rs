//! Tells LLVM's own passes from those of plugins.

use std::{
    ffi::{CStr, c_void},
    ops::Range,
    sync::LazyLock,
};

use crate::ffi::*;

/// The addresses of the host's own code: the program, LLVM, and the libraries of clang and rustc.
static HOST: LazyLock<Vec<Range<usize>>> = LazyLock::new(|| {
    unsafe extern "C" fn visit(file: *mut libc::dl_phdr_info, _: usize, found: *mut c_void) -> i32 {
        // SAFETY: the loader lends a whole description, and `found` is the list below.
        let (file, path, headers, found) = unsafe {
            let file = &*file;
            let headers = std::slice::from_raw_parts(file.dlpi_phdr, file.dlpi_phnum.into());
            (
                file,
                CStr::from_ptr(file.dlpi_name).to_string_lossy(),
                headers,
                &mut *found.cast::<Vec<Range<usize>>>(),
            )
        };
        let ranges = headers.iter().filter(|header| header.p_type == libc::PT_LOAD).map(|header| {
            let start = (file.dlpi_addr + header.p_vaddr) as usize;
            start..start + header.p_memsz as usize
        });
        // The program comes first.
        if found.is_empty()
            || ranges.clone().any(|range| range.contains(&(LLVMContextCreate as *const ()).addr()))
            || ["/libclang-cpp.", "/librustc_driver-"].iter().any(|library| path.contains(library))
        {
            found.extend(ranges);
        }
        0
    }
    let mut found: Vec<Range<usize>> = Vec::new();
    // SAFETY: the list outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut found).cast()) };
    found
});

/// A plugin may give its pass any name, so the name must also lie in the host's own code.
pub(super) fn is_in_host(name: &[u8]) -> bool {
    HOST.iter().any(|range| range.contains(&name.as_ptr().addr()))
}
