//! The private copy of the user's module, and the steps that reshape it for Polly.

mod calls;
mod flow;
mod inspect;
mod known;
mod library;
mod origins;
mod reshape;
mod utilities;

pub use calls::{BlockOperation, aligned_target, block_operation, call_order, size_factors};
pub use flow::Flow;
pub use inspect::{Id, InspectType, InspectValue, bases, compare, signed, sources};
pub use library::{
    ANY, BOUND, KEEP, LOCATE, Library, frees, is_c_library_function, is_ending, is_failure,
    is_in_c_library, replaces_library,
};
pub use origins::{LABEL, Origins, number, set_number, tag};
pub use reshape::{
    keep_calls, pin_accesses, promote, replace_uses, run_passes, settle_names, split_before, tidy,
    with_copy,
};
pub use utilities::drop_unwinding;
