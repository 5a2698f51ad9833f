//! Puts analyses written in Rust into LLVM's managers, and decides when their results are invalid.

use std::{
    any::{TypeId, type_name},
    cell::{Cell, UnsafeCell},
    ffi::c_void,
    rc::Rc,
};

use super::{
    Analysis, AnalysisSet, Key, PreservedAnalyses, Source, Survives, Target, Unit,
    lasting::{AnyResult, Lasting},
    registered::{Analyses, Descriptor, Frame, OwnFactsChanged},
    scope::{Run, Scope, Shared},
};
use crate::{
    Error, Result,
    ffi::*,
    ir::{FunctionId, Module},
};

type Compute = for<'ir> fn(Source<'ir, 'ir>) -> anyhow::Result<AnyResult>;

/// An analysis as a plugin registers it.
#[derive(Clone)]
pub(crate) struct Definition {
    pub descriptor: Descriptor,
    compute: Compute,
}

impl Definition {
    pub fn new<A: Analysis>(name: &str) -> Self {
        let descriptor = Descriptor {
            name: name.to_owned(),
            id: TypeId::of::<A>(),
            key: Key::of::<A>(),
            unit: A::Unit::UNIT,
            all: A::Unit::ALL,
            survives: A::SURVIVES,
        };
        let compute: Compute = |source| {
            let result = A::compute(&A::Unit::view(source))?;
            Ok(Guarded::new(Box::new(UnsafeCell::new(result))))
        };
        Self { descriptor, compute }
    }
}

/// What a manager caches. A failure is cached too, and is reported each time that it is asked for.
struct Cached {
    registered: Rc<Registered>,
    managers: PwManagers,
    uses: Vec<(Key, PwUnit)>,
    value: Result<AnyResult, String>,
    /// For a result that survives everything and is not abandoned, this is its function.
    lasts_with: Cell<Option<(LLVMValueRef, FunctionId)>>,
}

struct Registered {
    shared: Rc<Shared>,
    descriptor: Descriptor,
    compute: Compute,
}

impl Analyses {
    /// # Safety
    /// `managers` must have the manager for `unit`, and stay where it is while passes run.
    pub unsafe fn register(
        shared: &Rc<Shared>,
        definitions: &[Definition],
        managers: *const PwManagers,
        unit: PwUnit,
    ) {
        for Definition { descriptor, compute: own } in
            definitions.iter().filter(|each| each.descriptor.unit == unit)
        {
            let state = Rc::new(Registered {
                shared: shared.clone(),
                descriptor: descriptor.clone(),
                compute: *own,
            });
            let analysis = PwAnalysis {
                key: descriptor.key.0,
                name: PwStr::new(&state.descriptor.name),
                state: Rc::into_raw(state).cast_mut().cast(),
                compute: Some(compute),
                invalidate: Some(invalidate),
                drop_result: Some(drop_result),
                drop: Some(drop_registered),
            };
            // SAFETY: the shim keeps `state`, and with it the name, until it calls `drop`.
            unsafe { pw_analysis_register(managers, unit, analysis) };
        }
    }

    fn descriptor<A: Analysis>(&self) -> Result<&Descriptor> {
        self.registered.iter().find(|known| known.id == TypeId::of::<A>()).ok_or_else(|| {
            Error::Analysis {
                analysis: type_name::<A>().to_owned(),
                why: "it is not registered; add it to the plugin with `r.analysis::<…>(NAME)`"
                    .into(),
            }
        })
    }

    /// LLVM would read an unfinished cache entry if an analysis asked for itself.
    fn refuse_cycle(&self, descriptor: &Descriptor, target: Target) -> Result<()> {
        let computing = self.computing.borrow();
        let Some(start) =
            computing.iter().position(|f| (f.key, f.target) == (descriptor.key, target))
        else {
            return Ok(());
        };
        let keys = computing[start..].iter().map(|frame| frame.key).chain([descriptor.key]);
        let names: Vec<&str> = keys
            .filter_map(|key| {
                Some(self.registered.iter().find(|known| known.key == key)?.name.as_str())
            })
            .collect();
        let why = format!("it depends on itself: {}", names.join(" -> "));
        Err(Error::Analysis { analysis: descriptor.name.clone(), why })
    }

