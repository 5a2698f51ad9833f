//! Takes transient state off the IR wherever that may be written.

use rustc_hash::FxHashMap;

use super::labels::{Grant, Kind, Labels, Node};
use crate::{
    fact::holder::{FactKind, Holder, attach, loop_facts, set_loop_fact},
    ir::*,
};

#[derive(Default)]
pub(super) struct Lifted {
    attachments: Vec<(WeakValue, u32, Node)>,
    on_loops: Vec<(Vec<WeakValue>, FactKind, Node)>,
    on_module: Vec<(FactKind, Node)>,
    pub is_lifted: bool,
}

impl Lifted {
    pub fn lift_all(&mut self, module: Module<'static>, kinds: &[&Kind]) {
        self.lift(module.globals().into_iter().map(Value::from), kinds);
        for function in module.functions() {
            self.lift(
                [function.into()].into_iter().chain(function.insts().map(Value::from)),
                kinds,
            );
            let terminators: Vec<Inst<'static>> =
                function.blocks().into_iter().filter_map(Block::terminator).collect();
            for Kind { kind, .. } in kinds {
                for (node, latches) in latches_by_fact(&terminators, kind) {
                    set_loop_fact(&latches, &kind.name, None);
                    self.on_loops.push((
                        latches.into_iter().map(WeakValue::new).collect(),
                        kind.clone(),
                        node,
                    ));
                }
            }
        }
        for Kind { kind, .. } in kinds {
            self.on_module.extend(
                Holder::Module(module).nodes(kind).into_iter().map(|node| (kind.clone(), node)),
            );
            Holder::Module(module).set(kind, None).expect("a module takes any fact");
        }
    }

    fn lift(&mut self, holders: impl Iterator<Item = Value<'static>>, kinds: &[&Kind]) {
        self.is_lifted = true;
        for holder in holders {
            for number in kinds.iter().map(|kind| kind.kind.number) {
                if let Some(node) = Metadata::attached(holder, number) {
                    attach(holder, number, None);
                    self.attachments.push((WeakValue::new(holder), number, node));
                }
            }
        }
    }

    /// Where two holders have become one, their labels merge.
    pub fn lower(&mut self, module: Module<'static>, labels: &Labels) {
        let Self { attachments, on_loops, on_module, .. } = std::mem::take(self);
        let can_hold = |value: &Value<'static>| {
            matches!(
                value.kind(),
                ValueKind::Inst(_) | ValueKind::Function(_) | ValueKind::Global(_)
            )
        };
        for (holder, kind, node) in attachments {
            match holder.get(module).filter(can_hold) {
                Some(holder) if Metadata::attached(holder, kind).is_none() => {
                    attach(holder, kind, Some(node))
                }
                Some(holder) => _ = labels.grant_unwatched(holder, kind, node, Grant::Direct),
                None => {}
            }
        }
        for (latches, kind, node) in on_loops {
            let latches: Vec<Inst<'static>> =
                latches.iter().filter_map(|latch| latch.get(module)?.as_inst()).collect();
            set_loop_fact(&latches, &kind.name, Some(node));
        }
        for (kind, node) in on_module {
            Holder::Module(module).set(&kind, Some(node)).expect("a module takes any fact");
        }
    }
}

/// The terminators that have the fact in their loop IDs, grouped by its node.
fn latches_by_fact(ends: &[Inst<'static>], kind: &FactKind) -> FxHashMap<Node, Vec<Inst<'static>>> {
    let mut groups: FxHashMap<Node, Vec<Inst<'static>>> = FxHashMap::default();
    for &end in ends {
        if let Some((_, node)) = loop_facts(end).find(|fact| fact.0 == kind.name) {
            groups.entry(node).or_default().push(end);
        }
    }
    groups
}
