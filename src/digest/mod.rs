//! News in, a digest out: as a mail with text and HTML, as JSON, or as a chat message. Pure.

mod budget;
mod contents;
mod message;
mod plan;
mod ranking;
mod view;

pub use contents::{
    Contents, Digest, Entry, Envelope, Form, Notice, Occasion, OtherError, PortEntry, Printed,
    Topic, UnderMute,
};

use std::sync::LazyLock;

use minijinja::Environment;
use minijinja::value::Serde;

use crate::present::templates::templates;
use budget::Budget;
use plan::Plan;
use ranking::Ranking;

/// Gmail clips a mail near 102 KB, and relays add headers.
pub const SIZE_LIMIT: usize = 88_000;

/// What does not fit into this many parts stays news.
pub const MAX_PARTS: usize = 10;

static TEMPLATES: LazyLock<Result<Environment, minijinja::Error>> = LazyLock::new(|| {
    templates(&[
        ("digest.txt", include_str!("templates/digest.txt")),
        ("digest.html", include_str!("templates/digest.html")),
        (
            "digest.css",
            include_str!("../present/templates/common.css"),
        ),
    ])
});

/// Renders as much of the contents as one message of the envelope's form has room for, and returns
/// it with what it shows.
pub fn compose(contents: &Contents, envelope: &Envelope) -> anyhow::Result<(Digest, Printed)> {
    let ranking = Ranking::new(contents);
    let subject = Plan::new(&ranking, Budget::FULL).subject();
    let (budget, text, bytes) = match envelope.form {
        Form::Mail => fitting_mail(&ranking, &subject, envelope)?,
        Form::Json => {
            let plan = Plan::new(&ranking, Budget::FULL);
            let text = render("digest.txt", &plan.layout(&subject))?;
            let bytes = serde_json::to_vec(&plan.document(envelope, &subject, &text))?;
            (Budget::FULL, text, bytes)
        }
        Form::Slack => {
            let text = |budget| Plan::new(&ranking, budget).chat_text(&subject);
            let fits = |budget| anyhow::Ok(text(budget).chars().count() <= view::CHAT_LIMIT);
            let budget = Budget::WITHOUT_EXCERPTS.with_most_lines(ranking.lines(), fits)?;
            let text = text(budget);
            let bytes = serde_json::to_vec(&serde_json::json!({ "text": text }))?;
            (budget, text, bytes)
        }
    };
    let printed = Plan::new(&ranking, budget).printed();
    let digest = Digest {
        to: envelope.to.clone(),
        message_id: envelope.message_id.clone(),
        subject,
        text,
        bytes,
    };
    Ok((digest, printed))
}

fn render(template: &str, layout: &view::Layout) -> anyhow::Result<String> {
    let templates = TEMPLATES
        .as_ref()
        .map_err(|error| anyhow::anyhow!("a built-in template is broken: {error}"))?;
    Ok(templates
        .get_template(template)?
        .render(minijinja::Value::from(Serde(layout)))?)
}

/// Returns the largest budget at which the mail fits [`SIZE_LIMIT`], and its text and bytes.
fn fitting_mail(
    ranking: &Ranking,
    subject: &str,
    envelope: &Envelope,
) -> anyhow::Result<(Budget, String, Vec<u8>)> {
    let Contents { part, now, .. } = *ranking.contents;
    let bodies = |budget| {
        let plan = Plan::new(ranking, budget);
        let layout = plan.layout(subject);
        anyhow::Ok((
            render("digest.txt", &layout)?,
            render("digest.html", &layout)?,
        ))
    };
    let mut fitting = None;
    let fits = |budget| {
        let (text, html) = bodies(budget)?;
        // Encoding only adds to the size, so what is too large without it need not be encoded.
        if text.len() + html.len() > SIZE_LIMIT {
            return Ok(false);
        }
        let bytes = message::build(envelope, now, subject, &text, &html)?;
        let fits = bytes.len() <= SIZE_LIMIT;
        if fits {
            fitting = Some((budget, text, bytes));
        }
        anyhow::Ok(fits)
    };
    let budget = Budget::of_mail(part == 0, ranking.lines(), MAX_PARTS - part - 1, fits)?;
    if let Some(mail) = fitting {
        return Ok(mail);
    }
    let (text, html) = bodies(budget)?;
    let bytes = message::build(envelope, now, subject, &text, &html)?;
    Ok((budget, text, bytes))
}
