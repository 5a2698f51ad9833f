//! The fingerprint of format 1. Claims that were stored with it are judged by it, so it is frozen.

use rustc_hash::FxHashMap;

use super::hash::{Hash, TypeHashes};
use crate::{
    fact::{Carrier, shape::Shape},
    ir::*,
};

/// Remembers hashes, so that shared constants and all instructions are visited once.
#[derive(Default)]
struct Values<'ir> {
    known: FxHashMap<Value<'ir>, u64>,
    types: TypeHashes<'ir>,
    /// How many instructions with each hash have been seen.
    twins: FxHashMap<u64, u64>,
}

impl<'ir> Values<'ir> {
    /// An instruction without a hash is in the cycle now being hashed.
    fn operand(&mut self, value: Value<'ir>) -> u64 {
        if let Some(&hash) = self.known.get(&value) {
            return hash;
        }
        let hash = match value.kind() {
            ValueKind::Inst(inst) => return self.operation(inst).0,
            ValueKind::Argument(argument) => Hash::of("argument").and(argument.index().into()),
            ValueKind::Constant(constant) => self.constant(constant),
            ValueKind::InlineAsm => Hash::of(format!("{value:?}")),
            _ => value.as_symbol().map_or(Hash(0), symbol),
        };
        let hash = hash.and(self.types.of(value.ty())).0;
        self.known.insert(value, hash);
        hash
    }

    fn constant(&mut self, constant: Constant<'ir>) -> Hash {
        if let Some(int) = constant.wide_int() {
            return Hash::of("int").and_all(int.words);
        }
        if let Some((_, bits)) = constant.float_bits() {
            return Hash::of("float").and(bits);
        }
        // LLVM's versions spell one address in different ways.
        if let Some(symbol) =
            constant.underlying_object().as_symbol().filter(|_| constant.ty().is_pointer())
        {
            let (base, offset) = constant.base_and_offset(symbol.module());
            if base != *constant {
                return Hash::of("address").and(self.operand(base)).and(offset as u64);
            }
        }
        let parts = constant.parts();
        if !parts.is_empty() {
            let start = Hash::of(constant.expression_opcode().map_or("aggregate", Opcode::name));
            return start.and_all(parts.into_iter().map(|part| self.operand(part)));
        }
        // Newer LLVMs print a vector of equal elements in another way.
        if constant.element(0).is_some() && !constant.is_zero() && !constant.is_undefined() {
            let elements = (0..).map_while(|index| constant.element(index));
            return Hash::of("aggregate").and_all(elements.map(|element| self.operand(*element)));
        }
        match (constant.is_zero(), constant.is_undefined()) {
            (true, _) => Hash::of("zero"),
            (_, true) => Hash::of("undefined"),
            _ => Hash::of(format!("{constant:?}")),
        }
    }

    /// All but the operands. Flags such as `nsw` are left out: they never change a result.
    fn operation(&mut self, inst: Inst<'ir>) -> Hash {
        let inner =
            (inst.as_gep().map(Gep::source_type)).or(inst.as_alloca().map(Alloca::allocated_type));
        let cases = inst.as_switch().map(Switch::cases).unwrap_or_default();
        Hash::of(inst.opcode().name())
            .and(Hash::of(inst.operation()).0)
            .and(self.types.of(inst.ty()))
            .and_all(inner.map(|ty| self.types.of(ty)))
            .and_all(inst.indices().into_iter().map(|index| index as u64))
            .and_all(cases.into_iter().map(|(case, _)| self.operand(*case)))
    }

    /// Hashes instructions that depend on each other, once all else that they use has a hash.
    fn finish(&mut self, cycle: &[Inst<'ir>]) {
        let own: Vec<u64> = cycle
            .iter()
            .map(|&inst| {
                self.operation(inst).and_all(inputs(inst).map(|input| self.operand(input))).0
            })
            .collect();
        let whole = Hash::of("cycle").and_all(own.iter().copied());
        for (&inst, own) in cycle.iter().zip(own) {
            let mut hash = whole.and(own);
            // Two loads, calls, phis or variables that look alike are still different values.
            if inst.reads_memory() || !inst.is_speculatable() {
                let earlier = self.twins.entry(hash.0).or_default();
                hash = hash.and(*earlier);
                *earlier += 1;
            }
            self.known.insert(*inst, hash.0);
        }
    }

    /// Tarjan's algorithm over the operands, without recursion.
    fn visit(&mut self, root: Inst<'ir>) {
        struct Frame<'ir> {
            inputs: std::vec::IntoIter<Inst<'ir>>,
            position: usize,
            lowest: usize,
        }
        let mut open: Vec<Inst<'ir>> = Vec::new();
        let mut positions: FxHashMap<Inst<'ir>, usize> = FxHashMap::default();
        let mut frames: Vec<Frame<'ir>> = Vec::new();
        let mut next = Some(root);
        loop {
            match (next.filter(|inst| !self.known.contains_key(inst)), frames.last_mut()) {
                (Some(inst), Some(frame)) if positions.contains_key(&inst) => {
                    frame.lowest = frame.lowest.min(positions[&inst]);
                }
                (Some(inst), _) => {
                    let position = open.len();
                    open.push(inst);
                    positions.insert(inst, position);
                    let inputs: Vec<Inst<'ir>> = inputs(inst).filter_map(Value::as_inst).collect();
                    frames.push(Frame { inputs: inputs.into_iter(), position, lowest: position });
                }
                (None, _) => {}
            }
            let Some(frame) = frames.last_mut() else { return };
            next = frame.inputs.next();
            if next.is_none() {
                let Frame { position, lowest, .. } = *frame;
                frames.pop();
                if lowest == position {
                    self.finish(&open.split_off(position));
                } else if let Some(parent) = frames.last_mut() {
                    parent.lowest = parent.lowest.min(lowest);
                }
            }
        }
    }
}

