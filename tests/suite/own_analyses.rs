//! Analyses written in Rust, and what passes preserve of them.

use anyhow::Result;
use passwright::{prelude::*, testing::TestModule};
use serde::{Deserialize, Serialize};

use crate::harness::*;

const IR: &str = "
    define i32 @a(i32 %x) {
      %dead = add i32 %x, 1
      %same = add i32 %x, 0
      %kept = mul i32 %same, 3
      ret i32 %kept
    }
    define internal void @b(i1 %c) {
    entry:
      br label %loop
    loop:
      br i1 %c, label %loop, label %exit
    exit:
      ret void
    }";

macro_rules! analysis {
    ($name:ident($ty:ty) $unit:ident $survives:ident |$view:ident: $view_type:ident| $compute:expr) => {
        #[derive(Debug)]
        struct $name(#[allow(dead_code)] $ty);

        impl Analysis for $name {
            type Unit = $unit;
            const SURVIVES: Survives = Survives::$survives;

            fn compute($view: &$view_type<'_>) -> Result<Self> {
                let result = Self($compute);
                log(stringify!($name));
                Ok(result)
            }
        }
    };
}

analysis!(W(usize) OnFunction Nothing |f: FunctionView| f.insts().count());
analysis!(OnW(usize) OnFunction Nothing |f: FunctionView| f.get::<W>()?.0 * 2);
analysis!(Blocks(usize) OnFunction UnchangedCfg |f: FunctionView| f.get::<DominatorTree>().map(|_| f.blocks().len())?);
analysis!(Adds(Vec<WeakValue>) OnFunction Everything |f: FunctionView| {
    f.insts().filter(|inst| inst.opcode() == Opcode::Add).map(WeakValue::new).collect()
});
analysis!(Total(usize) OnModule Nothing |m: ModuleView| {
    m.module().definitions().into_iter().map(|f| Ok(m.get_for::<W>(f)?.0)).sum::<Result<usize>>()?
});
analysis!(Budget(usize) OnModule Everything |_m: ModuleView| 10);
analysis!(Share(usize) OnFunction Nothing |f: FunctionView| f.cached::<Budget>()?.map_or(0, |budget| budget.0));
analysis!(Header(String) OnLoop Nothing |l: LoopView| l.get::<LoopInfo>().map(|_| l.current().header().name())?);
analysis!(Hen(()) OnFunction Nothing |f: FunctionView| f.get::<Egg>()?.0);
analysis!(Egg(()) OnFunction Nothing |f: FunctionView| f.get::<Hen>()?.0);
analysis!(Stranger(()) OnFunction Nothing |_f: FunctionView| ());
analysis!(Quota(usize) OnFunction Everything |f: FunctionView| f.cached::<Budget>()?.map_or(0, |budget| budget.0));
analysis!(Heir(Obituary) OnFunction Nothing |f: FunctionView| {
    f.cached::<Budget>()?;
    f.get::<W>().map(|_| Obituary(f.name()))?
});
analysis!(Slice(usize) OnLoop Nothing |l: LoopView| l.cached::<Budget>()?.map_or(0, |budget| budget.0));
analysis!(Mortal(Obituary) OnFunction Everything |f: FunctionView| Obituary(f.name()));

#[derive(Debug)]
struct Obituary(String);

impl Drop for Obituary {
    fn drop(&mut self) {
        log(format!("~{}", self.0));
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Mark;

impl Fact for Mark {
    const NAME: &str = "mark";
}

fn use_w(f: &mut FunctionCx<'_>) -> Result<()> {
    log(format!("{}={}", f.name(), f.get::<W>()?.0));
    Ok(())
}

fn erase_dead(m: &mut ModuleCx<'_>, update: bool) -> Result<()> {
    m.function(&m.find_function("a").unwrap(), |f| {
        f.erase(named(f, "dead"))?;
        if update {
            // Not the true count, so that a recomputed result shows.
            f.update::<W>()?.unwrap().0 = 100;
        }
        Ok(())
    })
}

/// Fetches a module analysis while a function's result is borrowed.
fn hold_heir(m: &mut ModuleCx<'_>) -> Result<()> {
    m.read(|m| {
        let heir = m.get_for::<Heir>(m.module().definitions()[0])?;
        m.get::<CallGraph>()?;
        log(format!("{heir:?}"));
        Ok(())
    })
}

fn module() -> TestModule {
    load(IR, |r| {
        r.analysis::<W>("w");
        r.analysis::<OnW>("on-w");
        r.analysis::<Blocks>("blocks");
        r.analysis::<Adds>("adds");
        r.analysis::<Total>("total");
        r.analysis::<Budget>("budget");
        r.analysis::<Share>("share");
        r.analysis::<Header>("header");
        r.analysis::<Hen>("hen");
        r.analysis::<Egg>("egg");
        r.analysis::<Quota>("quota");
        r.analysis::<Mortal>("mortal");
        r.analysis::<Heir>("heir");
        r.analysis::<Slice>("slice");
        r.module_pass("update-and-hold", || {
            |m: &mut ModuleCx<'_>| {
                m.update::<Budget>()?;
                hold_heir(m)
            }
        });
        r.module_pass("preserve-and-hold", || {
            |m: &mut ModuleCx<'_>| {
                m.preserve::<W>();
                erase_dead(m, false)?;
                hold_heir(m)
            }
        });
        r.loop_pass("use-slice", || {
            |l: &mut LoopCx<'_>| Ok(l.get::<Slice>().map(|slice| log(slice.0))?)
        });
        r.function_pass("use-w", || use_w);
        r.module_pass("release-a", || {
            |m: &mut ModuleCx<'_>| {
                m.release(&m.find_function("a").unwrap());
                Ok(())
            }
        });
        r.module_pass("abandon-adds", || {
            |m: &mut ModuleCx<'_>| {
                m.restrict(&PreservedAnalyses::none().abandon::<Adds>());
                erase_dead(m, false)
            }
        });
        r.module_pass("edit-total", || {
            |m: &mut ModuleCx<'_>| {
                erase_dead(m, false)?;
                m.update::<Total>()?.unwrap().0 = 100;
                Ok(())
            }
        });
        r.module_pass("use-total", || {
            |m: &mut ModuleCx<'_>| m.read(|m| Ok(m.get::<Total>().map(|total| log(total.0))?))
        });
        r.module_pass("preserve-w", || {
            |m: &mut ModuleCx<'_>| {
                m.preserve::<W>();
                erase_dead(m, false)
            }
        });
        r.scc_pass("scc-edit-w", || {
            |scc: &mut SccCx<'_>| {
                scc.function(&scc.functions()[0], |f| {
                    f.split_block(f.blocks()[0].first().unwrap())?;
                    f.update::<W>()?.unwrap().0 = 100;
                    Ok(())
                })
            }
        });
        r.function_pass("claim-all", || {
            |f: &mut FunctionCx<'_>| {
                f.set_flag(named(f, "kept"), Flag::NoSignedWrap, true)?;
                // SAFETY: none of LLVM's analyses is cached.
                unsafe { f.claim(PreservedAnalyses::all()) };
                Ok(())
            }
        });
        r.module_pass("edit-w", || |m: &mut ModuleCx<'_>| erase_dead(m, true));
        r.module_pass("edit", || |m: &mut ModuleCx<'_>| erase_dead(m, false));
        r.module_pass("erase-b", || {
            |m: &mut ModuleCx<'_>| Ok(m.erase_function(&m.find_function("b").unwrap())?)
        });
        r.function_pass("mark-a", || {
            |f: &mut FunctionCx<'_>| {
                if f.name() == "a" { Ok(f.set_fact(named(f, "kept"), Mark)?) } else { Ok(()) }
            }
        });
        r.function_pass("spend", || {
            |f: &mut FunctionCx<'_>| {
                f.update::<Budget>()?.unwrap().0 -= 1;
                Ok(())
            }
        });
        r.loop_pass("rename", || {
            |l: &mut LoopCx<'_>| {
                let header = l.current().header();
                l.set_name(header, "renamed")?;
                l.update::<Header>()?.unwrap().0 = "updated".into();
                Ok(())
            }
        });
        r.loop_pass("use-header", || {
            |l: &mut LoopCx<'_>| Ok(l.get::<Header>().map(|header| log(&header.0))?)
        });
        r.function_pass("use-stranger", || {
            |f: &mut FunctionCx<'_>| Ok(f.get::<Stranger>().map(drop)?)
        });
    })
}

