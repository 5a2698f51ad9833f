//! Reshapes the copy so that sizes and arrays can be followed from the entry to each access.

use passwright::{anyhow::Result, prelude::*};
use petgraph::{algo::kosaraju_scc, graph::DiGraph};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    counts::CountOptions,
    events::{self, Action, Event, Scenario},
    objects::Object,
    pointers::{allocates, has_address_taken, is_library_variable},
    sizes,
};
use crate::{
    copy::{self, Id, InspectType, InspectValue, Library, Origins},
    error::Error,
    isl::identifier,
};

/// Functions of up to this many instructions are inlined, if they return a pointer or an integer.
const MAX_INLINED: usize = 150;

/// What the walk over the calls needs to know of the copy. It holds no handle, because LLVM's
/// passes run during the walk.
pub struct Program {
    pub scenario: Scenario,
    pub is_optimized: bool,
    pub entry: Id,
    /// For each argument of the entry, its name if it is a pointer.
    pub entry_pointers: Vec<Option<String>>,
    pub functions: FxHashMap<Id, Summary>,
    /// The defined functions, callers first.
    pub order: Vec<Id>,
    pub recursive: FxHashSet<Id>,
    /// The functions that may be called through a pointer.
    pub callbacks: Vec<Id>,
    pub objects: Vec<Object>,
    /// The integer globals that the module never writes but whose values are unknown, each with
    /// its name in formulas.
    pub unknown_globals: FxHashMap<Id, String>,
    /// Whether counts may rest on a global that a pointer from outside the module can change.
    pub trusts_open_globals: bool,
}

pub struct Summary {
    pub handle: FunctionId,
    pub name: String,
    pub behaviour: Behaviour,
}

pub enum Behaviour {
    /// The function is defined, and has these events whatever its arguments are.
    Defined(Vec<Event>),
    /// The function is only declared, and a call of it means this.
    Declared(Option<Action>),
}

impl Program {
    pub fn new(
        m: &mut ModuleCx<'_>,
        origins: &mut Origins<'_>,
        options: &CountOptions,
    ) -> Result<Self> {
        let definitions = m.functions();
        let entry = definitions.iter().find(|function| function.name() == options.entry);
        let entry = entry.ok_or_else(|| Error::NoEntry(options.entry.clone()))?;
        let (is_optimized, catches) =
            m.read(|m| Ok((is_optimized(m.module()), catches(m.module()))))?;
        let scenario = Scenario { is_whole: options.entry == "main", catches };
        for function in &definitions {
            // An exception that a handler may catch makes all arrays inexact.
            copy::drop_unwinding(m, function)?;
            m.function(function, |f| assume_success(f, catches).and_then(|()| keep_calls(f)))?;
        }
        let (order, recursive) = m.edit(|m| {
            let (order, recursive) = call_order(&m.module().definitions());
            inline_small_functions(m, &order, &recursive)?;
            Ok((Vec::from_iter(order.into_iter().map(Function::id)), recursive))
        })?;
        copy::settle_names(m)?;

        m.edit(|m| {
            let module = m.module();
            let resolve = |id: &FunctionId| id.get(module).expect("no function was erased");
            let (entry, order) = (resolve(entry), Vec::from_iter(order.iter().map(resolve)));
            let trusts_open_globals =
                integer_globals(module).any(|global| !is_closed(global, scenario));
            sizes::fix(m, entry, &options.sizes)?;
            let unknown_globals = fold_globals(m, entry, scenario)?;
            for function in module.definitions() {
                m.function(function, |f| {
                    copy::pin_accesses(f)?;
                    forget_jump_addresses(f)?;
                    let mut allocations = f.insts().filter(|&inst| allocates(inst));
                    allocations.try_for_each(|inst| origins.retag(f, inst))
                })?;
            }
            let pointer = |it: Argument<'_>| it.ty().is_pointer().then(|| it.name());
            let all = || module.functions().into_iter();
            Ok(Self {
                scenario,
                is_optimized,
                entry: entry.into(),
                entry_pointers: entry.arguments().into_iter().map(pointer).collect(),
                functions: all().map(|it| (it.into(), Summary::of(it, scenario))).collect(),
                objects: Object::all(module, &order),
                order: order.into_iter().map(Id::from).collect(),
                recursive,
                callbacks: all().filter(|&it| has_address_taken(it)).map(Id::from).collect(),
                unknown_globals,
                trusts_open_globals,
            })
        })
    }

