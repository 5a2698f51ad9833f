//! The facts of each function that is not watched. They are accounted for when the function is deleted
//! or changed unseen, and spare a search when it is watched again.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    claims::{self, Held},
    labels::{Attachments, Labels, Node},
    loops::RestingLoops,
    observe::Watch,
    profile::Profile,
    resolve::{Books, Site},
    rules::endings::{self, Ending},
};
use crate::{
    fact::holder::{attach, loop_facts},
    ffi::*,
    ir::*,
};

/// What a function had when the keeper last saw it.
#[derive(Default)]
pub(super) struct Record {
    /// On the function and its arguments.
    pub own: Attachments,
    /// On its instructions, which are only for comparing. The derived labels of computations are left
    /// out, since their loss is not counted.
    pub items: Vec<Held>,
    pub has_labels: bool,
    pub loops: Option<RestingLoops>,
    pub was_inlined: bool,
}

struct Slot {
    record: Record,
    /// Empty if the function has no facts.
    name: String,
    /// What [`Inventory::epoch`] was when it was last known to be true.
    epoch: u32,
}

/// Records go by the entry block, which is freed with the body, and stays when the body moves.
pub(super) struct Inventory {
    slots: FxHashMap<Block<'static>, Slot>,
    watch: Watch,
    /// The block of each handle, and those of them that are alive.
    entries: Vec<Block<'static>>,
    handled: FxHashSet<Block<'static>>,
    deleted: Vec<Slot>,
    /// The functions that may lack a record. `None` stands for all.
    missing: Option<Vec<FunctionId>>,
    /// The entries of those whose loop facts are not in the IR.
    unwritten: Vec<Block<'static>>,
    /// How many passes have run that may have changed any function, and the last of them.
    epoch: u32,
    pub suspect: Rc<str>,
    /// False only if no instruction has a label.
    pub has_labels: bool,
}

/// The facts that the IR has. Each claim on a loop is judged by its fingerprint.
fn survey(function: Function<'static>, books: &mut Books<'_>) -> Record {
    let (labels, mut has_loop_facts) = (books.labels, false);
    let mut record = Record { own: labels.on(function.into()), ..Record::default() };
    for inst in with_metadata(function) {
        let facts = labels.on(*inst);
        record.has_labels |= !facts.is_empty();
        if labels.are_counted(inst, &facts) {
            record.items.extend(facts.into_iter().map(|(kind, node)| (*inst, kind, node)));
        }
        has_loop_facts = has_loop_facts || closes_loop_with_facts(inst, labels);
    }
    record.held(function).for_each(|(holder, kind, node)| labels.notice(holder, kind, node));
    record.loops = has_loop_facts.then(|| RestingLoops::read(function, books)).flatten();
    record
}

pub(super) fn closes_loop_with_facts(inst: Inst<'static>, labels: &Labels) -> bool {
    labels.has_loop_facts && inst.opcode().is_terminator() && loop_facts(inst).next().is_some()
}

