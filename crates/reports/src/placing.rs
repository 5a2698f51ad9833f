//! Finds a program's machine code in the maps of its modules, and makes the maps that are missing.

use std::{collections::HashMap, fs, path::Path};

use anyhow::{Context, Result, ensure};
use passwright_binary::{Addresses, RecordId, Target};

use crate::program::Program;

/// A program's facts by address, with what it takes to show its code.
pub struct Placed {
    pub addresses: Addresses,
    pub targets: HashMap<RecordId, Target>,
    /// How many modules were left out.
    pub skipped: usize,
}

/// A module whose record has no map gets one if `is_wanted`, which is told whether it has facts.
pub fn place(file: &Path, is_wanted: impl Fn(RecordId, bool) -> bool + Sync) -> Result<Placed> {
    let (program, name) = (Program::open(file)?, file.display());
    ensure!(
        !program.holds_ir(),
        "`{name}` holds no machine code; name a program, a shared library or an object"
    );
    passwright::initialize_targets();
    let mapped = program.each_module(|part| {
        let (id, record) = (part.id.expect("it is from the store"), &part.record);
        let map = match record.code_map()? {
            None if !is_wanted(id, record.has_facts) => return Ok(None),
            None => part.open(|m| passwright_emit::code_map(m, record))?,
            Some(map) => map,
        };
        Ok(Some(((id, map), (id, part.record.target.unwrap_or_default()))))
    })?;
    let skipped = mapped.iter().filter(|module| module.is_none()).count();
    let (maps, targets) = mapped.into_iter().flatten().unzip();
    let bytes = fs::read(file).with_context(|| format!("cannot read `{name}`"))?;
    Ok(Placed { addresses: Addresses::place(file, &bytes, maps)?, targets, skipped })
}
