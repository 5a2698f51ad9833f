//! Turns the expressions of ScalarEvolution into instructions.

use super::FunctionCx;
use crate::{
    FunctionView,
    analysis::{ScalarEvolution, Scev},
    ffi::{self, *},
    ir::{Inst, Value},
};

impl<'ir> FunctionCx<'ir> {
    /// Computes each expression that `choose` returns before its instruction, with LLVM's
    /// `SCEVExpander`, and gives the values in order. It reuses and hoists code where it can.
    ///
    /// Nothing is inserted unless all can be expanded: each must be available at its place, and
    /// unable to divide by zero. A recurrence needs a place inside its loop, in simplified form.
    pub fn expand(
        &mut self,
        choose: impl for<'a> FnOnce(
            &'a FunctionView<'ir>,
        ) -> anyhow::Result<Vec<(Scev<'a, 'ir>, Inst<'ir>)>>,
    ) -> anyhow::Result<Vec<Value<'ir>>> {
        let evolution = self.get::<ScalarEvolution>()?;
        let (mut scevs, mut places) = (Vec::new(), Vec::new());
        for (scev, before) in choose(self)? {
            self.check(before)?;
            evolution.check_expandable(scev, before)?;
            scevs.push(evolution.own(scev));
            places.push(before.raw());
        }
        if scevs.is_empty() {
            return Ok(Vec::new());
        }
        let raw = evolution.raw();
        // It adds no block and no access to memory, but may take flags off what it reuses.
        self.note_local_meaning();
        // SAFETY: nothing has been edited or fetched since the checks, so all is still current.
        let values = ffi::list(|out| unsafe {
            pw_scev_expand(raw, scevs.as_ptr(), places.as_ptr(), scevs.len(), out)
        });
        // SAFETY: each is a constant, or a live value of this function.
        Ok(values.into_iter().map(|value| unsafe { Value::from_raw(value) }).collect())
    }
}
