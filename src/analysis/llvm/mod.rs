//! LLVM's own analyses, and how each is fetched.

mod alias;
mod call_graph;
mod dependence;
mod dominators;
mod frequency;
mod handle;
mod layout;
mod location;
mod loops;
mod memory_ssa;
mod range;
mod regions;
mod scev;
mod target;
mod values;

use std::{ffi::c_void, marker::PhantomData};

pub use alias::{AliasAnalysis, AliasBatch, AliasResult, ModRef};
pub use call_graph::{CallComponent, CallGraph};
pub use dependence::{Dependence, DependenceAnalysis, DependenceKind, DependenceLevel};
pub use dominators::{DominatorTree, PostDominatorTree};
pub use frequency::{BlockFrequency, BranchProbability};
use handle::Handle;
pub use layout::{DataLayout, GepOffset, TypeLayout};
pub use location::{LocationSize, MemoryLocation};
pub use loops::LoopInfo;
pub use memory_ssa::{
    Access, CachedWalker, Clobber, ClobberQuery, DoNothingWalker, LlvmWalker, MemoryDef, MemoryPhi,
    MemorySsa, MemoryUse, Walker,
};
pub use range::IntRange;
pub use regions::{Region, RegionInfo};
pub use scev::{Count, NoWrap, ScalarEvolution, Scev, ScevKind};
pub use target::{CostKind, Registers, TargetLibraryInfo, TargetTransformInfo};
pub use values::{KnownBits, LazyValueInfo, ValueTracking};

use super::{Key, OnFunction, OnModule, Query, Source, changes::Kept};
use crate::{Error, Result, ffi::*};

/// The function analyses that LLVM's loop pass manager provides, and that loop passes update.
const KEPT_FOR_LOOP_PASSES: &[PwLlvmAnalysis] = &[
    PW_ANALYSIS_DOMINATOR_TREE,
    PW_ANALYSIS_LOOP_INFO,
    PW_ANALYSIS_MEMORY_SSA,
    PW_ANALYSIS_ALIAS,
    PW_ANALYSIS_SCALAR_EVOLUTION,
    PW_ANALYSIS_ASSUMPTIONS,
    PW_ANALYSIS_TARGET_LIBRARY,
    PW_ANALYSIS_TARGET_TRANSFORM,
];

impl Source<'_, '_> {
    /// The `Result` object of one of LLVM's analyses, valid while the source's borrow lasts.
    fn llvm(self, which: PwLlvmAnalysis, name: &str) -> Result<*mut c_void> {
        let refuse = |why: &str| Err(Error::Analysis { analysis: name.into(), why: why.into() });
        let managers = &self.scope.run.managers;
        if self.function().is_some_and(|function| function.is_declaration()) {
            return refuse("the function has no body");
        }
        if self.scope.run.is_in_loop() {
            // SAFETY: in a loop pass, the managers have the loop results.
            if which == PW_ANALYSIS_MEMORY_SSA && !unsafe { pw_loop_pass_has_memory_ssa(managers) }
            {
                return refuse("a loop pass has it only inside `loop-mssa(…)`");
            }
            if !KEPT_FOR_LOOP_PASSES.contains(&which) {
                return refuse("loop passes do not keep it up to date, so none may use it");
            }
        }
        let key = Key::llvm(which);
        self.scope.prepare(self.target, key)?;
        self.scope.run.analyses.note_use(key, self.target);
        // SAFETY: the target is the analysis's kind of unit, and is valid IR unless the result is
        // cached and kept up to date. Only edits invalidate, and the borrow rules them out.
        Ok(unsafe { pw_llvm_analysis(managers, which, self.target.ir()) })
    }
}

/// An analysis that edits can update in place; see [`FunctionCx::keep`](crate::FunctionCx::keep).
pub trait Updatable {
    #[doc(hidden)]
    const KEPT: Kept;
}

impl Updatable for DominatorTree<'_, '_> {
    const KEPT: Kept = Kept { dominators: true, loops: false, memory_ssa: false };
}

impl Updatable for LoopInfo<'_, '_> {
    const KEPT: Kept = Kept { dominators: true, loops: true, memory_ssa: false };
}

impl Updatable for MemorySsa<'_, '_> {
    const KEPT: Kept = Kept { dominators: true, loops: false, memory_ssa: true };
}

/// Each row has the type, LLVM's analysis, and how to make the type unless it only wraps the result.
macro_rules! queries {
    ($($name:ident $unit:ident $which:ident $(|$source:ident| $make:expr)?;)*) => {
        $(impl<'a, 'ir> Query<'a, 'ir> for $name<'a, 'ir> {
            type Output = Self;
            type Unit = $unit;

            fn key() -> Key {
                Key::llvm($which)
            }

            queries!(@fetch $name $which $($source $make)?);
        })*
    };
    (@fetch $name:ident $which:ident) => {
        queries!(@fetch $name $which source Self(handle(source, $which, stringify!($name))?));
    };
    (@fetch $name:ident $which:ident $source:ident $make:expr) => {
        fn fetch($source: Source<'a, 'ir>) -> Result<Self> {
            Ok($make)
        }
    };
}

fn handle<'a, 'ir>(
    source: Source<'a, 'ir>,
    which: PwLlvmAnalysis,
    name: &str,
) -> Result<Handle<'a, 'ir>> {
    let function = source.function().expect("it is a function analysis");
    Ok(Handle { raw: source.llvm(which, name)?, function, borrow: PhantomData })
}

queries! {
    AliasAnalysis OnFunction PW_ANALYSIS_ALIAS;
    BlockFrequency OnFunction PW_ANALYSIS_BLOCK_FREQUENCY;
    BranchProbability OnFunction PW_ANALYSIS_BRANCH_PROBABILITY;
    DominatorTree OnFunction PW_ANALYSIS_DOMINATOR_TREE;
    LoopInfo OnFunction PW_ANALYSIS_LOOP_INFO;
    MemorySsa OnFunction PW_ANALYSIS_MEMORY_SSA;
    PostDominatorTree OnFunction PW_ANALYSIS_POST_DOMINATOR_TREE;
    RegionInfo OnFunction PW_ANALYSIS_REGION_INFO;
    TargetLibraryInfo OnFunction PW_ANALYSIS_TARGET_LIBRARY;
    TargetTransformInfo OnFunction PW_ANALYSIS_TARGET_TRANSFORM;
    CallGraph OnModule PW_ANALYSIS_CALL_GRAPH
        |source| Self(source.llvm(PW_ANALYSIS_CALL_GRAPH, "CallGraph")?, PhantomData);
    DependenceAnalysis OnFunction PW_ANALYSIS_DEPENDENCE
        |source| Self(ScalarEvolution::fetch(source)?, AliasAnalysis::fetch(source)?);
    LazyValueInfo OnFunction PW_ANALYSIS_LAZY_VALUE
        |source| Self(handle(source, PW_ANALYSIS_LAZY_VALUE, "LazyValueInfo")?, DominatorTree::fetch(source)?);
    ValueTracking OnFunction PW_ANALYSIS_ASSUMPTIONS
        |source| Self(handle(source, PW_ANALYSIS_ASSUMPTIONS, "ValueTracking")?, DominatorTree::fetch(source)?);
    ScalarEvolution OnFunction PW_ANALYSIS_SCALAR_EVOLUTION |source| Self {
        handle: handle(source, PW_ANALYSIS_SCALAR_EVOLUTION, "ScalarEvolution")?,
        loops: LoopInfo::fetch(source)?,
        dominators: DominatorTree::fetch(source)?,
    };
}
