//! The module as a whole.

use std::{fmt, marker::PhantomData, mem::MaybeUninit};

use inkwell::llvm_sys::{
    bit_writer::LLVMWriteBitcodeToMemoryBuffer,
    target::{LLVMGetModuleDataLayout, LLVMTargetDataRef},
};

use super::{Alias, Function, Global, Metadata, Module, Symbol, Type, Types, Value};
use crate::{
    Error, Result,
    ffi::{self, *},
};

/// Follows one of the linked lists of LLVM's C API.
///
/// # Safety
/// `first` must be null or an element of a list that `next` walks.
unsafe fn linked<T>(
    first: *mut T,
    next: unsafe extern "C" fn(*mut T) -> *mut T,
) -> impl Iterator<Item = *mut T> {
    let element = |each: *mut T| (!each.is_null()).then_some(each);
    // SAFETY: only elements of the list are passed to `next`.
    std::iter::successors(element(first), move |&each| element(unsafe { next(each) }))
}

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
        self.each_function().collect()
    }

    /// As `functions`, without the copy. No edit may come while it is iterated.
    pub(crate) fn each_function(self) -> impl Iterator<Item = Function<'ir>> {
        // SAFETY: the list holds the module's functions.
        unsafe {
            linked(LLVMGetFirstFunction(self.0), LLVMGetNextFunction)
                .map(|raw| Function::from_raw(raw))
        }
    }

    /// The functions that have a body.
    pub fn definitions(self) -> Vec<Function<'ir>> {
        self.functions().into_iter().filter(|function| !function.is_declaration()).collect()
    }

    /// All global variables.
    pub fn globals(self) -> Vec<Global<'ir>> {
        // SAFETY: the list holds the module's variables.
        unsafe {
            linked(LLVMGetFirstGlobal(self.0), LLVMGetNextGlobal)
                .map(|raw| Global::from_raw(raw))
                .collect()
        }
    }

    /// All aliases.
    pub fn aliases(self) -> Vec<Alias<'ir>> {
        // SAFETY: the list holds the module's aliases.
        unsafe {
            linked(LLVMGetFirstGlobalAlias(self.0), LLVMGetNextGlobalAlias)
                .map(|raw| Alias::from_raw(raw))
                .collect()
        }
    }

    /// All indirect functions.
    pub fn ifuncs(self) -> Vec<Symbol<'ir>> {
        // SAFETY: the list holds the module's indirect functions.
        unsafe {
            linked(LLVMGetFirstGlobalIFunc(self.0), LLVMGetNextGlobalIFunc)
                .map(|raw| Symbol::from_raw(raw))
                .collect()
        }
    }

    /// All variables, aliases, indirect functions and functions, in the order in which they print.
    pub fn symbols(self) -> Vec<Symbol<'ir>> {
        let mut all: Vec<Symbol<'ir>> = self.globals().into_iter().map(Symbol::from).collect();
        all.extend(self.aliases().into_iter().map(Symbol::from).chain(self.ifuncs()));
        all.extend(self.functions().into_iter().map(Symbol::from));
        all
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

    /// What its host calls it: the input file, or in a ThinLTO link the object or archive member.
    pub fn identifier(self) -> String {
        let mut size: usize = 0;
        // SAFETY: the bytes are copied at once.
        unsafe { PwStr { data: LLVMGetModuleIdentifier(self.0, &mut size), size }.to_text() }
    }

    /// The target triple.
    pub fn triple(self) -> String {
        // SAFETY: LLVM returns a terminated string, which is copied at once.
        unsafe { std::ffi::CStr::from_ptr(LLVMGetTarget(self.0)) }.to_string_lossy().into_owned()
    }

    /// The data layout, as the IR spells it.
    pub fn data_layout(self) -> String {
        // SAFETY: LLVM returns a terminated string, which is copied at once.
        unsafe { std::ffi::CStr::from_ptr(LLVMGetDataLayoutStr(self.0)) }
            .to_string_lossy()
            .into_owned()
    }

    /// Its module-level inline assembly.
    pub fn assembly(self) -> Vec<u8> {
        let mut size: usize = 0;
        // SAFETY: the bytes are copied at once.
        unsafe { PwStr { data: LLVMGetModuleInlineAsm(self.0, &mut size), size }.bytes() }.to_vec()
    }

    /// The value of a module flag, such as `PIC Level`.
    pub fn flag(self, key: &str) -> Option<Metadata<'ir>> {
        // SAFETY: the key outlives the call, and the result is null or metadata of this context.
        unsafe {
            Metadata::from_nullable(LLVMGetModuleFlag(self.0, key.as_ptr().cast(), key.len()))
        }
    }

    /// The bytes from one `ty` to the next in an array, if that is a fixed number.
    pub fn size_of(self, ty: Type<'ir>) -> Option<u64> {
        self.layout_of(ty).map(|layout| layout.alloc_size)
    }

    /// The sizes and alignments of a type, if it has a fixed size.
    pub(crate) fn layout_of(self, ty: Type<'ir>) -> Option<PwTypeLayout> {
        let mut raw = MaybeUninit::<PwTypeLayout>::uninit();
        // SAFETY: the shim checks the type, and fills `raw` when it returns true.
        unsafe { pw_layout_of(self.0, ty.raw(), raw.as_mut_ptr()).then(|| raw.assume_init()) }
    }

    /// The module's `DataLayout`, as LLVM's C API takes it.
    pub(crate) fn target_data(self) -> LLVMTargetDataRef {
        // SAFETY: the module is alive.
        unsafe { LLVMGetModuleDataLayout(self.0) }
    }

    /// Runs LLVM's verifier on one function, or else on the whole module.
    pub(crate) fn verify(self, function: Option<Function<'ir>>) -> Result<()> {
        const MOST_LINES: usize = 12;
        let (mut valid, raw) = (true, function.map_or(std::ptr::null_mut(), |f| f.raw()));
        // SAFETY: the verifier takes any IR that the edits can make.
        let printed = ffi::text(|out| valid = unsafe { pw_verify(self.0, raw, out) });
        if valid {
            return Ok(());
        }
        let mut problems = printed.lines().take(MOST_LINES).collect::<Vec<&str>>().join("\n");
        let is_invalid = |each: &Function<'ir>| self.verify(Some(*each)).is_err();
        if let Some(rejected) = function.or_else(|| self.functions().into_iter().find(is_invalid)) {
            problems += &format!("\n\n{}", rejected.to_string().trim());
        }
        let place = function.map_or("the module".into(), |f| format!("function `{}`", f.name()));
        Err(Error::InvalidIr { place, problems })
    }

    /// The module as bitcode.
    ///
    /// # Safety
    /// The module must be valid.
    pub(crate) unsafe fn bitcode(self) -> Vec<u8> {
        // SAFETY: the caller promises what the writer needs, and the buffer is ours to free.
        unsafe {
            let buffer = LLVMWriteBitcodeToMemoryBuffer(self.0);
            let written =
                PwStr { data: LLVMGetBufferStart(buffer), size: LLVMGetBufferSize(buffer) };
            let bytes = written.bytes().to_vec();
            LLVMDisposeMemoryBuffer(buffer);
            bytes
        }
    }

    /// The names of its named metadata.
    pub fn metadata_names(self) -> Vec<String> {
        // SAFETY: the list holds the module's named metadata, and each name is copied at once.
        unsafe {
            let name = |node: LLVMNamedMDNodeRef| {
                let mut size: usize = 0;
                let data = LLVMGetNamedMetadataName(node, &mut size);
                PwStr { data, size }.to_text()
            };
            linked(LLVMGetFirstNamedMetadata(self.0), LLVMGetNextNamedMetadata).map(name).collect()
        }
    }

    /// Each must be a node. Callers log the change.
    pub(crate) fn write_named_metadata(self, name: &str, nodes: &[Metadata<'ir>]) {
        // SAFETY: `Metadata` is transparent, and each is a node of this module's context.
        unsafe {
            pw_set_named_metadata(self.0, PwStr::new(name), nodes.as_ptr().cast(), nodes.len())
        };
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
        // SAFETY: the module is alive, and the terminated string is ours to free.
        unsafe {
            let text = LLVMPrintModuleToString(self.0);
            let written = f.write_str(&std::ffi::CStr::from_ptr(text).to_string_lossy());
            LLVMDisposeMessage(text);
            written
        }
    }
}

impl fmt::Debug for Module<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Module").field(&self.source_file()).finish()
    }
}
