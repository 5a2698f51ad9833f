//! The rows that time whole processes.

use std::{fs, mem::MaybeUninit, path::Path, process::Command};

use anyhow::Result;

use crate::{ROUNDS, Round, setup::*};

type Measure = fn(&Setup) -> Result<Vec<Round>>;

pub const ROWS: [(&str, Measure); 2] = [("empty", empty), ("rebuild", rebuild)];

/// The CPU time of a command and all that it starts, in nanoseconds.
fn time(command: &mut Command) -> Result<f64> {
    let spent = || {
        let mut usage = MaybeUninit::<libc::rusage>::zeroed();
        // SAFETY: all zeros are a `rusage`, which the call overwrites.
        let usage = unsafe {
            libc::getrusage(libc::RUSAGE_CHILDREN, usage.as_mut_ptr());
            usage.assume_init()
        };
        cpu_seconds(&usage) * 1e9
    };
    let before = spent();
    output(command)?;
    Ok(spent() - before)
}

/// `opt` with one plugin, whose pass does nothing to 10,000 functions.
fn empty(setup: &Setup) -> Result<Vec<Round>> {
    let work = tempfile::tempdir_in(SCRATCH)?;
    let (text, module) = (work.path().join("many.ll"), work.path().join("many.bc"));
    let define =
        |n: u32| format!("define i32 @f{n}(i32 %x) {{ %y = add i32 %x, {n} ret i32 %y }}\n");
    fs::write(&text, (0..10_000).map(define).collect::<String>())?;
    output(tool("opt").arg(&text).arg("-o").arg(&module))?;
    let run = |side: Side, passes: &str| time(setup.opt(&[side]).arg(&module).arg(passes));
    let round = |_| {
        let cpp = run(Side::Cpp, "-passes=cpp-empty")?;
        Ok(Round { cpp, rust: run(Side::Rust, "-passes=rust-empty")? })
    };
    (0..ROUNDS).map(round).collect()
}

/// An optimized build of the template and of `hello.cpp`, each after a change to one line.
fn rebuild(_: &Setup) -> Result<Vec<Round>> {
    let work = tempfile::tempdir_in(SCRATCH)?;
    let path = |name: &str| work.path().join(name);
    let read = |file: &str| fs::read_to_string(Path::new(ROOT).join(file));
    let manifest = read("template/Cargo.toml")?.replace("\"..\"", &format!("{ROOT:?}"));
    fs::write(path("Cargo.toml"), manifest + "[workspace]\n")?;
    fs::write(path("Cargo.lock"), read("Cargo.lock")?)?;
    fs::create_dir(path("src"))?;
    let build_rust = |name: &str| {
        fs::write(path("src/lib.rs"), read("template/src/lib.rs")?.replace("\"my-plugin\"", name))?;
        time(cargo_build().arg("--manifest-path").arg(path("Cargo.toml")))
    };
    build_rust("\"first\"")?;
    let round = |number: u32| {
        let name = format!("\"edit-{number}\"");
        let source = read("benches/ratios/hello.cpp")?.replace("\"my-plugin\"", &name);
        fs::write(path("hello.cpp"), source)?;
        // A miss in ccache would add to the time of C++.
        let mut compile = cpp_build(&path("hello.cpp"), &path("hello.so"))?;
        let cpp = time(compile.env("CCACHE_DISABLE", "1"))?;
        Ok(Round { cpp, rust: build_rust(&name)? })
    };
    (0..5).map(round).collect()
}
