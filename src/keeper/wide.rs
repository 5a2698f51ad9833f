//! Watches one run of a pass over a module or an SCC.

use rustc_hash::FxHashMap;

use super::{
    diff::{Focus, Id},
    observe::{Heard, symbols::Symbols},
    profile::*,
    reach::reached,
    session::{Contents, Session},
    unit::Unit,
};
use crate::ir::*;

pub(super) struct Wide {
    module: Module<'static>,
    pub bodies: Vec<u32>,
    /// The functions that the inliner runs on, and that are not watched.
    unwatched: Vec<FunctionId>,
    symbols: Symbols,
    /// The number of each watched function, by its entry block. The blocks are only for comparing.
    entries: FxHashMap<Block<'static>, u32>,
    /// Each call that the inliner may inline, with the entry block of its callee.
    calls: Vec<(Id, Block<'static>)>,
}

fn calls_with_bodies(function: Function<'static>) -> Vec<(Call<'static>, Function<'static>)> {
    let calls = function.insts().filter_map(Inst::as_call);
    calls
        .filter_map(|call| Some((call, call.called_function().filter(|it| it.entry().is_some())?)))
        .collect()
}

impl Wide {
    pub fn begin(pass: &Pass, unit: Unit, module: Module<'static>, session: &mut Session) -> Self {
        session.complete_inventory();
        let functions = reached(pass, unit, module);
        let (bodies, unwatched, symbols, entries, calls) = Default::default();
        let mut this = Self { module, bodies, unwatched, symbols, entries, calls };
        // These move labels to the functions that they run on.
        let moves_labels = pass.hides(Hide::CodeFacts)
            || (pass.profile.hints(PROMOTES_ARGUMENTS)
                && unit.functions().into_iter().any(|it| session.contents(it).labels));
        for &function in &functions {
            this.enter(
                function,
                pass,
                Contents { labels: moves_labels, ..Contents::default() },
                session,
            );
        }
        this.note_symbols(pass, unit, session);
        this.bodies.iter().for_each(|&body| session.prepare(body, pass));
        if pass.profile.hints(INLINES) && !functions.is_empty() {
            session.prepare_callees();
        }
        // What the inliner thinks of a caller must not change, where it may inline that caller too.
        if pass.reach() == Some(Reach::AlwaysInlined)
            || (pass.profile.hints(INLINES) && functions.len() == 1)
        {
            this.bodies
                .iter()
                .for_each(|&body| session.observer.separate_calls(body, &mut session.labels));
        }
        this
    }

    fn enter(
        &mut self,
        function: Function<'static>,
        pass: &Pass,
        mut brought: Contents,
        session: &mut Session,
    ) {
        let inlines = pass.profile.hints(INLINES);
        let calls = if inlines { calls_with_bodies(function) } else { Vec::new() };
        for &(_, callee) in &calls {
            let Contents { labels, loops, own } = session.contents(callee);
            brought = brought.and(Contents { labels: labels || own, loops, own: false });
        }
        let Some(body) = session.enter(function, pass, brought) else {
            return self.unwatched.extend(inlines.then(|| function.id()));
        };
        self.bodies.push(body);
        self.entries.extend(function.entry().map(|entry| (entry, body)));
        let numbered = |(call, callee): (Call<'static>, Function<'static>)| {
            session.observer.id_of(call.into()).zip(callee.entry())
        };
        self.calls.extend(calls.into_iter().filter_map(numbered));
    }

    /// The inventory answers for the definitions that are not watched.
    fn note_symbols(&mut self, pass: &Pass, unit: Unit, session: &Session) {
        let labels = &session.labels;
        let watched =
            self.bodies.iter().filter_map(|&body| session.observer.function(body)).map(Value::from);
        match pass.hides(Hide::CodeFacts) {
            true => self.symbols.hide(watched, labels),
            false => self.symbols.note(watched, labels),
        }
        if unit.is_module() {
            let declared = self.module.functions().into_iter().filter(|it| it.entry().is_none());
            self.symbols.note(declared.map(Value::from), labels);
            let globals = self.module.globals().into_iter().map(Value::from);
            match pass.hides(Hide::GlobalFacts) {
                true => self.symbols.hide(globals, labels),
                false => self.symbols.note(globals, labels),
            }
            self.symbols.note_namesakes(self.module);
        }
    }

    /// Says whether the pass has changed anything.
    pub fn end(self, pass: &Pass, changed: bool, session: &mut Session) -> bool {
        let Self { module, mut bodies, unwatched, symbols, entries, calls } = self;
        let changed = session.observer.listen(&session.labels) != Heard::Nothing
            || changed
            || pass.is_unknown();
        for (_, callee) in calls
            .into_iter()
            .filter(|call| !session.observer.diff[call.0].is_alive)
            .collect::<Vec<_>>()
        {
            session.inventory.note_inlined(callee);
            entries
                .get(&callee)
                .into_iter()
                .for_each(|&body| session.observer.diff.layouts[body as usize].was_inlined = true);
        }
        if changed {
            session.observer.follow_bodies();
        }
        if changed || !pass.hides(Hide::Nothing) {
            session.settle_symbols(symbols, &entries, pass);
        }
        let inlines = pass.profile.hints(INLINES);
        let unwatched: Vec<Function<'static>> = unwatched
            .iter()
            .filter_map(|id| id.get(module))
            .filter(|it| it.entry().is_some())
            .collect();
        let callers: Vec<Function<'static>> = bodies
            .iter()
            .filter(|_| inlines)
            .filter_map(|&body| session.observer.function(body))
            .collect();
        callers.iter().chain(&unwatched).for_each(|&function| session.release_callee(function));
        if changed {
            // A handle reports what matters in a function of which only the labels are watched.
            bodies.retain(|&body| session.observer.focus(body) != Focus::Carriers);
            let mut new: Vec<Function<'static>> = unwatched;
            // An indirect call that becomes direct may bring facts that nobody expected.
            new.retain(|&function| session.has_gained(function, true));
            if !inlines && (pass.profile.hints(COPIES_LOOPS) || pass.is_unknown()) {
                let is_new = |&it: &Function<'static>| {
                    session.observer.number_of(it).is_none() && !session.inventory.has(it)
                };
                new.extend(module.definitions().into_iter().filter(is_new));
            }
            bodies.extend(new.into_iter().map(|function| session.enter_new(function)));
            session.settle(bodies, pass);
        }
        if inlines {
            session.observer.remove_separators(&session.labels);
        }
        for function in callers.into_iter().filter(|_| changed) {
            let body = session
                .observer
                .number_of(function)
                .filter(|&it| session.observer.focus(it) == Focus::Control);
            if let Some(body) = body.filter(|_| session.has_gained(function, false)) {
                session.note_gain(body);
            }
        }
        changed
    }
}
