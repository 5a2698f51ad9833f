//! Ranges of integers.

use std::{fmt, ops::RangeInclusive};

use crate::ffi::{PwBits, PwRange};

/// The values that an integer of up to 128 bits may have: LLVM's `ConstantRange`.
///
/// The range may wrap around, so it has bounds both as signed and as unsigned numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IntRange {
    bits: u32,
    lower: u128,
    upper: u128,
}

impl PwBits {
    pub(super) fn get(self) -> u128 {
        u128::from(self.high) << 64 | u128::from(self.low)
    }
}

impl IntRange {
    pub(super) fn new(raw: PwRange) -> Option<Self> {
        (raw.bits != 0).then(|| Self {
            bits: raw.bits,
            lower: raw.lower.get(),
            upper: raw.upper.get(),
        })
    }

    /// The width of the integer.
    pub fn bits(self) -> u32 {
        self.bits
    }

    /// Whether nothing is known.
    pub fn is_full(self) -> bool {
        self.lower == self.upper && self.lower != 0
    }

    /// Whether no value is possible, as in code that never runs.
    pub fn is_empty(self) -> bool {
        self.lower == self.upper && self.lower == 0
    }

    /// Whether the integer may have the low bits of `value`.
    pub fn contains(self, value: i128) -> bool {
        let from_lower = |number: u128| number.wrapping_sub(self.lower) & self.mask();
        self.is_full() || from_lower(value as u128) < from_lower(self.upper)
    }

    /// The least and greatest unsigned value, unless it is empty.
    pub fn unsigned(self) -> Option<RangeInclusive<u128>> {
        self.bounds(0).map(|(least, most)| least..=most)
    }

    /// The least and greatest signed value, unless it is empty.
    pub fn signed(self) -> Option<RangeInclusive<i128>> {
        let (least, most) = self.bounds(1 << (self.bits - 1))?;
        Some(self.sign_extend(least)..=self.sign_extend(most))
    }

    /// The bounds in the order that starts at `origin`.
    fn bounds(self, origin: u128) -> Option<(u128, u128)> {
        let last = self.upper.wrapping_sub(1) & self.mask();
        let wraps = self.is_full() || self.lower ^ origin > last ^ origin;
        let bounds = if wraps { (origin, self.mask() ^ origin) } else { (self.lower, last) };
        (!self.is_empty()).then_some(bounds)
    }

    fn mask(self) -> u128 {
        u128::MAX >> (128 - self.bits)
    }

    fn sign_extend(self, value: u128) -> i128 {
        (value << (128 - self.bits)) as i128 >> (128 - self.bits)
    }
}

impl fmt::Display for IntRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.lower == self.upper {
            true => f.write_str(if self.is_full() { "full-set" } else { "empty-set" }),
            false => {
                write!(f, "[{},{})", self.sign_extend(self.lower), self.sign_extend(self.upper))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_range_of_four_bits_has_the_bounds_of_its_members() {
        for (lower, length) in (0..16_u128).flat_map(|lower| (1..16).map(move |n| (lower, n))) {
            let range = IntRange { bits: 4, lower, upper: (lower + length) % 16 };
            let members = || (lower..lower + length).map(|member| member % 16);
            let signed = || members().map(|member| (member as i128 + 8) % 16 - 8);
            assert_eq!(range.unsigned(), Some(members().min().unwrap()..=members().max().unwrap()));
            assert_eq!(range.signed(), Some(signed().min().unwrap()..=signed().max().unwrap()));
            assert!((-8..8).all(|n| range.contains(n) == signed().any(|member| member == n)));
        }
        assert_eq!(IntRange { bits: 4, lower: 15, upper: 15 }.signed(), Some(-8..=7));
        assert_eq!(IntRange { bits: 4, lower: 0, upper: 0 }.unsigned(), None);
    }
}
