//! The stored format: what is written is read, and nothing else is.

use std::collections::BTreeMap;

use anyhow::Result;
use fastrand::Rng;
use passwright::{
    fact::{Carrier, MAX_DEPTH, MAX_VALUES},
    prelude::*,
    testing::TestModule,
};
use serde::{Deserialize, Serialize};

use super::{SAMPLE, carriers};
use crate::{harness::*, support::*};

/// Has every shape of serde's data model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Tree {
    Unit,
    Small(bool, i8, u64, char),
    Wide { signed: i128, unsigned: u128 },
    Floats(f32, f64),
    Text(String),
    Maybe(Option<Option<Option<()>>>),
    List(Vec<Tree>),
    Map(BTreeMap<(i8, String), Tree>),
}

impl Fact for Tree {
    const NAME: &str = "tree";
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Sure(u32);

impl Fact for Sure {
    const NAME: &str = "sure";
    const KIND: Kind = Kind::Claim;
}

fn text(rng: &mut Rng) -> String {
    let words = ["", "list", "some", "\0", "\"\\\n", "é😀"];
    words[rng.usize(..words.len())].to_owned() + &rng.char(..).to_string().repeat(rng.usize(..2))
}

fn tree(rng: &mut Rng, depth: u8) -> Tree {
    match rng.u8(..if depth == 0 { 6 } else { 9 }) {
        0 => Tree::Unit,
        1 => Tree::Small(rng.bool(), rng.i8(..), rng.u64(..), rng.char(..)),
        2 => Tree::Wide {
            signed: rng.i128(..) >> rng.u8(..128),
            unsigned: rng.u128(..) >> (rng.u8(..3) * 63),
        },
        3 => Tree::Floats(rng.f32(), [f64::INFINITY, 5e-324, rng.f64()][rng.usize(..3)]),
        4 => Tree::Text(text(rng)),
        5 => {
            Tree::Maybe([None, Some(None), Some(Some(None)), Some(Some(Some(())))][rng.usize(..4)])
        }
        6 => Tree::Map(
            (0..rng.u8(..3)).map(|_| ((rng.i8(..), text(rng)), tree(rng, depth - 1))).collect(),
        ),
        _ => Tree::List((0..rng.u8(..4)).map(|_| tree(rng, depth - 1)).collect()),
    }
}

fn with_facts(trees: Vec<Tree>) -> Result<TestModule, String> {
    on_module(SAMPLE, move |m| {
        m.edit(|m| {
            for (carrier, tree) in carriers(m).into_iter().zip(trees.iter().cycle()) {
                m.set_fact(carrier, tree.clone())?;
                m.set_fact(carrier, Sure(7))?;
            }
            Ok(())
        })
    })
}

#[track_caller]
fn assert_facts(input: impl AsRef<[u8]>, trees: &[Tree]) {
    let check = |m: &ModuleView<'_>| {
        for (carrier, tree) in carriers(m).into_iter().zip(trees.iter().cycle()) {
            assert_eq!(m.fact(carrier)?.as_ref(), Some(tree), "{carrier}");
            assert_eq!(m.find_fact(carrier)?, Some(Found::Current(Sure(7))), "{carrier}");
        }
        assert_eq!(m.all_facts()?.len(), 2 * carriers(m).len());
        Ok(())
    };
    load(input, |_| {}).read(check).unwrap();
}

#[test]
fn any_value_on_any_carrier_comes_through_bitcode_and_text() {
    for seed in seeds().take(50) {
        let mut rng = Rng::with_seed(seed);
        let trees: Vec<Tree> = (0..30).map(|_| tree(&mut rng, 3)).collect();
        let module = with_facts(trees.clone()).unwrap();
        assert_facts(module.bitcode().unwrap(), &trees);
        assert_facts(module.to_string(), &trees);
    }
}

/// The file was written by LLVM 17 and must never change: it stands for what users have stored.
#[test]
fn format_1_opens_whole() {
    let trees = vec![
        Tree::Unit,
        Tree::Small(true, -1, u64::MAX, 'é'),
        Tree::Wide { signed: i128::MIN, unsigned: u128::MAX },
        Tree::Floats(0.1, 0.1),
        Tree::Maybe(Some(Some(None))),
        Tree::List(vec![Tree::Text("a\0\"".into())]),
        Tree::Map([((1, "key".into()), Tree::Unit)].into()),
    ];
    assert_facts(std::fs::read(format!("{ROOT}/tests/fixtures/format-1.bc")).unwrap(), &trees);
}

