//! Random C programs that move a secret through variables, arrays, structs, the heap and calls.

use std::fmt::Write;

use fastrand::Rng;

const PRELUDE: &str = "#include <passwright.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <valgrind/memcheck.h>
struct box { uint32_t a; uint8_t bytes[16]; uint32_t b; uint32_t words[4]; uint8_t *link; };
uint8_t key[16] PW_FACT(secret), pool[16], table[256] = {1, 2, 3};
struct box boxes[4], *heap;
uint32_t global;
volatile uint32_t sink;
typedef uint32_t step(uint32_t, uint32_t, struct box *, uint8_t *);
step *steps[16];
";

const FUNCTIONS: u32 = 12;

struct Generator {
    random: Rng,
    /// The function being written, which may call those before it.
    current: u32,
}

impl Generator {
    fn pick(&mut self, options: &[&str]) -> String {
        self.random.choice(options).unwrap().to_string()
    }

    fn a_box(&mut self) -> String {
        self.pick(&["p", "p", "(&own)", "(&own)", "heap", "(boxes + 1)", "(boxes + (n & 3))"])
    }

    /// A pointer to 16 bytes.
    fn bytes(&mut self) -> String {
        match self.random.u32(..8) {
            0..4 => self.pick(&["q", "local", "local", "pool"]),
            4 => format!("{}->link", self.a_box()),
            5 => format!("((uint8_t *){}->words)", self.a_box()),
            _ => format!("{}->bytes", self.a_box()),
        }
    }

    fn place(&mut self) -> String {
        match self.random.u32(..10) {
            0..4 => self.pick(&["x", "y", "y", "global"]),
            4 | 5 => {
                format!("{}->{}", self.a_box(), self.pick(&["a", "b", "words[1]", "words[n & 3]"]))
            }
            _ => {
                format!("{}[{}]", self.bytes(), self.pick(&["0", "3", "15", "n", "n - 1", "n & 7"]))
            }
        }
    }

    fn value(&mut self, depth: u32) -> String {
        match self.random.u32(..if depth == 0 { 20 } else { 36 }) {
            0 | 1 => format!("key[{}]", self.random.u32(..16)),
            2..4 => self.pick(&["n", "7u", "0x1234u"]),
            4..20 => self.place(),
            20..30 => {
                let operator = self.pick(&["+", "-", "^", "|", "&", "*", "<", "=="]);
                format!(
                    "((uint32_t){} {operator} {})",
                    self.value(depth - 1),
                    self.value(depth - 1)
                )
            }
            30..33 => format!(
                "((uint32_t){} {})",
                self.value(depth - 1),
                self.pick(&["<< 8", ">> 8", "<< 3", "& 0xff00"])
            ),
            33 => {
                format!("(-(uint32_t)({} & 1) & {})", self.value(depth - 1), self.value(depth - 1))
            }
            _ => format!("({} & 4 ? {} : 9u)", self.value(depth - 1), self.value(0)),
        }
    }

    fn statement(&mut self) -> String {
        match self.random.u32(..22) {
            0..6 => format!("{} = {};", self.place(), self.value(2)),
            6 => format!(
                "memmove({}, {}, {});",
                self.bytes(),
                self.bytes(),
                self.pick(&["4", "16", "n"])
            ),
            7 => format!("memset({}, 0, {});", self.bytes(), self.pick(&["4", "16", "n"])),
            8 => format!("*{} = *{};", self.a_box(), self.a_box()),
            9 => format!(
                "{}->link = {};",
                self.a_box(),
                self.pick(&["pool", "heap->bytes", "boxes[2].bytes"])
            ),
            10 | 11 => {
                let (end, to, from) = (self.pick(&["4", "16", "n"]), self.bytes(), self.bytes());
                format!("for (int i = 0; i < {end}; i++) {to}[i] = {from}[i] ^ {};", self.value(0))
            }
            12 => format!(
                "{{ uint8_t *w = {}; for (uint32_t i = n; i; i--) *w++ = {}; }}",
                self.bytes(),
                self.value(0)
            ),
            13..16 if self.current > 0 => {
                let number = self.random.u32(..self.current);
                let callee = if self.random.bool() {
                    format!("f{number}")
                } else {
                    format!("steps[{number}]")
                };
                format!("y = {callee}({}, n, {}, {});", self.value(1), self.a_box(), self.bytes())
            }
            16 => format!("if (n > {}) {{ {} }}", self.random.u32(..12), self.statement()),
            19 => {
                let cases = (0..6).map(|case| {
                    format!("case {case}: sink {}= {case}; break;", ["+", "^", "*"][case % 3])
                });
                format!("switch ({} & 7) {{ {} }}", self.value(1), String::from_iter(cases))
            }
            17 | 18 => format!("if ({} & 1) sink = {};", self.value(1), self.random.u32(..99)),
            _ => format!("sink = table[{} & 255];", self.value(1)),
        }
    }
}

pub fn program(seed: u64) -> String {
    let (mut generator, mut text) =
        (Generator { random: Rng::with_seed(seed), current: 0 }, PRELUDE.to_owned());
    let mut calls = String::new();
    for number in 0..FUNCTIONS {
        generator.current = number;
        let kind = generator.pick(&[
            "static",
            "",
            "__attribute__((noinline))",
            "__attribute__((noinline))",
        ]);
        _ = writeln!(
            text,
            "{kind} uint32_t f{number}(uint32_t x, uint32_t n, struct box *p, uint8_t *q) {{"
        );
        text += "  uint32_t y = n; uint8_t local[16] = {0}; struct box own = {.link = pool};\n";
        (0..12).for_each(|_| _ = writeln!(text, "  {}", generator.statement()));
        _ = writeln!(text, "  return {};\n}}", generator.value(1));
        let x = generator.pick(&["n", "n", "key[1]"]);
        _ = writeln!(
            calls,
            "  steps[{number}] = f{number}, sink = f{number}({x}, n, &own, local);"
        );
    }
    text + "int main(int count, char **words) {
  uint32_t n = count + 5; uint8_t local[16] = {0}; struct box own = {.link = pool};
  heap = calloc(1, sizeof *heap), heap->link = pool;
  for (int i = 0; i < 4; i++) boxes[i].link = pool;
  VALGRIND_MAKE_MEM_UNDEFINED(key, sizeof key);\n"
        + &calls
        + "}\n"
}