/// The operands that are data. Whether a switch's cases are operands depends on LLVM's version.
fn inputs(inst: Inst<'_>) -> impl Iterator<Item = Value<'_>> {
    let count = if inst.opcode() == Opcode::Switch { 1 } else { usize::MAX };
    inst.operands().take(count).filter(|operand| operand.as_block().is_none())
}

fn symbol(symbol: Symbol<'_>) -> Hash {
    if let Some(intrinsic) = symbol.as_function().and_then(Function::intrinsic) {
        return Hash::of(intrinsic);
    }
    // Linking adds `.N` to a local symbol whose name is taken, and ThinLTO `.llvm.N`.
    let name = symbol.name();
    let mut stem = name.as_str();
    while let Some((front, suffix)) = stem.rsplit_once('.')
        && (suffix == "llvm" || suffix.parse::<u64>().is_ok())
    {
        stem = front;
    }
    Hash::of(stem)
}

/// The fingerprints of one function's parts.
pub(super) struct Fingerprints<'ir> {
    values: Values<'ir>,
    /// For each block, the branches that all paths to it take.
    guards: FxHashMap<Block<'ir>, u64>,
    positions: FxHashMap<Block<'ir>, usize>,
    whole: u64,
}

impl<'ir> Fingerprints<'ir> {
    pub fn new(function: Function<'ir>, shape: Option<&Shape<'ir>>) -> Self {
        let mut values = Values::default();
        function.insts().filter(|inst| !inst.is_debug_intrinsic()).for_each(|i| values.visit(i));
        let mut guards: FxHashMap<Block<'ir>, u64> = FxHashMap::default();
        for (block, dominator) in shape.map(Shape::dominators).unwrap_or_default() {
            let mut guard = Hash(dominator.map_or(0, |dominator| guards[&dominator]));
            if let (Some(shape), Some(from)) = (shape, dominator)
                && let Some(branch) = from.terminator()
                && let targets @ [_, _, ..] = &branch.successors()[..]
                && let Some(edge) = targets.iter().position(|&target| target == block)
                && shape.edge_dominates(from, block)
            {
                guard = guard.and(values.operand(*branch)).and(edge as u64);
            }
            guards.insert(block, guard.0);
        }
        let blocks = function.blocks();
        let positions = blocks.iter().copied().zip(0..).collect();
        let mut this = Self { values, guards, positions, whole: 0 };
        this.whole = this.region(blocks).and(this.values.types.of(function.value_type())).0;
        this
    }

    /// The instructions of `blocks` and the edges among them.
    fn region(&self, mut blocks: Vec<Block<'ir>>) -> Hash {
        blocks.sort_by_key(|block| self.positions.get(block));
        let numbers: FxHashMap<Block<'ir>, u64> = blocks.iter().copied().zip(1..).collect();
        let number = |block: Block<'ir>| numbers.get(&block).copied().unwrap_or(0);
        blocks.iter().fold(Hash::of("region"), |hash, block| {
            let sources = block.phis().into_iter().flat_map(Phi::incoming).map(|(_, from)| from);
            hash.and_all(block.insts().filter_map(|inst| self.values.known.get(&inst).copied()))
                .and_all(sources.chain(block.successors()).map(number))
        })
    }

    /// `carrier` is the function or a part of it.
    pub fn of(&self, carrier: Carrier<'ir>, shape: Option<&Shape<'ir>>) -> u64 {
        let guard = |block: Block<'ir>| self.guards.get(&block).copied().unwrap_or(0);
        match carrier {
            Carrier::Inst(inst) | Carrier::Operand(Operand { inst, .. }) => {
                Hash(self.values.known.get(&inst).copied().unwrap_or(0)).and(guard(inst.block())).0
            }
            Carrier::Block(block) => self.region(vec![block]).and(guard(block)).0,
            Carrier::Loop(of) => {
                let blocks = shape.map(|shape| shape.blocks(of)).unwrap_or_default();
                self.region(blocks).and(guard(of.header())).0
            }
            _ => self.whole,
        }
    }
}

pub(super) fn of_global(global: Global<'_>) -> u64 {
    let mut values = Values::default();
    let initializer = global.initializer().map(|value| values.operand(*value));
    Hash(values.types.of(global.value_type())).and_all(initializer).0
}

pub(super) fn of_module(module: Module<'_>) -> u64 {
    let functions = module.definitions().into_iter().map(|f| Fingerprints::new(f, None).whole);
    Hash::of("module").and_all(functions).and_all(module.globals().into_iter().map(of_global)).0
}
