//! The functions that passes are at work on. A session ends when LLVM moves on from them, and their
//! facts then go into the inventory.

use rustc_hash::FxHashMap;

use super::{
    callees::Callees,
    claims::{self, Held, Suspects},
    diff::{Focus, Id},
    inventory::{Inventory, Record, closes_loop_with_facts},
    labels::{Labels, Node},
    loops::{Copied, Loops, Marks, RestingLoops},
    observe::{Heard, Observer, symbols::Symbols},
    profile::*,
    resolve::{self, Books, Ledger},
    rules::{self, endings},
};
use crate::{fact::holder::attach, ir::*};

/// What the keeper holds for a watched function, besides what the observer does.
#[derive(Default)]
struct Watched {
    loops: Loops,
    claims: Suspects,
    /// A pass may have given it facts that nothing has read.
    may_have_gained: bool,
}

/// Which carriers of a function have facts.
#[derive(Clone, Copy, Default)]
pub(super) struct Contents {
    pub labels: bool,
    pub loops: bool,
    /// The function itself, or an argument.
    pub own: bool,
}

pub(super) struct Session {
    module: Module<'static>,
    pub labels: Labels,
    pub ledger: Ledger,
    pub observer: Observer,
    pub inventory: Inventory,
    pub marks: Marks,
    /// By the observer's numbers. `None` once the keeper has left the function.
    watched: Vec<Option<Watched>>,
    callees: Callees,
}

/// Opens the books for a pass, and leaves the session's other fields free.
macro_rules! books {
    ($session:expr, $pass:expr) => {
        &mut $crate::keeper::resolve::Books::new(&$session.labels, &mut $session.ledger, $pass)
    };
}
pub(super) use books;

/// The attachments of a watched function's instructions, but for derived labels on computations.
fn facts_of(observer: &Observer, body: u32) -> impl Iterator<Item = (Id, u32, Node)> {
    let Observer { diff, values, .. } = observer;
    let is_counted = |&&id: &&Id| diff[id].facts != 0 && diff[id].is_alive && !diff[id].is_derived;
    let labelled = diff.layouts[body as usize].after.iter().filter(is_counted);
    labelled.flat_map(|&id| values.facts(id).iter().map(move |&(kind, node)| (id, kind, node)))
}

impl Contents {
    fn of(record: &Record) -> Self {
        Self {
            labels: record.has_labels,
            loops: record.loops.is_some(),
            own: !record.own.is_empty(),
        }
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            labels: self.labels || other.labels,
            loops: self.loops || other.loops,
            own: self.own || other.own,
        }
    }

    /// How closely a pass must be watched. Facts on operands and blocks need to see those too.
    fn focus(self, pass: &Pass, labels: &Labels) -> Option<Focus> {
        // The proofs about these count copies and follow locations.
        let needs_all =
            pass.is_unknown() || (self.loops && pass.profile.hints(UNROLLS.and(VECTORIZES)));
        match self {
            Self { labels: false, loops: false, own: false } => None,
            Self { labels: true, loops: false, .. }
                if pass.reach() == Some(Reach::Sparse) && !labels.has_seen_parts.get() =>
            {
                Some(Focus::Carriers)
            }
            Self { labels: false, .. } if !needs_all => Some(Focus::Control),
            _ => Some(Focus::All),
        }
    }
}

impl Session {
    pub fn new(module: Module<'static>) -> Self {
        let (ledger, watched, marks, callees) = Default::default();
        let (labels, observer) = (Labels::new(module.types()), Observer::new(module));
        Self {
            module,
            labels,
            ledger,
            observer,
            inventory: Inventory::new(),
            marks,
            watched,
            callees,
        }
    }

    pub fn contents(&mut self, function: Function<'static>) -> Contents {
        let (labels, own) = (&self.labels, || !self.labels.on(function.into()).is_empty());
        if let Some(body) = self.observer.number_of(function) {
            let loops = self.watched[body as usize].as_ref().is_some_and(|it| !it.loops.is_idle());
            return Contents {
                labels: self.observer.focus(body) != Focus::Control,
                loops,
                own: own(),
            };
        }
        if let Some(record) = self.inventory.get(function, books!(self, "")) {
            return Contents::of(record);
        }
        let mut found = Contents { own: own(), ..Contents::default() };
        for inst in self.inventory.with_metadata(function) {
            found.labels = found.labels || !labels.on(*inst).is_empty();
            found.loops = found.loops || closes_loop_with_facts(inst, labels);
        }
        if !(found.labels || found.loops || found.own) {
            self.inventory.put(function, Record::default());
        }
        found
    }

