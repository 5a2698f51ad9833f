//! How far the host has come through its pipeline, and when that ends.

use std::cell::Cell;

use super::Point;
use crate::{ffi::*, ir::Module};

/// Each default pipeline ends with this function pass. Only what prepares a module for LTO follows it.
const LAST_PASS: &[u8] = b"AnnotationRemarksPass";

/// A ThinLTO link at `-O0` has no callback. It has these passes, and ends with the last.
const THIN_LINK_AT_O0: [&[u8]; 3] =
    [b"LowerTypeTestsPass", b"EliminateAvailableExternallyPass", b"GlobalDCEPass"];

/// A pass that does nothing. It shows that the pipeline has come to its last callback.
pub(super) const LAST_POINT: &str = "pw-last-point";

#[derive(Default)]
pub(super) struct Progress {
    /// A bit for each point that the host has asked about.
    reached: Cell<u32>,
    /// How many passes and pass managers are running inside each other.
    depth: Cell<u32>,
    is_past_last_point: Cell<bool>,
    /// The depth of the adaptor that is running the last pass.
    ending_depth: Cell<Option<u32>>,
    /// How many of [`THIN_LINK_AT_O0`] have run.
    thin_link_passes: Cell<usize>,
}

impl Progress {
    pub fn has_reached(&self, point: Point) -> bool {
        self.reached.get() & (1 << point as u32) != 0
    }

    /// Notes a point, and says whether a default pipeline begins with it.
    pub fn reach(&self, point: PwPoint) -> bool {
        self.reached.set(self.reached.get() | (1 << point));
        matches!(point, PW_POINT_START | PW_POINT_LTO_EARLY)
            || (point == PW_POINT_EARLY_SIMPLIFICATION && self.is_thin_link())
    }

    pub fn is_thin_link(&self) -> bool {
        self.has_reached(Point::EarlySimplification) && !self.has_reached(Point::Start)
    }

    pub fn before_pass(&self, name: &[u8]) {
        let depth = self.depth.replace(self.depth.get() + 1);
        if self.is_past_last_point.get() && name == LAST_PASS {
            self.ending_depth.set(Some(depth));
        } else if name == LAST_POINT.as_bytes() {
            self.is_past_last_point.set(true);
        }
    }

    /// Says whether the pipeline ends with this pass. `module` is given after a pass over all of one.
    pub fn after_pass(&self, name: &[u8], module: Option<Module<'_>>) -> bool {
        let depth = self.depth.replace(self.depth.get().saturating_sub(1));
        let seen = self.thin_link_passes.get();
        if self.reached.get() == 0 && THIN_LINK_AT_O0.get(seen) == Some(&name) {
            self.thin_link_passes.set(seen + 1);
            return seen + 1 == THIN_LINK_AT_O0.len() && module.is_some();
        }
        // Without a function to run on, the last pass does not show itself.
        let ends = self.is_past_last_point.get()
            && name == b"ModuleToFunctionPassAdaptor"
            && module.is_some_and(|module| {
                self.ending_depth.get() == Some(depth) || module.definitions().is_empty()
            });
        if ends {
            self.is_past_last_point.set(false);
            self.ending_depth.set(None);
        }
        ends
    }
}
