use super::*;

#[test]
fn costs_match_the_printer() {
    for (kind, name) in [
        (CostKind::Throughput, "throughput"),
        (CostKind::Latency, "latency"),
        (CostKind::Size, "code-size"),
        (CostKind::SizeAndLatency, "size-latency"),
    ] {
        let ours = our_lines(|m, f, out| {
            let target = m.get_for::<TargetTransformInfo>(f)?;
            out.extend(f.insts().map(|inst| target.cost(inst, kind).unwrap().to_string()));
            Ok(())
        });
        let printed =
            printed(&SAMPLE, &["-passes=print<cost-model>", &format!("-cost-kind={name}")]);
        let llvms =
            printed.lines().filter_map(|line| line.split_once("cost of ")?.1.split(' ').next());
        assert_eq!(ours, llvms.collect::<Vec<_>>(), "{name}");
    }
}

const GUARDED: &str = "
target triple = \"x86_64-unknown-linux-gnu\"
define i1 @f(i32 %x, ptr align 16 nonnull %p, float %real, i256 %wide) {
entry:
  %small = icmp ult i32 %x, 10
  br i1 %small, label %then, label %else
then:
  %scaled = shl i32 %x, 2
  %odd = or i32 %scaled, 1
  %fits = icmp ult i32 %scaled, 40
  ret i1 %fits
else:
  %is_twenty = icmp eq i32 %x, 20
  br i1 %is_twenty, label %twenty, label %other
twenty:
  %byte = trunc i32 %x to i8
  %signed = sext i8 %byte to i32
  ret i1 false
other:
  ret i1 false
}";

#[test]
fn lazy_value_info_agrees_with_the_pass_that_uses_it() {
    let scratch = Scratch::new();
    let mut opt = tool("opt");
    let simplified = opt
        .args(["-S", "-passes=correlated-propagation"])
        .arg(scratch.write("in.ll", GUARDED))
        .ok();
    assert!(simplified.stdout.contains("ret i1 true"), "{}", simplified.stdout);
    read_f(GUARDED, |m, f| {
        let (info, x) = (m.get_for::<LazyValueInfo>(f)?, f.arguments()[0]);
        let (scaled, fits) = (inst(f, "scaled"), inst(f, "fits"));
        let [entry, otherwise, twenty] = ["entry", "else", "twenty"].map(|name| block(f, name));
        let below =
            |bound: i32| info.compare(scaled, IntPredicate::Ult, x.ty().const_int(bound), fits);
        assert_eq!([40, 20, 0].map(below), [Some(true), None, Some(false)]);
        assert_eq!(info.range(x, fits).unwrap().to_string(), "[0,10)");
        assert_eq!(
            info.range_on_edge(x, entry, otherwise).unwrap().unsigned(),
            Some(10..=u32::MAX.into())
        );
        assert_eq!(info.constant(x, inst(f, "byte")).unwrap().as_int(), Some(20));
        assert_eq!(info.constant_on_edge(x, otherwise, twenty).unwrap().as_int(), Some(20));
        assert!(f.arguments()[1..].iter().all(|&other| info.range(other, fits).is_none()));
        assert_eq!(info.compare(x, IntPredicate::Eq, f.arguments()[1], fits), None);
        assert!(refusal(|| info.range_on_edge(x, entry, twenty)).contains("no edge"));
        Ok(())
    });
}

#[test]
fn known_bits_follow_the_definition() {
    read_f(GUARDED, |m, f| {
        let (tracking, odd, at) = (m.get_for::<ValueTracking>(f)?, inst(f, "odd"), inst(f, "fits"));
        let known = tracking.known_bits(odd, at).unwrap();
        assert_eq!((known.bits, known.ones, known.zeros & 7), (32, 1, 2));
        let [x, p, real, wide] = f.arguments()[..] else { panic!() };
        assert_eq!(tracking.known_bits(p, at).unwrap().zeros, 15);
        assert_eq!((tracking.known_bits(real, at), tracking.known_bits(wide, at)), (None, None));
        assert!(
            tracking.is_non_zero(odd, at)
                && tracking.is_non_zero(p, at)
                && !tracking.is_non_zero(x, at)
        );
        assert!(tracking.sign_bits(inst(f, "signed"), inst(f, "signed")) >= Some(25));
        assert!(
            tracking.is_well_defined(x.ty().zero(), at)
                && !tracking.is_well_defined(x.ty().poison(), at)
        );
        Ok(())
    });
}

