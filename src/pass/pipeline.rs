//! Function pipelines that a module pass builds and runs.

use std::{fmt, rc::Rc};

use super::{
    FunctionPass, LoopPass, ModuleCx,
    host::Host,
    instance::{Body, Instance},
    module::deleted,
    parameters::split_outside_brackets,
};
use crate::{
    Error, Result,
    analysis::{Key, PreservedAnalyses, changes::Level},
    ffi::*,
    ir::FunctionId,
};

/// One of LLVM's pass managers, owned by us.
pub(crate) struct Manager(pub PwPassManager);

impl Manager {
    pub fn new(unit: PwUnit) -> Self {
        // SAFETY: it only allocates.
        Self(unsafe { pw_pipeline_new(unit) })
    }
}

impl Drop for Manager {
    fn drop(&mut self) {
        // SAFETY: the manager is ours.
        unsafe { pw_pipeline_free(self.0) }
    }
}

/// Passes that a module pass runs on one function at a time, with [`ModuleCx::run`].
///
/// It prints as pipeline text.
pub struct Pipeline<'m> {
    host: &'m Rc<Host>,
    /// Each pass has a text and a manager of its own, so that we can stop between two passes.
    stages: Vec<(String, Manager)>,
    prints_ir: bool,
}

impl Pipeline<'_> {
    /// Appends passes by their text in `-passes=`: LLVM's, and those of any loaded plugin.
    pub fn add(&mut self, text: &str) -> Result<&mut Self> {
        let mut stages: Vec<(String, Manager)> = Vec::new();
        for element in split_outside_brackets(text, |c| c == ',').map(str::trim) {
            let stage = Manager::new(PW_UNIT_FUNCTION);
            self.host.add_pipeline(stage.0, element)?;
            stages.push((element.to_owned(), stage));
        }
        self.stages.append(&mut stages);
        Ok(self)
    }

    /// Appends a function pass that need not be registered.
    pub fn add_function_pass(&mut self, name: &str, pass: impl FunctionPass) -> &mut Self {
        self.add_body(name, Body::Function(Box::new(pass)))
    }

    /// Appends a loop pass that need not be registered.
    pub fn add_loop_pass(&mut self, name: &str, pass: impl LoopPass) -> &mut Self {
        self.add_body(name, Body::Loop(Box::new(pass)))
    }

    fn add_body(&mut self, name: &str, body: Body) -> &mut Self {
        let stage = Manager::new(PW_UNIT_FUNCTION);
        let text = if body.unit() == PW_UNIT_LOOP { format!("loop({name})") } else { name.into() };
        Instance::add(self.host, stage.0, name, name, body);
        self.stages.push((text, stage));
        self
    }

    /// Whether to print the function on stderr after each pass.
    pub fn print_ir_between_passes(&mut self, on: bool) -> &mut Self {
        self.prints_ir = on;
        self
    }
}

impl fmt::Display for Pipeline<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.stages.iter().map(|stage| &*stage.0).collect::<Vec<&str>>().join(","))
    }
}

impl<'m> ModuleCx<'m> {
    /// An empty pipeline.
    pub fn pipeline(&self) -> Pipeline<'m> {
        Pipeline { host: self.host, stages: Vec::new(), prints_ir: false }
    }

    /// Runs the pipeline on one function, and says whether a pass changed it. The results that its
    /// passes computed or preserved stay cached.
    pub fn run(&mut self, pipeline: &mut Pipeline<'m>, id: &FunctionId) -> Result<bool> {
        let function = id.get(self.module()).ok_or_else(deleted)?;
        if function.is_declaration() {
            return Err(Error::Symbol(format!("function `{}` has no body", function.name())));
        }
        if !Rc::ptr_eq(self.host, pipeline.host) {
            return Err(Error::Pipeline("the pipeline was made for another module".into()));
        }
        let run = self.run;
        // Verifying the module for each function that gets a new linkage would take quadratic time.
        let is_unverified = run.changes.borrow().unverified;
        if is_unverified { self.prepare_for_llvm() } else { run.hand_over() }?;
        if run.urgent.get() {
            run.sync_module();
        }
        let mut changed = false;
        for (text, stage) in &pipeline.stages {
            let preserved = PreservedAnalyses::all();
            // SAFETY: the function is valid, and no handle or result exists outside a scope.
            let has_changed = unsafe {
                pw_pipeline_run(stage.0, &run.managers, function.raw().cast(), preserved.raw())
            };
            run.may_be_invalid.set(self.host.invalid_text().is_some());
            if has_changed {
                changed = true;
                let mut changes = run.changes.borrow_mut();
                changes.note(Level::Code);
                if preserved.abandons(Key::known(PW_KEY_GLOBALS_AA)) {
                    changes.new_accesses = true;
                    run.urgent.set(true);
                }
            }
            if self.host.has_failed() {
                return Err(Error::Pass("a pass of the pipeline failed".into()));
            }
            if pipeline.prints_ir {
                eprintln!("; *** IR after {text} on {} ***\n{function}", function.name());
            }
        }
        Ok(changed)
    }

    /// Runs the `finalize` hooks of the passes that have run so far, and drops the pipeline.
    /// Without this, they run when this module pass ends.
    pub fn finish(&mut self, pipeline: Pipeline<'m>) -> anyhow::Result<()> {
        drop(pipeline);
        for instance in self.host.take_open(|instance| Rc::strong_count(instance) == 1) {
            instance.finalize(self.run)?;
        }
        Ok(())
    }
}
