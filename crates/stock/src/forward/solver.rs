//! Shows that linear inequalities have no integer solution.
//!
//! LLVM's `ConstraintSystem` cannot serve: wrapping needs the coefficient 2^64, and case splits.
//!
//! A refutation uses three steps, each of which keeps every integer solution: adding positive
//! multiples of two inequalities, rounding one, and splitting into cases that cover everything.
//! Trial solutions only choose the next split.

use super::linear::{Linear, Variable, gcd};

/// Elimination stops adding inequalities beyond this many, which can only lose proofs.
const MAX_ROWS: usize = 256;

/// Says that the expression is at least zero.
pub type Inequality = Linear;

/// Inequalities that all hold, and choices of which one alternative each holds.
#[derive(Default)]
pub struct System {
    variables: usize,
    rows: Vec<Inequality>,
    choices: Vec<Vec<Vec<Inequality>>>,
}

enum Trial {
    Impossible,
    Solution(Vec<i128>),
    /// The variable would have to lie strictly between this number and the next.
    Gap(Variable, i128),
    GaveUp,
}

impl System {
    pub fn variable(&mut self) -> Variable {
        self.variables += 1;
        self.variables - 1
    }

    pub fn require(&mut self, row: Inequality) {
        self.rows.push(row.tightened());
    }

    pub fn require_one_of(&mut self, alternatives: Vec<Vec<Inequality>>) {
        self.choices.push(alternatives);
    }

    /// True only if no integers satisfy the system. Each row that is derived costs one `fuel`.
    ///
    /// `likely_zero` is tried as zero first. With that term gone, rounding sees the common divisor
    /// of the others.
    pub fn is_impossible(&self, likely_zero: &Linear, fuel: &mut usize) -> bool {
        let Some(negated) = likely_zero.times(-1) else { return false };
        let (Some(above), Some(below)) = (likely_zero.offset(-1), negated.offset(-1)) else {
            return false;
        };
        let cases = vec![vec![likely_zero.clone(), negated], vec![above], vec![below]];
        self.refute_each(cases, &self.rows, 0, fuel)
    }

    fn refute_each(
        &self,
        cases: Vec<Vec<Inequality>>,
        rows: &[Inequality],
        depth: usize,
        fuel: &mut usize,
    ) -> bool {
        cases.into_iter().all(|case| {
            let rows = rows.iter().cloned().chain(case.into_iter().map(Linear::tightened));
            self.refute(&rows.collect::<Vec<_>>(), depth + 1, fuel)
        })
    }

    fn refute(&self, rows: &[Inequality], depth: usize, fuel: &mut usize) -> bool {
        const MAX_DEPTH: usize = 48;
        if depth > MAX_DEPTH {
            return false;
        }
        let cases = match self.try_to_solve(rows.to_vec(), fuel) {
            Trial::Impossible => return true,
            Trial::GaveUp => return false,
            Trial::Gap(variable, below) => vec![
                vec![Linear { terms: vec![(variable, -1)], constant: below }],
                vec![Linear { terms: vec![(variable, 1)], constant: -below - 1 }],
            ],
            Trial::Solution(values) => {
                let holds = |row: &Inequality| row.evaluate(&values).is_none_or(|sum| sum >= 0);
                let mut choices = self.choices.iter();
                match choices.find(|choice| !choice.iter().any(|case| case.iter().all(holds))) {
                    Some(choice) => choice.clone(),
                    None => return false,
                }
            }
        };
        self.refute_each(cases, rows, depth, fuel)
    }

    /// Fourier–Motzkin elimination, then back-substitution.
    fn try_to_solve(&self, mut rows: Vec<Inequality>, fuel: &mut usize) -> Trial {
        let mut eliminated: Vec<(Variable, Vec<Inequality>)> = Vec::new();
        loop {
            if rows.iter().any(|row| row.terms.is_empty() && row.constant < 0) {
                return Trial::Impossible;
            }
            // Of rows that differ only in the constant, the first is the strongest.
            rows.sort_unstable();
            rows.dedup_by(|later, earlier| later.terms == earlier.terms);
            if let Some((variable, lower, upper)) = pinned(&rows) {
                // `lower` is zero, so any multiple of it may be added.
                let without = |row: &Linear| row.combine(1, &lower, -row.coefficient(variable));
                rows = rows.iter().filter_map(without).map(Linear::tightened).collect();
                eliminated.push((variable, vec![lower, upper]));
                continue;
            }
            let Some(variable) = self.cheapest_variable(&rows) else { break };
            let bounds: Vec<Inequality>;
            (bounds, rows) = rows.into_iter().partition(|row| row.coefficient(variable) != 0);
            for lower in bounds.iter().filter(|row| row.coefficient(variable) > 0) {
                for upper in bounds.iter().filter(|row| row.coefficient(variable) < 0) {
                    if *fuel == 0 {
                        return Trial::GaveUp;
                    }
                    *fuel -= 1;
                    let (a, b) = (lower.coefficient(variable), -upper.coefficient(variable));
                    let common = gcd(a, b);
                    let sum = lower.combine(b / common, upper, a / common);
                    let fits = |row: &Linear| rows.len() < MAX_ROWS || row.terms.len() < 2;
                    rows.extend(sum.filter(fits).map(Linear::tightened));
                }
            }
            eliminated.push((variable, bounds));
        }
        self.substitute(&eliminated).unwrap_or(Trial::GaveUp)
    }

