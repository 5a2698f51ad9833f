//! Finds out what a pass did, and writes it down as a [`Diff`]. Nothing else in the keeper touches
//! value handles or debug locations.
//!
//! Each value of a watched function has a number and a value handle, which reports its replacement
//! and deletion. After a pass, a scan compares each instruction's block, operands and location with
//! what they were.

mod digest;
mod events;
mod locations;
mod notes;
mod report;
mod scan;
pub(super) mod symbols;
pub(super) mod tags;
mod values;
mod watch;

use std::ptr::null_mut;

use inkwell::llvm_sys::debuginfo::LLVMInstructionSetDebugLoc;
use rustc_hash::FxHashMap;

use self::locations::Tracers;
pub(super) use self::{events::Heard, locations::RawLocation, values::Values, watch::Watch};
use super::{
    diff::{Class, Diff, Focus, Id, Layout},
    labels::{Labels, Node, may_be_access},
    profile::*,
};
use crate::{fact::holder::attach, ffi::*, ir::*};

/// A watched function. Its number is its place here and in [`Diff::layouts`].
struct Body {
    function: FunctionId,
    /// It has no debug info, so tracers need a scope of ours.
    is_bare: bool,
    /// Whether all of its instructions have their tracers, and whether any has.
    is_traced: bool,
    has_tracers: bool,
    /// A pass has changed it since all of its labels were last checked.
    may_lack_labels: bool,
    /// In a sparse body, the instructions that get tracers.
    rebuildable: Vec<Id>,
}

/// What an instruction was like at the last scan, which reads one of these for each.
#[derive(Clone, Copy, Default)]
struct LastSeen {
    digest: u64,
    /// What came next in the function, which saves most look-ups.
    next: Id,
    block: Id,
}

#[derive(Clone, Copy)]
struct Locations {
    /// What the instruction has, and what it would have without the keeper.
    now: RawLocation,
    real: RawLocation,
    tracer: RawLocation,
}

impl Locations {
    const NONE: Self = Self { now: null_mut(), real: null_mut(), tracer: null_mut() };
}

pub(super) struct Observer {
    module: Module<'static>,
    watch: Watch,
    tracers: Tracers,
    pub diff: Diff,
    pub values: Values,
    last_seen: Vec<LastSeen>,
    locations: Vec<Locations>,
    ids: FxHashMap<LLVMValueRef, Id>,
    bodies: Vec<Body>,
    /// An address may outlast its function.
    numbers: FxHashMap<Function<'static>, u32>,
    /// The instructions whose labels are off for the running pass.
    hidden: Vec<Id>,
    /// The instructions whose locations the last pass has set.
    relocated: Vec<Id>,
    /// The addresses of the values that were deleted since the last diff.
    freed: Vec<LLVMValueRef>,
    separators: Vec<WeakValue>,
    /// Two empty lists, whose memory each scan uses again.
    scratch: (Vec<Id>, Vec<Id>),
    seen: Vec<digest::Seen>,
    /// Whether any kind may go on a computation.
    follows_computations: bool,
}

impl Observer {
    pub fn new(module: Module<'static>) -> Self {
        let (last_seen, locations, ids, bodies, numbers, hidden, relocated) = Default::default();
        let mut this = Self {
            module,
            watch: Watch::new(),
            tracers: Tracers::new(module.types()),
            diff: Diff::new(),
            values: Values::default(),
            last_seen,
            locations,
            ids,
            bodies,
            numbers,
            hidden,
            relocated,
            freed: Vec::new(),
            separators: Vec::new(),
            scratch: Default::default(),
            seen: Vec::new(),
            follows_computations: true,
        };
        this.clear();
        this
    }

    /// Stops watching. Call [`show`](Self::show) on each function first.
    pub fn clear(&mut self) {
        self.watch.clear();
        self.tracers.release_all();
        let diff = &mut self.diff;
        diff.nodes.truncate(2);
        diff.operands.clear();
        diff.layouts.clear();
        (diff.extents, diff.parameters, diff.changes) = Default::default();
        self.values.clear();
        self.last_seen.clear();
        self.last_seen.resize(2, LastSeen::default());
        self.locations.clear();
        self.locations.resize(2, Locations::NONE);
        self.freed.clear();
        // Clearing a table costs as much as its capacity, which one large function must not set.
        if self.ids.capacity() > 4 * self.ids.len().max(1024) {
            self.ids = FxHashMap::with_capacity_and_hasher(1024, Default::default());
        }
        self.ids.clear();
        self.bodies.clear();
        self.numbers = FxHashMap::default();
    }

