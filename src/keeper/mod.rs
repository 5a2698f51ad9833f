//! The keeper: carries facts across passes that know nothing of them. `docs/keeper.md` lists its
//! rules.
//!
//! It watches passes through LLVM's instrumentation. A *session* tracks the functions that a pass
//! is at work on, and ends when LLVM moves on from them; between sessions, all that is kept is the
//! metadata itself.
//!
//! The keeper's handles are `'static`, since LLVM frees values under them. It follows one only
//! while a value handle says that its value is alive.

mod class;
mod labels;
mod lift;
pub(crate) mod link;
mod locations;
mod loops;
mod parts;
mod passes;
mod rules;
mod session;
mod tags;
mod tally;
mod work;

use rustc_hash::FxHashMap;
pub use tally::Tally;

use self::{
    passes::{Pass, Role},
    work::Work,
};
use crate::{fact::erased::FactType, ffi::*, ir::*};

/// What a pass runs on.
#[derive(Clone, Copy)]
struct Unit {
    size: PwUnit,
    ir: *mut std::ffi::c_void,
}

impl Unit {
    /// # Safety
    /// The unit must be alive.
    unsafe fn functions(self) -> Vec<Function<'static>> {
        // SAFETY: the caller's promise; `size` says what `ir` is.
        unsafe {
            match self.size {
                PW_UNIT_MODULE => Module::from_raw(self.ir.cast()).definitions(),
                PW_UNIT_CGSCC => Function::collect(|out| pw_scc_functions(self.ir, out)),
                PW_UNIT_FUNCTION => vec![Function::from_raw(self.ir.cast())],
                _ => vec![Block::from_block(pw_loop_header(self.ir.cast())).function()],
            }
        }
    }
}

/// What the plugins have told the keeper.
#[derive(Default)]
struct Knowledge {
    types: Vec<FactType>,
    foreign_kinds: Vec<String>,
    /// Whether the module may have kinds that the keeper has not seen.
    outdated: bool,
}

/// The keeper of one `PassBuilder`.
#[derive(Default)]
pub(crate) struct Keeper {
    knowledge: Knowledge,
    rust_passes: Vec<Vec<u8>>,
    /// By the address and length of the name, which LLVM keeps static.
    passes: FxHashMap<(usize, usize), Pass>,
    /// The passes that are running, outermost first, with the size of their units.
    running: Vec<(Pass, PwUnit)>,
    work: Option<Work>,
}

impl Keeper {
    fn declare_pass(&mut self, name: &[u8]) {
        if !self.rust_passes.iter().any(|known| known == name) {
            self.rust_passes.push(name.to_vec());
        }
    }

    /// The first type with a name stays, unless a later one has rules for loops.
    fn declare_fact(&mut self, new: FactType) {
        // A Rust pass declares each type that it has used, whose kind may be new to the module.
        self.knowledge.outdated |=
            !self.work.as_ref().is_some_and(|work| work.has_fact(new.name()));
        let types = &mut self.knowledge.types;
        match types.iter_mut().find(|known| known.name() == new.name()) {
            Some(known) if new.follows_loops() && !known.follows_loops() => *known = new,
            Some(_) => return,
            None => types.push(new),
        }
        self.knowledge.outdated = true;
    }

    fn keep_kind(&mut self, kind: String) {
        if !self.knowledge.foreign_kinds.contains(&kind) {
            self.knowledge.foreign_kinds.push(kind);
            self.knowledge.outdated = true;
        }
    }

    fn fact_type(&self, name: &[u8]) -> Option<FactType> {
        self.knowledge.types.iter().find(|known| known.name() == name).copied()
    }

    /// The work on `module`, with all of its kinds known.
    fn work_on(&mut self, module: Module<'static>) -> &mut Work {
        if !self.work.as_ref().is_some_and(|work| work.is_on(module)) {
            self.work = Some(Work::new(module));
            self.knowledge.outdated = true;
        }
        let work = self.work.as_mut().expect("it was just set");
        if std::mem::take(&mut self.knowledge.outdated) {
            work.learn(&self.knowledge);
        }
        work
    }

    /// The innermost running pass, if it may change the IR between the passes that it runs.
    fn watched_outer(&self) -> Option<&Pass> {
        let pass = &self.running.last()?.0;
        matches!(pass.role, Role::Known(_) | Role::Unknown).then_some(pass)
    }

    /// # Safety
    /// The event must be one that LLVM is delivering.
    pub unsafe fn before_pass(&mut self, event: &PwPassEvent) {
        // SAFETY: the caller's promise.
        let name = unsafe { event.pass.bytes() };
        let pass = self.passes.entry((name.as_ptr().addr(), name.len())).or_insert_with(|| {
            Pass::named(name, self.rust_passes.iter().any(|known| known == name))
        });
        let (pass, unit) = (pass.clone(), Unit { size: event.unit, ir: event.ir });
        let outermost = self.running.is_empty();
        let outer = self.watched_outer().cloned();
        self.running.push((pass.clone(), unit.size));
        if unit.ir.is_null() {
            return;
        }
        let module = match &self.work {
            Some(work) if !outermost => work.module,
            // SAFETY: the unit is alive, and one that is no module has a function.
            _ => unsafe {
                match unit.size {
                    PW_UNIT_MODULE => Module::from_raw(unit.ir.cast()),
                    _ => unit.functions()[0].module(),
                }
            },
        };
        let work = self.work_on(module);
        if work.has_kinds() {
            if let Some(outer) = outer {
                work.interrupt(&outer);
            }
            // SAFETY: the unit is alive.
            unsafe { work.before(&pass, unit) };
        }
    }

    /// # Safety
    /// The event must be one that LLVM is delivering.
    pub unsafe fn after_pass(&mut self, event: &PwPassEvent) {
        let Some((pass, size)) = self.running.pop() else { return };
        self.knowledge.outdated |=
            (pass.role == Role::Unknown && event.changed) || size == PW_UNIT_MODULE;
        let is_nested = self.watched_outer().is_some();
        let Some(work) = self.work.as_mut().filter(|work| work.has_kinds()) else { return };
        // SAFETY: the unit is alive, or null.
        unsafe { work.after(&pass, Unit { size, ir: event.ir }, event.changed) };
        if is_nested || self.running.last().is_none_or(|outer| outer.1 == PW_UNIT_MODULE) {
            work.end_session();
        }
        if size == PW_UNIT_MODULE {
            work.end_module_pass();
        }
        if self.running.is_empty() {
            work.leave_clean();
        }
    }
}