    pub fn name(&self, function: Id) -> &str {
        &self.functions[&function].name
    }
}

impl Summary {
    fn of(function: Function<'_>, scenario: Scenario) -> Self {
        let behaviour = if function.is_declaration() {
            Behaviour::Declared(events::library_action(scenario, function))
        } else {
            let scanned = events::scan(scenario, function);
            Behaviour::Defined(scanned.into_iter().map(|it| it.event).collect())
        };
        Self { handle: function.id(), name: function.name(), behaviour }
    }
}

/// A variable that the user's code does not know.
pub fn probe<'ir>(f: &mut FunctionCx<'ir>) -> Result<Global<'ir>> {
    Ok(f.declare_global("pw.probe", f.types().i8())?)
}

/// Looks for what LLVM's pipelines infer and no frontend writes.
fn is_optimized(module: Module<'_>) -> bool {
    let is_inferred = |f: &Function<'_>| f.has_attribute("nofree") || f.has_attribute("nosync");
    module.definitions().iter().any(is_inferred)
        || module.functions().iter().any(|function| function.has_local_unnamed_address())
        || module.globals().iter().any(|global| global.has_local_unnamed_address())
}

fn catches(module: Module<'_>) -> bool {
    let terminates = |user: &Value<'_>| {
        user.parent_function().is_some_and(|it| it.name() == "__clang_call_terminate")
    };
    module.function("__cxa_begin_catch").is_some_and(|begin| !begin.users().iter().all(terminates))
}

/// Counts are for a run in which allocations succeed and nothing aborts.
fn assume_success<'ir>(f: &mut FunctionCx<'ir>, catches: bool) -> Result<()> {
    for call in f.insts().filter_map(Inst::as_call).filter(|call| call.ty().is_pointer()) {
        if allocates(*call) {
            f.add_attribute(call, AttributePlace::Return, Attribute::Flag("nonnull"))?;
        }
    }
    let aborts = |block: &Block<'ir>| {
        // An earlier call might exit or jump away, so that the abort is never reached.
        let mut calls = block.insts().filter_map(Inst::as_call).map(|it| Library::of_call(**it));
        match calls
            .find(|it| !matches!(it, Some(Library::Plain | Library::Inert | Library::Allocates)))
        {
            Some(Some(Library::Aborts)) => true,
            Some(Some(Library::Throws)) => !catches,
            _ => false,
        }
    };
    let aborting: FxHashSet<Block<'ir>> = f.blocks().into_iter().filter(aborts).collect();
    for branch in f.insts().filter_map(Inst::as_branch) {
        if let [yes, no] = &branch.successors()[..]
            && aborting.contains(yes) != aborting.contains(no)
        {
            f.set_operand(branch.slot(0), f.types().const_bool(aborting.contains(no)))?;
        }
    }
    Ok(())
}

/// A call that seems to have no effect still reads arrays, and must not be removed or moved.
fn keep_calls(f: &mut FunctionCx<'_>) -> Result<()> {
    let calls = f.insts().filter_map(Inst::as_call).filter(|it| Library::of_call(***it).is_none());
    for holder in calls.map(passwright::Attributed::from).chain([f.function().into()]) {
        for name in ["memory", "willreturn", "speculatable"] {
            f.remove_attribute(holder, AttributePlace::Function, name)?;
        }
    }
    Ok(())
}

/// A function with an `indirectbr` to a computed address cannot be cloned. Polly models no
/// `indirectbr` whatever its address is, so any unknown constant serves.
fn forget_jump_addresses(f: &mut FunctionCx<'_>) -> Result<()> {
    for jump in f.insts().filter(|it| it.is(Opcode::IndirectBr)) {
        if jump.input(0).as_constant().is_none() {
            let unknown = probe(f)?;
            f.set_operand(jump.slot(0), unknown)?;
        }
    }
    Ok(())
}

