//! Compilation units.

use super::{DebugType, DebugUnit, linked, string};
use crate::{
    ffi::{self, *},
    ir::{Metadata, Module},
};

impl<'ir> DebugUnit<'ir> {
    /// The main file, as the compiler was given it.
    pub fn file(self) -> String {
        string(self.0, |node| node.file)
    }

    /// What a relative [`file`](Self::file) is relative to.
    pub fn directory(self) -> String {
        string(self.0, |node| node.directory)
    }

    /// The compiler's name and version.
    pub fn producer(self) -> String {
        string(self.0, |node| node.producer)
    }

    /// The command line, if the compiler was told to record it; else empty.
    pub fn flags(self) -> String {
        string(self.0, |node| node.flags)
    }

    /// The enumerations and other types that it lists itself, such as those of casts.
    pub fn retained_types(self) -> Vec<DebugType<'ir>> {
        let lists = [linked(self.0, |node| node.elements), linked(self.0, |node| node.retained)];
        let nodes = lists.into_iter().flatten().flat_map(Metadata::operands).flatten();
        nodes.filter_map(Metadata::as_debug_type).collect()
    }

    /// The node itself.
    pub fn as_metadata(self) -> Metadata<'ir> {
        self.0
    }
}

impl<'ir> Module<'ir> {
    /// Its compilation units, of which a linked module has several.
    pub fn debug_units(self) -> Vec<DebugUnit<'ir>> {
        // SAFETY: the shim pushes units of this context.
        let units = ffi::list(|out| unsafe { pw_debug_units(self.raw(), out) });
        // SAFETY: as above.
        units.into_iter().map(|raw| DebugUnit(unsafe { Metadata::from_raw(raw) })).collect()
    }

    /// Every type that its debug info mentions, as LLVM's `DebugInfoFinder` lists them.
    pub fn debug_types(self) -> Vec<DebugType<'ir>> {
        // SAFETY: the shim pushes types of this context.
        let types = ffi::list(|out| unsafe { pw_debug_types(self.raw(), out) });
        // SAFETY: as above.
        let types = types.into_iter().map(|raw| DebugType(unsafe { Metadata::from_raw(raw) }));
        types.filter(|ty| !ty.is_member()).collect()
    }
}
