//! Tells the keeper of a run's edits.
//!
//! An edit is *harmless* if the program does what it did, and each loop goes round as it did. Loop
//! claims follow such edits by their rules. After any other, they are judged by their fingerprints.

use super::{
    changes::Level,
    keeping_state::{Keeping, Loops},
    scope::{Run, Scope},
};
use crate::{
    Result,
    ir::{Function, Value},
    keeper::{Event, Request},
};

/// Each change between harmless edits and others takes a look at the whole function. After this many
/// in one scope, none of its edits counts as harmless.
const MOST_CHANGES: u32 = 64;

/// Makes the edits harmless for as long as it exists.
pub(crate) struct Harmless<'a>(&'a Keeping, bool);

impl Drop for Harmless<'_> {
    fn drop(&mut self) {
        self.0.is_harmless.set(self.1);
    }
}

impl Run<'_> {
    /// The request must name only this module's values.
    pub fn tell_keeper(&self, request: Request<'_>) -> bool {
        self.declare_facts();
        // SAFETY: a run has handles only on its own module, and none of LLVM's passes is at work in it.
        unsafe { self.shared.keeper.serve(self.module, self.name, request) }
    }

    /// Has the keeper note the facts of symbols that code is about to change or delete without a word.
    pub fn record<'ir>(&self, symbols: impl IntoIterator<Item = Value<'ir>>) {
        symbols.into_iter().for_each(|symbol| _ = self.tell_keeper(Request::Record(symbol)));
        self.keeping.has_records.set(true);
        self.keeping.is_alert.set(true);
    }

    /// Has the keeper account for those of them that have gone.
    pub fn verify_records(&self, is_harmless: bool) {
        if self.keeping.has_records.take() {
            self.tell_keeper(Request::Verify { is_harmless });
        }
    }

    /// Accounts for the facts of a loop that `delete` frees, outside any scope.
    pub fn delete_loop(&self, function: Function<'_>, delete: impl FnOnce()) {
        self.tell_keeper(Request::WatchLoops { function, source: None });
        self.record([function.into()]);
        delete();
        self.tell_keeper(Request::SettleLoops { function, made: None, is_harmless: true });
        self.verify_records(true);
    }

    pub fn promise_to_only_instrument(&self) {
        self.keeping.only_instruments.set(true);
        self.keeping.is_alert.set(true);
    }
}

impl<'ir> Scope<'ir> {
    #[must_use]
    pub fn harmless(&self) -> Harmless<'ir> {
        let keeping = &self.run.keeping;
        Harmless(keeping, keeping.is_harmless.replace(true))
    }

    /// Reports what an edit has done to carriers. Their facts must have been flushed.
    pub fn report(&self, function: Function<'ir>, events: &[Event<'ir>]) {
        if !events.is_empty() {
            let (first, count) = (events.as_ptr(), events.len());
            let is_harmless = self.run.keeping.is_harmless.get();
            self.run.tell_keeper(Request::Report { function, first, count, is_harmless });
        }
    }

    /// Call before an edit changes anything in the function.
    #[inline]
    pub fn before_edit(&self, function: Function<'ir>, level: Level) {
        let keeping = &self.run.keeping;
        if level == Level::Cfg || keeping.is_alert.get() || keeping.is_harmless.get() {
            self.watch_loops(function, level);
        }
    }

    fn state(&self, function: Function<'ir>) -> (Loops, u32) {
        self.run.keeping.loops.borrow().get(&function.raw()).copied().unwrap_or_default()
    }

    fn watch_loops(&self, function: Function<'ir>, level: Level) {
        let keeping = &self.run.keeping;
        self.run.verify_records(false);
        let (state, changes) = self.state(function);
        let is_harmless =
            keeping.only_instruments.get() || (keeping.is_harmless.get() && changes < MOST_CHANGES);
        match state {
            Loops::WithoutFacts => return,
            Loops::Watched { is_harmless: so_far }
                if so_far == is_harmless || !self.settle(function, None) =>
            {
                return;
            }
            _ => {}
        }
        // Until the CFG changes, the facts stay on their latches, and their fingerprints tell the rest.
        if level == Level::Cfg || is_harmless {
            self.begin(function, None, is_harmless, changes + u32::from(state != Loops::Settled));
        }
    }

    fn begin(
        &self,
        function: Function<'ir>,
        source: Option<Function<'ir>>,
        is_harmless: bool,
        changes: u32,
    ) {
        let keeping = &self.run.keeping;
        let has_facts = self.run.tell_keeper(Request::WatchLoops { function, source });
        let state = if has_facts { Loops::Watched { is_harmless } } else { Loops::WithoutFacts };
        keeping.loops.borrow_mut().insert(function.raw(), (state, changes));
        keeping.is_alert.set(keeping.is_alert.get() || has_facts);
    }

    /// False if the function is unfinished.
    fn settle(&self, function: Function<'ir>, made: Option<Function<'ir>>) -> bool {
        let (state, changes) = self.state(function);
        if let Loops::Watched { is_harmless } = state {
            if !self.run.tell_keeper(Request::SettleLoops { function, made, is_harmless }) {
                let state = Loops::Watched { is_harmless: self.run.keeping.only_instruments.get() };
                self.run.keeping.loops.borrow_mut().insert(function.raw(), (state, changes));
                return false;
            }
            self.run.keeping.loops.borrow_mut().insert(function.raw(), (Loops::Settled, changes));
        }
        true
    }

    /// Has the keeper write the facts of a function's loops, which are about to be read or copied.
    pub fn settle_loops(&self, function: Function<'ir>) {
        self.settle(function, None);
    }

    /// The same, before one of them is set.
    pub fn release_loops(&self, function: Function<'ir>) {
        if self.settle(function, None) {
            self.run.keeping.loops.borrow_mut().remove(&function.raw());
        }
    }

    pub fn settle_all_loops(&self) {
        self.run.verify_records(false);
        if self.run.keeping.is_alert.get() {
            // In the module's order, which is that of the warnings.
            let mut watched = self.run.keeping.loops.borrow().clone();
            watched.retain(|_, state| matches!(state.0, Loops::Watched { .. }));
            let functions = match watched.keys().next() {
                // SAFETY: no function is deleted while its loops are watched.
                Some(&only) if watched.len() == 1 => vec![unsafe { Function::from_raw(only) }],
                Some(_) => self.module.definitions(),
                None => Vec::new(),
            };
            functions.into_iter().for_each(|function| self.settle_loops(function));
        }
    }

    /// Forgets every function, since any may be changed or freed next.
    pub fn release_all_loops(&self) {
        self.settle_all_loops();
        self.run.keeping.loops.borrow_mut().retain(|_, it| matches!(it.0, Loops::Watched { .. }));
    }

    /// Makes a harmless edit that copies or moves code of `source` into `function`, or into the function
    /// that it returns. Both must be finished.
    pub fn copy_code<R>(
        &self,
        function: Function<'ir>,
        source: Function<'ir>,
        edit: impl FnOnce() -> Result<(R, Option<Function<'ir>>)>,
    ) -> Result<R> {
        self.settle_loops(source);
        // Most callees have no loop facts, and inlining many of them must not take a look each.
        let is_plain = source != function && !self.run.tell_keeper(Request::HasLoopFacts(source));
        if !is_plain && self.state(source).0 != Loops::WithoutFacts {
            self.settle_loops(function);
            self.begin(function, Some(source), true, self.state(function).1);
        }
        let outcome = edit();
        if !is_plain {
            self.settle(function, outcome.as_ref().ok().and_then(|it| it.1));
        }
        outcome.map(|it| it.0)
    }
}
