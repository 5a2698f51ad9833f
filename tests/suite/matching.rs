//! Patterns, and the driver that rewrites with them.

use anyhow::Result;
use passwright::{pattern::*, prelude::*};

use crate::harness::{load, *};

#[test]
fn patterns_see_through_splats_and_operand_order() {
    let ir = "define void @f(<2 x i8> %a, <2 x i8> %b) {
        %not = xor <2 x i8> <i8 -1, i8 -1>, %b
        %mixed = xor <2 x i8> %b, <i8 -1, i8 0>
        %or = or <2 x i8> %a, %b
        %sub = sub nsw <2 x i8> %or, %b
        %less = icmp ult <2 x i8> %a, %b
        ret void }";
    on_functions(ir, |f| {
        let [a, b] = [0, 1].map(|index| *f.function().arguments()[index]);
        assert_eq!(named(f, "not").matches(|[x]| not(x)), Some([b]));
        assert_eq!(named(f, "not").matches(|[x]| xor(x, 255)), Some([b]));
        assert_eq!(named(f, "mixed").matches(|[x]| not(x)), None);
        // The first choice for `x` fails only outside of the `or`.
        let difference = named(f, "sub");
        assert_eq!(difference.matches(|[x, y]| sub(one_use(or(x, y)), x)), Some([b, a]));
        assert_eq!(difference.matches(|[x]| sub(x, or(a, x))), None);
        assert!(difference.matches(|[]| flagged(Flag::NoSignedWrap, any())).is_some());
        assert_eq!(named(f, "less").matches(|[x, y]| icmp(IntPredicate::Ugt, x, y)), Some([b, a]));
        assert_eq!(named(f, "less").matches(|[x, y]| icmp(IntPredicate::Sgt, x, y)), None);
        Ok(())
    })
    .unwrap();
}

fn simplify(f: &mut FunctionCx<'_>) -> Result<()> {
    let count = f.rewrite(|f, inst| {
        if let Some([x, y]) = inst.matches(|[x, y]| sub(or(x, y), and(x, y))) {
            return Ok(Some(*f.before(inst).xor(x, y)?));
        }
        let plain = inst.matches(|[x, y]| xor(xor(x, y), y)).map(|[x, _]| x);
        Ok(plain.or(inst.matches(|[x]| neg(neg(x))).map(|[x]| x)))
    })?;
    log(count);
    Ok(())
}

#[test]
fn random_expressions_keep_their_value_and_come_to_rest() {
    fn expression(rng: &mut fastrand::Rng, depth: u32) -> String {
        let leaf = format!("v{}", rng.u8(..3));
        if depth == 0 {
            return leaf;
        }
        let inner = expression(rng, depth - 1);
        match rng.u8(..4) {
            0 => format!("(t{depth} = {inner}, (t{depth} | {leaf}) - ({leaf} & t{depth}))"),
            1 => format!("({leaf} ^ {inner})"),
            2 => format!("(0 - {inner})"),
            _ => format!("({inner} + {leaf})"),
        }
    }
    let rng = &mut fastrand::Rng::with_seed(crate::support::seeds().next().unwrap());
    let prints =
        String::from_iter((0..99).map(|_| format!("printf(\"%u \", {});", expression(rng, 5))));
    let source = format!(
        "int printf(const char *, ...); volatile unsigned in = 2654435761;
        int main(void) {{ unsigned v0 = in, v1 = v0 * v0, v2 = v1 * v0, t1, t2, t3, t4, t5; {prints} }}"
    );
    let mut module = load(compile(&source, &[]), |r| _ = r.function_pass("simplify", || simplify));
    let expected = execute(&module);
    module.run("function(mem2reg,simplify,simplify)").unwrap();
    let counts = logged();
    assert!(counts[0] != "0" && counts[1] == "0", "{counts:?}");
    assert_eq!(execute(&module), expected);
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
struct Mark;

impl Fact for Mark {
    const NAME: &str = "mark";
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
struct Tainted;

impl Fact for Tainted {
    const NAME: &str = "tainted";
    const DESCRIBES_VALUE: bool = true;
}

const FOLDABLE: &str = "define i8 @f(i8 %a, i8 %b) {
    %or = or i8 %a, %b  %and = and i8 %b, %a  %result = sub i8 %or, %and  ret i8 %result }";

#[test]
fn a_folded_operand_leaves_its_label_to_the_result() {
    on_functions(FOLDABLE, |f| {
        f.set_fact(named(f, "and"), Mark)?;
        f.set_fact(named(f, "or"), Tainted)?;
        simplify(f)?;
        assert_eq!(f.insts().count(), 2);
        assert_eq!(f.find_fact(named(f, "result"))?, Some(Found::Derived(Mark)));
        assert_eq!(f.find_fact(named(f, "result"))?, Some(Found::Derived(Tainted)));
        Ok(())
    })
    .unwrap();
}

#[test]
fn a_rule_that_never_rests_fails_at_the_callers_line() {
    let outcome = on_functions(FOLDABLE, |f| {
        f.rewrite(|f, inst| {
            let Some([x, y]) = inst.matches(|[x, y]| or(x, y)) else { return Ok(None) };
            Ok(Some(*f.before(inst).or(y, x)?))
        })?;
        Ok(())
    });
    assert_fails(outcome.as_ref(), "still rewrites `%or = or");
    assert_fails(outcome, "(at tests/suite/matching.rs");
}
