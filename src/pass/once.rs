//! Keeps a pass from instrumenting a module again when LTO brings its point a second time.
//!
//! A pass leaves a note on the module when it is compiled. Linking joins the notes, and a ThinLTO import
//! brings those of the other module along with its code.

use std::{cell::Cell, io::Write};

use crate::{
    LtoPhase::{self, *},
    ffi::*,
    ir::*,
    stage::Stage,
};

/// Each note has the pass, the point, the source file, and whether the pass has changed the code.
const NOTES: &str = "passwright.ran";

/// What one pass at one point knows of its other runs.
pub(super) struct Once {
    point: PwPoint,
    /// In a repeat, whether to skip. Otherwise, what has been noted.
    known: Cell<Option<bool>>,
}

impl Once {
    /// `None` where the pass runs each time anyway.
    pub fn at(stage: Stage) -> Option<Self> {
        let point = match stage.point {
            PW_POINT_START | PW_POINT_LTO_EARLY | PW_POINT_PEEPHOLE => return None,
            // That is what a full link has in its place.
            PW_POINT_LTO_LAST => PW_POINT_OPTIMIZER_LAST,
            other => other,
        };
        stage.exists().then(|| Self { point, known: Cell::new(None) })
    }

    fn key<'ir>(&self, types: Types<'ir>, pass: &str) -> [Option<Metadata<'ir>>; 2] {
        [Some(types.metadata_string(pass)), Some(types.metadata_i64(self.point.into()))]
    }

    /// Whether the pass has had this module when it was compiled, and has changed any code that it now holds.
    pub fn is_done(&self, module: Module<'_>, pass: &str, phase: Option<LtoPhase>) -> bool {
        let is_done = self.known.get().unwrap_or_else(|| {
            let (key, file) = (self.key(module.types(), pass), module.source_file());
            let (mut has_run, mut changed) = (phase == Some(FullPostLink), None);
            for note in module.named_metadata(NOTES) {
                if let [pass, point, Some(source), Some(has_changed)] = Vec::from_iter(note.operands())[..]
                    && [pass, point] == key
                {
                    has_run |= source.as_str() == Some(&file);
                    changed = changed.or(source.as_str().filter(|_| has_changed.as_constant().is_some_and(|it| !it.is_zero())));
                }
            }
            if let Some(other) = changed.filter(|_| !has_run) {
                let line = format!(
                    "warning: pass `{pass}` first meets `{file}` in the link, but has changed `{other}` when \
                     compiling, so it may change code that was imported from there twice\n"
                );
                _ = std::io::stderr().write_all(line.as_bytes());
            }
            has_run && changed.is_some()
        });
        self.known.set(Some(is_done));
        is_done
    }

    /// A pass that changes nothing leaves no trace without LTO.
    pub fn note(
        &self,
        module: Module<'_>,
        pass: &str,
        has_changed: bool,
        phase: impl FnOnce() -> Option<LtoPhase>,
    ) {
        if self.known.get() >= Some(has_changed) {
            return;
        }
        self.known.set(Some(has_changed));
        if has_changed || phase() != Some(NoLto) {
            let (types, mut notes) = (module.types(), module.named_metadata(NOTES));
            let rest = [
                types.metadata_string(module.source_file()),
                types.metadata_constant(types.const_bool(has_changed)),
            ];
            notes.push(types.metadata_tuple(&[self.key(types, pass), rest.map(Some)].concat()));
            module.write_named_metadata(NOTES, &notes);
        }
    }
}
