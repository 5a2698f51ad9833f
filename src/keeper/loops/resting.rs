//! The loop facts of a function, apart from any observer.

use std::rc::Rc;

use super::{
    known_nests::is_finished,
    marks::{Marking, Marks},
    table::{Present, Table},
};
use crate::{
    ir::*,
    keeper::{resolve::Books, rules::endings::Ending},
};

#[derive(Clone, Default)]
pub(in crate::keeper) struct RestingLoops {
    pub(super) table: Rc<Table>,
    /// The block with each number of the table.
    pub(super) blocks: Vec<Block<'static>>,
    /// All blocks of the function. No block is followed unless the function still has just these.
    pub(super) layout: Vec<Block<'static>>,
    /// The last pass that changed the function, unless the IR says what the table says.
    pub unwritten: Option<Rc<str>>,
}

impl RestingLoops {
    /// Judges each claim by its fingerprint.
    pub fn read(function: Function<'static>, books: &mut Books<'_>) -> Option<Self> {
        let (present, nest) = Present::of(function)?;
        let table = Rc::new(Table::read(&present, nest, books));
        Some(Self { table, blocks: present.blocks, layout: function.blocks(), unwritten: None })
    }

    pub fn fits(&self, function: Function<'static>) -> bool {
        self.layout == function.blocks()
    }

    /// Whether there is nothing to keep or to write.
    pub fn is_spent(&self) -> bool {
        self.unwritten.is_none() && self.table.is_empty()
    }

    /// Marks the function, which it must [fit](Self::fits), for the inliner to copy from.
    pub fn mark(&self, marks: &mut Marks) -> Marking {
        marks.put(&self.table, (0..).zip(self.blocks.iter().copied()), false)
    }

    /// Makes the IR say what the table says. It must [fit](Self::fits) the function.
    pub fn write(&mut self, function: Function<'static>, books: &mut Books<'_>) {
        if !self.table.orphans.is_empty() {
            self.table.close_orphans(None, Some(function), books);
            Rc::make_mut(&mut self.table).orphans.clear();
        }
        self.write_facts(function, books);
    }

    /// The same, but the orphans wait for a later [`write`](Self::write).
    pub fn write_facts(&mut self, function: Function<'static>, books: &mut Books<'_>) {
        let Some(pass) = self.unwritten.clone() else { return };
        self.unwritten.take_if(|_| self.table.orphans.is_empty());
        if self.table.is_empty() {
            return Table::clear(function);
        }
        if !is_finished(&function.blocks()) {
            return;
        }
        let present = Present::with(function, std::mem::take(&mut self.blocks));
        let table = Rc::make_mut(&mut self.table);
        table.judge(&present, true, &mut books.of(&pass));
        table.write(&present, books.labels);
        self.blocks = present.blocks;
    }

    /// Enters all facts, since their loops have gone.
    pub fn close(
        &self,
        ending: Option<Ending>,
        function: Option<Function<'static>>,
        books: &mut Books<'_>,
    ) {
        self.table.facts.iter().flatten().for_each(|fact| fact.close(ending, function, books));
        self.table.close_orphans(ending.filter(|&it| it != Ending::Copied), function, books);
    }

    /// Enters the facts that are not in `now`, which has been read after changes that nobody watched.
    pub fn close_missing(
        &self,
        now: Option<&Self>,
        function: Function<'static>,
        books: &mut Books<'_>,
    ) {
        let found: rustc_hash::FxHashSet<(Block<'static>, u32)> = now
            .into_iter()
            .flat_map(Self::facts)
            .map(|(header, fact)| (header, fact.kind))
            .collect();
        for (_, fact) in self.facts().filter(|it| !found.contains(&(it.0, it.1.kind))) {
            fact.close(None, Some(function), books);
        }
    }

    fn facts(&self) -> impl Iterator<Item = (Block<'static>, &super::table::Fact)> {
        let loops = self.table.nest.loops.iter().zip(&self.table.facts);
        loops.flat_map(|(of, facts)| {
            facts.iter().map(|fact| (self.blocks[of.header as usize], fact))
        })
    }
}
