//! Unsafe access to the IR through inkwell and llvm-sys.

use std::{marker::PhantomData, mem::ManuallyDrop};

use inkwell::{
    basic_block::BasicBlock,
    context::ContextRef,
    types::{AnyTypeEnum, AsTypeRef},
    values::{AsValueRef, BasicValueEnum, FunctionValue, GlobalValue, InstructionValue},
};

use super::{FunctionCx, ModuleEditor};
use crate::{Result, View, analysis::changes::Level, ffi::*, ir::*};

/// Gives access to the IR through inkwell. Its context cannot be used while it exists.
pub struct Inkwell<'a, 'ir> {
    /// Dropping it would destroy the host's module.
    module: ManuallyDrop<inkwell::module::Module<'ir>>,
    context: PhantomData<&'a mut View<'ir>>,
}

impl<'ir> FunctionCx<'ir> {
    /// Gives access through inkwell. The function then counts as changed in every way, and is verified.
    /// A loop pass is refused, since it must keep LLVM's analyses up to date.
    ///
    /// # Safety
    /// Keep LLVM's rules, which inkwell does not check. Change no other function. What inkwell
    /// erases is freed at once, so use no handle to it afterwards. Let no inkwell value outlive
    /// the returned [`Inkwell`].
    #[track_caller]
    pub unsafe fn inkwell(&mut self) -> Result<Inkwell<'_, 'ir>> {
        self.change_cfg_freely()?;
        self.scope.note_new_accesses(self.function());
        self.scope.facts().hand_over()?;
        self.scope.run.record([self.function().into()]);
        Ok(Inkwell::new(self.module()))
    }
}

impl<'ir> ModuleEditor<'ir> {
    /// Gives access through inkwell. All results are dropped, and the whole module is verified.
    ///
    /// # Safety
    /// As for [`FunctionCx::inkwell`], but any function may be changed.
    pub unsafe fn inkwell(&mut self) -> Result<Inkwell<'_, 'ir>> {
        let run = self.scope.run;
        self.scope.forget()?;
        for function in self.module().functions() {
            // SAFETY: the context is borrowed mutably, so no result is.
            unsafe { run.release(function.raw()) };
        }
        self.scope.note(None, Level::Cfg);
        let mut changes = run.changes.borrow_mut();
        (changes.unverified, changes.new_accesses) = (true, true);
        run.urgent.set(true);
        let (functions, globals) = (self.module().functions(), self.module().globals());
        run.record(
            functions.into_iter().map(Value::from).chain(globals.into_iter().map(Value::from)),
        );
        Ok(Inkwell::new(self.module()))
    }
}

impl<'ir> Inkwell<'_, 'ir> {
    fn new(module: Module<'ir>) -> Self {
        listing::Caching::stop();
        // SAFETY: the module is alive, and is never dropped through this wrapper.
        let module = ManuallyDrop::new(unsafe { inkwell::module::Module::new(module.raw()) });
        Self { module, context: PhantomData }
    }

    /// The module.
    pub fn module(&self) -> &inkwell::module::Module<'ir> {
        &self.module
    }

    /// The module's context, which makes inkwell's types and builders.
    pub fn context(&self) -> ContextRef<'ir> {
        self.module.get_context()
    }

    /// The inkwell form of a handle.
    pub fn export<T: ToInkwell<'ir>>(&self, handle: T) -> T::Inkwell {
        handle.convert(self)
    }

    /// The handle of an inkwell value of this module.
    pub fn import(&self, value: impl AsValueRef) -> Value<'ir> {
        // SAFETY: the caller of `inkwell` has promised that inkwell's values are valid.
        unsafe { Value::from_raw(value.as_value_ref()) }
    }

    /// The handle of an inkwell block of this module.
    pub fn import_block(&self, block: BasicBlock<'ir>) -> Block<'ir> {
        // SAFETY: as in `import`.
        unsafe { Block::from_block(block.as_mut_ptr()) }
    }

    /// The handle of an inkwell type of this module's context.
    pub fn import_type(&self, ty: impl AsTypeRef) -> Type<'ir> {
        // SAFETY: as in `import`.
        unsafe { Type::from_raw(ty.as_type_ref()) }
    }

    /// The llvm-sys pointer of any value, also of one that inkwell has no type for.
    pub fn raw(&self, value: impl Into<Value<'ir>>) -> LLVMValueRef {
        value.into().raw()
    }
}

/// A handle that [`Inkwell::export`] converts. Narrow handles go through the wider ones.
pub trait ToInkwell<'ir> {
    /// What it becomes. That is an `Option` where inkwell lacks some types, such as `token`.
    type Inkwell;
    #[doc(hidden)]
    fn convert(self, inkwell: &Inkwell<'_, 'ir>) -> Self::Inkwell;
}

macro_rules! conversions {
    ($($handle:ident -> $inkwell:ty = |$this:ident| $convert:expr;)*) => {
        $(impl<'ir> ToInkwell<'ir> for $handle<'ir> {
            type Inkwell = $inkwell;

            fn convert(self, _: &Inkwell<'_, 'ir>) -> $inkwell {
                let $this = self;
                // SAFETY: the handle is of the kind that the inkwell type wraps, and an `Inkwell` exists.
                unsafe { $convert }
            }
        })*
    };
}

fn is_basic(ty: Type<'_>) -> bool {
    ty.is_sized() && ty.kind() != TypeKind::Other
}

conversions! {
    Inst -> InstructionValue<'ir> = |inst| InstructionValue::new(inst.live());
    Block -> BasicBlock<'ir> = |block| BasicBlock::new(block.live_block()).expect("it is not null");
    Function -> FunctionValue<'ir> = |f| FunctionValue::new(f.raw()).expect("it is a function");
    Global -> GlobalValue<'ir> = |global| GlobalValue::new(global.raw());
    Value -> Option<BasicValueEnum<'ir>> = |v| is_basic(v.ty()).then(|| BasicValueEnum::new(v.live()));
    Type -> Option<AnyTypeEnum<'ir>> =
        |ty| (is_basic(ty) || ty.is_void() || ty.return_type().is_some()).then(|| AnyTypeEnum::new(ty.raw()));
}
