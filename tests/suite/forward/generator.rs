//! Seeded C programs that store a value, run loops that just miss or just hit it, and load it.
//!
//! They have no undefined behaviour: every index stays far inside one large buffer, elements are
//! unsigned, and accesses of another width go through `memset`, `memcpy` or `may_alias` types.

use std::fmt::Write;

use fastrand::Rng;

const PRELUDE: &str = r#"#include <stdio.h>
#include <string.h>
typedef unsigned char u8;
typedef unsigned short __attribute__((may_alias)) u16;
typedef unsigned __attribute__((may_alias)) u32;
typedef unsigned long __attribute__((may_alias)) u64;
static u64 buffer[1 << 14], source[1 << 8];
static u64 hash;
// One call touches only one of its pointers, so they may be equal. Inlined, it declares its scopes.
#define HELPERS(T) \
  static inline T either_##T(T *restrict from, T *restrict to, int reads) { \
    if (reads) return *from; \
    *to += 5; \
    return 0; \
  } \
  static inline T both_##T(T *restrict from, T *restrict to) { *to += 5; return *from; }
HELPERS(u8) HELPERS(u32) HELPERS(u64)
"#;

const ELEMENTS: [&str; 4] = ["u32", "u32", "u64", "u8"];
const COUNTERS: [&str; 7] = ["long", "long", "int", "int", "unsigned", "unsigned long", "short"];

/// A program with `functions` functions, whose `main` prints a hash of the results of each.
/// With `restricts`, some of them call functions that have `restrict` parameters.
pub fn program(seed: u64, functions: usize, restricts: bool) -> String {
    let mut random = Rng::with_seed(seed);
    let mut text = PRELUDE.to_owned();
    let mut calls = String::new();
    for number in 0..functions {
        let element = ELEMENTS[random.usize(..ELEMENTS.len())];
        let counter = COUNTERS[random.usize(..COUNTERS.len())];
        let body = Function { random: &mut random, element, counter }.body(restricts);
        writeln!(
            text,
            "__attribute__((noinline)) u64 f{number}({element} *a, {element} *b, {counter} n, \
             {counter} k, {element} v) {{\n  u64 sum = 0;\n{body}}}"
        )
        .unwrap();
        let least = if counter.starts_with("unsigned") { 0 } else { -2 };
        writeln!(
            calls,
            "  for (int n = {least}; n < 10; n++) for (int k = {least}; k < 10; k++)\n    \
             for (int d = -1; d < 2; d++) {{\n      {element} *a = (void *)(buffer + (1 << 12));\n      \
             hash = hash * 31 + f{number}(a, a + d, n, k, hash >> 7);\n    }}\n  \
             printf(\"f{number} %lu\\n\", hash);"
        )
        .unwrap();
    }
    format!("{text}int main(void) {{\n{calls}}}\n")
}

struct Function<'a> {
    random: &'a mut Rng,
    element: &'static str,
    counter: &'static str,
}

