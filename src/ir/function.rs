//! Functions, their arguments, and the other symbols of a module.

use inkwell::llvm_sys::LLVMUnnamedAddr;
use rustc_hash::FxHashSet;

use super::{
    Alias, Argument, AttributePlace, Block, Constant, Function, FunctionId, Global, GlobalId, Inst,
    Linkage, Location, Metadata, Module, Symbol, Type, Value, walk::Insts,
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

impl<'ir> Symbol<'ir> {
    /// The module that holds it.
    pub fn module(self) -> Module<'ir> {
        // SAFETY: a symbol is always linked.
        unsafe { Module::from_raw(LLVMGetGlobalParent(self.raw())) }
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
        FunctionId::new(self)
    }

    /// Its blocks as they are now, the entry first.
    pub fn blocks(self) -> Vec<Block<'ir>> {
        // SAFETY: a linked block's neighbour is linked, or null.
        let next = |block: &Block<'ir>| unsafe {
            Block::from_nullable_block(LLVMGetNextBasicBlock(block.live_block()))
        };
        std::iter::successors(self.entry(), next).collect()
    }

    /// The block that runs first; a declaration has none.
    pub fn entry(self) -> Option<Block<'ir>> {
        // SAFETY: it is a function.
        unsafe { Block::from_nullable_block(LLVMGetFirstBasicBlock(self.raw())) }
    }

    /// Its instructions as they are now, in the order in which they print. The pass may edit while
    /// it iterates: new instructions are not visited, and erased ones are skipped.
    #[inline]
    pub fn insts(self) -> impl DoubleEndedIterator<Item = Inst<'ir>> + use<'ir> {
        Insts::of(self.raw(), true)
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
    pub fn intrinsic(self) -> Option<&'static str> {
        // SAFETY: it is a function, and the names of intrinsics are static.
        let name = unsafe { pw_intrinsic_name(self.raw()).bytes() };
        str::from_utf8(name).ok().filter(|name| !name.is_empty())
    }

    /// The value of a string attribute, or one of LLVM's as it prints: `memory(read)`.
    pub fn attribute(self, place: AttributePlace, name: &str) -> Option<String> {
        attribute(self.into(), place, name)
    }

    /// Whether it is an intrinsic whose parameter with this number is `immarg`.
    pub(crate) fn takes_immediate(self, index: u32) -> bool {
        self.intrinsic().is_some()
            && self.attribute(AttributePlace::Parameter(index), "immarg").is_some()
    }

    /// Whether the function as a whole has the attribute, such as `optnone`.
    pub fn has_attribute(self, name: &str) -> bool {
        self.attribute(AttributePlace::Function, name).is_some()
    }
}

impl<'ir> Global<'ir> {
    /// A name for it that outlives this context.
    pub fn id(self) -> GlobalId {
        GlobalId::new(self)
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
        // SAFETY: the neighbour of an argument is an argument, or null.
        let previous =
            |each: &Self| unsafe { Self::from_nullable(LLVMGetPreviousParam(each.raw())) };
        std::iter::successors(previous(&self), previous).count() as u32
    }
}
