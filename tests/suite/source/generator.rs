//! Seeded C programs whose loops have true bounds, and reach them.
//!
//! In the templates, `#` is a loop's counter, `$` its limit, `~` the counter of the loop around it
//! and `@` its body. Compiled with `-DCOUNT`, a program counts the runs of each body by itself. With
//! `-DBARE` it needs no C library, and runs only briefly. With `-DBOUNDED` every loop has a bound.

use fastrand::Rng;

const BOUNDS: [u32; 14] = [1, 2, 3, 4, 7, 8, 9, 16, 17, 31, 33, 64, 100, 250];

const PRAGMAS: [&str; 8] = [
    "unroll_count(2)",
    "unroll_count(3)",
    "unroll_count(8)",
    "unroll(disable)",
    "vectorize_width(2) interleave_count(1)",
    "vectorize_width(4) interleave_count(4)",
    "vectorize(enable) vectorize_predicate(enable)",
    "distribute(enable)",
];

/// Loops that ScalarEvolution can count, each after the code that starts it.
const COUNTED: [(&str, &str); 9] = [
    ("", "for (int # = 0; # < $; #++) { RUN @ }"),
    ("", "for (long # = 0; # < $; #++) { RUN @ }"),
    ("", "for (unsigned char # = 0; # != (unsigned char)$; #++) { RUN @ }"),
    ("", "for (int # = $ - 1; # >= 0; #--) { RUN @ }"),
    ("", "for (int # = 0; # < 3 * $; # += 3) { RUN @ }"),
    ("", "for (int # = 1; # <= $; #++) { RUN @ }"),
    ("# = -1;", "while (++# < $) { RUN @ }"),
    ("# = -1;", "do { RUN #++; @ } while (# + 1 < $);"),
    ("# = -1;", "for (;;) { RUN if (++# + 1 >= $) break; @ }"),
];

/// Loops of other forms. Those that nothing starts leave their counter at zero, so a loop around
/// them may have an empty header. A `continue` in a `do … while (0)` stays off the back edges.
const IRREGULAR: [(&str, &str); 20] = [
    ("# = -1;", "while (1) { RUN #++; do { @ } while (0); if (# + 1 >= $) break; }"),
    ("# = -1;", "while (1) { RUN if (++# + 1 < $) continue; do { @ } while (0); break; }"),
    ("# = -1;", "while (++# < $) { RUN if (# % 4 != 3) continue; @ }"),
    ("# = 0;", "while (1) { RUN if (++# >= $) break; if (# & 1) continue; @ }"),
    ("# = 0;", "for (;;) { RUN if (++# < $ && # & 3) continue; if (# >= $) break; @ }"),
    ("# = -1;", "while (++# < $) { RUN switch (# % 3) { case 0: continue; case 1: sink = 1; } @ }"),
    ("# = -1;", "while (++# < $ && same(#) >= 0) { RUN @ }"),
    ("# = -1;", "while (same(++#) < $) { RUN @ }"),
    // Jump threading resolves these flags.
    ("# = -1; flag# = 1;", "while (flag#) { RUN if (++# + 1 >= $) flag# = 0; @ }"),
    ("# = -1;", "do { RUN flag# = 0; if (++# + 1 < $) { sink = 2; flag# = 1; } @ } while (flag#);"),
    (
        "# = -1; flag# = 0;",
        "while (++# < $) { RUN if (flag# == 0) { flag# = 1; continue; } flag# = 0; @ }",
    ),
    ("", "do { RUN @ } while ((# = (# + 1) % $));"),
    ("", "do { RUN @ } while (more(&tick#, $));"),
    ("", "while (more(&tick#, $ + 1)) { RUN @ }"),
    ("", "for (;;) { RUN do { @ } while (0); if (!more(&tick#, $)) break; }"),
    ("", "for (;;) { RUN if (!more(&tick#, $)) break; if (tick# & 3) continue; @ }"),
    ("# = -1;", "while (({ if (flag# < 0) return sum; ++# < $; })) { RUN @ }"),
    // The body ends with a `do` that is entered in its middle.
    (
        "# = -1;",
        "while (++# < $) { RUN @ UNBOUNDED(if (flag) goto in#; do { sink = 3; in#:; } while (more(&spin, 3));) }",
    ),
    // A label after the macro makes an outer cycle, and so does a jump back into the body.
    (
        "",
        "LABEL(anew#) for (# = ({ RESET 0; }); # < $; #++) { RUN UNBOUNDED(if (# + 1 >= $ && flag#++ < 9) goto anew#;) @ }",
    ),
    (
        "# = -1;",
        "while (++# < $) { in#: RUN @ } UNBOUNDED(if (flag#++ < 2) { # = 0; RESET goto in#; })",
    ),
];