    fn result<A: Analysis>(
        &self,
        run: &Run<'_>,
        target: Target,
        compute: bool,
    ) -> Result<Option<*mut A>> {
        let descriptor = self.descriptor::<A>()?;
        self.refuse_cycle(descriptor, target)?;
        // SAFETY: the analysis is registered for this kind of unit, and is not being computed. The
        // shim returns what our `compute` made for this key, so it holds an `A`.
        unsafe {
            let (unit, key) = (target.unit(), descriptor.key.0);
            let module = Module::from_raw(run.module);
            let compute = compute || self.lasting.has(module, target, descriptor.key);
            let cached =
                pw_analysis_result(&run.managers, unit, key, target.ir(), compute).cast::<Cached>();
            if cached.is_null() {
                return Ok(None);
            }
            self.note_use(descriptor.key, target);
            match &(*cached).value {
                Ok(value) => Ok(Some(value.get().cast())),
                Err(why) => {
                    Err(Error::Analysis { analysis: descriptor.name.clone(), why: why.clone() })
                }
            }
        }
    }

    pub fn compute<A: Analysis>(&self, source: Source<'_, '_>) -> Result<*mut A> {
        let (descriptor, run) = (self.descriptor::<A>()?, source.scope.run);
        let refuse =
            |why: &str| Err(Error::Analysis { analysis: descriptor.name.clone(), why: why.into() });
        if source.function().is_some_and(|function| function.is_declaration()) {
            return refuse("the function has no body");
        }
        if run.is_in_loop() && descriptor.unit == PW_UNIT_FUNCTION {
            return refuse("a loop pass cannot compute a function analysis; see `cached`");
        }
        self.refuse_cycle(descriptor, source.target)?;
        source.scope.prepare(source.target, descriptor.key)?;
        if let Some(result) = self.result(run, source.target, false)? {
            return Ok(result);
        }
        source.scope.facts().flush()?;
        Ok(self.result(run, source.target, true)?.expect("it was just computed"))
    }

    /// The cached result as it stands, whatever the pass has edited since.
    pub fn cached<A: Analysis>(&self, run: &Run<'_>, target: Target) -> Result<Option<*mut A>> {
        let result = self.result(run, target, false)?;
        if let (Some(_), Target::Module(_)) = (result, target) {
            self.note_reader(run, Key::of::<A>());
        }
        Ok(result)
    }

    /// If a function or loop analysis is being computed, makes it depend on the module analysis `key`.
    fn note_reader(&self, run: &Run<'_>, key: Key) {
        let computing = self.computing.borrow();
        let Some(reader) = computing.last().filter(|it| it.target.unit() != PW_UNIT_MODULE) else {
            return;
        };
        if let Target::Function(function) = reader.target {
            // SAFETY: the function is alive, and the keys are only compared.
            unsafe { pw_analysis_depend_on_module(&run.managers, function, reader.key.0, key.0) };
        }
        let mut readers = self.readers.borrow_mut();
        if !readers.contains(&(key, reader.key)) {
            readers.push((key, reader.key));
        }
    }
}

impl Cached {
    fn is_invalidated(
        &self,
        preserved: &PreservedAnalyses,
        other: impl Fn(Key) -> Option<bool>,
    ) -> bool {
        let (analyses, descriptor) =
            (&self.registered.shared.analyses, &self.registered.descriptor);
        let (key, declared) = (descriptor.key, analyses.declared.borrow().clone());
        if preserved.abandons(key) {
            return true;
        }
        let outlives_all = descriptor.survives == Survives::Everything && self.value.is_ok();
        if outlives_all || preserved.names(key) || declared.contains(&key) {
            return false;
        }
        let foreign_facts = preserved.abandons(Key::known(PW_KEY_VERIFIER))
            && !preserved.abandons(Key::of::<OwnFactsChanged>());
        let stays_with_cfg = descriptor.survives == Survives::UnchangedCfg
            && self.uses.iter().all(|used| used.1 == descriptor.unit);
        let is_preserved = |key: Key| preserved.has(key) || preserved.has_in(key, descriptor.all);
        let stands = (is_preserved(key) && !foreign_facts)
            || (stays_with_cfg && preserved.has_in(key, AnalysisSet::Cfg));
        // A function's outdated results were dropped at the update or edit, so the rest are current.
        let may_be_outdated = descriptor.unit == PW_UNIT_MODULE || !analyses.is_for_module.get();
        !stands
            || self.uses.iter().any(|&(used, unit)| {
                (may_be_outdated && declared.contains(&used))
                    || if unit == descriptor.unit {
                        other(used).unwrap_or_else(|| !is_preserved(used))
                    } else {
                        preserved.abandons(used)
                    }
            })
    }
}

