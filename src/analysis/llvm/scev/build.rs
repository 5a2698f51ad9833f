//! Making new expressions. LLVM does not check its operands, so each is checked here.

use super::{ScalarEvolution, Scev, ScevKind};
use crate::{
    Error, Result,
    ffi::*,
    ir::{Block, Inst, Loop, Type},
};

fn refusal(why: String) -> Error {
    Error::Analysis { analysis: "ScalarEvolution".to_owned(), why }
}

macro_rules! operations {
    ($($(#[$doc:meta])* $method:ident $kind:ident)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $method(self, left: Scev<'a, 'ir>, right: Scev<'a, 'ir>) -> Result<Scev<'a, 'ir>> {
            self.binary(stringify!($method), $kind, left, right, left.ty().is_int() && right.ty().is_int())
        }
    )*};
}

impl<'a, 'ir> ScalarEvolution<'a, 'ir> {
    /// A constant of an integer type, truncated to fit.
    #[track_caller]
    pub fn constant(self, ty: Type<'ir>, value: impl Into<i128>) -> Result<Scev<'a, 'ir>> {
        let constant = ty.is_int().then(|| self.of(ty.const_int(value))).flatten();
        constant.ok_or_else(|| refusal(format!("a constant needs an integer type, not {ty}")))
    }

    /// The sum. One of the two may be a pointer.
    #[track_caller]
    pub fn add(self, left: Scev<'a, 'ir>, right: Scev<'a, 'ir>) -> Result<Scev<'a, 'ir>> {
        self.binary("add", PW_SCEV_ADD, left, right, left.ty().is_int() || right.ty().is_int())
    }

    /// The difference. A pointer can be taken only from a pointer with the same base.
    #[track_caller]
    pub fn sub(self, left: Scev<'a, 'ir>, right: Scev<'a, 'ir>) -> Result<Scev<'a, 'ir>> {
        self.check_pair("sub", left, right, true)?;
        // SAFETY: both are current and of one width, and LLVM checks the pointers.
        let difference =
            unsafe { self.wrap(pw_scev_minus(self.handle.raw, self.own(left), self.own(right))) };
        difference
            .ok_or_else(|| refusal(format!("{left} and {right} have different base pointers")))
    }

    operations! {
        /// The product of two integers.
        mul PW_SCEV_MUL
        /// The unsigned quotient of two integers.
        udiv PW_SCEV_UDIV
        /// The unsigned maximum of two integers.
        umax PW_SCEV_UMAX
        /// The signed maximum of two integers.
        smax PW_SCEV_SMAX
        /// The unsigned minimum of two integers.
        umin PW_SCEV_UMIN
        /// The signed minimum of two integers.
        smin PW_SCEV_SMIN
    }

    /// An integer's low bits, in a type that is no wider.
    #[track_caller]
    pub fn truncate(self, scev: Scev<'a, 'ir>, to: Type<'ir>) -> Result<Scev<'a, 'ir>> {
        self.cast("truncate", PW_SCEV_TRUNCATE, scev, to, to.int_bits() <= scev.ty().int_bits())
    }

    /// An unsigned integer in a type that is no narrower.
    #[track_caller]
    pub fn zero_extend(self, scev: Scev<'a, 'ir>, to: Type<'ir>) -> Result<Scev<'a, 'ir>> {
        let fits = scev.ty().is_int() && to.int_bits() >= scev.ty().int_bits();
        self.cast("zero_extend", PW_SCEV_ZERO_EXTEND, scev, to, fits)
    }

    /// A signed integer in a type that is no narrower.
    #[track_caller]
    pub fn sign_extend(self, scev: Scev<'a, 'ir>, to: Type<'ir>) -> Result<Scev<'a, 'ir>> {
        let fits = scev.ty().is_int() && to.int_bits() >= scev.ty().int_bits();
        self.cast("sign_extend", PW_SCEV_SIGN_EXTEND, scev, to, fits)
    }

    /// A pointer as an integer.
    #[track_caller]
    pub fn ptr_to_int(self, scev: Scev<'a, 'ir>, to: Type<'ir>) -> Result<Scev<'a, 'ir>> {
        self.cast("ptr_to_int", PW_SCEV_PTR_TO_INT, scev, to, scev.ty().is_pointer())
    }

    /// The recurrence `{start,+,step}`. Both must be known before the loop is entered.
    #[track_caller]
    pub fn affine(
        self,
        start: Scev<'a, 'ir>,
        step: Scev<'a, 'ir>,
        of: Loop<'ir>,
    ) -> Result<Scev<'a, 'ir>> {
        self.check_pair("affine", start, step, step.ty().is_int())?;
        let early = |scev| self.is_invariant(scev, of) && self.dominates(scev, of.header());
        if !early(start) || !early(step) {
            return Err(refusal(format!(
                "{start} and {step} are not both known before {:?}",
                of.header()
            )));
        }
        let of = self.loops.raw_loop(of);
        // SAFETY: all are current, and the operands are available at the loop's entry.
        made(unsafe {
            self.wrap(pw_scev_add_rec(self.handle.raw, self.own(start), self.own(step), of))
        })
    }

