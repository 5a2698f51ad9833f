//! Every integration test, in one binary so that it links once.

mod filetests;
mod support;

passwright::link_llvm!();
