//! Rules for facts on operands and blocks, which are stored on an instruction but are not about it.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use crate::{
    fact::record::Place,
    keeper::diff::{Diff, Id},
};

/// The instructions that may hold such a fact in the wrong place, each with its old operands and block.
pub(in crate::keeper) fn disturbed(diff: &Diff) -> Vec<(Id, &[Id], Id)> {
    let mut found: FxHashMap<Id, (&[Id], Id)> = FxHashMap::default();
    let as_now = |id: Id| (diff.operands(id), diff[id].parent);
    for (id, before) in diff.changes.rewired.iter().filter(|each| diff[each.0].facts != 0) {
        let before = diff.slice(before);
        if !before
            .iter()
            .map(|&operand| diff.current(operand))
            .eq(diff.operands(*id).iter().copied())
        {
            found.insert(*id, (before, diff[*id].parent));
        }
    }
    for &(id, block) in &diff.changes.moved {
        if diff[id].facts != 0 && diff[id].opcode.is_terminator() {
            found.entry(id).or_insert_with(|| as_now(id)).1 = block;
        }
    }
    let mut all: Vec<(Id, &[Id], Id)> =
        found.into_iter().map(|(id, old)| (id, old.0, old.1)).collect();
    all.sort_unstable_by_key(|each| each.0);
    all
}

/// Rule `operand`: the fact follows its value among the operands of `user`, which is the same
/// instruction or does its work.
pub(in crate::keeper) fn operand(
    diff: &Diff,
    before: &[Id],
    index: u32,
    user: Id,
) -> Option<Place> {
    let (value, after) = (diff.current(*before.get(index as usize)?), diff.operands(user));
    let in_place = after.get(index as usize);
    let position = match after.iter().position(|&operand| operand == value) {
        _ if in_place == Some(&value) => index,
        Some(position) => position as u32,
        // The slot has a new value, and no other operand has moved into it.
        None if before.len() == after.len()
            && before.iter().all(|&old| in_place != Some(&diff.current(old))) =>
        {
            index
        }
        None => return None,
    };
    Some(Place::Operand(position))
}

/// Rule `block`: the fact stays with its block, or goes where the block's code went.
pub(in crate::keeper) struct Blocks<'a> {
    diff: &'a Diff,
    sides: OnceCell<[FxHashMap<Id, &'a [Id]>; 2]>,
}

impl<'a> Blocks<'a> {
    pub fn new(diff: &'a Diff) -> Self {
        Self { diff, sides: OnceCell::new() }
    }

    /// The terminator that must now hold the facts of `block`.
    pub fn holder(&self, block: Id) -> Option<Id> {
        let diff = self.diff;
        let [before, after] = self.sides.get_or_init(|| {
            [
                diff.layouts().flat_map(|layout| diff.blocks_in(&layout.before)).collect(),
                diff.blocks(),
            ]
        });
        let code = || {
            before
                .get(&block)?
                .iter()
                .rev()
                .find(|&&id| diff[id].is_alive)
                .map(|&id| diff[id].parent)
        };
        let now = if diff[block].is_alive { block } else { code()? };
        after.get(&now)?.last().copied().filter(|&id| diff[id].opcode.is_terminator())
    }
}
