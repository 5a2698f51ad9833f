//! Handlers, flags, linkage and other edits that must leave nothing untrue in the IR.

use anyhow::Result;
use passwright::prelude::*;

use crate::harness::*;

#[test]
fn a_built_handler_cleans_up_and_rethrows() {
    let ir = "declare void @may_throw()\ndeclare i32 @__gxx_personality_v0(...)";
    let module = on_module(ir, |m| {
        m.edit(|m| {
            let t = m.types();
            let [callee, personality] = ["may_throw", "__gxx_personality_v0"]
                .map(|name| m.module().function(name).unwrap());
            let guarded =
                m.define_function("guarded", t.void().function(&[]), Linkage::External)?;
            m.set_personality(guarded, personality);
            let depth = m.declare_global("depth", t.i32())?;
            m.function(guarded, |f| {
                let (done, pad) = (f.add_block("done")?, f.add_block("pad")?);
                let call = f.at_entry().invoke(callee, &[], done, pad)?;
                assert!(call.has_side_effects() && !call.always_continues());
                f.at_end(done).ret_void()?;
                let mut b = f.at_end(pad);
                let thrown = b.landing_pad(t.structure(&[t.ptr(), t.i32()]), &[], true)?;
                b.resume(thrown)?;
                f.at_start(pad).atomic_store(t.i32().zero(), depth, Ordering::Release)?;
                Ok(())
            })
        })
    });
    let text = module.unwrap().to_string().split_whitespace().collect::<Vec<_>>().join(" ");
    assert_has(&text, "@depth = external global i32");
    assert_has(&text, "personality ptr @__gxx_personality_v0");
    assert_has(&text, "invoke void @may_throw() to label %done unwind label %pad");
    assert_has(&text, "cleanup store atomic i32 0, ptr @depth release, align 4 resume");
}

#[test]
fn rare_instructions_are_built_as_asked() {
    let ir = "define void @f(ptr %p, double %x, i32 %n) { ret void }";
    let module = on_functions(ir, |f| {
        let (t, arguments) = (f.types(), f.function().arguments());
        let [p, x, n] = arguments[..] else { unreachable!() };
        let mut b = f.at_entry();
        let array = b.alloca_array(t.i16(), n)?;
        let less = b.fcmp(FloatPredicate::Olt, x, t.f64().zero())?;
        b.insert_value(t.structure(&[t.i8(), less.ty()]).poison(), less, &[1])?;
        let next = b.va_arg(p, t.i32())?;
        b.call_pointer(t.void().function(&[t.i32()]), p, &[*next])?;
        assert_fails(f.set_alignment(array, 3), "a power of two");
        Ok(f.set_alignment(array, 64)?)
    });
    let text = module.unwrap().to_string();
    assert_has(&text, "%1 = alloca i16, i32 %n, align 64");
    assert_has(&text, "%2 = fcmp olt double %x, 0.0");
    assert_has(&text, "insertvalue { i8, i1 } poison, i1 %2, 1");
    assert_has(&text, "%4 = va_arg ptr %p, i32\n  call void %p(i32 %4)");
}

#[test]
fn locations_and_metadata_are_copied() {
    let source = "int f(int *p) {\n  int a = *p;\n  return a + 1;\n}";
    on_functions(compile(source, &["-g"]), |f| {
        let (sum, load) = (named(f, "add"), f.insts().find_map(Inst::as_load).unwrap());
        let copy = f.before(sum).locate_at(load).load(load.ty(), load.pointer())?;
        assert_eq!((copy.location().unwrap().line, copy.metadata("tbaa")), (2, None));
        f.copy_metadata(load, copy, "tbaa")?;
        f.copy_metadata(sum, copy, "dbg")?;
        assert_eq!(copy.location().unwrap().line, 3);
        assert_eq!(copy.metadata("tbaa").unwrap(), load.metadata("tbaa").unwrap());
        assert_fails(f.copy_metadata(load, sum, "tbaa"), "of different kinds");
        Ok(())
    })
    .unwrap();
}

