//! The wrappers and the macros leave clang's output as it is.

use crate::support::*;

/// Compiles `a.c` without its macros and with them, and compares all but `.comment`.
fn assert_same(source: &str, flags: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("a.c", format!("#include <passwright.h>\n{source}"));
    scratch.write(
        "passwright.h",
        "#define PW_FACT(...)\n#define PW_STMT(...)\n#define PW_LOOP(...)\n",
    );
    let script = format!(
        "mkdir plain ours; clang -I. {flags} -c a.c -o plain/a.o; passwright-cc {flags} -c a.c -o ours/a.o
         for it in plain ours; do llvm-objcopy -R .comment $it/a.o; done; diff -r plain ours >&2"
    );
    scratch.shell(&script).ok();
    scratch
}

const SECRET: &str = "volatile int port; int more(void);
    int f(int key PW_FACT(secret), int n) { volatile int a[4]; for (;;) { for (;;) if (more()) break; if (a[port] & key) return n; } }";

#[test]
fn positions_leave_no_trace() {
    let parallel = "int a[9]; void f(int n) {\n#pragma omp parallel for\nfor (int i = 0; i < n; i++) a[i] = i; }";
    assert_same(parallel, "-O2 -fopenmp");
    for flags in [
        "-O0",
        "-O1",
        "-O2",
        "-Os",
        "-O2 -fstack-usage",
        "-O2 -Rpass=none",
        "-O2 -fsanitize=address",
    ] {
        assert_same(SECRET, flags);
    }
    assert!(assert_same("int f(void) { return 1; }", "-fstack-usage").path("ours/a.su").exists());
}

#[test]
fn a_statement_that_never_ends_leaves_its_scopes_as_before() {
    let source = "void use(int *); int more(void);
        void f(void) { int a, b; use(&a); PW_LOOP(bound, 9) for (;;) { use(&b); if (more()) return; } }
        int g(void) { int a; use(&a); PW_LOOP(bound, 9) while (1) { switch (more()) { case 1: break; case 2: return a; } } }
        int h(void) { int a; use(&a); PW_LOOP(bound, 9) do { if (more()) break; } while (1); return a; }
        static inline int folds(int n) { PW_LOOP(bound, 4) while (!__builtin_constant_p(n)) if (more()) return 1; return 2; }
        int j(void) { return folds(3); }
        int i(void) { int a; use(&a); PW_STMT(last) { use(&a); return a; } }";
    for level in ["-O0", "-O1", "-O2"] {
        assert_same(source, level);
    }
}

#[test]
fn two_checkouts_give_one_binary() {
    let scratch = Scratch::new();
    scratch.write("m.c", "#include \"m.h\"\nint main(int n, char **v) { return wait(n); }");
    scratch.write(
        "m.h",
        "#include <passwright.h>\nstatic int wait(volatile int n PW_FACT(secret)) { PW_LOOP(bound, 9) while (n > 1) n--; return n; }",
    );
    let builds = [
        "-I../include ../src/m.c",
        "-I$root/include $root/src/m.c",
        "-I$root/include $root/src/m.c -flto",
        "-I$root/include $root/src/m.c -flto=thin",
        "-I$root/include $root/src/m.c -g -ffile-prefix-map=$root=.",
    ];
    for flags in builds {
        let script = format!(
            "for root in $PWD/one $PWD/deep/two; do mkdir -p $root/{{src,include,build}}; cp m.c $root/src; cp m.h $root/include
               (cd $root/build; passwright-cc -O2 {flags} -o m); done
             cmp one/build/m deep/two/build/m >&2"
        );
        scratch.shell(&script).ok();
    }
}

#[test]
fn a_marked_declaration_is_refused() {
    let scratch = Scratch::new();
    scratch.write(
        "a.cpp",
        "#include <passwright.h>\nstruct Lock { ~Lock(); }; void f() { PW_STMT(io) Lock held; }",
    );
    assert!(scratch.shell("passwright-c++ -c a.cpp").fails().contains("before a declaration"));
}
