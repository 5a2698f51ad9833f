//! Counts the places that call each function directly: a module analysis.
//!
//! ```text
//! cargo build --example count_static_calls
//! opt -load-pass-plugin=target/debug/examples/libcount_static_calls.so \
//!   -passes='print<static-calls>' -disable-output input.ll
//! ```

use std::collections::BTreeMap;

use passwright::prelude::*;

#[derive(Debug, Default)]
struct StaticCalls(BTreeMap<String, usize>);

impl Analysis for StaticCalls {
    type Unit = OnModule;

    fn compute(m: &ModuleView<'_>) -> anyhow::Result<Self> {
        let mut counts = Self::default();
        let insts = m.module().definitions().into_iter().flat_map(Function::insts);
        for callee in insts.filter_map(Inst::as_call).filter_map(Call::called_function) {
            *counts.0.entry(callee.name()).or_default() += 1;
        }
        Ok(counts)
    }

    fn describe(&self, _: Module<'_>) -> String {
        self.0.iter().map(|(callee, count)| format!("{count:>8} {callee}\n")).collect()
    }
}

passwright::plugin!("count-static-calls", |r| r.analysis::<StaticCalls>("static-calls"));
