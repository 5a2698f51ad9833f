//! The context of a function pass, and its edits to instructions.

use super::{
    Edit,
    common::check_has_address,
    reach::{Editor, Reach},
};
use crate::{
    FunctionView, Result, View,
    analysis::{
        Source,
        changes::{Kept, Level},
        extends,
    },
    error::require,
    fact::{PREFIX, holder::attach},
    ffi::*,
    ir::*,
    keeper::Event,
};

/// One function, to read and to edit. It dereferences to [`FunctionView`], and is an [`Edit`].
///
/// An edit that is refused returns an error with the caller's line, and changes nothing. Whatever
/// else is wrong, the verifier finds when the pass ends or asks for an analysis.
pub struct FunctionCx<'ir>(FunctionView<'ir>);

extends!(FunctionCx.0: FunctionView);

impl<'ir> Editor<'ir> for FunctionCx<'ir> {
    #[inline]
    fn view(&self) -> &View<'ir> {
        self
    }

    #[inline]
    fn reach(&self) -> Reach<'ir> {
        Reach::Only(self.function())
    }
}

impl<'ir> Edit<'ir> for FunctionCx<'ir> {}

impl<'ir> FunctionCx<'ir> {
    pub(crate) fn new(source: Source<'ir, 'ir>) -> Self {
        Self(FunctionView::new(source))
    }

    /// Checks that this function may use or change `value`.
    #[inline]
    #[track_caller]
    pub(crate) fn check(&self, value: impl Into<Value<'ir>>) -> Result<()> {
        let value = value.into();
        self.scope.before_edit(self.function(), Level::Code);
        match value.parent_function() {
            Some(owner) => require!(
                owner == self.function(),
                "{value:?} belongs to function `{}`, not to `{}`",
                owner.name(),
                self.name()
            ),
            None => require!(!value.is_erased(), "this instruction or block was erased"),
        }
        check_has_address(value)?;
        Ok(())
    }

    #[inline]
    pub(crate) fn note(&mut self, level: Level) {
        self.scope.note(Some(self.function()), level);
    }

    /// Logs an edit that can make no instruction invalid except those that it passes to `recheck`.
    #[inline]
    pub(super) fn note_local(&mut self, level: Level) {
        self.scope.note_local(Some(self.function()), level);
    }

