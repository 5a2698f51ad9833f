//! The state behind every context: what was edited, and when LLVM's managers are told.
//!
//! A [`Run`] is one call from LLVM. A [`Scope`] is a stretch of it in which handles exist, so
//! nothing is freed and none of LLVM's passes run. An edit only logs itself; the managers are told
//! before the next analysis is fetched, and when the scope closes.

use std::{
    cell::{Cell, OnceCell, RefCell, RefMut},
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Key, PreservedAnalyses, Target,
    changes::{Changes, Kept, Level},
    keeping_state::Keeping,
    recheck,
    registered::Analyses,
    repair::repair_memory_ssa,
};
use crate::{
    Error, Result,
    fact::{FactStore, Transients},
    ffi::*,
    ir::{Function, Inst, Module, Value, listing, rank, walk},
    keeper::link::Link,
    stage::{LtoPhase, OptLevel, Pipelines},
};

/// What all of one plugin's passes and analyses in a `PassBuilder` share.
pub(crate) struct Shared {
    pub analyses: Analyses,
    pub keeper: Box<Link>,
    pub transients: Transients,
    pub pipelines: Pipelines,
}

pub(crate) struct Run<'r> {
    pub shared: &'r Shared,
    pub analyses: &'r Analyses,
    pub managers: PwManagers,
    pub module: LLVMModuleRef,
    pub name: &'r str,
    /// The changes as module analyses see them.
    pub changes: RefCell<Changes>,
    /// Whether this is a module pass, which alone may invalidate module analyses.
    pub owns_module: Cell<bool>,
    pub verifies: Cell<bool>,
    /// Code was edited and not yet found valid. If this outlasts a scope, LLVM must not go on.
    pub may_be_invalid: Cell<bool>,
    /// Telling the module's manager would drop function results too, so it cannot wait until
    /// some of those are borrowed.
    pub urgent: Cell<bool>,
    /// The warnings so far, each with its source position.
    pub warnings: RefCell<FxHashSet<String>>,
    pub(super) keeping: Keeping,
    /// Whether this run has redirected the users of a symbol, whose work may so go on elsewhere.
    pub has_replaced_symbol: Cell<bool>,
    /// A fault that the pass cannot repair, even if it ignores the error.
    broken: OnceCell<Error>,
    /// The store outlasts scopes, and takes the lifetime of each in turn.
    facts: Guarded<FactStore<'static>>,
    /// Invalid IR may still mention these, so a scope that fails leaves them until the run ends.
    unlinked: RefCell<Unlinked>,
}

pub(crate) struct Scope<'ir> {
    pub run: &'ir Run<'ir>,
    pub module: Module<'ir>,
    positions: RefCell<FxHashMap<Function<'ir>, usize>>,
    functions: RefCell<Vec<(Function<'ir>, Changes)>>,
}

/// Erased instructions and blocks, which handles may still point to. Dropping this frees them.
#[derive(Default)]
struct Unlinked(Vec<LLVMValueRef>);

impl Drop for Unlinked {
    fn drop(&mut self) {
        for &value in &self.0 {
            // SAFETY: it was unlinked once and has no uses, and its scope's handles are gone.
            unsafe { pw_free_unlinked(value) };
        }
    }
}

impl<'r> Run<'r> {
    /// # Safety
    /// `managers` and `target` must be those of a call from LLVM that lasts as long as the run.
    pub unsafe fn new(
        shared: &'r Shared,
        managers: PwManagers,
        target: Target,
        name: &'r str,
    ) -> Self {
        let module = match target {
            Target::Module(module) => module,
            // SAFETY: the caller promises this.
            _ => unsafe { target.resolve() }.0.expect("it is part of a function").module().raw(),
        };
        let (changes, owns_module, may_be_invalid, urgent, warnings, broken, unlinked) =
            Default::default();
        let verifies = Cell::new(true);
        Self {
            shared,
            analyses: &shared.analyses,
            managers,
            module,
            name,
            changes,
            owns_module,
            verifies,
            may_be_invalid,
            urgent,
            warnings,
            keeping: Keeping::default(),
            has_replaced_symbol: Cell::new(false),
            broken,
            facts: Guarded::new(FactStore::default()),
            unlinked,
        }
    }

