//! What must be true at a moment, given that the program has no undefined behaviour.
//!
//! Each method only adds to the model, so one that gives up halfway has done no harm.

use super::{
    analyses::Analyses,
    linear::Linear,
    model::{Model, Moment, Sign},
};
use passwright::{
    analysis::{Count, GepOffset, ScevKind},
    ir::{Block, Flag, Inst, IntPredicate, Opcode, Phi, Store, Value},
};

/// How many dominators are searched for conditions.
const MAX_GUARDS: usize = 12;
/// How far operands are followed.
const MAX_DEPTH: usize = 8;

const NO_WRAP: [(Flag, Sign); 2] =
    [(Flag::NoSignedWrap, Sign::Signed), (Flag::NoUnsignedWrap, Sign::Unsigned)];

impl<'ir> Model<'_, 'ir> {
    /// The conditions of the branches that every path to `block` takes.
    pub fn assume_reached(&mut self, block: Block<'ir>, at: Moment) {
        let dominators = self.analyses.dominators;
        let above = std::iter::successors(dominators.parent(block), |&b| dominators.parent(b));
        for from in above.take(MAX_GUARDS) {
            let Some((condition, targets)) = branch_of(from) else { continue };
            for (to, holds) in targets.into_iter().zip([true, false]) {
                if dominators.edge_dominates(from, to, block) {
                    self.assume_condition(condition, holds, at, 0);
                }
            }
        }
    }

    fn assume_condition(
        &mut self,
        condition: Value<'ir>,
        holds: bool,
        at: Moment,
        depth: usize,
    ) -> Option<()> {
        self.step()?;
        let inst = condition.as_inst().filter(|_| depth < MAX_DEPTH)?;
        let operands: Vec<Value<'ir>> = inst.operands().collect();
        let both = match (inst.opcode(), holds, &operands[..]) {
            (Opcode::And, true, &[a, b]) | (Opcode::Or, false, &[a, b]) => [a, b],
            (Opcode::Select, true, &[a, b, other]) if other.as_uint() == Some(0) => [a, b],
            (Opcode::Select, false, &[a, other, b]) if other.as_uint() == Some(1) => [a, b],
            (Opcode::ICmp, _, &[left, right]) => {
                // A condition on nothing that the model has seen would only cost time.
                if !self.has_seen(left, at) && !self.has_seen(right, at) {
                    return None;
                }
                // Branching on poison is undefined.
                self.assume_not_poison(left, at, depth);
                self.assume_not_poison(right, at, depth);
                let cases =
                    self.comparison(left, inst.as_compare()?.int_predicate()?, right, holds, at)?;
                match <[_; 1]>::try_from(cases) {
                    Ok([rows]) => rows.into_iter().for_each(|row| self.system.require(row)),
                    Err(cases) => self.system.require_one_of(cases),
                }
                return Some(());
            }
            _ => return None,
        };
        for part in both {
            self.assume_condition(part, holds, at, depth + 1);
        }
        Some(())
    }

    /// The ways in which the comparison can come out as `holds`.
    fn comparison(
        &mut self,
        left: Value<'ir>,
        predicate: IntPredicate,
        right: Value<'ir>,
        holds: bool,
        at: Moment,
    ) -> Option<Vec<Vec<Linear>>> {
        use IntPredicate::*;
        if !self.analyses.is_plain(left.ty()) {
            return None;
        }
        let sign = match predicate {
            Ult | Ule | Ugt | Uge => Sign::Unsigned,
            Eq | Ne if left.ty().is_pointer() => Sign::Unsigned,
            _ => Sign::Signed,
        };
        let lead = self.value(left, sign, at)?.minus(&self.value(right, sign, at)?)?;
        let (at_least, at_most) = (lead.clone(), lead.times(-1)?);
        let (greater, less) = (at_least.offset(-1)?, at_most.offset(-1)?);
        Some(match (predicate, holds) {
            (Eq, true) | (Ne, false) => vec![vec![at_least, at_most]],
            (Eq, false) | (Ne, true) => vec![vec![less], vec![greater]],
            (Ult | Slt, true) | (Uge | Sge, false) => vec![vec![less]],
            (Ule | Sle, true) | (Ugt | Sgt, false) => vec![vec![at_most]],
            (Ugt | Sgt, true) | (Ule | Sle, false) => vec![vec![greater]],
            (Uge | Sge, true) | (Ult | Slt, false) => vec![vec![at_least]],
        })
    }

    /// The promises of `inbounds`, `nsw` and `nuw` were kept in computing `value`.
    pub fn assume_not_poison(&mut self, value: Value<'ir>, at: Moment, depth: usize) -> Option<()> {
        if depth >= MAX_DEPTH || !self.is_first_visit(value, at) {
            return None;
        }
        self.step()?;
        if let Some(gep) = self.analyses.layout.gep_offset(value) {
            self.assume_not_poison(gep.base, at, depth + 1);
            for &(index, _) in &gep.indices {
                self.assume_not_poison(index, at, depth + 1);
            }
            return self.assume_in_bounds(
                Some(gep).filter(|gep| gep.is_in_bounds && self.analyses.is_plain(value.ty()))?,
                at,
            );
        }
        let inst = value.as_inst()?;
        match inst.opcode() {
            Opcode::Phi => self.assume_induction(inst.as_phi()?, at, depth),
            Opcode::Trunc | Opcode::ZExt | Opcode::SExt => {
                self.assume_not_poison(inst.operand(0)?, at, depth + 1)
            }
            Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl => {
                let (left, right) = (inst.operand(0)?, inst.operand(1)?);
                self.assume_not_poison(left, at, depth + 1);
                self.assume_not_poison(right, at, depth + 1);
                let bits = self.bits(self.analyses.evolution.of(value)?)?;
                for (_, sign) in NO_WRAP.into_iter().filter(|&(flag, _)| inst.has_flag(flag)) {
                    let left = self.value(left, sign, at)?;
                    let factor = right.as_int().filter(|&factor| factor >= 0);
                    let result = match inst.opcode() {
                        Opcode::Add => left.plus(&self.value(right, sign, at)?),
                        Opcode::Sub => left.minus(&self.value(right, sign, at)?),
                        Opcode::Mul => left.times(factor?),
                        _ => left.times(1 << factor.filter(|&shift| shift < 64)?),
                    };
                    self.require_within(&result?, sign.limits(bits))?;
                }
                Some(())
            }
            _ => None,
        }
    }

    /// No offset overflows, and adding them does not wrap around the address space.
    fn assume_in_bounds(&mut self, gep: GepOffset<'ir>, at: Moment) -> Option<()> {
        let bits = self.bits(self.analyses.evolution.of(gep.base)?)?;
        let mut total = Linear::constant(gep.fields.try_into().ok()?);
        for (index, stride) in gep.indices {
            index.ty().int_bits().filter(|&width| width <= bits)?;
            let offset = self.value(index, Sign::Signed, at)?.times(stride.into())?;
            self.require_within(&offset, Sign::Signed.limits(bits))?;
            total = total.plus(&offset)?;
        }
        let address = self.value(gep.base, Sign::Unsigned, at)?.plus(&total)?;
        self.require_within(&address, Sign::Unsigned.limits(bits))
    }

    /// For a counter `phi = [start, phi + step]` that is not poison.
    fn assume_induction(&mut self, phi: Phi<'ir>, at: Moment, depth: usize) -> Option<()> {
        let Analyses { evolution, loops, layout, .. } = self.analyses;
        let of = loops.loop_for(phi.block()).filter(|of| of.header() == phi.block())?;
        let latch = loops.latch(of)?;
        let (start, next) = match phi.incoming()[..] {
            [(next, from), (start, _)] | [(start, _), (next, from)] if from == latch => {
                (start, next)
            }
            _ => return None,
        };
        let counter = Value::from(phi);
        let bits = self.bits(evolution.of(counter)?)?;

        let ScevKind::Affine { step, of: counted, .. } = evolution.of(counter)?.kind() else {
            return None;
        };
        if counted != of {
            return None;
        }
        // Poison in `start` or in any step would have stayed in the counter.
        if let Some(gep) = layout.gep_offset(next).filter(|gep| gep.base == counter) {
            self.assume_not_poison(start, at, depth + 1);
            if let Some(step) = step.as_int().filter(|_| gep.is_in_bounds) {
                let first = self.value(start, Sign::Unsigned, at)?;
                let address = first.combine(1, &self.iteration(of, at)?, step)?;
                self.require_within(&address, Sign::Unsigned.limits(bits))?;
            }
        } else {
            let add = next.as_inst().filter(|inst| inst.opcode() == Opcode::Add)?;
            add.operands().find(|&operand| operand == counter)?;
            self.assume_not_poison(start, at, depth + 1);
            for (_, sign) in NO_WRAP.into_iter().filter(|&(flag, _)| add.has_flag(flag)) {
                let first = self.value(start, sign, at)?;
                let (least, _) = evolution.signed_range(step)?.signed()?.into_inner();
                if let Some(step) = step.as_int().filter(|&step| step >= 0 || sign == Sign::Signed)
                {
                    let now = first.combine(1, &self.iteration(of, at)?, step)?;
                    self.require_within(&now, sign.limits(bits))?;
                } else if least >= 0 || sign == Sign::Unsigned {
                    let now = self.value(counter, sign, at)?;
                    self.require_ordered(&first, &now)?;
                }
            }
        }
        let is_counted =
            step.as_int().is_some() && evolution.backedge_count(of, Count::Exact).is_some();
        if is_counted { Some(()) } else { self.assume_latch_passed(phi, start, next, latch, at) }
    }

    /// The counter is still at its start, or its value has passed the latch's test.
    fn assume_latch_passed(
        &mut self,
        phi: Phi<'ir>,
        start: Value<'ir>,
        next: Value<'ir>,
        latch: Block<'ir>,
        at: Moment,
    ) -> Option<()> {
        let Analyses { evolution, loops, .. } = self.analyses;
        let (condition, targets) = branch_of(latch)?;
        let test = condition.as_inst()?.as_compare()?;
        let (counter, of) = (Value::from(phi), loops.loop_for(phi.block())?);
        let now = |side: Value<'ir>| match side == next {
            true => Some(counter),
            false => evolution.is_invariant(evolution.of(side)?, of).then_some(side),
        };
        let (left, right, holds) =
            (now(test.left())?, now(test.right())?, targets[0] == phi.block());
        let mut cases = self.comparison(left, test.int_predicate()?, right, holds, at)?;
        cases.extend(self.comparison(counter, IntPredicate::Eq, start, true, at)?);
        self.system.require_one_of(cases);
        Some(())
    }

    /// A store that runs in every iteration stays within one object, and on a 64-bit target no
    /// object fills half of the address space. So its address has not moved further than that.
    pub fn assume_one_object(&mut self, store: Store<'ir>) -> Option<()> {
        let Analyses { evolution, loops, dominators, layout, .. } = self.analyses;
        let mut address = evolution.of(store.pointer()).filter(|&it| evolution.bits(it) == 64)?;
        layout.type_layout(store.value().ty()).filter(|layout| layout.store_size > 0)?;
        while let ScevKind::Affine { start, step, of } = address.kind() {
            if !loops.contains(of, store.block())
                || !dominators.dominates(store.block(), loops.latch(of)?)
            {
                break;
            }
            let distance = self.iteration(of, Moment::Write)?.times(step.as_int()?.abs())?;
            self.require_ordered(&distance, &Linear::constant(i64::MAX.into()))?;
            address = start;
        }
        Some(())
    }
}

/// The condition of a two-way branch, with where it goes if that holds and if it does not.
fn branch_of(block: Block<'_>) -> Option<(Value<'_>, [Block<'_>; 2])> {
    let branch = block.terminator().and_then(Inst::as_branch)?;
    Some((branch.condition()?, branch.successors().try_into().ok()?))
}
