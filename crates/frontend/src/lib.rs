//! A plugin for clang's `-fplugin`. It is the C++ in `cpp-shim/`, which registers itself when loaded.
//!
//! It is a library of its own because it needs clang's symbols, which opt, lld and rustc lack.