    pub fn is_in_loop(&self) -> bool {
        !self.managers.loop_results.is_null()
    }

    pub fn opt_level(&self) -> Option<OptLevel> {
        self.shared.pipelines.level(self.shared.keeper.stages().running.get())
    }

    pub fn lto_phase(&self) -> Option<LtoPhase> {
        // SAFETY: the handle ends with this function.
        let module = unsafe { Module::from_raw(self.module) };
        self.shared.pipelines.phase(self.shared.keeper.stages().running.get(), module)
    }

    pub fn require_valid(&self) -> Result<()> {
        if self.may_be_invalid.get() {
            return Err(Error::Pass("it went on after an edit had failed".into()));
        }
        Ok(())
    }

    /// Runs `body` in a scope, then verifies what it edited and frees what it erased. If both
    /// fail, the error is the body's, since that is the likely cause of the other.
    pub fn scope<R>(
        &self,
        body: impl for<'ir> FnOnce(&'ir Scope<'ir>) -> anyhow::Result<R>,
    ) -> anyhow::Result<R> {
        self.require_valid()?;
        // SAFETY: erasing only unlinks, and the callers of `scope` run none of LLVM's passes
        // inside it. `body` is generic over the lifetime, so no handle leaves it.
        let module = unsafe { Module::from_raw(self.module) };
        let (positions, functions) = Default::default();
        let scope = Scope { run: self, module, positions, functions };
        let _open = (listing::Caching::start(module), rank::Ranking::start(module));
        // The pass may catch a panic further out and go on, so the scope must close even then.
        let (result, closed) = (catch_unwind(AssertUnwindSafe(|| body(&scope))), scope.close());
        let result = result.unwrap_or_else(|panic| resume_unwind(panic));
        result.and_then(|result| Ok(closed.map(|()| result)?))
    }

    /// Writes the cached facts. Call it outside any scope, before LLVM edits the IR or the run ends.
    pub fn hand_over(&self) -> Result<()> {
        self.require_valid()?;
        self.declare_facts();
        self.facts.hand_over()
    }

    /// Using a type is enough for the keeper to merge its labels.
    pub fn declare_facts(&self) {
        self.facts.undeclared.take().into_iter().for_each(|ty| self.shared.keeper.declare_fact(ty));
    }

    /// Verifies one function, or else the module, unless the pass has switched that off.
    pub fn verify(&self, function: Option<Function<'_>>) -> Result<()> {
        match function {
            _ if !self.verifies.get() => Ok(()),
            Some(function) => function.module().verify(Some(function)),
            // SAFETY: the handle ends with this expression.
            None => unsafe { Module::from_raw(self.module) }.verify(None),
        }
    }

    /// Verifies a declaration at once, since no later edit can complete it.
    pub fn verify_now(&self, declaration: Function<'_>) -> Result<()> {
        self.verify(Some(declaration)).map_err(|error| self.break_with(error))
    }

    /// Makes the scope fail with this error when it closes.
    pub fn break_with(&self, error: Error) -> Error {
        self.may_be_invalid.set(true);
        self.broken.get_or_init(|| error).clone()
    }

    pub fn verify_module(&self) -> Result<()> {
        if self.changes.borrow().unverified || self.changes.borrow().unverified_symbols {
            self.verify(None)?;
            let mut changes = self.changes.borrow_mut();
            (changes.unverified, changes.unverified_symbols) = (false, false);
        }
        Ok(())
    }

    /// Invalidates the module's results. Only module passes and their scopes may call this.
    pub fn sync_module(&self) {
        let mut changes = self.changes.borrow_mut();
        // A limit applies to every later change too, and may drop function results each time.
        self.urgent.set(changes.limit.is_some());
        let level = std::mem::take(&mut changes.pending);
        if level > Level::Nothing {
            let preserved = changes.for_module(level, self.analyses, PW_KEY_MODULE_FUNCTION_PROXY);
            self.invalidate(Target::Module(self.module), preserved, &changes.declared);
        }
    }

