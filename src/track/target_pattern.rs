//! Targets as people name them on the command line.

use super::problem::ProblemView;
use crate::base::globs::Globs;
use crate::poudriere::target::Target;

/// Targets as people name them: by a glob, a part of the name such as `i386`, or `32-bit`.
#[derive(Clone, Debug)]
pub struct TargetPattern {
    pub text: String,
    globs: Globs,
}

impl std::str::FromStr for TargetPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<TargetPattern, String> {
        let text = text.trim().to_lowercase();
        if text.is_empty() {
            return Err("write a target's name, a part of it, or a glob".into());
        }
        Ok(TargetPattern {
            globs: Globs::new(&[&text])?,
            text,
        })
    }
}

impl TargetPattern {
    pub fn matches(&self, name: &str) -> bool {
        let traits = Target::parse(name).traits();
        self.globs.matches(name)
            || name.to_lowercase().contains(&self.text)
            || traits
                .iter()
                .any(|word| word.eq_ignore_ascii_case(&self.text))
    }

    /// Returns whether a problem is on some of these targets, and on no other.
    pub fn has_all_of(&self, problem: ProblemView) -> bool {
        let mut occurrences = problem.occurrences().peekable();
        occurrences.peek().is_some() && occurrences.all(|there| self.matches(there.target))
    }
}
