//! Labels and transient state, as a pass sets and finds them.

use std::cell::Cell;

use passwright::prelude::*;
use serde::{Deserialize, Serialize};

use super::{SAMPLE, carriers};
use crate::{harness::*, support::*};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Level(u32);

impl Fact for Level {
    const NAME: &str = "level";

    fn merge(self, other: Self) -> Option<Self> {
        Some(Self(self.0.max(other.0)))
    }
}

const TWINS: &str = r#"
define i32 @f(ptr %p) {
  %a = load i32, ptr %p, !pw.level !{i32 1, !"label", i64 1}
  %b = load i32, ptr %p, !pw.level !{i32 1, !"label", i64 5}
  %c = mul i32 %a, %b
  ret i32 %c
}"#;

#[test]
fn each_carrier_has_its_own_fact_to_update_and_remove() {
    let pass = |m: &mut ModuleCx<'_>| {
        m.edit(|m| {
            let all = carriers(m);
            for (&carrier, number) in all.iter().zip(0..) {
                m.update_fact(carrier, |old: Option<Level>| old.unwrap_or(Level(number)))?;
                m.update_fact(carrier, |old: Option<Level>| Level(old.unwrap().0 + 100))?;
            }
            for (&carrier, number) in all.iter().zip(100..) {
                assert_eq!(m.fact(carrier)?, Some(Level(number)), "{carrier}");
                m.remove_fact::<Level>(carrier)?;
                assert_eq!(m.fact::<Level>(carrier)?, None);
            }
            Ok(())
        })
    };
    assert!(!on_module(SAMPLE, pass).unwrap().to_string().contains("pw."));
}

#[test]
fn labels_merge_by_their_type_or_else_the_survivors_stays() {
    let merged = |register: fn(&mut Registry)| {
        let mut module = load(TWINS, register);
        module.run("early-cse").unwrap();
        module.read(|m| Ok(m.fact(m.module().definitions()[0].insts().next().unwrap())?)).unwrap()
    };
    assert_eq!(merged(|r| r.fact::<Level>()), Some(Level(5)));
    assert_eq!(merged(|_| {}), Some(Level(1)));
}

#[test]
fn a_replacement_inherits_labels() {
    let pass = |f: &mut FunctionCx<'_>| {
        let (a, c) = (named(f, "a"), named(f, "c"));
        f.set_fact(c, Level(8))?;
        f.set_transient(c, "state")?;
        let sum = f.before(c).add(a, a)?;
        f.replace(c, sum)?;
        let sum = named(f, "c");
        assert_eq!((sum.opcode(), f.fact(sum)?), (Opcode::Add, Some(Level(8))));
        assert_eq!(f.transient::<&str>(sum).as_deref(), Some(&"state"));
        Ok(())
    };
    on_functions(TWINS, pass).unwrap();
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct WideLevel(u64);

impl Fact for WideLevel {
    const NAME: &str = Level::NAME;
}

#[test]
fn any_order_of_reads_writes_and_edits_sees_the_last_value() {
    for seed in seeds().take(50) {
        let pass = move |f: &mut FunctionCx<'_>| {
            let (mut rng, mut expected) = (fastrand::Rng::with_seed(seed), [None; 2]);
            let block = named(f, "c").block();
            for value in 0..100 {
                let (which, inst) = (rng.usize(..2), named(f, "c"));
                let carrier: passwright::fact::Carrier = [inst.into(), block.into()][which];
                let known = &mut expected[which];
                match rng.u8(..9) {
                    0 => f.set_fact(carrier, Level(*known.insert(value)))?,
                    1 => f.set_fact(carrier, WideLevel((*known.insert(value)).into()))?,
                    2 => *known = f.remove_fact::<Level>(carrier).map(|_| None)?,
                    3 => {
                        let sum = f
                            .before(inst)
                            .add(inst.operand(0).unwrap(), inst.operand(1).unwrap())?;
                        f.replace(inst, sum)?
                    }
                    4 => {
                        f.erase(block.terminator().unwrap())?;
                        assert_eq!(f.fact(block)?, expected[1].map(Level), "seed {seed}");
                        f.at_end(block).unreachable()?;
                    }
                    5 => assert_eq!(
                        f.fact(carrier)?,
                        known.map(|n| WideLevel(n.into())),
                        "seed {seed}"
                    ),
                    6 => assert_eq!(f.all_facts()?.len(), 2 + expected.iter().flatten().count()),
                    _ => assert_eq!(f.fact(carrier)?, known.map(Level), "seed {seed}"),
                }
            }
            Ok(())
        };
        on_functions(TWINS, pass).unwrap();
    }
}

