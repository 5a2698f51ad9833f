//! Counts what became of each fact that was not kept, and tells the user of each loss.

use std::collections::{BTreeMap, BTreeSet};

use inkwell::llvm_sys::debuginfo::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    fact::{
        self,
        record::{Entry, Source},
    },
    ffi::*,
    ir::*,
    keeper::labels::Kind,
};

/// What can become of a fact whose carrier is deleted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    Merged,
    Gone,
    Lost,
}

/// What became of one fact, over all passes so far, where its carrier was deleted and had no
/// successor of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
#[non_exhaustive]
pub struct Tally {
    /// Another instruction, value or loop does the carrier's work.
    pub merged: u64,
    /// The carrier was shown to be unreachable, constant or without effect.
    pub gone: u64,
    /// Neither could be shown, or the fact is a claim and may not follow the work.
    pub lost: u64,
}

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
#[derive(Clone)]
pub(in crate::keeper) struct Site {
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

/// A stale claim, by its kind, its entry and its function. That is only for comparing.
pub(super) type Told = (u32, Entry<'static>, Option<Function<'static>>);

/// The name under which losses are remarked on.
const REMARKS: &str = "passwright";

/// How many warnings of losses each fact gets, unless `PW_WARNINGS` says otherwise.
const WARNINGS: usize = 3;

#[derive(Default)]
pub(in crate::keeper) struct Ledger {
    tallies: FxHashMap<u32, Tally>,
    /// How many facts of each name a macro stated in vain.
    unplaced: BTreeMap<String, u64>,
    losses: BTreeSet<Loss>,
    /// The stale claims that the user has been told of.
    pub(super) stale: FxHashSet<Told>,
    /// The places that each fact has had a warning for: of a loss, and of a macro that stated it in vain.
    warned: FxHashMap<String, (FxHashSet<String>, FxHashSet<String>)>,
    /// Whether it only records, and gives no warning.
    pub is_silent: bool,
}

impl Ledger {
    /// Of these kinds, and of each fact that a macro stated in vain.
    pub fn tallies<'a>(&'a self, kinds: impl Iterator<Item = &'a Kind>) -> Vec<(&'a str, Tally)> {
        let counted = |kind: &Kind| self.tallies.get(&kind.account).copied().unwrap_or_default();
        let mut all: BTreeMap<&str, Tally> = kinds.map(|it| (&*it.title, counted(it))).collect();
        self.unplaced.iter().for_each(|(fact, count)| all.entry(fact).or_default().lost += count);
        all.into_iter().collect()
    }

    pub fn losses(&self) -> impl Iterator<Item = &Loss> {
        self.losses.iter()
    }

    pub(super) fn count(&mut self, kind: &Kind, fate: Fate) {
        let tally = self.tallies.entry(kind.account).or_default();
        *match fate {
            Fate::Merged => &mut tally.merged,
            Fate::Gone => &mut tally.gone,
            Fate::Lost => &mut tally.lost,
        } += 1;
    }

    pub(super) fn tell_lost(&mut self, kind: &Kind, what: fact::Kind, pass: &str, site: Site) {
        let message = format!("{pass} lost fact `{}` on {site}", kind.title);
        // A pass may label every instruction, and few users want to hear of each.
        let warns = what == fact::Kind::Claim || site.source.is_some();
        self.tell(kind, &site, "LostFact", message, warns);
    }

    pub(super) fn tell_stale(&mut self, kind: &Kind, pass: &str, site: Site) {
        let message = format!("{pass} made fact `{}` on {site} stale", kind.title);
        self.tell(kind, &site, "StaleFact", message, true);
    }

    pub fn note_unplaced(&mut self, fact: String, place: String, why: &str) {
        *self.unplaced.entry(fact.clone()).or_default() += 1;
        let message = format!("fact `{fact}` was not set: {why}");
        self.warn(&fact, Some(&place), &message, false);
        self.losses.insert(Loss { fact, place: Some(place), message });
    }

    #[cold]
    fn tell(&mut self, kind: &Kind, site: &Site, name: &str, message: String, warns: bool) {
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
        if warns {
            self.warn(&kind.title, place.as_deref(), &message, true);
        }
        self.losses.insert(Loss { fact: kind.title.clone(), place, message });
    }

    /// clang has no warning for plugins that `-Werror` leaves alone, so this goes past the host.
    fn warn(&mut self, fact: &str, place: Option<&str>, message: &str, is_rationed: bool) {
        if self.is_silent {
            return;
        }
        let most = std::env::var("PW_WARNINGS")
            .ok()
            .and_then(|text| text.parse().ok())
            .unwrap_or(WARNINGS);
        let (rationed, others) = self.warned.entry(fact.to_owned()).or_default();
        let places = if is_rationed { rationed } else { others };
        let start = place.map(|place| format!("{place}: ")).unwrap_or_default();
        let line = match places.insert(place.unwrap_or(message).into()).then_some(places.len()) {
            Some(count) if count <= most || (most > 0 && !is_rationed) => {
                format!("{start}warning: {message}\n")
            }
            Some(count) if count == most + 1 && most > 0 => {
                format!("note: there are more such warnings; `pw-require<{fact}>` lists them all\n")
            }
            _ => return,
        };
        // One write, so that the lines of a threaded link do not mix. A closed stream is no error.
        _ = std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes());
    }
}
