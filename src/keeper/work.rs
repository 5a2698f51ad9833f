//! The keeper's work on one module: what it does before and after each pass.

use rustc_hash::FxHashMap;

use super::{
    Knowledge, Unit,
    class::Class,
    labels::{Grant, Kind},
    lift::Lifted,
    loops::LoopKeeper,
    parts::Pins,
    passes::{Features, Habit, Pass, Role},
    rules::{self, Notes},
    session::{Id, Session, Watched},
    tags::Tags,
    tally::{Ledger, Tally},
};
use crate::{
    fact::holder::{attach, register_all_kinds},
    ffi::*,
    ir::*,
};

/// A function of the session.
struct Entered {
    id: FunctionId,
    /// `None` while it has no labels, and so nothing to track.
    watched: Option<Watched>,
}

pub(super) struct Work {
    pub module: Module<'static>,
    /// Empties when the context goes; another module may then have this one's address.
    witness: WeakValue,
    prints_ir: bool,
    features: Features,
    session: Session,
    /// In the order of entering, and by address. An address may outlast its function.
    entered: Vec<Entered>,
    positions: FxHashMap<Function<'static>, usize>,
    /// The function that loop passes have changed since it was last scanned whole.
    partly_scanned: Option<Function<'static>>,
    /// The last of those that changed it, which answers for what the next whole scan finds.
    last_loop_pass: Option<Pass>,
    /// The functions that the running pass may change.
    scope: Vec<FunctionId>,
    notes: Notes,
    pins: Pins,
    hidden: Vec<Id>,
    tags: Tags,
    /// The functions that passes may have changed since the last inliner; `None` is all.
    touched: Option<Vec<FunctionId>>,
    has_handlers: bool,
    merging: Lifted,
    transient: Lifted,
    loops: LoopKeeper,
    ledger: Ledger,
}

fn whole(function: Function<'static>) -> Unit {
    Unit { size: PW_UNIT_FUNCTION, ir: function.raw().cast() }
}

