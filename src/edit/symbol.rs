//! Changes what the linker and the loader know of a symbol, and makes aliases and block addresses.

use std::ffi::CString;

use inkwell::llvm_sys::comdat::{LLVMGetOrInsertComdat, LLVMSetComdat, LLVMSetComdatSelectionKind};

use super::{FunctionCx, ModuleEditor, common::check_symbol_name};
use crate::{
    Error, Result, analysis::changes::Level, error::require, fact::holder::attach, ffi::*, ir::*,
};

#[track_caller]
fn check_is_users(symbol: Symbol<'_>) -> Result<()> {
    require!(!symbol.is_reserved(), "{symbol:?} is LLVM's own");
    Ok(())
}

#[track_caller]
fn check_is_object(symbol: Symbol<'_>) -> Result<()> {
    require!(symbol.is_object(), "{symbol:?} is neither a function nor a variable");
    check_is_users(symbol)
}

#[track_caller]
fn terminated(name: &str) -> Result<CString> {
    let Ok(name) = CString::new(name) else {
        return Err(Error::edit("a name cannot hold a zero byte"));
    };
    Ok(name)
}

#[track_caller]
fn check_aliasee(target: Symbol<'_>) -> Result<()> {
    check_is_object(target)?;
    require!(
        target.is_defined_for_linker()
            && !matches!(target.linkage(), Linkage::Common | Linkage::Appending),
        "{target:?} has no definition that an alias could name"
    );
    Ok(())
}

/// Whether the target's object format has such comdats. Code generation aborts on any other.
fn has_comdats(triple: &str, kind: ComdatKind) -> bool {
    let names = |words: &[&str]| words.iter().any(|word| triple.contains(word));
    match kind {
        _ if names(&["apple", "darwin", "macho", "aix"]) => false,
        ComdatKind::Any => true,
        ComdatKind::NoDeduplicate => !names(&["wasm"]),
        _ => names(&["windows"]),
    }
}

