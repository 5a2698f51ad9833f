//! Calls `hook_enter` when a function starts, and `hook_leave` on every way out of it.
//!
//! ```text
//! cargo build --example shadow_stack
//! clang++ -O2 -fpass-plugin=target/debug/examples/libshadow_stack.so input.cpp
//! ```
//!
//! The program defines both as `void (void)` with C linkage. Functions whose names start with `hook_`
//! are left alone, and so the hooks may call only those. Under LTO the pass runs once, when compiling.

#![forbid(unsafe_code)]

use passwright::prelude::*;

/// What the optimizer has found out about a function, and the hooks may make untrue.
const INFERRED: [&str; 6] =
    ["memory", "nosync", "nofree", "willreturn", "speculatable", "norecurse"];

fn instrument<'ir>(
    f: &mut FunctionCx<'ir>,
    enter: Function<'ir>,
    leave: Function<'ir>,
) -> anyhow::Result<()> {
    f.only_instruments();
    for exit in f.every_exit()? {
        f.before(exit).call(leave, &[])?;
    }
    f.at_entry().call(enter, &[])?;
    Ok(())
}

fn shadow_stack(m: &mut ModuleCx<'_>) -> anyhow::Result<()> {
    m.edit(|m| {
        let signature = m.types().void().function(&[]);
        let enter = m.declare_function("hook_enter", signature)?;
        let leave = m.declare_function("hook_leave", signature)?;
        for function in m.module().definitions() {
            if function.name().starts_with("hook_") || function.has_attribute("naked") {
                continue;
            }
            for name in INFERRED {
                m.remove_attribute(function, AttributePlace::Function, name)?;
            }
            m.function(function, |f| instrument(f, enter, leave))?;
        }
        Ok(())
    })
}

passwright::plugin!("shadow-stack", |r| {
    r.module_pass("shadow-stack", || shadow_stack).at(Point::OptimizerLast);
});
