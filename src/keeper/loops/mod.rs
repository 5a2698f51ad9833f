//! Carries facts on loops across passes.
//!
//! LLVM drops, copies and moves metadata too freely for a claim to rest on it. So while the keeper
//! watches a function, the facts of its loops are in a table. After each pass, `proof` shows where each
//! loop came from, and the facts follow by their rules. They are written back, with new fingerprints,
//! before anyone else sees the function.

mod follow;
mod marks;
mod nest;
mod proof;
mod table;
#[cfg(test)]
mod tests;
mod traces;
mod vectorized;

use std::{cell::OnceCell, rc::Rc};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) use self::marks::{Marking, Marks};
use self::{
    follow::{After, count_as_lost, inherited},
    proof::Origin,
    table::{Present, Table},
};
use super::{
    diff::{Id, UNKNOWN},
    observe::Observer,
    profile::*,
    report::Reporter,
};
use crate::{
    fact::{LoopChange, shape::Shape},
    ir::*,
};

/// The loops of one watched function.
#[derive(Default)]
pub(super) struct Loops {
    table: Rc<Table>,
    /// The block with each number of the table.
    blocks: Vec<Id>,
    /// The number of the loop at each header.
    headers: OnceCell<FxHashMap<Id, u32>>,
    /// The last pass that changed the function, unless the IR says what the table says.
    unwritten: Option<Rc<str>>,
    marking: Option<Marking>,
}

fn ids(present: &Present, observer: &Observer) -> Vec<Id> {
    present.blocks.iter().map(|&block| observer.id_of(*block).unwrap_or(UNKNOWN)).collect()
}

/// Checks the loop claims of a function that is not watched, and returns the kind of each loop fact.
pub(super) fn check(
    function: Function<'static>,
    reporter: &mut Reporter<'_>,
) -> SmallVec<[u32; 2]> {
    let table = Present::of(function).map(|(present, nest)| Table::read(&present, nest, reporter));
    table.iter().flat_map(|table| table.facts.iter().flatten()).map(|fact| fact.kind).collect()
}

/// Marks a function that is not watched, for the inliner to copy from.
pub(super) fn mark(
    function: Function<'static>,
    marks: &mut Marks,
    reporter: &mut Reporter<'_>,
) -> Option<Marking> {
    let (present, nest) = Present::of(function)?;
    let table = Rc::new(Table::read(&present, nest, reporter));
    Some(marks.put(&table, (0..).zip(present.blocks), false))
}

impl Loops {
    pub fn read(
        function: Function<'static>,
        observer: &Observer,
        reporter: &mut Reporter<'_>,
    ) -> Self {
        let Some((present, nest)) = Present::of(function) else { return Self::default() };
        let table = Rc::new(Table::read(&present, nest, reporter));
        Self { table, blocks: ids(&present, observer), ..Self::default() }
    }

    /// Whether there is nothing to keep or to write.
    pub fn is_idle(&self) -> bool {
        self.blocks.is_empty()
    }

    pub fn headed_by(&self, header: Id) -> Option<u32> {
        let numbers = self.headers.get_or_init(|| {
            self.table
                .nest
                .loops
                .iter()
                .map(|of| self.blocks[of.header as usize])
                .zip(0..)
                .collect()
        });
        numbers.get(&header).copied()
    }

    pub fn kinds(&self) -> SmallVec<[u32; 2]> {
        self.table
            .facts
            .iter()
            .flatten()
            .filter(|fact| !fact.is_counted)
            .map(|fact| fact.kind)
            .collect()
    }

    pub fn prepare(
        &mut self,
        function: Function<'static>,
        habits: Habits,
        observer: &Observer,
        marks: &mut Marks,
    ) {
        // Marks may stay on while only loop passes run, which take no notice of them.
        if habits.has(UNROLLS.and(COPIES_NO_LOCATION)) || !habits.has(TRACEABLE) {
            self.unmark(function, marks);
        }
        let has_callers = || !function.users().is_empty();
        if habits.has(COPIES_LOOPS)
            && self.marking.is_none()
            && !self.table.is_empty()
            && (habits.has(TRACEABLE) || has_callers())
        {
            let alive = (0..).zip(&self.blocks).filter(|each| observer.diff[*each.1].is_alive);
            let blocks = alive
                .filter_map(|(number, &id)| Some((number, observer.values.get(id).as_block()?)));
            self.marking = Some(marks.put(&self.table, blocks, habits.has(UNROLLS)));
        }
    }

