//! After random edits, the analyses that a pass keeps must say what fresh ones say.

use std::collections::BTreeSet;

use anyhow::Result;
use fastrand::Rng;
use passwright::prelude::*;

use crate::{harness::*, support::*};

const POINTERS: [&str; 4] = ["@a", "@b", "%p", "@fixed"];
const CALLEES: [&str; 3] = ["writes", "reads", "pure"];
/// Seeds on which LLVM's updater leaves a def pointing past a phi, and leaves out a phi.
const HARD_SEEDS: [u64; 2] = [56, 504];

/// A function with any shape of CFG. No value is used, so each instruction can go anywhere.
fn generate(rng: &mut Rng) -> String {
    let mut text = "@a = global i32 0\n@b = global i32 0\n@fixed = constant i32 0
        declare void @writes()\ndeclare void @reads() memory(read) nounwind
        declare void @pure() memory(none) nounwind
        define void @f(ptr %p, i1 %c, i32 %n) {\n"
        .to_owned();
    let count = rng.usize(2..9);
    for block in 0..count {
        text += &format!("b{block}:\n");
        for _ in 0..rng.usize(0..3) {
            text += &match rng.u8(0..5) {
                0 | 1 => format!("load i32, ptr {}\n", POINTERS[rng.usize(0..4)]),
                2 | 3 => format!("store i32 1, ptr {}\n", POINTERS[rng.usize(0..3)]),
                _ => format!("call void @{}()\n", CALLEES[rng.usize(0..3)]),
            };
        }
        let [x, y] = [(); 2].map(|()| format!("label %b{}", rng.usize(1..count)));
        let next = format!("label %b{}", block + 1);
        text += &match rng.u8(0..6) {
            _ if block + 1 == count => "ret void\n".to_owned(),
            0 => format!("br {x}\n"),
            1 => format!("br {next}\n"),
            2 => format!("switch i32 %n, {next} [i32 0, {x} i32 1, {y}]\n"),
            _ => format!("br i1 %c, {x}, {next}\n"),
        };
    }
    text + "}"
}

/// Makes one edit, and says which.
fn edit(f: &mut FunctionCx<'_>, rng: &mut Rng) -> Result<String> {
    let (module, int, arguments) = (f.module(), f.types().i32(), f.function().arguments());
    let all: Vec<Inst<'_>> = f.insts().collect();
    let [place, other] = [(); 2].map(|()| all[rng.usize(..all.len())]);
    let pointer = module.global(["a", "b", "p"][rng.usize(..3)]).map_or(*arguments[0], Value::from);
    let callee = module.function(CALLEES[rng.usize(..3)]).unwrap();
    let last = other.operands().count().saturating_sub(1) as u32;
    let described = format!("at `{place}` in {:?}, with `{other}`", place.block());
    let choice = rng.u8(..if other.is_terminator() { 8 } else { 14 });
    match choice {
        0 => _ = f.before(place).load(int, pointer)?,
        1 => _ = f.before(place).store(int.zero(), pointer)?,
        2 => _ = f.before(place).call(callee, &[])?,
        3 => _ = f.split_block(place)?,
        4 => _ = f.if_then(arguments[1], place)?,
        5 => _ = f.if_else(arguments[1], place)?,
        6 | 7 => {
            if let Some(to) = rng.choice(place.block().successors()) {
                f.split_edge(place.block(), to)?;
            }
        }
        8 | 9 => f.erase(other)?,
        10 => f.move_before(other, place)?,
        11 => _ = f.before(place).clone_of(other)?,
        _ if other.as_call().is_some() => f.set_operand(other.slot(last), callee)?,
        12 => f.set_operand(other.slot(last), pointer)?,
        _ => f.set_flag(other, Flag::Volatile, rng.bool())?,
    }
    Ok(format!("edit {choice} {described}"))
}

/// The defs that `state` stands for, looking through phis and the defs that `passes` picks.
/// An updated MemorySSA may have phis that a fresh one lacks, so only these sets can be compared.
fn defs<'ir>(
    state: Clobber<'_, 'ir>,
    passes: impl Fn(Inst<'ir>) -> bool,
    reachable: impl Fn(Block<'ir>) -> bool,
) -> Vec<Option<Inst<'ir>>> {
    let (mut work, mut seen, mut found) = (vec![state], Vec::new(), Vec::new());
    while let Some(state) = work.pop() {
        if seen.contains(&state) {
            continue;
        }
        seen.push(state);
        match state {
            Clobber::Phi(phi) => work
                .extend(phi.incoming().iter().filter(|edge| reachable(edge.1)).map(|edge| edge.0)),
            Clobber::Def(def) if passes(def.inst()) => work.push(def.defining()),
            _ => found.push(state.inst()),
        }
    }
    found
}

/// All that the analyses say about the blocks that can run, a line for each answer.
fn answers<'ir>(f: &FunctionView<'ir>) -> Result<Vec<String>> {
    let (tree, loops) = (f.get::<DominatorTree>()?, f.get::<LoopInfo>()?);
    let (memory, alias) = (f.get::<MemorySsa>()?, f.get::<AliasAnalysis>()?);
    let reachable = |block| tree.is_reachable(block);
    let position = |inst: Inst<'ir>| f.insts().take_while(|&other| other != inst).count();
    let numbers = |defs: Vec<Option<Inst<'ir>>>| -> BTreeSet<Option<usize>> {
        defs.into_iter().map(|def| def.map(position)).collect()
    };
    let mut lines: Vec<String> = Vec::new();
    for block in f.blocks().into_iter().filter(|&block| reachable(block)) {
        let nest: Vec<Block<'_>> =
            std::iter::successors(loops.loop_for(block), |&of| loops.parent(of))
                .map(Loop::header)
                .collect();
        lines.push(format!("{block:?} is under {:?}, in the loops {nest:?}", tree.parent(block)));
        if let Some(phi) = memory.phi(block) {
            let sorted = |blocks: Vec<Block<'_>>| {
                let mut names: Vec<String> = blocks.iter().map(|b| format!("{b:?}")).collect();
                names.sort();
                names
            };
            let from = phi.incoming().iter().map(|edge| edge.1).collect();
            if sorted(from) != sorted(block.predecessors()) {
                lines.push(format!("`{phi}` does not match the edges into {block:?}"));
            }
        }
        let listed: Vec<Inst<'_>> =
            memory.accesses(block).into_iter().filter_map(Access::inst).collect();
        lines.push(format!(
            "{block:?} lists {:?}",
            listed.into_iter().map(position).collect::<Vec<usize>>()
        ));
        for inst in block.insts() {
            let state = numbers(defs(memory.state_before(inst), |_| false, reachable));
            lines.push(format!("{}: `{inst}` follows {state:?}", position(inst)));
            if let Some(Access::Def(def)) = memory.access(inst) {
                let state = numbers(defs(def.defining(), |_| false, reachable));
                lines.push(format!("its def follows {state:?}"));
            }
            if let (Some(clobber), Some(location)) =
                (memory.walker().clobber(inst), MemoryLocation::of(inst))
                && !inst.is_volatile()
            {
                let passes = |def| !alias.mod_ref(def, location).writes;
                lines.push(format!(
                    "`{inst}` is clobbered by {:?}",
                    numbers(defs(clobber, passes, reachable))
                ));
            }
        }
    }
    Ok(lines)
}

