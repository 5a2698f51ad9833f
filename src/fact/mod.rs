//! Facts: typed state on the IR that is stored as metadata and outlives optimization.
//!
//! Implement [`Fact`] for a serde type, then use [`View::fact`](crate::View::fact) and
//! [`Edit::set_fact`](crate::Edit::set_fact). `docs/facts.md` is the guide, and
//! `docs/fact-format.md` the stored format.

mod carrier;
mod data;
pub(crate) mod decode;
pub(crate) mod encode;
pub(crate) mod erased;
pub(crate) mod fingerprint;
pub(crate) mod holder;
mod loops;
mod recent;
pub(crate) mod record;
pub(crate) mod shape;
mod store;
mod transient;

pub use carrier::Carrier;
pub use data::Data;
pub use loops::{LoopChange, LoopFact};
use serde::{Serialize, de::DeserializeOwned};
pub(crate) use store::FactStore;
pub(crate) use transient::Transients;

/// What the metadata kind of every fact starts with.
pub(crate) const PREFIX: &str = "pw.";

/// What the kinds of transient state start with. No fact's name can.
pub(crate) const TRANSIENT: &str = "pw.$";

/// How deeply a fact's lists, maps and structs may nest.
pub const MAX_DEPTH: usize = 64;

/// How many values one fact may hold in all.
pub const MAX_VALUES: usize = 1 << 20;

/// A serde type that can be put on the IR.
pub trait Fact: Clone + Serialize + DeserializeOwned + 'static {
    /// It is stored as `!pw.NAME`. Use ASCII letters, digits, `_`, `-` and `.`.
    const NAME: &'static str;

    /// What optimization does to it.
    const KIND: Kind = Kind::Label;

    /// Whether a label on a load is about the value that it reads, as "secret" is. If the optimizer
    /// finds that value elsewhere and deletes the load, such a label goes to the value.
    const DESCRIBES_VALUE: bool = false;

    /// The label of one instruction that replaces two. With `None`, the survivor's stays.
    fn merge(self, _other: Self) -> Option<Self> {
        None
    }
}

/// What optimization does to a fact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Says where something came from. It follows the computation into whatever the optimizer
    /// makes of it.
    Label,
    /// Says that something is true here. It is never spread or guessed, and turns stale when the
    /// code that it rests on changes.
    Claim,
}

/// A fact as it was found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Found<F> {
    /// A label on the computation that it was put on, or a claim that still holds.
    Current(F),
    /// A label on code that the optimizer added to serve the labelled computation.
    Derived(F),
    /// A claim whose code has changed, so it may be false.
    Stale(F),
}

impl<F> Found<F> {
    /// The value, unless it is stale.
    pub fn fresh(self) -> Option<F> {
        match self {
            Self::Current(value) | Self::Derived(value) => Some(value),
            Self::Stale(_) => None,
        }
    }

    fn into_value(self) -> F {
        let (Self::Current(value) | Self::Derived(value) | Self::Stale(value)) = self;
        value
    }
}

/// A fact of any type, as [`View::all_facts`](crate::View::all_facts) lists it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Listed<'ir> {
    /// The fact's name.
    pub name: String,
    /// What it is on.
    pub carrier: Carrier<'ir>,
    /// Whether it is a label or a claim.
    pub kind: Kind,
    /// Its value and state.
    pub found: Found<Data>,
}

pub(crate) fn is_valid_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|c| c.is_ascii_alphanumeric() || b"_-.".contains(&c))
}