/// Loops that only a call ends, by ending the program.
const EXITING: [(&str, &str); 9] = [
    ("", "for (int # = 0; # < same(999); #++) { RUN exit_if(# + 1 >= $); @ }"),
    ("", "for (int # = 0; # < n[0] + 999; #++) { RUN exit_if(# + 1 >= $); @ }"),
    ("", "for (int # = 0; exit_if(# >= $), # < n[0] + 999; #++) { RUN @ }"),
    ("# = -1;", "while (!exit_if(++# >= $)) { RUN @ }"),
    ("# = -1;", "do { RUN exit_if(++# + 1 >= $); @ } while (same(1));"),
    ("# = -1;", "for (;;) { RUN if (++# + 1 >= $) exit_if(1); @ }"),
    (
        "# = -1;",
        "while (({ if (sink == 0xdeadbeef) return sum; exit_if(++# >= $); 1; })) { RUN @ }",
    ),
    ("", "for (int # = 0; ({ if (!n[0]) goto out; exit_if(# >= $); 1; }); #++) { RUN @ }"),
    ("# = -1;", "while (sink != 0xdeadbeef && (exit_if(++# >= $), 1)) { RUN @ }"),
];

/// All arithmetic is unsigned.
const STATEMENTS: [&str; 18] = [
    "p[#] = q[#] + 1;",
    "p[#] += q[#] * 3;",
    "a[#] = b[#] ^ 5;",
    "a[2 * #] = b[2 * # + 1];",
    "a[# + 1] = a[#] + b[#];",
    "p[#] = 0;",
    "sum += q[#];",
    "sum = sum * 31 + #;",
    "if (flag) a[#] = sum; else sum ^= b[#];",
    "if (# == 0) sum += 7;",
    "if (# < 2) b[#]++;",
    "if (q[#] & 1) continue;",
    "if (q[#] == 0xdeadbeef) break;",
    "if (b[#] == 0xdeadbeef) return sum;",
    "sum += helper(q, (# & 7) + 1);",
    "pump(0);",
    "pump(flag);",
    "sink = #;",
];

const JUMPS: [&str; 9] = [
    "if (# & 1) continue;",
    "if (same(#) % 3 == 1) continue;",
    "if (flag && # == 2) goto out;",
    "if (b[#] == 0xdeadbeef) goto out;",
    // These enter the loop anew.
    "UNBOUNDED(if (# + 1 >= $ && tries#++ < 3) goto again#;)",
    "UNBOUNDED(if (same(tries#) < 5 && # + 2 >= $) { tries#++; goto again#; })",
    // Cycles without a bound. The last has two ways in.
    "UNBOUNDED({ __label__ retry; retry: if (more(&spin, 5)) goto retry; })",
    "UNBOUNDED(while (more(&spin, 11)) {})",
    "UNBOUNDED({ __label__ x, y; int j = 0; if (flag) goto y; x: sink = j; y: if (++j < n[0]) goto x; })",
];

/// Bodies that make a loop, or a whole nest, a `memset`, `memcpy` or `memmove`.
const IDIOMS: [&str; 5] =
    ["a[#] = 0;", "a[#] = b[#];", "a[#] = a[# + 1];", "a[~ * $ + #] = 0;", "a[~ * $ + #] = b[#];"];

const PRELUDE: &str = r#"#include <passwright.h>
#ifdef BARE
_Noreturn void exit(int);
#else
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#endif
#ifdef COUNT
int runs[999], *most;
#define ENTER(k) runs[k] = 0;
#define STEP(k) if (++runs[k] > most[k]) most[k] = runs[k];
#else
#define ENTER(k)
#define STEP(k)
#endif
#ifdef BOUNDED
#define UNBOUNDED(...)
#define LABEL(name)
#define OPTIONAL_BOUND(most) PW_LOOP(bound, most)
#else
#define UNBOUNDED(...) __VA_ARGS__
#define LABEL(name) name:
#define OPTIONAL_BOUND(most)
#endif
unsigned a[8192], b[8192], c[8192];
volatile unsigned sink;
int spin;
__attribute__((noinline)) int same(int x) { volatile int copy = x; return copy; }
__attribute__((noinline)) int more(volatile int *tick, int n) { return *tick = *tick + 1 < n ? *tick + 1 : 0; }
__attribute__((noinline)) int exit_if(int now) { if (now) exit(0); return same(0); }
static unsigned helper(const unsigned *q, int n) {
  unsigned sum = 0;
  PW_LOOP(bound, 8) for (int i = 0; i < n; i++) sum += q[i];
  return sum;
}
// With a constant argument, a copy of the inner loop has no back edge of its own.
static inline void pump(int retry) {
  volatile int left = 9, done = 1;
  PW_LOOP(bound, 9) for (;;) {
    sink = 0;
    PW_LOOP(bound, 3) for (;;) {
      if (--left <= 0) return;
      if (done) break;
      if (!retry || ++sink > 2) return;
    }
  }
}
"#;

