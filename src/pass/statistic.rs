//! Counters that LLVM reports beside its own.

use std::sync::{
    OnceLock,
    atomic::{AtomicPtr, Ordering},
};

use crate::ffi::*;

/// A counter for the whole process, as LLVM's `STATISTIC` declares one. Keep it in a `static`.
#[derive(Debug)]
pub struct Statistic {
    texts: [&'static str; 3],
    counter: OnceLock<AtomicPtr<PwStatistic>>,
}

impl Statistic {
    /// A counter that LLVM reports as `group.name`. Panics unless both are made of letters, digits,
    /// `-` and `_`, since LLVM writes them into JSON as they are.
    pub const fn new(group: &'static str, name: &'static str, description: &'static str) -> Self {
        assert!(is_plain(group) && is_plain(name), "a statistic needs a plain group and name");
        Self { texts: [group, name, description], counter: OnceLock::new() }
    }

    /// Adds to the counter, and returns the new total.
    pub fn add(&self, amount: u64) -> u64 {
        let [group, name, description] = self.texts.map(PwStr::new);
        // SAFETY: the shim copies the texts. The counter is atomic, and is never freed.
        unsafe {
            let counter =
                self.counter.get_or_init(|| pw_statistic_new(group, name, description).into());
            pw_statistic_add(counter.load(Ordering::Relaxed), amount)
        }
    }
}

const fn is_plain(text: &str) -> bool {
    let mut rest = text.as_bytes();
    while let [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'_', others @ ..] = rest {
        rest = others;
    }
    rest.is_empty() && !text.is_empty()
}
