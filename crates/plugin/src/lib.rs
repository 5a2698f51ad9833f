//! The ready-made plugin: the `pw-*` passes and reports.

passwright::plugin!("passwright", passwright_stock::register);
