//! Utilities of LLVM's that free IR at once, and so need the unsafe access through inkwell.

use passwright::{anyhow::Result, prelude::*};

use crate::{ffi::shim::*, polly::require_polly};

/// Inlines a direct call of a defined function, if LLVM can.
///
/// # Safety
/// The caller must not use its handle to the call again.
pub unsafe fn inline<'ir>(f: &mut FunctionCx<'ir>, call: Call<'ir>) -> Result<()> {
    require_polly()?;
    assert!(call.called_function().is_some_and(|it| !it.is_declaration() && it != f.function()));
    // SAFETY: only this function changes, and of its earlier instructions only the call is freed.
    unsafe { pw_polly_inline(f.inkwell()?.raw(call)) };
    Ok(())
}

/// Turns each `invoke` into a `call`, and deletes the blocks that are then unreachable.
pub fn drop_unwinding(m: &mut ModuleCx<'_>, function: &FunctionId) -> Result<()> {
    require_polly()?;
    m.function(function, |f| {
        let function = f.function();
        // SAFETY: only this function changes, and the scope has no handle into its body.
        unsafe { pw_polly_drop_unwinding(f.inkwell()?.raw(function)) };
        Ok(())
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
