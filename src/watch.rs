//! Shows the functions of a module after each pass of a pipeline.

use crate::{Plugin, Result, ir::*, session::Session};

impl Plugin {
    /// Reads LLVM's text or bitcode and runs a pipeline on it, as `opt` does, to find out which pass
    /// does what. `look` gets each function as it is at the start, with `None`, and then each that
    /// a pass may have changed, with the name of that pass's class.
    ///
    /// The pipeline has cost models only for the targets that are [initialized](crate::initialize_targets).
    pub fn watch(
        self,
        input: impl AsRef<[u8]>,
        pipeline: &str,
        mut look: impl FnMut(Option<&str>, Function<'_>) + 'static,
    ) -> Result<()> {
        let session = Session::open(self, input.as_ref(), true)?;
        // SAFETY: the session is alive, and the handles end with this statement.
        unsafe { Module::from_raw(session.module()) }
            .definitions()
            .into_iter()
            .for_each(|function| look(None, function));
        session.host.watcher.replace(Some(Box::new(look)));
        // SAFETY: the module has been verified, and no handle exists.
        let outcome = unsafe { session.run(pipeline) };
        session.host.watcher.take();
        outcome.map(drop)
    }
}
