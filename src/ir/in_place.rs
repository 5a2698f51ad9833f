//! Reads the links and operands of LLVM's values where they lie, as C++'s inline accessors do.

use std::ptr::null_mut;

use super::{Block, Function, Inst, Metadata, Opcode, Type, Value};
use crate::ffi::*;

#[inline(always)]
fn offsets() -> &'static PwOffsets {
    // SAFETY: the table is filled when the shim is loaded, and never changes.
    unsafe { &pw_offsets }
}

/// # Safety
/// `object` must be allocated, and have a `T` at this offset.
#[inline(always)]
unsafe fn field<T, O>(object: *mut O, offset: u32) -> T {
    // SAFETY: the caller promises this.
    unsafe { object.byte_add(offset as usize).cast::<T>().read() }
}

impl PwListOffsets {
    /// The element after or before a link, or null if that is the end of the list.
    ///
    /// # Safety
    /// `link` must be in the ring of `owner`, whose list this describes. `step` is `next` or `previous`.
    #[inline(always)]
    unsafe fn follow(&self, owner: LLVMValueRef, link: LLVMValueRef, step: u32) -> LLVMValueRef {
        // SAFETY: each link of the ring is in the owner or in one of its elements.
        unsafe {
            let link = field::<LLVMValueRef, _>(link, step)
                .map_addr(|address| address & !(align_of::<usize>() - 1));
            let is_end = link == owner.byte_add(self.in_owner as usize);
            if is_end { null_mut() } else { link.byte_sub(self.in_element as usize) }
        }
    }

    /// # Safety
    /// `owner` must have such a list.
    #[inline(always)]
    unsafe fn end(&self, owner: LLVMValueRef, step: u32) -> LLVMValueRef {
        // SAFETY: the caller promises this.
        unsafe { self.follow(owner, owner.byte_add(self.in_owner as usize), step) }
    }

    /// # Safety
    /// `element` must be linked into such a list.
    #[inline(always)]
    unsafe fn neighbour(&self, element: LLVMValueRef, step: u32) -> LLVMValueRef {
        // SAFETY: the caller promises this.
        unsafe {
            self.follow(
                field(element, self.owner),
                element.byte_add(self.in_element as usize),
                step,
            )
        }
    }
}

impl<'ir> Value<'ir> {
    /// LLVM's number for the value's class.
    #[inline(always)]
    fn class_id(self) -> u8 {
        // SAFETY: every value has one.
        unsafe { field(self.raw(), offsets().class_id) }
    }

    #[inline(always)]
    pub(super) fn tag(self) -> PwValueKind {
        offsets().kinds[usize::from(self.class_id())].into()
    }

    /// The instruction, if this is one.
    #[inline(always)]
    pub fn as_inst(self) -> Option<Inst<'ir>> {
        (self.class_id() >= offsets().first_inst).then_some(Inst(self))
    }

    #[inline(always)]
    fn bits(self, bits: PwBitField) -> u32 {
        // SAFETY: callers pass only the bit-fields that a value of this class has.
        unsafe { field::<u32, _>(self.raw(), bits.offset) & bits.mask }
    }

    /// The value's type.
    #[inline]
    pub fn ty(self) -> Type<'ir> {
        // SAFETY: every value has one, and types live as long as their context.
        unsafe { Type::from_raw(field(self.raw(), offsets().type_)) }
    }

    /// Plain data is shared by every module of the context, and newer LLVMs do not list its uses.
    #[inline]
    fn slots(self) -> impl Iterator<Item = (Self, LLVMUseRef)> {
        let linked = |slot: LLVMUseRef| (!slot.is_null()).then_some(slot);
        // SAFETY: the value is allocated, and its list of uses does not change meanwhile.
        unsafe {
            let first =
                linked(field(self.raw(), offsets().first_use)).filter(|_| !self.is_plain_data());
            std::iter::successors(first, move |&slot| linked(field(slot, offsets().use_next)))
                .map(|slot| (Self::from_raw(field(slot, offsets().use_user)), slot))
                // MemorySSA's nodes are users too, but no part of the IR.
                .filter(|(user, _)| user.tag() != PW_VALUE_OTHER)
        }
    }

    /// The users of this value, once for each use. No edit may come while it is iterated.
    #[inline]
    pub(crate) fn each_user(self) -> impl Iterator<Item = Self> {
        self.slots().map(|(user, _)| user)
    }

    /// The same, each with the operand's number.
    #[inline]
    pub(crate) fn each_use(self) -> impl Iterator<Item = (Self, u32)> {
        self.slots().map(|(user, slot)| {
            // SAFETY: a user is an instruction or a constant.
            let first = unsafe { user.first_slot() };
            (user, (slot.addr() - first.addr()) as u32 / offsets().use_size)
        })
    }

    /// # Safety
    /// It must be an instruction or a constant.
    #[inline(always)]
    unsafe fn first_slot(self) -> LLVMUseRef {
        // SAFETY: a user has as many uses as it counts, in one of these two places.
        unsafe {
            match self.bits(offsets().has_hung_off_operands) {
                0 => self
                    .raw()
                    .byte_sub(self.operand_count() as usize * offsets().use_size as usize)
                    .cast(),
                _ => self.raw().cast::<LLVMUseRef>().sub(1).read(),
            }
        }
    }

    /// # Safety
    /// It must be an instruction or a constant.
    #[inline(always)]
    pub(super) unsafe fn operand_count(self) -> u32 {
        let count = offsets().operand_count;
        let shift = if cfg!(target_endian = "little") { 0 } else { count.mask.trailing_zeros() };
        self.bits(count) >> shift
    }

    /// `None` past the last operand, and for each operand of an erased instruction.
    ///
    /// # Safety
    /// It must be an instruction or a constant.
    #[inline(always)]
    pub(super) unsafe fn operand_at(self, index: u32) -> Option<Self> {
        // SAFETY: the caller promises this, and the index is checked.
        unsafe {
            if index >= self.operand_count() {
                return None;
            }
            let slot = self.first_slot().byte_add(index as usize * offsets().use_size as usize);
            Self::from_nullable(field(slot, offsets().use_value))
        }
    }
}