#[test]
fn transient_state_outlives_optimization_and_is_never_written() {
    let source =
        "static int get(int *p) { return *p; } int f(int *p) { return get(p) + get(p + 1); }";
    let mut module = load(compile(source, &[]), |r| {
        r.function_pass("put", || {
            |f: &mut FunctionCx<'_>| {
                let mut loads = f.insts().filter_map(Inst::as_load);
                Ok(loads.try_for_each(|load| f.set_transient(load, Cell::new(0)))?)
            }
        });
        r.function_pass("count", || {
            |f: &mut FunctionCx<'_>| {
                for load in f.insts().filter_map(Inst::as_load) {
                    let visits = f.transient::<Cell<i32>>(load).unwrap();
                    log(visits.replace(visits.get() + 1));
                }
                Ok(())
            }
        });
    });
    module.run("function(put),default<O2>").unwrap();
    assert!(!module.to_string().contains("pw."));
    module.run("count").unwrap();
    // Both copies of the inlined load share one value.
    assert_eq!(logged(), ["0", "1"]);
}

#[test]
fn a_million_updates_do_not_grow_memory() {
    let scratch = Scratch::new();
    let input = scratch.write("in.ll", TWINS);
    let peak_kilobytes = |updates: u32| -> u64 {
        let mut opt = opt(&example("probe"), &format!("update-often<{updates}>"));
        let output = opt.arg("-S").arg(&input).ok();
        assert_has(output.stdout, &format!("!\"label\", i64 {updates}}}"));
        output.stderr.split_whitespace().nth(1).unwrap().parse().unwrap()
    };
    // A node for each would take 100 MB.
    assert!(peak_kilobytes(1_000_000) < peak_kilobytes(10) + 4_000);
}

#[derive(Clone, Serialize, Deserialize)]
struct Touchy(u32);

impl Fact for Touchy {
    const NAME: &str = "level";

    fn merge(self, _: Self) -> Option<Self> {
        panic!("these two do not mix")
    }
}

#[test]
fn a_failing_merge_names_its_fact() {
    let error = load(TWINS, |r| r.fact::<Touchy>()).run("early-cse").unwrap_err();
    ["fact `level`", "`merge`", "do not mix"].into_iter().for_each(|part| assert_has(&error, part));
}

#[test]
fn a_fact_that_a_pass_erases_is_lost_unless_it_was_passed_on() {
    let mut module = load(TWINS, |r| {
        r.function_pass("edit", || {
            |f: &mut FunctionCx<'_>| {
                let [a, b, ..] = f.insts().collect::<Vec<_>>()[..] else { unreachable!() };
                f.replace(b, a)?;
                f.replace_uses(a, a.ty().zero())?;
                Ok(f.erase(a)?)
            }
        });
        r.module_pass("tally", || {
            |m: &mut ModuleCx<'_>| {
                let tally = m.tallies()["level"];
                assert_eq!((tally.merged, tally.gone, tally.lost), (1, 0, 1));
                Ok(())
            }
        });
    });
    let error = module.run("function(edit),tally,pw-require<level>").unwrap_err();
    assert_has(error.to_string(), "edit lost fact `level` on a `load` in function `f`");
}
