//! The keeper: carries facts across passes that know nothing of them. `docs/keeper.md` lists its
//! rules.
//!
//! `work` decides when to look, by what `profile` knows of each pass. Then there are three steps:
//!
//! 1. `observe` writes down what the pass did, as a `diff`. The `edits` of a Rust pass say so themselves.
//! 2. `rules` propose where each label belongs, or why it may end. They are pure functions of the diff.
//! 3. `resolve` ranks the proposals, writes the labels, and enters all other facts in the ledger. A fact
//!    is lost unless a proposal says otherwise.
//!
//! `loops` does the same for facts on loops, with proofs for rules. The `inventory` has the facts of
//! each function that is not watched.
//!
//! The keeper's handles are `'static`, since LLVM frees values under them. It follows one only
//! while a value handle says that its value is alive.

mod batch;
mod callees;
mod claims;
mod diff;
mod edits;
mod host;
mod inventory;
mod labels;
mod lift;
pub(crate) mod link;
mod loops;
mod observe;
mod profile;
mod reach;
mod resolve;
mod rules;
mod session;
mod unit;
mod wide;
mod work;

pub(crate) use edits::{Event, Request};
pub use resolve::{Loss, Tally};
use rustc_hash::{FxHashMap, FxHashSet};
pub(crate) use unit::functions_of;

use self::{
    labels::Knowledge,
    profile::{Pass, Schedule},
    unit::Unit,
    work::Work,
};
use crate::{fact::erased::FactType, ffi::*, ir::*};

/// A pass that LLVM has started and not yet finished.
struct Running {
    pass: Pass,
    size: PwUnit,
    /// Whether the work was told of its start, and so must be told of its end.
    is_followed: bool,
}

/// The keeper of one `PassBuilder`.
#[derive(Default)]
pub(crate) struct Keeper {
    knowledge: Knowledge,
    /// Whether the module may have kinds that the keeper has not seen.
    is_outdated: bool,
    /// The addresses of their names.
    rust_passes: FxHashSet<usize>,
    /// By the address and length of the name, which LLVM keeps static.
    passes: FxHashMap<(usize, usize), Pass>,
    /// The outermost comes first.
    running: Vec<Running>,
    work: Option<Work>,
    /// Whether the module is a private copy, whose losses cost the user nothing.
    pub is_silent: bool,
}

impl Keeper {
    fn declare_pass(&mut self, name: &[u8]) {
        self.rust_passes.insert(name.as_ptr().addr());
    }

    /// The first type with a name stays, unless a later one has rules for loops.
    fn declare_fact(&mut self, new: FactType) {
        // A Rust pass declares each type that it has used, whose kind may be new to the module.
        self.is_outdated |= !self.work.as_ref().is_some_and(|work| work.has_fact(new.name()));
        let types = &mut self.knowledge.types;
        match types.iter_mut().find(|known| known.name() == new.name()) {
            Some(known) if new.follows_loops() && !known.follows_loops() => *known = new,
            Some(_) => return,
            None => types.push(new),
        }
        self.is_outdated = true;
    }

    fn keep_kind(&mut self, kind: String) {
        if !self.knowledge.foreign_kinds.contains(&kind) {
            self.knowledge.foreign_kinds.push(kind);
            self.is_outdated = true;
        }
    }

    fn fact_type(&self, name: &[u8]) -> Option<FactType> {
        self.knowledge.types.iter().find(|known| known.name() == name).copied()
    }

    /// The work on `module`, with all of its kinds known.
    fn work_on(&mut self, module: Module<'static>) -> &mut Work {
        if !self.work.as_ref().is_some_and(|work| work.is_on(module)) {
            self.work.insert(Work::new(module)).ledger().is_silent = self.is_silent;
            self.is_outdated = true;
        }
        self.updated_work().expect("it was just set")
    }

    fn updated_work(&mut self) -> Option<&mut Work> {
        let work = self.work.as_mut()?;
        if std::mem::take(&mut self.is_outdated) {
            work.learn(&self.knowledge);
        }
        Some(work)
    }

