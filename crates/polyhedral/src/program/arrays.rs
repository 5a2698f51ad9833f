//! Collects the accesses and doubts of each array, and adds them up.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    counts::{AccessCounts, Array, Storage, Tally, Unmodelled},
    layout::Layout,
    objects::Object,
    pointers::Root,
    prepare::Program,
};
use crate::{
    copy::Origins,
    count::Count,
    error::Result,
    isl::{Map, Set, variables},
    model::AccessKind,
};

pub type ObjectId = usize;

/// The accesses of one instruction to one array, over some calls of its function.
pub struct Stream {
    pub tag: Option<usize>,
    pub kind: AccessKind,
    pub is_block: bool,
    pub hint: Option<Layout>,
    /// How often each tuple of arguments occurs.
    pub times: Rc<Count>,
    /// Maps arguments and loop counters to an offset and a length in bytes.
    pub spans: Map,
    pub assumed: Option<Set>,
}

/// The accesses to each object, and the reasons to doubt that they are complete.
pub struct Ledger<'p> {
    program: &'p Program,
    objects: Vec<Object>,
    roots: FxHashMap<Root, ObjectId>,
    reached: FxHashSet<ObjectId>,
    streams: FxHashMap<ObjectId, Vec<Stream>>,
    /// The arrays that each reason at each tag concerns. `None` means all.
    doubts: BTreeMap<(Option<usize>, String), Option<BTreeSet<ObjectId>>>,
    /// The arrays and directions that are in doubt.
    doubted: FxHashSet<(ObjectId, AccessKind)>,
    has_stray_pointers: bool,
}

impl<'p> Ledger<'p> {
    pub fn new(program: &'p Program) -> Self {
        let objects = program.objects.clone();
        let mut roots = FxHashMap::from_iter(objects.iter().map(|object| object.root).zip(0..));
        roots.remove(&Root::Unknown);
        let (reached, streams, doubts, doubted, has_stray_pointers) = Default::default();
        let mut ledger =
            Self { program, objects, roots, reached, streams, doubts, doubted, has_stray_pointers };
        for (id, object) in program.objects.iter().enumerate() {
            ledger.reached.extend((object.storage == Storage::Global).then_some(id));
            if object.is_held_by_constant {
                let reason = "a pointer is part of a constant or of a global's initializer";
                ledger.doubt(&[id], None, reason);
            }
        }
        ledger
    }

    pub fn entry_argument(&mut self, name: &str) -> ObjectId {
        let object = Object::untyped(Root::Unknown, name.into(), Storage::Argument);
        self.reached.insert(self.objects.len());
        self.objects.push(Object { is_array: !self.program.scenario.is_whole, ..object });
        self.objects.len() - 1
    }

    pub fn object(&mut self, root: Root) -> Option<ObjectId> {
        let id = *self.roots.get(&root)?;
        self.reached.insert(id);
        Some(id)
    }

    pub fn is_array(&self, id: ObjectId) -> bool {
        self.objects[id].is_array
    }

    pub fn record(&mut self, id: ObjectId, stream: Stream) {
        if let Some(assumed) = &stream.assumed {
            self.doubt(&[id], stream.tag, &format!("the formulas hold only for {assumed}"));
        }
        self.streams.entry(id).or_default().push(stream);
    }

    pub fn doubt(&mut self, objects: &[ObjectId], tag: Option<usize>, reason: &str) {
        for kind in [AccessKind::Read, AccessKind::Write] {
            self.doubt_only(kind, objects, tag, reason);
        }
    }

