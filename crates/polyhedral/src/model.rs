//! The SCoPs of a module, as Polly sees each function by itself.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::{
    Map, Result, Set, Site,
    draft::{self, Builder, Draft, FUNCTION, Flow, Library, Opcode, TypeKind, Val, identifier},
    polly::{Options, Part, Polly, Region},
};
use crate::{
    ModuleView,
    analysis::{Analysis, OnModule},
    ffi::PwPollyAccess,
    ir::Module,
};

/// Every static control part (SCoP) of a module, in the order of its functions.
#[derive(Debug)]
pub struct Scops(Vec<Scop>);

/// A region of a function whose loops and branches are affine in its counters and parameters.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Scop {
    /// The name of the function.
    pub function: String,
    /// The values that the parameters can have.
    pub context: Set,
    /// The values of the parameters for which the model is right, if arrays do not overlap.
    pub valid_for: Set,
    /// The statements.
    pub statements: Vec<Statement>,
    /// Loop-invariant reads that Polly took out of the statements, to use as bounds or bases.
    pub hoisted: Vec<Access>,
}

/// Instructions that run together.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Statement {
    /// The name of the tuples in the domain.
    pub name: String,
    /// The iterations at which it runs. Each loop counts from 0, in steps of 1.
    pub domain: Set,
    /// Maps each iteration to a time. Times are ordered lexicographically.
    pub schedule: Map,
    /// Whether it has branches of its own that are not affine, so that an access may not happen.
    pub conditional: bool,
    /// Its accesses to memory.
    pub accesses: Vec<Access>,
    /// Its instructions in the user's module.
    #[serde(skip)]
    pub sites: Vec<Site>,
}

/// A read or write by a statement.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Access {
    /// Whether it reads or writes.
    pub kind: AccessKind,
    /// The name of the global, argument or variable at which the array starts.
    pub array: String,
    /// Maps each iteration to the elements that it accesses.
    pub relation: Map,
    /// If false, the relation includes elements that are not accessed.
    pub affine: bool,
    /// The instruction in the user's module.
    pub site: Option<Site>,
}

/// The direction of an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum AccessKind {
    /// A load, or the source of a copy.
    Read,
    /// A store, or the target of a copy or fill.
    Write,
}

impl std::ops::Deref for Scops {
    type Target = [Scop];

    fn deref(&self) -> &[Scop] {
        &self.0
    }
}

impl Analysis for Scops {
    type Unit = OnModule;

    fn compute(m: &ModuleView<'_>) -> anyhow::Result<Self> {
        Ok(Self::of(m.module())?)
    }
}

impl Scops {
    /// Runs Polly on a copy of `module`. In a pass, `m.get::<Scops>()` also caches the result.
    pub fn of(module: Module<'_>) -> Result<Self> {
        let draft = Draft::of(module)?;
        draft.settle_names();
        draft.functions().into_iter().filter(|&f| is_math(f)).for_each(|function| {
            // They may set `errno`, and Polly accepts no call that writes memory.
            function.add_attribute(FUNCTION, "memory");
        });
        let mut reader = Reader { draft: &draft, names: FxHashMap::default() };
        draft.variables().into_iter().for_each(|variable| reader.rename(variable));
        let mut scops = Vec::new();
        for function in draft.definitions() {
            reader.prepare(function);
            let (mut found, covered) = reader.read(function, false)?;
            let flow = Flow::of(function);
            let missed = |&inst: &Val| {
                inst.address().is_some() && flow.repeats(inst.block()) && !covered.contains(&inst)
            };
            // Hoisting takes reads out of their statements, so it has to gain something.
            if function.insts().iter().any(missed) {
                let (hoisted, more) = reader.read(function, true)?;
                if more.len() > covered.len() {
                    found = hoisted;
                }
            }
            scops.extend(found);
        }
        Ok(Self(scops))
    }
}

fn is_math(function: Val) -> bool {
    use TypeKind::*;
    let params = function.params();
    let result = function.return_type().kind();
    matches!(result, LLVMFloatTypeKind | LLVMDoubleTypeKind | LLVMX86_FP80TypeKind)
        && !function.is_defined()
        && !params.is_empty()
        && !params.iter().any(|param| param.ty().is_pointer())
        && Library::of(function) == Library::Plain
}

struct Reader<'d, 'ir> {
    draft: &'d Draft<'ir>,
    /// What globals were called before they got names that isl can read back.
    names: FxHashMap<Val, String>,
}

impl Reader<'_, '_> {
    fn rename(&mut self, value: Val) {
        let name = value.name();
        if !name.is_empty() && !name.starts_with("llvm.") {
            value.set_name(&identifier(&name));
            if value.is_global() {
                self.names.insert(value, name);
            }
        }
    }

