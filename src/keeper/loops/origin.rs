//! Works out which of a function's loops each loop after a pass came from, and by which steps.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Facts, vectorized};
use crate::{
    fact::{
        LoopChange,
        holder::{attach, loop_facts},
        shape::Shape,
    },
    ir::*,
    keeper::passes::{Habit, Pass},
};

/// Marks instructions while a loop is unrolled, so that their copies can be counted.
const MARK: &str = "passwright.unrolling";

struct OldLoop {
    parent: Option<usize>,
    depth: usize,
    header: WeakValue,
    has_preheader: bool,
    facts: Facts,
    /// Each latch's terminator and condition.
    latches: Vec<[Option<WeakValue>; 2]>,
    /// If the header holds the only way out: the block that rotation makes the new header.
    second_block: Option<WeakValue>,
}

/// A function's loops before a pass.
#[derive(Default)]
pub(super) struct Snapshot {
    loops: Vec<OldLoop>,
    /// Each block, with the innermost loop around it.
    blocks: Vec<(WeakValue, Option<usize>)>,
    is_irreducible: bool,
    is_marked: bool,
}

/// Where a loop came from.
pub(super) struct Origin {
    /// A loop of the snapshot. Without one, its ID says which facts it has.
    pub source: Option<usize>,
    /// `None` if they are not understood.
    pub steps: Option<Vec<LoopChange<usize>>>,
}

fn latch_parts(latch: Block<'static>) -> [Option<Value<'static>>; 2] {
    let end = latch.terminator();
    [
        end.map(|end| *end),
        end.filter(|end| end.successors().len() > 1).and_then(|end| end.operand(0)),
    ]
}

fn back_edges(shape: &Shape<'static>, of: Loop<'static>) -> Vec<Block<'static>> {
    of.header().predecessors().into_iter().filter(|&from| shape.contains(of, from)).collect()
}

fn second_block(shape: &Shape<'static>, of: Loop<'static>) -> Option<Block<'static>> {
    let blocks = shape.blocks(of);
    // A call that never returns is a way out too.
    let may_leave = |block: &Block<'static>| {
        block.successors().into_iter().any(|next| !shape.contains(of, next))
            || block.insts().filter_map(Inst::as_call).any(|call| call.intrinsic().is_none())
    };
    let inside: Vec<Block<'static>> =
        of.header().successors().into_iter().filter(|&b| shape.contains(of, b)).collect();
    match inside[..] {
        [next] if next != of.header() && !blocks[1..].iter().any(may_leave) => Some(next),
        _ => None,
    }
}

impl Snapshot {
    /// `facts` has every loop, outer ones first.
    pub fn new(
        function: Function<'static>,
        shape: &Shape<'static>,
        facts: Vec<(Loop<'static>, Facts)>,
    ) -> Self {
        let numbers: FxHashMap<Loop<'static>, usize> =
            facts.iter().map(|each| each.0).zip(0..).collect();
        let mut loops: Vec<OldLoop> = Vec::new();
        for (of, facts) in facts {
            let parent = shape.parent(of).map(|parent| numbers[&parent]);
            let latches = back_edges(shape, of)
                .into_iter()
                .map(|latch| latch_parts(latch).map(|part| part.map(WeakValue::fixed)));
            let depth = parent.map_or(0, |parent| loops[parent].depth + 1);
            let mut entries = of.header().predecessors();
            entries.retain(|&from| !shape.contains(of, from));
            let has_preheader = matches!(entries[..], [only] if only.successors().len() == 1);
            let header = WeakValue::fixed(*of.header());
            loops.push(OldLoop {
                parent,
                depth,
                header,
                has_preheader,
                facts,
                latches: latches.collect(),
                second_block: None,
            });
        }
        let around = |block: Block<'static>| {
            (WeakValue::fixed(*block), shape.innermost(block).map(|of| numbers[&of]))
        };
        let blocks = function.blocks().into_iter().map(around).collect();
        Self { loops, blocks, is_irreducible: shape.is_irreducible(), is_marked: false }
    }

    pub fn facts(&self, of: usize) -> &Facts {
        &self.loops[of].facts
    }

