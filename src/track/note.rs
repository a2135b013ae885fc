//! Remarks, such as a bug's number. They are shown with a failure, and change nothing else.

use super::Failure;
use super::mute::Scope;

pub struct Note {
    pub scope: Scope,
    pub text: String,
}

#[derive(Default)]
pub struct Notes(pub Vec<Note>);

impl Notes {
    /// The notes on the failure itself, on its cause or family, and on its port.
    pub fn on(&self, failure: &Failure) -> Vec<String> {
        self.0
            .iter()
            .filter(|note| note.scope.includes(failure))
            .map(|note| note.text.clone())
            .collect()
    }
}
