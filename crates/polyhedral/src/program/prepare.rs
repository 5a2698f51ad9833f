//! Reshapes the draft so that sizes and arrays can be followed from the entry to each access.

use std::collections::BTreeMap;

use inkwell::llvm_sys::{LLVMLinkage, LLVMUnnamedAddr};
use petgraph::{algo::kosaraju_scc, graph::DiGraph};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::scop::{
    Error, Result,
    draft::{self, Blk, Draft, FUNCTION, Library, Opcode, RETURN, Val},
};

/// Functions of up to this many instructions are inlined, if they return a pointer or an integer.
const MAX_INLINED: usize = 150;

pub struct Program<'ir> {
    pub draft: Draft<'ir>,
    pub entry: Val,
    /// Whether the entry is `main`, so that globals start with their initializers.
    pub is_whole: bool,
    pub is_optimized: bool,
    pub catches: bool,
    /// The defined functions, callers first.
    pub order: Vec<Val>,
    pub recursive: FxHashSet<Val>,
    /// The integer globals that the module never writes, but whose values are unknown.
    pub unknown_globals: FxHashSet<Val>,
    /// Whether counts may rest on a global that a pointer from outside the module can change.
    pub trusts_open_globals: bool,
    /// A variable that nothing else uses.
    pub probe: Val,
}

impl<'ir> Program<'ir> {
    pub fn new(mut draft: Draft<'ir>, entry: &str, sizes: &BTreeMap<String, i64>) -> Result<Self> {
        let definitions = draft.definitions();
        let found = definitions.iter().find(|function| function.name() == entry);
        let (entry, is_whole) =
            (*found.ok_or_else(|| Error::NoEntry(entry.into()))?, entry == "main");
        let (is_optimized, catches) = (is_optimized(&draft), catches(&draft));
        for &function in &definitions {
            // An exception that a handler may catch makes all arrays inexact.
            function.drop_unwinding();
            assume_success(function, catches);
            keep_calls(function);
        }
        let (order, recursive) = call_order(&definitions);
        inline_small_functions(&order, &recursive);
        draft.settle_names();
        let is_open = |global: &Val| {
            global.value_type().int_bits().is_some() && !is_closed(*global, is_whole)
        };
        let trusts_open_globals = draft.variables().iter().any(is_open);
        super::sizes::fix(&draft, entry, sizes)?;
        let unknown_globals = fold_globals(&draft, entry, is_whole);
        for &function in &definitions {
            draft.pin_accesses(function);
            for inst in function.insts() {
                if inst.is(Opcode::LLVMAlloca) || Library::of_call(inst) == Some(Library::Allocates)
                {
                    draft.retag(inst);
                }
            }
        }
        let probe = draft.add_variable();
        Ok(Self {
            draft,
            entry,
            is_whole,
            is_optimized,
            catches,
            order,
            recursive,
            unknown_globals,
            trusts_open_globals,
            probe,
        })
    }

    /// A copy of `function` with some arguments fixed.
    pub fn specialize(function: Val, constants: &[Option<i64>]) -> Val {
        let copy = function.duplicate();
        for (param, constant) in copy.params().into_iter().zip(constants) {
            constant.iter().for_each(|&value| param.replace_with(param.ty().integer(value)));
        }
        draft::tidy(copy);
        copy
    }
}

/// Looks for what LLVM's pipelines infer and no frontend writes.
fn is_optimized(draft: &Draft<'_>) -> bool {
    let inferred =
        |f: &Val| ["nofree", "nosync"].iter().any(|name| f.has_attribute(FUNCTION, name));
    let mut globals = draft.functions().into_iter().chain(draft.variables());
    draft.definitions().iter().any(inferred)
        || globals.any(|global| global.unnamed_address() == LLVMUnnamedAddr::LLVMLocalUnnamedAddr)
}

fn catches(draft: &Draft<'_>) -> bool {
    let begin = draft.functions().into_iter().find(|f| f.name() == "__cxa_begin_catch");
    let terminates =
        |call: &Val| call.is_inst() && call.block().function().name() == "__clang_call_terminate";
    begin.is_some_and(|begin| !begin.users().iter().all(terminates))
}

