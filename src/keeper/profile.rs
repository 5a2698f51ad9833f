//! The one table of what is known of LLVM's passes: what each promises, what it is likely to do, and
//! how to watch it. A pass with no row promises nothing, and is watched in full.

use std::rc::Rc;

use super::host::is_in_host;

macro_rules! set {
    ($(#[$about:meta])* $set:ident { $($(#[$doc:meta])* $name:ident = $bit:literal,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub(super) struct $set(u8);

        impl $set {
            pub const fn and(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        $($(#[$doc])* pub(super) const $name: $set = $set(1 << $bit);)*
    };
}

set! {
    /// What the keeper takes on trust. A false promise can give a false answer.
    Promises {
        /// It keeps every effect of the program, and the order of the steps that it keeps.
        KEEPS_EFFECTS = 0,
        /// It never sends an edge past a block that it leaves in place.
        KEEPS_PATHS = 1,
        /// It copies debug locations and decides nothing by them, so it may see tracers.
        IGNORES_LOCATIONS = 2,
        /// What it deletes without a replacement was dead.
        DELETES_ONLY_DEAD_CODE = 3,
        /// It never gives the work of one function to an equal one.
        MERGES_NO_FUNCTIONS = 4,
    }
}

set! {
    /// What is worth looking for. A missing hint loses a fact, and the user is told.
    Hints {
        INLINES = 0,
        /// It clones loops with their metadata.
        COPIES_LOOPS = 1,
        PROMOTES_VARIABLES = 2,
        PROMOTES_ARGUMENTS = 3,
        /// It makes one wide access of several narrow ones, or the reverse.
        RESIZES_ACCESSES = 4,
        UNROLLS = 5,
        VECTORIZES = 6,
        /// It moves the work of a loop into a call, or rewrites the loop as another.
        FINDS_IDIOMS = 7,
    }
}

/// All that the rules and proofs may know of a pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Profile {
    promises: Promises,
    hints: Hints,
}

impl Profile {
    pub const fn promise(self, more: Promises) -> Self {
        Self { promises: self.promises.and(more), ..self }
    }

    pub const fn hint(self, more: Hints) -> Self {
        Self { hints: self.hints.and(more), ..self }
    }

    /// Whether it makes all of these promises.
    pub fn promises(self, wanted: Promises) -> bool {
        self.promises.0 & wanted.0 == wanted.0
    }

    /// Whether it has any of these hints.
    pub fn hints(self, wanted: Hints) -> bool {
        self.hints.0 & wanted.0 != 0
    }

    /// That of two passes that are observed as one.
    pub fn then(self, next: Self) -> Self {
        let promises = Promises(self.promises.0 & next.promises.0);
        Self { promises, hints: self.hints.and(next.hints) }
    }
}

pub(super) const UNKNOWN_PASS: Profile = Profile { promises: Promises(0), hints: Hints(0) };
/// It may thread jumps, and must see real locations.
pub(super) const CORRECT: Profile =
    UNKNOWN_PASS.promise(KEEPS_EFFECTS).promise(MERGES_NO_FUNCTIONS);
const THREADER: Profile = CORRECT.promise(IGNORES_LOCATIONS);
pub(super) const UNTRACED: Profile = CORRECT.promise(KEEPS_PATHS);
pub(super) const PLAIN: Profile = UNTRACED.promise(IGNORES_LOCATIONS);
const CLONER: Profile = PLAIN.hint(COPIES_LOOPS);
pub(super) const INLINER: Profile = UNTRACED.hint(INLINES).hint(COPIES_LOOPS);
const TIDIER: Profile = UNTRACED.promise(DELETES_ONLY_DEAD_CODE);

/// When the keeper looks, and at what.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Schedule {
    /// It only runs other passes.
    Manager,
    /// It changes no instruction, and shows none to anyone.
    Idle,
    /// It prints, writes or verifies the IR, so it must see no trace of the keeper.
    Reader,
    /// It is written with passwright, so each of its edits reports itself.
    Rust,
    /// It is watched around each run.
    Watch(Reach, Hide),
}

/// What a watched pass may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    /// Anything in the functions that it runs on.
    Code,
    /// The same, but only in a module that has this feature.
    CodeWith(Feature),
    /// Few instructions of a whole module, so only those with facts are watched.
    Sparse,
    /// The callers of `alwaysinline` functions.
    AlwaysInlined,
    /// The users of local arrays of pointers.
    Tables,
    /// Only whole functions and globals.
    Symbols,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Feature {
    Coroutines,
    OpenMp,
    AllocTokens,
}

/// What a pass must not see, since it would then make other code or debug info.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Hide {
    Nothing,
    /// It keeps a folded instruction's location only if that is the very node of the branch.
    FoldableTracers,
    /// It copies the lack of a location only from an instruction that has other metadata.
    UnlocatedLabels,
    /// It merges equal constants, and any metadata makes them differ.
    GlobalFacts,
    /// The same for functions.
    CodeFacts,
}

/// Each row has the names of classes, without `Pass` at the end.
const PROFILES: &[(Schedule, Profile, &str)] = {
    use {Feature::*, Hide::*, Reach::*, Schedule::*};
    const CODE: Schedule = Watch(Code, Nothing);
    const SPARSE: Schedule = Watch(Sparse, Nothing);
    &[
        (
            Manager,
            TIDIER,
            "PassManager ModuleToFunctionPassAdaptor ModuleToPostOrderCGSCCPassAdaptor \
             CGSCCToFunctionPassAdaptor FunctionToLoopPassAdaptor DevirtSCCRepeated Repeated \
             ModuleInlinerWrapper CoroConditionalWrapper ExtraVectorPassManager \
             ExtraFunctionPassManager ExtraLoopPassManager ExtraSimpleLoopUnswitchPassManager",
        ),
        (
            Idle,
            UNTRACED,
            "Annotation2Metadata CGProfile CalledValuePropagation ForceFunctionAttrs \
             InferFunctionAttrs NoRecurseLTOInference PostOrderFunctionAttrs RecomputeGlobalsAA \
             ReversePostOrderFunctionAttrs WarnMissedTransformations MemProfRemoveInfo \
             RequireAnalysis InvalidateAnalysis InvalidateAllAnalyses NameAnonGlobal \
             CanonicalizeAliases NoOpFunction NoOpModule",
        ),
        (
            Watch(Symbols, Nothing),
            TIDIER,
            "GlobalDCE EliminateAvailableExternally StripDeadPrototypes",
        ),
        (Watch(Symbols, GlobalFacts), TIDIER, "ConstantMerge"),
        (
            Reader,
            UNTRACED,
            "PrintModule PrintFunction PrintLoop Verifier BitcodeWriter ThinLTOBitcodeWriter \
             AnnotationRemarks",
        ),
        (
            CODE,
            PLAIN,
            "ADCE AlignmentFromAssumptions BDCE ConstraintElimination CorrelatedValuePropagation DCE \
             DivRemPairs DropUnnecessaryAssumes EarlyCSE EntryExitInstrumenter Float2Int GVN GVNHoist \
             GVNSink IndVarSimplify InferAddressSpaces InferAlignment InjectTLIMappings InstSimplify \
             LICM LNICM LibCallsShrinkWrap LoopDeletion LoopInstSimplify LoopRotate LoopSimplifyCFG \
             LCSSA LoopSimplify LoopSink LowerConstantIntrinsics LowerExpectIntrinsic \
             LowerMatrixIntrinsics MergedLoadStoreMotion MoveAutoInit NewGVN Reassociate SCCP Sinking \
             SpeculativeExecution VectorCombine",
        ),
        (CODE, THREADER, "JumpThreading CallSiteSplitting TailCallElim"),
        (Watch(Code, FoldableTracers), THREADER, "SimplifyCFG"),
        (Watch(Code, UnlocatedLabels), PLAIN, "InstCombine"),
        (CODE, PLAIN.hint(PROMOTES_VARIABLES), "SROA Promote"),
        (
            CODE,
            PLAIN.hint(RESIZES_ACCESSES),
            "SLPVectorizer MemCpyOpt AggressiveInstCombine LoadStoreVectorizer DSE",
        ),
        (
            CODE,
            CLONER,
            "SimpleLoopUnswitch LoopFullUnroll LoopDistribute LoopLoadElimination LoopVersioning \
             ControlHeightReduction",
        ),
        (CODE, CLONER.hint(UNROLLS), "LoopUnroll"),
        (CODE, PLAIN.hint(VECTORIZES), "LoopVectorize"),
        (CODE, PLAIN.hint(FINDS_IDIOMS), "LoopIdiomRecognize LoopIdiomVectorize"),
        (CODE, INLINER, "Inliner ModuleInliner"),
        (Watch(AlwaysInlined, Nothing), INLINER, "AlwaysInliner"),
        (CODE, PLAIN.hint(PROMOTES_ARGUMENTS), "ArgumentPromotion"),
        (SPARSE, TIDIER.promise(IGNORES_LOCATIONS), "DeadArgumentElimination GlobalOpt"),
        (SPARSE, TIDIER.hint(COPIES_LOOPS), "IPSCCP"),
        (Watch(Tables, Nothing), PLAIN, "RelLookupTableConverter"),
        (
            Watch(Code, CodeFacts),
            UNKNOWN_PASS.promise(KEEPS_EFFECTS).promise(KEEPS_PATHS),
            "MergeFunctions",
        ),
        (
            SPARSE,
            UNTRACED,
            "LowerTypeTests SimplifyTypeTests WholeProgramDevirt GlobalSplit ExpandVariadics \
             PGOIndirectCallPromotion CrossDSOCFI",
        ),
        (
            CODE,
            UNTRACED,
            "AddressSanitizer HWAddressSanitizer MemorySanitizer ThreadSanitizer DataFlowSanitizer \
             TypeSanitizer RealtimeSanitizer NumericalStabilitySanitizer SanitizerCoverage \
             SanitizerBinaryMetadata BoundsChecking KCFI LowerAllowCheck GCOVProfiler InstrProfiling \
             InstrProfilingLowering PGOInstrumentationGen PGOInstrumentationGenCreateVar \
             PGOInstrumentationUse PGOMemOPSizeOpt MemProfiler ModuleMemProfiler AddDiscriminators \
             SampleProfileProbe PseudoProbeUpdate AssignmentTracking",
        ),
        (Watch(CodeWith(AllocTokens), Nothing), UNTRACED, "AllocToken"),
        (Watch(CodeWith(Coroutines), Nothing), UNTRACED, "CoroEarly CoroCleanup CoroElide"),
        (Watch(CodeWith(Coroutines), Nothing), UNTRACED.hint(COPIES_LOOPS), "CoroSplit"),
        (Watch(CodeWith(Coroutines), Nothing), INLINER, "CoroAnnotationElide"),
        (Watch(CodeWith(OpenMp), Nothing), UNTRACED, "OpenMPOpt OpenMPOptCGSCC"),
    ]
};

fn profile_of(name: &str) -> Option<(Schedule, Profile)> {
    let class = name.split('<').next().unwrap_or_default();
    let stem = class.strip_suffix("Pass").unwrap_or(class);
    let row = PROFILES.iter().find(|row| row.2.split_whitespace().any(|listed| listed == stem))?;
    Some((row.0, row.1))
}

#[derive(Clone)]
pub(super) struct Pass {
    pub name: Rc<str>,
    pub schedule: Schedule,
    pub profile: Profile,
}

impl Pass {
    /// `name` is the static string that the pass gave LLVM.
    pub fn named(name: &[u8], is_rust: bool) -> Self {
        let text: Rc<str> = String::from_utf8_lossy(name).into();
        let (schedule, profile) = match profile_of(&text) {
            _ if is_rust => (Schedule::Rust, UNKNOWN_PASS),
            // A plugin compiles its own copy of the managers' templates.
            Some(known) if known.0 == Schedule::Manager || is_in_host(name) => known,
            _ => (Schedule::Watch(Reach::Code, Hide::Nothing), UNKNOWN_PASS.hint(RESIZES_ACCESSES)),
        };
        Self { name: text, schedule, profile }
    }

    /// What it may change, if it is watched.
    pub fn reach(&self) -> Option<Reach> {
        if let Schedule::Watch(reach, _) = self.schedule { Some(reach) } else { None }
    }

    pub fn hides(&self, what: Hide) -> bool {
        matches!(self.schedule, Schedule::Watch(_, hidden) if hidden == what)
    }

    /// Whether it is watched, and nothing is known of what it does.
    pub fn is_unknown(&self) -> bool {
        self.reach().is_some() && !self.profile.promises(KEEPS_EFFECTS)
    }
}

#[cfg(test)]
mod tests {
    use std::{collections::BTreeSet, process::Command};

    use super::*;

    #[test]
    fn every_pass_of_the_default_pipelines_has_a_row() {
        let input = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs/every-pass.ll");
        let mut seen = BTreeSet::new();
        for pipeline in ["default", "thinlto-pre-link", "thinlto", "lto-pre-link", "lto"] {
            let targets =
                ["x86_64", "aarch64", "riscv64", "thumbv7m", "wasm32"].map(|target| (target, "O3"));
            for (target, level) in ["O0", "O1", "O2", "Os", "Oz"]
                .map(|level| ("x86_64", level))
                .into_iter()
                .chain(targets)
            {
                let done = Command::new(format!("{}/bin/opt", crate::LLVM_PREFIX))
                    .args([format!("-passes={pipeline}<{level}>"), format!("-mtriple={target}")])
                    .args(["-debug-pass-manager=verbose", "-disable-output", input])
                    .output()
                    .unwrap();
                let log = String::from_utf8(done.stderr).unwrap();
                assert!(done.status.success(), "{log}");
                let running =
                    log.lines().filter_map(|line| line.trim().strip_prefix("Running pass: "));
                seen.extend(running.map(|rest| rest.split(" on ").next().unwrap().to_owned()));
            }
        }
        assert!(seen.contains("LoopRotatePass") && seen.contains("CoroCleanupPass"), "{seen:?}");
        seen.retain(|name| profile_of(name).is_none());
        assert!(seen.is_empty(), "these passes have no row: {seen:?}");
    }

    #[test]
    fn a_name_alone_does_not_make_a_pass_llvms() {
        let name = String::from("LoopRotatePass");
        assert!(!Pass::named(name.as_bytes(), false).profile.promises(KEEPS_EFFECTS));
    }
}
