//! Every integration test, in one binary so that it links once.

mod addresses;
mod analyses;
mod books;
mod boundary;
mod cloning;
mod commands;
mod daily_use;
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
mod misuse;
mod modules;
mod outside;
mod own_analyses;
mod pass_kinds;
mod rare_edits;
mod records;
mod scops;
mod secrets;
mod source;
mod stress;
mod support;
mod transforms;

passwright::link_llvm!();
