//! The keeper's work on one module: what it does before and after each pass.

use rustc_hash::FxHashSet;

use super::{
    diff::{Class, Id},
    fate::{Fate, Tally},
    labels::{Grant, Kind, Knowledge},
    ledger::{Ledger, Site},
    lift::Lifted,
    observe::{Heard, class_of_unwatched, symbols::Symbols},
    profile::*,
    session::Session,
    unit::Unit,
};
use crate::{
    fact::{holder::register_all_kinds, record::Status},
    ffi::*,
    ir::*,
};

/// What was noted before a running pass that is watched.
enum Watch {
    /// Of a function or loop pass: the function's number, and the header of a loop that may be an idiom.
    Narrow(Option<(u32, Option<Id>)>),
    Wide(Box<Wide>),
}

/// Of a pass on a module or an SCC.
struct Wide {
    bodies: Vec<u32>,
    /// The functions that were there before, if the pass may clone some.
    functions: Option<FxHashSet<Function<'static>>>,
    symbols: Symbols,
}

/// Passes that have changed a function, and are observed as one.
#[derive(Clone)]
struct Batch {
    body: u32,
    pass: Pass,
    /// None of them has done anything that must be told apart from what the next pass does.
    is_quiet: bool,
    /// How many instructions a scan may visit for them.
    budget: usize,
}

/// What each loop pass that changes something adds to the budget. A function of this size is observed
/// after each one, and any other so seldom that the time stays linear.
const BUDGET: usize = 400;

pub(super) struct Work {
    pub module: Module<'static>,
    /// Empties when the context goes; another module may then have this one's address.
    witness: WeakValue,
    prints_ir: bool,
    unmet_needs: Habits,
    session: Session,
    running: Vec<Watch>,
    batch: Option<Batch>,
    /// The function of the last function or loop pass, with its number.
    last: Option<(Function<'static>, Option<u32>)>,
    merging: Lifted,
    transient: Lifted,
}

impl Work {
    pub fn new(module: Module<'static>) -> Self {
        let mut session = Session::new(module);
        session.labels.has_loop_facts = register_all_kinds(module);
        let (running, batch, last, merging, transient) = Default::default();
        let witness = WeakValue::new(module.types().const_bool(true));
        // SAFETY: it only reads the host's options.
        let prints_ir = unsafe { pw_host_prints_ir() };
        Self {
            module,
            witness,
            prints_ir,
            unmet_needs: unmet_needs(module),
            session,
            running,
            batch,
            last,
            merging,
            transient,
        }
    }

    pub fn is_on(&self, module: Module<'static>) -> bool {
        self.module == module && self.witness.get(module).is_some()
    }

    pub fn learn(&mut self, knowledge: &Knowledge) {
        self.session.labels.learn(knowledge, self.module);
    }

    pub fn has_fact(&self, name: &[u8]) -> bool {
        self.session.labels.kinds.iter().any(|kind| kind.title.as_bytes() == name)
    }

    /// Whether there is anything to do around this pass.
    pub fn concerns(&self, pass: &Pass) -> bool {
        !self.session.labels.kinds.is_empty() && !pass.has(self.unmet_needs)
    }

    pub fn ledger(&mut self) -> &mut Ledger {
        &mut self.session.ledger
    }

    pub fn tallies(&mut self) -> Vec<(&str, Tally)> {
        self.session.settle_census();
        let kinds = self.session.labels.kinds.iter().filter(|kind| !kind.is_transient());
        kinds.map(|kind| (&*kind.title, self.session.ledger.tally(kind))).collect()
    }

    /// Call last in each of LLVM's callbacks.
    pub fn hand_back(&mut self) {
        self.session.observer.hand_back();
    }

    pub fn take_problem(&self) -> Option<String> {
        self.session.labels.problem.take()
    }

