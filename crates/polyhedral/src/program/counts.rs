//! What counting is asked for, and what it finds.

use std::collections::{BTreeMap, BTreeSet};

use num_bigint::BigInt;
use serde::Serialize;

use crate::{catalog::Storage, count::Count, isl::Set, site::Site};

/// Which run to count.
#[derive(Clone, Debug)]
pub struct CountOptions {
    /// The function whose one call is counted. The default is `main`.
    pub entry: String,
    /// Values for sizes that the program gets from outside.
    pub sizes: BTreeMap<String, i64>,
}

impl Default for CountOptions {
    fn default() -> Self {
        Self { entry: "main".into(), sizes: BTreeMap::new() }
    }
}

/// How often a run reads and writes each array.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct AccessCounts {
    /// Every global array, and the others that the run may reach.
    pub arrays: Vec<Array>,
    /// Why arrays are not exact.
    pub unmodelled: Vec<Unmodelled>,
}

/// A global, an argument of the entry, all the memory from one place that allocates, or a member
/// array of one of those.
#[derive(Debug)]
#[non_exhaustive]
pub struct Array {
    /// The name of the global or argument, or else `function.variable`, and then that of the member.
    /// No two are the same.
    pub name: String,
    /// Where it lives.
    pub storage: Storage,
    /// The extent of each dimension. The first may be unknown.
    pub shape: Vec<Option<u64>>,
    /// The size of one element.
    pub element_bytes: u64,
    /// The reads that could be counted.
    pub reads: Tally,
    /// The writes that could be counted.
    pub writes: Tally,
    /// The elements that have a counted access, or a box around them if they are scattered.
    pub touched: Set,
    /// Whether the counts are numbers, and equal those of each run of the unoptimized program that
    /// ends with status 0.
    pub exact: bool,
}

/// The reads or the writes of an array.
#[derive(Debug)]
#[non_exhaustive]
pub struct Tally {
    /// The count over all elements.
    pub total: Count,
    /// The count as a function of the element's indices.
    pub per_element: Count,
    /// Whether these counts are [exact](Array::exact), even if those of the other direction are not.
    pub exact: bool,
    /// A total that each run reaches.
    pub lower: BigInt,
    /// A total that no run exceeds, if one is known.
    pub upper: Option<BigInt>,
}

/// Something that the counts leave out, or may have wrong.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Unmodelled {
    /// Where, if at one instruction.
    #[serde(flatten)]
    pub site: Option<Site>,
    /// Why, for people.
    pub reason: String,
    /// The arrays that it makes inexact.
    pub arrays: Vec<String>,
}

impl Array {
    /// The unknown sizes on which the counts depend.
    pub fn parameters(&self) -> BTreeSet<String> {
        let counts = [&self.reads, &self.writes].map(|it| [&it.total, &it.per_element]);
        counts.as_flattened().iter().flat_map(|count| count.parameters()).collect()
    }
}
