//! States that can be joined.

use std::collections::{BTreeMap, BTreeSet};

/// A state of a dataflow problem. `Default` gives the least one, which says that nothing has
/// happened yet.
pub trait Lattice: Clone + Default {
    /// Makes this the least state that covers both, and says whether that changed it.
    fn join(&mut self, other: &Self) -> bool;

    /// As [`join`](Self::join), where a cycle closes. If states can grow without end, go further
    /// than needed, so that any series of calls soon stops changing the state.
    fn widen(&mut self, other: &Self) -> bool {
        self.join(other)
    }
}

impl Lattice for () {
    fn join(&mut self, _: &()) -> bool {
        false
    }
}

/// True if it is true on any path.
impl Lattice for bool {
    fn join(&mut self, other: &Self) -> bool {
        !std::mem::replace(self, *self | *other) && *other
    }
}

/// The union.
impl<T: Ord + Clone> Lattice for BTreeSet<T> {
    fn join(&mut self, other: &Self) -> bool {
        let before = self.len();
        self.extend(other.iter().cloned());
        self.len() != before
    }
}

/// Declares `join` and `widen` alike, for a state whose parts are states.
macro_rules! by_parts {
    ($($method:ident)*; |$own:ident, $other:ident, $combine:ident| $body:expr) => {
        $(fn $method(&mut self, $other: &Self) -> bool {
            fn $combine<L: Lattice>(own: &mut L, other: &L) -> bool {
                own.$method(other)
            }
            let $own = self;
            $body
        })*
    };
}

/// A state for each key. A missing key has the least state.
impl<K: Ord + Clone, V: Lattice> Lattice for BTreeMap<K, V> {
    by_parts!(join widen; |own, other, combine| {
        other.iter().fold(false, |changed, (key, state)| {
            changed | combine(own.entry(key.clone()).or_default(), state)
        })
    });
}

/// Two states side by side.
impl<A: Lattice, B: Lattice> Lattice for (A, B) {
    by_parts!(join widen; |own, other, combine| {
        combine(&mut own.0, &other.0) | combine(&mut own.1, &other.1)
    });
}

/// One value, as in constant propagation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Flat<T> {
    /// No value has been seen.
    #[default]
    None,
    /// It is this value on every path.
    One(T),
    /// It differs between paths, or is not known.
    Many,
}

impl<T: Clone + PartialEq> Lattice for Flat<T> {
    fn join(&mut self, other: &Self) -> bool {
        *self = match (&*self, other) {
            (_, Self::None) | (Self::Many, _) => return false,
            (own, other) if own == other => return false,
            (Self::None, other) => other.clone(),
            _ => Self::Many,
        };
        true
    }
}
