//! The reachable blocks of a function as numbers, in the order in which a solver visits them.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{
    Edge,
    problem::{Key, key},
};
use crate::ir::*;

/// Which way states flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the entry, along with control.
    Forward,
    /// From the exits, against control.
    Backward,
}

impl Direction {
    #[inline]
    pub(super) fn each_inst<'ir>(self, block: Block<'ir>, visit: impl FnMut(Inst<'ir>)) {
        match self {
            Self::Forward => block.each_inst().for_each(visit),
            Self::Backward => block.each_inst_backward().for_each(visit),
        }
    }

    /// The state at each point of a block, in the order in which the program runs.
    pub(super) fn replay<'ir, S: Clone>(
        self,
        block: Block<'ir>,
        entering: Option<&S>,
        transfer: impl Fn(Inst<'ir>, &mut S),
    ) -> Vec<S> {
        let Some(mut state) = entering.cloned() else { return Vec::new() };
        let mut states: Vec<S> = vec![state.clone()];
        self.each_inst(block, |inst| {
            transfer(inst, &mut state);
            states.push(state.clone());
        });
        if self == Self::Backward {
            states.reverse();
        }
        states
    }
}

/// An edge between numbered blocks.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub from: u32,
    pub to: u32,
    pub index: u32,
}

pub(super) struct Graph<'ir> {
    /// A block's position here is its number. The entry is first.
    pub blocks: Vec<Block<'ir>>,
    pub numbers: FxHashMap<Key, u32>,
    /// The numbers in reverse post-order.
    pub order: Vec<u32>,
    /// The position of each block in `order`.
    pub ranks: Vec<u32>,
    /// Sorted by `from`.
    pub links: Vec<Link>,
    out_starts: Vec<u32>,
    /// Positions in `links`, sorted by `to`.
    incoming: Vec<u32>,
    in_starts: Vec<u32>,
}

impl<'ir> Graph<'ir> {
    pub fn new(function: Function<'ir>) -> Self {
        let blocks = function.blocks();
        // The processor overlaps the waits for these only in a loop of their own.
        blocks
            .iter()
            .filter_map(|block| block.last())
            .for_each(|end| _ = end.prefetch([0, -64, -128, -192]));
        let numbers: FxHashMap<Key, u32> = blocks.iter().map(|&each| key(each)).zip(0..).collect();
        let mut links: Vec<Link> = Vec::with_capacity(2 * blocks.len());
        let mut out_starts: Vec<u32> = Vec::with_capacity(blocks.len() + 1);
        let mut in_starts: Vec<u32> = vec![0; blocks.len() + 1];
        for (block, from) in blocks.iter().zip(0..) {
            out_starts.push(links.len() as u32);
            for (next, index) in block.each_successor().zip(0..) {
                let to = numbers[&key(next)];
                in_starts[to as usize] += 1;
                links.push(Link { from, to, index });
            }
        }
        out_starts.push(links.len() as u32);
        for number in 0..blocks.len() {
            in_starts[number + 1] += in_starts[number];
        }
        let mut incoming: Vec<u32> = vec![0; links.len()];
        for (position, link) in links.iter().enumerate().rev() {
            in_starts[link.to as usize] -= 1;
            incoming[in_starts[link.to as usize] as usize] = position as u32;
        }
        let (order, ranks) = (Vec::with_capacity(blocks.len()), vec![u32::MAX; blocks.len()]);
        let mut graph =
            Self { blocks, numbers, order, ranks, links, out_starts, incoming, in_starts };
        graph.sort();
        graph
    }

    fn sort(&mut self) {
        let mut path: Vec<(u32, Range<u32>)> = Vec::new();
        if !self.blocks.is_empty() {
            self.ranks[0] = 0;
            path.push((0, self.outgoing(0)));
        }
        while let Some((block, rest)) = path.last_mut() {
            // Clang lists a loop's body before its exit, and the body should also be visited first.
            match rest.next_back().map(|link| self.links[link as usize].to) {
                Some(next) if self.is_reachable(next) => {}
                Some(next) => {
                    self.ranks[next as usize] = 0;
                    path.push((next, self.outgoing(next)));
                }
                None => {
                    self.order.push(*block);
                    path.pop();
                }
            }
        }
        self.order.reverse();
        self.order.iter().zip(0..).for_each(|(&block, rank)| self.ranks[block as usize] = rank);
    }

    #[inline]
    pub fn is_reachable(&self, block: u32) -> bool {
        self.ranks[block as usize] != u32::MAX
    }

    #[inline]
    pub fn outgoing(&self, block: u32) -> Range<u32> {
        self.out_starts[block as usize]..self.out_starts[block as usize + 1]
    }

    #[inline]
    pub fn incoming(&self, block: u32) -> &[u32] {
        let [start, end] = [block, block + 1].map(|at| self.in_starts[at as usize] as usize);
        &self.incoming[start..end]
    }

    /// Every cycle has such a link, even one that is no natural loop.
    #[inline]
    pub fn closes_cycle(&self, link: u32) -> bool {
        let Link { from, to, .. } = self.links[link as usize];
        self.is_reachable(from) && self.ranks[to as usize] <= self.ranks[from as usize]
    }

    #[inline]
    pub fn edge(&self, link: u32) -> Edge<'ir> {
        let Link { from, to, index } = self.links[link as usize];
        Edge { from: self.blocks[from as usize], to: self.blocks[to as usize], index }
    }

    pub fn describe(&self, block: u32) -> String {
        let block = self.blocks[block as usize];
        format!("block {block:?} in function `{}`", block.function().name())
    }
}