    pub fn invalidate(&self, target: Target, preserved: PreservedAnalyses, declared: &[Key]) {
        // LLVM asks no result when all are preserved, but some may be built on a declared one.
        let preserved = preserved.without(Key::of::<Run<'static>>());
        // SAFETY: no result that this drops is borrowed: an edit needed the context mutably, and
        // every fetch since has come here first. For a module, that drops function results only if
        // it is `urgent`.
        self.analyses.while_invalidating(target, declared, || unsafe {
            match target {
                Target::Function(_) if self.is_in_loop() => {
                    pw_invalidate_loops(&self.managers, preserved.raw())
                }
                _ => pw_invalidate(&self.managers, target.unit(), target.ir(), preserved.raw()),
            }
        });
        self.analyses.lasting.abandon(target, &preserved);
    }

    /// Drops every result of `function`, also those that survive everything.
    ///
    /// # Safety
    /// `function` must be one of the module's, and none of its results may be borrowed.
    pub unsafe fn release(&self, function: LLVMValueRef) {
        // SAFETY: the caller promises this.
        unsafe { pw_release_function(&self.managers, function) };
        self.analyses.lasting.release(function);
    }
}

impl<'ir> Scope<'ir> {
    #[inline]
    pub fn facts(&self) -> &'ir FactStore<'ir> {
        // SAFETY: only the lifetime differs. The store follows no handle from an earlier scope
        // that may have been freed, since `hand_over` comes before anything is.
        unsafe { &*std::ptr::from_ref(&*self.run.facts).cast::<FactStore<'ir>>() }
    }

    /// The log of one function.
    #[inline]
    pub fn changes(&self, function: Function<'ir>) -> RefMut<'_, Changes> {
        RefMut::map(self.functions.borrow_mut(), |functions| {
            let position = match functions.last() {
                Some(last) if last.0 == function => functions.len() - 1,
                _ => *self.positions.borrow_mut().entry(function).or_insert_with(|| {
                    functions.push((function, self.fresh_log()));
                    functions.len() - 1
                }),
            };
            &mut functions[position].1
        })
    }

    pub fn has_log(&self, function: Function<'ir>) -> bool {
        self.positions.borrow().contains_key(&function)
    }

    fn fresh_log(&self) -> Changes {
        let in_loop = self.run.is_in_loop();
        // SAFETY: in a loop pass, the managers have the loop results.
        let memory_ssa = in_loop && unsafe { pw_loop_pass_has_memory_ssa(&self.run.managers) };
        let kept = Kept { dominators: in_loop, loops: in_loop, memory_ssa };
        // The function is valid until its first edit.
        let (declared, unchecked) = (self.run.changes.borrow().declared.clone(), Some(Vec::new()));
        Changes { kept, declared, unchecked, ..Changes::default() }
    }

    /// Logs a change to `function`, or to the module's other parts. An edit that links, unlinks
    /// or moves instructions calls this first.
    #[inline]
    pub fn note(&self, function: Option<Function<'ir>>, level: Level) {
        self.note_local(function, level);
        if let Some(function) = function.filter(|_| level >= Level::Code) {
            self.changes(function).unchecked = None;
        }
    }

    /// Has instructions checked before the next analysis, after [`note_local`](Self::note_local).
    #[inline]
    pub fn recheck<I: IntoIterator<Item = Inst<'ir>>>(
        &self,
        function: Function<'ir>,
        insts: impl FnOnce() -> I,
    ) {
        if let Some(unchecked) = &mut self.changes(function).unchecked {
            unchecked.extend(insts().into_iter().map(|inst| inst.raw()));
        }
    }

    /// Takes an instruction or block that was just unlinked, and frees it when the scope closes.
    ///
    /// # Safety
    /// It must be unlinked, be given only once, and have no uses by the end of the current edit.
    pub unsafe fn free_later(&self, value: Value<'ir>) {
        self.run.unlinked.borrow_mut().0.push(value.raw());
    }

    /// As [`note`](Self::note), for a change that can make no instruction unfit for an analysis
    /// except those that the edit passes to [`recheck`](Self::recheck).
    #[inline]
    pub fn note_local(&self, function: Option<Function<'ir>>, level: Level) {
        if let Some(function) = function.filter(|_| level >= Level::Code) {
            self.before_edit(function, level);
        }
        listing::forget();
        self.run.changes.borrow_mut().note(level);
        if level >= Level::Code {
            walk::list_the_rest();
            self.run.may_be_invalid.set(true);
            self.facts().code_changed();
        }
        if let Some(function) = function {
            let mut changes = self.changes(function);
            changes.note(level);
            changes.unverified |= level >= Level::Code;
        }
    }

    /// Logs a change to a symbol that `user` mentions. Its own code is as valid as it was.
    pub fn note_user(&self, user: Function<'ir>) {
        let unverified = self.changes(user).unverified;
        self.note_local(Some(user), Level::Code);
        let mut changes = self.changes(user);
        (changes.unverified, changes.kept.memory_ssa) = (unverified, false);
    }

    pub fn note_new_accesses(&self, function: Function<'ir>) {
        let mut changes = self.changes(function);
        changes.stale_clobbers = true;
        if std::mem::replace(&mut changes.new_accesses, true) {
            return;
        }
        let mut module = self.run.changes.borrow_mut();
        module.new_accesses = true;
        if self.run.owns_module.get() {
            let key = Key::known(PW_KEY_GLOBALS_AA).0;
            // SAFETY: it only looks the key up.
            let cached = unsafe {
                pw_analysis_is_cached(
                    &self.run.managers,
                    PW_UNIT_MODULE,
                    key,
                    self.run.module.cast(),
                )
            };
            self.run.urgent.set(self.run.urgent.get() || cached);
        }
    }

    pub fn kept(&self, function: Function<'ir>) -> PwKept {
        let Kept { dominators, loops, memory_ssa } = self.changes(function).kept;
        PwKept { managers: &self.run.managers, dominators, loops, memory_ssa }
    }

    /// Does every invalidation that could drop a result of `function`, and returns whether it has a log.
    pub fn sync_before_borrow(&self, function: Function<'ir>) -> bool {
        if self.run.urgent.get() {
            self.run.sync_module();
        }
        let logged = self.has_log(function);
        if logged {
            self.sync(function);
        }
        logged
    }

    /// Makes it safe to fetch the analysis `key` of `target`.
    pub fn prepare(&self, target: Target, key: Key) -> Result<()> {
        // SAFETY: views ask only about their own module's parts.
        let Some(function) = unsafe { target.resolve() }.0 else {
            self.verify_and_sync()?;
            self.run.verify_module()?;
            self.run.sync_module();
            return Ok(());
        };
        if self.run.urgent.get() {
            self.run.sync_module();
        }
        if !self.has_log(function) {
            return Ok(());
        }
        // SAFETY: it only looks the key up.
        let is_cached = || unsafe {
            pw_analysis_is_cached(&self.run.managers, target.unit(), key.0, target.ir())
        };
        // A pass that asks after each edit would spend most of its time on telling the manager.
        let is_plain = self.changes(function).is_plain_edit() && !self.run.is_in_loop();
        if !(is_plain && self.changes(function).survivors.contains(&key) && is_cached()) {
            self.sync(function);
            if is_plain && !self.run.analyses.has(key) && is_cached() {
                self.changes(function).survivors.push(key);
            }
        }
        // These only record blocks and accesses, so a cached one is safe on any code.
        let structural =
            [PW_ANALYSIS_DOMINATOR_TREE, PW_ANALYSIS_LOOP_INFO].map(Key::llvm).contains(&key);
        if structural && is_cached() {
            return Ok(());
        }
        self.check_synced_edits(function)?;
        if key == Key::llvm(PW_ANALYSIS_MEMORY_SSA) || self.run.analyses.has(key) {
            self.repair_memory_ssa(function);
        }
        Ok(())
    }

    /// Makes sure that the function is fit for an analysis or one of LLVM's utilities, and that its
    /// manager has heard of all edits.
    pub fn check_edits(&self, function: Function<'ir>) -> Result<()> {
        if self.sync_before_borrow(function) { self.check_synced_edits(function) } else { Ok(()) }
    }

    /// The manager must have heard of all edits to the CFG.
    fn check_synced_edits(&self, function: Function<'ir>) -> Result<()> {
        let mut unchecked = self.changes(function).unchecked.take();
        if !unchecked.as_deref().is_some_and(|insts| self.recheck_edited(function, insts)) {
            self.verify(function)?;
        }
        unchecked.get_or_insert_default().clear();
        self.changes(function).unchecked = unchecked;
        Ok(())
    }

    /// Whether the instructions that were edited since the last check suffice to show that the
    /// function is fit for an analysis.
    fn recheck_edited(&self, function: Function<'ir>, unchecked: &[LLVMValueRef]) -> bool {
        // SAFETY: the CFG was valid at the last check, and has only been split since. Each pointer
        // is an instruction of this scope, and is asked about only for operands that it has.
        unsafe {
            let tree = || {
                pw_llvm_analysis(
                    &self.run.managers,
                    PW_ANALYSIS_DOMINATOR_TREE,
                    function.raw().cast(),
                )
            };
            let is_fit = |inst: Inst<'ir>| {
                inst.is_erased()
                    || recheck::is_fit(inst, |index| pw_dominates_use(tree(), inst.raw(), index))
            };
            !self.run.verifies.get() || unchecked.iter().all(|&raw| is_fit(Inst::from_raw(raw)))
        }
    }

