//! All that it takes to say what one pass did to a fact.

use super::{
    claims::{Claim, Told},
    fate::Fate,
    labels::Labels,
    ledger::{Ledger, Site},
};

pub(super) struct Reporter<'a> {
    pub labels: &'a Labels,
    pub ledger: &'a mut Ledger,
    pub told: &'a mut Told,
    pub pass: &'a str,
}

impl Reporter<'_> {
    pub fn note(&mut self, kind: u32, fate: Fate, site: impl FnOnce() -> Site) {
        self.ledger.note(self.labels.kind(kind), fate, self.pass, site);
    }

    pub fn stale(&mut self, claim: Claim, site: Site) {
        self.told.tell(claim, self.pass, site, self.labels, self.ledger);
    }
}
