//! Remarks, such as a bug's number. They are shown with a problem, and change nothing else.

use super::mute::Scope;
use super::problem::ProblemView;

pub struct Note {
    pub scope: Scope,
    pub text: String,
}

#[derive(Default)]
pub struct Notes(pub Vec<Note>);

impl Notes {
    /// The notes on a problem itself, on its cause, family or blocker, and on its port.
    pub fn on<'a>(&self, problem: impl Into<ProblemView<'a>>) -> Vec<String> {
        let problem = problem.into();
        self.0
            .iter()
            .filter(|note| note.scope.includes(problem))
            .map(|note| note.text.clone())
            .collect()
    }
}
