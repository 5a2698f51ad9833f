//! What the edits of a Rust pass do to loop bounds, and to the facts of what they delete.

use anyhow::Result;
use passwright::{Bound, prelude::*, testing::TestModule};

use crate::{harness::*, support::*};

const SOURCE: &str = "#include <passwright.h>
    void work(int);
    static void inner(int n) { PW_LOOP(bound, 7) for (int i = 0; i < n; i++) work(i); }
    void f(int n) { PW_LOOP(bound, 9) for (int k = 0; k < n; k += 2) inner(k); }
    PW_FACT(audit) void spare(void) { PW_STMT(audit) work(0); }";

/// The module after the edit, with each bound's function and state, and the messages of the losses.
fn after(
    edit: impl Fn(&mut ModuleCx<'_>) -> Result<()> + Clone + 'static,
) -> (TestModule, Vec<String>, String) {
    let mut module = load(compile(SOURCE, &[&format!("-I{ROOT}/include")]), move |r| {
        r.module_pass("edit", move || edit.clone());
        r.module_pass("losses", || {
            |m: &mut ModuleCx<'_>| {
                m.losses().into_iter().for_each(log);
                Ok(())
            }
        });
    });
    module.run("pw-source,function(sroa),edit,losses").unwrap();
    let bounds = module.read(|m| {
        let bounds = m.all_facts()?.into_iter().filter(|it| it.name == Bound::NAME);
        let state = |it: passwright::fact::Listed<'_>| {
            let value = it.found.fresh().map_or("stale".into(), |value| value.to_string());
            format!("{} {value}", it.carrier.function().unwrap().name())
        };
        Ok(bounds.map(state).collect())
    });
    (module, bounds.unwrap(), logged().join("\n"))
}

fn in_f(edit: for<'ir> fn(&mut FunctionCx<'ir>, Loop<'ir>) -> Result<()>) -> (Vec<String>, String) {
    let (_, bounds, losses) = after(move |m| {
        m.function(&m.find_function("f").unwrap(), |f| edit(f, f.get::<LoopInfo>()?.loops()[0]))
    });
    (bounds, losses)
}

fn latch<'ir>(f: &FunctionCx<'ir>, of: Loop<'ir>) -> Inst<'ir> {
    f.get::<LoopInfo>().unwrap().latches(of)[0].terminator().unwrap()
}

fn call_work<'ir>(f: &mut FunctionCx<'ir>, before: Inst<'ir>) -> Result<()> {
    let (work, zero) = (f.module().function("work").unwrap(), f.types().i32().zero());
    Ok(f.before(before).call(work, &[*zero]).map(drop)?)
}

#[track_caller]
fn assert_kept((bounds, losses): (Vec<String>, String), expected: &[&str]) {
    assert_eq!((bounds, &*losses), (expected.iter().map(|it| it.to_string()).collect(), ""));
}

#[test]
fn a_bound_outlives_splitting_and_is_current_at_once() {
    let outcome = in_f(|f, of| {
        let end = latch(f, of);
        f.split_block(end)?;
        f.split_edge(end.block(), of.header())?;
        assert_eq!(f.fact(of)?, Some(Bound(9)));
        Ok(f.split_block(of.header().terminator().unwrap()).map(drop)?)
    });
    assert_kept(outcome, &["f 9", "inner 7"]);
}

#[test]
fn a_bound_outlives_a_rebuilt_latch() {
    let outcome = in_f(|f, of| {
        let end = latch(f, of);
        let block = end.block();
        f.erase(end)?;
        Ok(f.at_end(block).jump(of.header()).map(drop)?)
    });
    assert_kept(outcome, &["f 9", "inner 7"]);
}

#[test]
fn each_copy_of_a_loop_has_its_bound() {
    let outcome = in_f(|f, of| Ok(f.clone_loop(of, f.types().const_bool(true)).map(drop)?));
    assert_kept(outcome, &["f 9", "f 9", "inner 7"]);
}

#[test]
fn bounds_outlive_inlining_and_extracting() {
    let (_, bounds, losses) = after(|m| {
        m.edit(|m| {
            let f = m.module().function("f").unwrap();
            let mut calls = f.insts().filter_map(Inst::as_call);
            m.inline_call(calls.find(|call| call.intrinsic().is_none()).unwrap())?;
            let loops = m.get_for::<LoopInfo>(f)?;
            let blocks = loops.blocks(loops.loops()[1]);
            Ok(m.extract_blocks(&blocks, "part").map(drop)?)
        })
    });
    assert_kept((bounds, losses), &["f 9", "inner 7", "part 7"]);
}

#[test]
fn new_code_makes_a_bound_stale_unless_the_pass_only_instruments() {
    let (bounds, losses) = in_f(|f, of| call_work(f, latch(f, of)));
    assert_eq!(bounds, ["f stale", "inner 7"]);
    assert_has(losses, "input.c:4: edit made fact `bound` on a loop in function `f` stale");
    let outcome = in_f(|f, of| {
        f.only_instruments();
        let arm = f.if_then(f.types().const_bool(true), latch(f, of))?;
        call_work(f, arm)
    });
    assert_kept(outcome, &["f 9", "inner 7"]);
}

fn halve_stride<'ir>(f: &mut FunctionCx<'ir>) -> Result<()> {
    Ok(f.set_operand(named(f, "add").slot(1), f.types().i32().const_int(1))?)
}

#[test]
fn a_split_does_not_excuse_the_edit_after_it() {
    let (bounds, _) = in_f(|f, of| {
        f.split_block(latch(f, of))?;
        halve_stride(f)
    });
    assert_eq!(bounds, ["f stale", "inner 7"]);
}

#[test]
fn a_promise_does_not_excuse_another_stride_or_limit() {
    let other_stride = in_f(|f, _| {
        f.only_instruments();
        halve_stride(f)
    });
    let other_limit = in_f(|f, _| {
        f.only_instruments();
        let (work, test) =
            (f.declare_function("limit", f.types().i32().function(&[]))?, named(f, "cmp"));
        let limit = f.at_entry().call(work, &[])?;
        Ok(f.set_operand(test.slot(1), limit)?)
    });
    for (bounds, losses) in [other_stride, other_limit] {
        assert_eq!(bounds, ["f stale", "inner 7"]);
        assert_has(losses, "stale");
    }
}

#[test]
fn a_loop_that_is_broken_up_loses_its_bound() {
    let (bounds, losses) = in_f(|f, of| {
        let end = latch(f, of);
        let block = end.block();
        f.erase(end)?;
        f.redirect_phis(of.header(), block, None)?;
        Ok(f.at_end(block).unreachable().map(drop)?)
    });
    assert_eq!(bounds, ["inner 7"]);
    assert_has(losses, "input.c:4: edit lost fact `bound` on a loop");
}

#[test]
fn erasing_a_function_that_others_may_call_loses_its_facts() {
    let (mut module, _, losses) =
        after(|m| Ok(m.erase_function(&m.find_function("spare").unwrap())?));
    assert_has(losses, "input.c:5: edit lost fact `audit`");
    assert_fails(module.run("pw-require<audit>"), "input.c:5");
}
