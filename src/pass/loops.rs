//! The context of a loop pass.

use std::ops::DerefMut;

use crate::{
    FunctionCx, LoopView, Result,
    analysis::{Analysis, InLoop, Query, Source, extends},
    edit::update_result,
    ir::Loop,
};

/// What happens to the loop after the pass.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Continue,
    Revisit,
    Delete,
}

/// One loop. It dereferences to the [`FunctionCx`] of its function.
///
/// Each edit updates the dominators, `LoopInfo`, `ScalarEvolution` and, under `loop-mssa`,
/// MemorySSA; LCSSA form is restored afterwards. Edits that those cannot follow are refused: the
/// CFG changes only by splitting, and by [`delete`](Self::delete).
pub struct LoopCx<'ir> {
    function: FunctionCx<'ir>,
    view: LoopView<'ir>,
    pub(super) fate: Fate,
}

extends!(LoopCx.function: FunctionCx);

impl DerefMut for LoopCx<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.function
    }
}

impl<'ir> LoopCx<'ir> {
    pub(super) fn new(source: Source<'ir, 'ir>) -> Self {
        Self {
            function: FunctionCx::new(source),
            view: LoopView::new(source),
            fate: Fate::Continue,
        }
    }

    pub(crate) fn own_source(&self) -> Source<'_, 'ir> {
        self.source(self.view.target_of::<crate::analysis::OnLoop>())
    }

    /// The loop.
    pub fn current(&self) -> Loop<'ir> {
        self.view.current()
    }

    /// An analysis of this loop, or one of its function's that loop passes keep up to date.
    pub fn get<'a, A: Query<'a, 'ir, Unit: InLoop>>(&'a self) -> Result<A::Output> {
        self.view.get::<A>()
    }

    /// As [`FunctionCx::update`], for an analysis of this loop or of its function.
    pub fn update<A: Analysis<Unit: InLoop>>(&mut self) -> Result<Option<&mut A>> {
        // SAFETY: results borrow the context, which is borrowed mutably for as long as this one.
        unsafe {
            update_result(self.scope, self.function.function(), self.view.target_of::<A::Unit>())
        }
    }

    /// Has the loop pipeline start over on this loop.
    pub fn revisit(&mut self) {
        self.fate = Fate::Revisit;
    }

    /// Deletes the loop when the pass returns, so that its preheader goes straight to its exit.
    ///
    /// By then it must have at most one exit block, and nothing outside may use its values;
    /// otherwise the pass fails.
    pub fn delete(&mut self) {
        self.fate = Fate::Delete;
    }
}
