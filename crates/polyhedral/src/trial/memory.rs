//! The contents of all objects that live on one path. Paths share what they have not changed.

use std::{ops::Range, rc::Rc};

use passwright::ir::*;
use rustc_hash::FxHashMap;

use super::{
    contents::{Contents, Run},
    value::{END, Known, NULL, ObjectId, Offset, Pointer},
    world::World,
};
use crate::copy::InspectType;

/// The initializer of a larger array of numbers is taken as unknown.
const MAX_INITIALIZER: u64 = 1 << 18;

#[derive(Clone, Default)]
pub struct Memory(Rc<FxHashMap<ObjectId, Rc<Contents>>>);

impl Memory {
    /// The memory when the entry is called.
    pub fn initial(world: &mut World<'_, '_>) -> Self {
        let mut memory = Self::default();
        for id in 0..world.objects.len() as ObjectId {
            let global = world.get(id).symbol.and_then(|it| it.as_global());
            if world.get(id).is_exposed {
                memory.allocate(world, id, Known::Unknown);
            } else if let Some(initializer) = global.and_then(Global::initializer) {
                let mut contents = Contents::default();
                initialize(world, id, &mut contents, 0, initializer);
                memory.all(world).insert(id, Rc::new(contents));
            }
        }
        for id in 0..world.objects.len() as ObjectId {
            let is_librarys = |it: Symbol<'_>| {
                it.as_global().is_some() && it.is_declaration() && it.name().starts_with('_')
            };
            if world
                .get(id)
                .symbol
                .is_some_and(|it| world.setting.public.contains(&it.into()) || is_librarys(it))
            {
                world.lose(Known::start_of(id));
            }
        }
        memory
    }

    fn all(&mut self, world: &mut World<'_, '_>) -> &mut FxHashMap<ObjectId, Rc<Contents>> {
        world.work += if Rc::strong_count(&self.0) > 1 { self.0.len() / 4 } else { 0 };
        Rc::make_mut(&mut self.0)
    }

    pub fn lives(&self, id: ObjectId) -> bool {
        self.0.contains_key(&id)
    }

    pub fn contents(&self, world: &World<'_, '_>, id: ObjectId) -> Option<&Contents> {
        self.0.get(&id).filter(|_| world.follows(id)).map(|it| &**it)
    }

    fn edit(&mut self, world: &mut World<'_, '_>, id: ObjectId) -> Option<&mut Contents> {
        self.contents(world, id)?;
        let contents = self.all(world).get_mut(&id)?;
        world.work += if Rc::strong_count(contents) > 1 { contents.size() / 2 } else { 0 };
        Some(Rc::make_mut(contents))
    }

    /// Starts an object, or adds one more allocation to it.
    pub fn allocate(&mut self, world: &mut World<'_, '_>, id: ObjectId, value: Known) {
        let mut fresh = Contents::default();
        fresh.write(world, 0, Run::new(END, 1, value));
        if !self.lives(id) {
            self.all(world).insert(id, Rc::new(fresh));
            return;
        }
        world.changes += usize::from(!world.get(id).is_many);
        world.objects[id as usize].is_many = true;
        if let Some(contents) = self.edit(world, id) {
            contents.join(world, &(0..END), &fresh);
        }
    }

    pub fn free(&mut self, world: &mut World<'_, '_>, id: ObjectId) {
        if !world.get(id).is_many && world.get(id).symbol.is_none() {
            self.all(world).remove(&id);
        }
    }

    /// `is_aligned` says that the address is a multiple of the size.
    pub fn load(
        &self,
        world: &mut World<'_, '_>,
        from: Pointer,
        size: u64,
        is_aligned: bool,
    ) -> Known {
        let Some(contents) = self.contents(world, from.object) else { return Known::Unknown };
        let bytes = world.reach(from, Some(size));
        match from.offset {
            Offset::Exact(_) => contents.read(world, bytes),
            _ if world.get(from.object).holds.is_empty() => {
                contents.whole(&bytes).filter(|&it| it == NULL).unwrap_or(Known::Unknown)
            }
            _ => contents.read_any(world, bytes, if is_aligned { size } else { 0 }),
        }
    }

    pub fn store(
        &mut self,
        world: &mut World<'_, '_>,
        to: Pointer,
        size: u64,
        is_aligned: bool,
        value: Known,
    ) {
        world.hold(to.object, value);
        let (bytes, unit) = (world.reach(to, Some(size)), size as i64);
        let is_exact = matches!(to.offset, Offset::Exact(_));
        // An aligned address need not have an aligned offset. That only shifts a number, whereas a
        // pointer that is read at another offset is lost.
        let is_slot = is_aligned && bytes.start % unit == 0 && bytes.end % unit == 0;
        let fits = is_exact || value == NULL || is_slot && matches!(value, Known::Pointer(_));
        let value = if fits { value } else { world.lose(value) };
        let grain = if is_aligned { unit } else { 1 };
        self.write(world, to, Some(size), grain, Run::new(bytes.end, size, value));
    }

    /// Sets `length` bytes to the lowest byte of `value`.
    pub fn fill(
        &mut self,
        world: &mut World<'_, '_>,
        to: Pointer,
        length: Option<u64>,
        value: Known,
    ) {
        let byte =
            if let Known::Bits(bits) = value { Known::Bits(bits & 0xff) } else { Known::Unknown };
        self.write(world, to, length, 1, Run::new(0, 1, byte));
    }

    /// Writes `length` bytes with the value of `run`, whose end does not matter. Where it is
    /// unknown which bytes those are, they start and end at multiples of `grain`.
    fn write(
        &mut self,
        world: &mut World<'_, '_>,
        to: Pointer,
        length: Option<u64>,
        grain: i64,
        run: Run,
    ) {
        let bytes = world.reach(to, length);
        let (mut run, object) = (Run { end: bytes.end, ..run }, world.get(to.object));
        let is_placed = matches!(to.offset, Offset::Exact(_)) && length.is_some();
        let is_sure = is_placed && !object.is_many;
        let is_plain = run.value == Known::Unknown && object.holds.is_empty();
        let stays = |it: &&Contents| run.unit == 1 && it.repeats(&bytes, run.value);
        let Some(before) = self.contents(world, to.object).filter(|it| !stays(it)) else { return };
        // Zeros in part of a pointer leave neither that pointer nor a null pointer.
        if !is_placed && run.value == NULL && before.may_tear(&bytes, grain) {
            run.value = Known::Unknown;
        }
        let Some(contents) = self.edit(world, to.object) else { return };
        if is_sure || is_plain {
            return contents.write(world, bytes.start, run);
        }
        let mut other = Contents::default();
        other.write(world, bytes.start, run);
        contents.join(world, &bytes, &other);
    }

    pub fn copy(&mut self, world: &mut World<'_, '_>, to: Known, from: Known, length: Option<u64>) {
        let source = match from {
            Known::Pointer(from) => {
                self.contents(world, from.object).map(|it| (it, from, world.reach(from, length)))
            }
            _ => None,
        };
        let is_exact =
            |pointer: Pointer| matches!(pointer.offset, Offset::Exact(_)) && length.is_some();
        match (to, source) {
            (Known::Pointer(to), Some((contents, from, bytes)))
                if is_exact(to) && is_exact(from) =>
            {
                let target = world.reach(to, length);
                let copied = contents.excerpt(world, &bytes, target.start);
                copied.runs(&target).for_each(|(_, run)| world.hold(to.object, run.value));
                match (world.get(to.object).is_many, self.edit(world, to.object)) {
                    (false, Some(contents)) => contents.replace(world, &target, &copied),
                    (true, Some(contents)) => contents.join(world, &target, &copied),
                    (_, None) => {}
                }
            }
            (_, source) => {
                source.inspect(|(contents, _, bytes)| lose_all(world, contents, bytes));
                if let Known::Pointer(to) = to {
                    self.fill(world, to, length, Known::Unknown);
                }
            }
        }
    }

    /// Lets this memory stand for `other` too, and says whether that changed it.
    pub fn join(&mut self, world: &mut World<'_, '_>, other: &Self) -> bool {
        let mut has_changed = false;
        if Rc::ptr_eq(&self.0, &other.0) {
            return has_changed;
        }
        world.work += other.0.len() / 4;
        for (&id, theirs) in other.0.iter() {
            let joined = match self.0.get(&id) {
                None => theirs.clone(),
                Some(ours) if Rc::ptr_eq(ours, theirs) || !world.follows(id) => continue,
                Some(ours) => {
                    let [mut joined, mut before] = [Contents::clone(ours), Contents::default()];
                    // The same bytes can be divided into runs in several ways, so both take the same.
                    before.replace(world, &(-END..END), ours);
                    joined.join(world, &(-END..END), theirs);
                    if joined == before {
                        continue;
                    }
                    Rc::new(joined)
                }
            };
            self.all(world).insert(id, joined);
            has_changed = true;
        }
        has_changed
    }
}

