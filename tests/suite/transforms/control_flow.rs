//! The stack, SSA form, edges, and copies of blocks.

use passwright::prelude::*;

use super::{Mark, Proven, Tainted, block};
use crate::harness::*;

const SUM: &str = "define i32 @sum(i32 %n, i1 %fast) {
entry:
  %empty = icmp eq i32 %n, 0
  br i1 %empty, label %exit, label %loop
exit:
  %result = phi i32 [0, %entry], [%more, %loop]
  ret i32 %result
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %total = phi i32 [0, %entry], [%more, %loop]
  %more = add i32 %total, %i
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
}";

#[test]
fn labels_come_back_from_the_stack() {
    on_functions(SUM, |f| {
        let (total, more) = (named(f, "total"), named(f, "more"));
        f.set_fact(total, Tainted)?;
        let slots = f.demote_all_to_stack()?;
        assert!(total.is_erased() && f.insts().all(|inst| inst.as_phi().is_none()));
        assert!(f.preserved().is_set_preserved(AnalysisSet::Cfg));
        let load = more.operand(0).unwrap().as_inst().unwrap();
        assert_eq!((load.opcode(), f.fact(load)?), (Opcode::Load, Some(Tainted)));

        f.set_fact(load.address().unwrap().as_inst().unwrap(), Mark(1))?;
        f.promote_to_registers(&slots)?;
        assert!(load.is_erased() && f.insts().all(|inst| inst.address().is_none()));
        let phi = more.operand(0).unwrap().as_inst().unwrap();
        assert_eq!((phi.opcode(), f.fact(phi)?), (Opcode::Phi, Some(Tainted)));
        assert_eq!((f.fact(phi)?, f.fact(more)?), (Some(Mark(1)), Some(Mark(1))));
        assert_fails(f.promote_to_registers(&slots), "was erased (at tests/suite/transforms");
        Ok(())
    })
    .unwrap();
}

#[test]
fn an_assumption_about_a_promoted_variable_is_dropped() {
    let ir = r#"declare void @llvm.assume(i1)
        define void @f() {
          %slot = alloca i8
          call void @llvm.assume(i1 true) ["nonnull"(ptr %slot)]
          ret void
        }"#;
    let module = on_functions(ir, |f| {
        let slot = named(f, "slot").as_alloca().unwrap();
        Ok(f.promote_to_registers(&[slot])?)
    });
    assert_has(module.unwrap(), r#"[ "ignore"(ptr "#);
}

#[test]
fn an_assumption_about_several_variables_outlives_their_promotion() {
    let ir = r#"declare void @llvm.assume(i1)
        define void @f() {
          %a = alloca i8  %b = alloca i8  %same = getelementptr i8, ptr %a, i64 0
          call void @llvm.assume(i1 true) ["nonnull"(ptr %a), "nonnull"(ptr %b), "nonnull"(ptr %same)]
          ret void }"#;
    on_functions(ir, |f| {
        let assume = f.insts().find_map(Inst::as_call).unwrap();
        f.promote_to_registers(&Vec::from_iter(f.insts().filter_map(Inst::as_alloca)))?;
        assert_eq!(f.insts().next(), Some(*assume));
        Ok(())
    })
    .unwrap();
}

#[test]
fn uses_get_the_definition_that_reaches_them() {
    let ir = "define i32 @f(i1 %c, i32 %x) {
        entry: %old = add i32 %x, 1  br i1 %c, label %arm, label %join
        arm: %early = mul i32 %old, 3  %new = add i32 %x, 2  %late = mul i32 %old, 5  br label %join
        join: ret i32 %old }";
    let module = on_functions(ir, |f| {
        let [old, new] = ["old", "new"].map(|name| named(f, name));
        let phis = f.rewrite_uses(&old.uses(), &[old, new].map(|each| (*each, each.block())))?;
        assert_eq!(phis[0].value_from(new.block()), Some(*new));
        assert_eq!(named(f, "early").operand(0), Some(*old));
        assert_eq!(named(f, "late").operand(0), Some(*new));
        assert_fails(f.rewrite_uses(&old.uses(), &[]), "at least one definition");
        Ok(())
    });
    assert_has(module.unwrap(), "ret i32 %old1");
}

#[test]
fn edges_are_split_and_blocks_ordered() {
    on_functions(SUM, |f| {
        let order = f.function().reverse_post_order();
        assert_eq!(Vec::from_iter(order.iter().map(|b| b.name())), ["entry", "loop", "exit"]);
        f.move_blocks_after(&order[1..], order[0])?;
        assert!(f.blocks() == order && f.preserved().is_set_preserved(AnalysisSet::Cfg));
        assert_fails(f.move_blocks_after(&order[..1], order[1]), "stays first");
        f.keep::<LoopInfo>()?;
        assert_eq!(f.split_critical_edges()?.len(), 4);
        assert_eq!(f.split_critical_edges()?.len(), 0);
        assert!(f.preserved().is_preserved::<LoopInfo>());
        Ok(())
    })
    .unwrap();
}

#[test]
fn a_cloned_loop_has_the_labels_and_no_untrue_claim() {
    on_functions(SUM, |f| {
        let (of, more) = (f.get::<LoopInfo>()?.loops()[0], named(f, "more"));
        f.set_fact(more, Mark(1))?;
        f.set_fact(more, Proven)?;
        f.set_fact(of.header(), Mark(2))?;
        assert_fails(f.clone_loop(of, named(f, "done")), "not computed before the loop");
        assert!(f.preserved().is_preserved::<LoopInfo>());

        let copy = f.clone_loop(of, f.function().arguments()[1])?;
        let twin = copy.copy_of(more).unwrap().as_inst().unwrap();
        assert_eq!((f.fact(twin)?, f.fact(copy.blocks()[0])?), (Some(Mark(1)), Some(Mark(2))));
        assert!(matches!(f.find_fact::<Proven>(twin)?, Some(Found::Stale(_))));
        assert_eq!(f.get::<LoopInfo>()?.loops().len(), 2);
        let result = block(f.function(), "exit").phis()[0];
        assert_eq!(result.value_from(twin.block()), Some(*twin));
        Ok(())
    })
    .unwrap();
}
