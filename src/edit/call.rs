//! Building a call anew, and edits to its operand bundles, tail kind and calling convention.

use super::{FunctionCx, common::check_convention, renumber::Attached};
use crate::{Result, analysis::changes::Level, error::require, ffi::*, ir::*, keeper::Event};

/// LLVM's accessors rely on the form of the bundles that it knows.
#[track_caller]
fn check_bundle<'ir>(call: Call<'ir>, tag: &str, inputs: &[Value<'ir>]) -> Result<()> {
    let is_pad = |value: &Value<'ir>| {
        value.as_inst().is_some_and(|i| matches!(i.opcode(), Opcode::CatchPad | Opcode::CleanupPad))
    };
    let is_pointer = |value: &Value<'ir>| value.ty().is_pointer();
    let is_number = |value: &Value<'ir>| value.as_int().is_some();
    let fits = match (call.intrinsic(), tag, inputs) {
        (Some("llvm.assume"), "nonnull", [pointer]) => is_pointer(pointer),
        (Some("llvm.assume"), "align" | "dereferenceable", [pointer, bytes]) => {
            is_pointer(pointer) && is_number(bytes) && bytes.ty().int_bits() == Some(64)
        }
        (Some("llvm.assume"), ..) => false,
        (_, "funclet", inputs) => matches!(inputs, [pad] if is_pad(pad)),
        (Some(_), ..) => false,
        (_, "kcfi", inputs) => {
            matches!(inputs, [hash] if is_number(hash) && hash.ty().int_bits() == Some(32))
        }
        (
            _,
            ""
            | "cfguardtarget"
            | "preallocated"
            | "clang.arc.attachedcall"
            | "ptrauth"
            | "convergencectrl"
            | "align"
            | "deactivation-symbol",
            _,
        ) => false,
        _ => {
            inputs.iter().all(|input| input.ty().is_data() && input.kind() != ValueKind::InlineAsm)
        }
    };
    require!(fits, "cannot give this call the bundle \"{tag}\" of {inputs:?}");
    Ok(())
}

#[track_caller]
pub(super) fn check_redirectable(call: Call<'_>) -> Result<()> {
    require!(
        !call.is_must_tail_call()
            && call.opcode() != Opcode::CallBr
            && call.intrinsic().is_none()
            && call.callee().kind() != ValueKind::InlineAsm,
        "`{}` cannot call another function",
        call.to_string().trim()
    );
    Ok(())
}

/// The position of `old` among the origins of new arguments or parameters.
pub(super) fn position(origins: &[i32], old: u32) -> Option<u32> {
    origins.iter().position(|&origin| i64::from(origin) == i64::from(old)).map(|at| at as u32)
}

/// Names each operand by its bundle and its place there, or by its place among those outside bundles.
fn roles(call: Call<'_>) -> Vec<(Option<String>, usize)> {
    let (arguments, bundles) = (call.arguments().len(), call.bundles());
    let inputs = bundles
        .iter()
        .flat_map(|(tag, inputs)| (0..inputs.len()).map(|at| (Some(tag.clone()), at)));
    let mut roles: Vec<(Option<String>, usize)> =
        (0..arguments).map(|at| (None, at)).chain(inputs).collect();
    let rest = call.operand_count() as usize - roles.len();
    roles.extend((arguments..arguments + rest).map(|at| (None, at)));
    roles
}

/// What a call that is built anew has in place of the old one's parts.
pub(super) struct Parts<'ir> {
    pub signature: Type<'ir>,
    pub callee: Value<'ir>,
    pub arguments: Vec<Value<'ir>>,
    /// For each argument, the number of the old one whose attributes and facts it takes, or -1.
    pub origins: Vec<i32>,
    /// Those of an `invoke`.
    pub successors: Vec<Block<'ir>>,
}

impl<'ir> Parts<'ir> {
    pub fn of(call: Call<'ir>) -> Self {
        let arguments = call.arguments();
        Self {
            signature: call.signature(),
            callee: call.callee(),
            origins: (0..arguments.len() as i32).collect(),
            arguments,
            successors: call.successors(),
        }
    }
}

impl<'ir> FunctionCx<'ir> {
    /// Puts an unlinked call in place of a live one, which has no uses unless both have one type. It gets
    /// the facts, and those of each operand to which `moved` gives a number.
    fn exchange_calls(
        &mut self,
        old: Call<'ir>,
        new: Call<'ir>,
        facts: &Attached<'ir>,
        moved: impl Fn(u32) -> Option<u32>,
    ) {
        self.note_local_meaning();
        self.scope.note_new_accesses(self.function());
        self.recheck(|| [*new]);
        let name = old.name_bytes();
        // SAFETY: the old call has no uses when it is unlinked. Callers log any change to the CFG.
        unsafe {
            let (block, location) = (old.block().live_block(), old.raw_location());
            pw_inst_insert(&self.kept(), new.raw(), block, old.raw(), location);
            if old.ty() == new.ty() {
                pw_replace_uses(old.raw(), new.raw());
            }
            facts.renumber_onto(new.into(), moved).renumber_onto(old.into(), Some);
            self.unlink_all(&[*old], vec![Event::Became(old.into(), new.into())]);
            if !new.ty().is_void() {
                LLVMSetValueName2(new.raw(), name.as_ptr().cast(), name.len());
            }
        }
    }

