//! Linking, pipelines on the whole module, and ignore lists.

use passwright::{IgnoreList, Linking, prelude::*};

use crate::harness::*;

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
struct Mark(u32);

impl Fact for Mark {
    const NAME: &str = "mark";
}

const MAIN: &str = r#"int printf(const char *, ...); int twice(int);
    int main(void) { printf("%d", twice(21)); }"#;
const LIBRARY: &str = "int twice(int x) { return 2 * x; } int unused(void) { return 0; }";

#[test]
fn linked_code_runs_and_a_declaration_keeps_its_facts() {
    for (linking, has_unused, linkage) in [
        (Linking::All, true, Linkage::External),
        (Linking::Needed, false, Linkage::External),
        (Linking::NeededAsInternal, false, Linkage::Internal),
    ] {
        let module = on_module(compile(MAIN, &[]), move |m| {
            m.edit(|m| Ok(m.set_fact(m.module().function("twice").unwrap(), Mark(1))?))?;
            m.link(compile(LIBRARY, &["-g"]), linking)?;
            assert_eq!(m.find_function("unused").is_some(), has_unused);
            m.read(|m| {
                let twice = m.module().function("twice").unwrap();
                assert_eq!((twice.linkage(), m.fact(twice)?), (linkage, Some(Mark(1))));
                Ok(())
            })
        });
        assert_eq!(execute(&module.unwrap()), "42");
    }
}

#[test]
fn the_facts_of_both_modules_are_read_after_a_link() {
    let mark =
        |number| move |m: &mut ModuleCx<'_>| m.edit(|m| Ok(m.set_fact(m.module(), Mark(number))?));
    let other = on_module("", mark(2)).unwrap().bitcode().unwrap();
    on_module("", move |m| {
        mark(1)(m)?;
        m.link(&other, Linking::All)?;
        m.read(|m| {
            assert!(m.fact::<Mark>(m.module())?.is_some());
            Ok(())
        })
    })
    .unwrap();
}

#[test]
fn a_bad_link_names_its_cause() {
    on_module(compile(LIBRARY, &[]), |m| {
        assert_fails(m.link("nonsense", Linking::All), "expected top-level entity");
        assert_fails(m.link("target datalayout = \"E\"", Linking::All), "the data layout is");
        assert_fails(m.link_file("no/such.bc", Linking::All), "(at tests/suite/modules.rs");
        Ok(())
    })
    .unwrap();
}

#[test]
fn a_pass_cannot_go_on_with_a_half_linked_module() {
    let flag = |n| format!("!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"flag\", i32 {n}}}\n");
    for (other, cause) in [
        ("@ours = global i8 0".to_owned(), "multiply defined"),
        (flag(2) + "@theirs = global i8 0", "conflicting values"),
    ] {
        let outcome = on_module(flag(1) + "@ours = global i8 0", move |m| {
            assert_fails(m.link(&other, Linking::All), cause);
            assert_fails(m.run_on_module("no-op-module"), "an edit had failed");
            Ok(())
        });
        assert_fails(outcome, "an edit had failed");
    }
}

#[test]
fn a_definition_gets_the_facts_of_a_declaration_in_either_module() {
    fn mark(m: &mut ModuleCx<'_>, index: usize) -> anyhow::Result<()> {
        m.edit(|m| {
            let argument = m.module().function("f").unwrap().arguments()[index];
            Ok(m.set_fact(argument, Mark(index as u32))?)
        })
    }
    let (declared, defined) = ("declare void @f(i8, i8)", "define void @f(i8, i8) { ret void }");
    let user = "\n@user = global ptr @f";
    for (ours, theirs) in [(declared, defined), (defined, declared)] {
        let other = on_module(theirs.to_owned() + user, |m| mark(m, 1)).unwrap().bitcode().unwrap();
        on_module(ours, move |m| {
            mark(m, 0)?;
            m.link(&other, Linking::All)?;
            m.read(|m| {
                let arguments = m.module().function("f").unwrap().arguments();
                let marks = (m.fact(arguments[0])?, m.fact(arguments[1])?);
                assert_eq!(marks, (Some(Mark(0)), Some(Mark(1))));
                Ok(())
            })
        })
        .unwrap();
    }
}