    fn prepare(&mut self, function: Val) {
        let was_volatile = self.draft.pin_accesses(function);
        draft::tidy(function);
        function.run_passes("loop-simplify");
        for inst in function.insts() {
            if inst.address().is_some() {
                inst.set_volatile(was_volatile.get(&self.draft.tag(inst)) == Some(&true));
            } else if inst.is(Opcode::LLVMRet) {
                // A SCoP can have neither the function's last block nor its first.
                inst.split_before();
            }
        }
        let first = function.blocks()[0].insts();
        let is_setup = |inst: &Val| inst.is(Opcode::LLVMAlloca) && inst.operand(0).is_constant();
        let start = *first.iter().find(|inst| !is_setup(inst)).expect("a block has a terminator");
        first.into_iter().filter(is_setup).for_each(|it| Builder::before(start).move_here(it));
        // Polly rejects a region as a whole, so a call should not share a block with its entry.
        let last_call = start
            .block()
            .insts()
            .into_iter()
            .rposition(|inst| inst.is(Opcode::LLVMCall) && inst.has_effects());
        last_call.map_or(start, |at| start.block().insts()[at + 1]).split_before();
        let blocks = Vec::from_iter(function.blocks().into_iter().map(|block| block.as_value()));
        // Polly names a statement after its blocks, and would call an unnamed one `%7`.
        for (at, block) in blocks.iter().enumerate().filter(|(_, block)| block.name().is_empty()) {
            block.set_name(&format!("bb{at}"));
        }
        blocks
            .into_iter()
            .chain(function.params())
            .chain(function.insts())
            .for_each(|value| self.rename(value));
    }

    /// The SCoPs of `function`, and the instructions whose accesses they have.
    fn read(&self, function: Val, hoist: bool) -> Result<(Vec<Scop>, FxHashSet<Val>)> {
        let options =
            Options { llvm_names: true, hoist_invariant_loads: hoist, non_affine_loops: false };
        let polly = Polly::new(function, options);
        let (blocks, mut regions) = (function.blocks(), polly.regions());
        let order: FxHashMap<_, _> = blocks.into_iter().zip(0..).collect();
        regions.sort_by_cached_key(|region| order[&region.parts().entry]);
        let mut covered = FxHashSet::default();
        let scops = regions.into_iter().map(|region| self.scop(function, region, &mut covered));
        Ok((scops.collect::<Result<_>>()?, covered))
    }

    fn scop(
        &self,
        function: Val,
        region: Region<'_>,
        covered: &mut FxHashSet<Val>,
    ) -> Result<Scop> {
        let parts = region.parts();
        let mut statements = Vec::new();
        for statement in parts.statements {
            let ((name, schedule), parts) = (statement.name_and_schedule(), statement.parts());
            statements.push(Statement {
                name,
                domain: parts.domain.parse()?,
                schedule: schedule.parse()?,
                conditional: parts.is_region,
                accesses: self.accesses(&parts.accesses, covered)?,
                sites: parts.insts.iter().filter_map(|&inst| self.site(inst)).collect(),
            });
        }
        let [context, assumed, invalid] = region.contexts().map(|text| text.parse::<Set>());
        let context = context?;
        Ok(Scop {
            function: function.name(),
            valid_for: assumed?.subtract(&invalid?)?.gist(&context)?.coalesce()?,
            context,
            statements,
            hoisted: self.accesses(&parts.hoisted, covered)?,
        })
    }

    fn accesses(
        &self,
        accesses: &[Part<'_, PwPollyAccess>],
        covered: &mut FxHashSet<Val>,
    ) -> Result<Vec<Access>> {
        let mut found = Vec::new();
        for (info, relation) in accesses.iter().map(|access| access.info_and_relation()) {
            // Polly also models SSA values that cross statements, as if they were in memory.
            if !info.is_array {
                continue;
            }
            let (inst, base) = (Val(info.inst), Val(info.base));
            covered.insert(inst);
            found.push(Access {
                kind: if info.is_write { AccessKind::Write } else { AccessKind::Read },
                array: self.array_name(base),
                relation: relation.parse()?,
                affine: info.is_affine,
                site: self.site(inst),
            });
        }
        Ok(found)
    }

    fn array_name(&self, base: Val) -> String {
        let loaded_from = base.address().and_then(|address| self.names.get(&address));
        match (self.names.get(&base), loaded_from, base.name()) {
            (Some(global), _, _) => global.clone(),
            (_, Some(pointer), _) => format!("*{pointer}"),
            (_, _, name) if name.is_empty() => "(unnamed)".into(),
            (_, _, name) => name,
        }
    }

    fn site(&self, inst: Val) -> Option<Site> {
        self.draft.site(self.draft.tag(inst))
    }
}
