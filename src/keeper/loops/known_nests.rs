//! Remembers the nests of small control-flow graphs. Passes take a function back and forth between a
//! few, and many functions have the same.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::nest::Nest;
use crate::ir::*;

const MOST_BLOCKS: usize = 24;
const MOST_NESTS: usize = 4096;

/// For each block in turn, the positions of its successors and then `u8::MAX`.
type Graph = SmallVec<[u8; 96]>;

thread_local! {
    /// Each nest, with the position of each of its blocks in the function.
    static KNOWN: RefCell<FxHashMap<Graph, (Nest, Vec<u8>)>> = RefCell::default();
}

pub(super) fn is_finished(blocks: &[Block<'static>]) -> bool {
    !blocks.is_empty() && blocks.iter().all(|block| block.terminator().is_some())
}

/// What `compute` gives, which is a nest and the block with each number. `None` if the function is unfinished.
pub(super) fn nest_of(
    function: Function<'static>,
    compute: impl FnOnce() -> (Nest, Vec<Block<'static>>),
) -> Option<(Nest, Vec<Block<'static>>)> {
    let all = function.blocks();
    if all.is_empty() || all.len() > MOST_BLOCKS {
        return is_finished(&all).then(compute);
    }
    let position =
        |block: Block<'static>| all.iter().position(|&it| it == block).map(|it| it as u8);
    let mut graph = Graph::new();
    for block in &all {
        for to in block.terminator()?.successors() {
            graph.push(position(to)?);
        }
        graph.push(u8::MAX);
    }
    KNOWN.with_borrow_mut(|known| {
        if let Some((nest, positions)) = known.get(&graph) {
            return Some((
                nest.clone(),
                positions.iter().map(|&it| all[usize::from(it)]).collect(),
            ));
        }
        if known.len() == MOST_NESTS {
            known.clear();
        }
        let (nest, blocks) = compute();
        known.insert(graph, (nest.clone(), blocks.iter().copied().filter_map(position).collect()));
        Some((nest, blocks))
    })
}
