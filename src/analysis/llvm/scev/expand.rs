//! Turning expressions into instructions.

use super::{ScalarEvolution, Scev, ScevKind, build::refusal};
use crate::{
    FunctionCx, FunctionView, Result,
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
        let raw = evolution.handle.raw;
        // It adds no block and no access to memory, but may take flags off what it reuses.
        self.note_new_meaning();
        // SAFETY: nothing has been edited or fetched since the checks, so all is still current.
        let values = ffi::list(|out| unsafe {
            pw_scev_expand(raw, scevs.as_ptr(), places.as_ptr(), scevs.len(), out)
        });
        // SAFETY: each is a constant, or a live value of this function.
        Ok(values.into_iter().map(|value| unsafe { Value::from_raw(value) }).collect())
    }
}

impl<'a, 'ir> ScalarEvolution<'a, 'ir> {
    fn check_expandable(self, scev: Scev<'a, 'ir>, before: Inst<'ir>) -> Result<()> {
        let refuse = |why: String| Err(refusal(format!("cannot expand {scev}: {why}")));
        // SAFETY: the expression is current.
        let is_safe = unsafe { pw_scev_can_expand(self.handle.raw, self.own(scev)) };
        let block = before.block();
        let follows_tail_call = before.previous().is_some_and(Inst::is_must_tail_call);
        if before.as_phi().is_some() || before.is_eh_pad() || follows_tail_call {
            return refuse(format!("nothing can stand before this `{}`", before.opcode()));
        }
        if !self.dominators.is_reachable(block) {
            return refuse(format!("{block:?} is unreachable"));
        }
        for part in scev.parts() {
            match part.kind() {
                ScevKind::Unknown(value) if !self.dominators.dominates_inst(value, before) => {
                    return refuse(format!("{value:?} is not available there"));
                }
                ScevKind::Affine { of, .. } | ScevKind::Polynomial(_, of) => {
                    if !self.loops.contains(of, block) {
                        return refuse(format!("{block:?} is outside the loop {:?}", of.header()));
                    }
                    if !self.loops.is_simplified(of) {
                        return refuse(format!("the loop {:?} needs `loop-simplify`", of.header()));
                    }
                }
                _ => {}
            }
        }
        if is_safe { Ok(()) } else { refuse("it may divide by zero".to_owned()) }
    }
}
