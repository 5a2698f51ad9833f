//! The arrays of a module, with the names and shapes under which they are both counted and measured.

mod holders;
mod layout;
mod objects;
mod parts;

pub use layout::Layout;
pub use objects::{Catalog, FileOf, Object, Storage, allocates, label, set_label};
pub use parts::Part;
