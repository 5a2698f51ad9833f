//! Counts what became of the facts whose carriers were deleted, and reports each loss.

use std::{collections::BTreeMap, rc::Rc};

use rustc_hash::FxHashSet;

use super::{
    class::Class,
    labels::Kind,
    locations::RawLocation,
    session::{Id, Session},
};
use crate::{fact::record::Status, ffi::*, ir::*};

/// What became of one fact, over all passes so far, where its carrier was deleted and had no
/// successor of its own. The facts of a function that is deleted whole are not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
#[non_exhaustive]
pub struct Tally {
    /// Another instruction or value, which was there already, does the carrier's work.
    pub merged: u64,
    /// The carrier was dead code, or was folded to a constant.
    pub gone: u64,
    /// Something does the carrier's work, but the keeper could not tell what, or may not move a claim.
    pub lost: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Merged,
    Gone,
    Lost,
}

/// The name under which losses are remarked on.
const REMARKS: &str = "passwright";

#[derive(Default)]
pub(super) struct Ledger {
    pub tallies: BTreeMap<String, Tally>,
    /// Deleted instructions whose labels may yet find an heir, each with the pass that did it.
    pub open: Vec<(Id, Rc<str>)>,
    /// The blocks in which a new instruction of some class was left unexplained.
    pub unexplained: FxHashSet<(usize, Class)>,
}

impl Ledger {
    pub fn note(
        &mut self,
        kind: &Kind,
        fate: Fate,
        pass: &str,
        at: (Option<Function<'static>>, RawLocation),
        carrier: &str,
    ) {
        if !self.tallies.contains_key(&kind.title) {
            self.tallies.insert(kind.title.clone(), Tally::default());
        }
        let tally = self.tallies.get_mut(&kind.title).expect("it was just added");
        *match fate {
            Fate::Merged => &mut tally.merged,
            Fate::Gone => &mut tally.gone,
            Fate::Lost => &mut tally.lost,
        } += 1;
        let (Fate::Lost, (Some(function), location)) = (fate, at) else { return };
        // SAFETY: the function has a body, and the location is a real one of its context, or null.
        unsafe {
            if pw_remarks_enabled(function.ty().types().raw(), PwStr::new(REMARKS)) {
                let text = format!(
                    "{pass} lost fact `{}` on {carrier} in function `{}`",
                    kind.title,
                    function.name()
                );
                let (pass, name) = (PwStr::new(REMARKS), PwStr::new("LostFact"));
                pw_remark(
                    PW_REMARK_MISSED,
                    pass,
                    name,
                    function.raw(),
                    location,
                    PwStr::new(&text),
                );
            }
        }
    }

    /// Call once all that the passes made has been looked at.
    pub fn close(
        &mut self,
        session: &Session,
        function_of: impl Fn(Id) -> Option<Function<'static>>,
    ) {
        for (id, pass) in std::mem::take(&mut self.open) {
            let record = &session[id];
            let may_live_on = record.class != Class::Pure
                && self.unexplained.contains(&(record.block_address(), record.class));
            for &(kind, node) in &record.labels {
                let fate = match session.labels.status(kind, node) {
                    None | Some(Status::Derived) => continue,
                    Some(Status::Claim { .. })
                        if record.heir.is_some() || record.passed_on || record.merged =>
                    {
                        Fate::Lost
                    }
                    _ if record.passed_on => continue,
                    _ if record.merged => Fate::Merged,
                    _ if may_live_on => Fate::Lost,
                    _ => Fate::Gone,
                };
                let at = (if fate == Fate::Lost { function_of(id) } else { None }, record.base);
                let carrier = if fate == Fate::Lost {
                    format!("a `{}`", record.opcode)
                } else {
                    String::new()
                };
                self.note(session.labels.kind(kind), fate, &pass, at, &carrier);
            }
        }
        self.unexplained.clear();
    }
}
