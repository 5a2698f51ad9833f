//! Problems that have a state for each SSA value, and for each state of MemorySSA.

use std::{
    borrow::Cow,
    cell::RefCell,
    fmt::{self, Debug},
    ops::Range,
};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    Edge, Lattice, Prepare,
    graph::Graph,
    listing,
    problem::{Key, LIMIT, diverges, key},
};
use crate::{
    FunctionView, ModuleView, Result,
    analysis::{Access, Analysis, Clobber, DominatorTree, MemorySsa, OnFunction},
    ir::*,
};

/// A problem whose states flow from definitions to uses. [`Sparse`] solves it, and looks at an
/// instruction again only when a state that it has read changes.
pub trait SparseProblem<'ir>: Sized {
    /// What is known of one value.
    type State: Lattice + Debug;

    /// What is known of memory at one point. With `()`, MemorySSA is not built.
    type Memory: Lattice;

    /// After this many rounds over the function, the solver gives up with an error.
    const LIMIT: u32 = LIMIT;

    /// How many more rounds compute each state afresh, to win back what widening gave up.
    const NARROWING: u32 = 0;

    /// The state of an argument, a constant, or any other value that is no instruction.
    fn initial(&self, value: Value<'ir>) -> Self::State;

    /// The state of an instruction's result. Greater inputs must not give a lesser one.
    fn transfer(&self, inst: Inst<'ir>, inputs: &Inputs<'_, 'ir, Self>) -> Self::State;

    /// The state of a phi, given the join over the edges that can be taken.
    fn transfer_phi(
        &self,
        _phi: Phi<'ir>,
        joined: Self::State,
        _inputs: &Inputs<'_, 'ir, Self>,
    ) -> Self::State {
        joined
    }

    /// Memory at the function's entry.
    fn initial_memory(&self) -> Self::Memory {
        Self::Memory::default()
    }

    /// Moves the state of memory across an instruction that may write.
    fn transfer_memory(
        &self,
        _inst: Inst<'ir>,
        _inputs: &Inputs<'_, 'ir, Self>,
        _memory: &mut Self::Memory,
    ) {
    }

    /// Whether an edge can be taken. Code that only other edges lead to gets no state.
    fn is_feasible(&self, _edge: Edge<'ir>, _inputs: &Inputs<'_, 'ir, Self>) -> bool {
        true
    }

    /// Narrows the state of `value` for code that only `edge` leads to. It is called if the edge's
    /// [decider](Edge::decider) is the value, or compares it.
    fn refine(
        &self,
        _edge: Edge<'ir>,
        _value: Value<'ir>,
        _state: &mut Self::State,
        _inputs: &Inputs<'_, 'ir, Self>,
    ) {
    }

    /// Called once for each instruction that can run, when all states are final.
    fn finish(&self, _inst: Inst<'ir>, _inputs: &Inputs<'_, 'ir, Self>) {}

    /// How `print<NAME>` shows a state.
    fn describe(&self, state: &Self::State) -> String {
        format!("{state:?}")
    }
}

/// The solver's state for one function. A *node* is a block, which holds its phi of memory, or an
/// instruction. Nodes are numbered in the order of visiting.
struct Solver<'a, 'ir, P: SparseProblem<'ir>> {
    problem: &'a P,
    graph: Graph<'ir>,
    dominators: DominatorTree<'a, 'ir>,
    memory_ssa: Option<MemorySsa<'a, 'ir>>,
    nodes: Vec<Value<'ir>>,
    numbers: FxHashMap<Key, u32>,
    /// The nodes of each block.
    spans: Vec<Range<usize>>,
    /// The links whose conditions speak of each value.
    guards: FxHashMap<Key, SmallVec<[u32; 2]>>,
    states: Vec<P::State>,
    memories: Vec<P::Memory>,
    is_taken: Vec<bool>,
    is_reached: Vec<bool>,
    is_due: Vec<bool>,
    /// The nodes that have read each node since it last changed.
    readers: RefCell<Vec<SmallVec<[u32; 4]>>>,
}

/// The states that a transfer function can read.
pub struct Inputs<'a, 'ir, P: SparseProblem<'ir>> {
    solver: &'a Solver<'a, 'ir, P>,
    reader: u32,
    /// The block whose guards apply. There is none while a guard is being applied.
    block: Option<u32>,
}

