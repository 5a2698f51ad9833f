//! The shim's declarations and the panic boundary.

mod boundary;
#[allow(dead_code, non_camel_case_types, non_upper_case_globals, unused_imports)]
mod shim;
mod sink;

pub(crate) use boundary::{
    DropFailures, Guarded, describe, drop_guarded, fatal, guard, guard_or_exit,
};
pub(crate) use inkwell::llvm_sys::{core::*, prelude::*};
pub(crate) use shim::*;
pub(crate) use sink::{bytes, each_piece, list, pieces, text};
