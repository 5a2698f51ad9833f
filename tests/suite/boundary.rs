//! Whatever a plugin's own code does, and wherever it fails, the process goes on or ends cleanly.

use std::{
    fmt,
    panic::{AssertUnwindSafe, catch_unwind, panic_any},
};

use anyhow::Result;
use passwright::{prelude::*, testing::TestModule};

use crate::harness::*;

const SUM: &str = "define i32 @f(i32 %x) {\n  %sum = add i32 %x, 1\n  ret i32 %sum\n}";

/// Its destructor and its `Display` both panic.
#[derive(Debug)]
struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        panic!("dropped a bomb");
    }
}

impl fmt::Display for Bomb {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        panic!("showed a bomb");
    }
}

impl Analysis for Bomb {
    type Unit = OnFunction;
    const SURVIVES: Survives = Survives::Everything;

    fn compute(_: &FunctionView<'_>) -> Result<Self> {
        Ok(Self)
    }
}

impl FunctionPass for Bomb {
    fn run(&mut self, _: &mut FunctionCx<'_>) -> Result<()> {
        Ok(())
    }
}

fn panic_of_dropping(module: TestModule) -> String {
    *catch_unwind(AssertUnwindSafe(|| drop(module))).unwrap_err().downcast().unwrap()
}

#[test]
fn destructors_that_panic_fail_the_test_and_not_the_process() {
    let with_transients =
        on_functions(SUM, |f| f.insts().try_for_each(|inst| Ok(f.set_transient(inst, Bomb)?)));
    assert_has(panic_of_dropping(with_transients.unwrap()), "dropped a bomb");

    let with_bombs = || {
        load(format!("{SUM} define void @g() {{ ret void }}"), |r| {
            r.analysis::<Bomb>("bomb");
            r.function_pass("bomb", || Bomb);
        })
    };
    assert_fails(with_bombs().run("function(bomb,bomb)"), "dropped a bomb");
    assert_fails(with_bombs().run("function(require<bomb>,invalidate<bomb>)"), "dropped a bomb");
    let mut module = with_bombs();
    module.run("function(require<bomb>)").unwrap();
    assert_has(panic_of_dropping(module), "dropped a bomb");
}

#[test]
fn an_error_or_a_payload_that_panics_fails_the_pass() {
    assert_fails(on_functions(SUM, |_| Err(anyhow::Error::msg(Bomb))), "its error panicked");
    assert_fails(
        on_functions(SUM, |_| panic_any(Bomb)),
        "pass `test` failed on function `f`: panicked",
    );
}

/// A fact that cannot be written once it has been set to `true`.
#[derive(Clone, serde::Deserialize)]
struct Unwritable(bool);

impl Fact for Unwritable {
    const NAME: &str = "unwritable";
}

impl serde::Serialize for Unwritable {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        assert!(!self.0, "cannot be written");
        serializer.serialize_newtype_struct("Unwritable", &self.0)
    }
}

