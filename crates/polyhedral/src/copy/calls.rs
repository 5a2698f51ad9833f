//! The call graph, and the arguments of allocators.

use passwright::ir::*;
use petgraph::{algo::kosaraju_scc, graph::DiGraph};
use rustc_hash::{FxHashMap, FxHashSet};

use super::inspect::{Id, InspectType, InspectValue};

/// The functions with callers first, and those that are recursive.
pub fn call_order<'ir>(definitions: &[Function<'ir>]) -> (Vec<Function<'ir>>, FxHashSet<Id>) {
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

/// Where a call of `posix_memalign` stores its pointer.
pub fn aligned_target(inst: Inst<'_>) -> Option<Value<'_>> {
    let is_aligned = |it: Function<'_>| it.is_declaration() && it.name() == "posix_memalign";
    let call = inst.as_call().filter(|call| call.direct_callee().is_some_and(is_aligned))?;
    let [target, _, _] = call.arguments()[..] else { return None };
    let is_plain = call.is(Opcode::Call) && call.ty().machine_bits().is_some();
    (is_plain && target.ty().is_pointer()).then_some(target)
}

/// The arguments of an allocator whose product is the size in bytes.
pub fn size_factors(call: Call<'_>) -> Vec<Value<'_>> {
    let positions = match &*call.callee().name() {
        "calloc" => 0..2,
        "realloc" | "aligned_alloc" | "memalign" => 1..2,
        "posix_memalign" => 2..3,
        _ => 0..1,
    };
    let factors = call.arguments().get(positions).unwrap_or_default().to_vec();
    if factors.iter().all(|it| it.ty().is_int()) { factors } else { Vec::new() }
}

/// What a memory intrinsic does. Its operands are the target, the source or byte, and the length.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BlockOperation {
    Copy,
    Fill,
}

pub fn block_operation(inst: Inst<'_>) -> Option<BlockOperation> {
    match inst.as_call()?.intrinsic()? {
        "llvm.memcpy" | "llvm.memcpy.inline" | "llvm.memmove" => Some(BlockOperation::Copy),
        "llvm.memset" | "llvm.memset.inline" => Some(BlockOperation::Fill),
        _ => None,
    }
}
