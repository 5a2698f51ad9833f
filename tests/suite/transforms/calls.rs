//! Replacing calls and terminators, and the ways out of a function.

use passwright::{ir::TailKind, prelude::*};

use super::{Mark, block, inst};
use crate::harness::*;

const INVOKE: &str = "
declare i32 @old(i32, ptr)
declare i32 @new(ptr, i64 signext)
declare fastcc i32 @twin(i32, ptr byval(i64))
declare i32 @personality(...)
define i32 @f(i1 %c, i32 %n, ptr %p) personality ptr @personality {
entry:
  br i1 %c, label %try, label %done
try:
  %call = invoke i32 @old(i32 %n, ptr byval(i64) %p) cold to label %done unwind label %pad
done:
  %result = phi i32 [ 0, %entry ], [ %call, %try ]
  ret i32 %result
pad:
  %seen = phi i32 [ 1, %try ]
  %thrown = landingpad { ptr, i32 } catch ptr @f
  resume { ptr, i32 } %thrown
}";

/// The text after an edit of the `invoke`. That, its second argument and its block have marks.
fn edit(body: for<'ir> fn(&mut FunctionCx<'ir>, Call<'ir>) -> anyhow::Result<()>) -> String {
    let module = on_functions(INVOKE, move |f| {
        let call = named(f, "call").as_call().unwrap();
        let home = call.block();
        f.set_fact(call, Mark(1))?;
        f.set_fact(call.slot(1), Mark(2))?;
        f.set_fact(home, Mark(3))?;
        body(f, call)?;
        assert_eq!(f.fact(home)?, Some(Mark(3)));
        Ok(())
    });
    module.unwrap().to_string()
}

#[test]
fn a_replaced_call_keeps_what_still_holds() {
    let text = edit(|f, call| {
        let (new, pointer) = (f.module().function("new").unwrap(), call.arguments()[1]);
        assert_fails(f.set_callee(call, new), "see `replace_call`");
        assert_fails(f.replace_call(call, new, &[pointer]), "has 1 arguments");
        let call = f.replace_call(call, new, &[pointer, *f.types().i64().zero()])?;
        assert_eq!((f.fact(call)?, f.fact(call.slot(0))?), (Some(Mark(1)), Some(Mark(2))));
        Ok(())
    });
    assert_has(text, "%call = invoke i32 @new(ptr %p, i64 signext 0)\n");
    let text = edit(|f, call| Ok(f.set_callee(call, f.module().function("twin").unwrap())?));
    assert_has(text, "invoke fastcc i32 @twin(i32 %n, ptr byval(i64) %p)\n");
}

#[test]
fn an_invoke_becomes_a_call_and_back() {
    let text = edit(|f, invoke| {
        let pad = invoke.successors()[1];
        let call = f.change_to_call(invoke)?;
        assert!(pad.phis()[0].incoming().is_empty());
        assert_fails(f.change_to_call(call), "is no `invoke`");
        let invoke = f.change_to_invoke(call, pad)?;
        assert_eq!((f.fact(invoke)?, f.fact(invoke.slot(1))?), (Some(Mark(1)), Some(Mark(2))));
        Ok(f.add_incoming(pad.phis()[0], f.types().i32().zero(), invoke.block())?)
    });
    assert_has(text, "%call = invoke i32 @old(i32 %n, ptr byval(i64) %p) #");
}

#[test]
fn an_erased_invoke_leaves_a_jump() {
    let text = edit(|f, call| {
        assert_fails(f.erase_call(call, None), "still uses it");
        Ok(f.erase_call(call, Some(*f.types().i32().const_int(7)))?)
    });
    assert_has(text, "[ 0, %entry ], [ 7, %try ]");
}

#[test]
fn code_after_an_invoke_runs_only_on_its_normal_edge() {
    let text = edit(|f, call| {
        let doubled = f.after(call).add(call, call)?;
        assert_eq!(f.after(call).freeze(call)?.block(), doubled.block());
        assert_eq!(doubled.block().predecessors(), [call.block()]);
        Ok(f.set_operand(named(f, "result").slot(1), doubled)?)
    });
    assert_has(text, "add i32 %call, %call");
}

