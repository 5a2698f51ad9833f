//! Lists of what a pass should leave alone, in the format of the sanitizers.

use std::{path::Path, ptr::NonNull};

use crate::{
    Error, Result,
    ffi::{self, *},
    ir::Symbol,
};

/// A sanitizer's ignore list: LLVM's `SpecialCaseList`.
pub struct IgnoreList(NonNull<PwIgnoreList>);

impl IgnoreList {
    /// Parses lines such as `fun:parse_*`, `src:*/vendor/*` and `[section]`.
    pub fn parse(text: impl AsRef<[u8]>) -> Result<Self> {
        let mut raw: *mut PwIgnoreList = std::ptr::null_mut();
        // SAFETY: the shim copies the text.
        let problem = ffi::text(|out| raw = unsafe { pw_ignore_list_new(PwStr::new(&text), out) });
        NonNull::new(raw).map(Self).ok_or_else(|| Error::Parse(format!("ignore list: {problem}")))
    }

    /// Reads and parses a file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let blame = |why: String| Error::Parse(format!("{}: {why}", path.as_ref().display()));
        let text = std::fs::read(&path).map_err(|why| blame(why.to_string()))?;
        Self::parse(text).map_err(|why| blame(why.to_string()))
    }

    /// Whether a line `prefix:PATTERN=category` that applies to `section` matches `name`. A line
    /// without `=` has the empty category.
    pub fn has(&self, section: &str, prefix: &str, name: impl AsRef<[u8]>, category: &str) -> bool {
        let [section, prefix, category] = [section, prefix, category].map(PwStr::new);
        // SAFETY: the list is ours, and the strings outlive the call.
        unsafe { pw_ignore_list_has(self.0.as_ptr(), section, prefix, PwStr::new(&name), category) }
    }

    /// Whether `fun:` or `global:` names the symbol, or `src:` names the file that its module was
    /// compiled from or, with debug info, the file that defines it.
    pub fn covers<'ir>(&self, section: &str, symbol: impl Into<Symbol<'ir>>) -> bool {
        let symbol = symbol.into();
        let prefix = if symbol.value_type().return_type().is_some() { "fun" } else { "global" };
        self.has(section, prefix, symbol.name_bytes(), "")
            || self.has(section, "src", symbol.module().source_file(), "")
            || symbol.location().is_some_and(|place| self.has(section, "src", place.file, ""))
    }
}

impl Drop for IgnoreList {
    fn drop(&mut self) {
        // SAFETY: the list is ours.
        unsafe { pw_ignore_list_free(self.0.as_ptr()) }
    }
}
