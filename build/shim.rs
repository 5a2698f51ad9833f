//! Compiles the C++ shim, or takes the object that `./x install` has put beside its sources.
//!
//! An object is named by a hash of all that decides what the compiler makes. So a build finds only
//! the object that it would make itself, and compiles the shim if anything differs.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
};

use crate::Result;

/// A relative path keeps the crate's place out of the hash, and out of a compiler cache's key.
const SOURCE: &str = "cpp-shim/shim.cpp";

/// `scripts/install` copies the folder of this name from `OUT_DIR` to the installed crate.
const OBJECTS: &str = "compiled-shim";

/// Gives cargo the shim as `build` compiles it.
pub fn link(mut build: cc::Build, out: &Path) -> Result<()> {
    println!("cargo::rerun-if-changed=cpp-shim");
    let named = hash(&build).map(|hash| Path::new(OBJECTS).join(format!("{hash:016x}.o")));
    let object = match &named {
        Some(installed) if installed.is_file() => fs::canonicalize(installed)?,
        _ => compile(build.clone())?,
    };
    _ = fs::remove_dir_all(out.join(OBJECTS));
    fs::create_dir(out.join(OBJECTS))?;
    if let Some(named) = named {
        fs::copy(&object, out.join(named))?;
    }
    Ok(build.object(object).try_compile("passwright_shim")?)
}

fn compile(mut build: cc::Build) -> Result<PathBuf> {
    Ok(build.file(SOURCE).try_compile_intermediates()?.pop().ok_or("the shim gave no object")?)
}

/// It is `None` if the compiler fails, and compiling then shows why.
fn hash(build: &cc::Build) -> Option<u64> {
    let compiler = build.try_get_compiler().ok()?;
    let mut hasher = DefaultHasher::new();
    (std::env::var("TARGET").ok()?, compiler.args()).hash(&mut hasher);
    // The preprocessor's output has the path and text of each header, whether it is ours, LLVM's or
    // the system's. `-dD` adds the macros, which show what `-march=native` means here.
    for arguments in [&["--version"][..], &["-E", "-dD", SOURCE]] {
        let output = compiler.to_command().args(arguments).env("LC_ALL", "C").output().ok()?;
        output.status.success().then_some(output.stdout)?.hash(&mut hasher);
    }
    Some(hasher.finish())
}
