//! One plugin's state for one `PassBuilder` of the tool that loaded it.

use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::BTreeSet,
    rc::Rc,
    sync::{Mutex, PoisonError},
};

use super::parameters::{HOW_TO_ESCAPE, splits_in_parameters};
use crate::{
    Error, Result,
    analysis::{
        Target,
        registered::Analyses,
        scope::{Run, Shared},
    },
    ffi::{self, *},
    ir::{Function, Module},
    keeper::link::Link,
};

/// A pass that was initialized, and whose `finalize` hook has yet to run.
pub(crate) trait Unfinalized {
    fn name(&self) -> &'static str;
    fn finalize(&self, run: &Run<'_>) -> anyhow::Result<()>;
}

type Watcher = Box<dyn FnMut(Option<&str>, Function<'_>)>;

pub(crate) struct Host {
    raw: Cell<*mut PwHost>,
    pub shared: Rc<Shared>,
    /// In a test, a failure must not end the process.
    pub in_process: bool,
    failed: Cell<bool>,
    /// A ThinLTO link goes on after an error, and would put the module in its cache.
    pub is_in_thin_link: Cell<bool>,
    /// In a test, the module's text at the moment when a pass left it invalid.
    invalid_text: OnceCell<String>,
    /// The passes that were initialized, and wait to be finalized.
    open: RefCell<Vec<Rc<dyn Unfinalized>>>,
    /// Whether LLVM is walking the call graph, which limits what a function may come to refer to.
    pub walks_call_graph: Cell<bool>,
    /// How many module pipelines, started by passes, are running inside each other.
    pub nested_pipelines: Cell<u32>,
    /// It is shown the functions that each pass may have changed.
    pub watcher: RefCell<Option<Watcher>>,
    /// While we parse pipeline text ourselves, this receives our parser's first complaint.
    complaint: RefCell<Option<Option<String>>>,
}

impl Host {
    pub fn new(analyses: Analyses, in_process: bool) -> Self {
        let (failed, invalid_text, open, walks_call_graph, nested_pipelines, complaint) =
            Default::default();
        let shared = Rc::new(Shared {
            analyses,
            keeper: Link::new(),
            transients: Default::default(),
            pipelines: Default::default(),
        });
        let raw = Cell::new(std::ptr::null_mut());
        Self {
            raw,
            shared,
            in_process,
            failed,
            is_in_thin_link: Cell::new(false),
            invalid_text,
            open,
            walks_call_graph,
            nested_pipelines,
            watcher: RefCell::new(None),
            complaint,
        }
    }

    /// # Safety
    /// `raw` must stay alive while anything calls into this host.
    pub unsafe fn connect(&self, raw: *mut PwHost) {
        self.raw.set(raw);
    }

    pub fn raw(&self) -> *mut PwHost {
        self.raw.get()
    }

    pub fn managers(&self) -> &PwManagers {
        // SAFETY: the shim's host is alive, by `connect`.
        unsafe { &*pw_host_managers(self.raw()) }
    }

    /// After a failure, no Rust pass runs.
    pub fn has_failed(&self) -> bool {
        self.failed.get()
    }

    /// The text of the module, if a pass in a test has left it invalid. The IR itself is then
    /// discarded, so that LLVM's pass managers can return without reading it.
    pub fn invalid_text(&self) -> Option<&str> {
        self.invalid_text.get().map(String::as_str)
    }

    /// Reports the first failure. If the IR is invalid, LLVM must not read it again.
    pub fn fail(&self, module: LLVMModuleRef, message: &str, is_valid: bool) {
        self.open.take();
        if (!is_valid || self.is_in_thin_link.get()) && !self.in_process {
            fatal(message);
        }
        if !is_valid {
            // SAFETY: the module is alive, and the handle ends with this statement.
            self.invalid_text.get_or_init(|| unsafe { Module::from_raw(module) }.to_string());
        }
        if !self.failed.replace(true) {
            // SAFETY: the module is alive.
            unsafe { pw_error(LLVMGetModuleContext(module), PwStr::new(message)) };
        }
    }

    /// Shows functions to the watcher, in a scope. If it panics, the host fails.
    ///
    /// # Safety
    /// They must be live functions of one module, on which no pass is at work.
    pub unsafe fn show(&self, pass: Option<&str>, functions: &[Function<'_>]) {
        let Some(module) = functions.first().map(|first| first.module().raw()) else { return };
        // SAFETY: the caller promises this.
        let run =
            unsafe { Run::new(&self.shared, *self.managers(), Target::Module(module), "watch") };
        let shown = guard(|| {
            run.scope(|_| {
                if let Some(look) = &mut *self.watcher.borrow_mut() {
                    functions.iter().for_each(|&function| look(pass, function));
                }
                Ok(())
            })
        });
        if let Err(error) = shown {
            self.watcher.take();
            self.fail(module, &format!("the watcher failed: {}", describe(error)), true);
        }
    }

    pub fn add_open(&self, instance: Rc<dyn Unfinalized>) {
        self.open.borrow_mut().push(instance);
    }

    pub fn take_open(
        &self,
        chosen: impl Fn(&Rc<dyn Unfinalized>) -> bool,
    ) -> Vec<Rc<dyn Unfinalized>> {
        self.open.borrow_mut().extract_if(.., |instance| chosen(instance)).collect()
    }

    /// Lets the keeper, `-print-after` and the like know the pass by its name.
    pub fn name_pass(&self, name: &str) -> &'static str {
        // Some LLVMs keep the pointer, and their instrumentation outlives us.
        static NAMES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
        let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
        let name: &'static str =
            names.get(name).copied().unwrap_or_else(|| String::from(name).leak());
        names.insert(name);
        self.shared.keeper.declare_pass(name);
        // SAFETY: the shim's host is alive, and the name is static.
        unsafe { pw_host_name_pass(self.raw(), PwStr::new(name)) };
        name
    }

    /// Parses pipeline text into a manager. If the manager is null, this only checks the text.
    pub fn add_pipeline(&self, into: PwPassManager, text: &str) -> Result<()> {
        let outer = self.complaint.replace(Some(None));
        let mut parsed = false;
        let problem = ffi::text(|out| {
            // SAFETY: the shim's host is alive, and the manager is of the unit that it says.
            parsed = unsafe { pw_add_pipeline(self.raw(), into, PwStr::new(text), out) }
        });
        match self.complaint.replace(outer).flatten() {
            None if parsed => Ok(()),
            None if splits_in_parameters(text) => {
                Err(Error::Pipeline(format!("{problem}. {HOW_TO_ESCAPE}")))
            }
            complaint => Err(Error::Pipeline(complaint.unwrap_or(problem))),
        }
    }

    /// Reports why a known pass cannot be made, since LLVM gives a parser no way to say so.
    pub fn complain(&self, message: String) {
        match &mut *self.complaint.borrow_mut() {
            Some(first) => _ = first.get_or_insert(message),
            None => fatal(&message),
        }
    }
}
