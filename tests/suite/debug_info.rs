//! Typed reading of debug info.

use passwright::prelude::*;

use crate::harness::*;

#[test]
fn variables_lead_to_types_members_and_scopes() {
    let source = "namespace n { struct B { char b; };
        struct S : B { static int s; int bits : 3; long grid[2][3]; void m(); };
        typedef const S T; extern T g; T g = {}; }";
    let mut module = load(compile(source, &["-g", "-xc++"]), |_| {});
    let read = module.read(|m| {
        let global = m.module().global("_ZN1n1gE").unwrap();
        let variable = global.variables_at()[0];
        assert_eq!((global.demangled_name(), variable.name()), ("n::g".into(), "g".into()));
        assert_eq!(variable.scope().unwrap().kind(), DebugScopeKind::Namespace);
        assert_eq!(variable.location().unwrap().line, 3);
        assert_eq!(variable.ty().unwrap().kind(), DebugTypeKind::Typedef);
        let members = variable.ty().unwrap().stripped().unwrap().members();
        let layout = members.iter().map(|m| (m.offset_bits(), m.size_bits().unwrap()));
        assert_eq!(Vec::from_iter(layout), [(0, 8), (8, 3), (64, 384)]);
        assert!(members[0].is_base_class() && members[1].is_bit_field());
        assert_eq!(members[2].ty().unwrap().dimensions(), [Some(2), Some(3)]);
        Ok(())
    });
    read.unwrap();
}

#[test]
fn optimized_code_has_frames_and_held_variables() {
    let source =
        "static int inner(int *q) { return *q; }\nint outer(int n, int *p) {\nreturn inner(p); }";
    let mut module = load(compile(source, &["-g"]), |_| {});
    module.run("default<O2>").unwrap();
    let read = module.read(|m| {
        let outer = m.module().function("outer").unwrap();
        let frames = outer.insts().find_map(Inst::as_load).unwrap().frames();
        let chain = frames.iter().map(|f| format!("{}:{}", f.scope.name(), f.location.line));
        assert_eq!(Vec::from_iter(chain), ["inner:1", "outer:3"]);
        assert_eq!(frames[1].scope.function(), outer.debug_scope());
        assert_eq!(outer.debug_scope().unwrap().ty().unwrap().signature().len(), 3);
        let held = outer.arguments()[1].variables_holding();
        let mut held = Vec::from_iter(held.iter().map(|v| (v.name(), v.parameter_index())));
        held.sort();
        assert_eq!(held, [("p".into(), Some(1)), ("q".into(), Some(0))]);
        Ok(())
    });
    read.unwrap();
}
