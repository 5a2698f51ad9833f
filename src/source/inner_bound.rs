//! What a bound becomes when its loop is joined with one that has none.

use std::hash::Hash;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::{
    fact::{Fact, Kind, LoopChange, LoopFact},
    ir::{Block, Loop},
};

/// The bound of an *inner loop* that shares its header with the loop that has this claim.
///
/// At most `back_edges` cycles in a row go from the header to the header within the inner loop's
/// [blocks](Self::blocks). The keeper makes this claim of a [`Bound`](super::Bound), and counts it as one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InnerBound {
    /// The most cycles in a row.
    pub back_edges: u64,
    /// The edges that leave the inner loop, in rising order, as [`search`] numbers them. Unlike the
    /// order of blocks, those numbers cannot change while the fingerprint holds.
    exits: Vec<u32>,
}

impl Fact for InnerBound {
    const NAME: &str = "inner-bound";
    const KIND: Kind = Kind::Claim;
}

impl LoopFact for InnerBound {
    fn update(self, change: LoopChange<Self>) -> Option<Self> {
        matches!(change, LoopChange::Rewritten).then_some(self)
    }
}

/// Goes breadth first from the header along the edges that `is_inside` picks by number and target.
fn search<B: Copy + Eq + Hash, I: IntoIterator<Item = B>>(
    header: B,
    successors: impl Fn(B) -> I,
    mut is_inside: impl FnMut(u32, B) -> bool,
) -> Vec<B> {
    let (mut found, mut seen) = (vec![header], FxHashSet::from_iter([header]));
    let (mut position, mut edges) = (0, 0..);
    while let Some(&from) = found.get(position) {
        for (to, edge) in successors(from).into_iter().zip(&mut edges) {
            found.extend((is_inside(edge, to) && seen.insert(to)).then_some(to));
        }
        position += 1;
    }
    found
}

impl InnerBound {
    /// The inner loop's blocks, from the header on. `of` is the loop on which the claim is current.
    pub fn blocks<'ir>(&self, of: Loop<'ir>) -> Vec<Block<'ir>> {
        self.blocks_in(of.header(), Block::successors)
    }

    pub(crate) fn blocks_in<B: Copy + Eq + Hash, I: IntoIterator<Item = B>>(
        &self,
        header: B,
        successors: impl Fn(B) -> I,
    ) -> Vec<B> {
        search(header, successors, |edge, _| self.exits.binary_search(&edge).is_err())
    }

    pub(crate) fn new<B: Copy + Eq + Hash, I: IntoIterator<Item = B>>(
        back_edges: u64,
        header: B,
        successors: impl Fn(B) -> I,
        blocks: &FxHashSet<B>,
    ) -> Self {
        let mut exits: Vec<u32> = Vec::new();
        search(header, successors, |edge, to| {
            exits.extend((!blocks.contains(&to)).then_some(edge));
            blocks.contains(&to)
        });
        Self { back_edges, exits }
    }
}