/// Counts are for a run in which allocations succeed and nothing aborts.
fn assume_success(function: Val, catches: bool) {
    for call in function.insts().into_iter().filter(|inst| inst.ty().is_pointer()) {
        if Library::of_call(call) == Some(Library::Allocates) {
            call.add_attribute(RETURN, "nonnull");
        }
    }
    let aborts = |block: &Blk| {
        // An earlier call might exit or jump away, so that the abort is never reached.
        let mut calls =
            block.insts().into_iter().filter(|inst| inst.is_call()).map(Library::of_call);
        match calls
            .find(|it| !matches!(it, Some(Library::Plain | Library::Inert | Library::Allocates)))
        {
            Some(Some(Library::Aborts)) => true,
            Some(Some(Library::Throws)) => !catches,
            _ => false,
        }
    };
    let aborting: FxHashSet<Blk> = function.blocks().into_iter().filter(aborts).collect();
    for block in function.blocks() {
        let branch = block.terminator();
        if let [yes, no] = &block.successors()[..]
            && branch.is(Opcode::LLVMBr)
            && aborting.contains(yes) != aborting.contains(no)
        {
            let take_first = branch.operand(0).ty().integer(-i64::from(aborting.contains(no)));
            branch.set_operand(0, take_first);
        }
    }
}

/// A call that seems to have no effect still reads arrays, and must not be removed or moved.
fn keep_calls(function: Val) {
    let calls = function.insts().into_iter().filter(|inst| inst.is_call());
    for target in calls.filter(|&call| Library::of_call(call).is_none()).chain([function]) {
        ["memory", "willreturn", "speculatable"]
            .iter()
            .for_each(|name| target.remove_attribute(name));
    }
}

fn call_order(definitions: &[Val]) -> (Vec<Val>, FxHashSet<Val>) {
    let mut graph = DiGraph::<Val, ()>::new();
    let nodes: FxHashMap<_, _> = definitions.iter().map(|&f| (f, graph.add_node(f))).collect();
    for caller in definitions {
        let callees = caller.insts().into_iter().filter_map(|inst| nodes.get(&inst.callee()?));
        for &callee in callees {
            graph.add_edge(nodes[caller], callee, ());
        }
    }
    let (mut order, mut recursive) = (Vec::new(), FxHashSet::default());
    for members in kosaraju_scc(&graph).into_iter().rev() {
        if members.len() > 1 || graph.contains_edge(members[0], members[0]) {
            recursive.extend(members.iter().map(|&node| graph[node]));
        }
        order.extend(members.into_iter().map(|node| graph[node]));
    }
    (order, recursive)
}

/// Brings the results of allocation wrappers and index helpers to where they are used.
fn inline_small_functions(order: &[Val], recursive: &FxHashSet<Val>) {
    let mut small = FxHashSet::default();
    for &function in order.iter().rev() {
        for call in function.insts() {
            if call.callee().is_some_and(|callee| small.contains(&callee))
                && !call.users().is_empty()
            {
                call.inline();
            }
        }
        let (result, insts) = (function.return_type(), function.insts());
        if (result.is_pointer() || result.int_bits().is_some())
            && !recursive.contains(&function)
            && !insts
                .iter()
                .any(|inst| inst.is(Opcode::LLVMAlloca) && inst.allocated_type().contains_array())
            && insts.iter().filter(|inst| !inst.is_debug_intrinsic()).count() <= MAX_INLINED
        {
            small.insert(function);
        }
    }
}

/// Whether only code in the module can write the global, or take its address.
fn is_closed(global: Val, is_whole: bool) -> bool {
    is_whole || global.is_read_only() || global.linkage() == LLVMLinkage::LLVMInternalLinkage
}

/// Replaces each load of an integer global that has one value throughout. Returns the globals that
/// have one, but an unknown one.
fn fold_globals(draft: &Draft<'_>, entry: Val, is_whole: bool) -> FxHashSet<Val> {
    let is_quiet = |inst: &Val| !inst.is_call() || Library::of_call(*inst).is_some();
    let opening: Vec<Val> = entry.blocks()[0].insts().into_iter().take_while(is_quiet).collect();
    let mut unknown = FxHashSet::default();
    for global in draft.variables().into_iter().filter(|g| g.value_type().int_bits().is_some()) {
        let ty = global.value_type();
        let is_plain_load = |u: &Val| u.is(Opcode::LLVMLoad) && u.ty() == ty && !u.is_volatile();
        let (loads, others): (Vec<_>, Vec<_>) = global.users().into_iter().partition(is_plain_load);
        let value = match others[..] {
            // The C library writes its own variables, such as `optind`.
            _ if !global.is_defined() && draft::is_in_c_library(&global.name()) => continue,
            [] => global.initializer().filter(|_| is_closed(global, is_whole)),
            [store] if store.is(Opcode::LLVMStore) && store.operand(0).ty() == ty => {
                let first = opening.iter().find(|inst| inst.address() == Some(global));
                if first != Some(&store) || store.operand(0).as_integer().is_none() {
                    continue;
                }
                Some(store.operand(0))
            }
            _ => continue,
        };
        match value.filter(|value| value.as_integer().is_some()) {
            Some(value) => loads.into_iter().for_each(|load| load.replace_with(value)),
            None => drop(unknown.insert(global)),
        }
    }
    unknown
}
