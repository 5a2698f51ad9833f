//! `passwright-clang-scan-deps`, with which CMake finds the C++ modules of each file.
//!
//! The scanner never runs the compiler that a command names, so it must get the line that the wrapper would give clang.

use std::{
    ffi::OsString,
    process::{Command, ExitCode},
};

use anyhow::{Context, Result};

use crate::{Installation, process::become_, response_files::Line, wrapper::clang_for};

pub(crate) fn run(
    mut given: impl Iterator<Item = OsString>,
    installation: &Installation,
) -> Result<ExitCode> {
    let program = installation.tool("clang-scan-deps").ok().with_context(|| {
        format!(
            "`{}` has no clang-scan-deps. Install the package `clang-tools-{}`, or give CMake \
             `-DCMAKE_CXX_SCAN_FOR_MODULES=OFF`",
            installation.llvm.display(),
            installation.major
        )
    })?;
    let mut scanner = Command::new(program);
    scanner.args(given.by_ref().take_while(|word| word != "--"));
    if let Some(wrapper) = given.next() {
        scanner.arg("--").arg(clang_for(&wrapper, installation)?);
        scanner.args(Line::read(given)?.arguments);
    }
    Err(become_(scanner.env("CPATH", installation.include_path()?)))
}
