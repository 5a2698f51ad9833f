//! Build systems and caches never give a stale program.

use std::fs;

use crate::support::*;

const SOURCE: &str =
    "__attribute__((noinline, used)) void f(long long x) { __asm__(\"\" ::\"r\"(x)); }
    int main(void) { f(255); }";

/// Builds `./program` again and again with a script, as the plugin and the `$flags` change.
fn follows_changes(files: &[(&str, &str)], script: &str) -> Scratch {
    let scratch = Scratch::new();
    files
        .iter()
        .chain([&("main.c", SOURCE)])
        .for_each(|(name, text)| _ = scratch.write(name, text));
    let prints = |run: &str| {
        let flags = format!(
            "--pw-plugin={} --pw-run=optimizer-last={run}",
            scratch.path("plugin.so").display()
        );
        scratch.shell(script).env("flags", flags).ok();
        scratch.tool("./program").ok().stdout
    };
    let mut plugin = fs::read(example("trace_calls")).unwrap();
    scratch.write("plugin.so", &plugin);
    assert_eq!(prints("trace-calls"), "main()\nf(255)\n");
    assert_eq!(prints("trace-calls,trace-calls"), "main()\nmain()\nf(255)\nf(255)\n");
    assert_eq!(prints("trace-calls"), "main()\nf(255)\n");
    // A new version of the plugin, with the same name and size, prints in hexadecimal.
    let formats: Vec<usize> =
        (0..plugin.len()).filter(|&at| plugin[at..].starts_with(b"%lld")).collect();
    formats.into_iter().for_each(|at| plugin[at + 3] = b'x');
    scratch.write("plugin.so", &plugin);
    assert_eq!(prints("trace-calls"), "main()\nf(ff)\n");
    scratch
}

fn cache_hits(scratch: &Scratch) -> u32 {
    let statistics = scratch.tool("ccache").arg("--print-stats").ok().stdout;
    let hits = statistics.lines().filter_map(|line| line.split_once("_cache_hit\t"));
    hits.map(|(_, count)| count.parse::<u32>().unwrap()).sum()
}

#[test]
fn with_ccache() {
    if has("ccache") {
        // The second setting lets ccache skip the preprocessor for files that are as new as these.
        for setting in
            ["CCACHE_NODIRECT=1", "CCACHE_SLOPPINESS=include_file_mtime,include_file_ctime"]
        {
            let script =
                format!("{setting} ccache passwright-cc $flags -c main.c; clang main.o -o program");
            assert_eq!(cache_hits(&follows_changes(&[], &script)), 1);
        }
    }
}

#[test]
fn with_the_thinlto_cache() {
    let script = "clang -O2 -flto=thin -c main.c
        passwright-cc $flags -flto=thin -Wl,--thinlto-cache-dir=cache main.o -o program";
    let scratch = follows_changes(&[], script);
    assert_eq!(scratch.shell("ls cache/llvmcache-* | wc -l").ok().stdout, "3\n");
    // A cached object would name a record that has gone.
    let again = format!(
        "flags=; {script}; passwright clean --all; {script}; passwright report clobbers program"
    );
    scratch.shell(&again).ok();
}

#[test]
fn with_cmake_and_make() {
    if ["cmake", "make"].into_iter().all(has) {
        let project = "cmake_minimum_required(VERSION 3.20)\nproject(demo C)\nadd_executable(program main.c)\n";
        let script =
            "cmake . -DCMAKE_C_COMPILER=passwright-cc -DCMAKE_C_FLAGS=\"$flags\"; cmake --build .";
        follows_changes(&[("CMakeLists.txt", project)], script);
    }
}

#[test]
fn with_meson_and_ninja() {
    if ["meson", "ninja"].into_iter().all(has) {
        let project = "project('demo', 'c')\nexecutable('program', 'main.c')\n";
        let script = "test -d b || CC=passwright-cc meson setup b
            meson configure b -Dc_args=\"$flags\"; ninja -C b; cp b/program .";
        follows_changes(&[("meson.build", project)], script);
    }
}

#[test]
fn with_cmakes_own_lto() {
    if ["cmake", "make"].into_iter().all(has) {
        let scratch = Scratch::new();
        let project = "cmake_minimum_required(VERSION 3.20)\nproject(demo C)\nadd_library(part STATIC main.c)\n";
        scratch.write("CMakeLists.txt", project);
        scratch.write("main.c", SOURCE);
        let script =
            "CC=passwright-cc cmake . -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON; cmake --build .";
        scratch.shell(script).ok();
        assert!(!scratch.report("clobbers libpart.a").is_empty());
    }
}

#[test]
fn ccache_never_answers_with_records_that_are_gone() {
    if has("ccache") {
        let scratch = Scratch::new();
        scratch.write("main.c", SOURCE);
        let script = "export CCACHE_SLOPPINESS=include_file_mtime,include_file_ctime
            build() { ccache passwright-cc -c main.c; passwright report facts main.o; }
            build; build; passwright clean --all; build";
        scratch.shell(script).ok();
        assert_eq!(cache_hits(&scratch), 1);
    }
}

#[test]
fn the_scanner_takes_the_wrappers_line() {
    if has("clang-scan-deps") {
        let scratch = Scratch::new();
        scratch.write("a.cpp", "#include <passwright.h>\nimport part;\n");
        let script = "passwright-clang-scan-deps -format=p1689 -- \
            passwright-c++ --pw-run=start=pw-origin -std=c++20 -c a.cpp -o a.o";
        assert!(scratch.shell(script).ok().stdout.contains("\"logical-name\": \"part\""));
    }
}