    /// Watches the function if it has facts, or the pass may bring it `brought`, and returns its number.
    pub fn enter(
        &mut self,
        function: Function<'static>,
        pass: &Pass,
        brought: Contents,
    ) -> Option<u32> {
        let known = self.observer.number_of(function);
        if known.is_some_and(|body| self.observer.focus(body) == Focus::All) {
            return known;
        }
        if known.is_none() {
            self.callees.release(function, &mut self.marks);
        }
        let contents = self.contents(function);
        let Some(focus) = contents.and(brought).focus(pass, &self.labels) else { return known };
        match known {
            Some(body) if self.observer.focus(body) == focus => return known,
            Some(body) => self.leave(body),
            None => {}
        }
        let suspect = self.inventory.suspect.clone();
        let record = self.inventory.take(function, books!(self, &suspect));
        let body = self.observer.enter(function, focus, &mut self.labels);
        self.observer.diff.layouts[body as usize].was_inlined =
            record.as_ref().is_some_and(|it| it.was_inlined);
        if record.is_none() {
            self.notice_facts(body, function);
        }
        let held = self.claims_of(body, function);
        let books = books!(self, &suspect);
        let loops = match record {
            Some(record) => record.loops,
            None => contents.loops.then(|| RestingLoops::read(function, books)).flatten(),
        };
        let loops = loops.map(|loops| Loops::resume(loops, &self.observer)).unwrap_or_default();
        let mut watched = Watched { loops, ..Watched::default() };
        watched.claims.check(function, &held, &suspect, books);
        self.watched.push(Some(watched));
        Some(body)
    }

    /// Watches a function that had no facts, and all of whose code may come from the running pass.
    pub fn enter_new(&mut self, function: Function<'static>) -> u32 {
        self.inventory.take(function, books!(self, ""));
        self.watched.push(Some(Watched { may_have_gained: true, ..Watched::default() }));
        self.observer.enter_new(function, Focus::All)
    }

