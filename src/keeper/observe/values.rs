//! The value behind each number, and the facts that it has or had.

use std::ptr::null_mut;

use crate::{
    fact::holder::attach,
    ffi::*,
    ir::*,
    keeper::{
        diff::Id,
        labels::{Attachments, Labels, Node},
    },
};

#[derive(Default)]
pub(in crate::keeper) struct Values {
    /// Null once the value's handle has reported its deletion.
    pub(super) raw: Vec<LLVMValueRef>,
    facts: Vec<Attachments>,
}

impl Values {
    /// Leaves only the two numbers that stand for no value.
    pub(super) fn clear(&mut self) {
        self.raw.clear();
        self.facts.clear();
        (0..2).for_each(|_| self.push(null_mut()));
    }

    #[inline]
    pub(super) fn push(&mut self, raw: LLVMValueRef) {
        self.raw.push(raw);
        self.facts.push(Attachments::new());
    }

    pub(super) fn forget(&mut self, id: Id) -> Option<LLVMValueRef> {
        Some(std::mem::replace(&mut self.raw[id as usize], null_mut())).filter(|raw| !raw.is_null())
    }

    /// A live instruction, block or argument.
    #[inline]
    pub fn get(&self, id: Id) -> Value<'static> {
        // SAFETY: its handle has reported no deletion, and the observer listens after each pass.
        unsafe { Value::from_nullable(self.raw[id as usize]) }.expect("the value is alive")
    }

    #[inline]
    pub fn facts(&self, id: Id) -> &Attachments {
        &self.facts[id as usize]
    }

    pub fn fact(&self, id: Id, kind: u32) -> Option<Node> {
        self.facts(id).iter().find(|fact| fact.0 == kind).map(|fact| fact.1)
    }

    pub(super) fn facts_mut(&mut self, id: Id) -> &mut Attachments {
        &mut self.facts[id as usize]
    }

    pub(super) fn write(&mut self, id: Id, kind: u32, node: Option<Node>) {
        attach(self.get(id), kind, node);
        let facts = self.facts_mut(id);
        facts.retain(|fact| fact.0 != kind);
        facts.extend(node.map(|node| (kind, node)));
    }

    /// Puts back what an instruction had, and takes in what it has gained.
    pub(super) fn restore(&mut self, id: Id, labels: &Labels) {
        let inst = self.get(id);
        for &kind in &labels.numbers {
            match (self.fact(id, kind), Metadata::attached(inst, kind)) {
                (None, Some(gained)) => self.facts_mut(id).push((kind, gained)),
                (own, now) if own != now => attach(inst, kind, own),
                _ => {}
            }
        }
    }
}
