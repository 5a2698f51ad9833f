//! Makes each function print its name and its integer arguments when it is called.
//!
//! ```text
//! cargo build --example trace_calls
//! PW_RUN=start=trace-calls \
//!   clang -fpass-plugin=target/debug/examples/libtrace_calls.so input.c
//! ```

use passwright::prelude::*;

fn trace(f: &mut FunctionCx<'_>) -> anyhow::Result<()> {
    if f.function().has_attribute("naked") || f.name() == "printf" {
        return Ok(());
    }
    let (name, arguments) = (f.add_string(f.name())?, f.function().arguments());
    let (mut formats, mut values) = (Vec::new(), vec![name.into()]);
    for argument in arguments {
        let format = match argument.ty().int_bits() {
            Some(32) => "%d",
            Some(64) => "%lld",
            _ => "_",
        };
        formats.push(format);
        values.extend((format != "_").then_some(*argument));
    }
    f.at_entry().printf(&format!("%s({})\n", formats.join(", ")), &values)?;
    Ok(())
}

passwright::plugin!("trace-calls", |r| {
    r.function_pass("trace-calls", || trace);
});
