//! LLVM passes in safe Rust.

mod ffi;
