//! Typed reading of debug info.

use passwright::{ir::DebugEncoding, ir::DebugScopeKind, prelude::*};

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

#[test]
fn units_and_allocations_lead_to_types() {
    let source = "enum class Sign : signed char { Minus = -1, Plus = 1 };
        struct Base { virtual void m(); }; struct Hidden;
        template <class T> struct Box : virtual Base { static int count; T item; Hidden *link; };
        void *make(Sign) { return new Box<unsigned>; }";
    let mut module = load(
        compile(source, &["-g", "-fstandalone-debug", "-grecord-command-line", "-xc++"]),
        |_| {},
    );
    let read = module.read(|m| {
        let make = m.module().definitions()[0];
        let unit = make.debug_scope().unwrap().unit().unwrap();
        assert_eq!(m.module().debug_units(), [unit]);
        assert!(unit.file().ends_with("input.c") && unit.flags().contains("-fstandalone-debug"));
        assert_has(unit.producer(), "clang");
        assert_eq!(
            unit.retained_types()[0].enumerators(),
            [("Minus".into(), -1), ("Plus".into(), 1)]
        );
        let boxed = make.insts().find_map(|it| it.as_call()?.allocated_debug_type()).unwrap();
        assert_eq!(boxed.identifier().unwrap(), "_ZTS3BoxIjE");
        assert_eq!(
            boxed.template_arguments()[0].1.unwrap().encoding(),
            Some(DebugEncoding::Unsigned)
        );
        let forms = boxed.all_members().into_iter().map(|it| (it.is_virtual(), it.is_static()));
        assert_eq!(
            Vec::from_iter(forms.filter(|form| form.0 || form.1)),
            [(true, false), (false, true)]
        );
        let hidden = m.module().debug_types().into_iter().find(|ty| ty.name() == "Hidden");
        assert!(hidden.unwrap().is_declaration() && boxed.vtable_holder().is_some());
        Ok(())
    });
    read.unwrap();
}

#[test]
fn a_location_is_made_in_a_scope_of_its_function() {
    let source = "int f(void) { return 1; } int g(void) { return 2; }";
    let relocate = |f: &mut FunctionCx<'_>| {
        let (end, other) = (
            f.insts().next().unwrap(),
            f.module().definitions().into_iter().find(|&it| it != f.function()),
        );
        f.set_location(end, 40, 2, None)?;
        assert!(end.location().unwrap().to_string().ends_with(":40:2"));
        assert_fails(f.set_location(end, 1, 1, other.unwrap().debug_scope()), "is not in function");
        Ok(())
    };
    on_functions(compile(source, &["-g"]), relocate).unwrap();
    assert_fails(on_functions(compile(source, &[]), relocate), "has no debug info");
}

#[test]
fn a_split_variable_is_found_by_its_parts() {
    let source = "struct P { long x, y; }; long f(struct P p) { return p.x + p.y; }";
    let mut module = load(compile(source, &["-g", "--target=x86_64-linux-gnu"]), |_| {});
    module.run("sroa").unwrap();
    let parts = module.read(|m| {
        let second = m.module().definitions()[0].arguments()[1];
        assert!(second.variables_holding().is_empty());
        Ok(Vec::from_iter(second.variable_parts().into_iter().map(|part| (part.0.name(), part.1))))
    });
    assert_eq!(parts.unwrap(), [("p".into(), 64..128)]);
}
