//! Sets of an object's bytes.

use num_integer::gcd;

use super::span::{FAR, Span};

/// A run of `width` bytes from each of `starts`. With several starts, this is one field of each
/// element of an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bytes {
    pub starts: Span,
    pub width: i64,
}

impl Bytes {
    pub const ALL: Self = Self { starts: Span::exactly(-FAR), width: 2 * FAR };

    pub fn run(start: i64, end: i64) -> Self {
        Self { starts: Span::exactly(start), width: end - start }
    }

    pub fn start(self) -> i64 {
        self.starts.low
    }

    pub fn end(self) -> i64 {
        self.starts.high + self.width
    }

    pub fn is_empty(self) -> bool {
        self.starts.is_empty() || self.width <= 0
    }

    pub fn has_gaps(self) -> bool {
        self.starts.step > self.width
    }

    /// The bytes from `start` to `end` of each run.
    pub fn part(self, start: i64, end: i64) -> Self {
        Self { width: end - start, ..self.shifted(start) }
    }

    pub fn shifted(self, by: i64) -> Self {
        Self { starts: self.starts.plus(Span::exactly(by)).offset(), ..self }
    }

    pub fn hull(self, other: Self) -> Self {
        Self::run(self.start().min(other.start()), self.end().max(other.end()))
    }

    /// At least its bytes from `start` to `end`.
    pub fn within(self, start: i64, end: i64) -> Self {
        let starts = self.starts.within(start - self.width + 1, end - 1);
        let kept = Self { starts, ..self };
        if kept.has_gaps() || kept.is_empty() {
            return kept;
        }
        Self::run(kept.start().max(start), kept.end().min(end))
    }

    /// It may err towards `true`.
    pub fn overlaps(self, other: Self) -> bool {
        if self.start() >= other.end() || other.start() >= self.end() {
            return false;
        }
        let period = gcd(self.starts.step, other.starts.step);
        let distance = (other.start() - self.start()).rem_euclid(period.max(1));
        period == 0 || distance < self.width || period - distance < other.width
    }

    /// It may err towards `false`.
    pub fn covers(self, other: Self) -> bool {
        self.start() <= other.start()
            && other.end() <= self.end()
            && (!self.has_gaps()
                || other.starts.step % self.starts.step == 0
                    && (other.start() - self.start()) % self.starts.step + other.width
                        <= self.width)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn each_answer_errs_only_in_its_own_direction() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut pick = || {
            let (low, step) = (random.i64(0..20), random.i64(1..9));
            let starts =
                Span { low, high: low + step * 9, step }.within(0, low + random.i64(0..30));
            Bytes { starts, width: random.i64(1..7) }
        };
        let members = |of: Bytes| -> BTreeSet<i64> {
            (0..80).filter(|&at| (0..of.width).any(|back| of.starts.contains(at - back))).collect()
        };
        for _ in 0..2000 {
            let (a, b) = (pick(), pick());
            let (left, right) = (members(a), members(b));
            assert!(a.overlaps(b) || left.is_disjoint(&right), "{a:?} {b:?}");
            assert!(!a.covers(b) || left.is_superset(&right), "{a:?} {b:?}");
            let kept = members(a.within(b.start(), b.end()));
            assert!(left.range(b.start()..b.end()).all(|at| kept.contains(at)));
        }
    }
}