/// Erases the assumption that the analyses have just used, and asks them again.
fn forget_assumption(f: &mut FunctionCx<'_>) -> Result<()> {
    let (x, at) = (f.function().arguments()[0], f.insts().last().unwrap());
    let knows = |f: &FunctionCx<'_>| -> Result<[bool; 3]> {
        let (x, at) = (f.function().arguments()[0], f.insts().last().unwrap());
        let evolution = f.get::<ScalarEvolution>()?;
        let (scev, zero) = (evolution.of(x).unwrap(), evolution.constant(x.ty(), 0)?);
        Ok([
            f.get::<ValueTracking>()?.is_non_zero(x, at),
            !f.get::<LazyValueInfo>()?.range(x, at).unwrap().is_full(),
            evolution.compare_at(scev, IntPredicate::Ne, zero, at).is_some(),
        ])
    };
    assert_eq!(knows(f)?, [true; 3], "{x} at {at}");
    f.erase(f.insts().find_map(Inst::as_call).unwrap())?;
    assert_eq!(knows(f)?, [false; 3]);
    Ok(())
}

#[test]
fn an_erased_assumption_is_forgotten() {
    let ir = "define void @f(i32 %x) {
                %ok = icmp ne i32 %x, 0  call void @llvm.assume(i1 %ok)  br label %next
              next: ret void }
              declare void @llvm.assume(i1)";
    let plugin = passwright::Plugin::new("forget", |r| {
        r.function_pass("forget", || forget_assumption);
    });
    TestModule::parse(plugin, ir).unwrap().run("forget").unwrap();
}

#[test]
fn the_library_is_known_by_name_type_and_attributes() {
    let ir = r#"target triple = "x86_64-unknown-linux-gnu"
        define void @f(ptr %s) "no-builtin-strcmp" {
          %length = call i64 @strlen(ptr %s)  %own = call i64 @strlen(ptr %s) nobuiltin
          %new = call ptr @malloc(i64 %length)  call void @free(ptr %new)  ret void }
        declare i64 @strlen(ptr)  declare float @puts(float)
        declare ptr @malloc(i64) allockind("alloc") allocsize(0)
        declare void @free(ptr allocptr) allockind("free")"#;
    read_f(ir, |m, f| {
        let library = m.get_for::<TargetLibraryInfo>(f)?;
        let calls: Vec<Call<'_>> = f.insts().filter_map(Inst::as_call).collect();
        assert_eq!(
            ["strlen", "strcmp", "frobnicate", ""].map(|name| library.has(name)),
            [true, false, false, false]
        );
        assert_eq!(library.identify_call(calls[0]).as_deref(), Some("strlen"));
        assert_eq!(library.identify_call(calls[1]), None);
        assert_eq!(library.identify(m.module().function("puts").unwrap()), None);
        assert!(library.allocates(calls[2]) && !library.allocates(calls[0]));
        assert_eq!(library.freed_pointer(calls[3]), Some(calls[2].into()));

        let target = m.get_for::<TargetTransformInfo>(f)?;
        assert_eq!(
            (target.register_bits(Registers::Scalar), target.register_count(Registers::Scalar)),
            (64, 16)
        );
        assert_eq!([64, 65].map(|bits| target.is_legal(m.types().int(bits))), [true, false]);
        assert!(!target.is_legal(f.return_type()));
        Ok(())
    });
}

#[test]
fn the_layout_follows_the_module() {
    let ir = r#"target datalayout = "E-p:32:32-p1:64:64:64:32-i64:32:64-n16:32"
        define void @f(ptr %p, i32 %i) {
          %q = getelementptr inbounds { i8, [3 x i64] }, ptr %p, i32 %i, i32 1, i32 2
          %v = alloca <vscale x 4 x i32>  ret void }"#;
    read_f(ir, |m, f| {
        let (layout, gep) = (DataLayout::of(m.module()), inst(f, "q").as_gep().unwrap());
        assert!(layout.is_big_endian() && layout.is_native_int(16) && !layout.is_native_int(64));
        assert_eq!(
            (layout.pointer_bits(0), layout.pointer_bits(1), layout.index_bits(1)),
            (32, 64, 32)
        );
        let odd = TypeLayout {
            bits: 36,
            store_size: 5,
            alloc_size: 8,
            abi_alignment: 4,
            preferred_alignment: 8,
        };
        assert_eq!(layout.type_layout(m.types().int(36)), Some(odd));
        assert_eq!(layout.type_layout(f.return_type()), None);
        assert_eq!(layout.type_layout(inst(f, "v").as_alloca().unwrap().allocated_type()), None);
        assert_eq!(
            [1, 2].map(|field| layout.field_offset(gep.source_type(), field)),
            [Some(4), None]
        );
        let indices = vec![(gep.subscripts()[0], 28), (gep.subscripts()[2], 8)];
        assert_eq!(
            layout.gep_offset(gep),
            Some(GepOffset { base: gep.base(), is_in_bounds: true, fields: 4, indices })
        );
        assert_eq!(layout.gep_offset(gep.base()), None);
        Ok(())
    });
}
