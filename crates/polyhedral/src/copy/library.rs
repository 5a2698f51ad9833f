//! What a function that the module only declares can do.

use std::ffi::CString;

use passwright::ir::{Call, Function, Linkage, Value, ValueKind};

use super::{inspect::InspectValue, known};

/// This function stands in for an allocator that returns its memory through a pointer.
pub const ALLOCATE: &str = "pw.allocate";
/// This one gives the start of the array whose label the call has.
pub const LOCATE: &str = "pw.locate";
/// This one gives an integer of which nothing is known.
pub const ANY: &str = "pw.any";
/// This one takes a pointer and does nothing, which keeps LLVM from dissolving its variable.
pub const KEEP: &str = "pw.keep";
/// This one takes the number of a loop's iteration, and the bound that the source states for it.
pub const BOUND: &str = "pw.bound";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Library {
    /// It returns fresh memory.
    Allocates,
    /// It takes pointers, but neither accesses what they point to nor keeps them.
    Inert,
    /// It returns, and reaches the program only through the pointers that it is given.
    Plain,
    /// It may end the program with status 0.
    Exits,
    /// It ends the program with another status.
    Fails,
    Throws,
    /// It may return twice, or to another place.
    Jumps,
    /// It may do anything.
    Unknown,
}

/// Whether the function ends the program, with its first argument as the status.
pub fn is_ending(name: &str) -> bool {
    ["exit", "_exit", "_Exit", "quick_exit", "err", "errx", "verr", "verrx"].contains(&name)
}

/// Whether a program that ends with this status has failed. Its parent sees only the low byte.
pub fn is_failure(status: Value<'_>) -> bool {
    status.as_i64().is_some_and(|status| status & 0xff != 0)
}

impl Library {
    pub fn of_call(value: Value<'_>) -> Option<Self> {
        let call = value.call()?;
        if call.callee().kind() == ValueKind::InlineAsm {
            return Some(if is_plain_assembly(call) { Self::Plain } else { Self::Unknown });
        }
        let callee = call.called_function().filter(|callee| callee.is_declaration())?;
        let (library, status) = (Self::of(callee), call.arguments().first().copied());
        if library != Self::Exits {
            return Some(library);
        }
        let name = callee.name();
        let takes_status = is_ending(&name) || name.starts_with("error");
        Some(match status.filter(|_| takes_status) {
            Some(status) if is_failure(status) => Self::Fails,
            Some(status) if name.starts_with("error") && status.as_i64() == Some(0) => Self::Plain,
            _ => Self::Exits,
        })
    }

    pub fn of(function: Function<'_>) -> Self {
        let name = function.name();
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        match &*name {
            "malloc" | "calloc" | "realloc" | "aligned_alloc" | "memalign" | "valloc"
            | ALLOCATE => Self::Allocates,
            "_Znwm" | "_Znam" | "_ZnwmSt11align_val_t" | "_ZnamSt11align_val_t" => Self::Allocates,
            "_ZnwmRKSt9nothrow_t" | "_ZnamRKSt9nothrow_t" => Self::Allocates,
            "llvm.assume" | LOCATE | ANY | KEEP | BOUND => Self::Inert,
            "abort" | "__assert_fail" | "__stack_chk_fail" | "llvm.trap" | "llvm.ubsantrap"
            | "_ZSt9terminatev" | "__cxa_pure_virtual" => Self::Fails,
            "error" | "error_at_line" | "raise" | "kill" | "pthread_exit" | "thrd_exit" => {
                Self::Exits
            }
            "fork" | "vfork" | "daemon" | "setcontext" | "swapcontext" => Self::Jumps,
            name if is_ending(name) => Self::Exits,
            name if frees(name) => Self::Inert,
            _ if starts(&["llvm.lifetime.", "llvm.invariant.", "llvm.prefetch"]) => Self::Inert,
            _ if starts(&["llvm.objectsize", "llvm.var.annotation"]) => Self::Inert,
            _ if starts(&["__cxa_throw", "__cxa_rethrow"]) => Self::Throws,
            _ if starts(&["_ZSt"]) && name.contains("__throw_") => Self::Throws,
            _ if starts(&["_ZSt21__glibcxx_assert_fail"]) => Self::Fails,
            _ if function.has_attribute("returns_twice") || name.contains("longjmp") => Self::Jumps,
            _ if function.has_attribute("noreturn") => Self::Unknown,
            _ if starts(&["llvm."]) && function.has_attribute("willreturn") => Self::Plain,
            _ if starts(&["_Z"]) && known::is_cpp_function(&function.demangled_name()) => {
                Self::Plain
            }
            name if known::is_c_function(name) => Self::Plain,
            _ => Self::Unknown,
        }
    }

    /// Whether the code after a call always runs next, unless an exception is thrown.
    pub fn returns(self) -> bool {
        matches!(self, Self::Allocates | Self::Inert | Self::Plain)
    }
}

/// Whether the function ends the allocation that its first argument points to.
pub fn frees(name: &str) -> bool {
    name == "free" || name.starts_with("_ZdlPv") || name.starts_with("_ZdaPv")
}

/// Whether the compiler or a library may call this definition in place of code of the library's.
pub fn replaces_library(function: Function<'_>) -> bool {
    let name = function.name();
    let is_known =
        || Library::of(function).returns() || is_in_c_library(&name) || is_runtime_name(&name);
    // Code generation calls these by name, and so reaches even a static function.
    let is_visible = matches!(function.linkage(), Linkage::External | Linkage::Weak)
        || ["memcpy", "memmove", "memset", "fmod", "fmodf", "fmodl"].contains(&&*name);
    let is_startup = function.section().is_some_and(|it| it == ".init" || it == ".fini");
    !function.is_declaration() && (is_startup || is_visible && is_known())
}

/// The compiler's runtime has names such as `__muldi3` and `__aeabi_memcpy`.
fn is_runtime_name(name: &str) -> bool {
    name.starts_with("__") || name.starts_with("_Unwind_") || name.starts_with("_Zn")
}

fn is_plain_assembly(call: Call<'_>) -> bool {
    call.callee().to_string().split('"').nth(1).is_some_and(known::is_plain_assembly)
}

pub fn is_in_c_library(name: &str) -> bool {
    find_in_c_library(name).is_some()
}

/// A variable of the program may have the name of a function that it does not use, such as `y1`.
pub fn is_c_library_function(name: &str) -> bool {
    let is_variable = |address: *mut libc::c_void| {
        const SYMBOL_ENTRY: libc::c_int = 1;
        const OBJECT: u8 = 1;
        let mut entry: *mut libc::c_void = std::ptr::null_mut();
        // SAFETY: zeros are a valid `Dl_info`, and the entry is null or one of a loaded library.
        unsafe {
            libc::dladdr1(address, &mut std::mem::zeroed(), &mut entry, SYMBOL_ENTRY);
            entry.cast::<libc::Elf64_Sym>().as_ref().is_some_and(|it| it.st_info & 0xf == OBJECT)
        }
    };
    find_in_c_library(name).is_some_and(|address| !is_variable(address))
}

/// Asks the C library that the compiler itself runs on.
fn find_in_c_library(name: &str) -> Option<*mut libc::c_void> {
    let name = CString::new(name).ok()?;
    // SAFETY: the strings end in a NUL, no library is newly loaded, and the symbol is not used.
    unsafe {
        // A search of libm goes on into libc.
        let library = libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        if library.is_null() {
            return None;
        }
        let found = libc::dlsym(library, name.as_ptr());
        libc::dlclose(library);
        (!found.is_null()).then_some(found)
    }
}
