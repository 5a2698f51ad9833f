//! The boundary at which the panics of a plugin's code stop before they reach LLVM.

use std::{
    backtrace::{Backtrace, BacktraceStatus},
    cell::Cell,
    marker::PhantomData,
    mem::ManuallyDrop,
    ops::{Deref, DerefMut},
    panic::{self, AssertUnwindSafe, PanicHookInfo},
    sync::Once,
};

use super::{PwStr, pw_fatal};
use crate::Error;

thread_local! {
    static GUARDED: Cell<bool> = const { Cell::new(false) };
    static LAST_PANIC: Cell<Option<String>> = const { Cell::new(None) };
    /// How many [`DropFailures`] exist on this thread.
    static COLLECTORS: Cell<usize> = const { Cell::new(0) };
    static DROP_FAILURE: Cell<Option<String>> = const { Cell::new(None) };
}

/// Runs `body`, and turns its panic into an error that says where it happened.
pub(crate) fn guard<T>(body: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<T> {
    static HOOK: Once = Once::new();
    // The hook cannot be changed while this thread unwinds.
    if !HOOK.is_completed() && !std::thread::panicking() {
        HOOK.call_once(|| {
            let unguarded = panic::take_hook();
            panic::set_hook(Box::new(
                move |info| {
                    if GUARDED.get() { record(info) } else { unguarded(info) }
                },
            ));
        });
    }
    let outer = GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(body)).map_err(|payload| {
        let message = LAST_PANIC.take().unwrap_or_else(|| "panicked".to_owned());
        // The payload is the plugin's value too, so dropping it may panic in turn.
        std::mem::forget(panic::catch_unwind(AssertUnwindSafe(|| drop(payload))));
        anyhow::Error::msg(message)
    });
    GUARDED.set(outer);
    outcome?
}

/// Guards a callback that has no way to hand an error back to LLVM.
pub(crate) fn guard_or_exit<T>(body: impl FnOnce() -> anyhow::Result<T>) -> T {
    guard(body).unwrap_or_else(|error| fatal(&describe(error)))
}

/// Turns an error into its message. Its `Display` and `Drop` are the plugin's code, and may panic.
pub(crate) fn describe(error: anyhow::Error) -> String {
    let described = guard(|| {
        let is_refused_edit = matches!(error.downcast_ref(), Some(Error::Edit { .. }));
        // `anyhow` has captured the stack at the pass's `?` if `RUST_BACKTRACE` is set.
        Ok(match error.backtrace() {
            stack if is_refused_edit && stack.status() == BacktraceStatus::Captured => {
                format!("{error:#}\n{stack}")
            }
            _ => format!("{error:#}"),
        })
    });
    drop_guarded(error);
    described.unwrap_or_else(|panic| format!("its error {panic}"))
}

/// Prints `message` as the host's error and ends the process, leaving no output file.
pub(crate) fn fatal(message: &str) -> ! {
    // SAFETY: the string outlives the call.
    unsafe { pw_fatal(PwStr::new(message)) };
    unreachable!("pw_fatal ends the process")
}

/// Drops a value of the plugin's. A panic ends the compilation, unless [`DropFailures`] takes it.
pub(crate) fn drop_guarded<T>(value: T) {
    let dropped = guard(|| {
        drop(value);
        Ok(())
    });
    if let Err(panic) = dropped {
        let message = format!("a destructor in the plugin {panic}");
        if COLLECTORS.get() == 0 {
            fatal(&message);
        }
        DROP_FAILURE.set(DROP_FAILURE.take().or(Some(message)));
    }
}

/// A value of the plugin's that the library owns, and that LLVM may drop at any time.
pub(crate) struct Guarded<T>(ManuallyDrop<T>);

impl<T> Guarded<T> {
    pub fn new(value: T) -> Self {
        Self(ManuallyDrop::new(value))
    }
}

impl<T> Deref for Guarded<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Guarded<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T> Drop for Guarded<T> {
    fn drop(&mut self) {
        // SAFETY: nothing reads the field after this.
        drop_guarded(unsafe { ManuallyDrop::take(&mut self.0) });
    }
}

/// While one of these exists, a panic in [`drop_guarded`] is recorded and the process goes on. A
/// failure that nobody has taken becomes a panic of the code that drops the collector.
pub(crate) struct DropFailures(PhantomData<*const ()>);

impl DropFailures {
    pub fn collect() -> Self {
        COLLECTORS.set(COLLECTORS.get() + 1);
        Self(PhantomData)
    }

    pub fn take(&self) -> Option<String> {
        DROP_FAILURE.take()
    }
}

impl Drop for DropFailures {
    fn drop(&mut self) {
        COLLECTORS.set(COLLECTORS.get() - 1);
        if let Some(message) = self.take().filter(|_| !std::thread::panicking()) {
            panic!("{message}");
        }
    }
}

/// Rust raises a panic with one of these messages just before it aborts the process.
const BEFORE_ABORT: [&str; 2] =
    ["panic in a destructor during cleanup", "panic in a function that cannot unwind"];

fn record(info: &PanicHookInfo<'_>) {
    let payload = info.payload();
    let cause = (payload.downcast_ref::<&str>().copied())
        .or_else(|| payload.downcast_ref::<String>().map(String::as_str))
        .unwrap_or("no message");
    if BEFORE_ABORT.contains(&cause) {
        fatal(&format!("{cause}: {}", LAST_PANIC.take().unwrap_or_default()));
    }
    let place = info.location().map(|at| format!(" at {at}")).unwrap_or_default();
    let mut message = format!("panicked{place}: {cause}");
    // Many people leave RUST_BACKTRACE set, and a stack here would look like a crash of the compiler.
    if std::env::var_os("PW_BACKTRACE").is_some() {
        message += &format!("\n{}", Backtrace::force_capture());
    }
    if cfg!(panic = "abort") {
        fatal(&message);
    }
    LAST_PANIC.set(Some(message));
}