impl<'a, 'ir, P: SparseProblem<'ir>> Inputs<'a, 'ir, P> {
    fn read(&self, value: Value<'ir>) -> Option<usize> {
        let node = *self.solver.numbers.get(&key(value))? as usize;
        let readers = &mut self.solver.readers.borrow_mut()[node];
        if readers.last() != Some(&self.reader) {
            readers.push(self.reader);
        }
        Some(node)
    }

    /// The state of a value here, [refined](SparseProblem::refine) by the conditions that lead here.
    pub fn of(&self, value: impl Into<Value<'ir>>) -> P::State {
        self.along(value.into(), None)
    }

    fn along(&self, value: Value<'ir>, leaving: Option<u32>) -> P::State {
        let Solver { problem, graph, dominators, guards, states, .. } = self.solver;
        let mut state = match value.as_inst() {
            Some(_) => self.read(value).map(|node| states[node].clone()).unwrap_or_default(),
            None => problem.initial(value),
        };
        let (Some(block), Some(links)) = (self.block, guards.get(&key(value))) else {
            return state;
        };
        for &link in links {
            let (edge, to) = (graph.edge(link), graph.links[link as usize].to);
            let leads_here = graph.ranks[to as usize] <= graph.ranks[block as usize]
                && dominators.edge_dominates(edge.from, edge.to, graph.blocks[block as usize]);
            if leads_here || leaving == Some(link) {
                problem.refine(edge, value, &mut state, &Self { block: None, ..*self });
            }
        }
        state
    }

    /// The state of memory that this instruction reads. MemorySSA may skip writes that cannot touch
    /// the instruction's own address, so it holds only for that.
    pub fn memory(&self) -> Cow<'a, P::Memory> {
        let inst = self.solver.nodes[self.reader as usize].as_inst();
        let Some((ssa, inst)) = self.solver.memory_ssa.zip(inst) else { return Cow::default() };
        self.memory_in(ssa.access(inst).map_or_else(|| ssa.state_before(inst), Access::defining))
    }

    fn memory_in(&self, state: Clobber<'a, 'ir>) -> Cow<'a, P::Memory> {
        let node = match state {
            Clobber::Entry => return Cow::Owned(self.solver.problem.initial_memory()),
            Clobber::Def(def) => self.read(*def.inst()),
            Clobber::Phi(phi) => self.read(*phi.block()),
        };
        node.map(|node| Cow::Borrowed(&self.solver.memories[node])).unwrap_or_default()
    }
}

/// How a new state is combined with the old one.
#[derive(Clone, Copy, PartialEq)]
enum Update {
    Join,
    Widen,
    Replace,
}

impl Update {
    fn apply<L: Lattice>(self, old: &mut L, new: L) -> bool {
        match self {
            Self::Join => old.join(&new),
            Self::Widen => old.widen(&new),
            Self::Replace => {
                *old = new;
                false
            }
        }
    }
}

