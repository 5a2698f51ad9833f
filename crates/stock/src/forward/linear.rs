//! Linear expressions over the integers.

/// An integer unknown.
pub type Variable = usize;

/// `constant + Σ coefficient × variable`. Arithmetic that overflows gives `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Linear {
    /// Sorted by variable, with no zero coefficient.
    pub terms: Vec<(Variable, i128)>,
    pub constant: i128,
}

/// Numbers stay below this, so that negating and rounding them cannot overflow.
const LIMIT: i128 = 1 << 126;

fn checked_sum(a: i128, a_factor: i128, b: i128, b_factor: i128) -> Option<i128> {
    let sum = a.checked_mul(a_factor)?.checked_add(b.checked_mul(b_factor)?)?;
    (-LIMIT < sum && sum < LIMIT).then_some(sum)
}

pub fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

impl Linear {
    pub fn constant(constant: i128) -> Self {
        Self { terms: Vec::new(), constant }
    }

    pub fn variable(variable: Variable) -> Self {
        Self { terms: vec![(variable, 1)], constant: 0 }
    }

    pub fn coefficient(&self, variable: Variable) -> i128 {
        self.terms.iter().find(|term| term.0 == variable).map_or(0, |term| term.1)
    }

    /// `self × factor + other × other_factor`.
    pub fn combine(&self, factor: i128, other: &Self, other_factor: i128) -> Option<Self> {
        let mut terms = Vec::with_capacity(self.terms.len() + other.terms.len());
        let (mut left, mut right) = (self.terms.iter().peekable(), other.terms.iter().peekable());
        while let Some(variable) = left.peek().into_iter().chain(right.peek()).map(|t| t.0).min() {
            let a = left.next_if(|term| term.0 == variable).map_or(0, |term| term.1);
            let b = right.next_if(|term| term.0 == variable).map_or(0, |term| term.1);
            match checked_sum(a, factor, b, other_factor)? {
                0 => {}
                sum => terms.push((variable, sum)),
            }
        }
        let constant = checked_sum(self.constant, factor, other.constant, other_factor)?;
        Some(Self { terms, constant })
    }

    pub fn plus(&self, other: &Self) -> Option<Self> {
        self.combine(1, other, 1)
    }

    pub fn minus(&self, other: &Self) -> Option<Self> {
        self.combine(1, other, -1)
    }

    pub fn times(&self, factor: i128) -> Option<Self> {
        self.combine(factor, &Self::default(), 0)
    }

    pub fn offset(&self, amount: i128) -> Option<Self> {
        self.plus(&Self::constant(amount))
    }

    pub fn evaluate(&self, values: &[i128]) -> Option<i128> {
        let mut terms = self.terms.iter();
        terms.try_fold(self.constant, |sum, &(at, factor)| checked_sum(sum, 1, values[at], factor))
    }

    /// The greatest common divisor of all its numbers, and what is left after dividing by that.
    pub fn factored(&self) -> (i128, Self) {
        let divisor = self.terms.iter().fold(self.constant, |all, term| gcd(all, term.1)).max(1);
        let terms = self.terms.iter().map(|&(variable, factor)| (variable, factor / divisor));
        (divisor, Self { terms: terms.collect(), constant: self.constant / divisor })
    }

    /// The strongest form of `self >= 0` that the same integers satisfy.
    pub fn tightened(mut self) -> Self {
        let divisor = self.terms.iter().fold(0, |all, t| if all == 1 { 1 } else { gcd(t.1, all) });
        if divisor > 1 {
            self.terms.iter_mut().for_each(|term| term.1 /= divisor);
            self.constant = self.constant.div_euclid(divisor);
        }
        self
    }
}
