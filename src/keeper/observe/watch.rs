//! The shim's value handles, and what the keeper notes of a value when it starts to watch it.

use crate::{
    ffi::*,
    ir::*,
    keeper::diff::{Class, Id, Node},
};

pub(in crate::keeper) struct Watch {
    raw: *mut PwWatch,
    /// Each handle waits on memory, and the processor overlaps them only in a loop of their own.
    waiting: Vec<PwWatched>,
}

impl Watch {
    pub fn new() -> Self {
        // SAFETY: it only allocates.
        Self { raw: unsafe { pw_watch_new() }, waiting: Vec::new() }
    }

    /// Describes `value`, and reports what happens to it after the next [`start`](Self::start).
    #[inline]
    pub fn add(&mut self, value: Value<'static>, id: Id) -> Node {
        if !value.is_plain_data() {
            self.waiting.push(PwWatched { value: value.raw(), number: id });
        }
        match value.kind() {
            ValueKind::Inst(inst) => describe(inst),
            ValueKind::Block(_) => Node::new(Opcode::Other, Class::Block),
            ValueKind::Argument(_) => Node::new(Opcode::Other, Class::Argument),
            _ => Node::new(Opcode::Other, Class::Constant),
        }
    }

    /// # Safety
    /// The result must not be used after the next call of this or of `clear`.
    pub unsafe fn events<'a>(&mut self) -> &'a [PwEvent] {
        let mut count: usize = 0;
        // SAFETY: the shim returns `count` events, which last until the next call.
        unsafe {
            let first = pw_watch_events(self.raw, &mut count);
            if count == 0 { &[] } else { std::slice::from_raw_parts(first, count) }
        }
    }

    pub fn start(&mut self) {
        // SAFETY: LLVM has not run since the values were added, so they are alive.
        unsafe { pw_watch_start(self.raw, self.waiting.as_ptr(), self.waiting.len()) };
        self.waiting.clear();
    }

    pub fn clear(&mut self) {
        self.waiting.clear();
        // SAFETY: the watch is ours.
        unsafe { pw_watch_clear(self.raw) }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        // SAFETY: the watch is ours, and its handles are unlinked already if their values are gone.
        unsafe { pw_watch_free(self.raw) }
    }
}

#[inline]
fn describe(inst: Inst<'_>) -> Node {
    let opcode = inst.opcode();
    let has_effect = !opcode.only_computes() && inst.has_side_effects();
    let is_intrinsic = opcode == Opcode::Call && inst.calls_intrinsic();
    let class = match opcode {
        Opcode::Load => Class::Load,
        Opcode::Store => Class::Store,
        Opcode::Call | Opcode::Invoke | Opcode::CallBr if !is_intrinsic => Class::Call,
        Opcode::Call if inst.is_assume_like() => Class::Marker,
        Opcode::Call if inst.reads_memory() || inst.writes_memory() => Class::Bulk,
        Opcode::Br if inst.operand(1).is_none() => Class::Jump,
        Opcode::Br | Opcode::Switch | Opcode::IndirectBr => Class::Branch,
        Opcode::Ret | Opcode::Unreachable | Opcode::Resume => Class::Jump,
        Opcode::Alloca => Class::Variable,
        _ if has_effect || opcode.is_terminator() || inst.is_eh_pad() => Class::Special,
        _ => Class::Pure,
    };
    let made = if opcode == Opcode::Store { inst.operand(0) } else { Some(*inst) };
    Node {
        has_effect: has_effect && class != Class::Marker,
        is_vector: made.is_some_and(|made| made.ty().lanes().is_some()),
        ..Node::new(opcode, class)
    }
}
