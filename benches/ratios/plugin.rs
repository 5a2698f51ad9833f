//! The Rust side of each row in `main.rs`.

use std::cell::Cell;

use anyhow::Result;
use passwright::prelude::*;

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

fn walk(f: &mut FunctionCx<'_>) -> Result<()> {
    let walker = f.get::<MemorySsa>()?.walker();
    add_to_checksum(f.insts().filter_map(|inst| walker.clobber(inst)).map(weigh).sum())
}

fn batch_walk(f: &mut FunctionCx<'_>) -> Result<()> {
    let (walker, batch) = (f.get::<MemorySsa>()?.walker(), f.get::<AliasAnalysis>()?.batch());
    add_to_checksum(
        f.insts().filter_map(|inst| walker.batch_clobber(inst, &batch)).map(weigh).sum(),
    )
}

fn print_checksum(_: &mut ModuleCx<'_>) -> Result<()> {
    eprintln!("checksum {}", CHECKSUM.take());
    Ok(())
}

passwright::plugin!("ratios", |r| {
    r.module_pass("rust-checksum", || print_checksum);
    r.function_pass("rust-queries", || walk);
    r.function_pass("rust-walk", || walk);
    r.function_pass("rust-batch-walk", || batch_walk);
});
