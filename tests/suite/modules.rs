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
        assert_fails(m.link("@twice = global i8 0", Linking::All), "multiply defined");
        assert_fails(m.link_file("no/such.bc", Linking::All), "(at tests/suite/modules.rs");
        Ok(())
    })
    .unwrap();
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
