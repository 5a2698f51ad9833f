//! What is known of the bytes of one object, on one path.

use std::{collections::BTreeMap, ops::Range};

use super::{
    value::{Known, NULL},
    world::World,
};

/// Bytes that repeat one value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Run {
    pub end: i64,
    /// The size of the value, without which two values cannot be compared. It is 1 where the
    /// size makes no difference.
    pub unit: i64,
    pub value: Known,
}

impl Run {
    pub fn new(end: i64, unit: u64, value: Known) -> Self {
        let is_uniform = matches!(value, Known::Unset | Known::Unknown | NULL);
        Self { end, unit: if is_uniform { 1 } else { unit as i64 }, value }
    }
}

/// The runs by their starts. The bytes between them were never written.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Contents(BTreeMap<i64, Run>);

impl Contents {
    pub fn size(&self) -> usize {
        self.0.len()
    }

    fn around(&self, offset: i64) -> Option<(i64, Run)> {
        let (&start, &run) = self.0.range(..=offset).next_back()?;
        (offset < run.end).then_some((start, run))
    }

    /// The runs that overlap these bytes.
    pub fn runs(&self, bytes: &Range<i64>) -> impl Iterator<Item = (i64, Run)> {
        let first = self.around(bytes.start).map_or(bytes.start, |(start, _)| start);
        self.0.range(first..bytes.end.max(first)).map(|(&start, &run)| (start, run))
    }

    /// The value of these bytes, if they are one value or a part of one run without any.
    pub fn whole(&self, bytes: &Range<i64>) -> Option<Known> {
        let (start, run) = self.around(bytes.start).filter(|(_, run)| bytes.end <= run.end)?;
        let is_one = run.unit == bytes.end - bytes.start && (bytes.start - start) % run.unit == 0;
        (is_one || matches!(run.value, Known::Unknown | NULL)).then_some(run.value)
    }

    /// Whether each of these bytes is `byte`.
    pub fn repeats(&self, bytes: &Range<i64>, byte: Known) -> bool {
        self.around(bytes.start)
            .is_some_and(|(_, run)| bytes.end <= run.end && run.unit == 1 && run.value == byte)
    }

    /// Whether a write of `size` bytes, at a multiple of that size, may hit only part of a pointer.
    pub fn may_tear(&self, bytes: &Range<i64>, size: i64) -> bool {
        self.runs(bytes).any(|(start, run)| {
            matches!(run.value, Known::Pointer(_))
                && (size % run.unit != 0 || start % run.unit != 0)
        })
    }

    pub fn read(&self, world: &mut World<'_, '_>, bytes: Range<i64>) -> Known {
        if let Some(value) = self.whole(&bytes) {
            return value;
        }
        let byte = |at: i64| match self.around(at)? {
            (start, Run { unit, value: Known::Bits(bits), .. }) => {
                Some(bits >> (8 * ((at - start) % unit)) & 0xff)
            }
            _ => None,
        };
        let bits = bytes.clone().rev().take(9).try_fold(0, |bits, at| Some(bits << 8 | byte(at)?));
        match bits.filter(|_| bytes.end - bytes.start <= 8) {
            Some(bits) => Known::Bits(bits),
            None => self.runs(&bytes).fold(Known::Unset, |_, (_, run)| world.lose(run.value)),
        }
    }

    /// Reads `size` bytes at an unknown multiple of that size.
    pub fn read_any(&self, world: &mut World<'_, '_>, bytes: Range<i64>, size: u64) -> Known {
        let mut found: Option<Known> = None;
        for (start, run) in self.runs(&bytes) {
            world.work += 1;
            // Part of a number may be next to bytes that were never written.
            let fits = run.unit == size as i64 && start % run.unit == 0 || run.value == NULL;
            let is_pointer = matches!(run.value, Known::Pointer(_));
            let value = if fits && (is_pointer || run.value == NULL) {
                run.value
            } else {
                world.lose(run.value)
            };
            found = Some(found.map_or(value, |earlier| world.join(earlier, value)));
        }
        match found {
            Some(NULL) if self.whole(&bytes).is_none() => Known::Unknown,
            found => found.unwrap_or(Known::Unknown),
        }
    }