    /// For a Rust pass's `replace`, while nothing watches the function.
    pub fn inherit(&self, old: Inst<'static>, new: Value<'static>) {
        let class = new.as_inst().map_or(Class::Argument, class_of_unwatched);
        let grant = if class_of_unwatched(old).can_become(class) {
            Grant::Direct
        } else {
            Grant::Forwarded
        };
        if new.parent_function().is_some() {
            let labels = &self.session.labels;
            labels.grant_unwatched(new, &labels.on(*old), grant);
        }
    }

    /// For a Rust pass's `erase`. A claim never moves, so it is lost if its instruction's work goes on.
    pub fn note_erased(&mut self, inst: Inst<'static>, fate: Fate, pass: &str) {
        let Session { labels, ledger, .. } = &mut self.session;
        for (kind, node) in labels.on(*inst) {
            for entry in labels.entries(kind, node) {
                let fate = match entry.status {
                    Status::Derived => continue,
                    Status::Claim { .. } if fate == Fate::Merged => Fate::Lost,
                    _ => fate,
                };
                ledger.note(labels.kind(kind), fate, pass, || Site::of(inst, entry.source));
            }
        }
    }

    pub fn before(&mut self, pass: &Pass, unit: Unit) {
        if unit.is_module() && (pass.role == Role::Reader || pass.is_stranger()) {
            self.leave_clean();
        } else if self.transient.is_lifted {
            self.transient.lower(self.module, &self.session.labels);
        }
        match (pass.role, unit.function()) {
            (Role::Manager, _) => {}
            (Role::Idle, _) if !pass.has(DELETES_FUNCTIONS.and(MERGES_CONSTANTS)) => {}
            (Role::Reader, _) => {
                self.flush();
                self.session.show_all();
            }
            (Role::Rust, _) => {
                self.flush();
                self.last = None;
                unit.functions().into_iter().for_each(|function| self.session.leave(function));
            }
            (_, Some(function)) => self.before_narrow(pass, function, unit.header()),
            (_, None) => self.before_wide(pass, unit),
        }
    }

    fn before_narrow(
        &mut self,
        pass: &Pass,
        function: Function<'static>,
        header: Option<Block<'static>>,
    ) {
        let body = match self.last {
            Some((last, body)) if last == function => body,
            _ => {
                self.flush();
                self.session.enter(function, pass.habits)
            }
        };
        self.last = Some((function, body));
        let Some(body) = body else { return self.running.push(Watch::Narrow(None)) };
        let idiom_header =
            |session: &Session| session.observer.id_of(*header.filter(|_| pass.has(FINDS_IDIOMS))?);
        let may_join = |batch: &Batch| {
            (batch.is_quiet || header.is_some())
                && self.session.observer.is_prepared(body, pass.habits)
                // These two read the new blocks around a loop as their own work.
                && !pass.has(UNROLLS.and(VECTORIZES))
                && !(pass.has(FINDS_IDIOMS) && self.session.has_unseen_loop(body, idiom_header(&self.session)))
        };
        if !self.batch.as_ref().is_none_or(may_join) {
            self.flush();
        }
        self.running.push(Watch::Narrow(Some((body, idiom_header(&self.session)))));
        self.session.prepare(body, pass.habits);
    }