impl<'ir> Inst<'ir> {
    /// What it does.
    #[inline(always)]
    pub fn opcode(self) -> Opcode {
        Opcode::of_class(self.class_id())
    }

    /// `None` if it was erased.
    #[inline(always)]
    pub(super) fn owner(self) -> Option<Block<'ir>> {
        // SAFETY: the instruction is allocated, and so is its block.
        unsafe { Block::from_nullable(field(self.raw(), offsets().insts.owner)) }
    }

    #[inline(always)]
    #[track_caller]
    fn neighbour(self, step: u32) -> Option<Self> {
        self.block();
        // SAFETY: an instruction that has a block is linked, and so are its neighbours.
        unsafe { Self::from_nullable(offsets().insts.neighbour(self.raw(), step)) }
    }

    /// The next instruction of the block.
    #[inline(always)]
    #[track_caller]
    pub fn next(self) -> Option<Self> {
        self.neighbour(offsets().insts.next)
    }

    /// The previous instruction of the block.
    #[inline(always)]
    #[track_caller]
    pub fn previous(self) -> Option<Self> {
        self.neighbour(offsets().insts.previous)
    }

    /// Has the processor fetch the memory at these distances from the instruction. A walk waits on
    /// memory, and an instruction's neighbours are mostly at the addresses around it.
    #[inline(always)]
    pub(crate) fn prefetch<const N: usize>(self, _distances: [isize; N]) -> Self {
        #[cfg(target_arch = "x86_64")]
        for distance in _distances {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            // SAFETY: a prefetch accepts any address.
            unsafe {
                _mm_prefetch::<_MM_HINT_T0>(self.raw().wrapping_byte_offset(distance).cast())
            };
        }
        self
    }

    /// As `next`, for a walk.
    #[inline(always)]
    pub(super) fn step(self) -> Option<Self> {
        self.prefetch([768, 832]).next()
    }

    /// The operands, in LLVM's order: a call's callee comes last.
    #[inline(always)]
    #[track_caller]
    pub fn operands(self) -> impl Iterator<Item = Value<'ir>> + use<'ir> {
        let (count, size, value) =
            (self.operand_count(), offsets().use_size as usize, offsets().use_value);
        // An edit may move or shorten a hung-off list, so each step looks at that afresh.
        let is_fixed = self.bits(offsets().has_hung_off_operands) == 0;
        let first = self.raw().wrapping_byte_sub(count as usize * size);
        // SAFETY: it is an instruction, and operands that are not hung off last as long as it does.
        (0..count).map_while(move |index| unsafe {
            match is_fixed {
                true => Value::from_nullable(field(first.byte_add(index as usize * size), value)),
                false => self.operand_at(index),
            }
        })
    }

    /// Whether it has any metadata but a location.
    #[inline(always)]
    pub(crate) fn has_attachments(self) -> bool {
        self.bits(offsets().has_attachments) != 0
    }

    /// Its `DILocation`.
    #[inline(always)]
    pub(crate) fn location_node(self) -> Option<Metadata<'ir>> {
        // SAFETY: the instruction is allocated, and locations live as long as their context.
        unsafe { Metadata::from_nullable(field(self.raw(), offsets().inst_location)) }
    }
}

impl<'ir> Block<'ir> {
    /// `None` if it was erased.
    #[inline(always)]
    pub(super) fn owner(self) -> Option<Function<'ir>> {
        // SAFETY: the block is allocated, and functions are erased only where no handle exists.
        unsafe { Function::from_nullable(field(self.raw(), offsets().blocks.owner)) }
    }

    #[inline(always)]
    #[track_caller]
    fn linked(self) -> LLVMValueRef {
        self.function();
        self.raw()
    }

    /// The first instruction, unless it is still empty.
    #[inline]
    #[track_caller]
    pub fn first(self) -> Option<Inst<'ir>> {
        let list = &offsets().insts;
        // SAFETY: it is a block.
        unsafe { Inst::from_nullable(list.end(self.linked(), list.next)) }
    }

    /// The last instruction, unless it is still empty.
    #[inline]
    #[track_caller]
    pub fn last(self) -> Option<Inst<'ir>> {
        let list = &offsets().insts;
        // SAFETY: it is a block.
        unsafe { Inst::from_nullable(list.end(self.linked(), list.previous)) }
    }

    /// The block that is laid out after it.
    #[inline]
    #[track_caller]
    pub fn next(self) -> Option<Self> {
        let list = &offsets().blocks;
        // SAFETY: a live block is linked, and so are its neighbours.
        unsafe { Self::from_nullable(list.neighbour(self.linked(), list.next)) }
    }
}

impl<'ir> Function<'ir> {
    /// The block that runs first; a declaration has none.
    #[inline]
    pub fn entry(self) -> Option<Block<'ir>> {
        let list = &offsets().blocks;
        // SAFETY: it is a function.
        unsafe { Block::from_nullable(list.end(self.raw(), list.next)) }
    }

    /// Whether it is an intrinsic that this LLVM knows.
    #[inline(always)]
    pub(crate) fn is_intrinsic(self) -> bool {
        // SAFETY: it is a function.
        unsafe { field::<u32, _>(self.raw(), offsets().intrinsic_id) != 0 }
    }
}
