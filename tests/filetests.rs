//! Runs each file under `tests/filetests`, in the manner of LLVM's `lit`.
//!
//! Each file is a test of its own, named by its path. Each `RUN:` line is a bash command, with the
//! LLVM under test first on `PATH`. A trailing `\` continues it on the next `RUN:` line. A test with
//! `REQUIRES: llvm19 llvm22`, `REQUIRES: polly` or `REQUIRES: afl` is ignored unless one of those
//! words applies.
//!
//! | In a command | Stands for |
//! |---|---|
//! | `%s`, `%S`, `%t` | the file, its folder, and a path for scratch files |
//! | `%plugin`, `%example(NAME)` | the ready-made plugin, and one of `Cargo.toml`'s examples |
//! | `%frontend` | the plugin for clang's `-fplugin` |
//! | `%opt`, `%clang` | those tools with the ready-made plugin |

#[allow(dead_code, reason = "the suite uses the rest")]
#[path = "suite/support.rs"]
mod support;

use std::{
    fs,
    path::{Path, PathBuf},
    process::ExitCode,
};

use libtest_mimic::{Arguments, Failed, Trial};
use support::*;

/// The exit status with which `timeout` says that the time ran out.
const TIMED_OUT: i32 = 124;

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

fn directives<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| Some(line.split_once(name)?.1.trim()))
}

fn script(file: &Path, text: &str, scratch: &Scratch) -> String {
    let quoted = |path: &Path| format!("'{}'", path.display());
    let mut script = directives(text, " RUN: ").collect::<Vec<_>>().join("\n");
    assert!(!script.is_empty(), "{} has no RUN line", file.display());
    while let Some((before, rest)) = script.split_once("%example(") {
        let (name, after) = rest.split_once(')').unwrap();
        script = format!("{before}{}{after}", quoted(&example(name)));
    }
    script
        .replace("%opt", "opt -load-pass-plugin=%plugin")
        .replace("%clang", &format!("clang -fpass-plugin=%plugin -I'{ROOT}/include'"))
        .replace("%plugin", &quoted(&plugin()))
        .replace("%frontend", &quoted(&front_end()))
        .replace("%S", &quoted(file.parent().unwrap()))
        .replace("%s", &quoted(file))
        .replace("%t", &quoted(&scratch.path("t")))
}

fn run(file: &Path, text: &str) -> Result<(), Failed> {
    let (scratch, limit) = (Scratch::new(), number("PW_TIME_LIMIT", 120));
    // `timeout` ends the whole process group, and so every tool that the script has started.
    let done = tool("timeout")
        .env("FILECHECK_OPTS", "-dump-input=never")
        .args(["--kill-after=5", &limit.to_string(), "bash", "-euxo", "pipefail", "-c"])
        .arg(script(file, text, &scratch))
        .output()?;
    // The trace of the commands that passed says nothing.
    let trace = String::from_utf8_lossy(&done.stderr);
    let commands: Vec<usize> = trace.match_indices("\n+ ").map(|found| found.0).collect();
    let last = commands.iter().rev().nth(2).map_or(&*trace, |&start| &trace[start..]);
    match done.status.code() {
        Some(0) => Ok(()),
        Some(TIMED_OUT) => Err(format!("it took more than {limit} s:\n{last}").into()),
        _ => Err(last.into()),
    }
}

fn applies(requirement: &str) -> bool {
    match requirement.strip_prefix("llvm").map(str::parse::<u32>) {
        Some(Ok(major)) => major == passwright::LLVM_MAJOR,
        _ if requirement == "polly" => cfg!(polly),
        _ if requirement == "afl" => Path::new("/usr/lib/afl/afl-compiler-rt.o").exists(),
        _ => panic!("unknown requirement `{requirement}`"),
    }
}

fn main() -> ExitCode {
    let (tests, wanted) = (Path::new(ROOT).join("tests"), std::env::var("FILETEST"));
    let mut trials = Vec::new();
    for file in files(&tests.join("filetests")) {
        let name = file.strip_prefix(&tests).unwrap().display().to_string();
        if name.contains(wanted.as_deref().unwrap_or_default()) {
            let text = String::from_utf8_lossy(&fs::read(&file).unwrap()).into_owned();
            let runs =
                directives(&text, "REQUIRES: ").all(|any| any.split_whitespace().any(applies));
            trials.push(Trial::test(name, move || run(&file, &text)).with_ignored_flag(!runs));
        }
    }
    assert!(!trials.is_empty(), "FILETEST is part of no filetest's name");
    trials.sort_by(|a, b| a.name().cmp(b.name()));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
