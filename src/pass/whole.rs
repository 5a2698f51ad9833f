//! Changes to a whole module that may free any part of it: linking and pipelines.

use std::path::Path;

use super::{
    Manager, ModuleCx,
    instance::{Body, Instance},
};
use crate::{
    Error, Result,
    analysis::{PreservedAnalyses, Target, changes::Level},
    error::require,
    fact::{
        holder::{FactKind, attach},
        record::{self, Writer},
    },
    ffi::{self, *},
    ir::*,
};

/// What [`ModuleCx::link`] takes from the other module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linking {
    /// Its symbols, with their linkage, as `llvm-link` does.
    All,
    /// Only what this module declares, and whatever that needs.
    Needed,
    /// The same, with internal linkage, so that every module of a program can have its own copy.
    NeededAsInternal,
}

/// A pass that runs a default pipeline in which it stands itself would never end.
const DEEPEST_NESTING: u32 = 8;

impl ModuleCx<'_> {
    /// Links in a module, given as LLVM's text or bitcode, with its facts.
    ///
    /// A declaration that gets a definition is a new symbol, so look its id up again. If the input
    /// is refused, nothing has changed. If the linker itself fails, as it does when both modules
    /// define a symbol, it may have done a part of its work, so the pass fails even if it ignores
    /// the error. LLVM's reader may end the process on bitcode that is damaged.
    #[track_caller]
    pub fn link(&mut self, input: impl AsRef<[u8]>, linking: Linking) -> Result<()> {
        self.prepare_for_llvm()?;
        let (run, module) = (self.run, self.module());
        let mut source: LLVMModuleRef = std::ptr::null_mut();
        let problem = ffi::text(|out| {
            // SAFETY: the input outlives the call.
            source = unsafe { pw_module_parse(module.types().raw(), PwStr::new(&input), out) }
        });
        require!(!source.is_null(), "cannot link: {}", problem.trim_end());
        // SAFETY: the source is ours until it is linked.
        let (ours, theirs) =
            (module.data_layout(), unsafe { Module::from_raw(source) }.data_layout());
        if !ours.is_empty() && !theirs.is_empty() && ours != theirs {
            // SAFETY: as above.
            unsafe { LLVMDisposeModule(source) };
            require!(false, "cannot link: the data layout is {theirs:?}, not {ours:?}");
        }

        // SAFETY: the source is alive, and only its metadata, which is the context's, outlives it.
        let facts = facts_of_declarations(module, unsafe { Module::from_raw(source) });
        let (only_needed, internal) =
            (linking != Linking::All, linking == Linking::NeededAsInternal);
        let mut linked = false;
        // The other module's definition may take the place of a weak one.
        let functions = module.definitions().into_iter().map(Symbol::from);
        let symbols = functions.chain(module.globals().into_iter().map(Symbol::from));
        let is_weak = |it: &Symbol<'_>| {
            !it.is_declaration() && !it.linkage().is_local() && it.linkage() != Linkage::External
        };
        run.record(symbols.filter(is_weak).map(Value::from));
        // SAFETY: both modules are valid, and no handle or borrowed result exists outside a scope.
        let problem = ffi::text(|out| unsafe {
            module.functions().into_iter().for_each(|function| run.release(function.raw()));
            linked = pw_module_link(module.raw(), source, only_needed, internal, out);
        });
        if !linked {
            return Err(run.break_with(Error::edit(format!("cannot link: {}", problem.trim_end()))));
        }
        run.verify_records(false);
        for (name, kind, node) in facts {
            if let Some(symbol) = module.symbol(name).filter(|symbol| symbol.is_object()) {
                add_missing_facts(symbol, kind, node);
            }
        }
        self.note_replaced_symbols();
        run.verify_module().inspect_err(|_| run.may_be_invalid.set(true))?;
        // The keeper looks for new kinds of fact after a Rust pass that has changed the module.
        self.run_nested(Manager::new(PW_UNIT_MODULE), Level::Code).map(drop)
    }

    /// As [`link`](Self::link), from a file.
    #[track_caller]
    pub fn link_file(&mut self, path: impl AsRef<Path>, linking: Linking) -> Result<()> {
        match std::fs::read(&path) {
            Ok(input) => self.link(input, linking),
            Err(why) => Err(Error::edit(format!("cannot read {}: {why}", path.as_ref().display()))),
        }
    }

    /// Runs a pipeline, written as for `opt -passes=`, on the whole module, and says whether a pass
    /// changed it. The keeper watches its passes as it does any others.
    #[track_caller]
    pub fn run_on_module(&mut self, pipeline: &str) -> Result<bool> {
        let depth = self.host.nested_pipelines.get();
        require!(depth < DEEPEST_NESTING, "`{pipeline}` runs the pass that runs it");
        let manager = Manager::new(PW_UNIT_MODULE);
        self.host.add_pipeline(manager.0, pipeline)?;
        self.run_nested(manager, Level::Nothing)
    }

    /// Runs the passes, and then a Rust pass that only reports a change of this level. The keeper
    /// brings all facts up to date before a Rust pass, as the caller needs them.
    fn run_nested(&mut self, manager: Manager, reported: Level) -> Result<bool> {
        let (host, run, preserved) = (self.host, self.run, PreservedAnalyses::all());
        let resume = move |m: &mut ModuleCx<'_>| {
            m.run.changes.borrow_mut().note(reported);
            Ok(())
        };
        // It has the caller's name, since the keeper blames it for the caller's edits so far.
        Instance::add(host, manager.0, run.name, run.name, Body::Module(Box::new(resume)));
        self.prepare_for_llvm()?;
        run.sync_module();
        // This sets up the proxy through which function results are invalidated.
        let add_proxy =
            || run.invalidate(Target::Module(run.module), PreservedAnalyses::all(), &[]);
        add_proxy();
        let depth = host.nested_pipelines.replace(host.nested_pipelines.get() + 1);
        // SAFETY: the module is valid, and no handle or result exists outside a scope.
        let changed = unsafe {
            pw_pipeline_run(manager.0, &run.managers, run.module.cast(), preserved.raw())
        };
        host.nested_pipelines.set(depth);
        run.may_be_invalid.set(host.invalid_text().is_some());
        add_proxy();
        if changed {
            run.changes.borrow_mut().note(Level::Code);
        }
        if host.has_failed() {
            return Err(Error::Pass("a pass of the pipeline failed".into()));
        }
        Ok(changed)
    }
}

