//! The back-end step of distributed ThinLTO, in which clang itself runs no plugin.
//!
//! clang only imports, opt optimizes with the plugins, and clang generates the code.

use std::{
    ffi::OsString,
    fs,
    process::{Command, ExitCode},
};

use anyhow::{Context, Result, ensure};

use crate::{
    Installation,
    clang_line::{ClangLine, is_bitcode},
    plugins::{Plugins, joined},
    process::{failure_of, run_tool},
};

pub(crate) fn compile(
    line: &ClangLine,
    plugins: &Plugins,
    installation: &Installation,
) -> Result<ExitCode> {
    let output = line.output.as_ref().context("a step with `-fthinlto-index` needs `-o`")?;
    let (clang, scratch) = (installation.tool("clang")?, tempfile::tempdir()?);
    let [imported, optimized] =
        ["a.bc.3.import.bc", "optimized.bc"].map(|name| scratch.path().join(name));
    // The step's dependency file and its own output are not made twice.
    let mut import = Command::new(&clang);
    import.args(&line.expanded).args([
        "-O0",
        "-Qunused-arguments",
        "-c",
        "-emit-llvm",
        "-save-temps=obj",
        "-o",
    ]);
    if let Some(status) = failure_of(import.arg(scratch.path().join("a.bc")))? {
        return Ok(status);
    }
    let is_input = |word: &OsString| word != output && is_bitcode(word);
    let mut options: Vec<OsString> =
        line.expanded.iter().filter(|word| !is_input(word)).cloned().collect();
    if !imported.exists() {
        // The link has no use for this module, and clang writes an empty object for it.
        return Ok(
            failure_of(Command::new(&clang).args(&line.expanded))?.unwrap_or(ExitCode::SUCCESS)
        );
    }
    let symbols = fs::read(&imported)?;
    let names = |name: &[u8]| symbols.windows(name.len()).any(|window| window == name);
    ensure!(
        !names(b"llvm.type.test")
            && !names(b"llvm.type.checked.load")
            && !names(b"llvm.public.type.test"),
        "distributed ThinLTO cannot run plugins with `-fwhole-program-vtables` or `-fsanitize=cfi`"
    );

    options.retain(|word| {
        !["-fthinlto-index=", "-flto"]
            .iter()
            .any(|it| word.as_encoded_bytes().starts_with(it.as_bytes()))
    });
    let generate = || {
        let mut generate = Command::new(&clang);
        generate.args(&options).args([
            "-Qunused-arguments",
            "-Xclang",
            "-disable-llvm-passes",
            "-x",
            "ir",
        ]);
        generate
    };
    let mut opt = Command::new(installation.tool("opt")?);
    opt.args(plugins.files.iter().map(|file| joined("-load-pass-plugin=", file)));
    opt.env(
        "PW_RUN",
        plugins.recorded_requests(|point| !point.starts_with("lto-"), ["", "addresses"]),
    );
    opt.args(opt_options(generate().arg(&imported))?).arg(&imported).arg("-o").arg(&optimized);
    match failure_of(&mut opt)? {
        Some(status) => Ok(status),
        None => Ok(failure_of(generate().arg(&optimized))?.unwrap_or(ExitCode::SUCCESS)),
    }
}

/// Gives opt the level and the target machine that clang's driver makes of the command line.
fn opt_options(generate: &mut Command) -> Result<Vec<String>> {
    let mut both = Command::new("sh");
    // The driver prints its jobs as errors.
    both.args(["-c", "exec \"$@\" -### 2>&1", "sh"])
        .arg(generate.get_program())
        .args(generate.get_args());
    let printed = String::from_utf8_lossy(&run_tool(&mut both)?).into_owned();
    let job = printed.lines().find(|line| line.contains("\"-cc1\"")).and_then(shlex::split);
    let job: Vec<String> = job.context("clang has no job for this step")?;
    let after = |option: &'static str| {
        job.windows(2).filter(move |pair| pair[0] == option).map(|pair| &*pair[1])
    };
    let (level, generator) = match job.iter().rev().find_map(|word| word.strip_prefix("-O")) {
        None | Some("0") => ("0", 0),
        Some("" | "1" | "g") => ("1", 1),
        Some(level @ ("2" | "s" | "z")) => (level, 2),
        Some(_) => ("3", 3),
    };
    let mut options =
        vec![format!("-passes=thinlto<O{level}>"), format!("-codegen-opt-level={generator}")];
    options.extend(after("-mrelocation-model").map(|model| format!("-relocation-model={model}")));
    options.extend(after("-target-cpu").map(|cpu| format!("-mcpu={cpu}")));
    options.extend(after("-target-feature").map(|feature| format!("-mattr={feature}")));
    options.extend(after("-target-abi").map(|abi| format!("-target-abi={abi}")));
    options.extend(after("-mllvm").map(String::from));
    let sections = ["-ffunction-sections", "-fdata-sections"]
        .into_iter()
        .filter(|it| job.iter().any(|word| word == it));
    options.extend(sections.map(|option| option.replacen("-f", "-", 1)));
    Ok(options)
}
