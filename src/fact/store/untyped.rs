//! What the store does to facts of every type at once.

use super::{FactStore, Waiting, error};
use crate::{
    Result,
    fact::{
        Carrier, Found, Listed, TRANSIENT,
        decode::decode,
        holder::{
            FactKind, Holder, attach, carrier_of, loop_facts, outer_loop, register_all_kinds,
            set_loop_fact,
        },
        record::{self, Entry, Place, Status},
    },
    ir::*,
};

/// The instructions, functions and globals, in the order in which they print.
fn holders(module: Module<'_>) -> impl Iterator<Item = Value<'_>> {
    let parts = |f| std::iter::once(Value::from(f)).chain(Function::insts(f).map(Value::from));
    let globals = module.globals().into_iter().map(Value::from);
    globals.chain(module.functions().into_iter().flat_map(parts))
}

fn whole(holder: Value<'_>) -> Carrier<'_> {
    match holder.kind() {
        ValueKind::Inst(inst) => inst.into(),
        ValueKind::Function(function) => function.into(),
        _ => holder.as_global().expect("the remaining holders are globals").into(),
    }
}

/// Those of facts, without transient state.
fn all_kinds(module: Module<'_>) -> Vec<FactKind> {
    register_all_kinds(module);
    FactKind::all(module.types())
        .into_iter()
        .filter(|kind| !kind.name.starts_with(TRANSIENT))
        .collect()
}

impl<'ir> FactStore<'ir> {
    pub fn list(&self, module: Module<'ir>) -> Result<Vec<Listed<'ir>>> {
        let mut listed: Vec<Listed<'ir>> = Vec::new();
        self.each_entry(module, |kind, carrier, entry| {
            let data = decode(entry.value)
                .map_err(|why| error(kind, carrier.unwrap_or_else(|owner| owner), why))?;
            let (carrier, found) = match carrier {
                Ok(carrier) => (carrier, self.found(carrier, entry.status, data)),
                Err(owner) => (owner, Found::Stale(data)),
            };
            let name = kind.fact().into();
            listed.push(Listed { name, carrier, kind: entry.status.kind(), found });
            Ok(())
        })?;
        Ok(listed)
    }

    /// Gives each unsealed claim the fingerprint of its carrier, and says what held them.
    pub fn seal(&self, module: Module<'ir>) -> Result<Vec<Carrier<'ir>>> {
        let mut sealed: Vec<Carrier<'ir>> = Vec::new();
        self.each_entry(module, |kind, carrier, entry| {
            let (Ok(carrier), Status::UNSEALED) = (carrier, entry.status) else { return Ok(()) };
            let status = self.claim(carrier);
            sealed.push(carrier);
            self.write(kind, carrier, Some(Entry { status, ..entry }))
                .map_err(|why| error(kind, carrier, why))
        })?;
        Ok(sealed)
    }

    /// Visits each entry with its carrier. If a tool without the plugin has rebuilt the holder
    /// without that part, `Err` has the holder.
    fn each_entry(
        &self,
        module: Module<'ir>,
        mut visit: impl FnMut(&FactKind, Result<Carrier<'ir>, Carrier<'ir>>, Entry<'ir>) -> Result<()>,
    ) -> Result<()> {
        self.flush()?;
        let kinds = all_kinds(module);
        let mut add = |kind: &FactKind, owner: Carrier<'ir>, node: Metadata<'ir>| -> Result<()> {
            for entry in record::parse(node).map_err(|why| error(kind, owner, why))? {
                let carrier = match (entry.place, owner) {
                    (Place::Whole, _) => Some(owner),
                    (Place::Outer(levels), Carrier::Loop(inner)) => {
                        let shape = &self.analysed(inner.header().function()).shape;
                        shape
                            .as_ref()
                            .and_then(|shape| outer_loop(inner, levels, shape))
                            .map(Carrier::Loop)
                    }
                    (_, Carrier::Loop(_) | Carrier::Module(_)) => None,
                    _ => owner.value().and_then(|holder| carrier_of(holder, &entry)),
                };
                visit(kind, carrier.ok_or(owner), entry)?;
            }
            Ok(())
        };
        for kind in &kinds {
            for node in Holder::Module(module).nodes(kind) {
                add(kind, module.into(), node)?;
            }
        }
        for holder in holders(module) {
            for kind in &kinds {
                if let Some(node) = Metadata::attached(holder, kind.number) {
                    add(kind, whole(holder), node)?;
                }
            }
            let Some(function) = holder.as_function() else { continue };
            let mut terminators = function.blocks().into_iter().filter_map(Block::terminator);
            if terminators.any(|latch| loop_facts(latch).next().is_some())
                && let Some(shape) = &self.analysed(function).shape
            {
                for each in shape.loops() {
                    let latches = Holder::Latches(shape.latches(each));
                    for kind in &kinds {
                        latches
                            .nodes(kind)
                            .into_iter()
                            .try_for_each(|node| add(kind, each.into(), node))?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Removes the facts that `chosen` picks by name, well-formed or not, and says what held them.
    pub fn strip(
        &self,
        module: Module<'ir>,
        chosen: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<Carrier<'ir>>> {
        self.flush()?;
        let mut changed: Vec<Carrier<'ir>> = Vec::new();
        for kind in all_kinds(module).iter().filter(|kind| chosen(kind.fact())) {
            if !Holder::Module(module).nodes(kind).is_empty() {
                Holder::Module(module)
                    .set(kind, None)
                    .map_err(|why| error(kind, module.into(), why))?;
                changed.push(module.into());
            }
            let mut latches: Vec<Inst<'ir>> = Vec::new();
            for holder in holders(module) {
                latches.extend(
                    holder.as_inst().filter(|&i| loop_facts(i).any(|fact| fact.0 == kind.name)),
                );
                if Metadata::attached(holder, kind.number).is_some() {
                    attach(holder, kind.number, None);
                    changed.push(whole(holder));
                }
            }
            set_loop_fact(&latches, &kind.name, None);
            changed.extend(latches.into_iter().map(Carrier::from));
        }
        Ok(changed)
    }

    /// Takes a block's facts off its terminator, which is about to leave the block.
    pub fn lift_block_facts(&self, terminator: Inst<'ir>) {
        let attached = Metadata::all_attached(*terminator);
        // Other metadata does not parse as a fact, so the names need no look-up until one does.
        let facts =
            attached.into_iter().filter_map(|(kind, node)| Some((kind, record::parse(node).ok()?)));
        for (kind, mut entries) in facts {
            let Some(&entry) = entries.iter().find(|entry| entry.place == Place::Block) else {
                continue;
            };
            if FactKind::all(terminator.ty().types()).iter().any(|fact| fact.number == kind) {
                let key = (terminator.block().into(), kind);
                self.waiting.borrow_mut().entry(key).or_insert(Waiting::Lifted(entry));
                record::replace(&mut entries, Place::Block, None);
                attach(*terminator, kind, self.writer(terminator.into()).node(&entries));
            }
        }
    }
}
