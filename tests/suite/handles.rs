//! Read-only handles take any valid IR.

use passwright::prelude::*;

use crate::harness::*;

const EXOTIC: &str = include_str!("../programs/exotic.ll");

const COROUTINE: &str = "
    #include <coroutine>
    struct task { struct promise_type {
        task get_return_object() { return {}; }
        std::suspend_never initial_suspend() { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() {}
    }; };
    void may_throw(int);
    task count(int n) { for (int i = 0; i < n; i++) try { may_throw(i); co_await std::suspend_always{}; } catch (int) {} }";

fn read_value(value: Value<'_>) -> String {
    let mut all = format!("{value:?} {:?} {:?} {}", value.kind(), value.ty().kind(), value.name());
    all += &format!(
        "{:?}",
        (
            value.users().len(),
            value.uses().len(),
            value.underlying_object(),
            value.as_int(),
            value.as_uint()
        )
    );
    if let Some(c) = value.as_constant() {
        all += &format!(
            "{:?}",
            (
                c.as_bytes(),
                c.as_float(),
                c.is_zero(),
                c.element(1),
                c.parts(),
                c.expression_opcode()
            )
        );
    }
    if let ValueKind::Metadata(node) = value.kind() {
        all += &format!(
            "{:?}",
            (node.as_str(), node.as_constant(), node.operands().collect::<Vec<_>>())
        );
    }
    all
}

fn read_inst(i: Inst<'_>) -> String {
    let views = (
        i.as_call().map(|c| (c.callee(), c.arguments(), c.intrinsic(), c.signature())),
        i.as_switch().map(|s| (s.condition(), s.default(), s.cases())),
        i.as_phi().map(Phi::incoming),
        i.as_branch().map(Branch::condition),
        i.as_gep().map(|g| (g.base(), g.source_type(), g.subscripts())),
        i.as_compare().map(|c| (c.int_predicate(), c.float_predicate())),
        i.as_alloca().map(|a| (a.allocated_type(), a.count())),
    );
    let parts = (
        i.successors(),
        i.address(),
        i.alignment(),
        i.operation(),
        i.indices(),
        i.location(),
        i.metadata("dbg"),
    );
    let properties = (
        i.is_speculatable(),
        i.is_trivially_dead(),
        i.has_side_effects(),
        i.has_flag(Flag::FastMath),
    );
    format!(
        "{views:?} {parts:?} {properties:?} {}",
        i.operands().map(read_value).collect::<String>()
    )
}

/// Reads everything, and checks that each instruction prints as it does in the module's text.
fn read_all(ir: impl AsRef<[u8]>, pipeline: &str) {
    let mut module = load(ir, |_| {});
    module.run(pipeline).unwrap();
    // A lone instruction numbers metadata and attribute groups differently.
    let unnumbered = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
    let text = unnumbered(&module.to_string());
    let check = |m: &passwright::ModuleView<'_>| {
        for global in m.module().globals() {
            assert_has(&text, &unnumbered(&global.to_string()));
            global.initializer().map(|value| read_value(*value));
        }
        for inst in m.module().functions().into_iter().flat_map(Function::insts) {
            assert_ne!(inst.opcode(), Opcode::Other);
            assert_has(&text, &unnumbered(&inst.to_string()));
            assert_has(inst, inst.opcode().name());
            assert_eq!(inst.is_terminator(), inst.opcode().is_terminator());
            assert!(!read_inst(inst).is_empty());
        }
        Ok(())
    };
    module.read(check).unwrap();
}

#[test]
fn exotic_ir_reads_and_prints() {
    read_all(EXOTIC, "verify");
}

#[test]
fn coroutines_with_debug_info_read_and_print() {
    let bitcode = compile(COROUTINE, &["-xc++", "-std=c++20", "-g"]);
    read_all(&bitcode, "function(sroa)");
    read_all(&bitcode, "default<O2>");
}

#[test]
fn parts_are_found_by_name() {
    let check = |m: &passwright::ModuleView<'_>| {
        let module = m.module();
        let odd = module.global(b"\xFF\xFEname").unwrap();
        assert_eq!(
            (odd.name().as_str(), &odd.name_bytes()[..2]),
            ("\u{FFFD}\u{FFFD}name", &b"\xFF\xFE"[..])
        );
        assert_eq!(
            module.global("zeros").unwrap().initializer().unwrap().as_bytes(),
            Some(vec![0; 4])
        );
        assert_eq!(module.global("wide").unwrap().initializer().unwrap().as_int(), Some(-3));
        assert_eq!(module.aliases()[0].aliasee().name(), "wide");

        let jumps = module.function("jumps").unwrap();
        let cases = jumps.insts().find_map(Inst::as_switch).unwrap().cases();
        assert_eq!(cases.iter().map(|case| case.0.as_int().unwrap()).collect::<Vec<_>>(), [1, -2]);
        assert_eq!(cases[1].0.as_uint(), Some(0xFFFF_FFFE));
        let calls: Vec<_> = jumps.insts().filter_map(Inst::as_call).collect();
        assert_eq!(
            (calls[0].callee().kind(), calls[0].successors().len()),
            (ValueKind::InlineAsm, 2)
        );
        assert_eq!((calls[1].called_function(), calls[1].arguments().len()), (Some(jumps), 2));
        assert_eq!(jumps.blocks()[1].predecessors().len(), 2);

        let shuffle =
            module.function("data").unwrap().insts().find(|i| i.opcode() == Opcode::ShuffleVector);
        assert_eq!(shuffle.unwrap().indices(), [3, -1]);
        Ok(())
    };
    load(EXOTIC, |_| {}).read(check).unwrap();
}

#[test]
fn handles_are_ordered_as_they_print_whatever_is_edited() {
    let ir = "@g = global i8 0
        define i8 @f(i8 %n) { entry: %a = add i8 %n, 1  %b = add i8 %n, 2  ret i8 %b }";
    on_functions(ir, |f| {
        let (a, b, global) = (named(f, "a"), named(f, "b"), f.module().global("g").unwrap());
        let printed =
            [global.into(), f.function().into(), *f.function().arguments()[0], *a.block(), *a, *b];
        let mut set = std::collections::BTreeSet::<Value<'_>>::from_iter(printed.into_iter().rev());
        assert!(set.iter().eq(&printed));
        f.move_before(b, a)?;
        f.erase(a)?;
        let new = f.before(b).freeze(printed[2])?;
        set.insert(*new);
        assert!(a < b && set.contains(&a) && set.last() == Some(&*new));
        Ok(())
    })
    .unwrap();
}
