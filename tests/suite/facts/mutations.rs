//! Edits the text of claimed IR, as a tool without the plugin would.

use std::collections::{BTreeSet, HashSet};

use fastrand::Rng;
use passwright::{fact::Carrier, prelude::*};

use super::claims::{Holds, claim_everything};
use crate::{harness::*, support::*};

fn program(name: &str) -> String {
    std::fs::read_to_string(format!("{ROOT}/tests/programs/{name}")).unwrap()
}

/// The names of the instructions, functions and globals whose claims are stale.
fn stale_names(ir: impl AsRef<[u8]>) -> BTreeSet<String> {
    let names = load(ir, |_| {}).read(|m| {
        let stale = m.all_facts()?.into_iter().filter(|fact| matches!(fact.found, Found::Stale(_)));
        let name = |carrier: Carrier| carrier.value().map_or("module".into(), |value| value.name());
        Ok(stale.map(|fact| name(fact.carrier)).collect())
    });
    names.unwrap()
}

/// What is replaced, by what, the claims that must turn stale, and those that must not.
const EDITS: &[(&str, &str, &str, &str)] = &[
    (" acquire,", " monotonic,", "acquired memory module", "variable numbers"),
    (r#" syncscope("singlethread")"#, "", "acquired", ""),
    ("load volatile", "load", "device", "acquired"),
    ("umax", "umin", "updated", ""),
    ("cmpxchg weak", "cmpxchg", "exchanged old", "updated"),
    ("acq_rel monotonic", "acq_rel acquire", "exchanged", ""),
    ("%exchanged, 0", "%exchanged, 1", "old", "exchanged"),
    ("fence release", "fence seq_cst", "memory", "field"),
    ("type { i32, i64 }", "type { i64, i64 }", "variable field pairs", ""),
    ("i32 signext", "i32 zeroext", "updated", "acquired"),
    ("fdiv arcp", "fdiv", "quotient", "shifted"),
    ("float 2.5", "float 3.5", "quotient", ""),
    (r#"="ieee""#, r#"="preserve-sign""#, "quotient", ""),
    ("0xL00000000000000004", "0xL00000000000000014", "long", ""),
    ("i256 16", "i256 26", "wide", ""),
    ("<i32 1, i32 0>", "<i32 1, i32 1>", "shuffled", "splat"),
    ("i32 undef", "i32 poison", "frozen", ""),
    (r#""oeq""#, r#""une""#, "equal", ""),
    (r#""rsp""#, r#""rbp""#, "register", "equal"),
    ("ptr @.str.1", "ptr @.str.2", "text", "linked"),
    (r#"c"a\00""#, r#"c"z\00""#, "text .str.1", ".str.2"),
    ("i32 12 }", "i32 13 }", "linked", "text"),
    ("ptr @part.0", "ptr @part.1", "part", ""),
    ("i64 2, i32 1)", "i64 3, i32 1)", "inside", ""),
    ("(i16, ptr null", "(i64, ptr null", "size", ""),
    ("thread_local ", "", "pairs", ""),
    ("alias i32, ptr @part.1", "alias i32, ptr @part.0", "module", "constants"),
    ("byval(i64)", "byval(i32)", "calls assembled", ""),
    ("i8 zeroext", "i8 signext", "calls", ""),
    ("nobuiltin", "", "calls", ""),
    ("coldcc", "fastcc", "calls", ""),
    (r#""deopt""#, r#""other""#, "calls", ""),
    ("asm sideeffect", "asm", "assembled", ""),
    ("cleanup", "", "caught", "assembled"),
    ("personality ptr @personality", "personality ptr @use", "caught", "assembled"),
    ("(@jumps, %left)", "(@jumps, %right)", "target chosen jumps.labels", ""),
    ("i32 41", "i32 42", "chosen", "target"),
    ("ult i32 %x, 4", "ult i32 %x, 5", "guarded merged", "always early after"),
    ("eq i32 %x, %k", "ne i32 %x, %k", "guarded merged", "always early after"),
    ("label %either, label %joined", "label %joined, label %either", "guarded merged", "always"),
    ("@check(i32 6)", "@check(i32 8)", "early after", "always merged"),
    ("%k, 100", "%k, 101", "early after", "always merged"),
    ("br i1 %before", "br i1 %later", "ended", ""),
];

/// Each changes only what LLVM infers, or a name.
const HARMLESS: &[(&str, &str)] = &[
    ("add nsw", "add nuw"),
    ("lshr exact", "lshr"),
    ("getelementptr inbounds", "getelementptr"),
    ("align 4", "align 16"),
    ("tail call", "call"),
    ("nobuiltin nounwind", "nobuiltin willreturn"),
    ("%p, i32 signext", "nonnull %p, i32 noundef signext"),
    ("declare void @check(i32)", "declare void @check(i32) willreturn nounwind memory(none)"),
    ("[ 1, %either ], [ 2, %second ]", "[ 2, %second ], [ 1, %either ]"),
    ("@.str.1", "@.str.7"),
    ("%pair", "%couple"),
];

#[track_caller]
fn edited(text: &str, old: &str, new: &str) -> String {
    assert_has(text, old);
    text.replace(old, new)
}

#[test]
fn each_kind_of_state_makes_the_claims_on_it_stale() {
    let text = claim_everything(program("state.ll")).to_string();
    for (old, new, stale, current) in EDITS {
        let found = stale_names(edited(&text, old, new));
        assert!(stale.split_whitespace().all(|name| found.contains(name)), "{old}: {found:?}");
        assert!(!current.split_whitespace().any(|name| found.contains(name)), "{old}: {found:?}");
    }
    for (old, new) in HARMLESS {
        assert_eq!(stale_names(edited(&text, old, new)), BTreeSet::new(), "{old}");
    }
}

/// Each word may stand for any other of its row.
const ALTERNATIVES: &[&[&str]] = &[
    &["add", "sub", "mul", "shl"],
    &["and", "xor", "urem", "srem"],
    &["lshr", "ashr", "sdiv", "udiv"],
    &["fadd", "fsub", "fmul", "fdiv", "fdiv nnan", "fadd reassoc"],
    &["eq", "ne", "slt", "sgt", "sle"],
    &["ogt", "olt", "oeq", "une"],
    &["sext", "zext"],
    &["seq_cst,", "monotonic,"],
    &["xchg", "nand"],
    &["volatile", ""],
    &["signext", "zeroext", ""],
    &["byval(%struct.pair)", "byval(i64)", ""],
    &["@.str,", "@.str.1,", "null,"],
];

/// One edit of an instruction's line, if the chosen word allows any.
fn mutate(line: &str, rng: &mut Rng) -> Option<String> {
    let (code, attachments) = line.split_at(line.find(", !")?);
    let code = format!("{code},");
    let mut words: Vec<String> = code.split(' ').map(String::from).collect();
    let at = rng.usize(1..words.len());
    let (word, before) = (words[at].clone(), words[at - 1].clone());
    let digits = word.trim_end_matches([',', ')']);
    if let Some(row) = ALTERNATIVES.iter().find(|row| !word.is_empty() && row.contains(&&*word)) {
        // `atomicrmw` has fewer operations, and `zext` has flags that `sext` lacks.
        (before != "atomicrmw" || word == "xchg").then_some(())?;
        words[at] = rng.choice(*row).filter(|other| **other != word)?.to_string();
        words.retain(|word| word != "nneg");
    } else if let (Ok(number), "i32" | "i64" | "[" | "noundef") = (digits.parse::<i64>(), &*before)
        && !code.contains("getelementptr")
        && !code.contains("@llvm.")
    {
        words[at] = word.replacen(digits, &(number ^ 1 << rng.u8(..6)).to_string(), 1);
    } else if (word == "load" || word == "store")
        && !["volatile", "atomic"].contains(&&*words[at + 1])
    {
        words[at] += " volatile";
    } else if before == "label" && words.get(at + 1).is_some_and(|next| next == "label") {
        words.swap(at, at + 2);
    } else if before == "br" && word == "i1" {
        words[at + 1] = "true,".into();
    } else {
        return None;
    }
    Some(format!("{} !mutated !{{}}{attachments}", words.join(" ")))
}

/// The instruction, those that use it, and those that run only if one of these lets them.
fn affected<'ir>(mutated: Inst<'ir>) -> HashSet<Inst<'ir>> {
    let (mut found, mut rest) = (HashSet::new(), vec![mutated]);
    while let Some(inst) = rest.pop() {
        if !found.insert(inst) || inst.as_call().is_some_and(|call| call.intrinsic().is_some()) {
            continue;
        }
        rest.extend(inst.users().into_iter().filter_map(Value::as_inst));
        if inst.as_call().is_some() {
            rest.extend(std::iter::successors(inst.next(), |inst| inst.next()));
        }
        if let targets @ [_, _, ..] = &inst.successors()[..] {
            for target in targets {
                rest.extend(target.phis().into_iter().map(Inst::from));
                rest.extend(target.insts().filter(|_| target.predecessors().len() == 1));
            }
        }
    }
    found.retain(|inst| !inst.to_string().contains("@llvm.lifetime") && !inst.is_debug_intrinsic());
    found
}

fn check_mutant(m: &ModuleView<'_>, line: &str) -> anyhow::Result<()> {
    let mut insts = m.module().definitions().into_iter().flat_map(Function::insts);
    let mutated = insts.find(|inst| inst.metadata("mutated").is_some()).unwrap();
    let function = mutated.function();
    let mut stale: Vec<Carrier> = vec![m.module().into(), function.into()];
    for inst in affected(mutated) {
        stale.extend([Carrier::from(inst), inst.block().into()]);
    }
    let loops = m.get_for::<LoopInfo>(function)?;
    stale.extend(loops.loop_for(mutated.block()).map(Carrier::from));
    for carrier in stale {
        assert_eq!(m.find_fact(carrier)?, Some(Found::Stale(Holds)), "{carrier} after {line}");
    }
    for other in m.module().definitions().into_iter().filter(|&other| other != function) {
        assert_eq!(m.fact(other)?, Some(Holds), "{line}");
    }
    Ok(())
}

/// The C program with claims on everything, before and after optimization.
fn compiled() -> [String; 2] {
    ["function(sroa)", "default<O2>"].map(|passes| {
        let mut module = load(compile(&program("mutated.c"), &["-g"]), |_| {});
        // Blocks can change places in the text only if all values have names.
        module.run(&format!("{passes},function(instnamer)")).unwrap();
        claim_everything(module.bitcode().unwrap()).to_string()
    })
}

#[test]
fn a_random_edit_makes_the_claims_that_rest_on_it_stale() {
    let (texts, mut kinds) = (compiled(), HashSet::new());
    for seed in seeds().take(number("PW_MUTANTS", 300)) {
        let mut rng = Rng::with_seed(seed);
        let text = &texts[rng.usize(..2)];
        let mut lines: Vec<&str> = text.lines().collect();
        let (at, mutant) = loop {
            let at = rng.usize(..lines.len());
            if lines[at].starts_with("  ")
                && lines[at].contains("!pw.holds")
                && let Some(mutant) = mutate(lines[at], &mut rng)
            {
                break (at, mutant);
            }
        };
        kinds.extend(
            mutant.rsplit(" = ").next().unwrap().split_whitespace().next().map(String::from),
        );
        lines[at] = &mutant;
        load(lines.join("\n"), |_| {}).read(|m| check_mutant(m, &mutant)).unwrap();
    }
    assert!(kinds.len() >= 15, "only these were edited: {kinds:?}");
}

#[test]
fn names_debug_info_layout_and_inference_leave_claims_current() {
    let scratch = Scratch::new();
    for text in compiled() {
        let input = scratch.write("in.ll", &text);
        for passes in ["strip", "inferattrs,cgscc(function-attrs),rpo-function-attrs"] {
            let output = tool("opt").arg(format!("-passes={passes}")).arg("-S").arg(&input).ok();
            assert_eq!(stale_names(output.stdout), BTreeSet::new(), "{passes}");
        }
        // Blank lines part the blocks. A function's first and last stay where they are.
        let mut pieces: Vec<&str> = text.split("\n\n").collect();
        let is_inner = |piece: &str| piece.contains("; preds") && !piece.contains("\n}");
        for seed in seeds().take(5) {
            let mut rng = Rng::with_seed(seed);
            pieces.chunk_by_mut(|a, b| is_inner(a) && is_inner(b)).for_each(|run| rng.shuffle(run));
            assert_eq!(stale_names(pieces.join("\n\n")), BTreeSet::new(), "seed {seed}");
        }
    }
}
