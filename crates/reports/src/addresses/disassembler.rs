//! LLVM's disassembler.

use std::{
    ffi::{CStr, CString, c_char, c_int, c_void},
    ptr::null_mut,
};

use anyhow::{Result, ensure};
use passwright::inkwell::llvm_sys::disassembler::*;
use passwright_binary::Target;

pub(super) struct Disassembler(LLVMDisasmContextRef);

/// LLVM asks for a symbol at each branch's target. Given none, it prints the address.
extern "C" fn no_symbol(
    _: *mut c_void,
    _: u64,
    kind: *mut u64,
    _: u64,
    _: *mut *const c_char,
) -> *const c_char {
    // SAFETY: LLVM passes a variable of its own.
    unsafe { kind.write(LLVMDisassembler_ReferenceType_InOut_None) };
    std::ptr::null()
}

impl Disassembler {
    /// The targets must have been initialized.
    pub fn new(target: &Target) -> Result<Self> {
        let [triple, cpu, features] =
            [&target.triple, &target.cpu, &target.features].map(|it| CString::new(it.as_str()));
        let (triple, cpu, features, kind): (CString, CString, CString, c_int) =
            (triple?, cpu?, features?, 0);
        // SAFETY: the strings outlive the call, and the callback needs no state.
        let context = unsafe {
            LLVMCreateDisasmCPUFeatures(
                triple.as_ptr(),
                cpu.as_ptr(),
                features.as_ptr(),
                null_mut(),
                kind,
                None,
                Some(no_symbol),
            )
        };
        ensure!(!context.is_null(), "this LLVM has no disassembler for `{}`", target.triple);
        Ok(Self(context))
    }

    /// The instructions of `code`, each with its address. What is no instruction is shown as bytes.
    pub fn read(&mut self, mut code: &[u8], mut address: u64) -> Vec<(u64, String)> {
        let mut lines: Vec<(u64, String)> = Vec::new();
        while !code.is_empty() {
            let mut buffer: [u8; 256] = [0; 256];
            // SAFETY: the context is ours, LLVM only reads the code, and both lengths are true.
            let size = unsafe {
                let (bytes, text) = (code.as_ptr().cast_mut(), buffer.as_mut_ptr().cast());
                LLVMDisasmInstruction(self.0, bytes, code.len() as u64, address, text, buffer.len())
            };
            if size == 0 {
                lines.push((address, format!("(bytes {code:02x?})")));
                break;
            }
            let text = CStr::from_bytes_until_nul(&buffer).unwrap_or_default().to_string_lossy();
            lines.push((address, Vec::from_iter(text.split_whitespace()).join(" ")));
            (code, address) = (&code[size..], address + size as u64);
        }
        lines
    }
}

impl Drop for Disassembler {
    fn drop(&mut self) {
        // SAFETY: the context is ours.
        unsafe { LLVMDisasmDispose(self.0) }
    }
}
