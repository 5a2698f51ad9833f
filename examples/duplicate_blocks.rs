//! Gives each block a twin that a hidden coin picks, and merges such twins: edits to the CFG.
//!
//! ```text
//! cargo build --example duplicate_blocks
//! opt -load-pass-plugin=target/debug/examples/libduplicate_blocks.so \
//!   -passes=duplicate-blocks,print,merge-blocks -S input.ll
//! ```

use std::collections::HashMap;

use passwright::prelude::*;

fn duplicate(f: &mut FunctionCx<'_>) -> anyhow::Result<()> {
    // LLVM finds a coroutine's suspension points by the shape of their blocks.
    if f.function().has_attribute("presplitcoroutine") {
        return Ok(());
    }
    let coin = f.add_global("coin", f.types().const_bool(false))?;
    for block in f.blocks() {
        let body: Vec<Inst<'_>> = std::iter::successors(block.first_ordinary(), |inst| inst.next())
            .filter(|inst| !inst.is_terminator() && !inst.is_debug_intrinsic())
            .collect();
        if body.is_empty() || body.iter().any(|i| !i.is_duplicable() || i.as_alloca().is_some()) {
            continue;
        }
        let toss = f.before(body[0]).load(coin.value_type(), coin)?;
        f.set_flag(toss, Flag::Volatile, true)?;
        let arms = f.if_else(toss, body[0])?;
        let heads = f.before(arms.then).clones_of(&body)?;
        let tails = f.before(arms.otherwise).clones_of(&body)?;
        // From the back, only the uses outside the body are left.
        for ((&inst, &head), &tail) in body.iter().zip(&heads).zip(&tails).rev() {
            if !inst.uses().is_empty() {
                let phi = f
                    .before(inst)
                    .phi(inst.ty(), &[(*head, head.block()), (*tail, tail.block())])?;
                f.replace_uses(inst, phi)?;
            }
            f.erase(inst)?;
        }
    }
    Ok(())
}

/// Whether two arms of one branch do the same, and hand the same values to the same block.
fn are_twins<'ir>(a: Block<'ir>, b: Block<'ir>) -> bool {
    let twin_of: HashMap<Value<'ir>, Value<'ir>> =
        a.insts().zip(b.insts()).map(|(x, y)| (*x, *y)).collect();
    let twin = |value: Value<'ir>| twin_of.get(&value).copied().unwrap_or(value);
    let [join] = a.successors()[..] else { return false };
    [a, b].iter().all(|arm| arm.users().len() == 1 && arm.phis().is_empty())
        && a.insts().zip(b.insts()).all(|(x, y)| {
            x.is_duplicable()
                && x.is_same_operation_as(y)
                && x.operands().map(twin).eq(y.operands())
        })
        && join.phis().iter().all(|phi| phi.value_from(a).map(twin) == phi.value_from(b))
}

fn merge(f: &mut FunctionCx<'_>) -> anyhow::Result<()> {
    for branch in f.insts().filter_map(Inst::as_branch) {
        let (block, [kept, twin]) = (branch.block(), &branch.successors()[..]) else { continue };
        if are_twins(*kept, *twin) {
            kept.insts().zip(twin.insts()).try_for_each(|(x, y)| f.combine(x, y))?;
            f.erase(branch)?;
            f.at_end(block).jump(*kept)?;
        }
    }
    f.erase_unreachable_blocks()?;
    Ok(())
}

passwright::plugin!("duplicate-blocks", |r| {
    r.function_pass("duplicate-blocks", || duplicate);
    r.function_pass("merge-blocks", || merge);
});
