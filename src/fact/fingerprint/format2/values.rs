//! Turns operations, constants, symbols and metadata operands into nodes.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    graph::{Graph, Node},
    relevance,
};
use crate::{
    fact::fingerprint::hash::{Hash, TypeHashes},
    ir::{operation::Operation, *},
};

pub(super) type Inputs = SmallVec<[Node; 8]>;

#[derive(Clone, Copy)]
enum Part<'ir> {
    Value(Value<'ir>),
    Metadata(Metadata<'ir>),
}

pub(super) struct Values<'ir> {
    pub graph: Graph,
    pub types: TypeHashes<'ir>,
    /// Instructions and arguments must be put here before anything uses them.
    pub nodes: FxHashMap<Value<'ir>, Node>,
    module: Module<'ir>,
    metadata: FxHashMap<Metadata<'ir>, Node>,
    /// Constants can nest deeply and form cycles, so their parts wait here.
    undefined: Vec<(Node, Part<'ir>)>,
    call_attributes: FxHashMap<usize, u64>,
    layout: FxHashMap<Block<'ir>, u64>,
    /// How many symbols with each state have been seen.
    namesakes: FxHashMap<u64, u64>,
}

impl<'ir> Values<'ir> {
    pub fn new(module: Module<'ir>) -> Self {
        let (graph, types, nodes, metadata, undefined, call_attributes, layout, namesakes) =
            Default::default();
        Self {
            graph,
            types,
            nodes,
            module,
            metadata,
            undefined,
            call_attributes,
            layout,
            namesakes,
        }
    }

    /// The value's node, with all that it reaches defined.
    pub fn node(&mut self, value: Value<'ir>) -> Node {
        let node = self.reserve(value);
        self.define_the_rest();
        node
    }

    pub fn metadata_node(&mut self, metadata: Metadata<'ir>) -> Node {
        let node = self.reserve_metadata(metadata);
        self.define_the_rest();
        node
    }

    fn reserve(&mut self, value: Value<'ir>) -> Node {
        *self.nodes.entry(value).or_insert_with(|| {
            let node = self.graph.reserve();
            self.undefined.push((node, Part::Value(value)));
            node
        })
    }

    fn reserve_metadata(&mut self, metadata: Metadata<'ir>) -> Node {
        *self.metadata.entry(metadata).or_insert_with(|| {
            let node = self.graph.reserve();
            self.undefined.push((node, Part::Metadata(metadata)));
            node
        })
    }

    fn define_the_rest(&mut self) {
        while let Some((node, part)) = self.undefined.pop() {
            let mut inputs = Inputs::new();
            let state = match part {
                Part::Value(value) => self.value(value, &mut inputs),
                Part::Metadata(metadata) => self.metadata(metadata, &mut inputs),
            };
            self.graph.define(node, state, inputs);
        }
    }

    fn value(&mut self, value: Value<'ir>, inputs: &mut Inputs) -> Hash {
        let state = if let Some(symbol) = value.as_symbol() {
            self.symbol(symbol, inputs)
        } else if let Some(constant) = value.as_constant() {
            return self.constant(constant, inputs);
        } else if let Some(wrapped) = value.unwrap_metadata() {
            inputs.push(match wrapped {
                Ok(value) => self.reserve(value),
                Err(metadata) => self.reserve_metadata(metadata),
            });
            Hash::of("metadata")
        } else if matches!(value.kind(), ValueKind::InlineAsm) {
            Hash::of(format!("{value:?}"))
        } else {
            // Only a function that is being edited uses an instruction that is not its own.
            Hash::of("missing")
        };
        state.and(self.types.of(value.ty()))
    }

    fn metadata(&mut self, metadata: Metadata<'ir>, inputs: &mut Inputs) -> Hash {
        if let Some(bytes) = metadata.as_bytes() {
            return Hash::of("string").and(Hash::of(bytes).0);
        }
        inputs.extend(metadata.as_constant().map(|constant| self.reserve(*constant)));
        // Any other node is debug info.
        let operands = metadata.operands().filter(|_| metadata.is_tuple());
        inputs.extend(operands.clone().flatten().map(|operand| self.reserve_metadata(operand)));
        Hash::of("node").and_all(operands.map(|operand| operand.is_some().into()))
    }

    fn constant(&mut self, constant: Constant<'ir>, inputs: &mut Inputs) -> Hash {
        let ty = self.types.of(constant.ty());
        if let Some(block) = constant.addressed_block().filter(|block| !block.is_erased()) {
            inputs.push(self.reserve(block.function().into()));
            return Hash::of("blockaddress").and(ty).and(self.place_in_layout(block));
        }
        let opcode = constant.expression_opcode();
        // LLVM's versions spell one address in different ways.
        if opcode == Some(Opcode::GetElementPtr) && constant.ty().is_pointer() {
            let (base, offset) = constant.base_and_offset(self.module);
            if base != *constant {
                inputs.push(self.reserve(base));
                return Hash::of("address").and(ty).and(offset as u64);
            }
        }
        inputs.extend(constant.parts().into_iter().map(|part| self.reserve(part)));
        if let Some(opcode) = opcode {
            // SAFETY: it has an opcode, so it is a constant expression.
            return self.operation(*constant, opcode, &unsafe { Operation::of(*constant) });
        }
        let (class, data) = constant.class_and_data();
        Hash::of(class).and(ty).and(Hash::of(data).0)
    }

    fn symbol(&mut self, symbol: Symbol<'ir>, inputs: &mut Inputs) -> Hash {
        if let Some(name) = symbol.as_function().and_then(relevance::intrinsic_name) {
            return Hash::of("intrinsic").and(Hash::of(name).0);
        }
        let name = symbol.name_bytes();
        let name = unlinked_name(&name, self.module);
        let state = match symbol.as_global().filter(|&global| goes_by_contents(global, name)) {
            Some(global) if global.is_constant() => return self.contents(global, inputs),
            Some(global) => self.contents(global, inputs),
            None => Hash::of("symbol").and(Hash::of(name).0),
        };
        let earlier = self.namesakes.entry(state.0).or_default();
        *earlier += 1;
        state.and(*earlier)
    }

    fn contents(&mut self, global: Global<'ir>, inputs: &mut Inputs) -> Hash {
        inputs.extend(global.initializer().map(|value| self.reserve(*value)));
        let state =
            [global.is_constant(), global.is_thread_local(), global.is_externally_initialized()];
        Hash::of("global").and(self.types.of(global.value_type())).and_all(state.map(u64::from))
    }

    /// A node for what the global holds, whatever its name.
    pub fn contents_node(&mut self, global: Global<'ir>) -> Node {
        let mut inputs = Inputs::new();
        let state = self.contents(global, &mut inputs);
        self.define_the_rest();
        self.graph.add(state, inputs)
    }

    fn place_in_layout(&mut self, block: Block<'ir>) -> u64 {
        if !block.is_erased() && !self.layout.contains_key(&block) {
            self.layout.extend(block.function().blocks().into_iter().zip(1..));
        }
        self.layout.get(&block).copied().unwrap_or(0)
    }

    /// An expression hashes as the instruction that a later LLVM turns it into.
    fn operation(&mut self, value: Value<'ir>, opcode: Opcode, own: &Operation<'ir>) -> Hash {
        let flags = own.flags & !relevance::irrelevant_flags(opcode);
        let mut state = Hash::of(own.opcode).and(self.types.of(value.ty()));
        if flags != 0 || own.unknown_bits != 0 || !own.words.is_empty() {
            state = state.and_all([flags.into(), own.unknown_bits.into(), Hash::of(&own.words).0]);
        }
        // An intrinsic's operands tell its type, but for those that LLVM has dropped since.
        let callee = value.as_inst().and_then(relevance::callee);
        let ty = own.ty.filter(|_| callee.and_then(Function::intrinsic).is_none());
        state.and_all(ty.map(|ty| self.types.of(ty)))
    }

    /// All of a live instruction but its operands.
    pub fn inst_state(&mut self, inst: Inst<'ir>) -> Hash {
        // SAFETY: it is an instruction of the function being hashed.
        let own = unsafe { Operation::of(*inst) };
        let state = self.operation(*inst, inst.opcode(), &own);
        if inst.opcode() == Opcode::IndirectBr {
            return state.and_all(inst.successors().into_iter().map(|to| self.place_in_layout(to)));
        }
        if inst.as_call().is_none() {
            return state;
        }
        let attributes = match self.call_attributes.get(&own.attributes) {
            Some(&known) => known,
            None => {
                self.attributes(*inst).into_iter().fold(0, |sum, (_, one)| one.wrapping_add(sum))
            }
        };
        self.call_attributes.insert(own.attributes, attributes);
        // GlobalOpt changes the convention of a function together with that of its calls.
        let convention = Some(own.calling_convention)
            .filter(|&own| relevance::callee(inst).map(|f| f.calling_convention().0) != Some(own));
        state.and(attributes).and_all(convention.map(u64::from))
    }

    /// The index and hash of each relevant attribute. Their order depends on LLVM's version.
    pub fn attributes(&mut self, holder: Value<'ir>) -> Vec<(u32, u64)> {
        let all = holder.raw_attributes().into_iter();
        all.filter(|attribute| relevance::is_relevant(attribute, holder.as_inst().is_some()))
            .map(|attribute| {
                let hash = Hash::of(attribute.name)
                    .and_all([attribute.index.into(), attribute.number, Hash::of(attribute.text).0])
                    .and_all(attribute.ty.map(|ty| self.types.of(ty)));
                (attribute.index, hash.0)
            })
            .collect()
    }
}

/// Whether the global's name says nothing. ThinLTO gives a private constant another linkage, so
/// those are also known by the dot in the names that compilers make up.
fn goes_by_contents(global: Global<'_>, name: &[u8]) -> bool {
    let is_made_up = global.is_constant() && name.contains(&b'.');
    global.initializer().is_some()
        && (is_made_up || name.is_empty() || global.linkage() == Linkage::Private)
}

/// ThinLTO adds `.llvm.N` to a local symbol's name, and linking adds `.N` if the name is taken.
fn unlinked_name<'a>(mut name: &'a [u8], module: Module<'_>) -> &'a [u8] {
    while let Some(dot) = name.iter().rposition(|&byte| byte == b'.')
        && let (front, digits @ [_, ..]) = (&name[..dot], &name[dot + 1..])
        && digits.iter().all(u8::is_ascii_digit)
        && let Some(stem) = front.strip_suffix(b".llvm").or(module.symbol(front).map(|_| front))
    {
        name = stem;
    }
    name
}
