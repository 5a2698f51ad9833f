//! Bounds each integer: a sparse dataflow problem with edge conditions, widening and narrowing.
//!
//! ```text
//! cargo build --example ranges
//! opt -load-pass-plugin=target/debug/examples/libranges.so -passes='mem2reg,print<ranges>' \
//!   -disable-output input.ll
//! ```
//!
//! The pass `store-ranges` keeps the bounds as facts.

use passwright::{dataflow::*, prelude::*};
use serde::{Deserialize, Serialize};

/// The least and the greatest signed value. With `low > high`, no value is possible.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Range {
    low: i64,
    high: i64,
}

impl Fact for Range {
    const NAME: &str = "range";
    const KIND: Kind = Kind::Claim;
}

impl Default for Range {
    fn default() -> Self {
        Self { low: i64::MAX, high: i64::MIN }
    }
}

impl Lattice for Range {
    fn join(&mut self, other: &Self) -> bool {
        let both = Self { low: self.low.min(other.low), high: self.high.max(other.high) };
        std::mem::replace(self, both) != both
    }

    /// A bound that has moved goes all the way, so that a loop is not followed step by step.
    fn widen(&mut self, other: &Self) -> bool {
        let low = if other.low < self.low { i64::MIN } else { other.low };
        let high = if other.high > self.high { i64::MAX } else { other.high };
        self.join(&if self.low > self.high { *other } else { Self { low, high } })
    }
}

impl Range {
    /// All values of a type. Nothing is known of one that is no integer of up to 64 bits.
    fn all(ty: Type<'_>) -> Self {
        let unused = 64 - ty.int_bits().unwrap_or(64).min(64);
        Self { low: i64::MIN >> unused, high: i64::MAX >> unused }
    }

    fn within(self, low: i64, high: i64) -> Self {
        let both = Self { low: self.low.max(low), high: self.high.min(high) };
        if both.low > both.high { Self::default() } else { both }
    }
}

fn is_small_int(value: Value<'_>) -> bool {
    value.ty().int_bits().is_some_and(|bits| bits <= 64)
}

#[derive(Default)]
struct Ranges;

impl<'ir> SparseProblem<'ir> for Ranges {
    type State = Range;
    type Memory = ();
    const NARROWING: u32 = 2;

    fn initial(&self, value: Value<'ir>) -> Range {
        let exact = value.as_int().filter(|_| is_small_int(value)).map(|int| int as i64);
        exact.map_or(Range::all(value.ty()), |int| Range { low: int, high: int })
    }

    fn transfer(&self, inst: Inst<'ir>, inputs: &Inputs<'_, 'ir, Self>) -> Range {
        let all = Range::all(inst.ty());
        let known = inst.operands().take_while(|&each| is_small_int(each) && is_small_int(*inst));
        let operands: Vec<Range> = known.map(|operand| inputs.of(operand)).collect();
        if operands.iter().any(|range| range.low > range.high) {
            return Range::default();
        }
        let wide: Vec<[i128; 2]> = operands.iter().map(|r| [r.low.into(), r.high.into()]).collect();
        let corners: Vec<i128> = match (inst.opcode(), &wide[..]) {
            (Opcode::Add, &[[a, b], [c, d]]) => vec![a + c, b + d],
            (Opcode::Sub, &[[a, b], [c, d]]) => vec![a - d, b - c],
            (Opcode::Mul, &[[a, b], [c, d]]) => vec![a * c, a * d, b * c, b * d],
            (Opcode::And, &[_, [(0..), mask]]) => vec![0, mask],
            (Opcode::URem, &[_, [(0..), divisor]]) => vec![0, divisor - 1],
            (Opcode::SExt | Opcode::Trunc, &[ends]) | (Opcode::ZExt, &[ends @ [(0..), _]]) => {
                ends.into()
            }
            (Opcode::Select, &[_, a, b]) => [a, b].concat(),
            _ => return all,
        };
        // A result that may not fit wraps around and can be anything, unless `nsw` rules that out.
        let fit = |&end: &i128| {
            let nearest = end.clamp(all.low.into(), all.high.into());
            (nearest == end || inst.has_flag(Flag::NoSignedWrap)).then_some(nearest as i64)
        };
        let ends = corners.iter().min().and_then(fit).zip(corners.iter().max().and_then(fit));
        ends.map_or(all, |(low, high)| Range { low, high })
    }

    fn refine(
        &self,
        edge: Edge<'ir>,
        value: Value<'ir>,
        range: &mut Range,
        inputs: &Inputs<'_, 'ir, Self>,
    ) {
        let Some((holds, other)) = edge.comparison(value).filter(|_| is_small_int(value)) else {
            return;
        };
        let (all, Range { low, high }) = (Range::all(value.ty()), inputs.of(other));
        *range = match holds {
            IntPredicate::Eq => range.within(low, high),
            IntPredicate::Slt => range.within(all.low, high.min(all.high).saturating_sub(1)),
            IntPredicate::Sle => range.within(all.low, high),
            IntPredicate::Sgt => range.within(low.max(all.low).saturating_add(1), all.high),
            IntPredicate::Sge => range.within(low, all.high),
            IntPredicate::Ult if low >= 0 => range.within(0, high.saturating_sub(1)),
            IntPredicate::Ule if low >= 0 => range.within(0, high),
            _ => *range,
        };
    }

    fn is_feasible(&self, edge: Edge<'ir>, inputs: &Inputs<'_, 'ir, Self>) -> bool {
        let compare = edge.decider().and_then(|test| test.as_inst()?.as_compare());
        compare.is_none_or(|compare| {
            let mut range = inputs.of(compare.left());
            self.refine(edge, compare.left(), &mut range, inputs);
            range.low <= range.high
        })
    }

    fn describe(&self, range: &Range) -> String {
        format!("{} to {}", range.low, range.high)
    }
}

fn store(f: &mut FunctionCx<'_>) -> anyhow::Result<()> {
    let ranges = f.get::<Sparse<Ranges>>()?;
    let facts = ranges.facts(f.function(), |inst, &range| is_small_int(*inst).then_some(range));
    Ok(f.set_facts(facts)?)
}

passwright::plugin!("ranges", |r| {
    r.fact::<Range>();
    r.analysis::<Sparse<Ranges>>("ranges");
    r.function_pass("store-ranges", || store);
});
