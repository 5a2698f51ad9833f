//! Read-only handles on the IR.
//!
//! A handle is `Copy`, stays on its thread, and carries the lifetime `'ir` of the context that
//! gave it out. Nothing that it points to is freed while `'ir` lasts. To refer to the IR for
//! longer, keep a [`WeakValue`], [`FunctionId`] or [`GlobalId`].
//!
//! A narrower handle dereferences to a wider one: a [`Load`] is an [`Inst`], which is a [`Value`].
//! Handles print as LLVM prints them. None panics on valid IR; using one whose instruction or block
//! the pass has erased panics with the caller's line, which fails the pass cleanly.

mod annotation;
mod block;
mod constant;
mod function;
mod inst;
mod kinds;
mod metadata;
mod module;
mod opcode;
pub(crate) mod operation;
mod types;
mod value;
mod views;
pub(crate) mod walk;
mod weak;

use std::marker::PhantomData;

pub use annotation::Annotation;
pub use block::{Block, Loop};
pub use constant::Constant;
pub use function::{Alias, Argument, Function, Global, Symbol};
pub use inst::{Inst, Location};
pub use kinds::{AttributePlace, Flag, FloatPredicate, IntPredicate, Linkage, Ordering};
pub use metadata::Metadata;
pub use module::Module;
pub use opcode::Opcode;
pub use types::{Type, TypeKind, Types};
pub use value::{Operand, Value, ValueKind};
pub use views::{Alloca, Branch, Call, Compare, Gep, Load, Phi, Store, Switch};
pub use weak::{FunctionId, GlobalId, WeakValue};

/// Makes `'ir` invariant, so that handles of two runs, or of two LLVM contexts, never mix.
pub(crate) type Brand<'ir> = PhantomData<*mut &'ir ()>;

/// Declares a handle that narrows `$wider`, and converts to it and to each `$widest`.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident: $wider:ident $(, $widest:ident)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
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
                // SAFETY: the caller's promise.
                $crate::ffi::list(fill).into_iter().map(|raw| unsafe { Self::from_raw(raw) }).collect()
            }
        }
    };
}
use handle;
