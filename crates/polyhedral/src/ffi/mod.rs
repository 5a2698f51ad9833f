//! The declarations of isl and of the shim for Polly, which `./x bindings` generates.

#![allow(dead_code, non_camel_case_types, non_upper_case_globals, unused_imports)]
#![allow(unsafe_op_in_unsafe_fn, clippy::all, clippy::undocumented_unsafe_blocks)]

pub mod isl;
pub mod shim;
