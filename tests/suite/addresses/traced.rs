//! The bounds of machine loops, against runs under qemu.
//!
//! `PW_MACHINE` sets how many generated programs to try for each target, and `PW_SEED` the first seed.

use std::{
    collections::BTreeMap,
    io::{BufRead, BufReader},
    ops::Range,
    process::Stdio,
};

use passwright_binary::{PlacedFunction, map::Basis};

use crate::{source::generator, support::*};

pub const LEVELS: [&str; 5] = ["-O1", "-O2", "-O3", "-Os", "-Oz"];

/// A machine loop, and the most back edges that a run took in one entry.
#[derive(Clone)]
pub struct Traced {
    pub function: String,
    pub bound: Result<u64, String>,
    pub basis: Option<Basis>,
    pub most: u64,
    /// Whether it shares its header with the loop around it.
    pub is_inner: bool,
    header: u64,
    body: Vec<Range<u64>>,
    /// The code from which a jump to the header is one of its back edges.
    latches: Vec<Range<u64>>,
    taken: u64,
}

impl Traced {
    fn holds(&self, address: u64) -> bool {
        self.body.iter().any(|range| range.contains(&address))
    }
}

fn loops_of(function: &PlacedFunction) -> Vec<Traced> {
    let ranges = |runs: &[Range<u32>]| runs.iter().map(|run| function.range(run.clone())).collect();
    let mut all: Vec<Traced> = Vec::new();
    for (index, of) in function.map().loops.iter().enumerate() {
        let whole = Traced {
            function: function.map().name.clone(),
            bound: function.bounds[index].clone(),
            basis: function.details[index].basis,
            most: 0,
            is_inner: false,
            header: function.range(of.header..of.header).start,
            body: ranges(&of.pieces),
            latches: ranges(&of.pieces),
            taken: 0,
        };
        all.extend(function.details[index].inner.iter().map(|inner| Traced {
            bound: Ok(inner.bound),
            basis: Some(inner.basis),
            is_inner: true,
            latches: ranges(&inner.latches),
            ..whole.clone()
        }));
        all.push(whole);
    }
    all
}