    pub fn doubt_only(
        &mut self,
        kind: AccessKind,
        objects: &[ObjectId],
        tag: Option<usize>,
        reason: &str,
    ) {
        self.doubted.extend(objects.iter().map(|&id| (id, kind)));
        let arrays = Vec::from_iter(objects.iter().filter(|&&id| self.objects[id].is_array));
        if !arrays.is_empty() {
            let known = self.doubts.entry((tag, reason.into())).or_insert(Some(BTreeSet::new()));
            known.iter_mut().for_each(|known| known.extend(arrays.iter().copied()));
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

    pub fn close(mut self, origins: &Origins<'_>) -> Result<AccessCounts> {
        if self.program.is_optimized {
            let reason = "the module is optimized, and its accesses are not those of the source";
            self.doubt_all(None, reason.into());
        }
        if self.has_stray_pointers && !self.program.scenario.is_whole {
            let is_shared = |id: &usize| {
                let object = &self.objects[*id];
                matches!(object.storage, Storage::Global | Storage::Argument)
                    || (self.program.trusts_open_globals && self.reached.contains(id))
            };
            let shared = Vec::from_iter((0..self.objects.len()).filter(is_shared));
            self.doubt(
                &shared,
                None,
                "a pointer that was stored before the entry may lead here, or to a global size",
            );
        }
        let (mut arrays, mut names) = (BTreeMap::new(), FxHashSet::default());
        for id in 0..self.objects.len() {
            if self.objects[id].is_array && self.reached.contains(&id) {
                let mut array = self.add_up(id)?;
                while !names.insert(array.name.clone()) {
                    array.name.push('\'');
                }
                arrays.insert(id, array);
            }
        }
        let mut unmodelled = Vec::new();
        for ((tag, reason), ids) in self.doubts {
            let mut names = Vec::new();
            let is_general = ids.is_none();
            for id in ids.unwrap_or_else(|| arrays.keys().copied().collect()) {
                let array = arrays.get_mut(&id).expect("an array in doubt was reached");
                array.exact = false;
                array.reads.exact &= !is_general && !self.doubted.contains(&(id, AccessKind::Read));
                array.writes.exact &=
                    !is_general && !self.doubted.contains(&(id, AccessKind::Write));
                names.push(array.name.clone());
            }
            unmodelled.push(Unmodelled { site: origins.site(tag), reason, arrays: names });
        }
        Ok(AccessCounts { arrays: arrays.into_values().collect(), unmodelled })
    }

    fn add_up(&mut self, id: ObjectId) -> Result<Array> {
        let object = &self.objects[id];
        let streams = self.streams.remove(&id).unwrap_or_default();
        let hint = streams.iter().filter_map(|it| it.hint.clone()).max_by_key(Layout::row_bytes);
        let layout = object.layout.clone().or(hint).unwrap_or_else(Layout::bytes);
        let dims = layout.inner.len() + 1;
        let tally = || Tally { total: Count::zero(0), per_element: Count::zero(dims), exact: true };
        let mut array = Array {
            name: object.name.clone(),
            storage: object.storage,
            shape: [object.extent]
                .into_iter()
                .chain(layout.inner.iter().copied().map(Some))
                .collect(),
            element_bytes: layout.element_bytes,
            reads: tally(),
            writes: tally(),
            touched: format!("{{ [{}] : false }}", variables("i", 0..dims)).parse()?,
            exact: true,
        };
        let elements = layout.elements()?;
        for stream in streams {
            match add_stream(&mut array, &elements, &stream) {
                Ok(None) => {}
                Ok(Some(reason)) => self.doubt(&[id], stream.tag, reason),
                Err(error) => self.doubt(&[id], stream.tag, &error.to_string()),
            }
        }
        array.touched = array.touched.drop_unused_params()?;
        for name in array.parameters() {
            let reason = format!("the counts depend on `{name}`, which `param={name}:VALUE` fixes");
            self.doubt(&[id], None, &reason);
        }
        Ok(array)
    }
}

/// Returns the reason why the stream makes the array inexact, if it does.
fn add_stream(array: &mut Array, elements: &Map, stream: &Stream) -> Result<Option<&'static str>> {
    let map = stream.spans.apply_range(elements)?;
    let touched = map.range()?;
    let is_single = !stream.is_block && map.is_single_valued()?;
    let per_element = stream.times.through(&map)?;
    let accesses = if is_single { stream.spans.domain()? } else { map.wrap()? };
    let total = stream.times.through(&accesses.to_unit()?)?;
    array.touched = array.touched.union(&touched)?.coalesce()?;
    let tally = if stream.kind == AccessKind::Read { &mut array.reads } else { &mut array.writes };
    tally.per_element.add(&per_element)?;
    tally.total.add(&total)?;

    let leaves = |(least, most): (i128, i128)| match array.shape[0] {
        Some(extent) => least < 0 || most >= extent.into(),
        None => least < 0 && array.storage != Storage::Argument,
    };
    Ok(if total.parameters().is_empty() && touched.bounds(0)?.is_some_and(leaves) {
        Some("the access leaves the array")
    } else if stream.is_block {
        Some("a block copy or fill counts once for each element, whatever the library does")
    } else {
        (!is_single).then_some("an access to several elements counts once for each")
    })
}
