//! The facts on a function's loops, as they are read from the IR and written back to it.

use std::{cell::OnceCell, rc::Rc};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    known_nests,
    nest::Nest,
    pace::{Code, Pace},
};
use crate::{
    fact::{
        fingerprint::Fingerprints,
        holder::{Holder, loop_facts, set_loop_fact},
        record::{self, Entries, Entry, Place, Status},
        shape::Shape,
    },
    ir::*,
    keeper::{
        claims::is_sealed,
        labels::Labels,
        resolve::{Books, Site},
        rules::endings::Ending,
    },
};

#[derive(Clone, Copy)]
pub(super) struct Fact {
    pub kind: u32,
    pub entry: Entry<'static>,
    /// It has been counted as lost already, so its end is not counted again.
    pub is_counted: bool,
    /// An edit has changed its loop in a way that no rule covers, so only its fingerprint counts.
    pub is_unproved: bool,
}

pub(super) type Facts = SmallVec<[Fact; 2]>;

impl Fact {
    /// Whether it is a current claim that rules carry from loop to loop, whatever its fingerprint.
    pub fn follows_rules(&self, labels: &Labels) -> bool {
        is_sealed(self.entry.status)
            && !self.is_unproved
            && labels.kind(self.kind).ty.is_some_and(|ty| ty.follows_loops())
    }

    pub fn make_stale(&mut self, function: Function<'static>, books: &mut Books<'_>) {
        if books.is_editing {
            self.is_unproved = true;
        } else if is_sealed(self.entry.status) {
            // The user has heard of one that was counted as lost.
            if !self.is_counted {
                books.note_stale(
                    self.kind,
                    self.entry,
                    Site::new("a loop", Some(function), self.entry.source),
                );
            }
            self.entry.status = Status::STALE;
        }
    }

    /// Enters it, since its loop has gone.
    pub fn close(
        &self,
        ending: Option<Ending>,
        function: Option<Function<'static>>,
        books: &mut Books<'_>,
    ) {
        if !self.is_counted {
            books.close(self.kind, self.entry.status, ending, || {
                Site::new("a loop", function, self.entry.source)
            });
        }
    }

    /// For a fact whose loop is still there, but no longer does all of its work.
    pub fn count_as_lost(&mut self, function: Function<'static>, books: &mut Books<'_>) {
        self.close(None, Some(function), books);
        self.is_counted = true;
    }
}

/// A function's loops with their facts.
#[derive(Clone, Default)]
pub(super) struct Table {
    /// Its address tells which moment of which function a mark is about.
    pub nest: Rc<Nest>,
    pub facts: Vec<Facts>,
    /// That of each loop with a claim that follows rules.
    pub paces: Vec<Option<Rc<Pace>>>,
    /// The facts of loops that were copied to cycles that cannot take them, each with the pass that did so.
    /// They are lost unless those cycles go, as they do in most parts of a split coroutine.
    pub orphans: Vec<(Fact, Rc<str>)>,
}

/// A function as it is now.
pub(super) struct Present {
    pub function: Function<'static>,
    shape: OnceCell<Shape<'static>>,
    /// The block with each number of its nest.
    pub blocks: Vec<Block<'static>>,
}

impl Present {
    /// `None` while the function is unfinished.
    pub fn of(function: Function<'static>) -> Option<(Self, Nest)> {
        let mut this = Self::with(function, Vec::new());
        let (nest, blocks) = known_nests::nest_of(function, || Nest::of(this.shape()))?;
        this.blocks = blocks;
        Some((this, nest))
    }

    /// The function must be finished.
    pub fn with(function: Function<'static>, blocks: Vec<Block<'static>>) -> Self {
        Self { function, shape: OnceCell::new(), blocks }
    }

    pub fn shape(&self) -> &Shape<'static> {
        self.shape.get_or_init(|| Shape::of(self.function).expect("the function is finished"))
    }

    pub fn loop_at(&self, nest: &Nest, of: u32) -> Loop<'static> {
        Loop(self.blocks[nest.get(of).header as usize])
    }

    fn latches(&self, of: Loop<'static>) -> (Vec<Inst<'static>>, Place) {
        match Holder::of(of.into(), Some(self.shape())) {
            Ok((Holder::Latches(latches), place)) => (latches, place),
            _ => unreachable!("a loop's facts are on latches"),
        }
    }

    /// What the IR says of a loop.
    pub fn stored(&self, of: Loop<'static>, labels: &Labels) -> Facts {
        let (latches, place) = self.latches(of);
        let mut facts = Facts::new();
        for (name, node) in latches.into_iter().flat_map(loop_facts) {
            let Some(kind) =
                labels.number_of(name).filter(|&kind| facts.iter().all(|fact| fact.kind != kind))
            else {
                continue;
            };
            let entry = labels.entries(kind, node).into_iter().find(|entry| entry.place == place);
            facts.extend(entry.map(|entry| Fact {
                kind,
                entry: Entry { place: Place::Whole, ..entry },
                is_counted: false,
                is_unproved: false,
            }));
        }
        facts
    }
}