#[test]
fn a_new_terminator_takes_over_and_mends_the_phis() {
    let text = edit(|f, call| {
        let ([normal, pad], pointer) = (call.successors()[..].try_into()?, call.arguments()[1]);
        assert_fails(f.replace_terminator(call).jump(normal), "still uses it");
        assert_fails(f.replace_terminator(named(f, "result")).unreachable(), "is no terminator");
        let mut b = f.replace_terminator(call);
        let new = b.invoke_pointer(call.ty().function(&[]), pointer, &[], normal, pad)?;
        assert_fails(b.unreachable(), "already has its terminator");
        assert_eq!(f.fact(new)?, Some(Mark(1)));

        let (entry, i32) = (block(f.function(), "entry"), f.types().i32());
        let cases = [(i32.zero(), normal), (i32.const_int(1), normal)];
        let number = f.function().arguments()[1];
        let switch = f.replace_terminator(entry.terminator().unwrap()).switch(
            number,
            new.block(),
            &cases,
        )?;
        let (switch, result) = (switch.as_switch().unwrap(), normal.phis()[0]);
        f.add_case(switch, i32.const_int(2), new.block())?;
        assert_eq!(result.incoming().len(), 3);
        Ok(())
    });
    assert_has(text, "%call = invoke i32 %p()");
}

#[test]
fn every_exit_sees_exceptions_and_tail_calls() {
    let ir = "
declare void @throws()
declare i32 @last(i32)
define i32 @f(i32 %n) {
  call void @throws()
  call void @throws() nounwind
  %tail = musttail call i32 @last(i32 %n)
  ret i32 %tail
}";
    let module = on_functions(ir, |f| {
        let first = f.insts().next().unwrap();
        let entry = first.block();
        f.set_fact(first, Mark(1))?;
        let exits = f.every_exit()?;
        assert_eq!(
            (exits.len(), exits[0], exits[1].opcode()),
            (2, named(f, "tail"), Opcode::Resume)
        );
        assert_eq!(f.fact(entry.terminator().unwrap())?, Some(Mark(1)));
        assert!(f.function().personality().is_some());
        assert_eq!(f.every_exit()?, exits);
        Ok(())
    });
    assert_eq!(module.unwrap().to_string().matches("invoke").count(), 1);
    assert_has(edit(|f, _| Ok(f.every_exit().map(drop)?)), "cleanup\n          catch ptr @f");
    let funclets = ir.replace("%n) {", "%n) personality ptr @__CxxFrameHandler3 {")
        + "declare i32 @__CxxFrameHandler3(...)";
    assert_fails(on_functions(funclets, |f| Ok(f.every_exit().map(drop)?)), "has funclets");
}

#[test]
fn a_wrapper_forwards_variadic_arguments() {
    let source = r#"int printf(const char *, ...); int say(const char *, ...);
        int main() { say("%d %s %.1f %d %d %d %d %d", 1, "two", 3.0, 4, 5, 6, 7, 8); printf("."); }"#;
    let module = on_module(compile(source, &[]), |m| {
        m.edit(|m| {
            let printf = m.module().function("printf").unwrap();
            let say = m.define_function("say", printf.value_type(), Linkage::Internal)?;
            m.copy_properties(printf, say)?;
            let call = m.function(say, |f| Ok(f.at_entry().forward_to(printf)?))?;
            assert_eq!(call.tail_kind(), TailKind::MustTail);
            Ok(())
        })
    });
    assert_eq!(execute(&module.unwrap()), "1 two 3.0 4 5 6 7 8.");
}

#[test]
fn a_wrapper_forwards_a_struct_that_is_passed_in_memory() {
    let source = r#"int printf(const char *, ...); struct S { long a[5]; }; long wrapper(struct S);
        long last(struct S s) { return s.a[4]; } int main() { printf("%ld", wrapper((struct S){{1, 2, 3, 4, 5}})); }"#;
    let module = on_module(compile(source, &[]), |m| {
        m.edit(|m| {
            let last = m.module().function("last").unwrap();
            let wrapper = m.define_function("wrapper", last.value_type(), Linkage::Internal)?;
            m.function(wrapper, |f| Ok(f.at_entry().forward_to(last).map(drop)?))
        })
    });
    assert_eq!(execute(&module.unwrap()), "5");
}

#[test]
fn lowered_intrinsics_compute_the_same_and_keep_their_labels() {
    let source = r#"int printf(const char *, ...); volatile unsigned n = 0x1230; volatile double x = -2;
        int main() { char a[9] = "abcdefgh", b[9]; __builtin_memcpy(b, a, n & 0 | 9);
          printf("%d %d %d %x %s %.0f", __builtin_popcount(n), __builtin_clz(n), __builtin_ctz(n),
                 __builtin_bswap32(n), b, __builtin_copysign(3, x)); }"#;
    let mut module = on_functions(compile(source, &[]), |f| {
        for call in f.insts().filter_map(Inst::as_call) {
            let lowers = call.intrinsic().is_some_and(|name| !name.contains("lifetime"));
            f.set_fact(call, Mark(1))?;
            assert_eq!(f.lower_intrinsic(call)?, lowers);
        }
        Ok(())
    })
    .unwrap();
    module.run("pw-require<mark>").unwrap();
    assert_eq!(execute(&module), "4 19 4 30120000 abcdefgh -3");
}

