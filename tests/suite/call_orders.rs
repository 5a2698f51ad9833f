//! Safe calls in awkward orders, which must neither crash LLVM nor leave it a stale result.

use passwright::{analysis::*, prelude::*};

use crate::harness::*;

const COUNT: &str = "
@g = internal global i32 0
define i32 @f(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  store i32 %i, ptr @g
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  %late = and i32 %n, 7
  ret i32 %late
}";

/// Logs its end, and goes with alias analysis.
#[derive(Debug)]
struct Watch;

impl Analysis for Watch {
    type Unit = OnFunction;

    fn compute(f: &FunctionView<'_>) -> anyhow::Result<Self> {
        f.get::<AliasAnalysis>()?;
        Ok(Self)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        log("dropped");
    }
}

/// Holds a result of `@f` while it asks for one of the module.
fn hold_result(view: &ModuleView<'_>) -> anyhow::Result<()> {
    let _held = view.get_for::<Watch>(view.module().function("f").unwrap())?;
    logged();
    view.get::<CallGraph>()?;
    assert_eq!(logged(), [""; 0], "a borrowed result was dropped");
    Ok(())
}

fn add_global(editor: &mut ModuleEditor<'_>) -> anyhow::Result<()> {
    editor.add_global("added", editor.types().i32().zero())?;
    Ok(())
}

fn with_watch(
    pass: fn(&mut ModuleCx<'_>) -> anyhow::Result<()>,
) -> passwright::testing::TestModule {
    load(COUNT, move |r| {
        r.analysis::<Watch>("watch");
        r.module_pass("test", move || pass);
        r.function_pass("poke", || {
            |f: &mut FunctionCx<'_>| {
                let (zero, global) = (f.types().i32().zero(), f.module().global("g").unwrap());
                f.at_entry().store(zero, global)?;
                Ok(())
            }
        });
    })
}

#[test]
fn a_restriction_drops_no_borrowed_result() {
    let mut module = with_watch(|m| {
        m.restrict(&PreservedAnalyses::none());
        m.read(hold_result)?;
        m.edit(add_global)?;
        m.read(hold_result)
    });
    module.run("test").unwrap();
}

#[test]
fn results_computed_after_a_restriction_still_hear_of_changes() {
    let mut module = with_watch(|m| {
        m.restrict(&PreservedAnalyses::none());
        m.read(hold_result)
    });
    module.run("test,invalidate<all>").unwrap();
    assert_eq!(logged(), ["dropped"]);
}

#[test]
fn a_pipeline_that_adds_an_access_drops_no_borrowed_result() {
    let mut module = with_watch(|m| {
        let mut pipeline = m.pipeline();
        pipeline.add("poke")?;
        m.run(&mut pipeline, &m.find_function("f").unwrap())?;
        m.read(hold_result)
    });
    module.run("require<globals-aa>,test").unwrap();
}

#[test]
fn a_loop_pass_that_preserves_nothing_still_keeps_memory_ssa() {
    let mut module = load(COUNT, |r| {
        r.loop_pass("test", || {
            |l: &mut LoopCx<'_>| {
                l.restrict(&PreservedAnalyses::none());
                Ok(())
            }
        });
    });
    module.run("function(loop-mssa(test,licm),verify<memoryssa>)").unwrap();
}

#[test]
fn instructions_with_debug_info_are_erased_in_any_order() {
    let source = "int f(int n) { int unused = (n + 1) + 2; return n; }";
    for reversed in [false, true] {
        let mut module = load(compile(source, &["-g"]), move |r| {
            r.function_pass("test", move || {
                move |f: &mut FunctionCx<'_>| {
                    let mut sums = [named(f, "add"), named(f, "add1")];
                    if reversed {
                        sums.reverse();
                    }
                    Ok(f.erase_all(&sums)?)
                }
            });
        });
        module.run("function(mem2reg,test),verify").unwrap();
        assert!(!module.to_string().contains("add nsw"));
    }
}

#[test]
fn lazy_values_say_nothing_where_a_value_does_not_exist() {
    on_functions(COUNT, |f| {
        let (values, late, early) = (f.get::<LazyValueInfo>()?, named(f, "late"), named(f, "i"));
        let (entry, zero) = (f.function().entry().unwrap(), f.types().i32().zero());
        assert!(values.range(late, late.next().unwrap()).is_some());
        assert_eq!(values.range(late, early), None);
        assert_eq!(values.range_on_edge(late, entry, early.block()), None);
        assert_eq!(values.constant(late, early), None);
        assert_eq!(values.compare(late, IntPredicate::Slt, zero, early), None);
        Ok(())
    })
    .unwrap();
}

