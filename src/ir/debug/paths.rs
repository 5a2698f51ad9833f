//! How a compiler has renamed the files in its debug info.

use std::path::{Path, PathBuf};

use crate::ir::{Metadata, Module};

/// A folder, and the name that debug info has for it, as after `-ffile-prefix-map`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PathMap {
    folder: PathBuf,
    name: PathBuf,
}

impl PathMap {
    /// Renames a path that is inside the folder.
    pub fn apply(&self, path: &str) -> String {
        let inside = Path::new(path).strip_prefix(&self.folder);
        inside.map_or_else(|_| path.into(), |rest| self.name.join(rest).display().to_string())
    }
}

impl Module<'_> {
    /// The renaming that makes the name of its compilation unit from the absolute path of its source file.
    pub fn path_map(self) -> Option<PathMap> {
        let [unit] = self.named_metadata("llvm.dbg.cu")[..] else { return None };
        let first =
            |node: Metadata<'_>| node.operands().next().flatten()?.as_str().map(String::from);
        let (given, named) = (self.source_file(), first(unit.operands().next()??)?);
        let (mut folder, mut name) = (PathBuf::from(given), PathBuf::from(named));
        if !folder.is_absolute() || folder == name || folder.file_name() != name.file_name() {
            return None;
        }
        while folder.file_name().is_some_and(|last| Some(last) == name.file_name()) {
            _ = (folder.pop(), name.pop());
        }
        Some(PathMap { folder, name })
    }
}