/// Builds `program.c` without a C library, and traces each instruction of its run.
pub fn trace(scratch: &Scratch, (qemu, target): (&str, &str), flags: &str) -> Vec<Traced> {
    let bare = format!("{ROOT}/tests/programs/bare.c");
    let build = format!(
        "test -f bare.o || clang {target} -fno-pic -O1 -fno-builtin -c '{bare}'
         passwright-cc {target} {flags} -w -DBARE -static -nostdlib -fuse-ld=lld program.c bare.o -o program"
    );
    scratch.shell(&build).ok();
    let addresses = super::read(scratch, "program");
    let unmapped = Vec::from_iter(addresses.unplaced.iter().filter(|it| it.is_whole_function));
    assert!(
        unmapped.is_empty(),
        "{flags}: {:?}",
        Vec::from_iter(unmapped.iter().map(|it| (&it.symbol, &it.reason)))
    );
    type Running = (u64, Option<u64>, Vec<Traced>);
    let running = |it: &PlacedFunction| (it.address, (it.code.len() as u64, None, loops_of(it)));
    let mut functions: BTreeMap<u64, Running> = addresses.functions.iter().map(running).collect();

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
            let is_back_edge =
                from.is_some_and(|from| loops[index].latches.iter().any(|it| it.contains(&from)));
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

/// A generated program whose claims are gone, and whose code shows the limits instead.
fn without_claims(text: &str) -> String {
    let list = text.split_once("bounds[] = {").unwrap().1.split_once('}').unwrap().0;
    let mut text = text.to_owned();
    for (index, most) in list.split(", ").enumerate() {
        let at_most = format!("= (unsigned)n[{index}] < {most} ? n[{index}] : {most};");
        let limit = if index % 3 == 0 { at_most } else { format!("= {most};") };
        text = text.replace(&format!("= n[{index}];"), &limit);
    }
    // A module with a fact gets its map as it is compiled.
    let header = "#include <passwright.h>\n";
    let unmarked = "#undef PW_LOOP\n#define PW_LOOP(...)\nint marked PW_FACT(mark);\n";
    text.replacen(header, &format!("{header}{unmarked}"), 1)
}

#[derive(Debug, Default)]
struct Totals {
    held: usize,
    close: usize,
    from_code_alone: usize,
    inner: usize,
    /// The loops that have a bound, and the reasons of the others, where each loop has a claim.
    bounded: usize,
    reasons: BTreeMap<String, usize>,
}

fn check_generated(machine: (&str, &str), extra: &str) {
    if !has(machine.0) {
        return;
    }
    let (count, scratch, mut totals) = (number("PW_MACHINE", 0), Scratch::new(), Totals::default());
    for (seed, index) in seeds().zip(0..count.max(2)) {
        let claimed = generator::program(seed);
        // Every other program also has loops without a bound, which its other loops may be joined with.
        let kind = if seed % 2 == 0 { "-DBOUNDED -fPIE" } else { "-fno-pic" };
        let (first, step) = if count == 0 { (index, 2) } else { (0, 1) };
        for (text, has_claims) in [(&claimed, true), (&without_claims(&claimed), false)] {
            scratch.write("program.c", text);
            for level in LEVELS.iter().skip(first).step_by(step) {
                let flags = format!("{level} {extra} {kind}");
                for each in trace(&scratch, machine, &flags) {
                    let Traced { function, most, header, .. } = &each;
                    let place =
                        || format!("seed {seed}, {flags}, {header:#x} in {function}\n{text}");
                    let bound = *each.bound.as_ref().unwrap_or(most);
                    assert!(*most <= bound, "{most} > {bound}: {}", place());
                    assert!(has_claims || each.basis != Some(Basis::Claim), "{}", place());
                    totals.add(each, has_claims, seed % 2 == 0);
                }
            }
        }
    }
    let all = totals.bounded + totals.reasons.values().sum::<usize>();
    eprintln!("{}: {} of {all} loops got a bound. {totals:#?}", machine.0, totals.bounded);
    assert!(totals.bounded * 100 >= all * 95 && totals.close * 3 > totals.held);
    assert!(totals.from_code_alone >= 10);
}

impl Totals {
    fn add(&mut self, each: Traced, has_claims: bool, is_bounded: bool) {
        let should_have_bound = has_claims && is_bounded && !each.is_inner;
        match each.bound {
            Ok(bound) => {
                self.held += 1;
                self.close += usize::from(bound <= each.most + each.most / 4 + 1);
                self.from_code_alone += usize::from(!has_claims);
                self.inner += usize::from(each.is_inner);
                self.bounded += usize::from(should_have_bound);
            }
            Err(why) if should_have_bound => *self.reasons.entry(why).or_default() += 1,
            Err(_) => {}
        }
    }
}

pub const X86: (&str, &str) = ("qemu-x86_64", "--target=x86_64-linux-gnu");
pub const AARCH64: (&str, &str) = ("qemu-aarch64", "--target=aarch64-linux-gnu");
pub const RISCV: (&str, &str) =
    ("qemu-riscv64", "--target=riscv64-linux-gnu -march=rv64gc -mrelax");
pub const THUMB: (&str, &str) =
    ("qemu-arm", "--target=thumbv7-linux-gnueabihf -mthumb -mcpu=cortex-a15");

#[test]
fn no_generated_loop_exceeds_its_bound_on_x86() {
    check_generated(X86, "");
}

#[test]
fn no_generated_loop_exceeds_its_bound_on_aarch64() {
    check_generated(AARCH64, "");
}

#[test]
fn no_generated_loop_exceeds_its_bound_on_riscv() {
    check_generated(RISCV, "-Wl,--relax-gp");
}

#[test]
fn no_generated_loop_exceeds_its_bound_on_thumb() {
    check_generated(THUMB, "");
}
