//! One Rust pass in one of LLVM's pipelines: runs it, and tells LLVM what it has preserved.

use std::{
    cell::{Cell, RefCell},
    ffi::c_void,
    rc::Rc,
};

use anyhow::{Context, Result};

use super::{
    FunctionPass, LoopCx, LoopPass, ModuleCx, ModulePass, SccCx, SccPass,
    host::{Host, Unfinalized},
    loops::NextStep,
    once::Once,
};
use crate::{
    FunctionCx, Setup, View,
    analysis::{
        PreservedAnalyses, Source, Target,
        changes::Level,
        scope::{Run, Scope},
    },
    ffi::*,
    ir::{Function, Module},
    keeper::Request,
    stage::Stage,
};

pub(crate) enum Body {
    Module(Box<dyn ModulePass>),
    Scc(Box<dyn SccPass>),
    Function(Box<dyn FunctionPass>),
    Loop(Box<dyn LoopPass>),
}

/// Calls a hook that all passes but module passes have.
macro_rules! hook {
    ($body:expr, $pass:ident => $call:expr, $module:pat => $otherwise:expr) => {
        match $body {
            Body::Module($module) => $otherwise,
            Body::Scc($pass) => $call,
            Body::Function($pass) => $call,
            Body::Loop($pass) => $call,
        }
    };
}

impl Body {
    pub fn unit(&self) -> PwUnit {
        match self {
            Self::Module(_) => PW_UNIT_MODULE,
            Self::Scc(_) => PW_UNIT_CGSCC,
            Self::Function(_) => PW_UNIT_FUNCTION,
            Self::Loop(_) => PW_UNIT_LOOP,
        }
    }
}

pub(crate) struct Instance {
    host: Rc<Host>,
    name: &'static str,
    text: String,
    body: RefCell<Guarded<Body>>,
    initialized: Cell<bool>,
    stage: Stage,
    once: Option<Once>,
}

impl Instance {
    /// Adds a pass to a manager, whose unit must be at least as large as the pass's.
    pub fn add(host: &Rc<Host>, into: PwPassManager, name: &str, text: &str, body: Body) {
        Self::add_at(host, into, name, text, body, (Stage::default(), true));
    }

    /// The same for a pass at a point, and whether it is to be repeated under LTO.
    pub fn add_at(
        host: &Rc<Host>,
        into: PwPassManager,
        name: &str,
        text: &str,
        body: Body,
        (stage, is_repeated): (Stage, bool),
    ) {
        let (unit, optional) =
            (body.unit(), hook!(&body, pass => pass.is_optional(), pass => pass.is_optional()));
        assert!(unit >= into.unit);
        let (name, text) = (host.name_pass(name), text.to_owned());
        let instance = Rc::new(Self {
            host: host.clone(),
            name,
            text,
            body: Guarded::new(body).into(),
            initialized: false.into(),
            stage,
            once: Once::at(stage).filter(|_| !is_repeated && !optional),
        });
        let pass = PwPass {
            unit,
            name: PwStr::new(name),
            pipeline_text: PwStr::new(&instance.text),
            required: !optional,
            state: Rc::into_raw(instance).cast_mut().cast(),
            run: Some(run_pass),
            drop: Some(drop_pass),
        };
        // SAFETY: the shim keeps `state`, and with it the text, until it calls `drop`.
        unsafe { pw_add_pass(host.raw(), into, pass) };
    }

    /// Finalizes every open pass, once LLVM has finished a pass over the whole module.
    ///
    /// # Safety
    /// `module` must be the one that they ran on, with no pass running on a part of it.
    pub unsafe fn finalize_all(host: &Rc<Host>, module: LLVMModuleRef) {
        for instance in host.take_open(|_| true) {
            // SAFETY: the caller promises this.
            let run = unsafe {
                Run::new(&host.shared, *host.managers(), Target::Module(module), instance.name())
            };
            run.tell_keeper(Request::Begin);
            let outcome = finish_module(&run, instance.finalize(&run));
            let changed = run.changes.borrow().total >= Level::Facts && outcome.is_ok();
            run.tell_keeper(Request::End { changed });
            match outcome {
                Ok(()) => run.sync_module(),
                Err(error) => {
                    let message = format!("pass `{}` failed: {}", instance.name(), describe(error));
                    return host.fail(module, &message, !run.may_be_invalid.get());
                }
            }
        }
    }

    /// Runs the pass or one of its hooks, unless that would instrument the module twice.
    fn at_stage(&self, run: &Run<'_>, work: impl FnOnce() -> Result<()>) -> Result<()> {
        if !self.stage.exists() {
            return work();
        }
        // SAFETY: the module outlives the run, and no handle to a part of it is made.
        let (module, stages) =
            (unsafe { Module::from_raw(run.module) }, run.shared.keeper.stages());
        stages.latest.set(self.stage);
        let outer = stages.running.replace(self.stage);
        let outcome = match &self.once {
            Some(once)
                if self.stage.is_repeat && once.is_done(module, &self.text, run.lto_phase()) =>
            {
                Ok(())
            }
            _ => guard(work),
        };
        if let Some(once) = self.once.as_ref().filter(|_| !self.stage.is_repeat) {
            once.note(module, &self.text, run.changes.borrow().total >= Level::Code, || {
                run.lto_phase()
            });
        }
        stages.running.set(outer);
        outcome
    }

