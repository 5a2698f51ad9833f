//! The context of a loop pass.

use std::ops::DerefMut;

use crate::{
    Error, FunctionCx, LoopView, Result,
    analysis::{Analysis, InLoop, LoopInfo, Query, Source, extends},
    edit::update_result,
    ir::{Block, Inst, Loop, Phi, Value},
};

/// What happens to the loop after the pass.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum NextStep {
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
    pub(super) next_step: NextStep,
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
            next_step: NextStep::Continue,
        }
    }

    pub(crate) fn own_source(&self) -> Source<'_, 'ir> {
        self.source(self.view.target_of::<crate::analysis::OnLoop>())
    }

    /// Checks what LLVM's `deleteDeadLoop` takes for granted.
    pub(super) fn check_deletable(&self) -> Result<()> {
        self.scope.verify(self.function.function())?;
        let (loops, of) = (self.get::<LoopInfo>()?, self.current());
        let is_inside =
            |user: Value<'ir>| user.as_inst().is_some_and(|inst| loops.contains(of, inst.block()));
        let is_used_outside = |block: Block<'ir>| {
            block.each_user().any(|user| user.as_inst().is_none())
                || !block.insts().flat_map(|inst| inst.each_user()).all(is_inside)
        };
        let has_one_value =
            |phi: &Phi<'ir>| phi.operands().all(|value| Some(value) == phi.operand(0));
        let has_plain_exit = match loops.exit_blocks(of)[..] {
            [] => true,
            [exit] => !exit.insts().any(Inst::is_eh_pad) && exit.phis().iter().all(has_one_value),
            _ => false,
        };
        let entry = loops.preheader(of).and_then(Block::terminator).and_then(Inst::as_branch);
        let why = if !has_plain_exit {
            "it has several exits, or it matters which way it is left"
        } else if entry.is_none() || !loops.is_simplified(of) {
            "it is not in simplified form"
        } else if loops.blocks(of).into_iter().any(is_used_outside) {
            "its values are in use outside it"
        } else {
            return Ok(());
        };
        Err(Error::Pass(format!("the loop cannot be deleted: {why}")))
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
        self.next_step = NextStep::Revisit;
    }

    /// Deletes the loop when the pass returns, so that its preheader goes straight to its exit.
    ///
    /// By then it must have at most one exit block, and nothing outside may use its values;
    /// otherwise the pass fails.
    pub fn delete(&mut self) {
        self.next_step = NextStep::Delete;
    }
}
