//! The facts of `PW_LOOP(bound, N)`.

use serde::{Deserialize, Serialize};

use crate::fact::{Fact, Kind, LoopChange, LoopFact};

/// The most back edges that a loop, as it now stands, takes each time that it is entered.
///
/// Every plugin knows this claim, and the keeper updates it as LLVM reshapes the loop. The
/// optimizer itself never reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Bound(pub u64);

impl Fact for Bound {
    const NAME: &str = "bound";
    const KIND: Kind = Kind::Claim;
}

impl LoopFact for Bound {
    fn update(self, change: LoopChange<Self>) -> Option<Self> {
        let Self(most) = self;
        Some(Self(match change {
            LoopChange::Rewritten | LoopChange::Extracted => most,
            LoopChange::Rotated => most.saturating_sub(1),
            LoopChange::Unrolled { factor } | LoopChange::Vectorized { factor } => most / factor,
            // The vectorizer's tests count in 32 bits or more, and prove nothing once that wraps.
            LoopChange::Limited { back_edges } if most < u32::MAX.into() => most.min(back_edges),
            LoopChange::Limited { .. } => most,
            LoopChange::Merged { outer } => {
                most.checked_add(1)?.checked_mul(outer.0.checked_add(1)?)? - 1
            }
        }))
    }
}

/// Where in the source a loop's [`Bound`] was stated. It is a label on the same loop.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BoundSource {
    /// The file, as the compiler was given it.
    pub file: String,
    /// The line of the `PW_LOOP`.
    pub line: u32,
}

impl Fact for BoundSource {
    const NAME: &str = "bound-source";
}
