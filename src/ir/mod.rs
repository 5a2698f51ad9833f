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
mod atomicity;
mod attribute;
mod block;
mod call;
mod constant;
mod debug;
mod expression;
mod function;
mod handles;
mod in_place;
mod inst;
mod kinds;
pub(crate) mod listing;
mod metadata;
mod module;
mod opcode;
pub(crate) mod operation;
mod order;
pub(crate) mod rank;
mod structs;
mod symbol;
mod types;
mod value;
mod views;
pub(crate) mod walk;
mod weak;

pub use annotation::Annotation;
pub use atomicity::Atomicity;
pub use attribute::AttributeValue;
pub use block::Loop;
pub use call::{CallingConvention, TailKind};
pub use debug::{
    DebugEncoding, DebugMember, DebugScope, DebugScopeKind, DebugType, DebugTypeKind, DebugUnit,
    DebugVariable, Frame, PathMap,
};
pub(crate) use handles::Brand;
pub use handles::{
    Alias, Argument, Block, Constant, Function, Global, Inst, Metadata, Module, Symbol, Type,
    Types, Value,
};
pub use inst::Location;
pub use kinds::{
    AtomicOperation, AttributePlace, Flag, FloatPredicate, IntPredicate, Linkage, Ordering,
};
pub(crate) use metadata::DBG;
pub use opcode::Opcode;
pub use symbol::{ComdatKind, DllStorage, ThreadLocalMode, UnnamedAddress, Visibility, demangle};
pub use types::TypeKind;
pub use value::{Operand, ValueKind};
pub use views::{Alloca, Branch, Call, Compare, Gep, Load, Phi, Store, Switch};
pub use weak::{FunctionId, GlobalId, SymbolId, WeakValue};
