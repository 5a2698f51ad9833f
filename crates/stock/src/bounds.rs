//! `pw-check-bounds`: makes the program stop when a loop exceeds its bound.

use std::collections::HashSet;

use anyhow::Result;
use passwright::{Bound, BoundSource, InnerBound, prelude::*};

/// What LLVM may have inferred of a function, and what a check that prints and aborts makes untrue.
const NO_LONGER_TRUE: [&str; 5] = ["memory", "willreturn", "nosync", "nofree", "speculatable"];

struct Checked<'ir> {
    of: Loop<'ir>,
    back_edges: u64,
    /// The terminators that lead into the loop. They stay the same when another check splits a block.
    entrances: Vec<Inst<'ir>>,
}

impl<'ir> Checked<'ir> {
    fn new(of: Loop<'ir>, back_edges: u64, blocks: &[Block<'ir>]) -> Self {
        let mut seen: HashSet<Block<'ir>> = blocks.iter().copied().collect();
        let outside = blocks.iter().flat_map(|it| it.predecessors()).filter(|&it| seen.insert(it));
        Self { of, back_edges, entrances: outside.filter_map(Block::terminator).collect() }
    }
}

pub(super) fn check(f: &mut FunctionCx<'_>) -> Result<()> {
    let loops = f.get::<LoopInfo>()?;
    let mut checked: Vec<Checked<'_>> = Vec::new();
    for of in loops.loops() {
        let (bound, inner) = (f.find_fact::<Bound>(of)?, f.find_fact::<InnerBound>(of)?);
        if let Some(Found::Current(Bound(most))) = bound {
            checked.push(Checked::new(of, most, &loops.blocks(of)));
        }
        if let Some(Found::Current(inner)) = &inner {
            checked.push(Checked::new(of, inner.back_edges, &inner.blocks(of)));
        }
        let is_stale =
            matches!(bound, Some(Found::Stale(_))) || matches!(inner, Some(Found::Stale(_)));
        if let Some(end) = of.header().terminator().filter(|_| is_stale) {
            // Where the instruction has a source line, the host names the place itself.
            let has_line = end.location().is_some_and(|at| at.line > 0);
            let place = if has_line { String::new() } else { place(f, of)? + ": " };
            f.warn(end, format_args!("{place}the loop's bound is stale, so it is not checked"))
        }
    }
    if checked.is_empty() {
        return Ok(());
    }
    let places: Vec<String> = checked.iter().map(|it| place(f, it.of)).collect::<Result<_>>()?;
    f.only_instruments();
    let mut counters: Vec<Alloca<'_>> = Vec::new();
    for (each, place) in checked.iter().zip(places) {
        counters.extend(instrument(f, each, &place)?);
    }
    f.promote_to_registers(&counters)?;
    let function = f.function();
    let remove = |name: &&str| f.remove_attribute(function, AttributePlace::Function, name);
    Ok(NO_LONGER_TRUE.iter().try_for_each(remove)?)
}

fn place<'ir>(f: &FunctionCx<'ir>, of: Loop<'ir>) -> Result<String> {
    let stated = f.fact::<BoundSource>(of)?.map(|at| (at.file, at.line));
    let located = || of.header().insts().find_map(Inst::location).map(|at| (at.file, at.line));
    Ok(stated
        .or_else(located)
        .map_or_else(|| format!("function {}", f.name()), |(file, line)| format!("{file}:{line}")))
}

/// Returns the variable that counts the back edges.
fn instrument<'ir>(
    f: &mut FunctionCx<'ir>,
    Checked { of, back_edges, entrances }: &Checked<'ir>,
    place: &str,
) -> Result<Option<Alloca<'ir>>> {
    let (t, header) = (f.types(), of.header());
    let Some(first) = header.first_ordinary() else { return Ok(None) };
    let message =
        format!("{place}: a loop in {} exceeded its bound of {back_edges} back edges\n", f.name());

    let counter = f.at_entry().alloca(t.i64())?;
    for &end in entrances {
        f.before(end).store(t.i64().zero(), counter)?;
    }
    let mut b = f.before(first);
    let taken = b.load(t.i64(), counter)?;
    let next = b.add(taken, t.i64().const_int(1))?;
    b.store(next, counter)?;
    let exceeded = b.icmp(IntPredicate::Ugt, taken, t.i64().const_int(*back_edges))?;

    let print = f.declare_function("dprintf", t.i32().variadic_function(&[t.i32(), t.ptr()]))?;
    let abort = f.declare_function("abort", t.void().function(&[]))?;
    let (format, message) = (f.add_string("%s")?, f.add_string(message)?);
    let end = f.if_then(exceeded, first)?;
    let stop = end.block();
    f.erase(end)?;
    let mut b = f.at_end(stop);
    b.call(print, &[*t.i32().const_int(2), format.into(), message.into()])?;
    b.call(abort, &[])?;
    b.unreachable()?;
    Ok(counter.as_alloca())
}
