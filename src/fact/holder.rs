//! Where in LLVM's metadata each carrier's attachment lives.

use std::iter::successors;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    Carrier, PREFIX,
    record::{Entry, Place},
    shape::Shape,
};
use crate::{ffi::*, ir::*};

/// A fact's metadata kind.
#[derive(Clone, Debug)]
pub(crate) struct FactKind {
    /// With the prefix.
    pub name: String,
    pub number: u32,
}

impl FactKind {
    pub fn new(types: Types<'_>, fact: &str) -> Self {
        let name = format!("{PREFIX}{fact}");
        Self { number: types.metadata_kind(&name), name }
    }

    /// Every fact that the context has heard of, by name.
    pub fn all(types: Types<'_>) -> Vec<Self> {
        let kinds = types.metadata_kinds(PREFIX).into_iter();
        let mut facts: Vec<Self> = kinds.map(|(name, number)| Self { name, number }).collect();
        facts.sort_by(|a, b| a.name.cmp(&b.name));
        facts
    }

    pub fn fact(&self) -> &str {
        &self.name[PREFIX.len()..]
    }
}

/// Makes kinds of the facts that only a loop or the module has, so that `FactKind::all` lists them.
/// Says whether any loop has a fact.
pub(crate) fn register_all_kinds(module: Module<'_>) -> bool {
    let blocks = module.functions().into_iter().flat_map(Function::blocks);
    let on_loops =
        blocks.filter_map(Block::terminator).flat_map(loop_facts).map(|fact| fact.0.to_owned());
    let on_loops: Vec<String> = on_loops.collect();
    for name in
        on_loops.iter().chain(&module.metadata_names()).filter(|name| name.starts_with(PREFIX))
    {
        module.types().metadata_kind(name);
    }
    !on_loops.is_empty()
}

type Nodes<'ir> = SmallVec<[Metadata<'ir>; 1]>;

