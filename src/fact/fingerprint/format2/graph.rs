//! Hashes each node of a graph together with all that it reaches, in linear time.

use std::ops::Range;

use crate::fact::fingerprint::hash::Hash;

pub(super) type Node = usize;

#[derive(Default)]
pub(super) struct Graph {
    /// Each node's own state, and where its inputs are.
    nodes: Vec<(Hash, Range<u32>)>,
    inputs: Vec<Node>,
}

impl Graph {
    /// A node that others can name before it is defined.
    pub fn reserve(&mut self) -> Node {
        self.nodes.push((Hash(0), 0..0));
        self.nodes.len() - 1
    }

    pub fn define(&mut self, node: Node, state: Hash, inputs: impl IntoIterator<Item = Node>) {
        let start = self.inputs.len() as u32;
        self.inputs.extend(inputs);
        self.nodes[node] = (state, start..self.inputs.len() as u32);
    }

    pub fn add(&mut self, state: Hash, inputs: impl IntoIterator<Item = Node>) -> Node {
        let node = self.reserve();
        self.define(node, state, inputs);
        node
    }

    pub fn state(&self, node: Node) -> Hash {
        self.nodes[node].0
    }

    fn inputs(&self, node: Node) -> &[Node] {
        let Range { start, end } = self.nodes[node].1;
        &self.inputs[start as usize..end as usize]
    }

    /// Finds the strongly connected components with Tarjan's algorithm, without recursion.
    pub fn hashes(&self) -> Vec<u64> {
        const UNSEEN: usize = usize::MAX;
        const DONE: usize = usize::MAX - 1;
        let mut hashes: Vec<u64> = vec![0; self.nodes.len()];
        let mut positions: Vec<usize> = vec![UNSEEN; self.nodes.len()];
        let mut open: Vec<Node> = Vec::new();
        // Each node's inputs that are left, its position in `open`, and the lowest that it reaches.
        let mut frames: Vec<(&[Node], usize, usize)> = Vec::new();
        for root in 0..self.nodes.len() {
            let mut next = Some(root);
            loop {
                if let Some(node) = next.filter(|&node| positions[node] == UNSEEN) {
                    positions[node] = open.len();
                    frames.push((self.inputs(node), open.len(), open.len()));
                    open.push(node);
                }
                let Some((inputs, position, lowest)) = frames.last_mut() else { break };
                next = inputs.split_off_first().copied();
                if let Some(input) = next {
                    *lowest = positions[input].min(*lowest);
                    continue;
                }
                let (position, lowest) = (*position, *lowest);
                frames.pop();
                if lowest == position {
                    self.hash_component(&mut open[position..], &mut hashes);
                    open.drain(position..).for_each(|node| positions[node] = DONE);
                } else if let Some(parent) = frames.last_mut() {
                    parent.2 = parent.2.min(lowest);
                }
            }
        }
        hashes
    }

    /// Members name each other by their rank, so nodes outside the component do not matter.
    fn hash_component(&self, members: &mut [Node], hashes: &mut [u64]) {
        members.sort_unstable();
        members.iter().zip(0..).for_each(|(&node, rank)| hashes[node] = rank);
        let own =
            |node: Node| self.state(node).and_all(self.inputs(node).iter().map(|&i| hashes[i]));
        if let [node] = *members {
            hashes[node] = own(node).0;
            return;
        }
        let whole = Hash(0).and_all(members.iter().map(|&node| own(node).0));
        members.iter().for_each(|&node| hashes[node] = whole.and(hashes[node]).0);
    }
}
