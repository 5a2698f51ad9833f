//! The properties of symbols, aliases and constant expressions.

use passwright::{ir::ComdatKind, ir::UnnamedAddress, prelude::*};

use crate::harness::*;

#[test]
fn each_property_is_written_and_read_back() {
    let module = on_module("@g = global i32 1", |m| {
        m.edit(|m| {
            let g = m.module().global("g").unwrap();
            m.set_thread_local(g, ThreadLocalMode::InitialExec)?;
            m.set_constant(g, true)?;
            m.set_section(g, Some("mine"))?;
            m.set_comdat(g, Some(("group", ComdatKind::NoDeduplicate)))?;
            m.set_alignment(g, 64)?;
            m.set_visibility(g, Visibility::Hidden)?;
            m.set_unnamed_address(g, UnnamedAddress::Local)?;
            m.add_alias("other", g, Linkage::Weak)?;
            assert_eq!(g.comdat(), Some(("group".into(), ComdatKind::NoDeduplicate)));
            assert_eq!((g.section().as_deref(), g.alignment()), (Some("mine"), Some(64)));
            assert_eq!(g.thread_local_mode(), ThreadLocalMode::InitialExec);
            assert!(g.is_dso_local() && g.unnamed_address() == UnnamedAddress::Local);
            assert_fails(
                m.set_dso_local(g, false),
                "implies `dso_local` (at tests/suite/globals.rs",
            );
            assert_fails(m.set_thread_local(g, ThreadLocalMode::No), "depend on whether");
            assert_fails(m.set_comdat(g, Some(("g", ComdatKind::Largest))), "has no comdats");
            Ok(())
        })
    })
    .unwrap();
    assert_has(
        &module,
        "@g = hidden thread_local(initialexec) local_unnamed_addr constant i32 1, section \"mine\", \
         comdat($group), align 64",
    );
    assert_has(&module, "@other = weak thread_local(initialexec) alias i32, ptr @g");
}

#[test]
fn a_replaced_global_and_built_constants_reach_the_program() {
    let source = r#"int printf(const char *, ...);
        int old[2] = {1, 2}, new[2] = {3, 4}, *second = &old[1];
        struct { int *at; long distance; } both;
        int main(void) { printf("%d %d %d %ld", old[0], *second, *both.at, both.distance); }"#;
    let module = on_module(compile(source, &[]), |m| {
        let [old, new] = m.edit(|m| {
            let [old, new, both] = ["old", "new", "both"].map(|n| m.module().global(n).unwrap());
            let t = m.types();
            let second = old.const_gep(t.i32(), &[t.i64().const_int(1)]);
            let [to, from] = [second, **old].map(|at| at.const_cast(Opcode::PtrToInt, t.i64()));
            let fields = [second, to.const_binary(Opcode::Sub, from)];
            m.set_initializer(both, both.value_type().const_aggregate(&fields))?;
            assert_eq!(both.value_type().struct_name().unwrap(), "struct.anon");
            assert_eq!(t.find_structure("struct.anon"), Some(both.value_type()));
            Ok([old.id(), new.id()])
        })?;
        m.replace_global(&old, &new)?;
        Ok(m.erase_global(&old)?)
    });
    assert_eq!(execute(&module.unwrap()), "3 4 4 4");
}

#[test]
fn a_block_address_names_its_block() {
    on_functions("define void @f() { br label %next\nnext: ret void }", |f| {
        let blocks = f.blocks();
        assert_fails(f.block_address(blocks[0]), "the entry block has no address");
        assert_eq!(f.block_address(blocks[1])?.addressed_block(), Some(blocks[1]));
        Ok(())
    })
    .unwrap();
}
