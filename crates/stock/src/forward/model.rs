//! ScalarEvolution's expressions as linear expressions over the integers.
//!
//! A model describes two moments: a write, and the read that follows it. Machine arithmetic wraps,
//! so an expression is only *congruent* to its linear form. Where its exact value matters, a new
//! variable counts the wraps. No-wrap flags of expressions are never used.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    analyses::Analyses,
    linear::{Linear, Variable},
    solver::System,
};
use passwright::{
    analysis::{Count, Scev, ScevKind},
    ir::{Block, Loop, Value},
};

/// The most expression nodes that one model looks at, and the most variables that it has.
const MAX_STEPS: usize = 400;
const MAX_VARIABLES: usize = 64;

/// When a value is looked at. One instruction in a loop has another value at each moment.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Moment {
    Write,
    Read,
}

/// How bits are read as a number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sign {
    Signed,
    Unsigned,
}

impl Sign {
    /// The least and the greatest number of this width.
    pub fn limits(self, bits: u32) -> (i128, i128) {
        match self {
            Self::Signed => (-(1 << (bits - 1)), (1 << (bits - 1)) - 1),
            Self::Unsigned => (0, (1 << bits) - 1),
        }
    }
}

/// What a variable stands for. A moment of `None` means that both moments agree on it.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Meaning<'a, 'ir> {
    Expression(Scev<'a, 'ir>, Option<Moment>),
    /// The back edges taken since the loop was last entered.
    Iteration(Loop<'ir>, Option<Moment>),
    /// The signed value of a product that wraps at this width.
    Product(Linear, Linear, u32),
    /// How many times a form has wrapped.
    Wraps(Linear, u32, Sign),
}

pub struct Model<'a, 'ir> {
    pub analyses: Analyses<'a, 'ir>,
    pub system: System,
    /// A block that does not start again between the write and the read, and dominates both.
    anchor: Block<'ir>,
    variables: FxHashMap<Meaning<'a, 'ir>, Variable>,
    /// Bounds that save a variable where a form plainly cannot wrap.
    bounds: Vec<Option<(i128, i128)>>,
    visited: FxHashSet<(Value<'ir>, Moment)>,
    steps: usize,
}

impl<'a, 'ir> Model<'a, 'ir> {
    pub fn new(analyses: Analyses<'a, 'ir>, anchor: Block<'ir>) -> Self {
        let (system, variables, bounds, visited, steps) = Default::default();
        Self { analyses, system, anchor, variables, bounds, visited, steps }
    }

    /// Counts one step of work; `None` once there are none left.
    pub fn step(&mut self) -> Option<()> {
        self.steps += 1;
        (self.steps <= MAX_STEPS).then_some(())
    }

    pub fn is_first_visit(&mut self, value: Value<'ir>, at: Moment) -> bool {
        self.visited.insert((value, at))
    }

    /// Whether the value depends on something that already has a variable.
    pub fn has_seen(&self, value: Value<'ir>, at: Moment) -> bool {
        let parts = self.analyses.evolution.of(value).map(Scev::parts).unwrap_or_default();
        parts.into_iter().flat_map(|part| [(part, None), (part, Some(at))]).any(|(part, moment)| {
            self.variables.contains_key(&match part.kind() {
                ScevKind::Affine { of, .. } => Meaning::Iteration(of, moment),
                _ => Meaning::Expression(part, moment),
            })
        })
    }

    pub fn require_ordered(&mut self, low: &Linear, high: &Linear) -> Option<()> {
        self.system.require(high.minus(low)?);
        Some(())
    }

    pub fn require_within(&mut self, form: &Linear, (least, most): (i128, i128)) -> Option<()> {
        if !self.is_plainly_within(form, (least, most)) {
            self.require_ordered(&Linear::constant(least), form)?;
            self.require_ordered(form, &Linear::constant(most))?;
        }
        Some(())
    }

    fn is_plainly_within(&self, form: &Linear, (least, most): (i128, i128)) -> bool {
        let sum =
            form.terms.iter().try_fold((form.constant, form.constant), |sum, &(at, factor)| {
                let (low, high) = self.bounds[at]?;
                let (a, b) = (low.checked_mul(factor)?, high.checked_mul(factor)?);
                Some((sum.0.checked_add(a.min(b))?, sum.1.checked_add(a.max(b))?))
            });
        sum.is_some_and(|(low, high)| least <= low && high <= most)
    }

