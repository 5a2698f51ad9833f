//! What a pass has changed, and the `PreservedAnalyses` that follows from it.

use super::{AnalysisSet, Key, PreservedAnalyses, registered::Analyses};
use crate::ffi::*;

/// The first result of each pair points to the second, but LLVM does not invalidate it with that.
const UNDECLARED_DEPENDENCIES: [(PwLlvmAnalysis, PwLlvmAnalysis); 4] = [
    (PW_ANALYSIS_REGION_INFO, PW_ANALYSIS_DOMINATOR_TREE),
    (PW_ANALYSIS_REGION_INFO, PW_ANALYSIS_POST_DOMINATOR_TREE),
    (PW_ANALYSIS_BLOCK_FREQUENCY, PW_ANALYSIS_LOOP_INFO),
    (PW_ANALYSIS_BLOCK_FREQUENCY, PW_ANALYSIS_BRANCH_PROBABILITY),
];

/// How deep a change is. Each level includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    #[default]
    Nothing,
    /// Only cached results were updated or given up.
    Results,
    Facts,
    Code,
    Cfg,
}

/// Which of LLVM's analyses the edits update in place. The other two need the dominator tree.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Kept {
    pub(crate) dominators: bool,
    pub(crate) loops: bool,
    pub(crate) memory_ssa: bool,
}

/// The changes to one function, or to the module.
#[derive(Default)]
pub(crate) struct Changes {
    pub total: Level,
    /// What the managers have not been told yet.
    pub pending: Level,
    /// Whether LLVM's verifier has yet to see the latest change to the code.
    pub unverified: bool,
    /// The same for changes to symbols on which no function pass can trip.
    pub unverified_symbols: bool,
    /// While this is `Some`, only these instructions can make the function unfit for an analysis.
    pub unchecked: Option<Vec<LLVMValueRef>>,
    /// Whether edits may have made the clobbers that MemorySSA has cached untrue.
    pub stale_clobbers: bool,
    /// GlobalsAA stays valid only while functions access no memory that they did not before.
    pub new_accesses: bool,
    pub kept: Kept,
    /// LLVM's analyses that have outlived an edit of the code, and so outlive the next.
    pub survivors: Vec<Key>,
    /// Rust analyses that the pass has declared preserved.
    pub declared: Vec<Key>,
    pub limit: Option<PreservedAnalyses>,
    pub asserted: Option<PreservedAnalyses>,
}

impl Changes {
    #[inline]
    pub fn note(&mut self, level: Level) {
        self.total = self.total.max(level);
        self.pending = self.pending.max(level);
    }

    /// Whether what is pending is an edit of the code that preserves the CFG's analyses, and no others.
    pub fn is_plain_edit(&self) -> bool {
        self.pending == Level::Code
            && !self.kept.memory_ssa
            && self.limit.is_none()
            && self.asserted.is_none()
    }

    pub fn declare_preserved(&mut self, key: Key) {
        if !self.declared.contains(&key) {
            self.declared.push(key);
        }
    }

    pub fn restrict(&mut self, limit: &PreservedAnalyses) {
        let mut limit = self.limit.take().map_or_else(|| limit.clone(), |old| old.intersect(limit));
        for (holder, held) in UNDECLARED_DEPENDENCIES {
            let held = Key::llvm(held);
            let sets = [AnalysisSet::Cfg, AnalysisSet::AllOnFunction];
            if !limit.has(held) && !sets.into_iter().any(|set| limit.has_in(held, set)) {
                limit = limit.without(Key::llvm(holder));
            }
        }
        self.limit = Some(limit);
        self.note(Level::Results);
    }

    /// `kept` gives what outlives a change of code. A change of facts drops our analyses of `units`.
    fn derive(
        &self,
        level: Level,
        analyses: &Analyses,
        units: &[PwUnit],
        kept: impl FnOnce() -> PreservedAnalyses,
    ) -> PreservedAnalyses {
        let derived = match (&self.asserted, level) {
            (Some(asserted), _) => asserted.clone(),
            (None, Level::Nothing | Level::Results) => PreservedAnalyses::all(),
            (None, Level::Facts) => analyses.after_facts(units, &self.declared),
            (None, _) => {
                let kept = self.declared.iter().fold(kept(), |all, &key| all.with(key));
                if self.new_accesses { kept.without(Key::known(PW_KEY_GLOBALS_AA)) } else { kept }
            }
        };
        self.limit.iter().fold(derived, |all, limit| all.intersect(limit))
    }

    pub fn for_function(
        &self,
        level: Level,
        analyses: &Analyses,
        units: &[PwUnit],
        in_loop: bool,
    ) -> PreservedAnalyses {
        let derived = self.derive(level, analyses, units, || {
            let keys = [
                (self.kept.dominators, Key::llvm(PW_ANALYSIS_DOMINATOR_TREE)),
                (self.kept.loops, Key::llvm(PW_ANALYSIS_LOOP_INFO)),
                (self.kept.memory_ssa, Key::llvm(PW_ANALYSIS_MEMORY_SSA)),
                (in_loop, Key::llvm(PW_ANALYSIS_SCALAR_EVOLUTION)),
                (in_loop, Key::known(PW_KEY_FUNCTION_LOOP_PROXY)),
            ];
            let kept = keys
                .iter()
                .filter(|key| key.0)
                .fold(PreservedAnalyses::none(), |all, key| all.with(key.1));
            if level == Level::Cfg { kept } else { kept.preserve_set(AnalysisSet::Cfg) }
        });
        // Under `loop-mssa`, LLVM aborts if a pass gives MemorySSA up.
        if in_loop && self.kept.memory_ssa {
            derived.with(Key::llvm(PW_ANALYSIS_MEMORY_SSA))
        } else {
            derived
        }
    }

    /// Each edited function's results are invalidated already, so the rest stay. The CFG set is
    /// never preserved here: LLVM's call graph takes it as a promise that no call has changed.
    pub fn for_module(
        &self,
        level: Level,
        analyses: &Analyses,
        proxy: PwKnownKey,
    ) -> PreservedAnalyses {
        self.derive(level, analyses, &[PW_UNIT_MODULE], || {
            PreservedAnalyses::none()
                .with(Key::known(proxy))
                .preserve_set(AnalysisSet::AllOnFunction)
        })
    }
}