fn trace(pipeline: &str) -> String {
    module().run(pipeline).unwrap();
    logged().join(" ")
}

#[test]
fn a_module_pass_updates_a_function_analysis_in_place() {
    assert_eq!(trace("function(use-w),edit-w,function(use-w)"), "W a=4 W b=3 a=100 b=3");
}

#[test]
fn other_kinds_of_pass_update_and_preserve_too() {
    assert_eq!(trace("use-total,edit-total,use-total"), "W W Total 7 100");
    assert_eq!(trace("erase-b,function(use-w),cgscc(scc-edit-w),function(use-w)"), "W a=4 a=100");
    assert_eq!(trace("erase-b,function(use-w),preserve-w,function(use-w)"), "W a=4 a=4");
    assert_eq!(trace("erase-b,function(use-w,claim-all,use-w)"), "W a=4 a=4");
}

#[test]
fn results_go_when_their_function_is_released_or_deleted() {
    assert_eq!(trace("function(use-w),release-a,function(use-w)"), "W a=4 W b=3 W a=4 b=3");
    for before in ["", "invalidate<all>,"] {
        for (pass, dropped) in [("release-a", "~a"), ("erase-b", "~b"), ("globaldce", "~b")] {
            let mut module = module();
            module.run(&format!("function(require<mortal>),{before}{pass},verify")).unwrap();
            assert_eq!(logged(), ["Mortal", "Mortal", dropped], "{before}{pass}");
            drop(module);
            assert_eq!(logged().len(), 1);
        }
    }
}

