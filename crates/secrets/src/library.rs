//! What is known of intrinsics, of the C and C++ libraries, and of assembly.

use passwright::prelude::*;

/// What a call does, where it has no body to look at. Numbers are those of arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Known {
    /// It neither reads nor changes what the program computes.
    Nothing,
    /// It reads no memory of the program and stores no secret, but its time may depend on its arguments.
    Inert,
    /// It is empty assembly whose first `outputs` arguments are the addresses of outputs.
    Barrier {
        outputs: usize,
    },
    /// Its result depends on its arguments alone, and it runs no code that could branch.
    Pure,
    /// It returns a new object, whose size is the product of these arguments.
    Allocate(&'static [usize]),
    Reallocate,
    Copy {
        to: usize,
        from: usize,
        length: Option<usize>,
    },
    Fill {
        value: Option<usize>,
        length: usize,
    },
    /// It reads a vector through its first argument, perhaps only in part.
    LoadLanes,
    /// It writes its first argument through its second, perhaps only in part.
    StoreLanes,
    StartArguments,
    /// It goes through a pointer that is not known to point anywhere, at least so far.
    Unresolved,
    /// Its code cannot be seen.
    Unseen {
        writes: bool,
    },
}

fn intrinsic(call: Call<'_>, name: &str) -> Known {
    let is = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    if is(&["memcpy", "memmove"]) {
        Known::Copy { to: 0, from: 1, length: Some(2) }
    } else if is(&["memset"]) {
        Known::Fill { value: Some(1), length: 2 }
    } else if is(&["va_copy"]) {
        Known::Copy { to: 0, from: 1, length: None }
    } else if is(&["va_start"]) {
        Known::StartArguments
    } else if is(&["masked.load", "masked.gather", "masked.expandload", "load.relative"]) {
        Known::LoadLanes
    } else if is(&["masked.store", "masked.scatter", "masked.compressstore"]) {
        Known::StoreLanes
    } else if is(&[
        "lifetime",
        "dbg",
        "assume",
        "invariant",
        "stack",
        "va_end",
        "experimental.noalias",
    ]) || is(&["objectsize", "is.constant", "var.annotation", "fake.use"])
    {
        Known::Nothing
    } else if call.arguments().iter().any(|argument| argument.ty().is_pointer())
        && (call.reads_memory() || call.writes_memory())
        && !is(&["ptr.annotation", "launder"])
    {
        Known::Unseen { writes: call.writes_memory() }
    } else {
        Known::Pure
    }
}

/// Empty assembly only hides values from the optimizer.
fn barrier(callee: Value<'_>) -> Option<Known> {
    let text = (callee.kind() == ValueKind::InlineAsm).then(|| callee.to_string())?;
    let mut quoted = text.split('"').skip(1).step_by(2);
    let (code, constraints) = (quoted.next()?, quoted.next()?);
    let outputs = constraints.split(',').filter(|each| each.starts_with("=*")).count();
    code.trim().is_empty().then_some(Known::Barrier { outputs })
}

fn is_one_of(call: Call<'_>, names: &[&str]) -> bool {
    call.called_function().is_some_and(|callee| names.contains(&&*callee.name()))
}

/// Whether a call is done with the functions that it is given when it returns.
pub fn calls_back_at_once(call: Call<'_>) -> bool {
    is_one_of(call, &["qsort", "qsort_r", "bsearch", "pthread_once", "call_once"])
}

/// Whether a call does nothing with its pointers but to pass them to the function that it is given.
pub fn only_registers(call: Call<'_>) -> bool {
    is_one_of(call, &["__cxa_atexit", "__cxa_thread_atexit", "__aeabi_atexit"])
}

/// Whether a `longjmp` may make a call return again.
pub fn returns_twice(call: Call<'_>) -> bool {
    call.attribute(AttributePlace::Function, "returns_twice").is_some()
        || call.called_function().is_some_and(|callee| callee.has_attribute("returns_twice"))
        || call.intrinsic() == Some("llvm.eh.sjlj.setjmp")
}

/// `callee` is a declaration, or is `None` for assembly and for a pointer to unknown code.
pub fn known(call: Call<'_>, callee: Option<Function<'_>>) -> Known {
    let unseen = Known::Unseen { writes: call.writes_memory() };
    let Some(callee) = callee else {
        return barrier(call.callee()).unwrap_or(unseen);
    };
    if let Some(name) = callee.intrinsic() {
        return intrinsic(call, name.trim_start_matches("llvm."));
    }
    let name = callee.name();
    match (name.trim_start_matches("__").trim_end_matches("_chk"), call.arguments().len()) {
        ("malloc" | "valloc" | "cxa_allocate_exception", 1) => Known::Allocate(&[0]),
        (name, 1..) if name.starts_with("_Znw") || name.starts_with("_Zna") => {
            Known::Allocate(&[0])
        }
        ("calloc", 2) => Known::Allocate(&[0, 1]),
        ("aligned_alloc" | "memalign", 2) => Known::Allocate(&[1]),
        ("realloc", 2) => Known::Reallocate,
        ("free" | "mlock" | "munlock" | "madvise" | "mprotect" | "munmap", _) => Known::Inert,
        (name, _) if name.starts_with("_Zdl") || name.starts_with("_Zda") => Known::Inert,
        ("memcpy" | "memmove", 3..) => Known::Copy { to: 0, from: 1, length: Some(2) },
        ("bcopy", 3) => Known::Copy { to: 1, from: 0, length: Some(2) },
        ("memset" | "memset_explicit", 3..) => Known::Fill { value: Some(1), length: 2 },
        ("bzero" | "explicit_bzero", 2..) => Known::Fill { value: None, length: 1 },
        // These write a length that is given to them, and read nothing there.
        ("getrandom" | "getentropy" | "arc4random_buf" | "read" | "fread", _) => Known::Inert,
        // Unoptimized code lacks the attributes that say so.
        (
            "memcmp" | "bcmp" | "strcmp" | "strncmp" | "strlen" | "write" | "fwrite" | "printf",
            _,
        ) => Known::Unseen { writes: false },
        _ => unseen,
    }
}
