//! Puts in the values that the user gave to unknown sizes.

use std::collections::{BTreeMap, BTreeSet};

use passwright::{anyhow::Result, prelude::*};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{pointers::has_address_taken, touches::Touches};
use crate::{
    copy::{self, Flow, InspectType, InspectValue},
    error::Error,
    isl::identifier,
};

/// Names the result of a call after the parameter that it is passed to, or else after the callee.
fn name_result<'ir>(f: &mut FunctionCx<'ir>, call: Call<'ir>) -> Result<()> {
    let passed_to = |user: Value<'ir>| {
        let callee = user.direct_callee().filter(|callee| !callee.is_declaration())?;
        let at = user.call()?.arguments().iter().position(|&argument| argument == **call)?;
        Some(callee.arguments().get(at)?.name()).filter(|name| *name != format!("arg{at}"))
    };
    let name = call.name();
    if name.is_empty() || name.trim_end_matches(|c: char| c.is_ascii_digit()) == "call" {
        let of_callee = || call.direct_callee().map(|callee| callee.name());
        let name = call.users().into_iter().find_map(passed_to).or_else(of_callee);
        f.set_name(call, name.unwrap_or_default())?;
    }
    Ok(())
}

/// The names that the debug info has for the values of a function.
pub fn variables(function: Function<'_>) -> FxHashSet<String> {
    function.insts().flat_map(|inst| inst.variables_holding()).map(|it| it.name()).collect()
}

/// Whether the user knows a value by its name. clang and LLVM make up the others.
fn has_source_name(value: Value<'_>, variables: &FxHashSet<String>) -> bool {
    if let Some(global) = value.as_global() {
        return global.linkage() != Linkage::Private;
    }
    let is_computed =
        value.as_inst().is_some() && !value.is(Opcode::Alloca) && value.call().is_none();
    if is_computed { variables.contains(&value.name()) } else { !value.name().contains('.') }
}

pub fn fix<'ir>(
    m: &mut ModuleEditor<'ir>,
    entry: Function<'ir>,
    variables: &FxHashSet<String>,
    sizes: &BTreeMap<String, i64>,
) -> Result<()> {
    let flow = Flow::of(entry);
    let arguments = entry.arguments().into_iter().map(Value::from);
    let insts = entry.insts().filter(|inst| !flow.repeats(inst.block())).map(Value::from);
    let mut candidates: Vec<(String, Value<'ir>, Type<'ir>, u32)> = Vec::new();
    for value in arguments.chain(insts).chain(m.module().globals().into_iter().map(Value::from)) {
        if let Some(call) = value.call().filter(|call| call.ty().machine_bits().is_some()) {
            m.function(entry, |f| name_result(f, call))?;
        }
        let ty = match (value.as_inst().and_then(Inst::as_alloca), value.as_global()) {
            (Some(alloca), _) => alloca.allocated_type(),
            (_, Some(global)) => global.value_type(),
            _ => value.ty(),
        };
        if let (Some(bits), false) = (ty.machine_bits(), value.name().is_empty()) {
            candidates.push((identifier(&value.name()), value, ty, bits));
        }
    }
    for (name, &size) in sizes {
        let gives_pointer =
            |it: &Function<'ir>| it.is_declaration() && it.return_type().is_pointer();
        if let Some(function) =
            m.module().function(name).filter(gives_pointer).filter(|_| size == 0)
        {
            for call in
                function.users().into_iter().filter(|it| it.direct_callee() == Some(function))
            {
                copy::replace_uses(m, call, *call.ty().zero())?;
            }
            continue;
        }
        let Some(&(_, value, ty, bits)) = candidates.iter().find(|it| it.0 == identifier(name))
        else {
            candidates.retain(|it| has_source_name(it.1, variables));
            let known: BTreeSet<_> = candidates.into_iter().map(|it| it.0).collect();
            let known = if known.is_empty() { vec!["none".into()] } else { Vec::from_iter(known) };
            return Err(Error::NoParameter { name: name.clone(), known }.into());
        };
        if !(-(1i128 << (bits - 1))..1i128 << bits).contains(&size.into()) {
            return Err(Error::ParameterRange { name: name.clone(), bits, value: size }.into());
        }
        let targets = if value.ty() == ty { vec![value] } else { first_reads(entry, value, ty) };
        targets.into_iter().try_for_each(|it| copy::replace_uses(m, it, *ty.const_int(size)))?;
    }
    Ok(())
}

/// The loads that see a variable's first value. A write that may follow a read ends that value.
fn first_reads<'ir>(entry: Function<'ir>, variable: Value<'ir>, ty: Type<'ir>) -> Vec<Value<'ir>> {
    let Touches { reads, mut writes, .. } = Touches::of(entry.module(), variable);
    let after_a_read = later(entry, &reads);
    writes.retain(|write| reads.contains(write) || after_a_read.contains(write));
    let changed = later(entry, &writes);
    let loads = variable.uses().into_iter().filter_map(|slot| slot.inst.as_load());
    loads.filter(|load| load.ty() == ty && !changed.contains(load)).map(Value::from).collect()
}

/// The instructions that may run after one of `starts`, within one call of `entry`.
fn later<'ir>(entry: Function<'ir>, starts: &FxHashSet<Inst<'ir>>) -> FxHashSet<Inst<'ir>> {
    if starts.is_empty() {
        return FxHashSet::default();
    }
    // These may run from their start. One whose address is taken may do so at any time.
    let mut entered: Vec<Function<'ir>> =
        entry.module().definitions().into_iter().filter(|&it| has_address_taken(it)).collect();

    // Control goes on behind each start, and behind each call that it may return to.
    let mut resumed: FxHashMap<Function<'ir>, FxHashSet<Inst<'ir>>> = FxHashMap::default();
    let mut work = Vec::from_iter(starts.iter().copied());
    while let Some(inst) = work.pop() {
        let function = inst.function();
        if !resumed.contains_key(&function) {
            let users = function.uses().into_iter().map(|slot| slot.inst);
            work.extend(users.filter(|user| user.direct_callee() == Some(function)));
            entered.extend(has_address_taken(function).then_some(entry));
        }
        resumed.entry(function).or_default().insert(inst);
    }
    let mut found: FxHashSet<Inst<'ir>> = FxHashSet::default();
    for (function, points) in resumed {
        let blocks = Flow::of(function).after(points.iter().map(|point| point.block().into()));
        for block in function.blocks() {
            let insts = Vec::from_iter(block.insts());
            let point = insts.iter().position(|inst| points.contains(inst));
            let from = if blocks.contains(&block.into()) {
                0
            } else {
                point.map_or(insts.len(), |at| at + 1)
            };
            found.extend(&insts[from..]);
        }
    }

    entered.extend(found.iter().filter_map(|inst| inst.direct_callee()));
    let mut seen: FxHashSet<Function<'ir>> = FxHashSet::default();
    while let Some(function) = entered.pop() {
        if seen.insert(function) {
            entered.extend(function.insts().filter_map(|inst| inst.direct_callee()));
            found.extend(function.insts());
        }
    }
    found
}
