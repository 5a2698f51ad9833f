//! Polly's static control parts (SCoPs) for a whole module, and how often each array element is
//! accessed.
//!
//! [`Scops`] and [`AccessCounts`] are module analyses. They, [`Set`] and [`Map`] need an LLVM with
//! Polly: see [`require_polly`].

mod copy;
mod count;
mod error;
mod ffi;
mod isl;
mod model;
mod polly;
mod program;
mod site;

pub use count::Count;
pub use error::{Error, Result};
pub use isl::{Map, Set};
pub use model::{Access, AccessKind, Scop, Scops, Statement};
pub use num_bigint::BigInt;
pub use polly::require_polly;
pub use program::{AccessCounts, Array, CountOptions, Storage, Tally, Unmodelled};
pub use site::Site;

#[cfg(test)]
passwright::link_llvm!();