/// LLVM 17 wrote the file from `tests/programs/state.ll`, and it must never change either.
#[test]
fn format_2_opens_whole() {
    let stored = std::fs::read(format!("{ROOT}/tests/fixtures/format-2.bc")).unwrap();
    let check = |m: &ModuleView<'_>| {
        let all = m.all_facts()?;
        for fact in &all {
            assert!(matches!(fact.found, Found::Current(_)), "{}", fact.carrier);
        }
        let loops = all.iter().filter(|fact| matches!(fact.carrier, Carrier::Loop(_)));
        assert_eq!(loops.count(), 4);
        // LLVM drops the metadata of the calls that it upgrades.
        assert!(all.len() > 100, "{}", all.len());
        Ok(())
    };
    load(stored, |_| {}).read(check).unwrap();
}

#[test]
fn a_claim_of_format_1_is_judged_by_its_own_fingerprint_beside_one_of_format_2() {
    let stored = std::fs::read(format!("{ROOT}/tests/fixtures/format-1.bc")).unwrap();
    let renew = |f: &mut FunctionCx<'_>| Ok(f.set_fact(named(f, "step").slot(0), Sure(8))?);
    let text = on_functions(stored, renew).unwrap().to_string();
    assert!(
        text.lines().any(|line| line.contains(r#"!"claim","#) && line.contains(r#"!"claim2","#))
    );
    let verdicts = |text: &str| {
        let found = load(text, |_| {}).read(|m| {
            let f = m.module().function("f").unwrap();
            let step = f.insts().find(|inst| inst.name() == "step").unwrap();
            Ok([m.fact(step)?, m.fact(step.slot(0))?])
        });
        found.unwrap()
    };
    assert_eq!(verdicts(&text), [Some(Sure(7)), Some(Sure(8))]);
    // Only format 2 covers the call that comes before the instruction.
    assert_eq!(verdicts(&text.replace("@next", "@last")), [Some(Sure(7)), None]);
    assert_eq!(verdicts(&text.replace("%i, 1", "%i, 2")), [None, None]);
}

#[test]
fn a_value_past_the_limits_is_refused_and_any_other_is_read() {
    let nested = |levels| (0..levels).fold(Tree::Unit, |inner, _| Tree::List(vec![inner]));
    // A variant and its list are a level each.
    let deepest = vec![nested(MAX_DEPTH / 2)];
    assert_facts(with_facts(deepest.clone()).unwrap().bitcode().unwrap(), &deepest);
    assert_fails(with_facts(vec![nested(MAX_DEPTH / 2 + 1)]), "nests deeper than 64 levels");
    let long = Tree::List(vec![Tree::Unit; MAX_VALUES]);
    assert_fails(with_facts(vec![long]), "more than 1048576 values");
}

/// Reads `F` from an instruction whose attachment is `!0` of `nodes`.
fn read<F: Fact>(nodes: &str) -> Result<Option<F>> {
    let ir = format!("define void @f() {{ ret void, !pw.{} !0 }}\n{nodes}", F::NAME);
    load(ir, |_| {}).read(|m| {
        let listed = m.all_facts();
        let found = m.fact(m.module().definitions()[0].insts().next().unwrap())?;
        listed?;
        Ok(found)
    })
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Grown {
    level: u8,
    #[serde(default)]
    added: Vec<String>,
}

impl Fact for Grown {
    const NAME: &str = "grown";
}

#[test]
fn a_type_may_gain_a_field_with_a_default() {
    let found = read(r#"!0 = !{i32 1, !"label", !{!"map", !"level", i64 3}}"#).unwrap();
    assert_eq!(found, Some(Grown { level: 3, added: vec![] }));
}

#[test]
fn a_wrong_shape_is_an_error_that_names_the_fact_and_the_function() {
    for (node, why) in [
        (r#"!{i32 1, !"label", !{!"map"}}"#, "missing field `level`"),
        (r#"!{i32 1, !"label", !{!"map", !"level", i64 300}}"#, "expected u8"),
        (r#"!{i32 1, !"label", !"text"}"#, "expected struct Grown"),
        (r#"!{i32 1, !"claim", i64 5, !{!"map", !"level", i64 3}}"#, "stored as a Claim"),
        (r#"!{i32 3, !"label", null}"#, "format version 3"),
        ("!{}", "format version"),
    ] {
        let error = format!("{:#}", read::<Grown>(&format!("!0 = {node}")).unwrap_err());
        ["`grown`", "function `f`", why].into_iter().for_each(|part| assert_has(&error, part));
    }
}

#[test]
fn no_writer_deletes_a_fact_in_a_later_format() {
    let ir = r#"
        define void @f(i1 %c) {
        entry: br label %loop, !pw.sure !0
        loop: br i1 %c, label %loop, label %again, !llvm.loop !2
        again: br label %loop, !llvm.loop !3
        }
        !pw.sure = !{!1, !0}
        !0 = !{i32 99, !"unheard of"}
        !1 = !{i32 1, !"claim", i64 0, i64 1}
        !2 = distinct !{!2, !{!"pw.sure", !1}}
        !3 = distinct !{!3, !{!"pw.sure", !0}}"#;
    let pass = |f: &mut FunctionCx<'_>| {
        let (before, end) = (f.module().to_string(), f.insts().next().unwrap());
        let each = f.get::<LoopInfo>()?.loops()[0];
        for carrier in [Carrier::from(end), end.block().into(), each.into(), f.module().into()] {
            assert_fails(f.set_fact(carrier, Sure(2)), "format version 99");
            assert_fails(f.remove_fact::<Sure>(carrier), "format version 99");
        }
        assert_fails(f.erase(end), "format version 99");
        assert_eq!(f.module().to_string(), before);
        Ok(())
    };
    on_functions(ir, pass).unwrap();
    for passes in ["pw-strip", "pw-seal"] {
        assert_fails(load(ir, |_| {}).run(passes), "format version 99");
    }
}

#[test]
fn cyclic_and_exploding_nodes_are_refused() {
    let start = r#"!0 = !{i32 1, !"label", !{!"map", !"level", i8 1, !"more", !1}}"#;
    assert_fails(read::<Grown>(&format!(r#"{start} !1 = !{{!"list", !1}}"#)), "cyclic");
    let doubling: String =
        (1..60).map(|n| format!(r#" !{n} = !{{!"list", !{0}, !{0}}}"#, n + 1)).collect();
    assert_fails(read::<Grown>(&format!(r#"{start}{doubling} !60 = !{{!"list"}}"#)), "more than");
}

#[test]
fn no_metadata_crashes_the_reader_or_the_keeper() {
    let mut atoms = vec!["null", "i32 1", "i32 0", "i64 -1", "i200 5", "half 1.0", "ptr @f"];
    atoms.extend(["!0", "!1", "!2", "!3", "!DIExpression()", "<2 x i8> zeroinitializer"]);
    let words = "label value derived claim operand argument block list map some bytes args List";
    let words: Vec<String> = words.split(' ').map(|word| format!("!\"{word}\"")).collect();
    atoms.extend(words.iter().map(String::as_str));
    let (mut refused, mut listed) = (0, 0);
    for seed in seeds().take(600) {
        let mut rng = Rng::with_seed(seed);
        let mut ir = String::from(
            "define i32 @f(ptr %p, i32 %x) !pw.tree !0 {
               %a = load i32, ptr %p, !pw.tree !0  %b = load i32, ptr %p, !pw.tree !1
               %c = add i32 %x, %a, !pw.tree !1  %d = mul i32 %c, %b  ret i32 %d }",
        );
        for number in 0..4 {
            let mut operands: Vec<&str> = match (number, rng.u8(..4)) {
                (0 | 1, 1..) => vec!["i32 1", &words[rng.usize(..3)]],
                (0 | 1, 0) => vec!["i32 1", &words[rng.usize(3..7)]],
                _ => vec![&words[rng.usize(7..12)]],
            };
            let more = if number < 2 && rng.u8(..4) > 0 { 1 } else { rng.u8(..5) };
            operands.extend((0..more).map(|_| atoms[rng.usize(..atoms.len())]));
            ir += &format!("\n!{number} = !{{{}}}", operands.join(", "));
        }
        let mut module = load(ir, |r| r.fact::<Tree>());
        module.run("default<O2>").unwrap();
        match module.read(|m| Ok(m.all_facts()?.len())) {
            Ok(_) => listed += 1,
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 50 && listed > 50, "{refused} refused, {listed} listed");
}
