//! Facts from `passwright.h`, and claims that follow loops.
//!
//! `PW_BOUNDED` sets how many generated programs to try, and `PW_SEED` the first seed.

mod balance;
pub mod generator;

use std::{fs, path::PathBuf};

use passwright::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{harness::*, support::*};

#[test]
fn generated_bounds_are_true_and_reached() {
    let (mut loops, mut reached) = (0, 0);
    for seed in seeds().take(number("PW_BOUNDED", 8)) {
        let (scratch, text) = (Scratch::new(), generator::program(seed));
        let (source, binary) = (scratch.write("program.c", &text), scratch.path("program"));
        let mut clang = clang(&plugin());
        clang.env("PW_RUN", "start=pw-check-bounds").args(["-w", "-DCOUNT"]);
        clang.arg(&source).arg("-o").arg(&binary).ok();
        for line in tool(&binary).ok().stdout.lines() {
            let (most, bound) = line.split_once(' ').unwrap();
            assert!(most.parse::<u32>().unwrap() <= bound.parse().unwrap(), "seed {seed}:\n{text}");
            loops += 1;
            reached += usize::from(most == bound);
        }
    }
    eprintln!("{reached} of {loops} loops reach their bound");
    assert!(reached * 10 >= loops * 8, "{reached} of {loops}");
}

#[test]
#[ignore = "it only writes the programs to the folder `PW_PROGRAMS`"]
fn write_generated_programs() {
    let Some(folder) = std::env::var_os("PW_PROGRAMS").map(PathBuf::from) else { return };
    fs::create_dir_all(&folder).unwrap();
    for seed in seeds().take(number("PW_BOUNDED", 8)) {
        fs::write(folder.join(format!("{seed}.c")), generator::program(seed)).unwrap();
    }
}

#[test]
fn no_generated_loop_exceeds_its_bound() {
    let (mut current, mut stale) = (0, 0);
    for seed in seeds().take(number("PW_BOUNDED", 8)) {
        let (scratch, text) = (Scratch::new(), generator::program(seed));
        let (source, binary) = (scratch.write("program.c", &text), scratch.path("program"));
        for level in ["-O2", "-O3", "-Os"] {
            let mut clang = clang(&plugin());
            clang.env("PW_RUN", "optimizer-last=print<pw-facts>,pw-check-bounds");
            let facts = clang.args([level, "-w"]).arg(&source).arg("-o").arg(&binary).ok().stderr;
            for line in facts.lines().filter(|line| line.contains(": bound = ")) {
                *(if line.ends_with("(stale)") { &mut stale } else { &mut current }) += 1;
            }
            let done = tool(&binary).output().unwrap();
            let message = String::from_utf8_lossy(&done.stderr);
            assert!(done.status.success(), "seed {seed} at {level}: {message}\n{text}");
        }
    }
    eprintln!("bounds: {current} current, {stale} stale");
    // LLVM may join a loop with an unbounded one that a `goto` makes around it.
    assert!(current > 10 * stale, "{current} current, {stale} stale");
}

/// How many of the source's iterations one iteration does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Width(u64);

impl Fact for Width {
    const NAME: &str = "width";
    const KIND: Kind = Kind::Claim;
}

impl LoopFact for Width {
    fn update(self, change: LoopChange<Self>) -> Option<Self> {
        match change {
            LoopChange::Unrolled { factor } | LoopChange::Vectorized { factor } => {
                Some(Self(self.0 * factor))
            }
            LoopChange::Rewritten | LoopChange::Rotated | LoopChange::Limited { .. } => Some(self),
            _ => None,
        }
    }
}

fn widths(register: fn(&mut Registry)) -> Vec<Found<Width>> {
    let source = r#"#include <passwright.h>
        void f(int *restrict a, int n) {
          PW_LOOP(width, 1)
          _Pragma("clang loop vectorize_width(4) interleave_count(2) unroll(disable)")
          for (int i = 0; i < n; i++) a[i] += 3;
        }"#;
    let mut module = load(compile(source, &[&format!("-I{ROOT}/include")]), register);
    module.run("default<O2>").unwrap();
    let found = module.read(|m| {
        let loops = m.get_for::<LoopInfo>(m.module().function("f").unwrap())?.loops();
        loops.into_iter().map(|of| Ok(m.find_fact(of)?.unwrap())).collect()
    });
    found.unwrap()
}

#[test]
fn a_loop_claim_follows_its_own_rules() {
    let found = widths(|r| r.loop_fact::<Width>());
    assert_eq!(found, [Found::Current(Width(8)), Found::Current(Width(1))]);
}

#[test]
fn a_loop_claim_without_rules_turns_stale() {
    assert_eq!(widths(|r| r.fact::<Width>()), [Found::Stale(Width(1)), Found::Stale(Width(1))]);
}

#[test]
fn the_annotations_of_others_stay_for_a_pass_to_read() {
    let source = r#"#include <passwright.h>
        __attribute__((annotate("hot", 3))) PW_FACT(mine) int f(void) {
          __attribute__((annotate("local"))) PW_FACT(mine) int x = 1;
          return x;
        }"#;
    let mut module = load(compile(source, &[&format!("-I{ROOT}/include")]), |_| {});
    module.run("pw-source").unwrap();
    let found = module.read(|m| {
        let each = m.module().annotations().into_iter();
        Ok(each.map(|a| (a.text, a.line, a.arguments.len())).collect::<Vec<_>>())
    });
    assert_eq!(found.unwrap(), [("hot".into(), 2, 1), ("local".into(), 3, 0)]);
}
