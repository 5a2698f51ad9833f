//! Each macro of a seeded file gives a fact, or a warning with its line. The file still compiles.

use fastrand::Rng;

use crate::support::*;

/// Declarations with a macro at `@`, each with statements that may use it. `#` is a number.
const DECLARATIONS: [(&str, &[&str]); 16] = [
    ("typedef int t# @; t# *p#;", &["sink = *p#;", "p#[2]++;", "{ t# x = 1; sink = x; }", "p#++;"]),
    ("typedef struct { int a; } t# @; t# *p#;", &["sink = p#->a;", "p#[0] = p#[1];"]),
    ("struct @ s# { int a, b; } *p#;", &["p#->b = 1;", "p#[0] = p#[1];", "sink = sizeof *p#;"]),
    ("union @ u# { int a; float b; } *p#;", &["p#->b = 1;", "p#[0] = p#[1];"]),
    ("enum @ e# { A#, B# } *p#;", &["sink = *p#;", "sink = B#;"]),
    ("enum { A# @ = 3 };", &["sink = A#;"]),
    ("struct { int a : 3 @, b : 2; } *p#;", &["p#->a += 1;", "sink = p#->b;", "p#[0] = p#[1];"]),
    ("struct { int a, b @; } *p#;", &["sink = p#->b;", "sink = p#->a;", "p#[0] = p#[1];"]),
    ("extern int x# @;", &["sink = x#;", "address = &x#;"]),
    ("static int x# @;", &["sink = x#;"]),
    ("static const int x# @ = 3;", &["sink = x#;", "address = &x#;"]),
    ("@ int f#(void);", &["f#();"]),
    ("@ static inline int f#(void) { return 1; }", &["f#();"]),
    ("int f#(int x @);", &["f#(1);"]),
    ("static inline int f#(int x @) { return x; }", &["f#(1);"]),
    ("static inline void f#(void) { static int x @; }", &["f#();"]),
];

/// Statements in a loop. `@` is a macro, and `~` is a statement.
const STATEMENTS: [&str; 20] = [
    "@STMT sink = 1;",
    "@STMT;",
    "@STMT break;",
    "@STMT continue;",
    "@STMT return;",
    "@STMT { ~ ~ }",
    "@STMT if (sink) { ~ } else { ~ }",
    "@STMT switch (sink) { case 1: { ~ } default: { ~ } }",
    "@STMT { __label__ on; goto on; ~ on:; }",
    "@LOOP while (sink) { ~ }",
    "@LOOP for (int i = 0; i < sink; i++) { ~ ~ }",
    "@LOOP for (;;) { ~ ~ }",
    "@LOOP do { ~ } while (sink);",
    "@LOOP do { ~ } while (0);",
    "@LOOP sink = 1;",
    "{ __label__ top; @LOOP top: while (sink) { if (sink) goto top; ~ } }",
    "{ __label__ in; if (sink) goto in; @LOOP while (sink) { ~ in:; } }",
    "if (0) { ~ }",
    "if (sink) { ~ }",
    "{ int x @FACT = sink; ~ }",
];

fn statement(rng: &mut Rng, depth: u32) -> String {
    let form = STATEMENTS[rng.usize(..if depth < 3 { STATEMENTS.len() } else { 5 })];
    let pieces = form.split('~').map(str::to_owned);
    pieces.reduce(|text, piece| text + &statement(rng, depth + 1) + &piece).unwrap()
}

/// The source, and the lines that have a macro. The fact of line 7 is `line7`.
fn file(seed: u64) -> (String, Vec<usize>) {
    let (mut rng, mut text, mut body) = (Rng::with_seed(seed), String::new(), String::new());
    for number in 0..24 {
        let (declaration, uses) = DECLARATIONS[rng.usize(..DECLARATIONS.len())];
        text += &declaration.replace('@', "@FACT").replace('#', &number.to_string());
        let uses = uses.iter().filter(|_| rng.bool());
        body.extend(uses.map(|it| it.replace('#', &number.to_string())));
    }
    text += &format!("void uses(void) {{ {body} }}");
    for number in 0..12 {
        let body = statement(&mut rng, 0) + &statement(&mut rng, 0);
        text += &format!("void g{number}(void) {{ while (sink) {{ {body} }} }}");
    }
    let mut pieces = text.split('@');
    let mut source = "#include <passwright.h>\nvolatile int sink; const void *address;".to_owned();
    source += pieces.next().unwrap();
    let lines = pieces.zip(3..).map(|(piece, line)| {
        let (name, rest) = piece.split_at("FACT".len());
        source += &format!("\nPW_{name}(line{line}){rest}");
        line
    });
    let lines: Vec<usize> = lines.collect();
    (source, lines)
}

#[test]
fn each_macro_gives_a_fact_or_a_warning() {
    let (mut facts, mut warnings) = (0, 0);
    for seed in seeds().take(number("PW_BOUNDED", 8)) {
        let (scratch, (text, lines)) = (Scratch::new(), file(seed));
        let source = scratch.write("input.c", &text);
        for flags in [["-xc", "-O0"], ["-xc", "-O2"], ["-xc++", "-O2"], ["-xc++", "-g"]] {
            let mut clang = clang(&plugin());
            clang.arg(format!("-fplugin={}", front_end().display())).args(flags);
            clang.env("PW_RUN", "start=print<pw-facts>").args(["-w", "-c"]).arg(&source);
            let said = clang.arg("-o").arg(scratch.path("input.o")).ok().stderr;
            for line in &lines {
                let is_fact = said.contains(&format!(": line{line} = "));
                let is_told = said
                    .contains(&format!("input.c:{line}: warning: fact `line{line}` was not set"));
                assert!(is_fact != is_told, "seed {seed}, line {line}, {flags:?}:\n{text}\n{said}");
                *(if is_fact { &mut facts } else { &mut warnings }) += 1;
            }
        }
    }
    eprintln!("{facts} facts, {warnings} warnings");
    assert!(facts > warnings / 2 && warnings > 0, "{facts} facts, {warnings} warnings");
}
