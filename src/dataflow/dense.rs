//! Problems that have a state at each point of a function.

use std::fmt::{self, Debug};

use rustc_hash::FxHashMap;

use super::{
    Direction, Edge, Lattice, Prepare,
    fixpoint::{self, Flow},
    graph::Graph,
    listing,
    problem::{Key, LIMIT, key},
};
use crate::{
    FunctionView, Result,
    analysis::{Analysis, OnFunction},
    ir::*,
};

/// A problem that has a state between any two instructions. [`Dense`] solves it.
pub trait DenseProblem<'ir> {
    /// What is known at one point.
    type State: Lattice + Debug;

    /// Which way states flow.
    const DIRECTION: Direction;

    /// After this many rounds over the function, the solver gives up with an error.
    const LIMIT: u32 = LIMIT;

    /// The state at the function's entry or, going backward, at the end of a block without successors.
    fn boundary(&self, _block: Block<'ir>) -> Self::State {
        Self::State::default()
    }

    /// Moves the state across one instruction. A greater state must not give a lesser one.
    fn transfer(&self, inst: Inst<'ir>, state: &mut Self::State);

    /// Moves the state across an edge. `false` says that the edge cannot be taken in this state.
    fn transfer_edge(&self, _edge: Edge<'ir>, _state: &mut Self::State) -> bool {
        true
    }

    /// How `print<NAME>` shows a state.
    fn describe(&self, state: &Self::State) -> String {
        format!("{state:?}")
    }
}

/// The solution of a [`DenseProblem`] for one function.
///
/// A point has no state if control cannot reach it, or if it belongs to another function. *Before*
/// and *after* always mean the order in which the program runs.
pub struct Dense<P, S = <P as DenseProblem<'static>>::State> {
    problem: P,
    function: FunctionId,
    numbers: FxHashMap<Key, u32>,
    entering: Vec<Option<S>>,
}

struct ByInstruction<'a, 'ir, P>(&'a P, &'a Graph<'ir>);

impl<'ir, P: DenseProblem<'ir>> Flow for ByInstruction<'_, 'ir, P> {
    type Problem = P;
    type State = P::State;
    const DIRECTION: Direction = P::DIRECTION;
    const LIMIT: u32 = P::LIMIT;

    fn boundary(&self, block: u32) -> P::State {
        self.0.boundary(self.1.blocks[block as usize])
    }

    fn through_block(&self, block: u32, state: &mut P::State) {
        P::DIRECTION.each_inst(self.1.blocks[block as usize], |inst| self.0.transfer(inst, state));
    }

    fn affects(&self, _: u32) -> bool {
        true
    }

    fn along_link(&self, link: u32, state: &mut P::State) -> bool {
        self.0.transfer_edge(self.1.edge(link), state)
    }
}

impl<'ir, P: DenseProblem<'ir, State = S>, S: Lattice> Dense<P, S> {
    /// Solves it now, without a cache. Such a problem may hold handles.
    pub fn solve(problem: P, function: Function<'ir>) -> Result<Self> {
        let graph = Graph::new(function);
        let entering = fixpoint::solve(&graph, &ByInstruction(&problem, &graph))?;
        Ok(Self { problem, function: function.id(), numbers: graph.numbers, entering })
    }

    /// The problem that was solved.
    pub fn problem(&self) -> &P {
        &self.problem
    }

    /// The state in which the flow enters a block: at its start or, going backward, at its end.
    pub fn entering(&self, block: Block<'ir>) -> Option<&S> {
        self.entering[*self.numbers.get(&key(block))? as usize].as_ref()
    }

    /// The state at the start of a block, and then that after each of its instructions.
    pub fn states(&self, block: Block<'ir>) -> Vec<S> {
        let transfer = |inst, state: &mut S| self.problem.transfer(inst, state);
        P::DIRECTION.replay(block, self.entering(block), transfer)
    }

    /// The state just before an instruction. For many instructions, use [`states`](Self::states).
    pub fn before(&self, inst: Inst<'ir>) -> Option<S> {
        let position = inst.block().insts().position(|each| each == inst)?;
        self.states(inst.block()).into_iter().nth(position)
    }

    /// The state just after an instruction.
    pub fn after(&self, inst: Inst<'ir>) -> Option<S> {
        let position = inst.block().insts().position(|each| each == inst)?;
        self.states(inst.block()).into_iter().nth(position + 1)
    }

    /// What `fact` makes of each instruction and the state after it, for
    /// [`set_facts`](crate::Edit::set_facts).
    pub fn facts<F>(
        &self,
        function: Function<'ir>,
        mut fact: impl FnMut(Inst<'ir>, S) -> Option<F>,
    ) -> Vec<(Inst<'ir>, F)> {
        let after = |block: Block<'ir>| block.insts().zip(self.states(block).into_iter().skip(1));
        let all = function.blocks().into_iter().flat_map(after);
        all.filter_map(|(inst, state)| Some((inst, fact(inst, state)?))).collect()
    }

    /// The function's body, with the state after each label and instruction.
    pub fn listing(&self, function: Function<'ir>) -> String {
        listing::of_points(
            function,
            |block| self.states(block),
            |state| self.problem.describe(&state),
        )
    }
}

impl<P, S> Analysis for Dense<P, S>
where
    P: Prepare + for<'ir> DenseProblem<'ir, State = S>,
    S: Lattice + Debug + 'static,
{
    type Unit = OnFunction;

    fn compute(f: &FunctionView<'_>) -> anyhow::Result<Self> {
        Ok(Self::solve(P::prepare(f)?, f.function())?)
    }

    fn describe(&self, module: Module<'_>) -> String {
        self.function.get(module).map(|function| self.listing(function)).unwrap_or_default()
    }
}

impl<P, S: Debug> Debug for Dense<P, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.entering.fmt(f)
    }
}