    /// The manager must have heard of all edits, so that MemorySSA is gone unless it was updated.
    fn repair_memory_ssa(&self, function: Function<'ir>) {
        let mut changes = self.changes(function);
        // A loop pass invalidates no function analysis, so there a result may be cached but stale.
        let is_stale = self.run.is_in_loop() && !changes.kept.memory_ssa;
        let (managers, key) = (&self.run.managers, Key::llvm(PW_ANALYSIS_MEMORY_SSA).0);
        // SAFETY: the result has followed every edit. Nothing has borrowed it since the last one,
        // because each fetch comes here first.
        unsafe {
            if std::mem::take(&mut changes.stale_clobbers)
                && !is_stale
                && pw_analysis_is_cached(managers, PW_UNIT_FUNCTION, key, function.raw().cast())
            {
                repair_memory_ssa(managers, function);
            }
        }
    }

    pub fn verify(&self, function: Function<'ir>) -> Result<()> {
        if self.changes(function).unverified {
            self.run.verify(Some(function))?;
            self.changes(function).unverified = false;
        }
        Ok(())
    }

    fn sync(&self, function: Function<'ir>) {
        let run = self.run;
        let mut changes = self.changes(function);
        let level = std::mem::take(&mut changes.pending);
        if level == Level::Nothing {
            return;
        }
        if run.is_in_loop() && level >= Level::Code {
            // SAFETY: in a loop pass, the managers have the loop results.
            unsafe { pw_loop_pass_forget_scev(&run.managers) };
        }
        let units = [PW_UNIT_FUNCTION, PW_UNIT_LOOP];
        let preserved = changes.for_function(level, run.analyses, &units, run.is_in_loop());
        run.invalidate(Target::Function(function.raw()), preserved, &changes.declared);
    }