    /// Call before LLVM runs again, or anything else may delete a value.
    pub fn hand_back(&mut self) {
        self.watch.start();
    }

    /// The number of a watched function.
    pub fn number_of(&self, function: Function<'static>) -> Option<u32> {
        self.numbers.get(&function).copied().filter(|&body| self.function(body) == Some(function))
    }

    /// The function, unless it has lost its body.
    pub fn function(&self, body: u32) -> Option<Function<'static>> {
        self.bodies[body as usize].function.get(self.module).filter(|f| f.entry().is_some())
    }

    /// The number of the function that an instruction was last seen in.
    pub fn body_of(&self, inst: Id) -> u32 {
        self.diff[self.diff[inst].parent].parent
    }

    pub fn id_of(&self, value: Value<'static>) -> Option<Id> {
        self.ids.get(&value.raw()).copied()
    }

    pub fn focus(&self, body: u32) -> Focus {
        self.diff.layouts[body as usize].focus
    }

    pub fn real_location(&self, id: Id) -> RawLocation {
        self.locations[id as usize].real
    }

    /// Starts to watch a function, and returns its number.
    pub fn enter(&mut self, function: Function<'static>, focus: Focus, labels: &mut Labels) -> u32 {
        let body = self.add_body(function, focus);
        self.scan(body, function, false, labels);
        body
    }

    fn add_body(&mut self, function: Function<'static>, focus: Focus) -> u32 {
        let body = self.bodies.len() as u32;
        self.numbers.insert(function, body);
        self.diff.layouts.push(Layout { focus, ..Layout::default() });
        self.bodies.push(Body {
            function: function.id(),
            is_bare: Metadata::attached(function.into(), DBG).is_none(),
            is_traced: false,
            has_tracers: false,
            may_lack_labels: false,
            rebuildable: Vec::new(),
        });
        body
    }

    /// Stops watching one function. Call [`show`](Self::show) first.
    pub fn leave(&mut self, body: u32) {
        self.numbers.remove(&match self.function(body) {
            Some(function) => function,
            None => return,
        });
        for id in std::mem::take(&mut self.diff.layouts[body as usize].after) {
            self.forget(id);
        }
    }

    /// Returns the value's address.
    fn forget(&mut self, id: Id) -> Option<LLVMValueRef> {
        self.diff[id].is_alive = false;
        self.values.forget(id).inspect(|raw| _ = self.ids.remove(raw))
    }

    /// Whether [`prepare`](Self::prepare) has nothing to do, and so may follow unobserved changes.
    pub fn is_prepared(&self, number: u32, pass: &Pass) -> bool {
        let body = &self.bodies[number as usize];
        let is_traced = body.is_traced
            && !pass.profile.hints(RESIZES_ACCESSES)
            && (pass.hides(Hide::Nothing) || body.is_bare);
        pass.profile.promises(IGNORES_LOCATIONS)
            && (is_traced || self.focus(number) == Focus::Control)
    }

    /// Makes a function ready for a pass.
    pub fn prepare(&mut self, body: u32, pass: &Pass, labels: &Labels) {
        if self.focus(body) == Focus::Control {
            return;
        }
        if !pass.profile.promises(IGNORES_LOCATIONS) {
            self.show(body, labels);
        } else if !self.bodies[body as usize].is_traced {
            self.follows_computations = labels.kinds.iter().any(|kind| kind.suits_computations);
            self.trace(body);
        }
        if pass.profile.hints(RESIZES_ACCESSES.and(INLINES)) {
            self.take_notes(body, pass.profile, labels);
        }
        match pass.schedule {
            Schedule::Watch(_, Hide::CodeFacts) => self.hide_labels(body, |_, _| true),
            _ if self.bodies[body as usize].is_bare => {}
            Schedule::Watch(_, Hide::FoldableTracers) => self.hide_foldable_tracers(body),
            Schedule::Watch(_, Hide::UnlocatedLabels) => {
                self.hide_labels(body, |this, id| this.real_location(id).is_null())
            }
            _ => {}
        }
    }

    fn trace(&mut self, number: u32) {
        let body = &mut self.bodies[number as usize];
        (body.is_traced, body.has_tracers) = (true, true);
        let is_bare = body.is_bare;
        if self.diff.layouts[number as usize].focus != Focus::All {
            return std::mem::take(&mut body.rebuildable)
                .into_iter()
                .for_each(|id| self.put_tracer(id, is_bare));
        }
        self.each_inst(number, |this, id| this.put_tracer(id, is_bare));
    }

    fn each_inst(&mut self, body: u32, mut visit: impl FnMut(&mut Self, Id)) {
        let order = std::mem::take(&mut self.diff.layouts[body as usize].after);
        for &id in &order {
            if self.diff[id].is_alive && self.diff[id].class != Class::Block {
                visit(self, id);
            }
        }
        self.diff.layouts[body as usize].after = order;
    }

    fn hide_foldable_tracers(&mut self, body: u32) {
        self.bodies[body as usize].is_traced = false;
        self.each_inst(body, |this, id| {
            let node = &this.diff[id];
            if !matches!(node.class, Class::Store | Class::Call | Class::Bulk)
                && node.opcode != Opcode::Switch
            {
                this.set_location(id, this.real_location(id));
            }
        });
    }

    /// They go back on when the observer next listens.
    fn hide_labels(&mut self, body: u32, is_chosen: impl Fn(&Self, Id) -> bool) {
        self.each_inst(body, |this, id| {
            if this.diff[id].facts != 0 && is_chosen(this, id) {
                let inst = this.values.get(id);
                this.values.facts(id).iter().for_each(|fact| attach(inst, fact.0, None));
                this.hidden.push(id);
            }
        });
    }

    #[inline]
    fn put_tracer(&mut self, id: Id, is_bare: bool) {
        let (node, Locations { real, tracer, .. }) =
            (&self.diff[id], &mut self.locations[id as usize]);
        // What LLVM makes of such a computation gets its labels from its users, if it can have any.
        let is_needless = match node.class {
            Class::Pure => node.is_derived || !self.follows_computations,
            Class::Branch => !self.follows_computations,
            Class::Jump | Class::Marker | Class::Variable => node.facts == 0,
            _ => false,
        };
        // With debug info, a location where there was none would change what LLVM does.
        if tracer.is_null() && !is_needless && (is_bare || !real.is_null()) {
            *tracer = self.tracers.take(*real, id);
        }
        let location = if tracer.is_null() { *real } else { *tracer };
        self.set_location(id, location);
    }

    #[inline]
    fn set_location(&mut self, id: Id, location: RawLocation) {
        let (inst, known) = (self.values.get(id).raw(), &mut self.locations[id as usize]);
        // SAFETY: the instruction is alive, and both locations are of its context, or null.
        unsafe {
            let now = Inst::from_raw(inst).raw_location();
            // A pass may set a location and yet report no change.
            if now != known.now {
                (known.real, known.tracer) = (self.tracers.read(now).0, null_mut());
            }
            let location = if now == known.now { location } else { known.real };
            self.last_seen[id as usize].digest ^= (known.now.addr() ^ location.addr()) as u64;
            known.now = location;
            if now != location {
                LLVMInstructionSetDebugLoc(inst, location);
            }
        }
    }

    /// Makes a function look as it would without the keeper, but with all of its labels.
    pub fn show(&mut self, number: u32, labels: &Labels) {
        let body = &mut self.bodies[number as usize];
        body.is_traced = false;
        let (has_tracers, may_lack_labels) =
            (std::mem::take(&mut body.has_tracers), std::mem::take(&mut body.may_lack_labels));
        if has_tracers || may_lack_labels {
            self.each_inst(number, |this, id| {
                if this.locations[id as usize].now != this.real_location(id) {
                    this.set_location(id, this.real_location(id));
                }
                if may_lack_labels && this.diff[id].facts != 0 && !this.diff[id].is_derived {
                    this.restore(id, labels);
                }
            });
        }
    }

    /// Changes one attachment of an instruction.
    pub fn write(&mut self, id: Id, kind: u32, node: Option<Node>, labels: &Labels) {
        self.values.write(id, kind, node);
        self.summarize(id, labels);
    }

    /// Tells the diff what a value's facts are like.
    fn summarize(&mut self, id: Id, labels: &Labels) {
        let (node, facts) = (&mut self.diff[id], self.values.facts(id));
        let mix = |key: u32, fact: &(u32, Node)| {
            key ^ (fact.1.raw().addr() >> 2) as u32 ^ fact.0.rotate_right(8)
        };
        node.facts = facts.iter().fold(0, mix) | u32::from(!facts.is_empty());
        node.is_derived = !may_be_access(node.opcode) && labels.are_derived(facts);
        self.last_seen[id as usize].digest |= u64::from(!facts.is_empty()) * digest::HAS_METADATA;
    }

    /// Rule `stay`: what a pass drops from an instruction goes back on it. A look at the metadata is
    /// slow, so between LLVM's passes only instructions that show other changes get one.
    pub fn restore(&mut self, id: Id, labels: &Labels) {
        self.values.restore(id, labels);
        self.summarize(id, labels);
    }
}
