//! Labels are true: an optimized access touches what the accesses in its label touched unoptimized.
//!
//! `PW_TRUTH` sets how many generated programs to try, and `PW_SEED` the first seed.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use anyhow::Result;
use passwright::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{harness::*, source::generator, support::*};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Origins(BTreeSet<usize>);

impl Fact for Origins {
    const NAME: &str = "origins";

    fn merge(mut self, other: Self) -> Option<Self> {
        self.0.extend(other.0);
        Some(self)
    }
}

#[derive(Debug)]
struct Site {
    text: String,
    origins: Origins,
    writes: bool,
    words: BTreeSet<u32>,
}

fn accesses<'ir>(f: &FunctionCx<'ir>) -> Vec<Inst<'ir>> {
    f.insts().filter(|inst| inst.address().is_some() || inst.is_memory_intrinsic()).collect()
}

/// Calls `touch` before each access, with a site for each range that it reads or writes.
fn instrument<'ir>(f: &mut FunctionCx<'ir>, sites: &mut Vec<Site>) -> Result<()> {
    let t = f.types();
    let touch = f.declare_function("touch", t.void().function(&[t.i32(), t.ptr(), t.i64()]))?;
    for inst in accesses(f) {
        let operands: Vec<Value<'_>> = inst.operands().collect();
        let size_of = |value: Value<'ir>| f.module().size_of(value.ty()).unwrap();
        let ranges = match (inst.opcode(), inst.address()) {
            (Opcode::Load, Some(at)) => vec![(at, *t.i64().const_int(size_of(*inst)), false)],
            (_, Some(at)) => vec![(at, *t.i64().const_int(size_of(operands[0])), true)],
            _ => vec![(operands[0], operands[2], true), (operands[1], operands[2], false)],
        };
        for (address, size, writes) in ranges.into_iter().filter(|range| range.0.ty().is_pointer())
        {
            let (text, origins) =
                (format!("{inst} in {}", f.name()), f.fact(inst)?.unwrap_or_default());
            f.before(inst).call(touch, &[*t.i32().const_int(sites.len() as i32), address, size])?;
            sites.push(Site { text, origins, writes, words: BTreeSet::new() });
        }
    }
    Ok(())
}

/// Labels each access, runs `passes`, and runs the program.
fn sites(bitcode: &[u8], passes: &str) -> Vec<Site> {
    let sites = Rc::new(RefCell::new(Vec::new()));
    let shared = sites.clone();
    let mut module = load(bitcode, move |r| {
        r.function_pass("label", || {
            let mut numbers = 0..;
            move |f: &mut FunctionCx<'_>| {
                let mut all = accesses(f).into_iter().zip(&mut numbers);
                Ok(all.try_for_each(|(inst, number)| f.set_fact(inst, Origins([number].into())))?)
            }
        });
        r.function_pass("instrument", move || {
            let sites = shared.clone();
            move |f: &mut FunctionCx<'_>| instrument(f, &mut sites.borrow_mut())
        });
    });
    module.run(&format!("function(label),{passes},function(instrument)")).unwrap();
    let scratch = Scratch::new();
    let (input, program) = (scratch.write("in.bc", module.bitcode().unwrap()), scratch.path("run"));
    let runtime = format!("{ROOT}/tests/programs/touches.c");
    tool("clang").arg("-w").arg(input).arg(runtime).arg("-o").arg(&program).ok();
    let mut sites = sites.take();
    for line in tool(program).ok().stderr.lines() {
        let (site, word) = line.split_once(' ').unwrap();
        sites[site.parse::<usize>().unwrap()].words.insert(word.parse().unwrap());
    }
    sites
}

/// Returns how many accesses were checked.
fn check(source: &str) -> usize {
    let bitcode = compile(source, &["-w", &format!("-I{ROOT}/include")]);
    let mut touched: BTreeMap<(usize, bool), BTreeSet<u32>> = BTreeMap::new();
    for site in sites(&bitcode, "no-op-module") {
        touched.insert((*site.origins.0.first().unwrap(), site.writes), site.words);
    }
    let mut optimized = sites(&bitcode, "default<O2>");
    optimized.retain(|site| !site.words.is_empty());
    for site in &optimized {
        assert!(!site.origins.0.is_empty(), "`{}` has no label in:\n{source}", site.text);
        let of_origins =
            site.origins.0.iter().filter_map(|&origin| touched.get(&(origin, site.writes)));
        let explained: BTreeSet<u32> = of_origins.flatten().copied().collect();
        // A load may run early, where its origin would not have run at all.
        let is_true = match site.writes {
            true => site.words.is_subset(&explained),
            false => explained.is_empty() || !site.words.is_disjoint(&explained),
        };
        assert!(is_true, "`{}` does not come from {:?} in:\n{source}", site.text, site.origins);
    }
    optimized.len()
}

#[test]
fn labels_on_fields_are_true() {
    assert!(check(include_str!("../../programs/fields.c")) > 20);
}

#[test]
fn labels_in_generated_loops_are_true() {
    let checked: usize =
        seeds().take(number("PW_TRUTH", 4)).map(|seed| check(&generator::program(seed))).sum();
    assert!(checked > 20, "{checked}");
}
