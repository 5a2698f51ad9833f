//! Changing the IR. Every edit is checked, then logged, so that what it preserves can be derived.

mod attribute;
mod builder;
mod cfg;
mod clone;
mod common;
mod expand;
mod function;
mod inkwell;
mod module;
mod motion;
mod operand;
mod reach;
mod results;
mod transient;

pub use self::inkwell::{Inkwell, ToInkwell};
pub use attribute::{Attribute, Attributed, MemoryAccessKind};
pub use builder::Builder;
pub use cfg::IfElse;
pub use clone::ClonedFunction;
pub use common::{Edit, Setup};
pub use function::FunctionCx;
pub use module::ModuleEditor;
pub(crate) use results::{update_module_result, update_result};
