//! The one table of what is known of LLVM's passes. A pass with no row is watched in full, and
//! nothing is assumed of it.

use std::{
    ffi::{CStr, c_void},
    ops::Range,
    rc::Rc,
    sync::LazyLock,
};

use rustc_hash::FxHashSet;

use crate::{ffi::*, ir::*};

/// How the keeper treats a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// It only runs other passes.
    Manager,
    /// It changes no instruction, and shows none to anyone.
    Idle,
    /// It prints, writes or verifies the IR, so it must see no trace of the keeper.
    Reader,
    /// It is written with passwright, so it sees to its facts itself.
    Rust,
    /// It may change anything, and is watched.
    Transform,
}

/// What is known of a pass, as a set. Each habit adds proposals or saves work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Habits(u32);

macro_rules! habits {
    ($($(#[$doc:meta])* $name:ident = $bit:literal,)*) => {
        $($(#[$doc])* pub(super) const $name: Habits = Habits(1 << $bit);)*
    };
}

habits! {
    /// It keeps every effect of the program, and the order of the steps that it keeps.
    FAITHFUL = 0,
    /// It copies debug locations and decides nothing by them, so it may see the keeper's.
    TRACEABLE = 1,
    /// It never sends an edge past a block that it leaves in place.
    KEEPS_PATHS = 2,
    /// It clones loops with their metadata.
    COPIES_LOOPS = 3,
    /// It works on a whole module and changes few instructions, so only labelled ones are watched.
    SPARSE = 4,
    /// What it deletes without a replacement was dead.
    TIDIES = 5,
    /// All that it rebuilds loads, stores or calls a symbol with local linkage, so only that is watched.
    REBUILDS_LOCAL_USERS = 6,
    INLINES = 7,
    /// It changes only the callers of `alwaysinline` functions.
    INLINES_ALWAYS = 8,
    PROMOTES_VARIABLES = 9,
    PROMOTES_ARGUMENTS = 10,
    /// It makes one wide access of several narrow ones.
    COMBINES_ACCESSES = 11,
    /// It copies the lack of a location only from an instruction that has other metadata.
    COPIES_NO_LOCATION = 12,
    /// It keeps a folded instruction's location only if that is the very node of the branch.
    COMPARES_LOCATIONS = 13,
    UNROLLS = 14,
    VECTORIZES = 15,
    /// It moves the work of a loop into a call, or rewrites the loop as another.
    FINDS_IDIOMS = 16,
    /// It changes only the users of local constant arrays.
    REWRITES_TABLES = 17,
    MERGES_CONSTANTS = 18,
    MERGES_FUNCTIONS = 19,
    DELETES_FUNCTIONS = 20,
    NEEDS_COROUTINES = 21,
    NEEDS_OPENMP = 22,
    NEEDS_ALLOC_TOKENS = 23,
    /// It rebuilds no load, store or call, so only other instructions are watched.
    REBUILDS_COMPUTATIONS = 24,
    /// It stands for several passes, of which more than the last may have deleted code.
    SEVERAL = 25,
}

impl Habits {
    pub const NONE: Self = Self(0);

    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether it has any of `habits`.
    pub fn has(self, habits: Self) -> bool {
        self.0 & habits.0 != 0
    }

    /// Those of two passes that are observed as one. A promise counts only if both make it.
    pub fn then(self, next: Self) -> Self {
        const PROMISES: Habits = FAITHFUL.and(TRACEABLE).and(KEEPS_PATHS).and(TIDIES);
        Self((self.0 | next.0) & !(PROMISES.0 & (self.0 ^ next.0)))
    }
}

/// A faithful, traceable pass that may thread jumps.
const SCALAR: Habits = FAITHFUL.and(TRACEABLE);
pub(super) const PLAIN: Habits = SCALAR.and(KEEPS_PATHS);
/// A faithful pass that must see real locations.
const UNTRACED: Habits = FAITHFUL.and(KEEPS_PATHS);
const CLONER: Habits = PLAIN.and(COPIES_LOOPS);
const INLINER: Habits = UNTRACED.and(INLINES).and(COPIES_LOOPS).and(DELETES_FUNCTIONS);
const TIDIER: Habits = UNTRACED.and(SPARSE).and(TIDIES);

/// Each row has the names of classes, without `Pass` at the end.
const PROFILES: &[(Role, Habits, &str)] = {
    use Role::*;
    &[
        (
            Manager,
            Habits::NONE,
            "PassManager ModuleToFunctionPassAdaptor ModuleToPostOrderCGSCCPassAdaptor \
             CGSCCToFunctionPassAdaptor FunctionToLoopPassAdaptor DevirtSCCRepeated Repeated \
             ModuleInlinerWrapper CoroConditionalWrapper ExtraVectorPassManager \
             ExtraFunctionPassManager ExtraLoopPassManager ExtraSimpleLoopUnswitchPassManager",
        ),
        (
            Idle,
            Habits::NONE,
            "Annotation2Metadata CGProfile CalledValuePropagation ForceFunctionAttrs \
             InferFunctionAttrs NoRecurseLTOInference PostOrderFunctionAttrs RecomputeGlobalsAA \
             ReversePostOrderFunctionAttrs WarnMissedTransformations MemProfRemoveInfo \
             RequireAnalysis InvalidateAnalysis InvalidateAllAnalyses NameAnonGlobal \
             CanonicalizeAliases NoOpFunction NoOpModule",
        ),
        (Idle, DELETES_FUNCTIONS, "GlobalDCE EliminateAvailableExternally"),
        (Idle, MERGES_CONSTANTS, "ConstantMerge"),
        (
            Reader,
            Habits::NONE,
            "PrintModule PrintFunction PrintLoop Verifier BitcodeWriter ThinLTOBitcodeWriter \
             AnnotationRemarks",
        ),
        (
            Transform,
            PLAIN,
            "ADCE AlignmentFromAssumptions BDCE ConstraintElimination CorrelatedValuePropagation DCE \
             DivRemPairs DropUnnecessaryAssumes EarlyCSE EntryExitInstrumenter Float2Int GVN GVNHoist \
             GVNSink IndVarSimplify InferAddressSpaces InferAlignment InjectTLIMappings InstSimplify \
             LICM LNICM LibCallsShrinkWrap LoopDeletion LoopInstSimplify LoopRotate LoopSimplifyCFG \
             LCSSA LoopSimplify LoopSink LowerConstantIntrinsics LowerExpectIntrinsic MergedLoadStoreMotion MoveAutoInit \
             NewGVN Reassociate SCCP Sinking SpeculativeExecution VectorCombine",
        ),
        (Transform, SCALAR, "JumpThreading CallSiteSplitting TailCallElim"),
        (Transform, SCALAR.and(COMPARES_LOCATIONS), "SimplifyCFG"),
        (Transform, PLAIN.and(COPIES_NO_LOCATION), "InstCombine"),
        (Transform, PLAIN.and(PROMOTES_VARIABLES), "SROA Promote"),
        (
            Transform,
            PLAIN.and(COMBINES_ACCESSES),
            "SLPVectorizer MemCpyOpt AggressiveInstCombine LoadStoreVectorizer DSE",
        ),
        (
            Transform,
            CLONER,
            "SimpleLoopUnswitch LoopFullUnroll LoopDistribute LoopLoadElimination LoopVersioning \
             ControlHeightReduction",
        ),
        (Transform, CLONER.and(UNROLLS), "LoopUnroll"),
        (Transform, PLAIN.and(VECTORIZES), "LoopVectorize"),
        (Transform, PLAIN.and(FINDS_IDIOMS), "LoopIdiomRecognize LoopIdiomVectorize"),
        (Transform, INLINER, "Inliner ModuleInliner"),
        (Transform, INLINER.and(INLINES_ALWAYS), "AlwaysInliner"),
        (Transform, PLAIN.and(PROMOTES_ARGUMENTS), "ArgumentPromotion"),
        (
            Transform,
            TIDIER.and(TRACEABLE).and(REBUILDS_LOCAL_USERS),
            "DeadArgumentElimination GlobalOpt",
        ),
        (Transform, TIDIER.and(COPIES_LOOPS).and(REBUILDS_COMPUTATIONS), "IPSCCP"),
        (Transform, PLAIN.and(REWRITES_TABLES), "RelLookupTableConverter"),
        (Transform, UNTRACED.and(SPARSE).and(MERGES_FUNCTIONS), "MergeFunctions"),
        (
            Transform,
            UNTRACED.and(SPARSE),
            "LowerTypeTests SimplifyTypeTests WholeProgramDevirt GlobalSplit ExpandVariadics \
             PGOIndirectCallPromotion CrossDSOCFI",
        ),
        (
            Transform,
            UNTRACED,
            "AddressSanitizer HWAddressSanitizer MemorySanitizer ThreadSanitizer DataFlowSanitizer \
             TypeSanitizer RealtimeSanitizer NumericalStabilitySanitizer SanitizerCoverage \
             SanitizerBinaryMetadata BoundsChecking KCFI LowerAllowCheck GCOVProfiler InstrProfiling \
             InstrProfilingLowering PGOInstrumentationGen PGOInstrumentationGenCreateVar \
             PGOInstrumentationUse PGOMemOPSizeOpt MemProfiler ModuleMemProfiler AddDiscriminators \
             SampleProfileProbe PseudoProbeUpdate AssignmentTracking",
        ),
        (Transform, UNTRACED.and(NEEDS_ALLOC_TOKENS), "AllocToken"),
        (Transform, UNTRACED.and(NEEDS_COROUTINES), "CoroEarly CoroCleanup CoroElide"),
        (Transform, NEEDS_COROUTINES, "CoroSplit CoroAnnotationElide"),
        (Transform, UNTRACED.and(NEEDS_OPENMP), "OpenMPOpt OpenMPOptCGSCC"),
    ]
};

fn profile_of(name: &str) -> Option<(Role, Habits)> {
    let class = name.split('<').next().unwrap_or_default();
    let stem = class.strip_suffix("Pass").unwrap_or(class);
    let row = PROFILES.iter().find(|row| row.2.split_whitespace().any(|listed| listed == stem))?;
    Some((row.0, row.1))
}

/// The addresses of the host's own code: the program, LLVM, and the libraries of clang and rustc.
static HOST: LazyLock<Vec<Range<usize>>> = LazyLock::new(|| {
    unsafe extern "C" fn visit(file: *mut libc::dl_phdr_info, _: usize, found: *mut c_void) -> i32 {
        // SAFETY: the loader lends a whole description, and `found` is the list below.
        let (file, path, headers, found) = unsafe {
            let file = &*file;
            let headers = std::slice::from_raw_parts(file.dlpi_phdr, file.dlpi_phnum.into());
            (
                file,
                CStr::from_ptr(file.dlpi_name).to_string_lossy(),
                headers,
                &mut *found.cast::<Vec<Range<usize>>>(),
            )
        };
        let ranges = headers.iter().filter(|header| header.p_type == libc::PT_LOAD).map(|header| {
            let start = (file.dlpi_addr + header.p_vaddr) as usize;
            start..start + header.p_memsz as usize
        });
        // The program comes first.
        if found.is_empty()
            || ranges.clone().any(|range| range.contains(&(LLVMContextCreate as *const ()).addr()))
            || ["/libclang-cpp.", "/librustc_driver-"].iter().any(|library| path.contains(library))
        {
            found.extend(ranges);
        }
        0
    }
    let mut found: Vec<Range<usize>> = Vec::new();
    // SAFETY: the list outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut found).cast()) };
    found
});

/// A plugin may give its pass any name, so the name must also lie in the host's own code.
fn is_in_host(name: &[u8]) -> bool {
    HOST.iter().any(|range| range.contains(&name.as_ptr().addr()))
}

#[derive(Clone)]
pub(super) struct Pass {
    pub name: Rc<str>,
    pub role: Role,
    pub habits: Habits,
}

impl Pass {
    /// `name` is the static string that the pass gave LLVM.
    pub fn named(name: &[u8], is_rust: bool) -> Self {
        let text: Rc<str> = String::from_utf8_lossy(name).into();
        let (role, habits) = match profile_of(&text) {
            _ if is_rust => (Role::Rust, Habits::NONE),
            // A plugin compiles its own copy of the managers' templates.
            Some(known) if known.0 == Role::Manager || is_in_host(name) => known,
            _ => (Role::Transform, Habits::NONE),
        };
        Self { name: text, role, habits }
    }

    pub fn has(&self, habits: Habits) -> bool {
        self.habits.has(habits)
    }

    /// Whether nothing is known of what it does.
    pub fn is_stranger(&self) -> bool {
        self.role == Role::Transform && !self.has(FAITHFUL)
    }

    /// The only functions that this module pass may change, if those are usually few.
    pub fn reach(&self, module: Module<'static>) -> Option<Vec<Function<'static>>> {
        let users: Vec<Inst<'static>> = if self.has(INLINES_ALWAYS) {
            module.definitions().into_iter().flat_map(calls_to_inline_always).collect()
        } else if self.has(REWRITES_TABLES) {
            let tables = module.globals().into_iter().filter(|global| {
                global.linkage().is_local()
                    && matches!(global.value_type().kind(), TypeKind::Array { element, .. } if element.is_pointer())
            });
            tables.flat_map(|table| table.uses()).map(|slot| slot.inst).collect()
        } else {
            return None;
        };
        let users: FxHashSet<Function<'static>> = users.into_iter().map(Inst::function).collect();
        Some(module.definitions().into_iter().filter(|f| users.contains(f)).collect())
    }
}

fn calls_to_inline_always(callee: Function<'static>) -> impl Iterator<Item = Inst<'static>> {
    let always = callee.has_attribute("alwaysinline");
    let calls = callee.uses().into_iter().filter_map(|slot| slot.inst.as_call());
    calls
        .filter(move |call| {
            always || call.attribute(AttributePlace::Function, "alwaysinline").is_some()
        })
        .map(Inst::from)
}

/// The `NEEDS_*` habits of the passes that have nothing to do in this module.
pub(super) fn unmet_needs(module: Module<'_>) -> Habits {
    let flags = module.named_metadata("llvm.module.flags");
    let mut flags = flags.iter().filter_map(|flag| flag.operands().nth(1)??.as_str());
    let functions = module.functions();
    let declares = |family: &str| {
        functions.iter().filter_map(|f| f.intrinsic()).any(|name| name.starts_with(family))
    };
    let has_tokens = declares("llvm.alloc.token.")
        || functions.iter().any(|f| f.has_attribute("sanitize_alloc_token"));
    let needs = [
        (NEEDS_COROUTINES, declares("llvm.coro.")),
        (NEEDS_OPENMP, flags.any(|name| name == "openmp")),
        (NEEDS_ALLOC_TOKENS, has_tokens),
    ];
    needs.into_iter().filter(|need| !need.1).fold(Habits::NONE, |all, need| all.and(need.0))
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
        assert!(!Pass::named(name.as_bytes(), false).has(FAITHFUL));
    }
}
