//! Keeping analysis results through edits: updating them, preserving them, and giving them up.

use super::FunctionCx;
use crate::{
    Result,
    analysis::{
        Analysis, Key, OnFunction, PreservedAnalyses, Query, Survives, Target, Unit, Updatable,
        changes::{Kept, Level},
        scope::{Run, Scope},
    },
    ffi::*,
    ir::{Function, Module},
};

/// Declares a module analysis preserved, and returns its cached result.
///
/// # Safety
/// No analysis result may be borrowed, now or during `'a`.
pub(crate) unsafe fn update_module_result<'a, A: Analysis>(
    run: &Run<'_>,
) -> Result<Option<&'a mut A>> {
    let key = Key::of::<A>();
    let result = run.analyses.cached::<A>(run, Target::Module(run.module))?;
    let mut changes = run.changes.borrow_mut();
    changes.declare_preserved(key);
    changes.note(Level::Results);
    let readers = run.analyses.readers_of(key);
    if !readers.is_empty() {
        let preserved =
            readers.into_iter().fold(PreservedAnalyses::all(), PreservedAnalyses::without);
        run.analyses.lasting.abandon(Target::Module(run.module), &preserved);
        // SAFETY: only Rust results are dropped, and the caller has none borrowed. The handles
        // end with this block.
        unsafe {
            for function in Module::from_raw(run.module).definitions() {
                pw_invalidate(
                    &run.managers,
                    PW_UNIT_FUNCTION,
                    function.raw().cast(),
                    preserved.raw(),
                );
            }
        }
    }
    // SAFETY: the caller promises this.
    Ok(result.map(|result| unsafe { &mut *result }))
}

/// As [`update_module_result`], for a target of any unit in or around `function`.
///
/// # Safety
/// The same.
pub(crate) unsafe fn update_result<'a, 'ir, A: Analysis>(
    scope: &Scope<'ir>,
    function: Function<'ir>,
    target: Target,
) -> Result<Option<&'a mut A>> {
    if let Target::Module(_) = target {
        // SAFETY: the caller promises this.
        return unsafe { update_module_result(scope.run) };
    }
    let result = scope.run.analyses.cached::<A>(scope.run, target)?;
    let mut changes = scope.changes(function);
    changes.declare_preserved(Key::of::<A>());
    changes.note(Level::Results);
    // SAFETY: the caller promises this.
    Ok(result.map(|result| unsafe { &mut *result }))
}

impl<'ir> FunctionCx<'ir> {
    /// The cached result of a Rust analysis, to bring up to date with this pass's edits. From here
    /// to the end of the pass it counts as preserved, and results built on it are dropped.
    ///
    /// `None` means that nothing is cached, so whoever asks next gets a fresh result. Call this
    /// before fetching an analysis after an edit, since that drops all that is not preserved.
    /// A module analysis must [survive everything](Survives::Everything).
    pub fn update<A: Analysis>(&mut self) -> Result<Option<&mut A>> {
        const {
            assert!(A::Unit::UNIT != PW_UNIT_LOOP, "only a loop pass updates a loop analysis");
            let survives = matches!(A::SURVIVES, Survives::Everything);
            assert!(A::Unit::UNIT != PW_UNIT_MODULE || survives, "it needs `Survives::Everything`");
        }
        // SAFETY: results borrow the context, which is borrowed mutably for as long as this one.
        unsafe { update_result(self.scope, self.function(), self.target_of::<A::Unit>()) }
    }

    /// Declares that this pass's edits leave the result of a Rust analysis true.
    pub fn preserve<A: Analysis<Unit = OnFunction>>(&mut self) {
        self.scope.changes(self.function()).declare_preserved(Key::of::<A>());
    }

    /// Computes [`DominatorTree`](crate::analysis::DominatorTree), [`LoopInfo`](crate::analysis::LoopInfo)
    /// or [`MemorySsa`](crate::analysis::MemorySsa), and has each later edit update it in place.
    ///
    /// Splits are followed. Any other change to the CFG ends this, and the analysis is computed
    /// afresh when it is next asked for. A loop pass always keeps all that it has.
    pub fn keep<'a, A: Query<'a, 'ir, Unit = OnFunction> + Updatable>(&'a mut self) -> Result<()> {
        self.get::<crate::analysis::DominatorTree<'_, 'ir>>()?;
        let this: &'a Self = self;
        this.get::<A>()?;
        let kept = &mut this.scope.changes(this.function()).kept;
        *kept = Kept {
            dominators: true,
            loops: kept.loops || A::KEPT.loops,
            memory_ssa: kept.memory_ssa || A::KEPT.memory_ssa,
        };
        Ok(())
    }

    /// What this pass would preserve if it ended now.
    pub fn preserved(&self) -> PreservedAnalyses {
        let (changes, run) = (self.scope.changes(self.function()), self.scope.run);
        let units = [PW_UNIT_MODULE, PW_UNIT_FUNCTION, PW_UNIT_LOOP];
        changes.for_function(changes.total, run.analyses, &units, run.is_in_loop())
    }

    /// Preserves at most `limit`, whatever the edits allow.
    pub fn restrict(&mut self, limit: &PreservedAnalyses) {
        let mut changes = self.scope.changes(self.function());
        changes.restrict(limit);
        if !self.scope.run.is_in_loop() {
            changes.kept = Kept::default();
        }
    }

    /// Preserves the given analyses, in place of those that the edits allow.
    ///
    /// # Safety
    /// Each of LLVM's analyses in it must be valid for the function as the pass leaves it. A stale
    /// one points to freed instructions and blocks.
    pub unsafe fn claim(&mut self, preserved: PreservedAnalyses) {
        let mut changes = self.scope.changes(self.function());
        changes.asserted = Some(preserved);
        changes.note(Level::Results);
    }
}
