//! A command that the config names: one line for the shell, or a list of words that no shell reads.

use std::path::{Path, PathBuf};

use anyhow::Context;

use super::file::{OneOrMany, Texts};

#[derive(Clone)]
pub struct Command {
    words: Vec<String>,
    /// It runs in the config's folder.
    folder: PathBuf,
}

/// The words may hold a secret.
impl std::fmt::Debug for Command {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("Command")
    }
}

impl Command {
    pub(super) fn new(list: &OneOrMany, folder: &Path) -> Command {
        let words = match list.get_ref() {
            Texts::One(line) => vec!["/bin/sh".into(), "-c".into(), line.clone()],
            Texts::Many(words) => words.clone(),
        };
        Command {
            words,
            folder: folder.to_owned(),
        }
    }

    /// The process, ready to be started.
    pub fn process(&self) -> anyhow::Result<tokio::process::Command> {
        let (program, arguments) = self.words.split_first().context("it is empty")?;
        let mut process = tokio::process::Command::new(program);
        process.args(arguments).current_dir(&self.folder);
        Ok(process)
    }
}
