//! Compiles the plugin against the clang of the LLVM that passwright's build has found.

use std::{env::var, path::Path, process::ExitCode};

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=cpp-shim");
    // passwright gives no flags where it compiles no shim itself, as for `cargo doc`.
    let Ok(flags) = var("DEP_PASSWRIGHT_SHIM_CXXFLAGS") else { return ExitCode::SUCCESS };
    let include = var("DEP_PASSWRIGHT_SHIM_LLVM_INCLUDE").expect("it comes with the flags");
    if !Path::new(&include).join("clang/AST/Expr.h").exists() {
        eprintln!("error: `{include}` lacks clang's headers. `./x llvm` gets them.");
        return ExitCode::FAILURE;
    }
    let mut build = cc::Build::new();
    build.cpp(true).opt_level(1).debug(false).flags(flags.split(' ')).flags(["-isystem", &include]);
    // GCC finds a null `this` in clang's lazy pointers, on a path that is never taken.
    build.flag("-Wno-nonnull");
    // Nothing calls the plugin, so the linker would leave it out.
    build.link_lib_modifier("+whole-archive");
    build.file("cpp-shim/plugin.cpp").compile("passwright_frontend_shim");
    ExitCode::SUCCESS
}