impl Work {
    pub fn new(module: Module<'static>) -> Self {
        register_all_kinds(module);
        Self {
            module,
            witness: WeakValue::new(module.types().const_bool(true)),
            // SAFETY: it only reads the host's options.
            prints_ir: unsafe { pw_host_prints_ir() },
            features: Features::of(module),
            session: Session::new(module.types()),
            entered: Vec::new(),
            positions: FxHashMap::default(),
            partly_scanned: None,
            last_loop_pass: None,
            scope: Vec::new(),
            notes: Notes::default(),
            pins: Pins::default(),
            hidden: Vec::new(),
            tags: Tags::default(),
            touched: None,
            has_handlers: false,
            merging: Lifted::default(),
            transient: Lifted::default(),
            loops: LoopKeeper::default(),
            ledger: Ledger::default(),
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

    pub fn has_kinds(&self) -> bool {
        !self.session.labels.kinds.is_empty()
    }

    pub fn tallies(&self) -> Vec<(&str, Tally)> {
        let kinds = self.session.labels.kinds.iter().filter(|kind| !kind.is_transient());
        kinds
            .map(|kind| {
                (&*kind.title, self.ledger.tallies.get(&kind.title).copied().unwrap_or_default())
            })
            .collect()
    }

    /// For a Rust pass's `replace`, which runs outside any session.
    pub fn inherit(&self, old: Inst<'static>, heir: Value<'static>) {
        let class = |inst: Inst<'_>| Class::of(inst, inst.opcode());
        let fits = heir.as_inst().is_some_and(|heir| class(old).can_become(class(heir)));
        if heir.parent_function().is_some() {
            let labels = &self.session.labels;
            labels.grant_untracked(
                heir,
                &labels.on(*old),
                if fits { Grant::Direct } else { Grant::Forwarded },
            );
        }
    }

    /// # Safety
    /// The unit must be alive.
    pub unsafe fn before(&mut self, pass: &Pass, unit: Unit) {
        if !pass.has_work_in(self.features) {
            return;
        }
        let is_opaque =
            unit.size == PW_UNIT_MODULE && matches!(pass.role, Role::Reader | Role::Unknown);
        if is_opaque {
            self.leave_clean();
        } else if self.transient.is_lifted {
            self.transient.lower(self.module, &self.session.labels);
        }
        match pass.role {
            Role::Manager | Role::Idle => return,
            Role::Rust => return self.end_session(),
            Role::Reader => return self.show_real_ir(),
            Role::Known(Habit::MergesConstants) => {
                self.merging.lift_globals(self.module, &self.session.labels)
            }
            Role::Known(Habit::MergesFunctions) => {
                self.merging.lift_for_merging_functions(self.module, &self.session.labels)
            }
            Role::Known(_) | Role::Unknown => {}
        }
        // SAFETY: the caller's promise.
        let mut functions = pass.reach(self.module).unwrap_or_else(|| unsafe { unit.functions() });
        self.pins.pin_symbols(pass, &self.session.labels, &functions, self.module);
        if pass.is(Habit::PromotesArguments) {
            let local = functions.iter().filter(|function| function.linkage().is_local());
            let callers: Vec<Function<'static>> =
                local.flat_map(|f| f.uses()).map(|slot| slot.inst.function()).collect();
            functions.extend(callers);
            let mut seen = rustc_hash::FxHashSet::default();
            functions.retain(|&function| seen.insert(function));
        }
        if self.entered.is_empty() {
            let follows_all = self.session.labels.kinds.iter().any(|kind| kind.suits_computations);
            let usual = if follows_all { PW_INTEREST_ALL } else { PW_INTEREST_ACCESSES };
            self.session.interest = pass.habit().and_then(Habit::interest).unwrap_or(usual);
        }
        let needs_carriers = pass.habit().is_some_and(Habit::needs_carriers);
        if !needs_carriers {
            self.take_off_carriers();
            self.restore_labels();
        }
        if pass.role == Role::Unknown {
            self.loops.commit(&self.session.labels, self.module);
        }
        for &function in &functions {
            self.prepare(function, pass, unit, needs_carriers);
        }
        if pass.is(Habit::Inlines) {
            self.prepare_callees(&functions);
        }
        if unit.size < PW_UNIT_FUNCTION {
            self.scope = functions.into_iter().map(Function::id).collect();
        }
    }

    fn prepare(
        &mut self,
        function: Function<'static>,
        pass: &Pass,
        unit: Unit,
        needs_carriers: bool,
    ) {
        let position = self.enter(function, pass);
        if pass.role != Role::Unknown {
            self.loops.before(function, pass, &self.session.labels);
        }
        let (session, Some(watched)) = (&mut self.session, &mut self.entered[position].watched)
        else {
            return;
        };
        if needs_carriers && !std::mem::replace(&mut watched.is_armed, true) {
            for &id in &watched.members {
                if session[id].alive {
                    session.relocate(id, true, watched.is_bare);
                }
            }
        }
        if unit.size == PW_UNIT_LOOP {
            // Loop passes are settled as one for these, since each must not cost a whole function.
            if self.partly_scanned.replace(function).is_none() {
                self.pins.pin_insts(session, &watched.members);
            }
            return;
        }
        self.pins.pin_insts(session, &watched.members);
        self.notes.take(session, pass, &watched.members);
        if unit.size < PW_UNIT_FUNCTION && !pass.is(Habit::Inlines) {
            session.watch_symbols_of(&watched.members);
        }
        if watched.is_bare {
            return;
        }
        // Two passes would make other debug info if they saw what the keeper has put on the IR.
        for &id in &watched.members {
            let record = &session[id];
            let is_foldable = !matches!(record.class, Class::Store | Class::Call | Class::Block)
                && record.opcode != Opcode::Switch;
            if !record.alive {
                continue;
            } else if pass.is(Habit::SimplifiesCfg) && is_foldable {
                // It keeps a folded instruction's location only if that is the branch's very node.
                session.relocate(id, false, false);
                watched.is_armed = false;
            } else if pass.is(Habit::CombinesInstructions)
                && record.base.is_null()
                && !record.labels.is_empty()
            {
                // It copies the lack of a location only from an instruction that has other metadata.
                record.labels.iter().for_each(|label| attach(*record.inst(), label.0, None));
                self.hidden.push(id);
            }
        }
    }

    /// Adds the function to the session, and returns its position. One without labels is tracked
    /// only if the pass may bring it some from a callee: its arguments', or its promoted loads'.
    fn enter(&mut self, function: Function<'static>, pass: &Pass) -> usize {
        let may_gain = pass.is(Habit::Inlines) || pass.is(Habit::PromotesArguments);
        let known = self.positions.get(&function).copied();
        let position = match known.filter(|&at| self.entered[at].id.get(self.module).is_some()) {
            Some(position) if !may_gain || self.entered[position].watched.is_some() => {
                return position;
            }
            Some(position) => position,
            None => self.add(function),
        };
        if self.tags.any() {
            self.tags.redeem(function, &self.session);
        }
        // SAFETY: the function is alive.
        let seen = unsafe { self.session.look(whole(function)) };
        let has_labelled_callee = |seen: &PwSeen| {
            // SAFETY: an anchor is an operand of a live instruction.
            let callee: Option<Value<'static>> = unsafe { Value::from_nullable(seen.anchor) };
            callee.and_then(Value::as_function).is_some_and(|f| {
                if pass.is(Habit::Inlines) {
                    !self.session.labels.on(f.into()).is_empty()
                } else {
                    self.positions.get(&f).is_some_and(|&at| self.entered[at].watched.is_some())
                }
            })
        };
        if seen
            .iter()
            .any(|seen| self.session.is_labelled(seen) || (may_gain && has_labelled_callee(seen)))
        {
            let is_bare = function.metadata("dbg").is_none()
                && seen.iter().all(|seen| seen.location.is_null());
            let mut watched = Watched { is_bare, ..Watched::default() };
            let earlier = self.session.findings.new.len();
            self.session.scan(seen, &mut watched, true);
            for (id, _) in self.session.findings.new.split_off(earlier) {
                self.session[id].is_new = false;
            }
            self.entered[position].watched = Some(watched);
        }
        position
    }

    fn add(&mut self, function: Function<'static>) -> usize {
        self.positions.insert(function, self.entered.len());
        self.entered.push(Entered { id: function.id(), watched: None });
        if let Some(touched) = &mut self.touched {
            touched.push(function.id());
        }
        self.entered.len() - 1
    }

    /// The inliner copies from functions that no session tracks.
    fn prepare_callees(&mut self, callers: &[Function<'static>]) {
        let module = self.module;
        let mut functions: Vec<Function<'static>> = match self.touched.replace(Vec::new()) {
            Some(touched) => touched
                .iter()
                .filter_map(|id| id.get(module))
                .chain(callers.iter().copied())
                .collect(),
            None => {
                // SAFETY: it only reads a flag of each function.
                self.has_handlers = module
                    .definitions()
                    .iter()
                    .any(|f| unsafe { LLVMHasPersonalityFn(f.raw()) } != 0);
                module.definitions()
            }
        };
        functions.retain(|function| !function.is_declaration());
        for function in functions {
            self.loops.condemn_stale(function, &self.session.labels);
            if self.has_handlers {
                self.tags.add(function, &self.session.labels);
            }
        }
        self.touched = Some(callers.iter().map(|caller| caller.id()).collect());
    }

    /// # Safety
    /// The unit must be alive, or null.
    pub unsafe fn after(&mut self, pass: &Pass, unit: Unit, changed: bool) {
        if !pass.has_work_in(self.features) {
            return;
        }
        if self.merging.is_lifted {
            self.merging.lower(self.module, &self.session.labels);
        }
        if unit.size == PW_UNIT_FUNCTION {
            self.catch_up();
        }
        if pass.role == Role::Rust && changed && unit.size != PW_UNIT_MODULE {
            self.touched = None;
        }
        if !matches!(pass.role, Role::Known(_) | Role::Unknown) {
            return;
        }
        let changed = self.session.listen() | changed;
        for id in self.hidden.drain(..) {
            if self.session[id].alive {
                self.session.restore(id);
            }
        }
        let alive =
            |id: &FunctionId| id.get(self.module).filter(|function| !function.is_declaration());
        let mut functions: Vec<Function<'static>> =
            std::mem::take(&mut self.scope).iter().filter_map(alive).collect();
        if unit.size == PW_UNIT_LOOP {
            functions.extend(self.partly_scanned.or(self.loops.last_function(self.module)));
        } else if !unit.ir.is_null()
            && !pass.is_always_inliner()
            && (changed || unit.size == PW_UNIT_FUNCTION)
        {
            let earlier: rustc_hash::FxHashSet<Function<'static>> =
                functions.iter().copied().collect();
            // SAFETY: the unit is alive.
            functions
                .extend(unsafe { unit.functions() }.into_iter().filter(|f| !earlier.contains(f)));
        }
        if self.tags.any() && pass.is(Habit::Inlines) {
            functions.iter().for_each(|&function| self.tags.redeem(function, &self.session));
        }
        if unit.size == PW_UNIT_LOOP {
            if changed {
                self.last_loop_pass = Some(pass.clone());
                // What is left of a deleted loop is found by a later scan.
                self.settle(pass, if unit.ir.is_null() { &[] } else { &functions }, Some(unit));
            }
        } else if changed {
            self.settle(pass, &functions, None);
        } else {
            (self.notes, self.pins) = Default::default();
        }
        if let Role::Known(_) = pass.role {
            self.loops.after(
                &functions,
                pass,
                changed,
                &self.session.labels,
                &mut self.ledger,
                self.module,
            );
        }
        if self.prints_ir || unit.size == PW_UNIT_CGSCC {
            self.take_off_carriers();
            self.restore_labels();
        }
    }

    /// Settles what `outer` has done so far, since it is about to run another pass.
    pub fn interrupt(&mut self, outer: &Pass) {
        if self.entered.is_empty() {
            return;
        }
        self.scope = self.entered.iter().map(|entered| entered.id.clone()).collect();
        // SAFETY: the unit is null.
        unsafe { self.after(outer, Unit { size: PW_UNIT_MODULE, ir: std::ptr::null_mut() }, true) };
        self.end_session();
    }

    fn note_deaths(&mut self, pass: &Pass) {
        let unnoted = &self.session.findings.deaths[self.ledger.open.len()..];
        self.ledger.open.extend(unnoted.iter().map(|death| (death.0, pass.name.clone())));
    }

    /// Scans the functions, or only the loop `part`, and applies the rules.
    fn settle(&mut self, pass: &Pass, functions: &[Function<'static>], part: Option<Unit>) {
        let mut scanned: Vec<(usize, usize)> = Vec::new();
        for &function in functions {
            let known = self
                .positions
                .get(&function)
                .copied()
                .filter(|&at| self.entered[at].id.get(self.module).is_some());
            let position = known.unwrap_or_else(|| self.add(function));
            let watched = &mut self.entered[position].watched;
            // Labels come into a function only from the inliner, or from a pass that sets them.
            if watched.is_none()
                && known.is_some()
                && pass.role != Role::Unknown
                && !pass.is(Habit::Inlines)
            {
                continue;
            }
            // SAFETY: the function and the loop are alive.
            let seen = unsafe { self.session.look(part.unwrap_or(whole(function))) };
            if watched.is_none()
                && known.is_some()
                && !seen.iter().any(|seen| self.session.is_labelled(seen))
            {
                continue;
            }
            let watched = watched.get_or_insert_default();
            self.session.scan(seen, watched, part.is_none());
            watched.may_lack_labels = self.session.interest <= PW_INTEREST_ACCESSES;
            if pass.role == Role::Unknown {
                // It may also have set some.
                for &id in &watched.members {
                    if self.session[id].alive {
                        self.session.restore(id);
                    }
                }
            }
            if known.is_none() || pass.is(Habit::Inlines) {
                let is_located = |&id: &Id| !self.session[id].base.is_null();
                watched.is_bare =
                    !watched.members.iter().any(is_located) && function.metadata("dbg").is_none();
            }
            scanned.push((position, self.session.findings.new.len()));
        }
        for index in 0..self.session.findings.successions.len() {
            let heir = self.session.findings.successions[index].heir;
            if let Some(stray) = heir.as_inst().filter(|_| self.session.id_of(heir).is_none()) {
                let id = self.session.track_stray(stray);
                if let Some(&position) = self.positions.get(&stray.function()) {
                    self.entered[position].watched.iter_mut().for_each(|w| w.members.push(id));
                    scanned.push((position, self.session.findings.new.len()));
                }
            }
        }
        self.note_deaths(pass);
        let mut found = std::mem::take(&mut self.session.findings);
        rules::apply(&mut self.session, &found, std::mem::take(&mut self.notes), pass, self.module);
        if part.is_none() {
            std::mem::take(&mut self.pins).settle(
                &mut self.session,
                &mut self.ledger,
                pass,
                functions,
                self.module,
            );
        }
        for (index, &(id, _)) in found.new.iter().enumerate() {
            let owner = scanned.get(scanned.partition_point(|each| each.1 <= index));
            let watched = owner.and_then(|each| self.entered[each.0].watched.as_ref());
            let (is_armed, is_bare) = watched.map_or((false, false), |w| (w.is_armed, w.is_bare));
            self.session.relocate(id, is_armed, is_bare);
            let record = &mut self.session[id];
            record.is_new = false;
            if record.labels.is_empty() && !record.is_exempt && record.class != Class::Pure {
                self.ledger.unexplained.insert((record.block_address(), record.class));
            }
        }
        if part.is_some() {
            // A loop pass may have put a dead instruction's heir outside the loop's reach.
            self.session.findings.deaths = std::mem::take(&mut found.deaths);
        } else {
            self.ledger.close(&self.session, |id| match functions {
                [only] => Some(*only),
                _ => functions.iter().copied().find(|f| {
                    f.blocks().iter().any(|b| b.raw().addr() == self.session[id].block_address())
                }),
            });
        }
    }

    fn take_off_carriers(&mut self) {
        for watched in self.entered.iter_mut().filter_map(|entered| entered.watched.as_mut()) {
            // SimplifyCFG leaves a function half armed.
            watched.is_armed = false;
            for &id in &watched.members {
                if self.session[id].alive && self.session[id].has_carrier_on() {
                    self.session.relocate(id, false, false);
                }
            }
        }
    }

    fn restore_labels(&mut self) {
        for watched in self.entered.iter_mut().filter_map(|entered| entered.watched.as_mut()) {
            if std::mem::take(&mut watched.may_lack_labels) {
                for &id in &watched.members {
                    if self.session[id].alive && !self.session[id].labels.is_empty() {
                        self.session.restore(id);
                    }
                }
            }
        }
    }

    /// Finishes what loop passes have left open.
    fn catch_up(&mut self) {
        match (self.partly_scanned.take(), self.last_loop_pass.take()) {
            (Some(function), Some(pass)) => self.settle(&pass, &[function], None),
            (Some(_), None) => self.pins = Pins::default(),
            _ => {}
        }
    }

    fn show_real_ir(&mut self) {
        self.catch_up();
        self.take_off_carriers();
        self.restore_labels();
        self.loops.commit(&self.session.labels, self.module);
    }

    pub fn end_session(&mut self) {
        if self.entered.is_empty() {
            return;
        }
        self.catch_up();
        self.loops.commit(&self.session.labels, self.module);
        self.session.listen();
        self.restore_labels();
        self.session.end();
        self.ledger.open.clear();
        self.entered.clear();
        self.positions = FxHashMap::default();
    }

    pub fn end_module_pass(&mut self) {
        self.touched = None;
        if self.tags.any() {
            self.module
                .definitions()
                .into_iter()
                .for_each(|function| self.tags.redeem(function, &self.session));
            self.tags = Tags::default();
        }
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
