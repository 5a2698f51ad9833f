//! Passes labels on from what one of LLVM's utilities deletes, by the keeper's rules.

use crate::{
    Error, Result,
    analysis::scope::Scope,
    fact::{
        Carrier, TRANSIENT,
        holder::{FactKind, attach},
        record::{self, Entries, Entry, Place, Status, Writer},
    },
    ir::*,
};

/// Why a value gets a label.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// It does the labelled instruction's work.
    Replacement,
    /// It is the labelled instruction's result. Only labels that describe values pass.
    Result,
    /// It is a value that the labelled variable or argument held.
    Held,
    /// The labelled computation was folded into it.
    Fold,
    /// It was added to serve the labelled instruction.
    Servant,
}

/// The facts in the attachments of an instruction or function.
pub(super) struct Attached<'ir>(Vec<(FactKind, Entries<'ir>)>);

impl<'ir> Attached<'ir> {
    /// The store must have been flushed. It fails if a fact is in a later format.
    #[track_caller]
    pub fn to(holder: Value<'ir>) -> Result<Self> {
        let mut nodes = Metadata::all_attached(holder);
        // Other metadata seldom looks like a fact, so the names need no look-up until one does.
        nodes.retain(|&(_, node)| {
            record::parse(node).is_ok() || record::refuse_later_format(node).is_err()
        });
        let mut facts: Vec<(FactKind, Entries<'ir>)> = Vec::new();
        if !nodes.is_empty() {
            for kind in FactKind::all(holder.ty().types()) {
                match nodes.iter().find(|node| node.0 == kind.number).map(|n| record::parse(n.1)) {
                    Some(Ok(entries)) => facts.push((kind, entries)),
                    Some(Err(why)) => {
                        return Err(Error::edit(format!("fact `{}`: {why}", kind.fact())));
                    }
                    None => {}
                }
            }
        }
        Ok(Self(facts))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Puts these facts on `holder`, whose operands or arguments have the numbers that `moved` gives.
    pub fn renumber_onto(&self, holder: Value<'ir>, moved: impl Fn(u32) -> Option<u32>) {
        for (kind, entries) in &self.0 {
            let mut kept = Entries::new();
            for &entry in entries {
                let place = match entry.place {
                    Place::Operand(index) => moved(index).map(Place::Operand),
                    Place::Argument(index) => moved(index).map(Place::Argument),
                    other => Some(other),
                };
                if let Some(place) = place {
                    record::replace(&mut kept, place, Some(entry));
                }
            }
            attach(holder, kind.number, Writer::new(holder.ty().types()).node(&kept));
        }
    }

    /// Gives `heir` the labels that are about `place`. Claims never pass, and constants take nothing.
    #[track_caller]
    pub fn grant(
        &self,
        scope: &Scope<'ir>,
        place: Place,
        heir: Value<'ir>,
        role: Role,
    ) -> Result<()> {
        let carrier: Carrier<'ir> = match heir.kind() {
            ValueKind::Inst(inst) => inst.into(),
            ValueKind::Argument(argument) => argument.into(),
            _ => return Ok(()),
        };
        for (kind, entries) in &self.0 {
            let Some(&entry) = entries.iter().find(|entry| entry.place == place) else { continue };
            let status = match (entry.status, role) {
                (Status::Claim { .. }, _)
                | (Status::Label | Status::Derived, Role::Result)
                | (Status::Value, Role::Servant) => continue,
                // Transient state cannot say that it is derived.
                (_, Role::Fold | Role::Servant) if kind.name.starts_with(TRANSIENT) => continue,
                (Status::Derived, _) | (_, Role::Fold | Role::Servant) => Status::Derived,
                (_, Role::Held) => Status::Value,
                (status, _) => status,
            };
            let new = match scope.facts().entry(kind, carrier) {
                Some(own) if matches!(own.status, Status::Claim { .. }) => continue,
                Some(_) if status == Status::Derived => continue,
                Some(own) if own.status != Status::Derived => {
                    scope.run.declare_facts();
                    let ty = scope.run.shared.keeper.fact_type(kind.fact());
                    let merged =
                        match ty.filter(|_| own.value != entry.value) {
                            Some(ty) => ty
                                .merge(heir.ty().types(), own.value, entry.value)
                                .map_err(|why| Error::Fact {
                                    fact: kind.fact().to_owned(),
                                    place: carrier.to_string(),
                                    why: why.to_string(),
                                })?,
                            None => None,
                        };
                    Entry { value: merged.unwrap_or(own.value), ..own }
                }
                _ => Entry { status, ..entry },
            };
            scope.facts().write(kind, carrier, Some(new)).map_err(Error::edit)?;
        }
        Ok(())
    }
}