    /// Replaces a `call` or `invoke` by one with these parts, which must suit each other. `facts` are
    /// the old one's. If the result's type changes, the old call must have no uses.
    pub(super) fn rebuild_call(
        &mut self,
        old: Call<'ir>,
        parts: &Parts<'ir>,
        facts: &Attached<'ir>,
    ) -> Call<'ir> {
        let successor =
            |at: usize| parts.successors.get(at).map_or(std::ptr::null_mut(), |it| it.live_block());
        let raw = PwCallParts {
            signature: parts.signature.raw(),
            callee: parts.callee.raw(),
            arguments: PwValues::of(&parts.arguments),
            origins: parts.origins.as_ptr(),
            normal: successor(0),
            unwind: successor(1),
        };
        // SAFETY: the arguments have the signature's types, and each has an origin.
        let new = unsafe { Call::from_raw(pw_call_rebuild(old.raw(), raw)) };
        // The arguments are followed by the inputs of bundles, the successors and the callee.
        let (arguments, callee) = (old.arguments().len() as u32, old.operand_count() - 1);
        let first_successor = callee - old.successors().len() as u32;
        self.exchange_calls(old, new, facts, |index| match index.checked_sub(arguments) {
            None => position(&parts.origins, index),
            Some(_) if index == callee => Some(new.operand_count() - 1),
            Some(_) if index >= first_successor && parts.successors.is_empty() => None,
            Some(beyond) => beyond.checked_add(parts.arguments.len() as u32),
        });
        new
    }

    /// The facts of a call that is about to be rebuilt.
    #[track_caller]
    pub(super) fn facts_of(&self, call: Call<'ir>) -> Result<Attached<'ir>> {
        self.scope.facts().flush()?;
        Attached::to(call.into())
    }

    /// Says whether a `call` may reuse its caller's frame. The verifier checks the rules of `musttail`.
    #[track_caller]
    pub fn set_tail_kind(&mut self, call: Call<'ir>, kind: TailKind) -> Result<()> {
        self.check(call)?;
        require!(call.opcode() == Opcode::Call, "a `{}` cannot be a tail call", call.opcode());
        if kind == TailKind::MustTail {
            self.note(Level::Code);
        }
        // SAFETY: it is a live `call`, and LLVM numbers the kinds alike.
        unsafe { pw_call_set_tail_kind(call.raw(), kind as u32) };
        self.changed(*call);
        Ok(())
    }

    /// Gives a call the operand bundle with this tag, in place of any that it had, or with `None`
    /// removes it. LLVM cannot do that in place, so the result replaces `call`, and takes its facts.
    #[track_caller]
    pub fn set_bundle(
        &mut self,
        call: Call<'ir>,
        tag: &str,
        inputs: Option<&[Value<'ir>]>,
    ) -> Result<Call<'ir>> {
        self.check(call)?;
        for &input in inputs.unwrap_or_default() {
            self.check(input)?;
            require!(input != call.into(), "a call cannot use its own result");
        }
        if let Some(inputs) = inputs {
            check_bundle(call, tag, inputs)?;
        }
        let facts = self.facts_of(call)?;
        let inputs = inputs.map(PwValues::of);
        let inputs = inputs.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
        // SAFETY: the call is live, and the inputs suit the tag.
        let new =
            unsafe { Call::from_raw(pw_call_with_bundle(call.raw(), PwStr::new(tag), inputs)) };
        let before = roles(call);
        self.exchange_calls(call, new, &facts, |index| {
            let (role, operand) = (before.get(index as usize)?, call.operand(index));
            let moved = roles(new).iter().position(|it| it == role)? as u32;
            (new.operand(moved) == operand).then_some(moved)
        });
        Ok(new)
    }

    /// Sets the calling convention of one call, which must come to match its callee's.
    #[track_caller]
    pub fn set_call_convention(
        &mut self,
        call: Call<'ir>,
        convention: CallingConvention,
    ) -> Result<()> {
        self.check(call)?;
        check_convention(convention, call.signature())?;
        require!(
            !call.is_must_tail_call() && call.intrinsic().is_none(),
            "the convention of a `musttail` call or an intrinsic is fixed"
        );
        // SAFETY: it is a live call, and the number is in LLVM's range.
        unsafe { LLVMSetInstructionCallConv(call.raw(), convention.0) };
        self.changed(*call);
        Ok(())
    }
}
