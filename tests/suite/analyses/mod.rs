//! LLVM's analyses: typed queries against LLVM's own printers, and misuse.

mod control_flow;
mod evolution;
mod memory;
mod values;

use std::sync::LazyLock;

use anyhow::Result;
use passwright::{analysis::*, prelude::*, testing::TestModule};
use passwright_stock::PLUGIN;

use crate::support::*;

/// `sample.c` after `-O1`, with names.
static SAMPLE: LazyLock<String> = LazyLock::new(|| {
    let mut clang = tool("clang");
    clang.args(["-O1", "-fno-discard-value-names", "-S", "-emit-llvm", "-o", "-"]);
    clang.arg(format!("{ROOT}/tests/suite/analyses/sample.c")).ok().stdout
});

/// What stock `opt` prints on both streams.
fn printed(ir: &str, arguments: &[&str]) -> String {
    let scratch = Scratch::new();
    let output =
        tool("opt").arg("-disable-output").args(arguments).arg(scratch.write("in.ll", ir)).ok();
    output.stderr + &output.stdout
}

/// The lines of a printer's output for the sample that `pick` turns into something.
fn llvm_lines(pass: &str, pick: impl Fn(&str) -> Option<String>) -> Vec<String> {
    let lines: Vec<String> =
        printed(&SAMPLE, &[&format!("-passes={pass}")]).lines().filter_map(pick).collect();
    assert!(lines.len() > 3, "{pass} printed only {lines:?}");
    lines
}

/// The lines that `describe` writes for each function of the sample.
fn our_lines(
    describe: impl for<'ir> Fn(&ModuleView<'ir>, Function<'ir>, &mut Vec<String>) -> Result<()>,
) -> Vec<String> {
    let mut lines = Vec::new();
    read(&SAMPLE, |m| {
        m.module().definitions().into_iter().try_for_each(|f| describe(m, f, &mut lines))
    });
    lines
}

fn read(ir: &str, check: impl FnOnce(&ModuleView<'_>) -> Result<()>) {
    TestModule::parse(PLUGIN, ir).unwrap().read(check).unwrap();
}

/// Reads the function `@f`.
fn read_f(ir: &str, check: impl for<'ir> FnOnce(&ModuleView<'ir>, Function<'ir>) -> Result<()>) {
    read(ir, |m| check(m, m.module().function("f").unwrap()));
}

fn inst<'ir>(f: Function<'ir>, name: &str) -> Inst<'ir> {
    f.insts().find(|inst| inst.name() == name).unwrap_or_else(|| panic!("no %{name}"))
}

fn block<'ir>(f: Function<'ir>, name: &str) -> Block<'ir> {
    f.blocks()
        .into_iter()
        .find(|block| block.name() == name)
        .unwrap_or_else(|| panic!("no %{name}"))
}

/// The message of the panic that `misuse` must end in.
fn refusal<R>(misuse: impl FnOnce() -> R) -> String {
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(misuse));
    let payload = outcome.err().expect("it was not refused");
    payload
        .downcast_ref::<&str>()
        .map(|text| text.to_string())
        .unwrap_or_else(|| *payload.downcast().unwrap())
}
