//! Random transformations of a real program, which must go on printing the same.

use anyhow::Result;
use fastrand::Rng;
use passwright::{Error, prelude::*};

use crate::{books, harness::*, support::*};

const PROGRAM: &str = r#"#include <passwright.h>
extern "C" int printf(const char *, ...);
struct Noisy { int n; ~Noisy() { printf("~%d ", n); } };
static int checked(int n) { if (n % 7 == 6) throw n; return n * 3; }
static int steps(int n, int limit) {
  int count = 0;
  PW_LOOP(bound, 111) for (; n != 1 && count < limit; count++) n = n % 2 ? 3 * n + 1 : n / 2;
  return count;
}
static int guarded(int n) { Noisy noisy{n}; return checked(n) + steps(n + 1, 20); }
static int pick(int n) {
  int cells[n + 1], a = 1, b = 2;
  PW_LOOP(bound, 9) for (int i = 0; i <= n; i++) { int t = a; a = b; b = t; cells[i] = a; }
  switch (n) { case 1: case 2: a++; case 5: b += cells[n]; break; default: return a; }
  return a * b;
}
int main() {
  int total = 0;
  PW_LOOP(bound, 9) for (int i = 0; i < 9; i++)
    try { total += guarded(i) + pick(i); } catch (...) { total = -total; }
  printf("%d %d\n", total, steps(27, 999));
}"#;

/// Says which transformation it has made.
fn transform<'ir>(m: &mut ModuleEditor<'ir>, rng: &mut Rng) -> Result<u8> {
    let function = rng.choice(m.module().definitions()).unwrap();
    let block = rng.choice(function.blocks()).unwrap();
    let loops = m.get_for::<LoopInfo>(function)?;
    let of = loops.loop_for(block);
    let region = of.filter(|_| rng.bool()).map_or(vec![block], |of| loops.blocks(of));
    let calls = function.insts().filter_map(Inst::as_call);
    let calls = calls.filter(|call| call.called_function().is_some_and(|f| !f.is_declaration()));
    let (call, coin) = (rng.choice(Vec::from_iter(calls)), m.types().const_bool(rng.bool()));
    let kind = rng.u8(..13);
    match (kind, call, of) {
        (0, Some(call), _) => _ = m.inline_call(call)?,
        (1, ..) => _ = m.extract_blocks(&region, "part")?,
        (2, ..) => _ = m.change_signature(function, &SignatureChange::new().with(coin))?,
        (3, ..) => _ = m.function(function, |f| Ok(f.demote_all_to_stack()?))?,
        (4, ..) => {
            let slots = function.insts().filter_map(Inst::as_alloca);
            let slots = Vec::from_iter(slots.filter(|slot| slot.is_promotable()));
            m.function(function, |f| Ok(f.promote_to_registers(&slots)?))?
        }
        (5, ..) => {
            let mut from = region[0].predecessors();
            from.retain(|from| !region.contains(from) && rng.bool());
            m.function(function, |f| Ok(f.clone_blocks(&region, &from)?))?;
        }
        (6, _, Some(of)) => _ = m.function(function, |f| Ok(f.clone_loop(of, coin)?))?,
        (8, ..) => _ = m.function(function, |f| Ok(f.every_exit()?))?,
        (9, ..) => {
            let (mut order, i64) =
                (Vec::from_iter(0..function.arguments().len() as u32), m.types().i64());
            rng.shuffle(&mut order);
            let change = SignatureChange::new().in_order(&order);
            m.change_signature(
                function,
                &if rng.bool() { change.with_result(coin) } else { change.returning(i64) },
            )?;
        }
        (10, Some(call), _) => {
            m.function(function, |f| {
                Ok(f.replace_call(call, call.called_function().unwrap(), &call.arguments())?)
            })?;
        }
        (11, ..) => {
            let end = block.terminator().unwrap();
            m.function(function, |f| Ok(f.replace_terminator(end).clone_of(end)?))?;
        }
        (12, Some(call), _) if !call.is_must_tail_call() => {
            m.function(function, |f| Ok(f.after(call).freeze(coin)?))?;
        }
        _ => return m.function(function, |f| Ok(f.split_critical_edges().map(|_| 7)?)),
    }
    Ok(kind)
}

#[test]
fn transformations_leave_a_valid_program_that_prints_the_same() {
    let inputs = ["-g", "-g0"]
        .map(|debug| compile(PROGRAM, &["-xc++", debug, &format!("-I{ROOT}/include")]));
    let run = |module: &passwright::testing::TestModule| {
        let scratch = Scratch::new();
        let input = scratch.write("in.bc", module.bitcode().unwrap());
        tool("clang++").arg("-w").arg(input).arg("-o").arg(scratch.path("run")).ok();
        tool("timeout").arg("5").arg(scratch.path("run")).ok().stdout
    };
    let expected = run(&load(&inputs[1], |_| {}));
    for seed in seeds().take(number("PW_TRANSFORMS", 12)) {
        let mut module = load(&inputs[seed as usize % 2], move |r| {
            r.module_pass("random", move || {
                move |m: &mut ModuleCx<'_>| {
                    let mut rng = Rng::with_seed(seed);
                    // Most edits of a pass share a scope, but the books open only between scopes.
                    for count in [1, 1, 1, 1, 1, 1, 1, 1, 2, 50] {
                        books::open(m)?;
                        m.edit(|m| {
                            for _ in 0..count {
                                match transform(m, &mut rng) {
                                    Ok(kind) => log(kind),
                                    Err(e)
                                        if matches!(e.downcast_ref(), Some(Error::Edit { .. })) => {
                                    }
                                    Err(error) => return Err(error),
                                }
                            }
                            Ok(())
                        })?;
                        books::check(m)?;
                    }
                    Ok(())
                }
            });
        });
        eprintln!("seed {seed}");
        let first = if seed % 4 < 2 { "function(sroa)," } else { "" };
        let tracking = if seed % 8 < 4 { "function(declare-to-assign)," } else { "" };
        module
            .run(&format!("pw-source,{tracking}{first}pw-origin,random,pw-check-bounds,verify"))
            .unwrap();
        assert_eq!(run(&module), expected, "seed {seed}");
    }
    let kinds = std::collections::BTreeSet::from_iter(logged());
    assert_eq!(kinds.len(), 13, "only these were made: {kinds:?}");
}
