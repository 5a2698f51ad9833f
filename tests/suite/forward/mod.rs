//! Programs must print the same with and without `pw-forward`.
//!
//! `PW_GENERATED` and `PW_CSMITH` set how many programs to try, and `PW_SEED` the first seed.

mod generator;

use std::{
    fs,
    path::{Path, PathBuf},
};

use passwright::analysis::*;
use passwright_stock::ScevWalker;

use crate::{harness::*, support::*};

/// Where the pass runs: on clean loops, before any loop pass, and after vectorizing and unrolling.
const PLACES: [[&str; 2]; 4] = [
    ["-O2", "scalar-late=pw-forward"],
    ["-O1", "peephole=pw-forward"],
    ["-O2", "scalar-late=pw-forward"],
    ["-O3", "optimizer-last=pw-forward"],
];

/// Compiles with the pass, and counts the loads that it removes.
fn compile(sources: &[PathBuf], flags: &[&str], [level, run]: [&str; 2], to: &Path) -> usize {
    let mut clang = clang(&plugin());
    clang.env("PW_RUN", run).args([level, "-w", "-Rpass=pw-forward"]).args(flags).args(sources);
    clang.args(["-lm", "-o"]).arg(to).ok().stderr.matches("[-Rpass=pw-forward]").count()
}

fn compile_plainly(sources: &[PathBuf], flags: &[&str], level: &str, to: &Path) {
    tool("clang").args([level, "-w"]).args(flags).args(sources).args(["-lm", "-o"]).arg(to).ok();
}

/// What a program prints, unless it is still running after that many seconds.
fn prints(program: &Path, seconds: &str) -> Option<String> {
    let done = tool("timeout").arg(seconds).arg(program).output().unwrap();
    (done.status.code() != Some(124))
        .then(|| format!("{}{}", String::from_utf8_lossy(&done.stdout), done.status))
}

/// What a set of programs has shown.
#[derive(Debug, Default)]
struct Tally {
    programs: usize,
    programs_changed: usize,
    loads_removed: usize,
    /// Where stock clang and the pass agree with each other, but not with `-O0`.
    already_wrong: Vec<u64>,
}

impl Tally {
    /// Checks one program, unless it takes longer than `seconds` at `-O0`.
    fn check(&mut self, seed: u64, text: &str, flags: &[&str], seconds: &str) {
        let scratch = Scratch::new();
        let (source, binary) = ([scratch.write("program.c", text)], scratch.path("program"));
        compile_plainly(&source, flags, "-O0", &binary);
        let Some(expected) = prints(&binary, seconds) else { return };
        let place = PLACES[seed as usize % PLACES.len()];
        let removed = compile(&source, flags, place, &binary);
        let forwarded = prints(&binary, "60");
        if forwarded != Some(expected) {
            compile_plainly(&source, flags, place[0], &binary);
            assert_eq!(
                forwarded,
                prints(&binary, "60"),
                "seed {seed}, {place:?}:
{text}"
            );
            self.already_wrong.push(seed);
        }
        self.programs += 1;
        self.programs_changed += usize::from(removed > 0);
        self.loads_removed += removed;
    }
}

#[test]
fn generated_loop_nests_print_the_same() {
    let (mut tally, count) = (Tally::default(), number("PW_GENERATED", 40));
    for seed in seeds().take(count) {
        let flags: &[&str] = if seed % 7 == 6 { &["-fwrapv"] } else { &[] };
        tally.check(seed, &generator::program(seed, 2, false), flags, "60");
    }
    eprintln!("generated: {tally:?}");
    assert!(tally.programs == count && tally.programs_changed * 10 >= count, "{tally:?}");
}