/// A function pass whose `finalize` hook edits `@f`, and then leaves a fact that cannot be written.
struct Late(fn(&mut FunctionCx<'_>) -> Result<()>);

impl FunctionPass for Late {
    fn run(&mut self, _: &mut FunctionCx<'_>) -> Result<()> {
        Ok(())
    }

    fn finalize(&mut self, m: &mut ModuleCx<'_>) -> Result<()> {
        let id = m.find_function("f").unwrap();
        m.function(&id, self.0)?;
        // The second value waits in the cache until the hook has returned.
        m.edit(|m| {
            let first = id.get(m.module()).unwrap().insts().next().unwrap();
            m.set_fact(first, Unwritable(false))?;
            Ok(m.update_fact(first, |_| Unwritable(true))?)
        })
    }
}

#[test]
fn a_fact_that_panics_after_a_finalize_hook_fails_the_pass() {
    let mut module = load(SUM, |r| _ = r.function_pass("late", || Late(|_| Ok(()))));
    assert_fails(module.run("late"), "cannot be written");
}

#[test]
fn a_scope_closes_though_the_pass_catches_its_panic() {
    let module = on_module(SUM, |m| {
        let id = m.find_function("f").unwrap();
        let caught = catch_unwind(AssertUnwindSafe(|| {
            m.function(&id, |f| -> Result<()> {
                f.get::<DominatorTree>()?;
                std::mem::forget(f.insts());
                f.split_block(named(f, "sum"))?;
                panic!("half way");
            })
        }));
        assert!(caught.is_err());
        m.function(&id, |f| {
            assert_eq!(f.get::<DominatorTree>()?.children(f.blocks()[0]).len(), 1);
            Ok(())
        })?;
        m.run(m.pipeline().add("simplifycfg")?, &id)?;
        m.function(&id, |f| Ok(f.set_flag(named(f, "sum"), Flag::NoSignedWrap, true)?))
    });
    assert_has(module.unwrap(), "%sum = add nsw i32");
}

const CALLS_IN_A_LOOP: &str = "
define void @callee(ptr %unknown) { call void %unknown()  ret void }
define void @f(ptr %unknown, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  call void %unknown()
  call void @callee(ptr %unknown)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}";

fn make_invalid(f: &mut FunctionCx<'_>) -> Result<()> {
    if f.name() == "f" {
        f.set_operand(named(f, "next").slot(0), named(f, "next"))?;
    }
    Ok(())
}

/// `devirt` keeps value handles on its stack, so LLVM's frames must be left in the ordinary way.
#[test]
fn a_test_survives_invalid_ir_at_any_depth_of_a_pipeline() {
    for pipeline in [
        "cgscc(devirt<4>(function(on-function,verify),coro-split))",
        "cgscc(devirt<4>(on-scc,function(verify)))",
        "cgscc(devirt<4>(function(loop-mssa(on-loop,loop-flatten,licm),verify)))",
        "on-demand",
        "function(late)",
    ] {
        let mut module = load(CALLS_IN_A_LOOP, |r| {
            r.function_pass("on-function", || make_invalid);
            r.function_pass("late", || Late(make_invalid));
            r.loop_pass("on-loop", || |l: &mut LoopCx<'_>| make_invalid(l));
            r.scc_pass("on-scc", || {
                |scc: &mut SccCx<'_>| scc.function(&scc.functions()[0], make_invalid)
            });
            r.module_pass("on-demand", || {
                |m: &mut ModuleCx<'_>| {
                    let id = m.find_function("f").unwrap();
                    Ok(m.run(m.pipeline().add("on-function,verify")?, &id).map(drop)?)
                }
            });
        });
        let outcome = module.run(&format!("pw-origin,{pipeline},verify,always-inline,default<O2>"));
        assert_fails(outcome, "Only PHI nodes may reference their own value");
        assert_has(module, "%next = add i32 %next, 1");
    }
}

#[test]
fn a_weak_handle_outlives_the_module_of_a_failed_pass() {
    thread_local!(static KEPT: std::cell::Cell<Option<WeakValue>> = const { std::cell::Cell::new(None) });
    let outcome = on_functions(SUM, |f| {
        let end = f.insts().last().unwrap();
        KEPT.set(Some(WeakValue::new(end)));
        Ok(f.erase(end)?)
    });
    assert_fails(outcome, "does not have terminator");
    assert_eq!(format!("{:?}", KEPT.take().unwrap()), "<deleted>");
}

#[test]
fn a_loop_with_many_inner_loops_is_deleted() {
    let inner = "for (int j = 0; j < n; j++);".repeat(40);
    let source = format!("void f(int n) {{ for (int i = 0; i < n; i++) {{ {inner} }} }}");
    let mut module = load(compile(&source, &[]), |r| {
        r.loop_pass("delete-outer", || {
            |l: &mut LoopCx<'_>| {
                if l.get::<LoopInfo>()?.depth(l.current()) == 1 {
                    l.delete();
                }
                Ok(())
            }
        });
    });
    module.run("function(mem2reg,loop-mssa(delete-outer),verify<loops>,verify)").unwrap();
    assert!(!module.to_string().contains("phi"));
}
