//! Analyses: LLVM's, those written in Rust, and what a pass preserves of them.
//!
//! Ask for one with `get::<A>()` on a context. The result borrows the context, and edits need the
//! context mutably, so a result cannot be used after the IR has changed.

pub(crate) mod changes;
mod llvm;
pub(crate) mod manager;
mod parked;
mod preserved;
mod query;
pub(crate) mod scope;
mod view;

pub use llvm::*;
pub(crate) use preserved::Key;
pub use preserved::{AnalysisSet, PreservedAnalyses};
pub use query::{Analysis, InLoop, OnFunction, OnLoop, OnModule, Query, Survives, Unit};
pub(crate) use query::{Source, Target};
pub(crate) use view::extends;
pub use view::{FunctionView, LoopView, ModuleView, View};
