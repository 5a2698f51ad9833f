//! Keeps a pass from instrumenting a module again when LTO brings its point a second time.

use crate::{ffi::*, ir::*, stage::Stage};

/// The named metadata that lists the passes that have changed the code, each with its point.
const CHANGED_BY: &str = "passwright.changed-by";

fn entry<'ir>(module: Module<'ir>, pass: &str, stage: Stage) -> Metadata<'ir> {
    let types = module.types();
    let point = types.metadata_constant(types.i32().const_int(stage.point));
    types.metadata_tuple(&[Some(types.metadata_string(pass)), Some(point)])
}

/// Linking joins the lists, and a ThinLTO import brings the list along with the code.
pub(super) fn has_changed(module: Module<'_>, pass: &str, stage: Stage) -> bool {
    module.named_metadata(CHANGED_BY).contains(&entry(module, pass, stage))
}

pub(super) fn note_change(module: Module<'_>, pass: &str, stage: Stage) {
    let (mut entries, entry) = (module.named_metadata(CHANGED_BY), entry(module, pass, stage));
    if !entries.contains(&entry) {
        entries.push(entry);
        let (name, list) = (PwStr::new(CHANGED_BY), entries.as_ptr().cast());
        // SAFETY: `Metadata` is transparent, and each is a node of this module's context.
        unsafe { pw_set_named_metadata(module.raw(), name, list, entries.len()) };
    }
}
