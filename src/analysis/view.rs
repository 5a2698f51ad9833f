//! The read-only side of every context, which is all that an analysis sees.

use super::{
    Analysis, AnalysisSet, InLoop, OnFunction, OnLoop, OnModule, Query, Source, Survives, Target,
    Unit, scope::Scope,
};
use crate::{
    LtoPhase, OptLevel, Result,
    fact::{Carrier, Fact, Found, Listed},
    ffi::*,
    ir::*,
};

/// The module and its facts. Every context dereferences to this.
pub struct View<'ir> {
    pub(crate) scope: &'ir Scope<'ir>,
}

impl<'ir> View<'ir> {
    /// The whole module, to read.
    pub fn module(&self) -> Module<'ir> {
        self.scope.module
    }

    /// Makes types and constants.
    pub fn types(&self) -> Types<'ir> {
        self.module().types()
    }

    /// The level of the default pipeline that the pass stands in. One that `-passes=` names has none.
    pub fn opt_level(&self) -> Option<OptLevel> {
        self.scope.run.opt_level()
    }

    /// That pipeline's part in link-time optimization.
    ///
    /// Before LLVM 20, a pipeline does not say whether it prepares for LTO, so this goes by its shape
    /// and by the module flags that clang sets. There, `opt` with `lto-pre-link<…>` or
    /// `thinlto-pre-link<O0>` gives `NoLto` unless the module has those flags.
    pub fn lto_phase(&self) -> Option<LtoPhase> {
        self.scope.run.lto_phase()
    }

    /// The carrier's fact `F`, unless it has none or a stale one. A stored value that is not an `F` is
    /// an error.
    #[inline]
    #[track_caller]
    pub fn fact<F: Fact>(&self, carrier: impl Into<Carrier<'ir>>) -> Result<Option<F>> {
        Ok(self.find_fact(carrier)?.and_then(Found::fresh))
    }

    /// As [`fact`](Self::fact), but tells derived labels apart and shows stale claims.
    #[inline]
    #[track_caller]
    pub fn find_fact<F: Fact>(&self, carrier: impl Into<Carrier<'ir>>) -> Result<Option<Found<F>>> {
        let carrier = carrier.into();
        if let Carrier::Loop(of) = carrier {
            self.scope.settle_loops(of.header().function());
        }
        self.scope.facts().get(carrier)
    }

    /// Every fact in the module, of whatever type, in the order in which the IR prints.
    pub fn all_facts(&self) -> Result<Vec<Listed<'ir>>> {
        self.scope.settle_all_loops();
        self.scope.facts().list(self.module())
    }

    /// Whether the module has any fact. It decodes none.
    pub fn has_facts(&self) -> Result<bool> {
        self.scope.settle_all_loops();
        self.scope.facts().has_any(self.module())
    }

    pub(crate) fn source(&self, target: Target) -> Source<'_, 'ir> {
        Source { scope: self.scope, target }
    }
}

/// A module and its analyses.
pub struct ModuleView<'ir>(View<'ir>);

impl<'ir> ModuleView<'ir> {
    pub(crate) fn new(source: Source<'ir, 'ir>) -> Self {
        Self(View { scope: source.scope })
    }

    /// A module analysis, computed unless it is cached.
    pub fn get<'a, A: Query<'a, 'ir, Unit = OnModule>>(&'a self) -> Result<A::Output> {
        A::fetch(self.source(Target::Module(self.module().raw())))
    }

    /// An analysis of one function, computed unless it is cached.
    pub fn get_for<'a, A: Query<'a, 'ir, Unit = OnFunction>>(
        &'a self,
        function: Function<'ir>,
    ) -> Result<A::Output> {
        A::fetch(self.source(Target::Function(function.raw())))
    }
}

/// A function and its analyses.
pub struct FunctionView<'ir> {
    view: View<'ir>,
    function: Function<'ir>,
}

impl<'ir> FunctionView<'ir> {
    pub(crate) fn new(source: Source<'ir, 'ir>) -> Self {
        let function = source.function().expect("the target is a function or a loop");
        Self { view: View { scope: source.scope }, function }
    }

