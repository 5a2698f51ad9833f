//! The four kinds of pass, their contexts, and pipelines on demand.

mod diagnostics;
pub(crate) mod host;
mod ignore_list;
pub(crate) mod instance;
mod kinds;
mod loops;
mod module;
mod once;
mod output;
pub(crate) mod parameters;
mod pipeline;
mod scc;
mod statistic;
mod symbols;
mod whole;

pub use diagnostics::Remark;
pub use ignore_list::IgnoreList;
pub use kinds::{FunctionPass, LoopPass, ModulePass, SccPass};
pub use loops::LoopCx;
pub use module::ModuleCx;
pub use parameters::parse_parameters;
pub(crate) use pipeline::Manager;
pub use pipeline::Pipeline;
pub use scc::SccCx;
pub use statistic::Statistic;
pub use whole::Linking;
