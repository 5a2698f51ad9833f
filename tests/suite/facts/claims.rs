//! A claim is stale once the code under it has changed, with or without the plugin.

use passwright::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{harness::*, support::*};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Holds;

impl Fact for Holds {
    const NAME: &str = "holds";
    const KIND: Kind = Kind::Claim;
}

/// LLVM rewrites `%claimed` in place, under its metadata, in all but `untouched`.
const REWRITES: &str = "
declare void @one()
declare void @other()
define void @inverted(i32 %x) {
  %claimed = icmp ne i32 %x, 0
  br i1 %claimed, label %yes, label %no
yes:
  call void @one()
  ret void
no:
  call void @other()
  ret void
}
define i32 @swapped(i32 %b) {
  %claimed = add i32 7, %b
  ret i32 %claimed
}
define i32 @unmasked(i32 %x, i32 %y) {
  %low = and i32 %x, 255
  %claimed = add i32 %low, %y
  %result = and i32 %claimed, 255
  ret i32 %result
}
define i32 @speculated(i32 %x, i1 %c) {
entry:
  br i1 %c, label %then, label %done
then:
  %claimed = xor i32 %x, 5
  br label %done
done:
  %result = phi i32 [ %claimed, %then ], [ 9, %entry ]
  ret i32 %result
}
define i32 @untouched(ptr %p, i32 %x) {
  %dead = mul i32 %x, 3
  %claimed = load i32, ptr %p
  ret i32 %claimed
}";

fn claim(f: &mut FunctionCx<'_>) -> anyhow::Result<()> {
    Ok(f.set_fact(named(f, "claimed"), Holds)?)
}

/// The functions that have a current claim, and those that have a stale one.
fn verdicts(bitcode: Vec<u8>) -> [Vec<String>; 2] {
    let listed = load(bitcode, |_| {}).read(|m| {
        let mut names = [vec![], vec![]];
        for fact in m.all_facts()? {
            let is_stale = matches!(fact.found, Found::Stale(_));
            names[usize::from(is_stale)].push(fact.carrier.function().unwrap().name());
        }
        Ok(names)
    });
    listed.unwrap()
}

#[test]
fn rewrites_in_place_make_a_claim_stale() {
    let (scratch, mut module) = (Scratch::new(), on_functions(REWRITES, claim).unwrap());
    let (input, output) = (scratch.write("in.bc", module.bitcode().unwrap()), scratch.path("out"));
    assert_eq!(verdicts(module.bitcode().unwrap())[0].len(), 5);

    tool("opt").arg("-O2").arg(input).arg("-o").arg(&output).ok();
    let [current, stale] = verdicts(std::fs::read(output).unwrap());
    assert_eq!(current, ["untouched"]);
    assert_eq!(stale[..3], ["inverted", "swapped", "unmasked"]);

    module.run("default<O2>").unwrap();
    let [current, stale] = verdicts(module.bitcode().unwrap());
    assert_eq!(current, ["untouched"]);
    assert_eq!(stale, ["inverted", "swapped", "unmasked", "speculated"]);
}

#[test]
fn a_pass_sees_its_own_edit_make_a_claim_stale() {
    let ir = "define i32 @f(i32 %x) { %low = and i32 %x, 3  %claimed = add i32 %low, 1  ret i32 %claimed }";
    let pass = |f: &mut FunctionCx<'_>| {
        let claimed = claim(f).map(|()| named(f, "claimed"))?;
        assert_eq!(f.fact(claimed)?, Some(Holds));
        f.replace(named(f, "low"), f.function().arguments()[0])?;
        assert_eq!(f.fact::<Holds>(claimed)?, None);
        assert_eq!(f.find_fact(claimed)?, Some(Found::Stale(Holds)));
        Ok(())
    };
    assert_eq!(verdicts(on_functions(ir, pass).unwrap().bitcode().unwrap())[1], ["f"]);
}

#[test]
fn linking_leaves_a_claim_current() {
    let part = |name: &str| {
        let ir = format!(
            "%pair = type {{ i32, i32 }}
             @local = internal global %pair zeroinitializer
             define i32 @{name}(i64 %i) {{
               %at = getelementptr %pair, ptr @local, i64 %i, i32 1
               %claimed = load i32, ptr %at
               ret i32 %claimed
             }}"
        );
        on_functions(ir, claim).unwrap().bitcode().unwrap()
    };
    let scratch = Scratch::new();
    let parts = ["f", "g"].map(|name| scratch.write(name, part(name)));
    tool("llvm-link").args(parts).arg("-o").arg(scratch.path("out")).ok();
    assert_eq!(verdicts(std::fs::read(scratch.path("out")).unwrap())[0], ["f", "g"]);
}
