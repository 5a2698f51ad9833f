//! Functions, their arguments, and the other symbols of a module.

use std::sync::LazyLock;

use inkwell::llvm_sys::LLVMUnnamedAddr;
use rustc_hash::FxHashSet;

use super::{
    Alias, Argument, AttributePlace, Block, Constant, Function, FunctionId, Global, GlobalId, Inst,
    Linkage, Location, Metadata, Module, Symbol, SymbolId, Type, Value, ValueKind, walk::Insts,
};
use crate::ffi::{self, *};

/// Reads an attribute of `holder`, which must be a function or a call.
pub(super) fn attribute(holder: Value<'_>, place: AttributePlace, name: &str) -> Option<String> {
    let mut found = false;
    let text = ffi::text(|out| {
        // SAFETY: both have attribute lists, which accept any index.
        found = unsafe { pw_attribute(holder.raw(), place.index(), PwStr::new(name), out) }
    });
    found.then_some(text)
}

/// LLVM's number for one of its own attributes, or else 0.
pub(super) fn attribute_kind(name: &str) -> u32 {
    // SAFETY: it only reads the name.
    unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) }
}

impl<'ir> Symbol<'ir> {
    /// The module that holds it.
    pub fn module(self) -> Module<'ir> {
        // SAFETY: a symbol is always linked.
        unsafe { Module::from_raw(LLVMGetGlobalParent(self.raw())) }
    }

    /// A name for it that outlives this context.
    pub fn id(self) -> SymbolId {
        SymbolId::new(self)
    }

    /// The resolver of an indirect function.
    pub fn resolver(self) -> Option<Constant<'ir>> {
        // SAFETY: it is an indirect function, which always has one.
        matches!(self.kind(), ValueKind::IFunc(_))
            .then(|| unsafe { Constant::from_raw(LLVMGetGlobalIFuncResolver(self.raw())) })
    }

    /// The type of what it names. Its own type is `ptr`.
    pub fn value_type(self) -> Type<'ir> {
        // SAFETY: it is a symbol.
        unsafe { Type::from_raw(LLVMGlobalGetValueType(self.raw())) }
    }

    /// Whether it is defined elsewhere.
    pub fn is_declaration(self) -> bool {
        // SAFETY: it is a symbol.
        unsafe { LLVMIsDeclaration(self.raw()) != 0 }
    }

    /// How the linker sees it.
    pub fn linkage(self) -> Linkage {
        // SAFETY: it is a symbol.
        Linkage::from_llvm(unsafe { LLVMGetLinkage(self.raw()) })
    }

    /// Whether it is `local_unnamed_addr`: nothing in this module depends on its address.
    pub fn has_local_unnamed_address(self) -> bool {
        // SAFETY: it is a symbol.
        unsafe { LLVMGetUnnamedAddress(self.raw()) == LLVMUnnamedAddr::LLVMLocalUnnamedAddr }
    }

    /// The functions whose code mentions it, directly or inside a constant.
    pub(crate) fn using_functions(self) -> Vec<Function<'ir>> {
        let (mut work, mut functions): (Vec<Value<'ir>>, Vec<Function<'ir>>) =
            (vec![self.into()], Vec::new());
        let mut seen: FxHashSet<Value<'ir>> = FxHashSet::default();
        while let Some(value) = work.pop() {
            for user in value.each_user() {
                match user.parent_function() {
                    Some(function) => {
                        functions.extend(seen.insert(function.into()).then_some(function))
                    }
                    // The users of a function or variable do not see what that one mentions.
                    None if user.as_function().is_some() || user.as_global().is_some() => {}
                    None => work.extend(seen.insert(user).then_some(user)),
                }
            }
        }
        functions
    }

    /// Where in the source it is defined.
    pub fn location(self) -> Option<Location> {
        Location::of(self.into())
    }

    /// The attachment `!kind` of a function or global variable.
    pub fn metadata(self, kind: &str) -> Option<Metadata<'ir>> {
        Metadata::attached(self.into(), self.ty().types().metadata_kind(kind))
    }
}

impl<'ir> Function<'ir> {
    /// A name for it that outlives this context.
    pub fn id(self) -> FunctionId {
        FunctionId(SymbolId::new(*self))
    }