    /// Call in the first pass of a default pipeline.
    pub fn expect_whole_pipeline(&mut self) {
        self.work.iter_mut().for_each(|work| work.expects_reader = true);
    }

    /// The innermost running pass, if it may change the IR between the passes that it runs.
    fn watched_outer(&self) -> Option<Pass> {
        let outer = self
            .running
            .last()
            .filter(|outer| outer.is_followed && outer.pass.reach().is_some())?;
        Some(outer.pass.clone())
    }

    /// # Safety
    /// The event must be one that LLVM is delivering.
    pub unsafe fn before_pass(&mut self, event: &PwPassEvent) {
        // SAFETY: the caller's promise.
        let (name, unit) = unsafe { (event.pass.bytes(), Unit::new(event.unit, event.ir)) };
        let address = name.as_ptr().addr();
        let pass = self.passes.entry((address, name.len()));
        let pass =
            pass.or_insert_with(|| Pass::named(name, self.rust_passes.contains(&address))).clone();
        self.start(pass, event.unit, unit);
    }

    fn start(&mut self, pass: Pass, size: PwUnit, unit: Option<Unit>) {
        let outer = self.watched_outer();
        let mut is_followed = false;
        if let Some(unit) = unit {
            let work = if self.running.is_empty() || self.work.is_none() {
                Some(self.work_on(unit.module()))
            } else {
                self.updated_work()
            };
            if let Some(work) = work.filter(|work| work.concerns(&pass)) {
                outer.inspect(|outer| work.interrupt(outer, unit));
                work.before(&pass, unit);
                work.hand_back();
                is_followed = true;
            }
        }
        self.running.push(Running { pass, size, is_followed });
    }

    /// Returns an error that must fail the compilation, with the module that it is about.
    ///
    /// # Safety
    /// The event must be one that LLVM is delivering.
    pub unsafe fn after_pass(&mut self, event: &PwPassEvent) -> Option<(Module<'static>, String)> {
        // SAFETY: the caller's promise.
        let unit = unsafe { Unit::new(self.running.last()?.size, event.ir) };
        let work = self.finish(unit, event.changed)?;
        Some((work.module, work.take_problem()?))
    }

    fn finish(&mut self, unit: Option<Unit>, changed: bool) -> Option<&Work> {
        let Running { pass, size, is_followed } = self.running.pop()?;
        self.is_outdated |= (pass.is_unknown() && changed) || size == PW_UNIT_MODULE;
        let (outer, is_outermost) = (self.watched_outer(), self.running.is_empty());
        let moves_on = self.running.last().is_none_or(|outer| outer.size == PW_UNIT_MODULE)
            && self.running.iter().all(|outer| outer.pass.reach().is_none() || !outer.is_followed);
        let returns_to_rust =
            self.running.last().is_some_and(|it| it.pass.schedule == Schedule::Rust);
        let work = self.updated_work()?;
        if is_followed {
            work.after(&pass, size, unit, changed);
            outer.inspect(|outer| work.resume(outer, unit));
        }
        if moves_on && (is_outermost || !work.lingers) {
            work.end_session();
        }
        if moves_on && size == PW_UNIT_MODULE {
            work.end_module_pass();
        }
        if returns_to_rust {
            work.hand_over(unit);
        }
        if is_outermost {
            work.leave_clean();
        }
        work.hand_back();
        Some(work)
    }

    /// Answers a Rust pass.
    fn serve(&mut self, module: Module<'static>, name: &[u8], request: Request<'static>) -> bool {
        match request {
            Request::Begin => {
                self.start(Pass::named(name, true), PW_UNIT_MODULE, Some(Unit::of(module)))
            }
            Request::End { changed } => _ = self.finish(Some(Unit::of(module)), changed),
            _ => return self.work_on(module).serve(&String::from_utf8_lossy(name), request),
        }
        true
    }
}
