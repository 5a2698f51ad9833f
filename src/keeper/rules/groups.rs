//! Rules for one instruction that a loop pass makes of several accesses.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Proposals, Rank, Tie, direct::matching_positions};
use crate::{
    ir::Opcode,
    keeper::{
        diff::{Class, Diff, Id, UNKNOWN},
        profile::*,
    },
};

/// Each old block with its instructions, as they were before the pass.
fn old_blocks(diff: &Diff) -> FxHashMap<Id, &[Id]> {
    diff.layouts().flat_map(|layout| diff.blocks_in(&layout.before)).collect()
}

/// What an address is computed from, other than constants. Those of a group differ only by a constant.
fn inputs(diff: &Diff, access: Id) -> SmallVec<[Id; 8]> {
    /// How many values an address may be made of.
    const REACH: usize = 32;
    let mut found: SmallVec<[Id; 8]> = diff.address(access).into_iter().collect();
    let is_step = |id: Id| diff[id].class == Class::Pure && diff[id].opcode != Opcode::Phi;
    for position in 0..REACH {
        let Some(&id) = found.get(position) else { break };
        found.extend(diff.operands(id).iter().copied().filter(|_| is_step(id)));
    }
    found.retain(|id| !is_step(*id) && diff[*id].class != Class::Constant);
    found.sort_unstable();
    found.dedup();
    found
}

/// The vectorizer makes one wide access of a group with interleaved addresses, and gives it the
/// location of one member only, its leader.
pub(super) fn interleaved(diff: &Diff, out: &mut Proposals) {
    if !diff.profile.hints(VECTORIZES) {
        return;
    }
    let is_shuffle = |id: Id| diff[id].opcode == Opcode::ShuffleVector;
    let shuffled: FxHashSet<Id> =
        diff.created().filter(|&id| is_shuffle(id)).filter_map(|id| diff.operand(id, 0)).collect();
    let mut located = diff.changes.located.clone();
    located.extend(matching_positions(diff));
    located.retain(|&(new, old)| diff[new].class == diff[old].class);
    let vectorized: FxHashSet<Id> = located.iter().map(|each| each.1).collect();
    located.retain(|&(wide, _)| match diff[wide].class {
        Class::Load => shuffled.contains(&wide),
        Class::Store => diff.operand(wide, 0).is_some_and(is_shuffle),
        _ => false,
    });
    if located.is_empty() {
        return;
    }
    let key = |id: Id| (diff[id].parent, diff[id].class, diff.object(id));
    let mut groups: FxHashMap<_, Vec<(Id, Id)>> = FxHashMap::default();
    located.into_iter().for_each(|pair| groups.entry(key(pair.1)).or_default().push(pair));
    // An access that has no vector access of its own must be part of a group's.
    let all = diff.layouts().flat_map(|layout| &layout.before);
    for &member in all.filter(|&&id| diff[id].class.is_work() && !vectorized.contains(&id)) {
        let Some(mut near) = groups.get(&key(member)).cloned() else { continue };
        let has_one_leader = |all: &[(Id, Id)]| all.iter().all(|pair| pair.1 == all[0].1);
        if !has_one_leader(&near) {
            near.retain(|pair| inputs(diff, pair.1) == inputs(diff, member));
        }
        if near.is_empty() || !has_one_leader(&near) {
            near = vec![(UNKNOWN, member)];
        }
        near.into_iter().for_each(|(wide, _)| out.add(member, Tie::Does, wide, Rank::Place));
    }
}

/// A call that is made of a loop does the work of the writes that the loop has lost, and of the loads
/// whose values they stored. One that only reads, such as `strlen`, does the work of the loop's loads.
pub(super) fn idiom(diff: &Diff, out: &mut Proposals) {
    if !diff.profile.hints(FINDS_IDIOMS) {
        return;
    }
    // Later passes of a batch may have deleted the loop, so this looks at the code from before.
    let blocks = old_blocks(diff);
    let rewired: FxHashMap<Id, &[Id]> =
        diff.changes.rewired.iter().map(|(id, before)| (*id, diff.slice(before))).collect();
    let loop_after = |call: Id| {
        let jump = *blocks.get(&diff[call].parent)?.last()?;
        let &[header] = rewired.get(&jump).copied().unwrap_or(diff.operands(jump)) else {
            return None;
        };
        blocks.get(&header).copied()
    };
    let is_lost_store = |id: Id| diff[id].class == Class::Store && !diff[id].is_alive;
    let located = diff.changes.located.iter().copied();
    let leaders: FxHashMap<Id, Id> = located
        .filter(|&(call, store)| diff[call].class == Class::Bulk && is_lost_store(store))
        .map(|(call, store)| (store, call))
        .collect();
    // A store that has given no call its location is part of the one call that writes to its object.
    let mut calls: FxHashMap<Id, Id> = leaders.clone();
    for call in diff.created().filter(|&id| matches!(diff[id].class, Class::Call | Class::Bulk)) {
        for &access in loop_after(call).unwrap_or_default() {
            if (diff[call].class, diff[access].class) == (Class::Call, Class::Load) {
                out.add(access, Tie::Does, call, Rank::Place);
            } else if diff[call].class == Class::Bulk
                && is_lost_store(access)
                && !leaders.contains_key(&access)
                && diff.object(access) == diff.object(call)
            {
                calls.entry(access).and_modify(|only| *only = UNKNOWN).or_insert(call);
            }
        }
    }
    for (store, call) in calls {
        let is_copied =
            |&id: &Id| diff[id].class == Class::Load && diff[id].parent == diff[store].parent;
        for access in diff.operand(store, 0).filter(is_copied).into_iter().chain([store]) {
            out.add(access, Tie::Does, call, Rank::Place);
        }
    }
}
