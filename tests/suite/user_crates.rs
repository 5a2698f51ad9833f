//! What users build outside this workspace: a copy of the template, the README's pass, and rustc's host.

use std::{fs, path::PathBuf};

use passwright::LLVM_MAJOR;

use crate::{harness::assert_has, support::*};

/// Copies the template under another name, and returns the copy's manifest.
pub fn copy_template(scratch: &Scratch, name: &str) -> PathBuf {
    let read = |file: &str| fs::read_to_string(format!("{ROOT}/{file}")).unwrap();
    let manifest = read("template/Cargo.toml")
        .replace("\"..\"", &format!("{ROOT:?}"))
        .replace("my-plugin", name);
    // This workspace's profile and versions, so that the dependencies are built already.
    let manifest =
        scratch.write("Cargo.toml", manifest + "[profile.dev]\nopt-level = 1\ndebug = false\n");
    scratch.write("Cargo.lock", read("Cargo.lock"));
    fs::create_dir(scratch.path("src")).unwrap();
    scratch.write("src/lib.rs", read("template/src/lib.rs"));
    manifest
}

/// Builds a copy of the template, with another `lib.rs` if one is given.
fn build_copy(scratch: &Scratch, name: &str, source: Option<&str>) -> PathBuf {
    let manifest = copy_template(scratch, name);
    if let Some(source) = source {
        scratch.write("src/lib.rs", source);
    }
    cargo("build").arg("--manifest-path").arg(manifest).ok();
    target_dir().join(format!("debug/lib{name}.so"))
}

#[test]
fn a_copy_of_the_template_says_hello() {
    let scratch = Scratch::new();
    let plugin = build_copy(&scratch, "copied", None);
    let source = scratch.write(
        "two.c",
        "int puts(const char *);\nvoid one(void) { puts(\"\"); }\nvoid two(void) {}",
    );
    for level in ["-O0", "-O2"] {
        let output = clang(&plugin)
            .args([level, "-emit-llvm", "-c"])
            .arg(&source)
            .arg("-o")
            .arg(scratch.path("two.bc"))
            .ok();
        assert_eq!(output.stderr, "one\ntwo\n");
        assert_eq!(
            opt(&plugin, "hello").arg(scratch.path("two.bc")).arg("-disable-output").ok().stderr,
            "one\ntwo\n"
        );
    }
}

#[test]
fn the_readmes_pass_runs() {
    let readme = fs::read_to_string(format!("{ROOT}/README.md")).unwrap();
    let fenced = |language: &str| {
        readme.split(&format!("```{language}\n")).nth(1).unwrap().split("```").next().unwrap()
    };
    let scratch = Scratch::new();
    let plugin = build_copy(&scratch, "readme", Some(fenced("rust")));
    let source = scratch.write("input.c", fenced("c"));
    let output = clang(&plugin)
        .args(["-O2", "-g", "-c"])
        .arg(source)
        .arg("-o")
        .arg(scratch.path("input.o"))
        .ok();
    assert_has(output.stderr, fenced("text").trim());
}

#[test]
fn a_wrong_llvm_says_what_to_install() {
    let scratch = Scratch::new();
    let number = if LLVM_MAJOR == 17 { 170 } else { LLVM_MAJOR * 10 + 1 };
    let mut scripts: Vec<PathBuf> = (fs::read_dir(target_dir().join("debug/build")).unwrap())
        .map(|entry| entry.unwrap().path())
        .filter(|folder| {
            folder.file_name().unwrap().to_string_lossy().rsplit_once('-').unwrap().0
                == "passwright"
        })
        .map(|folder| folder.join("build-script-build"))
        .filter(|script| script.exists())
        .collect();
    scripts.sort_by_key(|script| script.metadata().unwrap().modified().unwrap());
    let mut build = tool(scripts.last().unwrap());
    build.env("CARGO_MANIFEST_DIR", ROOT).env(format!("CARGO_FEATURE_LLVM{LLVM_MAJOR}"), "1");
    let stderr = build.env(format!("LLVM_SYS_{number}_PREFIX"), scratch.path("nothing")).fails();
    assert_has(&stderr, "llvm-config --version` does not run");
    assert_has(&stderr, &format!("install the package llvm-{LLVM_MAJOR}-dev"));
}

#[test]
fn rustc_loads_a_plugin_built_for_its_llvm() {
    let rustc = || {
        let mut rustc = tool("rustc");
        // `-Zllvm-plugins` is unstable; this opens it on any toolchain.
        rustc.env("RUSTC_BOOTSTRAP", "1");
        rustc
    };
    if !rustc().arg("-vV").ok().stdout.contains(&format!("LLVM version: {LLVM_MAJOR}.")) {
        return eprintln!("skipped: this rustc has another LLVM");
    }
    let scratch = Scratch::new();
    let source = scratch.write(
        "main.rs",
        "#[unsafe(no_mangle)] fn answer() -> u32 { 42 } fn main() { print!(\"{}\", answer()) }",
    );
    let compile = |request: &str| {
        let mut rustc = rustc();
        rustc.arg(format!("-Zllvm-plugins={} {}", example("probe").display(), plugin().display()));
        rustc.env("PW_RUN", request).arg("-O").arg(&source).arg("-o").arg(scratch.path("main"));
        rustc
    };
    assert_has(compile("start=fails").fails(), "pass `fails` failed on function");
    assert_has(compile("start=greet<word=hi>,pw-origin").ok().stderr, "hi answer");
    assert_eq!(tool(scratch.path("main")).ok().stdout, "42");
}
