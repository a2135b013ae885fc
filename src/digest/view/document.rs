//! The whole digest as JSON, for a channel. docs/channels.md describes each field.

use serde::Serialize;

use crate::digest::contents::key_of;
use crate::digest::plan::{Item, Plan};
use crate::digest::{Entry, Envelope, PortEntry};
use crate::present::json::FailureJson;
use crate::present::missing::MissingJson;
use crate::present::wording;
use crate::track::news::News;

#[derive(Serialize)]
pub struct Document<'a> {
    key: &'a str,
    channel: &'a str,
    created: String,
    subject: &'a str,
    text: &'a str,
    items: Vec<ItemJson>,
    failures: Vec<EntryJson<'a>>,
    ports: Vec<PortJson<'a>>,
    notices: Vec<&'a str>,
}

#[derive(Serialize)]
struct EntryJson<'a> {
    #[serde(flatten)]
    failure: FailureJson,
    label: &'static str,
    notes: &'a [String],
    needs_merge: bool,
}

#[derive(Serialize)]
struct PortJson<'a> {
    #[serde(flatten)]
    port: MissingJson<'a>,
    label: &'static str,
}

#[derive(Serialize)]
struct ItemJson {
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

impl<'a> Plan<'a> {
    pub fn document(
        &self,
        envelope: &'a Envelope,
        subject: &'a str,
        text: &'a str,
    ) -> Document<'a> {
        let is_told =
            |entry: &&Entry| !matches!(entry.news, News::Nothing | News::GaveWay | News::Muted);
        let json = |entry: &'a Entry| EntryJson {
            failure: FailureJson::new(entry),
            label: entry.news.label(),
            notes: &entry.notes,
            needs_merge: entry.needs_merge(),
        };
        let port = |entry: &&'a PortEntry| PortJson {
            port: MissingJson::new(&entry.problem),
            label: entry.reason.news().label(),
        };
        Document {
            ports: self.ports.iter().map(port).collect(),
            key: key_of(&envelope.message_id),
            channel: envelope.to.key(),
            created: self.contents.now.iso(),
            subject,
            text,
            items: self.groups.iter().map(item).collect(),
            failures: self
                .entries
                .iter()
                .copied()
                .filter(is_told)
                .map(json)
                .collect(),
            notices: self
                .contents
                .notices
                .iter()
                .map(|notice| notice.text.as_str())
                .collect(),
        }
    }
}

fn item(group: &Item) -> ItemJson {
    let excerpt = group
        .detail
        .iter()
        .flat_map(|detail| &detail.lead.diagnosis.excerpt);
    ItemJson {
        id: group.id(),
        kind: group.kind(),
        label: group.news().label(),
        error: group.title(),
        extent: group.extent().words(),
        blocked: group.blocks(),
        advice: group.advice(),
        suspects: group.suspects().iter().map(wording::suspect).collect(),
        excerpt: excerpt.map(|line| line.text.clone()).collect(),
        failures: group
            .members
            .iter()
            .map(|entry| entry.failure.id.to_string())
            .collect(),
    }
}
