//! What a pass learns of its default pipeline, and how often it runs under LTO.

use passwright::{LLVM_MAJOR, prelude::*};

use crate::harness::*;

const EMPTY: &str = "define void @f() { ret void }";

fn tell(f: &mut FunctionCx<'_>) -> anyhow::Result<()> {
    log(format!("{:?} {:?}", f.opt_level(), f.lto_phase()));
    Ok(())
}

fn instrument(f: &mut FunctionCx<'_>) -> anyhow::Result<()> {
    let hook = f.declare_function("hook", f.types().void().function(&[]))?;
    Ok(f.at_entry().call(hook, &[]).map(drop)?)
}

#[test]
fn a_pass_knows_the_level_and_the_phase() {
    let full = if LLVM_MAJOR < 20 { "Some(O3) Some(NoLto)" } else { "Some(O3) Some(FullPreLink)" };
    let cases = [
        ("default<O0>", "Some(O0) Some(NoLto)"),
        ("default<Oz>", "Some(Oz) Some(NoLto)"),
        ("thinlto-pre-link<O1>", "Some(O1) Some(ThinPreLink)"),
        ("thinlto<Os>", "Some(Os) Some(ThinPostLink)"),
        ("lto-pre-link<O3>", full),
        ("lto<O2>", "Some(O2) Some(FullPostLink)"),
    ];
    let mut module = load(EMPTY, |r| {
        r.function_pass("tell", || tell).at(Point::OptimizerLast).at(Point::LtoLast).at(Point::End);
    });
    for (pipeline, expected) in cases {
        module.run(&format!("{pipeline},function(tell)")).unwrap();
        assert_eq!(logged(), [expected, expected, "None None"], "{pipeline}");
    }
}

#[test]
fn a_pass_that_has_changed_the_code_is_not_repeated_in_the_link() {
    let calls = |point: Point, is_repeated: bool, pipelines: &[&str]| {
        let mut input = EMPTY.as_bytes().to_vec();
        let mut count = 0;
        for pipeline in pipelines {
            let mut module = load(input, move |r| {
                let pass = r.function_pass("instrument", || instrument).at(point);
                let pass =
                    if point == Point::OptimizerLast { pass.at(Point::LtoLast) } else { pass };
                _ = is_repeated.then(|| pass.repeated());
            });
            module.run(pipeline).unwrap();
            (input, count) =
                (module.bitcode().unwrap(), module.to_string().matches("call void @hook").count());
        }
        count
    };
    let thin = ["thinlto-pre-link<O2>", "thinlto<O2>"];
    for point in [Point::EarlySimplification, Point::ScalarLate, Point::OptimizerLast, Point::End] {
        assert_eq!(calls(point, false, &thin), 1, "{point:?}");
        assert_eq!(calls(point, false, &[&thin.join(",")]), 1, "{point:?}");
        assert_eq!(calls(point, false, &thin[1..]), 1, "{point:?}");
        assert_eq!(calls(point, true, &thin), 2, "{point:?}");
    }
    assert_eq!(calls(Point::VectorizerStart, false, &thin), 1);
    assert_eq!(calls(Point::OptimizerLast, false, &["lto-pre-link<O2>", "lto<O2>"]), 1);
    assert_eq!(calls(Point::OptimizerLast, false, &["lto<O2>"]), 1);
    assert_eq!(calls(Point::End, false, &["lto-pre-link<O2>", "lto<O2>"]), 1);
}

#[test]
fn the_note_of_an_imported_module_does_not_excuse_this_one() {
    let register = |r: &mut Registry| {
        _ = r.function_pass("instrument", || instrument).at(Point::OptimizerLast)
    };
    let mut other = load(format!("source_filename = \"other.c\" {EMPTY}"), register);
    other.run("thinlto-pre-link<O2>").unwrap();
    let mut own =
        load(other.to_string().replacen("source_filename = \"other.c\"", "", 1), register);
    own.run("thinlto<O2>").unwrap();
    assert_eq!(own.to_string().matches("call void @hook").count(), 2);
}

#[test]
fn a_pipeline_at_a_point_runs_in_its_turn() {
    let mut module = load("define void @f() { %slot = alloca i8  ret void }", |r| {
        let count = || {
            |f: &mut FunctionCx<'_>| {
                log(f.insts().count());
                Ok(())
            }
        };
        r.function_pass("before", count).at(Point::Start);
        r.pipeline_at(Point::Start, "mem2reg");
        r.function_pass("after", count).at(Point::Start);
    });
    module.run("default<O0>").unwrap();
    assert_eq!(logged(), ["2", "1"]);
}
