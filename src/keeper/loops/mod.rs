//! Carries facts on loops across passes.
//!
//! LLVM drops, copies and moves metadata too freely for a claim to rest on it. So the facts of a
//! function's loops are in a table. After each pass, `proof` shows where each loop came from, `pace`
//! that it still goes round as it did, and the facts follow by their rules. They are written back,
//! with new fingerprints, before anyone else sees the function.

mod follow;
mod idiom;
mod inner;
mod known_nests;
mod marks;
mod nest;
mod pace;
mod proof;
mod resting;
mod table;
#[cfg(test)]
mod tests;
mod traces;
mod vectorized;

use std::{cell::OnceCell, rc::Rc};

use rustc_hash::FxHashMap;

pub(super) use self::{
    follow::Copied,
    idiom::Entrances,
    marks::{Marking, Marks},
    resting::RestingLoops,
};
use self::{
    follow::{After, update_all},
    pace::{Code, Relation},
    proof::Origin,
    table::{Present, Table},
};
use super::{
    diff::{Id, UNKNOWN},
    observe::Observer,
    profile::*,
    resolve::Books,
    rules::endings::Ending,
};
use crate::{fact::LoopChange, ir::*};

/// The loops of one watched function.
#[derive(Default)]
pub(super) struct Loops {
    state: RestingLoops,
    /// The observer's number for each block of the table.
    ids: Vec<Id>,
    /// The number of the loop at each header.
    headers: OnceCell<FxHashMap<Id, u32>>,
    marking: Option<Marking>,
}

