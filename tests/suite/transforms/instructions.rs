//! Atomics, assembly, bundles and typed metadata.

use passwright::{ir::Atomicity, prelude::*};

use super::{Mark, Proven};
use crate::harness::*;

const PLAIN: &str = "declare i32 @other()
define i32 @f(ptr %p, i32 %x) {
entry:
  %loaded = load i32, ptr %p
  %swap = cmpxchg ptr %p, i32 0, i32 1 monotonic monotonic
  %call = call i32 @other()
  %test = icmp eq i32 %loaded, %x
  br i1 %test, label %yes, label %no
yes:
  ret i32 %call
no:
  ret i32 0
}";

#[test]
fn properties_change_in_place() {
    let module = on_functions(PLAIN, |f| {
        let [load, swap, test] = ["loaded", "swap", "test"].map(|name| named(f, name));
        let (branch, call) = (test.next().unwrap(), named(f, "call").as_call().unwrap());
        f.set_fact(test, Proven)?;
        f.set_int_predicate(test.as_compare().unwrap(), IntPredicate::Ult)?;
        assert_eq!(f.fact::<Proven>(test)?, None);

        let local = Atomicity { scope: "singlethread".into(), ..Ordering::Acquire.into() };
        f.set_atomicity(load, Some(&local))?;
        assert_eq!(load.atomicity(), Some(local));
        f.set_atomicity(swap, Some(&Ordering::AcquireRelease.into()))?;
        assert_fails(f.set_atomicity(load, Some(&Ordering::Release.into())), "cannot have");
        f.set_nosanitize(swap)?;
        f.set_range(load, -1..=9)?;
        assert_fails(f.set_range(load, 0..=u32::MAX.into()), "rules out no value");

        f.set_fact(call, Mark(1))?;
        let bundled = f.set_bundle(call, "deopt", Some(&[*load]))?;
        assert_eq!(bundled.bundles(), [("deopt".to_owned(), vec![*load])]);
        assert_eq!(f.fact(bundled)?, Some(Mark(1)));
        assert_fails(f.set_bundle(bundled, "funclet", Some(&[])), "cannot give");

        assert!(f.preserved().is_set_preserved(AnalysisSet::Cfg));
        f.set_branch_weights(branch, &[1, 99])?;
        assert!(!f.preserved().is_set_preserved(AnalysisSet::Cfg));
        assert_fails(f.set_branch_weights(branch, &[1]), "needs 2 weights");
        Ok(())
    });
    let text = module.unwrap().to_string();
    for part in [
        "load atomic i32, ptr %p syncscope(\"singlethread\") acquire",
        "acq_rel acquire, align 4, !nosanitize",
        "!{i32 -1, i32 10}",
        "%call = call i32 @other() [ \"deopt\"(i32 %loaded) ]",
        "icmp ult",
        "!{!\"branch_weights\", i32 1, i32 99}",
    ] {
        assert_has(&text, part);
    }
}

#[test]
fn assembly_stack_maps_and_computed_jumps_run() {
    let ir = "@target = global ptr blockaddress(@main, %end)
        define i32 @main() { entry: %cell = alloca i32  unreachable  end: ret i32 0 }";
    let module = on_functions(ir, |f| {
        let (t, cell, blocks) = (f.types(), named(f, "cell"), f.blocks());
        let target = f.module().global("target").unwrap();
        f.erase(blocks[0].terminator().unwrap())?;
        let mut b = f.at_end(blocks[0]);
        let wide = b.sext_or_trunc(t.i8().const_int(-2), t.i32())?;
        assert_eq!(b.zext_or_trunc(wide, t.i32())?, wide);
        let copy = InlineAsm { constraints: "=r,0", ..Default::default() };
        assert_fails(b.inline_asm(copy, t.i32(), &[]), "does not suit");
        let copied = b.inline_asm(copy, t.i32(), &[wide])?;
        let touch = InlineAsm { constraints: "=*m", pointees: &[t.i32()], ..Default::default() };
        b.inline_asm(touch, t.void(), &[*cell])?;
        let byte = b.zext_or_trunc(copied, t.i8())?;
        let unsigned = b.zext_or_trunc(byte, t.i32())?;
        b.printf("%d %d", &[copied.into(), unsigned])?;
        let fixed = [*t.i64().const_int(1), *t.i32().zero()];
        b.variadic_intrinsic("llvm.experimental.stackmap", t.void(), &fixed, &[unsigned])?;
        let address = b.load(t.ptr(), target)?;
        b.indirect_branch(address, &blocks[1..])?;
        Ok(())
    });
    assert_eq!(execute(&module.unwrap()), "-2 254");
}
