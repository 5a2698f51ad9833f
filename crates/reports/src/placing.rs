//! Finds a program's machine code in the maps of its modules, and makes the maps that are missing.

use std::{collections::HashMap, path::Path};

use anyhow::{Result, ensure};
use passwright_binary::{Addresses, Module, RecordId, Target};

use crate::{
    losses::{Counter, Losses},
    program::Program,
};

/// A program's facts by address, with what it takes to show its code.
pub struct Placed {
    pub addresses: Addresses,
    pub targets: HashMap<RecordId, Target>,
    /// How many modules were left out.
    pub skipped: usize,
    pub losses: Losses,
}

/// A module whose record has no map gets one if `is_wanted`, which is told whether it has facts.
pub fn place(file: &Path, is_wanted: impl Fn(RecordId, bool) -> bool + Sync) -> Result<Placed> {
    let (program, name) = (Program::open(file)?, file.display());
    ensure!(
        !program.holds_ir(),
        "`{name}` holds IR in place of machine code; name the linked program"
    );
    passwright::initialize_targets();
    let counter = Counter::default();
    let mapped = program.each_module(|part| {
        counter.add(&part);
        let (id, record) = (part.id.expect("it is from the store"), &part.record);
        let map = match record.detailed_map()? {
            None if is_wanted(id, record.has_facts) => {
                Some(part.open(|m| passwright_emit::detailed_map(m, record))?)
            }
            map => map,
        };
        let target = record.target.clone().unwrap_or_default();
        Ok((Module::with_details(id, part.record, map)?, (id, target)))
    })?;
    let (modules, targets): (Vec<Module>, _) = mapped.into_iter().unzip();
    let skipped = modules.iter().filter(|module| !module.has_map()).count();
    let losses = counter.total(&program, file);
    Ok(Placed { addresses: Addresses::place(file, &modules)?, targets, skipped, losses })
}
