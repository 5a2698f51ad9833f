//! Collects the accesses and doubts of each array, and adds them up.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    rc::Rc,
};

use num_bigint::BigInt;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    counts::{AccessCounts, Array, Unmodelled},
    pointers::Root,
    prepare::Program,
    sums::{self, Stream, Sums},
};
use crate::{
    catalog::{Layout, Part, Storage},
    copy::Origins,
    error::Result,
    model::AccessKind,
    trial::{Rehearsal, Tracks},
};

/// An object's label.
pub type ObjectId = usize;
/// An object, and the position of one of its parts.
type ArrayId = (ObjectId, usize);

pub const ALL_BYTES: Range<i64> = i64::MIN..i64::MAX;

/// Accesses whose number has limits, but whose elements are unknown.
pub struct Estimate {
    pub kind: AccessKind,
    pub bytes: u64,
    pub alignment: u64,
    pub hint: Option<Layout>,
    pub most: BigInt,
    /// Whether they all happen.
    pub is_sure: bool,
}

/// The accesses to each object, and the reasons to doubt that they are complete.
pub struct Ledger<'p> {
    program: &'p Program,
    reached: FxHashSet<ObjectId>,
    streams: FxHashMap<ObjectId, Vec<Stream>>,
    /// Each estimate, and whether its accesses all go to this array.
    estimates: FxHashMap<ArrayId, Vec<(Rc<Estimate>, bool)>>,
    /// The arrays that each reason at each tag concerns. `None` means all.
    doubts: BTreeMap<(Option<usize>, String), Option<BTreeSet<ArrayId>>>,
    /// The arrays and directions that are in doubt, each with whether its count still has a limit.
    doubted: FxHashMap<(ArrayId, AccessKind), bool>,
    has_stray_pointers: bool,
}

const KINDS: [AccessKind; 2] = [AccessKind::Read, AccessKind::Write];

impl<'p> Ledger<'p> {
    pub fn new(program: &'p Program) -> Self {
        let (streams, estimates, doubts, doubted, has_stray_pointers) = Default::default();
        let catalog = &program.catalog;
        let reached =
            catalog.globals.values().chain(catalog.arguments.iter().flatten()).copied().collect();
        let mut ledger =
            Self { program, reached, streams, estimates, doubts, doubted, has_stray_pointers };
        for (id, reason) in &program.public {
            ledger.doubt(&[*id], None, reason);
        }
        program.doubts.iter().for_each(|reason| ledger.doubt_all(None, reason.clone()));
        ledger
    }

    pub fn object(&mut self, root: Root) -> Option<ObjectId> {
        let id = match root {
            Root::Global(global) => *self.program.catalog.globals.get(&global)?,
            Root::Allocation(label) => label,
            _ => return None,
        };
        self.reached.insert(id);
        Some(id)
    }

