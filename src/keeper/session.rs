//! The functions that passes are at work on. A session ends when LLVM moves on from them; between
//! sessions, all that is kept is the metadata itself.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{
    callees::Callees,
    census::{self, Census},
    claims::{Held, Suspects, Told},
    diff::Id,
    labels::{Labels, Node},
    ledger::Ledger,
    loops::{self, Loops, Marks},
    observe::{Heard, Observer},
    profile::*,
    report::Reporter,
    resolve, rules,
};
use crate::{ffi::*, ir::*};

/// What the keeper holds for a watched function, besides what the observer does.
#[derive(Default)]
struct Watched {
    loops: Loops,
    claims: Suspects,
}

pub(super) struct Session {
    module: Module<'static>,
    pub labels: Labels,
    pub ledger: Ledger,
    pub observer: Observer,
    /// By the observer's numbers. `None` once the keeper has left the function.
    watched: Vec<Option<Watched>>,
    /// The functions that were found to have no facts. An address may outlast its function.
    unlabelled: FxHashMap<Function<'static>, FunctionId>,
    /// What answers for a claim that is stale when the keeper comes to its function.
    pub last_stranger: Rc<str>,
    told: Told,
    marks: Marks,
    callees: Callees,
    census: Census,
    /// The entry block of each function that the running inliner may inline, and then delete.
    entries: FxHashMap<Id, Block<'static>>,
}

/// Borrows what it takes to report, and leaves the session's other fields free.
macro_rules! reporter {
    ($session:ident, $pass:expr) => {
        &mut Reporter {
            labels: &$session.labels,
            ledger: &mut $session.ledger,
            told: &mut $session.told,
            pass: $pass,
        }
    };
}

/// The attachments of a watched function's instructions, but for derived labels on computations.
fn facts_of(observer: &Observer, body: u32) -> impl Iterator<Item = (Id, u32, Node)> {
    let Observer { diff, values, .. } = observer;
    let is_counted = |&&id: &&Id| diff[id].facts != 0 && diff[id].is_alive && !diff[id].is_derived;
    let labelled = diff.layouts[body as usize].after.iter().filter(is_counted);
    labelled.flat_map(|&id| values.facts(id).iter().map(move |&(kind, node)| (id, kind, node)))
}

fn misses_facts(focus: PwFocus) -> bool {
    matches!(focus, PW_FOCUS_LOCAL_SYMBOLS | PW_FOCUS_COMPUTATIONS)
}

fn counted_facts(
    observer: &Observer,
    body: u32,
    function: Function<'static>,
    labels: &Labels,
) -> census::Facts {
    let mut facts: census::Facts = labels.on(function.into()).into_vec();
    facts.reserve_exact(facts_of(observer, body).count());
    facts_of(observer, body).for_each(|(_, kind, node)| facts.push((kind, node)));
    facts
}

impl Session {
    pub fn new(module: Module<'static>) -> Self {
        let (ledger, watched, unlabelled, told, marks, callees, census) = Default::default();
        let (labels, observer) = (Labels::new(module.types()), Observer::new(module));
        let last_stranger = "an earlier tool".into();
        Self {
            module,
            labels,
            ledger,
            observer,
            watched,
            unlabelled,
            last_stranger,
            told,
            marks,
            callees,
            census,
            entries: FxHashMap::default(),
        }
    }

