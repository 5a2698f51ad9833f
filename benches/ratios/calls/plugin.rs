//! The pass `calls`, which times each line of the table on a copy of its module.

mod site;
mod table;

use std::cell::Cell;

use anyhow::{Context, Result};
use passwright::{prelude::*, testing::TestModule};
use site::{Claim, Label, Site, sites};
use table::{Body, GROUPS, Times};

/// After this many nanoseconds, a slow call skips the remaining sites.
const BUDGET: f64 = 2e7;

thread_local! {
    static CURRENT: Cell<Option<(Body, Times)>> = const { Cell::new(None) };
    static FASTEST: Cell<f64> = const { Cell::new(0.0) };
}

fn now() -> f64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes only `now`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut now) };
    (now.tv_sec * 1_000_000_000 + now.tv_nsec) as f64
}

/// Reading the clock costs more than most calls, so the batches between two readings double.
fn time<S>(sites: &[S], times: Times, mut call: impl FnMut(&S) -> Result<()>) -> Result<()> {
    let (untimed, most, parts) = match times {
        Times::Often => (1, 1 << 15, 1),
        Times::EachSite => (1, sites.len() - 1, 1),
        Times::Once => (0, 1, sites.len()),
    };
    let mut sites = sites.iter().cycle();
    // The first call computes the analyses that all of them use.
    sites.by_ref().take(untimed).try_for_each(&mut call)?;
    let (mut count, mut spent): (usize, f64) = (0, 0.0);
    while count < most && spent < BUDGET {
        let (batch, before, start) = ((count + 4).min(most - count), now(), now());
        sites.by_ref().take(batch).try_for_each(&mut call)?;
        spent += (now() - start - (start - before)).max(1.0);
        count += batch;
    }
    FASTEST.set(FASTEST.get().min(spent / (count * parts) as f64));
    Ok(())
}

fn time_current(m: &mut ModuleCx<'_>) -> Result<()> {
    match CURRENT.get().context("no line is chosen")? {
        (Body::Function(call), times) => m.edit(|m| {
            let sites = sites(m.module());
            m.function(sites[0].f, |f| time(&sites, times, |site| call(f, site)))
        }),
        (Body::Editor(call), times) => {
            m.edit(|m| time(&sites(m.module()), times, |site| call(m, site)))
        }
        (Body::Module(call), times) => {
            let ids = m.read(|m| Ok(Vec::from_iter(sites(m.module()).iter().map(Site::ids))))?;
            time(&ids, times, |ids| call(m, ids))
        }
    }
}

fn labels(f: &mut FunctionCx<'_>) -> Result<()> {
    f.set_facts(f.insts().map(|inst| (inst, Label(1))))?;
    Ok(f.set_facts(f.blocks().into_iter().map(|block| (block, Label(2))))?)
}

fn loop_claims(f: &mut FunctionCx<'_>) -> Result<()> {
    let loops = f.get::<LoopInfo>()?.loops();
    Ok(f.set_facts(loops.into_iter().map(|each| (each, Claim(100))))?)
}

fn calls(m: &mut ModuleCx<'_>) -> Result<()> {
    let (input, wanted) = (m.bitcode()?, std::env::var("PW_CALL").unwrap_or_default());
    // The few calls on a small module need several rounds to be timed well.
    let rounds = if m.functions().len() < 100 { 5 } else { 1 };
    for group in GROUPS {
        let mut spare: Option<TestModule> = None;
        for line in group.lines {
            let code = Vec::from_iter(line.code.split_whitespace()).join(" ");
            let title = format!("{}: {code}", group.name);
            if !title.contains(&wanted) {
                continue;
            }
            CURRENT.set(Some((line.body, group.times)));
            FASTEST.set(f64::INFINITY);
            for _ in 0..rounds {
                let mut module =
                    spare.take().map_or_else(|| prepared(&input, group.prepare), Ok)?;
                let changed = module.run("time-current").with_context(|| title.clone())?;
                spare = (!changed).then_some(module);
            }
            println!("{}\t{}\t{title}", FASTEST.get(), line.twin);
        }
    }
    Ok(())
}

fn prepared(input: &[u8], pipeline: &str) -> Result<TestModule> {
    let mut module = TestModule::parse(PLUGIN, input)?;
    module.run(pipeline)?;
    Ok(module)
}

passwright::plugin!("calls", |r| {
    r.module_pass("calls", || calls);
    r.module_pass("time-current", || time_current);
    r.function_pass("labels", || labels);
    r.function_pass("loop-claims", || loop_claims);
});
