//! Rules for an instruction that nothing replaced, but whose users have learnt to do without it.

use rustc_hash::FxHashMap;

use super::{Proposals, Rank, Tie};
use crate::{
    ir::Opcode,
    keeper::diff::{CONSTANT, Class, Diff, Id},
};

/// A value that a user no longer has as an operand was folded into that user, or into what has taken
/// its place there. It was not dead.
pub(super) fn folded(diff: &Diff, out: &mut Proposals) {
    for (user, before) in &diff.changes.rewired {
        operands_of(diff, diff.slice(before), *user, out);
    }
    // An access or call without a result has no replacement, but passes its location on.
    let rebuilt = diff.changes.located.iter().filter(|&&(new, old)| {
        !diff[old].is_alive && diff[old].class.is_work() && diff[old].opcode == diff[new].opcode
    });
    let rebuilt: FxHashMap<Id, Id> = rebuilt.map(|&(new, old)| (old, new)).collect();
    for user in diff.deleted() {
        let (node, before) = (&diff[user], diff.operands(user));
        let now = node.replacement.map(|_| diff.current(user));
        match now.filter(|&now| diff[now].is_new).or_else(|| rebuilt.get(&user).copied()) {
            Some(new) if node.class.is_work() && diff[new].class == node.class => {
                operands_of(diff, before, new, out)
            }
            _ if node.replacement == Some(CONSTANT) => {}
            _ => {
                let lost = before.iter().filter(|&&value| is_dropped(diff, value));
                for &value in
                    lost.filter(|&&value| now.is_none_or(|now| is_part_of(diff, value, user, now)))
                {
                    out.add(value, Tie::Folds, user, Rank::Use);
                }
            }
        }
    }
}

/// Whether it matters that a user has let go of this value.
fn is_dropped(diff: &Diff, value: Id) -> bool {
    let node = &diff[value];
    let has_own_way =
        node.replacement.is_some() || (node.is_alive && (node.facts == 0 || node.is_derived));
    !has_own_way && (node.class == Class::Pure || node.class.is_work())
}

/// Whether the replacement of a deleted user does the work of its operand, or only has no need of it.
fn is_part_of(diff: &Diff, value: Id, user: Id, replacement: Id) -> bool {
    let new = &diff[replacement];
    match diff[user].opcode {
        // With one way left, a phi or select becomes the value of that way.
        Opcode::Phi | Opcode::Select
            if diff.operands(user).iter().any(|&id| diff.current(id) == replacement) =>
        {
            false
        }
        Opcode::Phi => {
            new.is_new && (new.opcode == diff[value].opcode || new.opcode == Opcode::Phi)
        }
        _ if new.is_new || !new.is_alive => true,
        _ => {
            diff[user].class == Class::Pure && diff.uses(value, replacement, |node| !node.is_alive)
        }
    }
}

/// For a user that is still there, or was rebuilt with its operands in the same places.
fn operands_of(diff: &Diff, before: &[Id], user: Id, out: &mut Proposals) {
    let (node, after) = (&diff[user], diff.operands(user));
    // A phi has lost a way in, or a branch one out, and the rest have moved up.
    if before.len() != after.len() && (node.opcode == Opcode::Phi || node.class == Class::Branch) {
        return;
    }
    for (index, &value) in before.iter().enumerate() {
        let now = after.get(index).copied();
        if now == Some(value) || !is_dropped(diff, value) {
            continue;
        }
        let is_swapped = before.len() <= 3 && now.is_some_and(|now| before.contains(&now));
        match now.filter(|_| !is_swapped).map(|now| (now, &diff[now])) {
            Some((_, new)) if new.class == Class::Constant => {}
            Some((now, new))
                if new.is_new
                    && !diff[value].is_alive
                    && diff[value].class.can_become(new.class) =>
            {
                out.add(value, Tie::Does, now, Rank::Place)
            }
            Some((now, new)) if new.is_new => out.add(value, Tie::Folds, now, Rank::Use),
            _ if node.class.is_computation() && node.opcode != Opcode::Phi => {
                out.add(value, Tie::Folds, user, Rank::Use)
            }
            Some((now, _)) if !diff[value].is_alive => {
                out.add(value, Tie::Forwards, now, Rank::Use)
            }
            _ => {}
        }
    }
}

/// A deleted branch lives on in a new select on its condition, or in the branch before its block.
pub(super) fn merged_branch(diff: &Diff, out: &mut Proposals) {
    let is_real = |&id: &Id| {
        let condition = diff.operand(id, 0).map(|condition| &diff[condition]);
        diff[id].class == Class::Branch
            && diff[id].facts != 0
            && condition
                .is_some_and(|it| it.class != Class::Constant && it.replacement != Some(CONSTANT))
    };
    let (mut by_condition, mut by_block) = <(FxHashMap<Id, Id>, FxHashMap<Id, Id>)>::default();
    for branch in diff.deleted().filter(is_real) {
        by_condition.insert(diff.current(diff.operands(branch)[0]), branch);
        by_block
            .extend((!diff[diff[branch].parent].is_alive).then_some((diff[branch].parent, branch)));
    }
    if by_condition.is_empty() {
        return;
    }
    for select in diff.created().filter(|&id| diff[id].opcode == Opcode::Select) {
        if let Some(&branch) = diff.operand(select, 0).and_then(|id| by_condition.get(&id)) {
            out.add(branch, Tie::Does, select, Rank::Place);
        }
    }
    let rewired = diff.changes.rewired.iter().map(|(id, before)| (*id, diff.slice(before)));
    let changed = rewired.chain(diff.deleted().map(|id| (id, diff.operands(id))));
    for (earlier, before) in changed.filter(|each| diff[each.0].class == Class::Branch) {
        for &branch in before.iter().filter_map(|block| by_block.get(block)) {
            out.add(branch, Tie::Folds, earlier, Rank::Use);
        }
    }
}
