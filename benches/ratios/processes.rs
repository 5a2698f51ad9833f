//! The rows that time whole processes.

use std::{
    fs,
    mem::MaybeUninit,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;

use crate::{ROUNDS, Round, setup::*};

type Measure = fn() -> Result<Vec<Round>>;

pub const ROWS: [(&str, Measure); 4] = [
    ("empty", empty),
    ("cold-build", cold_build),
    ("rebuild", || rebuild("release")),
    ("debug-rebuild", || rebuild("dev")),
];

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
fn empty() -> Result<Vec<Round>> {
    let setup = Setup::new()?;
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

/// Copies of the template and of `hello.cpp`, outside this workspace and its profiles.
struct Hello(tempfile::TempDir);

impl Hello {
    fn new() -> Result<Self> {
        let hello = Self(tempfile::tempdir_in(SCRATCH)?);
        fs::create_dir(hello.path("src"))?;
        hello.copy("Cargo.lock", "Cargo.lock", |text| text)?;
        hello.copy("template/Cargo.toml", "Cargo.toml", |text| {
            text.replace("\"..\"", &format!("{ROOT:?}")) + "[workspace]\n"
        })?;
        Ok(hello)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn copy(&self, from: &str, to: &str, edit: impl Fn(String) -> String) -> Result<()> {
        Ok(fs::write(self.path(to), edit(fs::read_to_string(Path::new(ROOT).join(from))?))?)
    }

    /// Changes one line of each plugin, and builds both without a compiler cache.
    fn build(&self, edit: u32, profile: &str, target: &Path) -> Result<Round> {
        let rename = |text: String| text.replace("\"my-plugin\"", &format!("\"edit-{edit}\""));
        self.copy("benches/ratios/hello.cpp", "hello.cpp", rename)?;
        self.copy("template/src/lib.rs", "src/lib.rs", rename)?;
        let mut cpp = cpp_build(&self.path("hello.cpp"), &self.path("hello.so"))?;
        let mut rust = cargo_build_in(profile, target);
        rust.arg("--manifest-path").arg(self.path("Cargo.toml"));
        let [cpp, rust] = [&mut cpp, &mut rust].map(|it| time(it.env("CCACHE_DISABLE", "1")));
        Ok(Round { cpp: cpp?, rust: rust? })
    }
}

/// A newcomer's first `cargo build` of the template.
fn cold_build() -> Result<Vec<Round>> {
    let round = |edit: u32| {
        let hello = Hello::new()?;
        hello.build(edit, "dev", &hello.path("target"))
    };
    (0..3).map(round).collect()
}

/// A build of the template after a change to one line.
fn rebuild(profile: &str) -> Result<Vec<Round>> {
    let (hello, target) = (Hello::new()?, Path::new(SCRATCH).join("rebuild"));
    hello.build(0, profile, &target)?;
    (1..=5).map(|edit| hello.build(edit, profile, &target)).collect()
}