/// Edits, and compares after every few edits, which also fills the walker's cache.
fn edit_and_compare(f: &mut FunctionCx<'_>, rng: &mut Rng) -> Result<()> {
    for _ in 0..6 {
        let before = f.function().to_string();
        let edits: Vec<String> = (0..rng.u8(1..4)).map(|_| edit(f, rng)).collect::<Result<_>>()?;
        let preserved = f.preserved();
        assert!(preserved.is_preserved::<MemorySsa>() && preserved.is_preserved::<LoopInfo>());
        let (kept, text) = (answers(f)?, f.module().to_string());
        on_functions(&text, |f| answers(f).map(|lines| lines.into_iter().for_each(log))).unwrap();
        let fresh = logged();
        let difference = kept.iter().zip(&fresh).find(|(kept, fresh)| kept != fresh);
        anyhow::ensure!(
            kept == fresh,
            "{before}{edits:#?}\n{}kept and fresh: {difference:#?}",
            f.function()
        );
    }
    Ok(())
}

fn check(pipeline: &str) {
    for seed in seeds().take(number("PW_EDITS", 40)).chain(HARD_SEEDS) {
        let mut module = load(generate(&mut Rng::with_seed(seed)), move |r| {
            r.function_pass("on-function", move || {
                move |f: &mut FunctionCx<'_>| {
                    f.keep::<MemorySsa>()?;
                    f.keep::<LoopInfo>()?;
                    edit_and_compare(f, &mut Rng::with_seed(!seed))
                }
            });
            r.loop_pass("on-loop", move || {
                let mut rng = Rng::with_seed(!seed);
                move |l: &mut LoopCx<'_>| edit_and_compare(l, &mut rng)
            });
        });
        module.run(pipeline).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
}

#[test]
fn a_function_pass_keeps_its_analyses_true() {
    check("on-function,dse,early-cse<memssa>,verify");
}

#[test]
fn a_loop_pass_keeps_its_analyses_true() {
    check("function(loop-mssa(on-loop),loop-mssa(licm),dse,verify)");
}
