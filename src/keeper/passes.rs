//! What the keeper knows of each of LLVM's passes, by its class's name.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::{ffi::*, ir::*};

/// How the keeper treats a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Only runs other passes.
    Manager,
    /// Changes no instruction, and shows none to anyone.
    Idle,
    /// Prints, writes or verifies the IR, so it must see no trace of the keeper.
    Reader,
    /// Written with passwright, so it sees to its facts itself.
    Rust,
    /// One of LLVM's, which keeps what a program does and never makes a loop run longer.
    Known(Habit),
    /// Any other. It is watched, but sees no carrier, and loop claims do not follow it.
    Unknown,
}

/// What a known pass does that needs a rule of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Habit {
    Ordinary,
    Inlines,
    PromotesVariables,
    CombinesInstructions,
    /// Makes one wide access of several narrow ones.
    CombinesAccesses,
    SimplifiesCfg,
    ThreadsJumps,
    Rotates,
    Unrolls,
    Vectorizes,
    PromotesArguments,
    DropsArguments,
    SplitsGlobals,
    MergesConstants,
    MergesFunctions,
    PropagatesConstants,
    RewritesTables,
    /// Another module pass that makes no instruction that a location would explain.
    Tidies,
}

#[derive(Clone)]
pub(super) struct Pass {
    pub name: Rc<str>,
    pub role: Role,
    /// What a module must use for the pass to do anything.
    needs: Features,
}

/// Language features that most modules lack, and that have passes in every pipeline.
#[derive(Clone, Copy)]
pub(super) struct Features {
    coroutines: bool,
    openmp: bool,
    alloc_tokens: bool,
}

impl Features {
    pub fn of(module: Module<'_>) -> Self {
        let flags = module.named_metadata("llvm.module.flags");
        let mut names = flags.iter().filter_map(|flag| flag.operands().nth(1)??.as_str());
        let functions = module.functions();
        let declares = |family: &str| {
            functions.iter().filter_map(|f| f.intrinsic()).any(|name| name.starts_with(family))
        };
        Self {
            coroutines: declares("llvm.coro."),
            alloc_tokens: declares("llvm.alloc.token.")
                || functions.iter().any(|f| f.has_attribute("sanitize_alloc_token")),
            openmp: names.any(|name| name == "openmp"),
        }
    }
}

const HABITS: &[(Habit, &str)] = &[
    (Habit::Inlines, "Inliner AlwaysInliner ModuleInliner"),
    (Habit::PromotesVariables, "SROA Promote"),
    (Habit::CombinesInstructions, "InstCombine"),
    (Habit::CombinesAccesses, "SLPVectorizer MemCpyOpt AggressiveInstCombine LoadStoreVectorizer"),
    (Habit::SimplifiesCfg, "SimplifyCFG"),
    (Habit::ThreadsJumps, "JumpThreading"),
    (Habit::Rotates, "LoopRotate"),
    (Habit::Unrolls, "LoopUnroll LoopFullUnroll"),
    (Habit::Vectorizes, "LoopVectorize"),
    (Habit::PromotesArguments, "ArgumentPromotion"),
    (Habit::DropsArguments, "DeadArgumentElimination"),
    (Habit::SplitsGlobals, "GlobalOpt"),
    (Habit::MergesConstants, "ConstantMerge"),
    (Habit::PropagatesConstants, "IPSCCP"),
    (Habit::RewritesTables, "RelLookupTableConverter"),
    (Habit::MergesFunctions, "MergeFunctions"),
    (
        Habit::Tidies,
        "NameAnonGlobal CanonicalizeAliases CoroEarly CoroCleanup \
         LowerTypeTests SimplifyTypeTests WholeProgramDevirt GlobalSplit ExpandVariadics AllocToken \
         PGOIndirectCallPromotion OpenMPOpt CrossDSOCFI",
    ),
    (
        Habit::Ordinary,
        "ADCE AlignmentFromAssumptions BDCE CallSiteSplitting ConstraintElimination \
         ControlHeightReduction CoroElide CorrelatedValuePropagation DCE DSE DivRemPairs EntryExitInstrumenter \
         DropUnnecessaryAssumes EarlyCSE Float2Int GVN GVNHoist GVNSink IndVarSimplify \
         InferAddressSpaces InferAlignment InjectTLIMappings InstSimplify LCSSA LICM LNICM \
         LibCallsShrinkWrap LoopDeletion LoopDistribute LoopIdiomRecognize LoopInstSimplify \
         LoopLoadElimination LoopSimplify LoopSimplifyCFG LoopSink LoopVersioning \
         LowerConstantIntrinsics LowerExpectIntrinsic MergedLoadStoreMotion MoveAutoInit NewGVN \
         Reassociate SCCP SimpleLoopUnswitch Sinking SpeculativeExecution TailCallElim VectorCombine",
    ),
];