impl Function<'_> {
    fn pick<'t>(&mut self, options: &[&'t str]) -> &'t str {
        options[self.random.usize(..options.len())]
    }

    /// Mostly nothing, else a small step to either side.
    fn nudge(&mut self) -> &'static str {
        self.pick(&["", "", "", "", "", "", " + 1", " + 1", " - 1", " + 2"])
    }

    /// Unsigned arithmetic may wrap below zero; the cast brings it back near the buffer's middle.
    fn near(&mut self, base: &str) -> String {
        match (self.nudge(), self.counter) {
            (" - 1", "unsigned" | "unsigned long") => format!("(long)({base}) - 1"),
            (nudge, _) => format!("{base}{nudge}"),
        }
    }

    /// A loop bound, which an unsigned counter must be able to reach.
    fn bound(&mut self, base: &str) -> String {
        match (self.nudge(), self.counter) {
            (" - 1", "unsigned" | "unsigned long") => base.to_owned(),
            (nudge, _) => format!("{base}{nudge}"),
        }
    }

    fn body(&mut self, restricts: bool) -> String {
        let pivot = self.pick(&["n", "n", "n", "k", "k", "0", "3"]);
        let scale = self.pick(&["", "", "", "", "2 * ", "4 * "]);
        let index = self.near(&format!("{scale}{pivot}"));
        let mut work = String::new();
        for _ in 0..self.random.usize(1..=2) {
            writeln!(work, "  {}", self.statement(pivot, scale)).unwrap();
        }
        let (store, load) = (format!("a[{index}] = v;"), format!("sum = sum * 3 + a[{index}];"));
        let nested = match self.random.u8(..if restricts { 16 } else { 10 }) {
            10.. => format!("{store}\n  {}", self.restricted(&index)),
            // The load also sees what the previous round wrote.
            0 => format!("{store}\n  for (int r = 0; r < k; r++) {{\n  {load}\n{work}  }}"),
            1 => format!("{store}\n  for (int r = 0; r < k; r++) {{\n{work}  {load}\n  }}"),
            // The address moves from round to round.
            2 => format!("for (int r = 0; r < k; r++, n++) {{\n  {store}\n{work}  {load}\n  }}"),
            3 => format!("{store}\n  for (int r = 0; r < k; r++, n++) {{\n{work}  {load}\n  }}"),
            _ => format!("{store}\n{work}  {load}"),
        };
        format!("  {nested}\n  return sum;\n")
    }

    /// A cycle that loads `a[index]` in a function whose `restrict` holds for one round only.
    fn restricted(&mut self, index: &str) -> String {
        let (element, other) = (self.element, self.near(index));
        let either = format!("either_{element}(a + ({index}), b + ({other}), ");
        let call = match self.random.u8(..4) {
            0 => format!("{either}r >= k)"),
            1 => format!("{either}r & 1)"),
            2 => format!("both_{element}(a + ({index}), a + ({index}) + 1 + (r & 1))"),
            // Each round writes what the next one reads.
            _ => format!("both_{element}(a + ({index}) + (r & 1), a + ({index}) + !(r & 1))"),
        };
        let round = format!("sum = sum * 3 + {call};");
        match self.random.u8(..3) {
            0 => format!("for (int r = 0; r <= k; r++) {round}"),
            1 => format!("for (int r = 0; ; r++) {{ {round} if (r >= k) break; }}"),
            // The cycle has two ways in.
            _ => format!("int r = 0; if (n & 1) goto y; x: {round} y: if (r++ < k) goto x;"),
        }
    }

    fn statement(&mut self, pivot: &str, scale: &str) -> String {
        let (element, counter) = (self.element, self.counter);
        match self.random.u8(..20) {
            0 | 1 => {
                let (start, length) = match self.random.bool() {
                    true => (self.near("0"), self.bound(pivot)),
                    false => (self.near(&format!("{pivot} + 1")), self.bound("k")),
                };
                let extra = self.pick(&["", "", "", " + 1"]);
                let call = self.pick(&["memset(@, 7,", "memcpy(@, source,", "memmove(@, b,"]);
                let call = call.replace('@', &format!("a + ({start})"));
                format!("if ({length} > 0) {call} ({length}) * sizeof *a{extra});")
            }
            2 | 3 => {
                let (start, end) = (self.near("0"), self.near(pivot));
                let (test, step) = (self.pick(&["<", "<", "<="]), self.pick(&["1", "1", "2"]));
                format!(
                    "for ({element} *p = a + ({start}); p {test} a + ({end}); p += {step}) *p += 3;"
                )
            }
            4 => {
                let narrow = self.pick(&["unsigned char", "signed char"]);
                let (start, end) = (self.pick(&["k + 1", "250 + k", "125 + k"]), self.near(pivot));
                let step = self.pick(&["++", "++", "--"]);
                let write = self.write("i");
                format!("for ({narrow} i = {start}; i != ({narrow})({end}); i{step}) {write}")
            }
            5 => {
                let (start, end, write) = (self.bound("0"), self.bound(pivot), self.write("i"));
                format!("{{ {counter} i = {start}; do {{ {write} }} while (++i < {end}); }}")
            }
            6..=8 => {
                let outer = self.header("i", pivot);
                let width = self.pick(&["2", "2", "3", "4", "4", "5", "i", "k"]);
                let write = self.write(&format!("{scale}i + j"));
                format!("{outer} for ({counter} j = 0; j < {width}; j++) {write}")
            }
            9 => {
                let (outer, inner) = (self.header("i", pivot), self.header("j", "i"));
                format!("{outer} {inner} {}", self.write(&format!("{scale}j")))
            }
            10 => {
                // A stride so large that the index wraps back onto the location, or beside it.
                let shift = self.pick(&["60", "61", "62", "63"]);
                let index = self.near(&format!("(long)((u64)i << {shift}) + {pivot}"));
                format!(
                    "for (long i = 1; i < 2 * (long)k; i++) \
                     if (((u64)i << {shift}) + (u64)b == (u64)a) a[{index}] += 1;"
                )
            }
            _ => format!("{} {}", self.header("i", pivot), self.write(&format!("{scale}i"))),
        }
    }

    /// A loop that runs up to `pivot`, away from it, or down to it.
    fn header(&mut self, i: &str, pivot: &str) -> String {
        let counter = self.counter;
        let step = self.pick(&["1", "1", "1", "1", "2", "3", "(k & 3) + 1"]);
        let (test, far) = (self.pick(&["<", "<", "<", "<", "<="]), self.pick(&["n", "k", "9"]));
        let (at, past) = (self.bound(pivot), self.bound(&format!("{pivot} + 1")));
        match self.random.u8(..7) {
            0..=2 => format!("for ({counter} {i} = 0; {i} {test} {at}; {i} += {step})"),
            3 | 4 => format!("for ({counter} {i} = {past}; {i} {test} {far}; {i} += {step})"),
            5 => format!("for ({counter} {i} = {at}; {i}-- > 0;)"),
            _ => format!("for ({counter} {i} = {far}; {i} > {at}; {i}--)"),
        }
    }

    fn write(&mut self, index: &str) -> String {
        let index = self.near(index);
        match self.random.u8(..16) {
            0 => format!("b[{index}] += 1;"),
            1 => format!("memset(a + ({index}), 9, sizeof *a{});", self.nudge()),
            2 => format!("((u8 *)(a + ({index})))[sizeof *a{}] += 1;", self.pick(&["", " - 1"])),
            3 => format!("if (a[{index}] & 1) a[{index}] += 3;"),
            4 => format!("if ({index} != {}) a[{index}] += 1;", self.pick(&["n", "k"])),
            5 => format!("{{ if (a[{index}] == 77) break; a[{index}] += 1; }}"),
            6 => format!("{{ sum += a[{index}]; a[{index} + 1] = sum + 1; }}"),
            _ => format!("a[{index}] = a[{index}] * 3 + 1;"),
        }
    }
}