/// The default pipelines cannot judge these: they misread `restrict` in a loop themselves.
#[test]
fn generated_programs_print_the_same_right_after_inlining() {
    let mut removed = 0;
    for seed in seeds().take(number("PW_GENERATED", 40).div_ceil(10)) {
        let (scratch, text) = (Scratch::new(), generator::program(seed, 24, true));
        let (source, binary) = ([scratch.write("program.c", &text)], scratch.path("program"));
        compile_plainly(&source, &[], "-O0", &binary);
        let (expected, ir) = (prints(&binary, "60"), [scratch.path("program.bc")]);
        compile_plainly(
            &source,
            &["-c", "-emit-llvm", "-Xclang=-disable-llvm-passes"],
            "-O2",
            &ir[0],
        );
        let mut opt = opt(&plugin(), "function(sroa),cgscc(inline),function(pw-forward)");
        opt.arg("-pass-remarks=pw-forward").arg(&ir[0]).arg("-o").arg(&ir[0]);
        removed += opt.ok().stderr.matches("remark:").count();
        compile_plainly(&ir, &[], "-O0", &binary);
        assert_eq!(prints(&binary, "60"), expected, "seed {seed}:\n{text}");
    }
    assert!(removed > 0);
}

#[test]
fn the_walker_takes_no_value_to_be_the_same_in_two_iterations() {
    // Each round writes the buffer that the next one reads.
    let ir = "define i32 @f(ptr noalias %a, ptr noalias %b, ptr %flags) {
        entry:
          br label %loop
        loop:
          %odd = load volatile i1, ptr %flags
          %from = select i1 %odd, ptr %a, ptr %b
          %to = select i1 %odd, ptr %b, ptr %a
          %value = load i32, ptr %from
          store i32 1, ptr %to
          %done = icmp eq i32 %value, 1
          br i1 %done, label %exit, label %loop
        exit:
          ret i32 %value
        }";
    on_functions(ir, |f| {
        let clobber = ScevWalker::new(f)?.clobber(named(f, "value"));
        log(matches!(clobber, Some(Clobber::Phi(_))));
        Ok(())
    })
    .unwrap();
    assert_eq!(logged(), ["true"]);
}

#[test]
fn csmith_programs_print_the_same() {
    if !has("csmith") {
        return;
    }
    let (mut tally, scratch) = (Tally::default(), Scratch::new());
    for seed in seeds() {
        if tally.programs == number("PW_CSMITH", 4) {
            break;
        }
        let mut csmith = tool("csmith");
        let text =
            csmith.args(["--seed", &seed.to_string()]).current_dir(scratch.path("")).ok().stdout;
        // Some of Csmith's programs never end.
        tally.check(seed, &text, &["-I/usr/include/csmith"], "0.5");
    }
    eprintln!("Csmith: {tally:?}");
}

fn program(name: &str) -> PathBuf {
    tool(format!("{ROOT}/scripts/program")).arg(name).ok().stdout.trim().into()
}

#[test]
fn lua_runs_its_workload() {
    let (scratch, lua) = (Scratch::new(), program("lua"));
    let files = fs::read_dir(&lua).unwrap().map(|entry| entry.unwrap().path());
    let mut sources: Vec<PathBuf> =
        files.filter(|file| file.extension() == Some("c".as_ref())).collect();
    sources.push(format!("{ROOT}/tests/programs/lua_main.c").into());
    let flags = [&format!("-I{}", lua.display()), "-DLUA_USE_POSIX"];
    let removed = compile(&sources, &flags, PLACES[0], &scratch.path("lua"));
    eprintln!("pw-forward removed {removed} loads from Lua");
    let output = tool(scratch.path("lua")).arg(format!("{ROOT}/tests/programs/workload.lua")).ok();
    assert!(output.stdout.contains("9592 primes"), "{}", output.stdout);
}

#[test]
#[ignore = "compiling SQLite takes a minute"]
fn sqlite_runs_its_workload() {
    let (scratch, sqlite) = (Scratch::new(), program("sqlite"));
    let sources = [sqlite.join("sqlite3.c"), format!("{ROOT}/tests/programs/sqlite_main.c").into()];
    let flags = [&*format!("-I{}", sqlite.display())];
    compile_plainly(&sources, &flags, "-O0", &scratch.path("plain"));
    let removed = compile(&sources, &flags, PLACES[0], &scratch.path("forwarded"));
    eprintln!("pw-forward removed {removed} loads from SQLite");
    let expected = tool(scratch.path("plain")).ok().stdout;
    assert!(expected.ends_with("\nok\n"), "{expected}");
    assert_eq!(tool(scratch.path("forwarded")).ok().stdout, expected);
}
