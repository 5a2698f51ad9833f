//! Gathers, from a diff and from marks, the evidence that the proofs rest on.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{
    marks::Marks,
    proof::{Traces, Witness},
    table::Table,
};
use crate::{
    ir::*,
    keeper::{
        diff::{Class, Id},
        observe::Observer,
        profile::*,
        rules::direct::matching_positions,
    },
};

pub(super) struct Gathered {
    pub traces: Vec<Traces>,
    /// Each old block's new number, if it is still there.
    pub survivors: Vec<Option<u32>>,
    /// The old headers of outer loops that have a counter, each with the new block of its phi.
    pub counters: FxHashMap<u32, u32>,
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
fn is_counter(phi: Inst<'static>) -> bool {
    /// How many values may lie between the two.
    const REACH: usize = 16;
    let as_step = |value: Value<'static>| value.as_inst().filter(|it| it.opcode() != Opcode::Phi);
    let mut found: SmallVec<[Inst<'static>; REACH]> = phi.operands().filter_map(as_step).collect();
    for position in 0..if phi.operands().count() == 2 { REACH } else { 0 } {
        let Some(&step) = found.get(position) else { break };
        if step.operands().any(|operand| operand == *phi) {
            return true;
        }
        found.extend(step.operands().filter_map(as_step));
    }
    false
}

/// Whether a phi may depend on itself through arithmetic, and does not only join values.
fn may_count(phi: Inst<'static>) -> bool {
    /// Beyond this many values, it may.
    const REACH: usize = 64;
    let mut found: Vec<(Inst<'static>, bool)> = vec![(phi, false)];
    for position in 0..REACH {
        let Some(&(inst, has_step)) = found.get(position) else { return false };
        let has_step = has_step || inst.opcode() != Opcode::Phi;
        for operand in inst.operands().filter_map(Value::as_inst) {
            if operand == phi && has_step {
                return true;
            } else if !found.contains(&(operand, has_step)) {
                found.push((operand, has_step));
            }
        }
    }
    true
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
    if diff.profile.hints(VECTORIZES) {
        locations.extend(
            matching_positions(diff).into_iter().chain(diff.changes.located.iter().copied()),
        );
    }
    let mut found = Gathered {
        traces: Vec::with_capacity(new_blocks.len()),
        survivors: vec![None; old_blocks.len()],
        counters: FxHashMap::default(),
        callees: FxHashMap::default(),
        copied_from: vec![None; new_blocks.len()],
        located: vec![Vec::new(); new_blocks.len()],
    };
    let (insts, has_marks) =
        (diff.blocks(), marks.are_in_use() && diff.profile.hints(COPIES_LOOPS));
    // Counters matter only where one loop may have been joined with another.
    let outer_headers: FxHashSet<u32> =
        old.nest.loops.iter().filter_map(|it| Some(old.nest.get(it.parent?).header)).collect();
    let inst = |id: Id| observer.values.get(id).as_inst();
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
            traces.has_old_code |= !node.is_new;
            traces.has_new_effect |= node.is_new && node.has_effect;
            traces.has_old_effect |= is_in_place && node.has_effect;
            if is_phi && !outer_headers.is_empty() {
                traces.has_new_counter =
                    traces.has_new_counter || (node.is_new && inst(id).is_some_and(may_count));
                let header = from.filter(|from| {
                    outer_headers.contains(from) && inst(id).is_some_and(is_counter)
                });
                found.counters.extend(header.map(|header| (header, number)));
            }
            traces.calls.extend((node.class == Class::Call).then_some(from));
            if node.opcode.is_terminator() && !is_in_place {
                traces.witnesses.extend(from.map(|from| Witness { is_end: true, ..own(from) }));
            }
            found.located[number as usize]
                .extend(locations.get(&id).and_then(|&source| old_block(source)));
            // Other passes may have moved an old instruction, but unrolling counts it among its copies.
            if has_marks
                && (node.is_new || diff.profile.hints(UNROLLS))
                && let Some((mark, table, block)) = marks.read(observer.values.get(id))
            {
                // What a function has inlined of itself is another function's code for its own loops.
                let nest = key(table) + usize::from(diff.profile.hints(INLINES));
                traces.witnesses.push(Witness {
                    nest,
                    block,
                    inst: diff.profile.hints(UNROLLS).then_some(mark),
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
