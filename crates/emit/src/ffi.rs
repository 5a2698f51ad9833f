// Generated from crates/emit/cpp-shim/shim.h by `./x bindings`. Do not edit.

#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwCodeBytes {
    pub data: *const ::core::ffi::c_char,
    pub size: usize,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwCodeTarget {
    pub triple: PwCodeBytes,
    pub cpu: PwCodeBytes,
    pub features: PwCodeBytes,
    pub abi: PwCodeBytes,
    pub numbers: *const u32,
    pub count: usize,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwCodeSettingsSink {
    pub state: *mut ::core::ffi::c_void,
    pub target: ::core::option::Option<
        unsafe extern "C" fn(state: *mut ::core::ffi::c_void, target: PwCodeTarget),
    >,
    pub option: ::core::option::Option<
        unsafe extern "C" fn(state: *mut ::core::ffi::c_void, text: PwCodeBytes),
    >,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwCodeInst {
    pub origin: u32,
    pub accessed_bytes: u32,
    pub is_conditional: bool,
    pub is_indirect: bool,
    pub is_call: bool,
    pub loads: bool,
    pub stores: bool,
    pub divides: bool,
    pub is_frame: bool,
    pub is_predicated: bool,
    pub names_symbol: bool,
    pub is_volatile: bool,
    pub is_indexed: bool,
    pub tested: u32,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwCodeSink {
    pub state: *mut ::core::ffi::c_void,
    pub function: ::core::option::Option<
        unsafe extern "C" fn(state: *mut ::core::ffi::c_void, name: PwCodeBytes, size: u32),
    >,
    pub block: ::core::option::Option<
        unsafe extern "C" fn(state: *mut ::core::ffi::c_void, successors: *const u32, count: usize),
    >,
    pub inst: ::core::option::Option<
        unsafe extern "C" fn(state: *mut ::core::ffi::c_void, inst: PwCodeInst),
    >,
    pub merged: ::core::option::Option<
        unsafe extern "C" fn(state: *mut ::core::ffi::c_void, origins: *const u32, count: usize),
    >,
    pub access: ::core::option::Option<
        unsafe extern "C" fn(
            state: *mut ::core::ffi::c_void,
            list: u32,
            origins: *const u32,
            count: usize,
        ),
    >,
    pub object: ::core::option::Option<
        unsafe extern "C" fn(state: *mut ::core::ffi::c_void, bytes: PwCodeBytes),
    >,
    pub problem: ::core::option::Option<
        unsafe extern "C" fn(state: *mut ::core::ffi::c_void, text: PwCodeBytes),
    >,
}
unsafe extern "C" {
    pub fn pw_code_describe(
        machine: *mut ::core::ffi::c_void,
        sink: *const PwCodeSettingsSink,
    ) -> bool;
    pub fn pw_code_set_option(text: PwCodeBytes, is_set: bool);
    pub fn pw_code_generate(
        bitcode: PwCodeBytes,
        target: *const PwCodeTarget,
        machine: *mut ::core::ffi::c_void,
        sink: *const PwCodeSink,
    );
}
