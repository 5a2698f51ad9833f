//! Passes in the process of a compiler that builds its module with inkwell.

use passwright::{
    Plugin,
    inkwell::{OptimizationLevel, context::Context, module::Module, targets::*},
    prelude::*,
};

use crate::{harness::*, support::*};

fn break_code(f: &mut FunctionCx<'_>) -> anyhow::Result<()> {
    Ok(f.add_block("unfinished").map(drop)?)
}

const PLUGIN: Plugin = Plugin::new("compiler", |r| {
    passwright_stock::register(r);
    r.function_pass("break", || break_code);
});

/// `int main() { int slot = input; return slot + slot; }`, where `input` is 21.
fn build(context: &Context) -> Module<'_> {
    let (module, b, int) =
        (context.create_module("m"), context.create_builder(), context.i32_type());
    let input = module.add_global(int, None, "input");
    input.set_initializer(&int.const_int(21, false));
    let main = module.add_function("main", int.fn_type(&[], false), None);
    b.position_at_end(context.append_basic_block(main, "entry"));
    let slot = b.build_alloca(int, "slot").unwrap();
    // `instcombine` makes a new load of the other type, which only the keeper gives a label.
    let float = b.build_load(context.f32_type(), input.as_pointer_value(), "in").unwrap();
    b.build_store(slot, b.build_bit_cast(float, int, "bits").unwrap()).unwrap();
    let value = b.build_load(int, slot, "value").unwrap().into_int_value();
    b.build_return(Some(&b.build_int_add(value, value, "sum").unwrap())).unwrap();
    module
}

#[test]
fn rust_passes_and_llvms_run_with_the_keeper() {
    passwright::initialize_targets();
    let (context, triple) = (Context::create(), TargetMachine::get_default_triple());
    let (level, model) = (OptimizationLevel::Default, CodeModel::Default);
    let target = Target::from_triple(&triple).unwrap();
    let machine =
        target.create_target_machine(&triple, "", "", level, RelocMode::PIC, model).unwrap();
    let (module, scratch) = (build(&context), Scratch::new());
    module.set_triple(&triple);
    module.set_data_layout(&machine.get_target_data().get_data_layout());
    assert!(PLUGIN.run_on(&module, "pw-origin", None).unwrap().changed);
    assert!(PLUGIN.run_on(&module, "default<O2>", Some(&machine)).unwrap().changed);
    let text = module.to_string();
    assert_has(text.lines().find(|line| line.contains(" = load i32")).unwrap(), "!pw.origin");

    machine.write_to_file(&module, FileType::Object, &scratch.path("main.o")).unwrap();
    tool("clang").arg(scratch.path("main.o")).arg("-o").arg(scratch.path("main")).ok();
    assert_eq!(tool(scratch.path("main")).status().unwrap().code(), Some(42));
}

#[test]
fn failures_come_back_as_errors() {
    let context = Context::create();
    let module = build(&context);
    assert_fails(PLUGIN.run_on(&module, "no-such-pass", None), "no-such-pass");
    assert_fails(PLUGIN.run_on(&module, "function(break),default<O2>", None), "invalid IR");
    assert!(module.verify().is_ok());

    let module = build(&context);
    context.append_basic_block(module.get_function("main").unwrap(), "unfinished");
    assert_fails(PLUGIN.run_on(&module, "default<O2>", None), "terminator");
}

#[test]
fn the_values_that_the_caller_holds_outlive_the_passes() {
    let context = Context::create();
    let module = build(&context);
    let main = module.get_function("main").unwrap();
    let slot = main.get_first_basic_block().unwrap().get_first_instruction().unwrap();
    PLUGIN.run_on(&module, "default<O2>", None).unwrap();
    assert_has(slot, "%slot = alloca");
    assert!(!module.to_string().contains("alloca") && module.get_function("main") != Some(main));

    let module = build(&context);
    // SAFETY: no value of this module is used afterwards.
    unsafe { PLUGIN.run_in_place(&module, "default<O2>", None) }.unwrap();
    assert!(!module.to_string().contains("alloca"));
}

#[test]
fn every_part_of_a_module_comes_through_the_copy() {
    let text = "module asm \"nop\"
        $group = comdat any
        @table = constant [1 x ptr] [ptr blockaddress(@f, %target)], comdat($group)
        @name = alias void (ptr), ptr @f
        @picked = ifunc void (ptr), ptr @pick
        define void @f(ptr %p) { indirectbr ptr %p, [label %target]  target: ret void }
        define ptr @pick() { ret ptr @f }
        !named = !{!0}
        !0 = !{ptr @f}\0";
    let context = Context::create();
    let buffer = passwright::inkwell::memory_buffer::MemoryBuffer::create_from_memory_range_copy(
        text.as_bytes(),
        "m",
    );
    let module = context.create_module_from_ir(buffer).unwrap();
    let before = module.to_string();
    PLUGIN.run_on(&module, "verify", None).unwrap();
    assert_eq!(module.to_string(), before);
}

#[test]
fn a_watcher_cannot_leave_a_cursor_behind() {
    let ir = "define void @f() { %a = alloca i8  %b = alloca i8  ret void }";
    let leak = |_: Option<&str>, function: Function<'_>| std::mem::forget(function.insts());
    PLUGIN.watch(ir, "function(mem2reg)", leak).unwrap();
    // The end of this scope would follow a cursor into the freed module.
    assert_eq!(
        load(ir, |_| {}).read(|m| Ok(m.module().definitions()[0].insts().count())).unwrap(),
        3
    );
    assert_fails(PLUGIN.watch(ir, "function(mem2reg)", |_, _| panic!("no luck")), "no luck");
}

#[test]
fn a_pass_cannot_free_the_callers_constants() {
    const ADD: Plugin = Plugin::new("add", |r| {
        r.module_pass("add", || {
            |m: &mut ModuleCx<'_>| {
                m.edit(|m| {
                    let t = m.types();
                    m.add_global(
                        "t",
                        t.const_struct(&[t.i32().const_int(1), t.i64().const_int(2)]),
                    )?;
                    Ok(())
                })
            }
        });
    });
    let context = Context::create();
    let fields = [
        context.i32_type().const_int(1, false).into(),
        context.i64_type().const_int(2, false).into(),
    ];
    let held = context.const_struct(&fields, false);
    ADD.run_on(&context.create_module("m"), "add,globaldce", None).unwrap();
    assert_eq!(held.to_string(), "\"{ i32, i64 } { i32 1, i64 2 }\"");
}
