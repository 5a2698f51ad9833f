//! The extension points of LLVM's default pipelines, and `PW_RUN`.

use std::{collections::BTreeSet, io::Write, sync::Mutex};

use anyhow::{Context, Result, bail};

use crate::{
    ffi::{self, *},
    pass::parameters::split_outside_brackets,
};

macro_rules! points {
    ($($(#[$doc:meta])* $variant:ident $name:literal $raw:ident $unit:ident)*) => {
        /// A place in LLVM's default pipelines where a plugin can add passes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u32)]
        pub enum Point {
            $(#[doc = concat!("`", $name, "`:")] $(#[$doc])* $variant = $raw,)*
        }

        /// Each with its name in `PW_RUN`, and the largest unit whose passes can stand there.
        const POINTS: &[(Point, &str, PwUnit)] = &[$((Point::$variant, $name, $unit),)*];
    };
}

points! {
    /// before all other passes.
    Start "start" PW_POINT_START PW_UNIT_MODULE
    /// after the first clean-up of the frontend's code.
    EarlySimplification "early-simplification" PW_POINT_EARLY_SIMPLIFICATION PW_UNIT_MODULE
    /// after each `instcombine`, for function passes. Not at `-O0`.
    Peephole "peephole" PW_POINT_PEEPHOLE PW_UNIT_FUNCTION
    /// before loops are deleted and unrolled, for loop passes.
    LateLoop "late-loop" PW_POINT_LATE_LOOP PW_UNIT_LOOP
    /// at the end of the loop pipeline, for loop passes.
    LoopEnd "loop-end" PW_POINT_LOOP_END PW_UNIT_LOOP
    /// after most scalar optimizations, for function passes.
    ScalarLate "scalar-late" PW_POINT_SCALAR_LATE PW_UNIT_FUNCTION
    /// after inlining into a component of the call graph, for all but module passes.
    CgsccLate "cgscc-late" PW_POINT_CGSCC_LATE PW_UNIT_CGSCC
    /// after simplification, before the late optimizations.
    OptimizerEarly "optimizer-early" PW_POINT_OPTIMIZER_EARLY PW_UNIT_MODULE
    /// before vectorization, for function passes.
    VectorizerStart "vectorizer-start" PW_POINT_VECTORIZER_START PW_UNIT_FUNCTION
    /// after all optimization. With ThinLTO it comes both when compiling and when linking; see
    /// [`Registration::repeated`](crate::Registration::repeated).
    OptimizerLast "optimizer-last" PW_POINT_OPTIMIZER_LAST PW_UNIT_MODULE
    /// at the start of a full LTO link.
    LtoEarly "lto-early" PW_POINT_LTO_EARLY PW_UNIT_MODULE
    /// at the end of a full LTO link.
    LtoLast "lto-last" PW_POINT_LTO_LAST PW_UNIT_MODULE
    /// after the last pass of a default pipeline, sanitizers included, so on the IR that the code
    /// generator gets. With either kind of LTO it comes both when compiling and when linking.
    End "end" PW_POINT_END PW_UNIT_MODULE
}

impl Point {
    pub(super) fn name(self) -> &'static str {
        POINTS[self as usize].1
    }

    pub(super) fn unit(self) -> PwUnit {
        POINTS[self as usize].2
    }
}

/// The word that wraps a pipeline of this unit.
pub(super) fn unit_name(unit: PwUnit) -> &'static str {
    ["module", "cgscc", "function", "loop"][unit as usize]
}

/// One `POINT=PIPELINE` of `PW_RUN`.
pub(super) struct Request {
    pub point: Point,
    pub pipeline: String,
    /// It was written `POINT?=PIPELINE`, so the point need not come.
    pub is_optional: bool,
}

impl Request {
    /// Says that the point has not come. Each module of a ThinLTO link would say the same.
    pub fn warn_of_missing_point(&self) {
        static WARNED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
        let (point, pipeline) = (self.point.name(), &self.pipeline);
        let line = format!(
            "warning: PW_RUN: this pipeline has no point `{point}`, so `{pipeline}` did not run in it; \
             write `{point}?=` if that is expected\n"
        );
        // clang has no warning for plugins that `-Werror` leaves alone, so this goes past the host.
        if WARNED.lock().is_ok_and(|mut warned| warned.insert(line.clone())) {
            _ = std::io::stderr().write_all(line.as_bytes());
        }
    }
}

/// What `-pw-run`, or else `PW_RUN`, asks for.
pub(super) fn requests() -> Result<Vec<Request>> {
    let mut given = false;
    // SAFETY: it only reads the host's options.
    let option = ffi::text(|out| given = unsafe { pw_option_value(out) });
    let text = match std::env::var_os("PW_RUN") {
        Some(variable) if !given => variable.into_string().ok().context("PW_RUN is not UTF-8")?,
        _ => option,
    };
    let request = |word: &str| {
        let Some((name, pipeline)) = word.split_once('=').filter(|pair| !pair.1.is_empty()) else {
            bail!("PW_RUN: `{word}` is not POINT=PIPELINE");
        };
        let (name, is_optional) = name.strip_suffix('?').map_or((name, false), |name| (name, true));
        let Some(&(point, ..)) = POINTS.iter().find(|point| point.1 == name) else {
            let names: Vec<&str> = POINTS.iter().map(|point| point.1).collect();
            bail!("PW_RUN: unknown point `{name}`; the points are {}", names.join(", "));
        };
        Ok(Request { point, pipeline: pipeline.to_owned(), is_optional })
    };
    split_outside_brackets(&text, char::is_whitespace)
        .filter(|word| !word.is_empty())
        .map(request)
        .collect()
}
