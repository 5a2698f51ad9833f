//! Calls the safe API with random arguments, most of which do not fit, and expects only clean errors.

mod edits;
mod pool;
mod queries;
mod symbols;
mod transforms;

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::Result;
use fastrand::Rng;
use passwright::prelude::*;
use pool::Pool;

use crate::{books, harness::*, support::*};

/// Parts of the messages of all panics that the library documents.
const DOCUMENTED: [&str; 14] = [
    "was erased",
    "cannot have the type",
    "has another type",
    "has no address",
    "has no zero",
    "has no poison",
    "cannot be empty",
    "cannot return",
    "LLVM has no",
    "was asked about",
    "no longer heads a loop",
    "there is no edge",
    "another function",
    "a function's own values",
];

/// Makes one call. It may fail or panic, but only in a way that the library documents.
fn attempt(call: impl FnOnce() -> Result<()>) {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(outcome) => log(if outcome.is_ok() { "done" } else { "refused" }),
        Err(payload) => {
            let text = payload.downcast_ref::<&str>().map(|text| text.to_string());
            let message = text.or(payload.downcast_ref().cloned()).unwrap();
            let is_documented = DOCUMENTED.iter().any(|part| message.contains(part));
            log(if is_documented { "refused" } else { &message });
        }
    }
}

fn on_function(f: &mut FunctionCx<'_>, rng: &mut Rng) -> Result<()> {
    let pool = &mut Pool::new(f.module(), Some(f.function()), rng.fork());
    for _ in 0..rng.u8(..24) {
        attempt(|| match rng.u8(..12) {
            11 => symbols::in_function(f, pool),
            8 => transforms::build(f, pool),
            9 | 10 => transforms::change(f, pool),
            0 | 1 => edits::build(f, pool),
            2 | 3 => edits::change(f, pool),
            4 => queries::read(f, pool),
            5 => queries::evolution(f, pool),
            _ => queries::ask(f, pool),
        });
    }
    Ok(())
}

fn on_whole_module(m: &mut ModuleCx<'_>, rng: &mut Rng) -> Result<()> {
    for _ in 0..rng.u8(1..6) {
        let (functions, globals) = m.read(|m| {
            let functions: Vec<FunctionId> =
                m.module().functions().into_iter().map(Function::id).collect();
            Ok((functions, Vec::from_iter(m.module().globals().into_iter().map(Global::id))))
        })?;
        let (Some(a), Some(b), Some(global)) =
            (rng.choice(&functions), rng.choice(&functions), rng.choice(&globals))
        else {
            break;
        };
        attempt(|| {
            match rng.u8(..17) {
                14 => m.replace_global(global, rng.choice(&globals).unwrap())?,
                15 | 16 => symbols::change_whole(m, rng)?,
                0 => m.erase_function(a)?,
                1 => m.erase_global(global)?,
                2 => m.replace_function(a, b)?,
                3 => m.add_constructor(a, rng.u16(..))?,
                4 => m.add_destructor(a, rng.u16(..))?,
                5 => m.mark_used(global)?,
                6 => m.release(a),
                7 => m.restrict(&PreservedAnalyses::all().abandon::<DominatorTree>()),
                8 => _ = m.run(m.pipeline().add("early-cse<memssa>,on-function,dce")?, a)?,
                9 | 10 => m.function(a, |f| on_function(f, rng))?,
                _ => m.edit(|m| {
                    let pool = &mut Pool::new(m.module(), None, rng.fork());
                    (0..3).for_each(|_| attempt(|| edits::change_module(m, pool)));
                    (0..3).for_each(|_| attempt(|| symbols::change(m, pool)));
                    (0..3).for_each(|_| attempt(|| transforms::change_module(m, pool)));
                    Ok(())
                })?,
            }
            Ok(())
        });
    }
    Ok(())
}

const PIPELINES: [&str; 5] = [
    "function(on-function)",
    "function(loop-mssa(on-loop))",
    "function(loop(on-loop))",
    "cgscc(on-scc)",
    "on-module",
];

#[test]
fn ill_fitting_calls_give_only_clean_errors() {
    let source = "struct S { int a; long b[3]; };
        long f(struct S *s, int n) { long t = 0; for (int i = 0; i < n; i++) t += s[i].b[1] * 3; return t; }";
    let mut with_debug_info = load(compile(source, &["-g"]), |_| {});
    with_debug_info.run("function(mem2reg),pw-origin").unwrap();
    let (plain, with_debug_info) =
        (&include_bytes!("subject.ll")[..], with_debug_info.bitcode().unwrap());
    let (mut done, mut refused, mut valid) = (0, 0, 0);
    for seed in seeds().take(number("PW_CALLS", 1500)) {
        let input = if seed % 4 == 0 { &with_debug_info } else { plain };
        let mut module = load(input, move |r| {
            books::register(r);
            r.function_pass("on-function", move || {
                let mut rng = Rng::with_seed(seed);
                move |f: &mut FunctionCx<'_>| on_function(f, &mut rng)
            });
            r.loop_pass("on-loop", move || {
                let mut rng = Rng::with_seed(seed);
                move |l: &mut LoopCx<'_>| {
                    match rng.u8(..8) {
                        0 => l.delete(),
                        1 => l.revisit(),
                        _ => {}
                    }
                    on_function(l, &mut rng)
                }
            });
            r.scc_pass("on-scc", move || {
                let mut rng = Rng::with_seed(seed);
                move |scc: &mut SccCx<'_>| {
                    scc.function(&scc.functions()[0], |f| on_function(f, &mut rng))
                }
            });
            r.module_pass("on-module", move || {
                move |m: &mut ModuleCx<'_>| on_whole_module(m, &mut Rng::with_seed(seed))
            });
        });
        // After a crash, this line names the seed.
        eprintln!("seed {seed}");
        // LLVM's `verify` ends the process if a pass that left invalid IR was let through.
        let passes = format!("{},verify", PIPELINES[seed as usize % PIPELINES.len()]);
        let passes =
            if seed % 3 == 0 { format!("open-books,{passes},check-books") } else { passes };
        match module.run(&passes).map_err(|error| error.to_string()) {
            Ok(_) => valid += 1,
            Err(error) => assert!(
                !error.contains("panicked") && !error.contains("check-books"),
                "seed {seed}: {error}"
            ),
        }
        assert_has(&module, "source_filename");
        for outcome in logged() {
            match &*outcome {
                "done" => done += 1,
                "refused" => refused += 1,
                panic => panic!("seed {seed}: {panic}"),
            }
        }
    }
    eprintln!("{done} calls were done and {refused} refused; {valid} modules stayed valid");
    assert!(done > refused / 4 && refused > done / 4 && valid > 0);
}

#[test]
fn transformations_keep_the_module_valid() {
    for seed in seeds().take(number("PW_CALLS", 1500) / 5) {
        eprintln!("seed {seed}");
        let outcome = on_module(include_bytes!("subject.ll"), move |m| {
            m.edit(|m| {
                let mut rng = Rng::with_seed(seed);
                for _ in 0..40 {
                    let pool = &mut Pool::new(m.module(), None, rng.fork());
                    attempt(|| transforms::change_module(m, pool));
                    attempt(|| symbols::change(m, pool));
                }
                Ok(())
            })
        });
        assert_eq!(outcome.err(), None, "seed {seed}");
        let outcomes = logged();
        assert!(outcomes.iter().all(|each| each == "done" || each == "refused"), "{outcomes:?}");
    }
}
