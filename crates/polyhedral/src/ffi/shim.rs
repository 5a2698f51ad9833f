// Generated from crates/polyhedral/cpp-shim/shim.h by `./x bindings`. Do not edit.
use passwright::inkwell::llvm_sys::prelude::*;

#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwPolly {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwPollyScop {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwPollyStatement {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwPollyAccess {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwPollyExpr {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwPollyList {
    pub items: *const *const ::core::ffi::c_void,
    pub size: usize,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwPollyOptions {
    pub llvm_names: bool,
    pub hoist_invariant_loads: bool,
    pub non_affine_loops: bool,
}
#[repr(C)]
pub struct PwPollyScopInfo {
    pub entry: LLVMValueRef,
    pub exit: LLVMValueRef,
    pub statements: PwPollyList,
    pub hoisted_accesses: PwPollyList,
    pub parameters: PwPollyList,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwPollyContexts {
    pub known: *const ::core::ffi::c_char,
    pub assumed: *const ::core::ffi::c_char,
    pub invalid: *const ::core::ffi::c_char,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwPollyAffine {
    pub function: *const ::core::ffi::c_char,
    pub invalid: *const ::core::ffi::c_char,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwPollyStatementInfo {
    pub blocks: PwPollyList,
    pub insts: PwPollyList,
    pub accesses: PwPollyList,
    pub name: *const ::core::ffi::c_char,
    pub domain: *const ::core::ffi::c_char,
    pub is_region: bool,
}
#[repr(C)]
pub struct PwPollyAccessInfo {
    pub inst: LLVMValueRef,
    pub base: LLVMValueRef,
    pub relation: *const ::core::ffi::c_char,
    pub is_array: bool,
    pub is_write: bool,
    pub is_affine: bool,
}
pub const PW_POLLY_EXPR_OTHER: _bindgen_ty_1 = 0;
pub const PW_POLLY_EXPR_VALUE: _bindgen_ty_1 = 1;
pub const PW_POLLY_EXPR_ADD: _bindgen_ty_1 = 2;
pub const PW_POLLY_EXPR_MUL: _bindgen_ty_1 = 3;
pub const PW_POLLY_EXPR_SMAX: _bindgen_ty_1 = 4;
pub const PW_POLLY_EXPR_SMIN: _bindgen_ty_1 = 5;
pub const PW_POLLY_EXPR_UMAX: _bindgen_ty_1 = 6;
pub const PW_POLLY_EXPR_UMIN: _bindgen_ty_1 = 7;
pub const PW_POLLY_EXPR_UDIV: _bindgen_ty_1 = 8;
pub const PW_POLLY_EXPR_SEXT: _bindgen_ty_1 = 9;
pub const PW_POLLY_EXPR_ZEXT: _bindgen_ty_1 = 10;
pub const PW_POLLY_EXPR_TRUNC: _bindgen_ty_1 = 11;
pub type _bindgen_ty_1 = ::core::ffi::c_uint;
#[repr(C)]
pub struct PwPollyExprInfo {
    pub kind: ::core::ffi::c_uint,
    pub bits: ::core::ffi::c_uint,
    pub is_pointer: bool,
    pub no_signed_wrap: bool,
    pub value: LLVMValueRef,
    pub operands: PwPollyList,
}
unsafe extern "C" {
    pub fn pw_polly_compiled() -> bool;
    pub fn pw_polly_available() -> bool;
    pub fn pw_polly_name_values(function: LLVMValueRef);
    pub fn pw_polly_create(function: LLVMValueRef, options: PwPollyOptions) -> *mut PwPolly;
    pub fn pw_polly_dispose(polly: *mut PwPolly);
    pub fn pw_polly_scops(polly: *mut PwPolly) -> PwPollyList;
    pub fn pw_polly_expr(
        polly: *mut PwPolly,
        value: LLVMValueRef,
        block: LLVMValueRef,
        base: *mut LLVMValueRef,
    ) -> *mut PwPollyExpr;
    pub fn pw_polly_expr_info(polly: *mut PwPolly, expr: *mut PwPollyExpr) -> PwPollyExprInfo;
    pub fn pw_polly_scop_info(polly: *mut PwPolly, scop: *mut PwPollyScop) -> PwPollyScopInfo;
    pub fn pw_polly_scop_contexts(polly: *mut PwPolly, scop: *mut PwPollyScop) -> PwPollyContexts;
    pub fn pw_polly_scop_affine(
        polly: *mut PwPolly,
        scop: *mut PwPollyScop,
        expr: *mut PwPollyExpr,
        block: LLVMValueRef,
    ) -> PwPollyAffine;
    pub fn pw_polly_statement_info(
        polly: *mut PwPolly,
        statement: *mut PwPollyStatement,
    ) -> PwPollyStatementInfo;
    pub fn pw_polly_statement_schedule(
        polly: *mut PwPolly,
        statement: *mut PwPollyStatement,
    ) -> *const ::core::ffi::c_char;
    pub fn pw_polly_access_info(
        polly: *mut PwPolly,
        access: *mut PwPollyAccess,
    ) -> PwPollyAccessInfo;
}
