//! The errors of this crate.

use passwright::{LLVM_MAJOR, anyhow};

/// Why SCoPs could not be found, or points not be counted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The host's LLVM was built without Polly.
    #[error(
        "SCoPs need an LLVM with Polly, and this one has none. On Debian or Ubuntu, install \
         llvm-19-dev, clang-19 and libpolly-19-dev, build with `LLVM=19 ./x build` (the cargo \
         feature llvm19), and load that plugin into opt-19"
    )]
    NoPolly,
    /// The host has Polly, but the plugin was built where its headers were missing.
    #[error(
        "SCoPs need Polly, and this plugin was built without its headers. Install \
         libpolly-{LLVM_MAJOR}-dev, run `cargo clean -p passwright-polyhedral`, and build again"
    )]
    NoPollyHeaders,
    /// The module could not be copied, or its copy could not be reshaped for Polly.
    #[error("the module cannot be prepared for Polly: {0}")]
    Copy(String),
    /// isl refused its input, or gave up.
    #[error("isl failed: {0}")]
    Isl(String),
    /// The counter gave up.
    #[error("the set is too complex to count")]
    TooComplex,
    /// A set is unbounded.
    #[error("the set has infinitely many points")]
    Infinite,
    /// A number was asked of a count that depends on this parameter.
    #[error("the count depends on the parameter `{0}`")]
    Unbound(String),
    /// A tuple has the wrong length.
    #[error("expected {expected} dimensions, but got {found}")]
    Dimensions {
        /// The length that the count has.
        expected: usize,
        /// The length that was given.
        found: usize,
    },
    /// The function to count from is not defined.
    #[error("the module defines no function `{0}` to count from")]
    NoEntry(String),
    /// A value was given for a size that the program does not have.
    #[error("the program has no unknown size `{name}`; it has: {}", .known.join(", "))]
    NoParameter {
        /// The name that was given.
        name: String,
        /// The names that can be given.
        known: Vec<String>,
    },
    /// A size was given a value that its type cannot hold.
    #[error("`{name}` has {bits} bits and cannot be {value}")]
    ParameterRange {
        /// The name of the size.
        name: String,
        /// The width of its type.
        bits: u32,
        /// The value that was given.
        value: i64,
    },
}

/// The result of an operation on SCoPs, sets or counts.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// Gives back one of these errors that has passed through passwright's closures.
    pub(crate) fn from_copy(error: anyhow::Error) -> Self {
        error.downcast().unwrap_or_else(|other| Self::Copy(format!("{other:#}")))
    }
}
