//! The context of a module pass.

use std::rc::Rc;

use super::host::Host;
use crate::{
    Error, FunctionCx, LtoPhase, ModuleEditor, ModuleView, OptLevel, Result,
    analysis::{
        Analysis, Key, OnModule, PreservedAnalyses, Source, Target, changes::Level, scope::Run,
    },
    edit::update_module_result,
    ffi::*,
    ir::*,
};

/// The module, for a module pass.
///
/// Handles on the IR exist only inside [`read`](Self::read), [`edit`](Self::edit) and
/// [`function`](Self::function), each of which has a lifetime of its own. All that can free IR,
/// such as [running a pipeline](Self::run), happens outside those, and takes a [`FunctionId`].
pub struct ModuleCx<'m> {
    pub(super) host: &'m Rc<Host>,
    pub(crate) run: &'m Run<'m>,
}

impl<'m> ModuleCx<'m> {
    pub(crate) fn new(host: &'m Rc<Host>, run: &'m Run<'m>) -> Self {
        run.owns_module.set(true);
        Self { host, run }
    }

    /// The module. Drop this handle before anything is freed.
    pub(crate) fn module(&self) -> Module<'_> {
        // SAFETY: it borrows the context, and freeing needs that mutably.
        unsafe { Module::from_raw(self.run.module) }
    }

    /// The functions that have a body.
    pub fn functions(&self) -> Vec<FunctionId> {
        self.module().definitions().into_iter().map(Function::id).collect()
    }

    /// The function with this name, defined or declared.
    pub fn find_function(&self, name: impl AsRef<[u8]>) -> Option<FunctionId> {
        self.module().function(name).map(Function::id)
    }

    /// As [`View::opt_level`](crate::View::opt_level).
    pub fn opt_level(&self) -> Option<OptLevel> {
        self.run.opt_level()
    }

    /// As [`View::lto_phase`](crate::View::lto_phase).
    pub fn lto_phase(&self) -> Option<LtoPhase> {
        self.run.lto_phase()
    }

    /// Reads the module, its facts and its analyses.
    pub fn read<R>(
        &mut self,
        read: impl FnOnce(&ModuleView<'_>) -> anyhow::Result<R>,
    ) -> anyhow::Result<R> {
        self.edit(|editor| read(editor))
    }

    /// Reads and edits the module. Each edited function is verified at the end.
    pub fn edit<R>(
        &mut self,
        edit: impl FnOnce(&mut ModuleEditor<'_>) -> anyhow::Result<R>,
    ) -> anyhow::Result<R> {
        let target = Target::Module(self.run.module);
        self.run.scope(|scope| edit(&mut ModuleEditor::new(Source { scope, target })))
    }

    /// Reads and edits one function. The results of other functions' analyses stay cached.
    pub fn function<R>(
        &mut self,
        id: &FunctionId,
        edit: impl FnOnce(&mut FunctionCx<'_>) -> anyhow::Result<R>,
    ) -> anyhow::Result<R> {
        self.edit(|editor| editor.function(id.get(editor.module()).ok_or_else(deleted)?, edit))
    }

    /// As [`FunctionCx::update`], for a module analysis.
    pub fn update<A: Analysis<Unit = OnModule>>(&mut self) -> Result<Option<&mut A>> {
        // SAFETY: other results are borrowed only inside scopes, which need the context too.
        unsafe { update_module_result(self.run) }
    }

    /// Declares that this pass leaves a Rust analysis true, of the module or of every function.
    pub fn preserve<A: Analysis>(&mut self) {
        self.run.changes.borrow_mut().declare_preserved(Key::of::<A>());
    }

    /// What this pass would preserve if it ended now. Function analyses count as preserved, since
    /// those of each edited function have been dropped already.
    pub fn preserved(&self) -> PreservedAnalyses {
        let changes = self.run.changes.borrow();
        changes.for_module(changes.total, self.run.analyses, PW_KEY_MODULE_FUNCTION_PROXY)
    }

    /// Preserves at most `limit`, whatever the edits allow.
    pub fn restrict(&mut self, limit: &PreservedAnalyses) {
        self.run.changes.borrow_mut().restrict(limit);
        self.run.urgent.set(true);
    }

    /// From here on, has the keeper carry another frontend's or pass's metadata `!kind` as it
    /// carries labels. LLVM's own kinds are refused: moved to another instruction, they would lie.
    pub fn keep_metadata(&mut self, kind: &str) -> Result<()> {
        let kind = kind.strip_prefix('!').unwrap_or(kind);
        // SAFETY: it only compares the number.
        let is_llvms =
            || unsafe { pw_metadata_kind_is_llvms(self.module().types().metadata_kind(kind)) };
        if kind.is_empty() || kind.starts_with("llvm.") || is_llvms() {
            return Err(Error::Pipeline(format!(
                "cannot keep `!{kind}`: LLVM gives it a meaning of its own"
            )));
        }
        self.run.shared.keeper.keep_kind(kind);
        Ok(())
    }

    /// What has become of each fact, and of each kept `!kind`, where its carrier was deleted.
    pub fn tallies(&self) -> std::collections::BTreeMap<String, crate::Tally> {
        self.run.shared.keeper.tallies(self.module())
    }

    /// Each place where a fact has been lost or turned stale in this compilation so far.
    pub fn losses(&self) -> Vec<crate::Loss> {
        self.run.shared.keeper.losses(self.module())
    }

    /// Drops all cached results of one function, to save memory.
    pub fn release(&mut self, id: &FunctionId) {
        if let Some(function) = id.get(self.module()) {
            // SAFETY: results are borrowed only inside scopes.
            unsafe { self.run.release(function.raw()) };
        }
    }

    /// Writes the cached facts and verifies the edits, before LLVM works on the module.
    pub(super) fn prepare_for_llvm(&self) -> Result<()> {
        self.run.hand_over()?;
        self.run.verify_module().inspect_err(|_| self.run.may_be_invalid.set(true))
    }

    /// Logs that code may now refer to other symbols than before.
    pub(super) fn note_replaced_symbols(&self) {
        let mut changes = self.run.changes.borrow_mut();
        changes.note(Level::Code);
        (changes.unverified, changes.new_accesses) = (true, true);
        self.run.urgent.set(true);
    }
}

pub(super) fn deleted() -> Error {
    Error::Symbol("the function or global was deleted, or is in another module".into())
}
