//! `pw-check-bounds`: makes the program stop when a loop exceeds its bound.

use anyhow::Result;

use passwright::{Bound, BoundSource, prelude::*};

/// What LLVM may have inferred of a function, and what a check that prints and aborts makes untrue.
const NO_LONGER_TRUE: [&str; 5] = ["memory", "willreturn", "nosync", "nofree", "speculatable"];

struct Checked<'ir> {
    of: Loop<'ir>,
    bound: Bound,
    /// These are the terminators of the latches, which stay the same when another check splits a block.
    latches: Vec<Inst<'ir>>,
}

pub(super) fn check(f: &mut FunctionCx<'_>) -> Result<()> {
    let loops = f.get::<LoopInfo>()?;
    let mut checked: Vec<Checked<'_>> = Vec::new();
    for of in loops.loops() {
        match (f.find_fact::<Bound>(of)?, of.header().terminator()) {
            (Some(Found::Current(bound)), _) => {
                let latches = loops.latches(of).into_iter().filter_map(Block::terminator).collect();
                checked.push(Checked { of, bound, latches });
            }
            (Some(_), Some(end)) => {
                // Where the instruction has a source line, the host names the place itself.
                let has_line = end.location().is_some_and(|at| at.line > 0);
                let place = if has_line { String::new() } else { place(f, of)? + ": " };
                f.warn(end, format_args!("{place}the loop's bound is stale, so it is not checked"))
            }
            _ => {}
        }
    }
    if checked.is_empty() {
        return Ok(());
    }
    f.only_instruments();
    checked.iter().try_for_each(|each| instrument(f, each))?;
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

fn instrument<'ir>(
    f: &mut FunctionCx<'ir>,
    Checked { of, bound, latches }: &Checked<'ir>,
) -> Result<()> {
    let (t, header) = (f.types(), of.header());
    let Some(first) = header.first_ordinary() else { return Ok(()) };
    let message = format!(
        "{}: a loop in {} exceeded its bound of {} back edges\n",
        place(f, *of)?,
        f.name(),
        bound.0
    );

    let mut b = f.before(first);
    let taken = b.phi(t.i64(), &[])?;
    let next = b.add(taken, t.i64().const_int(1))?;
    let exceeded = b.icmp(IntPredicate::Ugt, taken, t.i64().const_int(bound.0))?;
    for from in header.predecessors() {
        let is_back_edge = from.terminator().is_some_and(|end| latches.contains(&end));
        f.add_incoming(taken, if is_back_edge { *next } else { *t.i64().zero() }, from)?;
    }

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
    Ok(())
}
