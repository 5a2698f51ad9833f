//! Takes facts off the IR for a while: where they would stop a pass from merging equal things, and
//! where transient state would be written.

use rustc_hash::{FxHashMap, FxHashSet};

use super::labels::{Grant, Kind, Labels, Node};
use crate::{
    fact::holder::{FactKind, Holder, attach, loop_facts, set_loop_fact},
    fact::record::Status,
    ir::*,
};

#[derive(Default)]
pub(super) struct Lifted {
    attachments: Vec<(WeakValue, u32, Node)>,
    on_loops: Vec<(Vec<WeakValue>, FactKind, Node)>,
    on_module: Vec<(FactKind, Node)>,
    /// Before functions are merged: each with its name and users.
    functions: Option<Vec<(FunctionId, String, FxHashSet<Value<'static>>)>>,
    pub is_lifted: bool,
}

impl Lifted {
    pub fn lift_globals(&mut self, module: Module<'static>, labels: &Labels) {
        self.lift(
            module.globals().into_iter().map(Value::from),
            &labels.kinds.iter().collect::<Vec<&Kind>>(),
        );
    }

    pub fn lift_for_merging_functions(&mut self, module: Module<'static>, labels: &Labels) {
        self.lift_all(module, &labels.kinds.iter().collect::<Vec<&Kind>>());
        let functions = module.definitions().into_iter();
        self.functions =
            Some(functions.map(|f| (f.id(), f.name(), f.users().into_iter().collect())).collect());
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
        let Self { attachments, on_loops, on_module, functions, .. } = std::mem::take(self);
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
                Some(holder) => labels.grant_unwatched(holder, &[(kind, node)], Grant::Direct),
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
        let Some(functions) = functions else { return };
        let unchanged: FxHashSet<Function<'static>> = (functions.iter())
            .filter_map(|(id, name, users)| {
                id.get(module).filter(|f| {
                    f.name() == *name && f.users().iter().all(|user| users.contains(user))
                })
            })
            .collect();
        for function in module.definitions().into_iter().filter(|f| !unchanged.contains(f)) {
            make_claims_stale(function, labels);
        }
    }
}

/// The function now does another's work too, of which its claims say nothing.
fn make_claims_stale(function: Function<'static>, labels: &Labels) {
    let made_stale = |kind: u32, node: Node| {
        let mut entries = labels.entries(kind, node);
        let claims =
            entries.iter_mut().filter(|entry| matches!(entry.status, Status::Claim { .. }));
        claims.for_each(|claim| claim.status = Status::STALE);
        labels.writer.node(&entries).or(Some(node))
    };
    for holder in [function.into()].into_iter().chain(function.insts().map(Value::from)) {
        labels
            .on(holder)
            .into_iter()
            .for_each(|(kind, node)| attach(holder, kind, made_stale(kind, node)));
    }
    let ends: Vec<Inst<'static>> =
        function.blocks().into_iter().filter_map(Block::terminator).collect();
    for Kind { kind, .. } in &labels.kinds {
        for (node, latches) in latches_by_fact(&ends, kind) {
            set_loop_fact(&latches, &kind.name, made_stale(kind.number, node));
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