#[test]
fn editing_one_function_keeps_the_results_of_the_others() {
    assert_eq!(trace("function(use-w),edit,function(use-w)"), "W a=4 W b=3 W a=3 b=3");
    assert_eq!(trace("function(use-w),erase-b,function(use-w)"), "W a=4 W b=3 a=4");
}

#[test]
fn facts_invalidate_only_what_may_read_them() {
    let both = "function(require<w>,require<blocks>)";
    assert_eq!(trace(&format!("{both},function(mark-a),{both}")), "W Blocks W Blocks W");
}

#[test]
fn a_result_goes_with_what_it_depends_on() {
    assert_eq!(trace("erase-b,function(require<on-w>,invalidate<w>,require<on-w>)"), "W OnW W OnW");
    assert_eq!(
        trace("erase-b,function(require<on-w>),edit-w,function(require<on-w>)"),
        "W OnW OnW"
    );
    assert_eq!(trace("erase-b,function(require<blocks>,instsimplify,require<blocks>)"), "Blocks");
    assert_eq!(
        trace("erase-b,function(require<blocks>,invalidate<domtree>,require<blocks>)"),
        "Blocks Blocks"
    );
    assert_eq!(trace("require<total>,require<total>,edit,require<total>"), "W W Total W Total");
    assert_eq!(trace("require<total>,function(mark-a),require<total>"), "W W Total W Total");
}

#[test]
fn function_passes_read_and_update_a_module_result() {
    let mut module = module();
    module.run("require<budget>,function(require<share>),function(spend,instsimplify)").unwrap();
    let shares = module
        .read(|m| Ok((m.get::<Budget>()?.0, m.get_for::<Share>(m.module().definitions()[1])?.0)));
    assert_eq!(shares.unwrap(), (8, 8));
    assert_eq!(logged().iter().filter(|line| *line == "Budget").count(), 1);
}