fn with_metadata(function: Function<'static>) -> impl Iterator<Item = Inst<'static>> {
    let insts = function.each_block().flat_map(Block::each_inst);
    insts.filter(|inst| {
        inst.has_attachments() && !(inst.calls_intrinsic() && inst.is_debug_intrinsic())
    })
}

fn close_all(
    facts: impl Iterator<Item = (u32, Node)>,
    ending: Option<Ending>,
    name: &str,
    books: &mut Books<'_>,
) {
    let site = Site::new(&format!("code of function `{name}`"), None, None);
    for (kind, node) in facts {
        if !books.labels.kind(kind).is_transient() {
            books.close_all(kind, node, ending, &site);
        }
    }
}

impl Inventory {
    pub fn new() -> Self {
        let (slots, entries, handled, deleted, missing, unwritten) = Default::default();
        let (watch, suspect) = (Watch::new(), "an earlier tool".into());
        Self {
            slots,
            watch,
            entries,
            handled,
            deleted,
            missing,
            unwritten,
            epoch: 0,
            suspect,
            has_labels: false,
        }
    }

    fn listen(&mut self) {
        // SAFETY: the events are used only here.
        for event in unsafe { self.watch.events() }.iter().filter(|it| it.happening == PW_DELETED) {
            let entry = self.entries[event.number as usize];
            self.handled.remove(&entry);
            self.deleted.extend(self.slots.remove(&entry));
        }
    }

    /// The instructions of any function that have metadata.
    pub fn with_metadata(
        &mut self,
        function: Function<'static>,
    ) -> impl Iterator<Item = Inst<'static>> {
        with_metadata(function)
    }

    pub fn survey(&mut self, function: Function<'static>, books: &mut Books<'_>) -> Record {
        survey(function, &mut books.of(&self.suspect))
    }

    pub fn has(&mut self, function: Function<'static>) -> bool {
        self.listen();
        function.entry().is_some_and(|entry| self.slots.contains_key(&entry))
    }

    /// The record of a function that is not watched. If a pass may have changed the function unseen,
    /// this looks again, and enters each fact that it misses as lost.
    pub fn get(
        &mut self,
        function: Function<'static>,
        books: &mut Books<'_>,
    ) -> Option<&mut Record> {
        self.listen();
        let slot = self.slots.get_mut(&function.entry()?)?;
        if slot.epoch != self.epoch
            || slot.record.loops.as_ref().is_some_and(|it| !it.fits(function))
        {
            let books = &mut books.of(&self.suspect);
            let now = survey(function, books);
            slot.close_missing(function, &now, None, books);
            claims::tell_stale(function, &now.claims(function, books.labels), books);
            self.has_labels |= now.has_labels;
            (slot.epoch, slot.name) = (self.epoch, function.name());
            slot.record = Record { was_inlined: slot.record.was_inlined, ..now };
        }
        Some(&mut slot.record)
    }

    pub fn take(&mut self, function: Function<'static>, books: &mut Books<'_>) -> Option<Record> {
        self.get(function, books)?;
        self.slots.remove(&function.entry()?).map(|slot| slot.record)
    }

    pub fn put(&mut self, function: Function<'static>, record: Record) {
        let Some(entry) = function.entry() else { return };
        self.listen();
        if self.handled.insert(entry) {
            self.watch.add(*entry, self.entries.len() as u32);
            self.watch.start();
            self.entries.push(entry);
        }
        self.has_labels |= record.has_labels;
        self.unwritten
            .extend(record.loops.as_ref().and_then(|it| it.unwritten.as_ref()).map(|_| entry));
        let name = if record.is_empty() { String::new() } else { function.name() };
        self.slots.insert(entry, Slot { record, name, epoch: self.epoch });
    }

    /// Drops the record of a function whose facts are about to change in ways that are accounted for.
    pub fn forget(&mut self, function: Function<'static>, books: &mut Books<'_>) {
        self.take(function, books);
        self.missing.iter_mut().for_each(|missing| missing.push(function.id()));
    }

    /// Enters the facts that have gone since the record was made, and drops the record.
    /// `entry` was the function's entry block then.
    pub fn verify_edited(
        &mut self,
        (function, entry): (Function<'static>, Block<'static>),
        ending: Option<Ending>,
        books: &mut Books<'_>,
    ) {
        self.listen();
        if let Some(slot) = self.slots.remove(&entry) {
            slot.close_missing(function, &survey(function, books), ending, books);
        }
    }

    /// Call when the module may have new functions.
    pub fn expect_new_functions(&mut self) {
        self.missing = None;
    }

    /// Makes the records that are missing. `is_watched` picks the functions that need none.
    pub fn complete(
        &mut self,
        module: Module<'static>,
        is_watched: impl Fn(Function<'static>) -> bool,
        books: &mut Books<'_>,
    ) {
        let functions: Vec<Function<'static>> = match self.missing.replace(Vec::new()) {
            Some(missing) => missing.iter().filter_map(|id| id.get(module)).collect(),
            None => module.definitions(),
        };
        for function in functions.into_iter().filter(|&it| it.entry().is_some() && !is_watched(it))
        {
            if !self.has(function) {
                let record = self.survey(function, books);
                self.put(function, record);
            }
        }
    }

    /// Call after a pass that may have changed functions that were not watched.
    pub fn doubt_all(&mut self, pass: &Rc<str>) {
        (self.epoch, self.suspect) = (self.epoch + 1, pass.clone());
    }

    /// Looks again at each function that is in doubt.
    pub fn verify(&mut self, module: Module<'static>, books: &mut Books<'_>) {
        if self.slots.values().any(|slot| slot.epoch != self.epoch) {
            module.definitions().into_iter().for_each(|function| _ = self.get(function, books));
        }
    }

    /// Call after a pass that may have changed what fingerprints take from outside their functions.
    pub fn renew_loops(&mut self, module: Module<'static>, pass: &Rc<str>, books: &mut Books<'_>) {
        self.verify(module, books);
        for (&entry, slot) in &mut self.slots {
            if let Some(loops) = slot.record.loops.as_mut().filter(|it| it.unwritten.is_none()) {
                loops.unwritten = Some(pass.clone());
                self.unwritten.push(entry);
            }
        }
    }

    /// Makes the IR say what the tables of loop facts say.
    pub fn write_loops(&mut self, books: &mut Books<'_>) {
        self.listen();
        for entry in std::mem::take(&mut self.unwritten) {
            // The handle of an entry that has a record says that it is alive.
            let Some(function) = self.slots.get(&entry).and_then(|_| entry.parent_function())
            else {
                continue;
            };
            if let Some(record) = self.get(function, books) {
                record.loops.iter_mut().for_each(|loops| loops.write(function, books));
                record.loops.take_if(|loops| loops.is_spent());
            }
        }
    }

    /// Call right after the inliner, which may have freed the block.
    pub fn note_inlined(&mut self, entry: Block<'static>) {
        self.slots.get_mut(&entry).into_iter().for_each(|slot| slot.record.was_inlined = true);
    }

    /// Enters the facts of the functions that a pass has just deleted.
    pub fn close_deleted(
        &mut self,
        module: Module<'static>,
        profile: Profile,
        books: &mut Books<'_>,
    ) {
        self.listen();
        for Slot { mut record, name, .. } in
            self.deleted.drain(..).filter(|it| !it.record.is_empty())
        {
            let ending = endings::symbol(profile, record.was_inlined);
            let items = record.items.into_iter().map(|item| (item.1, item.2));
            close_all(items, ending, &name, books);
            // A function that has only lost its body is still called, and keeps its labels.
            if let Some(declared) = module.function(&name).filter(|it| it.is_declaration()) {
                let labels = record.own.iter().filter(|it| !books.labels.has_claims(it.0, it.1));
                labels.for_each(|&(kind, node)| attach(declared.into(), kind, Some(node)));
                record.own.retain(|it| books.labels.has_claims(it.0, it.1));
            }
            let own_ending = endings::function(profile, record.was_inlined);
            close_all(record.own.into_iter(), own_ending, &name, books);
            record.loops.iter().for_each(|loops| loops.close(ending, None, books));
        }
    }
}

