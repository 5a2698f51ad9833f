//! Edits to the paths that exceptions take.

use super::{Edit, FunctionCx, call::Parts, renumber::Attached};
use crate::{
    Error, Result, analysis::changes::Level, error::require, fact::holder::move_loop_attachments,
    ffi::*, ir::*,
};

fn is_invokable(call: Call<'_>) -> bool {
    call.opcode() == Opcode::Call
        && !call.is_must_tail_call()
        && call.intrinsic().is_none_or(|name| matches!(name, "llvm.coro.resume" | "llvm.coro.destroy"))
        // SAFETY: it is a live call.
        && unsafe { pw_call_is_invokable(call.raw()) }
}

fn is_scoped(personality: Value<'_>) -> bool {
    // SAFETY: LLVM answers for any value.
    unsafe { pw_personality_is_scoped(personality.raw()) }
}

pub(super) fn has_funclets(function: Function<'_>) -> bool {
    function.personality().is_some_and(|it| is_scoped(it.into()))
}

/// The `ret` or `resume`, or else the call that nothing but the `ret` may follow.
fn exit_of(block: Block<'_>) -> Option<Inst<'_>> {
    let end =
        block.terminator().filter(|end| matches!(end.opcode(), Opcode::Ret | Opcode::Resume))?;
    let call = block.each_inst_backward().skip(1).find(|inst| inst.opcode() != Opcode::BitCast);
    let ends_function = |call: &Call<'_>| {
        call.is_must_tail_call() || call.intrinsic() == Some("llvm.experimental.deoptimize")
    };
    Some(call.and_then(Inst::as_call).filter(ends_function).map_or(end, Inst::from))
}

impl<'ir> FunctionCx<'ir> {
    /// Names the routine that handles this function's exceptions.
    #[track_caller]
    pub fn set_personality(&mut self, personality: Function<'ir>) -> Result<()> {
        self.check(personality)?;
        self.put_personality(personality.into());
        Ok(())
    }

    fn put_personality(&mut self, personality: Constant<'ir>) {
        self.note(Level::Code);
        // SAFETY: both are this module's.
        unsafe {
            pw_function_set_extra(self.function().raw(), PW_EXTRA_PERSONALITY, personality.raw())
        };
    }

