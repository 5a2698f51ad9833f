//! Edits to a module's symbols, and the way into each function's body.

use inkwell::llvm_sys::comdat::LLVMSetComdat;

use super::{
    Edit, FunctionCx,
    common::{check_convention, check_has_address, check_symbol_name},
    reach::{Editor, Reach},
};
use crate::{
    Error, ModuleView, Result, View,
    analysis::{Source, Target, changes::Level, extends},
    error::require,
    ffi::*,
    ir::*,
};

/// A whole module, to read and to edit, inside [`ModuleCx::edit`](crate::ModuleCx::edit). It
/// dereferences to [`ModuleView`], and is an [`Edit`].
pub struct ModuleEditor<'ir>(ModuleView<'ir>);

extends!(ModuleEditor.0: ModuleView);

impl<'ir> Editor<'ir> for ModuleEditor<'ir> {
    #[inline]
    fn view(&self) -> &View<'ir> {
        self
    }

    #[inline]
    fn reach(&self) -> Reach<'ir> {
        Reach::All
    }
}

impl<'ir> Edit<'ir> for ModuleEditor<'ir> {}

impl<'ir> ModuleEditor<'ir> {
    pub(crate) fn new(source: Source<'ir, 'ir>) -> Self {
        Self(ModuleView::new(source))
    }

    /// Edits one function's body. The results of other functions' analyses stay cached.
    pub fn function<R>(
        &mut self,
        function: Function<'ir>,
        edit: impl FnOnce(&mut FunctionCx<'ir>) -> anyhow::Result<R>,
    ) -> anyhow::Result<R> {
        if function.is_declaration() {
            return Err(Error::Symbol(format!("function `{}` has no body", function.name())).into());
        }
        let source = Source { scope: self.scope, target: Target::Function(function.raw()) };
        let result = edit(&mut FunctionCx::new(source))?;
        // This keeps the cache of facts as small as one function.
        self.scope.facts().flush()?;
        Ok(result)
    }

    /// Gives a body to the function with this name and type, declaring it first if need be. The
    /// body is one empty block, which the pass must fill.
    #[track_caller]
    pub fn define_function(
        &mut self,
        name: &str,
        signature: Type<'ir>,
        linkage: Linkage,
    ) -> Result<Function<'ir>> {
        let function = self.declare_function(name, signature)?;
        require!(function.is_declaration(), "function `{name}` already has a body");
        FunctionCx::new(Source { scope: self.scope, target: Target::Function(function.raw()) })
            .add_block("entry")?;
        self.set_linkage(function, linkage);
        Ok(function)
    }

    /// Logs a change that every function which mentions `symbol` may depend on.
    pub(super) fn note_symbol(&mut self, symbol: Symbol<'ir>) {
        self.scope.note(symbol.as_function(), Level::Code);
        self.scope.run.changes.borrow_mut().unverified_symbols = true;
        for user in symbol.using_functions() {
            self.scope.note_user(user);
            self.scope.note_new_accesses(user);
        }
    }

    /// As [`note_symbol`](Self::note_symbol), for a change that may make the symbol or its users
    /// invalid, so that none of LLVM's passes may run before the verifier has.
    pub(super) fn note_unchecked_symbol(&mut self, symbol: Symbol<'ir>) {
        self.note_symbol(symbol);
        self.scope.run.changes.borrow_mut().unverified = true;
        for user in symbol.using_functions() {
            self.scope.note(Some(user), Level::Code);
        }
    }

    /// Logs a change to one property, unless `old` is `new`. Says whether it did.
    pub(super) fn note_property<T: PartialEq>(
        &mut self,
        symbol: Symbol<'ir>,
        old: T,
        new: T,
    ) -> bool {
        let differs = old != new;
        if differs {
            self.note_symbol(symbol);
        }
        differs
    }

    /// Changes how the linker sees a symbol.
    ///
    /// The symbol stays `dso_local` only if its new linkage or its visibility implies that. It leaves
    /// its comdat if the linker can no longer choose among several definitions of it.
    pub fn set_linkage(&mut self, symbol: impl Into<Symbol<'ir>>, linkage: Linkage) {
        let symbol = symbol.into();
        use Linkage::*;
        if symbol.linkage() == linkage {
            return;
        }
        // The verifier asks more of the calls of a function that is no longer interposable.
        let suits = !symbol.is_declaration()
            && !symbol.is_interposable()
            && matches!(linkage, External | Internal | Private | LinkOnceOdr | WeakOdr);
        if suits {
            self.note_symbol(symbol)
        } else {
            self.note_unchecked_symbol(symbol)
        }
        change_linkage(symbol, linkage);
    }

    /// Renames a symbol. If the name is taken, LLVM adds a suffix.
    #[track_caller]
    pub fn rename(&mut self, symbol: impl Into<Symbol<'ir>>, name: &str) -> Result<()> {
        let symbol = symbol.into();
        check_symbol_name(name).and(check_symbol_name(&symbol.name()))?;
        self.note_symbol(symbol);
        // SAFETY: neither name is one of LLVM's.
        unsafe { LLVMSetValueName2(symbol.raw(), name.as_ptr().cast(), name.len()) };
        Ok(())
    }

