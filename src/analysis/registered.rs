//! What the library knows about one plugin's analyses while its passes run.

use std::{
    any::TypeId,
    cell::{Cell, RefCell},
};

use super::{AnalysisSet, Key, PreservedAnalyses, Target, lasting::LastingResults};
use crate::ffi::*;

/// Which changes to the IR leave an analysis's result in the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Survives {
    /// Any change to its unit's code or facts drops it.
    Nothing,
    /// It rests only on blocks and edges.
    UnchangedCfg,
    /// It stays until it is abandoned or its unit is gone, whatever passes run. Its weak handles
    /// follow the changes. A loop is gone whenever LLVM drops its `LoopInfo`.
    Everything,
}

/// What LLVM's managers need to know about a registered analysis.
#[derive(Clone)]
pub(crate) struct Descriptor {
    pub name: String,
    pub id: TypeId,
    pub key: Key,
    pub unit: PwUnit,
    pub all: AnalysisSet,
    pub survives: Survives,
}

/// A computation under way, with the analyses that it has asked for.
pub(super) struct Frame {
    pub(super) key: Key,
    pub(super) target: Target,
    pub(super) uses: Vec<(Key, PwUnit)>,
}

/// One plugin's analyses.
#[derive(Default)]
pub(crate) struct Analyses {
    pub(super) registered: Vec<Descriptor>,
    pub(super) computing: RefCell<Vec<Frame>>,
    /// During an invalidation, these are the results that the pass has updated in place.
    pub(super) declared: RefCell<Vec<Key>>,
    /// Whether the module's results are being invalidated, when function results may be borrowed.
    pub(super) is_for_module: Cell<bool>,
    /// Module analyses, each with a function or loop analysis that has read it.
    pub(super) readers: RefCell<Vec<(Key, Key)>>,
    pub lasting: LastingResults,
}

/// Stands for this plugin in a `PreservedAnalyses`.
pub(super) struct OwnFactsChanged;

impl Analyses {
    pub fn new(registered: Vec<Descriptor>) -> Self {
        Self { registered, ..Self::default() }
    }

    pub fn has(&self, key: Key) -> bool {
        self.registered.iter().any(|known| known.key == key)
    }

    pub fn note_use(&self, key: Key, target: Target) {
        if let Some(frame) = self.computing.borrow_mut().last_mut()
            && !frame.uses.contains(&(key, target.unit()))
        {
            frame.uses.push((key, target.unit()));
        }
    }

    /// The function and loop analyses that have read the module analysis `key`.
    pub fn readers_of(&self, key: Key) -> Vec<Key> {
        self.readers.borrow().iter().filter(|pair| pair.0 == key).map(|pair| pair.1).collect()
    }

    /// What a change of facts preserves: everything but our analyses of `units` that read facts.
    pub fn after_facts(&self, units: &[PwUnit], declared: &[Key]) -> PreservedAnalyses {
        // Every plugin can name the verifier's key, so the others learn of the change through it.
        let changed = PreservedAnalyses::all().without(Key::known(PW_KEY_VERIFIER));
        let untrue = self.registered.iter().filter(|known| {
            units.contains(&known.unit)
                && known.survives == Survives::Nothing
                && !declared.contains(&known.key)
        });
        untrue.fold(changed.without(Key::of::<OwnFactsChanged>()), |all, known| {
            all.without(known.key)
        })
    }

    /// Runs an invalidation that keeps the `declared` results and drops what was built on them.
    pub fn while_invalidating(&self, target: Target, declared: &[Key], invalidate: impl FnOnce()) {
        self.declared.replace(declared.to_vec());
        self.is_for_module.set(target.unit() == PW_UNIT_MODULE);
        invalidate();
        self.is_for_module.set(false);
        self.declared.take();
    }
}
