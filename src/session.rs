//! A module with its own pass builder and analysis managers, and the ways in which a program gets one.
//!
//! A session gives out handles only inside a scope: [`Session::work`] has the user open one, and
//! [`Host::show`] opens its own.

use std::{ffi::c_void, rc::Rc};

use crate::{
    Error, ModuleCx, Plugin, Result,
    analysis::{PreservedAnalyses, Target, scope::Run},
    ffi::{self, *},
    ir::{Function, Module},
    keeper::Request,
    pass::{Manager, host::Host, instance::finish_module},
    plugin::attach,
};

struct Owner(*mut PwSession);

impl Drop for Owner {
    fn drop(&mut self) {
        // SAFETY: the session is ours.
        unsafe { pw_session_free(self.0) }
    }
}

pub(crate) struct Session {
    owner: Owner,
    host: Rc<Host>,
    /// It comes last, so that it outlives all of the plugin's values.
    drop_failures: DropFailures,
}

impl Session {
    /// Parses and verifies LLVM's text or bitcode, and loads the plugin. A session that is
    /// `like_a_tool` has a target machine, remarks and pass instrumentation, as `opt` does.
    pub fn open(plugin: Plugin, input: &[u8], like_a_tool: bool) -> Result<Self> {
        let mut raw: *mut PwSession = std::ptr::null_mut();
        let problem =
            // SAFETY: the input outlives the call.
            ffi::text(|out| raw = unsafe { pw_session_new(PwStr::new(input), like_a_tool, out) });
        if raw.is_null() {
            return Err(Error::Parse(problem.trim_end().to_owned()));
        }
        Self::load(plugin, Owner(raw))
    }

    /// Loads the plugin for a module that stays the caller's.
    ///
    /// # Safety
    /// The module must be valid. It and `target`, a `TargetMachine` or null, must outlive the session.
    pub unsafe fn borrow(
        plugin: Plugin,
        module: LLVMModuleRef,
        target: *mut c_void,
    ) -> Result<Self> {
        // SAFETY: the caller promises this.
        Self::load(plugin, Owner(unsafe { pw_session_borrow(module, target) }))
    }

    fn load(plugin: Plugin, owner: Owner) -> Result<Self> {
        let (drop_failures, raw) = (DropFailures::collect(), owner.0);
        // SAFETY: the builder is the session's, which stays on this thread.
        unsafe {
            let attached = guard(|| attach(&plugin, pw_session_builder(raw), true));
            let host = attached.map_err(|error| Error::Pipeline(format!("{error:#}")))?;
            pw_session_register_analyses(raw);
            Ok(Self { owner, host, drop_failures })
        }
    }

    pub fn module(&self) -> LLVMModuleRef {
        // SAFETY: the session is alive.
        unsafe { pw_session_module(self.owner.0) }
    }

    fn require_usable(&self) -> Result<()> {
        match self.host.has_failed() {
            true => Err(Error::Pass("an earlier pass has failed".into())),
            false => Ok(()),
        }
    }

    /// The module's text, as it was when a pass left it invalid if one did.
    pub fn text(&self) -> String {
        // SAFETY: the handle ends with this statement, and `&self` rules out a pass at work.
        let print = || unsafe { Module::from_raw(self.module()) }.to_string();
        self.host.invalid_text().map_or_else(print, str::to_owned)
    }

    pub fn bitcode(&self) -> Result<Vec<u8>> {
        self.require_usable()?;
        // SAFETY: the module is valid, since no pass has failed.
        Ok(unsafe { Module::from_raw(self.module()).bitcode() })
    }

    /// Runs a pipeline on the module, and says whether it changed anything.
    pub fn run(&mut self, pipeline: &str) -> Result<bool> {
        self.require_usable()?;
        let (manager, preserved) = (Manager::new(PW_UNIT_MODULE), PreservedAnalyses::all());
        self.host.add_pipeline(manager.0, pipeline)?;
        // SAFETY: the module is valid, and `&mut self` rules out handles and borrowed results.
        let has_changed = unsafe {
            pw_pipeline_run(manager.0, self.host.managers(), self.module().cast(), preserved.raw())
        };
        // The passes are dropped first, since their destructors may fail too.
        drop(manager);
        self.check_errors().map(|()| has_changed)
    }

