//! Polly's static control parts (SCoPs) for a whole module, and how often each array element is
//! accessed.
//!
//! [`Scops`] and [`AccessCounts`] are module analyses. They, [`Set`] and [`Map`] need an LLVM with
//! Polly: see [`require_polly`]. [`instrument`], which has a program count for itself, needs none.

mod catalog;
mod copy;
mod count;
pub mod csv;
mod error;
mod ffi;
mod isl;
mod measure;
mod model;
mod polly;
mod program;
mod site;
mod trial;

pub use catalog::Storage;
pub use count::Count;
pub use error::{Error, Result};
pub use isl::{Map, Set};
pub use measure::{Declared, Written, instrument};
pub use model::{Access, AccessKind, Scop, Scops, Statement};
pub use num_bigint::BigInt;
pub use polly::require_polly;
pub use program::{AccessCounts, Array, CountOptions, Tally, Unmodelled};
pub use site::Site;

#[cfg(test)]
passwright::link_llvm!();
