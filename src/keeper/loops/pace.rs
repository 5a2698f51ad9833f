//! Shows from a loop's own code that it still goes round as it did.
//!
//! The blocks show that each cycle of the new loop is an iteration of the old. They cannot show that a
//! pass has not changed the stride of a counter, or the limit that an exit compares it with.

use std::{
    hash::{Hash, Hasher},
    rc::Rc,
};

use rustc_hash::{FxHashSet, FxHasher};
use smallvec::SmallVec;

use super::nest::Nest;
use crate::ir::*;

/// How many values are followed from one exit.
const REACH: usize = 32;

type Values = SmallVec<[Value<'static>; REACH]>;

/// A loop as it is now.
#[derive(Clone, Copy)]
pub(super) struct Code<'a> {
    pub nest: &'a Nest,
    /// The block with each number of the nest.
    pub blocks: &'a [Block<'static>],
    pub of: u32,
}

/// A loop's exits and steps at one moment.
pub(super) struct Pace {
    /// Only for comparing.
    exits: SmallVec<[Inst<'static>; 2]>,
    /// Of the exits, and of the arithmetic that decides them.
    hash: u64,
    /// Each phi of the header that advances by a constant. The phis are only for comparing.
    counters: SmallVec<[(Value<'static>, u128); 2]>,
    /// What the limits and starts of the counters that exits test are made of. `None` if no exit tests one.
    inputs: Option<Vec<WeakValue>>,
    /// Each cycle calls out or makes a volatile access, so no correct pass can add one.
    is_observable: bool,
}

/// An exit that compares a counter with a limit.
struct Test {
    stride: u128,
    /// The limit, and the counter's first values.
    ends: SmallVec<[Value<'static>; 2]>,
}

fn as_arithmetic(value: Value<'static>) -> Option<Inst<'static>> {
    value.as_inst().filter(|inst| !inst.reads_memory() && !inst.has_side_effects())
}

/// The values, and then the operands of each that is arithmetic.
fn with_operands(mut found: Values) -> Values {
    for position in 0..REACH {
        let Some(&value) = found.get(position) else { break };
        for operand in as_arithmetic(value).into_iter().flat_map(Inst::operands).take(REACH) {
            if !found.contains(&operand) {
                found.push(operand);
            }
        }
    }
    found
}

fn hash(exits: &[Inst<'static>]) -> u64 {
    let mut hasher = FxHasher::default();
    for &exit in exits {
        for value in with_operands(exit.operand(0).into_iter().collect()) {
            let inst = value.as_inst();
            let predicate = inst.and_then(Inst::as_compare).and_then(Compare::int_predicate);
            (value, inst.map(Inst::opcode), predicate).hash(&mut hasher);
        }
    }
    hasher.finish()
}

/// A value as another plus a constant, apart from its width.
fn without_offset(mut value: Value<'static>, module: Module<'static>) -> (Value<'static>, i128) {
    let mut offset: i128 = 0;
    for _ in 0..REACH {
        let Some(inst) = value.as_inst() else { break };
        let constant = || inst.operand(1)?.as_int();
        let step = match inst.opcode() {
            Opcode::Add => inst.operand(0).zip(constant()),
            Opcode::Sub => inst.operand(0).zip(constant().map(i128::wrapping_neg)),
            Opcode::ZExt | Opcode::SExt | Opcode::Trunc | Opcode::Freeze => {
                inst.operand(0).zip(Some(0))
            }
            Opcode::GetElementPtr if value.ty().is_pointer() => {
                Some(value.base_and_offset(module)).map(|(base, bytes)| (base, bytes.into()))
            }
            _ => None,
        };
        let Some((from, by)) = step.filter(|step| step.0 != value) else { break };
        (value, offset) = (from, offset.wrapping_add(by));
    }
    (value, offset)
}

impl Code<'_> {
    fn block(&self, number: u32) -> Block<'static> {
        self.blocks[number as usize]
    }

    fn exits(&self) -> SmallVec<[Inst<'static>; 2]> {
        self.nest.exiting_blocks(self.of).filter_map(|it| self.block(it).terminator()).collect()
    }

    fn is_observable(&self) -> bool {
        let calls_out = |call: Call<'static>| call.intrinsic().is_none() && call.has_side_effects();
        let mut insts = self.nest.spine(self.of).into_iter().flat_map(|it| self.block(it).insts());
        insts.any(|inst| inst.is_volatile() || inst.as_call().is_some_and(calls_out))
    }

    fn read(&self, exits: SmallVec<[Inst<'static>; 2]>, hash: u64) -> (Pace, Vec<Test>) {
        let header = self.block(self.nest.get(self.of).header);
        let module = header.function().module();
        let blocks: FxHashSet<Block<'static>> =
            self.nest.blocks_of(self.of).map(|it| self.block(it)).collect();
        let counter = |phi: Phi<'static>| {
            let back = phi.each_incoming().filter(|edge| blocks.contains(&edge.1));
            let mut steps = back.map(|edge| without_offset(edge.0, module));
            let first = steps.next().filter(|step| step.0 == phi.into() && step.1 != 0)?;
            steps.all(|step| step == first).then_some((first.0, first.1.unsigned_abs()))
        };
        let counters: SmallVec<[(Value<'static>, u128); 2]> =
            header.phis().into_iter().filter_map(counter).collect();
        let test = |(counter, limit): (Value<'static>, Value<'static>)| {
            let phi = without_offset(counter, module).0;
            let stride = counters.iter().find(|it| it.0 == phi)?.1;
            let starts =
                phi.as_inst()?.as_phi()?.each_incoming().filter(|it| !blocks.contains(&it.1));
            let is_fixed = limit.as_inst().is_none_or(|it| !blocks.contains(&it.block()));
            is_fixed.then(|| Test { stride, ends: starts.map(|it| it.0).chain([limit]).collect() })
        };
        let comparisons =
            exits.iter().filter_map(|it| it.as_branch()?.condition()?.as_inst()?.as_compare());
        let tests: Vec<Test> = comparisons
            .filter_map(|it| {
                test((it.left(), it.right())).or_else(|| test((it.right(), it.left())))
            })
            .collect();
        let inputs =
            tests.iter().flat_map(|test| with_operands(test.ends.iter().copied().collect()));
        let inputs =
            inputs.filter(|value| value.parent_function().is_some() && value.as_block().is_none());
        let inputs = (!tests.is_empty()).then(|| inputs.map(WeakValue::new).collect());
        (Pace { exits, hash, counters, inputs, is_observable: self.is_observable() }, tests)
    }
}

/// Whether a value is arithmetic on constants and on `known` values. Where ways join, one is enough,
/// since the others may bring copies.
fn is_made_of(value: Value<'static>, known: &Values, depth: usize) -> bool {
    let is_known = |operand: Value<'static>| is_made_of(operand, known, depth + 1);
    if value.parent_function().is_none() || known.contains(&value) {
        return true;
    }
    match as_arithmetic(value).filter(|_| depth < REACH / 4) {
        Some(inst) if inst.opcode() == Opcode::Phi => inst.operands().take(4).any(is_known),
        Some(inst) if inst.opcode() == Opcode::Select => inst.operands().skip(1).all(is_known),
        Some(inst) => inst.operands().all(is_known),
        None => false,
    }
}

/// How much a pass may have changed a loop.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Relation {
    SameLoop,
    /// It is a copy, so it has values of its own.
    Copy,
}

impl Pace {
    pub fn of(code: Code<'_>) -> Rc<Self> {
        let exits = code.exits();
        let hash = hash(&exits);
        Rc::new(code.read(exits, hash).0)
    }

    /// The pace of the loop now, and whether it is this one's. That is so if the exits are untouched,
    /// or if no stride has shrunk and some exit still counts up to a limit from the same values.
    pub fn follow(
        self: &Rc<Self>,
        code: Code<'_>,
        relation: Relation,
        keeps_effects: bool,
    ) -> (Rc<Self>, bool) {
        let exits = code.exits();
        let hash = hash(&exits);
        if hash == self.hash && exits == self.exits {
            return (self.clone(), true);
        }
        let (now, tests) = code.read(exits, hash);
        // LLVM removes a loop's last exit only if no run takes it, but an edit may be wrong.
        let is_shut = !keeps_effects && now.exits.is_empty() && !self.exits.is_empty();
        let is_kept = (!is_shut && self.is_kept_by(&now, &tests, code, relation))
            || (keeps_effects && self.is_observable && now.is_observable);
        (Rc::new(now), is_kept)
    }

    fn is_kept_by(&self, now: &Self, tests: &[Test], code: Code<'_>, relation: Relation) -> bool {
        let is_no_slower = |&(phi, stride): &(Value<'static>, u128)| {
            self.counters.iter().all(|old| old.0 != phi || stride.is_multiple_of(old.1))
        };
        let Some(inputs) = self.inputs.as_ref().filter(|_| !tests.is_empty()) else {
            return now.counters.iter().all(is_no_slower);
        };
        let module = code.block(0).function().module();
        let known = with_operands(inputs.iter().filter_map(|input| input.get(module)).collect());
        let is_as_before = |test: &Test| {
            self.counters.iter().any(|old| test.stride.is_multiple_of(old.1))
                && (relation == Relation::Copy
                    || test.ends.iter().all(|&end| is_made_of(end, &known, 0)))
        };
        now.counters.iter().all(is_no_slower) && tests.iter().any(is_as_before)
    }
}
