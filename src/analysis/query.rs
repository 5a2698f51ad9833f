//! The traits behind `get::<A>()`.

use std::fmt::Debug;

use super::{AnalysisSet, Key, PreservedAnalyses, Source, Survives};
use crate::{Result, ir::Module};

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

    /// Works out the result, from a [`ModuleView`](super::ModuleView),
    /// [`FunctionView`](super::FunctionView) or [`LoopView`](super::LoopView).
    fn compute(view: &<Self::Unit as Unit>::View<'_>) -> anyhow::Result<Self>;

    /// What `print<NAME>` prints.
    fn describe(&self, _module: Module<'_>) -> String {
        format!("{self:#?}")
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

/// The unit of an analysis that has one result for the module.
#[derive(Debug)]
pub enum OnModule {}
impl sealed::Sealed for OnModule {}

/// The unit of an analysis that has one result for each function.
#[derive(Debug)]
pub enum OnFunction {}
impl sealed::Sealed for OnFunction {}

/// The unit of an analysis that has one result for each loop.
#[derive(Debug)]
pub enum OnLoop {}
impl sealed::Sealed for OnLoop {}

impl PreservedAnalyses {
    /// Also preserves `A`, even if it was abandoned.
    #[must_use]
    pub fn preserve<'a, 'ir, A: Query<'a, 'ir>>(self) -> Self {
        self.with(A::key())
    }

    /// Invalidates `A`, even if a preserved set holds it or it outlives other passes.
    #[must_use]
    pub fn abandon<'a, 'ir, A: Query<'a, 'ir>>(self) -> Self {
        self.without(A::key())
    }

    /// Whether `A` is preserved by name, or with all analyses of its unit.
    pub fn is_preserved<'a, 'ir, A: Query<'a, 'ir>>(&self) -> bool {
        self.has(A::key()) || self.has_in(A::key(), <A::Unit as Unit>::ALL)
    }
}
