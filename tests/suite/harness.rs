//! Runs closures as passes, in process.

use std::cell::RefCell;

use anyhow::Result;
use passwright::{Plugin, prelude::*, testing::TestModule};

use crate::support::*;

type Register = Box<dyn FnOnce(&mut Registry)>;

thread_local! {
    static LOG: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    static HOOKS: RefCell<Option<Register>> = const { RefCell::new(None) };
}

pub fn log(line: impl ToString) {
    LOG.with_borrow_mut(|log| log.push(line.to_string()));
}

/// What `log` was given since the last call.
pub fn logged() -> Vec<String> {
    LOG.take()
}

/// The module, with the ready-made passes and what `register` adds.
pub fn load(ir: impl AsRef<[u8]>, register: impl FnOnce(&mut Registry) + 'static) -> TestModule {
    HOOKS.set(Some(Box::new(register)));
    let plugin = Plugin::new("test", |r| {
        passwright_stock::register(r);
        HOOKS.take().unwrap()(r);
    });
    TestModule::parse(plugin, ir).unwrap()
}

/// The module after `pass` has run on each function, or the error.
pub fn on_functions(
    ir: impl AsRef<[u8]>,
    pass: impl Fn(&mut FunctionCx<'_>) -> Result<()> + Clone + 'static,
) -> Result<TestModule, String> {
    let mut module = load(ir, |r| _ = r.function_pass("test", move || pass.clone()));
    module.run("test").map(|_| module).map_err(|error| error.to_string())
}

/// The module after `pass` has run on it, or the error.
pub fn on_module(
    ir: impl AsRef<[u8]>,
    pass: impl Fn(&mut ModuleCx<'_>) -> Result<()> + Clone + 'static,
) -> Result<TestModule, String> {
    let mut module = load(ir, |r| _ = r.module_pass("test", move || pass.clone()));
    module.run("test").map(|_| module).map_err(|error| error.to_string())
}

/// The instruction with this name.
pub fn named<'ir>(f: &FunctionView<'ir>, name: &str) -> Inst<'ir> {
    f.insts().find(|inst| inst.name() == name).unwrap()
}

/// Bitcode of C, or of C++ with `-xc++`, on which no pass has run.
pub fn compile(source: &str, flags: &[&str]) -> Vec<u8> {
    let scratch = Scratch::new();
    let mut clang = tool("clang");
    clang.args([
        "-O2",
        "-Xclang",
        "-disable-llvm-passes",
        "-emit-llvm",
        "-c",
        "-fno-discard-value-names",
    ]);
    clang
        .args(flags)
        .arg(scratch.write("input.c", source))
        .arg("-o")
        .arg(scratch.path("out.bc"))
        .ok();
    std::fs::read(scratch.path("out.bc")).unwrap()
}

/// Compiles and runs the module, and returns what it prints.
pub fn execute(module: &TestModule) -> String {
    let scratch = Scratch::new();
    let input = scratch.write("in.bc", module.bitcode().unwrap());
    tool("clang").arg("-w").arg(input).arg("-o").arg(scratch.path("run")).ok();
    tool(scratch.path("run")).ok().stdout
}

#[track_caller]
pub fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "expected `{part}` in:\n{text}");
}

#[track_caller]
pub fn assert_fails<T>(outcome: Result<T, impl ToString>, part: &str) {
    assert_has(outcome.err().expect("it should fail"), part);
}
