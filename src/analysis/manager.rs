//! Puts analyses written in Rust into LLVM's managers, and decides when their results go.

use std::{
    any::{Any, TypeId, type_name},
    cell::{Cell, RefCell, UnsafeCell},
    ffi::c_void,
    rc::Rc,
};

use super::{
    Analysis, AnalysisSet, Key, PreservedAnalyses, Source, Survives, Target, Unit,
    parked::{Parked, Parking},
    scope::{Run, Scope, Shared},
};
use crate::{
    Error, Result,
    ffi::*,
    ir::{FunctionId, Module},
};

type Compute = for<'ir> fn(Source<'ir, 'ir>) -> anyhow::Result<Box<UnsafeCell<dyn Any>>>;

/// A registered analysis.
#[derive(Clone)]
pub(crate) struct Descriptor {
    pub name: String,
    pub id: TypeId,
    pub key: Key,
    pub unit: PwUnit,
    all: AnalysisSet,
    survives: Survives,
    compute: Compute,
}

impl Descriptor {
    pub fn new<A: Analysis>(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            id: TypeId::of::<A>(),
            key: Key::of::<A>(),
            unit: A::Unit::UNIT,
            all: A::Unit::ALL,
            survives: A::SURVIVES,
            compute: |source| Ok(Box::new(UnsafeCell::new(A::compute(&A::Unit::view(source))?))),
        }
    }
}

/// A computation under way, with the analyses that it has asked for.
struct Frame {
    key: Key,
    target: Target,
    uses: Vec<(Key, PwUnit)>,
}

/// What a manager caches. A failure is cached too, and reported to each who asks.
struct Cached {
    registered: Rc<Registered>,
    managers: PwManagers,
    uses: Vec<(Key, PwUnit)>,
    value: Result<Box<UnsafeCell<dyn Any>>, String>,
    /// The function of a result that survives everything, until that is abandoned.
    lasts_with: Cell<Option<(LLVMValueRef, FunctionId)>>,
}

struct Registered {
    shared: Rc<Shared>,
    descriptor: Descriptor,
}

/// One plugin's analyses.
#[derive(Default)]
pub(crate) struct Analyses {
    registered: Vec<Descriptor>,
    computing: RefCell<Vec<Frame>>,
    /// While we invalidate: the results that the pass has updated in place.
    vouched: RefCell<Vec<Key>>,
    /// While we invalidate: whether it is the module's turn, when function results may be borrowed.
    is_for_module: Cell<bool>,
    /// Module analyses, each with a function or loop analysis that has read it.
    readers: RefCell<Vec<(Key, Key)>>,
    pub parking: Parking,
}

/// Stands for this plugin in a `PreservedAnalyses`.
struct OwnFactsChanged;

impl Analyses {
    pub fn new(registered: Vec<Descriptor>) -> Self {
        Self { registered, ..Self::default() }
    }

    /// # Safety
    /// `managers` must have the manager for `unit`, and stay where it is while passes run.
    pub unsafe fn register(shared: &Rc<Shared>, managers: *const PwManagers, unit: PwUnit) {
        for descriptor in
            shared.analyses.registered.iter().filter(|descriptor| descriptor.unit == unit)
        {
            let state =
                Rc::new(Registered { shared: shared.clone(), descriptor: descriptor.clone() });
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

    pub fn note_use(&self, key: Key, target: Target) {
        if let Some(frame) = self.computing.borrow_mut().last_mut()
            && !frame.uses.contains(&(key, target.unit()))
        {
            frame.uses.push((key, target.unit()));
        }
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
            let compute = compute || self.parking.has(module, target, descriptor.key);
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

    /// If a function or loop analysis is being computed, makes it go with the module analysis `key`.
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

    /// The function and loop analyses that have read the module analysis `key`.
    pub fn readers_of(&self, key: Key) -> Vec<Key> {
        self.readers.borrow().iter().filter(|pair| pair.0 == key).map(|pair| pair.1).collect()
    }

    /// Everything but our analyses of `units` that a change of facts makes untrue.
    pub fn after_facts(&self, units: &[PwUnit], vouched: &[Key]) -> PreservedAnalyses {
        // Every plugin can name the verifier's key, so the others learn of the change through it.
        let changed = PreservedAnalyses::all().without(Key::known(PW_KEY_VERIFIER));
        let untrue = self.registered.iter().filter(|known| {
            units.contains(&known.unit)
                && known.survives == Survives::Nothing
                && !vouched.contains(&known.key)
        });
        untrue.fold(changed.without(Key::of::<OwnFactsChanged>()), |all, known| {
            all.without(known.key)
        })
    }

    /// Runs an invalidation that spares the `vouched` results and drops what was built on them.
    pub fn sparing(&self, target: Target, vouched: &[Key], invalidate: impl FnOnce()) {
        self.vouched.replace(vouched.to_vec());
        self.is_for_module.set(target.unit() == PW_UNIT_MODULE);
        invalidate();
        self.is_for_module.set(false);
        self.vouched.take();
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
        let (key, vouched) = (descriptor.key, analyses.vouched.borrow().clone());
        if preserved.abandons(key) {
            return true;
        }
        let outlives_all = descriptor.survives == Survives::Everything && self.value.is_ok();
        if outlives_all || preserved.names(key) || vouched.contains(&key) {
            return false;
        }
        let foreign_facts = preserved.abandons(Key::known(PW_KEY_VERIFIER))
            && !preserved.abandons(Key::of::<OwnFactsChanged>());
        let stays_with_cfg = descriptor.survives == Survives::UnchangedCfg
            && self.uses.iter().all(|used| used.1 == descriptor.unit);
        let is_preserved = |key: Key| preserved.has(key) || preserved.has_in(key, descriptor.all);
        let stands = (is_preserved(key) && !foreign_facts)
            || (stays_with_cfg && preserved.has_in(key, AnalysisSet::Cfg));
        // A function's results went at the update, or with its edits. Those there now are current.
        let may_be_outdated = descriptor.unit == PW_UNIT_MODULE || !analyses.is_for_module.get();
        !stands
            || self.uses.iter().any(|&(used, unit)| {
                (may_be_outdated && vouched.contains(&used))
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
    let Registered { shared, descriptor } = &*registered;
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
            let Some(parked) = analyses.parking.take(scope.module, target, descriptor.key) else {
                return (descriptor.compute)(source);
            };
            for key in parked.outer {
                analyses.note_use(key, Target::Module(run.module));
                analyses.note_reader(&run, key);
            }
            Ok(parked.value)
        })
    });
    let uses = analyses.computing.borrow_mut().pop().map(|frame| frame.uses).unwrap_or_default();
    let value = value.map_err(|error| format!("{error:#}"));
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
            registered.shared.analyses.parking.park(raw, Parked { key, function, outer, value });
        }
        Ok(())
    });
}

unsafe extern "C" fn drop_registered(state: *mut c_void) {
    // SAFETY: `state` came from `Rc::into_raw` in `register`, and the shim drops it once.
    let registered = unsafe { Rc::from_raw(state.cast::<Registered>()) };
    guard_or_exit(|| {
        drop(registered);
        Ok(())
    });
}
