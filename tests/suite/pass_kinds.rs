//! Loop passes, passes over the call graph, hooks, and pipelines on demand.

use anyhow::Result;
use passwright::prelude::*;

use crate::harness::*;

const PROGRAM: &str = "int printf(const char *, ...);
    int seen;
    int odd(int n);
    int even(int n) { return n == 0 || odd(n - 1); }
    int odd(int n) { return n != 0 && even(n - 1); }
    int main(void) {
      int sum = 0;
      for (int i = 0; i < 4; i++) for (int j = 0; j <= i; j++) sum += even(j) * i;
      for (int k = 0; k < 9; k++) seen++;
      printf(\"%d %d\", sum, seen);
    }";

fn program(register: impl FnOnce(&mut Registry) + 'static) -> passwright::testing::TestModule {
    let mut module = load(compile(PROGRAM, &[]), register);
    module.run("function(sroa,loop(loop-rotate))").unwrap();
    module
}

/// In each loop's header, adds 100 to `seen` when the first phi is 2.
fn count_twos(l: &mut LoopCx<'_>) -> Result<()> {
    let (header, int) = (l.current().header(), l.types().i32());
    let seen = l.module().global("seen").unwrap();
    let counter = header.phis().into_iter().find(|phi| phi.name().starts_with('j'));
    let (Some(counter), Some(first)) = (counter, header.first_ordinary()) else { return Ok(()) };
    let is_two = l.before(first).icmp(IntPredicate::Eq, counter, int.const_int(2))?;
    let then = l.if_then(is_two, first)?;
    let mut b = l.before(then);
    let old = b.load(int, seen)?;
    let new = b.add(old, int.const_int(100))?;
    b.store(new, seen)?;
    assert_fails(l.add_block("free"), "a loop pass may change the CFG only by splitting");
    Ok(())
}

#[test]
fn a_loop_pass_keeps_llvms_analyses_up_to_date() {
    for adaptor in ["loop(twos,indvars,loop-instsimplify)", "loop-mssa(twos,licm,indvars)"] {
        let mut module = program(|r| _ = r.loop_pass("twos", || count_twos));
        module
            .run(&format!(
                "function({adaptor},verify<domtree>,verify<loops>,verify<scalar-evolution>,gvn,dse)"
            ))
            .unwrap();
        assert_eq!(execute(&module), "11 209");
    }
}

#[test]
fn a_loop_pass_has_memory_ssa_only_under_loop_mssa() {
    let ask = |l: &mut LoopCx<'_>| Ok(l.get::<MemorySsa>().map(drop)?);
    let module = || program(move |r| _ = r.loop_pass("ask", move || ask));
    assert!(module().run("function(loop-mssa(ask))").is_ok());
    assert_fails(module().run("function(loop(ask))"), "only inside `loop-mssa(…)`");
}

#[test]
fn a_loop_pass_deletes_and_revisits() {
    let register = |r: &mut Registry| {
        r.loop_pass("delete-k", || {
            let mut again = true;
            move |l: &mut LoopCx<'_>| {
                if l.current().header().phis().iter().any(|phi| phi.name().starts_with('k')) {
                    log("k");
                    if std::mem::take(&mut again) { l.revisit() } else { l.delete() }
                }
                Ok(())
            }
        });
        r.loop_pass("delete-all", || {
            |l: &mut LoopCx<'_>| {
                l.delete();
                Ok(())
            }
        });
    };
    let mut module = program(register);
    module.run("function(loop-mssa(delete-k,licm),verify<domtree>,verify<loops>)").unwrap();
    assert_eq!((execute(&module).as_str(), logged().len()), ("11 0", 2));
    assert_fails(program(register).run("delete-all"), "the loop cannot be deleted");
}

#[test]
fn an_scc_pass_may_break_its_cycle() {
    fn cut(scc: &mut SccCx<'_>) -> Result<()> {
        let mut names: Vec<String> = scc.functions().iter().map(FunctionId::name).collect();
        names.sort();
        log(names.join("+"));
        for id in scc.functions().iter().filter(|id| id.name() == "odd") {
            scc.function(id, |f| {
                let calls = f
                    .insts()
                    .filter_map(Inst::as_call)
                    .filter(|call| call.callee().name() == "even");
                calls.into_iter().try_for_each(|call| Ok(f.replace(call, call.ty().zero())?))
            })?;
        }
        Ok(())
    }
    let mut module = program(|r| _ = r.scc_pass("cut", || cut));
    module.run("cgscc(cut,inline,function-attrs)").unwrap();
    let mut visits = logged();
    visits.dedup();
    assert_eq!(visits, ["even+odd", "odd", "even", "main"]);
    assert_eq!(execute(&module), "6 9");
}

/// Counts calls of functions in a global, and prints the count at exit.
#[derive(Default)]
struct Counting(Option<GlobalId>);

impl FunctionPass for Counting {
    fn initialize(&mut self, module: &mut Setup<'_>) -> Result<()> {
        log("initialize");
        self.0 = Some(module.add_global("calls", module.types().i32().zero())?.id());
        Ok(())
    }

    fn run(&mut self, f: &mut FunctionCx<'_>) -> Result<()> {
        log(f.name());
        let (calls, one) =
            (self.0.as_ref().unwrap().get(f.module()).unwrap(), f.types().i32().const_int(1));
        Ok(f.at_entry().atomic_rmw("add", calls, one, Ordering::Monotonic).map(drop)?)
    }

