//! A function's blocks, dominators and loops at one moment, as plain data.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{fact::shape::Shape, ir::*};

#[derive(Clone, Debug, Default)]
pub(super) struct NestBlock {
    pub successors: SmallVec<[u32; 2]>,
    pub dominator: Option<u32>,
    pub innermost: Option<u32>,
    /// Whether it may be on a cycle with two ways in, which is no loop.
    pub is_irreducible: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct NestLoop {
    pub header: u32,
    pub parent: Option<u32>,
    pub depth: u32,
    /// Those of its inner loops too.
    pub blocks: Vec<u32>,
}

/// Blocks and loops are named by their numbers here. Only reachable blocks have one.
#[derive(Clone, Debug, Default)]
pub(super) struct Nest {
    pub blocks: Vec<NestBlock>,
    /// Outer loops come first.
    pub loops: Vec<NestLoop>,
}

impl Nest {
    /// Also returns the block with each number.
    pub fn of(shape: &Shape<'static>) -> (Self, Vec<Block<'static>>) {
        let dominators = shape.dominators();
        let numbers: FxHashMap<Block<'static>, u32> =
            dominators.iter().map(|each| each.0).zip(0..).collect();
        let mut nest = Self::default();
        nest.blocks.extend(dominators.iter().map(|(block, dominator)| NestBlock {
            successors: block.successors().iter().map(|to| numbers[to]).collect(),
            dominator: dominator.map(|dominator| numbers[&dominator]),
            ..NestBlock::default()
        }));
        for of in shape.loops() {
            let (number, header) = (nest.loops.len() as u32, numbers[&of.header()]);
            let parent = nest.innermost(header);
            let blocks: Vec<u32> = shape.blocks(of).iter().map(|block| numbers[block]).collect();
            blocks.iter().for_each(|&block| nest.blocks[block as usize].innermost = Some(number));
            let depth = parent.map_or(1, |parent| nest.loops[parent as usize].depth + 1);
            nest.loops.push(NestLoop { header, parent, depth, blocks });
        }
        nest.find_irreducible_blocks();
        (nest, dominators.into_iter().map(|each| each.0).collect())
    }

    /// Without the loops' back edges, such cycles are all that is left. So the blocks that remain after
    /// peeling off sources, and then sinks, are on one or between two.
    pub fn find_irreducible_blocks(&mut self) {
        let closes_loop = |from: u32, to: u32| {
            self.innermost(to)
                .is_some_and(|of| self.get(of).header == to && self.contains(of, from))
        };
        let all = (0..self.blocks.len() as u32)
            .flat_map(|from| self.successors(from).map(move |to| (from, to)));
        let mut edges: Vec<(u32, u32)> = all.filter(|&(from, to)| !closes_loop(from, to)).collect();
        for _ in 0..2 {
            let mut incoming: Vec<u32> = vec![0; self.blocks.len()];
            edges.iter().for_each(|edge| incoming[edge.1 as usize] += 1);
            let mut sources: Vec<u32> =
                (0..).zip(&incoming).filter(|each| *each.1 == 0).map(|each| each.0).collect();
            while let Some(source) = sources.pop() {
                let rest = &edges[edges.partition_point(|edge| edge.0 < source)..];
                for &(_, to) in rest.iter().take_while(|edge| edge.0 == source) {
                    incoming[to as usize] -= 1;
                    sources.extend((incoming[to as usize] == 0).then_some(to));
                }
            }
            edges = edges
                .into_iter()
                .filter(|edge| incoming[edge.0 as usize] > 0)
                .map(|(from, to)| (to, from))
                .collect();
            if edges.is_empty() {
                return;
            }
            edges.sort_unstable();
        }
        edges.into_iter().for_each(|edge| self.blocks[edge.0 as usize].is_irreducible = true);
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.blocks.iter().map(|it| &it.successors).eq(other.blocks.iter().map(|it| &it.successors))
            && self.loops.iter().map(|it| it.header).eq(other.loops.iter().map(|it| it.header))
    }

    pub fn is_irreducible(&self, block: u32) -> bool {
        self.blocks[block as usize].is_irreducible
    }

    pub fn get(&self, of: u32) -> &NestLoop {
        &self.loops[of as usize]
    }

    pub fn successors(&self, block: u32) -> impl Iterator<Item = u32> {
        self.blocks[block as usize].successors.iter().copied()
    }

    pub fn innermost(&self, block: u32) -> Option<u32> {
        self.blocks[block as usize].innermost
    }

    pub fn depth(&self, block: u32) -> u32 {
        self.innermost(block).map_or(0, |of| self.get(of).depth)
    }

    /// A loop, and then each one around it.
    pub fn outwards(&self, of: Option<u32>) -> impl Iterator<Item = u32> {
        std::iter::successors(of, |&inner| self.get(inner).parent)
    }

    pub fn contains(&self, of: u32, block: u32) -> bool {
        self.outwards(self.innermost(block)).any(|around| around == of)
    }

    pub fn blocks_of(&self, of: u32) -> impl Iterator<Item = u32> {
        self.get(of).blocks.iter().copied()
    }

    /// The blocks that are in no inner loop.
    pub fn own_blocks(&self, of: u32) -> impl Iterator<Item = u32> {
        self.blocks_of(of).filter(move |&block| self.innermost(block) == Some(of))
    }

    pub fn latches(&self, of: u32) -> impl Iterator<Item = u32> {
        self.blocks_of(of)
            .filter(move |&block| self.successors(block).any(|to| to == self.get(of).header))
    }

    pub fn exits_from(&self, of: u32, block: u32) -> impl Iterator<Item = u32> {
        self.successors(block).filter(move |&to| !self.contains(of, to))
    }

    pub fn exiting_blocks(&self, of: u32) -> impl Iterator<Item = u32> {
        self.blocks_of(of).filter(move |&block| self.exits_from(of, block).next().is_some())
    }

    /// The blocks that every cycle through the header passes, from the header on.
    pub fn spine(&self, of: u32) -> Vec<u32> {
        let header = self.get(of).header;
        let upwards = |latch: u32| {
            let next = move |&block: &u32| {
                self.blocks[block as usize].dominator.filter(|_| block != header)
            };
            std::iter::successors(Some(latch), next)
        };
        let mut latches = self.latches(of);
        let mut spine: Vec<u32> = latches.next().into_iter().flat_map(upwards).collect();
        spine.reverse();
        for latch in latches {
            // Dominators are numbered before what they dominate, so the spine is sorted.
            let shared = upwards(latch).find_map(|block| spine.binary_search(&block).ok());
            spine.truncate(shared.unwrap_or(0) + 1);
        }
        spine
    }
}
