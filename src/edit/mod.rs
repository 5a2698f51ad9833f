//! Changing the IR. Every edit is checked, then logged, so that what it preserves can be derived.

mod attribute;
mod builder;
mod call;
mod cfg;
mod clone;
mod common;
mod duplicate;
mod expand;
mod extract;
mod function;
mod inkwell;
mod inline;
mod labels;
mod layout;
mod module;
mod motion;
mod operand;
mod property;
mod reach;
mod results;
mod signature;
mod ssa;
mod stack;
mod transient;
mod utility;

pub use self::inkwell::{Inkwell, ToInkwell};
pub use attribute::{Attribute, Attributed, MemoryAccessKind};
pub use builder::{Builder, InlineAsm};
pub use cfg::IfElse;
pub use clone::ClonedFunction;
pub use common::{Edit, Setup};
pub use duplicate::ClonedBlocks;
pub use function::FunctionCx;
pub use module::ModuleEditor;
pub(crate) use results::{update_module_result, update_result};
pub use signature::SignatureChange;
