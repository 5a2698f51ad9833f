//! Gives each fact that is not kept its fate.

use super::ledger::{Fate, Ledger, Site, Told};
use crate::{
    fact::record::{Entry, Status},
    ir::Function,
    keeper::{
        labels::{Labels, Node},
        rules::endings::Ending,
    },
};

/// The ledger, open for what one pass did.
pub(in crate::keeper) struct Books<'a> {
    pub labels: &'a Labels,
    ledger: &'a mut Ledger,
    pub pass: &'a str,
    /// A Rust pass is still at work, and may set a claim anew that it has made stale.
    pub is_editing: bool,
}

fn fate(status: Status, ending: Option<Ending>) -> Fate {
    match (status, ending) {
        (_, None) | (Status::STALE, _) => Fate::Lost,
        // A claim never moves, so it is lost if its carrier's work goes on.
        (Status::Claim { .. }, Some(Ending::Absorbed)) => Fate::Lost,
        (_, Some(Ending::Absorbed | Ending::Copied)) => Fate::Merged,
        (_, Some(Ending::Constant | Ending::Unused | Ending::NoEffect)) => Fate::Gone,
    }
}

/// The copies of what one macro has stated are told once. Other claims may be equal by chance.
fn stale_key(kind: u32, entry: Entry<'static>, function: Option<Function<'static>>) -> Told {
    (kind, entry, function.filter(|_| entry.source.is_none()))
}

impl<'a> Books<'a> {
    pub fn new(labels: &'a Labels, ledger: &'a mut Ledger, pass: &'a str) -> Self {
        Self { labels, ledger, pass, is_editing: false }
    }

    /// Enters a fact that has no carrier any more. It is lost unless a rule has proposed an ending.
    #[inline]
    pub fn close(
        &mut self,
        kind: u32,
        status: Status,
        ending: Option<Ending>,
        site: impl FnOnce() -> Site,
    ) {
        if status == Status::Derived {
            return;
        }
        let fate = fate(status, ending);
        self.ledger.count(self.labels.kind(kind), fate);
        // The user has heard of a stale claim already.
        if fate == Fate::Lost && status != Status::STALE {
            self.ledger.tell_lost(self.labels.kind(kind), status.kind(), self.pass, site());
        }
    }

    /// The same for each fact in an attachment.
    pub fn close_all(&mut self, kind: u32, node: Node, ending: Option<Ending>, site: &Site) {
        for entry in self.labels.entries_of_any(kind, node) {
            self.close(kind, entry.status, ending, || Site {
                source: entry.source,
                ..site.clone()
            });
        }
    }

    /// A stale claim is still in the module, and is counted there.
    pub fn note_stale(&mut self, kind: u32, entry: Entry<'static>, site: Site) {
        if self.ledger.stale.insert(stale_key(kind, entry, site.function)) {
            self.ledger.tell_stale(self.labels.kind(kind), self.pass, site);
        }
    }

    pub fn has_told(
        &self,
        kind: u32,
        entry: Entry<'static>,
        function: Option<Function<'static>>,
    ) -> bool {
        self.ledger.stale.contains(&stale_key(kind, entry, function))
    }

    /// The same books, for what another pass did.
    pub fn of<'b>(&'b mut self, pass: &'b str) -> Books<'b> {
        Books { labels: self.labels, ledger: self.ledger, pass, is_editing: self.is_editing }
    }
}
