//! Passes that exercise the library inside real hosts.

use passwright::prelude::*;

passwright::plugin!("probe", |r| {
    r.function_pass("fails", || |_: &mut FunctionCx<'_>| anyhow::bail!("no luck"));
});
