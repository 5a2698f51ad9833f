//! Remembers the metadata that was made last, since most facts repeat a few values and LLVM finds
//! each again only by hashing.

use std::cell::{Cell, OnceCell};

use crate::ir::Metadata;

const SIZE: usize = 256;

type Place<'ir> = Cell<Option<(u64, Metadata<'ir>)>>;

/// Each key has one place, which it takes from whatever was there.
#[derive(Default)]
pub(super) struct Recent<'ir>(OnceCell<Box<[Place<'ir>]>>);

impl<'ir> Recent<'ir> {
    /// `make` must give the same for the same key, and LLVM must never free that.
    #[inline]
    pub fn get(&self, key: u64, make: impl FnOnce() -> Metadata<'ir>) -> Metadata<'ir> {
        let places = self.0.get_or_init(|| vec![Cell::new(None); SIZE].into());
        let place = &places[(key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 56) as usize % SIZE];
        match place.get() {
            Some((known, made)) if known == key => made,
            _ => {
                let made = make();
                place.set(Some((key, made)));
                made
            }
        }
    }
}