impl<'a, 'ir, P: SparseProblem<'ir>> Solver<'a, 'ir, P> {
    fn new(
        problem: &'a P,
        function: Function<'ir>,
        dominators: DominatorTree<'a, 'ir>,
        memory_ssa: Option<MemorySsa<'a, 'ir>>,
    ) -> Self {
        let graph = Graph::new(function);
        let mut nodes: Vec<Value<'ir>> = Vec::new();
        let mut spans: Vec<Range<usize>> = vec![0..0; graph.blocks.len()];
        let mut guards: FxHashMap<Key, SmallVec<[u32; 2]>> = FxHashMap::default();
        for &number in &graph.order {
            let (block, start) = (graph.blocks[number as usize], nodes.len());
            nodes.extend(std::iter::once(*block).chain(block.insts().map(Value::from)));
            spans[number as usize] = start..nodes.len();
            let links = graph.outgoing(number);
            let decider = links.clone().next().and_then(|link| graph.edge(link).decider());
            let compare = decider.and_then(|value| value.as_inst()?.as_compare());
            let sides = compare.into_iter().flat_map(|compare| compare.operands());
            for value in decider.into_iter().chain(sides).filter(|v| v.as_constant().is_none()) {
                guards.entry(key(value)).or_default().extend(links.clone());
            }
        }
        let mut is_reached: Vec<bool> = vec![false; graph.blocks.len()];
        is_reached.iter_mut().take(1).for_each(|entry| *entry = true);
        Self {
            problem,
            dominators,
            memory_ssa,
            numbers: nodes.iter().map(|&node| key(node)).zip(0..).collect(),
            spans,
            guards,
            states: vec![P::State::default(); nodes.len()],
            memories: vec![P::Memory::default(); nodes.len()],
            is_taken: vec![false; graph.links.len()],
            is_reached,
            is_due: vec![true; nodes.len()],
            readers: RefCell::new(vec![SmallVec::new(); nodes.len()]),
            nodes,
            graph,
        }
    }

    fn inputs(&self, node: usize, block: u32) -> Inputs<'_, 'ir, P> {
        Inputs { solver: self, reader: node as u32, block: Some(block) }
    }

    /// Joins what arrives from each block along the links that can be taken.
    fn merge<T: Copy, L: Lattice>(
        &self,
        block: u32,
        incoming: Vec<(T, Block<'ir>)>,
        state: impl Fn(T, u32) -> L,
    ) -> L {
        let mut joined = L::default();
        let links = self.graph.incoming(block);
        let source = |link: u32| self.graph.links[link as usize].from;
        for (value, from) in incoming {
            let from = self.graph.numbers[&key(from)];
            let rest = &links[links.partition_point(|&link| source(link) < from)..];
            for &link in rest.iter().take_while(|&&link| source(link) == from) {
                if self.is_taken[link as usize] {
                    joined.join(&state(value, link));
                }
            }
        }
        joined
    }

    /// The node's new states of its value and of memory, where it has them.
    fn evaluate(&self, node: usize, block: u32) -> (Option<P::State>, Option<P::Memory>) {
        let inputs = self.inputs(node, block);
        let Some(inst) = self.nodes[node].as_inst() else {
            let phi = self.memory_ssa.and_then(|ssa| ssa.phi(self.graph.blocks[block as usize]));
            let arriving = |state, _| inputs.memory_in(state).into_owned();
            return (None, phi.map(|phi| self.merge(block, phi.incoming(), arriving)));
        };
        if let Some(phi) = inst.as_phi() {
            let joined = self.merge(block, phi.incoming(), |value, link| {
                self.inputs(node, self.graph.links[link as usize].from).along(value, Some(link))
            });
            return (Some(self.problem.transfer_phi(phi, joined, &inputs)), None);
        }
        let access = self.memory_ssa.and_then(|ssa| ssa.access(inst));
        let memory = matches!(access, Some(Access::Def(_))).then(|| {
            let mut memory = inputs.memory().into_owned();
            self.problem.transfer_memory(inst, &inputs, &mut memory);
            memory
        });
        ((!inst.ty().is_void()).then(|| self.problem.transfer(inst, &inputs)), memory)
    }

    fn take_feasible_links(&mut self, node: usize, block: u32) {
        for link in self.graph.outgoing(block) {
            if !self.is_taken[link as usize]
                && self.problem.is_feasible(self.graph.edge(link), &self.inputs(node, block))
            {
                let to = self.graph.links[link as usize].to as usize;
                (self.is_taken[link as usize], self.is_reached[to]) = (true, true);
                let is_ordinary =
                    |node: &Value<'ir>| node.as_inst().is_some_and(|inst| inst.as_phi().is_none());
                let joins = self.spans[to].clone().take_while(|&at| !is_ordinary(&self.nodes[at]));
                joins.for_each(|at| self.is_due[at] = true);
            }
        }
    }

    fn sweep(&mut self, is_first: bool, narrows: bool) {
        for step in 0..self.graph.order.len() {
            let block = self.graph.order[step];
            if !self.is_reached[block as usize] {
                continue;
            }
            let widens = !is_first
                && self
                    .graph
                    .incoming(block)
                    .iter()
                    .any(|&link| self.is_taken[link as usize] && self.graph.closes_cycle(link));
            let span = self.spans[block as usize].clone();
            for node in span.clone() {
                if !(std::mem::take(&mut self.is_due[node]) || narrows) {
                    continue;
                }
                let is_join = self.nodes[node].as_inst().is_none_or(|inst| inst.as_phi().is_some());
                let update = match (narrows, widens && is_join) {
                    (true, _) => Update::Replace,
                    (_, true) => Update::Widen,
                    _ => Update::Join,
                };
                let (state, memory) = self.evaluate(node, block);
                if state.is_some_and(|new| update.apply(&mut self.states[node], new))
                    | memory.is_some_and(|new| update.apply(&mut self.memories[node], new))
                {
                    let readers = self.readers.get_mut()[node].drain(..);
                    readers.for_each(|reader| self.is_due[reader as usize] = true);
                }
                if node + 1 == span.end && !narrows {
                    self.take_feasible_links(node, block);
                }
            }
        }
    }

    /// Each node of a block that can run, with that block.
    fn reached(&self) -> impl Iterator<Item = (usize, u32)> {
        let blocks = self.graph.order.iter().filter(|&&block| self.is_reached[block as usize]);
        blocks.flat_map(|&block| self.spans[block as usize].clone().map(move |node| (node, block)))
    }

    /// Gives the state of each node that can run.
    fn run(mut self) -> Result<FxHashMap<Key, P::State>> {
        for round in 1.. {
            self.sweep(round == 1, false);
            match self.reached().find(|&(node, _)| self.is_due[node]) {
                None => break,
                Some((_, block)) if round >= P::LIMIT => {
                    return Err(diverges::<P>(self.graph.describe(block), P::LIMIT));
                }
                Some(_) => {}
            }
        }
        (0..P::NARROWING).for_each(|_| self.sweep(false, true));
        let reached: Vec<(usize, u32)> = self.reached().collect();
        for &(node, block) in &reached {
            if let Some(inst) = self.nodes[node].as_inst() {
                self.problem.finish(inst, &self.inputs(node, block));
            }
        }
        let nodes = reached.into_iter().map(|each| each.0);
        Ok(nodes.map(|at| (key(self.nodes[at]), std::mem::take(&mut self.states[at]))).collect())
    }
}

