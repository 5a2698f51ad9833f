//! Inlining a call.

use super::{
    ModuleEditor,
    labels::{Attached, Role},
};
use crate::{
    Error, Result, analysis::changes::Level, error::require, fact::record::Place, ffi::*, ir::*,
};

impl<'ir> ModuleEditor<'ir> {
    /// Puts a copy of the callee's body in place of a direct call, and returns the calls in that
    /// copy. It asks no cost model, and ignores `noinline`. Both functions must be valid.
    ///
    /// The copy has the facts of the callee's code. The labels of the call and of the callee go to
    /// it as derived, those that describe the call's value to the result, and those of the callee's
    /// arguments to what was passed.
    #[track_caller]
    pub fn inline_call(&mut self, call: Call<'ir>) -> Result<Vec<Call<'ir>>> {
        require!(!call.is_erased(), "this call was erased");
        let caller = call.function();
        let Some(callee) = call.called_function().filter(|callee| !callee.is_declaration()) else {
            return Err(Error::edit(format!("cannot inline {:?}: it has no body", call.callee())));
        };
        let mut f = self.body(caller);
        f.prepare_utility()?;
        self.scope.check_edits(callee)?;
        let obstacle = if callee == caller {
            "it is the caller".to_owned()
        } else if call.signature() != callee.value_type() {
            "the call has another type".to_owned()
        } else if call.is_must_tail_call() || call.opcode() == Opcode::CallBr {
            "the call is `musttail` or a `callbr`".to_owned()
        } else if callee.has_attribute("presplitcoroutine") || callee.has_attribute("naked") {
            "it is a coroutine or `naked`".to_owned()
        } else {
            // SAFETY: it is a direct call between valid functions, and LLVM's reasons are static.
            unsafe { pw_call_inline_obstacle(&f.kept(), call.raw()).to_text() }
        };
        require!(obstacle.is_empty(), "cannot inline {callee:?}: {obstacle}");

        let (of_call, of_callee) = (Attached::to(call.into())?, Attached::to(callee.into())?);
        let arguments: Vec<WeakValue> = match of_callee.is_empty() {
            true => Vec::new(),
            false => call.arguments().into_iter().map(WeakValue::new).collect(),
        };
        let pad = call.successors().get(1).copied();
        for end in [call.block()].into_iter().chain(pad).filter_map(Block::terminator) {
            self.scope.facts().lift_block_facts(end)?;
        }
        f.note_utility(Level::Cfg);
        let (mut result, mut failure) = (std::ptr::null_mut(), String::new());
        // SAFETY: as above. The shim pushes live instructions, and reports a live value or null.
        let (body, result) = unsafe {
            let body = Inst::collect(|body| {
                failure = f
                    .unlinking(|kept, out| pw_call_inline(kept, call.raw(), &mut result, body, out))
                    .to_text()
            });
            (body, Value::from_nullable(result))
        };
        self.scope.facts().flush()?;
        require!(failure.is_empty(), "cannot inline {callee:?}: {failure}");

        if let Some(result) = result {
            of_call.grant(self.scope, Place::Whole, result, Role::Result)?;
        }
        for (argument, index) in arguments.iter().zip(0..) {
            if let Some(passed) = argument.get(self.module()) {
                of_callee.grant(self.scope, Place::Argument(index), passed, Role::Held)?;
            }
        }
        let works = |inst: &&Inst<'ir>| {
            !matches!(inst.opcode(), Opcode::Phi | Opcode::Alloca) && !inst.is_debug_intrinsic()
        };
        for inst in body.iter().filter(works) {
            of_call.grant(self.scope, Place::Whole, **inst, Role::Servant)?;
            of_callee.grant(self.scope, Place::Whole, **inst, Role::Servant)?;
        }
        Ok(body.iter().filter(works).filter_map(|inst| inst.as_call()).collect())
    }
}
