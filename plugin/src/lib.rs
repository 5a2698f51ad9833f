//! The ready-made plugin: the `pw-*` passes and reports.
