//! Makes a program print, as it exits, how often each function ran: a module pass.
//!
//! ```text
//! cargo build --example count_dynamic_calls
//! PW_RUN=start=count-calls \
//!   clang -fpass-plugin=target/debug/examples/libcount_dynamic_calls.so input.c
//! ```

use passwright::prelude::*;

fn count_calls(m: &mut ModuleCx<'_>) -> anyhow::Result<()> {
    let report = m.edit(|m| {
        let (functions, void, int) = (m.module().definitions(), m.types().void(), m.types().i64());
        let report = m.define_function("report_calls", void.function(&[]), Linkage::Internal)?;
        m.function(report, |f| Ok(f.at_entry().ret_void().map(drop)?))?;
        for function in functions.into_iter().filter(|function| !function.has_attribute("naked")) {
            let counter = m.add_global("calls", int.zero())?;
            let name = m.add_string(function.name_bytes())?;
            m.function(function, |f| {
                Ok(f.at_entry().atomic_rmw(
                    "add",
                    counter,
                    int.const_int(1),
                    Ordering::Monotonic,
                )?)
            })?;
            m.function(report, |f| {
                let mut b = f.at_end(f.blocks()[0]);
                let count = b.atomic_load(int, counter, Ordering::Monotonic)?;
                Ok(b.printf("%8llu %s\n", &[count.into(), name.into()])?)
            })?;
        }
        Ok(report.id())
    })?;
    Ok(m.add_destructor(&report, 0)?)
}

passwright::plugin!("count-dynamic-calls", |r| {
    r.module_pass("count-calls", || count_calls);
});