    /// The variable with this meaning, and whether it is new.
    fn variable(
        &mut self,
        meaning: Meaning<'a, 'ir>,
        bounds: Option<(i128, i128)>,
    ) -> Option<(Linear, bool)> {
        if let Some(&known) = self.variables.get(&meaning) {
            return Some((Linear::variable(known), false));
        }
        if self.variables.len() == MAX_VARIABLES {
            return None;
        }
        let variable = self.system.variable();
        self.variables.insert(meaning, variable);
        self.bounds.push(None);
        if let Some(bounds) = bounds {
            self.require_within(&Linear::variable(variable), bounds)?;
        }
        self.bounds[variable] = bounds;
        Some((Linear::variable(variable), true))
    }

    /// The expression's width, unless it is too wide to model.
    pub fn bits(&self, scev: Scev<'a, 'ir>) -> Option<u32> {
        Some(self.analyses.evolution.bits(scev)).filter(|&bits| bits <= 64)
    }

    /// The number that an integer or pointer holds.
    pub fn value(&mut self, value: Value<'ir>, sign: Sign, at: Moment) -> Option<Linear> {
        self.exact(self.analyses.evolution.of(value)?, sign, at)
    }

    /// The number that an expression stands for.
    pub fn exact(&mut self, scev: Scev<'a, 'ir>, sign: Sign, at: Moment) -> Option<Linear> {
        let form = self.congruent(scev, at)?;
        self.wrapped(form, self.bits(scev)?, sign)
    }

    /// The number of this width and sign that is congruent to `form`.
    pub fn wrapped(&mut self, form: Linear, bits: u32, sign: Sign) -> Option<Linear> {
        let limits = sign.limits(bits);
        if self.is_plainly_within(&form, limits) {
            return Some(form);
        }
        let (wraps, is_new) = self.variable(Meaning::Wraps(form.clone(), bits, sign), None)?;
        let exact = form.combine(1, &wraps, -(1 << bits))?;
        if is_new {
            self.require_within(&exact, limits)?;
        }
        Some(exact)
    }

    /// A form that equals the expression modulo 2 to the power of its width.
    pub fn congruent(&mut self, scev: Scev<'a, 'ir>, at: Moment) -> Option<Linear> {
        self.step()?;
        let bits = self.bits(scev)?;
        match scev.kind() {
            ScevKind::Constant(constant) => constant.as_int().map(Linear::constant),
            ScevKind::Truncate(operand) => self.congruent(operand, at),
            ScevKind::PtrToInt(operand) if self.bits(operand) == Some(bits) => {
                self.congruent(operand, at)
            }
            ScevKind::ZeroExtend(operand) => self.exact(operand, Sign::Unsigned, at),
            ScevKind::SignExtend(operand) => self.exact(operand, Sign::Signed, at),
            ScevKind::Add(terms) => terms
                .into_iter()
                .try_fold(Linear::constant(0), |sum, term| sum.plus(&self.congruent(term, at)?)),
            ScevKind::Mul(factors) => {
                factors.into_iter().try_fold(Linear::constant(1), |so_far, factor| {
                    let factor = self.congruent(factor, at)?;
                    self.product(&so_far, &factor, bits)
                })
            }
            ScevKind::Affine { start, step, of } => {
                let (step, iteration) = (self.congruent(step, at)?, self.iteration(of, at)?);
                self.congruent(start, at)?.plus(&self.product(&step, &iteration, bits)?)
            }
            ScevKind::UDiv(dividend, divisor) => self.quotient(scev, dividend, divisor, at),
            ScevKind::SMax(operands) => self.extreme(scev, &operands, Sign::Signed, 1, at),
            ScevKind::SMin(operands) => self.extreme(scev, &operands, Sign::Signed, -1, at),
            ScevKind::UMax(operands) => self.extreme(scev, &operands, Sign::Unsigned, 1, at),
            ScevKind::UMin(operands) | ScevKind::SequentialUMin(operands) => {
                self.extreme(scev, &operands, Sign::Unsigned, -1, at)
            }
            // Each use of `undef` may see another value.
            ScevKind::Unknown(value) if value.as_constant().is_some_and(|c| c.is_undefined()) => {
                None
            }
            _ if scev.ty().is_pointer() => Some(self.opaque(scev, Sign::Unsigned, at)?.0),
            _ => Some(self.opaque(scev, Sign::Signed, at)?.0),
        }
    }