    /// Verifies every edited function, and tells its manager.
    pub fn verify_and_sync(&self) -> Result<()> {
        if let Some(error) = self.run.broken.get() {
            return Err(error.clone());
        }
        let count = self.functions.borrow().len();
        (0..count).try_for_each(|position| {
            let function = self.functions.borrow()[position].0;
            self.verify(function)?;
            self.sync(function);
            self.repair_memory_ssa(function);
            Ok(())
        })
    }

    /// Verifies the edits and drops every handle that the scope holds, so that anything may be freed.
    pub fn forget(&self) -> Result<()> {
        self.verify_and_sync()?;
        self.release_all_loops();
        self.positions.take();
        self.functions.take();
        self.facts().hand_over()
    }

    fn close(&self) -> Result<()> {
        // An iterator that was leaked must not point into the IR once that may be freed.
        walk::list_the_rest();
        self.verify_and_sync()?;
        self.release_all_loops();
        if !self.run.unlinked.borrow().0.is_empty() {
            self.facts().hand_over()?;
            self.run.unlinked.take();
        }
        self.run.may_be_invalid.set(false);
        Ok(())
    }
}

/// Where a result comes from. `'a` is the borrow of the context, during which nothing is edited.
#[derive(Clone, Copy)]
pub struct Source<'a, 'ir> {
    pub(crate) scope: &'a Scope<'ir>,
    pub(crate) target: Target,
}

impl<'ir> Source<'_, 'ir> {
    /// The function that is asked about; `None` for a module.
    pub(crate) fn function(self) -> Option<Function<'ir>> {
        // SAFETY: a view asks only about its own module's parts.
        unsafe { self.target.resolve() }.0
    }
}
