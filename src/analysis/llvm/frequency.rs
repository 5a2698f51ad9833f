//! How often blocks run and edges are taken.

use super::handle::Handle;
use crate::{ffi::*, ir::Block};

/// How often each block runs, from a profile or from LLVM's heuristics.
#[derive(Clone, Copy)]
pub struct BlockFrequency<'a, 'ir>(pub(super) Handle<'a, 'ir>);

/// How likely each edge is, from a profile or from LLVM's heuristics.
#[derive(Clone, Copy)]
pub struct BranchProbability<'a, 'ir>(pub(super) Handle<'a, 'ir>);

impl<'ir> BlockFrequency<'_, 'ir> {
    /// The frequency on a scale that holds only within this function; 0 if unreachable.
    #[track_caller]
    pub fn frequency(self, block: Block<'ir>) -> u64 {
        // SAFETY: the result is current, and the block is its function's.
        unsafe { pw_block_frequency(self.0.raw, self.0.block(block)) }
    }

    /// How many times the block runs for each call of the function.
    #[track_caller]
    pub fn per_call(self, block: Block<'ir>) -> f64 {
        let entry = self.0.function.entry().map_or(1, |entry| self.frequency(entry));
        self.frequency(block) as f64 / entry as f64
    }

    /// How many times the block ran, if the function has a profile.
    #[track_caller]
    pub fn profile_count(self, block: Block<'ir>) -> Option<u64> {
        let mut count = 0;
        // SAFETY: the result is current, and the block is its function's.
        unsafe { pw_block_profile_count(self.0.raw, self.0.block(block), &mut count) }
            .then_some(count)
    }
}

impl<'ir> BranchProbability<'_, 'ir> {
    /// The chance, from 0 to 1, that `from` goes straight to `to`.
    #[track_caller]
    pub fn probability(self, from: Block<'ir>, to: Block<'ir>) -> f64 {
        if !from.successors().contains(&to) {
            return 0.0;
        }
        // SAFETY: the result is current, and the edge is its function's.
        let parts =
            unsafe { pw_edge_probability(self.0.raw, self.0.block(from), self.0.block(to)) };
        f64::from(parts) / f64::from(1_u32 << 31)
    }

    /// Whether LLVM counts the edge as hot.
    #[track_caller]
    pub fn is_hot(self, from: Block<'ir>, to: Block<'ir>) -> bool {
        // SAFETY: the result is current, and the edge is its function's.
        from.successors().contains(&to)
            && unsafe { pw_edge_is_hot(self.0.raw, self.0.block(from), self.0.block(to)) }
    }
}
