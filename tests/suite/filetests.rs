//! Runs each file under `tests/filetests`, in the manner of LLVM's `lit`.
//!
//! Each `RUN:` line is a bash command, with the LLVM under test first on `PATH`. A trailing `\`
//! continues it on the next `RUN:` line. `REQUIRES: llvm19 llvm22` names the versions that a test
//! is for. Set `FILETEST` to a part of a path to run only those files.
//!
//! | In a command | Stands for |
//! |---|---|
//! | `%s`, `%S`, `%t` | the file, its folder, and a path for scratch files |
//! | `%plugin`, `%example(NAME)` | the ready-made plugin, and one of `Cargo.toml`'s examples |
//! | `%opt`, `%clang` | those tools with the ready-made plugin |

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Mutex,
};

use crate::support::*;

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
        .replace("%S", &quoted(file.parent().unwrap()))
        .replace("%s", &quoted(file))
        .replace("%t", &quoted(&scratch.path("t")))
}

fn failure(file: &Path) -> Option<String> {
    let text = String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned();
    let version = format!("llvm{}", passwright::LLVM_MAJOR);
    if directives(&text, "REQUIRES: ").any(|versions| !versions.contains(&version)) {
        return None;
    }
    let scratch = Scratch::new();
    let done = tool("bash")
        .env("FILECHECK_OPTS", "-dump-input=never")
        .args(["-euxo", "pipefail", "-c", &script(file, &text, &scratch)])
        .output()
        .unwrap();
    // The trace of the commands that passed says nothing.
    let trace = String::from_utf8_lossy(&done.stderr);
    let commands: Vec<usize> = trace.match_indices("\n+ ").map(|found| found.0).collect();
    let last = commands.iter().rev().nth(2).map_or(&*trace, |&start| &trace[start..]);
    (!done.status.success()).then(|| format!("{}:{last}", file.display()))
}

#[test]
fn filetests() {
    let wanted = std::env::var("FILETEST").unwrap_or_default();
    let mut all = files(&Path::new(ROOT).join("tests/filetests"));
    all.retain(|file| file.to_string_lossy().contains(&wanted));
    assert!(!all.is_empty());
    let (queue, failures) = (Mutex::new(all), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap().pop();
    std::thread::scope(|threads| {
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            threads.spawn(|| {
                let found: Vec<String> =
                    std::iter::from_fn(next).filter_map(|file| failure(&file)).collect();
                failures.lock().unwrap().extend(found);
            });
        }
    });
    let failures = failures.into_inner().unwrap();
    assert!(failures.is_empty(), "{}\n{} filetests failed", failures.join("\n"), failures.len());
}
