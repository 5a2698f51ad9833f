//! What is known of loops without Polly: their last values, and how often they run at most.

use passwright::{Bound, FunctionView, anyhow::Result, prelude::*};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::copy::{self, Flow, Id, InspectValue, Library};

/// ScalarEvolution bounds nearly every loop by the range of its counter, which helps nobody.
const MAX_USEFUL_ESTIMATE: u64 = 1 << 30;
const MAX_ROUNDS: usize = 8;

/// Restates each current `PW_LOOP` bound as a call, which LLVM's passes keep in its loop.
pub fn mark_bounds(f: &mut FunctionCx<'_>) -> Result<()> {
    let (loops, mut bounded) = (f.get::<LoopInfo>()?, Vec::new());
    for of in loops.loops() {
        if let Some(Found::Current(Bound(most))) = f.find_fact::<Bound>(of)? {
            bounded.push((of.header(), loops.latches(of), most));
        }
    }
    for (header, latches, most) in bounded.into_iter().filter(|it| it.0.first_ordinary().is_some())
    {
        let word = f.types().i64();
        let marker = f.declare_function(copy::BOUND, f.types().void().function(&[word, word]))?;
        let mut b = f.at_start(header);
        let iteration = b.phi(word, &[])?;
        let next = b.add(iteration, word.const_int(1))?;
        b.call(marker, &[**iteration, *word.const_int(most)])?;
        for from in header.predecessors() {
            f.add_incoming(
                iteration,
                if latches.contains(&from) { *next } else { *word.zero() },
                from,
            )?;
        }
    }
    Ok(())
}

/// Computes what a loop leaves in its counters and pointers without the loop. A pointer that walks
/// through a whole nest then has a step in each loop.
pub fn settle_last_values<'ir>(f: &mut FunctionCx<'ir>) -> Result<()> {
    let mut tried: FxHashSet<Phi<'ir>> = FxHashSet::default();
    for _ in 0..MAX_ROUNDS {
        let mut settled: Vec<Phi<'ir>> = Vec::new();
        let values = f.expand(|f| {
            let (loops, evolution) = (f.get::<LoopInfo>()?, f.get::<ScalarEvolution>()?);
            let mut wanted = Vec::new();
            for of in loops.loops() {
                let [exit] = loops.exit_blocks(of)[..] else { continue };
                for phi in exit.phis().into_iter().filter(|phi| !tried.contains(phi)) {
                    let [(value, _)] = phi.incoming()[..] else { continue };
                    let last =
                        evolution.of(value).map(|it| evolution.at_scope(it, loops.parent(of)));
                    let last = last.filter(|&it| evolution.is_invariant(it, of) && is_safe(it));
                    if let Some(place) = last.zip(exit.first_ordinary()) {
                        settled.push(phi);
                        wanted.push(place);
                    }
                }
            }
            Ok(wanted)
        });
        tried.extend(&settled);
        let Some(values) = values.ok().filter(|values| !values.is_empty()) else { break };
        for (&phi, value) in settled.iter().zip(values).filter(|(phi, value)| ****phi != *value) {
            f.replace_uses(phi, value)?;
        }
    }
    Ok(())
}

/// Whether computing this cannot divide by zero, and keeps it affine.
fn is_safe(scev: Scev<'_, '_>) -> bool {
    scev.parts().into_iter().all(|part| match part.kind() {
        ScevKind::UDiv(_, by) => by.as_int().is_some_and(|by| by > 0),
        ScevKind::Polynomial(..) | ScevKind::SequentialUMin(_) | ScevKind::Other => false,
        _ => true,
    })
}

/// For each block, how often it runs at most for one entry into each loop around it, outermost first.
pub fn limits<'ir>(f: &FunctionView<'ir>, flow: &Flow) -> Result<FxHashMap<Id, Vec<Option<u128>>>> {
    let (loops, evolution) = (f.get::<LoopInfo>()?, f.get::<ScalarEvolution>()?);
    let mut limits: FxHashMap<Id, Vec<Option<u128>>> = FxHashMap::default();
    if !flow.is_reducible() {
        return Ok(limits);
    }
    limits.extend(f.blocks().into_iter().map(|block| (block.into(), Vec::new())));
    let mut nest = loops.loops();
    nest.sort_by_key(|&of| loops.depth(of));
    for of in nest {
        let (header, blocks) = (of.header(), loops.blocks(of));
        let stated = |inst: Inst<'ir>| {
            let counter = inst
                .direct_callee()
                .filter(|it| it.name() == copy::BOUND)
                .and(inst.input(0).as_inst()?.as_phi())?;
            // A loop that was merged with another has a counter that starts again within it.
            let steps = |(value, from): (Value<'ir>, Block<'ir>)| {
                !loops.contains(of, from) || value.is(Opcode::Add) && value.input(0) == **counter
            };
            let is_own = counter.block() == header && counter.incoming().into_iter().all(steps);
            inst.input(1).as_uint().filter(|_| is_own)
        };
        let estimate = evolution
            .backedge_count(of, Count::ConstantMax)
            .and_then(|it| u64::try_from(it.as_int()?).ok());
        let estimate = estimate.filter(|&it| it < MAX_USEFUL_ESTIMATE).map(u128::from);
        let calls =
            header.insts().filter(|it| it.as_call().is_some_and(|it| it.arguments().len() == 2));
        let back_edges = calls.filter_map(stated).chain(estimate).min();

        // Only a block from which the loop can be left runs once more than the back edges.
        let may_end = |block: &Block<'ir>| {
            let mut calls = block.insts().filter_map(Inst::as_call);
            calls.any(|call| !Library::of_call(**call).is_some_and(Library::returns))
        };
        let mut pending =
            [loops.exiting_blocks(of), blocks.iter().copied().filter(may_end).collect()].concat();
        let mut last: FxHashSet<Block<'ir>> = FxHashSet::default();
        while let Some(block) = pending.pop() {
            if last.insert(block) && block != header {
                pending.extend(block.predecessors());
            }
        }
        for block in blocks {
            let limit = back_edges.map(|it| it + u128::from(last.contains(&block)));
            limits.entry(block.into()).or_default().push(limit);
        }
    }
    Ok(limits)
}
