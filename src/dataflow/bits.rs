//! Sets of small numbers.

use std::fmt;

use smallvec::SmallVec;

use super::Lattice;

/// A word's position, and its bits, which are never all zero.
type Word = (u32, u64);

/// A set of numbers, whose join is the union. It stores only the words that have a member, so its
/// cost does not grow with the size of a function.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct BitSet(SmallVec<[Word; 2]>);

impl Clone for BitSet {
    #[inline]
    fn clone(&self) -> Self {
        Self(SmallVec::from_slice(&self.0))
    }

    #[inline]
    fn clone_from(&mut self, other: &Self) {
        self.0.clear();
        self.0.extend_from_slice(&other.0);
    }
}

impl BitSet {
    #[inline]
    fn find(&self, number: u32) -> Result<usize, usize> {
        self.0.binary_search_by_key(&(number / 64), |word| word.0)
    }

    /// Whether it has the number.
    #[inline]
    pub fn contains(&self, number: u32) -> bool {
        self.find(number).is_ok_and(|at| self.0[at].1 >> (number % 64) & 1 == 1)
    }

    /// Adds the number, and says whether it is new.
    #[inline]
    pub fn insert(&mut self, number: u32) -> bool {
        let bit: u64 = 1 << (number % 64);
        match self.find(number) {
            Ok(at) => {
                let word = &mut self.0[at].1;
                std::mem::replace(word, *word | bit) & bit == 0
            }
            Err(at) => {
                self.0.insert(at, (number / 64, bit));
                true
            }
        }
    }

    /// Takes the number out.
    #[inline]
    pub fn remove(&mut self, number: u32) {
        if let Ok(at) = self.find(number) {
            self.0[at].1 &= !(1 << (number % 64));
            if self.0[at].1 == 0 {
                self.0.remove(at);
            }
        }
    }

    /// Takes out each member of `other`.
    #[inline]
    pub fn subtract(&mut self, other: &Self) {
        for &(position, bits) in &other.0 {
            if let Ok(at) = self.find(position * 64) {
                self.0[at].1 &= !bits;
                if self.0[at].1 == 0 {
                    self.0.remove(at);
                }
            }
        }
    }

    /// How many members it has.
    pub fn len(&self) -> usize {
        self.0.iter().map(|word| word.1.count_ones() as usize).sum()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The members, the least first.
    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.0.iter().flat_map(|&(position, bits)| {
            let without_lowest = |&rest: &u64| Some(rest & (rest - 1)).filter(|&rest| rest != 0);
            std::iter::successors(Some(bits), without_lowest)
                .map(move |rest| position * 64 + rest.trailing_zeros())
        })
    }
}

impl Lattice for BitSet {
    #[inline]
    fn join(&mut self, other: &Self) -> bool {
        if self.is_empty() {
            self.clone_from(other);
            return !self.is_empty();
        }
        let (mut at, mut added): (usize, u64) = (0, 0);
        for &(position, bits) in &other.0 {
            at += self.0[at..].iter().take_while(|word| word.0 < position).count();
            match self.0.get_mut(at).filter(|word| word.0 == position) {
                Some(word) => {
                    added |= bits & !word.1;
                    word.1 |= bits;
                }
                None => {
                    added |= bits;
                    self.0.insert(at, (position, bits));
                }
            }
            at += 1;
        }
        added != 0
    }
}

impl FromIterator<u32> for BitSet {
    fn from_iter<I: IntoIterator<Item = u32>>(numbers: I) -> Self {
        let mut set = Self::default();
        numbers.into_iter().for_each(|number| _ = set.insert(number));
        set
    }
}

impl fmt::Debug for BitSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_agrees_with_an_ordered_set() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut bits, mut plain) = (BitSet::default(), BTreeSet::<u32>::new());
        for _ in 0..5000 {
            let number = random.u32(..400);
            let some: BTreeSet<u32> = (0..random.u32(..30)).map(|_| random.u32(..400)).collect();
            let packed: BitSet = some.iter().copied().collect();
            match random.u32(..12) {
                0 => assert_eq!(bits.insert(number), plain.insert(number)),
                1 => assert_eq!(bits.join(&packed), plain.join(&some)),
                2 => _ = (bits.remove(number), plain.remove(&number)),
                _ => _ = (bits.subtract(&packed), plain.retain(|each| !some.contains(each))),
            }
            assert_eq!(bits, plain.iter().copied().collect());
            assert!(bits.iter().eq(plain.iter().copied()) && bits.len() == plain.len());
            assert_eq!(bits.contains(number), plain.contains(&number));
        }
    }
}
