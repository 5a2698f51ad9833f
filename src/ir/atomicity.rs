//! How an instruction is atomic.

use super::{Inst, Ordering};
use crate::ffi::*;

/// The orderings and scope of an atomic instruction.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Atomicity {
    /// For a `cmpxchg`, this is the ordering on success.
    pub ordering: Ordering,
    /// Only a `cmpxchg` has one. To set `None` is to ask for the strongest that `ordering` allows.
    pub failure_ordering: Option<Ordering>,
    /// The `syncscope`, such as `singlethread`. It is empty for the whole system.
    pub scope: String,
}

impl From<Ordering> for Atomicity {
    fn from(ordering: Ordering) -> Self {
        Self { ordering, failure_ordering: None, scope: String::new() }
    }
}

fn ordering(number: u32) -> Option<Ordering> {
    use Ordering::*;
    let all = [Unordered, Monotonic, Acquire, Release, AcquireRelease, SequentiallyConsistent];
    all.into_iter().find(|&each| each as u32 == number)
}

impl Inst<'_> {
    /// How it is atomic, if it is.
    #[track_caller]
    pub fn atomicity(self) -> Option<Atomicity> {
        let mut raw = PwAtomicity { ordering: 0, failure_ordering: 0, scope: PwStr::new("") };
        // SAFETY: the instruction is live, and the context keeps the names of its scopes.
        let scope =
            unsafe { pw_inst_atomicity(self.live(), &mut raw).then(|| raw.scope.to_text()) }?;
        let failure_ordering = ordering(raw.failure_ordering);
        Some(Atomicity { ordering: ordering(raw.ordering)?, failure_ordering, scope })
    }
}
