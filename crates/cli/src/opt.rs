//! `passwright opt`.

use std::{
    ffi::OsString,
    path::Path,
    process::{Command, ExitCode},
};

use anyhow::Result;

use crate::{
    Installation,
    plugins::{Plugins, joined},
    process::failure_of,
};

pub(crate) fn run(mut arguments: Vec<OsString>, installation: &Installation) -> Result<ExitCode> {
    let plugins = Plugins::take(&mut arguments, installation)?;
    let scratch = tempfile::tempdir()?;
    if let Some(index) = arguments.iter().position(is_source) {
        let (source, ir) = (arguments.remove(index), scratch.path().join("input.bc"));
        let mut takes_value = false;
        let is_clangs = |word: &mut OsString| {
            let is_value =
                std::mem::replace(&mut takes_value, ["-I", "-D", "-U"].iter().any(|it| word == it));
            let is_joined = ["-I", "-D", "-U", "-std="]
                .iter()
                .any(|it| word.as_encoded_bytes().starts_with(it.as_bytes()));
            is_value || is_joined || *word == "-g"
        };
        let mut clang = Command::new(installation.tool("clang")?);
        // Above -O0, clang marks no function `optnone`.
        clang.args([
            "-O2",
            "-Xclang",
            "-disable-llvm-passes",
            "-fno-discard-value-names",
            "-emit-llvm",
            "-c",
        ]);
        clang.arg(joined("-fplugin=", &plugins.front_end));
        clang.args(arguments.extract_if(.., is_clangs)).arg(source).arg("-o").arg(&ir);
        if let Some(status) = failure_of(clang.env("CPATH", installation.include_path()?))? {
            return Ok(status);
        }
        // Only a default pipeline would lower the annotations by itself.
        let lowered = scratch.path().join("lowered.bc");
        if let Some(status) = failure_of(
            opt(&plugins, installation)?.arg("-passes=pw-source").arg(ir).arg("-o").arg(&lowered),
        )? {
            return Ok(status);
        }
        arguments.push(lowered.into());
    }
    let failure = failure_of(
        opt(&plugins, installation)?.env("PW_RUN", plugins.requests(|_| false)).args(arguments),
    )?;
    Ok(failure.unwrap_or(ExitCode::SUCCESS))
}

fn opt(plugins: &Plugins, installation: &Installation) -> Result<Command> {
    let mut opt = Command::new(installation.tool("opt")?);
    opt.args(plugins.files.iter().map(|file| joined("-load-pass-plugin=", file)));
    Ok(opt)
}

fn is_source(word: &OsString) -> bool {
    let extension = Path::new(word).extension().and_then(|it| it.to_str());
    !word.as_encoded_bytes().starts_with(b"-")
        && matches!(extension, Some("c" | "i" | "C" | "cc" | "cp" | "cpp" | "cxx" | "c++" | "ii"))
}
