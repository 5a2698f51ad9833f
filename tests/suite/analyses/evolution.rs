use passwright::Plugin;

use super::*;

/// Prints an expression as LLVM does, but from `kind` alone and without flags.
fn spell(scev: Scev<'_, '_>) -> String {
    let join = |parts: &[Scev<'_, '_>], by: &str| {
        parts.iter().map(|&part| spell(part)).collect::<Vec<_>>().join(by)
    };
    let cast = |name: &str, from: Scev<'_, '_>| {
        format!("({name} {} {} to {})", from.ty(), spell(from), scev.ty())
    };
    match scev.kind() {
        ScevKind::Constant(constant) => format!("{constant:?}"),
        ScevKind::Unknown(value) => format!("{value:?}"),
        ScevKind::Truncate(from) => cast("trunc", from),
        ScevKind::ZeroExtend(from) => cast("zext", from),
        ScevKind::SignExtend(from) => cast("sext", from),
        ScevKind::PtrToInt(from) => cast("ptrtoint", from),
        ScevKind::Add(parts) => format!("({})", join(&parts, " + ")),
        ScevKind::Mul(parts) => format!("({})", join(&parts, " * ")),
        ScevKind::UDiv(left, right) => format!("({})", join(&[left, right], " /u ")),
        ScevKind::UMax(parts) => format!("({})", join(&parts, " umax ")),
        ScevKind::SMax(parts) => format!("({})", join(&parts, " smax ")),
        ScevKind::UMin(parts) => format!("({})", join(&parts, " umin ")),
        ScevKind::SMin(parts) => format!("({})", join(&parts, " smin ")),
        ScevKind::Affine { start, step, of } => {
            format!("{{{}}}<{:?}>", join(&[start, step], ",+,"), of.header())
        }
        ScevKind::Polynomial(parts, of) => {
            format!("{{{}}}<{:?}>", join(&parts, ",+,"), of.header())
        }
        other => panic!("the sample has no {other:?}"),
    }
}

fn without_flags(text: &str) -> String {
    ["<nuw>", "<nsw>", "<nw>"].iter().fold(text.to_owned(), |text, flag| text.replace(flag, ""))
}

#[test]
fn expressions_and_ranges_match_the_printer() {
    let ours = our_lines(|m, f, out| {
        let (evolution, loops) = (m.get_for::<ScalarEvolution>(f)?, m.get_for::<LoopInfo>(f)?);
        for inst in f.insts().filter(|inst| inst.as_compare().is_none()) {
            let Some(scev) = evolution.of(inst) else { continue };
            let (unsigned, signed) =
                (evolution.unsigned_range(scev).unwrap(), evolution.signed_range(scev).unwrap());
            out.push(format!("{} U: {unsigned} S: {signed}", spell(scev)));
            // LLVM's printer asks this too, and what is known depends on the order of the questions.
            let scope = loops.loop_for(inst.block());
            evolution.at_scope(scev, scope);
            evolution.at_scope(scev, scope.and_then(|of| loops.parent(of)));
        }
        Ok(())
    });
    let pick = |line: &str| {
        Some(without_flags(
            line.strip_prefix("  -->  ")?.split(['\t']).next()?.split("  -->").next()?,
        ))
    };
    assert_eq!(ours, llvm_lines("print<scalar-evolution>", pick));
}

#[test]
fn trip_counts_match_the_printer() {
    let printed = without_flags(&printed(&SAMPLE, &["-passes=print<scalar-evolution>"]));
    let ours = our_lines(|m, f, out| {
        let evolution = m.get_for::<ScalarEvolution>(f)?;
        for of in m.get_for::<LoopInfo>(f)?.loops() {
            for (count, name) in [
                (Count::Exact, ""),
                (Count::ConstantMax, "constant max "),
                (Count::SymbolicMax, "symbolic max "),
            ] {
                let Some(count) = evolution.backedge_count(of, count) else { continue };
                // After 17, LLVM prints a constant count with its type.
                let typed = count.as_int().is_some()
                    && passwright::LLVM_MAJOR > 17
                    && printed.contains("count is i");
                let ty = if typed { format!("{} ", count.ty()) } else { String::new() };
                out.push(format!(
                    "Loop {:?}: {name}backedge-taken count is {ty}{}",
                    of.header(),
                    spell(count)
                ));
            }
        }
        Ok(())
    });
    assert!(ours.len() >= 12, "{ours:?}");
    for line in ours {
        assert!(printed.lines().any(|llvms| llvms == line), "{line} is not in:\n{printed}");
    }
}