    /// The variable whose elimination adds the fewest rows. One with unit coefficients in all its
    /// lower or all its upper bounds comes first, since eliminating it adds no integer solution.
    fn cheapest_variable(&self, rows: &[Inequality]) -> Option<Variable> {
        #[derive(Clone, Copy, Default)]
        struct Bounds {
            count: isize,
            scaled: bool,
        }
        let mut all = vec![[Bounds::default(); 2]; self.variables];
        for &(variable, coefficient) in rows.iter().flat_map(|row| &row.terms) {
            let bounds = &mut all[variable][usize::from(coefficient < 0)];
            bounds.count += 1;
            bounds.scaled |= coefficient.abs() > 1;
        }
        let used = (0..self.variables).filter(|&at| all[at].iter().any(|bounds| bounds.count > 0));
        used.min_by_key(|&at| {
            let [lower, upper] = all[at];
            (lower.scaled && upper.scaled, lower.count * upper.count - lower.count - upper.count)
        })
    }

    fn substitute(&self, eliminated: &[(Variable, Vec<Inequality>)]) -> Option<Trial> {
        let mut values = vec![0; self.variables];
        for (variable, bounds) in eliminated.iter().rev() {
            let (mut least, mut most) = (i128::MIN, i128::MAX);
            for row in bounds {
                let (rest, coefficient) = (row.evaluate(&values)?, row.coefficient(*variable));
                if coefficient > 0 {
                    least = least.max(-rest.div_euclid(coefficient));
                } else {
                    most = most.min(rest.div_euclid(-coefficient));
                }
            }
            if least > most {
                return Some(Trial::Gap(*variable, most));
            }
            values[*variable] = 0.clamp(least, most);
        }
        Some(Trial::Solution(values))
    }
}

/// A variable that two rows confine to one value, with those rows.
fn pinned(rows: &[Inequality]) -> Option<(Variable, Inequality, Inequality)> {
    rows.iter().find_map(|lower| {
        let [(variable, 1)] = lower.terms[..] else { return None };
        let mut others = rows.iter();
        let upper =
            others.find(|row| row.terms == [(variable, -1)] && row.constant == -lower.constant)?;
        Some((variable, lower.clone(), upper.clone()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random_row(random: &mut fastrand::Rng) -> Inequality {
        let terms = (0..3).map(|variable| (variable, random.i128(-4..=4)));
        let terms = terms.filter(|term| term.1 != 0).collect();
        Linear { terms, constant: random.i128(-9..=9) }
    }

    #[test]
    fn agrees_with_trying_every_point() {
        let (mut impossible, mut refuted) = (0, 0);
        for seed in 0..3000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let rows: Vec<_> = (0..4).map(|_| random_row(&mut random)).collect();
            let choice: Vec<_> = (0..2).map(|_| vec![random_row(&mut random)]).collect();
            let mut system = System::default();
            for sign in [[1, -1]; 3] {
                let variable = system.variable();
                for sign in sign {
                    system.require(Linear { terms: vec![(variable, sign)], constant: 4 });
                }
            }
            rows.iter().for_each(|row| system.require(row.clone()));
            system.require_one_of(choice.clone());

            let solvable = (0..9 * 9 * 9).any(|n| {
                let point = [n % 9 - 4, n / 9 % 9 - 4, n / 81 - 4];
                let holds = |row: &Inequality| row.evaluate(&point).unwrap() >= 0;
                rows.iter().all(holds) && choice.iter().any(|case| holds(&case[0]))
            });
            let answer = system.is_impossible(&Linear::variable(0), &mut 100_000);
            assert!(!(answer && solvable), "seed {seed} has a solution");
            impossible += usize::from(!solvable);
            refuted += usize::from(answer);
        }
        assert!(impossible > 300 && refuted * 100 >= impossible * 99, "{refuted} of {impossible}");
    }

    #[test]
    fn proves_nothing_without_fuel() {
        let mut system = System::default();
        let x = Linear::variable(system.variable());
        system.require(x.offset(-1).unwrap());
        system.require(x.times(-1).unwrap());
        assert!(system.is_impossible(&Linear::default(), &mut 1));
        assert!(!system.is_impossible(&Linear::default(), &mut 0));
    }
}
