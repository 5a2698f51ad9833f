//! Tracks the instructions of the functions that passes are at work on, and finds out what each
//! pass did to them. The rules draw the conclusions.

use std::ptr::null_mut;

use inkwell::llvm_sys::debuginfo::{LLVMInstructionGetDebugLoc, LLVMInstructionSetDebugLoc};
use rustc_hash::FxHashMap;

use super::{
    Unit,
    class::Class,
    labels::{Attachments, Grant, Labels, Node},
    locations::{Carriers, RawLocation},
};
use crate::{fact::holder::attach, ffi::*, ir::*};

/// A record's number, which is also that of its value handle.
pub(super) type Id = u32;

/// An address, callee or block, in a form that a freed pointer cannot falsify.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Anchor {
    Tracked(Id),
    /// An argument or constant, which no function pass frees.
    Lasting(LLVMValueRef),
}

pub(super) struct Record {
    /// To be followed only while `alive`. A branch's block has a record too, and is no instruction.
    raw: LLVMValueRef,
    block: LLVMBasicBlockRef,
    anchor: LLVMValueRef,
    /// What the instruction had at the last look, and what it would have without the keeper.
    location: RawLocation,
    pub base: RawLocation,
    carrier: RawLocation,
    has_metadata: bool,
    pub labels: Attachments,
    /// Who came next at the last scan, which saves most look-ups.
    next: Id,
    pub heir: Option<Id>,
    pub opcode: Opcode,
    pub class: Class,
    pub alive: bool,
    /// Found since the rules last ran.
    pub is_new: bool,
    /// Replaced or deleted.
    pub is_obsolete: bool,
    /// Known to stand for an unlabelled instruction.
    pub is_exempt: bool,
    pub passed_on: bool,
    pub merged: bool,
}

impl Record {
    pub fn inst(&self) -> Inst<'static> {
        assert!(self.alive);
        // SAFETY: its value handle has reported no deletion, and blocks' records are never asked.
        unsafe { Inst::from_raw(self.raw) }
    }

    pub fn has_carrier_on(&self) -> bool {
        self.location != self.base
    }

    pub fn block_address(&self) -> usize {
        self.block.addr()
    }
}

/// One value took over the uses of another.
pub(super) struct Succession {
    pub old: Id,
    pub heir: Value<'static>,
    /// `old` only fed the phi that `heir` replaced.
    pub behind_phi: bool,
}

/// What was found since the rules last ran.
#[derive(Default)]
pub(super) struct Findings {
    /// Each with the instruction whose carrier it had.
    pub new: Vec<(Id, Option<Id>)>,
    /// Old instructions with another block and another location, as after merging with a twin.
    pub hoisted: Vec<Id>,
    pub successions: Vec<Succession>,
    /// Labelled instructions that were deleted, each with its anchor.
    pub deaths: Vec<(Id, Option<Anchor>)>,
}

/// How a function's instructions are being watched.
#[derive(Default)]
pub(super) struct Watched {
    pub members: Vec<Id>,
    pub is_armed: bool,
    /// A pass has changed it since all of its labels were last restored.
    pub may_lack_labels: bool,
    /// It has no debug info, so carriers need a scope of ours.
    pub is_bare: bool,
}

pub(super) struct Session {
    watch: *mut PwWatch,
    pub labels: Labels,
    pub records: Vec<Record>,
    ids: FxHashMap<LLVMValueRef, Id>,
    /// The labelled instructions' anchors that have no record, while a pass runs that may free them.
    unrecorded: FxHashMap<LLVMValueRef, WeakValue>,
    carriers: Carriers,
    pub findings: Findings,
    /// What scans report; the same for a whole session.
    pub interest: PwInterest,
    /// Whether some instruction may have a fact on an operand or block.
    pub has_parts: bool,
}

impl Drop for Session {
    fn drop(&mut self) {
        // SAFETY: the watch is ours, and its handles are unlinked already if their values are gone.
        unsafe { pw_watch_free(self.watch) }
    }
}

impl std::ops::Index<Id> for Session {
    type Output = Record;

    fn index(&self, id: Id) -> &Record {
        &self.records[id as usize]
    }
}

impl std::ops::IndexMut<Id> for Session {
    fn index_mut(&mut self, id: Id) -> &mut Record {
        &mut self.records[id as usize]
    }
}

