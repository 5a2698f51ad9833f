//! The expressions of ScalarEvolution.

use std::{fmt, marker::PhantomData, ptr::NonNull};

use rustc_hash::FxHashSet;

use crate::{
    analysis::llvm::{handle::Borrow, loops::loop_from_raw},
    ffi::{self, *},
    ir::{Constant, Function, Loop, Type, Value},
};

/// An expression for an integer or pointer. Arithmetic wraps at the type's width.
///
/// LLVM keeps one copy of each, so `==` compares whole expressions. It prints as LLVM prints it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Scev<'a, 'ir>(NonNull<PwScev>, pub(super) Function<'ir>, Borrow<'a, 'ir>);

/// The top node of a [`Scev`], to `match` on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ScevKind<'a, 'ir> {
    /// An integer.
    Constant(Constant<'ir>),
    /// The run-time multiplier of scalable vectors.
    VScale,
    /// The operand's low bits.
    Truncate(Scev<'a, 'ir>),
    /// The operand, widened as unsigned.
    ZeroExtend(Scev<'a, 'ir>),
    /// The operand, widened as signed.
    SignExtend(Scev<'a, 'ir>),
    /// A pointer as an integer.
    PtrToInt(Scev<'a, 'ir>),
    /// A sum, any constant first.
    Add(Vec<Scev<'a, 'ir>>),
    /// A product, any constant first.
    Mul(Vec<Scev<'a, 'ir>>),
    /// An unsigned quotient.
    UDiv(Scev<'a, 'ir>, Scev<'a, 'ir>),
    /// `{start,+,step}`: `start + step × i` after `i` back edges of the loop.
    Affine {
        /// The value in the first iteration.
        start: Scev<'a, 'ir>,
        /// What each iteration adds.
        step: Scev<'a, 'ir>,
        /// The loop.
        of: Loop<'ir>,
    },
    /// `{a,+,b,+,c}` or longer: a recurrence whose step is itself one.
    Polynomial(Vec<Scev<'a, 'ir>>, Loop<'ir>),
    /// The unsigned maximum.
    UMax(Vec<Scev<'a, 'ir>>),
    /// The signed maximum.
    SMax(Vec<Scev<'a, 'ir>>),
    /// The unsigned minimum.
    UMin(Vec<Scev<'a, 'ir>>),
    /// The signed minimum.
    SMin(Vec<Scev<'a, 'ir>>),
    /// The unsigned minimum, where poison after a zero does not count.
    SequentialUMin(Vec<Scev<'a, 'ir>>),
    /// A value that ScalarEvolution does not look into.
    Unknown(Value<'ir>),
    /// A node that this version of the library does not know.
    Other,
}

/// The ways in which a sum, product or recurrence is known not to wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NoWrap {
    /// `nuw`
    pub unsigned: bool,
    /// `nsw`
    pub signed: bool,
    /// `nw`: a recurrence never comes round to its start again.
    pub past_start: bool,
}

impl<'a, 'ir> Scev<'a, 'ir> {
    /// # Safety
    /// `raw` must be null, or belong to a ScalarEvolution of `function` that stays current for `'a`.
    pub(in crate::analysis::llvm) unsafe fn from_nullable(
        function: Function<'ir>,
        raw: *const PwScev,
    ) -> Option<Self> {
        NonNull::new(raw.cast_mut()).map(|raw| Self(raw, function, PhantomData))
    }

    pub(super) fn raw(self) -> *const PwScev {
        self.0.as_ptr()
    }

    fn node(self) -> PwScevNode {
        // SAFETY: the expression lives while the context is borrowed.
        unsafe { pw_scev_node(self.raw()) }
    }

    /// The top node.
    pub fn kind(self) -> ScevKind<'a, 'ir> {
        let node = self.node();
        // SAFETY: a current expression names only live values and current loops.
        let (value, of) = unsafe { (Value::from_nullable(node.value), loop_from_raw(node.loop_)) };
        if let Some(value) = value {
            let constant = value.as_constant().filter(|_| node.kind == PW_SCEV_CONSTANT);
            return constant.map_or(ScevKind::Unknown(value), ScevKind::Constant);
        }
        let operands = self.operands();
        match (node.kind, &operands[..], of) {
            (PW_SCEV_VSCALE, ..) => ScevKind::VScale,
            (PW_SCEV_TRUNCATE, &[only], _) => ScevKind::Truncate(only),
            (PW_SCEV_ZERO_EXTEND, &[only], _) => ScevKind::ZeroExtend(only),
            (PW_SCEV_SIGN_EXTEND, &[only], _) => ScevKind::SignExtend(only),
            (PW_SCEV_PTR_TO_INT, &[only], _) => ScevKind::PtrToInt(only),
            (PW_SCEV_UDIV, &[left, right], _) => ScevKind::UDiv(left, right),
            (PW_SCEV_ADD_REC, &[start, step], Some(of)) => ScevKind::Affine { start, step, of },
            (PW_SCEV_ADD_REC, _, Some(of)) => ScevKind::Polynomial(operands, of),
            (PW_SCEV_ADD, ..) => ScevKind::Add(operands),
            (PW_SCEV_MUL, ..) => ScevKind::Mul(operands),
            (PW_SCEV_UMAX, ..) => ScevKind::UMax(operands),
            (PW_SCEV_SMAX, ..) => ScevKind::SMax(operands),
            (PW_SCEV_UMIN, ..) => ScevKind::UMin(operands),
            (PW_SCEV_SMIN, ..) => ScevKind::SMin(operands),
            (PW_SCEV_SEQUENTIAL_UMIN, ..) => ScevKind::SequentialUMin(operands),
            _ => ScevKind::Other,
        }
    }

    /// The operands of the top node.
    pub fn operands(self) -> Vec<Self> {
        let indices = 0..self.node().operand_count;
        // SAFETY: each index is below the count, and operands live as long as the expression.
        indices
            .filter_map(|at| unsafe {
                Self::from_nullable(self.1, pw_scev_operand(self.raw(), at))
            })
            .collect()
    }

    /// The expression and all that is inside it, each once.
    pub fn parts(self) -> Vec<Self> {
        let (mut parts, mut seen, mut next) = (vec![self], FxHashSet::default(), 0);
        while let Some(part) = parts.get(next) {
            parts.extend(part.operands().into_iter().filter(|&operand| seen.insert(operand)));
            next += 1;
        }
        parts
    }

    /// An integer or pointer type.
    pub fn ty(self) -> Type<'ir> {
        // SAFETY: the expression is current, and types live as long as their context.
        unsafe { Type::from_raw(pw_scev_type(self.raw())) }
    }

    /// The value of a constant, sign-extended.
    pub fn as_int(self) -> Option<i128> {
        // SAFETY: a current expression names only live values.
        unsafe { Value::from_nullable(self.node().value) }?.as_int()
    }

    /// How the top node is known not to wrap.
    pub fn no_wrap(self) -> NoWrap {
        let flags = self.node().flags;
        let has = |flag: PwScevFlag| flags & flag != 0;
        NoWrap { unsigned: has(PW_SCEV_NUW), signed: has(PW_SCEV_NSW), past_start: has(PW_SCEV_NW) }
    }
}

impl fmt::Display for Scev<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the expression is current.
        f.pad(&ffi::text(|out| unsafe { pw_scev_print(self.raw(), out) }))
    }
}

impl fmt::Debug for Scev<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
