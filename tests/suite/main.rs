//! Every integration test, in one binary so that it links once.

mod analyses;
mod boundary;
mod cloning;
mod daily_use;
mod editing;
mod facts;
mod forward;
mod handles;
mod harness;
mod imports;
mod large_builds;
mod manual;
mod misuse;
mod outside;
mod own_analyses;
mod pass_kinds;
mod rare_edits;
mod scops;
mod source;
mod stress;
mod support;
mod transforms;

passwright::link_llvm!();
