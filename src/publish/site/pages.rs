//! The site's pages. None holds the time of day, so a page changes only when its facts do.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use anyhow::Result;
use minijinja::value::Serde;
use minijinja::{Environment, Value, context};
use serde::Serialize;

use super::maintainers::MaintainerPages;
use super::plot::plot;
use super::rows::{FailureRow, GroupLink, InRun, Searchable, grouped};
use crate::base::hash::stable_hash;
use crate::base::time::Time;
use crate::present::grid::Grid;
use crate::present::group::{self, Group, GroupKey};
use crate::present::missing::blocker_groups;
use crate::present::overview::{FailureDetail, Overview};
use crate::present::story::{self, Calendar};
use crate::present::templates::templates;
use crate::present::{links, wording};
use crate::suspect::Suspect;
use crate::track::problem::{Gap, Problem};
use crate::track::{Failure, FailureId};

macro_rules! template {
    ($name:literal) => {
        ($name, include_str!(concat!("templates/", $name)))
    };
}

const TEMPLATES: [(&str, &str); 10] = [
    template!("blocker.html"),
    template!("missing.html"),
    template!("base.html"),
    template!("failures.html"),
    template!("failure.html"),
    template!("causes.html"),
    template!("cause.html"),
    template!("maintainers.html"),
    template!("grid.html"),
    template!("parts.html"),
];
const STYLES: &str = concat!(
    include_str!("../../present/templates/common.css"),
    include_str!("templates/site.css")
);
const FIXES_SHOWN: usize = 5;

/// The text of each file of a site, by its name.
pub type Files = BTreeMap<String, String>;

/// What the list of causes says of one cause or family.
#[derive(Serialize)]
struct GroupRow {
    link: GroupLink,
    extent: String,
    skipped: usize,
    /// How many of its ports are regressions, in a run that has a reference.
    regressions: Option<usize>,
    suspect: Option<String>,
    searchable: Searchable,
}

struct PageWriter<'a> {
    templates: Environment<'static>,
    maintainers: MaintainerPages,
    calendar: Calendar<'static>,
    contents: &'a SiteContents<'a>,
    /// The ports that the run has broken, if it has a reference.
    regressions: Option<&'a HashSet<&'a str>>,
    files: Files,
}

fn value(data: impl Serialize) -> Value {
    Value::from(Serde(&data))
}

/// Returns the site's files and the number of open failures in them.
pub fn render(contents: SiteContents) -> Result<(Files, usize)> {
    let SiteContents { overviews, now, .. } = contents;
    let plot = plot(contents.history, now);
    let has_reference = |run: &&SiteRun| run.failures.values().any(|failure| failure.tag.is_some());
    let mut writer = PageWriter {
        templates: templates(&TEMPLATES)?,
        maintainers: MaintainerPages::new(
            overviews.iter().map(|overview| &overview.failure),
            contents.port_problems,
        )?,
        calendar: Calendar::utc(now),
        contents: &contents,
        regressions: contents
            .run
            .as_ref()
            .filter(has_reference)
            .map(|run| &run.regressions),
        files: Files::from([
            ("site.css".into(), STYLES.into()),
            ("site.js".into(), include_str!("templates/site.js").into()),
        ]),
    };

    let (mut rows, mut groups) = (Vec::new(), Vec::new());
    for group in group::groups(overviews) {
        groups.extend(writer.group(&group, &mut rows)?);
    }
    groups.sort_by_key(|group| {
        std::cmp::Reverse((group.regressions, group.link.ports, group.skipped))
    });
    let mut by_damage: Vec<_> = overviews.iter().map(Group::single).collect();
    let is_regression = |port: &str| {
        contents
            .run
            .as_ref()
            .is_some_and(|run| run.regressions.contains(port))
    };
    by_damage.sort_by_cached_key(|group| (!is_regression(&group.first().port), group.rank()));
    let ranks: BTreeMap<_, _> = by_damage.iter().map(Group::id).zip(0..).collect();
    rows.sort_by_key(|row| ranks.get(&row.id));
    let grid = Grid::new(
        by_damage.iter().flat_map(Group::overviews),
        usize::MAX,
        usize::MAX,
    );

    let searchable: BTreeMap<_, _> = grouped(&rows, |row| [row.port.clone()])
        .into_iter()
        .map(|(port, rows)| (port, Searchable::of(rows)))
        .collect();

    let open = rows.len();
    if contents.run.is_none() {
        let others = writer.missing_pages(&rows)?;
        rows.extend(others);
    }
    let index = context! { title => "Open failures", open, today => now.date(), plot => value(&plot), ..list(rows.iter()) };
    writer.page("index.html", "failures.html", index)?;
    writer.page(
        "causes.html",
        "causes.html",
        context! { title => "Upgrades, causes and families", groups => value(&groups) },
    )?;
    writer.page(
        "grid.html",
        "grid.html",
        context! { title => "Ports by target", grid => value(grid), searchable => value(searchable), regressions => value(writer.regressions) },
    )?;
    writer.maintainer_pages(&rows)?;
    writer.files.extend(
        contents
            .run
            .iter()
            .flat_map(|run| &run.logs)
            .map(|(name, text)| {
                (
                    name.clone(),
                    writer.maintainers.without_domains(text).into_owned(),
                )
            }),
    );
    Ok((writer.files, open))
}

