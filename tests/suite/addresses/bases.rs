//! Whether a bound comes from a claim or from the code, and claims that the code overrules.

use passwright_binary::map::Basis;
use serde_json::{Value, json};

use super::{
    bounds,
    traced::{THUMB, X86, trace},
};
use crate::{harness::assert_has, support::*};

const LOOPS: &str = r#"#include <passwright.h>
void work(int), exit(int); volatile int port;
__attribute__((noinline)) static void watchdog(void) { if (port) exit(0); }
void opaque(void) { PW_LOOP(bound, 4) for (int i = 0; i < 160; i++) work(i); }
void exact(void) { PW_LOOP(bound, 4) for (int i = 0; i < 160; i++) port = i; }
void watched(void) { PW_LOOP(bound, 4) for (int i = 0; i < 160; i++) watchdog(); }
void early(void) { PW_LOOP(bound, 4) for (int i = 0; i < 160; i++) if (port) break; }
void loose(void) { PW_LOOP(bound, 1000) for (int i = 0; i < 160; i++) work(i); }
void plain(void) { for (int i = 0; i < 160; i++) work(i); }
void byte(unsigned char n) { for (int i = 0; i < n; i++) work(i); }
void large(void) { for (unsigned i = 0; i < 4000000000; i++) if (port) break; }
void reloaded(int *n) { for (int i = 0; i < *n; i++) work(i); }
void open(int n) { for (int i = 0; i < n; i++) work(i); }
"#;

fn bound_and_basis(rows: &[Value], function: &str) -> (u64, Value) {
    let row =
        rows.iter().find(|row| row["fact"] == "bound" && row["function"] == function).unwrap();
    (row["value"].as_u64().unwrap(), row["basis"].clone())
}

#[test]
fn each_loop_gets_the_smaller_bound_unless_its_claim_is_false() {
    let scratch = Scratch::new();
    scratch.write("loops.c", LOOPS);
    for flags in ["", "-flto", "-flto=thin"] {
        let build = format!("passwright-cc -O1 -Werror {flags} -fPIC -shared loops.c -o loops.so");
        let said = scratch.shell(&build).ok().stderr;
        let warnings = [
            "loops.c:4: warning: a loop in function `opaque` takes 159 back edges unless a call ends it, but",
            "loops.c:5: warning: a loop in function `exact` takes 159 back edges, but",
        ];
        assert_eq!(said.lines().count(), warnings.len(), "{said}");
        warnings.iter().for_each(|warning| assert_has(&said, warning));

        let rows = scratch.report("addresses loops.so");
        for (function, most, basis) in [
            ("opaque", 159, "code"),
            ("exact", 159, "code"),
            ("watched", 4, "claim"),
            ("early", 4, "claim"),
            ("loose", 159, "code"),
            ("plain", 159, "code"),
            ("byte", 254, "code"),
            ("large", 3_999_999_999, "code"),
        ] {
            let found = bound_and_basis(&rows, function);
            assert!(
                found.0.abs_diff(most) <= 1 && found.1 == basis,
                "{function} {flags}: {found:?}"
            );
        }
        assert_has(bounds(&rows, "open")[0].to_string(), "the range of its counter");
        assert_has(bounds(&rows, "reloaded")[0].to_string(), "has no bound");
        assert_eq!(bounds(&scratch.report("facts loops.so"), "exact"), [159]);
    }
    for format in ["", "--html=-"] {
        let text =
            scratch.shell(&format!("passwright report addresses loops.so {format}")).ok().stdout;
        assert_has(&text, "at most 159 back edges, as the code shows");
        assert_has(&text, "back edges, as claimed");
    }
    let addresses = super::read(&scratch, "loops.so");
    let plain = addresses.functions.iter().find(|it| it.map().name == "plain").unwrap();
    assert_eq!(plain.details[0].basis, Some(Basis::Code));
    assert_eq!(scratch.shell("PW_WARNINGS=0 passwright-cc -O1 -c loops.c").ok().stderr, "");
}