    /// A variable for the expression's exact value. One expression always asks with one sign.
    fn opaque(&mut self, scev: Scev<'a, 'ir>, sign: Sign, at: Moment) -> Option<(Linear, bool)> {
        let evolution = self.analyses.evolution;
        let bounds = match sign {
            Sign::Signed => evolution.signed_range(scev)?.signed()?.into_inner(),
            Sign::Unsigned => {
                let (least, most) = evolution.unsigned_range(scev)?.unsigned()?.into_inner();
                (least.try_into().ok()?, most.try_into().ok()?)
            }
        };
        let moment = (!evolution.dominates(scev, self.anchor)).then_some(at);
        self.variable(Meaning::Expression(scev, moment), Some(bounds))
    }

    /// How many back edges the loop has taken since it was last entered.
    pub fn iteration(&mut self, of: Loop<'ir>, at: Moment) -> Option<Linear> {
        let Analyses { evolution, dominators, .. } = self.analyses;
        let moment = (!dominators.dominates(of.header(), self.anchor)).then_some(at);
        let most = evolution.backedge_count(of, Count::ConstantMax);
        let most = most.filter(|&most| self.bits(most).is_some());
        let most = most.and_then(|most| evolution.unsigned_range(most)?.unsigned());
        let bounds = most.map(|most| (0, *most.end() as i128));
        let (iteration, is_new) = self.variable(Meaning::Iteration(of, moment), bounds)?;
        if is_new {
            self.system.require(iteration.clone());
            let count = evolution.backedge_count(of, Count::SymbolicMax);
            if let Some(count) = count.and_then(|count| self.exact(count, Sign::Unsigned, at)) {
                self.require_ordered(&iteration, &count)?;
            }
        }
        Some(iteration)
    }

    /// Where neither is a constant, a variable stands for the product without its constant factors.
    fn product(&mut self, left: &Linear, right: &Linear, bits: u32) -> Option<Linear> {
        if left.terms.is_empty() {
            return right.times(left.constant);
        }
        if right.terms.is_empty() {
            return left.times(right.constant);
        }
        let ((left_factor, left), (right_factor, right)) = (left.factored(), right.factored());
        let meaning = Meaning::Product(left, right, bits);
        let (product, _) = self.variable(meaning, Some(Sign::Signed.limits(bits)))?;
        product.times(left_factor)?.times(right_factor)
    }

    fn quotient(
        &mut self,
        scev: Scev<'a, 'ir>,
        dividend: Scev<'a, 'ir>,
        divisor: Scev<'a, 'ir>,
        at: Moment,
    ) -> Option<Linear> {
        let (quotient, is_new) = self.opaque(scev, Sign::Unsigned, at)?;
        if let Some(divisor) = divisor.as_int().filter(|&divisor| is_new && divisor > 0) {
            let remainder =
                self.exact(dividend, Sign::Unsigned, at)?.combine(1, &quotient, -divisor)?;
            self.require_within(&remainder, (0, divisor - 1))?;
        }
        Some(quotient)
    }

    /// A maximum if `direction` is 1, and a minimum if it is -1.
    fn extreme(
        &mut self,
        scev: Scev<'a, 'ir>,
        operands: &[Scev<'a, 'ir>],
        sign: Sign,
        direction: i128,
        at: Moment,
    ) -> Option<Linear> {
        let (extreme, is_new) = self.opaque(scev, sign, at)?;
        if is_new {
            let mut equals_one = Vec::new();
            for &operand in operands {
                let margin = extreme.minus(&self.exact(operand, sign, at)?)?.times(direction)?;
                equals_one.push(vec![margin.times(-1)?]);
                self.system.require(margin);
            }
            self.system.require_one_of(equals_one);
        }
        Some(extreme)
    }
}
