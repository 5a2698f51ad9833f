//! What makes a crate a plugin: the registry, the entry macro and the options.

mod attach;
#[doc(hidden)]
pub mod entry;
mod option;
mod point;
mod progress;
mod registry;

pub(crate) use attach::attach;
pub use option::HostOption;
pub use point::Point;
pub use registry::{Registration, Registry};

/// A plugin's name and what it registers. [`plugin!`](crate::plugin!) defines one, as `PLUGIN`.
#[derive(Clone, Copy, Debug)]
pub struct Plugin {
    name: &'static str,
    register: fn(&mut Registry),
}

impl Plugin {
    /// A plugin for an [in-process test](crate::testing), or to [`run_on`](Self::run_on) a module.
    /// To make a loadable one, use
    /// [`plugin!`](crate::plugin!).
    pub const fn new(name: &'static str, register: fn(&mut Registry)) -> Self {
        Self { name, register }
    }
}

/// Makes this `cdylib` crate a plugin for `opt`, `clang`, `lld` and `rustc`.
///
/// It takes the plugin's name and a function that fills a [`Registry`]. It defines the constant
/// `PLUGIN`, and links the crate's unit tests to LLVM, for [`testing`](crate::testing).
///
/// ```
/// use passwright::prelude::*;
///
/// fn hello(f: &mut FunctionCx<'_>) -> anyhow::Result<()> {
///     eprintln!("{}", f.name());
///     Ok(())
/// }
///
/// passwright::plugin!("hello", |r| {
///     r.function_pass("hello", || hello).at(Point::Start);
/// });
/// # passwright::link_llvm!();
/// ```
#[macro_export]
macro_rules! plugin {
    ($name:literal, $register:expr $(,)?) => {
        /// This plugin.
        pub const PLUGIN: $crate::Plugin = $crate::Plugin::new($name, $register);

        #[cfg(test)]
        $crate::link_llvm!();

        #[cfg(not(test))]
        const _: () = {
            use $crate::entry;

            extern "C" fn register(builder: entry::PassBuilderRef) {
                entry::register(&PLUGIN, builder)
            }

            #[unsafe(export_name = "llvmGetPassPluginInfo")]
            extern "C" fn info() -> entry::Info {
                let version = concat!(env!("CARGO_PKG_VERSION"), "\0");
                entry::info(&PLUGIN, concat!($name, "\0"), version, register)
            }

            // The host parses its options after it loads plugins, but before it calls them.
            #[used]
            #[unsafe(link_section = ".init_array")]
            static ADD_OPTIONS: extern "C" fn() = entry::add_options;
        };
    };
}

/// Links this test, doctest or program to libLLVM. A plugin must not, since its host has LLVM.
#[macro_export]
macro_rules! link_llvm {
    () => {
        const _: () = {
            #[link(name = "passwright_llvm")]
            unsafe extern "C" {
                fn LLVMGetVersion(major: *mut u32, minor: *mut u32, patch: *mut u32);
            }
            // The use of this symbol is what makes the binary record libLLVM's path.
            #[used]
            static NEEDED: unsafe extern "C" fn(*mut u32, *mut u32, *mut u32) = LLVMGetVersion;
        };
    };
}
