//! The ready-made plugin: the `pw-*` passes and reports.

passwright::plugin!("passwright", passwright::stock::register);
