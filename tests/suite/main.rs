//! Every integration test, in one binary so that it links once.

mod analyses;
mod filetests;
mod forward;
mod support;

passwright::link_llvm!();
