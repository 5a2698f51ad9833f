//! Rules that say why a carrier needs no successor. A fact is lost unless one of them applies.

use rustc_hash::FxHashSet;

use crate::{
    ir::Opcode,
    keeper::{
        diff::{Class, Diff, Focus, Id},
        profile::*,
    },
};

/// Why a fact may end with its carrier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(in crate::keeper) enum Ending {
    /// A constant has taken its place.
    Constant,
    /// Nothing needed its result, or could reach it.
    Unused,
    /// It had no effect that anything could see.
    NoEffect,
    /// Other code does its work along with its own.
    Absorbed,
    /// Its copies have its facts.
    Copied,
}

/// The new accesses and calls of a diff that may do the work of deleted ones.
///
/// If a pass keeps every effect, and has made nothing that could have the effect of a deleted
/// instruction, then that had none, or never ran.
pub(in crate::keeper) struct NewWork<'a> {
    diff: &'a Diff,
    may_read: bool,
    may_write: bool,
    /// The classes of the new work that no rule says anything of.
    unexplained: FxHashSet<Class>,
    copies: FxHashSet<(u32, Opcode)>,
}

impl<'a> NewWork<'a> {
    /// `altered` is all that is no plain copy of an instruction, and includes `unexplained`.
    pub fn new(diff: &'a Diff, altered: &[Id], unexplained: &[Id]) -> Self {
        // What the inliner makes is a copy of a callee.
        let [altered, unexplained] =
            if diff.profile.hints(INLINES) { [&[][..]; 2] } else { [altered, unexplained] };
        let copied = diff.changes.copied.iter().filter(|_| !altered.is_empty());
        Self {
            diff,
            may_read: altered.iter().any(|&id| diff[id].class != Class::Store),
            may_write: altered.iter().any(|&id| diff[id].has_effect),
            unexplained: unexplained.iter().map(|&id| diff[id].class).collect(),
            copies: copied.map(|&id| (diff[id].facts, diff[id].opcode)).collect(),
        }
    }

    /// For a deleted instruction of which no other rule says anything.
    pub fn ending(&self, id: Id) -> Option<Ending> {
        let (node, profile) = (&self.diff[id], self.diff.profile);
        if self.is_blind(id) {
            let is_idle = !node.has_effect && node.class != Class::Branch;
            let is_alone =
                self.diff.focus_at(id) == Focus::All && self.diff.created().next().is_none();
            return (is_idle && is_alone && !profile.hints(INLINES)).then_some(Ending::Unused);
        }
        let may_be_reread =
            || node.class.is_work() && self.unexplained.iter().any(|&class| class != Class::Store);
        if node.has_effect && !self.may_write {
            Some(Ending::NoEffect)
        } else if !node.has_effect && !may_be_reread() {
            Some(Ending::Unused)
        } else {
            self.copies.contains(&(node.facts, node.opcode)).then_some(Ending::Copied)
        }
    }

    /// Whether nothing limits what the pass may have put in the instruction's place.
    fn is_blind(&self, id: Id) -> bool {
        let profile = self.diff.profile;
        !profile.promises(KEEPS_EFFECTS)
            || !(profile.promises(DELETES_ONLY_DEAD_CODE) || self.diff.focus_at(id) == Focus::All)
    }

    /// Whether an access that was folded into a computation may also be done anew.
    pub fn may_reread(&self, id: Id) -> bool {
        self.diff[id].class.is_work() && (self.may_read || self.is_blind(id))
    }

    /// Whether an unknown pass may have split an access, and left some pieces without its labels.
    pub fn may_hold_piece_of(&self, id: Id) -> bool {
        let (diff, class) = (self.diff, self.diff[id].class);
        let has_twin = diff[id].replacement.is_some_and(|new| diff[new].class == class);
        !diff.profile.promises(KEEPS_EFFECTS)
            && class.is_work()
            && !has_twin
            && self.unexplained.iter().any(|&new| class.can_become(new))
    }
}

/// For a function, global or argument that is deleted with all that it holds, and has no successor.
pub(in crate::keeper) fn symbol(profile: Profile, was_inlined: bool) -> Option<Ending> {
    match profile.promises(KEEPS_EFFECTS.and(MERGES_NO_FUNCTIONS)) {
        true if was_inlined => Some(Ending::Copied),
        true => Some(Ending::Unused),
        false => None,
    }
}

/// For the facts of such a function itself and of its arguments, which no inlined copy has.
pub(in crate::keeper) fn function(profile: Profile, was_inlined: bool) -> Option<Ending> {
    symbol(profile, false).map(|ending| if was_inlined { Ending::Absorbed } else { ending })
}

/// For an argument that a rebuilt function lacks, or a global that a pass over the code has deleted.
/// The pass may have moved what it held elsewhere.
pub(in crate::keeper) fn storage(profile: Profile, was_used: bool) -> Option<Ending> {
    symbol(profile, false).filter(|_| !was_used || profile.promises(DELETES_ONLY_DEAD_CODE))
}

/// For a loop that no loop of its function comes from.
pub(in crate::keeper) fn cycle(is_copied: bool, may_still_repeat: bool) -> Option<Ending> {
    match (may_still_repeat, is_copied) {
        (true, _) => None,
        (false, true) => Some(Ending::Copied),
        (false, false) => Some(Ending::NoEffect),
    }
}
