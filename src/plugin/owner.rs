//! Of the passwright plugins in one `PassBuilder`, the first owns what must happen only once.
//!
//! Plugins may be built by different compilers from different releases, so they share only this
//! C table.

use std::{cell::RefCell, ffi::c_void};

use anyhow::{Result, ensure};

use crate::{ffi::*, pass::host::Host};

/// Raise it with any change to [`Table`].
const VERSION: u32 = 1;

#[repr(C)]
struct Table {
    version: u32,
    state: *const c_void,
    /// False if this plugin has joined before.
    join: unsafe extern "C" fn(state: *const c_void, identity: usize) -> bool,
}

/// A plugin's offer to be the owner. It must stay where it is once elected.
pub(super) struct Candidate {
    table: Table,
    members: RefCell<Vec<usize>>,
}

/// A plugin's part in its `PassBuilder`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Owner,
    Member,
    /// The same plugin was named twice.
    Repeat,
}

impl Candidate {
    pub fn new() -> Box<Self> {
        let table = Table { version: VERSION, state: std::ptr::null(), join };
        let mut candidate = Box::new(Self { table, members: RefCell::default() });
        candidate.table.state = (&raw const candidate.members).cast();
        candidate
    }

    pub fn stand(&self, host: &Host, identity: usize) -> Result<Role> {
        let own = std::ptr::from_ref(&self.table);
        // SAFETY: the owner's table lives as long as the builder, and every version starts with
        // its number.
        unsafe {
            let table = pw_host_elect_owner(host.raw(), own.cast()).cast::<Table>();
            let version = table.cast::<u32>().read();
            ensure!(
                version == VERSION,
                "two loaded plugins use passwright releases that cannot work together"
            );
            Ok(match ((*table).join)((*table).state, identity) {
                false => Role::Repeat,
                true if table == own => Role::Owner,
                true => Role::Member,
            })
        }
    }
}

unsafe extern "C" fn join(state: *const c_void, identity: usize) -> bool {
    // SAFETY: `state` is the candidate's list, on the builder's thread.
    let mut members = unsafe { &*state.cast::<RefCell<Vec<usize>>>() }.borrow_mut();
    let is_new = !members.contains(&identity);
    members.push(identity);
    is_new
}
