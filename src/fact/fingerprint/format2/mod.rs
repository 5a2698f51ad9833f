//! The fingerprint of format 2.
//!
//! Instructions, their operands and their guards are the nodes of one graph, and a node's hash
//! covers all that it reaches. `docs/fact-format.md` says what that amounts to.

mod control;
mod graph;
mod relevance;
mod values;

use std::ops::Range;

use control::{Control, Guard, Order};
use graph::Node;
use relevance::Role;
use rustc_hash::FxHashMap;
use values::{Inputs, Values};

use super::hash::Hash;
use crate::{
    fact::{Carrier, shape::Shape},
    ir::*,
};

/// LLVM's fixed number for `fpmath`, the one attachment that changes a result.
const FP_MATH: u32 = 3;

/// An instruction in its place. Its node has the same number as its site.
struct Site<'ir> {
    inst: Inst<'ir>,
    role: Role,
    guard: Node,
}

/// The hashes of one block.
struct Summary {
    /// Its guard and its instructions.
    whole: u64,
    /// Its instructions, without what decides whether they run.
    outline: u64,
}

pub(super) struct Fingerprints<'ir> {
    order: Order<'ir>,
    nodes: FxHashMap<Value<'ir>, Node>,
    /// For each site, the instruction and its guard.
    sites: Vec<u64>,
    blocks: Vec<Summary>,
    whole: u64,
}

struct Builder<'a, 'ir> {
    values: Values<'ir>,
    order: &'a Order<'ir>,
    control: Control<'a, 'ir>,
    /// For each site so far, a hash of its computation without guards or back edges.
    outlines: Vec<u64>,
    /// How many instructions with each guard and outline have been seen.
    twins: FxHashMap<(Node, u64), u64>,
    /// For each block, the value that the phi at hand takes from it.
    incoming: Vec<Node>,
}

impl<'ir> Builder<'_, 'ir> {
    fn define(&mut self, &Site { inst, role, guard }: &Site<'ir>, block: usize) {
        let node = self.outlines.len();
        let mut state = self.values.inst_state(inst);
        let mut inputs = match inst.as_phi() {
            Some(phi) => self.choices(phi, block),
            None => self.operands(inst, role),
        };
        let mut outline = state.and_all(inputs.iter().map(|&input| {
            self.outlines.get(input).copied().unwrap_or_else(|| self.values.graph.state(input).0)
        }));
        if matches!(role, Role::Placed | Role::Barrier) {
            // Two loads, calls or variables that look alike are still different values.
            let earlier = self.twins.entry((guard, outline.0)).or_default();
            (state, outline) = (state.and(*earlier), outline.and(*earlier));
            *earlier += 1;
            inputs.push(guard);
        }
        self.outlines.push(outline.0);
        self.values.graph.define(node, state, inputs);
    }

    /// Each edge into the block, with the value that the phi takes on it.
    fn choices(&mut self, phi: Phi<'ir>, block: usize) -> Inputs {
        let edges = &self.control.edges[block];
        // A phi that is being edited may lack a value.
        edges.iter().for_each(|&(from, edge)| self.incoming[from] = edge.node);
        let mut all: Vec<(usize, Value<'ir>)> = (phi.incoming().into_iter())
            .filter_map(|(value, from)| Some((*self.order.positions.get(&from)?, value)))
            .collect();
        all.sort_by_key(|&(from, _)| from);
        all.into_iter().for_each(|(from, value)| self.incoming[from] = self.values.node(value));
        edges.iter().flat_map(|&(from, edge)| [edge.node, self.incoming[from]]).collect()
    }

    fn operands(&mut self, inst: Inst<'ir>, role: Role) -> Inputs {
        let values = &mut self.values;
        // Whether a switch's cases are operands depends on LLVM's version.
        if let Some(switch) = inst.as_switch() {
            let cases = switch.cases().into_iter().map(|(case, _)| *case);
            return inst.operands().take(1).chain(cases).map(|value| values.node(value)).collect();
        }
        let alignment = relevance::alignment_operand(inst);
        let mut inputs: Inputs = (inst.operands().enumerate())
            .filter(|&(index, value)| Some(index) != alignment && value.as_block().is_none())
            .filter(|&(_, value)| role != Role::Note || value.ty().is_pointer())
            .map(|(_, value)| values.node(value))
            .collect();
        inputs.extend(Metadata::attached(*inst, FP_MATH).map(|node| values.metadata_node(node)));
        if matches!(inst.opcode(), Opcode::LandingPad | Opcode::CatchPad | Opcode::CleanupPad) {
            inputs.extend(inst.function().personality().map(|value| values.node(*value)));
        }
        inputs
    }
}

/// Adds the arguments. Returns the guard of the entry, and the hash of the function's header.
fn add_header<'ir>(function: Function<'ir>, values: &mut Values<'ir>) -> (Node, Hash) {
    let mut attributes: FxHashMap<u32, u64> = FxHashMap::default();
    for (index, hash) in values.attributes(function.into()) {
        attributes.entry(index).and_modify(|sum| *sum = sum.wrapping_add(hash)).or_insert(hash);
    }
    let at = |place: AttributePlace| attributes.get(&place.index()).copied().unwrap_or(0);
    let mut header = Hash(values.types.of(function.value_type())).and(at(AttributePlace::Return));
    for (argument, index) in function.arguments().into_iter().zip(0..) {
        let own =
            [index.into(), values.types.of(argument.ty()), at(AttributePlace::Parameter(index))];
        let state = Hash::of("argument").and_all(own);
        header = header.and(state.0);
        values.nodes.insert(argument.into(), values.graph.add(state, []));
    }
    (values.graph.add(Hash::of("entry").and(at(AttributePlace::Function)), []), header)
}

