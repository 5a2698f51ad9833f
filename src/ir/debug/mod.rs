//! Debug info: the source's variables, types and scopes.

mod paths;
mod types;
mod units;

pub use paths::PathMap;

use std::{iter::successors, ops::Range};

use inkwell::llvm_sys::debuginfo::{
    LLVMDILocationGetColumn, LLVMDILocationGetInlinedAt, LLVMDILocationGetLine,
    LLVMDILocationGetScope, LLVMGetSubprogram,
};

use super::{Function, Inst, Location, Metadata, Value};
use crate::ffi::{self, *};

/// LLVM's verifier accepts a chain of types or scopes that is a cycle, so each walk has this limit.
const LONGEST_CHAIN: usize = 1 << 16;

/// `node` must be a `DINode`. The strings live as long as its context.
fn read(node: Metadata<'_>) -> PwDebugNode {
    // SAFETY: the handles of this file wrap only such nodes.
    unsafe { pw_debug_node(node.raw()) }
}

fn linked<'ir>(
    node: Metadata<'ir>,
    field: impl FnOnce(PwDebugNode) -> LLVMMetadataRef,
) -> Option<Metadata<'ir>> {
    // SAFETY: a node's operands live as long as it does.
    unsafe { Metadata::from_nullable(field(read(node))) }
}

fn string(node: Metadata<'_>, field: impl FnOnce(PwDebugNode) -> PwStr) -> String {
    // SAFETY: the string lives as long as the node's context.
    unsafe { field(read(node)).to_text() }
}

fn place(node: Metadata<'_>, line: u32, column: u32) -> Location {
    let (file, directory) = (string(node, |n| n.file), string(node, |n| n.directory));
    Location { file, directory, line, column }
}

macro_rules! nodes {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name<'ir>(Metadata<'ir>);

        impl<'ir> $name<'ir> {
            /// Its name in the source, which is empty if it has none.
            pub fn name(self) -> String {
                string(self.0, |node| node.name)
            }

            /// The line that declares it.
            pub fn location(self) -> Option<Location> {
                Some(place(self.0, read(self.0).line, 0)).filter(|place| place.line > 0)
            }

            /// The scope that holds it.
            pub fn scope(self) -> Option<DebugScope<'ir>> {
                linked(self.0, |node| node.scope).map(DebugScope)
            }

            /// The node itself.
            pub fn as_metadata(self) -> Metadata<'ir> {
                self.0
            }
        }
    )*};
}

nodes! {
    /// A local variable, parameter or global variable of the source: LLVM's `DIVariable`.
    DebugVariable
    /// A type of the source: LLVM's `DIType`.
    DebugType
    /// A field or base class of a struct, class or union.
    DebugMember
    /// A function, block, namespace, type or file of the source: LLVM's `DIScope`.
    DebugScope
}

/// One source file as it was compiled: LLVM's `DICompileUnit`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DebugUnit<'ir>(Metadata<'ir>);

impl<'ir> DebugVariable<'ir> {
    /// Its type.
    pub fn ty(self) -> Option<DebugType<'ir>> {
        linked(self.0, |node| node.type_).map(DebugType)
    }

    /// Its number among its function's parameters, from 0, if it is one.
    pub fn parameter_index(self) -> Option<u32> {
        read(self.0).argument.checked_sub(1)
    }
}

macro_rules! tags {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $text:literal $tags:pat,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = $text] $variant,)*
        }

        impl $name {
            fn of(node: Metadata<'_>) -> Self {
                match read(node).tag {
                    $($tags => Self::$variant,)*
                }
            }
        }
    };
}

// The numbers are DWARF's tags.
tags! {
    /// What a [`DebugType`] is.
    DebugTypeKind {
        Basic "A number, character or Boolean." 0x24,
        Pointer "A pointer." 0x0f,
        Reference "An lvalue or rvalue reference." 0x10 | 0x42,
        Array "An array or vector." 0x01,
        Struct "A struct or class." 0x13 | 0x02,
        Union "A union." 0x17,
        Enum "An enumeration." 0x04,
        Function "The type of a function." 0x15,
        Typedef "Another name for its base." 0x16,
        Const "Its base, with `const`." 0x26,
        Volatile "Its base, with `volatile`." 0x35,
        Restrict "Its base, with `restrict`." 0x37,
        Atomic "Its base, with `_Atomic`." 0x47,
        Other "Any other type." _,
    }
}

/// What the bits of a basic type mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants are named as DWARF's encodings")]
pub enum DebugEncoding {
    Boolean,
    ComplexFloat,
    Float,
    Signed,
    SignedChar,
    Unsigned,
    UnsignedChar,
    Utf,
    Other,
}

tags! {
    /// What a [`DebugScope`] is.
    DebugScopeKind {
        Function "A function." 0x2e,
        Block "A block in a function." 0x0b,
        Namespace "A namespace or module." 0x39 | 0x1e,
        File "A file or compilation unit." 0x29 | 0x11,
        Type "A struct, class, union or enumeration." 0x13 | 0x02 | 0x17 | 0x04,
        Other "Any other scope." _,
    }
}

