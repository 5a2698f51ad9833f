//! The way back from a draft to the user's instructions.

use std::{fmt, path::PathBuf};

use serde::Serialize;

use crate::ir::{Inst, Module, WeakValue};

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

/// The user's instruction and its position, for each tag of a draft.
pub(super) struct Origins<'ir>(Vec<Option<(Inst<'ir>, usize)>>);

impl<'ir> Origins<'ir> {
    /// Leaves out debug intrinsics, which bitcode may turn into records.
    pub fn of(module: Module<'ir>) -> Self {
        let insts = module.definitions().into_iter().flat_map(|function| function.insts().zip(0..));
        let is_code =
            |(inst, _): &(Inst<'_>, _)| !super::draft::Val(inst.raw()).is_debug_intrinsic();
        Self(insts.filter(is_code).map(Some).collect())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// A new tag with the same origin.
    pub fn repeat(&mut self, tag: Option<usize>) -> usize {
        self.0.push(tag.and_then(|tag| self.0[tag]));
        self.0.len() - 1
    }

    pub fn site(&self, tag: usize) -> Option<Site> {
        let (inst, position) = self.0[tag]?;
        let location = inst.location().filter(|location| location.line > 0);
        Some(Site {
            function: inst.function().name(),
            inst: position,
            file: location.as_ref().map(|it| PathBuf::from(&it.directory).join(&it.file)),
            line: location.map(|it| it.line),
            value: WeakValue::new(inst),
        })
    }
}
