//! Finds the LLVM that the cargo feature names and compiles the C++ shim against it.

#[path = "build/llvm.rs"]
mod llvm;
#[path = "build/shim.rs"]
mod shim;
#[path = "build/test_link.rs"]
mod test_link;

use std::{env, path::PathBuf, process::ExitCode};

use llvm::Llvm;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    match build() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn build() -> Result<()> {
    let major = llvm::requested_major()?;
    println!("cargo::rustc-env=PASSWRIGHT_LLVM_MAJOR={major}");
    println!("cargo::metadata=include={}/include", env::var("CARGO_MANIFEST_DIR")?);
    println!("cargo::rustc-check-cfg=cfg(no_llvm, polly)");
    println!("cargo::rerun-if-env-changed=DOCS_RS");
    if env::var_os("DOCS_RS").is_some() {
        println!("cargo::rustc-env=PASSWRIGHT_LLVM_PREFIX=");
        return Ok(());
    }
    let Some(llvm) = Llvm::find(major)? else {
        // `cargo doc` needs no LLVM, and a build script cannot tell it from a build. So the crate
        // itself reports this, and a file that does not exist has cargo look again next time.
        let message = format!("passwright found no LLVM {major}. {}", llvm::advice(major));
        println!("cargo::rustc-env=PASSWRIGHT_NO_LLVM={message}");
        println!("cargo::rustc-cfg=no_llvm");
        println!("cargo::rustc-env=PASSWRIGHT_LLVM_PREFIX=");
        println!("cargo::rerun-if-changed=no-such-file");
        return Ok(());
    };
    println!("cargo::rustc-env=PASSWRIGHT_LLVM_PREFIX={}", llvm.ask("--prefix")?);
    // The workspace's tests that need Polly are marked as ignored without this.
    if PathBuf::from(llvm.ask("--includedir")?).join("polly/ScopInfo.h").exists() {
        println!("cargo::rustc-cfg=polly");
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    shim::link(shim_settings(&llvm)?, &out)?;
    test_link::write(&llvm, &out)
}

fn shim_settings(llvm: &Llvm) -> Result<cc::Build> {
    let mut build = cc::Build::new();
    // LLVM's inline functions make -O0 hardly quicker to compile than -Og.
    let level = if matches!(&*env::var("OPT_LEVEL")?, "0" | "1") { "g" } else { "2" };
    build.cpp(true).opt_level_str(level).debug(false).force_frame_pointer(false);
    if build.try_get_compiler()?.is_like_gnu() {
        // GCC would spend a quarter of its time collecting garbage, to save 0.3 GB.
        build.flag("--param=ggc-min-heapsize=2097152");
    }
    let (flags, include) = (cxx_flags(llvm)?, llvm.ask("--includedir")?);
    // A dependent with a shim of its own finds these in `DEP_PASSWRIGHT_SHIM_*`.
    println!("cargo::metadata=cxxflags={}", flags.join(" "));
    println!("cargo::metadata=llvm_include={include}");
    build.flags(&flags).flags(["-isystem", &include]);
    Ok(build)
}

fn cxx_flags(llvm: &Llvm) -> Result<Vec<String>> {
    // rustc's LLVM has no RTTI, and two plugins in one process must not share shim symbols.
    let mut flags =
        vec!["-std=c++17", "-fno-rtti", "-fno-exceptions", "-fvisibility-inlines-hidden"];
    let llvms = llvm.ask("--cxxflags")?;
    flags.extend(llvms.split_whitespace().filter(|flag| flag.starts_with("-D")));
    flags.extend((llvm.ask("--assertion-mode")? == "OFF").then_some("-DNDEBUG"));
    Ok(flags.into_iter().map(String::from).collect())
}
