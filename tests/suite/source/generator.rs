//! Seeded C programs whose loops have true bounds, and reach them.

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

/// `#` is the counter, and `$` its limit. All arithmetic is unsigned.
const HEADS: [(&str, &str); 9] = [
    ("for (int # = 0; # < $; #++) {", "}"),
    ("for (long # = 0; # < $; #++) {", "}"),
    ("for (unsigned char # = 0; # != (unsigned char)$; #++) {", "}"),
    ("for (int # = $ - 1; # >= 0; #--) {", "}"),
    ("for (int # = 0; # < 3 * $; # += 3) {", "}"),
    ("for (int # = 1; # <= $; #++) {", "}"),
    ("while (++# < $) {", "}"),
    ("do { #++;", "} while (# + 1 < $);"),
    ("for (;;) { if (++# + 1 >= $) break;", "}"),
];

const STATEMENTS: [&str; 16] = [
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
    "sink = #;",
];

fn pick<T: Copy>(rng: &mut Rng, from: &[T]) -> T {
    from[rng.usize(..from.len())]
}

/// A loop nest. Adds each loop's bound to `bounds`, and takes its limit from `n` at that index.
fn nest(rng: &mut Rng, depth: usize, bounds: &mut Vec<u32>) -> String {
    let (number, is_leaf) = (bounds.len(), depth == 2 || rng.u8(..3) > 0);
    let bound = pick(rng, &BOUNDS[..if is_leaf { BOUNDS.len() } else { 7 }]);
    bounds.push(bound);
    let (head, tail) = pick(rng, &HEADS);
    let mut body = String::new();
    for _ in 0..rng.usize(usize::from(is_leaf)..3) {
        body += pick(rng, &STATEMENTS);
    }
    for _ in 0..if is_leaf { 0 } else { rng.usize(1..3) } {
        body += &nest(rng, depth + 1, bounds);
    }
    let pragma = match rng.u8(..3) {
        0 => format!("_Pragma(\"clang loop {}\")", pick(rng, &PRAGMAS)),
        _ => String::new(),
    };
    let limit = if rng.u8(..6) == 0 { bound.to_string() } else { format!("n[{number}]") };
    let start =
        if head.starts_with("for (;") || !head.starts_with("for") { "int # = -1;" } else { "" };
    format!("\n{{ const int n# = {limit}; {start} PW_LOOP(bound, {bound}) {pragma} {head} {body} {tail} }}")
        .replace('$', "n#")
        .replace('#', &format!("i{number}"))
}

pub fn program(seed: u64) -> String {
    let (mut rng, mut bounds) = (Rng::with_seed(seed), Vec::new());
    let mut text = String::from(
        "#include <passwright.h>
unsigned a[2048], b[2048], c[2048];
volatile unsigned sink;
static unsigned helper(const unsigned *q, int n) {
  unsigned sum = 0;
  PW_LOOP(bound, 8) for (int i = 0; i < n; i++) sum += q[i];
  return sum;
}",
    );
    let mut calls = String::new();
    for number in 0..3 {
        let kind = pick(&mut rng, &["static", "__attribute__((noinline))"]);
        let loops: String = (0..rng.usize(1..3)).map(|_| nest(&mut rng, 0, &mut bounds)).collect();
        text += &format!(
            "\n{kind} unsigned f{number}(unsigned *p, unsigned *q, const int *n, int flag) {{
unsigned sum = 0; {loops}\nreturn sum; }}"
        );
        // Overlapping arrays send a vectorized loop down its scalar fallback.
        calls += &format!("sink = f{number}(c + 1, round & 1 ? c : b, n, round & 2);");
    }
    let list = format!("{bounds:?}").replace('[', "{").replace(']', "}");
    text + &format!(
        "\nvolatile int bounds[] = {list};
int main(void) {{
  enum {{ COUNT = sizeof bounds / sizeof *bounds }};
  int n[COUNT];
  for (int round = 0; round < 4 * 34; round++) {{
    for (int i = 0; i < COUNT; i++) n[i] = bounds[i] - round / 4 % bounds[i];
    {calls}
  }}
}}\n"
    )
}