#[test]
fn an_edge_is_rerouted_and_what_it_left_is_cleaned_up() {
    let ir = "
    define i32 @f() {
    entry:
      br label %old
    old:
      br label %join
    join:
      %v = phi i32 [7, %old]
      ret i32 %v
    }";
    let module = on_functions(ir, |f| {
        let [entry, old, join] = f.blocks()[..] else { unreachable!() };
        assert_fails(f.erase_blocks(&[old]), "it is still a target");
        f.set_successor(entry.terminator().unwrap(), 0, join)?;
        f.redirect_phis(join, old, Some(entry))?;
        assert!(!f.merge_into_predecessor(join)?);
        f.erase_blocks(&[old])?;
        assert!(f.merge_into_predecessor(join)?);
        Ok(())
    });
    assert_has(module.unwrap(), "entry:\n  ret i32 7\n}");
}

#[test]
fn only_a_global_that_is_marked_used_outlives_the_optimizer() {
    let mut module = on_module("@kept = global i8 0\n@dropped = global i8 0", |m| {
        let kept = m.edit(|m| {
            let kept = m.module().global("kept").unwrap();
            m.module().globals().into_iter().for_each(|g| m.set_linkage(g, Linkage::Internal));
            assert_fails(m.set_initializer(kept, m.types().i32().zero()), "holds a i8");
            m.set_initializer(kept, m.types().i8().const_int(5))?;
            Ok(kept.id())
        })?;
        Ok(m.mark_used(&kept)?)
    })
    .unwrap();
    module.run("globaldce").unwrap();
    assert_has(&module, "@kept = internal global i8 5");
    assert!(!module.to_string().contains("@dropped"));
}

#[test]
fn what_inkwell_does_to_the_module_is_verified() {
    fn add_function(m: &mut ModuleCx<'_>, finish: bool) -> Result<()> {
        m.edit(|m| {
            // SAFETY: nothing is erased, and no value outlives `access`.
            let access = unsafe { m.inkwell() }?;
            let (context, builder) = (access.context(), access.context().create_builder());
            let made =
                access.module().add_function("made", context.void_type().fn_type(&[], false), None);
            builder.position_at_end(context.append_basic_block(made, "entry"));
            if finish {
                builder.build_return(None)?;
            }
            Ok(())
        })
    }
    assert_has(on_module("", |m| add_function(m, true)).unwrap(), "define void @made()");
    assert_fails(on_module("", |m| add_function(m, false)), "it left invalid IR in the module");
}

#[test]
fn operands_that_are_part_of_the_form_stay_valid() {
    let ir = r#"
    declare i32 @llvm.ctlz.i32(i32, i1)
    define void @f(ptr %p, i32 %n, i1 %c) {
      %field = getelementptr {i8, i8, i64}, ptr %p, i32 0, i32 1
      %zeros = call i32 @llvm.ctlz.i32(i32 %n, i1 true)
      %asm = call i32 asm "", "=r,r"(i32 %n)
      ret void
    }"#;
    let module = on_functions(ir, |f| {
        let [field, zeros, asm] = ["field", "zeros", "asm"].map(|name| named(f, name));
        let ([p, n, c], int) = (f.function().arguments().try_into().unwrap(), f.types().i32());
        for bad in [*n, *int.const_int(2), *int.const_int(3), *int.poison()] {
            assert_fails(f.set_operand(field.slot(2), bad), "selects a field");
        }
        f.set_operand(field.slot(2), int.zero())?;
        f.set_operand(field.slot(1), n)?;
        assert_fails(f.set_operand(zeros.slot(1), c), "is `immarg`");
        assert_fails(f.before(zeros).intrinsic("llvm.ctlz", int, &[*n, *c]), "is `immarg`");
        f.set_operand(zeros.slot(1), f.types().const_bool(false))?;
        let [code, intrinsic] = [asm, zeros].map(|call| call.as_call().unwrap().callee());
        for callee in [code, intrinsic] {
            assert_fails(f.replace_uses(p, callee), "build a new call");
            assert_fails(
                f.at_entry().call_pointer(int.function(&[]), callee, &[]),
                "does not have the type",
            );
        }
        Ok(())
    });
    assert_has(
        module.unwrap(),
        "ptr %p, i32 %n, i32 0\n  %zeros = call i32 @llvm.ctlz.i32(i32 %n, i1 false)",
    );
}