/// The attachments with facts on each declaration that the linker will join with a symbol of the
/// other module, since it keeps only one of the two. Each is given with its symbol's name.
fn facts_of_declarations<'ir>(
    ours: Module<'ir>,
    theirs: Module<'ir>,
) -> Vec<(Vec<u8>, u32, Metadata<'ir>)> {
    let kinds = FactKind::all(ours.types());
    let mut facts = Vec::new();
    for (module, other) in [(ours, theirs), (theirs, ours)] {
        let functions = module.functions().into_iter().map(Symbol::from);
        let symbols = functions.chain(module.globals().into_iter().map(Symbol::from));
        for symbol in symbols.filter(|symbol| symbol.is_declaration()) {
            let name = symbol.name_bytes();
            if other.symbol(&name).is_some_and(|twin| !twin.linkage().is_local()) {
                let attached = Metadata::all_attached(**symbol).into_iter();
                let own = attached.filter(|each| kinds.iter().any(|kind| kind.number == each.0));
                facts.extend(own.map(|(kind, node)| (name.clone(), kind, node)));
            }
        }
    }
    facts
}

/// One attachment has the facts of a function and of its arguments, so each is added by itself.
fn add_missing_facts<'ir>(symbol: Symbol<'ir>, kind: u32, declared: Metadata<'ir>) {
    let Some(own) = Metadata::attached(**symbol, kind) else {
        return attach(**symbol, kind, Some(declared));
    };
    if let (Ok(own), Ok(mut entries)) = (record::parse(own), record::parse(declared)) {
        own.into_iter().for_each(|entry| record::replace(&mut entries, entry.place, Some(entry)));
        attach(**symbol, kind, Writer::new(symbol.ty().types()).node(&entries));
    }
}
