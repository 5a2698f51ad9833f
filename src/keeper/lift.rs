//! Takes facts off the IR for a while: where they would stop a pass from merging equal things, and
//! where transient state would be written.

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
    pub fn lift_globals(&mut self, module: Module<'static>, labels: &Labels) {
        self.lift(
            module.globals().into_iter().map(Value::from),
            &labels.kinds.iter().collect::<Vec<&Kind>>(),
        );
    }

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
                let node_of = |latch: Inst<'static>| {
                    loop_facts(latch).find(|fact| fact.0 == kind.name).map(|fact| fact.1)
                };
                let mut latches: Vec<(Node, Inst<'static>)> =
                    terminators.iter().filter_map(|&l| Some((node_of(l)?, l))).collect();
                latches.sort_by_key(|latch| latch.0.raw());
                for same in latches.chunk_by(|a, b| a.0 == b.0) {
                    let insts: Vec<Inst<'static>> = same.iter().map(|latch| latch.1).collect();
                    set_loop_fact(&insts, &kind.name, None);
                    self.on_loops.push((
                        insts.into_iter().map(WeakValue::new).collect(),
                        kind.clone(),
                        same[0].0,
                    ));
                }
            }
        }
        for Kind { kind, .. } in kinds.iter().filter(|kind| kind.is_transient()) {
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

    /// Rule `merged symbols`: where two holders have become one, their labels merge.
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
                Some(holder) => labels.grant_untracked(holder, &[(kind, node)], Grant::Direct),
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
