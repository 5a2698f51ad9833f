//! The one place where panics stop before they reach LLVM.

use std::{
    backtrace::Backtrace,
    cell::Cell,
    panic::{self, AssertUnwindSafe, PanicHookInfo},
    sync::Once,
};

use super::{PwStr, pw_fatal};

thread_local! {
    static GUARDED: Cell<bool> = const { Cell::new(false) };
    static LAST_PANIC: Cell<Option<String>> = const { Cell::new(None) };
}

/// Runs `body`, and turns its panic into an error that says where it happened.
pub(crate) fn guard<T>(body: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let unguarded = panic::take_hook();
        panic::set_hook(Box::new(
            move |info| {
                if GUARDED.get() { record(info) } else { unguarded(info) }
            },
        ));
    });
    let outer = GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(body));
    GUARDED.set(outer);
    outcome.unwrap_or_else(|_| {
        Err(anyhow::Error::msg(LAST_PANIC.take().unwrap_or_else(|| "panicked".to_owned())))
    })
}

/// For callbacks that have no way to hand an error back to LLVM.
pub(crate) fn guard_or_exit<T>(body: impl FnOnce() -> anyhow::Result<T>) -> T {
    guard(body).unwrap_or_else(|error| fatal(&format!("{error:#}")))
}

/// Prints `message` as the host's error and ends the process, leaving no output file.
pub(crate) fn fatal(message: &str) -> ! {
    // SAFETY: the string outlives the call.
    unsafe { pw_fatal(PwStr::new(message)) };
    unreachable!("pw_fatal ends the process")
}

fn record(info: &PanicHookInfo<'_>) {
    let payload = info.payload();
    let cause = (payload.downcast_ref::<&str>().copied())
        .or_else(|| payload.downcast_ref::<String>().map(String::as_str))
        .unwrap_or("no message");
    let place = info.location().map(|at| format!(" at {at}")).unwrap_or_default();
    let mut message = format!("panicked{place}: {cause}");
    // Not RUST_BACKTRACE: many set that for good, and a compiler's user should see no stack dump.
    if std::env::var_os("PW_BACKTRACE").is_some() {
        message += &format!("\n{}", Backtrace::force_capture());
    }
    if cfg!(panic = "abort") {
        fatal(&message);
    }
    LAST_PANIC.set(Some(message));
}
