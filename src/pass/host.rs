//! One plugin's state for one `PassBuilder` of the tool that loaded it.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeSet,
    rc::Rc,
    sync::{Mutex, PoisonError},
};

use super::{
    instance::Instance,
    parameters::{HOW_TO_ESCAPE, splits_in_parameters},
};
use crate::{
    Error, Result,
    analysis::{manager::Analyses, scope::Shared},
    ffi::{self, *},
    keeper::link::Link,
};

pub(crate) struct Host {
    raw: Cell<*mut PwHost>,
    pub shared: Rc<Shared>,
    /// In a test, a failure must not end the process.
    pub in_process: bool,
    failed: Cell<bool>,
    /// The passes that were initialized, and wait to be finalized.
    open: RefCell<Vec<Rc<Instance>>>,
    /// Whether LLVM is walking the call graph, which limits what a function may come to refer to.
    pub walks_call_graph: Cell<bool>,
    /// While we parse pipeline text ourselves, the place for our parser's first complaint.
    complaint: RefCell<Option<Option<String>>>,
}

impl Host {
    pub fn new(analyses: Analyses, in_process: bool) -> Self {
        let (failed, open, walks_call_graph, complaint) = Default::default();
        let shared =
            Rc::new(Shared { analyses, keeper: Link::new(), transients: Default::default() });
        let raw = Cell::new(std::ptr::null_mut());
        Self { raw, shared, in_process, failed, open, walks_call_graph, complaint }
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

    /// Reports the first failure. If the IR is not `sound`, LLVM must not touch it again.
    pub fn fail(&self, module: LLVMModuleRef, message: &str, sound: bool) {
        self.open.take();
        if !sound && !self.in_process {
            fatal(message);
        }
        if !self.failed.replace(true) {
            // SAFETY: the module is alive.
            unsafe { pw_error(LLVMGetModuleContext(module), PwStr::new(message)) };
        }
    }

    pub fn add_open(&self, instance: Rc<Instance>) {
        self.open.borrow_mut().push(instance);
    }

    pub fn take_open(&self, chosen: impl Fn(&Rc<Instance>) -> bool) -> Vec<Rc<Instance>> {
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

    /// With a null manager, only checks the text.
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

    /// Our parser knows the pass but cannot make it. LLVM gives a parser no way to say why.
    pub fn complain(&self, message: String) {
        match &mut *self.complaint.borrow_mut() {
            Some(first) => _ = first.get_or_insert(message),
            None => fatal(&message),
        }
    }
}
