//! Where pointers come from, and where addresses go.

use passwright::ir::*;
use rustc_hash::FxHashSet;

use crate::copy::{Id, InspectValue, Library, is_in_c_library, tag};

/// Where a pointer may come from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Root {
    Global(Id),
    /// An `alloca` or a call of an allocator, by its tag.
    Allocation(usize),
    Argument(usize),
    /// The pointer comes from memory, an integer or a call, and so can lead only to arrays that
    /// have escaped.
    Unknown,
}

impl Root {
    pub fn of(value: Value<'_>) -> Self {
        match value.kind() {
            ValueKind::Global(global) => Self::Global(global.into()),
            ValueKind::Argument(argument) => Self::Argument(argument.index() as usize),
            ValueKind::Inst(inst) if allocates(inst) => {
                tag(inst).map_or(Self::Unknown, Self::Allocation)
            }
            _ => Self::Unknown,
        }
    }
}

pub fn allocates(inst: Inst<'_>) -> bool {
    inst.is(Opcode::Alloca) || Library::of_call(*inst) == Some(Library::Allocates)
}

/// The pointers into whose objects `value` points, if it only offsets or chooses among them.
pub fn sources(value: Value<'_>) -> Option<Vec<Value<'_>>> {
    match value.operator().filter(|_| value.ty().is_pointer())? {
        Opcode::GetElementPtr | Opcode::BitCast | Opcode::AddrSpaceCast | Opcode::Freeze => {
            Some(vec![value.input(0)])
        }
        Opcode::Select => Some(vec![value.input(1), value.input(2)]),
        Opcode::Phi => Some(value.inputs()),
        _ => None,
    }
}

/// Whether `value` is one of the C library's variables, such as `stderr` or `optind`.
pub fn is_library_variable(value: Value<'_>) -> bool {
    value.as_global().is_some_and(|it| it.is_declaration() && is_in_c_library(&it.name()))
}

/// Whether `value` is loaded from one of the C library's variables.
pub fn is_library_pointer(value: Value<'_>) -> bool {
    value.accessed().is_some_and(is_library_variable)
}

/// The pointers that `value` offsets or chooses among, and that do neither themselves.
pub fn bases(value: Value<'_>) -> Vec<Value<'_>> {
    let mut pending = Vec::from_iter(value.ty().is_pointer().then_some(value));
    let (mut seen, mut bases) = (FxHashSet::default(), Vec::new());
    while let Some(pointer) = pending.pop() {
        if seen.insert(pointer) {
            match sources(pointer) {
                Some(sources) => pending.extend(sources),
                None => bases.push(pointer),
            }
        }
    }
    bases
}

/// Whether the address of a global is in some constant other than a pointer into it.
pub fn is_held_by_constant(global: Value<'_>) -> bool {
    fn is_used(user: Value<'_>) -> bool {
        match user.as_symbol().map(|symbol| symbol.name()) {
            Some(name) => !name.starts_with("llvm.") || name.ends_with("tors"),
            None => user.as_inst().is_some() || user.users().into_iter().any(is_used),
        }
    }
    let holds = |user: Value<'_>| match sources(user) {
        Some(_) => is_held_by_constant(user),
        None => is_used(user),
    };
    global.users().into_iter().filter(|user| user.as_inst().is_none()).any(holds)
}

pub fn has_address_taken<'ir>(function: Function<'ir>) -> bool {
    let only_calls = |call: Call<'ir>| {
        let callee =
            if function.is_declaration() { call.called_function() } else { call.direct_callee() };
        callee == Some(function) && !call.arguments().contains(&function.into())
    };
    // The libraries call a program's own `malloc` or `operator new` in place of theirs.
    let is_allocator = !function.is_declaration()
        && function.linkage() != Linkage::Internal
        && matches!(Library::of(function), Library::Allocates | Library::Inert);
    let takes_address =
        |user: Value<'ir>| user.operator().is_some() && !user.call().is_some_and(only_calls);
    is_allocator
        || is_held_by_constant(function.into())
        || function.users().into_iter().any(takes_address)
}
