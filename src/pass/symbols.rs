//! Changes to a module's symbols that free IR, and so happen outside any scope.

use super::{ModuleCx, module::deleted};
use crate::{
    Error, Result,
    analysis::{PreservedAnalyses, Target, changes::Level},
    error::require,
    fact::holder::{FactKind, attach},
    ffi::*,
    ir::*,
};

impl ModuleCx<'_> {
    fn symbol(&self, id: &SymbolId) -> Result<Symbol<'_>> {
        id.get(self.module()).ok_or_else(deleted)
    }

    /// Prepares a change that frees or rebuilds what mentions `symbol`.
    fn invalidate_users(&self, symbol: Symbol<'_>) -> Result<()> {
        self.run.hand_over()?;
        for user in symbol.using_functions().into_iter().chain(symbol.as_function()) {
            self.run.invalidate(Target::Function(user.raw()), PreservedAnalyses::none(), &[]);
        }
        self.run.changes.borrow_mut().note(Level::Code);
        Ok(())
    }

    /// Deletes a function that nothing else uses, with its cached results.
    pub fn erase_function(&mut self, id: &FunctionId) -> Result<()> {
        self.erase_symbol(id)
    }

    /// Deletes a global variable that nothing uses.
    pub fn erase_global(&mut self, id: &GlobalId) -> Result<()> {
        self.erase_symbol(id)
    }

    /// Deletes a symbol of any kind that nothing else uses.
    pub fn erase_symbol(&mut self, id: &SymbolId) -> Result<()> {
        let symbol = self.symbol(id)?;
        self.invalidate_users(symbol)?;
        // Another module may use it, and so may the code that this pass has put in its place.
        let is_unused = !self.run.has_replaced_symbol.get() && !symbol.is_exported();
        self.run.record(symbol.is_object().then_some(symbol.into()));
        // SAFETY: no handle or borrowed result exists outside a scope, and the shim checks for uses.
        let erased = unsafe {
            if symbol.as_function().is_some() {
                self.run.release(symbol.raw());
            }
            pw_symbol_erase(symbol.raw())
        };
        self.run.verify_records(is_unused);
        match erased {
            true => Ok(()),
            false => {
                Err(Error::Symbol(format!("cannot erase `{}`: it is still in use", id.name())))
            }
        }
    }

    /// Makes a function an external declaration, to which
    /// [`define_function`](crate::ModuleEditor::define_function) can give a new body. It keeps the facts
    /// of itself and of its arguments. Those of its code count as lost.
    #[track_caller]
    pub fn delete_body(&mut self, id: &FunctionId) -> Result<()> {
        let function = id.get(self.module()).ok_or_else(deleted)?;
        require!(!function.is_declaration(), "{function:?} has no body");
        require!(
            function.holders().into_iter().all(Symbol::is_object),
            "an alias or indirect function needs the body of {function:?}"
        );
        self.invalidate_users(*function)?;
        self.note_replaced_symbols();
        let (kinds, mut facts) =
            (FactKind::all(self.module().types()), Metadata::all_attached(function.into()));
        facts.retain(|fact| kinds.iter().any(|kind| kind.number == fact.0));
        self.run.record([function.into()]);
        // SAFETY: no handle or borrowed result exists outside a scope.
        unsafe {
            self.run.release(function.raw());
            pw_function_delete_body(function.raw());
        }
        facts.into_iter().for_each(|(kind, node)| attach(function.into(), kind, Some(node)));
        self.run.verify_records(false);
        Ok(())
    }

    /// Makes every user of `old` use `new`, a function of the same type.
    #[track_caller]
    pub fn replace_function(&mut self, old: &FunctionId, new: &FunctionId) -> Result<()> {
        if old == new || self.symbol(old)?.value_type() != self.symbol(new)?.value_type() {
            return Err(Error::Symbol(format!("`{}` cannot replace `{}`", new.name(), old.name())));
        }
        self.replace_symbol(old, new)
    }

    /// Makes every user of the variable `old` use `new`.
    #[track_caller]
    pub fn replace_global(&mut self, old: &GlobalId, new: &GlobalId) -> Result<()> {
        self.replace_symbol(old, new)
    }

    /// Makes every user of `old` use `new`, whatever their kinds and types. Each call keeps its own
    /// signature, and facts stay on the symbol that has them.
    #[track_caller]
    pub fn replace_symbol(&mut self, old: &SymbolId, new: &SymbolId) -> Result<()> {
        let (old, new) = (self.symbol(old)?, self.symbol(new)?);
        require!(old != new, "cannot replace {old:?} by itself");
        require!(!old.is_reserved() && !new.is_reserved(), "LLVM's own globals have no address");
        old.check_same_kind_of_address(new)?;
        let holders = old.holders();
        require!(
            (new.is_defined_for_linker() && new.linkage() != Linkage::Common)
                || holders.iter().all(|holder| holder.is_object()),
            "{old:?} has an alias, and {new:?} has no definition that an alias could name"
        );
        require!(new.is_object() || !new.leads_to(old), "{new:?} stands for {old:?}");
        require!(
            !old.each_user()
                .filter_map(Value::as_constant)
                .any(|it| it.addressed_block().is_some()),
            "a constant holds the address of a block of {old:?}"
        );
        self.invalidate_users(old)?;
        self.note_replaced_symbols();
        self.run.has_replaced_symbol.set(true);
        // SAFETY: they differ and have one type, and no handle exists outside a scope.
        unsafe { LLVMReplaceAllUsesWith(old.raw(), new.raw()) };
        Ok(())
    }

    /// Has a `void ()` function run before `main`. Lower priorities run first; 65535 is the usual.
    pub fn add_constructor(&mut self, id: &FunctionId, priority: u16) -> Result<()> {
        self.add_to_list(id, PW_LIST_CTORS, priority, None)
    }

    /// Has a `void ()` function run at exit. Lower priorities run last.
    pub fn add_destructor(&mut self, id: &FunctionId, priority: u16) -> Result<()> {
        self.add_to_list(id, PW_LIST_DTORS, priority, None)
    }

    /// As [`add_constructor`](Self::add_constructor), but only if the linker keeps the comdat of `key`.
    /// So a constructor that many modules have runs once.
    pub fn add_keyed_constructor(
        &mut self,
        id: &FunctionId,
        priority: u16,
        key: &SymbolId,
    ) -> Result<()> {
        self.add_to_list(id, PW_LIST_CTORS, priority, Some(key))
    }

    /// The same for a destructor.
    pub fn add_keyed_destructor(
        &mut self,
        id: &FunctionId,
        priority: u16,
        key: &SymbolId,
    ) -> Result<()> {
        self.add_to_list(id, PW_LIST_DTORS, priority, Some(key))
    }

    fn add_to_list(
        &mut self,
        id: &FunctionId,
        list: PwSymbolList,
        priority: u16,
        key: Option<&SymbolId>,
    ) -> Result<()> {
        if self.symbol(id)?.value_type() != self.module().types().void().function(&[]) {
            return Err(Error::Symbol(format!("`{}` is not a `void ()` function", id.name())));
        }
        let key = key.map(|key| self.listable(key)).transpose()?.unwrap_or(std::ptr::null_mut());
        // SAFETY: it is a function, and the key is null or a symbol.
        self.change_list(id, |symbol| unsafe { pw_symbol_list_add(symbol, list, priority, key) })
    }

    /// Stops the optimizer from deleting a symbol that nothing uses, by `llvm.compiler.used`.
    pub fn mark_used(&mut self, id: &SymbolId) -> Result<()> {
        self.mark(id, PW_LIST_COMPILER_USED)
    }

    /// Stops the linker from deleting it too, by `llvm.used`.
    pub fn mark_retained(&mut self, id: &SymbolId) -> Result<()> {
        self.mark(id, PW_LIST_USED)
    }

    /// Takes a symbol off both of those lists.
    pub fn unmark_used(&mut self, id: &SymbolId) -> Result<()> {
        // SAFETY: it is a symbol.
        self.change_list(id, |symbol| unsafe { pw_symbol_unmark_used(symbol) })
    }

    fn mark(&mut self, id: &SymbolId, list: PwSymbolList) -> Result<()> {
        // SAFETY: it is a symbol.
        self.change_list(id, |it| unsafe { pw_symbol_list_add(it, list, 0, std::ptr::null_mut()) })
    }

    /// LLVM frees a list as it changes it, so none of its own globals may be in one.
    fn listable(&self, id: &SymbolId) -> Result<LLVMValueRef> {
        match self.symbol(id)? {
            own if own.is_reserved() => {
                Err(Error::Symbol(format!("`{}` is one of LLVM's own globals", id.name())))
            }
            symbol => Ok(symbol.raw()),
        }
    }

    /// `change` may free the list, to which no handle exists outside a scope.
    fn change_list(&mut self, id: &SymbolId, change: impl FnOnce(LLVMValueRef)) -> Result<()> {
        let symbol = self.listable(id)?;
        self.run.hand_over()?;
        let mut changes = self.run.changes.borrow_mut();
        changes.note(Level::Code);
        changes.unverified_symbols = true;
        change(symbol);
        Ok(())
    }
}
