//! How a plugin reaches the keeper, which belongs to the first passwright plugin in a `PassBuilder`.
//!
//! Plugins may be built by different compilers from different releases, so they share only the C
//! table below.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    ffi::c_void,
};

use anyhow::{Result, ensure};

use super::{Keeper, Loss, Request, Tally};
use crate::{fact::erased::FactType, ffi::*, ir::*, stage::Stages};

/// Raise it with any change to [`Table`] or to what that names.
const VERSION: u32 = 4;

/// Takes a fact's name, the place if it is known, and the message.
type ReportLoss = unsafe extern "C" fn(state: *mut c_void, fact: PwStr, place: PwStr, what: PwStr);

type Report = unsafe extern "C" fn(state: *mut c_void, name: PwStr, tally: Tally);

#[repr(C)]
struct Table {
    version: u32,
    owner: *const Link,
    stages: Stages,
    /// False if this plugin has joined before.
    join: unsafe extern "C" fn(*const Link, identity: usize) -> bool,
    /// The name is static, and is the very string that the pass gives LLVM.
    declare_pass: unsafe extern "C" fn(*const Link, name: PwStr),
    declare_fact: unsafe extern "C" fn(*const Link, FactType),
    fact_type: unsafe extern "C" fn(*const Link, name: PwStr, found: *mut FactType) -> bool,
    keep_kind: unsafe extern "C" fn(*const Link, name: PwStr),
    serve: unsafe extern "C" fn(*const Link, LLVMModuleRef, pass: PwStr, Request<'static>) -> bool,
    tallies: unsafe extern "C" fn(*const Link, LLVMModuleRef, state: *mut c_void, Report),
    losses: unsafe extern "C" fn(*const Link, LLVMModuleRef, state: *mut c_void, ReportLoss),
    note_unplaced:
        unsafe extern "C" fn(*const Link, LLVMModuleRef, fact: PwStr, place: PwStr, why: PwStr),
}

/// A plugin's part in its `PassBuilder`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    Owner,
    Member,
    /// The same plugin was named twice.
    Repeat,
}

pub(crate) struct Link {
    own: Table,
    elected: Cell<*const Table>,
    members: RefCell<Vec<usize>>,
    /// Used only if this plugin is the owner.
    pub keeper: RefCell<Keeper>,
}

/// Defines an entry of the table, which runs on the owner's link.
macro_rules! entry {
    (|$link:ident $(, $argument:ident: $ty:ty)*| $(-> $result:ty)? $body:block) => {{
        unsafe extern "C" fn entry($link: *const Link $(, $argument: $ty)*) $(-> $result)? {
            // SAFETY: the table holds the link that it is part of. Callers lend their strings and
            // values for the call.
            guard_or_exit(|| Ok(unsafe { let $link = &*$link; $body }))
        }
        entry
    }};
}

impl Link {
    pub fn new() -> Box<Self> {
        let own = Table {
            version: VERSION,
            owner: std::ptr::null(),
            stages: Stages::default(),
            join: entry!(|link, identity: usize| -> bool {
                let mut members = link.members.borrow_mut();
                members.push(identity);
                !members[..members.len() - 1].contains(&identity)
            }),
            declare_pass: entry!(|link, name: PwStr| {
                link.keeper.borrow_mut().declare_pass(name.bytes())
            }),
            declare_fact: entry!(|link, ty: FactType| {
                link.keeper.borrow_mut().declare_fact(ty)
            }),
            fact_type: entry!(|link, name: PwStr, found: *mut FactType| -> bool {
                link.keeper.borrow().fact_type(name.bytes()).map(|ty| found.write(ty)).is_some()
            }),
            keep_kind: entry!(|link, name: PwStr| {
                link.keeper.borrow_mut().keep_kind(name.to_text())
            }),
            serve: entry!(|link,
                           module: LLVMModuleRef,
                           pass: PwStr,
                           request: Request<'static>|
             -> bool {
                link.keeper.borrow_mut().serve(Module::from_raw(module), pass.bytes(), request)
            }),
            tallies: entry!(|link, module: LLVMModuleRef, state: *mut c_void, report: Report| {
                for (name, tally) in
                    link.keeper.borrow_mut().work_on(Module::from_raw(module)).tallies()
                {
                    report(state, PwStr::new(name), tally);
                }
            }),
            losses: entry!(|link,
                            module: LLVMModuleRef,
                            state: *mut c_void,
                            report: ReportLoss| {
                for loss in
                    link.keeper.borrow_mut().work_on(Module::from_raw(module)).ledger().losses()
                {
                    let place = PwStr::new(loss.place.as_deref().unwrap_or_default());
                    report(state, PwStr::new(&loss.fact), place, PwStr::new(&loss.message));
                }
            }),
            note_unplaced: entry!(|link,
                                   module: LLVMModuleRef,
                                   fact: PwStr,
                                   place: PwStr,
                                   why: PwStr| {
                let mut keeper = link.keeper.borrow_mut();
                let ledger = keeper.work_on(Module::from_raw(module)).ledger();
                ledger.note_unplaced(fact.to_text(), place.to_text(), &why.to_text())
            }),
        };
        let (members, keeper) = Default::default();
        let mut link =
            Box::new(Self { own, elected: Cell::new(std::ptr::null()), members, keeper });
        link.own.owner = &raw const *link;
        link.elected.set(&raw const link.own);
        link
    }