    pub fn function(&self, module: Module<'static>) -> Option<Function<'static>> {
        self.blocks.iter().find_map(|(block, _)| block.get(module)?.parent_function())
    }

    fn alive_blocks(
        &self,
        module: Module<'static>,
    ) -> impl Iterator<Item = (Block<'static>, Option<usize>)> {
        self.blocks
            .iter()
            .filter_map(move |(block, of)| Some((block.get(module)?.as_block()?, *of)))
    }

    /// Notes what only one pass's rule needs.
    pub fn prepare(&mut self, pass: &Pass, function: Function<'static>) {
        let (module, types) = (function.module(), function.ty().types());
        if pass.is(Habit::Rotates)
            && let Some(shape) = Shape::of(function)
        {
            let numbers: FxHashMap<Block<'static>, Option<usize>> =
                self.alive_blocks(module).collect();
            for of in shape.loops() {
                if let Some(&Some(number)) = numbers.get(&of.header()) {
                    self.loops[number].second_block =
                        second_block(&shape, of).map(|block| WeakValue::fixed(*block));
                }
            }
        }
        if pass.is(Habit::Unrolls) {
            self.is_marked = true;
            let kind = types.metadata_kind(MARK);
            let int =
                |number: usize| Some(types.metadata_constant(types.i64().const_int(number as i64)));
            for (block, of) in
                self.alive_blocks(module).filter_map(|(block, of)| Some((block, of?)))
            {
                // Unrolling changes the code for a loop's counter, but leaves each copy's effects.
                for (inst, serial) in block
                    .insts()
                    .filter(|inst| inst.as_phi().is_none() && !inst.is_debug_intrinsic())
                    .zip(0..)
                {
                    let identity = int(block.raw().addr());
                    attach(
                        *inst,
                        kind,
                        Some(types.global_tuple(&[int(of), identity, int(serial)])),
                    );
                }
            }
        }
    }

    pub fn clean_up(&self, function: Function<'static>) {
        if self.is_marked {
            let kind = function.ty().types().metadata_kind(MARK);
            function.insts().for_each(|inst| attach(*inst, kind, None));
        }
    }

    fn common_ancestor(&self, mut a: usize, mut b: usize) -> Option<usize> {
        while a != b {
            let deeper = if self.loops[a].depth >= self.loops[b].depth { &mut a } else { &mut b };
            *deeper = self.loops[*deeper].parent?;
        }
        Some(a)
    }

    /// For each loop that the function has now, outer ones first.
    pub fn origins(
        &self,
        function: Function<'static>,
        shape: &Shape<'static>,
        pass: &Pass,
        module: Module<'static>,
    ) -> Vec<(Loop<'static>, Origin)> {
        let after =
            After { old: self, shape, pass, module, was_in: self.alive_blocks(module).collect() };
        let mut origins: Vec<(Loop<'static>, Origin)> =
            shape.loops().into_iter().map(|of| (of, after.origin(of))).collect();
        for (of, origin) in &mut origins {
            if let Some(steps) = &mut origin.steps {
                steps.extend(after.steps(*of, origin.source, function));
            }
        }
        origins
    }
}

/// A function after a pass, beside its snapshot.
struct After<'a> {
    old: &'a Snapshot,
    shape: &'a Shape<'static>,
    pass: &'a Pass,
    module: Module<'static>,
    /// The old blocks, with the loop that each was in.
    was_in: FxHashMap<Block<'static>, Option<usize>>,
}

impl After<'_> {
    /// These two redirect edges with no regard for loops, so two nested loops can become one.
    fn reshapes_loops(&self) -> bool {
        self.pass.is(Habit::SimplifiesCfg) || self.pass.is(Habit::ThreadsJumps)
    }

