//! Counts the accesses to each array element over a whole run.

mod arrays;
mod audit;
mod body;
mod counts;
mod events;
mod formula;
mod frame;
mod layout;
mod objects;
mod pointers;
mod prepare;
mod sizes;
mod skeleton;
mod touches;
mod walk;

pub use counts::{AccessCounts, Array, CountOptions, Storage, Tally, Unmodelled};
use passwright::{
    ModuleView,
    analysis::{Analysis, OnModule},
    anyhow,
    ir::Module,
};

use crate::{copy::with_copy, error::Result};

impl Analysis for AccessCounts {
    type Unit = OnModule;

    fn compute(m: &ModuleView<'_>) -> anyhow::Result<Self> {
        Ok(Self::of(m.module(), &CountOptions::default())?)
    }
}

impl AccessCounts {
    /// Counts on a copy of `module`. In a pass, `m.get::<AccessCounts>()` counts from `main` and
    /// caches the result.
    pub fn of(module: Module<'_>, options: &CountOptions) -> Result<Self> {
        with_copy(module, |m, mut origins| {
            let program = prepare::Program::new(m, &mut origins, options)?;
            Ok(walk::walk(m, &program)?.close(&origins)?)
        })
    }
}
