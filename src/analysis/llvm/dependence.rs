//! Dependences between memory accesses in loops.

use super::{AliasAnalysis, ScalarEvolution, Scev};
use crate::{ffi::*, ir::Inst};

/// Tests whether two accesses touch the same memory, and in which iterations.
#[derive(Clone, Copy)]
pub struct DependenceAnalysis<'a, 'ir>(
    pub(super) ScalarEvolution<'a, 'ir>,
    pub(super) AliasAnalysis<'a, 'ir>,
);

/// What is known about two accesses that may touch the same memory.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dependence<'a, 'ir> {
    /// Which of the two write.
    pub kind: DependenceKind,
    /// Nothing more is known, and there are no levels.
    pub is_confused: bool,
    /// It occurs every time that both run.
    pub is_consistent: bool,
    /// It may occur within one iteration.
    pub is_loop_independent: bool,
    /// One for each loop around both, the outermost first.
    pub levels: Vec<DependenceLevel<'a, 'ir>>,
}

/// Which accesses of a [`Dependence`] write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DependenceKind {
    /// Neither access writes.
    Input,
    /// Only the source writes.
    Flow,
    /// Only the destination writes.
    Anti,
    /// Both accesses write.
    Output,
}

/// How the source's iteration of one loop may compare with the destination's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DependenceLevel<'a, 'ir> {
    /// It may be earlier.
    pub less: bool,
    /// It may be the same.
    pub equal: bool,
    /// It may be later.
    pub greater: bool,
    /// Neither address depends on this loop.
    pub is_scalar: bool,
    /// The destination's iteration less the source's, if known.
    pub distance: Option<Scev<'a, 'ir>>,
}

impl<'a, 'ir> DependenceAnalysis<'a, 'ir> {
    /// The dependence from `source` to `destination`; `None` if there is none.
    #[track_caller]
    pub fn depends(
        self,
        source: impl Into<Inst<'ir>>,
        destination: impl Into<Inst<'ir>>,
    ) -> Option<Dependence<'a, 'ir>> {
        let (source, destination) = (source.into(), destination.into());
        let ScalarEvolution { handle, loops, .. } = self.0;
        let (from, to) = (handle.value(source), handle.value(destination));
        let mut count = loops.loop_for(source.block()).map_or(0, |of| loops.depth(of) as usize);
        let mut levels: Vec<PwDependenceLevel> = Vec::with_capacity(count);
        // SAFETY: both are this function's. The shim fills at most `count` levels, and says how many.
        let found = unsafe {
            let found = pw_dependence(
                handle.raw,
                self.1.0.raw,
                loops.0.raw,
                from,
                to,
                levels.as_mut_ptr(),
                &mut count,
            );
            levels.set_len(count);
            found
        };
        let level = |raw: PwDependenceLevel| DependenceLevel {
            less: raw.direction & PW_DIRECTION_LESS != 0,
            equal: raw.direction & PW_DIRECTION_EQUAL != 0,
            greater: raw.direction & PW_DIRECTION_GREATER != 0,
            is_scalar: raw.scalar,
            // SAFETY: it belongs to the function's ScalarEvolution, which the borrow keeps.
            distance: unsafe { Scev::from_nullable(handle.function, raw.distance) },
        };
        found.exists.then(|| Dependence {
            kind: match (source.writes_memory(), destination.writes_memory()) {
                (false, false) => DependenceKind::Input,
                (true, false) => DependenceKind::Flow,
                (false, true) => DependenceKind::Anti,
                (true, true) => DependenceKind::Output,
            },
            is_confused: found.confused,
            is_consistent: found.consistent,
            is_loop_independent: found.loop_independent,
            levels: levels.into_iter().map(level).collect(),
        })
    }
}
