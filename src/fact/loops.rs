//! Rules that carry a claim about a loop across LLVM's transformations of it.

use super::Fact;

/// A claim on a loop that knows how to follow the loop. Register it with
/// [`Registry::loop_fact`](crate::Registry::loop_fact).
///
/// After each of LLVM's passes, the keeper works out where each loop came from, and calls
/// [`update`](Self::update) with the steps that made it. After a pass that the keeper does not
/// understand, the claim turns stale if its loop has changed, like any other.
pub trait LoopFact: Fact {
    /// What is true of the new loop, given that `self` was true of the old one. `None` makes the
    /// claim stale.
    fn update(self, change: LoopChange<Self>) -> Option<Self>;
}

/// One step from a loop to the loop that takes its place, or that is a copy of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoopChange<F> {
    /// The code may differ, but each iteration is one of the old loop's, and an entry runs no more
    /// of them. This covers inlining, unswitching, versioning, peeling and scalar optimization.
    Rewritten,
    /// The only exit test moved from the top to the bottom, so an entry takes one back edge fewer.
    Rotated,
    /// Each iteration does at least `factor` of the old loop's; the last may do fewer.
    Unrolled {
        /// At least 2.
        factor: u64,
    },
    /// As `Unrolled`, but side by side. `factor` is the vector width times the interleave count.
    Vectorized {
        /// At least 2.
        factor: u64,
    },
    /// An entry provably takes at most this many back edges, as in a remainder loop.
    Limited {
        /// The most for one entry.
        back_edges: u64,
    },
    /// The loop may have become one with the loop around it, and take its back edges too.
    Merged {
        /// The outer loop's claim.
        outer: F,
    },
    /// The iterations are as before, but some of their work is now done by a call before the loop,
    /// such as `memset`. The call gets no claim, so the claim is also reported as lost.
    Extracted,
}

impl<F> LoopChange<F> {
    pub(crate) fn try_map<G>(self, map: impl FnOnce(F) -> Option<G>) -> Option<LoopChange<G>> {
        Some(match self {
            Self::Rewritten => LoopChange::Rewritten,
            Self::Extracted => LoopChange::Extracted,
            Self::Rotated => LoopChange::Rotated,
            Self::Unrolled { factor } => LoopChange::Unrolled { factor },
            Self::Vectorized { factor } => LoopChange::Vectorized { factor },
            Self::Limited { back_edges } => LoopChange::Limited { back_edges },
            Self::Merged { outer } => LoopChange::Merged { outer: map(outer)? },
        })
    }
}
