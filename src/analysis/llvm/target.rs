//! The target's C library and costs.

use super::handle::Handle;
use crate::{
    ffi::*,
    ir::{Call, Function, Inst, Type, Value},
};

/// Which library functions this function may assume, given the target and `-fno-builtin`.
#[derive(Clone, Copy)]
pub struct TargetLibraryInfo<'a, 'ir>(pub(super) Handle<'a, 'ir>);

/// What instructions cost on the target. Without a target triple, LLVM gives generic figures.
#[derive(Clone, Copy)]
pub struct TargetTransformInfo<'a, 'ir>(pub(super) Handle<'a, 'ir>);

/// What a cost measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum CostKind {
    /// Reciprocal throughput.
    Throughput = PW_COST_THROUGHPUT,
    /// Latency.
    Latency = PW_COST_LATENCY,
    /// Code size.
    Size = PW_COST_SIZE,
    /// A blend of size and latency.
    SizeAndLatency = PW_COST_SIZE_AND_LATENCY,
}

/// A class of registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Registers {
    /// General-purpose registers.
    Scalar,
    /// Vector registers of fixed width.
    Vector,
}

impl<'ir> TargetLibraryInfo<'_, 'ir> {
    /// Whether the library function with this name, such as `strlen`, is available.
    pub fn has(self, name: &str) -> bool {
        // SAFETY: the result is current, and the name outlives the call.
        unsafe { pw_library_has(self.0.raw, PwStr::new(name)) }
    }

    /// The library function that this is, if its name and type match an available one.
    pub fn identify(self, function: Function<'ir>) -> Option<String> {
        self.name_of(function.raw())
    }

    /// The library function that this calls, unless the call is marked `nobuiltin`.
    #[track_caller]
    pub fn identify_call(self, call: Call<'ir>) -> Option<String> {
        self.name_of(self.0.value(call))
    }

    fn name_of(self, value: LLVMValueRef) -> Option<String> {
        // SAFETY: both callers pass a live function or call, and the name is copied at once.
        Some(unsafe { pw_library_function(self.0.raw, value).to_text() })
            .filter(|name| !name.is_empty())
    }

    /// Whether the call allocates memory. LLVM knows `malloc` by attributes that `inferattrs` adds.
    #[track_caller]
    pub fn allocates(self, call: Call<'ir>) -> bool {
        // SAFETY: it is a live call.
        unsafe { pw_library_allocates(self.0.raw, self.0.value(call)) }
    }

    /// The pointer that the call frees. LLVM knows `free` by attributes that `inferattrs` adds.
    #[track_caller]
    pub fn freed_pointer(self, call: Call<'ir>) -> Option<Value<'ir>> {
        // SAFETY: it is a live call, and the result is null or one of its operands.
        unsafe { Value::from_nullable(pw_library_freed(self.0.raw, self.0.value(call))) }
    }
}

impl<'ir> TargetTransformInfo<'_, 'ir> {
    /// The instruction's cost, where a simple `add` is about 1; `None` if the target cannot do it.
    #[track_caller]
    pub fn cost(self, inst: impl Into<Inst<'ir>>, kind: CostKind) -> Option<i64> {
        let mut cost = 0;
        // SAFETY: the result is current, and the instruction is its function's.
        unsafe { pw_target_cost(self.0.raw, self.0.value(inst.into()), kind as u32, &mut cost) }
            .then_some(cost)
    }

    /// The width of the widest such register worth using.
    pub fn register_bits(self, class: Registers) -> u64 {
        // SAFETY: the result is current.
        unsafe { pw_target_register_bits(self.0.raw, class == Registers::Vector) }
    }

    /// How many such registers there are.
    pub fn register_count(self, class: Registers) -> u32 {
        // SAFETY: the result is current.
        unsafe { pw_target_register_count(self.0.raw, class == Registers::Vector) }
    }

    /// The bytes in a cache line, if the target says.
    pub fn cache_line_size(self) -> Option<u32> {
        // SAFETY: the result is current.
        Some(unsafe { pw_target_cache_line(self.0.raw) }).filter(|&bytes| bytes != 0)
    }

    /// Whether the target has registers for an integer, floating-point, pointer or vector type.
    pub fn is_legal(self, ty: Type<'ir>) -> bool {
        // SAFETY: the result is current, and the shim checks the kind of type.
        unsafe { pw_target_type_is_legal(self.0.raw, ty.raw()) }
    }
}
