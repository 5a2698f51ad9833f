//! Bounds a loop whose counter rises by uneven steps, for which ScalarEvolution has no closed form.
//!
//! Jump threading makes such loops of ordinary ones. If the counter rises with each back edge, and no
//! back edge is taken once it has passed a constant, then each of its values takes at most one.

use std::ops::RangeInclusive;

use passwright::prelude::*;
use rustc_hash::FxHashSet;

/// A phi in the header of a loop, read as a signed or an unsigned number.
struct Counter<'a, 'ir> {
    phi: Phi<'ir>,
    of: Loop<'ir>,
    is_signed: bool,
    loops: LoopInfo<'a, 'ir>,
    values: LazyValueInfo<'a, 'ir>,
}

pub(crate) fn most_back_edges<'ir>(
    of: Loop<'ir>,
    loops: LoopInfo<'_, 'ir>,
    values: LazyValueInfo<'_, 'ir>,
) -> Option<u64> {
    let both = |phi: Phi<'ir>| {
        [false, true].map(|is_signed| Counter { phi, of, is_signed, loops, values })
    };
    of.header().phis().into_iter().flat_map(both).filter_map(|it| it.most_back_edges()).min()
}

impl<'ir> Counter<'_, 'ir> {
    fn most_back_edges(&self) -> Option<u64> {
        let (latches, entries): (Vec<_>, Vec<_>) =
            self.phi.incoming().into_iter().partition(|it| self.loops.contains(self.of, it.1));
        let (mut first, mut last) = (i128::MAX, i128::MIN);
        for (next, latch) in latches {
            self.is_at_most(next, true).then_some(())?;
            last = last.max(self.largest_at(latch)?);
        }
        for (start, from) in entries {
            let range = self.values.range_on_edge(start, from, self.of.header());
            first = first.min(*self.numbers(range)?.start());
        }
        last.checked_sub(first)?.checked_add(1)?.try_into().ok()
    }

    fn numbers(&self, range: Option<IntRange>) -> Option<RangeInclusive<i128>> {
        if self.is_signed {
            return range?.signed();
        }
        let (low, high) = range?.unsigned()?.into_inner();
        Some(low.try_into().ok()?..=high.try_into().ok()?)
    }

    /// Whether it never exceeds a value of the same iteration, or is always below it.
    fn is_at_most(&self, value: Value<'ir>, is_strict: bool) -> bool {
        let mut seen: FxHashSet<(Value<'ir>, bool)> = FxHashSet::default();
        let mut work: Vec<(Value<'ir>, bool)> = vec![(value, is_strict)];
        let no_wrap = if self.is_signed { Flag::NoSignedWrap } else { Flag::NoUnsignedWrap };
        while let Some((value, is_strict)) = work.pop() {
            if !seen.insert((value, is_strict)) || (value == (*self.phi).into() && !is_strict) {
                continue;
            }
            let is_inside = |inst: &Inst<'ir>| self.loops.contains(self.of, inst.block());
            let Some(inst) = value.as_inst().filter(is_inside) else { return false };
            match inst.opcode() {
                Opcode::Phi if inst.block() != self.of.header() => {
                    work.extend(inst.operands().map(|it| (it, is_strict)))
                }
                Opcode::Select => work.extend(inst.operands().skip(1).map(|it| (it, is_strict))),
                Opcode::Add if inst.has_flag(no_wrap) => {
                    let mut sides: Vec<Value<'ir>> = inst.operands().collect();
                    sides.sort_by_key(|&side| !self.is_based_on_it(side, 4));
                    let steps = self.numbers(self.values.range(sides[1], inst));
                    let Some(least @ 0..) = steps.map(|it| *it.start()) else { return false };
                    work.push((sides[0], is_strict && least == 0))
                }
                _ => return false,
            }
        }
        true
    }

    /// This only picks the side of a sum to follow, and proves nothing.
    fn is_based_on_it(&self, value: Value<'ir>, depth: u32) -> bool {
        let passes_on = |inst: &Inst<'ir>| {
            depth > 0 && matches!(inst.opcode(), Opcode::Add | Opcode::Phi | Opcode::Select)
        };
        let mut sources = value.as_inst().filter(passes_on).into_iter().flat_map(Inst::operands);
        value == (*self.phi).into() || sources.any(|it| self.is_based_on_it(it, depth - 1))
    }

    /// Its largest value in an iteration that goes back from this latch.
    fn largest_at(&self, latch: Block<'ir>) -> Option<i128> {
        let end = latch.terminator()?;
        let largest = |range: Option<IntRange>| Some(*self.numbers(range)?.end());
        // A sum that wraps is poison, which has every range. Only a branch on it rules that out.
        let limit = |tested: Value<'ir>| {
            let on_edge = largest(self.values.range_on_edge(tested, latch, self.of.header()))?;
            (on_edge < largest(self.values.range(tested, end))?).then_some(on_edge)
        };
        let tests = latch.insts().filter(|inst| inst.opcode() == Opcode::ICmp);
        let above = tests.flat_map(Inst::operands).filter(|&it| self.is_at_most(it, false));
        above.filter_map(limit).min()
    }
}