    pub fn unmark(&mut self, function: Function<'static>, marks: &mut Marks) {
        if let Some(marking) = self.marking.take() {
            marks.remove(function);
            marks.release(marking);
        }
    }

    /// Call right after idiom recognition has changed the loop at `header`. Other loop passes may run
    /// before the next diff, and their changes could not be told from these.
    pub fn follow_idiom(
        &mut self,
        function: Function<'static>,
        header: Id,
        observer: &Observer,
        reporter: &mut Reporter<'_>,
    ) {
        let (Some(of), nest) = (self.headed_by(header), &self.table.nest) else { return };
        let ends_as_before = nest
            .exiting_blocks(of)
            .all(|block| observer.branches_as_before(self.blocks[block as usize]));
        let steps = ends_as_before.then(|| vec![LoopChange::Extracted]);
        let origin = Origin { source: of, joined: Vec::new(), steps, may_be_abandoned: true };
        let mut facts = inherited(&self.table, &origin, function, FAITHFUL, reporter);
        facts
            .iter_mut()
            .filter(|_| ends_as_before)
            .for_each(|fact| count_as_lost(fact, function, reporter));
        Rc::make_mut(&mut self.table).facts[of as usize] = facts;
    }

    /// Follows the function across the pass of the observer's diff.
    pub fn follow(
        &mut self,
        function: Function<'static>,
        observer: &Observer,
        marks: &Marks,
        reporter: &mut Reporter<'_>,
    ) {
        let (diff, habits) = (&observer.diff, observer.diff.habits);
        let is_copied = |id: Id| marks.read(observer.values.get(id)).is_some();
        if self.is_idle()
            && !(habits.has(COPIES_LOOPS) && marks.are_in_use() && diff.created().any(is_copied))
        {
            return;
        }
        self.unwritten = Some(reporter.pass.into());
        if !diff.changes.has_new_cfg && habits.has(FAITHFUL) {
            let steps = Some(vec![LoopChange::Rewritten]);
            let mut origin =
                Origin { source: 0, joined: Vec::new(), steps, may_be_abandoned: true };
            for of in 0..self.table.facts.len() {
                origin.source = of as u32;
                let facts = inherited(&self.table, &origin, function, habits, reporter);
                Rc::make_mut(&mut self.table).facts[of] = facts;
            }
            return;
        }
        let Some((present, nest)) = Present::of(function) else { return };
        let blocks = ids(&present, observer);
        let gathered = traces::gather(observer, marks, &self.table, &self.blocks, &blocks);
        let (old, old_blocks) = (&self.table, &self.blocks[..]);
        let after = After {
            old,
            old_blocks,
            present: &present,
            nest: &nest,
            blocks: &blocks,
            gathered: &gathered,
            diff,
        };
        let facts = after.facts(reporter);
        let mut table = Table { nest: nest.into(), facts };
        if !habits.has(FAITHFUL) {
            table.adopt(&present, reporter);
        }
        (self.table, self.blocks, self.headers) = (Rc::new(table), blocks, OnceCell::new());
    }

    /// Makes the IR say what the table says. The observer must have seen every change.
    pub fn write(
        &mut self,
        function: Function<'static>,
        observer: &Observer,
        reporter: &mut Reporter<'_>,
    ) {
        let Some(pass) = self.unwritten.take() else { return };
        let Some(shape) = Shape::of(function) else { return };
        let blocks =
            self.blocks.iter().filter_map(|&id| observer.values.get(id).as_block()).collect();
        let present = Present { function, shape, blocks };
        let table = Rc::make_mut(&mut self.table);
        table.judge(
            &present,
            true,
            &mut Reporter {
                pass: &pass,
                labels: reporter.labels,
                ledger: reporter.ledger,
                told: reporter.told,
            },
        );
        table.write(&present, reporter.labels);
    }
}
