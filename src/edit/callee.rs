//! Sending a call to another callee.

use super::{FunctionCx, builder::check_call, call::Parts, unwind::has_funclets};
use crate::{
    Result, analysis::changes::Level, error::require, fact::holder::attach, ffi::*, ir::*,
};

/// The attributes of a call that only hold the optimizer back, and so suit any callee.
const RESTRAINTS: [&str; 7] =
    ["convergent", "nobuiltin", "noduplicate", "noinline", "nomerge", "returns_twice", "strictfp"];

/// LLVM's kinds of metadata that are about the place of a call, and not about what it calls.
const OF_THE_PLACE: [&str; 6] =
    ["annotation", "heapallocsite", "llvm.loop", "nosanitize", "pcsections", "prof"];

/// The attributes of a function or call that say how a value is passed.
fn passing<'ir>(holder: Value<'ir>, place: AttributePlace) -> Vec<AttributeValue<'ir>> {
    let mut all = AttributeValue::all(holder, place);
    // Elsewhere an alignment is a promise.
    let is_copied = all.iter().any(|it| matches!(&*it.name(), "byval" | "byref"));
    all.retain(|it| it.affects_passing() && (is_copied || it.name() != "align"));
    all
}

impl<'ir> FunctionCx<'ir> {
    /// Leaves a live call only what is true whatever it calls. It passes each value as a callee that is
    /// known takes it, and else as it did to the function `before`.
    fn forget_callee(&mut self, call: Call<'ir>, before: Option<Function<'ir>>) {
        let (callee, types) = (call.called_function(), self.types());
        let fixed = call.signature().parameters().map_or(0, |it| it.0.len() as u32);
        let mut kept: Vec<(AttributePlace, AttributeValue<'ir>)> = Vec::new();
        let whole = AttributePlace::Function;
        for holder in [call.into()].into_iter().chain(before.map(Value::from)) {
            // What the old function declares of itself matters only where the new one is unknown.
            let own = AttributeValue::all(holder, whole)
                .into_iter()
                .filter(|_| holder == call.into() || callee.is_none());
            kept.extend(own.filter(|it| RESTRAINTS.contains(&&*it.name())).map(|it| (whole, it)));
        }
        let arguments = (0..call.arguments().len() as u32).map(AttributePlace::Parameter);
        for place in arguments.chain([AttributePlace::Return]) {
            let is_variadic = matches!(place, AttributePlace::Parameter(index) if index >= fixed);
            let models: [Option<Value<'ir>>; 2] = match callee {
                Some(callee) if !is_variadic => [Some(callee.into()), None],
                Some(_) => [Some(call.into()), None],
                None => [Some(call.into()), before.map(Value::from)],
            };
            kept.extend(
                models
                    .into_iter()
                    .flatten()
                    .flat_map(|it| passing(it, place))
                    .map(|it| (place, it)),
            );
        }
        // SAFETY: the call is live, and each attribute comes from a place of the same type.
        unsafe {
            pw_call_clear_attributes(call.raw());
            kept.into_iter().for_each(|(place, it)| {
                LLVMAddCallSiteAttribute(call.raw(), place.index(), it.raw())
            });
        }
        for (kind, _) in Metadata::all_attached(call.into()) {
            // SAFETY: it only compares the number.
            if unsafe { pw_metadata_kind_is_llvms(kind) }
                && !OF_THE_PLACE.iter().any(|name| types.metadata_kind(name) == kind)
            {
                attach(call.into(), kind, None);
            }
        }
        // `tail` promises that the callee sees no local variable, which the new one may.
        if call.tail_kind() == TailKind::Tail {
            // SAFETY: only a live `call` has that kind.
            unsafe { pw_call_set_tail_kind(call.raw(), TailKind::None as u32) };
        }
        self.changed(*call);
        self.scope.note_new_accesses(self.function());
    }

    /// Has a `call` or `invoke` go to another function or pointer, with the same signature. If that is a
    /// function, the call takes its calling convention and passes values as it takes them.
    ///
    /// The call loses the attributes and metadata that described the old callee, such as `nounwind`,
    /// `nonnull` and `!range`.
    #[track_caller]
    pub fn set_callee(&mut self, call: Call<'ir>, callee: impl Into<Value<'ir>>) -> Result<()> {
        let callee = callee.into();
        self.check(call)?;
        if let Some(function) = callee.as_function() {
            let (own, wanted) = (function.value_type(), call.signature());
            require!(
                own == wanted,
                "{function:?} has the type {own}, not {wanted}; see `replace_call`"
            );
            require!(
                !call.is_must_tail_call()
                    || function.calling_convention() == call.calling_convention(),
                "the convention of a `musttail` call is fixed"
            );
        }
        let old = call.callee();
        self.set_operand(call.slot(call.operand_count() - 1), callee)?;
        if let Some(function) = callee.as_function() {
            // SAFETY: it is a live call.
            unsafe { LLVMSetInstructionCallConv(call.raw(), function.calling_convention().0) };
        }
        if old != callee {
            self.forget_callee(
                call,
                old.as_function().filter(|old| old.value_type() == call.signature()),
            );
        }
        Ok(())
    }

    /// Replaces a `call` by a `call`, or an `invoke` by an `invoke`, of another function with other
    /// arguments. The new one takes the uses, name, bundles and facts, also those of the arguments that
    /// it still has. It may have another type only if the old one has no uses. Its attributes are as after
    /// [`set_callee`](Self::set_callee).
    #[track_caller]
    pub fn replace_call(
        &mut self,
        call: Call<'ir>,
        callee: Function<'ir>,
        arguments: &[Value<'ir>],
    ) -> Result<Call<'ir>> {
        self.check(call)?;
        self.check(callee)?;
        require!(
            !call.is_must_tail_call()
                && call.opcode() != Opcode::CallBr
                && !call.is_debug_intrinsic(),
            "a `musttail` call, a `callbr` or a debug intrinsic cannot be replaced"
        );
        for &argument in arguments {
            self.check(argument)?;
            require!(argument != call.into(), "a call cannot use its own result");
        }
        check_call(callee.value_type(), callee.into(), arguments)?;
        if callee.return_type() != call.ty() {
            self.check_erasable(&[*call])?;
        }
        require!(
            call.intrinsic().is_none() || call.bundles().is_empty(),
            "the bundles of {call:?} suit no other callee"
        );
        require!(
            call.intrinsic().is_none() || callee.is_intrinsic() || !has_funclets(self.function()),
            "in a function with funclets, a call needs a bundle that {call:?} lacks"
        );
        let mut old: Vec<Option<Value<'ir>>> = call.arguments().into_iter().map(Some).collect();
        let origin = |(&argument, index): (&Value<'ir>, usize)| {
            let mut candidates = std::iter::once(index).chain(0..old.len());
            let found = candidates.find(|&at| old.get(at) == Some(&Some(argument)));
            found.inspect(|&at| old[at] = None).map_or(-1, |at| at as i32)
        };
        let parts = Parts {
            signature: callee.value_type(),
            callee: callee.into(),
            origins: arguments.iter().zip(0..).map(origin).collect(),
            arguments: arguments.to_vec(),
            successors: call.successors(),
        };
        let facts = self.facts_of(call)?;
        if call.intrinsic().is_some() || call.inline_asm().is_some() {
            self.note(Level::Code);
        }
        let new = self.rebuild_call(call, &parts, &facts);
        self.forget_callee(new, None);
        Ok(new)
    }
}