    fn finalize(&mut self, m: &mut ModuleCx<'_>) -> Result<()> {
        log("finalize");
        let report = m.edit(|m| {
            let report =
                m.define_function("report", m.types().void().function(&[]), Linkage::Internal)?;
            let (printf, format) =
                (m.module().function("printf").unwrap(), m.add_string(", %d calls")?);
            let calls = self.0.take().unwrap().get(m.module()).unwrap();
            m.function(report, |f| {
                let mut b = f.at_entry();
                let count = b.load(calls.value_type(), calls)?;
                b.call(printf, &[format.into(), *count])?;
                Ok(b.ret_void().map(|_| report.id())?)
            })
        })?;
        Ok(m.add_destructor(&report, 65535)?)
    }
}

#[test]
fn hooks_run_once_for_the_module() {
    fn on_demand(m: &mut ModuleCx<'_>) -> Result<()> {
        let mut pipeline = m.pipeline();
        pipeline.add_function_pass("count", Counting::default());
        m.functions().iter().try_for_each(|id| m.run(&mut pipeline, id).map(drop))?;
        m.finish(pipeline)?;
        assert!(m.find_function("report").is_some());
        Ok(())
    }
    for pipeline in ["function(count,instsimplify)", "cgscc(count)", "on-demand"] {
        let mut module = program(|r| {
            r.function_pass("count", Counting::default);
            r.module_pass("on-demand", || on_demand);
        });
        module.run(pipeline).unwrap();
        let mut log = logged();
        log[1..4].sort();
        assert_eq!(log, ["initialize", "even", "main", "odd", "finalize"], "{pipeline}");
        assert_eq!(execute(&module), "11 9, 21 calls");
    }
}

struct Hooked;

macro_rules! hooked {
    ($($pass:ident $cx:ident)*) => {
        $(impl $pass for Hooked {
            fn initialize(&mut self, _: &mut Setup<'_>) -> Result<()> {
                log("initialize");
                Ok(())
            }

            fn run(&mut self, _: &mut $cx<'_>) -> Result<()> {
                log("run");
                Ok(())
            }

            fn finalize(&mut self, _: &mut ModuleCx<'_>) -> Result<()> {
                log("finalize");
                Ok(())
            }
        })*
    };
}

hooked!(LoopPass LoopCx SccPass SccCx);

#[test]
fn loop_and_scc_passes_have_hooks_too() {
    let mut module = program(|r| {
        r.loop_pass("on-loops", || Hooked);
        r.scc_pass("on-sccs", || Hooked);
    });
    for (pass, runs) in [("on-loops", 3), ("on-sccs", 2)] {
        module.run(pass).unwrap();
        assert_eq!(logged().join(" "), format!("initialize {}finalize", "run ".repeat(runs)));
    }
}

#[test]
fn a_module_pass_runs_a_pipeline_on_one_function() {
    let module = on_module(compile(PROGRAM, &[]), |m| {
        let mut pipeline = m.pipeline();
        pipeline.add("mem2reg, adce")?.add_loop_pass("note", |l: &mut LoopCx<'_>| {
            log(l.name());
            Ok(())
        });
        assert_eq!(pipeline.to_string(), "mem2reg,adce,loop(note)");
        assert_fails(pipeline.add("adce,nonesuch"), "nonesuch");
        assert_fails(pipeline.add("pw-origin<x>"), "unknown parameter `x`");
        let main = m.find_function("main").unwrap();
        assert!(m.run(&mut pipeline, &main)? && !m.run(&mut pipeline, &main)?);
        assert_eq!(logged().len(), 6);
        assert_fails(m.run(&mut pipeline, &m.find_function("printf").unwrap()), "has no body");
        for id in m.functions() {
            let has_variables =
                m.function(&id, |f| Ok(f.insts().any(|inst| inst.as_alloca().is_some())))?;
            assert_eq!(has_variables, id != main);
        }
        Ok(())
    });
    assert_eq!(execute(&module.unwrap()), "11 9");
}

#[test]
fn a_failure_inside_a_pipeline_is_reported_once() {
    for breaks in [false, true] {
        let outcome = on_module(compile(PROGRAM, &[]), move |m| {
            let mut pipeline = m.pipeline();
            pipeline.add_function_pass("inner", move |f: &mut FunctionCx<'_>| {
                anyhow::ensure!(breaks, "no luck");
                Ok(f.add_block("unfinished").map(drop)?)
            });
            Ok(m.run(pipeline.add("gvn")?, &m.functions()[0]).map(drop)?)
        });
        let error = outcome.err().unwrap();
        assert_has(&error, "pass `inner` failed on function `even`");
        assert_eq!(error.matches("failed on").count(), 1);
    }
}

#[test]
fn a_bad_registration_names_its_cause() {
    let parse = |register| {
        passwright::testing::TestModule::parse(passwright::Plugin::new("p", register), "")
    };
    let misplaced =
        parse(|r| _ = r.module_pass("m", || |_: &mut ModuleCx<'_>| Ok(())).at(Point::Peephole));
    assert_fails(misplaced, "`m` is a module pass, but the point `peephole` takes function passes");
    assert_fails(
        parse(|r| (0..2).for_each(|_| passwright_stock::register(r))),
        "two passes are named",
    );
}
