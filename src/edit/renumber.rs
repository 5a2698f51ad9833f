//! Moves the facts of operands and arguments whose numbers change.

use crate::{
    Error, Result,
    fact::{
        holder::{FactKind, attach},
        record::{self, Entries, Place, Writer},
    },
    ir::*,
};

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
    /// Returns those that have no place there.
    pub fn renumber_onto(&self, holder: Value<'ir>, moved: impl Fn(u32) -> Option<u32>) -> Self {
        let renumber = |(kind, entries): &(FactKind, Entries<'ir>)| {
            let (mut kept, mut left) = (Entries::new(), Entries::new());
            for &entry in entries {
                let place = match entry.place {
                    Place::Operand(index) => moved(index).map(Place::Operand),
                    Place::Argument(index) => moved(index).map(Place::Argument),
                    other => Some(other),
                };
                match place {
                    Some(place) => record::replace(&mut kept, place, Some(entry)),
                    None => left.push(entry),
                }
            }
            attach(holder, kind.number, Writer::new(holder.ty().types()).node(&kept));
            (kind.clone(), left)
        };
        Self(self.0.iter().map(renumber).collect())
    }
}
