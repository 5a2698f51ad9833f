//! The nodes of MemorySSA.

use std::{fmt, marker::PhantomData, ptr::NonNull};

use crate::{
    analysis::llvm::handle::Borrow,
    ffi::{self, *},
    ir::{Block, Inst},
};

/// A node of MemorySSA. It prints as in LLVM's listing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access<'a, 'ir> {
    /// A read.
    Use(MemoryUse<'a, 'ir>),
    /// A possible write.
    Def(MemoryDef<'a, 'ir>),
    /// A join.
    Phi(MemoryPhi<'a, 'ir>),
}

/// A state of memory: what an access follows, and what a walker answers.
///
/// As an answer it means "may": a walker that runs out of budget stops where it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Clobber<'a, 'ir> {
    /// Memory as it was when the function was entered: LLVM's `liveOnEntry`.
    Entry,
    /// Memory after an instruction.
    Def(MemoryDef<'a, 'ir>),
    /// Memory at the top of a block where states join.
    Phi(MemoryPhi<'a, 'ir>),
}

macro_rules! nodes {
    ($($(#[$doc:meta])* $name:ident $variant:ident)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name<'a, 'ir>(NonNull<PwAccess>, Borrow<'a, 'ir>);

        impl<'ir> $name<'_, 'ir> {
            /// The block that holds it.
            pub fn block(self) -> Block<'ir> {
                // SAFETY: a current access has a live block.
                unsafe { Block::from_block(pw_access_block(self.0.as_ptr())) }
            }
        }

        impl<'a, 'ir> From<$name<'a, 'ir>> for Access<'a, 'ir> {
            fn from(node: $name<'a, 'ir>) -> Self {
                Self::$variant(node)
            }
        }

        impl fmt::Display for $name<'_, '_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                Access::from(*self).fmt(f)
            }
        }

        impl fmt::Debug for $name<'_, '_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    )*};
}

nodes! {
    /// An instruction that only reads memory.
    MemoryUse Use
    /// An instruction that may write memory, or that orders accesses to it.
    MemoryDef Def
    /// Where the states of a block's predecessors join.
    MemoryPhi Phi
}

macro_rules! on_instructions {
    ($($name:ident)*) => {$(
        impl<'a, 'ir> $name<'a, 'ir> {
            /// The instruction.
            #[inline]
            pub fn inst(self) -> Inst<'ir> {
                // SAFETY: a current use or def, other than the entry, has a live instruction.
                unsafe { Inst::from_raw(pw_access_inst(self.0.as_ptr())) }
            }

            /// The state before it. For a use, LLVM's walker replaces this with the clobber.
            #[inline]
            pub fn defining(self) -> Clobber<'a, 'ir> {
                // SAFETY: a current use or def has a current defining access.
                unsafe { Clobber::from_known(pw_access_defining(self.0.as_ptr())) }
            }

            /// Whether LLVM's walker has its answer stored.
            pub fn is_optimized(self) -> bool {
                // SAFETY: it is a current use or def.
                unsafe { pw_access_is_optimized(self.0.as_ptr()) }
            }
        }
    )*};
}

on_instructions!(MemoryUse MemoryDef);

macro_rules! states {
    ($($name:ident $variant:ident)*) => {$(
        impl $name<'_, '_> {
            /// Its number in LLVM's listing.
            pub fn id(self) -> u32 {
                // SAFETY: it is a current def or phi.
                unsafe { pw_access_id(self.0.as_ptr()) }
            }
        }

        impl<'a, 'ir> From<$name<'a, 'ir>> for Clobber<'a, 'ir> {
            fn from(node: $name<'a, 'ir>) -> Self {
                Self::$variant(node)
            }
        }
    )*};
}

states!(MemoryDef Def MemoryPhi Phi);

impl<'a, 'ir> MemoryPhi<'a, 'ir> {
    /// Each state, with the block that it comes from.
    pub fn incoming(self) -> Vec<(Clobber<'a, 'ir>, Block<'ir>)> {
        // SAFETY: the phi is current, and the shim pushes a block and an access in turn.
        unsafe {
            let flat: Vec<*mut PwAccess> =
                ffi::list(|out| pw_access_incoming(self.0.as_ptr(), out));
            let state = |raw| Clobber::from_known(pw_access_know(raw));
            flat.chunks(2).map(|pair| (state(pair[1]), Block::from_block(pair[0].cast()))).collect()
        }
    }
}

impl<'a, 'ir> Access<'a, 'ir> {
    /// # Safety
    /// The access must be null or stay current for `'a`.
    #[inline]
    pub(super) unsafe fn from_known(known: PwKnownAccess) -> Option<Self> {
        let raw = NonNull::new(known.access)?;
        match known.kind {
            PW_ACCESS_USE => Some(Self::Use(MemoryUse(raw, PhantomData))),
            PW_ACCESS_DEF => Some(Self::Def(MemoryDef(raw, PhantomData))),
            PW_ACCESS_PHI => Some(Self::Phi(MemoryPhi(raw, PhantomData))),
            _ => None,
        }
    }

    /// # Safety
    /// Each access must stay current for `'a`.
    pub(super) unsafe fn from_list(list: Vec<*mut PwAccess>) -> Vec<Self> {
        // SAFETY: the caller promises this.
        list.into_iter()
            .filter_map(|raw| unsafe { Self::from_known(pw_access_know(raw)) })
            .collect()
    }

    #[inline]
    pub(super) fn raw(self) -> *mut PwAccess {
        let (Self::Use(MemoryUse(raw, _))
        | Self::Def(MemoryDef(raw, _))
        | Self::Phi(MemoryPhi(raw, _))) = self;
        raw.as_ptr()
    }

    /// The instruction of a use or def.
    pub fn inst(self) -> Option<Inst<'ir>> {
        match self {
            Self::Use(node) => Some(node.inst()),
            Self::Def(node) => Some(node.inst()),
            Self::Phi(_) => None,
        }
    }

    /// The block that holds it.
    pub fn block(self) -> Block<'ir> {
        // SAFETY: a current access has a live block.
        unsafe { Block::from_block(pw_access_block(self.raw())) }
    }

    /// The state that a use or def follows. A phi gives itself.
    pub fn defining(self) -> Clobber<'a, 'ir> {
        match self {
            Self::Use(node) => node.defining(),
            Self::Def(node) => node.defining(),
            Self::Phi(phi) => Clobber::Phi(phi),
        }
    }
}

impl<'a, 'ir> Clobber<'a, 'ir> {
    /// # Safety
    /// It must be the entry, or a def or phi that stays current for `'a`.
    #[inline]
    pub(super) unsafe fn from_known(known: PwKnownAccess) -> Self {
        // SAFETY: the caller promises this.
        match unsafe { Access::from_known(known) } {
            Some(Access::Def(def)) => Self::Def(def),
            Some(Access::Phi(phi)) => Self::Phi(phi),
            _ => Self::Entry,
        }
    }

    /// The def or phi.
    #[inline]
    pub fn access(self) -> Option<Access<'a, 'ir>> {
        match self {
            Self::Entry => None,
            Self::Def(def) => Some(def.into()),
            Self::Phi(phi) => Some(phi.into()),
        }
    }

    /// The instruction of a def.
    pub fn inst(self) -> Option<Inst<'ir>> {
        self.access()?.inst()
    }
}

impl fmt::Display for Access<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the access is current.
        f.pad(&ffi::text(|out| unsafe { pw_access_print(self.raw(), out) }))
    }
}

impl fmt::Display for Clobber<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.access() {
            Some(access) => access.fmt(f),
            None => f.pad("liveOnEntry"),
        }
    }
}
