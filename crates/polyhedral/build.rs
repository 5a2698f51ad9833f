//! Compiles the shim for Polly, against the LLVM that passwright's build has found.

fn main() {
    println!("cargo::rerun-if-changed=cpp-shim");
    // passwright gives no flags where it compiles no shim itself, as for `cargo doc`.
    let Ok(flags) = std::env::var("DEP_PASSWRIGHT_SHIM_CXXFLAGS") else { return };
    let include =
        std::env::var("DEP_PASSWRIGHT_SHIM_LLVM_INCLUDE").expect("it comes with the flags");
    let mut build = cc::Build::new();
    // Less inlining would leave references to Polly that weak.h does not list.
    build.cpp(true).opt_level(2).debug(false).force_frame_pointer(false);
    build.flags(flags.split(' '));
    build.flags(["-isystem", &include, "-isystem", &format!("{include}/polly")]);
    build.file("cpp-shim/polly.cpp").compile("passwright_polly_shim");
}
