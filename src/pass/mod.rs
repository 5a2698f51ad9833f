//! The four kinds of pass, their contexts, and pipelines on demand.

mod diagnostics;
pub(crate) mod host;
pub(crate) mod instance;
mod kinds;
mod loops;
mod module;
pub(crate) mod parameters;
mod pipeline;
mod scc;

pub use diagnostics::Remark;
pub use kinds::{FunctionPass, LoopPass, ModulePass, SccPass};
pub use loops::LoopCx;
pub use module::ModuleCx;
pub use parameters::parse_parameters;
pub(crate) use pipeline::Manager;
pub use pipeline::Pipeline;
pub use scc::SccCx;
