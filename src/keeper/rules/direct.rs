//! Rules that follow what LLVM itself says: its replacements, and the locations that it copies.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Proposals, Rank, Tie, endings::Ending};
use crate::{
    ir::Opcode,
    keeper::{
        diff::{CONSTANT, Class, Diff, Id, UNKNOWN},
        profile::*,
    },
};

/// What takes over all uses of an instruction does its work, if it is new or of a fitting class.
/// Any other replacement only has its value.
pub(super) fn replacement(diff: &Diff, out: &mut Proposals) {
    for &old in &diff.changes.replaced {
        let Some(new) = diff[old].replacement else { continue };
        // A phi that joins a variable's values is no part of the load that read the variable, and
        // what an inlined function returns is no part of the call.
        let only_has_value = diff.profile.hints(INLINES)
            || (diff.profile.hints(PROMOTES_VARIABLES) && diff[new].opcode == Opcode::Phi);
        let fits = diff[old].class.can_become(diff[new].class)
            && !(diff.profile.hints(INLINES) && diff[old].class == Class::Call);
        match new {
            CONSTANT if diff[old].has_effect => {}
            CONSTANT => out.add(old, Tie::Ends(Ending::Constant), UNKNOWN, Rank::Certain),
            _ if fits || (diff[new].is_new && !only_has_value) => {
                out.add(old, Tie::Does, new, Rank::Certain)
            }
            _ => out.add(old, Tie::Forwards, new, Rank::Certain),
        }
    }
}

/// A new instruction with another's location stands for it, if it is of a fitting class and the
/// other is gone or was vectorized. Any other computation there serves it.
pub(super) fn location(diff: &Diff, out: &mut Proposals) {
    diff.changes.located.iter().for_each(|&(new, old)| located(diff, old, new, out));
}

fn located(diff: &Diff, old: Id, new: Id, out: &mut Proposals) {
    let (source, target) = (&diff[old], &diff[new]);
    let is_alike = (source.opcode, source.class) == (target.opcode, target.class);
    let is_obsolete = !source.is_alive || source.replacement.is_some();
    let fits = source.class.can_become(target.class);
    if !target.class.is_computation() {
        if is_alike {
            out.add(old, Tie::Does, new, Rank::Location);
        } else if fits && target.class.is_work() && (is_obsolete || target.class == Class::Bulk) {
            out.add(old, Tie::Does, new, Rank::Place);
        }
        return;
    }
    let is_guard = target.class == Class::Branch && diff.profile.hints(UNROLLS);
    let is_step = !is_alike && source.replacement.is_some_and(|replacement| replacement != new);
    let is_vector_form = is_alike
        && ((target.is_vector && !source.is_vector)
            || (diff.profile.hints(VECTORIZES)
                && diff.successors(new).any(|to| to == target.parent)));
    if is_vector_form || (fits && is_obsolete && !is_guard && !is_step) {
        out.add(old, Tie::Does, new, Rank::Location);
    } else if is_alike {
        out.add(old, Tie::Serves, new, Rank::Location);
    } else if is_obsolete && (target.class == Class::Pure || source.class == Class::Pure) {
        // A select may become a branch, and a switch a comparison.
        out.add(old, Tie::Serves, new, Rank::Use);
    }
}

/// The old instruction that each new one has the line and column of, where only one fits.
pub(in crate::keeper) fn matching_positions(diff: &Diff) -> Vec<(Id, Id)> {
    /// A macro may put any number of instructions in one position.
    const MOST: usize = 64;
    let mut old: FxHashMap<(u64, Opcode), SmallVec<[Id; 1]>> = FxHashMap::default();
    for &(id, position) in diff.changes.positions.iter().filter(|each| !diff[each.0].is_new) {
        old.entry((position, diff[id].opcode)).or_default().push(id);
    }
    let new = diff.changes.positions.iter().filter(|each| diff[each.0].is_new);
    new.filter_map(|&(id, position)| {
        let mut alike =
            old.get(&(position, diff[id].opcode)).filter(|all| all.len() <= MOST)?.clone();
        if alike.len() > 1 {
            alike.retain(|other| diff.object(*other) == diff.object(id));
        }
        (alike.len() == 1).then(|| (id, alike[0]))
    })
    .collect()
}

/// For profiling, the vectorizer gives its copies new locations with the old line and column.
pub(super) fn source_position(diff: &Diff, out: &mut Proposals) {
    if diff.changes.positions.is_empty() {
        return;
    }
    let traced: FxHashSet<Id> = diff.changes.located.iter().map(|each| each.0).collect();
    for (new, old) in matching_positions(diff).into_iter().filter(|each| !traced.contains(&each.0))
    {
        located(diff, old, new, out);
    }
}

/// A load that moves out to the callers keeps its label, not the call's whose location it gets.
pub(super) fn promoted_argument(diff: &Diff, out: &mut Proposals) {
    if diff.changes.arguments.is_empty() {
        return;
    }
    let mut calls: FxHashMap<Id, Vec<Id>> = FxHashMap::default();
    for call in diff.created() {
        diff.callee(call)
            .into_iter()
            .for_each(|callee| calls.entry(callee).or_default().push(call));
    }
    for &load in &diff.changes.replaced {
        let Some(&(function, index)) = diff.changes.arguments.get(&diff.current(load)) else {
            continue;
        };
        for &call in calls.get(&function).into_iter().flatten() {
            // A loaded pointer may have been promoted in turn, which moves a whole chain of loads.
            let mut pair = diff.operand(call, index as usize).map(|new| (load, new));
            while let Some((old, new)) = pair
                && diff.is_new(new, Class::Load)
                && diff[old].class == Class::Load
                && !diff[old].is_alive
            {
                out.add(old, Tie::Does, new, Rank::Certain);
                pair = diff.object(old).zip(diff.object(new));
            }
        }
    }
}

/// When a new computation replaces a load or call, the new accesses under it are what is left of that.
pub(super) fn expanded_access(diff: &Diff, out: &mut Proposals) {
    /// Many loads may have one large replacement.
    const MOST: usize = 64;
    if diff.profile.hints(INLINES) || !diff.created().any(|id| diff[id].class.is_work()) {
        return;
    }
    for &old in diff.changes.replaced.iter().filter(|&&old| diff[old].class.is_work()) {
        let mut found: SmallVec<[Id; 8]> = diff[old].replacement.into_iter().collect();
        for position in 0..MOST {
            let Some(&part) = found.get(position) else { break };
            if diff.is_new(part, Class::Pure) {
                for &operand in diff.operands(part).iter().take(MOST).filter(|&&id| diff[id].is_new)
                {
                    if !found.contains(&operand) {
                        found.push(operand);
                    }
                }
            } else if position > 0 && diff[old].class.can_become(diff[part].class) {
                out.add(old, Tie::Does, part, Rank::Location);
            }
        }
    }
}
