//! Handles that may be kept for any time, since LLVM tells them when their value is deleted.

use std::{fmt, rc::Rc};

use super::{Function, Global, Module, Symbol, Value};
use crate::ffi::*;

struct Tracker(*mut PwWeak);

impl Tracker {
    fn new(value: Value<'_>, follows_replacement: bool) -> Rc<Self> {
        // SAFETY: the value is allocated, and LLVM clears the handle when it frees the value.
        Rc::new(Self(unsafe { pw_weak_new(value.raw(), follows_replacement) }))
    }

    fn raw(&self) -> LLVMValueRef {
        // SAFETY: the handle is ours.
        unsafe { pw_weak_get(self.0) }
    }

    fn get<'ir>(&self, module: Module<'ir>) -> Option<Value<'ir>> {
        // SAFETY: the value is allocated. It gets out only if it belongs to `module`, whose
        // `'ir` then covers it.
        let value: Value<'ir> = unsafe { Value::from_nullable(self.raw()) }?;
        let owner = value.parent_function().map(Into::into).or(value.as_symbol());
        let belongs = match owner {
            Some(symbol) => symbol.module() == module,
            None => !value.is_erased() && value.ty().types().raw() == module.types().raw(),
        };
        belongs.then_some(value)
    }
}

impl Drop for Tracker {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and is unlinked already if its context is gone.
        unsafe { pw_weak_free(self.0) }
    }
}

/// A value that a pass or an analysis result remembers across edits and passes.
///
/// It follows the value to what replaces all of its uses, and empties when the value is deleted.
#[derive(Clone)]
pub struct WeakValue(Rc<Tracker>);

impl WeakValue {
    /// Starts to follow `value`.
    pub fn new<'ir>(value: impl Into<Value<'ir>>) -> Self {
        Self(Tracker::new(value.into(), true))
    }

    /// Makes a handle that stays with `value` when that is replaced.
    pub(crate) fn fixed(value: Value<'_>) -> Self {
        Self(Tracker::new(value, false))
    }

    /// What the value is now, unless it was deleted or is in another module.
    pub fn get<'ir>(&self, module: Module<'ir>) -> Option<Value<'ir>> {
        self.0.get(module)
    }
}

impl fmt::Debug for WeakValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the value is allocated now, and the handle does not outlive this call.
        match unsafe { Value::from_nullable(self.0.raw()) } {
            Some(value) => fmt::Debug::fmt(&value, f),
            None => f.pad("<deleted>"),
        }
    }
}

/// Names a symbol where no [`Symbol`] handle can exist, as between a module pass's scopes.
///
/// It stays with its symbol through renaming and replacement, and empties when that is deleted.
#[derive(Clone)]
pub struct SymbolId(WeakValue);

impl SymbolId {
    pub(super) fn new(symbol: Symbol<'_>) -> Self {
        Self(WeakValue::fixed(symbol.into()))
    }

    /// The symbol, unless it was deleted or is in another module.
    pub fn get<'ir>(&self, module: Module<'ir>) -> Option<Symbol<'ir>> {
        self.0.get(module)?.as_symbol()
    }

    /// Its name, empty once it is deleted.
    pub fn name(&self) -> String {
        // SAFETY: the value is allocated now, and the handle does not outlive this call.
        unsafe { Value::from_nullable(self.0.0.raw()) }.map(Value::name).unwrap_or_default()
    }
}

impl PartialEq for SymbolId {
    fn eq(&self, other: &Self) -> bool {
        self.0.0.raw() == other.0.0.raw()
    }
}

impl fmt::Debug for SymbolId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

macro_rules! narrow_ids {
    ($($name:ident $handle:ident $narrow:ident,)*) => {$(
        #[doc = concat!("The [`SymbolId`] of a [`", stringify!($handle), "`].")]
        #[derive(Clone, PartialEq)]
        pub struct $name(pub(super) SymbolId);

        impl $name {
            /// The symbol, unless it was deleted or is in another module.
            pub fn get<'ir>(&self, module: Module<'ir>) -> Option<$handle<'ir>> {
                self.0.get(module)?.$narrow()
            }

            /// Its name, empty once it is deleted.
            pub fn name(&self) -> String {
                self.0.name()
            }
        }

        impl std::ops::Deref for $name {
            type Target = SymbolId;
            fn deref(&self) -> &SymbolId {
                &self.0
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

narrow_ids! {
    FunctionId Function as_function,
    GlobalId Global as_global,
}
