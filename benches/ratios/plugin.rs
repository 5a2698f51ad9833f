//! The Rust side of each row in `main.rs`.

use std::cell::Cell;

use anyhow::Result;
use passwright::{dataflow::*, prelude::*};
use serde::{Deserialize, Serialize};

thread_local!(static CHECKSUM: Cell<u64> = const { Cell::new(0) });

fn add_to_checksum(amount: u64) -> Result<()> {
    CHECKSUM.set(CHECKSUM.get() + amount);
    Ok(())
}

fn weigh(clobber: Clobber<'_, '_>) -> u64 {
    match clobber {
        Clobber::Entry => 1,
        Clobber::Def(_) => 1 << 20,
        Clobber::Phi(_) => 1 << 40,
    }
}

fn walker(f: &mut FunctionCx<'_>) -> Result<()> {
    let walker = f.get::<MemorySsa>()?.walker();
    add_to_checksum(f.insts().filter_map(|inst| walker.clobber(inst)).map(weigh).sum())
}

fn batch_walker(f: &mut FunctionCx<'_>) -> Result<()> {
    let (walker, batch) = (f.get::<MemorySsa>()?.walker(), f.get::<AliasAnalysis>()?.batch());
    add_to_checksum(
        f.insts().filter_map(|inst| walker.batch_clobber(inst, &batch)).map(weigh).sum(),
    )
}

fn operands(f: &mut FunctionCx<'_>) -> Result<()> {
    let mut sum: u64 = 0;
    for inst in f.insts() {
        sum += u64::from(inst.opcode() == Opcode::Load);
        for operand in inst.operands() {
            sum += u64::from(operand.as_inst().is_some()) << 20;
        }
    }
    add_to_checksum(sum)
}

fn dominators(f: &mut FunctionCx<'_>) -> Result<()> {
    let tree = f.get::<DominatorTree>()?;
    let mut previous = f.function().entry().and_then(Block::first).expect("it has a body");
    let dominated = |&inst: &_| tree.dominates_inst(std::mem::replace(&mut previous, inst), inst);
    add_to_checksum(f.insts().filter(dominated).count() as u64)
}

fn scev(f: &mut FunctionCx<'_>) -> Result<()> {
    let evolution = f.get::<ScalarEvolution>()?;
    let scevs = f.insts().filter_map(|inst| evolution.of(inst));
    add_to_checksum(scevs.map(|scev| u64::from(evolution.bits(scev))).sum())
}

/// The problem of `examples/liveness.rs`.
struct Liveness;

impl<'ir> SetProblem<'ir> for Liveness {
    const DIRECTION: Direction = Direction::Backward;

    fn transfer(&self, inst: Inst<'ir>, live: &mut Changes<'ir>) {
        live.remove(inst);
        match inst.as_phi() {
            Some(phi) => phi.incoming().into_iter().for_each(|(v, b)| live.insert_towards(b, v)),
            None => inst.operands().for_each(|operand| live.insert(operand)),
        }
    }
}

fn liveness(f: &mut FunctionCx<'_>) -> Result<()> {
    let live = Sets::solve(Liveness, f.function())?;
    let sets = f.blocks().into_iter().filter_map(|block| live.entering(block));
    add_to_checksum(sets.map(|set| set.len() as u64).sum())
}

fn print(f: &mut FunctionCx<'_>) -> Result<()> {
    add_to_checksum(f.insts().filter(|inst| !inst.to_string().is_empty()).count() as u64)
}

fn instrument<const ASKS: bool>(f: &mut FunctionCx<'_>) -> Result<()> {
    let hook = f.declare_function("on_access", f.types().void().function(&[f.types().ptr()]))?;
    let mut count: u64 = 0;
    for inst in f.insts().filter(|inst| matches!(inst.opcode(), Opcode::Load | Opcode::Store)) {
        f.before(inst).call(hook, inst.address().as_slice())?;
        count += if ASKS { f.get::<AliasAnalysis>()?.effects(inst).writes.into() } else { 1 };
    }
    add_to_checksum(count)
}

