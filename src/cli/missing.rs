//! How `list` and `show` print the ports that are skipped, marked broken or expiring.

use std::collections::BTreeSet;

use anyhow::Result;

use super::lookup;
use super::output::{Output, RecipientJson};
use crate::base::counts::count;
use crate::base::table;
use crate::base::time::Time;
use crate::intake::ReportId;
use crate::pipeline::announce::audience::{Audience, DueAudience};
use crate::present::missing::{self, BlockerGroup, MissingJson, blocker_groups, branches};
use crate::present::story::Calendar;
use crate::present::wording::{fill, some_of};
use crate::query::View;
use crate::track::missing::{Expiring, JailSurvey, Missing};
use crate::track::news::News;
use crate::track::port_news::{
    ALREADY_TOLD, MissingPackages, PortKey, Watcher, expiry_news, reason_for_silence,
};

pub fn print_blocked(rows: &[MissingJson], out: &mut Output) -> Result<()> {
    let mut cells = vec![["PORT", "WHERE", "SINCE", "BEHIND"].map(String::from)];
    cells.extend(rows.iter().map(|row| {
        [
            row.port.to_owned(),
            branches(row.targets.iter().copied()),
            row.since
                .iter()
                .flat_map(|time| time.split('T').next())
                .collect(),
            some_of(&Vec::from_iter(&row.blockers), usize::MAX),
        ]
    }));
    out.lines(&table::lines(cells, 40).join("\n"))
}

/// What is missing of one port, or because of it.
pub struct MissingOfPort<'a> {
    own: Vec<(&'a JailSurvey, &'a Missing)>,
    /// The watched ports that are skipped for it.
    behind: Vec<(&'a JailSurvey, &'a Missing)>,
    expiring: Vec<&'a Expiring>,
    now: Time,
}

impl<'a> MissingOfPort<'a> {
    /// Finds the port by its origin, or by the name after its category.
    pub fn find(all: &'a MissingPackages, name: &str, now: Time) -> MissingOfPort<'a> {
        let is_named = |port: &str| lookup::is_name_of(name, port);
        MissingOfPort {
            now,
            own: all
                .current(now)
                .filter(|(_, missing)| is_named(&missing.port))
                .collect(),
            behind: all
                .current(now)
                .filter(|(jail, missing)| {
                    jail.blocker_of(missing)
                        .is_some_and(|blocker| is_named(&blocker.port))
                })
                .collect(),
            expiring: all
                .expiring
                .iter()
                .filter(|expiring| is_named(&expiring.port))
                .collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.own.is_empty() && self.behind.is_empty() && self.expiring.is_empty()
    }

    /// The failed build of the port, if it is a blocker, or else that of its blocker.
    pub fn blockers_report(&self) -> Option<ReportId> {
        self.behind
            .iter()
            .chain(&self.own)
            .find_map(|(jail, missing)| jail.blocker_of(missing)?.report)
    }

    pub fn is_skipped(&self) -> bool {
        self.own
            .iter()
            .any(|(jail, missing)| jail.blocker_of(missing).is_some())
    }

    pub fn json(&self) -> Vec<MissingJson<'a>> {
        let mut rows = MissingJson::of_packages(self.own.iter().chain(&self.behind).copied());
        rows.extend(
            self.expiring
                .iter()
                .map(|expiring| MissingJson::of_expiry(expiring)),
        );
        rows
    }

    /// How many lines it takes below a failure.
    pub fn height(&self) -> usize {
        if self.is_empty() {
            0
        } else {
            1 + self.sentences().len()
        }
    }

    /// A line each on what is missing.
    fn sentences(&self) -> Vec<String> {
        let ports = |packages: &[(&'a JailSurvey, &'a Missing)]| {
            BTreeSet::from_iter(packages.iter().map(|(_, missing)| &missing.port))
        };
        let blockers: BTreeSet<_> = self
            .own
            .iter()
            .filter_map(|(jail, missing)| Some(&jail.blocker_of(missing)?.port))
            .collect();
        let behind = Vec::from_iter(ports(&self.behind));
        let sentences = [
            (!blockers.is_empty())
                .then(|| format!("BLOCKED behind {}", some_of(&Vec::from_iter(blockers), 3))),
            (!behind.is_empty()).then(|| {
                format!(
                    "It blocks {}: {}",
                    count(behind.len(), "watched port"),
                    some_of(&behind, 3)
                )
            }),
        ];
        sentences
            .into_iter()
            .flatten()
            .chain(
                self.marks_and_expiry()
                    .into_iter()
                    .map(|(news, text)| format!("{}: {text}", news.label())),
            )
            .collect()
    }

    fn marks_and_expiry(&self) -> Vec<(News, String)> {
        let marks: Vec<_> = self
            .own
            .iter()
            .copied()
            .filter(|(jail, missing)| jail.blocker_of(missing).is_none())
            .collect();
        let marked = missing::marked(&marks).map(|text| (News::Marked, text));
        marked
            .into_iter()
            .chain(
                self.expiring
                    .iter()
                    .map(|expiring| (News::Expires, missing::expiry(expiring, self.now))),
            )
            .collect()
    }

    /// Prints it in a few lines, below a failure of the port.
    pub fn print_briefly(&self, out: &mut Output) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        out.lines(&format!("\n{}", self.sentences().join("\n")))
    }
    pub fn print(&self, view: View, out: &mut Output) -> Result<()> {
        let groups = |packages: &[_]| {
            blocker_groups(packages.iter().copied(), &|report| {
                view.store.find_report(report)
            })
        };
        let print_error = |group: &BlockerGroup, out: &mut Output| {
            out.lines(&fill(&group.facts(Calendar::utc(view.now)).join(" "), 0))?;
            group
                .report
                .iter()
                .try_for_each(|report| out.excerpt(&report.diagnosis))?;
            out.field("log", group.log_url().map(String::as_str))
        };
        for group in groups(&self.own)? {
            out.heading(&format!(
                "{} is BLOCKED behind {}",
                some_of(&Vec::from_iter(&group.ports), 3),
                group.blocker.port
            ))?;
            print_error(&group, out)?;
        }
        for group in groups(&self.behind)? {
            out.heading(&format!(
                "{} blocks {}",
                group.blocker.port,
                count(group.ports.len(), "watched port")
            ))?;
            print_error(&group, out)?;
            out.lines(&fill(
                &some_of(&Vec::from_iter(&group.ports), usize::MAX),
                0,
            ))?;
        }
        for (news, text) in self.marks_and_expiry() {
            out.heading(news.label())?;
            out.lines(&fill(&text, 0))?;
        }
        Ok(())
    }

