//! What decides whether a point in a function is reached: its guard.
//!
//! A guard is the function's entry, an instruction that may not return, one edge of a branch, or a
//! join of guards. Each has the guards before it among its inputs. So it stands for all paths that
//! lead to it, those around loops too, and a loop that may not end guards the code after it.
//!
//! Where all paths from a branch meet again, the branch decides nothing. To find those places in
//! linear time, each guard has a random flow, which a branch divides among its edges and a join adds
//! up. A join whose flow is that of an earlier guard is that guard.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::graph::{Graph, Node};
use crate::{fact::fingerprint::hash::Hash, ir::*};

/// A function's blocks in reverse postorder, which layout does not change; then the unreachable.
pub(super) struct Order<'ir> {
    pub blocks: Vec<Block<'ir>>,
    pub positions: FxHashMap<Block<'ir>, usize>,
    pub successors: Vec<SmallVec<[usize; 2]>>,
    reachable: usize,
}

impl<'ir> Order<'ir> {
    pub fn of(function: Function<'ir>) -> Self {
        let layout = function.blocks();
        let mut unseen: FxHashMap<Block<'ir>, Vec<Block<'ir>>> =
            layout.iter().map(|&block| (block, block.successors())).collect();
        let mut enter = |block: Block<'ir>| Some((block, unseen.remove(&block)?, 0));
        let mut path: Vec<(Block<'ir>, Vec<Block<'ir>>, usize)> =
            layout.first().copied().and_then(&mut enter).into_iter().collect();
        let mut order: Vec<(Block<'ir>, Vec<Block<'ir>>)> = Vec::with_capacity(layout.len());
        while let Some((block, targets, done)) = path.pop() {
            match targets.get(done).copied() {
                Some(target) => {
                    path.push((block, targets, done + 1));
                    path.extend(enter(target));
                }
                None => order.push((block, targets)),
            }
        }
        order.reverse();
        let reachable = order.len();
        order.extend(layout.iter().filter_map(|block| unseen.remove_entry(block)));
        let blocks: Vec<Block<'ir>> = order.iter().map(|(block, _)| *block).collect();
        let positions: FxHashMap<Block<'ir>, usize> = blocks.iter().copied().zip(0..).collect();
        let number = |(_, targets): &(_, Vec<Block<'ir>>)| {
            targets.iter().filter_map(|target| positions.get(target).copied()).collect()
        };
        Self { successors: order.iter().map(number).collect(), blocks, positions, reachable }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Guard {
    pub node: Node,
    flow: u64,
}

impl Guard {
    /// One whose flow is no other's.
    pub fn new(node: Node) -> Self {
        Self { node, flow: Hash(node as u64).and(0).0 }
    }
}

/// Works out the guards of blocks, which must be entered and left in their order.
pub(super) struct Control<'a, 'ir> {
    order: &'a Order<'ir>,
    entry: Guard,
    is_header: Vec<bool>,
    by_flow: FxHashMap<u64, Node>,
    /// For each block, the edges into it: where each comes from, and its guard.
    pub edges: Vec<SmallVec<[(usize, Guard); 2]>>,
    joins: Vec<(usize, Node)>,
}

impl<'a, 'ir> Control<'a, 'ir> {
    pub fn new(order: &'a Order<'ir>, entry: Node) -> Self {
        let mut is_header = vec![false; order.blocks.len()];
        for (from, targets) in order.successors[..order.reachable].iter().enumerate() {
            targets.iter().filter(|&&to| to <= from).for_each(|&to| is_header[to] = true);
        }
        let edges = vec![SmallVec::new(); order.blocks.len()];
        let (by_flow, joins) = Default::default();
        Self { order, entry: Guard::new(entry), is_header, by_flow, edges, joins }
    }

    /// The guard at the top of a block.
    pub fn enter(&mut self, block: usize, graph: &mut Graph) -> Guard {
        if block == 0 {
            return self.entry;
        }
        if block >= self.order.reachable {
            return Guard::new(graph.add(Hash::of("unreachable"), []));
        }
        let mut join = || {
            let node = graph.reserve();
            self.joins.push((block, node));
            node
        };
        if self.is_header[block] {
            return Guard::new(join());
        }
        let flow = self.edges[block].iter().fold(0, |sum, edge| edge.1.flow.wrapping_add(sum));
        Guard { node: *self.by_flow.entry(flow).or_insert_with(join), flow }
    }

    /// `guard` is the one after the block's terminator, whose node is `end`.
    pub fn leave(&mut self, block: usize, guard: Guard, end: Node, graph: &mut Graph) {
        if block >= self.order.reachable {
            return;
        }
        self.by_flow.insert(guard.flow, guard.node);
        let targets = &self.order.successors[block];
        let mut rest = guard.flow;
        for (index, &target) in targets.iter().enumerate() {
            let mut edge = guard;
            if targets.len() > 1 {
                edge = Guard::new(graph.add(Hash::of("edge").and(index as u64), [end]));
                if index + 1 == targets.len() {
                    edge.flow = rest;
                }
                rest = rest.wrapping_sub(edge.flow);
                self.by_flow.insert(edge.flow, edge.node);
            }
            self.edges[target].push((block, edge));
        }
    }

    /// Call once all blocks have been left, when the back edges are known too.
    pub fn define_joins(&self, graph: &mut Graph) {
        for &(block, node) in &self.joins {
            graph.define(node, Hash::of("join"), self.edges[block].iter().map(|edge| edge.1.node));
        }
    }
}