    /// Lets a run start at this offset.
    fn cut(&mut self, world: &mut World<'_, '_>, offset: i64) {
        let Some((start, run)) = self.around(offset).filter(|it| it.0 < offset) else { return };
        let first = offset - (offset - start) % run.unit;
        if start < first {
            self.0.insert(start, Run { end: first, ..run });
        }
        if first == offset {
            self.0.insert(offset, run);
            return;
        }
        if first + run.unit < run.end {
            self.0.insert(first + run.unit, run);
        }
        for at in 0..run.unit.min(run.end - first) {
            let value = match run.value {
                Known::Bits(bits) => Known::Bits(bits >> (8 * at) & 0xff),
                value => world.lose(value),
            };
            self.0.insert(first + at, Run::new(first + at + 1, 1, value));
        }
    }

    /// Takes these bytes out.
    fn take(&mut self, world: &mut World<'_, '_>, bytes: &Range<i64>) -> Self {
        self.cut(world, bytes.start);
        self.cut(world, bytes.end);
        let taken = BTreeMap::from_iter(self.runs(bytes));
        taken.keys().for_each(|start| _ = self.0.remove(start));
        world.work += taken.len();
        Self(taken)
    }

    /// Fills bytes that no run has.
    fn put(&mut self, start: i64, run: Run) {
        match self.0.range_mut(..start).next_back() {
            _ if run.value == Known::Unset || run.end <= start => {}
            Some((_, last))
                if *last == Run { end: start, ..run } && !matches!(run.value, Known::Bits(1..)) =>
            {
                last.end = run.end;
            }
            _ => _ = self.0.insert(start, run),
        }
    }

    pub fn write(&mut self, world: &mut World<'_, '_>, start: i64, run: Run) {
        match self.0.get_mut(&start) {
            Some(same) if same.end == run.end && matches!(run.value, Known::Bits(_)) => *same = run,
            _ if run.end <= start => {}
            _ => {
                self.take(world, &(start..run.end));
                self.put(start, run);
            }
        }
    }

    /// A copy of these bytes, which starts at the offset `to`.
    pub fn excerpt(&self, world: &mut World<'_, '_>, bytes: &Range<i64>, to: i64) -> Self {
        let runs = Self(self.runs(bytes).collect()).take(world, bytes).0.into_iter();
        let by = to - bytes.start;
        Self(runs.map(|(start, run)| (start + by, Run { end: run.end + by, ..run })).collect())
    }

    pub fn replace(&mut self, world: &mut World<'_, '_>, bytes: &Range<i64>, other: &Self) {
        self.take(world, bytes);
        other.runs(bytes).for_each(|(start, run)| self.put(start, run));
    }

    /// Lets each value among these bytes be that of `other` instead.
    pub fn join(&mut self, world: &mut World<'_, '_>, bytes: &Range<i64>, other: &Self) {
        let mut sides = [self.take(world, bytes), other.excerpt(world, bytes, bytes.start)];
        let borders = |sides: &[Self; 2]| {
            let runs = sides.iter().flat_map(|side| &side.0);
            let mut borders = Vec::from_iter(runs.flat_map(|(&start, run)| [start, run.end]));
            borders.sort_unstable();
            borders.dedup();
            borders
        };
        // A cut within a value breaks it into bytes, whose borders the other side then needs too.
        let mut cuts: Vec<i64> = Vec::new();
        while let Some(more) = Some(borders(&sides)).filter(|more| *more != cuts) {
            cuts = more;
            cuts.iter().for_each(|&at| sides.iter_mut().for_each(|side| side.cut(world, at)));
            world.work += 4 * cuts.len();
        }
        for pair in cuts.windows(2) {
            let unset = Run::new(pair[1], 1, Known::Unset);
            let [a, b] =
                sides.each_ref().map(|side| side.0.get(&pair[0]).copied().unwrap_or(unset));
            let is_alike =
                a.unit == b.unit || [a, b].iter().any(|it| matches!(it.value, Known::Unset | NULL));
            let value = if is_alike { a.value } else { world.lose(a.value) };
            let value = world.join(value, b.value);
            self.put(pair[0], Run::new(pair[1], a.unit.max(b.unit) as u64, value));
        }
    }
}