    /// # Safety
    /// `host` must be alive, and the link must outlive its builder and passes.
    pub unsafe fn join(&self, host: *mut PwHost, identity: usize) -> Result<Part> {
        let own = std::ptr::from_ref(&self.own);
        // SAFETY: every version of the table starts with its number.
        let (table, version) = unsafe {
            let table = pw_host_elect_owner(host, own.cast()).cast::<Table>();
            (table, table.cast::<u32>().read())
        };
        ensure!(
            version == VERSION,
            "two loaded plugins use passwright releases that cannot work together"
        );
        self.elected.set(table);
        // SAFETY: see `table`.
        Ok(match unsafe { (self.table().join)(self.table().owner, identity) } {
            false => Part::Repeat,
            true if table == own => Part::Owner,
            true => Part::Member,
        })
    }

    fn table(&self) -> &Table {
        // SAFETY: the builder and its instrumentation hold the owner, and passes run while they
        // live, on one thread.
        unsafe { &*self.elected.get() }
    }

    pub fn stages(&self) -> &Stages {
        &self.table().stages
    }

    pub fn declare_pass(&self, name: &'static str) {
        // SAFETY: the name is static.
        unsafe { (self.table().declare_pass)(self.table().owner, PwStr::new(name)) }
    }

    pub fn declare_fact(&self, ty: FactType) {
        // SAFETY: all that the type names is static.
        unsafe { (self.table().declare_fact)(self.table().owner, ty) }
    }

    /// The type that any of the plugins has for the fact.
    pub fn fact_type(&self, name: &str) -> Option<FactType> {
        let mut found = std::mem::MaybeUninit::<FactType>::uninit();
        // SAFETY: the owner fills `found` when it returns true.
        unsafe {
            (self.table().fact_type)(self.table().owner, PwStr::new(name), found.as_mut_ptr())
                .then(|| found.assume_init())
        }
    }

    pub fn keep_kind(&self, name: &str) {
        // SAFETY: the name outlives the call.
        unsafe { (self.table().keep_kind)(self.table().owner, PwStr::new(name)) }
    }

    /// Tells the keeper what a Rust pass is doing to the module.
    ///
    /// # Safety
    /// All that the request names must be of this module, and allocated. No pass of LLVM's may be at work.
    pub unsafe fn serve(&self, module: LLVMModuleRef, pass: &str, request: Request<'_>) -> bool {
        // SAFETY: the caller promises this, and the keeper follows a handle later only while a value
        // handle says that it is alive.
        unsafe {
            let request = std::mem::transmute::<Request<'_>, Request<'static>>(request);
            (self.table().serve)(self.table().owner, module, PwStr::new(pass), request)
        }
    }

    /// Counts a fact of the macro at `file:line` as lost, and warns of it.
    pub fn note_unplaced(&self, module: Module<'_>, fact: &str, file: &str, line: u32, why: &str) {
        let place = format!("{file}:{line}");
        let [fact, place, why] = [fact, &place, why].map(PwStr::new);
        // SAFETY: the module is alive, and the strings outlive the call.
        unsafe { (self.table().note_unplaced)(self.table().owner, module.raw(), fact, place, why) }
    }

    pub fn losses(&self, module: Module<'_>) -> Vec<Loss> {
        unsafe extern "C" fn report(state: *mut c_void, fact: PwStr, place: PwStr, what: PwStr) {
            // SAFETY: `state` is the list below, and the owner lends the strings for this call.
            unsafe {
                let place = (place.size > 0).then(|| place.to_text());
                let loss = Loss { fact: fact.to_text(), place, message: what.to_text() };
                (*state.cast::<Vec<Loss>>()).push(loss)
            }
        }
        let mut losses: Vec<Loss> = Vec::new();
        let state: *mut c_void = (&raw mut losses).cast();
        // SAFETY: the module is alive, and the list outlives the call.
        unsafe { (self.table().losses)(self.table().owner, module.raw(), state, report) };
        losses
    }

    pub fn tallies(&self, module: Module<'_>) -> BTreeMap<String, Tally> {
        unsafe extern "C" fn report(state: *mut c_void, name: PwStr, tally: Tally) {
            // SAFETY: `state` is the map below, and the owner lends the name for this call.
            unsafe { (*state.cast::<BTreeMap<String, Tally>>()).insert(name.to_text(), tally) };
        }
        let mut tallies: BTreeMap<String, Tally> = BTreeMap::new();
        // SAFETY: the module is alive, and the map outlives the call.
        unsafe {
            (self.table().tallies)(
                self.table().owner,
                module.raw(),
                (&raw mut tallies).cast(),
                report,
            )
        };
        tallies
    }
}