    /// Runs `work` as the one module pass of this session.
    fn work_as_pass<R>(
        mut self,
        name: &'static str,
        work: impl FnOnce(&mut ModuleCx<'_>) -> anyhow::Result<R>,
    ) -> anyhow::Result<R> {
        self.work(name, |m| {
            m.run.tell_keeper(Request::Begin);
            work(m)
        })
    }

    /// Gives `work` the module. The keeper hears nothing of this, so it may only read.
    pub fn work<R>(
        &mut self,
        name: &'static str,
        work: impl FnOnce(&mut ModuleCx<'_>) -> anyhow::Result<R>,
    ) -> anyhow::Result<R> {
        self.require_usable()?;
        let (host, target) = (&self.host, Target::Module(self.module()));
        // SAFETY: the managers and the module are the session's, which outlives the run.
        let run = unsafe { Run::new(&host.shared, *host.managers(), target, name) };
        // This sets up the proxy through which function results are invalidated.
        run.invalidate(target, PreservedAnalyses::all(), &[]);
        let outcome = work(&mut ModuleCx::new(host, &run)).and_then(|result| {
            let finalized =
                host.take_open(|_| true).iter().try_for_each(|pass| pass.finalize(&run));
            finish_module(&run, finalized).map(|()| result)
        });
        self.check_errors()?;
        outcome
    }

    /// Fails with the errors that have been reported since the last call, if there are any.
    fn check_errors(&self) -> Result<()> {
        if let Some(message) = self.drop_failures.take() {
            self.host.fail(self.module(), &message, true);
        }
        match self.diagnostics(true).trim_end() {
            "" => Ok(()),
            errors => Err(Error::Pass(errors.to_owned())),
        }
    }

    /// Takes the errors, or else the remarks and warnings, that LLVM has reported.
    pub fn diagnostics(&self, errors: bool) -> String {
        // SAFETY: the session is alive.
        ffi::text(|out| unsafe { pw_session_take_diagnostics(self.owner.0, errors, out) })
    }
}

impl Module<'_> {
    /// Runs `work` on a private copy of this module, and then discards the copy. An analysis can so
    /// reshape the code and run LLVM's passes on it, and leave no trace in the real module.
    ///
    /// The copy has the same symbols and instructions in the same order, except that LLVM may turn
    /// debug intrinsics into records. It has an LLVM context of its own, no target machine and no
    /// Rust analyses. Its pipelines also run on `optnone` functions, and no keeper watches them.
    /// A fact that the copy loses causes no warning.
    /// Its facts are those that printing would show, so call it from a module pass, between edits.
    pub fn with_copy<R>(
        self,
        work: impl FnOnce(&mut ModuleCx<'_>) -> anyhow::Result<R>,
    ) -> anyhow::Result<R> {
        self.verify(None)?;
        // SAFETY: the module is valid.
        let bitcode = unsafe { self.bitcode() };
        let session = Session::open(Plugin::new("copy", |_| {}), &bitcode, false)?;
        drop(bitcode);
        session.host.shared.keeper.keeper.borrow_mut().is_silent = true;
        session.work_as_pass("copy", work)
    }
}

impl Plugin {
    /// Reads LLVM's text or bitcode, and runs `work` on it as a module pass of this plugin. This is
    /// for a program that is no compiler, and so needs [`link_llvm!`](crate::link_llvm!) once. Each call has
    /// an LLVM context of its own, so threads can work on modules side by side.
    pub fn open<R>(
        self,
        input: impl AsRef<[u8]>,
        work: impl FnOnce(&mut ModuleCx<'_>) -> anyhow::Result<R>,
    ) -> anyhow::Result<R> {
        Session::open(self, input.as_ref(), false)?.work_as_pass("open", work)
    }

    /// Reads LLVM's text or bitcode and runs a pipeline on it, as `opt` does, to find out which pass
    /// does what. `look` gets each function as it is at the start, with `None`, and then each that
    /// a pass may have changed, with the name of that pass's class.
    ///
    /// The pipeline has cost models only for the targets that are [initialized](crate::initialize_targets).
    pub fn watch(
        self,
        input: impl AsRef<[u8]>,
        pipeline: &str,
        look: impl FnMut(Option<&str>, Function<'_>) + 'static,
    ) -> Result<()> {
        let mut session = Session::open(self, input.as_ref(), true)?;
        session.host.watcher.replace(Some(Box::new(look)));
        // SAFETY: the session is alive, and no pass has started.
        unsafe { session.host.show(None, &Module::from_raw(session.module()).definitions()) };
        let outcome = session.check_errors().and_then(|()| session.run(pipeline));
        session.host.watcher.take();
        outcome.map(drop)
    }
}