impl<'ir> ModuleEditor<'ir> {
    /// Gives each thread its own copy of a variable, or has all share one.
    ///
    /// Whether it is thread-local can change only while no constant or alias holds its address, and
    /// `llvm.threadlocal.address` does not ask for it.
    #[track_caller]
    pub fn set_thread_local(&mut self, global: Global<'ir>, mode: ThreadLocalMode) -> Result<()> {
        check_is_users(global.into())?;
        if global.is_thread_local() != (mode != ThreadLocalMode::No) {
            let asks = |user: Value<'ir>| {
                let intrinsic = user.as_inst().and_then(Inst::as_call).and_then(Call::intrinsic);
                intrinsic == Some("llvm.threadlocal.address")
            };
            require!(
                !global.each_user().any(asks) && global.holders().is_empty(),
                "the uses of {global:?} depend on whether it is thread-local"
            );
        }
        if self.note_property(global.into(), global.thread_local_mode(), mode) {
            // SAFETY: it is a global variable.
            unsafe { LLVMSetThreadLocalMode(global.raw(), mode.to_llvm()) };
        }
        Ok(())
    }

    /// Says whether the program never writes a variable.
    #[track_caller]
    pub fn set_constant(&mut self, global: Global<'ir>, on: bool) -> Result<()> {
        check_is_users(global.into())?;
        require!(!on || global.linkage() != Linkage::Common, "a `common` variable is not constant");
        if self.note_property(global.into(), global.is_constant(), on) {
            // SAFETY: it is a global variable.
            unsafe { LLVMSetGlobalConstant(global.raw(), on.into()) };
        }
        Ok(())
    }

    /// Puts a function or variable in a section, or with `None` in the usual one.
    #[track_caller]
    pub fn set_section(
        &mut self,
        symbol: impl Into<Symbol<'ir>>,
        name: Option<&str>,
    ) -> Result<()> {
        let (symbol, text) = (symbol.into(), terminated(name.unwrap_or_default())?);
        check_is_object(symbol)?;
        if self.note_property(symbol, symbol.section().as_deref(), name) {
            // SAFETY: it is an object, and LLVM copies the name.
            unsafe { LLVMSetSection(symbol.raw(), text.as_ptr()) };
        }
        Ok(())
    }

    /// Puts a defined function or variable in a comdat, or with `None` takes it out. The kind
    /// applies to all members of that comdat.
    #[track_caller]
    pub fn set_comdat(
        &mut self,
        symbol: impl Into<Symbol<'ir>>,
        comdat: Option<(&str, ComdatKind)>,
    ) -> Result<()> {
        let (symbol, module) = (symbol.into(), self.module());
        check_is_object(symbol)?;
        let mut group = std::ptr::null_mut();
        if let Some((name, kind)) = comdat {
            let triple = module.triple();
            require!(has_comdats(&triple, kind), "`{triple}` has no comdats of the kind {kind:?}");
            require!(!name.is_empty(), "a comdat needs a name");
            require!(
                symbol.is_defined_for_linker() && symbol.linkage() != Linkage::Common,
                "{symbol:?} has no definition that a comdat could hold"
            );
            let is_key = |key: Symbol<'ir>| key.linkage() != Linkage::Private;
            require!(
                !triple.contains("windows") || module.symbol(name).is_some_and(is_key),
                "on Windows, a comdat has the name of a symbol that is not private"
            );
            let name = terminated(name)?;
            // SAFETY: LLVM copies the name, and the module owns the comdat.
            unsafe {
                group = LLVMGetOrInsertComdat(module.raw(), name.as_ptr());
                LLVMSetComdatSelectionKind(group, kind.to_llvm());
            }
        }
        self.note_symbol(symbol);
        // SAFETY: it is an object, and the comdat is null or its module's.
        unsafe { LLVMSetComdat(symbol.raw(), group) };
        Ok(())
    }

    /// Sets the alignment, in bytes, of a function or variable. Accesses keep the alignment that
    /// they state, so lower it only if none relies on more.
    #[track_caller]
    pub fn set_alignment(&mut self, symbol: impl Into<Symbol<'ir>>, bytes: u32) -> Result<()> {
        let symbol = symbol.into();
        check_is_object(symbol)?;
        require!(bytes.is_power_of_two(), "an alignment is a power of two, not {bytes}");
        if self.note_property(symbol, symbol.alignment(), Some(bytes)) {
            // SAFETY: both were checked.
            unsafe { LLVMSetAlignment(symbol.raw(), bytes) };
        }
        Ok(())
    }

    /// Says whether other shared objects see a symbol. It stays `dso_local` only if its linkage or
    /// its new visibility implies that.
    #[track_caller]
    pub fn set_visibility(
        &mut self,
        symbol: impl Into<Symbol<'ir>>,
        visibility: Visibility,
    ) -> Result<()> {
        let symbol = symbol.into();
        check_is_users(symbol)?;
        if symbol.visibility() != visibility {
            require!(
                !symbol.linkage().is_local() && symbol.dll_storage() == DllStorage::No,
                "{symbol:?} is local, `dllimport` or `dllexport`, so its visibility is fixed"
            );
            self.note_symbol(symbol);
            // SAFETY: it is a symbol that is not local.
            unsafe {
                LLVMSetVisibility(symbol.raw(), visibility.to_llvm());
                pw_symbol_clear_dso_local(symbol.raw());
            }
        }
        Ok(())
    }

    /// Says whether a symbol is sure to be defined in the same program or shared object.
    #[track_caller]
    pub fn set_dso_local(&mut self, symbol: impl Into<Symbol<'ir>>, on: bool) -> Result<()> {
        let symbol = symbol.into();
        check_is_users(symbol)?;
        let is_implied = symbol.linkage().is_local()
            || (symbol.visibility() != Visibility::Default
                && symbol.linkage() != Linkage::ExternalWeak);
        require!(on || !is_implied, "the linkage or visibility of {symbol:?} implies `dso_local`");
        require!(
            !on || symbol.dll_storage() != DllStorage::Import,
            "{symbol:?} is `dllimport`, so it cannot be `dso_local`"
        );
        if self.note_property(symbol, symbol.is_dso_local(), on) {
            // SAFETY: it is a symbol.
            unsafe { pw_symbol_set_dso_local(symbol.raw(), on) };
        }
        Ok(())
    }

    /// Says how a symbol crosses between DLLs.
    #[track_caller]
    pub fn set_dll_storage(
        &mut self,
        symbol: impl Into<Symbol<'ir>>,
        storage: DllStorage,
    ) -> Result<()> {
        let symbol = symbol.into();
        check_is_users(symbol)?;
        let is_visible = !symbol.linkage().is_local() && symbol.visibility() == Visibility::Default;
        let is_foreign = !symbol.is_defined_for_linker() && !symbol.is_dso_local();
        require!(
            storage == DllStorage::No
                || (is_visible && (storage == DllStorage::Export || is_foreign)),
            "the linkage, visibility or definition of {symbol:?} rules out {storage:?}"
        );
        if self.note_property(symbol, symbol.dll_storage(), storage) {
            // SAFETY: it is a symbol that may have this storage class.
            unsafe { LLVMSetDLLStorageClass(symbol.raw(), storage.to_llvm()) };
        }
        Ok(())
    }

    /// Says where a symbol's address has no meaning.
    #[track_caller]
    pub fn set_unnamed_address(
        &mut self,
        symbol: impl Into<Symbol<'ir>>,
        unnamed: UnnamedAddress,
    ) -> Result<()> {
        let symbol = symbol.into();
        check_is_users(symbol)?;
        if self.note_property(symbol, symbol.unnamed_address(), unnamed) {
            // SAFETY: it is a symbol.
            unsafe { LLVMSetUnnamedAddress(symbol.raw(), unnamed.to_llvm()) };
        }
        Ok(())
    }

    /// Another name for a function or variable that this module defines. If the name is taken,
    /// LLVM adds a suffix.
    #[track_caller]
    pub fn add_alias(
        &mut self,
        name: &str,
        target: impl Into<Symbol<'ir>>,
        linkage: Linkage,
    ) -> Result<Alias<'ir>> {
        use Linkage::*;
        let target = target.into();
        check_symbol_name(name)?;
        check_aliasee(target)?;
        require!(
            !matches!(linkage, AvailableExternally | Appending | ExternalWeak | Common),
            "an alias cannot have the linkage {linkage:?}"
        );
        self.note_symbol(target);
        // SAFETY: the target is a defined object of this module, and the name is not one of LLVM's.
        unsafe {
            let (ty, space) = (target.value_type(), LLVMGetPointerAddressSpace(target.ty().raw()));
            let raw =
                LLVMAddAlias2(self.module().raw(), ty.raw(), space, target.raw(), c"".as_ptr());
            LLVMSetValueName2(raw, name.as_ptr().cast(), name.len());
            LLVMSetLinkage(raw, linkage.to_llvm());
            pw_symbol_copy_thread_local(target.raw(), raw);
            Ok(Alias::from_raw(raw))
        }
    }

    /// Makes an alias stand for another function or variable that this module defines.
    #[track_caller]
    pub fn set_aliasee(&mut self, alias: Alias<'ir>, target: impl Into<Symbol<'ir>>) -> Result<()> {
        let target = target.into();
        check_aliasee(target)?;
        alias.check_same_kind_of_address(target)?;
        self.note_symbol(*alias);
        self.note_symbol(target);
        // SAFETY: both have one type.
        unsafe { LLVMAliasSetAliasee(alias.raw(), target.raw()) };
        Ok(())
    }

    /// Has the linker drop a function or variable when it drops `owner`, by `!associated`. On ELF, that
    /// needs the symbol to have a [section](Self::set_section).
    #[track_caller]
    pub fn set_associated(
        &mut self,
        symbol: impl Into<Symbol<'ir>>,
        owner: Option<Symbol<'ir>>,
    ) -> Result<()> {
        let (symbol, types) = (symbol.into(), self.types());
        check_is_object(symbol).and(owner.map_or(Ok(()), check_is_object))?;
        require!(owner != Some(symbol), "{symbol:?} cannot be associated with itself");
        self.note_symbol(symbol);
        let node =
            owner.map(|owner| types.metadata_tuple(&[Some(types.metadata_constant(*owner))]));
        attach(**symbol, types.metadata_kind("associated"), node);
        Ok(())
    }
}

impl<'ir> FunctionCx<'ir> {
    /// The `blockaddress` of one of this function's blocks, for an `indirectbr`.
    #[track_caller]
    pub fn block_address(&mut self, block: Block<'ir>) -> Result<Constant<'ir>> {
        self.check(block)?;
        require!(self.function().entry() != Some(block), "the entry block has no address");
        self.note(Level::Code);
        // SAFETY: the block is live and is this function's.
        Ok(unsafe {
            Constant::from_raw(LLVMBlockAddress(self.function().raw(), block.live_block()))
        })
    }
}
