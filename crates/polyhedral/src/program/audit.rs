//! Checks Polly's domains against the branches that they come from.
//!
//! isl can merge two pieces of a set into one that is too large. Polly then has a block under
//! `if (i <= 1 || i % 2 == 0)` run at every `i`. Right domains satisfy a simple equation: a block
//! runs exactly where the edges into it are taken.

use passwright::ir::*;
use rustc_hash::FxHashMap;

use crate::{
    copy::{Flow, Id, InspectValue},
    error::Result,
    isl::{Map, Set, variables},
    polly::{Polly, Region},
};

const MAX_DEPTH: usize = 12;

/// When an edge is taken.
#[derive(Clone)]
pub enum Condition {
    Always,
    /// Two affine functions, and a constraint on their values `l` and `r`.
    Compare([String; 2], String),
    Not(Box<Condition>),
    All(Vec<Condition>),
}

impl Condition {
    fn not(self) -> Self {
        Self::Not(Box::new(self))
    }

    fn any(conditions: impl IntoIterator<Item = Self>) -> Self {
        Self::All(conditions.into_iter().map(Self::not).collect()).not()
    }

    fn within(&self, domain: &Set, model: &Set) -> Result<Set> {
        match self {
            Self::Always => Ok(domain.clone()),
            Self::Not(inner) => domain.subtract(&inner.within(domain, model)?),
            Self::All(parts) => {
                parts.iter().try_fold(domain.clone(), |rest, it| it.within(&rest, model))
            }
            Self::Compare([left, right], constraint) => {
                let (left, right) =
                    (Map::from_function(left, model)?, Map::from_function(right, model)?);
                let holds = format!("{{ [l, r] : {constraint} }}").parse()?;
                left.flat_range_product(&right)?
                    .intersect_range(&holds)?
                    .domain()?
                    .intersect(domain)
            }
        }
    }
}

/// This reads the terminator of a block that is a statement of its own.
pub struct Terminator<'p, 'ir> {
    pub polly: &'p Polly<'p, 'ir>,
    pub region: Region<'p, 'ir>,
    pub block: Block<'ir>,
}

impl<'ir> Terminator<'_, 'ir> {
    /// Each successor, with its condition if that can be stated.
    pub fn edges(&self) -> Vec<(Block<'ir>, Option<Condition>)> {
        let last = self.block.terminator().expect("the function is valid");
        let successors = last.successors();
        let conditions = match (successors.len(), last.as_switch()) {
            (0, _) => None,
            (1, _) => Some(vec![Condition::Always]),
            (_, Some(switch)) => {
                let case = |(value, _): (Constant<'ir>, _)| {
                    self.compare(IntPredicate::Eq, switch.condition(), *value)
                };
                let cases: Option<Vec<Condition>> = switch.cases().into_iter().map(case).collect();
                cases.map(|cases| [vec![Condition::any(cases.clone()).not()], cases].concat())
            }
            _ => self.condition(last.input(0), MAX_DEPTH).map(|it| vec![it.clone(), it.not()]),
        };
        let condition = |at: usize| conditions.as_ref()?.get(at).cloned();
        successors.into_iter().enumerate().map(|(at, to)| (to, condition(at))).collect()
    }

    fn condition(&self, value: Value<'ir>, depth: usize) -> Option<Condition> {
        let part = |at| self.condition(value.input(at), depth.checked_sub(1)?);
        let inst = value.as_inst()?;
        match inst.opcode() {
            Opcode::And => Some(Condition::All(vec![part(0)?, part(1)?])),
            Opcode::Or => Some(Condition::any([part(0)?, part(1)?])),
            _ => self.compare(inst.as_compare()?.int_predicate()?, inst.input(0), inst.input(1)),
        }
    }

    fn compare(
        &self,
        predicate: IntPredicate,
        left: Value<'ir>,
        right: Value<'ir>,
    ) -> Option<Condition> {
        use IntPredicate::*;
        let (left, base) = self.polly.expr(left, self.block)?;
        let (right, _) = self.polly.expr(right, self.block).filter(|it| it.1 == base)?;
        let (operator, is_unsigned) = match predicate {
            Eq => ("=", false),
            Ne => ("!=", false),
            Slt | Ult => ("<", predicate == Ult),
            Sle | Ule => ("<=", predicate == Ule),
            Sgt | Ugt => (">", predicate == Ugt),
            Sge | Uge => (">=", predicate == Uge),
        };
        // Between a negative number and one that is not, the unsigned order is the reverse.
        let constraint = match is_unsigned && base.is_none() {
            true => format!(
                "(l {operator} r and ((l >= 0 and r >= 0) or (l < 0 and r < 0))) or \
                 (r {operator} l and (l < 0 <= r or r < 0 <= l))"
            ),
            false => format!("l {operator} r"),
        };
        let function = |expr| self.region.affine(expr, self.block).map(|[function, _]| function);
        Some(Condition::Compare([function(left)?, function(right)?], constraint))
    }
}

/// The statements of one nest, each by its entry block.
pub struct Audit<'a> {
    pub flow: &'a Flow,
    pub model: &'a Set,
    pub entry: Id,
    pub exit: Id,
    pub domains: &'a FxHashMap<Id, Set>,
    pub edges: &'a [(Id, Id, Option<Condition>)],
}

impl Audit<'_> {
    /// The parameter values at which some domain is wrong.
    pub fn mistakes(&self) -> Result<Set> {
        let count = self.model.parameters()?.len();
        let everything: Set = format!("{{ [{}] }}", variables("p", 0..count)).parse()?;
        let mut mistakes = everything.complement()?;
        let mut note = |points: Set| -> Result<()> {
            if !points.is_empty()? {
                mistakes = mistakes.union(&points.project_out(count, points.dims() - count)?)?;
            }
            Ok(())
        };
        let mut expected = FxHashMap::default();
        if let Some(domain) = self.domains.get(&self.entry) {
            expected.insert(self.entry, Some(cross(&everything, domain.dims(), false)?));
        }
        for (from, to, condition) in self.edges.iter().filter(|edge| edge.1 != self.exit) {
            let taken = condition.as_ref().map(|it| it.within(&self.domains[from], self.model));
            let taken = taken.transpose()?;
            let Some(domain) = self.domains.get(to) else {
                taken.map(&mut note).transpose()?;
                continue;
            };
            let is_back = self.flow.dominates(*to, *from);
            let arrives = taken.map(|taken| cross(&taken, domain.dims(), is_back)).transpose()?;
            let all = match expected.remove(to) {
                Some(earlier) => {
                    earlier.zip(arrives).map(|(a, b): (Set, _)| a.union(&b)).transpose()?
                }
                None => arrives,
            };
            expected.insert(*to, all);
        }
        for (block, expected) in expected {
            if let Some(expected) = expected {
                note(expected.subtract(&self.domains[&block])?)?;
                note(self.domains[&block].subtract(&expected)?)?;
            }
        }
        Ok(mistakes)
    }
}

/// Takes points along an edge: out of loops, into one, or on to the next iteration.
fn cross(points: &Set, dims: usize, is_back: bool) -> Result<Set> {
    let coordinate = |at: usize| match at {
        _ if at >= points.dims() => "0".into(),
        _ if is_back && at + 1 == dims => format!("i{at} + 1"),
        _ => format!("i{at}"),
    };
    if dims == points.dims() && !is_back {
        return Ok(points.clone());
    }
    let (from, to) = (variables("i", 0..points.dims()), Vec::from_iter((0..dims).map(coordinate)));
    points.apply(&format!("{{ [{from}] -> [{}] }}", to.join(", ")).parse()?)
}
