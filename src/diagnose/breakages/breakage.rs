//! What is recorded of one known breakage.

use super::condition::Condition;
use super::setting::Setting;
use crate::diagnose::needles::Needles;

pub struct Breakage {
    /// The name in JSON and in the state. It never changes.
    pub family: &'static str,
    pub title: &'static str,
    /// What brings it about, as a sentence.
    pub change: &'static str,
    /// The step that mends it, as a sentence.
    pub remedy: &'static str,
    /// What can be set in place of that step.
    pub setting: Option<Setting>,
    /// The packages that make that change, named as the changes between two builds name them.
    /// A space and the first version that has the change may follow. `port` is the port's own
    /// update.
    pub culprits: &'static [&'static str],
    /// The error means this breakage only in a build that meets all of these.
    pub only: &'static [Condition],
    pub signs: &'static [Sign],
}

impl Breakage {
    /// Returns whether it depends on the system or the processor, and on no package's version.
    pub fn is_about_system(&self) -> bool {
        self.culprits.is_empty() && !self.only.is_empty()
    }
}

/// One way in which a breakage shows. Patterns are ASCII-only regexes.
pub struct Sign {
    pub headline: &'static str,
    pub needles: Needles,
    /// The rest of the diagnostic, such as its quoted source, must match this too.
    pub beside: Option<&'static str>,
    /// One of the rows above it, such as an earlier warning, must match this too.
    pub above: Option<&'static str>,
    /// The command that has failed must match this too.
    pub command: Option<&'static str>,
    /// Neither the headline nor the rest may match this.
    pub unless: Option<&'static str>,
    /// Output that a test checks to have this family.
    #[cfg(test)]
    pub example: &'static str,
}