#[test]
fn lazy_values_say_nothing_about_inline_assembly() {
    on_functions(r#"define void @f() { call void asm "", ""()  ret void }"#, |f| {
        let call = f.insts().find_map(Inst::as_call).unwrap();
        assert_eq!(f.get::<LazyValueInfo>()?.constant(call.callee(), call), None);
        Ok(())
    })
    .unwrap();
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
struct Mark;

impl Fact for Mark {
    const NAME: &str = "mark";
}

#[test]
fn splitting_an_edge_of_a_latch_leaves_the_loop_its_facts() {
    for edge in 0..2 {
        on_functions(COUNT, move |f| {
            let of = f.get::<LoopInfo>()?.loops()[0];
            f.set_fact(of, Mark)?;
            f.split_edge(of.header(), of.header().successors()[edge])?;
            assert_eq!(f.fact::<Mark>(of)?, Some(Mark));
            Ok(())
        })
        .unwrap();
    }
}

#[test]
fn a_forwarded_load_passes_its_labels_on_even_to_a_phi_that_uses_it() {
    let ir = r#"
define void @f(ptr %p, i32 %x, i1 %again) {
entry:
  br label %loop
loop:
  %old = phi i32 [%x, %entry], [%new, %loop]
  store i32 %old, ptr %p
  %new = load i32, ptr %p, !pw.secret !0
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
!0 = !{i32 1, !"value", null}"#;
    let mut module = load(ir, |_| {});
    module.run("pw-forward").unwrap();
    assert_has(module, "[ %old, %loop ], !pw.secret");
}

const CALLS: &str = "
declare void @pure() memory(none)
define void @other() { ret void }
define void @f() { call void @pure()  ret void }";

#[derive(Debug)]
struct Lasting;

impl Analysis for Lasting {
    type Unit = OnFunction;
    const SURVIVES: Survives = Survives::Everything;

    fn compute(_: &FunctionView<'_>) -> anyhow::Result<Self> {
        log("computed");
        Ok(Self)
    }
}

#[test]
fn a_lasting_result_outlives_the_replacement_of_a_callee() {
    let mut module = load(CALLS, |r| {
        r.analysis::<Lasting>("lasting");
        r.module_pass("test", || {
            |m: &mut ModuleCx<'_>| {
                let [pure, other, f] = ["pure", "other", "f"].map(|n| m.find_function(n).unwrap());
                m.function(&f, |f| Ok(f.get::<Lasting>().map(|_| ())?))?;
                assert!(m.erase_function(&pure).is_err());
                m.replace_function(&pure, &other)?;
                m.function(&f, |f| Ok(f.get::<Lasting>().map(|_| ())?))
            }
        });
    });
    module.run("test").unwrap();
    assert_eq!(logged(), ["computed"]);
}

#[test]
fn callers_learn_that_a_function_may_now_write_memory() {
    for editor in ["other", "f"] {
        let mut module = load(CALLS, move |r| {
            r.function_pass("test", move || {
                move |f: &mut FunctionCx<'_>| {
                    if f.name() == editor {
                        f.keep::<MemorySsa>()?;
                        let pure = f.module().function("pure").unwrap();
                        f.remove_attribute(pure, AttributePlace::Function, "memory")?;
                    }
                    Ok(())
                }
            });
        });
        module.run("function(require<memoryssa>),function(test)").unwrap();
        module
            .read(|m| {
                let f = m.module().function("f").unwrap();
                let call = f.insts().next().unwrap();
                assert!(m.get_for::<MemorySsa>(f)?.access(call).is_some(), "edited in {editor}");
                Ok(())
            })
            .unwrap();
    }
}

#[test]
fn a_result_goes_with_the_abandoned_result_that_it_points_to() {
    on_functions(COUNT, |f| {
        f.get::<RegionInfo>()?;
        f.restrict(&PreservedAnalyses::all().abandon::<DominatorTree>());
        assert!(!f.preserved().is_preserved::<RegionInfo>());
        assert!(f.get::<RegionInfo>()?.top_level().contains(f.blocks()[1]));
        Ok(())
    })
    .unwrap();
}