/// The functions with callers first, and those that are recursive.
fn call_order<'ir>(definitions: &[Function<'ir>]) -> (Vec<Function<'ir>>, FxHashSet<Id>) {
    let mut graph = DiGraph::<Function<'ir>, ()>::new();
    let nodes: FxHashMap<_, _> = definitions.iter().map(|&f| (f, graph.add_node(f))).collect();
    for caller in definitions {
        for &callee in caller.insts().filter_map(|inst| nodes.get(&inst.direct_callee()?)) {
            graph.add_edge(nodes[caller], callee, ());
        }
    }
    let (mut order, mut recursive) = (Vec::new(), FxHashSet::default());
    for members in kosaraju_scc(&graph).into_iter().rev() {
        if members.len() > 1 || graph.contains_edge(members[0], members[0]) {
            recursive.extend(members.iter().map(|&node| Id::from(graph[node])));
        }
        order.extend(members.into_iter().map(|node| graph[node]));
    }
    (order, recursive)
}

/// Brings the results of allocation wrappers and index helpers to where they are used.
fn inline_small_functions<'ir>(
    m: &mut ModuleEditor<'ir>,
    order: &[Function<'ir>],
    recursive: &FxHashSet<Id>,
) -> Result<()> {
    let mut small: FxHashSet<Function<'ir>> = FxHashSet::default();
    for &function in order.iter().rev() {
        for call in Vec::from_iter(function.insts().filter_map(Inst::as_call)) {
            if call.direct_callee().is_some_and(|callee| small.contains(&callee))
                && !call.users().is_empty()
            {
                // SAFETY: the loop is done with this call.
                m.function(function, |f| unsafe { copy::inline(f, call) })?;
            }
        }
        let result = function.return_type();
        let mut allocas = function.insts().filter_map(Inst::as_alloca);
        if (result.is_pointer() || result.machine_bits().is_some())
            && !recursive.contains(&function.into())
            && !allocas.any(|alloca| alloca.allocated_type().contains_array())
            && function.insts().filter(|inst| !inst.is_debug_intrinsic()).count() <= MAX_INLINED
        {
            small.insert(function);
        }
    }
    Ok(())
}

fn integer_globals(module: Module<'_>) -> impl Iterator<Item = Global<'_>> {
    module.globals().into_iter().filter(|global| global.value_type().machine_bits().is_some())
}

/// Whether only code in the module can write the global, or take its address.
fn is_closed(global: Global<'_>, scenario: Scenario) -> bool {
    scenario.is_whole || global.is_constant() || global.linkage() == Linkage::Internal
}

/// Replaces each load of an integer global that has one value throughout. Returns the globals that
/// have one, but an unknown one.
fn fold_globals<'ir>(
    m: &mut ModuleEditor<'ir>,
    entry: Function<'ir>,
    scenario: Scenario,
) -> Result<FxHashMap<Id, String>> {
    let is_quiet =
        |inst: &Inst<'ir>| inst.as_call().is_none() || Library::of_call(**inst).is_some();
    let first_block = entry.entry().expect("the entry is defined");
    let opening: Vec<Inst<'ir>> = first_block.insts().take_while(is_quiet).collect();
    let mut unknown: FxHashMap<Id, String> = FxHashMap::default();
    for global in integer_globals(m.module()) {
        let ty = global.value_type();
        let is_plain_load = |user: &Value<'ir>| {
            user.as_inst()
                .and_then(Inst::as_load)
                .is_some_and(|it| it.ty() == ty && !it.is_volatile())
        };
        let (loads, others): (Vec<_>, Vec<_>) = global.users().into_iter().partition(is_plain_load);
        let value = match others[..] {
            // The C library writes its own variables.
            _ if is_library_variable(global.into()) => continue,
            [] => global.initializer().filter(|_| is_closed(global, scenario)).map(Value::from),
            [store] if store.is(Opcode::Store) && store.input(0).ty() == ty => {
                let first = opening.iter().find(|inst| inst.accessed() == Some(global.into()));
                if first.copied() != store.as_inst() || store.input(0).as_i64().is_none() {
                    continue;
                }
                Some(store.input(0))
            }
            _ => continue,
        };
        match value.filter(|value| value.as_i64().is_some()) {
            Some(value) => loads.into_iter().try_for_each(|it| copy::replace_uses(m, it, value))?,
            None => _ = unknown.insert(global.into(), identifier(&global.name())),
        }
    }
    Ok(unknown)
}
