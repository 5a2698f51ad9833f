//! Aliases, bodies, LLVM's lists of symbols, and the other parts of a module.

use passwright::{FlagBehavior, ir::*, prelude::*};

use crate::{harness::*, support::*};

const SYMBOLS: &str = "
@data = global i32 0
@name = alias void (), ptr @first
@picked = ifunc void (), ptr @pick
define void @first() { ret void, !pw.mark !0 }
define void @second() !pw.mark !0 { ret void, !pw.mark !0 }
define ptr @pick() { ret ptr @first }
define void @user() { call void @name()  ret void }
!0 = !{i32 1, !\"label\", null}";

fn id(m: &mut ModuleCx<'_>, name: &str) -> SymbolId {
    m.read(|m| Ok(m.module().symbol(name).unwrap().id())).unwrap()
}

#[test]
fn an_alias_is_retargeted_replaced_and_erased() {
    let module = on_module(SYMBOLS, |m| {
        m.edit(|m| {
            let (alias, second) = (m.module().aliases()[0], m.module().function("second").unwrap());
            assert_eq!(m.module().ifuncs()[0].resolver().unwrap().name(), "pick");
            m.set_aliasee(alias, second)?;
            assert_eq!(alias.aliasee(), second.into());
            Ok(())
        })?;
        let (alias, second) = (id(m, "name"), id(m, "second"));
        assert_fails(m.erase_symbol(&alias), "still in use");
        assert_fails(m.replace_symbol(&second, &alias), "stands for");
        m.replace_symbol(&alias, &second)?;
        Ok(m.erase_symbol(&alias)?)
    });
    let text = module.unwrap().to_string();
    assert!(text.contains("call void @second()") && !text.contains("alias"), "{text}");
}

#[test]
fn a_deleted_body_is_accounted_for_and_can_be_defined_again() {
    let module = on_module(SYMBOLS, |m| {
        assert_fails(m.delete_body(&m.find_function("first").unwrap()), "needs the body");
        m.delete_body(&m.find_function("second").unwrap())?;
        assert_eq!(m.tallies()["mark"].lost, 1);
        m.edit(|m| {
            let second =
                m.define_function("second", m.types().void().function(&[]), Linkage::Weak)?;
            assert!(second.is_interposable());
            m.function(second, |f| Ok(f.at_entry().unreachable().map(drop)?))
        })
    });
    assert_has(module.unwrap(), "define weak void @second() !pw.mark");
}

#[test]
fn lists_flags_and_extras_reach_the_ir() {
    let module = on_module(SYMBOLS, |m| {
        let (second, data) = (m.find_function("second").unwrap(), id(m, "data"));
        m.mark_retained(&second)?;
        m.mark_used(&data)?;
        m.unmark_used(&data)?;
        m.add_keyed_constructor(&second, 3, &data)?;
        m.edit(|m| {
            let (module, types) = (m.module(), m.types());
            let (second, data) = (second.get(module).unwrap(), data.get(module).unwrap());
            m.set_flag("mine", FlagBehavior::Max, 1)?;
            m.set_flag("mine", FlagBehavior::Max, 2)?;
            assert_eq!(module.flag("mine").unwrap().as_constant().unwrap().as_int(), Some(2));
            assert_fails(m.set_flag("CG Profile", FlagBehavior::Error, 0), "is no number");
            m.set_assembly([module.assembly(), b"nop".to_vec()].concat());
            m.set_associated(data, Some(*second))?;
            assert_fails(m.set_dll_storage(data, DllStorage::Import), "rules out");
            m.set_dll_storage(data, DllStorage::Export)?;
            m.set_prologue_data(second, Some(types.const_bytes([0x90])));
            assert_eq!(second.prologue_data().unwrap().as_bytes(), Some(vec![0x90]));
            m.move_functions_to_end(&[second]);
            assert_eq!(module.functions().last(), Some(&second));
            let hook = m.declare_function("hook", types.void().function(&[types.ptr()]))?;
            Ok(m.add_attribute(hook, AttributePlace::Parameter(0), Attribute::Flag("nocapture"))?)
        })
    });
    let text = module.unwrap().to_string();
    let parts = [
        "@llvm.used = appending global [1 x ptr] [ptr @second]",
        "i32 3, ptr @second, ptr @data }",
        "module asm \"nop\"",
        "dllexport global i32 0, !associated",
        "capture",
    ];
    parts.into_iter().for_each(|part| assert_has(&text, part));
    assert!(!text.contains("llvm.compiler.used"), "{text}");
}

#[test]
fn numbers_of_any_width_keep_their_bits() {
    let mut rng = fastrand::Rng::with_seed(seeds().next().unwrap());
    let read = load("", |_| {}).read(|m| {
        let t = m.types();
        for bits in [1, 63, 64, 65, 192, 193, 1000] {
            let mut words = Vec::from_iter((0..u32::div_ceil(bits, 64)).map(|_| rng.u64(..)));
            let constant = t.int(bits).const_from_words(&words);
            *words.last_mut().unwrap() &= u64::MAX >> (bits.next_multiple_of(64) - bits);
            assert_eq!(constant.as_words(), Some(words));
        }
        let one = t.x86_fp80().const_from_words(&[1 << 63, 0x3fff]);
        assert_eq!(one, t.x86_fp80().const_float(1.0));
        assert_eq!(t.i8().vector(2).const_int(1).as_words(), None);
        Ok(())
    });
    read.unwrap();
}
