//! Writes `libpasswright_llvm.so`, which test binaries link to get libLLVM. Plugins never do.
//!
//! A library cannot give its dependents an rpath, and libLLVM may be off the loader's path. So
//! this is a linker script that first names a stub whose soname is libLLVM's full path: the
//! binary then records that path, and the loader needs no search.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{Llvm, Result};

pub fn write(llvm: &Llvm, out: &Path) -> Result<()> {
    // An LLVM without a shared library can still build plugins.
    let Ok(libraries) = llvm.ask("--libfiles") else { return Ok(()) };
    let library = PathBuf::from(libraries);
    if !library.is_file() {
        return Ok(());
    }
    let mut inputs: Vec<PathBuf> = Vec::new();
    // conda-forge's LLVM needs the newer C++ runtime that comes with it.
    let runtime = library.with_file_name("libstdc++.so.6");
    if runtime.is_file() {
        inputs.extend([stub(out, "_Znwm", &runtime)?, runtime]);
    }
    inputs.extend([stub(out, "LLVMGetVersion", &library)?, library]);
    let quoted: Vec<String> = inputs.iter().map(|path| format!("\"{}\"", path.display())).collect();
    fs::write(out.join("libpasswright_llvm.so"), format!("INPUT({})\n", quoted.join(" ")))?;
    Ok(())
}

/// The stub defines one `symbol` that every test uses, or the linker would drop it as unneeded.
fn stub(out: &Path, symbol: &str, library: &Path) -> Result<PathBuf> {
    let (source, stub) = (out.join(format!("{symbol}.c")), out.join(format!("{symbol}.so")));
    fs::write(&source, format!("void {symbol}(void) {{}}\n"))?;
    let mut command = cc::Build::new().try_get_compiler()?.to_command();
    command.args(["-shared", "-nostdlib", "-Xlinker", "-soname", "-Xlinker"]).arg(library);
    if !command.arg(source).arg("-o").arg(&stub).status()?.success() {
        return Err(format!("{command:?} failed").into());
    }
    Ok(stub)
}
