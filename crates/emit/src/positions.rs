//! The source positions that the front-end plugin has had clang track, and that must leave no trace.

use anyhow::Result;
use passwright::prelude::*;

/// The flags of such a compile unit. `crates/frontend` sets them.
const FLAGS: &str = "passwright: positions only";

/// The facts of the report on secrets, which tells instructions apart by their locations.
const SECRECY: [&str; 3] = ["secret", "secret_bytes", "declassified"];

/// Whether the module has locations, and all for no purpose but ours.
pub(crate) fn are_ours(module: Module<'_>) -> bool {
    let is_ours =
        |unit: &Metadata<'_>| unit.operands().flatten().any(|it| it.as_str() == Some(FLAGS));
    let units = module.named_metadata("llvm.dbg.cu");
    !units.is_empty() && units.iter().all(is_ours)
}

pub(crate) fn are_needed(m: &ModuleView<'_>) -> Result<bool> {
    Ok(m.all_facts()?.iter().any(|it| SECRECY.contains(&&*it.name)))
}
