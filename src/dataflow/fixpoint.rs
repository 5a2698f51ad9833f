//! Moves states through the blocks of a function until none changes.

use super::{Direction, Lattice, graph::Graph, problem::diverges};
use crate::Result;

/// Transfer functions on the numbers of a [`Graph`].
pub(super) trait Flow {
    /// The user's type, which an error names.
    type Problem;
    type State: Lattice;
    const DIRECTION: Direction;
    const LIMIT: u32;

    fn boundary(&self, block: u32) -> Self::State;
    fn through_block(&self, block: u32, state: &mut Self::State);
    /// Whether [`along_link`](Self::along_link) may do anything.
    fn affects(&self, link: u32) -> bool;
    fn along_link(&self, link: u32, state: &mut Self::State) -> bool;
}

/// The state in which the flow enters each block, or `None` where it never does.
pub(super) fn solve<F: Flow>(graph: &Graph<'_>, flow: &F) -> Result<Vec<Option<F::State>>> {
    let is_forward = F::DIRECTION == Direction::Forward;
    let start = |block: u32| match is_forward {
        true => (block == 0).then(|| flow.boundary(block)),
        false if !graph.is_reachable(block) => None,
        false if graph.outgoing(block).is_empty() => Some(flow.boundary(block)),
        // An endless loop leads to no exit, and still has effects.
        false => Some(F::State::default()),
    };
    let mut states: Vec<Option<F::State>> = (0..graph.blocks.len() as u32).map(start).collect();
    let mut is_due: Vec<bool> = states.iter().map(Option::is_some).collect();
    let (mut state, mut on_link): (F::State, F::State) = Default::default();
    for round in 1.. {
        let mut behind: Option<u32> = None;
        for step in 0..graph.order.len() {
            let block = graph.order[if is_forward { step } else { graph.order.len() - 1 - step }];
            let is_due_now = std::mem::take(&mut is_due[block as usize]);
            let Some(entering) = states[block as usize].as_ref().filter(|_| is_due_now) else {
                continue;
            };
            state.clone_from(entering);
            flow.through_block(block, &mut state);
            let follow = |link: u32| {
                let ends = graph.links[link as usize];
                let next = if is_forward { ends.to } else { ends.from };
                let mut arriving = &state;
                if flow.affects(link) {
                    on_link.clone_from(&state);
                    if !flow.along_link(link, &mut on_link) {
                        return;
                    }
                    arriving = &on_link;
                }
                let closes_cycle = graph.closes_cycle(link);
                let has_changed = match &mut states[next as usize] {
                    Some(old) if closes_cycle => old.widen(arriving),
                    Some(old) => old.join(arriving),
                    none => none.replace(arriving.clone()).is_none(),
                };
                if has_changed {
                    is_due[next as usize] = true;
                    behind = behind.or(closes_cycle.then_some(next));
                }
            };
            if is_forward {
                graph.outgoing(block).for_each(follow);
            } else {
                let is_live = |&link: &u32| graph.is_reachable(graph.links[link as usize].from);
                graph.incoming(block).iter().copied().filter(is_live).for_each(follow);
            }
        }
        match behind {
            None => break,
            Some(block) if round >= F::LIMIT => {
                return Err(diverges::<F::Problem>(graph.describe(block), F::LIMIT));
            }
            Some(_) => {}
        }
    }
    Ok(states)
}
