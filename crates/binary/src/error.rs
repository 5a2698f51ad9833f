//! What can go wrong with a program or its records.

use std::path::PathBuf;

/// A [`std::result::Result`] with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a program or a record cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Error {
    #[error("cannot {verb} `{}`: {why}", path.display())]
    Io { verb: &'static str, path: PathBuf, why: std::io::Error },
    #[error("this user has no data folder; set PW_STORE to a folder for the records")]
    NoStore,
    #[error("`{}` {why}", path.display())]
    Unfit { path: PathBuf, why: String },
    #[error(
        "the record `{}` is missing. Set PW_STORE to the store that the build used, or build again \
         from clean, with CCACHE_RECACHE=1 for ccache or SCCACHE_RECACHE=1 for sccache",
        .0.display()
    )]
    Missing(PathBuf),
    #[error("the record `{}` is damaged: {why}", path.display())]
    Damaged { path: PathBuf, why: String },
    #[error("the record `{}` has format {format}, so it needs a later passwright", path.display())]
    Later { path: PathBuf, format: u32 },
    #[error("the record of `{0}` would be larger than the limit of 2 GiB")]
    TooLarge(String),
    #[error("the map of the machine code of `{0}` is damaged")]
    DamagedMap(String),
    #[error(
        "the machine code of `{file}` has no map yet; run `passwright map` on the program. {why}"
    )]
    NoMap { file: String, why: String },
}

impl Error {
    pub(crate) fn io(
        verb: &'static str,
        path: impl Into<PathBuf>,
    ) -> impl FnOnce(std::io::Error) -> Self {
        move |why| Self::Io { verb, path: path.into(), why }
    }

    pub(crate) fn unfit(path: impl Into<PathBuf>, why: impl ToString) -> Self {
        Self::Unfit { path: path.into(), why: why.to_string() }
    }
}
