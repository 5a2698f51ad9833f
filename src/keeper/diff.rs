//! What one pass did, as plain data. The rules see this and nothing of LLVM.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::profile::Profile;
use crate::ir::Opcode;

/// The number of a value. Unlike its address, it is never used again.
pub(super) type Id = u32;

/// Stands for code that the keeper could not identify.
pub(super) const UNKNOWN: Id = 0;

/// Stands for any constant that replaced an instruction.
pub(super) const CONSTANT: Id = 1;

/// How far the rules follow a chain of operands.
const REACH: usize = 16;

/// What a value does, as far as the fitness of a label goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Class {
    Load,
    Store,
    /// An intrinsic that touches memory, such as `memcpy` or a masked store.
    Bulk,
    Call,
    /// Any other instruction that works on memory or exceptions.
    Special,
    /// A terminator with a choice.
    Branch,
    /// A terminator without one.
    Jump,
    /// It computes a value and touches no memory.
    Pure,
    /// An `alloca`.
    Variable,
    /// An intrinsic that only informs the optimizer.
    Marker,
    Block,
    Argument,
    /// A constant, a symbol, or any other operand that belongs to no function.
    Constant,
}

impl Class {
    /// Whether LLVM turns the one into the other, as a `memcpy` into loads and stores, or back.
    pub fn can_become(self, other: Self) -> bool {
        match self {
            Self::Bulk | Self::Call => other.is_work(),
            Self::Load | Self::Store | Self::Special => other == self || other == Self::Bulk,
            _ => other == self,
        }
    }

    /// Whether it accesses memory or calls.
    pub fn is_work(self) -> bool {
        matches!(self, Self::Load | Self::Store | Self::Bulk | Self::Call | Self::Special)
    }

    pub fn is_computation(self) -> bool {
        matches!(self, Self::Pure | Self::Branch)
    }

    pub fn is_inst(self) -> bool {
        !matches!(self, Self::Block | Self::Argument | Self::Constant)
    }
}

/// A value as it is after the pass, or as it was before the pass deleted it.
#[derive(Clone, Debug)]
pub(super) struct Node {
    pub opcode: Opcode,
    pub class: Class,
    pub is_alive: bool,
    /// Whether this pass created it.
    pub is_new: bool,
    pub has_effect: bool,
    pub is_vector: bool,
    /// Equal for nodes with equal facts, and 0 for a node without any.
    pub facts: u32,
    /// It is no access or call, and its facts are all derived labels, whose loss is not counted.
    pub is_derived: bool,
    /// An instruction's block, or the number of a block's function in [`Diff::layouts`].
    pub parent: u32,
    /// What took over its uses.
    pub replacement: Option<Id>,
    pub operands: Range<u32>,
}

impl Node {
    pub fn new(opcode: Opcode, class: Class) -> Self {
        Self {
            opcode,
            class,
            is_alive: true,
            is_new: false,
            has_effect: false,
            is_vector: false,
            facts: 0,
            is_derived: false,
            parent: 0,
            replacement: None,
            operands: 0..0,
        }
    }
}

/// The bytes that an access touches, from a base address.
#[derive(Clone, Debug)]
pub(super) struct Extent {
    pub base: Id,
    pub bytes: Range<i64>,
}

/// Which instructions of a function are watched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Focus {
    #[default]
    All,
    /// Those that have facts. The entry stands for all blocks, and operands are not read.
    Carriers,
    /// What the proofs about loops rest on: terminators, phis, calls and effects, without operands.
    Control,
}

/// The blocks of a function in order, each followed by its instructions.
#[derive(Default)]
pub(super) struct Layout {
    pub before: Vec<Id>,
    pub after: Vec<Id>,
    pub focus: Focus,
    pub was_inlined: bool,
}

/// What changed. Each list has instructions only.
#[derive(Default)]
pub(super) struct Changes {
    pub created: Vec<Id>,
    pub deleted: Vec<Id>,
    /// Those that were deleted with their whole function, and are not among the others.
    pub dropped: Vec<Id>,
    pub replaced: Vec<Id>,
    /// Each with its old block.
    pub moved: Vec<(Id, Id)>,
    /// Those of them that also have another location, as after a merge with a twin.
    pub hoisted: Vec<Id>,
    /// Each with its old operands.
    pub rewired: Vec<(Id, Range<u32>)>,
    /// New instructions, each with the old one whose debug location it got.
    pub located: Vec<(Id, Id)>,
    /// New instructions that came with facts of their own.
    pub copied: Vec<Id>,
    /// Whether a block or an edge came or went.
    pub has_new_cfg: bool,
    /// The functions that were looked at, by their numbers in [`Diff::layouts`].
    pub functions: Vec<u32>,
    /// Those that were deleted, in the same way.
    pub deleted_functions: Vec<u32>,
    /// Each function that was merged into another, with that one.
    pub merged_functions: Vec<(u32, u32)>,
    /// The functions that another may have been merged into.
    pub possible_survivors: Vec<u32>,
    /// A line and column for each instruction, if the pass gives its copies new locations.
    pub positions: Vec<(Id, u64)>,
    /// The function and number of each argument that replaced an instruction.
    pub arguments: FxHashMap<Id, (Id, u32)>,
}

