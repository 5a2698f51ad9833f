//! Integer sets and maps, as safe wrappers of the isl that comes with Polly.

mod constraints;
mod objects;
mod sys;
mod text;

pub use constraints::{Polyhedron, add_quasi_polynomials};
pub use objects::{Map, Set};
pub use sys::is_present;
pub use text::{identifier, variables};
