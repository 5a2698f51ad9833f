//! Finds a program's machine code in the maps of its modules, and makes the maps that are missing.

use std::{
    collections::{BTreeMap, HashMap},
    path::Path,
    sync::Mutex,
};

use anyhow::{Result, ensure};
use passwright_binary::{Addresses, Module, RecordId, Target, map::DetailedMap};
use passwright_cli::arguments;

use crate::{
    losses::{Counter, Losses},
    program::{Part, Program},
};

/// A program's facts by address, with what it takes to show its code.
pub struct Placed {
    pub addresses: Addresses,
    pub targets: HashMap<RecordId, Target>,
    /// How many modules were left out.
    pub skipped: usize,
    pub losses: Losses,
}

/// A module that has no map gets one if `is_wanted`, which is told whether it has facts.
pub fn place(file: &Path, is_wanted: impl Fn(RecordId, bool) -> bool + Sync) -> Result<Placed> {
    let (program, counter) = (Program::open(file)?, Counter::default());
    let mapped = each_map(&program, file, is_wanted, |id, part, map, _| {
        counter.add(&part);
        let target = part.record.target.clone().unwrap_or_default();
        Ok((Module::with_details(id, part.record, map)?, (id, target)))
    })?;
    let (modules, targets): (Vec<Module>, _) = mapped.into_iter().unzip();
    let skipped = modules.iter().filter(|module| !module.has_map()).count();
    let losses = counter.total(&program, file);
    Ok(Placed { addresses: Addresses::place(file, &modules)?, targets, skipped, losses })
}

/// `passwright map`.
pub fn store_maps(options: &arguments::Map) -> Result<()> {
    let (program, is_wanted) =
        (Program::open(&options.file)?, |_, has_facts| has_facts || options.all);
    each_map(&program, &options.file, is_wanted, |_, _, _, stored| Ok(stored?)).map(drop)
}

/// Works on each module with its map, in the order of their records. `work` is told if a new map could
/// not be stored, which a report can do without.
fn each_map<R: Send>(
    program: &Program,
    file: &Path,
    is_wanted: impl Fn(RecordId, bool) -> bool + Sync,
    work: impl Fn(RecordId, Part, Option<DetailedMap>, passwright_binary::Result<()>) -> Result<R>
    + Sync,
) -> Result<Vec<R>> {
    let name = file.display();
    ensure!(
        !program.holds_ir(),
        "`{name}` holds IR in place of machine code; name the linked program"
    );
    passwright::initialize_targets();
    let by_options: Mutex<BTreeMap<Vec<String>, Vec<RecordId>>> = Mutex::default();
    let done = program.each_module(|part| {
        let id = part.id.expect("it is from the store");
        let map = program.store.map(id, &part.record)?;
        if map.is_some() || !is_wanted(id, part.record.has_facts) {
            return Ok(Some((id, work(id, part, map, Ok(()))?)));
        }
        let mut groups = by_options.lock().expect("no thread panics with the lock");
        groups.entry(part.record.llvm_options).or_default().push(id);
        Ok(None)
    })?;
    let mut done: BTreeMap<RecordId, R> = done.into_iter().flatten().collect();
    for (options, ids) in by_options.into_inner()? {
        let make = |id: RecordId, part: Part| {
            let map = part.open(|m| passwright_emit::detailed_map(m, &part.record))?;
            let stored = program.store.put_map(id, &map);
            Ok((id, work(id, part, Some(map), stored)?))
        };
        // SAFETY: a report has other threads in LLVM only within a call such as `each_of`.
        done.extend(unsafe {
            passwright_emit::with_llvm_options(&options, || program.each_of(&ids, make))
        }?);
    }
    Ok(done.into_values().collect())
}
