//! What a plugin offers.

use anyhow::Result;
use serde::de::DeserializeOwned;

use super::Point;
use crate::{
    FunctionCx, FunctionPass, LoopCx, LoopPass, ModuleCx, ModulePass, SccPass,
    analysis::{
        Analysis, Key, PreservedAnalyses, Query, Source, Target, Unit, manager::Definition,
    },
    fact::{Fact, LoopFact, erased::FactType},
    ffi::*,
    parse_parameters,
    pass::instance::Body,
};

type Make = dyn Fn(&[&str]) -> Result<Body>;

pub(super) struct Offer {
    pub name: String,
    pub unit: PwUnit,
    pub make: Guarded<Box<Make>>,
    pub is_repeated: bool,
}

/// What a plugin adds at a point.
pub(super) enum Step {
    /// The pass with this position among the plugin's.
    Pass(usize),
    Pipeline(String),
}

impl Offer {
    /// The parameters, if `element` names this pass. A name may hold a first parameter of its own,
    /// as `print<x>` does in `print<x;depth=1>`.
    pub fn parameters_in<'a>(&self, element: &'a str) -> Option<Vec<&'a str>> {
        if element == self.name {
            return Some(Vec::new());
        }
        let rest = match self.name.strip_suffix('>') {
            Some(open) => element.strip_prefix(open)?.strip_prefix(';')?,
            None => element.strip_prefix(&self.name)?.strip_prefix('<')?,
        };
        Some(rest.strip_suffix('>')?.split(';').filter(|word| !word.is_empty()).collect())
    }
}

/// Collects a plugin's passes, analyses and facts.
///
/// A pass is registered as a function that makes it, which is called once for each place where the
/// pass stands in a pipeline.
#[derive(Default)]
pub struct Registry {
    pub(super) passes: Vec<Offer>,
    pub(super) analyses: Vec<Definition>,
    pub(super) facts: Vec<FactType>,
    pub(super) steps: Vec<(Point, Step)>,
}

/// A pass that was just registered.
pub struct Registration<'r>(&'r mut Registry);

impl Registration<'_> {
    /// Also runs the pass, without parameters, at this point of every default pipeline.
    pub fn at(self, point: Point) -> Self {
        self.0.steps.push((point, Step::Pass(self.0.passes.len() - 1)));
        self
    }

    /// Runs the pass each time that its point comes.
    ///
    /// With LTO, a point may come both when compiling and when linking. Without this, a pass that
    /// has changed the code the first time is skipped the second time, so that it does not instrument
    /// twice. An [optional](FunctionPass::is_optional) pass, or one at [`Point::Peephole`], is always repeated.
    pub fn repeated(self) -> Self {
        self.0.passes.last_mut().expect("it was just registered").is_repeated = true;
        self
    }
}

macro_rules! pass_kinds {
    ($($plain:ident $with:ident $pass:ident $body:ident $unit:ident)*) => {
        $(#[doc = concat!("Registers a [`", stringify!($pass), "`] under its name in pipeline text.")]
        pub fn $plain<P: $pass>(&mut self, name: &str, make: impl Fn() -> P + 'static) -> Registration<'_> {
            self.$with(name, move |()| Ok(make()))
        }

        #[doc = concat!("Registers a [`", stringify!($pass), "`] that takes parameters, as `name<a=1;flag>`.")]
        /// [`parse_parameters`] says how they become an `O`.
        pub fn $with<O: DeserializeOwned, P: $pass>(
            &mut self,
            name: &str,
            make: impl Fn(O) -> Result<P> + 'static,
        ) -> Registration<'_> {
            let make = move |words: &[&str]| Ok(Body::$body(Box::new(make(parse_parameters(words)?)?)));
            self.passes.push(Offer { name: name.into(), unit: $unit, make: Guarded::new(Box::new(make)), is_repeated: false });
            Registration(self)
        })*
    };
}

/// What the three passes that come with an analysis do.
#[derive(Clone, Copy)]
enum Verb {
    Require,
    Invalidate,
    Print,
}

impl Verb {
    fn apply<A: Analysis>(self, name: &str, source: Source<'_, '_>) -> Result<()> {
        let (scope, function) = (source.scope, source.function());
        if let Self::Invalidate = self {
            let limit = PreservedAnalyses::all().without(Key::of::<A>());
            match function {
                Some(function) => scope.changes(function).restrict(&limit),
                None => scope.run.changes.borrow_mut().restrict(&limit),
            }
            return Ok(());
        }
        let result = A::fetch(source)?;
        if let Self::Print = self {
            // SAFETY: the target is the one that the pass runs on.
            let subject = match unsafe { source.target.resolve() } {
                (Some(f), Some(of)) => format!("loop {:?} in function '{}'", of.header(), f.name()),
                (Some(f), None) => format!("function '{}'", f.name()),
                _ => format!("module '{}'", scope.module.source_file()),
            };
            eprintln!(
                "Analysis '{name}' for {subject}:\n{}",
                result.describe(scope.module).trim_end()
            );
        }
        Ok(())
    }
}

impl Registry {
    pass_kinds! {
        module_pass module_pass_with ModulePass Module PW_UNIT_MODULE
        scc_pass scc_pass_with SccPass Scc PW_UNIT_CGSCC
        function_pass function_pass_with FunctionPass Function PW_UNIT_FUNCTION
        loop_pass loop_pass_with LoopPass Loop PW_UNIT_LOOP
    }

    /// Runs a pipeline, written as for `opt -passes=`, at this point of every default pipeline. It and
    /// the passes that are put [`at`](Registration::at) the point run in the order of these calls.
    pub fn pipeline_at(&mut self, point: Point, pipeline: &str) {
        self.steps.push((point, Step::Pipeline(pipeline.into())));
    }

    /// Registers a fact's type. Source annotations with its name are then checked against it, and
    /// the keeper merges its labels from the first pass on. Passes can use a type without this.
    pub fn fact<F: Fact>(&mut self) {
        self.facts.push(FactType::of::<F>());
    }

    /// Registers a claim on loops, with its rules.
    pub fn loop_fact<F: LoopFact>(&mut self) {
        self.facts.push(FactType::of_loop::<F>());
    }

    /// Registers an analysis, and the passes `require<NAME>`, `invalidate<NAME>` and `print<NAME>`.
    /// A pass that the plugin has registered before under one of those names stays.
    pub fn analysis<A: Analysis>(&mut self, name: &'static str) {
        self.analyses.push(Definition::new::<A>(name));
        for (word, verb) in
            [("require", Verb::Require), ("invalidate", Verb::Invalidate), ("print", Verb::Print)]
        {
            let pass = format!("{word}<{name}>");
            if self.passes.iter().any(|offer| offer.name == pass) {
                continue;
            }
            match A::Unit::UNIT {
                PW_UNIT_MODULE => self.module_pass(&pass, move || {
                    move |m: &mut ModuleCx<'_>| {
                        m.read(|m| {
                            verb.apply::<A>(name, m.source(Target::Module(m.module().raw())))
                        })
                    }
                }),
                PW_UNIT_FUNCTION => self.function_pass(&pass, move || {
                    move |f: &mut FunctionCx<'_>| {
                        verb.apply::<A>(name, f.source(f.target_of::<A::Unit>()))
                    }
                }),
                _ => self.loop_pass(&pass, move || {
                    move |l: &mut LoopCx<'_>| verb.apply::<A>(name, l.own_source())
                }),
            };
        }
    }
}
