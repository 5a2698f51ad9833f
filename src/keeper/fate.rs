//! What can become of a fact whose carrier is deleted.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Fate {
    Merged,
    Gone,
    Lost,
}

/// What became of one fact, over all passes so far, where its carrier was deleted and had no
/// successor of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
#[non_exhaustive]
pub struct Tally {
    /// Another instruction, value or loop does the carrier's work.
    pub merged: u64,
    /// The carrier was shown to be unreachable, constant or without effect.
    pub gone: u64,
    /// Neither could be shown, or the fact is a claim and may not follow the work.
    pub lost: u64,
}
