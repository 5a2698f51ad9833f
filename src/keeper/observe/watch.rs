//! The shim's value handles and scans.

use crate::{
    ffi::*,
    ir::*,
    keeper::diff::{Class, Focus, Id, Node},
};

pub(in crate::keeper) struct Watch(*mut PwWatch);

/// # Safety
/// `first` must point to `count` items that last for `'a`, unless `count` is 0.
unsafe fn slice<'a, T>(first: *const T, count: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first, count) } }
}

impl PwSeen {
    pub(in crate::keeper) fn is(&self, bit: PwDigestBit) -> bool {
        self.digest & u64::from(bit) != 0
    }
}

impl Watch {
    pub fn new() -> Self {
        // SAFETY: it only allocates.
        Self(unsafe { pw_watch_new() })
    }

    /// Describes `value`, and reports what happens to it after the next [`start`](Self::start).
    #[inline]
    pub fn add(&mut self, value: Value<'static>, id: Id) -> Node {
        // SAFETY: callers pass only live values.
        let traits = unsafe { pw_watch_add(self.0, value.raw(), id) };
        let (opcode, class) = match value.kind() {
            ValueKind::Inst(inst) => (inst.opcode(), class_of(inst, traits)),
            ValueKind::Block(_) => (Opcode::Other, Class::Block),
            ValueKind::Argument(_) => (Opcode::Other, Class::Argument),
            _ => (Opcode::Other, Class::Constant),
        };
        Node {
            has_effect: traits & PW_TRAIT_SIDE_EFFECTS != 0 && class != Class::Marker,
            is_vector: traits & PW_TRAIT_VECTOR != 0,
            ..Node::new(opcode, class)
        }
    }

    /// # Safety
    /// The result must not be used after the next call of this or of `clear`.
    pub unsafe fn events<'a>(&mut self) -> &'a [PwEvent] {
        let mut count: usize = 0;
        // SAFETY: the shim returns `count` events, which last until the next call.
        unsafe { slice(pw_watch_events(self.0, &mut count), count) }
    }

    /// # Safety
    /// The result must not be used after the next call.
    pub unsafe fn scan<'a>(&mut self, function: Function<'static>, focus: Focus) -> &'a [PwSeen] {
        let focus: PwFocus = match focus {
            Focus::All => PW_FOCUS_ALL,
            Focus::Carriers => PW_FOCUS_METADATA,
            Focus::Control => PW_FOCUS_CONTROL,
        };
        let mut count: usize = 0;
        // SAFETY: callers pass only live functions, and the shim returns `count` entries.
        unsafe { slice(pw_watch_scan(self.0, function.raw(), focus, &mut count), count) }
    }

    pub fn start(&mut self) {
        // SAFETY: LLVM has not run since the values were added, so they are alive.
        unsafe { pw_watch_start(self.0) }
    }

    pub fn clear(&mut self) {
        // SAFETY: the watch is ours.
        unsafe { pw_watch_clear(self.0) }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        // SAFETY: the watch is ours, and its handles are unlinked already if their values are gone.
        unsafe { pw_watch_free(self.0) }
    }
}

fn class_of(inst: Inst<'_>, traits: u32) -> Class {
    let has = |wanted: PwTrait| traits & wanted != 0;
    match inst.opcode() {
        Opcode::Load => Class::Load,
        Opcode::Store => Class::Store,
        Opcode::Call | Opcode::Invoke | Opcode::CallBr if !has(PW_TRAIT_INTRINSIC) => Class::Call,
        Opcode::Call if has(PW_TRAIT_MARKER) => Class::Marker,
        Opcode::Call if has(PW_TRAIT_TOUCHES_MEMORY) => Class::Bulk,
        Opcode::Br if inst.operand(1).is_none() => Class::Jump,
        Opcode::Br | Opcode::Switch | Opcode::IndirectBr => Class::Branch,
        Opcode::Ret | Opcode::Unreachable | Opcode::Resume => Class::Jump,
        Opcode::Alloca => Class::Variable,
        opcode if has(PW_TRAIT_SIDE_EFFECTS) || opcode.is_terminator() => Class::Special,
        Opcode::LandingPad | Opcode::CleanupPad | Opcode::CatchPad => Class::Special,
        _ => Class::Pure,
    }
}
