//! The `clobbers` report: what LLVM's walker says of each access to memory.

use std::fmt;

use anyhow::Result;
use serde::Serialize;

use super::{OriginClobber, positions::Positions};
use passwright::prelude::*;

/// One access. It prints, without its function, as a line for people.
#[derive(Serialize)]
pub struct Row {
    /// The function that makes it.
    pub function: String,
    inst: u32,
    clobber: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<u32>,
}

/// The rows of a module.
pub fn rows(m: &mut ModuleCx<'_>) -> Result<Vec<Row>> {
    m.read(|m| {
        let mut rows: Vec<Row> = Vec::new();
        for function in m.module().definitions() {
            let (memory, positions) = (m.get_for::<MemorySsa>(function)?, Positions::of(function));
            let name = function.name();
            for (inst, index) in function.insts().zip(0..) {
                let Some(found) = memory.walker().clobber(inst) else { continue };
                let (clobber, at) = match OriginClobber::new(found, &positions) {
                    OriginClobber::Entry => ("entry", None),
                    OriginClobber::Def { inst, .. } => ("def", Some(inst)),
                    OriginClobber::Phi { block } => ("phi", Some(block)),
                };
                rows.push(Row { function: name.clone(), inst: index, clobber, at });
            }
        }
        Ok(rows)
    })
}

pub(super) fn print(m: &mut ModuleCx<'_>) -> Result<()> {
    for function in rows(m)?.chunk_by(|a, b| a.function == b.function) {
        eprintln!("Clobbers in function '{}':", function[0].function);
        function.iter().for_each(|row| eprintln!("  {row}"));
    }
    Ok(())
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "instruction {}: ", self.inst)?;
        match (self.clobber, self.at) {
            ("def", Some(at)) => write!(f, "instruction {at}"),
            (_, Some(at)) => write!(f, "the phi of block {at}"),
            (_, None) => f.write_str("nothing since the entry"),
        }
    }
}
