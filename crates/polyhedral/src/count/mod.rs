//! Counts the points of sets symbolically, in a time that does not depend on their number.

mod linear;
mod polynomial;
mod sum;

use std::{
    collections::{BTreeMap, BTreeSet, btree_map::Entry},
    fmt,
};

use linear::{Linear, Var};
use num_bigint::BigInt;
use polynomial::Polynomial;
use sum::{Guard, Sum};

use crate::{
    error::{Error, Result},
    isl::{self, Map, Set},
};

const MAX_TERMS: usize = 20_000;
/// Adding more terms than this into disjoint pieces takes isl long, and helps no reader.
const MAX_TERMS_TO_MERGE: usize = 16;

/// A number of points, as a function of the parameters and of a tuple such as an array element.
///
/// It prints as a piecewise quasi-polynomial in isl's notation, or as a sum of several.
#[derive(Clone, Debug)]
pub struct Count {
    dims: usize,
    /// The count is the sum of the polynomials whose guards hold.
    terms: BTreeMap<Guard, Polynomial>,
    /// Counts that follow no formula, and add to the terms.
    listed: BTreeMap<Vec<i128>, u64>,
}

impl Set {
    /// The number of points, as a function of the parameters.
    pub fn count(&self) -> Result<Count> {
        Count::one().through(&self.to_unit()?)
    }
}

impl Map {
    /// Counts, for each output, the inputs that map to it.
    pub fn count_per_output(&self) -> Result<Count> {
        Count::one().through(self)
    }
}

impl Count {
    pub(crate) fn zero(dims: usize) -> Self {
        Self::listed(dims, BTreeMap::new())
    }

    pub(crate) fn one() -> Self {
        Self::number(1.into())
    }

    pub(crate) fn number(number: BigInt) -> Self {
        let mut count = Self::zero(0);
        count.insert(Guard::default(), Polynomial::constant(number));
        count
    }

    pub(crate) fn listed(dims: usize, listed: BTreeMap<Vec<i128>, u64>) -> Self {
        Self { dims, terms: BTreeMap::new(), listed }
    }

    /// The tuples and their counts, if this count is a list rather than a formula.
    pub fn list(&self) -> Option<&BTreeMap<Vec<i128>, u64>> {
        Some(&self.listed).filter(|listed| self.terms.is_empty() && !listed.is_empty())
    }

    pub(crate) fn times(&self, factor: &BigInt) -> Self {
        let scaled = |(guard, weight): (Guard, Polynomial)| {
            (guard, Polynomial::constant(0).plus(factor.clone(), &weight))
        };
        Self { terms: self.all_terms().map(scaled).collect(), ..Self::zero(self.dims) }
    }

    /// The count that has at each tuple plus `by` what this one has at the tuple.
    pub(crate) fn shifted(&self, by: &[i128]) -> Result<Self> {
        fn shift(var: &Var, by: &[i128]) -> Result<Linear> {
            match var {
                Var::Dim(at) => Linear::from(var.clone()).shifted(-by[*at]),
                Var::Floor(floor) => Ok(floor.0.map(&mut |var| shift(var, by))?.floor(floor.1)),
                _ => Ok(var.clone().into()),
            }
        }
        let (mut shifted, mut shift) = (Self::zero(self.dims), |var: &Var| shift(var, by));
        for (guard, weight) in self.all_terms() {
            shifted.insert(guard.map(|row| row.map(&mut shift))?, weight.map(&mut shift)?);
        }
        Ok(shifted)
    }

    /// The terms, with one for each listed tuple.
    fn all_terms(&self) -> impl Iterator<Item = (Guard, Polynomial)> {
        let term = |(point, &count): (&Vec<i128>, &u64)| {
            let row =
                |(at, &index): (usize, &i128)| Linear { constant: -index, ..Var::Dim(at).into() };
            let zero = point.iter().enumerate().map(row).collect();
            (Guard { zero, ..Guard::default() }, Polynomial::constant(count))
        };
        self.terms.clone().into_iter().chain(self.listed.iter().map(term))
    }

    /// The length of the tuples at which this count is taken.
    pub fn dims(&self) -> usize {
        self.dims
    }

    /// A measure of what it costs to work with this count. Floors cost the most.
    pub(crate) fn size(&self) -> usize {
        let is_floor = |var: &&Var| matches!(var, Var::Floor(_));
        let floors = self
            .terms
            .iter()
            .map(|(guard, weight)| guard.vars(weight.vars()).iter().filter(is_floor).count());
        floors.map(|floors| (floors + 1).pow(2)).sum()
    }

    /// The parameters on which the count depends.
    pub fn parameters(&self) -> BTreeSet<String> {
        let vars = self.terms.iter().flat_map(|(guard, weight)| guard.vars(weight.vars()));
        vars.filter(|var| matches!(var, Var::Param(_))).map(|var| var.to_string()).collect()
    }

    /// The count at `point`. It fails if a parameter is still unknown.
    pub fn at(&self, point: &[i128]) -> Result<BigInt> {
        self.expect_dims(point.len())?;
        let mut sum = BigInt::from(self.listed.get(point).copied().unwrap_or(0));
        for (guard, weight) in &self.terms {
            if guard.holds(point)? {
                sum += weight.value(point)?;
            }
        }
        Ok(sum)
    }