/// The owner of an attachment.
pub(crate) enum Holder<'ir> {
    /// An instruction, function or global variable.
    Value(Value<'ir>),
    /// A loop's latches, each of which lists it among the loop's facts.
    Latches(Vec<Inst<'ir>>),
    /// Named metadata, to which linking adds each module's node.
    Module(Module<'ir>),
}

impl<'ir> Holder<'ir> {
    /// `shape` is needed for a loop only.
    pub fn of(carrier: Carrier<'ir>, shape: Option<&Shape<'ir>>) -> Result<(Self, Place), String> {
        Ok(match carrier {
            Carrier::Inst(inst) => (Self::Value(*inst), Place::Whole),
            Carrier::Operand(slot) => {
                slot.value().ok_or("the instruction has no such operand")?;
                (Self::Value(*slot.inst), Place::Operand(slot.index))
            }
            Carrier::Argument(argument) => {
                (Self::Value(argument.function().into()), Place::Argument(argument.index()))
            }
            Carrier::Block(block) => (
                Self::Value(*block.terminator().ok_or("the block has no terminator")?),
                Place::Block,
            ),
            Carrier::Loop(of) => Self::of_loop(of, shape.ok_or("a block has no terminator")?),
            Carrier::Function(function) => (Self::Value(function.into()), Place::Whole),
            Carrier::Global(global) => (Self::Value(global.into()), Place::Whole),
            Carrier::Module(module) => (Self::Module(module), Place::Whole),
        })
    }

    /// A loop whose back edges all close inner loops too has no ID, and borrows that of the first
    /// of those loops. All of that loop's latches are returned, since they must share one ID.
    fn of_loop(of: Loop<'ir>, shape: &Shape<'ir>) -> (Self, Place) {
        let latches = shape.latches(of);
        if !latches.is_empty() {
            return (Self::Latches(latches), Place::Whole);
        }
        let mut lenders: FxHashMap<Block<'ir>, u32> = FxHashMap::default();
        for latch in of.header().predecessors() {
            let targets = latch.successors();
            let nest = successors(shape.innermost(latch), |&inner| shape.parent(inner));
            let mut closed = nest.skip_while(|inner| !targets.contains(&inner.header())).peekable();
            if let Some(&lender) = closed.peek()
                && let Some(levels @ 1..) = closed.position(|outer| outer == of)
            {
                lenders.insert(lender.header(), levels as u32);
            }
        }
        // The order of predecessors does not come through bitcode, but that of blocks does.
        let first = match lenders.len() {
            0 | 1 => lenders.keys().next().copied(),
            _ => of.header().function().blocks().into_iter().find(|b| lenders.contains_key(b)),
        };
        first.map_or((Self::Latches(latches), Place::Whole), |header| {
            (Self::Latches(shape.latches(Loop(header))), Place::Outer(lenders[&header]))
        })
    }

    /// Only a linked module has more than one.
    pub fn nodes(&self, kind: &FactKind) -> Nodes<'ir> {
        let mut nodes = self.replaced_nodes(kind);
        if matches!(self, Self::Latches(_)) {
            nodes.truncate(1);
        }
        nodes
    }

    /// All that `set` replaces, which includes the node of each latch.
    pub fn replaced_nodes(&self, kind: &FactKind) -> Nodes<'ir> {
        match self {
            Self::Value(value) => Metadata::attached(*value, kind.number).into_iter().collect(),
            Self::Latches(latches) => {
                let facts = latches.iter().flat_map(|&latch| loop_facts(latch));
                facts.filter(|fact| fact.0 == kind.name).map(|fact| fact.1).collect()
            }
            Self::Module(module) => {
                let mut nodes = module.named_metadata(&kind.name);
                let mut seen = rustc_hash::FxHashSet::default();
                nodes.retain(|&node| seen.insert(node));
                nodes.into()
            }
        }
    }

    pub fn set(&self, kind: &FactKind, node: Option<Metadata<'ir>>) -> Result<(), String> {
        match self {
            Self::Value(value) => attach(*value, kind.number, node),
            Self::Latches(latches) if latches.is_empty() && node.is_some() => {
                return Err("the block heads no loop".into());
            }
            Self::Latches(latches) => set_loop_fact(latches, &kind.name, node),
            Self::Module(module) => module.write_named_metadata(&kind.name, node.as_slice()),
        }
        Ok(())
    }
}

/// The carrier of an entry in the attachment of an instruction, function or global.
pub(crate) fn carrier_of<'ir>(holder: Value<'ir>, entry: &Entry<'ir>) -> Option<Carrier<'ir>> {
    Some(match (holder.kind(), entry.place) {
        (ValueKind::Inst(inst), Place::Whole) => inst.into(),
        (ValueKind::Inst(inst), Place::Operand(index)) => {
            inst.operand(index).map(|_| inst.slot(index))?.into()
        }
        (ValueKind::Inst(inst), Place::Block) if inst.is_terminator() => inst.block().into(),
        (ValueKind::Function(function), Place::Whole) => function.into(),
        (ValueKind::Function(function), Place::Argument(index)) => {
            (*function.arguments().get(index as usize)?).into()
        }
        (ValueKind::Global(global), Place::Whole) => global.into(),
        _ => return None,
    })
}

/// The loop that an entry in the ID of `inner` is about, if that loop still keeps its facts there.
pub(crate) fn outer_loop<'ir>(
    inner: Loop<'ir>,
    levels: u32,
    shape: &Shape<'ir>,
) -> Option<Loop<'ir>> {
    let outer = successors(Some(inner), |&of| shape.parent(of)).nth(levels as usize)?;
    let (Holder::Latches(latches), place) = Holder::of_loop(outer, shape) else { return None };
    (place == Place::Outer(levels) && latches == shape.latches(inner)).then_some(outer)
}

/// `holder` is an instruction, function or global variable, and `node` is a node.
#[inline]
pub(crate) fn attach<'ir>(holder: Value<'ir>, kind: u32, node: Option<Metadata<'ir>>) {
    let node = node.map_or(std::ptr::null_mut(), Metadata::raw);
    listing::forget();
    // SAFETY: callers pass only such holders and nodes.
    unsafe { pw_set_attachment(holder.raw(), kind, node) }
}

