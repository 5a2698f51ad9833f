//! `pw-forward`: replaces a load by the stored value that the [`ScevWalker`] proves it reads.

mod analyses;
mod evidence;
mod iterations;
mod linear;
mod model;
mod overlap;
mod solver;
mod walker;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
pub use walker::ScevWalker;

use passwright::prelude::*;

pub(super) struct Forward;

impl FunctionPass for Forward {
    fn run(&mut self, f: &mut FunctionCx<'_>) -> Result<()> {
        for (load, store) in find(f)? {
            let place = store.location().map(|place| format!(" at {place}")).unwrap_or_default();
            let message = format_args!("load of {} replaced by the value stored{place}", load.ty());
            f.remark(Remark::Passed, load, "Forwarded", message);
            // The stored value is read only now, since it may be a load that was just replaced.
            f.replace(load, store.value())?;
        }
        Ok(())
    }

    fn is_optional(&self) -> bool {
        true
    }
}

/// Each load that can go, with the store whose value it reads.
fn find<'ir>(f: &FunctionView<'ir>) -> Result<Vec<(Load<'ir>, Store<'ir>)>> {
    let candidates = candidates(f)?;
    if candidates.is_empty() {
        return Ok(Vec::new());
    }
    let (walker, evolution) = (ScevWalker::new(f)?, f.get::<ScalarEvolution>()?);
    let found = candidates.into_iter().filter_map(|load| {
        let store = walker.clobber(load)?.inst().filter(is_plain)?.as_store()?;
        let same_address = evolution.of(store.pointer())? == evolution.of(load.pointer())?;
        (same_address && store.value().ty() == load.ty()).then_some((load, store))
    });
    Ok(found.collect())
}

/// The loads that a store of the same type to the same address dominates. Most functions have none,
/// and are spared the analyses.
fn candidates<'ir>(f: &FunctionView<'ir>) -> Result<Vec<Load<'ir>>> {
    let (mut loads, mut stores) = (Vec::new(), Vec::new());
    for inst in f.insts() {
        match (inst.as_load(), inst.as_store()) {
            (Some(load), _) if is_plain(&load) => {
                loads.push((load, (load.pointer().underlying_object(), load.ty())))
            }
            (_, Some(store)) if is_plain(&store) => {
                stores.push((store, (store.pointer().underlying_object(), store.value().ty())))
            }
            _ => {}
        }
    }
    let stored: FxHashSet<_> = stores.iter().map(|store| store.1).collect();
    loads.retain(|load| stored.contains(&load.1));
    if loads.is_empty() {
        return Ok(Vec::new());
    }
    let loaded: FxHashSet<_> = loads.iter().map(|load| load.1).collect();

    let (evolution, dominators) = (f.get::<ScalarEvolution>()?, f.get::<DominatorTree>()?);
    let mut by_address: FxHashMap<_, Vec<Store<'ir>>> = FxHashMap::default();
    for (store, (_, ty)) in stores.into_iter().filter(|store| loaded.contains(&store.1)) {
        by_address.entry((evolution.of(store.pointer()), ty)).or_default().push(store);
    }
    let follows_store = |&load: &Load<'ir>| {
        /// Past this many stores, asking the walker is quicker than searching them.
        const MANY: usize = 64;
        let stores = by_address.get(&(evolution.of(load.pointer()), load.ty()));
        stores.is_some_and(|all| {
            all.len() > MANY || all.iter().any(|&store| dominators.dominates_inst(store, load))
        })
    };
    let loads = loads.into_iter().map(|load| load.0);
    Ok(loads.filter(follows_store).filter(|load| dominators.is_reachable(load.block())).collect())
}

fn is_plain(inst: &Inst<'_>) -> bool {
    !inst.is_volatile() && !inst.is_atomic()
}
