//! Rules that find an access by the memory that it touches.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Proposals, Rank, Tie};
use crate::{
    ir::Opcode,
    keeper::{
        diff::{Class, Diff, Extent, Id, UNKNOWN},
        profile::*,
    },
};

/// What instructions of one class have in common if they are in the same place.
type Place = (Class, Id, Id);

/// A new or hoisted access takes the labels of deleted ones at its address, a call those of calls
/// to its callee, and a terminator that of the one which ended its block. A new call, such as a
/// sanitizer's, takes that of a write with the same operands.
pub(super) fn same_place(diff: &Diff, out: &mut Proposals) {
    /// Each label costs a merge, so each of many new accesses must not take all of many old ones.
    const MOST: usize = 16;
    let mut targets = diff.created().chain(diff.changes.hoisted.iter().copied()).peekable();
    if targets.peek().is_none() || diff.profile.hints(INLINES) {
        return;
    }
    let mut deleted: FxHashMap<Place, (SmallVec<[Id; 2]>, bool)> = FxHashMap::default();
    for old in diff.deleted().filter(|&id| diff[id].facts != 0 || diff[id].class == Class::Branch) {
        for (class, first, second) in old_places(diff, old) {
            let place = (class, diff.current(first), diff.current(second));
            if diff[place.1].is_alive {
                deleted.entry(place).or_default().0.push(old);
            }
        }
    }
    if deleted.is_empty() {
        return;
    }
    for new in targets {
        for place in new_places(diff, new) {
            if let Some((sources, has_target)) = deleted.get_mut(&place) {
                let most = if std::mem::replace(has_target, true) { MOST } else { usize::MAX };
                sources
                    .iter()
                    .take(most)
                    .for_each(|&old| out.add(old, Tie::Does, new, Rank::Place));
            }
        }
    }
}

fn old_places(diff: &Diff, id: Id) -> impl Iterator<Item = Place> {
    let class = diff[id].class;
    let anchor = match class {
        Class::Branch | Class::Jump => Some(diff[id].parent),
        Class::Call => diff.callee(id),
        _ => diff.address(id),
    };
    let second = match class {
        Class::Store => diff.operand(id, 0),
        Class::Bulk | Class::Special => diff.operand(id, 1),
        _ => None,
    };
    let as_call = anchor.zip(second).map(|(address, second)| (Class::Call, address, second));
    anchor.map(|anchor| (class, anchor, UNKNOWN)).into_iter().chain(as_call)
}

fn new_places(diff: &Diff, id: Id) -> SmallVec<[Place; 2]> {
    let class = diff[id].class;
    let mut places: SmallVec<[Place; 2]> = old_places(diff, id).take(1).collect();
    match (class, diff.operands(id)) {
        (Class::Branch | Class::Jump, _) if !diff[id].is_new => places.clear(),
        (Class::Call, &[first, second, _, ..]) => places.push((class, first, second)),
        // Accesses that were merged or speculated now reach their addresses through a phi or select.
        (Class::Load | Class::Store, _) => {
            let joins = |&id: &Id| {
                diff[id].is_new && matches!(diff[id].opcode, Opcode::Phi | Opcode::Select)
            };
            let ways = diff.address(id).filter(joins).map_or(&[][..], |join| diff.operands(join));
            places.extend(ways.iter().map(|&address| (class, address, UNKNOWN)));
        }
        _ => {}
    }
    places
}

/// Calls `pair` with each of `wide` and each of `narrow` in its block whose bytes it covers.
fn each_covered(
    diff: &Diff,
    wide: impl Iterator<Item = Id>,
    narrow: impl Iterator<Item = Id>,
    mut pair: impl FnMut(Id, Id),
) {
    let with_extent = |id: Id| Some((id, diff.extents.get(&id)?));
    let key = |id: Id, extent: &Extent| {
        (diff.current(extent.base), diff[id].parent, diff[id].class == Class::Load)
    };
    type Key = (Id, Id, bool);
    let mut near: FxHashMap<Key, Vec<(Id, &Extent)>> = FxHashMap::default();
    for (id, extent) in narrow.filter_map(with_extent) {
        near.entry(key(id, extent)).or_default().push((id, extent));
    }
    near.values_mut().for_each(|narrow| narrow.sort_by_key(|each| each.1.bytes.start));
    for (id, wide) in wide.filter(|_| !near.is_empty()).filter_map(with_extent) {
        let Some(narrow) = near.get(&key(id, wide)) else { continue };
        let from = narrow.partition_point(|each| each.1.bytes.start < wide.bytes.start);
        let within = narrow[from..].iter().take_while(|each| each.1.bytes.start < wide.bytes.end);
        within.filter(|each| each.1.bytes.end <= wide.bytes.end).for_each(|each| pair(id, each.0));
    }
}

