// Generated from cpp-shim/shim.h by `./x bindings`. Do not edit.
use inkwell::llvm_sys::prelude::*;

#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwStr {
    pub data: *const ::core::ffi::c_char,
    pub size: usize,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwTextSink {
    pub state: *mut ::core::ffi::c_void,
    pub write:
        ::core::option::Option<unsafe extern "C" fn(state: *mut ::core::ffi::c_void, piece: PwStr)>,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwListSink {
    pub state: *mut ::core::ffi::c_void,
    pub push: ::core::option::Option<
        unsafe extern "C" fn(state: *mut ::core::ffi::c_void, item: *mut ::core::ffi::c_void),
    >,
}
