//! The context of a module pass.

use std::rc::Rc;

use super::host::Host;
use crate::{
    Error, FunctionCx, ModuleEditor, ModuleView, Result,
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

    /// Prepares a change that frees or rebuilds what mentions `symbol`.
    pub(super) fn invalidate_users(
        &mut self,
        symbol: Option<LLVMValueRef>,
    ) -> Result<LLVMValueRef> {
        let symbol = symbol.ok_or_else(deleted)?;
        self.run.hand_over()?;
        // SAFETY: the symbol is this module's, and results are borrowed only inside scopes.
        unsafe {
            let mut users = Symbol::from_raw(symbol).using_functions();
            users.extend(Value::from_raw(symbol).as_function());
            for user in users {
                self.run.invalidate(Target::Function(user.raw()), PreservedAnalyses::none(), &[]);
            }
        }
        self.run.changes.borrow_mut().note(Level::Code);
        Ok(symbol)
    }

    /// Deletes a function that nothing else uses, with its cached results.
    pub fn erase_function(&mut self, id: &FunctionId) -> Result<()> {
        self.erase(id.get(self.module()).map(|function| function.raw()), id.name())
    }

    /// Deletes a global variable that nothing uses.
    pub fn erase_global(&mut self, id: &GlobalId) -> Result<()> {
        self.erase(id.get(self.module()).map(|global| global.raw()), id.name())
    }

    fn erase(&mut self, symbol: Option<LLVMValueRef>, name: String) -> Result<()> {
        let symbol = self.invalidate_users(symbol)?;
        // SAFETY: no handle or borrowed result exists outside a scope, and the shim checks for uses.
        let erased = unsafe {
            let handle = Symbol::from_raw(symbol);
            // Another module may use it, and so may the code that this pass has put in its place.
            let is_unused = !self.run.has_replaced_symbol.get() && !handle.is_exported();
            self.run.record([handle.into()]);
            if handle.as_function().is_some() {
                self.run.release(symbol);
            }
            let erased = pw_symbol_erase(symbol);
            self.run.verify_records(is_unused);
            erased
        };
        if erased {
            Ok(())
        } else {
            Err(Error::Symbol(format!("cannot erase `{name}`: it is still in use")))
        }
    }

    /// Makes every user of `old` use `new`, a function of the same type.
    pub fn replace_function(&mut self, old: &FunctionId, new: &FunctionId) -> Result<()> {
        let resolve = |id: &FunctionId| id.get(self.module()).ok_or_else(deleted);
        let (old, new) = (resolve(old)?, resolve(new)?);
        let has_block_address = old
            .blocks()
            .iter()
            .flat_map(|block| block.users())
            .any(|user| user.as_inst().is_none());
        let alike = (old.value_type(), old.ty()) == (new.value_type(), new.ty());
        if old == new
            || !alike
            || has_block_address
            || old.intrinsic().or(new.intrinsic()).is_some()
        {
            return Err(Error::Symbol(format!("`{}` cannot replace `{}`", new.name(), old.name())));
        }
        let (old, new) = (old.raw(), new.raw());
        self.replace_symbol(old, new)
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

    /// The two must be different symbols of this module that have one type.
    pub(super) fn replace_symbol(&mut self, old: LLVMValueRef, new: LLVMValueRef) -> Result<()> {
        self.invalidate_users(Some(old))?;
        self.note_replaced_symbols();
        self.run.has_replaced_symbol.set(true);
        // SAFETY: they differ and have one type, and no handle exists outside a scope.
        unsafe { LLVMReplaceAllUsesWith(old, new) };
        Ok(())
    }

    /// Has a `void ()` function run before `main`. Lower priorities run first; 65535 is the usual.
    pub fn add_constructor(&mut self, id: &FunctionId, priority: u16) -> Result<()> {
        self.add_to_list(id, PW_LIST_CTORS, priority)
    }

    /// Has a `void ()` function run at exit. Lower priorities run last.
    pub fn add_destructor(&mut self, id: &FunctionId, priority: u16) -> Result<()> {
        self.add_to_list(id, PW_LIST_DTORS, priority)
    }

    fn add_to_list(&mut self, id: &FunctionId, list: PwSymbolList, priority: u16) -> Result<()> {
        let function = id.get(self.module()).ok_or_else(deleted)?;
        if function.value_type() != self.module().types().void().function(&[]) {
            return Err(Error::Symbol(format!(
                "`{}` is not a `void ()` function",
                function.name()
            )));
        }
        self.list(function.raw(), list, priority)
    }

    /// Stops the optimizer from deleting a global that nothing uses.
    pub fn mark_used(&mut self, id: &GlobalId) -> Result<()> {
        let global = id.get(self.module()).ok_or_else(deleted)?;
        // LLVM frees its list of used globals as it adds to it.
        if global.name().starts_with("llvm.") {
            return Err(Error::Symbol(format!("`{}` is one of LLVM's own globals", global.name())));
        }
        self.list(global.raw(), PW_LIST_USED, 0)
    }

    fn list(&mut self, symbol: LLVMValueRef, list: PwSymbolList, priority: u16) -> Result<()> {
        self.run.hand_over()?;
        let mut changes = self.run.changes.borrow_mut();
        changes.note(Level::Code);
        changes.unverified = true;
        // SAFETY: LLVM frees the old list, to which no handle exists outside a scope.
        unsafe { pw_symbol_list_add(symbol, list, priority) };
        Ok(())
    }
}

pub(super) fn deleted() -> Error {
    Error::Symbol("the function or global was deleted, or is in another module".into())
}