    /// For each jail in which the port is missing, and for its expiry: a sentence that says so, and
    /// for each recipient whether they were told, with the reason.
    pub fn explanations(
        &self,
        view: View,
        all: &MissingPackages,
    ) -> Result<Vec<(String, Vec<RecipientJson>)>> {
        let mutes = view.store.mutes()?;
        let sentence = |(jail, missing): &(&JailSurvey, &Missing)| match jail.blocker_of(missing) {
            Some(blocker) => Some(format!(
                "{} is skipped on {}, behind {}",
                missing.port, jail.target, blocker.port
            )),
            None => missing::marked(&[(jail, missing)]),
        };
        let sentences = self.own.iter().filter_map(sentence).chain(
            self.expiring
                .iter()
                .map(|expiring| missing::expiry(expiring, view.now)),
        );
        let mut explanations: Vec<_> = sentences.map(|sentence| (sentence, Vec::new())).collect();
        for recipient in view.store.recipients()? {
            let audience = Audience::new(view, &recipient, &mutes);
            let watcher = DueAudience {
                audience: &audience,
                due: &audience.watches,
                missing: all,
            };
            let told = view.store.port_tellings(recipient.id)?;
            let of_package = |(jail, missing): &(&JailSurvey, &Missing)| {
                let key = PortKey::of(jail, missing);
                let silence = reason_for_silence(jail, missing, told.get(&key), &watcher, view.now);
                watcher
                    .watches(&jail.watch_key(&missing.port, &missing.maintainers))
                    .then_some(silence)
            };
            let of_expiry = |expiring: &&Expiring| {
                let silence = if told.contains_key(&PortKey::of_expiry(expiring)) {
                    ALREADY_TOLD
                } else {
                    "it is muted"
                };
                watcher.is_due_for_expiry(expiring).then(|| {
                    expiry_news(expiring, &told, &watcher, view.now)
                        .is_none()
                        .then_some(silence)
                })
            };
            let silences = self
                .own
                .iter()
                .map(of_package)
                .chain(self.expiring.iter().map(of_expiry));
            for ((_, recipients), silence) in explanations.iter_mut().zip(silences) {
                recipients.extend(silence.map(|silence| {
                    let reason = match silence {
                        None => "their next digest will show it".into(),
                        Some(ALREADY_TOLD) => "it was in an earlier digest".into(),
                        Some(reason) => format!("this causes no digest, because {reason}"),
                    };
                    RecipientJson {
                        address: recipient.address.to_string(),
                        told: silence == Some(ALREADY_TOLD),
                        reason,
                    }
                }));
            }
        }
        Ok(explanations)
    }
}
