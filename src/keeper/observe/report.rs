//! Writes down a diff from what an edit says of itself, in place of handles and scans.

use std::ptr::null_mut;

use super::Observer;
use crate::{
    fact::record::Place,
    ir::*,
    keeper::{
        diff::{Class, Focus, Id, Node},
        labels::Labels,
        profile::Profile,
    },
};

impl Observer {
    /// Returns a node that stands for the block of every instruction.
    pub fn begin_report(&mut self, function: Function<'static>, profile: Profile) -> Id {
        let parent = self.add_body(function, Focus::Carriers);
        (self.diff.profile, self.diff.is_batch) = (profile, false);
        self.push(
            Node { parent, is_alive: false, ..Node::new(Opcode::Other, Class::Block) },
            null_mut(),
        )
    }

    /// The number of a value, with its facts. An instruction may have been unlinked.
    pub fn describe(&mut self, value: Value<'static>, block: Id, labels: &Labels) -> Id {
        if let Some(id) = self.id_of(value) {
            return id;
        }
        let id = match value.as_inst() {
            // It has lost its operands, so its class cannot be told.
            Some(inst) if inst.is_erased() => {
                let id = self.push(Node::new(inst.opcode(), Class::Special), value.raw());
                *self.ids.entry(value.raw()).or_insert(id)
            }
            _ => self.add(value.raw()),
        };
        self.diff[id].parent = block;
        *self.values.facts_mut(id) = match value.kind() {
            ValueKind::Inst(inst) => {
                self.locations[id as usize].real = inst.raw_location();
                labels.on(value)
            }
            ValueKind::Argument(it) => labels.at(it.function(), Place::Argument(it.index())),
            ValueKind::Function(function) => labels.at(function, Place::Whole),
            _ => Default::default(),
        };
        self.summarize(id, labels);
        id
    }
}
