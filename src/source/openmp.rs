//! Tells where OpenMP has put other code in the place of a statement's own.
//!
//! Directives such as `collapse`, `interchange`, `tile` and `simd` replace a loop by new ones, which
//! may run more often. Nothing marks these. But each counts iterations in a hidden variable, and
//! all that it does with that is to compute the source's counter, as `start + count * step`. Clang
//! emits the product even for a step of 1.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{fact::shape::Shape, ir::*};

fn calls_runtime(inst: Inst<'_>) -> bool {
    let callee = inst.as_call().and_then(Call::called_function);
    callee.is_some_and(|it| it.name().starts_with("__kmpc_") || it.name().starts_with("__tgt_"))
}

/// Whether it hands a region to the runtime, as a function or as a kernel.
pub(super) fn runs_outlined_code(inst: Inst<'_>) -> bool {
    let Some(call) = inst.as_call().filter(|_| calls_runtime(inst)) else { return false };
    call.callee().name().starts_with("__tgt_target_kernel")
        || call.arguments().iter().any(|argument| argument.as_function().is_some())
}

/// Whether the statement with these blocks may be a directive. `found` is its loop, if it has one.
pub(super) fn may_be_rebuilt<'ir>(
    blocks: &[Block<'ir>],
    found: Option<Loop<'ir>>,
    shape: &Shape<'ir>,
) -> bool {
    let mut before = blocks.iter().take_while(|&&block| Some(block) != found.map(Loop::header));
    before.any(|block| block.insts().any(calls_runtime))
        || found.is_some_and(|of| only_scales_its_counter(of, shape))
}

/// Whether a multiple of the counter is stored or passed on, and the counter picks no address.
fn only_scales_its_counter<'ir>(of: Loop<'ir>, shape: &Shape<'ir>) -> bool {
    let mut loads: FxHashMap<Value<'ir>, Vec<Inst<'ir>>> = FxHashMap::default();
    let mut written: FxHashSet<Value<'ir>> = FxHashSet::default();
    for inst in shape.blocks(of).into_iter().flat_map(Block::insts) {
        if let Some(load) = inst.as_load() {
            loads.entry(load.pointer()).or_default().push(inst);
        }
        written.extend(inst.as_store().map(Store::pointer));
    }
    // The counter is the first thing that such a loop reads.
    let counter = of.header().insts().find_map(Inst::as_load).map(Load::pointer);
    let counter = counter.filter(|counter| written.contains(counter));
    let mut reads_of = |variable: Value<'ir>| {
        loads.remove(&variable).into_iter().flatten().map(|load| (load, false))
    };

    // Each value that depends on the counter, and whether it has been multiplied.
    let mut work: Vec<(Inst<'ir>, bool)> = counter.into_iter().flat_map(&mut reads_of).collect();
    let mut seen: FxHashSet<(Inst<'ir>, bool)> = FxHashSet::default();
    let mut is_scaled_and_kept = false;
    while let Some((value, is_scaled)) = work.pop() {
        if !seen.insert((value, is_scaled)) {
            continue;
        }
        for Operand { inst: user, index } in value.uses() {
            let intrinsic = user.as_call().and_then(Call::intrinsic);
            let multiplies = user.opcode() == Opcode::Mul
                || intrinsic.is_some_and(|name| name.ends_with("mul.with.overflow"));
            if user.address() == Some(*value) {
                return false;
            } else if let Some(store) = user.as_store().filter(|_| !is_scaled) {
                work.extend(reads_of(store.pointer()));
            } else if user.as_store().is_some() {
                is_scaled_and_kept = true;
            } else if user.as_call().is_some() && intrinsic.is_none() {
                // An iterator's `+` and `+=` take the distance after the iterator.
                is_scaled_and_kept |= is_scaled && index > 0;
            } else if user.as_compare().is_none() {
                work.push((user, is_scaled || multiplies));
            }
        }
    }
    is_scaled_and_kept
}
