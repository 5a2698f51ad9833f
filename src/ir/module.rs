//! The module as a whole.

use std::{fmt, marker::PhantomData};

use super::{Alias, Brand, Function, Global, Metadata, Symbol, Type, Types, Value};
use crate::ffi::{self, *};

/// A module: what one run of the compiler works on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Module<'ir>(LLVMModuleRef, Brand<'ir>);

impl<'ir> Module<'ir> {
    /// # Safety
    /// Nothing in the module may be freed while `'ir` lasts, and no other module may use this `'ir`.
    pub(crate) unsafe fn from_raw(raw: LLVMModuleRef) -> Self {
        Self(raw, PhantomData)
    }

    pub(crate) fn raw(self) -> LLVMModuleRef {
        self.0
    }

    /// The handle of a pointer from LLVM's C API, or `None` for null.
    ///
    /// # Safety
    /// `raw` must be null, a value in this module, or a constant of its context.
    pub unsafe fn value_from_raw(self, raw: LLVMValueRef) -> Option<Value<'ir>> {
        // SAFETY: nothing in the module is freed while `'ir` lasts.
        unsafe { Value::from_nullable(raw) }
    }

    /// Makes types and constants.
    pub fn types(self) -> Types<'ir> {
        // SAFETY: the context outlives its module.
        unsafe { Types::from_raw(LLVMGetModuleContext(self.0)) }
    }

    /// All functions, declarations included.
    pub fn functions(self) -> Vec<Function<'ir>> {
        // SAFETY: the shim pushes the module's functions.
        unsafe { Function::collect(|out| pw_symbols(self.0, PW_VALUE_FUNCTION, out)) }
    }

    /// The functions that have a body.
    pub fn definitions(self) -> Vec<Function<'ir>> {
        self.functions().into_iter().filter(|function| !function.is_declaration()).collect()
    }

    /// All global variables.
    pub fn globals(self) -> Vec<Global<'ir>> {
        // SAFETY: the shim pushes the module's variables.
        unsafe { Global::collect(|out| pw_symbols(self.0, PW_VALUE_GLOBAL, out)) }
    }

    /// All aliases.
    pub fn aliases(self) -> Vec<Alias<'ir>> {
        // SAFETY: the shim pushes the module's aliases.
        unsafe { Alias::collect(|out| pw_symbols(self.0, PW_VALUE_ALIAS, out)) }
    }

    /// The symbol with this name.
    pub fn symbol(self, name: impl AsRef<[u8]>) -> Option<Symbol<'ir>> {
        // SAFETY: the shim returns one of the module's symbols, or null.
        unsafe { Symbol::from_nullable(pw_symbol(self.0, PwStr::new(&name))) }
    }

    /// The function with this name.
    pub fn function(self, name: impl AsRef<[u8]>) -> Option<Function<'ir>> {
        self.symbol(name)?.as_function()
    }

    /// The global variable with this name.
    pub fn global(self, name: impl AsRef<[u8]>) -> Option<Global<'ir>> {
        self.symbol(name)?.as_global()
    }

    /// The name of the source file that it was compiled from.
    pub fn source_file(self) -> String {
        let mut size: usize = 0;
        // SAFETY: the bytes are copied at once.
        unsafe {
            let data = LLVMGetSourceFileName(self.0, &mut size);
            PwStr { data, size }.to_text()
        }
    }

    /// The target triple.
    pub fn triple(self) -> String {
        // SAFETY: LLVM returns a terminated string, which is copied at once.
        unsafe { std::ffi::CStr::from_ptr(LLVMGetTarget(self.0)) }.to_string_lossy().into_owned()
    }

    /// The bytes from one `ty` to the next in an array, if that is a fixed number.
    pub fn size_of(self, ty: Type<'ir>) -> Option<u64> {
        let mut bytes: u64 = 0;
        // SAFETY: the shim checks that the type has a size.
        unsafe { pw_type_size(self.0, ty.raw(), &mut bytes) }.then_some(bytes)
    }

    /// The names of its named metadata.
    pub fn metadata_names(self) -> Vec<String> {
        // SAFETY: the module is alive.
        ffi::pieces(|out| unsafe { pw_named_metadata_names(self.0, out) })
    }

    /// The nodes of the named metadata `!name`.
    pub fn named_metadata(self, name: &str) -> Vec<Metadata<'ir>> {
        // SAFETY: the shim pushes nodes of this context.
        unsafe {
            let nodes = ffi::list(|out| pw_named_metadata(self.0, PwStr::new(name), out));
            nodes.into_iter().map(|node| Metadata::from_raw(node)).collect()
        }
    }
}

impl fmt::Display for Module<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the module is alive.
        f.write_str(&ffi::text(|out| unsafe { pw_module_print(self.0, out) }))
    }
}

impl fmt::Debug for Module<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Module").field(&self.source_file()).finish()
    }
}