/// The solution of a [`SparseProblem`] for one function.
pub struct Sparse<P, S = <P as SparseProblem<'static>>::State> {
    problem: P,
    function: FunctionId,
    states: FxHashMap<Key, S>,
}

impl<'ir, P: SparseProblem<'ir, State = S>, S: Lattice> Sparse<P, S> {
    const HAS_MEMORY: bool = size_of::<P::Memory>() > 0;

    /// Solves it now, without a cache. Such a problem may hold handles.
    pub fn solve(problem: P, f: &FunctionView<'ir>) -> Result<Self> {
        let memory = Self::HAS_MEMORY.then(|| f.get::<MemorySsa>()).transpose()?;
        Self::solve_with(problem, f.function(), f.get::<DominatorTree>()?, memory)
    }

    /// As [`solve`](Self::solve), for one function of a module.
    pub fn solve_for(problem: P, m: &ModuleView<'ir>, function: Function<'ir>) -> Result<Self> {
        let memory = Self::HAS_MEMORY.then(|| m.get_for::<MemorySsa>(function)).transpose()?;
        Self::solve_with(problem, function, m.get_for::<DominatorTree>(function)?, memory)
    }

    fn solve_with(
        problem: P,
        function: Function<'ir>,
        dominators: DominatorTree<'_, 'ir>,
        memory: Option<MemorySsa<'_, 'ir>>,
    ) -> Result<Self> {
        let states = Solver::new(&problem, function, dominators, memory).run()?;
        Ok(Self { problem, function: function.id(), states })
    }

    /// The problem that was solved.
    pub fn problem(&self) -> &P {
        &self.problem
    }

    /// The state of a value where it is defined. An instruction that cannot run has the least state.
    pub fn of(&self, value: impl Into<Value<'ir>>) -> S {
        let value: Value<'ir> = value.into();
        match value.as_inst() {
            Some(inst) => self.states.get(&key(inst)).cloned().unwrap_or_default(),
            None => self.problem.initial(value),
        }
    }

    /// Whether [feasible](SparseProblem::is_feasible) edges lead to the block.
    pub fn can_run(&self, block: Block<'ir>) -> bool {
        self.states.contains_key(&key(block))
    }

    fn result(&self, inst: Inst<'ir>) -> Option<&S> {
        self.states.get(&key(inst)).filter(|_| !inst.ty().is_void())
    }

    /// What `fact` makes of each result that can be computed and its state, for
    /// [`set_facts`](crate::Edit::set_facts).
    pub fn facts<F>(
        &self,
        function: Function<'ir>,
        mut fact: impl FnMut(Inst<'ir>, &S) -> Option<F>,
    ) -> Vec<(Inst<'ir>, F)> {
        function.insts().filter_map(|inst| Some((inst, fact(inst, self.result(inst)?)?))).collect()
    }

    /// The function's body, with the state of each result.
    pub fn listing(&self, function: Function<'ir>) -> String {
        listing::beside(function, |value| match value.as_block() {
            Some(block) => (!self.can_run(block)).then(|| "unreachable".into()),
            None => Some(self.problem.describe(self.result(value.as_inst()?)?))
                .filter(|text| !text.is_empty()),
        })
    }
}

impl<P, S> Analysis for Sparse<P, S>
where
    P: Prepare + for<'ir> SparseProblem<'ir, State = S>,
    S: Lattice + Debug + 'static,
{
    type Unit = OnFunction;

    fn compute(f: &FunctionView<'_>) -> anyhow::Result<Self> {
        Ok(Self::solve(P::prepare(f)?, f)?)
    }

    fn describe(&self, module: Module<'_>) -> String {
        self.function.get(module).map(|function| self.listing(function)).unwrap_or_default()
    }
}

impl<P, S> Debug for Sparse<P, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sparse").field("function", &self.function).finish_non_exhaustive()
    }
}