/// Overlapping arrays send a vectorized loop down its scalar fallback.
const MAIN: &str = r#"
int main(void) {
  enum { LOOPS = sizeof bounds / sizeof *bounds };
  int n[LOOPS], status;
#ifdef COUNT
  most = mmap(0, sizeof runs, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
#endif
#ifdef BARE
  PW_LOOP(bound, LOOPS) for (int i = 0; i < LOOPS; i++) n[i] = bounds[i];
  PW_LOOP(bound, 2) for (volatile int round = 0; round < 2; round++) {
    unsigned *q = round ? c : b;
    sink = f0(c + 1, q, n, round) + f1(c + 1, q, n, round) + f2(c + 1, q, n, round);
  }
  return f3(c + 1, b, n, sink & 2) & 0;
#else
  for (int round = 4 * 34; round--;) {
    for (int i = 0; i < LOOPS; i++) n[i] = bounds[i] - round / 4 % bounds[i];
    unsigned *q = round & 1 ? c : b;
    sink = f0(c + 1, q, n, round & 2) + f1(c + 1, q, n, round & 2) + f2(c + 1, q, n, round & 2);
    if (round < 4 && !fork()) exit(f3(c + 1, q, n, round & 2) & 0);
    if (round < 4 && (wait(&status) < 0 || status)) return 1;
  }
#endif
#ifdef COUNT
  for (int i = 0; i < LOOPS; i++) printf("%d %d\n", most[i], bounds[i]);
#endif
}
"#;

struct Generator {
    rng: Rng,
    /// Each loop's bound. It takes its limit from `n` at the same index.
    bounds: Vec<u32>,
    /// The variables of the function at hand.
    variables: String,
}

impl Generator {
    fn pick<T: Copy>(&mut self, from: &[T]) -> T {
        from[self.rng.usize(..from.len())]
    }

    fn one_in(&mut self, chances: u8) -> bool {
        self.rng.u8(..chances) == 0
    }

    fn body(&mut self, counter: &str, depth: usize, is_leaf: bool) -> String {
        if is_leaf && self.one_in(6) {
            return self.pick(&IDIOMS).to_owned();
        }
        let mut parts = Vec::new();
        for _ in 0..self.rng.usize(..3) + usize::from(is_leaf && !self.one_in(8)) {
            let from: &[&str] = if self.one_in(4) { &JUMPS } else { &STATEMENTS };
            parts.push(self.pick(from).to_owned());
        }
        if !is_leaf && self.one_in(3) {
            parts.clear();
        }
        for _ in 0..if is_leaf { 0 } else { 1 + usize::from(self.one_in(3)) } {
            parts.push(self.nest(counter, depth + 1, false));
        }
        self.rng.shuffle(&mut parts);
        parts.join(" ")
    }

    fn nest(&mut self, outer: &str, depth: usize, exits: bool) -> String {
        let (number, is_leaf) = (self.bounds.len(), depth == 2 || self.rng.bool());
        let (counter, bound) =
            (format!("i{number}"), self.pick(&BOUNDS[..if is_leaf { BOUNDS.len() } else { 7 }]));
        self.bounds.push(bound);
        let (start, form) = match (exits, self.rng.bool()) {
            (true, _) => self.pick(&EXITING),
            (_, true) => self.pick(&COUNTED),
            _ => self.pick(&IRREGULAR),
        };
        let form = form.replace("RUN", &format!("STEP({number})"));
        let form = form.replace("RESET", &format!("ENTER({number})"));
        let form = form.replace('@', &self.body(&counter, depth, is_leaf));
        let is_optional = self.one_in(if depth == 0 { 8 } else { 4 });
        let mut marks =
            format!("{}{bound})", if is_optional { "OPTIONAL_BOUND(" } else { "PW_LOOP(bound, " });
        if self.one_in(3) && !form.starts_with("LABEL") {
            marks += &format!(" _Pragma(\"clang loop {}\")", self.pick(&PRAGMAS));
        }
        let limit = if self.one_in(5) { bound.to_string() } else { format!("n[{number}]") };
        let named = |text: &str| text.replace('$', "n#").replace('#', &counter).replace('~', outer);
        self.variables += &named(&format!(
            "\nconst int $ = {limit}; int # = 0, flag# = 0, tries# = 0; static int tick#;"
        ));
        let again = if form.contains("again#") { "again#:" } else { "" };
        named(&format!("\n{{ {again} ENTER({number}) {start} {marks} {form} }}"))
    }

    fn function(&mut self, number: usize, exits: bool) -> String {
        let kind = self.pick(&["static", "__attribute__((noinline))"]);
        let nests: String = (0..if exits { 1 } else { self.rng.usize(1..3) })
            .map(|_| format!("\n{{ __label__ out; {} out:; }}", self.nest("0", 0, exits)))
            .collect();
        let variables = std::mem::take(&mut self.variables);
        format!(
            "{kind} unsigned f{number}(unsigned *p, unsigned *q, const int *n, int flag) {{
unsigned sum = 0; {variables} {nests}\nreturn sum; }}\n"
        )
    }
}

pub fn program(seed: u64) -> String {
    let mut generator =
        Generator { rng: Rng::with_seed(seed), bounds: Vec::new(), variables: String::new() };
    let functions: String = (0..4).map(|number| generator.function(number, number == 3)).collect();
    let list = format!("{:?}", generator.bounds).replace('[', "{").replace(']', "}");
    format!("{PRELUDE}{functions}volatile int bounds[] = {list};{MAIN}")
}
