//! Patterns that nest like the expression that they match, for [`Value::matches`].
//!
//! ```
//! use passwright::{pattern::*, prelude::*};
//!
//! fn is_even(value: Value<'_>) -> bool {
//!     value.matches(|[x]| either(add(x, x), either(mul(x, 2), shl(x, 1)))).is_some()
//! }
//! # passwright::link_llvm!();
//! ```
//!
//! A [`Variable`] matches any value, an integer matches that constant or a splat of it, and a
//! [`Value`] matches itself. The operands of a commutative instruction match in either order.

use std::cell::Cell;

use crate::ir::*;

/// What the variables of a pattern stand for so far.
type Bindings<'a, 'ir> = &'a [Cell<Option<Value<'ir>>>];

/// Matches the rest of the whole pattern. If that fails, an earlier part tries its next choice.
type Rest<'a> = &'a dyn Fn() -> bool;

/// Something that a value can match.
pub trait Pattern<'ir> {
    #[doc(hidden)]
    fn search(&self, value: Value<'ir>, bound: Bindings<'_, 'ir>, rest: Rest<'_>) -> bool;
}

/// Matches any value, but the same one wherever it stands in a pattern.
#[derive(Clone, Copy, Debug)]
pub struct Variable(usize);

impl<'ir> Value<'ir> {
    /// Gives `pattern` as many variables as it takes, and returns their values if this value matches
    /// the pattern that it makes. A match gives a value to every variable.
    #[track_caller]
    pub fn matches<const N: usize, P: Pattern<'ir>>(
        self,
        pattern: impl FnOnce([Variable; N]) -> P,
    ) -> Option<[Value<'ir>; N]> {
        self.live();
        let bound: [Cell<Option<Value<'ir>>>; N] = std::array::from_fn(|_| Cell::new(None));
        let all_bound = || bound.iter().all(|slot| slot.get().is_some());
        let found = pattern(std::array::from_fn(Variable)).search(self, &bound, &all_bound);
        found.then(|| bound.map(|slot| slot.get().expect("every variable is bound")))
    }
}

impl<'ir> Pattern<'ir> for Variable {
    #[inline]
    fn search(&self, value: Value<'ir>, bound: Bindings<'_, 'ir>, rest: Rest<'_>) -> bool {
        let slot = bound.get(self.0).expect("the variable is one of another pattern");
        if let Some(earlier) = slot.get() {
            return earlier == value && rest();
        }
        slot.set(Some(value));
        let found = rest();
        slot.set(found.then_some(value));
        found
    }
}

impl<'ir> Pattern<'ir> for Value<'ir> {
    fn search(&self, value: Value<'ir>, _: Bindings<'_, 'ir>, rest: Rest<'_>) -> bool {
        *self == value && rest()
    }
}

/// The constant may be read as signed or unsigned, so both -1 and 255 match `i8 255`.
impl<'ir> Pattern<'ir> for i128 {
    fn search(&self, value: Value<'ir>, _: Bindings<'_, 'ir>, rest: Rest<'_>) -> bool {
        let is_equal = |number: Constant<'ir>| {
            number.as_int() == Some(*self) || (*self > 0 && number.as_uint() == Some(*self as u128))
        };
        value.as_splat().is_some_and(is_equal) && rest()
    }
}

#[derive(Clone, Copy)]
struct Search<F>(F);

impl<'ir, F: Fn(Value<'ir>, Bindings<'_, 'ir>, Rest<'_>) -> bool> Pattern<'ir> for Search<F> {
    #[inline]
    fn search(&self, value: Value<'ir>, bound: Bindings<'_, 'ir>, rest: Rest<'_>) -> bool {
        self.0(value, bound, rest)
    }
}

fn searching<'ir>(
    search: impl Fn(Value<'ir>, Bindings<'_, 'ir>, Rest<'_>) -> bool,
) -> impl Pattern<'ir> {
    Search(search)
}

/// Any value.
pub fn any<'ir>() -> impl Pattern<'ir> {
    searching(|_, _, rest| rest())
}

/// A value that matches `pattern` and passes `test`.
pub fn when<'ir>(
    pattern: impl Pattern<'ir>,
    test: impl Fn(Value<'ir>) -> bool,
) -> impl Pattern<'ir> {
    searching(move |value, bound, rest| test(value) && pattern.search(value, bound, rest))
}

/// A value that matches both. With a variable as one of them, this names a part of an expression.
pub fn both<'ir>(a: impl Pattern<'ir>, b: impl Pattern<'ir>) -> impl Pattern<'ir> {
    searching(move |value, bound, rest| a.search(value, bound, &|| b.search(value, bound, rest)))
}

/// A value that matches one of the two.
pub fn either<'ir>(a: impl Pattern<'ir>, b: impl Pattern<'ir>) -> impl Pattern<'ir> {
    searching(move |value, bound, rest| {
        a.search(value, bound, rest) || b.search(value, bound, rest)
    })
}

/// An integer constant, or a splat of one, whose signed value passes `test`.
pub fn int<'ir>(pattern: impl Pattern<'ir>, test: impl Fn(i128) -> bool) -> impl Pattern<'ir> {
    when(pattern, move |value| value.as_splat().and_then(|each| each.as_int()).is_some_and(&test))
}

/// Any constant.
pub fn constant<'ir>(pattern: impl Pattern<'ir>) -> impl Pattern<'ir> {
    when(pattern, |value| value.as_constant().is_some())
}

