//! Counts what became of each fact that was not kept, and tells the user of each loss.

use std::collections::{BTreeMap, BTreeSet};

use inkwell::llvm_sys::debuginfo::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    fate::{Fate, Tally},
    labels::Kind,
};
use crate::{fact::record::Source, ffi::*, ir::*};

/// A fact that was lost or turned stale in this compilation.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Loss {
    /// The fact's name.
    pub fact: String,
    /// The file and line of the macro that stated it, or else of its carrier, if either is known.
    pub place: Option<String>,
    /// What happened, with the pass and the carrier.
    pub message: String,
}

impl std::fmt::Display for Loss {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.place.iter().try_for_each(|place| write!(f, "{place}: "))?;
        f.write_str(&self.message)
    }
}

/// Where a fact was.
pub(super) struct Site {
    pub function: Option<Function<'static>>,
    /// A real location, or null.
    pub location: LLVMMetadataRef,
    pub source: Option<Source<'static>>,
    pub carrier: String,
}

impl Site {
    /// For a carrier without a location of its own.
    pub fn new(
        carrier: &str,
        function: Option<Function<'static>>,
        source: Option<Source<'static>>,
    ) -> Self {
        Self { function, location: std::ptr::null_mut(), source, carrier: carrier.into() }
    }

    /// For an instruction that is not watched, and so has its real location.
    pub fn of(inst: Inst<'static>, source: Option<Source<'static>>) -> Self {
        // SAFETY: the instruction is live.
        let location = unsafe { LLVMInstructionGetDebugLoc(inst.live()) };
        let carrier = format!("a `{}`", inst.opcode());
        Self { function: Some(inst.function()), location, source, carrier }
    }

    fn place(&self) -> Option<String> {
        if let Some(source) = self.source {
            return Some(format!("{}:{}", source.file(), source.line()));
        }
        let at = Some(self.location).filter(|at| !at.is_null())?;
        // SAFETY: it is a location, its file is null or a file, and the name is copied at once.
        unsafe {
            let file = Some(LLVMDIScopeGetFile(LLVMDILocationGetScope(at)))
                .filter(|file| !file.is_null())?;
            let mut size: u32 = 0;
            let name = PwStr { data: LLVMDIFileGetFilename(file, &mut size), size: size as usize };
            Some(format!("{}:{}", name.to_text(), LLVMDILocationGetLine(at)))
        }
    }
}

impl std::fmt::Display for Site {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.carrier)?;
        self.function
            .iter()
            .try_for_each(|function| write!(f, " in function `{}`", function.name()))
    }
}

/// The name under which losses are remarked on.
const REMARKS: &str = "passwright";

/// How many warnings each fact gets, unless `PW_WARNINGS` says otherwise.
const WARNINGS: usize = 3;

#[derive(Default)]
pub(super) struct Ledger {
    tallies: FxHashMap<u32, Tally>,
    /// How many facts of each name a macro stated in vain.
    unplaced: BTreeMap<String, u64>,
    losses: BTreeSet<Loss>,
    /// The places that each fact has had a warning for.
    warned: FxHashMap<String, FxHashSet<String>>,
    /// Whether it only records, and gives no warning.
    pub is_silent: bool,
}

impl Ledger {
    pub fn tally(&self, kind: &Kind) -> Tally {
        let mut tally = self.tallies.get(&kind.kind.number).copied().unwrap_or_default();
        tally.lost += self.unplaced.get(&kind.title).copied().unwrap_or(0);
        tally
    }

    pub fn losses(&self) -> impl Iterator<Item = &Loss> {
        self.losses.iter()
    }

    pub fn count(&mut self, kind: u32, fate: Fate, count: u64) {
        let tally = self.tallies.entry(kind).or_default();
        *match fate {
            Fate::Merged => &mut tally.merged,
            Fate::Gone => &mut tally.gone,
            Fate::Lost => &mut tally.lost,
        } += count;
    }

    #[inline]
    pub fn note(&mut self, kind: &Kind, fate: Fate, pass: &str, site: impl FnOnce() -> Site) {
        self.count(kind.kind.number, fate, 1);
        if fate == Fate::Lost {
            let site = site();
            self.tell(
                kind,
                &site,
                "LostFact",
                format!("{pass} lost fact `{}` on {site}", kind.title),
            );
        }
    }

    /// A stale claim is still in the module, and is counted there.
    pub fn note_stale(&mut self, kind: &Kind, pass: &str, site: Site) {
        self.tell(
            kind,
            &site,
            "StaleFact",
            format!("{pass} made fact `{}` on {site} stale", kind.title),
        );
    }

    pub fn note_unplaced(&mut self, fact: String, place: String, why: &str) {
        *self.unplaced.entry(fact.clone()).or_default() += 1;
        let message = format!("fact `{fact}` was not set: {why}");
        self.warn(&fact, &place, &message);
        self.losses.insert(Loss { fact, place: Some(place), message });
    }

    #[cold]
    fn tell(&mut self, kind: &Kind, site: &Site, name: &str, message: String) {
        if let Some(function) = site.function.filter(|function| !function.is_declaration()) {
            let (pass, name, text) = (PwStr::new(REMARKS), PwStr::new(name), PwStr::new(&message));
            // SAFETY: the function has a body, and the location is a real one of its context, or null.
            unsafe {
                if pw_remarks_enabled(function.ty().types().raw(), pass) {
                    pw_remark(PW_REMARK_MISSED, pass, name, function.raw(), site.location, text);
                }
            }
        }
        let place = site.place();
        if let Some(place) = place.as_ref().filter(|_| site.source.is_some()) {
            self.warn(&kind.title, place, &message);
        }
        self.losses.insert(Loss { fact: kind.title.clone(), place, message });
    }

    /// clang has no warning for plugins that `-Werror` leaves alone, so this goes past the host.
    fn warn(&mut self, fact: &str, place: &str, message: &str) {
        if self.is_silent {
            return;
        }
        let most = std::env::var("PW_WARNINGS")
            .ok()
            .and_then(|text| text.parse().ok())
            .unwrap_or(WARNINGS);
        let places = self.warned.entry(fact.to_owned()).or_default();
        let line = match places.insert(place.to_owned()).then_some(places.len()) {
            Some(count) if count <= most => format!("{place}: warning: {message}\n"),
            Some(count) if count == most + 1 && most > 0 => {
                format!("note: there are more such warnings; `pw-require<{fact}>` lists them all\n")
            }
            _ => return,
        };
        // One write, so that the lines of a threaded link do not mix. A closed stream is no error.
        _ = std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes());
    }
}
