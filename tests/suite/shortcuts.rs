//! The shortcuts that make printing and asking for analyses cheap give the same answers as LLVM.

use anyhow::Result;
use fastrand::Rng;
use passwright::prelude::*;

use crate::{harness::*, support::*};

const SOURCE: &str = "int g(int);
    int f(int n, int *p) {
      int sum = 0;
      for (int i = 0; i < n; i++)
        switch (p[i]) { case 1: sum += g(i); break; case 7: sum *= 3; default: p[i] = sum ^ n; }
      return sum + 1;
    }";

fn parts<'ir>(f: &FunctionView<'ir>) -> Vec<Value<'ir>> {
    f.blocks().into_iter().map(Value::from).chain(f.insts().map(Value::from)).collect()
}

#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Mark(u32);

impl Fact for Mark {
    const NAME: &str = "mark";
}

#[test]
fn a_part_prints_the_same_alone_and_among_all_others() {
    for flags in [&["-g"][..], &["-fdiscard-value-names"]] {
        on_functions(compile(SOURCE, flags), |f| {
            for round in 0..3 {
                let (together, whole): (Vec<String>, _) =
                    (parts(f).iter().map(Value::to_string).collect(), f.function().to_string());
                for inst in f.insts().filter(|inst| !inst.ty().is_void()) {
                    assert_has(inst, &format!("  {inst:?} = "));
                }
                for (part, text) in parts(f).into_iter().zip(together) {
                    // An edit empties the cache, so LLVM prints the next part by itself.
                    f.remove_fact::<Mark>(f.function())?;
                    assert_eq!(part.to_string(), text);
                    assert_has(&whole, &text);
                }
                let (first, zero) = (f.insts().next().unwrap(), f.types().i32().zero());
                parts(f).iter().for_each(|part| _ = format!("{part} {part:?}"));
                match round {
                    0 => _ = f.before(first).freeze(zero)?,
                    _ => f.set_fact(first, Mark(round))?,
                }
            }
            Ok(())
        })
        .unwrap();
    }
}

/// Makes one well-typed edit, which may well break dominance or misplace a phi.
fn edit(f: &mut FunctionCx<'_>, rng: &mut Rng) -> Result<()> {
    let all: Vec<Inst<'_>> = f.insts().collect();
    let ints: Vec<Inst<'_>> = all.iter().copied().filter(|i| i.ty() == f.types().i32()).collect();
    let [a, b] = [(); 2].map(|()| ints[rng.usize(..ints.len())]);
    let place = all[rng.usize(..all.len())];
    // Some of these are refused, which is as good an outcome.
    _ = match rng.u8(..9) {
        0 => f.before(place).add(a, b).map(drop),
        1 => f.after(a).clone_of(a).map(drop),
        2 => f.move_before(a, place),
        3 => f.replace_uses(a, b),
        4 => f.set_operand(place.slot(0), a),
        5 => f.split_block(place).map(drop),
        6 => f
            .after(a)
            .icmp(IntPredicate::Eq, a, a)
            .and_then(|test| f.if_then(test, place))
            .map(drop),
        7 => f.before(place).phi(a.ty(), &[(*a, b.block())]).map(drop),
        _ => a.as_phi().map_or(Ok(()), |phi| f.add_incoming(phi, b, place.block())),
    };
    Ok(())
}

#[test]
fn an_analysis_after_an_edit_is_refused_exactly_if_the_verifier_would_object() {
    let mut prepared = load(compile(SOURCE, &[]), |_| {});
    prepared.run("function(mem2reg)").unwrap();
    for seed in seeds().take(number("PW_EDITS", 40) * 10) {
        _ = on_functions(prepared.bitcode().unwrap(), move |f| {
            let rng = &mut Rng::with_seed(seed);
            f.split_block(f.insts().next().unwrap())?;
            loop {
                let is_valid = f.module().with_copy(|_| Ok(())).is_ok();
                log(format!("{is_valid} {}", f.get::<ScalarEvolution>().is_ok()));
                anyhow::ensure!(is_valid);
                edit(f, rng)?;
            }
        });
        let answers = logged();
        let (last, earlier) = answers.split_last().unwrap();
        assert!(
            last == "false false" && earlier.iter().all(|pair| pair == "true true"),
            "seed {seed}: {answers:?}"
        );
    }
}

#[test]
fn the_verifiers_message_shows_the_function() {
    let ir = "define i8 @f(i8 %x) {\n  %sum = add i8 %x, 1\n  ret i8 %sum\n}";
    let outcome = on_functions(ir, |f| Ok(f.erase(f.insts().last().unwrap())?));
    assert_fails(outcome, "define i8 @f(i8 %x) {\n  %sum = add i8 %x, 1\n}");
}