    fn before_wide(&mut self, pass: &Pass, unit: Unit) {
        self.flush();
        self.last = None;
        let (module, session) = (self.module, &mut self.session);
        let mut functions = match pass.role {
            Role::Transform => pass.reach(module).unwrap_or_else(|| unit.functions()),
            _ => Vec::new(),
        };
        if pass.has(PROMOTES_ARGUMENTS) {
            let local = functions.iter().filter(|function| function.linkage().is_local());
            let callers: Vec<Function<'static>> =
                local.flat_map(|f| f.uses()).map(|slot| slot.inst.function()).collect();
            let mut seen: FxHashSet<Function<'static>> = functions.iter().copied().collect();
            functions.extend(callers.into_iter().filter(|&caller| seen.insert(caller)));
        }
        let mut symbols = Symbols::default();
        if pass.has(MERGES_CONSTANTS) {
            self.merging.lift_globals(module, &session.labels);
        } else if pass.has(MERGES_FUNCTIONS) {
            self.merging.lift_for_merging_functions(module, &session.labels);
        } else if unit.is_module() {
            symbols.note_globals(module, &session.labels);
        }
        symbols.note_functions(&functions, &session.labels);
        let may_delete = pass.has(DELETES_FUNCTIONS.and(TIDIES))
            && !(pass.has(INLINES_ALWAYS) && functions.is_empty());
        if may_delete && unit.is_module() {
            session.take_census();
        }
        let bodies: Vec<u32> =
            functions.iter().filter_map(|&f| session.enter(f, pass.habits)).collect();
        bodies.iter().for_each(|&body| session.prepare(body, pass.habits));
        if pass.has(INLINES) && !functions.is_empty() {
            session.prepare_callees(&bodies);
        }
        // What the inliner thinks of a caller must not change, where it may inline that caller too.
        if pass.has(INLINES_ALWAYS) || (pass.has(INLINES) && functions.len() == 1) {
            bodies
                .iter()
                .for_each(|&body| session.observer.separate_calls(body, &mut session.labels));
        }
        let may_clone = unit.is_module()
            && !pass.has(INLINES)
            && (pass.has(COPIES_LOOPS) || !pass.has(FAITHFUL));
        let functions =
            (may_clone && pass.role == Role::Transform).then(|| functions.into_iter().collect());
        self.running.push(Watch::Wide(Box::new(Wide { bodies, functions, symbols })));
    }

    /// `unit` is `None` if the pass has deleted it.
    pub fn after(&mut self, pass: &Pass, unit: Option<Unit>, changed: bool) {
        if pass.is_stranger() || (changed && pass.role == Role::Rust) {
            self.session.last_stranger = pass.name.clone();
            self.session.look_again();
            self.session.labels.notice_loop_facts();
            self.session.labels.has_loop_facts |= pass.is_stranger();
            self.last = None;
        }
        match pass.role {
            Role::Manager | Role::Reader => {}
            Role::Idle if !pass.has(DELETES_FUNCTIONS.and(MERGES_CONSTANTS)) => {}
            Role::Rust => {
                let functions = unit.filter(|_| changed).map(Unit::functions).unwrap_or_default();
                functions.into_iter().for_each(|function| self.session.check_claims(function));
            }
            _ => match self.running.pop() {
                Some(Watch::Narrow(Some((body, header)))) => {
                    self.after_narrow(pass, body, header, unit, changed)
                }
                Some(Watch::Wide(wide)) => self.after_wide(pass, *wide, changed),
                _ => {}
            },
        }
        if self.prints_ir {
            self.flush();
            self.session.release_callees();
            self.session.show_all();
        }
    }

    fn after_narrow(
        &mut self,
        pass: &Pass,
        body: u32,
        header: Option<Id>,
        unit: Option<Unit>,
        changed: bool,
    ) {
        let session = &mut self.session;
        let heard = session.observer.listen(&session.labels);
        // A pass that only sets metadata may well report no change.
        if heard == Heard::Nothing && !changed && pass.has(FAITHFUL) {
            return;
        }
        header.into_iter().for_each(|header| session.follow_idiom(body, header, &pass.name));
        let own = Batch {
            body,
            pass: pass.clone(),
            is_quiet: session.can_wait(body, heard) && !pass.has(FINDS_IDIOMS),
            budget: BUDGET,
        };
        let batch = self.batch.take().map_or(own.clone(), |earlier| earlier.then(own));
        let size = session.observer.diff.layouts[body as usize].after.len();
        let is_on_loop = unit.is_none_or(|unit| unit.header().is_some());
        let may_wait = pass.has(TRACEABLE)
            && !pass.has(UNROLLS.and(VECTORIZES).and(COMBINES_ACCESSES))
            && (batch.is_quiet || (is_on_loop && batch.budget < size));
        self.batch = Some(batch);
        if !may_wait {
            self.flush();
        }
    }

