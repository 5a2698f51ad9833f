//! What each format of the report shows.

use passwright_polyhedral::{AccessCounts, Scops};

pub struct Findings<'a> {
    pub scops: &'a Scops,
    pub counts: &'a AccessCounts,
    /// This says which run was counted.
    pub caption: String,
}