#[test]
fn dependences_match_the_printer() {
    fn describe(found: Option<Dependence<'_, '_>>) -> String {
        let Some(found) = found else { return "none!".to_owned() };
        if found.is_confused {
            return "confused!".to_owned();
        }
        let level = |level: &DependenceLevel<'_, '_>| match (
            level.distance,
            level.less,
            level.equal,
            level.greater,
        ) {
            (Some(distance), ..) => distance.to_string(),
            _ if level.is_scalar => "S".to_owned(),
            (_, true, true, true) => "*".to_owned(),
            (_, less, equal, greater) => {
                ["<".repeat(less.into()), "=".repeat(equal.into()), ">".repeat(greater.into())]
                    .concat()
            }
        };
        let levels = found.levels.iter().map(level).collect::<Vec<_>>().join(" ");
        let consistent = if found.is_consistent { "consistent " } else { "" };
        let within = if found.is_loop_independent { "|<" } else { "" };
        format!("{consistent}{} [{levels}{within}]!", format!("{:?}", found.kind).to_lowercase())
    }
    let ours = our_lines(|m, f, out| {
        let analysis = m.get_for::<DependenceAnalysis>(f)?;
        let accesses: Vec<Inst<'_>> =
            f.insts().filter(|inst| inst.reads_memory() || inst.writes_memory()).collect();
        for (at, &source) in accesses.iter().enumerate() {
            out.extend(
                accesses[at..]
                    .iter()
                    .map(|&destination| describe(analysis.depends(source, destination))),
            );
        }
        Ok(())
    });
    // `p` marks where peeling would break the dependence.
    let pick = |line: &str| {
        Some(line.strip_prefix("  da analyze - ")?.replace("[p", "[").replace(" p", " "))
    };
    assert!(ours.iter().any(|line| line.contains("[-2]")), "{ours:?}");
    assert_eq!(ours, llvm_lines("print<da>", pick));
}

