//! The traits of the four kinds of pass.

use anyhow::Result;

use super::{LoopCx, ModuleCx, SccCx};
use crate::{FunctionCx, Setup};

/// A pass over the whole module. A function `fn(&mut ModuleCx) -> anyhow::Result<()>` is one.
pub trait ModulePass: 'static {
    /// Does the work. An error or a panic fails the compilation with one message.
    fn run(&mut self, m: &mut ModuleCx<'_>) -> Result<()>;

    /// Whether this is only an optimization, which `-opt-bisect-limit` may skip.
    fn is_optional(&self) -> bool {
        false
    }
}

impl<F: FnMut(&mut ModuleCx<'_>) -> Result<()> + 'static> ModulePass for F {
    fn run(&mut self, m: &mut ModuleCx<'_>) -> Result<()> {
        self(m)
    }
}

macro_rules! inner_passes {
    ($($(#[$doc:meta])* $name:ident($argument:ident: $cx:ident))*) => {
        $($(#[$doc])*
        ///
        #[doc = concat!("A function `fn(&mut ", stringify!($cx), ") -> anyhow::Result<()>` is one.")]
        pub trait $name: 'static {
            /// Does the work. An error or a panic fails the compilation with one message.
            fn run(&mut self, $argument: &mut $cx<'_>) -> Result<()>;

            /// Whether this is only an optimization. LLVM skips those on `optnone` functions,
            /// which is all of `clang -O0`, and `-opt-bisect-limit` counts them.
            fn is_optional(&self) -> bool {
                false
            }

            /// Runs once for each module, before the first `run` on it.
            fn initialize(&mut self, _module: &mut Setup<'_>) -> Result<()> {
                Ok(())
            }

            /// Runs once for each module that `initialize` ran for, after the last `run` on it.
            fn finalize(&mut self, _m: &mut ModuleCx<'_>) -> Result<()> {
                Ok(())
            }
        }

        impl<F: FnMut(&mut $cx<'_>) -> Result<()> + 'static> $name for F {
            fn run(&mut self, $argument: &mut $cx<'_>) -> Result<()> {
                self($argument)
            }
        })*
    };
}

inner_passes! {
    /// A pass over each defined function.
    FunctionPass(f: FunctionCx)
    /// A pass over each loop, inner loops first.
    LoopPass(l: LoopCx)
    /// A pass over each strongly connected component of the call graph, callees first.
    SccPass(scc: SccCx)
}
