//! Erases stores that their block overwrites before anything can read them: MemorySSA's walker.
//!
//! ```text
//! cargo build --example dead_stores
//! opt -load-pass-plugin=target/debug/examples/libdead_stores.so -passes=mem2reg,dead-stores -S input.ll
//! ```

use passwright::prelude::*;

/// The store that `later` makes pointless.
fn overwritten<'ir>(
    later: Store<'ir>,
    memory: MemorySsa<'_, 'ir>,
    alias: AliasAnalysis<'_, 'ir>,
) -> Option<Store<'ir>> {
    let earlier = memory.walker().clobber(later)?.inst()?.as_store()?;
    let (old, new) = (MemoryLocation::of(earlier)?, MemoryLocation::of(later)?);
    // An exception, or another thread, may show the old value too.
    let hides = |inst: Inst<'ir>| {
        inst.always_continues()
            && !(inst.is_atomic() || inst.is_volatile() || alias.mod_ref(inst, old).reads)
    };
    let between = std::iter::successors(Some(*earlier), |inst| inst.next());
    let is_dead = earlier.comes_before(*later)
        && earlier.value().ty() == later.value().ty()
        && alias.alias(old, new) == AliasResult::Must
        && between.take_while(|&inst| inst != *later).all(hides);
    is_dead.then_some(earlier)
}

fn erase_dead_stores(f: &mut FunctionCx<'_>) -> anyhow::Result<()> {
    // Later passes get the same MemorySSA, brought up to date.
    f.keep::<MemorySsa>()?;
    let (memory, alias) = (f.get::<MemorySsa>()?, f.get::<AliasAnalysis>()?);
    let stores = f.insts().filter_map(Inst::as_store);
    let dead: Vec<Inst<'_>> =
        stores.filter_map(|store| overwritten(store, memory, alias)).map(Inst::from).collect();
    if !dead.is_empty() {
        f.erase_all(&dead)?;
    }
    Ok(())
}

passwright::plugin!("dead-stores", |r| {
    r.function_pass("dead-stores", || erase_dead_stores);
});
