//! Gathers, from a diff and from marks, the evidence that the proofs rest on.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{
    marks::Marks,
    proof::{Traces, Witness},
    table::Table,
};
use crate::{
    ir::Opcode,
    keeper::{
        diff::{Class, Diff, Id},
        observe::Observer,
        profile::*,
        rules::direct::matching_positions,
    },
};

pub(super) struct Gathered {
    pub traces: Vec<Traces>,
    /// Each old block's new number, if it is still there.
    pub survivors: Vec<Option<u32>>,
    /// The tables of the other functions that code was copied from, by [`key`].
    pub callees: FxHashMap<usize, Rc<Table>>,
    /// For each new block, the table that its terminator was copied from.
    pub copied_from: Vec<Option<usize>>,
    /// For each new block, the old blocks whose locations its instructions got from the vectorizer.
    pub located: Vec<Vec<u32>>,
}

/// What [`Witness::nest`] is for a table.
pub(super) fn key(table: &Rc<Table>) -> usize {
    Rc::as_ptr(&table.nest).addr()
}

/// Whether a phi takes a value that is computed from it on its one back edge.
fn is_counter(diff: &Diff, phi: Id) -> bool {
    let steps = |&next: &Id| {
        diff[next].opcode != Opcode::Phi
            && diff.uses(next, phi, |node| node.opcode != Opcode::Phi && node.class.is_inst())
    };
    matches!(diff.operands(phi), ways @ [_, _] if ways.iter().any(steps))
}

pub(super) fn gather(
    observer: &Observer,
    marks: &Marks,
    old: &Rc<Table>,
    old_blocks: &[Id],
    new_blocks: &[Id],
) -> Gathered {
    let diff = &observer.diff;
    let numbers: FxHashMap<Id, u32> = old_blocks.iter().copied().zip(0..).collect();
    let moved: FxHashMap<Id, Id> = diff.changes.moved.iter().copied().collect();
    let old_block = |inst: Id| numbers.get(moved.get(&inst).unwrap_or(&diff[inst].parent)).copied();
    let mut locations: FxHashMap<Id, Id> = FxHashMap::default();
    if diff.habits.has(VECTORIZES) {
        locations.extend(
            matching_positions(diff).into_iter().chain(diff.changes.located.iter().copied()),
        );
    }
    let mut found = Gathered {
        traces: Vec::with_capacity(new_blocks.len()),
        survivors: vec![None; old_blocks.len()],
        callees: FxHashMap::default(),
        copied_from: vec![None; new_blocks.len()],
        located: vec![Vec::new(); new_blocks.len()],
    };
    let (insts, has_marks) = (diff.blocks(), marks.are_in_use() && diff.habits.has(COPIES_LOOPS));
    for (&block, number) in new_blocks.iter().zip(0..) {
        let mut traces = Traces { same: numbers.get(&block).copied(), ..Traces::default() };
        let own = |block: u32| Witness { nest: key(old), block, inst: None, is_end: false };
        traces.witnesses.extend(traces.same.map(own));
        traces.same.into_iter().for_each(|same| found.survivors[same as usize] = Some(number));
        for &id in insts.get(&block).copied().unwrap_or_default() {
            let node = &diff[id];
            let from = if node.is_new { None } else { old_block(id) };
            let is_in_place = from.is_some() && from == traces.same;
            let is_phi = node.opcode == Opcode::Phi;
            traces.new.effect |= node.is_new && node.has_effect;
            traces.new.counter |= node.is_new && is_phi;
            traces.old.effect |= is_in_place && node.has_effect;
            traces.old.counter |=
                is_in_place && is_phi && !diff.habits.has(KEEPS_PATHS) && is_counter(diff, id);
            traces.calls.extend((node.class == Class::Call).then_some(from));
            if node.opcode.is_terminator() && !is_in_place {
                traces.witnesses.extend(from.map(|from| Witness { is_end: true, ..own(from) }));
            }
            found.located[number as usize]
                .extend(locations.get(&id).and_then(|&source| old_block(source)));
            // Other passes may have moved an old instruction, but unrolling counts it among its copies.
            if has_marks
                && (node.is_new || diff.habits.has(UNROLLS))
                && let Some((mark, table, block)) = marks.read(observer.values.get(id))
            {
                // What a function has inlined of itself is another function's code for its own loops.
                let nest = key(table) + usize::from(diff.habits.has(INLINES));
                traces.witnesses.push(Witness {
                    nest,
                    block,
                    inst: diff.habits.has(UNROLLS).then_some(mark),
                    is_end: node.opcode.is_terminator(),
                });
                if nest != key(old) {
                    found.callees.entry(nest).or_insert_with(|| table.clone());
                    found.copied_from[number as usize] =
                        node.opcode.is_terminator().then_some(nest);
                }
            }
        }
        found.traces.push(traces);
    }
    found
}