fn ids(blocks: &[Block<'static>], observer: &Observer) -> Vec<Id> {
    blocks.iter().map(|&block| observer.id_of(*block).unwrap_or(UNKNOWN)).collect()
}

impl Loops {
    /// The observer must have scanned the function, which the loops must fit.
    pub fn resume(state: RestingLoops, observer: &Observer) -> Self {
        Self { ids: ids(&state.blocks, observer), state, ..Self::default() }
    }

    /// The observer must have seen every change.
    pub fn rest(mut self, function: Function<'static>, marks: &mut Marks) -> Option<RestingLoops> {
        self.unmark(function, marks);
        (!self.state.is_spent()).then(|| RestingLoops { layout: function.blocks(), ..self.state })
    }

    /// Whether there is nothing to keep or to write.
    pub fn is_idle(&self) -> bool {
        self.ids.is_empty()
    }

    pub fn has_facts(&self) -> bool {
        !self.state.table.is_empty()
    }

    pub fn headed_by(&self, header: Id) -> Option<u32> {
        let numbers = self.headers.get_or_init(|| {
            let loops = self.state.table.nest.loops.iter();
            loops.map(|of| self.ids[of.header as usize]).zip(0..).collect()
        });
        numbers.get(&header).copied()
    }

    /// Marks may stay on for a pass that takes no notice of them. Before any other, what they show must
    /// have been observed.
    pub fn must_unmark(&self, pass: &Pass) -> bool {
        let is_indifferent = pass.hides(Hide::Nothing) && pass.profile.promises(IGNORES_LOCATIONS);
        self.marking.is_some() && (pass.profile.hints(UNROLLS) || !is_indifferent)
    }

    pub fn prepare(
        &mut self,
        function: Function<'static>,
        pass: &Pass,
        observer: &Observer,
        marks: &mut Marks,
    ) {
        let profile = pass.profile;
        if self.must_unmark(pass) {
            self.unmark(function, marks);
        }
        if pass.hides(Hide::CodeFacts) {
            Table::clear(function);
            self.state.unwritten = Some(pass.name.clone());
        }
        let copies_callees = profile.hints(INLINES) || pass.reach() == Some(Reach::Sparse);
        if profile.hints(COPIES_LOOPS) && (!copies_callees || function.each_user().next().is_some())
        {
            self.mark(observer, marks, profile.hints(UNROLLS));
        }
    }

    /// With `each_apart`, the copies of each instruction can be counted.
    pub fn mark(&mut self, observer: &Observer, marks: &mut Marks, each_apart: bool) {
        if self.marking.is_none() && !self.is_idle() {
            let alive = (0..).zip(&self.ids).filter(|each| observer.diff[*each.1].is_alive);
            let blocks = alive
                .filter_map(|(number, &id)| Some((number, observer.values.get(id).as_block()?)));
            self.marking = Some(marks.put(&self.state.table, blocks, each_apart));
        }
    }

    pub fn unmark(&mut self, function: Function<'static>, marks: &mut Marks) {
        if let Some(marking) = self.marking.take() {
            marks.remove(function);
            marks.release(marking);
        }
    }

    /// Enters all facts, since the function has been deleted.
    pub fn close(self, ending: Option<Ending>, marks: &mut Marks, books: &mut Books<'_>) {
        self.state.close(ending, None, books);
        self.marking.into_iter().for_each(|marking| marks.release(marking));
    }

    /// Call when the function of `gone` has been merged into this equal one. A claim stays only if both had it.
    pub fn absorb(&mut self, gone: Self, function: Function<'static>, books: &mut Books<'_>) {
        let (table, other) = (Rc::make_mut(&mut self.state.table), &gone.state.table);
        other.close_orphans(None, Some(function), books);
        let mut theirs = other.facts.clone();
        let is_alike = table.nest.is_like(&other.nest);
        for (facts, of) in table.facts.iter_mut().zip(0..) {
            for fact in facts {
                let twin = theirs.get_mut(of).filter(|_| is_alike).and_then(|theirs| {
                    let is_same = |it: &table::Fact| {
                        it.follows_rules(books.labels)
                            && (it.kind, it.entry.value) == (fact.kind, fact.entry.value)
                    };
                    Some(theirs.remove(theirs.iter().position(is_same)?))
                });
                match twin {
                    Some(twin) => twin.close(Some(Ending::Copied), None, books),
                    None => fact.make_stale(function, books),
                }
            }
        }
        for (facts, of) in theirs.into_iter().zip(0..) {
            let has_heir = |kind: u32| is_alike && table.facts[of].iter().any(|it| it.kind == kind);
            facts.iter().for_each(|it| {
                it.close(has_heir(it.kind).then_some(Ending::Absorbed), None, books)
            });
        }
    }

    /// Call right after idiom recognition has moved work out of the loop at `header`. Other loop passes
    /// may run before the next diff, and their changes could not be told from these.
    pub fn follow_idiom(&mut self, function: Function<'static>, header: Id, books: &mut Books<'_>) {
        let Some(of) = self.headed_by(header) else { return };
        let mut facts = self.state.table.facts[of as usize].clone();
        let origin = Origin::with(of, LoopChange::Extracted);
        update_all(&mut facts, &self.state.table, &origin, function, books);
        facts.iter_mut().for_each(|fact| fact.count_as_lost(function, books));
        Rc::make_mut(&mut self.state.table).facts[of as usize] = facts;
    }

    /// Follows the function across the pass of the observer's diff. Follow new functions first.
    pub fn follow(
        &mut self,
        function: Function<'static>,
        pass: &Rc<str>,
        observer: &Observer,
        marks: &Marks,
        copied: &mut Copied,
        books: &mut Books<'_>,
    ) {
        let (diff, profile) = (&observer.diff, observer.diff.profile);
        let is_copied = |id: Id| marks.read(observer.values.get(id)).is_some();
        if self.is_idle()
            && !(profile.hints(COPIES_LOOPS) && marks.are_in_use() && diff.created().any(is_copied))
        {
            return;
        }
        self.state.unwritten = Some(pass.clone());
        if !diff.changes.has_new_cfg && profile.promises(KEEPS_EFFECTS) {
            self.follow_in_place(function, books);
            if self.state.table.has_claims_without_rules(books.labels)
                && let Some((present, _)) = Present::of(function)
            {
                Rc::make_mut(&mut self.state.table).judge_those_without_rules(&present, books);
            }
            return;
        }
        let Some((present, nest)) = Present::of(function) else { return };
        let blocks = ids(&present.blocks, observer);
        let (old, old_blocks) = (&self.state.table, &self.ids[..]);
        let gathered = &traces::gather(observer, marks, old, old_blocks, &blocks);
        let nest = Rc::new(nest);
        let after = After {
            old,
            old_blocks,
            present: &present,
            nest: &nest,
            blocks: &blocks,
            gathered,
            diff,
        };
        let mut table = after.table(copied, books);
        match profile.promises(KEEPS_EFFECTS) {
            true => table.judge_those_without_rules(&present, books),
            false => table.adopt(&present, books),
        }
        (self.state.table, self.state.blocks) = (Rc::new(table), present.blocks);
        (self.ids, self.headers) = (blocks, OnceCell::new());
    }

    fn follow_in_place(&mut self, function: Function<'static>, books: &mut Books<'_>) {
        let table = Rc::make_mut(&mut self.state.table);
        for of in 0..table.facts.len() {
            let Some(pace) = &mut table.paces[of] else { continue };
            let code = Code { nest: &table.nest, blocks: &self.state.blocks, of: of as u32 };
            let mut origin = Origin::with(of as u32, LoopChange::Rewritten);
            let (now, is_kept) = pace.follow(code, Relation::SameLoop, !books.is_editing);
            (*pace, origin.steps) = (now, origin.steps.filter(|_| is_kept));
            let mut facts = std::mem::take(&mut table.facts[of]);
            update_all(&mut facts, table, &origin, function, books);
            table.facts[of] = facts;
        }
    }

    /// Makes the IR say what the table says. The observer must have seen every change.
    pub fn write(&mut self, function: Function<'static>, books: &mut Books<'_>) {
        self.state.write(function, books);
    }
}