    /// Has these instructions checked before the next analysis.
    #[inline]
    pub(super) fn recheck<I: IntoIterator<Item = Inst<'ir>>>(&self, insts: impl FnOnce() -> I) {
        self.scope.recheck(self.function(), insts);
    }

    #[inline]
    pub(crate) fn kept(&self) -> PwKept {
        self.scope.kept(self.function())
    }

    /// Logs a change to the CFG for which no analysis can be updated.
    #[track_caller]
    pub(crate) fn change_cfg_freely(&mut self) -> Result<()> {
        require!(
            !self.scope.run.is_in_loop(),
            "a loop pass may change the CFG only by splitting, or by deleting its loop"
        );
        self.scope.changes(self.function()).kept = Kept::default();
        self.note(Level::Cfg);
        Ok(())
    }

    /// Logs a change after which an instruction may access other memory than before.
    pub(crate) fn note_new_meaning(&mut self) {
        self.note(Level::Code);
        self.scope.changes(self.function()).stale_clobbers = true;
    }

    /// Logs the same, for an edit that passes each instruction that it affects to `recheck`.
    pub(super) fn note_local_meaning(&mut self) {
        self.note_local(Level::Code);
        self.scope.changes(self.function()).stale_clobbers = true;
    }

    /// Logs that a live instruction has changed in place, and updates the kept analyses.
    pub(super) fn changed(&mut self, inst: Inst<'ir>) {
        self.note_local_meaning();
        self.recheck(|| [inst]);
        // SAFETY: the instruction is live, and the kept analyses are this function's.
        unsafe { pw_inst_changed(&self.kept(), inst.raw()) };
    }

    /// Erases an instruction that nothing uses. Its handles stay harmless.
    #[track_caller]
    pub fn erase(&mut self, inst: impl Into<Inst<'ir>>) -> Result<()> {
        self.erase_all(&[inst.into()])
    }

    /// Erases instructions that only each other use, such as a dead cycle of phis.
    #[track_caller]
    pub fn erase_all(&mut self, insts: &[Inst<'ir>]) -> Result<()> {
        self.erase_with(insts, Vec::new())
    }

    /// Erases instructions. `events` say what has become of their work.
    #[track_caller]
    pub(super) fn erase_with(
        &mut self,
        insts: &[Inst<'ir>],
        events: Vec<Event<'ir>>,
    ) -> Result<()> {
        self.check_erasable(insts)?;
        for &end in insts.iter().filter(|inst| inst.is_terminator()) {
            self.scope.facts().lift_block_facts(end)?;
            self.change_cfg_freely()?;
        }
        self.unlink_all(insts, events);
        Ok(())
    }

    #[track_caller]
    pub(super) fn check_erasable(&self, insts: &[Inst<'ir>]) -> Result<()> {
        let erased: rustc_hash::FxHashSet<Inst<'ir>> = insts.iter().copied().collect();
        for &inst in insts {
            self.check(inst)?;
            if let Some(slot) = inst.uses().iter().find(|slot| !erased.contains(&slot.inst)) {
                let user = slot.inst.to_string();
                require!(false, "cannot erase {inst:?}: `{}` still uses it", user.trim());
            }
        }
        Ok(())
    }

    /// Unlinks instructions that are erasable, and has the keeper account for their facts.
    pub(super) fn unlink_all(&mut self, insts: &[Inst<'ir>], mut events: Vec<Event<'ir>>) {
        if insts.iter().any(|inst| inst.is_eh_pad()) {
            self.note(Level::Code);
        }
        self.note_local(Level::Code);
        let carriers = insts.iter().filter(|inst| Metadata::has_any(***inst));
        let count = events.len();
        events.extend(carriers.map(|inst| Event::Erased(**inst)));
        if events.len() > count {
            self.scope.report(self.function(), &events);
        }
        // Users are unlinked first, so that debug info can be rewritten in terms of their operands.
        for &inst in insts.iter().rev().filter(|inst| !inst.is_erased()) {
            self.unlink(*inst);
        }
    }

    /// Unlinks a live instruction or an empty block. All of its users must be unlinked with it.
    pub(super) fn unlink(&mut self, value: Value<'ir>) {
        // SAFETY: callers pass only such values; it is freed once, when the scope closes.
        unsafe {
            pw_unlink(&self.kept(), value.raw());
            self.scope.free_later(value);
        }
    }

    #[track_caller]
    pub(super) fn check_replacement(&self, old: Value<'ir>, new: Value<'ir>) -> Result<()> {
        let is_only_called = |value: Value<'ir>| {
            value.kind() == ValueKind::InlineAsm
                || value.as_function().is_some_and(Function::is_intrinsic)
        };
        require!(
            !is_only_called(old) && !is_only_called(new),
            "build a new call to change an intrinsic or inline assembly"
        );
        self.check(old)?;
        self.check(new)?;
        require!(
            old.ty() == new.ty(),
            "cannot put {new:?}, a {}, in place of a {}",
            new.ty(),
            old.ty()
        );
        require!(old.as_block().is_none(), "a block is not data; see `set_successor`");
        // LLVM casts what a token or metadata operand is made from without checking it.
        let maker = |value: Value<'ir>| {
            value.as_inst().map(|inst| (inst.opcode(), inst.as_call().and_then(Call::intrinsic)))
        };
        require!(
            !old.ty().is_token_or_metadata()
                || old == new
                || (maker(old).is_some() && maker(old) == maker(new)),
            "cannot put {new:?} in place of {old:?}: metadata is fixed, and a token must keep its kind"
        );
        Ok(())
    }

    /// Makes all users of an instruction or argument use `new`. Debug info and weak handles follow.
    #[track_caller]
    pub fn replace_uses(
        &mut self,
        old: impl Into<Value<'ir>>,
        new: impl Into<Value<'ir>>,
    ) -> Result<()> {
        let (old, new) = (old.into(), new.into());
        self.check_replacement(old, new)?;
        require!(old.parent_function().is_some(), "{old:?} is shared by the whole module");
        if old != new {
            self.note_local_meaning();
            self.recheck(|| old.each_user().filter_map(Value::as_inst));
            // SAFETY: both are live, differ, and have one type; `old` is no constant.
            unsafe { pw_replace_uses(old.raw(), new.raw()) };
        }
        Ok(())
    }

    /// Checks that `new` can take all uses of `old`, which is then erased.
    #[track_caller]
    pub(super) fn check_successor_value(&self, old: Inst<'ir>, new: Value<'ir>) -> Result<()> {
        self.check_replacement(*old, new)?;
        require!(*old != new, "cannot replace {old:?} by itself");
        // Only a phi may come to use itself.
        let uses_old =
            |new: Inst<'ir>| new.as_phi().is_none() && new.operands().any(|it| it == *old);
        require!(
            !new.as_inst().is_some_and(uses_old),
            "{new:?} uses {old:?}, so cannot replace it"
        );
        Ok(())
    }

    /// Replaces all uses of `old`, and erases it. The replacement takes its labels, as the keeper would
    /// pass them on, and its name unless it has one.
    #[track_caller]
    pub fn replace(&mut self, old: impl Into<Inst<'ir>>, new: impl Into<Value<'ir>>) -> Result<()> {
        let (old, new) = (old.into(), new.into());
        self.check_successor_value(old, new)?;
        if old.is_terminator() {
            self.change_cfg_freely()?;
        }
        let name = old.name_bytes();
        self.scope.facts().flush()?;
        self.replace_uses(old, new)?;
        self.erase_with(&[old], vec![Event::Replaced(*old, new)])?;
        match new.as_inst() {
            Some(replacement) if !name.is_empty() && replacement.name_bytes().is_empty() => {
                self.set_name(replacement, name)
            }
            _ => Ok(()),
        }
    }

    /// Moves an instruction that is not a terminator to just before another.
    #[track_caller]
    pub fn move_before(
        &mut self,
        inst: impl Into<Inst<'ir>>,
        next: impl Into<Inst<'ir>>,
    ) -> Result<()> {
        let (inst, next) = (inst.into(), next.into());
        self.check(inst)?;
        self.check(next)?;
        require!(!inst.is_terminator(), "a terminator cannot be moved");
        if inst != next {
            self.note_local_meaning();
            self.recheck(|| inst.each_user().filter_map(Value::as_inst).chain([inst]));
            // SAFETY: both are live instructions of this function.
            unsafe { pw_inst_move(&self.kept(), inst.raw(), next.raw()) };
        }
        Ok(())
    }

    /// Sets or clears a flag such as `nsw` or `volatile`.
    #[track_caller]
    pub fn set_flag(&mut self, inst: impl Into<Inst<'ir>>, flag: Flag, on: bool) -> Result<()> {
        let inst = inst.into();
        self.check(inst)?;
        // SAFETY: the instruction is live, and the shim checks that it has the flag.
        let done = unsafe { pw_inst_set_flag(inst.raw(), flag as u32, on) };
        let is_fixed = flag == Flag::Tail && inst.opcode() == Opcode::Call;
        require!(done || !is_fixed, "a `musttail` or `notail` call cannot change its flag Tail");
        require!(done, "a `{}` has no flag {flag:?}", inst.opcode());
        self.changed(inst);
        Ok(())
    }

    /// Sets the alignment, in bytes, of an `alloca` or an access.
    #[track_caller]
    pub fn set_alignment(&mut self, inst: impl Into<Inst<'ir>>, bytes: u32) -> Result<()> {
        let inst = inst.into();
        self.check(inst)?;
        require!(inst.alignment().is_some(), "a `{}` has no alignment", inst.opcode());
        require!(bytes.is_power_of_two(), "an alignment is a power of two, not {bytes}");
        self.note_local(Level::Code);
        // SAFETY: both were checked.
        unsafe { LLVMSetAlignment(inst.raw(), bytes) };
        Ok(())
    }

    /// Names an instruction, block or argument. If the name is taken, LLVM adds a suffix.
    #[track_caller]
    pub fn set_name(&mut self, value: impl Into<Value<'ir>>, name: impl AsRef<[u8]>) -> Result<()> {
        let (value, name) = (value.into(), name.as_ref());
        self.check(value)?;
        require!(
            value.parent_function().is_some() && !value.ty().is_void(),
            "{value:?} cannot be named"
        );
        require!(!name.contains(&0), "a name cannot hold a zero byte");
        self.note(Level::Facts);
        // SAFETY: the value can have a name, and handles copy names rather than borrow them.
        unsafe { LLVMSetValueName2(value.raw(), name.as_ptr().cast(), name.len()) };
        Ok(())
    }

    /// Attaches `!kind`, or removes it. LLVM trusts the form of its own kinds, so this can only
    /// remove those, or copy them from an instruction with [`copy_metadata`](Self::copy_metadata).
    #[track_caller]
    pub fn set_metadata(
        &mut self,
        inst: impl Into<Inst<'ir>>,
        kind: &str,
        node: Option<Metadata<'ir>>,
    ) -> Result<()> {
        let number = self.types().metadata_kind(kind);
        require!(node.is_none_or(Metadata::is_node), "an attachment is a node");
        require!(
            // SAFETY: it only compares the number.
            node.is_none() || !unsafe { pw_metadata_kind_is_llvms(number) },
            "`!{kind}` is LLVM's own"
        );
        self.attach(inst.into(), kind, node)
    }

    /// Gives `to` the attachment `!kind` of `from`, which has the same opcode. It may have any for
    /// `!dbg`, `!annotation`, `!nosanitize` and `!pcsections`.
    #[track_caller]
    pub fn copy_metadata(
        &mut self,
        from: impl Into<Inst<'ir>>,
        to: impl Into<Inst<'ir>>,
        kind: &str,
    ) -> Result<()> {
        let (from, to) = (from.into(), to.into());
        self.check(from)?;
        require!(
            ["dbg", "annotation", "nosanitize", "pcsections"].contains(&kind)
                || from.opcode() == to.opcode(),
            "the instructions are of different kinds"
        );
        self.attach(to, kind, from.metadata(kind))
    }

    #[track_caller]
    fn attach(&mut self, inst: Inst<'ir>, kind: &str, node: Option<Metadata<'ir>>) -> Result<()> {
        self.check(inst)?;
        require!(!kind.is_empty(), "a metadata kind needs a name");
        require!(!kind.starts_with(PREFIX), "`!{kind}` is a fact; see `set_fact`");
        let number = self.types().metadata_kind(kind);
        // SAFETY: it only compares the number.
        let is_llvms = unsafe { pw_metadata_kind_is_llvms(number) };
        // Analyses trust that one of LLVM's kinds suits its instruction.
        if node.is_some() && is_llvms && !["dbg", "nosanitize"].contains(&kind) {
            self.note(Level::Code);
        }
        self.note_local(Level::Code);
        self.recheck(|| [inst]);
        self.scope.changes(self.function()).stale_clobbers |= is_llvms;
        attach(*inst, number, node);
        Ok(())
    }
}