#[test]
fn a_result_is_removed_added_or_converted() {
    let ir = "define internal zeroext i8 @g(i8 returned %a, i32 %b) { ret i8 %a }
        define i8 @f() { %call = call zeroext i8 @g(i8 1, i32 2), !range !0  ret i8 %call }
        !0 = !{i8 0, i8 9}";
    type Change = for<'ir> fn(Types<'ir>) -> SignatureChange<'ir>;
    let changes: [(Change, &str); 4] = [
        (|t| SignatureChange::new().without_result(t.i8().const_int(5)), "!0\n  ret i8 5"),
        (
            |t| SignatureChange::new().with_result(t.i16().zero()),
            "extractvalue { i8, i16 } %call, 0",
        ),
        (|t| SignatureChange::new().returning(t.i64()), "trunc i64 %call to i8"),
        (|_| SignatureChange::new().in_order(&[1, 0]), "@g(i32 %b, i8 returned %a)"),
    ];
    for (change, expected) in changes {
        let module = on_module(ir, move |m| {
            m.edit(|m| {
                let (g, f) = (m.module().function("g").unwrap(), m.module().function("f").unwrap());
                assert_fails(
                    m.change_signature(g, &SignatureChange::new().in_order(&[0, 0])),
                    "does not list once",
                );
                assert_fails(
                    m.change_signature(g, &SignatureChange::new().returning(m.types().i1())),
                    "no cast",
                );
                let copy =
                    m.clone_with_signature(g, "copy", Linkage::External, &change(m.types()))?;
                assert!(!copy.copy_of(g.insts().next().unwrap()).unwrap().is_erased());
                m.set_fact(inst(f, "call"), Mark(1))?;
                m.change_signature(g, &change(m.types()))?;
                assert_eq!(m.fact(f.insts().next().unwrap())?, Some(Mark(1)));
                Ok(())
            })
        });
        assert_has(module.unwrap(), expected);
    }
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
struct Position(u32);

impl Fact for Position {
    const NAME: &str = "position";
}

#[test]
fn the_facts_of_a_phi_stay_with_their_edges() {
    let ir = "define i32 @f(i1 %c, i32 %a, i32 %b, i32 %d) {
        e: br i1 %c, label %j, label %x
        x: br i1 %c, label %j, label %y
        y: br label %j
        j: %p = phi i32 [%a, %e], [%b, %x], [%d, %y]
           ret i32 %p }";
    on_functions(ir, |f| {
        let (phi, blocks) = (named(f, "p"), f.blocks());
        (0..3).try_for_each(|at| f.set_fact(phi.slot(at), Position(at)))?;
        let kept = [phi.operand(1), phi.operand(2)];
        f.replace_terminator(blocks[0].terminator().unwrap()).jump(blocks[1])?;
        for at in 0..2 {
            assert_eq!(phi.operand(at), kept[at as usize]);
            assert_eq!(f.fact::<Position>(phi.slot(at))?, Some(Position(at + 1)));
        }
        Ok(())
    })
    .unwrap();
}

#[test]
fn equal_inputs_of_a_bundle_keep_their_own_facts() {
    let ir = r#"declare i32 @g()
        define i32 @f(i32 %x) { %c = call i32 @g() ["own"(i32 1), "deopt"(i32 %x, i32 %x)]  ret i32 %c }"#;
    on_functions(ir, |f| {
        let call = named(f, "c").as_call().unwrap();
        (1..3).try_for_each(|at| f.set_fact(call.slot(at), Position(at)))?;
        let new = f.set_bundle(call, "own", None)?;
        for at in 0..2 {
            assert_eq!(f.fact::<Position>(new.slot(at))?, Some(Position(at + 1)));
        }
        Ok(())
    })
    .unwrap();
}

#[test]
fn a_call_with_a_new_callee_is_no_tail_call() {
    let ir = "declare i32 @g()  declare i32 @h()  define i32 @f() { %c = tail call i32 @g()  ret i32 %c }";
    let module = on_functions(ir, |f| {
        let other = f.module().function("h").unwrap();
        Ok(f.set_callee(named(f, "c").as_call().unwrap(), other)?)
    });
    assert!(module.unwrap().to_string().contains("= call i32 @h()"));
}

#[test]
fn no_library_call_is_made_beside_funclets() {
    let ir = "declare i32 @__CxxFrameHandler3(...)  declare double @llvm.sqrt.f64(double)
        define double @f(double %x) personality ptr @__CxxFrameHandler3 {
          %c = call double @llvm.sqrt.f64(double %x)  ret double %c }";
    on_functions(ir, |f| {
        assert!(!f.lower_intrinsic(named(f, "c").as_call().unwrap())?);
        Ok(())
    })
    .unwrap();
}