    /// Gives the parameter `name` a value.
    pub fn with(&self, name: &str, value: i128) -> Result<Self> {
        fn fix(var: &Var, name: &str, value: i128) -> Result<Linear> {
            Ok(match var {
                Var::Param(param) if **param == *name => value.into(),
                Var::Floor(floor) => floor.0.map(&mut |var| fix(var, name, value))?.floor(floor.1),
                _ => var.clone().into(),
            })
        }
        let mut fixed = Self::listed(self.dims, self.listed.clone());
        let mut fix = |var: &Var| fix(var, name, value);
        for (guard, weight) in &self.terms {
            let (guard, weight) = (guard.map(|row| row.map(&mut fix))?, weight.map(&mut fix)?);
            Sum { guard, weight, summed: BTreeSet::new() }.solve(&mut |g, w| fixed.insert(g, w))?;
        }
        Ok(fixed)
    }

    /// Adds another count over the same tuples.
    pub fn add(&mut self, other: &Self) -> Result<()> {
        self.expect_dims(other.dims)?;
        other.all_terms().for_each(|(guard, weight)| self.insert(guard, weight));
        Ok(())
    }

    /// For each output of `map`, sums this count over the inputs that map to it.
    ///
    /// The count is taken at the leading dimensions of an input, which may have more.
    pub fn through(&self, map: &Map) -> Result<Self> {
        let (inputs, outputs) = map.dims();
        self.expect_dims(inputs.min(self.dims))?;
        let pairs = map.wrap()?;
        let params = pairs.parameters()?.into_iter().map(|name| Var::Param(name.into()));
        let columns: Vec<Var> =
            params.chain((0..inputs).map(Var::Summed)).chain((0..outputs).map(Var::Dim)).collect();
        let mut result = Self::zero(outputs);
        for piece in pairs.disjoint_pieces()? {
            // A quotient has one value at each point, so summing over it too changes nothing.
            let own = inputs + piece.quotients.len();
            let quotients: Vec<Var> = (inputs..own).map(Var::Summed).collect();
            let vars = [&columns[..], &quotients].concat();
            let mut rows = Guard::default();
            rows.add_rows(&piece, &vars);
            for ((row, divisor), var) in piece.quotients.iter().zip(&quotients) {
                rows.not_negative
                    .extend(Linear::from_row(row, &vars).define_quotient(*divisor, var)?);
            }
            for (guard, weight) in self.all_terms() {
                let mut opened = Opened { next: own, floors: BTreeMap::new(), rows: rows.clone() };
                let mut open = |var: &Var| opened.var(var);
                let (mut guard, weight) =
                    (guard.map(|r| r.map(&mut open))?, weight.map(&mut open)?);
                guard.zero.extend(opened.rows.zero);
                guard.not_negative.extend(opened.rows.not_negative);
                let summed = (0..opened.next).map(Var::Summed).collect();
                Sum { guard, weight, summed }.solve(&mut |g, w| result.insert(g, w))?;
                if result.terms.len() > MAX_TERMS {
                    return Err(Error::TooComplex);
                }
            }
        }
        Ok(result)
    }

    fn insert(&mut self, guard: Guard, weight: Polynomial) {
        match self.terms.entry(guard) {
            Entry::Occupied(mut term) => *term.get_mut() = term.get().plus(1, &weight),
            Entry::Vacant(_) if weight.is_zero() => {}
            Entry::Vacant(term) => drop(term.insert(weight)),
        }
    }

    fn expect_dims(&self, found: usize) -> Result<()> {
        let expected = self.dims;
        if found == expected { Ok(()) } else { Err(Error::Dimensions { expected, found }) }
    }
}

/// Turns the dimensions of a finished count, and the floors around them, into summed variables.
struct Opened {
    next: usize,
    floors: BTreeMap<Var, Var>,
    rows: Guard,
}

impl Opened {
    fn var(&mut self, var: &Var) -> Result<Linear> {
        let floor = match var {
            Var::Dim(at) => return Ok(Var::Summed(*at).into()),
            Var::Floor(floor) => floor,
            _ => return Ok(var.clone().into()),
        };
        if let Some(known) = self.floors.get(var) {
            return Ok(known.clone().into());
        }
        let dividend = floor.0.map(&mut |var| self.var(var))?;
        if dividend.summed().next().is_none() {
            return Ok(var.clone().into());
        }
        let quotient = Var::Summed(self.next);
        self.next += 1;
        self.rows.not_negative.extend(dividend.define_quotient(floor.1, &quotient)?);
        self.floors.insert(var.clone(), quotient.clone());
        Ok(quotient.into())
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let params = Vec::from_iter(self.parameters()).join(", ");
        let tuple = match self.dims {
            0 => String::new(),
            dims => format!("[{}] -> ", isl::variables("i", 0..dims)),
        };
        let term = |(guard, weight): (Guard, Polynomial)| {
            let zero = guard.zero.iter().map(|row| format!(" and {row} = 0"));
            let rest = guard.not_negative.iter().map(|row| format!(" and {row} >= 0"));
            format!(
                "[{params}] -> {{ {tuple}{weight} : true{} }}",
                String::from_iter(zero.chain(rest))
            )
        };
        let terms: Vec<String> = self.all_terms().map(term).collect();
        let merge = |terms: &[String]| {
            let zero = format!("[{params}] -> {{ {tuple}0 }}");
            isl::add_quasi_polynomials(&zero, terms).unwrap_or_else(|_| terms.join(" + "))
        };
        match terms.len() {
            0..=MAX_TERMS_TO_MERGE => f.pad(&merge(&terms)),
            _ => f.pad(&Vec::from_iter(terms.chunks(1).map(merge)).join(" + ")),
        }
    }
}
