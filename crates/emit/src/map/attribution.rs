//! Finds the IR instructions whose work a machine instruction does, besides its own origin's.

use passwright::prelude::*;
use passwright_binary::map::PieceKind;
use rustc_hash::FxHashMap;

use super::numbering::Numbering;
use crate::codegen::MachineInst;

/// For each IR instruction, the machine instructions that do its work.
pub(super) struct Attribution {
    pub done_by: Vec<Vec<u32>>,
    /// Whether it is a computation that has no code of its own, and goes by that of its users.
    pub is_absorbed: Vec<bool>,
}

pub(super) fn attribute(
    ir: &Numbering<'_>,
    insts: &[MachineInst],
    lists: &[Vec<usize>],
) -> Attribution {
    let mut done_by: Vec<Vec<u32>> = vec![Vec::new(); ir.insts.len()];
    let mut is_made: Vec<bool> = vec![false; ir.insts.len()];
    for (inst, index) in insts.iter().zip(0..) {
        if let Some(origin) = inst.origin {
            done_by[origin].push(index);
            is_made[origin] |= inst.kind.intersects(PieceKind::LOAD | PieceKind::STORE);
        }
    }
    // An access that has no instruction of its own was folded into one near it, or else was merged or
    // moved, which leaves a machine instruction without an origin.
    let mut found: Vec<(usize, u32)> = Vec::new();
    let mut far: Vec<(u32, u32)> = Vec::new();
    for (inst, index) in insts.iter().zip(0..).filter(|it| !it.0.kind.contains(PieceKind::FRAME)) {
        for &number in &inst.accesses {
            let list = &lists[number as usize];
            let near = inst.origin.and_then(|origin| {
                let in_block =
                    |it: &usize| !is_made[*it] && ir.insts[*it].block() == ir.insts[origin].block();
                let distance = |it: &usize| {
                    let is_in_order = (*it < origin) == ir.insts[*it].as_load().is_some();
                    (!is_in_order, it.abs_diff(origin))
                };
                list.contains(&origin)
                    .then_some(origin)
                    .or_else(|| list.iter().copied().filter(in_block).min_by_key(distance))
            });
            match near {
                Some(access) => found.push((access, index)),
                None => far.push((number, index)),
            }
        }
    }
    found.iter().for_each(|&(access, _)| is_made[access] = true);
    for (number, index) in far {
        let list = &lists[number as usize];
        found.extend(
            list.iter().filter(|&&it| !is_made[it] || list.len() == 1).map(|&it| (it, index)),
        );
    }
    found.iter().for_each(|&(access, _)| is_made[access] = true);
    add_covered_accesses(ir, insts, &is_made, &mut found);
    found.into_iter().for_each(|(access, index)| done_by[access].push(index));

    let mut is_absorbed: Vec<bool> = vec![false; ir.insts.len()];
    for (number, inst) in ir.insts.iter().enumerate().rev() {
        let is_computation =
            inst.as_phi().is_none() && inst.as_alloca().is_none() && !inst.reads_memory();
        if done_by[number].is_empty() && is_computation && !inst.has_side_effects() {
            let users = inst.users().into_iter().filter_map(Value::as_inst);
            let near = users.filter(|user| user.block() == inst.block() && user.as_phi().is_none());
            done_by[number] = near
                .filter_map(|user| ir.number(user))
                .flat_map(|it| done_by[it].clone())
                .collect();
            is_absorbed[number] = true;
        }
        done_by[number].sort_unstable();
        done_by[number].dedup();
    }
    Attribution { done_by, is_absorbed }
}

/// The code generator joins neighbouring accesses into a wider one, which names only the first.
fn add_covered_accesses<'ir>(
    ir: &Numbering<'ir>,
    insts: &[MachineInst],
    is_made: &[bool],
    found: &mut Vec<(usize, u32)>,
) {
    type Key<'ir> = (Block<'ir>, Opcode, Value<'ir>);
    let place = |number: usize| -> Option<(Key<'ir>, i128)> {
        let inst = ir.insts[number];
        let address =
            inst.address().filter(|_| matches!(inst.opcode(), Opcode::Load | Opcode::Store))?;
        let (base, offset) = without_offset(DataLayout::of(inst.function().module()), address);
        Some(((inst.block(), inst.opcode(), base), offset))
    };
    let mut missing: FxHashMap<Key<'ir>, Vec<(i128, usize)>> = FxHashMap::default();
    for number in (0..is_made.len()).filter(|&number| !is_made[number]) {
        place(number)
            .into_iter()
            .for_each(|(key, offset)| missing.entry(key).or_default().push((offset, number)));
    }
    missing.values_mut().for_each(|accesses| accesses.sort_unstable());
    for (access, index) in if missing.is_empty() { Vec::new() } else { found.clone() } {
        let Some((start, others)) =
            place(access).and_then(|(key, start)| Some((start, missing.get(&key)?)))
        else {
            continue;
        };
        let end = start + i128::from(insts[index as usize].accessed_bytes);
        let others = &others[others.partition_point(|other| other.0 <= start)..];
        found.extend(others.iter().take_while(|other| other.0 < end).map(|other| (other.1, index)));
    }
}

fn without_offset<'ir>(layout: DataLayout<'ir>, mut address: Value<'ir>) -> (Value<'ir>, i128) {
    let step = |address: Value<'ir>| {
        let gep = layout.gep_offset(address)?;
        let mut terms =
            gep.indices.iter().map(|(index, stride)| index.as_int()?.checked_mul((*stride).into()));
        let sum = terms.try_fold(gep.fields as i128, |sum, term| sum.checked_add(term?))?;
        Some((gep.base, i64::try_from(sum).ok()?))
    };
    let mut offset: i128 = 0;
    // In unreachable code, an address may be computed from itself.
    for _ in 0..8 {
        let Some((base, more)) = step(address) else { break };
        (address, offset) = (base, offset + i128::from(more));
    }
    (address, offset)
}
