//! The SCoPs of a module, as Polly sees each function by itself.

use passwright::{
    Attribute, Edit, FunctionCx, FunctionView, MemoryAccessKind, ModuleCx, ModuleView,
    analysis::{Analysis, OnModule},
    anyhow,
    ir::*,
};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::{
    copy::{self, Flow, Id, InspectValue, Library, Origins},
    error::Result,
    isl::{Map, Set, identifier},
    polly::{MemoryAccess, Options, Polly, Region},
    site::Site,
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
        copy::with_copy(module, |m, origins| {
            copy::promote(m)?;
            copy::settle_names(m)?;
            let reader = Reader { origins, names: rename_globals(m)? };
            let mut scops: Vec<Scop> = Vec::new();
            for function in m.functions() {
                prepare(m, &function)?;
                scops.extend(m.function(&function, |f| reader.best(f))?);
                m.release(&function);
            }
            Ok(Self(scops))
        })
    }
}

/// The name that isl can read back, unless the value needs none.
fn readable_name(value: Value<'_>) -> Option<String> {
    let name = value.name();
    (!name.is_empty() && !name.starts_with("llvm.")).then(|| identifier(&name))
}

/// Returns what each global was called before.
fn rename_globals(m: &mut ModuleCx<'_>) -> anyhow::Result<FxHashMap<Id, String>> {
    m.edit(|m| {
        let mut names: FxHashMap<Id, String> = FxHashMap::default();
        for global in m.module().globals() {
            if let Some(name) = readable_name(global.into()) {
                names.insert(global.into(), global.name());
                m.rename(global, &name)?;
            }
        }
        Ok(names)
    })
}

fn is_math(function: Function<'_>) -> bool {
    let (arguments, result) = (function.arguments(), function.return_type());
    function.is_declaration()
        && result.is_float()
        && !arguments.is_empty()
        && !arguments.iter().any(|argument| argument.ty().is_pointer())
        && Library::of(function) == Library::Plain
}

fn prepare(m: &mut ModuleCx<'_>, function: &FunctionId) -> anyhow::Result<()> {
    let was_volatile = m.function(function, |f| {
        let calls = f.insts().filter_map(Inst::as_call);
        for call in calls.filter(|call| call.direct_callee().is_some_and(is_math)) {
            // It may set `errno`, and Polly accepts no call that writes memory.
            let pure = Attribute::Memory(MemoryAccessKind::None);
            f.add_attribute(call, AttributePlace::Function, pure)?;
        }
        copy::pin_accesses(f)
    })?;
    copy::tidy(m, function)?;
    copy::run_passes(m, function, "loop-simplify")?;
    m.function(function, |f| {
        for inst in f.insts() {
            if inst.accessed().is_some() {
                let volatile = was_volatile.get(&copy::tag(inst)) == Some(&true);
                f.set_flag(inst, Flag::Volatile, volatile)?;
            } else if inst.is(Opcode::Ret) {
                // A SCoP can have neither the function's last block nor its first.
                copy::split_before(f, inst)?;
            }
        }
        split_entry(f)?;
        rename_locals(f)
    })
}

/// Leaves the static `alloca`s and the first calls in the entry block, and nothing after those.
fn split_entry(f: &mut FunctionCx<'_>) -> anyhow::Result<()> {
    let entry = f.function().entry().expect("the function has a body");
    let is_static =
        |inst: &Inst<'_>| inst.as_alloca().is_some_and(|it| it.count().as_constant().is_some());
    let start = entry.insts().find(|inst| !is_static(inst)).expect("a block has a terminator");
    entry.insts().filter(is_static).try_for_each(|alloca| f.move_before(alloca, start))?;
    // Polly rejects a region as a whole, so a call should not share a block with its entry.
    let last_call = (entry.insts())
        .rfind(|inst| inst.is(Opcode::Call) && (inst.reads_memory() || inst.has_side_effects()));
    copy::split_before(f, last_call.and_then(Inst::next).unwrap_or(start))
}

fn rename_locals(f: &mut FunctionCx<'_>) -> anyhow::Result<()> {
    let blocks = f.blocks();
    // Polly names a statement after its blocks, and would call an unnamed one `%7`.
    for (at, &block) in blocks.iter().enumerate().filter(|(_, block)| block.name().is_empty()) {
        f.set_name(block, format!("bb{at}"))?;
    }
    let arguments = f.function().arguments().into_iter().map(Value::from);
    let blocks = blocks.into_iter().map(Value::from);
    for value in blocks.chain(arguments).chain(f.insts().map(Value::from)) {
        readable_name(value).map(|name| f.set_name(value, name)).transpose()?;
    }
    Ok(())
}