#[test]
fn a_flag_changes_exactly_what_it_names() {
    let ir = "define i8 @f(ptr %p, i32 %n) {
      %at = getelementptr inbounds i8, ptr %p, i32 %n
      %low = trunc i32 %n to i8
      %never = notail call i8 @f(ptr %p, i32 %n)
      %must = musttail call i8 @f(ptr %p, i32 %n)
      ret i8 %must
    }";
    on_functions(ir, |f| {
        let [at, low, never, must] = ["at", "low", "never", "must"].map(|name| named(f, name));
        f.set_flag(at, Flag::InBounds, false)?;
        assert_has(at, "getelementptr i8");
        f.set_flag(must, Flag::Tail, true)?;
        f.set_flag(never, Flag::Tail, false)?;
        assert_fails(f.set_flag(must, Flag::Tail, false), "cannot change its flag");
        assert_fails(f.set_flag(never, Flag::Tail, true), "cannot change its flag");
        assert_has(must, "musttail call");
        assert_has(never, "notail call");
        for (inst, flag, text) in [
            (low, Flag::NoSignedWrap, "nsw"),
            (low, Flag::NoUnsignedWrap, "nuw"),
            (at, Flag::NoUnsignedWrap, "nuw"),
        ] {
            let exists = passwright::LLVM_MAJOR >= 19;
            assert_eq!(f.set_flag(inst, flag, true).is_ok(), exists);
            assert_eq!((inst.has_flag(flag), inst.to_string().contains(text)), (exists, exists));
        }
        Ok(())
    })
    .unwrap();
}

#[test]
fn a_new_linkage_leaves_nothing_untrue() {
    let ir = "$shared = comdat any
        @exported = internal global i8 0
        @optional = external dso_local global i8
        @hidden = hidden global i8 0
        @shared = linkonce_odr global i8 0, comdat
        define internal void @original() { ret void }";
    let module = on_module(ir, |m| {
        m.edit(|m| {
            use Linkage::*;
            for (global, linkage) in
                m.module().globals().into_iter().zip([External, ExternalWeak, Weak, Internal])
            {
                m.set_linkage(global, linkage);
            }
            m.clone_function(m.module().function("original").unwrap(), "copy", External)?;
            Ok(())
        })
    });
    let text = module.unwrap().to_string();
    assert_has(
        &text,
        "@exported = global i8 0\n@optional = extern_weak global i8\n@hidden = weak hidden global i8 0\n@shared = internal global i8 0\n",
    );
    assert_has(&text, "define void @copy()");
}

#[test]
fn attributes_that_would_mislead_a_callers_analyses_are_refused() {
    let ir = "declare ptr @sized(i64, i64) allocsize(0, 1)\ndefine ptr @f(i64 %n) { ret ptr null }";
    let outcome = on_functions(ir, |f| {
        let (own, whole) = (f.function(), AttributePlace::Function);
        let returned = Attribute::Flag("returned");
        assert_fails(f.add_attribute(own, AttributePlace::Parameter(0), returned), "not suit");
        let sizes = f.module().function("sized").unwrap().attributes(whole)[0];
        assert_fails(f.set_attribute(own, whole, sizes), "not suit");
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn setting_what_a_symbol_has_changes_nothing() {
    let ir = "@g = internal global i32 0, section \"a\", align 8";
    let outcome = on_module(ir, |m| {
        m.edit(|m| {
            let global = m.module().global("g").unwrap();
            m.set_linkage(global, Linkage::Internal);
            m.set_initializer(global, m.types().i32().zero())?;
            m.set_section(global, Some("a"))?;
            m.set_constant(global, false)?;
            Ok(m.set_alignment(global, 8)?)
        })?;
        assert!(m.preserved().are_all_preserved());
        Ok(())
    });
    outcome.unwrap();
}