impl<'ir> Fingerprints<'ir> {
    pub fn new(function: Function<'ir>) -> Self {
        let (order, mut values) = (Order::of(function), Values::new(function.module()));
        let mut sites: Vec<Site<'ir>> = Vec::new();
        let mut spans: Vec<Range<Node>> = Vec::with_capacity(order.blocks.len());
        for block in &order.blocks {
            let start = sites.len();
            let insts = std::iter::successors(block.first(), |inst| inst.next());
            sites.extend(insts.map(|inst| Site { inst, role: relevance::role(inst), guard: 0 }));
            spans.push(start..sites.len());
        }
        values.nodes.reserve(sites.len() * 5 / 4);
        values.nodes.extend(sites.iter().map(|site| (*site.inst, values.graph.reserve())));
        let (entry, header) = add_header(function, &mut values);

        let mut control = Control::new(&order, entry);
        let mut guards: Vec<Node> = Vec::with_capacity(spans.len());
        for (block, span) in spans.iter().enumerate() {
            let mut guard = control.enter(block, &mut values.graph);
            guards.push(guard.node);
            for node in span.clone() {
                sites[node].guard = guard.node;
                if sites[node].role == Role::Barrier {
                    guard = Guard::new(node);
                }
            }
            if let Some(end) = span.clone().last() {
                control.leave(block, guard, end, &mut values.graph);
            }
        }
        control.define_joins(&mut values.graph);

        let (outlines, twins, incoming) = (Vec::new(), FxHashMap::default(), vec![0; spans.len()]);
        let mut builder = Builder { values, order: &order, control, outlines, twins, incoming };
        for (block, span) in spans.iter().enumerate() {
            sites[span.clone()].iter().for_each(|site| builder.define(site, block));
        }
        let Builder { values, outlines, .. } = builder;

        let hashes = values.graph.hashes();
        let summary = |(span, guard): (Range<Node>, Node)| {
            let code = span.filter(|&node| sites[node].role != Role::Note);
            Summary {
                whole: Hash(hashes[guard]).and_all(code.clone().map(|node| hashes[node])).0,
                outline: Hash(0).and_all(code.map(|node| outlines[node])).0,
            }
        };
        let blocks = spans.into_iter().zip(guards).map(summary).collect();
        let sites =
            sites.iter().zip(&hashes).map(|(site, &own)| Hash(own).and(hashes[site.guard]).0);
        let mut this =
            Self { order, nodes: values.nodes, sites: sites.collect(), blocks, whole: 0 };
        this.whole = this.region(&Vec::from_iter(0..this.blocks.len())).and(header.0).0;
        this
    }

    /// The blocks at these ascending positions, and the edges among them.
    fn region(&self, blocks: &[usize]) -> Hash {
        let number = |block: &usize| blocks.binary_search(block).map_or(u64::MAX, |n| n as u64);
        blocks.iter().fold(Hash::of("region"), |hash, &block| {
            hash.and(self.blocks[block].whole)
                .and_all(self.order.successors[block].iter().map(number))
        })
    }

    /// A branch means something else once its targets have traded places.
    fn and_targets(&self, hash: Hash, block: usize) -> Hash {
        match &self.order.successors[block][..] {
            targets @ [_, _, ..] => hash.and_all(targets.iter().map(|&to| self.blocks[to].outline)),
            _ => hash,
        }
    }

    /// `carrier` is the function or a part of it.
    pub fn of(&self, carrier: Carrier<'ir>, shape: Option<&Shape<'ir>>) -> Option<u64> {
        let position = |block: Block<'ir>| self.order.positions.get(&block).copied();
        let hash = match carrier {
            Carrier::Inst(inst) | Carrier::Operand(Operand { inst, .. }) => {
                let own = Hash(*self.sites.get(*self.nodes.get(&inst)?)?);
                if inst.is_terminator() {
                    self.and_targets(own, position(inst.block())?)
                } else {
                    own
                }
            }
            Carrier::Block(block) => {
                let block = position(block)?;
                self.and_targets(self.region(&[block]), block)
            }
            Carrier::Loop(of) => {
                let mut blocks: Vec<usize> =
                    shape?.blocks(of).into_iter().filter_map(position).collect();
                blocks.sort_unstable();
                self.region(&blocks)
            }
            _ => Hash(self.whole),
        };
        Some(hash.0)
    }
}

pub(super) fn of_global(global: Global<'_>) -> u64 {
    let mut values = Values::new(global.module());
    let node = values.contents_node(global);
    values.graph.hashes()[node]
}

pub(super) fn of_module(module: Module<'_>) -> u64 {
    let (mut values, functions) = (Values::new(module), module.definitions());
    let mut nodes: Vec<Node> =
        functions.iter().map(|&function| values.node(function.into())).collect();
    for global in module.globals() {
        nodes.extend([values.node(global.into()), values.contents_node(global)]);
    }
    for alias in module.aliases() {
        nodes.extend([values.node(alias.into()), values.node(*alias.aliasee())]);
    }
    let hashes = values.graph.hashes();
    let bodies = functions.into_iter().map(|function| Fingerprints::new(function).whole);
    Hash::of("module").and_all(nodes.into_iter().map(|node| hashes[node])).and_all(bodies).0
}
