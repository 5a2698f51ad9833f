//! The loops of machine code. LLVM's own analysis would still tell apart blocks that share an address.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::{
    Direction::Incoming,
    algo::{dominators::simple_fast, kosaraju_scc},
    graph::{DiGraph, NodeIndex},
};

use super::layout::Block;

pub(super) struct Cycle {
    pub header: usize,
    pub blocks: BTreeSet<usize>,
    /// The blocks whose edges to the header belong to it.
    pub latches: BTreeSet<usize>,
    /// Whether the header is its only way in.
    pub is_natural: bool,
    pub depth: u32,
}

impl Cycle {
    /// The loop that only these of its back edges make.
    pub fn part(&self, all: &[Block], latches: BTreeSet<usize>) -> Self {
        let mut predecessors: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for &from in &self.blocks {
            all[from]
                .successors
                .iter()
                .for_each(|&to| predecessors.entry(to).or_default().push(from));
        }
        let mut blocks: BTreeSet<usize> = BTreeSet::from([self.header]);
        let mut work: Vec<usize> = latches.iter().copied().collect();
        while let Some(block) = work.pop() {
            if blocks.insert(block) {
                work.extend(&predecessors[&block]);
            }
        }
        Self { blocks, latches, depth: self.depth + 1, ..*self }
    }

    /// Whether this edge of the function is one of its own.
    pub fn has_edge(&self, from: usize, to: usize) -> bool {
        if to == self.header { self.latches.contains(&from) } else { self.blocks.contains(&to) }
    }
}

/// Each comes after those around it.
pub(super) fn cycles(blocks: &[Block]) -> Vec<Cycle> {
    if blocks.iter().enumerate().all(|(from, block)| block.successors.iter().all(|&to| to > from)) {
        return Vec::new();
    }
    let mut graph: DiGraph<(), ()> = DiGraph::new();
    blocks.iter().for_each(|_| _ = graph.add_node(()));
    for (from, block) in blocks.iter().enumerate() {
        block
            .successors
            .iter()
            .for_each(|&to| _ = graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ()));
    }
    let dominators = simple_fast(&graph, NodeIndex::new(0));
    let is_reached = |block: usize| dominators.dominators(NodeIndex::new(block)).is_some();
    let predecessors = |block: usize| {
        graph
            .neighbors_directed(NodeIndex::new(block), Incoming)
            .map(NodeIndex::index)
            .filter(|&it| is_reached(it))
    };
    // Each strongly connected part is a cycle, and holds those that remain without its ways in.
    let mut found: Vec<Cycle> = Vec::new();
    let mut work: Vec<(Vec<usize>, u32)> =
        vec![((0..blocks.len()).filter(|&it| is_reached(it)).collect(), 0)];
    while let Some((region, depth)) = work.pop() {
        let mut part: DiGraph<usize, ()> = DiGraph::new();
        region.iter().for_each(|&block| _ = part.add_node(block));
        for (from, &block) in region.iter().enumerate() {
            for to in
                blocks[block].successors.iter().filter_map(|next| region.binary_search(next).ok())
            {
                part.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
            }
        }
        for component in kosaraju_scc(&part) {
            if component.len() == 1 && !part.contains_edge(component[0], component[0]) {
                continue;
            }
            let members: BTreeSet<usize> = component.into_iter().map(|node| part[node]).collect();
            let is_entry =
                |&block: &usize| block == 0 || predecessors(block).any(|it| !members.contains(&it));
            let entries: Vec<usize> = members.iter().copied().filter(is_entry).collect();
            // A way in that heads a natural loop of its own stays, so that this loop is found.
            let heads_loop = |&block: &usize| {
                let dominates = |latch: usize| {
                    dominators
                        .dominators(NodeIndex::new(latch))
                        .is_some_and(|mut all| all.any(|it| it.index() == block))
                };
                predecessors(block).any(dominates)
            };
            let header = match entries[..] {
                [only] => only,
                _ => entries.iter().copied().find(|it| !heads_loop(it)).unwrap_or(entries[0]),
            };
            work.push((
                members.iter().copied().filter(|&block| block != header).collect(),
                depth + 1,
            ));
            let latches = predecessors(header).filter(|it| members.contains(it)).collect();
            let is_natural = entries.len() == 1;
            found.push(Cycle { header, blocks: members, latches, is_natural, depth });
        }
    }
    found
}
