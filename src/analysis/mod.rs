//! Analyses: LLVM's, those written in Rust, and what a pass preserves of them.
//!
//! Ask for one with `get::<A>()` on a context. The result borrows the context, and edits need the
//! context mutably, so a result cannot be used after the IR has changed.

pub(crate) mod changes;
mod keeping;
mod keeping_state;
mod lasting;
mod llvm;
pub(crate) mod manager;
mod preserved;
mod query;
mod recheck;
pub(crate) mod registered;
mod repair;
pub(crate) mod scope;
mod target;
mod view;

pub use llvm::*;
pub(crate) use preserved::Key;
pub use preserved::{AnalysisSet, PreservedAnalyses};
pub use query::{Analysis, InLoop, OnFunction, OnLoop, OnModule, Query, Unit};
pub use registered::Survives;
pub(crate) use scope::Source;
pub(crate) use target::Target;
pub(crate) use view::extends;
pub use view::{FunctionView, LoopView, ModuleView, View};