    /// Watches the function if it has facts or the pass may bring it some, and returns its number.
    pub fn enter(&mut self, function: Function<'static>, habits: Habits) -> Option<u32> {
        if let Some(body) = self.observer.number_of(function) {
            return Some(body);
        }
        let may_gain = habits.has(INLINES.and(PROMOTES_ARGUMENTS));
        if !may_gain
            && self.unlabelled.get(&function).is_some_and(|id| id.get(self.module).is_some())
        {
            return None;
        }
        self.callees.release(function, &mut self.marks);
        let has_loop_facts = self.observer.finds_loop_facts(function, &self.labels);
        let mut holders = [function.into()].into_iter().chain(function.insts().map(Value::from));
        if !(may_gain || has_loop_facts || holders.any(|holder| !self.labels.on(holder).is_empty()))
        {
            self.unlabelled.insert(function, function.id());
            return None;
        }
        let focus = if has_loop_facts || !habits.has(SPARSE) {
            PW_FOCUS_ALL
        } else if self.labels.has_claims() {
            PW_FOCUS_METADATA
        } else if habits.has(REBUILDS_LOCAL_USERS) {
            PW_FOCUS_LOCAL_SYMBOLS
        } else if habits.has(REBUILDS_COMPUTATIONS) {
            PW_FOCUS_COMPUTATIONS
        } else {
            PW_FOCUS_METADATA
        };
        let body = self.observer.enter(function, focus, &mut self.labels);
        let mut watched = Watched::default();
        if has_loop_facts {
            watched.loops =
                Loops::read(function, &self.observer, reporter!(self, &self.last_stranger));
        }
        watched.claims.check(
            function,
            &self.claims_of(body, function),
            &self.last_stranger,
            &self.told,
            &self.labels,
        );
        self.watched.push(Some(watched));
        let facts = || counted_facts(&self.observer, body, function, &self.labels);
        if misses_facts(focus) {
            self.census.adjust(function, -1, &facts(), &self.labels);
        } else {
            self.census.reconcile(function, facts, &self.labels, &mut self.ledger);
        }
        if !habits.has(DELETES_FUNCTIONS.and(SPARSE)) {
            self.census.forget(function);
        }
        Some(body)
    }

    /// Watches a function that the running pass has made.
    pub fn enter_new(&mut self, function: Function<'static>) -> u32 {
        self.watched.push(Some(Watched::default()));
        self.observer.enter_new(function)
    }

    /// Call when a pass may have put facts on a function that had none.
    pub fn look_again(&mut self) {
        self.unlabelled = FxHashMap::default();
    }

    fn claims_of(&self, body: u32, function: Function<'static>) -> Vec<Held> {
        if !self.labels.has_claims() {
            return Vec::new();
        }
        let own = self
            .labels
            .on(function.into())
            .into_iter()
            .map(|(kind, node)| (function.into(), kind, node));
        let all = facts_of(&self.observer, body)
            .map(|(id, kind, node)| (self.observer.values.get(id), kind, node));
        own.chain(all).filter(|held| self.labels.kind(held.1).is_claim()).collect()
    }

    /// Whether a pass can be observed together with the next. It cannot if it has deleted or replaced a
    /// carrier, or may have to answer for a stale claim.
    pub fn can_wait(&self, body: u32, heard: Heard) -> bool {
        self.watched[body as usize].as_ref().is_none_or(|watched| {
            let most = if watched.loops.is_idle() { Heard::OfOtherCode } else { Heard::Nothing };
            heard <= most && !watched.claims.are_open
        })
    }

    pub fn prepare(&mut self, body: u32, habits: Habits) {
        if !habits.has(FAITHFUL) {
            self.show(body);
        }
        self.observer.prepare(body, habits, &self.labels);
        if let Some(watched) =
            self.watched[body as usize].as_mut().filter(|watched| !watched.loops.is_idle())
            && let Some(function) = self.observer.function(body)
        {
            watched.loops.prepare(function, habits, &self.observer, &mut self.marks);
        }
    }