/// What a page needs for a list of failures with its filter.
fn list<'a>(rows: impl Iterator<Item = &'a FailureRow>) -> Value {
    let rows: Vec<_> = rows.collect();
    let choices: BTreeSet<_> = rows.iter().flat_map(|row| &row.on).collect();
    context! { rows => value(&rows), choices => value(choices) }
}

impl PageWriter<'_> {
    fn page(&mut self, name: &str, template: &str, context: Value) -> Result<()> {
        let run = self
            .contents
            .run
            .as_ref()
            .map(|run| run.description.clone());
        let context = context! { run, ..context };
        let text = self.templates.get_template(template)?.render(context)?;
        self.files.insert(
            name.to_owned(),
            self.maintainers.without_domains(&text).into_owned(),
        );
        Ok(())
    }

    /// Writes the page of each member and adds its row to `all_rows`. Unless the group is a single
    /// failure, it also writes the group's page, and returns its row for the list of groups.
    fn group(&mut self, group: &Group, all_rows: &mut Vec<FailureRow>) -> Result<Option<GroupRow>> {
        let link = (group.key != GroupKey::Single).then(|| GroupLink {
            page: match &group.key {
                // A package's name comes from a log, so it does not name a file.
                GroupKey::Upgrade(change) => format!(
                    "upgrade-{:x}.html",
                    stable_hash(&[change.plainly().as_bytes()]) >> 32
                ),
                _ => format!("cause-{}.html", group.id()),
            },
            id: group.id(),
            kind: group.kind(),
            title: group.title(),
            ports: group.ports(),
        });
        let start = all_rows.len();
        for (overview, _) in group
            .sections()
            .into_iter()
            .flat_map(|(_, members)| members)
        {
            let failure = &overview.failure;
            let row = FailureRow::new(
                overview,
                self.maintainers.of(failure),
                link.clone(),
                self.in_run(failure),
            );
            self.failure_page(&(self.contents.detail)(failure)?, &row)?;
            all_rows.push(row);
        }
        let Some(link) = link else { return Ok(None) };
        let (rows, suspects, extent, skipped) = (
            &all_rows[start..],
            group.suspects(),
            group.extent(),
            group.blocks(),
        );
        let regressions = self.regressions.map(|regressions| {
            let ports = rows.iter().map(|row| &*row.port);
            BTreeSet::from_iter(ports.filter(|port| regressions.contains(port))).len()
        });
        let facts = [Some(story::place(&extent)), story::blocking(skipped)];
        let context = context! {
            title => link.title.clone(),
            advice => group.advice(),
            regressions,
            group => value(&link),
            id => group.id(),
            facts => value(Vec::from_iter(facts.into_iter().flatten())),
            example => value(rows.iter().find(|row| row.id == group.first().id.to_string())),
            ..context! { ..self.explanation(&(self.contents.detail)(group.first())?, &suspects), ..list(rows.iter()) }
        };
        self.page(&link.page, "cause.html", context)?;
        let suspect = suspects.first().map(|suspect| suspect.change.to_string());
        Ok(Some(GroupRow {
            searchable: Searchable::of(rows),
            regressions,
            link,
            extent: extent.words(),
            skipped,
            suspect,
        }))
    }

    fn in_run(&self, failure: &Failure) -> Option<&InRun> {
        self.contents.run.as_ref()?.failures.get(&failure.id)
    }

    fn log_of(&self, detail: &FailureDetail) -> Option<String> {
        detail
            .lead
            .report
            .log_url
            .clone()
            .or_else(|| self.in_run(&detail.failure)?.log.clone())
    }

    /// What the page of a failure and that of a cause both say about the error.
    fn explanation(&self, detail: &FailureDetail, suspects: &[Suspect]) -> Value {
        let suspects: Vec<_> = suspects
            .iter()
            .map(|suspect| (suspect.change.to_string(), &suspect.reason))
            .collect();
        let fixes = detail.fixes.iter().take(FIXES_SHOWN);
        context! {
            excerpt => value(wording::excerpt(&detail.lead.diagnosis)),

            log_url => self.log_of(detail),
            suspects => value(suspects),
            fixes => value(Vec::from_iter(fixes.map(|fix| story::fix(fix, self.calendar)))),
        }
    }

    fn failure_page(&mut self, detail: &FailureDetail, row: &FailureRow) -> Result<()> {
        let (failure, lead) = (&detail.failure, &detail.lead);
        let comparison = detail.comparison();
        let mut facts = story::facts(detail, self.calendar);
        facts.extend(story::other_baseline(detail, self.calendar));
        let links = [
            ("Log", self.log_of(detail)),
            (
                "Log of the reference run",
                self.in_run(failure)
                    .and_then(|in_run| in_run.reference_log.clone()),
            ),
            ("Build", lead.report.build_url.clone()),
            ("History", links::history(failure)),
            ("Find a bug", links::find_bugs(failure)),
            ("File a bug", links::new_bug(failure, lead)),
        ];
        let context = context! {
            title => failure.port.clone(),
            advice => detail.advice(),
            row => value(row),
            facts => value(facts),
            links => value(links),
            by_target => value(story::target_rows(detail, self.calendar.now)),
            changes => value(comparison.map(|comparison| Vec::from_iter(comparison.changes.iter().map(ToString::to_string)))),
            git_logs => value(comparison.map(|comparison| &comparison.git_logs)),
            ..self.explanation(detail, comparison.map_or(&[], |comparison| &comparison.suspects))
        };
        self.page(&format!("failure-{}.html", row.id), "failure.html", context)
    }

    /// Writes the pages of the ports that have no package without having failed, or that expire,
    /// and returns their rows. `failures` are the rows that a blocker may have of its own.
    fn missing_pages(&mut self, failures: &[FailureRow]) -> Result<Vec<FailureRow>> {
        let problems = self.contents.port_problems;
        let (mut blockers, mut pages) = (Vec::new(), HashMap::new());
        for group in blocker_groups(problems) {
            let farm = group
                .blocked
                .first()
                .and_then(|problem| problem.absence())
                .map_or("", |absence| &absence.farm);
            // A port's name comes from a builder, so it does not name a file.
            let page = format!(
                "blocker-{:x}.html",
                stable_hash(&[farm.as_bytes(), group.blocker.port.as_bytes()]) >> 32
            );
            let mut by_target: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
            for problem in &group.blocked {
                pages.entry(problem.id()).or_insert(page.clone());
                let is_behind = |gap: &&Gap| {
                    gap.blocker()
                        .is_some_and(|blocker| blocker.port == group.blocker.port)
                };
                for gap in problem.gaps().iter().filter(is_behind) {
                    by_target
                        .entry(&gap.target)
                        .or_default()
                        .insert(problem.port());
                }
            }
            let maintainers = BTreeSet::from_iter(
                group
                    .blocked
                    .iter()
                    .flat_map(|problem| self.maintainers.of_problem(problem)),
            );
            let blocker = context! {
            title => group.blocker.port.clone(),
            page => page.clone(),
            failure_page => failures.iter().find(|row| Some(&row.port) == group.blocker.told_as.as_ref()).map(|row| row.page.clone()),
            error => group.error(),
            branches => group.branches(),
            facts => group.facts(self.calendar).join(" "),
            excerpt => value(group.blocker.report.as_ref().map(|report| wording::excerpt(&report.diagnosis))),
            log_url => group.log_url().cloned(),
            ports => value(group.ports()),
            by_target => value(Vec::from_iter(by_target)),
            maintainers => value(maintainers),
            };
            self.page(&page, "blocker.html", blocker.clone())?;
            blockers.push(blocker);
        }
        let row = |problem: &Problem| {
            let page = pages.get(&problem.id()).cloned().unwrap_or_else(|| {
                "missing.html#q=".to_owned()
                    + &String::from_iter(url::form_urlencoded::byte_serialize(
                        problem.port().as_bytes(),
                    ))
            });
            FailureRow::of_port(
                problem,
                self.maintainers.of_problem(problem),
                page,
                self.calendar,
            )
        };
        let mut rows = Vec::from_iter(problems.iter().map(row));
        rows.sort_by_key(|row| row.step);
        let others = Vec::from_iter(
            rows.iter()
                .filter(|row| row.page.starts_with("missing.html")),
        );
        self.page("missing.html", "missing.html", context! { title => "Blocked, marked and expiring ports", blockers, rows => value(others) })?;
        Ok(rows)
    }

    fn maintainer_pages(&mut self, rows: &[FailureRow]) -> Result<()> {
        let mut listed = Vec::new();
        for (maintainer, mut rows) in grouped(rows, |row| &row.maintainers) {
            rows.sort_by_key(|row| row.step);
            let context = context! { title => format!("Ports of {}", maintainer.name), ..list(rows.iter().copied()) };
            self.page(&maintainer.page, "failures.html", context)?;
            // In a run that has a reference, only the regressions are counted.
            rows.retain(|row| {
                self.regressions
                    .is_none_or(|ports| ports.contains(&*row.port))
            });
            let mut ports: Vec<_> = rows.iter().map(|row| &row.port).collect();
            ports.dedup();
            listed.push((maintainer, rows.len(), wording::some_of(&ports, 3)));
        }
        listed.sort_by_key(|(_, count, _)| std::cmp::Reverse(*count));
        let counted = if self.regressions.is_some() {
            "regressions"
        } else {
            "problems"
        };
        self.page(
            "maintainers.html",
            "maintainers.html",
            context! { title => "Maintainers", counted, maintainers => value(listed) },
        )
    }
}

/// A run that `triage` has read.
pub struct SiteRun<'a> {
    /// Sentences that name it and its reference run, and count its failures.
    pub description: String,
    pub failures: HashMap<FailureId, InRun>,
    /// These come first in the list.
    pub regressions: HashSet<&'a str>,
    /// The logs that are served with the site, by their files' names.
    pub logs: Files,
}

/// All that a site is written from.
pub struct SiteContents<'a> {
    /// The open failures.
    pub overviews: &'a [Overview],
    /// All failures over time, for the plot. A single run has none.
    pub history: &'a [Failure],
    pub now: Time,
    /// The watched ports that are blocked, marked or expiring.
    pub port_problems: &'a [Problem],
    /// The site is of this single run, and not of the state.
    pub run: Option<SiteRun<'a>>,
    pub detail: &'a dyn Fn(&Failure) -> Result<FailureDetail>,
}
