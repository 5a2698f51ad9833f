//! Takes exceptions and debug info out of the copy.

use passwright::{anyhow::Result, prelude::*};

use crate::{ffi::shim::*, polly::require_polly};

/// Turns each `invoke` into a `call`, and deletes the blocks that are then unreachable.
pub fn drop_unwinding(m: &mut ModuleCx<'_>, function: &FunctionId) -> Result<()> {
    m.function(function, |f| {
        for call in f.insts().filter_map(Inst::as_call).filter(|it| it.opcode() == Opcode::Invoke) {
            f.change_to_call(call)?;
        }
        Ok(f.erase_unreachable_blocks().map(drop)?)
    })
}

/// Names values after the source variables that they hold, and then strips the debug info.
pub fn debug_info_to_names(m: &mut ModuleCx<'_>) -> Result<()> {
    require_polly()?;
    m.edit(|m| {
        let definitions = m.module().definitions();
        // SAFETY: only debug info is freed, and the scope has no handle into a body.
        unsafe {
            let access = m.inkwell()?;
            definitions.into_iter().for_each(|function| pw_polly_name_values(access.raw(function)));
            access.module().strip_debug_info();
        }
        Ok(())
    })
}