#[test]
fn a_borrowed_result_outlives_the_fetch_of_a_module_analysis() {
    for pass in ["update-and-hold", "preserve-and-hold"] {
        let trace = trace(&format!("require<budget>,{pass}"));
        assert!(trace.starts_with(r#"Budget W Heir Heir(Obituary("a"))"#), "{pass}: {trace}");
    }
}

#[test]
fn updating_a_module_result_drops_the_loop_results_built_on_it() {
    let pipeline = "require<budget>,function(loop(use-slice),spend,loop(use-slice))";
    assert_eq!(trace(pipeline), "Budget Slice 9 Slice 8");
}

#[test]
fn a_loop_pass_updates_a_loop_analysis() {
    assert_eq!(trace("function(loop(use-header,rename,use-header))"), "Header loop updated");
    assert_eq!(
        trace("function(loop(require<header>,invalidate<header>,use-header))"),
        "Header Header loop"
    );
}

#[test]
fn a_lasting_result_follows_llvms_passes() {
    let mut module = module();
    module.run("erase-b,function(require<adds>,instsimplify,simplifycfg,sroa)").unwrap();
    let now = module.read(|m| {
        let adds = m.get_for::<Adds>(m.module().function("a").unwrap())?;
        Ok(adds.0.iter().map(|add| add.get(m.module()).map(Value::name)).collect::<Vec<_>>())
    });
    assert_eq!(now.unwrap(), [None, Some("x".into())]);
    assert_eq!(logged(), ["Adds"]);
}

#[test]
fn a_lasting_result_outlives_passes_that_clear_llvms_manager() {
    let around = |passes: &str, name: &str| {
        let require = format!("function(require<{name}>)");
        trace(&format!("erase-b,require<budget>,{require},{passes},{require}"))
    };
    for passes in ["invalidate<all>", "default<O2>", "lto<O2>,default<O3>"] {
        assert_eq!(around(passes, "adds"), "Budget Adds", "{passes}");
    }
    for before in ["", "invalidate<all>,", "invalidate<all>,function(require<quota>),"] {
        for (pass, name) in [
            ("function(invalidate<adds>)", "Adds"),
            ("abandon-adds", "Adds"),
            ("function(spend)", "Quota"),
            ("invalidate<budget>", "Quota"),
        ] {
            let log = around(&format!("{before}{pass}"), &name.to_lowercase());
            assert_eq!(log.matches(name).count(), 2, "{before}{pass}");
        }
    }
}

#[test]
fn cycles_and_strangers_are_plain_errors() {
    assert_fails(module().run("require<hen>"), "it depends on itself: hen -> egg -> hen");
    assert_fails(module().run("use-stranger"), "Stranger`: it is not registered");
}

#[test]
fn preservation_is_derived_from_the_edits() {
    let outcome = on_functions(IR.split("define internal").next().unwrap(), |f| {
        let summary = |f: &FunctionCx<'_>| {
            let preserved = f.preserved();
            let memory = preserved.is_preserved::<MemorySsa>();
            (preserved.are_all_preserved(), memory, preserved.is_set_preserved(AnalysisSet::Cfg))
        };
        assert_eq!(summary(f), (true, true, true));
        f.set_fact(named(f, "kept"), Mark)?;
        assert_eq!(summary(f), (false, true, true));
        f.erase(named(f, "dead"))?;
        assert_eq!(summary(f), (false, false, true));
        f.keep::<MemorySsa>()?;
        f.split_block(named(f, "kept"))?;
        assert_eq!(summary(f), (false, true, false));
        f.restrict(&PreservedAnalyses::none());
        assert_eq!(summary(f), (false, false, false));
        Ok(())
    });
    assert!(outcome.is_ok(), "{:?}", outcome.err());
}

#[test]
fn preserved_analyses_have_llvms_algebra() {
    let some = PreservedAnalyses::none().preserve::<W>().preserve::<LoopInfo>();
    assert!(some.is_preserved::<W>() && !some.is_preserved::<OnW>());
    let fewer = some.clone().intersect(&PreservedAnalyses::none().preserve::<W>());
    assert!(fewer.is_preserved::<W>() && !fewer.is_preserved::<LoopInfo>());
    let most = PreservedAnalyses::none().preserve_set(AnalysisSet::AllOnFunction).abandon::<W>();
    assert!(
        most.is_preserved::<OnW>() && !most.is_preserved::<W>() && !most.is_preserved::<Total>()
    );
    assert!(PreservedAnalyses::all().abandon::<W>().preserve::<W>().are_all_preserved());
}