    /// Its blocks as they are now, the entry first.
    pub fn blocks(self) -> Vec<Block<'ir>> {
        self.each_block().collect()
    }

    /// As `blocks`, without the copy. No edit may come while it is iterated.
    #[inline]
    pub(crate) fn each_block(self) -> impl Iterator<Item = Block<'ir>> {
        std::iter::successors(self.entry(), |block| block.next())
    }

    /// Its instructions as they are now, in the order in which they print. The pass may edit while
    /// it iterates: new instructions are not visited, and erased ones are skipped.
    #[inline]
    pub fn insts(self) -> impl DoubleEndedIterator<Item = Inst<'ir>> + use<'ir> {
        Insts::from(self.each_block().find_map(Block::first), true)
    }

    /// The routine that handles its exceptions.
    pub fn personality(self) -> Option<Constant<'ir>> {
        self.extra(PW_EXTRA_PERSONALITY)
    }

    /// The bytes that it starts with, before its code.
    pub fn prologue_data(self) -> Option<Constant<'ir>> {
        self.extra(PW_EXTRA_PROLOGUE)
    }

    /// The bytes just before its address.
    pub fn prefix_data(self) -> Option<Constant<'ir>> {
        self.extra(PW_EXTRA_PREFIX)
    }

    fn extra(self, which: PwExtra) -> Option<Constant<'ir>> {
        // SAFETY: it is a function, and constants are destroyed only where no handle exists.
        unsafe { Constant::from_nullable(pw_function_extra(self.raw(), which)) }
    }

    /// The arguments.
    pub fn arguments(self) -> Vec<Argument<'ir>> {
        // SAFETY: each index is below the count.
        unsafe {
            let indices = 0..LLVMCountParams(self.raw());
            indices.map(|index| Argument::from_raw(LLVMGetParam(self.raw(), index))).collect()
        }
    }

    /// The type of its result.
    pub fn return_type(self) -> Type<'ir> {
        self.value_type().return_type().expect("a function has a function type")
    }

    /// The intrinsic's name without the type suffix, if it is one: `llvm.memcpy`.
    #[inline]
    pub fn intrinsic(self) -> Option<&'static str> {
        // SAFETY: it is an intrinsic, whose name is static.
        let name = self.is_intrinsic().then(|| unsafe { pw_intrinsic_name(self.raw()).bytes() })?;
        str::from_utf8(name).ok()
    }

    /// The value of a string attribute, or one of LLVM's as it prints: `memory(read)`.
    pub fn attribute(self, place: AttributePlace, name: &str) -> Option<String> {
        attribute(self.into(), place, name)
    }

    /// Whether it is an intrinsic whose parameter with this number is `immarg`.
    pub(crate) fn takes_immediate(self, index: u32) -> bool {
        static IMMARG: LazyLock<u32> = LazyLock::new(|| attribute_kind("immarg"));
        self.is_intrinsic() && self.has_attribute_kind(AttributePlace::Parameter(index), *IMMARG)
    }

    fn has_attribute_kind(self, place: AttributePlace, kind: u32) -> bool {
        // SAFETY: it is a function, and LLVM answers for any place.
        !unsafe { LLVMGetEnumAttributeAtIndex(self.raw(), place.index(), kind) }.is_null()
    }

    /// Whether the function as a whole has the attribute, such as `optnone`.
    pub fn has_attribute(self, name: &str) -> bool {
        match attribute_kind(name) {
            0 => self.attribute(AttributePlace::Function, name).is_some(),
            kind => self.has_attribute_kind(AttributePlace::Function, kind),
        }
    }
}

impl<'ir> Global<'ir> {
    /// A name for it that outlives this context.
    pub fn id(self) -> GlobalId {
        GlobalId(SymbolId::new(*self))
    }

    /// What it holds at the start; a declaration has nothing.
    pub fn initializer(self) -> Option<Constant<'ir>> {
        // SAFETY: constants are destroyed only where no handle exists.
        unsafe { Constant::from_nullable(LLVMGetInitializer(self.raw())) }
    }

    /// Whether it is never written.
    pub fn is_constant(self) -> bool {
        // SAFETY: it is a global variable.
        unsafe { LLVMIsGlobalConstant(self.raw()) != 0 }
    }

    /// Whether something outside the program may write it before the program starts.
    pub fn is_externally_initialized(self) -> bool {
        // SAFETY: it is a global variable.
        unsafe { LLVMIsExternallyInitialized(self.raw()) != 0 }
    }

    /// Whether each thread has its own.
    pub fn is_thread_local(self) -> bool {
        // SAFETY: it is a global variable.
        unsafe { LLVMIsThreadLocal(self.raw()) != 0 }
    }
}

impl<'ir> Alias<'ir> {
    /// What it stands for.
    pub fn aliasee(self) -> Constant<'ir> {
        // SAFETY: it is an alias, which always has a target.
        unsafe { Constant::from_raw(LLVMAliasGetAliasee(self.raw())) }
    }
}

impl<'ir> Argument<'ir> {
    /// The function that takes it.
    pub fn function(self) -> Function<'ir> {
        self.parent_function().expect("an argument has a function")
    }

    /// Its number, from 0.
    pub fn index(self) -> u32 {
        // SAFETY: it is an argument.
        unsafe { pw_argument_index(self.raw()) }
    }
}
