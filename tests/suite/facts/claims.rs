//! A claim is stale once the code under it has changed, with or without the plugin.

use passwright::{fact::Carrier, prelude::*, testing::TestModule};
use serde::{Deserialize, Serialize};

use crate::{harness::*, support::*};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Holds;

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

/// The module with a claim on itself, and on each global, function, loop, block and instruction.
pub fn claim_everything(ir: impl AsRef<[u8]>) -> TestModule {
    let pass = |m: &mut ModuleCx<'_>| {
        m.edit(|m| {
            let mut all: Vec<Carrier> = vec![m.module().into()];
            all.extend(m.module().globals().into_iter().map(Carrier::from));
            for f in m.module().definitions() {
                all.push(f.into());
                all.extend(m.get_for::<LoopInfo>(f)?.loops().into_iter().map(Carrier::from));
                all.extend(f.blocks().into_iter().map(Carrier::from));
                all.extend(f.insts().map(Carrier::from));
            }
            Ok(all.into_iter().try_for_each(|carrier| m.set_fact(carrier, Holds))?)
        })
    };
    on_module(ir, pass).unwrap()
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

#[test]
fn a_loop_whose_latch_closes_an_inner_loop_has_facts_of_its_own() {
    let ir = "define void @f(i8 %to) {
      entry: br label %outer
      outer: br label %middle
      middle: br label %inner
      inner: switch i8 %to, label %inner [ i8 1, label %middle  i8 2, label %outer ]
    }";
    let pass = |f: &mut FunctionCx<'_>| {
        let loops = f.get::<LoopInfo>()?.loops();
        loops.iter().try_for_each(|&each| f.set_fact(each, Holds))?;
        Ok(f.remove_fact::<Holds>(loops[1])?)
    };
    let module = on_functions(ir, pass).unwrap();
    assert_has(&module, r#"!"outer", i32 2"#);
    let headers = load(module.bitcode().unwrap(), |_| {}).read(|m| {
        let mut headers = vec![];
        for fact in m.all_facts()? {
            assert_eq!(m.fact(fact.carrier)?, Some(Holds));
            headers.push(fact.carrier.value().unwrap().name());
        }
        Ok(headers)
    });
    assert_eq!(headers.unwrap(), ["inner", "outer"]);
}