    /// Replaces a `call` by an `invoke` that unwinds to `unwind`, whose phis the pass must complete.
    /// What followed the call goes to a new block. The `invoke` takes the uses and facts.
    #[track_caller]
    pub fn change_to_invoke(&mut self, call: Call<'ir>, unwind: Block<'ir>) -> Result<Call<'ir>> {
        self.refuse_loop_pass()?;
        self.check(call).and(self.check(unwind))?;
        require!(is_invokable(call), "`{}` cannot become an `invoke`", call.to_string().trim());
        let Some(next) = call.next() else {
            return Err(Error::edit("cannot split a block that has no terminator"));
        };
        let facts = self.facts_of(call)?;
        let normal = self.split_with(next, true)?;
        self.change_cfg_freely()?;
        let jump = call.next().expect("the split has added it");
        self.unlink_all(&[jump], Vec::new());
        Ok(self.rebuild_call(
            call,
            &Parts { successors: vec![normal, unwind], ..Parts::of(call) },
            &facts,
        ))
    }

    /// Replaces an `invoke` by a `call` and a jump to its normal destination. The `call` takes the uses
    /// and facts, and its exceptions leave the function.
    #[track_caller]
    pub fn change_to_call(&mut self, invoke: Call<'ir>) -> Result<Call<'ir>> {
        self.refuse_loop_pass()?;
        self.check(invoke)?;
        let (Opcode::Invoke, &[normal, unwind]) = (invoke.opcode(), &invoke.successors()[..])
        else {
            return Err(Error::edit(format!("{invoke:?} is no `invoke`")));
        };
        self.facts_of(invoke)?;
        self.scope.facts().lift_block_facts(*invoke)?;
        let (block, facts) = (invoke.block(), Attached::to(invoke.into())?);
        self.change_cfg_freely()?;
        let call = self.rebuild_call(
            invoke,
            &Parts { successors: Vec::new(), ..Parts::of(invoke) },
            &facts,
        );
        move_loop_attachments(*call, self.at_end(block).jump(normal)?);
        self.resize_phis(unwind, block, usize::from(unwind == normal))?;
        Ok(call)
    }

    /// Erases a `call` or `invoke`, and leaves a jump in place of the latter. `result` takes its uses
    /// and labels, as in [`replace`](Self::replace).
    #[track_caller]
    pub fn erase_call(&mut self, call: Call<'ir>, result: Option<Value<'ir>>) -> Result<()> {
        require!(call.opcode() != Opcode::CallBr, "replace a `callbr` with `replace_terminator`");
        match result {
            Some(result) => self.check_successor_value(*call, result)?,
            None => self.check_erasable(&[*call])?,
        }
        let call = if call.is_terminator() { self.change_to_call(call)? } else { call };
        match result {
            Some(result) => self.replace(call, result),
            None => self.erase(call),
        }
    }

    /// Returns an instruction for each way out of the function, before which to build what must run
    /// then: each `ret` and `resume`, or the `musttail` call before a `ret`. It does the work of LLVM's
    /// `EscapeEnumerator`, and keeps the facts of the calls.
    ///
    /// So that every exception passes one of them, each call that may throw becomes an `invoke` of one
    /// new handler, and each landing pad becomes a `cleanup`. Build your own calls afterwards. Nothing
    /// runs for `longjmp` or `exit`. A function with Windows or WebAssembly funclets is refused.
    #[track_caller]
    pub fn every_exit(&mut self) -> Result<Vec<Inst<'ir>>> {
        self.refuse_loop_pass()?;
        let (function, _harmless) = (self.function(), self.scope.harmless());
        if !function.has_attribute("nounwind") {
            let pads: Vec<Inst<'ir>> =
                self.insts().filter(|it| it.opcode() == Opcode::LandingPad).collect();
            let mut calls: Vec<Call<'ir>> = self.insts().filter_map(Inst::as_call).collect();
            calls.retain(|&call| is_invokable(call) && call.may_throw());
            if !calls.is_empty() || function.personality().is_some() {
                self.require_landing_pads()?;
            }
            // Without this, an exception that no clause catches would pass the function by.
            for &pad in &pads {
                self.note_local(Level::Code);
                // SAFETY: it is a live landing pad.
                unsafe { LLVMSetCleanup(pad.raw(), 1) };
            }
            if !calls.is_empty() {
                let (types, handler) = (self.types(), self.add_block("cleanup")?);
                let ty = pads
                    .first()
                    .map_or(types.structure(&[types.ptr(), types.i32()]), |pad| pad.ty());
                let mut builder = self.at_end(handler);
                let exception = builder.landing_pad(ty, &[], true)?;
                builder.resume(exception)?;
                // From the back, each split moves only the code up to the next call.
                for &call in calls.iter().rev() {
                    self.change_to_invoke(call, handler)?;
                }
            }
        }
        Ok(function.each_block().filter_map(exit_of).collect())
    }

    /// Makes sure that the function has a personality, and one that works with landing pads.
    #[track_caller]
    fn require_landing_pads(&mut self) -> Result<()> {
        let module = self.module();
        // LLVM inlines only between functions of one personality, so the module's is best.
        let known = self
            .function()
            .personality()
            .or_else(|| module.each_function().find_map(Function::personality));
        let personality = match known {
            Some(known) => known,
            None => {
                // SAFETY: the module is alive, and the name is static.
                let name = unsafe { pw_default_personality(module.raw()).to_text() };
                match module.symbol(&name) {
                    Some(symbol) => *symbol,
                    None => self
                        .declare_function(&name, self.types().i32().variadic_function(&[]))?
                        .into(),
                }
            }
        };
        require!(
            !is_scoped(personality.into()),
            "{personality:?} has funclets, and so no handler can see every exception"
        );
        if self.function().personality().is_none() {
            self.put_personality(personality);
        }
        Ok(())
    }
}