/// An instruction or argument with exactly one use.
pub fn one_use<'ir>(pattern: impl Pattern<'ir>) -> impl Pattern<'ir> {
    when(pattern, |value| value.as_constant().is_none() && value.each_user().take(2).count() == 1)
}

/// An instruction that has a flag, such as `nsw`.
pub fn flagged<'ir>(flag: Flag, pattern: impl Pattern<'ir>) -> impl Pattern<'ir> {
    when(pattern, move |value| value.as_inst().is_some_and(|inst| inst.has_flag(flag)))
}

/// An instruction whose operand with this number matches.
pub fn operand<'ir>(index: u32, pattern: impl Pattern<'ir>) -> impl Pattern<'ir> {
    searching(move |value, bound, rest| {
        let operand = value.as_inst().and_then(|inst| inst.operand(index));
        operand.is_some_and(|operand| pattern.search(operand, bound, rest))
    })
}

/// An instruction with this opcode.
pub fn opcode<'ir>(opcode: Opcode, pattern: impl Pattern<'ir>) -> impl Pattern<'ir> {
    when(pattern, move |value| value.as_inst().is_some_and(|inst| inst.opcode() == opcode))
}

/// An instruction whose first two operands match. `orders` says whether they may do so as they
/// stand, and whether they may when swapped.
fn pair<'ir>(
    orders: impl Fn(Inst<'ir>) -> [bool; 2],
    a: impl Pattern<'ir>,
    b: impl Pattern<'ir>,
) -> impl Pattern<'ir> {
    searching(move |value, bound, rest| {
        let Some(inst) = value.as_inst() else { return false };
        let in_order = |first: u32, second: u32| {
            let operands = inst.operand(first).zip(inst.operand(second));
            operands.is_some_and(|(x, y)| a.search(x, bound, &|| b.search(y, bound, rest)))
        };
        let [straight, swapped] = orders(inst);
        (straight && in_order(0, 1)) || (swapped && in_order(1, 0))
    })
}

fn orders_if(is_wanted: bool, inst: Inst<'_>) -> [bool; 2] {
    [is_wanted, is_wanted && inst.is_commutative()]
}

/// An instruction with this opcode and these first two operands.
pub fn binary<'ir>(
    opcode: Opcode,
    a: impl Pattern<'ir>,
    b: impl Pattern<'ir>,
) -> impl Pattern<'ir> {
    pair(move |inst| orders_if(inst.opcode() == opcode, inst), a, b)
}

macro_rules! instructions {
    (binary: $($binary:ident $two:ident)*; unary: $($unary:ident $one:ident)*) => {
        $(#[doc = concat!("`", stringify!($binary), "`")]
        pub fn $binary<'ir>(a: impl Pattern<'ir>, b: impl Pattern<'ir>) -> impl Pattern<'ir> {
            binary(Opcode::$two, a, b)
        })*
        $(#[doc = concat!("`", stringify!($unary), "`")]
        pub fn $unary<'ir>(pattern: impl Pattern<'ir>) -> impl Pattern<'ir> {
            opcode(Opcode::$one, operand(0, pattern))
        })*
    };
}

instructions! {
    binary: add Add sub Sub mul Mul udiv UDiv sdiv SDiv urem URem srem SRem shl Shl lshr LShr
        ashr AShr and And or Or xor Xor fadd FAdd fsub FSub fmul FMul fdiv FDiv;
    unary: trunc Trunc zext ZExt sext SExt fneg FNeg freeze Freeze load Load
}

/// `xor` with all ones.
pub fn not<'ir>(pattern: impl Pattern<'ir>) -> impl Pattern<'ir> {
    xor(pattern, -1)
}

/// `sub` from zero.
pub fn neg<'ir>(pattern: impl Pattern<'ir>) -> impl Pattern<'ir> {
    sub(0, pattern)
}

/// `icmp`, also with its operands and its predicate swapped: `a < b` matches `b > a`.
pub fn icmp<'ir>(
    predicate: IntPredicate,
    a: impl Pattern<'ir>,
    b: impl Pattern<'ir>,
) -> impl Pattern<'ir> {
    let orders = move |inst: Inst<'ir>| {
        let found = inst.as_compare().and_then(Compare::int_predicate);
        [found == Some(predicate), found == Some(predicate.swapped())]
    };
    pair(orders, a, b)
}

/// `select`
pub fn select<'ir>(
    condition: impl Pattern<'ir>,
    then: impl Pattern<'ir>,
    otherwise: impl Pattern<'ir>,
) -> impl Pattern<'ir> {
    let choices = both(operand(1, then), operand(2, otherwise));
    opcode(Opcode::Select, both(operand(0, condition), choices))
}

/// A call of the intrinsic with this name, such as `llvm.ctpop`. Match its arguments with [`operand`].
pub fn intrinsic<'ir>(name: &'static str, pattern: impl Pattern<'ir>) -> impl Pattern<'ir> {
    when(pattern, move |value| value.as_inst().is_some_and(|inst| calls(inst, name)))
}

/// A call of an intrinsic, such as `llvm.umax`, with these first two arguments.
pub fn binary_intrinsic<'ir>(
    name: &'static str,
    a: impl Pattern<'ir>,
    b: impl Pattern<'ir>,
) -> impl Pattern<'ir> {
    pair(move |inst| orders_if(calls(inst, name), inst), a, b)
}

fn calls(inst: Inst<'_>, name: &str) -> bool {
    inst.as_call().and_then(Call::intrinsic) == Some(name)
}
