//! Remarks and warnings.

use std::fmt::Display;

use crate::{
    View,
    ffi::*,
    ir::{Inst, Location},
};

/// The kinds of optimization remark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Remark {
    /// Something was done: `-Rpass=PASS`, `-pass-remarks=PASS`.
    Passed = PW_REMARK_PASSED,
    /// Something could not be done: `-Rpass-missed=PASS`, `-pass-remarks-missed=PASS`.
    Missed = PW_REMARK_MISSED,
    /// Something was found out: `-Rpass-analysis=PASS`, `-pass-remarks-analysis=PASS`.
    Analysis = PW_REMARK_ANALYSIS,
}

impl<'ir> View<'ir> {
    /// Emits a remark at the instruction's source line, under the pass's name. `name` identifies
    /// the remark in `-pass-remarks-output`. `message` is formatted only if someone listens.
    #[track_caller]
    pub fn remark(
        &self,
        kind: Remark,
        at: impl Into<Inst<'ir>>,
        name: &str,
        message: impl Display,
    ) {
        // SAFETY: the context is alive.
        if unsafe { pw_remarks_enabled(self.types().raw(), PwStr::new(self.scope.run.name)) } {
            self.diagnose(kind as u32, at.into(), name, &message.to_string());
        }
    }

    /// Warns at the instruction's source line. In clang, `-Wpass-failed` controls it.
    ///
    /// Unrolling and inlining copy code, so a run gives each message once for a source position.
    #[track_caller]
    pub fn warn(&self, at: impl Into<Inst<'ir>>, message: impl Display) {
        let (at, text) = (at.into(), message.to_string());
        let is_new = at.location().filter(|place| place.line > 0).is_none_or(|place| {
            let Location { directory, file, line, column, .. } = place;
            let whole = format!("{directory}/{file}:{line}:{column}: {text}");
            self.scope.run.warnings.borrow_mut().insert(whole)
        });
        if is_new {
            self.diagnose(PW_REMARK_WARNING, at, "Warning", &text);
        }
    }

    #[track_caller]
    fn diagnose(&self, kind: PwRemark, at: Inst<'ir>, name: &str, text: &str) {
        let (pass, function) = (PwStr::new(self.scope.run.name), at.function());
        // SAFETY: the instruction is live, and the strings outlive the call.
        unsafe {
            let location = at.raw_location();
            pw_remark(kind, pass, PwStr::new(name), function.raw(), location, PwStr::new(text));
        }
    }
}