/// LLVM's fixed number for `llvm.loop`, where format 1 and frontends put a loop's facts.
const LOOP_ID: u32 = 18;

/// The attachment of a latch that lists its loop's facts. A loop ID would change the code that LLVM
/// makes of a loop that has none.
const LOOP_FACTS: &str = "passwright.loop";

fn as_loop_fact(property: Option<Metadata<'_>>) -> Option<(&str, Metadata<'_>)> {
    let mut operands = property?.operands();
    let name = operands.next()??.as_str().filter(|name| name.starts_with(PREFIX))?;
    Some((name, operands.next()??))
}

/// The facts of the loop that a terminator closes, each with its prefixed name.
pub(crate) fn loop_facts(latch: Inst<'_>) -> impl Iterator<Item = (&str, Metadata<'_>)> {
    loop_attachments(latch).flat_map(|(_, list)| list.operands().filter_map(as_loop_fact))
}

/// False if no fact has ever been written on a loop of this context.
pub(crate) fn may_have_loop_facts(types: Types<'_>) -> bool {
    // SAFETY: the context is alive, and the name outlives the call.
    unsafe { pw_metadata_kind_exists(types.raw(), PwStr::new(LOOP_FACTS)) }
}

/// The attachments of a latch that are about its loop.
pub(crate) fn loop_attachments(latch: Inst<'_>) -> impl Iterator<Item = (u32, Metadata<'_>)> {
    // Asking for a kind's number adds it to the bitcode, so that waits until there is a fact.
    let has_facts =
        |list: Metadata<'_>| list.operands().any(|property| as_loop_fact(property).is_some());
    Metadata::all_attached(*latch).into_iter().filter(move |&(kind, list)| {
        kind == LOOP_ID || (has_facts(list) && kind == latch.ty().types().metadata_kind(LOOP_FACTS))
    })
}

/// Gives `to` the loop ID and the loop facts of `from`, which it replaces as the end of a block.
pub(crate) fn move_loop_attachments<'ir>(from: Inst<'ir>, to: Inst<'ir>) {
    for (kind, node) in loop_attachments(from) {
        attach(*from, kind, None);
        attach(*to, kind, Some(node));
    }
}

pub(crate) fn set_loop_fact<'ir>(latches: &[Inst<'ir>], name: &str, node: Option<Metadata<'ir>>) {
    let is_named = |property| as_loop_fact(property).is_some_and(|fact| fact.0 == name);
    // Latches that shared an ID share the new one: LLVM ignores the IDs of a loop where they differ.
    let mut new_ids: FxHashMap<Metadata<'ir>, Option<Metadata<'ir>>> = FxHashMap::default();
    for &latch in latches {
        let types = latch.ty().types();
        if let Some(id) =
            Metadata::attached(*latch, LOOP_ID).filter(|id| id.operands().any(is_named))
        {
            let new = *new_ids.entry(id).or_insert_with(|| {
                let rest: Vec<Option<Metadata<'ir>>> =
                    id.operands().skip(1).filter(|&property| !is_named(property)).collect();
                let (list, count) = (rest.as_ptr().cast(), rest.len());
                // SAFETY: an optional `Metadata` is a nullable pointer, and the ID is a node.
                (count > 0)
                    .then(|| unsafe { Metadata::from_raw(pw_loop_id(types.raw(), list, count)) })
            });
            attach(*latch, LOOP_ID, new);
        }
        let kind = types.metadata_kind(LOOP_FACTS);
        let old = Metadata::attached(*latch, kind).into_iter().flat_map(Metadata::operands);
        let mut facts: Vec<Option<Metadata<'ir>>> = old.filter(|&fact| !is_named(fact)).collect();
        let name = Some(types.metadata_string(name));
        facts.extend(node.map(|node| Some(types.global_tuple(&[name, Some(node)]))));
        facts.sort_by_key(|&fact| as_loop_fact(fact).map(|fact| fact.0));
        attach(*latch, kind, (!facts.is_empty()).then(|| types.global_tuple(&facts)));
    }
}
