//! The handle types. They refer to each other, so they are declared together here, and each one's
//! methods are in a file of its own.

use std::{marker::PhantomData, ptr::NonNull};

use inkwell::llvm_sys::{LLVMOpaqueMetadata, LLVMValue};

use crate::ffi::{LLVMContextRef, LLVMModuleRef, LLVMTypeRef};

/// Makes `'ir` invariant, so that handles of two runs, or of two LLVM contexts, never mix.
pub(crate) type Brand<'ir> = PhantomData<*mut &'ir ()>;

/// Declares a handle that narrows `$wider`, and converts to it and to each `$widest`.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident: $wider:ident $(, $widest:ident)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(transparent)]
        pub struct $name<'ir>(pub(super) $wider<'ir>);

        impl<'ir> std::ops::Deref for $name<'ir> {
            type Target = $wider<'ir>;
            #[inline]
            fn deref(&self) -> &$wider<'ir> {
                &self.0
            }
        }

        impl<'ir> From<$name<'ir>> for $wider<'ir> {
            #[inline]
            fn from(handle: $name<'ir>) -> Self {
                handle.0
            }
        }

        $(impl<'ir> From<$name<'ir>> for $widest<'ir> {
            #[inline]
            fn from(handle: $name<'ir>) -> Self {
                handle.0.into()
            }
        })*

        impl std::fmt::Display for $name<'_> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(&self.0, f)
            }
        }

        impl std::fmt::Debug for $name<'_> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Debug::fmt(&self.0, f)
            }
        }

        impl $name<'_> {
            /// # Safety
            /// `raw` must be a value of this kind that is not freed while `'ir` lasts.
            #[inline]
            #[allow(dead_code)]
            pub(crate) unsafe fn from_raw(raw: $crate::ffi::LLVMValueRef) -> Self {
                // SAFETY: the caller's promise covers the wider kind.
                Self(unsafe { $wider::from_raw(raw) })
            }

            /// # Safety
            /// As for `from_raw`, unless `raw` is null.
            #[inline]
            #[allow(dead_code)]
            pub(crate) unsafe fn from_nullable(raw: $crate::ffi::LLVMValueRef) -> Option<Self> {
                // SAFETY: it is not null, so the caller's promise holds.
                (!raw.is_null()).then(|| unsafe { Self::from_raw(raw) })
            }

            /// # Safety
            /// As for `from_raw`, for each pointer that `fill` pushes.
            #[allow(dead_code)]
            pub(crate) unsafe fn collect(fill: impl FnOnce($crate::ffi::PwListSink)) -> Vec<Self> {
                // SAFETY: the caller promises this.
                $crate::ffi::list(fill).into_iter().map(|raw| unsafe { Self::from_raw(raw) }).collect()
            }
        }
    };
}
pub(super) use handle;

/// Anything that can be an operand.
///
/// `{}` prints it as LLVM does, an instruction or function in full. `{:?}` prints it as an
/// operand, such as `%5` or `@main`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value<'ir>(pub(super) NonNull<LLVMValue>, pub(super) Brand<'ir>);

handle! {
    /// An instruction. The `as_*` methods narrow it to a view with named operands.
    Inst: Value
}

handle! {
    /// A basic block.
    Block: Value
}

handle! {
    /// A constant. [`Type`] and [`Types`] make them.
    Constant: Value
}

handle! {
    /// A function, global variable, alias or indirect function: LLVM's `GlobalValue`.
    Symbol: Constant, Value
}
handle! {
    /// A function, defined or only declared.
    Function: Symbol, Constant, Value
}
handle! {
    /// A global variable.
    Global: Symbol, Constant, Value
}
handle! {
    /// Another name for a symbol.
    Alias: Symbol, Constant, Value
}
handle! {
    /// A function's argument.
    Argument: Value
}

/// A metadata node, string or constant.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Metadata<'ir>(pub(super) NonNull<LLVMOpaqueMetadata>, pub(super) Brand<'ir>);

/// A module: what one run of the compiler works on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Module<'ir>(pub(super) LLVMModuleRef, pub(super) Brand<'ir>);

/// A type. Equal types are the same handle.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Type<'ir>(pub(super) LLVMTypeRef, pub(super) Brand<'ir>);

/// Makes types and constants: LLVM's `LLVMContext`. Doing so changes no module.
#[derive(Clone, Copy, Debug)]
pub struct Types<'ir>(pub(super) LLVMContextRef, pub(super) Brand<'ir>);
