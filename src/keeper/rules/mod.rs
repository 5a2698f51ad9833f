//! The rules. Each is a pure function from a [`Diff`] to proposals, has the name that
//! `docs/keeper.md` gives it, and knows nothing of the others. The resolver ranks what they propose.

mod derived;
pub(super) mod direct;
pub(super) mod endings;
mod folded;
mod groups;
mod held;
pub(super) mod parts;
mod place;
#[cfg(test)]
mod tests;
mod twins;

use self::endings::Ending;
use super::diff::{Diff, Id};

/// How one value is related to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Tie {
    /// The target does the source's work.
    Does,
    /// The target has the source's value, but got it in another way.
    Forwards,
    /// The target used the source, and now does without it.
    Folds,
    /// The target is a value that the source, a variable or argument, held.
    Holds,
    /// The target was added to serve the source.
    Serves,
    /// The target is the inlined body of the source, or a part of it.
    Expands,
    /// The source needs no successor. There is no target.
    Ends(Ending),
}

/// How good the evidence for a proposal is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    #[default]
    None,
    /// The target is only used by the source, or uses it.
    Use,
    /// The two work on the same address, callee or block.
    Place,
    /// LLVM gave the target the source's location, or the target covers its bytes.
    Location,
    /// LLVM replaced the source with the target.
    Certain,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Proposal {
    pub from: Id,
    pub to: Id,
    pub tie: Tie,
    pub rank: Rank,
}

#[derive(Default)]
pub(super) struct Proposals(pub Vec<Proposal>);

impl Proposals {
    #[inline]
    fn add(&mut self, from: Id, tie: Tie, to: Id, rank: Rank) {
        if from != to {
            self.0.push(Proposal { from, to, tie, rank });
        }
    }
}

type Rule = fn(&Diff, &mut Proposals);

const RULES: &[Rule] = &[
    direct::replacement,
    direct::location,
    direct::source_position,
    direct::promoted_argument,
    direct::expanded_access,
    folded::folded,
    folded::merged_branch,
    place::same_place,
    place::covering_access,
    place::split_access,
    place::merged_store,
    place::forwarded_copy,
    groups::interleaved,
    groups::idiom,
    held::variable,
    held::inlined_argument,
    held::inlined_body,
    twins::merged_function,
    derived::condition,
    derived::loop_guard,
    derived::serving_operand,
];

pub(super) fn propose(diff: &Diff) -> Proposals {
    let mut proposals = Proposals::default();
    RULES.iter().for_each(|rule| rule(diff, &mut proposals));
    proposals
}