#[test]
fn a_claim_that_only_the_link_shows_to_be_false_gets_its_warning_there() {
    let scratch = Scratch::new();
    let fill = "volatile int port; void fill(int n) { PW_LOOP(bound, 4) for (int i = 0; i < n; i++) port = i; }";
    scratch.write("fill.c", format!("#include <passwright.h>\n{fill}"));
    scratch.write("main.c", "void fill(int); int main(void) { fill(999); }");
    let flags = "-O2 -fno-unroll-loops -flto";
    assert_eq!(scratch.shell(&format!("passwright-cc {flags} -c fill.c main.c")).ok().stderr, "");
    let said =
        scratch.shell(&format!("passwright-cc {flags} fill.o main.o -o program")).ok().stderr;
    assert_has(said, "fill.c:2: warning: a loop in function `main` takes 998 back edges, but");
    assert_eq!(bound_and_basis(&scratch.report("addresses program"), "main"), (998, json!("code")));
}

#[test]
fn a_loop_that_never_ends_loses_its_claim() {
    let scratch = Scratch::new();
    let task = "volatile int port; void task(void) { PW_LOOP(bound, 10) for (;;) port = 1; }";
    scratch.write("task.c", format!("#include <passwright.h>\n{task}"));
    for level in ["-O0", "-O2"] {
        let said = scratch.shell(&format!("passwright-cc {level} -c task.c")).ok().stderr;
        assert_has(said, "task.c:2: warning: a loop in function `task` never ends");
        let rows = scratch.report("addresses task.o --all");
        assert!(matches!(&bounds(&rows, "task")[..], [reason] if !reason.is_number()), "{rows:?}");
    }
}

#[test]
fn a_module_without_facts_has_the_bounds_of_its_code() {
    let scratch = Scratch::new();
    scratch.write("a.c", "void work(int); void f(void) { for (int i = 0; i < 160; i++) work(i); }");
    scratch.shell("passwright-cc -O1 -c a.c").ok();
    assert_eq!(bound_and_basis(&scratch.report("addresses a.o --all"), "f"), (159, json!("code")));
}

/// `sort` becomes a nest in which the middle loop's counter has no closed form. The counter of
/// `stalling` does not always rise, and that of `falling` starts anew.
const UNEVEN: &str = r#"#include <passwright.h>
#define CASE __attribute__((noinline))
volatile int port, fuel;
int a[100] PW_FACT(mark);
CASE void sort(int *a) {
  for (int pass = 0; pass < 99; pass++)
    for (int i = 0; i < 99; i++)
      if (i > 100 - pass) break;
      else if (a[i] > a[i + 1]) { int t = a[i]; a[i] = a[i + 1]; a[i + 1] = t; }
}
CASE void skipping(void) { for (int i = 0; i < 50; i++) if (port) fuel = i++; }
CASE void striding(void) { for (int i = 0; i < 50; i += port & 1 ? 7 : 2) fuel = i; }
CASE void resting(void) { for (int i = 0; i < 50; i += ++fuel & 1) port = i; }
CASE void stalling(void) { for (int i = 0; i < 50;) if (++fuel % 4 == 0) port = i++; }
CASE void falling(void) { for (int i = 0; i < 50; i++) if (++fuel == 40) port = i = 0; }
int main(void) {
  for (int i = 0; i < 100; i++) a[i] = i % 50;
  sort(a), skipping(), striding(), resting(), stalling(), fuel = 0, falling();
}
"#;

#[test]
fn a_counter_that_always_rises_bounds_its_loop() {
    for machine in [X86, THUMB].into_iter().filter(|machine| has(machine.0)) {
        let scratch = Scratch::new();
        scratch.write("program.c", UNEVEN);
        for level in ["-O1", "-O2", "-Os"] {
            for each in trace(&scratch, machine, level) {
                let place =
                    format!("{level}, {}: {:?} for {}", each.function, each.bound, each.most);
                assert!(each.bound.iter().all(|&bound| each.most <= bound), "{place}");
                if ["sort", "skipping", "striding"].contains(&&*each.function) {
                    assert!(each.bound.is_ok_and(|bound| bound <= 99), "{place}");
                }
            }
        }
    }
}
