//! The library's own errors.

/// A [`std::result::Result`] with the library's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can go wrong in a call to the library. A pass returns these with `?`.
///
/// A method that runs your closure or hook returns that code's `anyhow::Error`, in which
/// `downcast_ref` finds this type.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An edit was refused, and changed nothing.
    #[error("{why} (at {caller})")]
    Edit {
        /// What is wrong with it.
        why: String,
        /// The Rust line that asked for it.
        caller: &'static std::panic::Location<'static>,
    },
    /// LLVM's verifier rejects what the pass has made.
    #[error("it left invalid IR in {place}: {problems}")]
    InvalidIr {
        /// A function, or the module.
        place: String,
        /// What the verifier printed, followed by the function that it rejected.
        problems: String,
    },
    /// A fact cannot be read or stored.
    #[error("fact `{fact}` on {place}: {why}")]
    Fact {
        /// The fact's name.
        fact: String,
        /// The fact's carrier, and the function that holds it.
        place: String,
        /// What is wrong with it.
        why: String,
    },
    /// An analysis cannot be had here, or failed.
    #[error("analysis `{analysis}`: {why}")]
    Analysis {
        /// The registered name, else the Rust type.
        analysis: String,
        /// What went wrong.
        why: String,
    },
    /// A function or global is gone, has no body, or is out of this pass's reach.
    #[error("{0}")]
    Symbol(String),
    /// Pipeline text or a pass's parameters do not parse.
    #[error("{0}")]
    Pipeline(String),
    /// A pass in a pipeline failed.
    #[error("{0}")]
    Pass(String),
    /// Text or bitcode given to a test is not a valid module, or an ignore list cannot be read.
    #[error("{0}")]
    Parse(String),
}

impl Error {
    #[track_caller]
    pub(crate) fn edit(why: impl Into<String>) -> Self {
        Self::Edit { why: why.into(), caller: std::panic::Location::caller() }
    }
}

/// Refuses an edit, blaming the caller's line, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($why:tt)+) => {
        if !$condition {
            return Err($crate::Error::edit(format!($($why)+)));
        }
    };
}
pub(crate) use require;