fn lose_all(world: &mut World<'_, '_>, contents: &Contents, bytes: &Range<i64>) {
    for (_, run) in contents.runs(bytes) {
        world.work += 1;
        world.lose(run.value);
    }
}

fn initialize<'ir>(
    world: &mut World<'_, 'ir>,
    id: ObjectId,
    contents: &mut Contents,
    offset: i64,
    value: Constant<'ir>,
) {
    let ty = value.ty();
    let Some(layout) = world.data.type_layout(ty) else { return };
    let mut starts: Vec<u64> = Vec::new();
    let known = match (ty.kind(), ty.as_array()) {
        _ if value.is_zero() => NULL,
        (TypeKind::Struct { fields, .. }, _) => {
            starts.extend((0..fields.len() as u32).map_while(|at| world.data.field_offset(ty, at)));
            Known::Unknown
        }
        (_, Some((_, length @ 1..=MAX_INITIALIZER))) => {
            starts.extend((0..length).map(|at| at * (layout.alloc_size / length)));
            Known::Unset
        }
        _ if layout.bits == 8 * layout.store_size => world.constant(*value),
        _ => world.lose_named(*value),
    };
    world.hold(id, known);
    let end = offset.saturating_add_unsigned(layout.store_size).min(END);
    contents.write(world, offset, Run::new(end, layout.store_size, known));
    for (start, element) in starts.into_iter().zip((0..).map_while(|at| value.element(at))) {
        initialize(world, id, contents, offset + start as i64, element);
    }
}
