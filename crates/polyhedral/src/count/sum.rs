//! Sums a polynomial over the integer points of a polyhedron, one variable at a time.
//!
//! Equalities are substituted. A variable with several bounds splits the polyhedron by which of
//! them are tightest. A bound with a fraction splits the other variables by their remainders.

use std::collections::BTreeSet;

use num_integer::Integer;

use super::{
    linear::{Linear, Var},
    polynomial::Polynomial,
};
use crate::{
    error::{Error, Result},
    isl::Polyhedron,
};

/// The most pieces that one sum may go through.
const MAX_STEPS: usize = 20_000;

/// A conjunction of affine constraints.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Guard {
    pub zero: BTreeSet<Linear>,
    pub not_negative: BTreeSet<Linear>,
}

impl Guard {
    fn all(&self) -> impl Iterator<Item = &Linear> {
        self.zero.iter().chain(&self.not_negative)
    }

    pub fn add_rows(&mut self, rows: &Polyhedron, vars: &[Var]) {
        self.zero.extend(rows.equalities.iter().map(|row| Linear::from_row(row, vars)));
        self.not_negative.extend(rows.inequalities.iter().map(|row| Linear::from_row(row, vars)));
    }

    pub fn map(&self, mut change: impl FnMut(&Linear) -> Result<Linear>) -> Result<Self> {
        Ok(Self {
            zero: self.zero.iter().map(&mut change).collect::<Result<_>>()?,
            not_negative: self.not_negative.iter().map(change).collect::<Result<_>>()?,
        })
    }

    pub fn holds(&self, point: &[i128]) -> Result<bool> {
        for (rows, may_exceed) in [(&self.zero, false), (&self.not_negative, true)] {
            for row in rows {
                let value = row.value(point)?;
                if value < 0 || (value > 0 && !may_exceed) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Every variable, those inside a floor included.
    pub fn vars<'a>(&'a self, more: impl Iterator<Item = &'a Var>) -> BTreeSet<Var> {
        let mut pending: Vec<&Var> =
            self.all().flat_map(|row| row.terms.keys()).chain(more).collect();
        let mut found = BTreeSet::new();
        while let Some(var) = pending.pop() {
            if let (true, Var::Floor(floor)) = (found.insert(var.clone()), var) {
                pending.extend(floor.0.terms.keys());
            }
        }
        found
    }

    /// Has isl tidy the constraints. `None` means that no point satisfies them.
    fn simplify(&self) -> Result<Option<Self>> {
        let vars: Vec<Var> = self.vars([].into_iter()).into_iter().collect();
        let mut definitions = BTreeSet::new();
        for var in &vars {
            if let Var::Floor(floor) = var {
                definitions.extend(floor.0.define_quotient(floor.1, var)?);
            }
        }
        let rows = Polyhedron {
            equalities: self.zero.iter().map(|row| row.to_row(&vars)).collect(),
            inequalities: self.not_negative.union(&definitions).map(|r| r.to_row(&vars)).collect(),
            quotients: Vec::new(),
        };
        let Some(rows) = rows.simplify(vars.len())? else { return Ok(None) };
        if !rows.quotients.is_empty() {
            return Ok(Some(self.clone()));
        }
        let mut simple = Self::default();
        simple.add_rows(&rows, &vars);
        simple.not_negative.retain(|row| !definitions.contains(row));
        Ok(Some(simple))
    }

    /// Divides out common factors and drops constant rows. `None` means that one of them is false.
    fn normalize(self) -> Option<Self> {
        let mut normal = Self::default();
        for row in self.zero {
            match row.content() {
                0 if row.constant == 0 => {}
                content if content == 0 || row.constant % content != 0 => return None,
                content => drop(normal.zero.insert(row.floor(content))),
            }
        }
        for row in self.not_negative {
            match row.content() {
                0 if row.constant >= 0 => {}
                0 => return None,
                content => drop(normal.not_negative.insert(row.floor(content))),
            }
        }
        Some(normal)
    }
}

/// The sum of `weight` over all values of `summed` that satisfy `guard`.
#[derive(Clone)]
pub struct Sum {
    pub guard: Guard,
    pub weight: Polynomial,
    pub summed: BTreeSet<Var>,
}

impl Sum {
    /// Hands `emit` guarded polynomials without summed variables, which add up to this sum.
    pub fn solve(self, emit: &mut impl FnMut(Guard, Polynomial)) -> Result<()> {
        let mut pending = vec![self];
        for _ in 0..MAX_STEPS {
            let Some(mut sum) = pending.pop() else { return Ok(()) };
            let Some(guard) = sum.guard.normalize() else { continue };
            sum.guard = guard;
            if !sum.has_equality() && sum.easiest().is_none_or(|(cost, _)| cost != (1, 1)) {
                let Some(guard) = sum.guard.simplify()? else { continue };
                sum.guard = guard;
            }
            if sum.has_equality() {
                pending.push(sum.use_equality()?);
            } else if let Some(((residues, _), var)) = sum.easiest() {
                if residues > MAX_STEPS as i128 {
                    break;
                }
                sum.eliminate(&var, &mut pending)?;
            } else {
                emit(sum.guard, sum.weight);
            }
        }
        Err(Error::TooComplex)
    }

    fn has_equality(&self) -> bool {
        self.guard.zero.iter().any(|row| row.summed().next().is_some())
    }

    fn substitute(&self, var: &Var, value: &Linear) -> Result<Self> {
        Ok(Self {
            guard: self.guard.map(|row| row.substitute(var, value))?,
            weight: self.weight.substitute(var, value)?,
            summed: self.summed.clone(),
        })
    }

    /// Removes a variable by an equality, or takes one step of Euclid's algorithm towards that.
    fn use_equality(&self) -> Result<Self> {
        let candidates = self.guard.zero.iter().flat_map(|row| row.summed().map(move |t| (row, t)));
        let (row, (var, by)) = candidates
            .min_by_key(|(row, (_, by))| (by.abs(), row.summed().count()))
            .expect("the caller found an equality");
        let (rest, by) = (row.without(var).times(-by.signum())?, by.abs());
        if rest.summed().all(|(_, other)| other % by == 0) {
            // What is left of the equality says that the division is exact.
            let mut next = self.substitute(var, &rest.floor(by))?;
            next.summed.remove(var);
            return Ok(next);
        }
        let mut sheared = Linear::from(var.clone());
        for (other, coefficient) in rest.summed() {
            sheared = sheared.plus(coefficient / by, &other.clone().into())?;
        }
        self.substitute(var, &sheared)
    }

    fn bounds<'a>(&'a self, var: &'a Var) -> impl Iterator<Item = (&'a Linear, i128)> {
        let rows = self.guard.not_negative.iter();
        rows.map(|row| (row, row.coefficient(var))).filter(|(_, by)| *by != 0)
    }

    /// Finds the modulus by which to split each other variable, so that the bounds of `var` become affine.
    fn moduli<'a>(&'a self, var: &'a Var) -> impl Iterator<Item = (&'a Var, i128)> {
        let modulus = move |other: &Var| {
            self.bounds(var).fold(1i128, |modulus, (row, by)| {
                let needed = by.abs() / by.gcd(&row.coefficient(other));
                (modulus / modulus.gcd(&needed)).saturating_mul(needed)
            })
        };
        self.summed.iter().map(move |other| (other, modulus(other))).filter(|(_, m)| *m > 1)
    }

