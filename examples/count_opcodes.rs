//! Counts the opcodes of each function: a function analysis, and the printer that comes with it.
//!
//! ```text
//! cargo build --example count_opcodes
//! opt -load-pass-plugin=target/debug/examples/libcount_opcodes.so -passes='print<opcodes>' \
//!   -disable-output input.ll
//! ```

use std::collections::BTreeMap;

use passwright::prelude::*;

#[derive(Debug, Default)]
struct Opcodes(BTreeMap<&'static str, usize>);

impl Analysis for Opcodes {
    type Unit = OnFunction;

    fn compute(f: &FunctionView<'_>) -> anyhow::Result<Self> {
        let mut counts = Self::default();
        for inst in f.insts() {
            *counts.0.entry(inst.opcode().name()).or_default() += 1;
        }
        Ok(counts)
    }

    fn describe(&self, _: Module<'_>) -> String {
        self.0.iter().map(|(opcode, count)| format!("{count:>8} {opcode}\n")).collect()
    }
}

passwright::plugin!("count-opcodes", |r| r.analysis::<Opcodes>("opcodes"));
