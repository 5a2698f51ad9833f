//! The recipes of `docs/large-builds.md`, as they stand there, never give a stale program.

use std::{fs, process::Command};

use crate::support::*;

const SOURCE: &str = "__attribute__((noinline)) void f(long long x) { __asm__(\"\" ::\"r\"(x)); }
    int main(void) { f(255); }";

/// The first code block under a heading.
fn recipe(heading: &str) -> String {
    let page = fs::read_to_string(format!("{ROOT}/docs/large-builds.md")).unwrap();
    let section = page.split_once(&format!("\n## {heading}\n")).unwrap().1;
    section.split("```").nth(1).unwrap().split_once('\n').unwrap().1.to_owned()
}

/// Builds `./program` again and again with `build(PIPELINE)`, as the plugin and pipeline change.
fn follows_changes(scratch: &Scratch, build: impl Fn(&str)) {
    let prints = |run: &str| {
        build(run);
        tool(scratch.path("program")).ok().stdout
    };
    let once = "optimizer-last=trace-calls";
    let mut plugin = fs::read(example("trace_calls")).unwrap();
    scratch.write("plugin.so", &plugin);
    assert_eq!(prints(once), "main()\nf(255)\n");
    assert_eq!(prints(&format!("{once},trace-calls")), "main()\nmain()\nf(255)\nf(255)\n");
    assert_eq!(prints(once), "main()\nf(255)\n");
    // A new version of the plugin, with the same name and size, prints in hexadecimal.
    let formats: Vec<usize> =
        (0..plugin.len()).filter(|&at| plugin[at..].starts_with(b"%lld")).collect();
    formats.into_iter().for_each(|at| plugin[at + 3] = b'x');
    scratch.write("plugin.so", &plugin);
    assert_eq!(prints(once), "main()\nf(ff)\n");
}

fn inside(scratch: &Scratch, name: &str) -> Command {
    let mut command = tool(name);
    command.current_dir(scratch.path("")).env("CCACHE_DIR", scratch.path("cache"));
    command.env_remove("CCACHE_BASEDIR").env("plugin", scratch.path("plugin.so"));
    command
}

fn shell(scratch: &Scratch, heading: &str, run: &str) -> Command {
    let mut bash = inside(scratch, "bash");
    bash.env("run", run).args(["-ec", &recipe(heading), "recipe"]);
    bash
}

fn cache_hits(scratch: &Scratch) -> u32 {
    let statistics = inside(scratch, "ccache").arg("--print-stats").ok().stdout;
    let hits = statistics.lines().filter_map(|line| line.split_once("_cache_hit\t"));
    hits.map(|(_, count)| count.parse::<u32>().unwrap()).sum()
}

#[test]
fn with_ccache() {
    if !has("ccache") {
        return;
    }
    let scratch = Scratch::new();
    scratch.write("main.c", SOURCE);
    follows_changes(&scratch, |run| {
        let mut compile = shell(&scratch, "ccache", run);
        compile.env("PW_RUN", "start=trace-calls").args(["-c", "main.c"]).ok();
        inside(&scratch, "clang").args(["main.o", "-o", "program"]).ok();
    });
    assert_eq!(cache_hits(&scratch), 1);
}

#[test]
fn with_the_thinlto_cache() {
    let scratch = Scratch::new();
    scratch.write("main.c", SOURCE.replace("noinline", "noinline, used"));
    inside(&scratch, "clang").args(["-O2", "-flto=thin", "-c", "main.c"]).ok();
    follows_changes(&scratch, |run| {
        _ = shell(&scratch, "ThinLTO", run).args(["main.o", "-o", "program"]).ok()
    });
}

#[test]
fn with_cmake_and_ccache() {
    if !["cmake", "make", "ccache"].into_iter().all(has) {
        return;
    }
    let scratch = Scratch::new();
    scratch.write("main.c", SOURCE);
    let project =
        "cmake_minimum_required(VERSION 3.16)\nproject(demo C)\nadd_executable(program main.c)\n";
    let call = "target_run_passes(program ${CMAKE_SOURCE_DIR}/plugin.so \"${RUN}\")\n";
    scratch.write("CMakeLists.txt", format!("{project}{}{call}", recipe("CMake")));
    follows_changes(&scratch, |run| {
        let mut configure = inside(&scratch, "cmake");
        configure.args([
            ".",
            "-DCMAKE_C_COMPILER=clang",
            "-DCMAKE_C_COMPILER_LAUNCHER=env;-u;PW_RUN;ccache",
        ]);
        configure.arg(format!("-DRUN={run}")).ok();
        inside(&scratch, "cmake").args(["--build", "."]).ok();
    });
    assert_eq!(cache_hits(&scratch), 1);
}