    /// The blocks that are in no inner loop.
    fn own_blocks(&self, of: Loop<'static>) -> impl Iterator<Item = Block<'static>> {
        self.shape
            .blocks(of)
            .into_iter()
            .filter(move |&block| self.shape.innermost(block) == Some(of))
    }

    fn origin(&self, of: Loop<'static>) -> Origin {
        let unknown = |source: Option<usize>| Origin { source, steps: None };
        let places: Vec<Option<usize>> = self
            .shape
            .blocks(of)
            .iter()
            .filter_map(|block| self.was_in.get(block).copied())
            .collect();
        if places.is_empty() {
            return self.origin_of_copy(of);
        }
        let own =
            self.own_blocks(of).filter_map(|block| self.was_in.get(&block).copied().flatten());
        let source = match self.was_in.get(&of.header()) {
            Some(&source) => source,
            None if self.reshapes_loops() => own.max_by_key(|&old| self.old.loops[old].depth),
            None => own.min_by_key(|&old| self.old.loops[old].depth),
        };
        let top = places
            .into_iter()
            .try_fold(source, |top, place| self.old.common_ancestor(top?, place?).map(Some));
        let (Some(inner), Some(Some(mut top))) = (source, top) else { return unknown(source) };
        if self.old.is_irreducible {
            // Deleting one edge can make a loop of a cycle that was none, and that no fact was about.
            let is_same = self.old.loops[inner].header.get(self.module) == Some(*of.header());
            if !is_same && !self.pass.is(Habit::Rotates) {
                return unknown(None);
            }
            if self.reshapes_loops() && self.has_new_back_edges(of, inner) {
                return unknown(source);
            }
        }
        if self.reshapes_loops() && self.has_new_back_edges(of, inner) {
            while let Some(parent) =
                self.old.loops[top].parent.filter(|&parent| !self.is_intact_around(of, parent))
            {
                top = parent;
            }
        }
        let outer = std::iter::successors(Some(inner), |&old| {
            self.old.loops[old].parent.filter(|_| old != top)
        });
        let merges = outer.skip(1).map(|outer| LoopChange::Merged { outer });
        Origin { source, steps: Some([LoopChange::Rewritten].into_iter().chain(merges).collect()) }
    }

    fn has_new_back_edges(&self, of: Loop<'static>, source: usize) -> bool {
        let now = |old: &[Option<WeakValue>; 2]| {
            old.each_ref().map(|part| part.as_ref().map(|part| part.get(self.module)))
        };
        let old: Vec<_> = self.old.loops[source].latches.iter().map(now).collect();
        back_edges(self.shape, of)
            .into_iter()
            .any(|latch| !old.contains(&latch_parts(latch).map(|part| part.map(Some))))
    }

    /// Whether the old loop `outer` is still a loop of its own around `of`, with all its back edges.
    fn is_intact_around(&self, of: Loop<'static>, outer: usize) -> bool {
        std::iter::successors(self.shape.parent(of), |&inner| self.shape.parent(inner)).any(
            |around| {
                self.own_blocks(around).any(|block| self.was_in.get(&block) == Some(&Some(outer)))
                    && back_edges(self.shape, around).len()
                        >= self.old.loops[outer].latches.len().min(2)
            },
        )
    }

    /// The marks in the loop's own blocks: each old loop, with the most copies of one instruction.
    fn copies(&self, of: Loop<'static>) -> FxHashMap<usize, u64> {
        let kind = self.module.types().metadata_kind(MARK);
        let mut counts: FxHashMap<Metadata<'static>, u64> = FxHashMap::default();
        for inst in self.own_blocks(of).flat_map(Block::insts) {
            if let Some(mark) = Metadata::attached(*inst, kind) {
                *counts.entry(mark).or_default() += 1;
            }
        }
        let mut most: FxHashMap<usize, u64> = FxHashMap::default();
        for (mark, count) in counts {
            let old = mark.operands().next().flatten().and_then(|old| old.as_constant()?.as_uint());
            let entry = most.entry(old.expect("we made the mark") as usize).or_default();
            *entry = count.max(*entry);
        }
        most
    }

    /// A loop of new blocks only. A remainder loop has marks but no ID; other copies have the ID.
    fn origin_of_copy(&self, of: Loop<'static>) -> Origin {
        let rewritten = Some(vec![LoopChange::Rewritten]);
        if self.old.is_marked && !self.old.is_irreducible {
            let source =
                self.copies(of).into_keys().min_by_key(|&old| (self.old.loops[old].depth, old));
            return Origin { source, steps: source.and(rewritten) };
        }
        let ids: FxHashSet<Vec<(&str, Metadata<'static>)>> = (back_edges(self.shape, of)
            .into_iter())
        .map(|latch| latch.terminator().into_iter().flat_map(loop_facts).collect())
        .collect();
        Origin {
            source: None,
            steps: rewritten.filter(|_| ids.len() == 1 && !self.reshapes_loops()),
        }
    }

    /// What the pass did besides rewriting.
    fn steps(
        &self,
        of: Loop<'static>,
        source: Option<usize>,
        function: Function<'static>,
    ) -> Vec<LoopChange<usize>> {
        let is_copy = !self.was_in.contains_key(&of.header());
        let mut steps: Vec<LoopChange<usize>> = Vec::new();
        match (self.pass.habit(), source) {
            (Some(Habit::Rotates), Some(source)) => {
                let second = self.old.loops[source]
                    .second_block
                    .as_ref()
                    .and_then(|block| block.get(self.module));
                steps.extend((second == Some(*of.header())).then_some(LoopChange::Rotated));
            }
            (Some(Habit::Unrolls), Some(source)) => {
                let factor = self.copies(of).get(&source).copied().filter(|&factor| factor > 1);
                steps.extend(factor.map(|factor| LoopChange::Unrolled { factor }));
                if is_copy {
                    steps.extend(
                        self.shape
                            .most_back_edges(of)
                            .map(|back_edges| LoopChange::Limited { back_edges }),
                    );
                }
            }
            // Without a preheader, the new blocks before a loop may be the end of another's.
            (Some(Habit::Vectorizes), _)
                if source.is_none_or(|old| self.old.loops[old].has_preheader) =>
            {
                let is_new = |block: Block<'static>| {
                    !self.was_in.contains_key(&block) && block.function() == function
                };
                steps.extend(vectorized::steps(self.shape, of, &is_new));
            }
            _ => {}
        }
        steps
    }
}