    fn initialize(self: &Rc<Self>, run: &Run<'_>) -> Result<()> {
        if self.initialized.replace(true) {
            return Ok(());
        }
        self.host.add_open(self.clone());
        run.scope(|scope| {
            let setup = &mut Setup(View { scope });
            guard(
                || hook!(&mut **self.body.borrow_mut(), pass => pass.initialize(setup), _ => Ok(())),
            )
        })
        .context("`initialize`")
    }

    /// Runs the pass. It sets `preserved` even if the pass fails, because some hosts carry on.
    fn run(
        self: &Rc<Self>,
        run: &Run<'_>,
        raw: &PwPassRun,
        preserved: &mut Option<PreservedAnalyses>,
    ) -> Result<()> {
        if let Body::Module(pass) = &mut **self.body.borrow_mut() {
            let m = &mut ModuleCx::new(&self.host, run);
            let outcome = finish_module(run, guard(|| pass.run(m)));
            // LLVM cannot tell the lasting results that we hold that the pass has abandoned them.
            let is_limited = run.changes.borrow().limit.is_some() && !run.may_be_invalid.get();
            if run.changes.borrow().total == Level::Results || is_limited {
                run.sync_module();
            }
            *preserved = Some(m.preserved());
            return outcome;
        }
        self.initialize(run)?;
        let outcome = match &mut **self.body.borrow_mut() {
            Body::Function(pass) => run.scope(|scope| {
                let source = Source { scope, target: Target::Function(raw.ir.cast()) };
                let outcome = guard(|| pass.run(&mut FunctionCx::new(source)));
                outcome.and(self.derive_preserved(source, preserved))
            }),
            Body::Loop(pass) => self.run_on_loop(&mut **pass, run, raw, preserved),
            Body::Scc(pass) => run_on_scc(&mut **pass, run, raw, preserved),
            Body::Module(_) => unreachable!("it returned above"),
        };
        outcome.and_then(|()| Ok(run.hand_over()?))
    }

    fn derive_preserved<'ir>(
        &self,
        source: Source<'ir, 'ir>,
        preserved: &mut Option<PreservedAnalyses>,
    ) -> Result<()> {
        let (scope, function) =
            (source.scope, source.function().expect("the target is in a function"));
        // `initialize` may have added to the module.
        let level = scope.run.changes.borrow().total;
        if level == Level::Nothing && !scope.has_log(function) {
            return Ok(());
        }
        let mut changes = scope.changes(function);
        changes.total = changes.total.max(level);
        // Closing the scope invalidates our results in this unit. Naming them again would make LLVM
        // drop those of every other function too.
        let in_loop = scope.run.is_in_loop();
        let units: &[PwUnit] =
            if in_loop { &[PW_UNIT_MODULE, PW_UNIT_FUNCTION] } else { &[PW_UNIT_MODULE] };
        *preserved = Some(changes.for_function(changes.total, scope.run.analyses, units, in_loop));
        drop(changes);
        if level >= Level::Code && self.host.walks_call_graph.get() {
            check_references(scope, function)?;
        }
        Ok(())
    }

    fn run_on_loop(
        &self,
        pass: &mut dyn LoopPass,
        run: &Run<'_>,
        raw: &PwPassRun,
        preserved: &mut Option<PreservedAnalyses>,
    ) -> Result<()> {
        let mut next_step = NextStep::Continue;
        let outcome = run.scope(|scope| {
            let source = Source { scope, target: Target::Loop(raw.ir.cast()) };
            let mut cx = LoopCx::new(source);
            let mut outcome = guard(|| pass.run(&mut cx));
            next_step = cx.next_step;
            if next_step == NextStep::Delete {
                outcome = outcome.and_then(|()| Ok(cx.check_deletable()?));
                let _harmless = scope.harmless();
                cx.note(Level::Cfg);
            }
            outcome.and(self.derive_preserved(source, preserved))
        });
        // SAFETY: the function is valid, its analyses are up to date, and no handle is left.
        unsafe {
            if !run.may_be_invalid.get() && run.changes.borrow().total >= Level::Code {
                pw_loop_pass_restore_lcssa(&run.managers);
            }
            outcome?;
            run.hand_over()?;
            match next_step {
                NextStep::Continue => {}
                NextStep::Revisit => pw_loop_revisit(raw),
                NextStep::Delete => {
                    let function =
                        Target::Loop(raw.ir.cast()).resolve().0.expect("a loop is in a function");
                    run.delete_loop(function, || pw_loop_delete(raw))
                }
            }
        }
        Ok(())
    }
}