#[derive(Clone, Serialize, Deserialize)]
struct Weight(u32);

impl Fact for Weight {
    const NAME: &str = "weight";
}

fn set_fact(f: &mut FunctionCx<'_>) -> Result<()> {
    for (inst, next) in f.insts().zip(0..) {
        f.set_fact(inst, Weight(next % 64))?;
    }
    Ok(())
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Cost {
    cycles: u32,
    bytes: u32,
    visits: u32,
}

impl Fact for Cost {
    const NAME: &str = "cost";
}

fn prepare_facts(f: &mut FunctionCx<'_>) -> Result<()> {
    for (inst, next) in f.insts().zip(0..) {
        f.set_fact(inst, Cost { cycles: next % 64, bytes: next % 4, visits: 0 })?;
    }
    Ok(())
}

fn read_fact(f: &mut FunctionCx<'_>) -> Result<()> {
    let mut sum: u64 = 0;
    for _ in 0..8 {
        for inst in f.insts() {
            if let Some(Cost { cycles, bytes, visits }) = f.fact(inst)? {
                sum += u64::from(cycles + bytes + visits);
            }
        }
    }
    add_to_checksum(sum)
}

fn update_fact(f: &mut FunctionCx<'_>) -> Result<()> {
    let mut sum: u64 = 0;
    for _ in 0..8 {
        for inst in f.insts() {
            f.update_fact(inst, |old: Option<Cost>| {
                let Cost { cycles, bytes, visits } = old.unwrap_or_default();
                sum += u64::from(cycles + bytes + visits);
                Cost { cycles: cycles + bytes, bytes, visits: visits + 1 }
            })?;
        }
    }
    add_to_checksum(sum)
}

fn empty(_: &mut FunctionCx<'_>) -> Result<()> {
    Ok(())
}

fn print_clock() {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes only `now`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut now) };
    eprintln!("clock {}", now.tv_sec * 1_000_000_000 + now.tv_nsec);
}

fn timed(m: &mut ModuleCx<'_>, pass: fn(&mut FunctionCx<'_>) -> Result<()>) -> Result<()> {
    print_clock();
    // The editor writes a function's facts back before it goes on, so the clock counts that.
    m.edit(|m| m.module().definitions().into_iter().try_for_each(|f| m.function(f, pass)))?;
    print_clock();
    Ok(())
}

fn print_checksum(_: &mut ModuleCx<'_>) -> Result<()> {
    eprintln!("checksum {}", CHECKSUM.take());
    Ok(())
}

passwright::plugin!("ratios", |r| {
    r.module_pass("rust-checksum", || print_checksum);
    r.function_pass("rust-operands", || operands);
    r.function_pass("rust-walker", || walker);
    r.function_pass("rust-batch-walker", || batch_walker);
    r.function_pass("rust-dominators", || dominators);
    r.function_pass("rust-liveness", || liveness);
    r.function_pass("rust-scev", || scev);
    r.function_pass("rust-instrument", || instrument::<false>);
    r.function_pass("rust-edit-and-ask", || instrument::<true>);
    r.function_pass("rust-print", || print);
    r.function_pass("rust-prepare-facts", || prepare_facts);
    // The keeper would put back the facts that a C++ pass drops.
    r.module_pass("rust-drop-facts", || {
        |m: &mut ModuleCx<'_>| m.edit(|m| Ok(m.strip_facts(|_| true)?))
    });
    r.module_pass("rust-set-fact", || |m: &mut ModuleCx<'_>| timed(m, set_fact));
    r.module_pass("rust-read-fact", || |m: &mut ModuleCx<'_>| timed(m, read_fact));
    r.module_pass("rust-update-fact", || |m: &mut ModuleCx<'_>| timed(m, update_fact));
    r.function_pass("rust-empty", || empty);
});
