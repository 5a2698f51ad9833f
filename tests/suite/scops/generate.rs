//! Random C programs of loops, branches, calls, exits and variables in memory over a few arrays.

use fastrand::Rng;

const ARRAYS: usize = 9;
const FUNCTIONS: usize = 3;

pub fn program(seed: u64) -> String {
    let mut g =
        Generator { rng: Rng::with_seed(seed), integers: vec![], pointers: vec![], callees: 0 };
    let middle = |array: usize| format!("(maybe{array} + 30000)");
    let mut text = String::from(
        "#include \"watch.h\"\n#include <stdlib.h>\n#define MIN(a, b) ((a) < (b) ? (a) : (b))\n\
         struct { int n; unsigned *p; int m; } box; int size = 2;\n",
    );
    // Volatile data keeps a rehearsal from knowing every branch.
    text += if seed.is_multiple_of(3) { "" } else { "volatile " };
    text += "int data[4] = {1, 5, 0, 3};\n";
    text.extend((0..ARRAYS).map(|array| format!("unsigned maybe{array}[60000];\n")));
    // The empty loop is for the tracer: clang skips a function whose first block ends in `exit`.
    for function in 0..FUNCTIONS {
        (g.integers, g.pointers) =
            (vec!["n".into(), "m".into()], vec!["p".into(), "q".into(), middle(function)]);
        text += &format!(
            "int f{function}(int n, int m, unsigned *p, unsigned *q) {{ for (;0;); {} return 0; }}\n",
            g.block(2, false)
        );
        g.callees += 1;
    }
    text += &format!("int main(void) {{ for (;0;); box.p = {};\n", middle(0));
    text.extend((0..ARRAYS).map(|array| format!("WATCH(maybe{array});")));
    for first in (FUNCTIONS..ARRAYS).step_by(2) {
        (g.integers, g.pointers) = (vec![], vec![middle(first), middle(first + 1)]);
        text += &g.block(3, false);
    }
    text + "return 0; }\n"
}

struct Generator {
    rng: Rng,
    integers: Vec<String>,
    pointers: Vec<String>,
    callees: usize,
}

impl Generator {
    fn pick(&mut self, words: &[&'static str]) -> &'static str {
        self.rng.choice(words).unwrap()
    }

    fn integer(&mut self, depth: u32) -> String {
        if depth == 0 || self.rng.u8(0..10) < 3 {
            return match self.rng.choice(&self.integers).filter(|_| self.rng.u8(0..4) > 0) {
                Some(name) => format!("(int){name}"),
                None => format!("({})", self.rng.i32(-3..10)),
            };
        }
        let (a, b, small) = (self.integer(depth - 1), self.integer(depth - 1), self.rng.u8(2..6));
        match self.rng.u8(0..44) {
            0..16 => format!("({a} {} {b})", self.pick(&["+", "-"])),
            16..28 => format!("({a} {} {small})", self.pick(&["*", "*", "/", "%", ">>"])),
            28..30 => format!("({a} & {})", self.pick(&["1", "7", "255"])),
            30..34 => format!("MIN({a}, {b})"),
            34..37 => format!("(int)({}){a}", self.pick(&["unsigned char", "short", "_Bool"])),
            37 => format!("(int)((unsigned){a} % {small}u)"),
            38 => format!("({a} * {})", self.integer(0)),
            39..42 => self.pick(&["size", "box.n", "box.m"]).into(),
            _ => format!("data[{}]", small - 2),
        }
    }

    fn condition(&mut self) -> String {
        let (cast, operator) =
            (self.pick(&["", "", "", "(unsigned)"]), self.pick(&["<", ">=", "<=", "==", "!="]));
        let test = format!("{cast}{} {operator} {}", self.integer(1), self.integer(1));
        match self.rng.u8(0..10) {
            0..3 => format!("{test} {} ({})", self.pick(&["&&", "||"]), self.condition()),
            _ => test,
        }
    }

    fn pointer(&mut self) -> String {
        let named = self.rng.choice(&self.pointers).unwrap().clone();
        if self.rng.u8(0..12) == 0 { "box.p".into() } else { named }
    }

    fn block(&mut self, depth: u32, in_loop: bool) -> String {
        let statements = (0..self.rng.u8(1..3)).map(|_| self.statement(depth, in_loop) + "\n");
        format!("{{ {}}}", String::from_iter(statements))
    }

    fn statement(&mut self, depth: u32, in_loop: bool) -> String {
        match self.rng.u8(0..116) {
            100..106 => {
                format!("{} = ({}) % 8;", self.pick(&["size", "box.n", "box.m"]), self.integer(1))
            }
            106..108 => format!("box.p = {};", self.rng.choice(&self.pointers).unwrap()),
            108..110 => "if (data[2]) exit(1);".into(),
            110..113 => {
                let (start, rows, columns) = (self.pointer(), self.integer(0), self.integer(0));
                format!(
                    "{{ unsigned *w = {start}; for (int r = 0; r < MIN({rows}, 9); r++) \
                     for (int c = 0; c < MIN({columns}, 9); c++) *w++ = 0; }}"
                )
            }
            113.. => {
                let both = format!("{}[{}]", self.pointer(), self.integer(1));
                format!("if ({}) {both} = 0; else {both} += 1;", self.condition())
            }
            0..40 if depth > 0 => self.repetition(depth),
            0..55 if depth > 0 => {
                let (yes, no) = (self.block(depth - 1, in_loop), self.block(depth - 1, in_loop));
                format!("if ({}) {yes} else {no}", self.condition())
            }
            55..62 if in_loop => {
                format!("if ({}) {};", self.condition(), self.pick(&["break", "continue"]))
            }
            62..64 => format!("if ({}) {};", self.condition(), self.pick(&["return 0", "exit(0)"])),
            64..82 if self.callees > 0 => {
                let (callee, [n, m, offset]) =
                    (self.rng.usize(..self.callees), [1, 0, 1].map(|d| self.integer(d)));
                format!("f{callee}({n}, {m}, {} + {offset}, {});", self.pointer(), self.pointer())
            }
            _ => {
                let [to, from] =
                    [(); 2].map(|()| format!("{}[{}]", self.pointer(), self.integer(2)));
                format!("{to} {} {from};", self.pick(&["=", "+="]))
            }
        }
    }

    fn repetition(&mut self, depth: u32) -> String {
        let (i, step) = (format!("i{depth}"), self.pick(&["1", "1", "2", "3"]));
        let (first, last, ty) =
            (self.integer(1), self.integer(1), self.pick(&["int", "int", "long", "short"]));
        self.integers.push(i.clone());
        let body = self.block(depth - 1, true);
        self.integers.pop();
        match self.rng.u8(0..6) {
            0 => format!("for ({ty} {i} = MIN({first}, 9) + 6; {i} > 0; {i} -= {step}) {body}"),
            1 => format!("for (unsigned {i} = 0; {i} < 7; {i} += {step}) {body}"),
            2 => format!("{{ int {i} = {first}; do {body} while (++{i} < 5); }}"),
            _ => {
                format!("for ({ty} {i} = {first}; {i} < MIN({last} + 5, 12); {i} += {step}) {body}")
            }
        }
    }
}
