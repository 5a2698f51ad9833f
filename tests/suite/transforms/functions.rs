//! Signatures, inlining, extraction and attributes.

use AttributePlace::Parameter;
use passwright::prelude::*;

use super::{Mark, Proven, Tainted, block, inst};
use crate::harness::*;

const CALLS: &str = "
declare void @may_throw()
declare i32 @personality(...)
define internal i32 @callee(i32 %x, ptr noundef byval(i64) %p) {
entry:
  call void @may_throw()
  %loaded = load i32, ptr %p
  br label %sum
sum:
  %total = add i32 %loaded, %x
  br label %end
end:
  ret i32 %total
}
define i32 @caller(i32 %n, ptr %p) personality ptr @personality {
entry:
  %call = invoke i32 @callee(i32 %n, ptr noundef byval(i64) %p) to label %done unwind label %pad
done:
  ret i32 %call
pad:
  %thrown = landingpad { ptr, i32 } catch ptr null
  ret i32 0
}";

fn edit(
    body: for<'ir> fn(&mut ModuleEditor<'ir>, Function<'ir>, Call<'ir>) -> anyhow::Result<()>,
) -> String {
    let module = on_module(CALLS, move |m| {
        m.edit(|m| {
            let [callee, caller] = ["callee", "caller"].map(|n| m.module().function(n).unwrap());
            body(m, callee, inst(caller, "call").as_call().unwrap())
        })
    });
    module.unwrap().to_string()
}

#[test]
fn facts_follow_their_parameters_to_a_new_signature() {
    let text = edit(|m, callee, call| {
        let (total, caller, i32) = (inst(callee, "total"), call.function(), m.types().i32());
        m.set_fact(callee.arguments()[1], Mark(1))?;
        m.set_fact(call.slot(1), Mark(2))?;
        m.set_fact(call.block(), Mark(3))?;
        m.set_fact(callee, Proven)?;
        let copied = SignatureChange::new().without(1, m.types().ptr().zero());
        assert_fails(m.change_signature(callee, &copied), "is `byval`");
        assert_fails(m.change_signature(caller, &SignatureChange::new()), "another module");

        let change = SignatureChange::new().without(0, i32.const_int(7)).with(i32.const_int(9));
        let new = m.change_signature(callee, &change)?;
        let call = inst(caller, "call");
        assert!(callee.is_declaration() && total.function() == new);
        assert_eq!(
            (m.fact(new.arguments()[0])?, m.fact(new.arguments()[1])?),
            (Some(Mark(1)), None::<Mark>)
        );
        assert_eq!((m.fact(call.slot(0))?, m.fact(call.block())?), (Some(Mark(2)), Some(Mark(3))));
        assert!(matches!(m.find_fact::<Proven>(new)?, Some(Found::Stale(_))));
        Ok(m.set_calling_convention(new, CallingConvention::FAST)?)
    });
    assert_has(&text, "define internal fastcc i32 @callee(ptr noundef byval(i64) %p, i32 %0)");
    assert_has(&text, "invoke fastcc i32 @callee(ptr noundef byval(i64) %p, i32 9)");
    assert_has(&text, "add i32 %loaded, 7");
}

#[test]
fn an_inlined_body_gets_the_labels_of_both_sides() {
    let text = edit(|m, callee, call| {
        let caller = call.function();
        m.set_fact(callee.insts().next().unwrap(), Mark(1))?;
        m.set_fact(callee.arguments()[0], Mark(2))?;
        m.set_fact(call, Mark(3))?;
        m.set_fact(call, Tainted)?;
        let calls = m.inline_call(call)?;
        let invoke = *calls.iter().find(|call| call.opcode() == Opcode::Invoke).unwrap();
        assert_eq!(m.find_fact(invoke)?, Some(Found::Current(Mark(1))));
        assert_eq!(m.fact(caller.arguments()[0])?, Some(Mark(2)));
        let total = inst(caller, "total.i");
        assert_eq!(m.find_fact(total)?, Some(Found::Derived(Mark(3))));
        assert_eq!(
            (m.fact(total)?, m.fact(inst(caller, "loaded.i"))?),
            (Some(Tainted), None::<Tainted>)
        );
        assert_fails(m.inline_call(call), "was erased");
        assert_fails(m.inline_call(invoke), "it has no body");
        Ok(())
    });
    assert!(!text.contains("passwright-call"), "{text}");
}

#[test]
fn an_inlined_body_gets_the_label_of_its_function() {
    edit(|m, callee, call| {
        let caller = call.function();
        m.set_fact(callee, Mark(1))?;
        m.inline_call(call)?;
        assert_eq!(m.find_fact(inst(caller, "total.i"))?, Some(Found::Derived(Mark(1))));
        Ok(())
    });
}

#[test]
fn extracted_blocks_keep_their_handles_and_facts() {
    let text = edit(|m, callee, call| {
        let (sum, end, total) = (block(callee, "sum"), block(callee, "end"), inst(callee, "total"));
        m.set_fact(total, Mark(1))?;
        m.set_fact(end, Mark(2))?;
        assert_fails(m.extract_blocks(&[end, sum], "part"), "a second entry");
        assert_fails(m.extract_blocks(&[call.block()], "part"), "entry block");
        let pad = call.successors()[1];
        assert_fails(m.extract_blocks(&[pad], "part"), "only part of an exception handler");
        let part = m.extract_blocks(&[sum, end], "part")?;
        assert_eq!((total.function(), end.function()), (part, part));
        assert_eq!((m.fact(total)?, m.fact(end)?), (Some(Mark(1)), Some(Mark(2))));
        Ok(())
    });
    assert_has(text, "define internal void @part(i32 %loaded, i32 %x, ptr %total.out)");
}

#[test]
fn attributes_are_listed_and_copied() {
    let text = edit(|m, callee, call| {
        let (listed, t) = (callee.attributes(Parameter(1)), m.types());
        assert_eq!(format!("{listed:?}"), "[noundef, byval(i64)]");
        assert_eq!((listed[1].name(), listed[1].as_type()), ("byval".into(), Some(t.i64())));
        assert_eq!(call.attributes(Parameter(1)), listed);
        let hook = m.declare_function("hook", t.void().function(&[t.ptr(), t.ptr(), t.i32()]))?;
        let sret = t.i32().as_attribute("sret").unwrap();
        m.set_attribute(hook, Parameter(0), sret)?;
        m.copy_attributes((call, Parameter(1)), (hook, Parameter(1)))?;
        m.copy_attributes((call, Parameter(1)), (hook, Parameter(2)))?;
        assert_fails(m.set_attribute(hook, Parameter(1), sret), "`sret(i32)` does not suit");
        Ok(())
    });
    assert_has(text, "@hook(ptr sret(i32), ptr noundef byval(i64), i32 noundef)");
}
