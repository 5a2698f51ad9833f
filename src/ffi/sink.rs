//! The Rust side of the strings and lists that cross the shim.

use std::ffi::c_void;

use super::shim::{PwListSink, PwStr, PwTextSink};

impl PwStr {
    /// Borrows `bytes` for one call into the shim.
    pub(crate) fn new(bytes: &(impl AsRef<[u8]> + ?Sized)) -> Self {
        let bytes = bytes.as_ref();
        Self { data: bytes.as_ptr().cast(), size: bytes.len() }
    }

    /// # Safety
    /// The bytes must stay alive and unchanged for `'a`.
    pub(crate) unsafe fn bytes<'a>(self) -> &'a [u8] {
        if self.size == 0 {
            return &[];
        }
        // SAFETY: a non-empty string has a valid pointer, and the caller promises `'a`.
        unsafe { std::slice::from_raw_parts(self.data.cast(), self.size) }
    }

    /// # Safety
    /// The bytes must be alive now.
    pub(crate) unsafe fn to_text(self) -> String {
        // SAFETY: the bytes are copied at once.
        String::from_utf8_lossy(unsafe { self.bytes() }).into_owned()
    }
}

/// Collects the bytes that `fill` has the shim write.
pub(crate) fn bytes(fill: impl FnOnce(PwTextSink)) -> Vec<u8> {
    unsafe extern "C" fn write(state: *mut c_void, piece: PwStr) {
        // SAFETY: `state` is the vector below, and the shim lends `piece` for this call.
        unsafe { (*state.cast::<Vec<u8>>()).extend_from_slice(piece.bytes()) }
    }
    let mut out: Vec<u8> = Vec::new();
    fill(PwTextSink { state: (&raw mut out).cast(), write: Some(write) });
    out
}

/// Collects the text that `fill` has the shim write.
pub(crate) fn text(fill: impl FnOnce(PwTextSink)) -> String {
    String::from_utf8_lossy(&bytes(fill)).into_owned()
}

/// Collects the pointers that `fill` has the shim push.
pub(crate) fn list<T>(fill: impl FnOnce(PwListSink)) -> Vec<*mut T> {
    unsafe extern "C" fn push<T>(state: *mut c_void, item: *mut c_void) {
        // SAFETY: `state` is the vector below.
        unsafe { (*state.cast::<Vec<*mut T>>()).push(item.cast()) }
    }
    let mut out: Vec<*mut T> = Vec::new();
    fill(PwListSink { state: (&raw mut out).cast(), push: Some(push::<T>) });
    out
}

/// Collects each piece that `fill` has the shim write as a string of its own.
pub(crate) fn pieces(fill: impl FnOnce(PwTextSink)) -> Vec<String> {
    let mut out: Vec<String> = Vec::new();
    each_piece(fill, |piece| out.push(String::from_utf8_lossy(piece).into_owned()));
    out
}

/// Lends each piece that `fill` has the shim write to `visit`, which must not panic.
pub(crate) fn each_piece<V: FnMut(&[u8])>(fill: impl FnOnce(PwTextSink), mut visit: V) {
    unsafe extern "C" fn write<V: FnMut(&[u8])>(state: *mut c_void, piece: PwStr) {
        // SAFETY: `state` is the closure below, and the shim lends `piece` for this call.
        unsafe { (*state.cast::<V>())(piece.bytes()) }
    }
    fill(PwTextSink { state: (&raw mut visit).cast(), write: Some(write::<V>) });
}
