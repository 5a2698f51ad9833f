//! Loops whose code the code generator has merged with other code.

use super::traced::{THUMB, X86, trace};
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
