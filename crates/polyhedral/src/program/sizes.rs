//! Puts in the values that the user gave to unknown sizes.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{events::has_address_taken, touches::Touches};
use crate::scop::{
    Error, Result,
    draft::{Draft, Flow, Opcode, Ty, Val, identifier},
};

/// Names the result of a call after the parameter that it is passed to, or else after the callee.
fn name_result(call: Val) {
    let passed_to = |user: Val| {
        let callee = user.callee().filter(|callee| callee.is_defined())?;
        let at = user.arguments().iter().position(|&argument| argument == call)?;
        Some(callee.params().get(at)?.name()).filter(|name| *name != format!("arg{at}"))
    };
    if call.name().trim_end_matches(|c: char| c.is_ascii_digit()) == "call"
        || call.name().is_empty()
    {
        let name = call.users().into_iter().find_map(passed_to).or_else(|| call.callee_name());
        call.set_name(&name.unwrap_or_default());
    }
}

pub fn fix(draft: &Draft<'_>, entry: Val, sizes: &BTreeMap<String, i64>) -> Result<()> {
    let flow = Flow::of(entry);
    let insts = entry.insts().into_iter().filter(|inst| !flow.repeats(inst.block()));
    let mut candidates = Vec::new();
    for value in entry.params().into_iter().chain(insts).chain(draft.variables()) {
        if value.is_call() && value.ty().int_bits().is_some() {
            name_result(value);
        }
        let ty = match value.opcode() {
            Some(Opcode::LLVMAlloca) => value.allocated_type(),
            None if value.is_variable() => value.value_type(),
            _ => value.ty(),
        };
        if let (Some(bits), false) = (ty.int_bits(), value.name().is_empty()) {
            candidates.push((identifier(&value.name()), value, ty, bits));
        }
    }
    for (name, &size) in sizes {
        let Some(&(_, value, ty, bits)) = candidates.iter().find(|it| it.0 == identifier(name))
        else {
            let known: BTreeSet<_> = candidates.into_iter().map(|it| it.0).collect();
            let known = if known.is_empty() { vec!["none".into()] } else { Vec::from_iter(known) };
            return Err(Error::NoParameter { name: name.clone(), known });
        };
        if !(-(1i128 << (bits - 1))..1i128 << bits).contains(&size.into()) {
            return Err(Error::ParameterRange { name: name.clone(), bits, value: size });
        }
        let targets =
            if value.ty() == ty { vec![value] } else { first_reads(draft, entry, value, ty) };
        targets.into_iter().for_each(|target| target.replace_with(ty.integer(size)));
    }
    Ok(())
}

/// The loads that see a variable's first value. A write that may follow a read ends that value.
fn first_reads(draft: &Draft<'_>, entry: Val, variable: Val, ty: Ty) -> Vec<Val> {
    let Touches { reads, mut writes, .. } = Touches::of(draft, variable);
    let after_a_read = later(draft, entry, &reads);
    writes.retain(|write| reads.contains(write) || after_a_read.contains(write));
    let changed = later(draft, entry, &writes);
    let loads = variable.users().into_iter().filter(|user| user.is(Opcode::LLVMLoad));
    loads.filter(|load| load.ty() == ty && !changed.contains(load)).collect()
}

/// The instructions that may run after one of `starts`, within one call of `entry`.
fn later(draft: &Draft<'_>, entry: Val, starts: &FxHashSet<Val>) -> FxHashSet<Val> {
    if starts.is_empty() {
        return FxHashSet::default();
    }
    let calls = |user: &Val, function: Val| user.callee() == Some(function);
    // These may run from their start. One whose address is taken may do so at any time.
    let mut entered: Vec<Val> =
        draft.definitions().into_iter().filter(|&it| has_address_taken(it)).collect();

    // Control goes on behind each start, and behind each call that it may return to.
    let mut resumed: FxHashMap<Val, FxHashSet<Val>> = FxHashMap::default();
    let mut work = Vec::from_iter(starts.iter().copied());
    while let Some(inst) = work.pop() {
        let function = inst.block().function();
        if !resumed.contains_key(&function) {
            work.extend(function.users().into_iter().filter(|user| calls(user, function)));
            entered.extend(has_address_taken(function).then_some(entry));
        }
        resumed.entry(function).or_default().insert(inst);
    }
    let mut found: FxHashSet<Val> = FxHashSet::default();
    for (function, points) in resumed {
        let blocks = Flow::of(function).after(points.iter().map(|point| point.block()));
        for block in function.blocks() {
            let insts = block.insts();
            let point = insts.iter().position(|inst| points.contains(inst));
            let from =
                if blocks.contains(&block) { 0 } else { point.map_or(insts.len(), |at| at + 1) };
            found.extend(&insts[from..]);
        }
    }

    entered.extend(found.iter().filter_map(|inst| inst.callee()));
    let mut seen: FxHashSet<Val> = FxHashSet::default();
    while let Some(function) = entered.pop() {
        if seen.insert(function) {
            let insts = function.insts();
            entered.extend(insts.iter().filter_map(|inst| inst.callee()));
            found.extend(insts);
        }
    }
    found
}