    fn after_wide(
        &mut self,
        pass: &Pass,
        Wide { mut bodies, functions, symbols }: Wide,
        changed: bool,
    ) {
        self.flush();
        self.last = None;
        let (module, session) = (self.module, &mut self.session);
        let changed = session.observer.listen(&session.labels) != Heard::Nothing
            || changed
            || pass.is_stranger();
        if self.merging.is_lifted {
            self.merging.lower(module, &session.labels);
        }
        if changed {
            session.observer.follow_bodies();
            symbols.settle(module, pass, &session.labels, &mut session.ledger);
        }
        for &body in bodies.iter().filter(|_| pass.has(INLINES)) {
            session
                .observer
                .function(body)
                .into_iter()
                .for_each(|function| session.release_callee(function));
        }
        if changed && pass.role == Role::Transform {
            // A handle reports what matters in a function of which only the labels are watched.
            bodies.retain(|&body| !session.observer.is_sparse(body));
            for function in functions
                .iter()
                .flat_map(|old| module.definitions().into_iter().filter(|f| !old.contains(f)))
            {
                bodies.extend(
                    session
                        .observer
                        .number_of(function)
                        .is_none()
                        .then(|| session.enter_new(function)),
                );
            }
            session.settle(bodies, pass);
        }
        if pass.has(INLINES) {
            session.observer.remove_separators(&session.labels);
        }
    }

    /// Observes the passes of the batch.
    fn flush(&mut self) {
        if let Some(Batch { body, pass, .. }) = self.batch.take() {
            self.session.settle(vec![body], &pass);
        }
    }

    /// Settles what a watched pass has done so far to `unit`, on which it is about to run another pass.
    pub fn interrupt(&mut self, outer: &Pass, unit: Unit) {
        self.flush();
        self.last = None;
        let session = &mut self.session;
        session.observer.listen(&session.labels);
        let bodies =
            unit.functions().into_iter().filter_map(|f| session.observer.number_of(f)).collect();
        session.settle(bodies, outer);
    }

    /// Hands `unit` back to the watched pass that has run another on it.
    pub fn resume(&mut self, outer: &Pass, unit: Option<Unit>) {
        self.flush();
        self.last = None;
        for function in unit.map(Unit::functions).unwrap_or_default() {
            let Some(body) = self.session.enter(function, outer.habits) else { continue };
            self.session.prepare(body, outer.habits);
            match self.running.last_mut() {
                Some(Watch::Narrow(watch)) => *watch = Some((body, None)),
                Some(Watch::Wide(wide)) => wide.bodies.push(body),
                None => {}
            }
        }
    }

    pub fn end_session(&mut self) {
        self.flush();
        self.last = None;
        self.session.end();
    }

    pub fn end_module_pass(&mut self) {
        self.session.release_callees();
    }

    /// Anything may come next, so the IR must hold nothing that is never to be written.
    pub fn leave_clean(&mut self) {
        let kinds: Vec<&Kind> =
            self.session.labels.kinds.iter().filter(|kind| kind.is_transient()).collect();
        if !kinds.is_empty() && !self.transient.is_lifted {
            self.transient.lift_all(self.module, &kinds);
        }
    }
}

impl Batch {
    fn then(self, next: Self) -> Self {
        let (first, second) = (self.pass.name, next.pass.name);
        let name = match (self.is_quiet, next.is_quiet || first.contains(&*second)) {
            (true, _) => second,
            (_, true) => first,
            _ => format!("{first} or {second}").into(),
        };
        let several = if self.is_quiet { Habits::NONE } else { SEVERAL };
        let habits = self.pass.habits.then(next.pass.habits).and(several);
        let pass = Pass { name, habits, ..next.pass };
        Self {
            pass,
            is_quiet: self.is_quiet && next.is_quiet,
            budget: self.budget + next.budget,
            ..self
        }
    }
}