impl Session {
    pub fn new(types: Types<'static>) -> Self {
        let (records, ids, unrecorded, findings) = Default::default();
        // SAFETY: it only allocates.
        let watch = unsafe { pw_watch_new() };
        Self {
            watch,
            labels: Labels::new(types),
            records,
            ids,
            unrecorded,
            carriers: Carriers::new(types),
            findings,
            interest: PW_INTEREST_ALL,
            has_parts: false,
        }
    }

    pub fn id_of(&self, value: Value<'static>) -> Option<Id> {
        self.ids.get(&value.raw()).copied()
    }

    /// What `value` is now, after any replacements.
    pub fn anchor(&self, value: Value<'static>) -> Anchor {
        self.id_of(value).map_or(Anchor::Lasting(value.raw()), Anchor::Tracked)
    }

    /// Follows a replaced anchor to its heir.
    pub fn current(&self, anchor: Anchor) -> Anchor {
        match anchor {
            Anchor::Tracked(id) if !self[id].alive => Anchor::Tracked(self[id].heir.unwrap_or(id)),
            _ => anchor,
        }
    }

    /// The function or loop as it is now. The slice lasts until the next call.
    ///
    /// # Safety
    /// The unit must be alive.
    pub unsafe fn look(&self, unit: Unit) -> &'static [PwSeen] {
        let mut count: usize = 0;
        // SAFETY: the caller's promise; the shim returns `count` entries.
        unsafe {
            let first = pw_watch_scan(self.watch, unit.size, unit.ir, self.interest, &mut count);
            if count == 0 { &[] } else { std::slice::from_raw_parts(first, count) }
        }
    }

    pub fn is_labelled(&self, seen: &PwSeen) -> bool {
        // SAFETY: the scan has just found it.
        seen.has_metadata && !self.labels.on(unsafe { Value::from_raw(seen.inst) }).is_empty()
    }

    /// Brings the records up to date with `seen`. Call [`listen`](Self::listen) first.
    pub fn scan(&mut self, seen: &[PwSeen], watched: &mut Watched, is_whole: bool) {
        if is_whole {
            watched.members.clear();
        }
        let mut previous: Option<Id> = None;
        for seen in seen {
            let hint = previous.map(|previous| self[previous].next);
            let id = match hint.filter(|&id| self[id].raw == seen.inst && self[id].alive) {
                Some(id) => id,
                None => {
                    let id = self.ids.get(&seen.inst).copied().unwrap_or_else(|| {
                        let id = self.track(seen);
                        watched.members.extend((!is_whole).then_some(id));
                        id
                    });
                    if let Some(previous) = previous {
                        self[previous].next = id;
                    }
                    id
                }
            };
            let record = &mut self[id];
            if std::mem::replace(&mut record.anchor, seen.anchor) != seen.anchor {
                self.watch_anchor_of(id);
            }
            let record = &self[id];
            if (record.location, record.block, record.has_metadata)
                != (seen.location, seen.block, seen.has_metadata)
            {
                self.revise(id, seen, watched);
            }
            if is_whole {
                watched.members.push(id);
            }
            previous = Some(id);
        }
    }

    fn push(&mut self, raw: LLVMValueRef, opcode: Opcode, class: Class) -> Id {
        let id = self.records.len() as Id;
        // SAFETY: the value is alive.
        unsafe { pw_watch_add(self.watch, raw) };
        self.ids.insert(raw, id);
        self.records.push(Record {
            raw,
            block: null_mut(),
            anchor: null_mut(),
            location: null_mut(),
            base: null_mut(),
            carrier: null_mut(),
            has_metadata: false,
            labels: Attachments::new(),
            next: id,
            heir: None,
            opcode,
            class,
            alive: true,
            is_new: false,
            is_obsolete: false,
            is_exempt: false,
            passed_on: false,
            merged: false,
        });
        id
    }

    fn track(&mut self, seen: &PwSeen) -> Id {
        // SAFETY: the scan has just found it.
        let inst: Inst<'static> = unsafe { Inst::from_raw(seen.inst) };
        let opcode = inst.opcode();
        let id = self.push(seen.inst, opcode, Class::of(inst, opcode));
        let (base, source) = self.carriers.read(seen.location);
        let labels = if seen.has_metadata { self.labels.on(*inst) } else { Attachments::new() };
        self.note_parts(&labels);
        if seen.anchor.is_null() {
            let own = self
                .labels
                .kinds
                .iter_mut()
                .filter(|kind| labels.iter().any(|label| label.0 == kind.kind.number));
            own.for_each(|kind| kind.suits_computations = true);
        }
        let record = &mut self[id];
        (record.block, record.anchor, record.location, record.base) =
            (seen.block, seen.anchor, seen.location, base);
        (record.has_metadata, record.labels, record.is_new) = (seen.has_metadata, labels, true);
        self.findings.new.push((id, source));
        self.watch_block_of(id);
        self.watch_anchor_of(id);
        id
    }

    /// For an heir outside the part that was scanned.
    pub fn track_stray(&mut self, inst: Inst<'static>) -> Id {
        // SAFETY: the instruction is alive.
        let location = unsafe { LLVMInstructionGetDebugLoc(inst.raw()) };
        let anchor = inst.address().map_or(null_mut(), Value::raw);
        self.track(&PwSeen {
            inst: inst.raw(),
            block: inst.block().live_block(),
            location,
            anchor,
            has_metadata: true,
        })
    }

    /// A branch is anchored to its block, whose address only a value handle makes safe to compare.
    fn watch_block_of(&mut self, id: Id) {
        let block: LLVMValueRef = self[id].block.cast();
        if self[id].class == Class::Branch && !self.ids.contains_key(&block) {
            self.push(block, Opcode::Other, Class::Other);
        }
    }

    /// The same goes for an address, if scans leave out the instruction that computes it.
    fn watch_anchor_of(&mut self, id: Id) {
        // SAFETY: the scan has just found it as an operand.
        let anchor: Option<Value<'static>> = unsafe { Value::from_nullable(self[id].anchor) };
        if self.interest == PW_INTEREST_ACCESSES
            && let Some(inst) = anchor.and_then(Value::as_inst).filter(|inst| {
                inst.as_alloca().is_some() || Class::of(*inst, inst.opcode()) == Class::Pure
            })
            && !self.ids.contains_key(&inst.raw())
        {
            self.push(inst.raw(), inst.opcode(), Class::of(inst, inst.opcode()));
        }
    }

    /// And for symbols and arguments, if the pass may free one and make another at its address.
    pub fn watch_symbols_of(&mut self, members: &[Id]) {
        for &id in members {
            let record = &self.records[id as usize];
            if record.alive && !record.labels.is_empty() && !self.ids.contains_key(&record.anchor) {
                let inst = record.inst();
                let anchor = inst.address().or_else(|| inst.as_call().map(Call::callee));
                if let Some(anchor) = anchor {
                    self.unrecorded.entry(anchor.raw()).or_insert_with(|| WeakValue::fixed(anchor));
                }
            }
        }
    }

    #[cold]
    fn revise(&mut self, id: Id, seen: &PwSeen, watched: &Watched) {
        let record = &self[id];
        let (has_moved, is_relocated) =
            (record.block != seen.block, record.location != seen.location);
        if has_moved {
            self[id].block = seen.block;
            self.watch_block_of(id);
        }
        if is_relocated {
            self.relocate(id, watched.is_armed, watched.is_bare);
            self.findings.hoisted.extend(has_moved.then_some(id));
        }
        self[id].has_metadata = seen.has_metadata;
        self.restore(id);
    }

    fn note_parts(&mut self, labels: &[(u32, Node)]) {
        // A version, a word and a value are one plain label.
        let has_parts = |&(kind, node): &(u32, Node)| {
            !self.labels.kind(kind).is_foreign && node.operands().len() > 3
        };
        self.has_parts = self.has_parts || labels.iter().any(has_parts);
    }

    /// Rule `stay`: what a pass drops from an instruction goes back on it.
    ///
    /// Looking up metadata is slow. So after a known pass this is done only for instructions that
    /// were moved or merged into, and for all others before anyone else sees the function.
    pub fn restore(&mut self, id: Id) {
        let inst = self[id].inst();
        let mut now = self.labels.on(*inst);
        for &(kind, node) in &self[id].labels {
            if !now.iter().any(|label| label.0 == kind) {
                attach(*inst, kind, Some(node));
                now.push((kind, node));
            }
        }
        self.note_parts(&now);
        self[id].has_metadata |= !now.is_empty();
        self[id].labels = now;
    }

    /// Gives the instruction its carrier, or its real location back.
    pub fn relocate(&mut self, id: Id, armed: bool, is_bare: bool) {
        let Self { records, carriers, interest, .. } = self;
        let record = &mut records[id as usize];
        // SAFETY: the instruction is alive.
        let now = unsafe { LLVMInstructionGetDebugLoc(record.inst().raw()) };
        if now != record.location {
            let base = carriers.read(now).0;
            if std::mem::replace(&mut record.base, base) != base {
                record.carrier = null_mut();
            }
        }
        // With debug info, a location where there was none would change what LLVM does.
        let matters = *interest == PW_INTEREST_ALL || !record.anchor.is_null();
        let wants_carrier = armed && matters && (is_bare || !record.base.is_null());
        if wants_carrier && record.carrier.is_null() {
            record.carrier = carriers.take(record.base, id);
        }
        record.location = if wants_carrier { record.carrier } else { record.base };
        if record.location != now {
            // SAFETY: the instruction is alive, and the location is of its context, or null.
            unsafe { LLVMInstructionSetDebugLoc(record.raw, record.location) };
        }
    }

    /// Takes in what the value handles have seen, and says whether they saw anything.
    pub fn listen(&mut self) -> bool {
        let unrecorded = std::mem::take(&mut self.unrecorded);
        let mut count: usize = 0;
        // SAFETY: the shim returns `count` events, which last until the next call.
        let events: &[PwEvent] = unsafe {
            let first = pw_watch_events(self.watch, &mut count);
            if count == 0 { return false } else { std::slice::from_raw_parts(first, count) }
        };
        // Anchors first, while the values that died with their users still have their numbers.
        for event in events.iter().filter(|event| event.happening == PW_DELETED) {
            let record = &self[event.number];
            if !record.labels.is_empty() {
                let raw =
                    if record.class == Class::Branch { record.block.cast() } else { record.anchor };
                let anchor =
                    self.ids.get(&raw).map_or(Anchor::Lasting(raw), |&id| Anchor::Tracked(id));
                let is_freed = unrecorded.get(&raw).is_some_and(WeakValue::is_freed);
                let anchor = (!raw.is_null() && !is_freed).then_some(anchor);
                self.findings.deaths.push((event.number, anchor));
            }
        }
        for event in events {
            let behind_phi = event.happening == PW_REPLACED_BEHIND_PHI;
            let old =
                if behind_phi { self.ids.get(&event.value).copied() } else { Some(event.number) };
            if event.happening == PW_DELETED {
                self.ids.remove(&event.value);
                self[event.number].alive = false;
            }
            self[event.number].is_obsolete = true;
            // SAFETY: the shim reports only heirs that are alive.
            if let (Some(old), Some(heir)) = (old, unsafe { Value::from_nullable(event.heir) }) {
                self.findings.successions.push(Succession { old, heir, behind_phi });
            }
        }
        true
    }

    pub fn set_attachment(&mut self, id: Id, kind: u32, node: Option<Node>) {
        let record = &mut self[id];
        attach(*record.inst(), kind, node);
        record.labels.retain(|label| label.0 != kind);
        record.labels.extend(node.map(|node| (kind, node)));
        record.has_metadata |= node.is_some();
    }

    pub fn attachment(&self, id: Id, kind: u32) -> Option<Node> {
        self[id].labels.iter().find(|label| label.0 == kind).map(|label| label.1)
    }

    /// Grants `labels` to a tracked instruction, and says whether it had none of their kinds.
    pub fn grant_all(&mut self, to: Id, labels: &[(u32, Node)], grant: Grant) -> bool {
        let mut was_free = false;
        for &(kind, node) in labels {
            if matches!(self[to].class, Class::Pure | Class::Branch)
                && !self.labels.kind(kind).suits_computations
            {
                continue;
            }
            let own = self.attachment(to, kind);
            if let Some(new) = self.labels.granted(kind, own, node, grant) {
                self.set_attachment(to, kind, Some(new));
                was_free |= own.is_none();
            }
            was_free |= own == Some(node) && self[to].is_new;
        }
        was_free
    }

    /// Grants the labels of one tracked instruction to another.
    pub fn grant(&mut self, from: Id, to: Id, grant: Grant) {
        if from == to || self[from].labels.is_empty() {
            return;
        }
        let was_free = self.grant_all(to, &self[from].labels.clone(), grant);
        let from = &mut self[from];
        from.passed_on |= was_free;
        from.merged |= grant == Grant::Direct;
    }

    /// Takes every carrier off, and stops tracking.
    pub fn end(&mut self) {
        for id in 0..self.records.len() as Id {
            if self[id].alive && self[id].has_carrier_on() {
                self.relocate(id, false, false);
            }
        }
        self.carriers.release_all();
        self.records.clear();
        self.has_parts = false;
        // Clearing a table costs as much as its capacity, which one large function must not set.
        self.ids =
            FxHashMap::with_capacity_and_hasher(self.ids.len().min(1024), Default::default());
        self.findings = Findings::default();
        // SAFETY: the watch is ours.
        unsafe { pw_watch_clear(self.watch) };
    }
}
