//! LLVM's own analyses.

use std::{ffi::c_void, marker::PhantomData};

use super::{Key, OnFunction, Query, Source, changes::Kept};
use crate::{Result, ffi::*, ir::*};

/// The function analyses that LLVM's loop pass manager provides, and that loop passes update.
pub(super) const KEPT_FOR_LOOP_PASSES: &[PwLlvmAnalysis] = &[
    PW_ANALYSIS_DOMINATOR_TREE,
    PW_ANALYSIS_LOOP_INFO,
    PW_ANALYSIS_MEMORY_SSA,
    PW_ANALYSIS_ALIAS,
    PW_ANALYSIS_SCALAR_EVOLUTION,
];

/// An analysis that edits can update in place; see [`FunctionCx::keep`](crate::FunctionCx::keep).
pub trait Updatable {
    #[doc(hidden)]
    const KEPT: Kept;
}

macro_rules! first_analyses {
    ($($(#[$doc:meta])* $name:ident $which:ident $loops:literal $memory:literal)*) => {
        $($(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'a, 'ir>(*mut c_void, Function<'ir>, PhantomData<&'a ()>);

        impl<'a, 'ir> Query<'a, 'ir> for $name<'a, 'ir> {
            type Output = Self;
            type Unit = OnFunction;

            fn key() -> Key {
                Key::llvm($which)
            }

            fn fetch(source: Source<'a, 'ir>) -> Result<Self> {
                let function = source.function().expect("it is a function analysis");
                Ok(Self(source.llvm($which, stringify!($name))?, function, PhantomData))
            }
        }

        impl Updatable for $name<'_, '_> {
            const KEPT: Kept = Kept { dominators: true, loops: $loops, memory_ssa: $memory };
        })*
    };
}

first_analyses! {
    /// Which blocks lie on every path to which.
    DominatorTree PW_ANALYSIS_DOMINATOR_TREE false false
    /// The natural loops.
    LoopInfo PW_ANALYSIS_LOOP_INFO true false
    /// Which stores each access to memory may depend on.
    MemorySsa PW_ANALYSIS_MEMORY_SSA false true
}

impl<'ir> DominatorTree<'_, 'ir> {
    /// Whether every path to `b` goes through `a`.
    pub fn dominates_block(self, a: Block<'ir>, b: Block<'ir>) -> bool {
        assert!(a.function() == self.1 && b.function() == self.1);
        // SAFETY: both blocks are this function's.
        unsafe { pw_first_dominates(self.0, a.live_block(), b.live_block()) }
    }
}

impl<'ir> LoopInfo<'_, 'ir> {
    fn raw(self, of: Loop<'ir>) -> *mut PwLoop {
        assert!(of.header().function() == self.1);
        // SAFETY: the block is this function's.
        let raw = unsafe { pw_first_loop_for(self.0, of.header().live_block()) };
        assert!(!raw.is_null());
        raw
    }

    /// All loops, outer ones first.
    pub fn loops(self) -> Vec<Loop<'ir>> {
        // SAFETY: the shim pushes blocks.
        unsafe { Block::collect(|out| pw_first_loops(self.0, out)) }.into_iter().map(Loop).collect()
    }

    /// The loop's blocks.
    pub fn blocks(self, of: Loop<'ir>) -> Vec<Block<'ir>> {
        // SAFETY: the shim pushes blocks.
        unsafe { Block::collect(|out| pw_first_loop_blocks(self.raw(of), out)) }
    }

    /// The one block that leads into the loop and nowhere else.
    pub fn preheader(self, of: Loop<'ir>) -> Option<Block<'ir>> {
        // SAFETY: the shim returns a block or null.
        unsafe { Block::from_nullable_block(pw_first_loop_preheader(self.raw(of))) }
    }
}

/// What may have last written the memory that an access touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clobber<'ir> {
    /// Nothing in this function.
    Entry,
    /// This instruction.
    Def(Inst<'ir>),
    /// One of several, on the paths that join at this block.
    Phi(Block<'ir>),
}

impl<'ir> MemorySsa<'_, 'ir> {
    /// The answer of LLVM's walker, unless the instruction has no access.
    pub fn clobber(self, inst: Inst<'ir>) -> Option<Clobber<'ir>> {
        assert!(inst.function() == self.1);
        // SAFETY: an instruction with an access is this function's.
        let found = unsafe {
            let access = pw_first_access(self.0, inst.live());
            (!access.is_null()).then(|| Value::from_nullable(pw_first_clobber(self.0, access)))?
        };
        Some(match found.map(Value::kind) {
            Some(ValueKind::Inst(inst)) => Clobber::Def(inst),
            Some(ValueKind::Block(block)) => Clobber::Phi(block),
            _ => Clobber::Entry,
        })
    }
}
