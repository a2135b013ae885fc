//! The whole digest as JSON, for a channel. docs/channels.md describes each field.

use serde::Serialize;

use super::Plan;
use super::group::Group;
use crate::diagnose::Category;
use crate::digest::{Entry, Envelope, key_of, wording};
use crate::track::grouping::Bond;
use crate::track::news::News;

#[derive(Serialize)]
pub struct Document<'a> {
    key: &'a str,
    channel: &'a str,
    created: String,
    subject: &'a str,
    text: &'a str,
    items: Vec<Item>,
    failures: Vec<Failure<'a>>,
    notices: Vec<&'a str>,
}

#[derive(Serialize)]
struct Item {
    id: String,
    kind: &'static str,
    label: &'static str,
    error: String,
    extent: String,
    blocked: usize,
    advice: Option<String>,
    suspects: Vec<String>,
    excerpt: Vec<String>,
    failures: Vec<String>,
}

#[derive(Serialize)]
struct Failure<'a> {
    id: String,
    port: &'a str,
    farm: &'a str,
    label: &'static str,
    state: &'static str,
    headline: Option<&'a str>,
    phase: Option<&'a str>,
    category: Option<&'static str>,
    targets: Vec<&'a str>,
    version: Option<&'a str>,
    log_url: Option<&'a str>,
    notes: &'a [String],
}

impl<'a> Plan<'a> {
    pub fn document(
        &self,
        envelope: &'a Envelope,
        subject: &'a str,
        text: &'a str,
    ) -> Document<'a> {
        let is_told =
            |entry: &&Entry| !matches!(entry.news, News::Nothing | News::GaveWay | News::Muted);
        Document {
            key: key_of(&envelope.message_id),
            channel: envelope.to.key(),
            created: self.contents.now.iso(),
            subject,
            text,
            items: self.groups.iter().map(item).collect(),
            failures: self
                .contents
                .entries
                .iter()
                .filter(is_told)
                .map(|entry| self.failure(entry))
                .collect(),
            notices: self
                .contents
                .notices
                .iter()
                .map(|notice| notice.text.as_str())
                .collect(),
        }
    }

    fn failure(&self, entry: &'a Entry) -> Failure<'a> {
        let failure = &entry.failure;
        Failure {
            id: failure.id.to_string(),
            port: &failure.port,
            farm: &failure.farm,
            label: entry.news.label(),
            state: failure.state(self.contents.now).name(),
            headline: failure.headline.as_deref(),
            phase: failure.phase.as_deref(),
            category: failure.category.map(Category::name),
            targets: failure.targets(),
            version: failure
                .fixed_in()
                .filter(|_| entry.news == News::Fixed)
                .or_else(|| failure.newest()?.version.as_deref()),
            log_url: failure.log_url.as_deref(),
            notes: &entry.notes,
        }
    }
}

fn item(group: &Group) -> Item {
    let excerpt = group
        .dossier
        .iter()
        .flat_map(|dossier| &dossier.lead.diagnosis.excerpt);
    Item {
        id: group.id().to_string(),
        kind: match group.bond {
            Bond::Family(_) => "family",
            Bond::Cause(_) => "cause",
            Bond::Alone => "failure",
        },
        label: group.news().label(),
        error: group.brief(),
        extent: group.extent().words(),
        blocked: group.skipped(),
        advice: group.first().advice(),
        suspects: group.suspects.iter().map(wording::suspect).collect(),
        excerpt: excerpt.map(|line| line.text.clone()).collect(),
        failures: group
            .entries
            .iter()
            .map(|entry| entry.failure.id.to_string())
            .collect(),
    }
}
