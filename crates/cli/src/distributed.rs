//! The back-end step of distributed ThinLTO, in which clang itself runs no plugin.
//!
//! clang only imports, opt optimizes with the plugins, and clang generates the code.

use std::{
    ffi::OsString,
    fs,
    path::Path,
    process::{Command, ExitCode},
};

use anyhow::{Context, Result, ensure};

use crate::{
    Installation,
    jobs::Job,
    plugins::{Plugins, is_for_lto, joined},
    process::failure_of,
};

pub(crate) const INDEX: &str = "-fthinlto-index=";

/// Does the `job` that clang's driver makes of the `words`.
pub(crate) fn compile(
    clang: &Path,
    words: &[OsString],
    job: &Job,
    plugins: &Plugins,
    installation: &Installation,
) -> Result<ExitCode> {
    let (input, scratch) = (job.arguments.last(), tempfile::tempdir()?);
    let output = job.values("-o").last().context("this step has no output")?;
    ensure!(
        !job.has("-fprofile-instrument=csllvm"),
        "distributed ThinLTO cannot run plugins with `-fcs-profile-generate`"
    );
    let [imported, optimized] =
        ["a.bc.3.import.bc", "optimized.bc"].map(|name| scratch.path().join(name));
    // The step's dependency file and its own output are not made twice.
    let mut import = Command::new(clang);
    import.args(words).args(["-O0", "-Qunused-arguments", "-c", "-emit-llvm", "-save-temps=obj"]);
    if let Some(status) = failure_of(import.arg("-o").arg(scratch.path().join("a.bc")))? {
        return Ok(status);
    }
    if !imported.exists() {
        // The link has no use for this module, and clang writes an empty object for it.
        return Ok(failure_of(Command::new(clang).args(words))?.unwrap_or(ExitCode::SUCCESS));
    }
    let symbols = fs::read(&imported)?;
    let names = |name: &[u8]| symbols.windows(name.len()).any(|window| window == name);
    ensure!(
        !names(b"llvm.type.test")
            && !names(b"llvm.type.checked.load")
            && !names(b"llvm.public.type.test"),
        "distributed ThinLTO cannot run plugins with `-fwhole-program-vtables` or `-fsanitize=cfi`"
    );

    let mut opt = Command::new(installation.tool("opt")?);
    opt.args(plugins.files.iter().map(|file| joined("-load-pass-plugin=", file)));
    opt.env("PW_RUN", plugins.recorded_requests(|point| !is_for_lto(point), "pw-emit"));
    opt.args(opt_options(job)).arg(&imported).arg("-o").arg(&optimized);
    if let Some(status) = failure_of(&mut opt)? {
        return Ok(status);
    }
    let mut generate = Command::new(clang);
    generate.args(["-Qunused-arguments", "-Xclang", "-disable-llvm-passes", "-o"]).arg(output);
    // An empty index is none.
    generate.args(words.iter().filter(|word| Some(*word) != input)).args([INDEX, "-fno-lto"]);
    Ok(failure_of(generate.args(["-x", "ir"]).arg(&optimized))?.unwrap_or(ExitCode::SUCCESS))
}

/// Gives opt the level, the tuning and the target machine that clang's own back end takes from the job.
fn opt_options(job: &Job) -> Vec<OsString> {
    // The functions' attributes tell `-Os` and `-Oz` from `-O2`.
    let level = match job.suffixes("-O").last().and_then(|it| it.to_str()) {
        None | Some("0") => 0,
        Some("" | "1" | "g") => 1,
        Some("2" | "s" | "z") => 2,
        Some(_) => 3,
    };
    let unrolls = job.has("-funroll-loops") || (level > 1 && !job.has("-fno-unroll-loops"));
    let mut options: Vec<OsString> = vec![
        format!("-passes=thinlto<O{level}>").into(),
        format!("-codegen-opt-level={level}").into(),
    ];
    let switches = [
        (!job.has("-vectorize-loops"), "-vectorize-loops=false"),
        (!job.has("-vectorize-slp"), "-vectorize-slp=false"),
        (!unrolls, "-disable-loop-unrolling"),
        (!unrolls, "-interleave-loops=false"),
        (job.has("-ffunction-sections"), "-function-sections"),
        (job.has("-fdata-sections"), "-data-sections"),
    ];
    options.extend(switches.into_iter().filter(|it| it.0).map(|it| it.1.into()));
    for (clangs, opts) in [
        ("-mrelocation-model", "-relocation-model="),
        ("-target-cpu", "-mcpu="),
        ("-target-feature", "-mattr="),
        ("-target-abi", "-target-abi="),
        ("-mllvm", ""),
    ] {
        options.extend(job.values(clangs).map(|value| joined(opts, value)));
    }
    for (clangs, kinds) in [
        (
            "-fprofile-instrument-use-path=",
            &["-pgo-kind=pgo-instr-use-pipeline", "-cspgo-kind=cspgo-instr-use-pipeline"][..],
        ),
        ("-fprofile-sample-use=", &["-pgo-kind=pgo-sample-use-pipeline"]),
    ] {
        if let Some(file) = job.suffixes(clangs).last() {
            options
                .extend(kinds.iter().map(OsString::from).chain([joined("-profile-file=", file)]));
        }
    }
    options
}
