//! Dense problems whose state is a set of values, which each instruction adds to and removes from.

use std::{
    cell::OnceCell,
    fmt::{self, Debug},
};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{
    BitSet, Direction, Lattice, Prepare,
    fixpoint::{self, Flow},
    graph::Graph,
    listing,
    problem::{Key, key},
};
use crate::{
    FunctionView, Result,
    analysis::{Analysis, OnFunction},
    ir::*,
};

/// A problem such as liveness or reaching stores, also known as gen/kill. Its state is a set of a
/// function's arguments and instructions, and paths join by union. [`Sets`] solves it, and sums up
/// each block only once.
pub trait SetProblem<'ir> {
    /// Which way states flow. The set is empty where the flow starts.
    const DIRECTION: Direction;

    /// Says how an instruction changes the set. The changes happen in the order of the calls.
    fn transfer(&self, inst: Inst<'ir>, changes: &mut Changes<'ir>);
}

/// The values that a block has added so far. Most are soon removed again, so the latest are not hashed.
#[derive(Default)]
struct Added {
    /// A value may be here more than once, and be among the earlier ones too.
    latest: [Key; Self::MOST_LATEST],
    count: usize,
    earlier: FxHashSet<Key>,
}

// Which values are members, and which are removed, is too irregular for the processor to predict. So
// these count in place of branching.
impl Added {
    const MOST_LATEST: usize = 16;

    #[inline(always)]
    fn insert(&mut self, value: Key, is_member: bool) {
        if self.count >= Self::MOST_LATEST {
            self.earlier.extend(self.latest);
            self.count = 0;
        }
        self.latest[self.count] = value;
        self.count += usize::from(is_member);
    }

    #[inline(always)]
    fn remove(&mut self, value: Key) {
        let mut kept: usize = 0;
        for at in 0..self.count.min(Self::MOST_LATEST) {
            let each = self.latest[at];
            self.latest[kept % Self::MOST_LATEST] = each;
            kept += usize::from(each != value);
        }
        self.count = kept;
        if !self.earlier.is_empty() {
            self.earlier.remove(&value);
        }
    }

    #[inline]
    fn drain(&mut self, mut take: impl FnMut(Key)) {
        self.latest[..std::mem::take(&mut self.count)].iter().for_each(|&value| take(value));
        if !self.earlier.is_empty() {
            self.earlier.drain().for_each(take);
        }
    }
}

/// What one instruction does to the set. Values other than instructions and arguments are ignored.
#[derive(Default)]
pub struct Changes<'ir> {
    added: Added,
    removed: Vec<Key>,
    /// Each with the block at the edge's other end.
    on_edges: Vec<(Block<'ir>, Key)>,
}

#[inline]
fn is_member(value: Value<'_>) -> bool {
    value.as_inst().is_some() | value.as_argument().is_some()
}

impl<'ir> Changes<'ir> {
    /// Adds a value.
    #[inline]
    pub fn insert(&mut self, value: impl Into<Value<'ir>>) {
        let value: Value<'ir> = value.into();
        self.added.insert(key(value), is_member(value));
    }

    /// Takes a value out.
    #[inline]
    pub fn remove(&mut self, value: impl Into<Value<'ir>>) {
        let value = key(value);
        self.added.remove(value);
        self.removed.push(value);
    }

    /// Adds a value only where the flow goes on from this block to `next`, as a phi needs.
    #[inline]
    pub fn insert_towards(&mut self, next: Block<'ir>, value: impl Into<Value<'ir>>) {
        let value: Value<'ir> = value.into();
        if is_member(value) {
            self.on_edges.push((next, key(value)));
        }
    }
}

/// The solution of a [`SetProblem`] for one function. *Before* and *after* always mean the order in
/// which the program runs. The set is empty where control cannot reach.
pub struct Sets<P> {
    problem: P,
    function: FunctionId,
    /// The numbers of the values that leave a block. Solving needs no others.
    leaving: FxHashMap<Key, u32>,
    /// Those, and the numbers of all other values.
    all: OnceCell<FxHashMap<Key, u32>>,
    blocks: FxHashMap<Key, u32>,
    entering: Vec<Option<BitSet>>,
}

