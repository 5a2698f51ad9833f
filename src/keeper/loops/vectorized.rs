//! Reads the code that the loop vectorizer has just made, before any other pass has touched it.
//!
//! A vector loop counts the old loop's iterations in steps, up to `count - count % step`. The loops
//! after it do the rest, or all of the work if a check sends the program around it.

use crate::{fact::shape::Shape, ir::*};

type IsNew<'a> = &'a dyn Fn(Block<'static>) -> bool;

fn operands(value: Value<'static>, opcode: Opcode) -> Option<(Value<'static>, Value<'static>)> {
    let inst = value.as_inst().filter(|inst| inst.opcode() == opcode)?;
    Some((inst.operand(0)?, inst.operand(1)?))
}

fn comparison(block: Block<'static>) -> Option<Compare<'static>> {
    block.terminator()?.as_branch()?.condition()?.as_inst()?.as_compare()
}

struct VectorLoop {
    /// The old iterations in each of its own.
    step: u64,
    /// Where its counter stops.
    end: Value<'static>,
}

impl VectorLoop {
    fn read(shape: &Shape<'static>, of: Loop<'static>, is_new: IsNew<'_>) -> Option<Self> {
        let [latch] = shape.latches(of)[..] else { return None };
        let test = comparison(latch.block())
            .filter(|test| test.int_predicate() == Some(IntPredicate::Eq))?;
        let (counter, step) = operands(test.left(), Opcode::Add)?;
        let counter = counter.as_inst()?.as_phi().filter(|phi| phi.block() == of.header())?;
        let counts = counter.value_from(latch.block()) == Some(test.left())
            && latch.successors()[1] == of.header();
        // For an outer loop, the vectorizer copies the inner ones with their own counters.
        let is_plain = shape.blocks(of).into_iter().all(is_new)
            && shape.parent(of).is_none_or(|outer| !is_new(outer.header()));
        let step = step.as_uint()?.try_into().ok().filter(|&step| step > 1)?;
        (counts && is_plain).then_some(Self { step, end: test.right() })
    }
}

/// How many new blocks may lie between a loop and the old code before it.
const REACH: usize = 24;

/// Bounds the old iterations that are left on entering a loop, from the new code that leads there.
struct Remaining<'a> {
    shape: &'a Shape<'static>,
    is_new: IsNew<'a>,
    /// The trip count, and what is left of it after a vector loop.
    counts: Vec<Value<'static>>,
    ends: Vec<Value<'static>>,
}

impl Remaining<'_> {
    fn vector_loop(&self, block: Block<'static>) -> Option<(Loop<'static>, VectorLoop)> {
        let of = self.shape.innermost(block).filter(|of| (self.is_new)(of.header()))?;
        Some((of, VectorLoop::read(self.shape, of, self.is_new)?))
    }

    /// Finds the vector loops that can run before `block`.
    fn learn(&mut self, block: Block<'static>) {
        let mut reached: Vec<Block<'static>> = vec![block];
        for position in 0..REACH {
            let Some(&block) = reached.get(position) else { return };
            if let Some((_, vector)) = self.vector_loop(block) {
                self.counts.extend(
                    operands(vector.end, Opcode::Sub)
                        .into_iter()
                        .flat_map(<[Value<'static>; 2]>::from),
                );
                self.ends.push(vector.end);
            }
            for from in block.predecessors() {
                if (self.is_new)(from) && !reached.contains(&from) {
                    reached.push(from);
                }
            }
        }
    }

    fn is_count(&self, value: Value<'static>) -> bool {
        let rest = operands(value, Opcode::Sub);
        self.counts.contains(&value)
            || rest
                .is_some_and(|(all, done)| self.counts.contains(&all) && self.ends.contains(&done))
    }

    /// `None` is no bound.
    fn on_edge(&self, from: Block<'static>, to: Block<'static>, depth: usize) -> Option<u64> {
        if let Some((_, vector)) =
            self.vector_loop(from).filter(|(of, _)| !self.shape.contains(*of, to))
        {
            return Some(vector.step);
        }
        let successors = from.successors();
        let condition = from.terminator()?.as_branch()?.condition();
        if let Some(constant) = condition.and_then(Value::as_uint)
            && successors[usize::from(constant == 0)] != to
        {
            return Some(0);
        }
        // A count that has wrapped to 0 passes this test too, so it must be too wide for that.
        let is_wide = |count: Value<'_>| count.ty().int_bits() >= Some(32);
        let too_few = comparison(from)
            .filter(|test| {
                matches!(test.int_predicate(), Some(IntPredicate::Ult | IntPredicate::Ule))
            })
            .filter(|test| {
                successors[0] == to
                    && successors[1] != to
                    && self.is_count(test.left())
                    && is_wide(test.left())
            })
            .and_then(|test| test.right().as_uint()?.try_into().ok());
        too_few.or_else(|| {
            ((self.is_new)(from) && depth < REACH / 3).then(|| self.at(from, None, depth + 1))?
        })
    }

    fn at(&self, block: Block<'static>, of: Option<Loop<'static>>, depth: usize) -> Option<u64> {
        let entries = block
            .predecessors()
            .into_iter()
            .filter(|&from| !of.is_some_and(|of| self.shape.contains(of, from)));
        entries
            .map(|from| self.on_edge(from, block, depth))
            .try_fold(0, |most, each| Some(each?.max(most)))
    }
}

/// The least that a step can be. On targets with scalable vectors it is no constant.
fn least(step: Value<'static>) -> Option<u64> {
    let Some(inst) = step.as_inst() else { return step.as_uint()?.try_into().ok() };
    let of = |index: u32| least(inst.operand(index)?);
    match (inst.opcode(), inst.as_call().and_then(Call::intrinsic)) {
        (Opcode::Mul, _) => of(0)?.checked_mul(of(1)?),
        (Opcode::Shl, _) => of(0)?.checked_mul(1u64.checked_shl(of(1)?.try_into().ok()?)?),
        (Opcode::ZExt, _) => of(0),
        (_, Some("llvm.vscale")) => Some(1),
        // It may share the rest among the last two iterations, but never adds one.
        (_, Some("llvm.experimental.get.vector.length")) => of(1),
        _ => None,
    }
}

/// How many old iterations each iteration of a vector loop does at least. The loop counts them from 0,
/// or from where another vector loop has stopped.
pub(super) fn factor(shape: &Shape<'static>, of: Loop<'static>, is_new: IsNew<'_>) -> Option<u64> {
    let [latch] = shape.latches(of)[..] else { return None };
    let step_from_zero = |phi: Phi<'static>| {
        let (counter, step) = operands(phi.value_from(latch.block())?, Opcode::Add)?;
        let step = if counter == phi.into() {
            step
        } else {
            Some(counter).filter(|_| step == phi.into())?
        };
        least(step).filter(|_| phi.operands().any(|value| value.as_uint() == Some(0)))
    };
    let plain = VectorLoop::read(shape, of, is_new).map(|vector| vector.step);
    plain.or_else(|| {
        of.header().phis().into_iter().filter_map(step_from_zero).min().filter(|&step| step > 1)
    })
}

/// The most back edges of the old loop that are left for a loop that comes after a vector loop.
pub(super) fn remainder(
    shape: &Shape<'static>,
    of: Loop<'static>,
    is_new: IsNew<'_>,
) -> Option<u64> {
    let mut remaining = Remaining { shape, is_new, counts: Vec::new(), ends: Vec::new() };
    remaining.learn(of.header());
    let left = remaining.at(of.header(), Some(of), 0).filter(|_| !remaining.ends.is_empty())?;
    Some(left.saturating_sub(1))
}
