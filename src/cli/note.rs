//! `note`: keeps a remark on a failure or a port.

use anyhow::{Result, ensure};

use super::context::Context;
use crate::base::sanitize::one_line;
use crate::base::time::Time;
use crate::query::View;
use crate::query::resolve::{Named, resolve, unknown};
use crate::track::note::Note;

/// A note is shown within a line.
const NOTE_LIMIT: usize = 200;

#[derive(clap::Args)]
pub struct Args {
    /// Anything that `show` takes
    #[arg(value_name = "ID|PORT")]
    name: String,
    /// The remark, such as a bug's number. It replaces the one before, and "" removes that
    #[arg(required = true)]
    text: Vec<String>,
}

pub fn run(args: &Args, context: &mut Context) -> Result<()> {
    let text = one_line(&args.text.join(" "), usize::MAX);
    ensure!(
        text.chars().count() <= NOTE_LIMIT,
        "a note has at most {NOTE_LIMIT} characters"
    );
    let config = context.config()?;
    let scopes = context.state_to_change()?.write(|store| {
        let view = View::new(store, &config, Time::now());
        let named = resolve(view, &args.name)?;
        let scopes = named.scopes(&args.name)?;
        for scope in &scopes {
            let is_known = || {
                anyhow::Ok(
                    store
                        .all_failures()?
                        .iter()
                        .any(|failure| scope.includes(failure)),
                )
            };
            if text.is_empty() {
                ensure!(store.remove_note(scope)?, "{scope} has no note");
            } else if !matches!(named, Named::Nothing) || is_known()? {
                store.save_note(&Note {
                    scope: scope.clone(),
                    text: text.clone(),
                })?;
            } else {
                return Err(unknown(view, &args.name)?);
            }
        }
        Ok(scopes)
    })?;
    let subject = Vec::from_iter(scopes.iter().map(ToString::to_string)).join(", ");
    if context.out.json {
        context
            .out
            .value(&serde_json::json!({ "subject": subject, "note": text }))
    } else if text.is_empty() {
        context
            .out
            .lines(&format!("Removed the note on {subject}."))
    } else {
        context.out.lines(&format!("Noted on {subject}: {text}"))
    }
}
