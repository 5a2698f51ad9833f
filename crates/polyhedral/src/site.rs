//! How results name an instruction of the user's module.

use std::{fmt, path::PathBuf};

use passwright::ir::{Inst, Module, WeakValue};
use serde::Serialize;

/// An instruction of the user's module.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Site {
    /// The name of its function.
    pub function: String,
    /// Its position in the function, counted from 0 in the order in which the IR prints.
    pub inst: usize,
    /// The path of its source file, if it has debug info.
    pub file: Option<PathBuf>,
    /// Its source line, if it has debug info.
    pub line: Option<u32>,
    #[serde(skip)]
    value: WeakValue,
}

impl Site {
    pub(crate) fn new(inst: Inst<'_>, position: usize) -> Self {
        let location = inst.location().filter(|location| location.line > 0);
        Self {
            function: inst.function().name(),
            inst: position,
            file: location.as_ref().map(|it| PathBuf::from(&it.directory).join(&it.file)),
            line: location.map(|it| it.line),
            value: WeakValue::new(inst),
        }
    }

    /// The instruction, unless it has been erased since.
    pub fn get<'ir>(&self, module: Module<'ir>) -> Option<Inst<'ir>> {
        self.value.get(module)?.as_inst()
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.file.as_ref().and_then(|file| file.file_name()), self.line) {
            (Some(file), Some(line)) => write!(f, "{}:{line} in {}", file.display(), self.function),
            _ => write!(f, "instruction {} of {}", self.inst, self.function),
        }
    }
}
