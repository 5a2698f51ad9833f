//! The isl inside libLLVM. Functions are found at run time, since one unresolved symbol would keep
//! a plugin from loading where LLVM has no Polly.

use std::{
    ffi::{CStr, c_char, c_int, c_ulong},
    ptr::NonNull,
    sync::OnceLock,
};

pub(super) use crate::ffi::isl::{
    Isl, isl_dim_cst as CONSTANT, isl_dim_div as DIV, isl_dim_in as IN, isl_dim_out as OUT,
    isl_dim_param as PARAM,
};
use crate::{
    error::{Error, Result},
    ffi::isl::{ISL_ON_ERROR_CONTINUE, isl_ctx, isl_val},
};

/// This bounds the work of one operation to about a second.
const MAX_OPERATIONS: c_ulong = 1_000_000;

pub(super) fn isl() -> Result<&'static Isl> {
    static ISL: OnceLock<Option<Isl>> = OnceLock::new();
    // SAFETY: where the process has these functions, they are isl's, with the types of its headers.
    let load = || unsafe { Isl::from_library(libloading::os::unix::Library::this()) }.ok();
    ISL.get_or_init(load).as_ref().ok_or(Error::NoPolly)
}

pub fn is_present() -> bool {
    isl().is_ok()
}

/// This thread's context, with a fresh allowance of work. It is never freed, so no object can
/// outlive it.
pub(super) fn start() -> Result<(&'static Isl, *mut isl_ctx)> {
    let isl = isl()?;
    let context = context(isl);
    // SAFETY: the context is valid and belongs to this thread.
    unsafe {
        (isl.isl_ctx_reset_operations)(context);
        (isl.isl_ctx_reset_error)(context);
    }
    Ok((isl, context))
}

fn context(isl: &Isl) -> *mut isl_ctx {
    thread_local!(static CONTEXT: std::cell::OnceCell<*mut isl_ctx> = const { std::cell::OnceCell::new() });
    CONTEXT.with(|cell| {
        // SAFETY: the options are set on the context just made.
        *cell.get_or_init(|| unsafe {
            let context = (isl.isl_ctx_alloc)();
            assert!(!context.is_null(), "out of memory");
            (isl.isl_options_set_on_error)(context, ISL_ON_ERROR_CONTINUE as c_int);
            (isl.isl_ctx_set_max_operations)(context, MAX_OPERATIONS);
            context
        })
    })
}

/// Why the operation since [`start`] failed.
pub(super) fn failure(isl: &Isl) -> Error {
    // SAFETY: the message is null or a static string.
    let message =
        unsafe { (isl.isl_ctx_last_error_msg)(context(isl)).as_ref().map(|m| CStr::from_ptr(m)) };
    Error::Isl(message.map_or("invalid input".into(), |m| m.to_string_lossy().into_owned()))
}

/// Checks an `isl_size` or `isl_bool`.
pub(super) fn size(isl: &Isl, answer: c_int) -> Result<usize> {
    usize::try_from(answer).map_err(|_| failure(isl))
}

/// # Safety
/// `text` is null or a string that isl allocated for the caller.
pub(super) unsafe fn take_text(isl: &Isl, text: *mut c_char) -> Result<String> {
    if text.is_null() {
        return Err(failure(isl));
    }
    // SAFETY: the caller hands over the string.
    unsafe {
        let copy = CStr::from_ptr(text).to_string_lossy().into_owned();
        libc::free(text.cast());
        Ok(copy)
    }
}

/// One reference to an isl object, and the function that releases it.
pub(super) struct Owned<T> {
    raw: NonNull<T>,
    free: unsafe extern "C" fn(*mut T) -> *mut T,
}

impl<T> Owned<T> {
    /// # Safety
    /// `raw` is null, or a reference that the caller owns and that `free` releases.
    pub unsafe fn new(
        isl: &Isl,
        raw: *mut T,
        free: unsafe extern "C" fn(*mut T) -> *mut T,
    ) -> Result<Self> {
        NonNull::new(raw).map(|raw| Self { raw, free }).ok_or_else(|| failure(isl))
    }

    pub fn raw(&self) -> *mut T {
        self.raw.as_ptr()
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: `new` was promised that this releases our reference.
        unsafe { (self.free)(self.raw()) };
    }
}

/// Reads an `isl_val`, which is `None` unless it is an integer that fits.
///
/// # Safety
/// `value` is null or a value that the caller owns.
pub(super) unsafe fn take_integer(isl: &Isl, value: *mut isl_val) -> Result<Option<i128>> {
    // SAFETY: the caller hands over the value, and printing only borrows it.
    unsafe {
        let value = Owned::new(isl, value, isl.isl_val_free)?;
        Ok(take_text(isl, (isl.isl_val_to_str)(value.raw()))?.parse().ok())
    }
}