/// A new access, or a store with a new value, takes the labels of the deleted accesses of its block
/// whose bytes it covers.
pub(super) fn covering_access(diff: &Diff, out: &mut Proposals) {
    if diff.profile.hints(RESIZES_ACCESSES) {
        let wide = diff.created_or_rewired().filter(|&id| diff[id].is_new || diff[id].has_effect);
        each_covered(diff, wide, diff.deleted(), |new, old| {
            out.add(old, Tie::Does, new, Rank::Location)
        });
    }
}

/// Without tracers, the pieces of a deleted access are the new ones of its block within its bytes.
pub(super) fn split_access(diff: &Diff, out: &mut Proposals) {
    if diff.profile.hints(RESIZES_ACCESSES) && !diff.profile.promises(IGNORES_LOCATIONS) {
        each_covered(diff, diff.deleted(), diff.created(), |old, new| {
            out.add(old, Tie::Does, new, Rank::Location)
        });
    }
}

/// A store that now chooses between its own value and that of the store before it does the work of both.
pub(super) fn merged_store(diff: &Diff, out: &mut Proposals) {
    /// LLVM looks no further back for the earlier store.
    const REACH: usize = 32;
    let choices = |store: Id| {
        let value = diff.operand(store, 0).filter(|_| diff[store].class == Class::Store)?;
        (diff[value].is_new && diff[value].opcode == Opcode::Select).then(|| diff.operands(value))
    };
    let stores: FxHashSet<Id> =
        diff.created_or_rewired().filter(|&id| choices(id).is_some()).collect();
    for layout in diff.layouts().filter(|_| !stores.is_empty()) {
        for (position, &store) in
            layout.after.iter().enumerate().filter(|each| stores.contains(each.1))
        {
            let earlier = layout.after[..position].iter().rev().take(REACH);
            let mut earlier = earlier.take_while(|&&id| diff[id].class != Class::Block);
            if let Some(&first) = earlier.find(|&&id| {
                diff[id].class == Class::Store && diff.address(id) == diff.address(store)
            }) && choices(store)
                .is_some_and(|choices| choices.contains(&diff.operands(first)[0]))
            {
                out.add(first, Tie::Does, store, Rank::Place);
            }
        }
    }
}

/// A copy or fill lives on in what now does without the memory that it wrote or read: a later copy or a
/// call that goes past a temporary, or an allocation that clears its own memory.
pub(super) fn forwarded_copy(diff: &Diff, out: &mut Proposals) {
    if !diff.profile.hints(RESIZES_ACCESSES) {
        return;
    }
    let object = |id: Id| diff.current(diff.strip_offsets(id));
    let ends = |copy: Id| Some((object(diff.operand(copy, 0)?), object(diff.operand(copy, 1)?)));
    let mut copies: FxHashMap<(Id, Id), SmallVec<[Id; 1]>> = FxHashMap::default();
    let all = diff.layouts().flat_map(|layout| &layout.before).copied();
    for copy in all.filter(|&id| diff[id].class == Class::Bulk && diff[id].facts != 0) {
        let Some((to, from)) = ends(copy) else { continue };
        copies.entry((to, from)).or_default().push(copy);
        if !diff[copy].is_alive && diff.is_new(to, Class::Call) {
            out.add(copy, Tie::Does, to, Rank::Place);
        }
    }
    let rebuilt = diff.changes.located.iter().map(|&(new, old)| (new, diff.operands(old)));
    let rewired = diff.changes.rewired.iter().map(|(id, before)| (*id, diff.slice(before)));
    for (user, before) in rebuilt.chain(rewired).filter(|_| !copies.is_empty()) {
        let is_call = matches!(diff[user].class, Class::Bulk | Class::Call);
        for (&old, &new) in before.iter().zip(diff.operands(user)).filter(|_| is_call) {
            let (old, new) = (object(old), object(new));
            let read = copies.get(&(old, new)).into_iter().flatten();
            let written =
                copies.get(&(new, old)).into_iter().flatten().filter(|&&id| !diff[id].is_alive);
            let mut found = read.chain(written).filter(|_| old != new);
            // Of several, nothing shows which one reached the user.
            match (found.next(), found.next()) {
                (Some(&copy), None) => out.add(copy, Tie::Does, user, Rank::Location),
                (first, second) => (first.into_iter().chain(second).chain(found))
                    .for_each(|&copy| out.add(copy, Tie::Does, UNKNOWN, Rank::None)),
            }
        }
    }
}
