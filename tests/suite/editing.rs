//! The builder and the edits, checked by running what they make.

use anyhow::Result;
use passwright::{inkwell, prelude::*};

use crate::harness::*;

const ADD: &str = "define i32 @f(i32 %x) {\n  %sum = add i32 %x, 1\n  %twice = mul i32 %sum, 2\n  ret i32 %twice\n}";

fn print<'ir>(f: &mut FunctionCx<'ir>, block: Block<'ir>, values: &[Value<'ir>]) -> Result<()> {
    let t = f.types();
    let printf = f.declare_function("printf", t.i32().variadic_function(&[t.ptr()]))?;
    let format = f.add_string("%d ".repeat(values.len()))?;
    f.at_end(block).call(printf, &[&[format.into()], values].concat())?;
    Ok(())
}

fn straight_line(f: &mut FunctionCx<'_>) -> Result<()> {
    let (t, entry) = (f.types(), f.blocks()[0]);
    let int = |n: i32| Value::from(t.i32().const_int(n));
    let counter = f.add_global("counter", t.i32().const_int(40))?;
    let table =
        f.add_constant("table", t.i32().const_array(&[3, 5, 8].map(|n| t.i32().const_int(n))))?;
    let mut b = f.at_end(entry);
    let slot = b.alloca(t.i32())?;
    b.store(int(-7), slot)?;
    let loaded = b.load(t.i32(), slot)?;
    let quotient = b.sdiv(loaded, int(2))?;
    let negative = b.icmp(IntPredicate::Slt, loaded, int(0))?;
    let chosen = b.select(negative, int(1), int(2))?;
    let float = b.cast(Opcode::SiToFp, loaded, t.f64())?;
    let float = b.fmul(float, t.f64().const_float(1.5))?;
    let float = b.fneg(float)?;
    let rounded = b.cast(Opcode::FpToSi, float, t.i32())?;
    let bits = b.intrinsic("llvm.ctpop", t.i32(), &[int(255)])?;
    let address = b.gep(t.i32(), table, &[int(2)])?;
    let element = b.load(t.i32(), address)?;
    let update = b.atomic_rmw(AtomicOperation::Add, counter, int(2), Ordering::Monotonic)?;
    assert_eq!(update.atomic_operation(), Some(AtomicOperation::Add));
    b.fence(Ordering::SequentiallyConsistent)?;
    let swapped = b.cmpxchg(counter, int(42), int(9), Ordering::AcquireRelease)?;
    let before = b.extract_value(swapped, &[0])?;
    let after = b.atomic_load(t.i32(), counter, Ordering::Acquire)?;
    let vector = b.insert_element(t.i32().vector(2).const_int(6), int(11), int(0))?;
    let reversed = b.shuffle(vector, vector, &[1, 0])?;
    let lane = b.extract_element(reversed, int(1))?;
    print(
        f,
        entry,
        &[*quotient, *chosen, *rounded, bits.into(), *element, *before, *after, *lane],
    )?;
    f.at_end(entry).ret(int(0))?;
    Ok(())
}

/// Counts from 0 to 3, and prints 100 in place of 1.
fn counting_loop(f: &mut FunctionCx<'_>) -> Result<()> {
    let (t, entry) = (f.types(), f.blocks()[0]);
    let int = |n: i32| t.i32().const_int(n);
    let [head, special, latch, exit] =
        ["head", "special", "latch", "exit"].map(|name| f.add_block(name).unwrap());
    f.at_end(entry).jump(head)?;
    let i = f.at_end(head).phi(t.i32(), &[(*int(0), entry)])?;
    f.at_end(head).switch(i, latch, &[(int(1), special)])?;
    f.at_end(special).jump(latch)?;
    let shown = f.at_end(latch).phi(t.i32(), &[(i.into(), head), (*int(100), special)])?;
    print(f, latch, &[shown.into()])?;
    let mut b = f.at_end(latch);
    let next = b.add(i, int(1))?;
    let more = b.icmp(IntPredicate::Ult, next, int(4))?;
    b.branch(more, head, exit)?;
    f.add_incoming(i, next, latch)?;
    f.at_end(exit).ret_void()?;
    Ok(())
}