    /// A recurrence's value after `iteration` back edges.
    #[track_caller]
    pub fn at_iteration(
        self,
        recurrence: Scev<'a, 'ir>,
        iteration: Scev<'a, 'ir>,
    ) -> Result<Scev<'a, 'ir>> {
        let fits = matches!(recurrence.kind(), ScevKind::Affine { .. } | ScevKind::Polynomial(..));
        self.check_pair("at_iteration", recurrence, iteration, fits && iteration.ty().is_int())?;
        // SAFETY: both are current, the first a recurrence and the second an integer.
        made(unsafe {
            self.wrap(pw_scev_at_iteration(
                self.handle.raw,
                self.own(recurrence),
                self.own(iteration),
            ))
        })
    }

    #[track_caller]
    fn binary(
        self,
        name: &str,
        kind: PwScevKind,
        left: Scev<'a, 'ir>,
        right: Scev<'a, 'ir>,
        fits: bool,
    ) -> Result<Scev<'a, 'ir>> {
        self.check_pair(name, left, right, fits)?;
        // SAFETY: both are current, and of types that the operation takes.
        made(unsafe {
            self.wrap(pw_scev_binary(self.handle.raw, kind, self.own(left), self.own(right)))
        })
    }

    #[track_caller]
    fn cast(
        self,
        name: &str,
        kind: PwScevKind,
        scev: Scev<'a, 'ir>,
        to: Type<'ir>,
        fits: bool,
    ) -> Result<Scev<'a, 'ir>> {
        if !fits || !to.is_int() {
            return Err(refusal(format!("`{name}` cannot turn {} into {to}", scev.ty())));
        }
        // SAFETY: the expression is current, and the types suit the cast.
        made(unsafe { self.wrap(pw_scev_cast(self.handle.raw, kind, self.own(scev), to.raw())) })
    }

    #[track_caller]
    fn check_pair(
        self,
        name: &str,
        left: Scev<'a, 'ir>,
        right: Scev<'a, 'ir>,
        fits: bool,
    ) -> Result<()> {
        if !fits || self.bits(left) != self.bits(right) {
            let (left_type, right_type) = (left.ty(), right.ty());
            return Err(refusal(format!(
                "`{name}` does not take {left_type} {left} and {right_type} {right}"
            )));
        }
        if !self.exist_together(left, right) {
            return Err(refusal(format!("no block has both {left} and {right}")));
        }
        Ok(())
    }

    /// LLVM orders the loops of one expression by dominance, and fails where there is none.
    pub(super) fn exist_together(self, left: Scev<'a, 'ir>, right: Scev<'a, 'ir>) -> bool {
        let home = |part: Scev<'a, 'ir>| match part.kind() {
            ScevKind::Affine { of, .. } | ScevKind::Polynomial(_, of) => Some(of.header()),
            ScevKind::Unknown(value) => value.as_inst().map(|inst| inst.block()),
            _ => None,
        };
        let homes: Vec<Block<'ir>> =
            left.parts().into_iter().chain(right.parts()).filter_map(home).collect();
        let dominates = |a, b| self.dominators.dominates(a, b);
        let last = homes.iter().copied().reduce(|a, b| if dominates(a, b) { b } else { a });
        last.is_none_or(|last| homes.iter().all(|&home| dominates(home, last)))
    }
}

fn made<'a, 'ir>(result: Option<Scev<'a, 'ir>>) -> Result<Scev<'a, 'ir>> {
    result.ok_or_else(|| refusal("LLVM cannot express the result".to_owned()))
}

impl<'a, 'ir> ScalarEvolution<'a, 'ir> {
    /// Checks that `SCEVExpander` can compute the expression before the instruction.
    pub(crate) fn check_expandable(self, scev: Scev<'a, 'ir>, before: Inst<'ir>) -> Result<()> {
        let refuse = |why: String| Err(refusal(format!("cannot expand {scev}: {why}")));
        // SAFETY: the expression is current.
        let is_safe = unsafe { pw_scev_can_expand(self.handle.raw, self.own(scev)) };
        let block = before.block();
        let follows_tail_call = before.previous().is_some_and(Inst::is_must_tail_call);
        if before.as_phi().is_some() || before.is_eh_pad() || follows_tail_call {
            return refuse(format!("nothing can stand before this `{}`", before.opcode()));
        }
        if !self.dominators.is_reachable(block) {
            return refuse(format!("{block:?} is unreachable"));
        }
        for part in scev.parts() {
            match part.kind() {
                ScevKind::Unknown(value) if !self.dominators.dominates_inst(value, before) => {
                    return refuse(format!("{value:?} is not available there"));
                }
                ScevKind::Affine { of, .. } | ScevKind::Polynomial(_, of) => {
                    if !self.loops.contains(of, block) {
                        return refuse(format!("{block:?} is outside the loop {:?}", of.header()));
                    }
                    if !self.loops.is_simplified(of) {
                        return refuse(format!("the loop {:?} needs `loop-simplify`", of.header()));
                    }
                }
                _ => {}
            }
        }
        if is_safe { Ok(()) } else { refuse("it may divide by zero".to_owned()) }
    }
}
