//! A function's control flow graph, which can outlive the function.

use passwright::ir::{Block, Function, Opcode};
use petgraph::{
    algo::{dominators, kosaraju_scc, toposort},
    graph::{DiGraph, EdgeReference, NodeIndex},
    visit::{Dfs, EdgeRef},
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::inspect::Id;

/// Unlike LLVM's `LoopInfo`, this sees irreducible cycles.
pub struct Flow {
    graph: DiGraph<Id, ()>,
    nodes: FxHashMap<Id, NodeIndex>,
    /// The strongly connected component of each block that is on a cycle.
    cycles: FxHashMap<Id, usize>,
    unavoidable: FxHashSet<Id>,
    tree: dominators::Dominators<NodeIndex>,
}

impl Flow {
    pub fn of(function: Function<'_>) -> Self {
        let (blocks, mut graph) = (function.blocks(), DiGraph::new());
        let nodes: FxHashMap<Id, NodeIndex> =
            blocks.iter().map(|&b| (b.into(), graph.add_node(b.into()))).collect();
        for &block in &blocks {
            for to in block.successors() {
                graph.add_edge(nodes[&block.into()], nodes[&to.into()], ());
            }
        }
        let mut cycles = FxHashMap::default();
        for (number, members) in kosaraju_scc(&graph).into_iter().enumerate() {
            if members.len() > 1 || graph.contains_edge(members[0], members[0]) {
                cycles.extend(members.into_iter().map(|node| (graph[node], number)));
            }
        }
        let tree = dominators::simple_fast(&graph, nodes[&blocks[0].into()]);
        let mut unavoidable = FxHashSet::default();
        let ends = blocks.into_iter().filter_map(Block::terminator);
        let returns =
            ends.filter(|end| end.opcode() == Opcode::Ret).map(|end| Id::from(end.block()));
        if let [last] = returns.collect::<Vec<_>>()[..] {
            unavoidable
                .extend(tree.dominators(nodes[&last]).into_iter().flatten().map(|n| graph[n]));
        }
        Self { graph, nodes, cycles, unavoidable, tree }
    }

    pub fn dominates(&self, above: Id, below: Id) -> bool {
        self.tree
            .dominators(self.nodes[&below])
            .is_some_and(|mut all| all.any(|it| self.graph[it] == above))
    }

    /// Whether each cycle is entered at one block only, and so is a loop to LLVM.
    pub fn is_reducible(&self) -> bool {
        let is_forward = |edge: EdgeReference<'_, ()>| {
            let mut above = self.tree.dominators(edge.source());
            above.as_mut().is_some_and(|above| above.all(|it| it != edge.target()))
        };
        let forward = self.graph.edge_references().filter(|&edge| is_forward(edge));
        let forward = DiGraph::<(), ()>::from_edges(forward.map(|it| (it.source(), it.target())));
        toposort(&forward, None).is_ok()
    }

    pub fn repeats(&self, block: impl Into<Id>) -> bool {
        self.cycles.contains_key(&block.into())
    }

    /// Whether each call that reaches the function's only `ret` runs `block` exactly once.
    pub fn runs_once(&self, block: impl Into<Id>) -> bool {
        let block = block.into();
        self.unavoidable.contains(&block) && !self.repeats(block)
    }

    /// Whether each such call enters the region from `entry` up to `exit` exactly once.
    pub fn enters_once(&self, entry: Id, exit: Id) -> bool {
        self.unavoidable.contains(&entry)
            && (!self.repeats(entry) || self.cycles.get(&entry) != self.cycles.get(&exit))
    }

    /// The blocks of the region from `entry` up to `exit`.
    pub fn between(&self, entry: Id, exit: Id) -> Vec<Id> {
        let (mut blocks, mut seen) = (vec![entry], FxHashSet::from_iter([entry, exit]));
        for at in 0.. {
            let Some(block) = blocks.get(at) else { break };
            let successors = self.graph.neighbors(self.nodes[block]).map(|node| self.graph[node]);
            blocks.extend(successors.filter(|&next| seen.insert(next)));
        }
        blocks
    }

    /// The blocks that can start after one of `blocks` has ended.
    pub fn after(&self, blocks: impl Iterator<Item = Id>) -> FxHashSet<Id> {
        let mut search = Dfs::empty(&self.graph);
        search.stack.extend(blocks.flat_map(|block| self.graph.neighbors(self.nodes[&block])));
        std::iter::from_fn(|| search.next(&self.graph)).map(|node| self.graph[node]).collect()
    }
}