    /// The function.
    #[inline]
    pub fn function(&self) -> Function<'ir> {
        self.function
    }

    /// The function's name.
    pub fn name(&self) -> String {
        self.function.name()
    }

    /// The function's instructions; see [`Function::insts`].
    #[inline]
    pub fn insts(&self) -> impl DoubleEndedIterator<Item = Inst<'ir>> + use<'ir> {
        self.function.insts()
    }

    /// The function's blocks, the entry first.
    pub fn blocks(&self) -> Vec<Block<'ir>> {
        self.function.blocks()
    }

    /// An analysis of this function, computed unless it is cached.
    pub fn get<'a, A: Query<'a, 'ir, Unit = OnFunction>>(&'a self) -> Result<A::Output> {
        A::fetch(self.source(Target::Function(self.function.raw())))
    }

    /// The result of a larger unit's analysis, if an earlier pass has computed it.
    ///
    /// Passes on smaller units neither compute nor invalidate such a result, so only one that
    /// [survives everything](Survives::Everything) can be right. Any other does not compile.
    pub fn cached<A: Analysis>(&self) -> Result<Option<&A>> {
        const {
            assert!(
                matches!(A::SURVIVES, Survives::Everything),
                "`cached` needs `Survives::Everything`"
            );
            assert!(A::Unit::UNIT != PW_UNIT_LOOP, "`cached` is for module and function analyses");
        }
        let run = self.scope.run;
        // An abandoned result must be dropped now, and not while it is borrowed.
        self.scope.sync_before_borrow(self.function);
        let result = run.analyses.cached::<A>(run, self.target_of::<A::Unit>())?;
        // SAFETY: only edits and updates touch a cached result, and the borrow rules both out.
        Ok(result.map(|result| unsafe { &*result }))
    }

    /// The module or this function.
    pub(crate) fn target_of<U: Unit>(&self) -> Target {
        match U::UNIT {
            PW_UNIT_MODULE => Target::Module(self.module().raw()),
            _ => Target::Function(self.function.raw()),
        }
    }
}

/// A loop, its function, and their analyses.
pub struct LoopView<'ir> {
    function: FunctionView<'ir>,
    target: Target,
}

impl<'ir> LoopView<'ir> {
    pub(crate) fn new(source: Source<'ir, 'ir>) -> Self {
        Self { function: FunctionView::new(source), target: source.target }
    }

    /// The loop.
    pub fn current(&self) -> Loop<'ir> {
        // SAFETY: a loop pass deletes its loop only after its scope.
        unsafe { self.target.resolve() }.1.expect("the target is a loop")
    }

    /// An analysis of this loop, or one of its function's that loop passes keep up to date.
    pub fn get<'a, A: Query<'a, 'ir, Unit: InLoop>>(&'a self) -> Result<A::Output> {
        A::fetch(self.source(self.target_of::<A::Unit>()))
    }

    pub(crate) fn target_of<U: Unit>(&self) -> Target {
        if U::UNIT == PW_UNIT_LOOP { self.target } else { self.function.target_of::<U>() }
    }
}

/// Lets a context be used as the simpler one that it extends.
macro_rules! extends {
    ($($name:ident.$field:tt: $target:ident)*) => {
        $(impl<'ir> std::ops::Deref for $name<'ir> {
            type Target = $target<'ir>;
            #[inline]
            fn deref(&self) -> &$target<'ir> {
                &self.$field
            }
        })*
    };
}
pub(crate) use extends;

extends! {
    ModuleView.0: View
    FunctionView.view: View
    LoopView.function: FunctionView
}

macro_rules! units {
    ($($name:ident $view:ident $unit:ident $all:ident)*) => {
        $(impl Unit for $name {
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
    OnModule ModuleView PW_UNIT_MODULE AllOnModule
    OnFunction FunctionView PW_UNIT_FUNCTION AllOnFunction
    OnLoop LoopView PW_UNIT_LOOP AllOnLoop
}