    /// The variable to sum next, with the numbers of residue classes and of bound pairs it takes.
    fn easiest(&self) -> Option<((i128, usize), Var)> {
        let cost = |var| {
            let residues = self.moduli(var).fold(1i128, |all, (_, m)| all.saturating_mul(m));
            let side = |sign| self.bounds(var).filter(|(_, by)| by.signum() == sign).count();
            (residues, side(1) * side(-1))
        };
        self.summed.iter().rev().map(|var| (cost(var), var.clone())).min_by_key(|(cost, _)| *cost)
    }

    fn eliminate(&self, var: &Var, pending: &mut Vec<Self>) -> Result<()> {
        if let Some((other, modulus)) = self.moduli(var).next() {
            for residue in 0..modulus {
                let value = Linear::from(residue).plus(modulus, &other.clone().into())?;
                pending.push(self.substitute(other, &value)?);
            }
            return Ok(());
        }
        let (mut lower, mut upper) = (Vec::new(), Vec::new());
        for (row, by) in self.bounds(var) {
            let quotient = row.without(var).floor(by.abs());
            if by > 0 { lower.push(quotient.times(-1)?) } else { upper.push(quotient) }
        }
        if lower.is_empty() || upper.is_empty() {
            return Err(Error::Infinite);
        }
        let mut rest = self.clone();
        rest.guard.not_negative.retain(|row| row.coefficient(var) == 0);
        rest.summed.remove(var);
        for (l, first) in lower.iter().enumerate() {
            for (u, last) in upper.iter().enumerate() {
                let mut piece = rest.clone();
                let rows = &mut piece.guard.not_negative;
                rows.insert(last.clone().plus(-1, first)?);
                // Of equal bounds the earliest counts as the tightest, so pieces do not overlap.
                for (k, other) in lower.iter().enumerate() {
                    rows.insert(first.clone().plus(-1, other)?.shifted(-i128::from(k < l))?);
                }
                for (k, other) in upper.iter().enumerate() {
                    rows.insert(other.clone().plus(-1, last)?.shifted(-i128::from(k < u))?);
                }
                piece.weight = self.weight.sum(var, first, last)?;
                pending.push(piece);
            }
        }
        Ok(())
    }
}