unsafe extern "C" fn compute(
    state: *mut c_void,
    managers: *const PwManagers,
    ir: *mut c_void,
) -> *mut c_void {
    // SAFETY: `state` came from `Rc::into_raw` in `register`, and the shim keeps its own count.
    let (registered, managers) = unsafe {
        Rc::increment_strong_count(state.cast::<Registered>());
        (Rc::from_raw(state.cast::<Registered>()), *managers)
    };
    let Registered { shared, descriptor, compute } = &*registered;
    let analyses = &shared.analyses;
    let target = Target::new(descriptor.unit, ir);
    analyses.computing.borrow_mut().push(Frame { key: descriptor.key, target, uses: Vec::new() });
    let mut lasts_with: Option<(LLVMValueRef, FunctionId)> = None;
    let value = guard(|| {
        // SAFETY: LLVM frees nothing while an analysis runs.
        let run = unsafe { Run::new(shared, managers, target, &descriptor.name) };
        run.scope(|scope: &Scope<'_>| {
            let source = Source { scope, target };
            if let (Survives::Everything, Target::Function(raw)) = (descriptor.survives, target) {
                lasts_with = source.function().map(|function| (raw, function.id()));
            }
            let Some(held) = analyses.lasting.take(scope.module, target, descriptor.key) else {
                return compute(source);
            };
            for key in held.outer {
                analyses.note_use(key, Target::Module(run.module));
                analyses.note_reader(&run, key);
            }
            Ok(held.value)
        })
    });
    let uses = analyses.computing.borrow_mut().pop().map(|frame| frame.uses).unwrap_or_default();
    let value = value.map_err(describe);
    Box::into_raw(Box::new(Cached {
        registered,
        managers,
        uses,
        value,
        lasts_with: lasts_with.into(),
    }))
    .cast()
}

unsafe extern "C" fn invalidate(
    result: *mut c_void,
    ir: *mut c_void,
    preserved: *const PwPreserved,
    others: *mut PwInvalidator,
) -> bool {
    // SAFETY: `result` came from `compute`, and its manager is the one that is invalidating. The
    // invalidator is asked only about results that are cached, as LLVM requires.
    unsafe {
        let cached = &*result.cast::<Cached>();
        let unit = cached.registered.descriptor.unit;
        let goes = cached.is_invalidated(&PreservedAnalyses::borrowed(preserved), |key| {
            pw_analysis_is_cached(&cached.managers, unit, key.0, ir)
                .then(|| pw_analysis_is_invalidated(others, unit, key.0, ir, preserved))
        });
        if goes {
            cached.lasts_with.take();
        }
        goes
    }
}

unsafe extern "C" fn drop_result(result: *mut c_void) {
    // SAFETY: `result` came from `compute`, and the shim drops it once.
    let cached = unsafe { Box::from_raw(result.cast::<Cached>()) };
    guard_or_exit(|| {
        let Cached { registered, uses, value, lasts_with, .. } = *cached;
        if let (Ok(value), Some((raw, function))) = (value, lasts_with.take()) {
            let outer = uses.iter().filter(|used| used.1 == PW_UNIT_MODULE).map(|used| used.0);
            let (key, outer) = (registered.descriptor.key, outer.collect());
            registered.shared.analyses.lasting.hold(raw, Lasting { key, function, outer, value });
        }
        Ok(())
    });
}

unsafe extern "C" fn drop_registered(state: *mut c_void) {
    // SAFETY: `state` came from `Rc::into_raw` in `register`, and the shim drops it once.
    drop_guarded(unsafe { Rc::from_raw(state.cast::<Registered>()) });
}
