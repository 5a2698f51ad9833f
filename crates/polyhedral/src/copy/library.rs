//! What a function that the module only declares can do.

use std::ffi::CString;

use passwright::ir::{Function, Value};

use super::inspect::InspectValue;

/// This function stands in for an allocator that returns its memory through a pointer.
pub const ALLOCATE: &str = "pw.allocate";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Library {
    /// It returns fresh memory.
    Allocates,
    /// It takes pointers, but neither accesses what they point to nor keeps them.
    Inert,
    /// It reaches the program's memory only through the pointers that it is given.
    Plain,
    /// It may end the program in the normal way.
    Exits,
    Aborts,
    Throws,
    /// It may return twice, or to another place.
    Jumps,
    /// It is no part of the C or C++ library, and so may do anything.
    Unknown,
}

impl Library {
    pub fn of_call(value: Value<'_>) -> Option<Self> {
        value.call()?.called_function().filter(|callee| callee.is_declaration()).map(Self::of)
    }

    pub fn of(function: Function<'_>) -> Self {
        let name = function.name();
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        match &*name {
            "malloc" | "calloc" | "realloc" | "aligned_alloc" | "memalign" | "valloc"
            | ALLOCATE => Self::Allocates,
            "_Znwm" | "_Znam" | "_ZnwmSt11align_val_t" | "_ZnamSt11align_val_t" => Self::Allocates,
            "free" | "llvm.assume" => Self::Inert,
            "abort" | "__assert_fail" | "__stack_chk_fail" | "llvm.trap" | "llvm.ubsantrap"
            | "_ZSt9terminatev" => Self::Aborts,
            "exit" | "_exit" | "_Exit" | "quick_exit" | "err" | "errx" | "verr" | "verrx"
            | "error" | "error_at_line" | "raise" | "kill" | "pthread_exit" | "thrd_exit"
            | "syscall" | "execl" | "execle" | "execlp" | "execv" | "execve" | "execvp" => {
                Self::Exits
            }
            "fork"
            | "vfork"
            | "daemon"
            | "setcontext"
            | "swapcontext"
            | "dlopen"
            | "dlsym"
            | "llvm.eh.sjlj.longjmp" => Self::Jumps,
            _ if starts(&["_ZdlPv", "_ZdaPv", "llvm.lifetime.", "llvm.invariant."]) => Self::Inert,
            _ if starts(&["llvm.prefetch", "llvm.objectsize", "llvm.var.annotation"]) => {
                Self::Inert
            }
            _ if starts(&["__cxa_throw", "__cxa_rethrow"]) => Self::Throws,
            _ if starts(&["_ZSt"]) && name.contains("__throw_") => Self::Throws,
            _ if ["noreturn", "returns_twice"].iter().any(|a| function.has_attribute(a)) => {
                Self::Jumps
            }
            _ if starts(&["llvm.", "__cxa_", "__gxx_", "_ZSt", "_ZNS", "_ZNKS"]) => Self::Plain,
            // The compiler's runtime, and the part of the C library that is always linked statically.
            "__muldc3" | "__mulsc3" | "__divdc3" | "__divsc3" | "atexit" => Self::Plain,
            _ if is_in_c_library(&name) => Self::Plain,
            _ => Self::Unknown,
        }
    }
}

/// Asks the C library that the compiler itself runs on.
pub fn is_in_c_library(name: &str) -> bool {
    let Ok(name) = CString::new(name) else { return false };
    // SAFETY: the strings end in a NUL, no library is newly loaded, and the symbol is not used.
    unsafe {
        // A search of libm goes on into libc.
        let library = libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        if library.is_null() {
            return false;
        }
        let found = !libc::dlsym(library, name.as_ptr()).is_null();
        libc::dlclose(library);
        found
    }
}
