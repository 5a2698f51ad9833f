//! Affine expressions with integer coefficients.

use std::{collections::BTreeMap, fmt, rc::Rc};

use num_integer::Integer;

use crate::error::{Error, Result};

/// isl solves an equality for its last variable, so the order here says which it keeps.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Var {
    /// An expression without summed variables, divided by a positive number and rounded down.
    Floor(Rc<(Linear, i128)>),
    Param(Rc<str>),
    /// A coordinate of the point at which a count is taken.
    Dim(usize),
    /// A variable that is yet to be summed over.
    Summed(usize),
}

impl Var {
    pub fn is_summed(&self) -> bool {
        matches!(self, Var::Summed(_))
    }

    pub fn value(&self, point: &[i128]) -> Result<i128> {
        match self {
            Var::Floor(floor) => Ok(floor.0.value(point)?.div_euclid(floor.1)),
            Var::Dim(at) => Ok(point[*at]),
            Var::Param(name) => Err(Error::Unbound(name.to_string())),
            Var::Summed(_) => unreachable!("a finished count has no summed variables"),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Linear {
    /// No coefficient is zero.
    pub terms: BTreeMap<Var, i128>,
    pub constant: i128,
}

fn multiply_add(a: i128, b: i128, c: i128) -> Result<i128> {
    // The least value is refused as well, so that negation cannot overflow.
    let result = a.checked_mul(b).and_then(|product| product.checked_add(c));
    result.filter(|&result| result != i128::MIN).ok_or(Error::TooComplex)
}

impl From<i128> for Linear {
    fn from(constant: i128) -> Self {
        Self { terms: BTreeMap::new(), constant }
    }
}

impl From<Var> for Linear {
    fn from(var: Var) -> Self {
        Self { terms: [(var, 1)].into(), constant: 0 }
    }
}

impl Linear {
    /// Reads a constant, and then a coefficient for each of `vars`.
    pub fn from_row(row: &[i128], vars: &[Var]) -> Self {
        let terms = vars.iter().zip(&row[1..]).filter(|term| *term.1 != 0);
        Self { terms: terms.map(|(var, &by)| (var.clone(), by)).collect(), constant: row[0] }
    }

    pub fn to_row(&self, vars: &[Var]) -> Vec<i128> {
        [self.constant].into_iter().chain(vars.iter().map(|var| self.coefficient(var))).collect()
    }

    pub fn coefficient(&self, var: &Var) -> i128 {
        self.terms.get(var).copied().unwrap_or(0)
    }

    pub fn summed(&self) -> impl Iterator<Item = (&Var, i128)> {
        self.terms.iter().filter(|term| term.0.is_summed()).map(|(var, &by)| (var, by))
    }

    /// `self + factor * other`
    pub fn plus(mut self, factor: i128, other: &Linear) -> Result<Self> {
        for (var, &by) in &other.terms {
            match multiply_add(factor, by, self.coefficient(var))? {
                0 => self.terms.remove(var),
                sum => self.terms.insert(var.clone(), sum),
            };
        }
        self.constant = multiply_add(factor, other.constant, self.constant)?;
        Ok(self)
    }

    pub fn shifted(self, by: i128) -> Result<Self> {
        self.plus(1, &by.into())
    }

    pub fn times(&self, factor: i128) -> Result<Self> {
        Self::default().plus(factor, self)
    }

    pub fn without(&self, var: &Var) -> Self {
        let mut rest = self.clone();
        rest.terms.remove(var);
        rest
    }

    pub fn substitute(&self, var: &Var, value: &Linear) -> Result<Self> {
        self.without(var).plus(self.coefficient(var), value)
    }

    /// Replaces all variables at once.
    pub fn map(&self, replace: &mut impl FnMut(&Var) -> Result<Linear>) -> Result<Self> {
        let start = Self::from(self.constant);
        self.terms.iter().try_fold(start, |sum, (var, &by)| sum.plus(by, &replace(var)?))
    }

    /// The greatest common divisor of the coefficients.
    pub fn content(&self) -> i128 {
        self.terms.values().fold(0, |gcd, by| gcd.gcd(by))
    }

    /// Divides by a positive number, rounding down. It must divide the coefficient of each summed
    /// variable.
    pub fn floor(&self, divisor: i128) -> Self {
        let part = |of: fn(i128, i128) -> i128| {
            let terms = self.terms.iter().map(|(var, &by)| (var.clone(), of(by, divisor)));
            terms.filter(|term| term.1 != 0).collect()
        };
        let mut whole =
            Self { terms: part(|a, b| a / b), constant: self.constant.div_euclid(divisor) };
        let rest = Self { terms: part(|a, b| a % b), constant: self.constant.rem_euclid(divisor) };
        if !rest.terms.is_empty() {
            debug_assert!(rest.summed().next().is_none());
            let common = rest.content().gcd(&divisor);
            let floor = Var::Floor(Rc::new((rest.floor(common), divisor / common)));
            *whole.terms.entry(floor).or_default() += 1;
            whole.terms.retain(|_, by| *by != 0);
        }
        whole
    }

    /// Two expressions that are not negative exactly when `quotient` is `self / divisor`, rounded
    /// down.
    pub fn define_quotient(&self, divisor: i128, quotient: &Var) -> Result<[Self; 2]> {
        let remainder = self.clone().plus(-divisor, &quotient.clone().into())?;
        Ok([Self::from(divisor - 1).plus(-1, &remainder)?, remainder])
    }

    pub fn value(&self, point: &[i128]) -> Result<i128> {
        let add = |sum, (var, &by): (&Var, &i128)| multiply_add(by, var.value(point)?, sum);
        self.terms.iter().try_fold(self.constant, add)
    }
}

impl fmt::Display for Var {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Var::Floor(floor) => write!(f, "floor(({})/{})", floor.0, floor.1),
            Var::Param(name) => f.write_str(name),
            Var::Dim(at) => write!(f, "i{at}"),
            Var::Summed(at) => write!(f, "s{at}"),
        }
    }
}

impl fmt::Display for Linear {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.constant)?;
        for (var, &by) in &self.terms {
            write!(f, " {} {}*{var}", if by < 0 { '-' } else { '+' }, by.abs())?;
        }
        Ok(())
    }
}