impl Unfinalized for Instance {
    fn name(&self) -> &'static str {
        self.name
    }

    fn finalize(&self, run: &Run<'_>) -> Result<()> {
        self.initialized.set(false);
        let m = &mut ModuleCx::new(&self.host, run);
        let finalize =
            || hook!(&mut **self.body.borrow_mut(), pass => pass.finalize(m), _ => Ok(()));
        guard(|| self.at_stage(run, finalize))
            .with_context(|| format!("`finalize` of `{}`", self.name))
    }
}

/// Writes the cached facts and verifies the module, whether or not the pass has failed.
pub(crate) fn finish_module(run: &Run<'_>, outcome: Result<()>) -> Result<()> {
    let written = guard(|| Ok(run.hand_over()?));
    let verified = run
        .require_valid()
        .and_then(|()| run.verify_module())
        .inspect_err(|_| run.may_be_invalid.set(true));
    outcome.and(written).and(verified.map_err(Into::into))
}

/// LLVM's walk over the call graph crashes, or loses its order, on an edge that it cannot add.
fn check_references<'ir>(scope: &Scope<'ir>, function: Function<'ir>) -> Result<()> {
    // SAFETY: the function is live, and the shim returns one of the module's or null.
    let illegal: Option<Function<'ir>> = unsafe {
        Function::from_nullable(pw_scc_illegal_reference(&scope.run.managers, function.raw()))
    };
    if let Some(target) = illegal {
        return Err(scope.run.break_with(crate::Error::Pass(format!(
            "it made `{}` refer to `{}`, which is defined here and was not reachable from it. While \
             LLVM walks the call graph, that is not allowed: use a module pass or another point",
            function.name(),
            target.name()
        )))
        .into());
    }
    Ok(())
}

fn run_on_scc(
    pass: &mut dyn SccPass,
    run: &Run<'_>,
    raw: &PwPassRun,
    preserved: &mut Option<PreservedAnalyses>,
) -> Result<()> {
    // SAFETY: the unit is an SCC, whose members are functions. The handles end with this statement.
    let members = unsafe { Function::collect(|out| pw_scc_functions(raw.ir, out)) }
        .into_iter()
        .map(Function::id)
        .collect();
    let mut cx = SccCx { run, members, edited: Vec::new() };
    let outcome = guard(|| pass.run(&mut cx));
    let updated = run.scope(|scope| {
        for function in cx.edited.iter().filter_map(|id| id.get(scope.module)) {
            run.may_be_invalid.set(true);
            check_references(scope, function)?;
            // SAFETY: the function is valid, and has only references that LLVM can add.
            unsafe { pw_scc_update(raw, function.raw()) };
        }
        Ok(())
    });
    let changes = run.changes.borrow();
    *preserved = Some(changes.for_module(changes.total, run.analyses, PW_KEY_CGSCC_FUNCTION_PROXY));
    outcome.and(updated)
}

unsafe extern "C" fn run_pass(state: *mut c_void, raw: *const PwPassRun) {
    // SAFETY: `state` came from `Rc::into_raw` in `add`, and the shim keeps its own count.
    let (instance, raw) = unsafe {
        Rc::increment_strong_count(state.cast::<Instance>());
        (Rc::from_raw(state.cast::<Instance>()), &*raw)
    };
    let host = &instance.host;
    if host.has_failed() {
        return;
    }
    // SAFETY: the managers and the module are those of this call.
    let run =
        unsafe { Run::new(&host.shared, raw.managers, Target::Module(raw.module), instance.name) };
    let unit = instance.body.borrow().unit();
    // SAFETY: `ir` is of the pass's unit, and only module passes erase functions.
    let function = (unit >= PW_UNIT_FUNCTION)
        .then(|| unsafe { Target::new(unit, raw.ir).resolve() }.0)
        .flatten();

    let mut preserved: Option<PreservedAnalyses> = None;
    if let Err(error) =
        guard(|| instance.at_stage(&run, || instance.run(&run, raw, &mut preserved)))
    {
        let place = match function {
            Some(function) => format!("function `{}`", function.name()),
            // SAFETY: the handle ends with this expression.
            None => format!("`{}`", unsafe { Module::from_raw(raw.module) }.source_file()),
        };
        let message = format!("pass `{}` failed on {place}: {}", instance.name, describe(error));
        host.fail(raw.module, &message, !run.may_be_invalid.get());
    }
    // LLVM looks at the IR again only if the pass reports a change.
    if let Some(preserved) = preserved.filter(|_| !run.may_be_invalid.get()) {
        // SAFETY: both objects are alive.
        unsafe { pw_preserved_assign(raw.preserved, preserved.raw()) };
    }
}

unsafe extern "C" fn drop_pass(state: *mut c_void) {
    // SAFETY: `state` came from `Rc::into_raw` in `add`, and the shim drops it once.
    drop_guarded(unsafe { Rc::from_raw(state.cast::<Instance>()) });
}
