//! Every integration test, in one binary so that it links once.

mod addresses;
mod analyses;
mod books;
mod boundary;
mod call_orders;
mod checked_edits;
mod cloning;
mod commands;
mod dataflow;
mod debug_info;
mod editing;
mod embedding;
mod facts;
mod forward;
mod globals;
mod handles;
mod harness;
mod imports;
mod large_builds;
mod manual;
mod matching;
mod modules;
mod own_analyses;
mod pass_kinds;
mod records;
mod scops;
mod secrets;
mod shortcuts;
mod source;
mod stages;
mod stress;
mod support;
mod symbols;
mod transforms;
mod user_crates;

passwright::link_llvm!();
