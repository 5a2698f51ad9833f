//! What the edits that run one of LLVM's utilities have in common.

use rustc_hash::FxHashSet;

use super::{FunctionCx, ModuleEditor};
use crate::{
    Result,
    analysis::{
        Source, Target,
        changes::{Kept, Level},
    },
    error::require,
    ffi::{self, *},
    ir::*,
    keeper::Event,
};

/// The handles that are a pointer to an `llvm::Value`, and nothing else.
pub(super) trait Transparent {}

impl Transparent for Value<'_> {}
impl Transparent for Block<'_> {}
impl Transparent for Alloca<'_> {}

impl PwValues {
    /// Borrows the list for one call into the shim.
    pub(super) fn of<T: Transparent>(values: &[T]) -> Self {
        Self { data: values.as_ptr().cast(), size: values.len() }
    }
}

/// Whether a `blockaddress` names the block.
pub(super) fn has_address_taken(block: Block<'_>) -> bool {
    block.each_user().any(|user| user.as_inst().is_none())
}

/// The block in which an operand is read. For a phi, that is the one that the value comes from.
pub(super) fn block_of_use(slot: Operand<'_>) -> Block<'_> {
    if slot.inst.as_phi().is_none() {
        return slot.inst.block();
    }
    // SAFETY: callers pass operands that exist, and a phi has a block for each.
    unsafe { Block::from_block(LLVMGetIncomingBlock(slot.inst.live(), slot.index)) }
}

impl<'ir> ModuleEditor<'ir> {
    /// The context of a function that has a body.
    pub(super) fn body(&mut self, function: Function<'ir>) -> FunctionCx<'ir> {
        FunctionCx::new(Source { scope: self.scope, target: Target::Function(function.raw()) })
    }
}

impl<'ir> FunctionCx<'ir> {
    /// Checks that the blocks are this function's, and that there are some and none repeats.
    #[track_caller]
    pub(super) fn block_set(&self, blocks: &[Block<'ir>]) -> Result<FxHashSet<Block<'ir>>> {
        let mut set: FxHashSet<Block<'ir>> = FxHashSet::default();
        for &block in blocks {
            self.check(block)?;
            require!(set.insert(block), "{block:?} is listed twice");
        }
        require!(!set.is_empty(), "this needs at least one block");
        Ok(set)
    }

    #[track_caller]
    pub(super) fn refuse_loop_pass(&self) -> Result<()> {
        require!(
            !self.scope.run.is_in_loop(),
            "a loop pass cannot do this, since it must keep LLVM's analyses up to date"
        );
        Ok(())
    }

    /// Makes sure that the function is valid and that its facts are in the IR. After a utility
    /// that keeps the function valid, this need not verify it again.
    #[track_caller]
    pub(super) fn prepare_utility(&mut self) -> Result<()> {
        self.refuse_loop_pass()?;
        self.scope.check_edits(self.function())?;
        self.scope.facts().flush()
    }

    /// Logs an edit that keeps the function as valid as it was, and updates no analysis.
    pub(super) fn note_utility(&mut self, level: Level) {
        self.scope.changes(self.function()).kept = Kept::default();
        self.note_local(level);
        self.scope.note_new_accesses(self.function());
    }

    /// Runs a shim function, and takes the instructions that it has unlinked. The keeper must hear of
    /// those that this returns.
    ///
    /// # Safety
    /// It must push each of those once, and leave them without uses.
    pub(super) unsafe fn unlinking<R>(
        &self,
        run: impl FnOnce(&PwKept, PwListSink) -> R,
    ) -> (R, Vec<Event<'ir>>) {
        let (mut result, mut events): (Option<R>, Vec<Event<'ir>>) = (None, Vec::new());
        for raw in ffi::list(|unlinked| result = Some(run(&self.kept(), unlinked))) {
            // SAFETY: the caller promises this.
            let inst = unsafe {
                self.scope.free_later(Value::from_raw(raw));
                Value::from_raw(raw)
            };
            events.extend(Metadata::has_any(inst).then_some(Event::Erased(inst)));
        }
        (result.expect("the closure has run"), events)
    }

    /// Erases the lifetime markers of an `alloca`, which must name it directly.
    #[track_caller]
    pub(super) fn drop_lifetime_markers(&mut self, inst: Inst<'ir>) -> Result<()> {
        if inst.as_alloca().is_none() {
            return Ok(());
        }
        let is_marker = |user: &Inst<'ir>| {
            let name = user.as_call().and_then(Call::intrinsic);
            !user.is_terminator() && name.is_some_and(|name| name.starts_with("llvm.lifetime."))
        };
        let markers: Vec<Inst<'ir>> =
            inst.each_user().filter_map(Value::as_inst).filter(is_marker).collect();
        self.erase_all(&markers)
    }
}
