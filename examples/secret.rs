//! Warns of branches and addresses that depend on a secret, in the code as it was optimized.
//!
//! ```text
//! cargo build --example secret
//! clang -O3 -g -Iinclude -fpass-plugin=target/debug/examples/libsecret.so -c crypto.c
//! ```
//!
//! Mark a parameter, variable or field with `PW_FACT(secret)`. Source that has no such branch may
//! still get one from the optimizer, which is why this looks last. It follows values within one
//! function, and not through memory. It is a lesson in facts: to check real code, use
//! `passwright report secrets`, which `docs/secrets.md` describes.

use std::collections::HashSet;

use passwright::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Secret;

impl Fact for Secret {
    const NAME: &str = "secret";
    const DESCRIBES_VALUE: bool = true;
}

fn check(f: &mut FunctionCx<'_>) -> anyhow::Result<()> {
    // A derived label is on code that serves a secret, such as its address. That is no secret,
    // and neither is the address of a secret variable.
    let mut work: Vec<Value<'_>> = Vec::new();
    for inst in f.insts().filter(|inst| inst.as_alloca().is_none()) {
        if let Some(Found::Current(Secret)) = f.find_fact(inst)? {
            work.push(*inst);
        }
    }
    for argument in f.function().arguments() {
        work.extend(f.fact::<Secret>(argument)?.map(|_| *argument));
    }

    let mut tainted: HashSet<Value<'_>> = HashSet::new();
    while let Some(value) = work.pop() {
        if tainted.insert(value) {
            work.extend(value.users());
        }
    }

    for inst in f.insts() {
        let condition = inst
            .as_branch()
            .and_then(Branch::condition)
            .or(inst.as_switch().map(Switch::condition));
        if condition.is_some_and(|condition| tainted.contains(&condition)) {
            f.warn(inst, "this branch depends on a secret");
        }
        if inst.address().is_some_and(|address| tainted.contains(&address)) {
            f.warn(inst, "this address depends on a secret");
        }
    }
    Ok(())
}

passwright::plugin!("secret", |r| {
    r.fact::<Secret>();
    r.function_pass("check-secrets", || check).at(Point::OptimizerLast);
});