#[test]
fn a_built_program_runs() {
    let module = on_module("", |m| {
        let constructor = m.edit(|m| {
            let t = m.types();
            let main = m.define_function("main", t.i32().function(&[]), Linkage::External)?;
            let first = m.define_function("first", t.void().function(&[]), Linkage::Internal)?;
            m.add_attribute(first, AttributePlace::Function, Attribute::Flag("noinline"))?;
            m.function(main, straight_line)?;
            m.function(first, counting_loop).map(|()| first.id())
        })?;
        Ok(m.add_constructor(&constructor, 65535)?)
    });
    assert_eq!(execute(&module.unwrap()), "0 100 2 3 -3 1 10 8 8 42 9 11 ");
}

#[test]
fn splits_keep_the_program_and_its_locations() {
    let source = "int printf(const char *, ...);
        int quotient(int a, int b) { return a / b; }
        int main(void) { for (int i = 0; i < 3; i++) printf(\"%d \", i ? quotient(6, i - 1) : 7); }";
    let module = on_functions(compile(source, &["-g"]), |f| {
        for division in f.insts().filter(|inst| inst.opcode() == Opcode::SDiv) {
            let (divisor, ty) = (division.operand(1).unwrap(), division.ty());
            let is_zero = f.before(division).icmp(IntPredicate::Eq, divisor, ty.zero())?;
            assert_eq!(is_zero.location(), division.location());
            let arms = f.if_else(is_zero, division)?;
            let guarded = f.before(arms.otherwise).clone_of(division)?;
            let incoming = [(*ty.const_int(-1), arms.then.block()), (*guarded, guarded.block())];
            let result = f.before(division).phi(ty, &incoming)?;
            f.replace(division, result)?;
            assert_eq!(result.name(), "div");
        }
        for from in f.blocks() {
            for to in from.successors() {
                f.split_edge(from, to)?;
            }
        }
        f.insts()
            .filter_map(Inst::as_store)
            .try_for_each(|store| f.split_block(store).map(drop))?;
        Ok(())
    });
    assert_eq!(execute(&module.unwrap()), "7 -1 6 ");
}

#[test]
fn erasing_keeps_debug_info_valid() {
    let source = "int f(int x, int c) { int unused = x + 5; if (c) { int inner = x * 3; return inner; } return x; }";
    let mut module = load(compile(source, &["-g"]), |r| {
        r.function_pass("test", || {
            |f: &mut FunctionCx<'_>| {
                let operands: Vec<Value<'_>> = f.insts().flat_map(Inst::operands).collect();
                f.erase(named(f, "add"))?;
                let branch = f.blocks()[0].terminator().unwrap();
                let (entry, target) = (branch.block(), branch.successors()[1]);
                f.erase(branch)?;
                f.at_end(entry).jump(target)?;
                assert!(f.erase_unreachable_blocks()?);
                // Handles from before the edits stay harmless.
                operands.iter().for_each(|operand| log(format!("{operand:?}")));
                Ok(())
            }
        });
    });
    module.run("mem2reg,test,verify").unwrap();
    assert_has(&module, "DW_OP_plus_uconst, 5");
    assert!(!module.to_string().contains("mul nsw"));
}

#[test]
fn symbols_are_replaced_and_erased() {
    let ir = "@table = global ptr @old\n@spare = internal global i32 0
        define internal i32 @old() { %again = call i32 @old()  ret i32 1 }
        define internal i32 @new() { ret i32 2 }
        define i32 @user() { %r = call i32 @old()  ret i32 %r }";
    let module = on_module(ir, |m| {
        let [old, new] = ["old", "new"].map(|name| m.find_function(name).unwrap());
        assert_fails(m.erase_function(&old), "cannot erase `old`: it is still in use");
        m.replace_function(&old, &new)?;
        m.erase_function(&old)?;
        assert_fails(m.function(&old, |_| Ok(())), "was deleted");
        let spare = m.edit(|m| {
            let new = new.get(m.module()).unwrap();
            m.add_attribute(
                new,
                AttributePlace::Function,
                Attribute::Memory(MemoryAccessKind::None),
            )?;
            m.add_attribute(new, AttributePlace::Function, Attribute::Text("mood", "calm"))?;
            assert_eq!(new.attribute(AttributePlace::Function, "mood").unwrap(), "calm");
            m.rename(new, "newer")?;
            Ok(m.module().global("spare").unwrap().id())
        })?;
        Ok(m.erase_global(&spare)?)
    });
    let text = module.unwrap().to_string();
    assert_has(&text, "@table = global ptr @newer");
    assert_has(&text, "memory(none) \"mood\"=\"calm\"");
    assert!(!text.contains("@old") && !text.contains("@spare"));
}

#[test]
fn ill_typed_instructions_are_refused_at_the_callers_line() {
    let module = on_functions(ADD, |f| {
        let (t, sum) = (f.types(), named(f, "sum"));
        let mut b = f.before(sum);
        let (refused, line) = (b.add(sum, t.i64().zero()), line!());
        assert_fails(refused, &format!("types [i32, i64] (at {}:{line}", file!()));
        assert_fails(b.fadd(sum, sum), "no `fadd`");
        assert_fails(b.load(t.void(), t.ptr().zero()), "no `load` of void");
        assert_fails(b.store(sum, sum), "no `store`");
        assert_fails(b.cast(Opcode::ZExt, sum, t.i8()), "no `zext` of i8");
        assert_fails(
            b.gep(t.structure(&[t.i8()]), t.ptr().zero(), &[*sum, *sum]),
            "no `getelementptr`",
        );
        assert_fails(b.extract_value(sum, &[0]), "no `extractvalue`");
        assert_fails(b.call(sum.function(), &[]), "has 0 arguments, but its type is i32 (i32)");
        assert_fails(
            b.call(sum.function(), &[*t.i8().zero()]),
            "argument 1 of the call of @f is 0 of the type i8, but must be of the type i32",
        );
        assert_fails(b.intrinsic("llvm.ctpop", t.f32(), &[*sum]), "no intrinsic `llvm.ctpop`");
        assert_fails(b.intrinsic("llvm.nonesuch", t.void(), &[]), "no intrinsic");
        assert_fails(b.ret(sum), "already has its terminator");
        assert_fails(f.replace_uses(sum, t.i8().zero()), "in place of a i32");
        assert_fails(
            f.declare_function("f", t.void().function(&[])),
            "the module has `f` as i32 (i32)",
        );
        assert_fails(
            f.add_attribute(sum.function(), AttributePlace::Function, Attribute::Flag("align")),
            "no attribute",
        );
        assert_fails(f.set_metadata(sum, "range", Some(t.metadata_tuple(&[]))), "LLVM's own");
        assert!(f.preserved().are_all_preserved());
        Ok(())
    });
    assert_has(module.unwrap(), ADD);
}

#[test]
fn an_instruction_in_use_is_not_erased() {
    assert_fails(
        on_functions(ADD, |f| Ok(f.erase(named(f, "sum"))?)),
        "cannot erase %sum: `%twice = mul",
    );
}

#[test]
fn an_erased_instruction_is_an_error_at_the_callers_line() {
    let outcome = on_functions(ADD, |f| {
        let (sum, twice) = (named(f, "sum"), named(f, "twice"));
        f.replace(twice, sum)?;
        assert_fails(f.erase(twice), "was erased");
        assert_fails(f.before(sum).add(twice, twice), "was erased");
        assert_fails(f.after(twice).freeze(sum), "was erased");
        assert_eq!(twice.to_string(), "<erased>");
        log(twice.operands().count());
        Ok(())
    });
    assert_fails(outcome, &format!("panicked at {}:{}", file!(), line!() - 3));
}

#[test]
fn a_function_pass_cannot_edit_another_function() {
    let ir = "@g = global i32 0\ndefine void @a() { store i32 1, ptr @g  ret void }\ndefine void @b() { ret void }";
    let outcome = on_functions(ir, |f| {
        let store = f.module().global("g").unwrap().uses()[0].inst;
        Ok(f.set_flag(store, Flag::Volatile, true)?)
    });
    assert_fails(outcome, "belongs to function `a`, not to `b`");
}

#[test]
fn invalid_ir_is_blamed_on_the_pass() {
    let outcome = on_functions(ADD, |f| Ok(f.move_before(named(f, "twice"), named(f, "sum"))?));
    assert_fails(
        outcome,
        "pass `test` failed on function `f`: it left invalid IR in function `f`: Instruction does not dominate",
    );
}

#[test]
fn no_analysis_sees_an_unfinished_block() {
    let outcome = on_functions(ADD, |f| {
        let unfinished = f.add_block("unfinished")?;
        assert_fails(f.get::<DominatorTree>(), "does not have terminator");
        f.at_end(unfinished).unreachable()?;
        Ok(f.get::<DominatorTree>().map(drop)?)
    });
    assert_has(outcome.unwrap(), "unfinished:");
}

#[test]
fn a_module_pass_cannot_go_on_with_invalid_ir() {
    let outcome = on_module(ADD, |m| {
        let id = &m.functions()[0];
        assert_fails(m.function(id, |f| Ok(f.add_block("")?.name())), "invalid IR");
        let mut pipeline = m.pipeline();
        assert_fails(m.run(pipeline.add("gvn")?, id), "went on after an edit had failed");
        Ok(())
    });
    assert_fails(outcome, "pass `test` failed");
}

/// Written for inkwell alone: makes each `add` a `sub`, and returns the last.
fn add_to_sub<'ctx>(
    module: &inkwell::module::Module<'ctx>,
    function: inkwell::values::FunctionValue<'ctx>,
) -> inkwell::values::IntValue<'ctx> {
    let builder = module.get_context().create_builder();
    let insts: Vec<_> =
        function.get_basic_block_iter().flat_map(|block| block.get_instructions()).collect();
    let adds = insts
        .into_iter()
        .filter(|inst| inst.get_opcode() == inkwell::values::InstructionOpcode::Add);
    let subs = adds.map(|add| {
        let [a, b] =
            [0, 1].map(|index| add.get_operand(index).unwrap().unwrap_value().into_int_value());
        builder.position_before(&add);
        let sub = builder.build_int_sub(a, b, "difference").unwrap();
        add.replace_all_uses_with(&sub.as_instruction().unwrap());
        add.erase_from_basic_block();
        sub
    });
    subs.collect::<Vec<_>>().pop().unwrap()
}

#[test]
fn a_pass_for_inkwell_runs_unchanged() {
    let module = on_functions(ADD, |f| {
        let function = f.function();
        // SAFETY: only this function changes, and no handle to the erased `add` is kept.
        let access = unsafe { f.inkwell() }?;
        let difference = access.import(add_to_sub(access.module(), access.export(function)));
        assert_eq!(access.import_block(access.export(function.blocks()[0])), function.blocks()[0]);
        assert_eq!(access.import_type(access.export(difference.ty()).unwrap()), difference.ty());
        f.set_flag(difference.as_inst().unwrap(), Flag::NoSignedWrap, true)?;
        assert!(!f.preserved().is_set_preserved(AnalysisSet::Cfg));
        Ok(())
    });
    assert_has(module.unwrap(), "%difference = sub nsw i32 %x, 1");
}
