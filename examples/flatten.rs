//! Control-flow flattening: each branch goes through one `switch`, which hides the function's shape.
//!
//! ```text
//! clang -O2 -fpass-plugin="$(./x build flatten)" input.c
//! ```
#![forbid(unsafe_code)]

use std::collections::{HashMap, hash_map::Entry};

use passwright::prelude::*;

fn flatten(f: &mut FunctionCx<'_>) -> anyhow::Result<()> {
    // An `invoke` goes on directly, as a call does, and a computed jump must reach its target.
    let is_branch = |end: &Inst<'_>| matches!(end.opcode(), Opcode::Br | Opcode::Switch);
    // A token cannot live on the stack, so a function with Windows exceptions stays as it is.
    let has_token = f.insts().any(|inst| inst.ty().kind() == TypeKind::Token);
    if has_token || !f.insts().any(|inst| is_branch(&inst)) || f.demote_all_to_stack().is_err() {
        return Ok(());
    }

    let ends: Vec<Inst<'_>> = f.insts().filter(is_branch).collect();
    let i32 = f.types().i32();
    let state = f.at_entry().alloca(i32)?;
    let dispatch = f.add_block("dispatch")?;
    let mut cases: Vec<(Constant<'_>, Block<'_>)> = Vec::new();
    let mut routes: HashMap<Block<'_>, Block<'_>> = HashMap::new();
    for end in ends {
        for (to, index) in end.successors().into_iter().zip(0..) {
            if let Entry::Vacant(vacant) = routes.entry(to) {
                let number = i32.const_int((cases.len() as u32).wrapping_mul(0x9e37_79b1));
                let route = *vacant.insert(f.add_block("route")?);
                f.at_end(route).store(number, state)?;
                f.at_end(route).jump(dispatch)?;
                cases.push((number, to));
            }
            f.set_successor(end, index, routes[&to])?;
        }
    }
    // If the load were not volatile, the optimizer would thread the jumps again.
    let next = f.at_end(dispatch).load(i32, state)?;
    f.set_flag(next, Flag::Volatile, true)?;
    f.at_end(dispatch).switch(next, cases[0].1, &cases[1..])?;
    Ok(())
}

passwright::plugin!("flatten", |r| {
    r.function_pass("flatten", || flatten).at(Point::OptimizerLast);
});