impl Slot {
    fn close_missing(
        &self,
        function: Function<'static>,
        now: &Record,
        ending: Option<Ending>,
        books: &mut Books<'_>,
    ) {
        let found: FxHashSet<(Value<'static>, u32)> =
            now.items.iter().map(|it| (it.0, it.1)).collect();
        let missing = self.record.items.iter().filter(|it| !found.contains(&(it.0, it.1)));
        let own = self.record.own.iter().filter(|old| now.own.iter().all(|it| it.0 != old.0));
        close_all(missing.map(|it| (it.1, it.2)).chain(own.copied()), ending, &self.name, books);
        self.record
            .loops
            .iter()
            .for_each(|old| old.close_missing(now.loops.as_ref(), function, books));
    }
}

impl Record {
    pub fn is_empty(&self) -> bool {
        self.own.is_empty() && !self.has_labels && self.loops.is_none()
    }

    /// The attachments of a record that has just been made.
    fn held(&self, function: Function<'static>) -> impl Iterator<Item = Held> {
        let own = self.own.iter().map(move |&(kind, node)| (function.into(), kind, node));
        own.chain(self.items.iter().copied())
    }

    /// Those with claims.
    pub fn claims(&self, function: Function<'static>, labels: &Labels) -> Vec<Held> {
        self.held(function).filter(|it| labels.has_claims(it.1, it.2)).collect()
    }
}
