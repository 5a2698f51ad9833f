//! What all kinds of problem share.

use crate::{Error, FunctionView, ir::Value};

/// How many rounds a problem may take unless it says otherwise.
pub(super) const LIMIT: u32 = 1000;

/// Makes the problem for one function. A type that implements `Default` has this already.
pub trait Prepare: Sized + 'static {
    /// It may ask for other analyses, and the solution is dropped when one of those is.
    fn prepare(f: &FunctionView<'_>) -> anyhow::Result<Self>;
}

impl<P: Default + 'static> Prepare for P {
    fn prepare(_: &FunctionView<'_>) -> anyhow::Result<Self> {
        Ok(Self::default())
    }
}

/// Stands for a value in a result that outlives the handles. It is only ever compared.
pub(super) type Key = usize;

#[inline]
pub(super) fn key<'ir>(value: impl Into<Value<'ir>>) -> Key {
    value.into().raw().addr()
}

pub(super) fn diverges<P>(place: impl std::fmt::Display, limit: u32) -> Error {
    Error::Analysis {
        analysis: std::any::type_name::<P>().into(),
        why: format!(
            "it does not converge: the state of {place} still changes after {limit} rounds. \
             Implement `Lattice::widen`, or raise `LIMIT`"
        ),
    }
}
