//! The bounds of machine loops, against runs under qemu.
//!
//! `PW_MACHINE` sets how many generated programs to try for each target, and `PW_SEED` the first seed.

use std::{
    collections::BTreeMap,
    io::{BufRead, BufReader},
    ops::Range,
    process::Stdio,
};

use passwright_binary::{Addresses, Store};

use crate::{source::generator, support::*};

const LEVELS: [&str; 5] = ["-O1", "-O2", "-O3", "-Os", "-Oz"];

/// A machine loop, and the most back edges that a run took in one entry.
pub struct Traced {
    pub function: String,
    pub bound: Result<u64, String>,
    pub most: u64,
    header: u64,
    body: Vec<Range<u64>>,
    taken: u64,
}

impl Traced {
    fn holds(&self, address: u64) -> bool {
        self.body.iter().any(|range| range.contains(&address))
    }
}

/// Builds `program.c` without a C library, and traces each instruction of its run.
pub fn trace(scratch: &Scratch, (qemu, target): (&str, &str), flags: &str) -> Vec<Traced> {
    let bare = format!("{ROOT}/tests/programs/bare.c");
    let build = format!(
        "test -f bare.o || clang {target} -fno-pic -O1 -fno-builtin -c '{bare}'
         passwright-cc {target} {flags} -w -DBARE -static -nostdlib -fuse-ld=lld program.c bare.o -o program"
    );
    scratch.shell(&build).ok();
    let addresses =
        Addresses::read(&scratch.path("program"), &Store::at(scratch.path("store"))).unwrap();
    let unmapped = Vec::from_iter(addresses.unplaced.iter().filter(|it| it.is_whole_function));
    assert!(
        unmapped.is_empty(),
        "{flags}: {:?}",
        Vec::from_iter(unmapped.iter().map(|it| (&it.symbol, &it.reason)))
    );
    let loops_of = |function: &passwright_binary::PlacedFunction| {
        let each = function.map().loops.iter().zip(&function.bounds).map(|(of, bound)| Traced {
            function: function.map().name.clone(),
            bound: bound.clone(),
            header: function.range(of.header..of.header).start,
            body: of.pieces.iter().map(|run| function.range(run.clone())).collect(),
            most: 0,
            taken: 0,
        });
        (function.address, (function.code.len() as u64, None, each.collect()))
    };
    type Running = (u64, Option<u64>, Vec<Traced>);
    let mut functions: BTreeMap<u64, Running> = addresses.functions.iter().map(loops_of).collect();

    let mut run = scratch.tool(qemu);
    // The variable has another name since qemu 8.1.
    run.env("QEMU_SINGLESTEP", "1").env("QEMU_ONE_INSN_PER_TB", "1");
    run.args(["-d", "exec,nochain", "-D", "/dev/stdout", "./program"]);
    let mut run = run.stdout(Stdio::piped()).spawn().unwrap();
    let mut last = 0;
    for line in BufReader::new(run.stdout.take().unwrap()).lines().map(Result::unwrap) {
        let at = u64::from_str_radix(line.split('/').nth(1).unwrap(), 16).unwrap();
        let before = std::mem::replace(&mut last, at);
        let Some((&start, (size, previous, loops))) = functions.range_mut(..=at).next_back() else {
            continue;
        };
        // An instruction that repeats by itself takes no edge.
        if at - start >= *size || at == before {
            continue;
        }
        let is_call = at == start && !(start..start + *size).contains(&before);
        let from = previous.replace(at).filter(|_| !is_call);
        if is_call {
            loops.iter_mut().for_each(|each| each.taken = 0);
        }
        for index in 0..loops.len() {
            if loops[index].header != at {
                continue;
            }
            let is_back_edge = from.is_some_and(|from| loops[index].holds(from));
            // A second entry in one call needs a cycle around the loop, or else its body is reported too small.
            let is_inside =
                |other: &Traced| other.holds(at) && from.is_some_and(|from| other.holds(from));
            assert!(
                loops[index].taken == 0 || loops.iter().any(is_inside),
                "{flags}: an unlisted cycle at {at:#x}"
            );
            let each = &mut loops[index];
            each.taken = if is_back_edge { each.taken + 1 } else { 1 };
            each.most = each.most.max(each.taken - 1);
        }
    }
    assert!(run.wait().unwrap().success());
    functions.into_values().flat_map(|function| function.2).collect()
}

fn check_generated(machine: (&str, &str), extra: &str) {
    if !has(machine.0) {
        return;
    }
    let (count, scratch) = (number("PW_MACHINE", 0), Scratch::new());
    let (mut reasons, mut checked, mut bounded, mut close) =
        (BTreeMap::<String, usize>::new(), 0, 0, 0);
    for (seed, index) in seeds().zip(0..count.max(2)) {
        let text = generator::program(seed);
        scratch.write("program.c", &text);
        // Every other program also has loops without a bound, which its other loops may be joined with.
        let is_bounded = seed % 2 == 0;
        for level in LEVELS.iter().skip(if count == 0 { index } else { 0 }).step_by(if count == 0 {
            2
        } else {
            1
        }) {
            let flags = format!(
                "{level} {extra} {}",
                if is_bounded { "-DBOUNDED -fPIE" } else { "-fno-pic" }
            );
            for Traced { function, bound, most, header, .. } in trace(&scratch, machine, &flags) {
                if let Ok(bound) = bound {
                    assert!(
                        most <= bound,
                        "seed {seed}, {flags}: {most} > {bound} at {header:#x} in {function}\n{text}"
                    );
                    checked += 1;
                    bounded += usize::from(is_bounded);
                    close += usize::from(bound <= most + most / 4 + 1);
                }
                bound
                    .err()
                    .into_iter()
                    .filter(|_| is_bounded)
                    .for_each(|why| *reasons.entry(why).or_default() += 1);
            }
        }
    }
    let all = bounded + reasons.values().sum::<usize>();
    eprintln!(
        "{}: {checked} bounds held, and {close} were close. {bounded} of {all} loops got one: {reasons:#?}",
        machine.0
    );
    assert!(bounded * 10 >= all * 8 && close * 3 > checked);
}

pub const X86: (&str, &str) = ("qemu-x86_64", "--target=x86_64-linux-gnu");

#[test]
fn no_generated_loop_exceeds_its_bound_on_x86() {
    check_generated(X86, "");
}

#[test]
fn no_generated_loop_exceeds_its_bound_on_aarch64() {
    check_generated(("qemu-aarch64", "--target=aarch64-linux-gnu"), "");
}

#[test]
fn no_generated_loop_exceeds_its_bound_on_riscv() {
    check_generated(
        ("qemu-riscv64", "--target=riscv64-linux-gnu -march=rv64gc -mrelax"),
        "-Wl,--relax-gp",
    );
}

#[test]
fn no_generated_loop_exceeds_its_bound_on_thumb() {
    check_generated(("qemu-arm", "--target=thumbv7-linux-gnueabihf -mthumb -mcpu=cortex-a15"), "");
}
