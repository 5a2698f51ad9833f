//! Runs the program on what is known before it runs: an abstract interpreter.
//!
//! A *survey* goes through each loop only until nothing changes, and finds the loads, results and
//! branches that always give the same value. A *rehearsal* runs every iteration, and counts.

mod arithmetic;
mod code;
mod contents;
mod facts;
mod fold;
mod machine;
mod memory;
mod value;
mod world;

pub use facts::{Rehearsal, Tracks};
pub use fold::Folded;
use machine::{Machine, Mode};
use passwright::{ModuleEditor, anyhow::Result, ir::Function};
pub use world::Setting;

/// Clones the functions that `entry` reaches, with what the survey finds put in. Returns `None` if
/// the survey gives up.
pub fn specialize<'ir>(
    m: &mut ModuleEditor<'ir>,
    entry: Function<'ir>,
    setting: &Setting<'_>,
) -> Result<Option<Folded>> {
    let survey = Machine::run(m, entry, setting, Mode::Survey);
    let survey = survey.map(|machine| (machine.world, machine.contexts));
    survey.map_or(Ok(None), |(world, contexts)| fold::fold(m, &world, &contexts))
}

/// Counts by running. Returns `None` if that takes too long, or shows nothing for certain.
pub fn rehearse<'ir>(
    m: &mut ModuleEditor<'ir>,
    entry: Function<'ir>,
    setting: &Setting<'_>,
) -> Option<Rehearsal> {
    let Machine { mut rehearsal, world, .. } = Machine::run(m, entry, setting, Mode::Rehearsal)?;
    rehearsal.leave_out(&world);
    (!world.is_unpredictable).then_some(rehearsal)
}
