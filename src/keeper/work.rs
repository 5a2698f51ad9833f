//! What the keeper does on one module before and after each pass.

use std::rc::Rc;

use super::{
    batch::Batch,
    claims,
    diff::Id,
    edits::{Editing, Request},
    labels::{Kind, Knowledge},
    lift::Lifted,
    loops::Entrances,
    observe::Heard,
    profile::*,
    reach::features,
    resolve::{Ledger, Tally},
    session::{Contents, Session, books},
    unit::Unit,
    wide::Wide,
};
use crate::{fact::holder::register_all_kinds, ffi::*, ir::*};

/// What was noted before a running pass that is watched.
enum Watch {
    /// Of a function or loop pass: the function's number, and a loop that may be an idiom.
    Narrow(Option<(u32, Option<(Id, Entrances)>)>),
    Wide(Box<Wide>),
}

pub(super) struct Work {
    pub module: Module<'static>,
    /// Empties when the context goes; another module may then have this one's address.
    witness: WeakValue,
    prints_ir: bool,
    features: Vec<Feature>,
    session: Session,
    editing: Editing,
    running: Vec<Watch>,
    batch: Option<Batch>,
    /// The function of the last function or loop pass, with its number.
    last: Option<(Function<'static>, Option<u32>)>,
    /// That of the last Rust pass, if it ran on a function or loop.
    handed_over: Option<Function<'static>>,
    transient: Lifted,
    /// The last pass that may have changed what the fingerprints of loops take from outside their functions.
    context: Option<Rc<str>>,
    /// A default pipeline has begun. It ends with a reader, so nothing needs to be written before that.
    pub expects_reader: bool,
    /// The last watched pass was sparse and changed nothing, so its session may serve the next such pass.
    pub lingers: bool,
}

impl Work {
    pub fn new(module: Module<'static>) -> Self {
        let mut session = Session::new(module);
        session.labels.has_loop_facts = register_all_kinds(module);
        let (running, batch, last, handed_over, transient, context, expects_reader) =
            Default::default();
        Self {
            module,
            witness: WeakValue::new(module.types().const_bool(true)),
            // SAFETY: it only reads the host's options.
            prints_ir: unsafe { pw_host_prints_ir() },
            features: features(module),
            session,
            editing: Editing::new(module),
            running,
            batch,
            last,
            handed_over,
            transient,
            context,
            expects_reader,
            lingers: false,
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
        let is_needless =
            matches!(pass.reach(), Some(Reach::CodeWith(it)) if !self.features.contains(&it));
        // A Rust pass may set the first fact.
        pass.schedule == Schedule::Rust || (!self.session.labels.kinds.is_empty() && !is_needless)
    }

    pub fn ledger(&mut self) -> &mut Ledger {
        &mut self.session.ledger
    }

    pub fn tallies(&self) -> Vec<(&str, Tally)> {
        let kinds = self.session.labels.kinds.iter().filter(|kind| !kind.is_transient());
        self.session.ledger.tallies(kinds)
    }

    /// Call last in each of LLVM's callbacks.
    pub fn hand_back(&mut self) {
        self.session.observer.hand_back();
    }

    pub fn take_problem(&self) -> Option<String> {
        self.session.labels.problem.take()
    }

    /// Answers the running Rust pass.
    pub fn serve(&mut self, pass: &str, request: Request<'static>) -> bool {
        !self.session.labels.kinds.is_empty()
            && self.editing.serve(pass, request, &mut self.session)
    }

    fn lower_transients(&mut self) {
        if self.transient.is_lifted {
            self.transient.lower(self.module, &self.session.labels);
        }
    }

    pub fn before(&mut self, pass: &Pass, unit: Unit) {
        if self.lingers && pass.schedule != Schedule::Idle && pass.reach() != Some(Reach::Sparse) {
            self.end_session();
        }
        let is_reader = pass.schedule == Schedule::Reader;
        let is_last = is_reader && std::mem::take(&mut self.expects_reader);
        if is_reader || pass.is_unknown() {
            self.flush();
            if is_last || unit.is_module() {
                self.write_all_loops();
            }
            self.session.write_loops();
        }
        if unit.is_module() && (is_reader || pass.is_unknown()) {
            self.lift_transients();
        } else {
            self.lower_transients();
        }
        match (pass.schedule, unit.function()) {
            (Schedule::Manager | Schedule::Idle, _) => {}
            (Schedule::Reader, _) => self.session.show_all(),
            (Schedule::Rust, function) => {
                self.handed_over = function;
                self.hand_over(Some(unit));
            }
            (Schedule::Watch(..), Some(function)) => {
                self.before_narrow(pass, function, unit.header())
            }
            (Schedule::Watch(..), None) => {
                self.flush();
                self.last = None;
                let wide = Wide::begin(pass, unit, self.module, &mut self.session);
                self.running.push(Watch::Wide(Box::new(wide)));
            }
        }
    }

    /// Gives a Rust pass its unit, or else the module.
    pub fn hand_over(&mut self, unit: Option<Unit>) {
        if self.session.labels.kinds.is_empty() {
            return;
        }
        self.flush();
        self.last = None;
        if unit.is_none_or(Unit::is_module) {
            self.session.end();
            self.write_all_loops();
            self.session.inventory.expect_new_functions();
        }
        self.session.hand_over(&unit.map_or_else(|| self.module.definitions(), Unit::functions));
    }

    fn take_back(&mut self, pass: &Rc<str>, functions: &[Function<'static>], is_on_module: bool) {
        if self.session.labels.kinds.is_empty() {
            return;
        }
        self.session.inventory.suspect = pass.clone();
        self.session.labels.notice_loop_facts();
        // Only looking endangers no fact of a later format.
        let problem = self.take_problem();
        self.session.take_back(functions, pass);
        if is_on_module {
            claims::check_module(self.module, books!(self.session, pass));
        }
        self.session.labels.problem.replace(problem);
    }

    fn before_narrow(
        &mut self,
        pass: &Pass,
        function: Function<'static>,
        header: Option<Block<'static>>,
    ) {
        // These two read the new blocks around a loop as their own work.
        let stands_alone = pass.profile.hints(UNROLLS.and(VECTORIZES)) || pass.is_unknown();
        let body = match self.last {
            Some((last, body)) if last == function && !stands_alone => body,
            _ => {
                self.flush();
                self.session.enter(function, pass, Contents::default())
            }
        };
        self.last = Some((function, body));
        let Some(body) = body else { return self.running.push(Watch::Narrow(None)) };
        let idiom = header
            .filter(|_| pass.profile.hints(FINDS_IDIOMS) && self.session.has_loop_facts(body));
        let id = |session: &Session| session.observer.id_of(*idiom?);
        let may_join = |batch: &Batch| {
            (batch.is_quiet || header.is_some())
                && self.session.is_prepared(body, pass)
                && !(idiom.is_some() && self.session.has_unseen_loop(body, id(&self.session)))
        };
        if !self.batch.as_ref().is_none_or(may_join) {
            self.flush();
        }
        self.running
            .push(Watch::Narrow(Some((body, id(&self.session).zip(idiom.map(Entrances::of))))));
        self.session.prepare(body, pass);
    }

    /// `unit` is `None` if the pass has deleted it.
    pub fn after(&mut self, pass: &Pass, size: PwUnit, unit: Option<Unit>, changed: bool) {
        if pass.is_unknown() {
            self.session.labels.has_loop_facts = true;
            self.session.inventory.doubt_all(&pass.name);
            self.last = None;
        }
        match pass.schedule {
            Schedule::Manager | Schedule::Reader | Schedule::Idle => {}
            Schedule::Rust => {
                self.editing.abandon();
                // A loop pass that has deleted its loop has also changed that loop's function.
                let functions = unit.map_or_else(
                    || Vec::from_iter(self.handed_over.filter(|_| size == PW_UNIT_LOOP)),
                    Unit::functions,
                );
                if changed {
                    self.take_back(&pass.name, &functions, size == PW_UNIT_MODULE);
                }
            }
            Schedule::Watch(..) => match self.running.pop() {
                Some(Watch::Narrow(Some((body, idiom)))) => {
                    self.after_narrow(pass, body, idiom, unit, changed)
                }
                Some(Watch::Wide(wide)) => {
                    self.flush();
                    self.last = None;
                    let changed = wide.end(pass, changed, &mut self.session);
                    self.lingers = !changed && pass.reach() == Some(Reach::Sparse);
                }
                _ => {}
            },
        }
        if (size <= PW_UNIT_CGSCC || pass.is_unknown()) && pass.schedule != Schedule::Rust {
            self.after_wide(pass, size == PW_UNIT_MODULE, changed || pass.is_unknown());
        }
        if self.prints_ir {
            self.flush();
            self.session.release_callees();
            self.session.show_all();
        }
    }

    /// Accounts for what a pass has done to the functions that were not watched.
    fn after_wide(&mut self, pass: &Pass, is_on_module: bool, changed: bool) {
        let session = &mut self.session;
        session.inventory.close_deleted(self.module, pass.profile, books!(session, &pass.name));
        if changed && !pass.is_unknown() && pass.schedule != Schedule::Manager {
            self.context = Some(pass.name.clone());
        }
        if changed && is_on_module {
            session.inventory.expect_new_functions();
            session.inventory.verify(self.module, books!(session, ""));
            claims::check_module(self.module, books!(session, &pass.name));
        }
    }

    fn after_narrow(
        &mut self,
        pass: &Pass,
        body: u32,
        idiom: Option<(Id, Entrances)>,
        unit: Option<Unit>,
        changed: bool,
    ) {
        let session = &mut self.session;
        let heard = session.observer.listen(&session.labels);
        // A pass that only sets metadata may well report no change.
        if heard == Heard::Nothing && !changed && !pass.is_unknown() {
            return;
        }
        if let Some((header, before)) = idiom
            && unit.and_then(Unit::header).is_none_or(|now| Entrances::of(now) != before)
        {
            session.follow_idiom(body, header, &pass.name);
        }
        let is_quiet = session.can_wait(body, heard) && !pass.profile.hints(FINDS_IDIOMS);
        let own = Batch::new(body, pass, is_quiet);
        let batch = match self.batch.take() {
            Some(earlier) => earlier.then(own, session.has_loop_facts(body)),
            None => own,
        };
        let size = session.observer.diff.layouts[body as usize].after.len();
        let is_on_loop = unit.is_none_or(|unit| unit.header().is_some());
        let may_wait = pass.profile.promises(IGNORES_LOCATIONS)
            && !pass.profile.hints(UNROLLS.and(VECTORIZES).and(RESIZES_ACCESSES))
            && (batch.is_quiet || (is_on_loop && batch.budget < size));
        self.batch = Some(batch);
        if !may_wait {
            self.flush();
        }
    }

    /// Observes the passes of the batch.
    fn flush(&mut self) {
        if let Some(batch) = self.batch.take() {
            self.session.observer.diff.is_batch = batch.has_several;
            self.session.settle(vec![batch.body], &batch.into_pass());
            self.session.observer.diff.is_batch = false;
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
        if outer.is_unknown() {
            session.inventory.doubt_all(&outer.name);
            session.inventory.close_deleted(
                self.module,
                outer.profile,
                books!(session, &outer.name),
            );
        }
    }

    /// Hands `unit` back to the watched pass that has run another on it.
    pub fn resume(&mut self, outer: &Pass, unit: Option<Unit>) {
        self.flush();
        self.last = None;
        for function in unit.map(Unit::functions).unwrap_or_default() {
            let Some(body) = self.session.enter(function, outer, Contents::default()) else {
                continue;
            };
            self.session.prepare(body, outer);
            match self.running.last_mut() {
                Some(Watch::Narrow(watch)) => *watch = Some((body, None)),
                Some(Watch::Wide(wide)) => wide.bodies.push(body),
                None => {}
            }
        }
        self.session.write_loops();
    }

    pub fn end_session(&mut self) {
        self.lingers = false;
        self.flush();
        self.last = None;
        self.session.end();
    }

    pub fn end_module_pass(&mut self) {
        self.session.release_callees();
    }

    fn write_all_loops(&mut self) {
        if let Some(pass) = self.context.take().filter(|_| self.session.labels.has_loop_facts) {
            self.session.inventory.renew_loops(self.module, &pass, books!(self.session, ""));
        }
        self.session.write_loops();
    }

    fn lift_transients(&mut self) {
        let kinds: Vec<&Kind> =
            self.session.labels.kinds.iter().filter(|kind| kind.is_transient()).collect();
        if !kinds.is_empty() && !self.transient.is_lifted {
            self.transient.lift_all(self.module, &kinds);
        }
    }

    /// Anything may come next, so the IR must hold all facts, and nothing that is never to be written.
    pub fn leave_clean(&mut self) {
        if !self.expects_reader || self.session.labels.kinds.iter().any(Kind::is_transient) {
            self.write_all_loops();
        }
        self.lift_transients();
    }
}