    /// Whether the inliner has copied labels into a function, or with `or_loops` also code of loops with facts.
    pub fn has_gained(&mut self, function: Function<'static>, or_loops: bool) -> bool {
        let (labels, marks) = (self.inventory.has_labels, or_loops && self.marks.are_in_use());
        let is_copy = |inst: Inst<'static>| {
            (labels && !self.labels.on(*inst).is_empty()) || (marks && self.marks.is_on(inst))
        };
        (labels || marks) && self.inventory.with_metadata(function).any(is_copy)
    }

    /// The attachments of a watched function and of its instructions.
    fn held(&self, body: u32, function: Function<'static>) -> impl Iterator<Item = Held> {
        let own = self.labels.on(function.into()).into_iter();
        let all = facts_of(&self.observer, body)
            .map(|(id, kind, node)| (self.observer.values.get(id), kind, node));
        own.map(move |(kind, node)| (function.into(), kind, node)).chain(all)
    }

    fn notice_facts(&self, body: u32, function: Function<'static>) {
        self.held(body, function).for_each(|it| self.labels.notice(it.0, it.1, it.2));
    }

    fn claims_of(&self, body: u32, function: Function<'static>) -> Vec<Held> {
        let held = self.labels.has_seen_claims.get().then(|| self.held(body, function));
        held.into_iter().flatten().filter(|held| self.labels.has_claims(held.1, held.2)).collect()
    }

    pub fn has_loop_facts(&self, body: u32) -> bool {
        self.watched[body as usize].as_ref().is_some_and(|watched| watched.loops.has_facts())
    }

    /// Whether a pass can be observed together with the next. It cannot if it has deleted or replaced a
    /// carrier, or may have to answer for a stale claim.
    pub fn can_wait(&self, body: u32, heard: Heard) -> bool {
        self.watched[body as usize].as_ref().is_none_or(|watched| {
            let most = if watched.loops.is_idle() { Heard::OfOtherCode } else { Heard::Nothing };
            heard <= most && !watched.claims.are_open
        })
    }

    /// Whether [`prepare`](Self::prepare) may follow changes that have not been observed.
    pub fn is_prepared(&self, body: u32, pass: &Pass) -> bool {
        self.observer.is_prepared(body, pass)
            && self.watched[body as usize].as_ref().is_none_or(|it| !it.loops.must_unmark(pass))
    }

    pub fn prepare(&mut self, body: u32, pass: &Pass) {
        if pass.is_unknown() {
            self.show(body);
        }
        self.observer.prepare(body, pass, &self.labels);
        if let Some(watched) = self.watched[body as usize].as_mut().filter(|it| !it.loops.is_idle())
            && let Some(function) = self.observer.function(body)
        {
            watched.loops.prepare(function, pass, &self.observer, &mut self.marks);
        }
    }

    /// Call before a pass that may delete functions without running on them.
    pub fn complete_inventory(&mut self) {
        let is_watched = |function: Function<'static>| self.observer.number_of(function).is_some();
        self.inventory.complete(self.module, is_watched, books!(self, ""));
    }

    pub fn prepare_callees(&mut self) {
        self.callees.prepare(self.module, &mut self.inventory, &mut self.marks, books!(self, ""));
    }

    /// Call after the inliner has run on a function, and before it is observed.
    pub fn release_callee(&mut self, function: Function<'static>) {
        self.callees.release(function, &mut self.marks);
    }

    pub fn release_callees(&mut self) {
        self.callees.release_all(self.module, &mut self.marks);
    }

    /// Whether the function has loop facts, and a loop at `header` that no diff has shown yet.
    pub fn has_unseen_loop(&self, body: u32, header: Option<Id>) -> bool {
        let loops = self.watched[body as usize].as_ref().map(|watched| &watched.loops);
        loops.is_some_and(|loops| {
            !loops.is_idle() && header.and_then(|header| loops.headed_by(header)).is_none()
        })
    }

    pub fn follow_idiom(&mut self, body: u32, header: Id, pass: &str) {
        if let (Some(watched), Some(function)) =
            (&mut self.watched[body as usize], self.observer.function(body))
        {
            watched.loops.follow_idiom(function, header, books!(self, pass));
        }
    }

    /// Follows the facts of functions, arguments and globals. `inlined` has the old entry block of each
    /// function that has been inlined.
    pub fn settle_symbols(
        &mut self,
        symbols: Symbols,
        inlined: &FxHashMap<Block<'static>, u32>,
        pass: &Pass,
    ) {
        let changes = symbols.changes(self.module, pass.reach() != Some(Reach::Symbols));
        let layouts = &self.observer.diff.layouts;
        let was_inlined = |entry: Block<'static>| {
            inlined.get(&entry).is_some_and(|&it| layouts[it as usize].was_inlined)
        };
        resolve::follow_symbols(&changes, pass.profile, was_inlined, books!(self, &pass.name));
        if pass.hides(Hide::CodeFacts) {
            self.observer.note_merged(&changes, inlined);
        }
    }

    /// Observes what a pass did, asks the rules, and resolves what they propose.
    pub fn settle(&mut self, bodies: Vec<u32>, pass: &Pass) {
        self.observer.observe(bodies, pass.profile, &mut self.labels);
        let diff = &self.observer.diff;
        if diff.layouts().any(|it| it.focus != Focus::Control)
            || !diff.changes.deleted_functions.is_empty()
        {
            let plan = resolve::plan(diff, rules::propose(diff));
            resolve::apply(&plan, &mut self.observer, books!(self, &pass.name));
        }
        self.settle_merged_functions(pass);
        let (bodies, mut copied) =
            (std::mem::take(&mut self.observer.diff.changes.functions), Copied::default());
        for &body in bodies.iter().rev() {
            self.observer.diff.changes.functions.clear();
            self.observer.diff.changes.functions.push(body);
            self.follow_loops_and_claims(body, pass, &mut copied);
        }
        // One function's marks may have been copied into another, so none is released before this.
        self.close_deleted_loops(pass);
        for &body in bodies.iter().filter(|_| self.marks.are_in_use()).collect::<Vec<&u32>>() {
            let (Some(watched), Some(function)) =
                (&mut self.watched[body as usize], self.observer.function(body))
            else {
                continue;
            };
            watched.loops.unmark(function, &mut self.marks);
            if pass.profile.hints(COPIES_LOOPS) && !pass.profile.promises(IGNORES_LOCATIONS) {
                self.marks.remove(function);
            }
        }
        self.observer.finish();
    }

    fn follow_loops_and_claims(&mut self, body: u32, pass: &Pass, copied: &mut Copied) {
        let (Some(watched), Some(function)) =
            (&self.watched[body as usize], self.observer.function(body))
        else {
            return;
        };
        if pass.is_unknown() {
            self.notice_facts(body, function);
        }
        let may_bring_claims =
            pass.is_unknown() || pass.profile.hints(INLINES) || watched.may_have_gained;
        let held =
            (watched.claims.are_open || may_bring_claims).then(|| self.claims_of(body, function));
        let (Some(watched), books) = (&mut self.watched[body as usize], books!(self, &pass.name))
        else {
            return;
        };
        watched.may_have_gained |= pass.is_unknown();
        watched.loops.follow(function, &pass.name, &self.observer, &self.marks, copied, books);
        held.iter().for_each(|held| watched.claims.check(function, held, &pass.name, books));
    }

    fn settle_merged_functions(&mut self, pass: &Pass) {
        let changes = &self.observer.diff.changes;
        let known = changes.merged_functions.iter().map(|it| (Some(it.0), it.1));
        let all =
            Vec::from_iter(known.chain(changes.possible_survivors.iter().map(|&it| (None, it))));
        for (gone, survivor) in all {
            let Some(function) = self.observer.function(survivor) else { continue };
            for held in self.claims_of(survivor, function) {
                let stale = claims::made_stale(held, function, books!(self, &pass.name));
                match self.observer.id_of(held.0).filter(|_| held.0.as_inst().is_some()) {
                    Some(id) => self.observer.write(id, held.1, stale, &self.labels),
                    None => attach(held.0, held.1, stale),
                }
            }
            // A function that is still there keeps its facts.
            let gone = gone.filter(|&gone| self.observer.function(gone).is_none());
            let gone = gone.and_then(|gone| self.watched[gone as usize].take()).unwrap_or_default();
            if let Some(survivor) = &mut self.watched[survivor as usize] {
                survivor.loops.absorb(gone.loops, function, books!(self, &pass.name));
            }
        }
    }

    fn close_deleted_loops(&mut self, pass: &Pass) {
        for &body in &self.observer.diff.changes.deleted_functions {
            let ending = endings::symbol(
                pass.profile,
                self.observer.diff.layouts[body as usize].was_inlined,
            );
            if let Some(watched) = self.watched[body as usize].take() {
                watched.loops.close(ending, &mut self.marks, books!(self, &pass.name));
            }
        }
    }

    /// Makes a watched function look as it would without the keeper, but with all of its facts.
    fn show(&mut self, body: u32) {
        self.observer.show(body, &self.labels);
        if let Some(watched) = self.watched[body as usize].as_mut().filter(|it| !it.loops.is_idle())
            && let Some(function) = self.observer.function(body)
        {
            watched.loops.unmark(function, &mut self.marks);
            watched.loops.write(function, books!(self, ""));
        }
    }

    pub fn show_all(&mut self) {
        (0..self.watched.len() as u32).for_each(|body| self.show(body));
        self.write_loops();
    }

    /// Writes the loop facts of the functions that are not watched.
    pub fn write_loops(&mut self) {
        self.inventory.write_loops(books!(self, ""));
    }

    /// Call when a function that is watched for its loops has come to have labels.
    pub fn note_gain(&mut self, body: u32) {
        self.watched[body as usize].iter_mut().for_each(|watched| watched.may_have_gained = true);
        self.leave(body);
    }

    /// Tells the user what has turned stale, and records what the function has.
    fn close(&mut self, body: u32) {
        self.observer.show(body, &self.labels);
        let (Some(watched), Some(function)) =
            (self.watched[body as usize].take(), self.observer.function(body))
        else {
            return;
        };
        self.callees.release(function, &mut self.marks);
        if !watched.claims.is_empty() {
            let held = self.claims_of(body, function);
            watched.claims.tell(function, &held, books!(self, ""));
        }
        let mut loops = watched.loops.rest(function, &mut self.marks);
        let books: &mut Books<'_> = books!(self, "");
        let layout = &self.observer.diff.layouts[body as usize];
        let record = if watched.may_have_gained {
            loops.iter_mut().for_each(|loops| loops.write_facts(function, books));
            let found = self.inventory.survey(function, books);
            Record { loops: loops.or(found.loops), ..found }
        } else {
            let Observer { diff, values, .. } = &self.observer;
            let items: Vec<Held> =
                facts_of(&self.observer, body).map(|it| (values.get(it.0), it.1, it.2)).collect();
            let has_labels = !items.is_empty()
                || layout.focus == Focus::Carriers
                || layout.after.iter().any(|&id| diff[id].facts != 0);
            Record {
                own: books.labels.on(function.into()),
                items,
                has_labels,
                loops,
                was_inlined: false,
            }
        };
        self.inventory.put(function, Record { was_inlined: layout.was_inlined, ..record });
    }

    fn leave(&mut self, body: u32) {
        self.close(body);
        self.observer.leave(body);
    }

    /// Hands functions over to a Rust pass, whose edits report themselves.
    pub fn hand_over(&mut self, functions: &[Function<'static>]) {
        for &function in functions {
            self.observer.number_of(function).into_iter().for_each(|body| self.leave(body));
            self.callees.release(function, &mut self.marks);
        }
        self.write_loops();
        functions.iter().for_each(|&function| self.inventory.forget(function, books!(self, "")));
    }

    /// Finds the claims that a Rust pass has made stale.
    pub fn take_back(&mut self, functions: &[Function<'static>], pass: &str) {
        for &function in
            functions.iter().filter(|it| it.entry().is_some() && self.labels.may_have_claims())
        {
            let books = books!(self, pass);
            let record = self.inventory.survey(function, books);
            claims::tell_stale(function, &record.claims(function, books.labels), books);
            // The next pass must meet such a fact, and refuse it.
            if self.labels.problem.take().is_none() {
                self.inventory.put(function, record);
            }
        }
    }

    pub fn end(&mut self) {
        if !self.watched.is_empty() {
            (0..self.watched.len() as u32).for_each(|body| self.close(body));
            self.watched.clear();
            self.observer.clear();
        }
    }
}