impl<'ir> DebugScope<'ir> {
    /// What kind of scope it is.
    pub fn kind(self) -> DebugScopeKind {
        DebugScopeKind::of(self.0)
    }

    /// The innermost function that it is, or is in.
    pub fn function(self) -> Option<Self> {
        let mut chain = successors(Some(self), |scope| scope.scope()).take(LONGEST_CHAIN);
        chain.find(|scope| scope.kind() == DebugScopeKind::Function)
    }

    /// The name of a function's symbol, where that differs from its name in the source.
    pub fn linkage_name(self) -> Option<String> {
        Some(string(self.0, |node| node.linkage_name)).filter(|name| !name.is_empty())
    }

    /// The line at which a function's body starts.
    pub fn scope_line(self) -> Option<u32> {
        Some(read(self.0).scope_line).filter(|&line| line > 0)
    }

    /// The unit that defines the function that it is, or is in.
    pub fn unit(self) -> Option<DebugUnit<'ir>> {
        linked(self.function()?.0, |node| node.unit).map(DebugUnit)
    }

    /// The type of a function, or the type that this scope is.
    pub fn ty(self) -> Option<DebugType<'ir>> {
        match self.kind() {
            DebugScopeKind::Function => linked(self.0, |node| node.type_).map(DebugType),
            DebugScopeKind::Type => Some(DebugType(self.0)),
            _ => None,
        }
    }
}

/// One step of the chain of inlined calls that led to an instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame<'ir> {
    /// The position of the instruction, or of the call that was inlined.
    pub location: Location,
    /// The innermost scope at that position.
    pub scope: DebugScope<'ir>,
}

impl<'ir> Inst<'ir> {
    /// Its own position, and then that of each call through which it was inlined.
    #[track_caller]
    pub fn frames(self) -> Vec<Frame<'ir>> {
        self.live();
        // SAFETY: the instruction is live, each link is a location or null, and each has a scope.
        unsafe {
            let own = self.location_node();
            let caller =
                |at: &Metadata<'ir>| Metadata::from_nullable(LLVMDILocationGetInlinedAt(at.raw()));
            let frame = |at: LLVMMetadataRef| {
                let scope = Metadata::from_raw(LLVMDILocationGetScope(at));
                let location = place(scope, LLVMDILocationGetLine(at), LLVMDILocationGetColumn(at));
                Frame { location, scope: DebugScope(scope) }
            };
            successors(own, caller).take(LONGEST_CHAIN).map(|at| frame(at.raw())).collect()
        }
    }
}

impl<'ir> Function<'ir> {
    /// The function of the source: LLVM's `DISubprogram`.
    pub fn debug_scope(self) -> Option<DebugScope<'ir>> {
        // SAFETY: it is a function.
        unsafe { Metadata::from_nullable(LLVMGetSubprogram(self.raw())) }.map(DebugScope)
    }
}

impl<'ir> Value<'ir> {
    /// The variables that are stored, whole, at this address.
    #[track_caller]
    pub fn variables_at(self) -> Vec<DebugVariable<'ir>> {
        self.whole_variables(true)
    }

    /// The variables that have this instruction or argument as their whole value at some point.
    #[track_caller]
    pub fn variables_holding(self) -> Vec<DebugVariable<'ir>> {
        self.whole_variables(false)
    }

    /// The variables that have this instruction or argument as a part of their value at some point, each
    /// with the bits of that part.
    #[track_caller]
    pub fn variable_parts(self) -> Vec<(DebugVariable<'ir>, Range<u64>)> {
        let parts = self.variables().filter(|described| !described.1);
        parts.filter_map(|(variable, _, bits)| Some((variable, bits?))).collect()
    }

    #[track_caller]
    fn whole_variables(self, at_address: bool) -> Vec<DebugVariable<'ir>> {
        let whole = self.variables().filter(|it| it.1 == at_address && it.2.is_none());
        whole.map(|described| described.0).collect()
    }

    /// Each with whether this is its address, and the bits if it describes only a part.
    #[track_caller]
    fn variables(self) -> impl Iterator<Item = (DebugVariable<'ir>, bool, Option<Range<u64>>)> {
        let (raw, mut seen) = (self.live(), rustc_hash::FxHashSet::default());
        // SAFETY: the value is live.
        let flat: Vec<LLVMMetadataRef> = ffi::list(|out| unsafe { pw_debug_variables(raw, out) });
        let rows: Vec<[LLVMMetadataRef; 4]> = flat.as_chunks().0.to_vec();
        rows.into_iter().filter(move |row| seen.insert(*row)).filter_map(
            |[variable, is_address, start, size]| {
                let (start, size) = (start.addr() as u64, size.addr() as u64);
                // SAFETY: each row starts with a variable.
                let variable = DebugVariable(unsafe { Metadata::from_nullable(variable) }?);
                Some((
                    variable,
                    !is_address.is_null(),
                    (size > 0).then(|| start..start.saturating_add(size)),
                ))
            },
        )
    }
}
