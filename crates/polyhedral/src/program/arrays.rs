//! Collects the accesses and doubts of each array, and adds them up.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use inkwell::llvm_sys::LLVMLinkage;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    AccessCounts, Array, Storage, Tally, Unmodelled,
    events::{self, Root},
    layout::Layout,
    prepare::Program,
};
use crate::scop::{
    AccessKind, Count, Map, Result, Set,
    draft::{Library, Opcode, Ty, Val},
    variables,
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

struct Object {
    name: String,
    storage: Storage,
    /// Scalars and string literals are followed, but neither counted nor listed.
    is_array: bool,
    is_reached: bool,
    layout: Option<Layout>,
    extent: Option<u64>,
    streams: Vec<Stream>,
}

pub struct Ledger<'p, 'ir> {
    program: &'p Program<'ir>,
    objects: Vec<Object>,
    roots: FxHashMap<Root, ObjectId>,
    /// The arrays that each reason at each tag concerns. `None` means all.
    doubts: BTreeMap<(Option<usize>, String), Option<BTreeSet<ObjectId>>>,
    /// The arrays and directions that are in doubt.
    doubted: FxHashSet<(ObjectId, AccessKind)>,
    has_stray_pointers: bool,
}

impl<'p, 'ir> Ledger<'p, 'ir> {
    pub fn new(program: &'p Program<'ir>) -> Self {
        let (objects, roots, doubts, doubted) = Default::default();
        let mut ledger =
            Self { program, objects, roots, doubts, doubted, has_stray_pointers: false };
        for global in program.draft.variables() {
            let (name, ty) = (global.name(), global.value_type());
            let id = ledger.add(name.clone(), Storage::Global, Some(ty));
            let is_literal =
                global.is_read_only() && global.linkage() == LLVMLinkage::LLVMPrivateLinkage;
            ledger.objects[id].is_array &= !is_literal && !name.starts_with("llvm.");
            ledger.objects[id].is_reached = true;
            ledger.roots.insert(Root::Global(global), id);
            if events::is_held_by_constant(global) {
                ledger.doubt(
                    &[id],
                    None,
                    "a pointer is part of a constant or of a global's initializer",
                );
            }
        }
        for &function in &program.order {
            for inst in function.insts() {
                let name = || format!("{}.{}", function.name(), inst.name());
                let id = if Library::of_call(inst) == Some(Library::Allocates) {
                    ledger.add(name(), Storage::Heap, None)
                } else if !inst.is(Opcode::LLVMAlloca) {
                    continue;
                } else if inst.operand(0).as_integer() == Some(1) {
                    ledger.add(name(), Storage::Local, Some(inst.allocated_type()))
                } else {
                    ledger.add(name(), Storage::Local, None)
                };
                ledger.roots.insert(events::root_of(program, &[], inst), id);
            }
        }
        ledger.roots.remove(&Root::Unknown);
        ledger
    }

    fn add(&mut self, name: String, storage: Storage, ty: Option<Ty>) -> ObjectId {
        let array = ty.filter(|ty| ty.array_length().is_some());
        self.objects.push(Object {
            name,
            storage,
            is_array: ty.is_none_or(Ty::contains_array),
            is_reached: false,
            layout: array.and_then(|ty| Layout::of_rows(&self.program.draft, ty.element())),
            extent: array.and_then(Ty::array_length).filter(|&length| length > 0),
            streams: Vec::new(),
        });
        self.objects.len() - 1
    }

    pub fn entry_argument(&mut self, param: Val) -> ObjectId {
        let id = self.add(param.name(), Storage::Argument, None);
        self.objects[id].is_array = !self.program.is_whole;
        self.objects[id].is_reached = true;
        id
    }

    pub fn object(&mut self, root: Root) -> Option<ObjectId> {
        let id = *self.roots.get(&root)?;
        self.objects[id].is_reached = true;
        Some(id)
    }

    pub fn is_array(&self, id: ObjectId) -> bool {
        self.objects[id].is_array
    }

    pub fn record(&mut self, id: ObjectId, stream: Stream) {
        if let Some(assumed) = &stream.assumed {
            self.doubt(&[id], stream.tag, &format!("the formulas hold only for {assumed}"));
        }
        self.objects[id].streams.push(stream);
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

    pub fn close(mut self) -> Result<AccessCounts> {
        if self.program.is_optimized {
            let reason = "the module is optimized, and its accesses are not those of the source";
            self.doubt_all(None, reason.into());
        }
        if self.has_stray_pointers && !self.program.is_whole {
            let is_shared = |id: &usize| {
                let object = &self.objects[*id];
                matches!(object.storage, Storage::Global | Storage::Argument)
                    || (self.program.trusts_open_globals && object.is_reached)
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
            if self.objects[id].is_array && self.objects[id].is_reached {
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
            unmodelled.push(Unmodelled {
                site: self.program.draft.site(tag),
                reason,
                arrays: names,
            });
        }
        Ok(AccessCounts { arrays: arrays.into_values().collect(), unmodelled })
    }

    fn add_up(&mut self, id: ObjectId) -> Result<Array> {
        let object = &mut self.objects[id];
        let streams = std::mem::take(&mut object.streams);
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
