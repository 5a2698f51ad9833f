//! Where in which of LLVM's default pipelines a pass stands.

use std::cell::{Cell, RefCell};

use crate::{ffi::*, ir::*};

/// The level of a default pipeline, as in `-O2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the variants are named after the options")]
pub enum OptLevel {
    O0,
    O1,
    O2,
    O3,
    Os,
    Oz,
}

/// A default pipeline's part in link-time optimization: LLVM's `ThinOrFullLTOPhase`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LtoPhase {
    /// The module is compiled without LTO.
    NoLto,
    /// It is compiled for a ThinLTO link.
    ThinPreLink,
    /// It is in a ThinLTO link.
    ThinPostLink,
    /// It is compiled for a full LTO link.
    FullPreLink,
    /// It is the whole program in a full LTO link.
    FullPostLink,
}

/// One point of one default pipeline. Part of the table that plugins share: all hear of the same
/// points, and so number the pipelines alike.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Stage {
    /// They count from 1. A pass that the host's pipeline text names has 0.
    pipeline: u32,
    pub point: PwPoint,
    /// Whether the module may have come by this point before.
    pub is_repeat: bool,
}

impl Stage {
    pub fn exists(self) -> bool {
        self.pipeline != 0
    }
}

/// The stages that all plugins of a host agree on.
#[derive(Default)]
#[repr(C)]
pub(crate) struct Stages {
    /// That of the passes that are being made.
    pub building: Cell<Stage>,
    /// That of the running pass, or of the pass that runs it.
    pub running: Cell<Stage>,
    /// That of the last pass that had one.
    pub latest: Cell<Stage>,
}

struct Pipeline {
    level: OptLevel,
    first: PwPoint,
    /// A bit for each point that it has.
    points: u32,
    /// LLVM says this since 20.
    phase: Option<LtoPhase>,
}

impl Pipeline {
    fn has(&self, point: PwPoint) -> bool {
        self.points & (1 << point) != 0
    }
}

/// The default pipelines that the host has built.
#[derive(Default)]
pub(crate) struct Pipelines(RefCell<Vec<Pipeline>>);

impl Pipelines {
    /// Notes that the host is building a point.
    pub fn reach(&self, at: PwPointInfo) -> Stage {
        use {LtoPhase::*, OptLevel::*};
        let mut all = self.0.borrow_mut();
        // A ThinLTO link is the only pipeline that has the second point without the first.
        let begins = |last: &Pipeline| match at.point {
            PW_POINT_START | PW_POINT_LTO_EARLY => true,
            PW_POINT_EARLY_SIMPLIFICATION => last.points != 1 << PW_POINT_START,
            _ => false,
        };
        if all.last().is_none_or(begins) {
            let level = match (at.size_level, at.speed_level) {
                (0, 0) => O0,
                (0, 1) => O1,
                (0, 2) => O2,
                (0, _) => O3,
                (1, _) => Os,
                _ => Oz,
            };
            all.push(Pipeline { level, first: at.point, points: 0, phase: None });
        }
        let number = all.len() as u32;
        let pipeline = all.last_mut().expect("there is one now");
        let is_repeat = pipeline.first != PW_POINT_START || pipeline.has(at.point);
        pipeline.points |= 1 << at.point;
        let phases = [NoLto, ThinPreLink, ThinPostLink, FullPreLink, FullPostLink];
        pipeline.phase = pipeline.phase.or(phases.get(at.phase as usize).copied());
        Stage { pipeline: number, point: at.point, is_repeat }
    }

    /// Notes a pipeline that has shown itself only by its passes.
    pub fn begin_thin_link_at_o0(&self) -> Stage {
        let (mut all, first) = (self.0.borrow_mut(), PW_POINT_EARLY_SIMPLIFICATION);
        all.push(Pipeline { level: OptLevel::O0, first, points: 0, phase: None });
        Stage { pipeline: all.len() as u32, point: first, is_repeat: true }
    }

    fn read<R>(&self, stage: Stage, read: impl FnOnce(&Pipeline) -> Option<R>) -> Option<R> {
        read(self.0.borrow().get((stage.pipeline as usize).checked_sub(1)?)?)
    }

    pub fn level(&self, stage: Stage) -> Option<OptLevel> {
        self.read(stage, |pipeline| Some(pipeline.level))
    }

    pub fn phase(&self, stage: Stage, module: Module<'_>) -> Option<LtoPhase> {
        self.read(stage, |pipeline| match pipeline.first {
            PW_POINT_LTO_EARLY => Some(LtoPhase::FullPostLink),
            PW_POINT_EARLY_SIMPLIFICATION => Some(LtoPhase::ThinPostLink),
            PW_POINT_START => pipeline.phase.or_else(|| Some(infer_phase(pipeline, module))),
            _ => None,
        })
    }
}

/// Only ThinLTO leaves vectorization to the link. clang gives a module for either LTO these flags.
fn infer_phase(pipeline: &Pipeline, module: Module<'_>) -> LtoPhase {
    let number = |key: &str| module.flag(key)?.as_constant()?.as_uint();
    match (number("EnableSplitLTOUnit"), number("ThinLTO")) {
        _ if !pipeline.has(PW_POINT_VECTORIZER_START) => LtoPhase::ThinPreLink,
        (None, _) => LtoPhase::NoLto,
        (Some(_), Some(0)) => LtoPhase::FullPreLink,
        (Some(_), _) => LtoPhase::ThinPreLink,
    }
}