    fn parts(&self, id: ObjectId) -> &'p [Part] {
        &self.program.catalog.objects[id].parts
    }

    /// The arrays that have some of these bytes of the objects.
    fn arrays(&self, objects: &[ObjectId], bytes: &Range<i64>) -> Vec<ArrayId> {
        let parts =
            objects.iter().flat_map(|&id| self.parts(id).iter().zip(0..).map(move |it| (id, it)));
        parts.filter(|(_, (part, _))| part.overlaps(bytes)).map(|(id, (_, at))| (id, at)).collect()
    }

    pub fn has_arrays(&self, objects: &[ObjectId], bytes: &Range<i64>) -> bool {
        !self.arrays(objects, bytes).is_empty()
    }

    pub fn record(&mut self, id: ObjectId, stream: Stream) {
        if let Some(assumed) = &stream.assumed {
            self.doubt(&[id], stream.tag, &format!("the formulas hold only for {assumed}"));
        }
        self.streams.entry(id).or_default().push(stream);
    }

    fn note(
        &mut self,
        arrays: &[ArrayId],
        kinds: &[AccessKind],
        tag: Option<usize>,
        reason: &str,
        has_limit: bool,
    ) {
        for key in arrays.iter().flat_map(|&id| kinds.iter().map(move |&kind| (id, kind))) {
            *self.doubted.entry(key).or_insert(true) &= has_limit;
        }
        if !arrays.is_empty() {
            let known = self.doubts.entry((tag, reason.into())).or_insert(Some(BTreeSet::new()));
            known.iter_mut().for_each(|known| known.extend(arrays));
        }
    }

    pub fn doubt(&mut self, objects: &[ObjectId], tag: Option<usize>, reason: &str) {
        self.note(&self.arrays(objects, &ALL_BYTES), &KINDS, tag, reason, false);
    }

    pub fn doubt_only(
        &mut self,
        kind: AccessKind,
        objects: &[ObjectId],
        bytes: &Range<i64>,
        tag: Option<usize>,
        reason: &str,
    ) {
        self.note(&self.arrays(objects, bytes), &[kind], tag, reason, false);
    }

    /// The accesses go to these bytes of one of the objects.
    pub fn estimate(
        &mut self,
        estimate: Estimate,
        objects: &[ObjectId],
        bytes: &Range<i64>,
        tag: Option<usize>,
        reason: &str,
    ) {
        let (arrays, estimate) = (self.arrays(objects, bytes), Rc::new(estimate));
        self.note(&arrays, &[estimate.kind], tag, reason, true);
        for (id, at) in arrays {
            let part = &self.parts(id)[at];
            let has_all =
                objects.len() == 1 && (part.member.is_none() || part.is_member_around(bytes));
            self.estimates.entry((id, at)).or_default().push((estimate.clone(), has_all));
        }
    }

    pub fn doubt_all(&mut self, tag: Option<usize>, reason: String) {
        self.doubts.insert((tag, reason), None);
    }

    /// Notes a pointer of unknown origin.
    pub fn stray_pointer(&mut self) {
        self.has_stray_pointers = true;
    }

    pub fn stray_access(&mut self, tag: Option<usize>) {
        self.stray_pointer();
        let reason =
            "the pointer comes from memory or a call, and may lead to any array that escaped";
        self.doubts.entry((tag, reason.into())).or_insert(Some(BTreeSet::new()));
    }

    /// `rehearse` is called if it could make an array exact.
    pub fn close(
        mut self,
        origins: &Origins<'_>,
        rehearse: impl FnOnce() -> Option<Rehearsal>,
    ) -> Result<AccessCounts> {
        let objects = &self.program.catalog.objects;
        if self.has_stray_pointers && !self.program.scenario.is_whole {
            let is_shared = |id: &usize| {
                matches!(objects[*id].storage, Storage::Global | Storage::Argument)
                    || self.program.trusts_open_globals
            };
            let shared = Vec::from_iter(self.reached.iter().copied().filter(is_shared));
            let reason =
                "a pointer that was stored before the entry may lead here, or to a global size";
            self.doubt(&shared, None, reason);
        }
        let mut arrays: BTreeMap<ArrayId, Array> = BTreeMap::new();
        for id in BTreeSet::from_iter(self.reached.iter().copied()) {
            let streams = self.streams.remove(&id).unwrap_or_default();
            for at in 0..self.parts(id).len() {
                arrays.insert((id, at), self.add_up((id, at), &streams)?);
            }
        }
        let is_anything = self.doubts.values().any(Option::is_none);
        for (&id, array) in &mut arrays {
            self.settle(id, array, is_anything);
        }
        let is_open = self.has_stray_pointers && self.program.trusts_open_globals;
        let is_hopeful = !is_anything && !is_open && !self.program.scenario.catches;
        if is_hopeful
            && arrays.values().any(|it| !it.exact)
            && let Some(Rehearsal(all)) = rehearse()
        {
            for (&(id, at), array) in arrays.iter_mut().filter(|it| !it.1.exact) {
                let untouched = Tracks::default();
                if let Some(listed) = sums::listed(
                    &self.parts(id)[at],
                    objects[id].storage,
                    all.get(&id).unwrap_or(&untouched),
                )? {
                    *array = listed;
                }
            }
        }

        let is_used = |array: &Array| !array.touched.is_empty().unwrap_or(false);
        arrays.retain(|&(id, at), array| !objects[id].parts[at].is_optional || is_used(array));

        let mut unmodelled: Vec<Unmodelled> = Vec::new();
        let is_all_exact = arrays.values().all(|it| it.exact);
        for ((tag, reason), ids) in self.doubts {
            let is_for_none = ids.as_ref().is_none_or(|ids| ids.is_empty() && !is_all_exact);
            let ids = ids.unwrap_or_else(|| arrays.keys().copied().collect()).into_iter();
            let inexact = ids.filter_map(|id| arrays.get(&id)).filter(|it| !it.exact);
            let names = Vec::from_iter(inexact.map(|it| it.name.clone()));
            if is_for_none || !names.is_empty() {
                unmodelled.push(Unmodelled { site: origins.site(tag), reason, arrays: names });
            }
        }
        Ok(AccessCounts { arrays: arrays.into_values().collect(), unmodelled })
    }

    fn add_up(&mut self, id: ArrayId, streams: &[Stream]) -> Result<Array> {
        let (part, storage) = (&self.parts(id.0)[id.1], self.program.catalog.objects[id.0].storage);
        let estimated = self.estimates.get(&id).into_iter().flatten().map(|it| &it.0.hint);
        let hints = streams.iter().map(|it| &it.hint).chain(estimated).flatten();
        let mut sums = Sums::new(part, storage, hints.max_by_key(|it| it.rank()))?;
        for stream in streams {
            match sums.add(stream) {
                Ok(None) => {}
                Ok(Some((reason, has_limit))) => {
                    self.note(&[id], &[stream.kind], stream.tag, reason, has_limit)
                }
                Err(error) => self.note(&[id], &KINDS, stream.tag, &error.to_string(), false),
            }
        }
        let array = sums.finish()?;
        for name in array.parameters() {
            let reason = format!("the counts depend on `{name}`, which `param={name}:VALUE` fixes");
            self.note(&[id], &KINDS, None, &reason, false);
        }
        Ok(array)
    }

    /// Says whether an array is exact, and gives its counts their limits.
    fn settle(&self, id: ArrayId, array: &mut Array, is_anything: bool) {
        for (kind, tally) in KINDS.into_iter().zip([&mut array.reads, &mut array.writes]) {
            let doubt = self.doubted.get(&(id, kind));
            tally.exact = !is_anything && doubt.is_none();
            let Some(counted) = tally.total.at(&[]).ok().filter(|_| !is_anything) else { continue };
            let (mut lower, mut upper) = (counted.clone(), counted);
            let estimates = self.estimates.get(&id).into_iter().flatten();
            for (estimate, has_all) in estimates.filter(|it| it.0.kind == kind) {
                // An access that starts as late in an element as its alignment allows touches the most.
                let size = array.element_bytes;
                let latest = size - num_integer::gcd(size, estimate.alignment);
                upper += &estimate.most * ((latest + estimate.bytes - 1) / size + 1);
                lower += &estimate.most * u8::from(estimate.is_sure && *has_all);
            }
            (tally.lower, tally.upper) = (lower, Some(upper).filter(|_| doubt != Some(&false)));
        }
        array.exact = array.reads.exact && array.writes.exact;
    }
}