    /// Changes what a global holds at the start.
    #[track_caller]
    pub fn set_initializer(&mut self, global: Global<'ir>, value: Constant<'ir>) -> Result<()> {
        check_symbol_name(&global.name())?;
        let ty = global.value_type();
        require!(value.ty() == ty, "`{}` holds a {ty}, not a {}", global.name(), value.ty());
        check_has_address(*value)?;
        if global.initializer() != Some(value) {
            // A `common` variable must be zero, and an `extern_weak` or imported one has no value.
            match global.is_declaration() || global.linkage() == Linkage::Common {
                true => self.note_unchecked_symbol(global.into()),
                false => self.note_symbol(global.into()),
            }
            // SAFETY: the types agree.
            unsafe { LLVMSetInitializer(global.raw(), value.raw()) };
        }
        Ok(())
    }

    /// Names the routine that handles a function's exceptions.
    pub fn set_personality(&mut self, function: Function<'ir>, personality: Function<'ir>) {
        self.set_extra(function, PW_EXTRA_PERSONALITY, Some(personality.into()));
    }

    /// Sets or removes the bytes that a function starts with. They run, so they must be machine code.
    pub fn set_prologue_data(&mut self, function: Function<'ir>, data: Option<Constant<'ir>>) {
        self.set_extra(function, PW_EXTRA_PROLOGUE, data);
    }

    /// Sets or removes the bytes just before a function's address.
    pub fn set_prefix_data(&mut self, function: Function<'ir>, data: Option<Constant<'ir>>) {
        self.set_extra(function, PW_EXTRA_PREFIX, data);
    }

    #[track_caller]
    fn set_extra(&mut self, function: Function<'ir>, which: PwExtra, data: Option<Constant<'ir>>) {
        let has_size = |data: Constant<'ir>| self.module().size_of(data.ty()).is_some();
        assert!(data.is_none_or(has_size), "a function cannot hold {data:?}, which has no size");
        self.scope.note(Some(function), Level::Code);
        // Only the verifier of the whole module sees that an intrinsic is misused.
        self.scope.run.changes.borrow_mut().unverified |= data.is_some_and(|it| it.is_reserved());
        let data = data.map_or(std::ptr::null_mut(), |data| data.raw());
        // SAFETY: it is a function, and the data is null or a constant.
        unsafe { pw_function_set_extra(function.raw(), which, data) };
    }

    /// Gives a function the calling convention, attributes, section, visibility and the like of
    /// another, as a wrapper needs them. Its linkage and comdat stay. A parameter or the result gets
    /// attributes only where both have one type.
    #[track_caller]
    pub fn copy_properties(&mut self, from: Function<'ir>, to: Function<'ir>) -> Result<()> {
        check_has_address(from.into()).and(check_has_address(to.into()))?;
        require!(!to.is_declaration(), "function `{}` has no body", to.name());
        check_convention(from.calling_convention(), to.value_type())?;
        self.note_unchecked_symbol(*to);
        // SAFETY: both are functions, and neither is an intrinsic.
        unsafe { pw_function_copy_properties(from.raw(), to.raw()) };
        Ok(())
    }

    /// Moves these functions to the end of the module, in this order.
    pub fn move_functions_to_end(&mut self, functions: &[Function<'ir>]) {
        self.scope.note(None, Level::Code);
        // SAFETY: each is a function of this module.
        functions.iter().for_each(|function| unsafe { pw_function_move_to_end(function.raw()) });
    }

    /// Replaces the module-level inline assembly. Only the code generator checks it.
    pub fn set_assembly(&mut self, text: impl AsRef<[u8]>) {
        self.scope.note(None, Level::Code);
        let PwStr { data, size } = PwStr::new(&text);
        // SAFETY: LLVM copies the text.
        unsafe { LLVMSetModuleInlineAsm2(self.module().raw(), data, size) };
    }

    /// Takes the claims that a frontend wrote without a fingerprint to be true of the code as it
    /// now is. `docs/fact-format.md` shows their form.
    pub fn seal_claims(&mut self) -> Result<()> {
        self.scope.release_all_loops();
        for carrier in self.scope.facts().seal(self.module())? {
            self.scope.note(carrier.function(), Level::Facts);
        }
        Ok(())
    }

    /// Removes, from all carriers, the facts whose names `chosen` picks.
    pub fn strip_facts(&mut self, chosen: impl Fn(&str) -> bool) -> Result<()> {
        self.scope.release_all_loops();
        for carrier in self.scope.facts().strip(self.module(), &chosen)? {
            self.scope.note(carrier.function(), Level::Facts);
        }
        Ok(())
    }
}

/// The caller must have logged the change, so that the verifier checks that the linkage suits.
pub(super) fn change_linkage(symbol: Symbol<'_>, linkage: Linkage) {
    if symbol.linkage() == linkage {
        return;
    }
    // SAFETY: it is a symbol, and only functions and variables are asked to leave a comdat.
    unsafe {
        LLVMSetLinkage(symbol.raw(), linkage.to_llvm());
        pw_symbol_clear_dso_local(symbol.raw());
        // The linker would drop a local symbol with its comdat, though this module still uses it.
        if symbol.is_object() && (linkage.is_local() || linkage == Linkage::AvailableExternally) {
            LLVMSetComdat(symbol.raw(), std::ptr::null_mut());
        }
    }
}