impl Table {
    pub fn read(present: &Present, nest: Nest, books: &mut Books<'_>) -> Self {
        let loops = 0..nest.loops.len() as u32;
        let facts =
            loops.map(|of| present.stored(present.loop_at(&nest, of), books.labels)).collect();
        let mut table = Self { nest: nest.into(), facts, ..Self::default() };
        table.judge(present, false, books);
        table.read_paces(present, books.labels);
        table
    }

    fn read_paces(&mut self, present: &Present, labels: &Labels) {
        let pace = |(facts, of): (&Facts, u32)| {
            let code = Code { nest: &self.nest, blocks: &present.blocks, of };
            facts.iter().any(|fact| fact.follows_rules(labels)).then(|| Pace::of(code))
        };
        self.paces = self.facts.iter().zip(0..).map(pace).collect();
    }

    /// After a pass of which nothing is known: takes what it has stored, and judges all by fingerprints.
    pub fn adopt(&mut self, present: &Present, books: &mut Books<'_>) {
        for (facts, of) in self.facts.iter_mut().zip(0..) {
            for stored in present.stored(present.loop_at(&self.nest, of), books.labels) {
                match facts.iter_mut().find(|fact| fact.kind == stored.kind) {
                    Some(fact) => fact.entry = stored.entry,
                    None => facts.push(stored),
                }
            }
        }
        self.judge(present, false, books);
        self.read_paces(present, books.labels);
    }

    pub fn has_claims_without_rules(&self, labels: &Labels) -> bool {
        let mut all = self.facts.iter().flatten();
        all.any(|fact| is_sealed(fact.entry.status) && !fact.follows_rules(labels))
    }

    /// This finds the pass that makes such a claim stale.
    pub fn judge_those_without_rules(&mut self, present: &Present, books: &mut Books<'_>) {
        if self.has_claims_without_rules(books.labels) {
            self.judge(present, true, books);
        }
    }

    /// Enters the orphans for which no cycle is left.
    pub fn close_needless_orphans(&mut self, function: Function<'static>, books: &mut Books<'_>) {
        let Self { nest, facts, orphans, .. } = self;
        let is_needless = |(orphan, _): &mut (Fact, Rc<str>)| {
            facts.iter().all(|own| own.iter().any(|fact| fact.kind == orphan.kind))
                && !nest.blocks.iter().any(|block| block.is_irreducible)
        };
        for (orphan, _) in orphans.extract_if(.., is_needless) {
            orphan.close(Some(Ending::NoEffect), Some(function), books);
        }
    }

    /// Enters all orphans.
    pub fn close_orphans(
        &self,
        ending: Option<Ending>,
        function: Option<Function<'static>>,
        books: &mut Books<'_>,
    ) {
        self.orphans
            .iter()
            .for_each(|(fact, pass)| fact.close(ending, function, &mut books.of(pass)));
    }

    pub fn is_empty(&self) -> bool {
        self.facts.iter().all(Facts::is_empty)
    }

    /// Makes each claim stale whose fingerprint is not that of its loop. With `trusts_rules`, a claim
    /// that rules have carried here gets that fingerprint instead.
    pub fn judge(&mut self, present: &Present, trusts_rules: bool, books: &mut Books<'_>) {
        let shape = Some(present.shape());
        let fingerprints = Fingerprints::new(present.function);
        for (facts, of) in self.facts.iter_mut().zip(0..) {
            let of = present.loop_at(&self.nest, of).into();
            for fact in facts.iter_mut().filter(|fact| is_sealed(fact.entry.status)) {
                if trusts_rules && fact.follows_rules(books.labels) {
                    fact.entry.status = fingerprints.claim(of, shape);
                } else if !fingerprints.holds(of, shape, fact.entry.status) {
                    fact.make_stale(present.function, books);
                }
            }
        }
    }

    /// Makes the IR say exactly this. What the keeper cannot read stays where it is.
    pub fn write(&self, present: &Present, labels: &Labels) {
        let mut wanted: FxHashMap<(Inst<'static>, u32), Entries<'static>> = FxHashMap::default();
        for (facts, of) in self.facts.iter().zip(0..).filter(|each| !each.0.is_empty()) {
            let (latches, place) = present.latches(present.loop_at(&self.nest, of));
            for (&latch, fact) in
                latches.iter().flat_map(|latch| facts.iter().map(move |fact| (latch, fact)))
            {
                record::replace(
                    wanted.entry((latch, fact.kind)).or_default(),
                    place,
                    Some(fact.entry),
                );
            }
        }
        Self::clear(present.function);
        for ((latch, kind), entries) in wanted {
            set_loop_fact(&[latch], &labels.kind(kind).kind.name, labels.writer.node(&entries));
        }
    }

    /// Takes off all loop facts that the keeper can read.
    pub fn clear(function: Function<'static>) {
        let mut found: FxHashMap<&str, Vec<Inst<'static>>> = FxHashMap::default();
        for end in function.blocks().into_iter().filter_map(Block::terminator) {
            let readable = loop_facts(end).filter(|fact| record::parse(fact.1).is_ok());
            readable.for_each(|(name, _)| found.entry(name).or_default().push(end));
        }
        found.into_iter().for_each(|(name, latches)| set_loop_fact(&latches, name, None));
    }
}
