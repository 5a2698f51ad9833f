//! Moves what a loop computes again and again to before the loop: a loop pass on MemorySSA.
//!
//! ```text
//! cargo build --example hoist
//! opt -load-pass-plugin=target/debug/examples/libhoist.so -passes='mem2reg,loop-mssa(hoist)' \
//!   -S input.ll
//! ```

use std::collections::HashSet;

use passwright::prelude::*;

fn hoist(l: &mut LoopCx<'_>) -> anyhow::Result<()> {
    let (loops, walker) = (l.get::<LoopInfo>()?, l.get::<MemorySsa>()?.walker());
    let Some(end) = loops.preheader(l.current()).and_then(Block::terminator) else { return Ok(()) };
    let (mut invariant, mut in_order) = (HashSet::new(), Vec::new());
    for inst in loops.blocks(l.current()).into_iter().flat_map(Block::insts) {
        let varies = |i| loops.contains(l.current(), Inst::block(i)) && !invariant.contains(&i);
        let clobber = || walker.clobber(inst).and_then(Clobber::access);
        if inst.is_speculatable()
            && inst.as_call().is_none()
            && !inst.operands().filter_map(Value::as_inst).any(varies)
            && !clobber().is_some_and(|access| loops.contains(l.current(), access.block()))
        {
            invariant.insert(inst);
            in_order.push(inst);
        }
    }
    // Each edit updates MemorySSA, and nothing is said about what the pass preserves.
    Ok(in_order.into_iter().try_for_each(|inst| l.hoist_before(inst, end))?)
}

passwright::plugin!("hoist", |r| {
    r.loop_pass("hoist", || hoist);
});
