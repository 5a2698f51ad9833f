//! The traits behind `get::<A>()`.

use std::{ffi::c_void, fmt::Debug};

use super::{AnalysisSet, FunctionView, Key, LoopView, ModuleView, scope::Scope};
use crate::{
    Error, Result,
    ffi::*,
    ir::{Block, Function, Loop, Module},
};

/// An analysis written in Rust; the type is its result. LLVM's own managers cache it.
///
/// Register it with [`Registry::analysis`](crate::Registry::analysis). A result outlives the
/// handles that it was computed from, so it holds [`WeakValue`](crate::ir::WeakValue)s. It is
/// invalidated with every analysis that `compute` asked for.
pub trait Analysis: Debug + Sized + 'static {
    /// [`OnModule`], [`OnFunction`] or [`OnLoop`].
    type Unit: Unit;

    /// What the result outlives without being updated.
    const SURVIVES: Survives = Survives::Nothing;

    /// Works out the result, from a [`ModuleView`], [`FunctionView`] or [`LoopView`].
    fn compute(view: &<Self::Unit as Unit>::View<'_>) -> anyhow::Result<Self>;

    /// What `print<NAME>` prints.
    fn describe(&self, _module: Module<'_>) -> String {
        format!("{self:#?}")
    }
}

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

/// The IR that an analysis is asked about.
#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Module(LLVMModuleRef),
    Function(LLVMValueRef),
    Loop(*mut PwLoop),
}

impl Target {
    pub(crate) fn new(unit: PwUnit, ir: *mut c_void) -> Self {
        match unit {
            PW_UNIT_MODULE => Self::Module(ir.cast()),
            PW_UNIT_FUNCTION => Self::Function(ir.cast()),
            _ => Self::Loop(ir.cast()),
        }
    }

    pub(crate) fn unit(self) -> PwUnit {
        match self {
            Self::Module(_) => PW_UNIT_MODULE,
            Self::Function(_) => PW_UNIT_FUNCTION,
            Self::Loop(_) => PW_UNIT_LOOP,
        }
    }

    pub(crate) fn ir(self) -> *mut c_void {
        match self {
            Self::Module(module) => module.cast(),
            Self::Function(function) => function.cast(),
            Self::Loop(of) => of.cast(),
        }
    }

    /// The loop, or the function around it.
    ///
    /// # Safety
    /// The target must be alive, and part of the module of `'ir`.
    pub(crate) unsafe fn resolve<'ir>(self) -> (Option<Function<'ir>>, Option<Loop<'ir>>) {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Module(_) => (None, None),
                Self::Function(function) => (Some(Function::from_raw(function)), None),
                Self::Loop(of) => {
                    let header = Block::from_block(pw_loop_header(of));
                    (Some(header.function()), Some(Loop(header)))
                }
            }
        }
    }
}

/// Where a result comes from. `'a` is the borrow of the context, during which nothing is edited.
#[derive(Clone, Copy)]
pub struct Source<'a, 'ir> {
    pub(crate) scope: &'a Scope<'ir>,
    pub(crate) target: Target,
}

impl<'ir> Source<'_, 'ir> {
    /// The function that is asked about; `None` for a module.
    pub(crate) fn function(self) -> Option<Function<'ir>> {
        // SAFETY: a view asks only about its own module's parts.
        unsafe { self.target.resolve() }.0
    }

    /// The `Result` object of one of LLVM's analyses, valid while the source's borrow lasts.
    pub(crate) fn llvm(self, which: PwLlvmAnalysis, name: &str) -> Result<*mut c_void> {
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
            if !super::llvm::KEPT_FOR_LOOP_PASSES.contains(&which) {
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

/// What `get::<A>()` can ask for: one of LLVM's analyses, or any [`Analysis`].
pub trait Query<'a, 'ir> {
    /// The result, which borrows the context for `'a`.
    type Output;
    /// What it is an analysis of.
    type Unit: Unit;

    #[doc(hidden)]
    fn key() -> Key;
    #[doc(hidden)]
    fn fetch(source: Source<'a, 'ir>) -> Result<Self::Output>;
}

impl<'a, 'ir, A: Analysis> Query<'a, 'ir> for A {
    type Output = &'a A;
    type Unit = A::Unit;

    fn key() -> Key {
        Key::of::<A>()
    }

    fn fetch(source: Source<'a, 'ir>) -> Result<&'a A> {
        let result = source.scope.run.analyses.compute::<A>(source)?;
        // SAFETY: only edits and updates touch a cached result, and the borrow rules both out.
        Ok(unsafe { &*result })
    }
}

/// What an analysis is an analysis of.
pub trait Unit: sealed::Sealed {
    /// What [`Analysis::compute`] sees.
    type View<'ir>;
    #[doc(hidden)]
    const UNIT: u32;
    #[doc(hidden)]
    const ALL: AnalysisSet;
    #[doc(hidden)]
    fn view<'ir>(source: Source<'ir, 'ir>) -> Self::View<'ir>;
}

/// The units whose analyses a loop pass can ask for.
pub trait InLoop: Unit {}
impl InLoop for OnFunction {}
impl InLoop for OnLoop {}

mod sealed {
    pub trait Sealed {}
}

macro_rules! units {
    ($($(#[$doc:meta])* $name:ident $view:ident $unit:ident $all:ident)*) => {
        $($(#[$doc])*
        #[derive(Debug)]
        pub enum $name {}

        impl sealed::Sealed for $name {}

        impl Unit for $name {
            type View<'ir> = $view<'ir>;
            const UNIT: u32 = $unit;
            const ALL: AnalysisSet = AnalysisSet::$all;

            fn view<'ir>(source: Source<'ir, 'ir>) -> $view<'ir> {
                $view::new(source)
            }
        })*
    };
}

units! {
    /// One result for the module.
    OnModule ModuleView PW_UNIT_MODULE AllOnModule
    /// One result for each function.
    OnFunction FunctionView PW_UNIT_FUNCTION AllOnFunction
    /// One result for each loop.
    OnLoop LoopView PW_UNIT_LOOP AllOnLoop
}