struct Reader<'user> {
    origins: Origins<'user>,
    /// What each global is called in the user's module.
    names: FxHashMap<Id, String>,
}

impl Reader<'_> {
    /// Invariant load hoisting takes reads out of their statements, so it is used only if more
    /// accesses are then in a SCoP.
    fn best<'ir>(&self, f: &FunctionView<'ir>) -> anyhow::Result<Vec<Scop>> {
        let ((found, covered), flow) = (self.read(f, false)?, Flow::of(f.function()));
        let missed = |inst: Inst<'ir>| {
            inst.accessed().is_some() && flow.repeats(inst.block()) && !covered.contains(&inst)
        };
        if !f.insts().any(missed) {
            return Ok(found);
        }
        let (hoisted, more) = self.read(f, true)?;
        Ok(if more.len() > covered.len() { hoisted } else { found })
    }

    /// The SCoPs of the function, and the instructions whose accesses they have.
    fn read<'ir>(
        &self,
        f: &FunctionView<'ir>,
        hoist: bool,
    ) -> anyhow::Result<(Vec<Scop>, FxHashSet<Inst<'ir>>)> {
        let options =
            Options { llvm_names: true, hoist_invariant_loads: hoist, non_affine_loops: false };
        let polly = Polly::new(f, options)?;
        let mut regions = polly.regions();
        let order: FxHashMap<Block<'ir>, usize> = f.blocks().into_iter().zip(0..).collect();
        regions.sort_by_cached_key(|region| order[&region.parts().entry]);
        let mut covered = FxHashSet::default();
        let scops = regions.into_iter().map(|region| self.scop(f.name(), region, &mut covered));
        Ok((scops.collect::<Result<_>>()?, covered))
    }

    fn scop<'ir>(
        &self,
        function: String,
        region: Region<'_, 'ir>,
        covered: &mut FxHashSet<Inst<'ir>>,
    ) -> Result<Scop> {
        let parts = region.parts();
        let mut statements: Vec<Statement> = Vec::new();
        for statement in parts.statements {
            let parts = statement.parts();
            statements.push(Statement {
                name: parts.name,
                domain: parts.domain.parse()?,
                schedule: statement.schedule().parse()?,
                conditional: parts.is_region,
                accesses: self.accesses(&parts.accesses, covered)?,
                sites: parts.insts.iter().filter_map(|&inst| self.site(inst)).collect(),
            });
        }
        let [context, assumed, invalid] = region.contexts().map(|text| text.parse::<Set>());
        let context = context?;
        Ok(Scop {
            function,
            valid_for: assumed?.subtract(&invalid?)?.gist(&context)?.coalesce()?,
            context,
            statements,
            hoisted: self.accesses(&parts.hoisted, covered)?,
        })
    }

    fn accesses<'ir>(
        &self,
        accesses: &[MemoryAccess<'_, 'ir>],
        covered: &mut FxHashSet<Inst<'ir>>,
    ) -> Result<Vec<Access>> {
        let mut found: Vec<Access> = Vec::new();
        for access in accesses.iter().filter_map(|access| access.to_array()) {
            covered.insert(access.inst);
            found.push(Access {
                kind: if access.is_write { AccessKind::Write } else { AccessKind::Read },
                array: self.array_name(access.base),
                relation: access.relation.parse()?,
                affine: access.is_affine,
                site: self.site(access.inst),
            });
        }
        Ok(found)
    }

    fn array_name(&self, base: Value<'_>) -> String {
        let loaded_from = base.accessed().and_then(|address| self.names.get(&address.into()));
        match (self.names.get(&base.into()), loaded_from, base.name()) {
            (Some(global), _, _) => global.clone(),
            (_, Some(pointer), _) => format!("*{pointer}"),
            (_, _, name) if name.is_empty() => "(unnamed)".into(),
            (_, _, name) => name,
        }
    }

    fn site(&self, inst: Inst<'_>) -> Option<Site> {
        self.origins.site(copy::tag(inst))
    }
}