const IDLE: &str = "Annotation2Metadata CGProfile CalledValuePropagation EliminateAvailableExternally \
    ForceFunctionAttrs GlobalDCE InferFunctionAttrs NoRecurseLTOInference PostOrderFunctionAttrs \
    RecomputeGlobalsAA ReversePostOrderFunctionAttrs WarnMissedTransformations \
    MemProfRemoveInfo RequireAnalysis InvalidateAnalysis InvalidateAllAnalyses";

const MANAGERS: &str = "PassManager ModuleToFunctionPassAdaptor ModuleToPostOrderCGSCCPassAdaptor \
    CGSCCToFunctionPassAdaptor FunctionToLoopPassAdaptor DevirtSCCRepeated Repeated \
    ModuleInlinerWrapper CoroConditionalWrapper ExtraVectorPassManager ExtraFunctionPassManager \
    ExtraLoopPassManager ExtraSimpleLoopUnswitchPassManager";

const READERS: &str = "PrintModule PrintFunction PrintLoop Verifier BitcodeWriter \
    ThinLTOBitcodeWriter AnnotationRemarks";

impl Pass {
    pub fn named(name: &[u8], is_rust: bool) -> Self {
        let name: Rc<str> = String::from_utf8_lossy(name).into();
        let class = name.split('<').next().unwrap_or_default();
        let stem = class.strip_suffix("Pass").unwrap_or(class);
        let lists = |names: &str| names.split_whitespace().any(|listed| listed == stem);
        let role = if is_rust {
            Role::Rust
        } else if let Some(&(habit, _)) = HABITS.iter().find(|(_, names)| lists(names)) {
            Role::Known(habit)
        } else if lists(IDLE) {
            Role::Idle
        } else if lists(MANAGERS) {
            Role::Manager
        } else if lists(READERS) {
            Role::Reader
        } else {
            Role::Unknown
        };
        let needs = Features {
            coroutines: lists("CoroEarly CoroElide CoroSplit CoroCleanup CoroAnnotationElide")
                && !is_rust,
            alloc_tokens: lists("AllocToken") && !is_rust,
            openmp: lists("OpenMPOpt OpenMPOptCGSCC") && !is_rust,
        };
        Self { name, role, needs }
    }

    pub fn has_work_in(&self, module: Features) -> bool {
        (module.coroutines || !self.needs.coroutines)
            && (module.openmp || !self.needs.openmp)
            && (module.alloc_tokens || !self.needs.alloc_tokens)
    }

    /// The only functions that this module pass may change, if those are usually few.
    pub fn reach(&self, module: Module<'static>) -> Option<Vec<Function<'static>>> {
        if !self.is_always_inliner() {
            return None;
        }
        let mut callers: FxHashSet<Function<'static>> = FxHashSet::default();
        let mut functions = module.definitions();
        for callee in &functions {
            let always = callee.has_attribute("alwaysinline");
            let calls = callee.uses().into_iter().filter_map(|slot| slot.inst.as_call());
            let inlined = calls.filter(|call| {
                always || call.attribute(AttributePlace::Function, "alwaysinline").is_some()
            });
            callers.extend(inlined.map(|call| call.function()));
        }
        functions.retain(|function| callers.contains(function));
        Some(functions)
    }

    pub fn is_always_inliner(&self) -> bool {
        self.is(Habit::Inlines) && self.name.starts_with("AlwaysInliner")
    }

    pub fn habit(&self) -> Option<Habit> {
        match self.role {
            Role::Known(habit) => Some(habit),
            _ => None,
        }
    }

    pub fn is(&self, habit: Habit) -> bool {
        self.role == Role::Known(habit)
    }
}

impl Habit {
    /// Whether it moves or copies blocks from one function to another.
    pub fn rebuilds_functions(self) -> bool {
        matches!(
            self,
            Self::Inlines
                | Self::PromotesArguments
                | Self::DropsArguments
                | Self::PropagatesConstants
                | Self::Tidies
        )
    }

    /// The instructions that it may rebuild, if they are few. Tracking all of a module's would cost more than the pass.
    pub fn interest(self) -> Option<PwInterest> {
        match self {
            Self::DropsArguments | Self::SplitsGlobals | Self::RewritesTables => {
                Some(PW_INTEREST_LOCAL_SYMBOLS)
            }
            Self::PropagatesConstants | Self::MergesConstants => Some(PW_INTEREST_COMPUTATIONS),
            _ => None,
        }
    }

    /// Whether its new instructions are told apart by the locations that they copy. The inliner
    /// would rebuild locations and loop IDs around any that it found.
    pub fn needs_carriers(self) -> bool {
        !matches!(
            self,
            Self::Inlines
                | Self::MergesConstants
                | Self::MergesFunctions
                | Self::PropagatesConstants
                | Self::Tidies
        )
    }
}
