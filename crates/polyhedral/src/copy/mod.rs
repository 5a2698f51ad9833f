//! The private copy of the user's module, and the steps that reshape it for Polly.

mod flow;
mod inspect;
mod library;
mod origins;
mod reshape;
mod utilities;

pub use flow::Flow;
pub use inspect::{Id, InspectType, InspectValue};
pub use library::{Library, is_in_c_library};
pub use origins::{Origins, tag};
pub use reshape::{
    pin_accesses, replace_uses, run_passes, settle_names, split_before, tidy, with_copy,
};
pub use utilities::{drop_unwinding, inline};
