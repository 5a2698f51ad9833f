//! Runs passes inside `cargo test`, on real LLVM.
//!
//! ```
//! # passwright::link_llvm!();
//! # use passwright::testing::TestModule;
//! # const PLUGIN: passwright::Plugin = passwright_stock::PLUGIN;
//! let mut module = TestModule::parse(PLUGIN, "define i32 @f(ptr %p) { %v = load i32, ptr %p  ret i32 %v }")?;
//! module.run("pw-origin")?;
//! assert!(module.to_string().contains("!pw.origin"));
//! # Ok::<(), passwright::Error>(())
//! ```
//!
//! A crate that uses [`plugin!`](crate::plugin!) can do this in its unit tests as it is. Any other
//! test needs [`link_llvm!`](crate::link_llvm!) once.

use std::fmt;

use crate::{ModuleView, Plugin, Result, ffi::*, session::Session};

/// A module with a pass builder and analysis managers of its own. It prints as LLVM's text.
///
/// Analysis results stay cached from one [`run`](Self::run) to the next. After a pass has failed,
/// the module can only be printed.
pub struct TestModule {
    session: Session,
}

impl TestModule {
    /// Parses and verifies LLVM's text or bitcode, and loads the plugin.
    pub fn parse(plugin: Plugin, input: impl AsRef<[u8]>) -> Result<Self> {
        // SAFETY: it has no preconditions.
        unsafe { pw_initialize_native_target() };
        Ok(Self { session: Session::open(plugin, input.as_ref(), true)? })
    }

    /// Runs a pipeline, written as for `opt -passes=`, and says whether it changed anything.
    pub fn run(&mut self, pipeline: &str) -> Result<bool> {
        self.session.run(pipeline)
    }

    /// Looks at the module, its facts and its analyses.
    pub fn read<R>(
        &mut self,
        read: impl FnOnce(&ModuleView<'_>) -> anyhow::Result<R>,
    ) -> anyhow::Result<R> {
        self.session.work("test", |m| m.read(read))
    }

    /// The remarks and warnings since the last call, of every pass, one on each line.
    pub fn take_remarks(&mut self) -> String {
        self.session.diagnostics(false)
    }

    /// The module as bitcode.
    pub fn bitcode(&self) -> Result<Vec<u8>> {
        self.session.bitcode()
    }
}

impl fmt::Display for TestModule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.session.text())
    }
}
