//! Inlining a call.

use super::{ModuleEditor, renumber::Attached};
use crate::{
    Error, Result, analysis::changes::Level, error::require, ffi::*, ir::*, keeper::Event,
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
        let (caller, _harmless) = (call.function(), self.scope.harmless());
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

        // It fails for a fact in a later format.
        Attached::to(call.into()).and(Attached::to(callee.into()))?;
        let arguments: Vec<(Argument<'ir>, WeakValue)> = match Metadata::has_any(callee.into()) {
            true => callee
                .arguments()
                .into_iter()
                .zip(call.arguments().into_iter().map(WeakValue::new))
                .collect(),
            false => Vec::new(),
        };
        let pad = call.successors().get(1).copied();
        for end in [call.block()].into_iter().chain(pad).filter_map(Block::terminator) {
            self.scope.facts().lift_block_facts(end)?;
        }
        let (mut result, mut events) = (std::ptr::null_mut(), Vec::new());
        let body = self.scope.copy_code(caller, callee, || {
            f.note_utility(Level::Cfg);
            let mut failure = String::new();
            // SAFETY: as above. The shim pushes live instructions.
            let body = unsafe {
                Inst::collect(|body| {
                    let (why, erased) = f.unlinking(|kept, out| {
                        pw_call_inline(kept, call.raw(), &mut result, body, out)
                    });
                    (failure, events) = (why.to_text(), erased);
                })
            };
            self.scope.facts().flush()?;
            require!(failure.is_empty(), "cannot inline {callee:?}: {failure}");
            Ok((body, None))
        })?;

        let works = |inst: &&Inst<'ir>| {
            !matches!(inst.opcode(), Opcode::Phi | Opcode::Alloca) && !inst.is_debug_intrinsic()
        };
        // SAFETY: the shim reports a live value or null.
        events.extend(
            unsafe { Value::from_nullable(result) }.map(|it| Event::Forwarded(call.into(), it)),
        );
        let passed =
            arguments.iter().filter_map(|(own, passed)| Some((*own, passed.get(self.module())?)));
        events.extend(passed.map(|(own, passed)| Event::Held(own.into(), passed)));
        let sources: Vec<Value<'ir>> =
            [call.into(), callee.into()].into_iter().filter(|&it| Metadata::has_any(it)).collect();
        for &source in &sources {
            events.extend(body.iter().filter(works).map(|inst| Event::Inlined(source, **inst)));
        }
        if !sources.is_empty() || events.iter().any(|it| matches!(it, Event::Erased(_))) {
            self.scope.report(caller, &events);
        }
        Ok(body.iter().filter(works).filter_map(|inst| inst.as_call()).collect())
    }
}