struct Summed<P> {
    /// What each block removes, and what it then adds.
    blocks: Vec<(BitSet, BitSet)>,
    links: Vec<BitSet>,
    problem: std::marker::PhantomData<P>,
}

impl<P: SetProblem<'static>> Flow for Summed<P> {
    type Problem = P;
    type State = BitSet;
    const DIRECTION: Direction = P::DIRECTION;
    /// Sets only grow, so they always converge.
    const LIMIT: u32 = u32::MAX;

    fn boundary(&self, _: u32) -> BitSet {
        BitSet::default()
    }

    #[inline]
    fn through_block(&self, block: u32, state: &mut BitSet) {
        let (removed, added) = &self.blocks[block as usize];
        state.subtract(removed);
        state.join(added);
    }

    #[inline]
    fn affects(&self, link: u32) -> bool {
        !self.links[link as usize].is_empty()
    }

    fn along_link(&self, link: u32, state: &mut BitSet) -> bool {
        state.join(&self.links[link as usize]);
        true
    }
}

/// What a set can hold.
fn members(function: Function<'_>) -> impl Iterator<Item = Value<'_>> {
    function.arguments().into_iter().map(Value::from).chain(function.insts().map(Value::from))
}

#[inline]
fn enter(numbers: &mut FxHashMap<Key, u32>, value: Key) -> u32 {
    let next = numbers.len() as u32;
    *numbers.entry(value).or_insert(next)
}

impl<P: for<'ir> SetProblem<'ir>> Sets<P> {
    /// Solves it now, without a cache.
    pub fn solve(problem: P, function: Function<'_>) -> Result<Self> {
        let (graph, direction) = (Graph::new(function), <P as SetProblem<'static>>::DIRECTION);
        let count = graph.blocks.len();
        let mut leaving = FxHashMap::with_capacity_and_hasher(2 * count, Default::default());
        let mut flow: Summed<P> = Summed {
            blocks: vec![Default::default(); count],
            links: vec![BitSet::default(); graph.links.len()],
            problem: std::marker::PhantomData,
        };
        let mut changes = Changes::default();
        changes.removed.reserve(8 * count);
        let mut removals: Vec<(usize, usize)> = Vec::with_capacity(count);
        for step in 0..count {
            let number = if direction == Direction::Forward { step } else { count - 1 - step };
            direction.each_inst(graph.blocks[number], |inst| problem.transfer(inst, &mut changes));
            removals.push((number, changes.removed.len()));
            changes
                .added
                .drain(|value| _ = flow.blocks[number].1.insert(enter(&mut leaving, value)));
            if changes.on_edges.is_empty() {
                continue;
            }
            let mut onward: SmallVec<[(Key, u32); 8]> = match direction {
                Direction::Forward => (graph.outgoing(number as u32))
                    .map(|link| (key(graph.edge(link).to), link))
                    .collect(),
                Direction::Backward => (graph.incoming(number as u32).iter())
                    .map(|&link| (key(graph.edge(link).from), link))
                    .collect(),
            };
            onward.sort_unstable();
            for (next, value) in changes.on_edges.drain(..) {
                let first = onward.partition_point(|link| link.0 < key(next));
                for link in onward[first..].iter().take_while(|link| link.0 == key(next)) {
                    flow.links[link.1 as usize].insert(enter(&mut leaving, value));
                }
            }
        }
        let mut start: usize = 0;
        for (number, end) in removals {
            let removed = &changes.removed[std::mem::replace(&mut start, end)..end];
            flow.blocks[number].0 =
                removed.iter().filter_map(|v| leaving.get(v).copied()).collect();
        }
        let (entering, all) = (fixpoint::solve(&graph, &flow)?, OnceCell::new());
        Ok(Self { problem, function: function.id(), leaving, all, blocks: graph.numbers, entering })
    }

    /// `None` for another function than the one that was solved.
    fn numbers(&self, function: Function<'_>) -> Option<&FxHashMap<Key, u32>> {
        self.blocks.get(&key(function.entry()?))?;
        Some(self.all.get_or_init(|| {
            let mut all = self.leaving.clone();
            members(function).for_each(|value| _ = enter(&mut all, key(value)));
            all
        }))
    }

    /// The number that stands for an argument or instruction in the sets. It may differ between runs.
    pub fn number<'ir>(&self, value: impl Into<Value<'ir>>) -> Option<u32> {
        let value: Value<'ir> = value.into();
        self.numbers(value.parent_function()?)?.get(&key(value)).copied()
    }

    /// The members of a set, in the order in which the function lists them.
    pub fn values<'ir>(&self, function: Function<'ir>, set: &BitSet) -> Vec<Value<'ir>> {
        members(function).filter(|&v| self.number(v).is_some_and(|n| set.contains(n))).collect()
    }

    /// The set with which the flow enters a block: at its start or, going backward, at its end.
    pub fn entering(&self, block: Block<'_>) -> Option<&BitSet> {
        self.entering[*self.blocks.get(&key(block))? as usize].as_ref()
    }

    /// The set at the start of a block, and then that after each of its instructions.
    pub fn states(&self, block: Block<'_>) -> Vec<BitSet> {
        let Some(numbers) = self.numbers(block.function()) else { return Vec::new() };
        <P as SetProblem<'static>>::DIRECTION.replay(block, self.entering(block), |inst, set| {
            let mut changes = Changes::default();
            self.problem.transfer(inst, &mut changes);
            changes.removed.iter().filter_map(|v| numbers.get(v)).for_each(|&n| set.remove(n));
            changes.added.drain(|value| _ = numbers.get(&value).map(|&n| set.insert(n)));
        })
    }

    fn has_at<'ir>(&self, inst: Inst<'ir>, step: usize, value: Value<'ir>) -> bool {
        let position = inst.block().insts().take_while(|&each| each != inst).count();
        let states = self.states(inst.block());
        states.get(position + step).zip(self.number(value)).is_some_and(|(set, n)| set.contains(n))
    }

    /// Whether the set has the value just before an instruction.
    pub fn has_before<'ir>(&self, inst: Inst<'ir>, value: impl Into<Value<'ir>>) -> bool {
        self.has_at(inst, 0, value.into())
    }

    /// Whether the set has the value just after an instruction.
    pub fn has_after<'ir>(&self, inst: Inst<'ir>, value: impl Into<Value<'ir>>) -> bool {
        self.has_at(inst, 1, value.into())
    }

    /// The function's body, with the set after each label and instruction.
    pub fn listing(&self, function: Function<'_>) -> String {
        let named =
            |(value, position)| Some((self.number(value)?, (position, format!("{value:?}"))));
        let names: FxHashMap<u32, (u32, String)> =
            members(function).zip(0..).filter_map(named).collect();
        let describe = |set: BitSet| {
            let mut members: Vec<&(u32, String)> =
                set.iter().filter_map(|n| names.get(&n)).collect();
            members.sort();
            format!("{{{}}}", members.iter().map(|m| m.1.trim()).collect::<Vec<&str>>().join(", "))
        };
        listing::of_points(function, |block| self.states(block), describe)
    }
}

impl<P: Prepare + for<'ir> SetProblem<'ir>> Analysis for Sets<P> {
    type Unit = OnFunction;

    fn compute(f: &FunctionView<'_>) -> anyhow::Result<Self> {
        Ok(Self::solve(P::prepare(f)?, f.function())?)
    }

    fn describe(&self, module: Module<'_>) -> String {
        self.function.get(module).map(|function| self.listing(function)).unwrap_or_default()
    }
}

impl<P> Debug for Sets<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entering.fmt(f)
    }
}
