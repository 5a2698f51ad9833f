//! LLVM's `PreservedAnalyses`, and the keys that name analyses in it.

use std::{
    any::TypeId,
    collections::BTreeMap,
    fmt,
    sync::{Mutex, PoisonError},
};

use crate::ffi::*;

/// The address that identifies an analysis to LLVM's managers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(pub(crate) *const PwKey);

impl Key {
    /// The key of a type, which is the same on every thread for the life of the process.
    pub(crate) fn of<T: 'static>() -> Self {
        static KEYS: Mutex<BTreeMap<TypeId, &'static u64>> = Mutex::new(BTreeMap::new());
        let mut keys = KEYS.lock().unwrap_or_else(PoisonError::into_inner);
        let key: &u64 = keys.entry(TypeId::of::<T>()).or_insert_with(|| Box::leak(Box::new(0)));
        Self(std::ptr::from_ref(key).cast())
    }

    pub(crate) fn known(which: PwKnownKey) -> Self {
        // SAFETY: it only takes an address.
        Self(unsafe { pw_known_key(which) })
    }

    pub(crate) fn llvm(which: PwLlvmAnalysis) -> Self {
        // SAFETY: it only takes an address.
        Self(unsafe { pw_llvm_analysis_key(which) })
    }
}

/// A group of analyses that can be preserved as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum AnalysisSet {
    /// The analyses that depend only on blocks and edges: LLVM's `CFGAnalyses`.
    Cfg = PW_SET_CFG,
    /// All module analyses.
    AllOnModule = PW_SET_ALL_ON_MODULE,
    /// All analyses of call-graph components.
    AllOnScc = PW_SET_ALL_ON_CGSCC,
    /// All function analyses.
    AllOnFunction = PW_SET_ALL_ON_FUNCTION,
    /// All loop analyses.
    AllOnLoop = PW_SET_ALL_ON_LOOP,
}

/// Which cached results stay valid after a pass.
///
/// A pass need not build one, since its context derives one from the edits. See
/// [`FunctionCx::preserved`](crate::FunctionCx::preserved).
pub struct PreservedAnalyses(*mut PwPreserved);

impl PreservedAnalyses {
    /// Preserves every analysis.
    pub fn all() -> Self {
        // SAFETY: it only allocates.
        Self(unsafe { pw_preserved_new(true) })
    }

    /// Preserves no analysis.
    pub fn none() -> Self {
        // SAFETY: it only allocates.
        Self(unsafe { pw_preserved_new(false) })
    }

    /// Also preserves the set, except for those of its members that are abandoned.
    #[must_use]
    pub fn preserve_set(self, set: AnalysisSet) -> Self {
        // SAFETY: the object is ours.
        unsafe { pw_preserved_add_set(self.0, set as u32) };
        self
    }

    /// Preserves only what both preserve.
    #[must_use]
    pub fn intersect(self, other: &Self) -> Self {
        // SAFETY: both objects are alive, and `self` is owned, so they are not the same.
        unsafe { pw_preserved_intersect(self.0, other.0) };
        self
    }

    /// Whether nothing at all is invalidated.
    pub fn are_all_preserved(&self) -> bool {
        // SAFETY: the object is alive.
        unsafe { pw_preserved_is_all(self.0) }
    }

    /// Whether the set is preserved, less any members that are abandoned.
    pub fn is_set_preserved(&self, set: AnalysisSet) -> bool {
        self.has_in(Key::of::<Self>(), set)
    }

    pub(crate) fn with(self, key: Key) -> Self {
        // SAFETY: the object is ours, and the key is only compared.
        unsafe { pw_preserved_add(self.0, key.0) };
        self
    }

    pub(crate) fn without(self, key: Key) -> Self {
        // SAFETY: the object is ours, and the key is only compared.
        unsafe { pw_preserved_abandon(self.0, key.0) };
        self
    }

    pub(crate) fn has(&self, key: Key) -> bool {
        // SAFETY: the object is alive.
        unsafe { pw_preserved_has(self.0, key.0) }
    }

    /// Whether `key` is preserved by its own name, not as one of all.
    pub(crate) fn names(&self, key: Key) -> bool {
        self.has(key) && !self.has(Key::of::<Self>())
    }

    pub(crate) fn has_in(&self, key: Key, set: AnalysisSet) -> bool {
        // SAFETY: the object is alive.
        unsafe { pw_preserved_has_set(self.0, key.0, set as u32) }
    }

    pub(crate) fn abandons(&self, key: Key) -> bool {
        // SAFETY: the object is alive.
        unsafe { pw_preserved_abandons(self.0, key.0) }
    }

    pub(crate) fn raw(&self) -> *mut PwPreserved {
        self.0
    }

    /// # Safety
    /// `raw` must outlive the result, which must only be read.
    pub(crate) unsafe fn borrowed(raw: *const PwPreserved) -> std::mem::ManuallyDrop<Self> {
        std::mem::ManuallyDrop::new(Self(raw.cast_mut()))
    }
}

impl Clone for PreservedAnalyses {
    fn clone(&self) -> Self {
        let copy = Self::none();
        // SAFETY: both objects are alive.
        unsafe { pw_preserved_assign(copy.0, self.0) };
        copy
    }
}

impl Drop for PreservedAnalyses {
    fn drop(&mut self) {
        // SAFETY: the object is ours.
        unsafe { pw_preserved_free(self.0) }
    }
}

impl fmt::Debug for PreservedAnalyses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("PreservedAnalyses"))
            .field("all", &self.are_all_preserved())
            .field("cfg", &self.is_set_preserved(AnalysisSet::Cfg))
            .finish_non_exhaustive()
    }
}
