//! A plugin's own options on its host's command line.

use std::{
    ffi::c_void,
    fmt::Display,
    str::FromStr,
    sync::atomic::{AtomicPtr, Ordering},
};

use super::entry::has_our_llvm;
use crate::{
    Error, Result,
    ffi::{self, *},
};

/// An option that the host takes as `-mllvm -NAME=VALUE`: LLVM's `cl::opt`. [`option!`](crate::option!)
/// defines one.
#[derive(Debug)]
pub struct HostOption {
    name: &'static str,
    help: &'static str,
    /// It stays null if the name is taken.
    raw: AtomicPtr<c_void>,
}

impl HostOption {
    #[doc(hidden)]
    pub const fn new(name: &'static str, help: &'static str) -> Self {
        let is_plain = matches!(name.as_bytes(), [first, ..] if first.is_ascii_alphanumeric());
        assert!(is_plain, "the name of an option starts with a letter or digit");
        Self { name, help, raw: AtomicPtr::new(std::ptr::null_mut()) }
    }

    /// # Safety
    /// No other thread may use LLVM's options meanwhile.
    #[doc(hidden)]
    pub unsafe fn register(&self) {
        if has_our_llvm() {
            // SAFETY: the host has the LLVM that the shim was compiled for, and the strings are static.
            let raw = unsafe { pw_option_new(PwStr::new(self.name), PwStr::new(self.help)) };
            self.raw.store(raw, Ordering::Release);
        }
    }

    /// The value from each time that it was given. A bare `-NAME` has the value `true`.
    pub fn all<T: FromStr<Err: Display>>(&self) -> Result<Vec<T>> {
        let fail = |why: String| Error::Pipeline(format!("option `-{}`: {why}", self.name));
        let raw = self.raw.load(Ordering::Acquire);
        if raw.is_null() {
            return Err(fail("LLVM or another plugin has an option of that name".into()));
        }
        // SAFETY: the option is never freed, and the host has read its command line before any pass runs.
        let texts = ffi::pieces(|out| unsafe { pw_option_values(raw, out) });
        let parse = |text: &String| {
            let text = if text.is_empty() { "true" } else { text };
            text.parse().map_err(|why| fail(format!("cannot read `{text}`: {why}")))
        };
        texts.iter().map(parse).collect()
    }

    /// The last of [`all`](Self::all).
    pub fn get<T: FromStr<Err: Display>>(&self) -> Result<Option<T>> {
        Ok(self.all()?.pop())
    }
}

/// Defines a static [`HostOption`], and adds it to the host's options when the plugin is loaded.
///
/// ```
/// passwright::option!(RATIO, "cover-ratio", "The percentage of blocks to instrument");
/// # passwright::link_llvm!();
///
/// assert_eq!(RATIO.get::<u32>()?.unwrap_or(100), 100);
/// # Ok::<(), passwright::Error>(())
/// ```
#[macro_export]
macro_rules! option {
    ($visibility:vis $static:ident, $name:literal, $help:literal $(,)?) => {
        #[doc = $help]
        $visibility static $static: $crate::HostOption = $crate::HostOption::new($name, $help);

        const _: () = {
            extern "C" fn register() {
                // SAFETY: a host loads its plugins before it starts any thread.
                unsafe { $static.register() }
            }

            #[used]
            #[unsafe(link_section = ".init_array")]
            static REGISTER: extern "C" fn() = register;
        };
    };
}
