//! What the store does to facts of every type at once.

use super::{FactStore, error};
use crate::{
    Result,
    fact::{
        Carrier, Found, Listed, TRANSIENT,
        decode::decode,
        holder::{
            FactKind, Holder, attach, carrier_of, loop_facts, outer_loop, register_all_kinds,
        },
        record::{self, Entries, Entry, Place, Status},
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

    pub fn has_any(&self, module: Module<'ir>) -> Result<bool> {
        let mut has_any = false;
        self.each_entry(module, |_, _, _| {
            has_any = true;
            Ok(())
        })?;
        Ok(has_any)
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
    /// If one is in a later format, none is removed.
    pub fn strip(
        &self,
        module: Module<'ir>,
        chosen: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<Carrier<'ir>>> {
        self.flush()?;
        let mut found: Vec<(&FactKind, Holder<'ir>)> = Vec::new();
        let mut changed: Vec<Carrier<'ir>> = Vec::new();
        let kinds = all_kinds(module);
        for kind in kinds.iter().filter(|kind| chosen(kind.fact())) {
            let mut has_fact = |holder: &Holder<'ir>, owner: Carrier<'ir>| -> Result<bool> {
                let nodes = holder.replaced_nodes(kind);
                for &node in &nodes {
                    record::refuse_later_format(node).map_err(|why| error(kind, owner, why))?;
                    changed.push(owner);
                }
                Ok(!nodes.is_empty())
            };
            let mut latches: Vec<Inst<'ir>> = Vec::new();
            for value in holders(module) {
                if let Some(end) = value.as_inst().filter(|inst| inst.is_terminator())
                    && has_fact(&Holder::Latches(vec![end]), end.into())?
                {
                    latches.push(end);
                }
                if has_fact(&Holder::Value(value), whole(value))? {
                    found.push((kind, Holder::Value(value)));
                }
            }
            if has_fact(&Holder::Module(module), module.into())? {
                found.push((kind, Holder::Module(module)));
            }
            found.push((kind, Holder::Latches(latches)));
        }
        for (kind, holder) in found {
            holder.set(kind, None).map_err(|why| error(kind, module.into(), why))?;
        }
        Ok(changed)
    }

    /// Takes a block's facts off its terminator, which is about to leave the block.
    pub fn lift_block_facts(&self, terminator: Inst<'ir>) -> Result<()> {
        let mut lifted: Vec<(FactKind, Entries<'ir>)> = Vec::new();
        for (number, node) in Metadata::all_attached(*terminator) {
            // Other metadata seldom looks like a fact, so the names need no look-up until one does.
            let (entries, later) =
                (record::parse(node).unwrap_or_default(), record::refuse_later_format(node));
            if (later.is_err() || entries.iter().any(|entry| entry.place == Place::Block))
                && let Some(kind) = FactKind::all(terminator.ty().types())
                    .into_iter()
                    .find(|kind| kind.number == number)
            {
                later.map_err(|why| error(&kind, terminator.into(), why))?;
                lifted.push((kind, entries));
            }
        }
        for (kind, mut entries) in lifted {
            let entry = entries.remove(entries.partition_point(|entry| entry.place < Place::Block));
            attach(*terminator, kind.number, self.writer(terminator.into()).node(&entries));
            self.lifted
                .borrow_mut()
                .entry((terminator.block(), kind.number))
                .or_insert((kind, entry));
        }
        Ok(())
    }
}