pub(super) struct Diff {
    pub nodes: Vec<Node>,
    pub operands: Vec<Id>,
    pub layouts: Vec<Layout>,
    /// Of labelled and new accesses, for passes that combine them.
    pub extents: FxHashMap<Id, Extent>,
    /// The labelled arguments of each callee, with their numbers, for passes that inline.
    pub parameters: FxHashMap<Id, Vec<(u32, Id)>>,
    pub changes: Changes,
    pub profile: Profile,
    /// It stands for several passes, of which more than the last may have deleted code.
    pub is_batch: bool,
}

impl std::ops::Index<Id> for Diff {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id as usize]
    }
}

impl std::ops::IndexMut<Id> for Diff {
    fn index_mut(&mut self, id: Id) -> &mut Node {
        &mut self.nodes[id as usize]
    }
}

impl Diff {
    pub fn new() -> Self {
        let (operands, layouts, extents, parameters, changes, profile) = Default::default();
        let nodes = vec![Node::new(Opcode::Other, Class::Constant); 2];
        Self { nodes, operands, layouts, extents, parameters, changes, profile, is_batch: false }
    }

    pub fn slice(&self, range: &Range<u32>) -> &[Id] {
        &self.operands[range.start as usize..range.end as usize]
    }

    pub fn operands(&self, id: Id) -> &[Id] {
        self.slice(&self[id].operands)
    }

    pub fn operand(&self, id: Id, index: usize) -> Option<Id> {
        self.operands(id).get(index).copied()
    }

    pub fn created(&self) -> impl Iterator<Item = Id> + Clone {
        self.changes.created.iter().copied()
    }

    pub fn deleted(&self) -> impl Iterator<Item = Id> + Clone {
        self.changes.deleted.iter().copied()
    }

    /// Every user of a new value is among these.
    pub fn created_or_rewired(&self) -> impl Iterator<Item = Id> {
        self.created().chain(self.changes.rewired.iter().map(|each| each.0))
    }

    pub fn is_new(&self, id: Id, class: Class) -> bool {
        self[id].is_new && self[id].class == class
    }

    /// What a value is now, after any replacements.
    pub fn current(&self, id: Id) -> Id {
        let next =
            |&id: &Id| self[id].replacement.filter(|&to| !self[id].is_alive && to != CONSTANT);
        std::iter::successors(Some(id), next).take(REACH).last().unwrap_or(id)
    }

    /// What an access reads or writes. For a copy, it is the destination.
    pub fn address(&self, id: Id) -> Option<Id> {
        match self[id].class {
            Class::Store => self.operand(id, 1),
            Class::Load | Class::Bulk | Class::Special => self.operand(id, 0),
            _ => None,
        }
    }

    pub fn callee(&self, id: Id) -> Option<Id> {
        self.operands(id).last().copied().filter(|_| self[id].class == Class::Call)
    }

    /// A pointer without its address arithmetic.
    pub fn strip_offsets(&self, pointer: Id) -> Id {
        let next = |&id: &Id| match self[id].opcode {
            Opcode::GetElementPtr | Opcode::BitCast | Opcode::AddrSpaceCast => self.operand(id, 0),
            _ => None,
        };
        std::iter::successors(Some(pointer), next).take(REACH).last().unwrap_or(pointer)
    }

    /// The variable, global or other pointer that an access's address is computed from.
    pub fn object(&self, id: Id) -> Option<Id> {
        self.address(id).map(|address| self.strip_offsets(address))
    }

    pub fn successors(&self, terminator: Id) -> impl Iterator<Item = Id> {
        self.operands(terminator).iter().copied().filter(|&id| self[id].class == Class::Block)
    }

    /// Whether `value` is among the operands of `user`, directly or through nodes that pass the test.
    pub fn uses(&self, user: Id, value: Id, through: impl Fn(&Node) -> bool) -> bool {
        let mut found: smallvec::SmallVec<[Id; REACH]> = smallvec::smallvec![user];
        for position in 0..REACH {
            let Some(&next) = found.get(position) else { break };
            if self.operands(next).contains(&value) {
                return true;
            }
            found.extend(self.operands(next).iter().copied().filter(|&id| through(&self[id])));
        }
        false
    }

    /// That of the function that an instruction was last seen in.
    pub fn layout_at(&self, inst: Id) -> &Layout {
        &self.layouts[self[self[inst].parent].parent as usize]
    }

    pub fn focus_at(&self, inst: Id) -> Focus {
        self.layout_at(inst).focus
    }

    pub fn layouts(&self) -> impl Iterator<Item = &Layout> {
        self.changes.functions.iter().map(|&function| &self.layouts[function as usize])
    }

    /// Each block of one side of a layout, with its instructions.
    pub fn blocks_in<'a>(&self, order: &'a [Id]) -> impl Iterator<Item = (Id, &'a [Id])> {
        let blocks = order.chunk_by(|_, &next| self[next].class != Class::Block);
        blocks.map(|block| (block[0], &block[1..]))
    }

    /// The instructions of each block after the pass.
    pub fn blocks(&self) -> FxHashMap<Id, &[Id]> {
        self.layouts().flat_map(|layout| self.blocks_in(&layout.after)).collect()
    }
}
