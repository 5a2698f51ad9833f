//! Passes that have changed a function one after the other, and are observed as one.

use std::rc::Rc;

use smallvec::SmallVec;

use super::profile::Pass;

/// What each loop pass that changes something adds to the budget. A function of this size is observed
/// after each one, and any other so seldom that the time stays linear.
const BUDGET: usize = 400;

pub(super) struct Batch {
    pub body: u32,
    pass: Pass,
    /// The earlier passes that may have to answer for a loss.
    others: SmallVec<[Rc<str>; 4]>,
    /// None of them has done anything that must be told apart from what the next pass does.
    pub is_quiet: bool,
    /// More than the last may have deleted code.
    pub has_several: bool,
    /// How many instructions a scan may visit for them.
    pub budget: usize,
}

impl Batch {
    pub fn new(body: u32, pass: &Pass, is_quiet: bool) -> Self {
        let (pass, others) = (pass.clone(), SmallVec::new());
        Self { body, pass, others, is_quiet, has_several: false, budget: BUDGET }
    }

    /// A quiet pass loses no label, but any pass can change a loop.
    pub fn then(mut self, next: Self, has_loop_facts: bool) -> Self {
        if (has_loop_facts || !self.is_quiet) && !self.others.contains(&self.pass.name) {
            self.others.push(self.pass.name);
        }
        Self {
            body: self.body,
            pass: Pass { profile: self.pass.profile.then(next.pass.profile), ..next.pass },
            others: self.others,
            is_quiet: self.is_quiet && next.is_quiet,
            has_several: self.has_several || !self.is_quiet,
            budget: self.budget + next.budget,
        }
    }

    pub fn into_pass(mut self) -> Pass {
        self.others.retain(|other| *other != self.pass.name);
        if self.others.is_empty() {
            return self.pass;
        }
        Pass {
            name: format!("{} or {}", self.others.join(", "), self.pass.name).into(),
            ..self.pass
        }
    }
}