#[test]
fn labels_come_through_a_link_and_a_module_pipeline() {
    let library = on_functions(compile("int get(int *p) { return p[1]; }", &[]), |f| {
        let load = f.insts().filter_map(Inst::as_load).next_back().unwrap();
        Ok(f.set_fact(load, Mark(7))?)
    });
    let library = library.unwrap().bitcode().unwrap();
    let source = "int get(int *); int f(int *p, int c) { return c ? get(p) + 1 : get(p) * 3; }";
    on_module(compile(source, &[]), move |m| {
        m.link(&library, Linking::NeededAsInternal)?;
        m.function(&m.find_function("f").unwrap(), |f| Ok(f.get::<LoopInfo>().map(drop)?))?;
        assert!(!m.run_on_module("no-op-module")? && m.run_on_module("default<O2>")?);
        assert!(m.find_function("get").is_none());
        m.function(&m.find_function("f").unwrap(), |f| {
            let loads = f.insts().filter_map(Inst::as_load);
            let marks: Vec<_> = loads.map(|load| f.fact(load).unwrap()).collect();
            assert_eq!(marks, [Some(Mark(7))]);
            Ok(())
        })
    })
    .unwrap();
}

#[test]
fn a_label_that_was_just_set_comes_through_a_module_pipeline() {
    on_module(compile("int f(int *p, int c) { return c ? *p + 1 : *p * 3; }", &[]), |m| {
        m.run_on_module("function(mem2reg)")?;
        let id = m.find_function("f").unwrap();
        m.function(&id, |f| {
            Ok(f.insts()
                .filter_map(Inst::as_load)
                .try_for_each(|load| f.set_fact(load, Mark(7)))?)
        })?;
        m.run_on_module("default<O2>")?;
        m.function(&id, |f| {
            let marks =
                Vec::from_iter(f.insts().filter_map(Inst::as_load).map(|l| f.fact(l).unwrap()));
            assert_eq!(marks, [Some(Mark(7))]);
            Ok(())
        })
    })
    .unwrap();
}

#[test]
fn a_claim_that_is_stale_after_a_link_is_blamed_on_the_pass() {
    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    struct Proven;

    impl Fact for Proven {
        const NAME: &str = "proven";
        const KIND: Kind = Kind::Claim;
    }

    on_module("define i8 @f(i8 %x) { %sum = add i8 %x, 1  ret i8 %sum }", |m| {
        let id = m.find_function("f").unwrap();
        m.function(&id, |f| Ok(f.set_fact(named(f, "sum"), Proven)?))?;
        m.link("", Linking::All)?;
        m.function(&id, |f| Ok(f.set_operand(named(f, "sum").slot(1), f.types().i8().zero())?))?;
        m.link("", Linking::All)?;
        assert_has(&m.losses()[0], "test made fact `proven`");
        Ok(())
    })
    .unwrap();
}

#[test]
fn a_pass_that_runs_itself_fails() {
    let outcome = on_module("", |m| Ok(m.run_on_module("test").map(drop)?));
    assert_fails(outcome, "runs the pass that runs it");
}

#[test]
fn an_ignore_list_has_sections_and_categories() {
    let list = IgnoreList::parse("fun:a*\n[mine]\nsrc:*.c=init\n").unwrap();
    assert!(list.has("any", "fun", "ab", "") && !list.has("any", "fun", "b", ""));
    assert!(list.has("mine", "src", "x.c", "init") && !list.has("any", "src", "x.c", "init"));
    assert_fails(IgnoreList::parse("no colon"), "malformed line 1");
}