    pub fn prepare_callees(&mut self, callers: &[u32]) {
        let Observer { diff, values, .. } = &self.observer;
        let insts = callers.iter().flat_map(|&body| &diff.layouts[body as usize].after);
        let callees = insts.filter_map(|&id| diff.callee(id)).filter(|&id| diff[id].is_alive);
        self.entries =
            callees.filter_map(|id| Some((id, values.get(id).as_function()?.entry()?))).collect();
        self.callees.prepare(
            self.module,
            &mut self.observer,
            &mut self.marks,
            reporter!(self, &self.last_stranger),
        );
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
            watched.loops.follow_idiom(function, header, &self.observer, reporter!(self, pass));
        }
    }

    /// Observes what a pass did, asks the rules, and resolves what they propose.
    pub fn settle(&mut self, bodies: Vec<u32>, pass: &Pass) {
        self.observer.observe(bodies, pass.habits, &mut self.labels);
        let diff = &self.observer.diff;
        let plan = resolve::plan(diff, rules::propose(diff));
        resolve::apply(&plan, &mut self.observer, &self.labels, &mut self.ledger, &pass.name);
        if pass.has(INLINES) {
            self.note_inlined();
        }
        let bodies = std::mem::take(&mut self.observer.diff.changes.functions);
        for &body in &bodies {
            let Some(function) = self.observer.function(body) else { continue };
            self.observer.diff.changes.functions = vec![body];
            let held = self.claims_of(body, function);
            let Some(watched) = &mut self.watched[body as usize] else { continue };
            watched.loops.follow(
                function,
                &self.observer,
                &self.marks,
                reporter!(self, &pass.name),
            );
            watched.claims.check(function, &held, &pass.name, &self.told, &self.labels);
        }
        // One function's marks may have been copied into another.
        for &body in bodies.iter().filter(|_| self.marks.are_in_use()).collect::<Vec<&u32>>() {
            let (Some(watched), Some(function)) =
                (&mut self.watched[body as usize], self.observer.function(body))
            else {
                continue;
            };
            if pass.has(COPIES_LOOPS) && !pass.has(TRACEABLE) {
                self.marks.remove(function);
            }
            watched.loops.unmark(function, &mut self.marks);
        }
        self.observer.finish();
    }

    fn note_inlined(&mut self) {
        let diff = &self.observer.diff;
        let inlined = diff.deleted().filter_map(|call| self.entries.get(&diff.callee(call)?));
        inlined.for_each(|&entry| self.census.note_inlined(entry));
    }

    /// Makes a watched function look as it would without the keeper, but with all of its facts.
    pub fn show(&mut self, body: u32) {
        self.observer.show(body, &self.labels);
        if let Some(watched) =
            self.watched[body as usize].as_mut().filter(|watched| !watched.loops.is_idle())
            && let Some(function) = self.observer.function(body)
        {
            watched.loops.unmark(function, &mut self.marks);
            watched.loops.write(function, &self.observer, reporter!(self, ""));
        }
    }

    pub fn show_all(&mut self) {
        (0..self.watched.len() as u32).for_each(|body| self.show(body));
    }

    /// Tells the user what has turned stale, and notes what would go with the function.
    fn close(&mut self, body: u32) {
        self.show(body);
        let (Some(watched), Some(function)) =
            (self.watched[body as usize].take(), self.observer.function(body))
        else {
            return;
        };
        self.callees.release(function, &mut self.marks);
        watched.claims.tell(
            function,
            &self.claims_of(body, function),
            &mut self.told,
            &self.labels,
            &mut self.ledger,
        );
        let facts = counted_facts(&self.observer, body, function, &self.labels);
        if misses_facts(self.observer.focus(body)) {
            self.census.adjust(function, 1, &facts, &self.labels);
        } else {
            self.census.record(
                function,
                facts,
                watched.loops.kinds(),
                &self.labels,
                &mut self.ledger,
            );
        }
    }

    /// Hands a function over to a pass that sees to its facts itself.
    pub fn leave(&mut self, function: Function<'static>) {
        if let Some(body) = self.observer.number_of(function) {
            self.close(body);
            self.observer.leave(body);
        }
        self.callees.release(function, &mut self.marks);
        self.census.reconcile(
            function,
            || census::facts_of(function, &self.labels),
            &self.labels,
            &mut self.ledger,
        );
        self.census.forget(function);
        self.unlabelled.remove(&function);
    }

    /// Finds the claims that such a pass has made stale.
    pub fn check_claims(&mut self, function: Function<'static>) {
        // Only looking endangers no fact of a later format.
        let problem = self.labels.problem.take();
        if self.labels.has_claims() && self.enter(function, SPARSE).is_some() {
            self.leave(function);
        }
        self.labels.problem.replace(problem);
    }

    /// Call before a pass that may delete functions without running on them.
    pub fn take_census(&mut self) {
        for function in self.module.definitions() {
            if self.census.has(function) {
                continue;
            }
            let facts = census::facts_of(function, &self.labels);
            let has_loop_facts = self.observer.finds_loop_facts(function, &self.labels);
            let on_loops = has_loop_facts
                .then(|| loops::check(function, reporter!(self, &self.last_stranger)));
            self.census.record(
                function,
                facts,
                on_loops.unwrap_or_default(),
                &self.labels,
                &mut self.ledger,
            );
        }
    }

    pub fn settle_census(&mut self) {
        self.census.settle(self.module, &self.labels, &mut self.ledger);
    }

    pub fn end(&mut self) {
        if !self.watched.is_empty() {
            (0..self.watched.len() as u32).for_each(|body| self.close(body));
            self.watched.clear();
            self.observer.clear();
        }
        if !self.unlabelled.is_empty() {
            self.look_again();
        }
    }
}
