//! Polynomials with rational coefficients, and their sums over a range.

use std::{collections::BTreeMap, fmt};

use num_bigint::{BigInt, Sign};
use num_integer::Integer;

use super::linear::{Linear, Var};
use crate::error::{Error, Result};

const MAX_MONOMIALS: usize = 5_000;

/// The exponent of each variable.
type Monomial = BTreeMap<Var, u32>;

#[derive(Clone, Debug)]
pub struct Polynomial {
    /// No coefficient is zero.
    numerator: BTreeMap<Monomial, BigInt>,
    denominator: BigInt,
}

impl From<&Linear> for Polynomial {
    fn from(linear: &Linear) -> Self {
        let terms = linear.terms.iter().map(|(var, &by)| ([(var.clone(), 1)].into(), by.into()));
        Self::new(terms.chain([(Monomial::new(), linear.constant.into())]), 1.into())
    }
}

impl Polynomial {
    fn new(terms: impl IntoIterator<Item = (Monomial, BigInt)>, denominator: BigInt) -> Self {
        let mut numerator: BTreeMap<Monomial, BigInt> = BTreeMap::new();
        for (monomial, by) in terms {
            *numerator.entry(monomial).or_default() += by;
        }
        numerator.retain(|_, by| *by != BigInt::ZERO);
        let common = numerator.values().fold(denominator.clone(), |gcd, by| gcd.gcd(&(by % &gcd)));
        numerator.values_mut().for_each(|by| *by /= &common);
        Self { numerator, denominator: denominator / common }
    }

    pub fn constant(value: impl Into<BigInt>) -> Self {
        Self::new([(Monomial::new(), value.into())], 1.into())
    }

    pub fn is_zero(&self) -> bool {
        self.numerator.is_empty()
    }

    pub fn vars(&self) -> impl Iterator<Item = &Var> {
        self.numerator.keys().flat_map(Monomial::keys)
    }

    /// `self + factor * other`
    pub fn plus(&self, factor: impl Into<BigInt>, other: &Self) -> Self {
        let factor = factor.into() * &self.denominator;
        let ours = self.numerator.iter().map(|(m, by)| (m.clone(), by * &other.denominator));
        let theirs = other.numerator.iter().map(|(m, by)| (m.clone(), by * &factor));
        Self::new(ours.chain(theirs), &self.denominator * &other.denominator)
    }

    fn times(&self, other: &Self) -> Result<Self> {
        if self.numerator.len() * other.numerator.len() > MAX_MONOMIALS * 10 {
            return Err(Error::TooComplex);
        }
        let products = self.numerator.iter().flat_map(|(left, a)| {
            other.numerator.iter().map(move |(right, b)| {
                let mut product = left.clone();
                for (var, exponent) in right {
                    *product.entry(var.clone()).or_default() += exponent;
                }
                (product, a * b)
            })
        });
        let product = Self::new(products, &self.denominator * &other.denominator);
        Some(product).filter(|p| p.numerator.len() <= MAX_MONOMIALS).ok_or(Error::TooComplex)
    }

    /// Replaces each power of `var` by the polynomial that `powers` gives for its exponent.
    fn replace_powers(
        &self,
        var: &Var,
        powers: impl FnOnce(usize) -> Result<Vec<Self>>,
    ) -> Result<Self> {
        let mut by_exponent: BTreeMap<usize, Vec<(Monomial, BigInt)>> = BTreeMap::new();
        for (monomial, by) in &self.numerator {
            let mut rest = monomial.clone();
            let exponent = rest.remove(var).unwrap_or(0) as usize;
            by_exponent.entry(exponent).or_default().push((rest, by.clone()));
        }
        let powers = powers(by_exponent.keys().last().copied().unwrap_or(0))?;
        by_exponent.into_iter().try_fold(Self::constant(0), |sum, (exponent, terms)| {
            Ok(sum.plus(1, &Self::new(terms, self.denominator.clone()).times(&powers[exponent])?))
        })
    }

    fn powers(base: &Linear, most: usize) -> Result<Vec<Self>> {
        let (base, mut powers) = (Self::from(base), vec![Self::constant(1)]);
        for exponent in 0..most {
            powers.push(powers[exponent].times(&base)?);
        }
        Ok(powers)
    }

    pub fn substitute(&self, var: &Var, value: &Linear) -> Result<Self> {
        if !self.vars().any(|other| other == var) {
            return Ok(self.clone());
        }
        self.replace_powers(var, |most| Self::powers(value, most))
    }

    /// Replaces all variables at once.
    pub fn map(&self, replace: &mut impl FnMut(&Var) -> Result<Linear>) -> Result<Self> {
        let mut sum = Self::constant(0);
        for (monomial, by) in &self.numerator {
            let mut product = Self::new([(Monomial::new(), by.clone())], self.denominator.clone());
            for (var, &exponent) in monomial {
                let factor = Self::from(&replace(var)?);
                product = (0..exponent).try_fold(product, |product, _| product.times(&factor))?;
            }
            sum = sum.plus(1, &product);
        }
        Ok(sum)
    }

    /// The sum for `var` from `first` to `last`, which is at least `first`.
    pub fn sum(&self, var: &Var, first: &Linear, last: &Linear) -> Result<Self> {
        self.replace_powers(var, |most| {
            let below = Self::powers(first, most + 1)?;
            let above = Self::powers(&last.clone().shifted(1)?, most + 1)?;
            // Summing (x+1)^(k+1) - x^(k+1) telescopes, and gives the sum of x^k from lower powers.
            let mut sums: Vec<Self> = Vec::new();
            for k in 0..=most {
                let mut sum = above[k + 1].plus(-1, &below[k + 1]);
                for (j, lower) in sums.iter().enumerate() {
                    sum = sum.plus(-num_integer::binomial(BigInt::from(k + 1), j.into()), lower);
                }
                sums.push(Self::new(sum.numerator, sum.denominator * (k + 1)));
            }
            Ok(sums)
        })
    }

    /// The value at a point where it is an integer, as a count is wherever its guards hold.
    pub fn value(&self, point: &[i128]) -> Result<BigInt> {
        let mut sum = BigInt::ZERO;
        for (monomial, by) in &self.numerator {
            let mut product = by.clone();
            for (var, &exponent) in monomial {
                let value = var.value(point)?;
                (0..exponent).for_each(|_| product *= value);
            }
            sum += product;
        }
        Ok(sum / &self.denominator)
    }
}

impl fmt::Display for Polynomial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(0")?;
        for (monomial, by) in &self.numerator {
            let (sign, common) =
                (if by.sign() == Sign::Minus { '-' } else { '+' }, by.gcd(&self.denominator));
            write!(f, " {sign} {}/{}", (by / &common).magnitude(), &self.denominator / &common)?;
            for (var, exponent) in monomial {
                write!(f, " * {var}^{exponent}")?;
            }
        }
        f.write_str(")")
    }
}