const TWO_LOOPS: &str = "
define i64 @f(ptr %a, ptr %b, i64 %n, i32 %small, i1 %c) {
entry:
  br i1 %c, label %before, label %other.before
before:
  br label %loop
loop:
  %i = phi i64 [ 0, %before ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 12
  br i1 %more, label %loop, label %after
after:
  %done = add i64 0, 0
  ret i64 %done
other.before:
  br label %other
other:
  %j = phi i64 [ 0, %other.before ], [ %j.next, %other ]
  %j.next = add i64 %j, 2
  br label %other
}
define void @g(i64 %x) { ret void }";

#[test]
fn expressions_can_be_built_and_compared() {
    read_f(TWO_LOOPS, |m, f| {
        let (se, types) = (m.get_for::<ScalarEvolution>(f)?, m.types());
        let of = m.get_for::<LoopInfo>(f)?.loop_for(block(f, "loop")).unwrap();
        let [a, _, n, small] = [0, 1, 2, 3].map(|at| se.of(f.arguments()[at]).unwrap());
        let [i, p] = ["i", "p"].map(|name| se.of(inst(f, name)).unwrap());
        let int = |value: i32| se.constant(types.int(64), value).unwrap();

        assert_eq!(se.add(a, se.mul(i, int(4))?)?, p);
        assert_eq!(se.affine(a, int(4), of)?, p);
        assert_eq!((se.pointer_base(p), se.sub(p, a)?), (a, se.mul(int(4), i)?));
        assert_eq!(se.at_iteration(i, n)?, n);
        assert_eq!(se.at_scope(i, None).as_int(), Some(11));
        assert_eq!(se.truncate(se.sign_extend(small, n.ty())?, small.ty())?, small);
        assert_eq!(
            spell(se.umin(se.zero_extend(small, n.ty())?, int(9))?),
            "(9 umin (zext i32 %small to i64))"
        );
        assert_eq!(
            (se.trip_count(of), se.max_trip_count(of), se.trip_multiple(of)),
            (Some(12), Some(12), 12)
        );
        assert_eq!(se.exit_count(of, block(f, "loop"), Count::Exact), Some(int(11)));
        assert_eq!(se.exit_count(of, block(f, "entry"), Count::Exact), None);
        assert_eq!(se.unsigned_range(i).unwrap().unsigned(), Some(0..=11));
        let below = |bound| se.compare(i, IntPredicate::Slt, bound);
        assert_eq!(
            [int(12), int(0), int(5), small].map(below),
            [Some(true), Some(false), None, None]
        );
        assert!(i.no_wrap().signed && se.is_invariant(n, of) && !se.is_invariant(i, of));
        Ok(())
    });
}

#[test]
fn wrong_operands_are_errors() {
    read_f(TWO_LOOPS, |m, f| {
        let se = m.get_for::<ScalarEvolution>(f)?;
        let of = m.get_for::<LoopInfo>(f)?.loop_for(block(f, "loop")).unwrap();
        let [a, b, n, small] = [0, 1, 2, 3].map(|at| se.of(f.arguments()[at]).unwrap());
        let [i, j] = ["i", "j"].map(|name| se.of(inst(f, name)).unwrap());
        for (result, why) in [
            (se.add(a, b), "does not take ptr"),
            (se.add(n, small), "does not take i64"),
            (se.mul(a, n), "does not take ptr"),
            (se.sub(a, b), "different base"),
            (se.sub(n, a), "different base"),
            (se.add(i, j), "no block has both"),
            (se.affine(n, i, of), "not both known before"),
            (se.at_iteration(n, n), "does not take"),
            (se.truncate(small, n.ty()), "cannot turn i32 into i64"),
            (se.truncate(a, small.ty()), "cannot turn ptr"),
            (se.zero_extend(n, a.ty()), "cannot turn i64 into ptr"),
            (se.constant(a.ty(), 0), "integer type"),
        ] {
            let error = result.unwrap_err().to_string();
            assert!(error.contains(why), "{error}");
        }
        assert_eq!(se.of(block(f, "loop")), None);
        let other = m.get_for::<ScalarEvolution>(m.module().function("g").unwrap())?;
        assert!(refusal(|| other.signed_range(i)).contains("an analysis of @g"));
        Ok(())
    });
}

/// Makes `%done` or `%next` use the expression `WHICH`.
fn expand<const WHICH: u8>(f: &mut FunctionCx<'_>) -> Result<()> {
    let function = f.function();
    if f.name() != "f" {
        return Ok(());
    }
    let user = inst(function, if WHICH == 0 { "more" } else { "done" });
    let values = f.expand(|f| {
        let se = f.get::<ScalarEvolution>()?;
        let (i, n) = (se.of(inst(function, "i")).unwrap(), se.of(function.arguments()[2]).unwrap());
        let scev = match WHICH {
            0 | 1 => se.mul(i, n)?,
            2 => se.udiv(se.constant(n.ty(), 100)?, n)?,
            _ => se.smax(se.at_scope(i, None), n)?,
        };
        Ok(vec![(scev, user)])
    })?;
    Ok(f.set_operand(user.slot(0), values[0])?)
}

#[test]
fn the_expander_inserts_code_or_says_why_not() {
    let plugin = Plugin::new("expand", |r| {
        r.function_pass("inside", || expand::<0>);
        r.function_pass("outside", || expand::<1>);
        r.function_pass("divide", || expand::<2>);
        r.function_pass("last", || expand::<3>);
    });
    let run = |pass: &str| {
        let mut module = TestModule::parse(plugin, TWO_LOOPS).unwrap();
        module.run(pass).map_or_else(|error| error.to_string(), |_| module.to_string())
    };
    for (pass, expected) in [
        ("inside", "mul i64 %n, %i"),
        ("outside", "%after is outside the loop"),
        ("divide", "may divide by zero"),
        ("last", "@llvm.smax.i64(i64 %n, i64 11)"),
    ] {
        assert!(run(pass).contains(expected), "{pass}: {}", run(pass));
    }
}
