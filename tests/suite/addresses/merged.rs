//! Loops whose code the code generator has merged with other code.

use super::traced::{AARCH64, LEVELS, RISCV, THUMB, X86, trace};
use crate::{harness::assert_has, support::*};

/// Each loop reaches its bound. Only `wait` ends the task.
const PROGRAM: &str = r#"#include <passwright.h>
#define CASE __attribute__((noinline))
_Noreturn void exit(int);
volatile int port, ticks, rounds;
CASE void act(void) { port = 1; }
CASE int more(void) { return ticks = (ticks + 1) % 9; }
CASE void wait(void) { if (++rounds == 5) exit(0); }
CASE void primed(void) { act(); PW_LOOP(bound, 8) while (more()) act(); }
CASE void nested(int n) { PW_LOOP(bound, 5) for (int i = 0; i < n; i++) PW_LOOP(bound, 8) while (more()) act(); }
CASE void task(void) { for (;;) { PW_LOOP(bound, 8) while (more()) act(); wait(); } }
int main(void) { primed(), nested(rounds + 5), task(); }
"#;

#[test]
fn merged_code_keeps_a_close_bound() {
    for machine in [X86, THUMB].into_iter().filter(|machine| has(machine.0)) {
        let scratch = Scratch::new();
        scratch.write("program.c", PROGRAM);
        for level in ["-O1", "-O2", "-Os"] {
            let loops = trace(&scratch, machine, level);
            for each in loops.iter().filter(|it| it.function != "task" || it.bound.is_ok()) {
                let close = each.most..=each.most * 3 / 2;
                let Ok(bound) = each.bound else { panic!("{level}: {:?}", each.bound) };
                assert!(
                    close.contains(&bound),
                    "{level}: {bound} for {} in {}",
                    each.most,
                    each.function
                );
            }
            for function in ["primed", "nested", "task"] {
                let mut own = loops.iter().filter(|it| it.function == function);
                assert!(own.any(|it| it.bound.is_ok()), "{level}: {function}");
            }
        }
    }
}

/// Each holds eight times in a row. `stop` decides which of its parts then fails.
const CONDITIONS: [&str; 5] = [
    "next() == 1",
    "(r = next(), (r > 0) & (r != 7))",
    "(r = next(), !((r == 0) | (r + k == 8)))",
    "(r = next()) && same(r) != 7",
    "(r = data[at++ % 9], (r > 0) & (r != 7))",
];

const BODIES: [&str; 5] = ["", "act();", "port = 1;", "plain = k;", "if (k) act(); else port = 2;"];

/// `#` is the condition and `@` the body. The loops' code has copies to be merged with.
const SHAPES: [&str; 6] = [
    "PW_LOOP(bound, 8) while (#) { @ }",
    "@ PW_LOOP(bound, 8) while (#) { @ }",
    "if (#) PW_LOOP(bound, 8) do { @ } while (#);",
    "if (k) { PW_LOOP(bound, 8) while (#) { @ } } else { act(); PW_LOOP(bound, 8) while (#) { @ } }",
    "PW_LOOP(bound, 3) for (int i = 0; i < k + 2; i++) { @ PW_LOOP(bound, 8) while (#) { @ } }",
    "do { PW_LOOP(bound, 8) while (#) { @ } } while (++rounds % 4);",
];

fn shapes() -> String {
    let (mut text, mut calls) = (String::new(), String::new());
    let pairs = CONDITIONS.iter().flat_map(|condition| BODIES.map(|body| (condition, body)));
    let all =
        pairs.flat_map(|(test, body)| SHAPES.map(|it| it.replace('#', test).replace('@', body)));
    for (number, code) in all.enumerate() {
        text += &format!("CASE void f{number}(int k) {{ int r; {code} }}\n");
        calls += &format!("f{number}(1); ");
    }
    format!(
        "#include <passwright.h>
#define CASE __attribute__((noinline))
volatile int port, rounds;
int plain, stop, data[9] = {{1, 1, 1, 1, 1, 1, 1, 1}};
unsigned at;
CASE void act(void) {{ plain++; }}
CASE int same(int x) {{ return x + port / 9; }}
CASE int next(void) {{ return data[at++ % 9]; }}
{text}int main(void) {{ for (stop = 0; stop < 8; stop += 7) {{ data[8] = stop; {calls} }} return 0; }}"
    )
}

#[test]
fn no_merged_loop_exceeds_its_bound() {
    for machine in [X86, AARCH64, RISCV, THUMB].into_iter().filter(|machine| has(machine.0)) {
        let (scratch, text) = (Scratch::new(), shapes());
        scratch.write("program.c", &text);
        for level in LEVELS {
            let loops = trace(&scratch, machine, level);
            for each in &loops {
                let (most, name) = (each.most, &each.function);
                let code = || text.lines().find(|it| it.contains(&format!(" {name}("))).unwrap();
                let holds = each.bound.iter().all(|&bound| most <= bound);
                assert!(holds, "{} {level}: {most} > {:?} in {}", machine.0, each.bound, code());
            }
            let bounded = loops.iter().filter(|it| it.bound.is_ok()).count();
            // The outer loop of the last shape has no bound.
            assert!(bounded * 4 >= loops.len() * 3, "{} {level}: {bounded}", machine.0);
        }
    }
}

#[test]
fn a_shared_header_never_gets_the_inner_loops_bound() {
    let scratch = Scratch::new();
    scratch.write("program.c", PROGRAM);
    let build = "-O2 -static -nostdlib -fuse-ld=lld -Wl,-e,main,--unresolved-symbols=ignore-all";
    scratch.shell(&format!("passwright-cc {} {build} program.c -o program", THUMB.1)).ok();
    let mut rows = scratch.report("addresses program");
    rows.retain(|row| row["fact"] == "bound" && row["function"] == "task");
    rows.sort_by_key(|row| row["value"].is_null());
    let [inner, outer] = &rows[..] else { panic!("{rows:?}") };
    assert!(outer["value"].is_null() && inner["value"].is_number(), "{rows:?}");
    assert!(inner["shared_header"] == outer["address"] && inner["address"] != outer["address"]);

    let said = |option: &str| {
        scratch.shell(&format!("passwright report addresses program {option}")).ok().stdout
    };
    assert_has(said(""), &format!("; inner loop, at most {} back edges in a row", inner["value"]));
    let (header, latch) = (outer["address"].as_u64().unwrap(), inner["address"].as_u64().unwrap());
    let ais = said("--ais=-");
    assert_has(&ais, &format!("The loop at {header:#x} has no bound"));
    assert!(!ais.contains(&format!("{latch:#x}")));
}
