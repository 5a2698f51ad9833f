//! Builds the two plugins and the programs that they run on.

use std::{
    env,
    ffi::OsStr,
    fs,
    mem::MaybeUninit,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};

pub const LLVM: &str = env!("PASSWRIGHT_LLVM_MAJOR");
const PREFIX: &str = env!("PASSWRIGHT_LLVM_PREFIX");
pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// `tmp` in cargo's target folder.
pub const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");

#[derive(Clone, Copy)]
pub enum Side {
    Cpp,
    Rust,
}

pub struct Setup {
    plugins: [PathBuf; 2],
}

/// The standard output and error of a command that must succeed.
pub fn output(command: &mut Command) -> Result<(String, String)> {
    let done = command.output().with_context(|| format!("cannot start {command:?}"))?;
    let [out, errors] =
        [done.stdout, done.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    ensure!(done.status.success(), "{command:?} failed:\n{errors}");
    Ok((out, errors))
}

pub fn cpu_seconds(usage: &libc::rusage) -> f64 {
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    seconds(usage.ru_utime) + seconds(usage.ru_stime)
}

pub struct Cost {
    pub seconds: f64,
    pub megabytes: f64,
}

/// Runs the commands at once. They share one core, so other work disturbs them alike.
pub fn race<const N: usize>(commands: [Command; N]) -> Result<[Cost; N]> {
    let mut ids: Vec<libc::pid_t> = Vec::new();
    for mut command in commands {
        ids.push(command.spawn()?.id().try_into()?);
    }
    let mut succeeded = true;
    let costs = std::array::from_fn(|index| {
        let (mut status, mut usage) = (-1, MaybeUninit::<libc::rusage>::zeroed());
        // SAFETY: all zeros are a `rusage`, which the call overwrites.
        let usage = unsafe {
            libc::wait4(ids[index], &mut status, 0, usage.as_mut_ptr());
            usage.assume_init()
        };
        succeeded &= status == 0;
        Cost { seconds: cpu_seconds(&usage), megabytes: usage.ru_maxrss as f64 / 1024.0 }
    });
    ensure!(succeeded, "a timed command failed");
    Ok(costs)
}

pub fn on_one_core(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("taskset");
    command.args(["--cpu-list", "0"]).arg(program);
    command
}

/// The C files of a program from `scripts/program`.
pub fn sources(program: &str) -> Result<Vec<PathBuf>> {
    let folder = output(Command::new(Path::new(ROOT).join("scripts/program")).arg(program))?.0;
    let files = fs::read_dir(folder.trim())?.map(|entry| Ok(entry?.path()));
    let mut files: Vec<PathBuf> = files.collect::<Result<_>>()?;
    files.retain(|file| {
        file.extension() == Some("c".as_ref()) && !file.ends_with("wasm32-wasi-vfs.c")
    });
    files.sort();
    Ok(files)
}

pub fn tool(name: &str) -> Command {
    Command::new(Path::new(PREFIX).join("bin").join(name))
}

/// `cargo build --release`, into this workspace's target folder.
pub fn cargo_build() -> Command {
    cargo_build_in("release", &Path::new(SCRATCH).join(".."))
}

pub fn cargo_build_in(profile: &str, target: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "build",
        "--profile",
        profile,
        "--no-default-features",
        &format!("--features=llvm{LLVM}"),
    ]);
    cargo.arg("--target-dir").arg(target).current_dir(ROOT);
    cargo
}

/// The command that makes a plugin of one C++ file.
pub fn cpp_build(source: &Path, plugin: &Path) -> Result<Command> {
    let include = output(tool("llvm-config").arg("--includedir"))?.0;
    let compiler = env::var("CXX").unwrap_or_else(|_| "c++".to_owned());
    let mut compile = Command::new("env");
    compile.args(compiler.split_whitespace()).args(["-isystem", include.trim()]);
    compile.args(["-std=c++17", "-O2", "-DNDEBUG", "-fno-rtti", "-fPIC", "-shared"]);
    compile.arg(format!("-I{ROOT}/cpp-shim")).arg(source).arg("-o").arg(plugin);
    Ok(compile)
}

impl Setup {
    pub fn new() -> Result<Self> {
        eprintln!("building the two plugins");
        output(cargo_build().args(["--example", "ratios_plugin"]))?;
        let cpp = Path::new(SCRATCH).join("ratios-cpp.so");
        output(&mut cpp_build(&Path::new(ROOT).join("benches/ratios/plugin.cpp"), &cpp)?)?;
        Ok(Self {
            plugins: [cpp, Path::new(SCRATCH).join("../release/examples/libratios_plugin.so")],
        })
    }

    /// `opt` with the plugins of these sides, writing no module.
    pub fn opt(&self, sides: &[Side]) -> Command {
        let mut opt = tool("opt");
        for &side in sides {
            opt.arg("-load-pass-plugin").arg(&self.plugins[side as usize]);
        }
        opt.arg("-disable-output");
        opt
    }
}

pub const OPTIMIZED: &[&str] = &["-O2"];
pub const UNOPTIMIZED: &[&str] = &["-O2", "-Xclang", "-disable-llvm-passes"];

/// One module of a whole C program from `scripts/program`, compiled with these flags.
pub fn program(program: &str, flags: &[&str]) -> Result<PathBuf> {
    let module = Path::new(SCRATCH).join(format!("ratios-{program}{}.bc", flags.concat()));
    if module.exists() {
        return Ok(module);
    }
    eprintln!("compiling {program}");
    let work = tempfile::tempdir_in(SCRATCH)?;
    let mut parts: Vec<PathBuf> = Vec::new();
    for file in sources(program)? {
        let part = work.path().join(file.file_name().unwrap_or_default()).with_extension("bc");
        output(
            tool("clang").args(flags).args(["-c", "-emit-llvm"]).arg(file).arg("-o").arg(&part),
        )?;
        parts.push(part);
    }
    let linked = work.path().join("linked");
    output(tool("llvm-link").args(parts).arg("-o").arg(&linked))?;
    fs::rename(linked, &module)?;
    Ok(module)
}
