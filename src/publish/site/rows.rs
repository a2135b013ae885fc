//! A problem as a row of the site's lists.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::maintainers::Maintainer;
use crate::poudriere::target::Target;
use crate::present::overview::Overview;
use crate::present::story::Calendar;
use crate::present::{missing, wording};
use crate::track::news::News;
use crate::track::problem::Problem;
use crate::track::{NextStep, State};

#[derive(Serialize)]
pub struct FailureRow {
    pub id: String,
    /// The page that says more of it.
    pub page: String,
    /// Its place in a list of things to do.
    pub step: usize,
    pub port: String,
    farm: String,
    is_unseen: bool,
    phase: Option<String>,
    /// What the headline has before `brief`, such as a file and a line.
    position: String,
    pub brief: String,
    /// Where it fails, in few words.
    extent: String,
    /// The names of its targets, unless `extent` leaves no doubt about them.
    targets: Vec<String>,
    /// The names and traits that some of its targets have, and those that all of them have.
    pub on: BTreeSet<String>,
    only_on: BTreeSet<String>,
    skipped: u32,
    since: String,
    pub maintainers: BTreeSet<Maintainer>,
    /// What the filter finds it by, besides the text of its row.
    pub words: String,
    log: Option<String>,
    /// The group that it shares with other ports.
    pub group: Option<GroupLink>,
    tags: Vec<&'static str>,
}

#[derive(Clone, Serialize)]
pub struct GroupLink {
    pub page: String,
    pub id: String,
    /// This is `upgrade`, `cause` or `family`.
    pub kind: &'static str,
    pub title: String,
    pub ports: usize,
}

/// What the site of a single run says of one of its failures.
pub struct InRun {
    /// How it stands to the reference run, if there is one.
    pub tag: Option<&'static str>,
    pub log: Option<String>,
    pub reference_log: Option<String>,
}

/// The names and, for jails, the traits that some of the targets have, and those that all of them
/// have.
fn places<'a>(
    targets: impl IntoIterator<Item = &'a String>,
    are_jails: bool,
) -> (BTreeSet<String>, BTreeSet<String>) {
    let words_for = |target: &String| {
        let traits = Target::parse(target)
            .traits()
            .into_iter()
            .filter(|_| are_jails);
        BTreeSet::from_iter(traits.map(String::from).chain([target.clone()]))
    };
    let words = Vec::from_iter(targets.into_iter().map(words_for));
    let of_some = BTreeSet::from_iter(words.iter().flatten().cloned());
    let of_all = of_some
        .iter()
        .filter(|word| words.iter().all(|of_one| of_one.contains(*word)))
        .cloned()
        .collect();
    (of_some, of_all)
}

impl FailureRow {
    pub fn new(
        overview: &Overview,
        maintainers: BTreeSet<Maintainer>,
        group: Option<GroupLink>,
        in_run: Option<&InRun>,
    ) -> FailureRow {
        let Overview {
            failure,
            extent,
            state,
            ..
        } = overview;
        let (on, only_on) = places(&extent.failing, failure.is_port());
        let brief = wording::brief(failure);
        let position = failure
            .headline
            .as_deref()
            .and_then(|headline| headline.strip_suffix(&brief));
        let summary = extent.words();
        let is_everywhere = extent.jails.len() > 1 && extent.failing.is_superset(&extent.jails);
        let needs_name = |target: &&String| !is_everywhere && !summary.contains(*target);
        let step = match failure.next_step() {
            Some(NextStep::Merge) => 1,
            Some(NextStep::Wait) => 2,
            _ => 0,
        };
        let tags = [
            in_run.and_then(|in_run| in_run.tag),
            (*state == State::NotSeen).then_some(News::NotSeen.label()),
            failure.blames_builder().then_some(News::Builder.label()),
            [None, Some("TO MERGE"), Some("WAITING")][step],
        ];
        let ids = [
            Some(failure.id.0),
            failure.cause.map(|id| id.0),
            failure.family_id.map(|id| id.0),
        ];
        let of_group = group
            .iter()
            .flat_map(|group| [group.id.clone(), group.title.clone()]);
        FailureRow {
            words: Vec::from_iter(
                ids.into_iter()
                    .flatten()
                    .map(|id| id.to_string())
                    .chain(of_group),
            )
            .join(" "),
            log: in_run.and_then(|in_run| in_run.log.clone()),
            id: failure.id.to_string(),
            page: format!("failure-{}.html", failure.id),
            step,
            port: failure.port.clone(),
            farm: failure.farm.clone(),
            is_unseen: *state == State::NotSeen,
            phase: failure.phase.clone(),
            position: position.unwrap_or_default().to_owned(),
            brief,
            targets: extent.failing.iter().filter(needs_name).cloned().collect(),
            extent: summary,
            on,
            only_on,
            skipped: failure.skipped(),
            since: failure.first_bad().date(),
            maintainers,
            group,
            tags: tags.into_iter().flatten().collect(),
        }
    }

    /// The row of a port that is blocked, marked or expiring. These come after the failures.
    pub fn of_port(
        problem: &Problem,
        maintainers: BTreeSet<Maintainer>,
        page: String,
        calendar: Calendar,
    ) -> FailureRow {
        let (step, news) = match problem {
            Problem::Marked(_) => (4, News::NoLongerBuilt),
            Problem::Expires(_) => (5, News::Expires),
            _ => (3, News::Blocked),
        };
        let targets = BTreeSet::from_iter(problem.gaps().iter().map(|gap| &gap.target));
        let (on, only_on) = places(targets.iter().copied(), true);
        let sentence = missing::sentence(problem, calendar);
        FailureRow {
            id: String::new(),
            page,
            step,
            port: problem.port().to_owned(),
            farm: problem
                .absence()
                .map(|absence| absence.farm.clone())
                .unwrap_or_default(),
            is_unseen: false,
            phase: None,
            position: String::new(),
            brief: sentence
                .strip_prefix(problem.port())
                .unwrap_or(&sentence)
                .trim()
                .to_owned(),
            extent: missing::branches(problem.gaps()),
            targets: targets.into_iter().cloned().collect(),
            on,
            only_on,
            skipped: 0,
            since: problem
                .gaps()
                .iter()
                .map(|gap| gap.since.date())
                .min()
                .unwrap_or_default(),
            maintainers,
            words: String::new(),
            log: None,
            group: None,
            tags: vec![news.label()],
        }
    }
}

/// What the filter goes by in a line that stands for several failures.
#[derive(Serialize)]
pub struct Searchable {
    /// The words of their ports, ids and errors.
    words: String,
    maintainers: BTreeSet<Maintainer>,
    /// Where they fail, each in the few words of its own row.
    extents: BTreeSet<String>,
}

impl Searchable {
    pub fn of<'a>(rows: impl IntoIterator<Item = &'a FailureRow>) -> Searchable {
        let (mut words, mut maintainers) = (BTreeSet::new(), BTreeSet::new());
        let mut extents = BTreeSet::new();
        for row in rows {
            extents.insert(row.extent.clone());
            let texts = [&row.port, &row.words, &row.brief];
            words.extend(texts.into_iter().flat_map(|text| text.split(' ')));
            maintainers.extend(row.maintainers.iter().cloned());
        }
        Searchable {
            words: Vec::from_iter(words).join(" "),
            maintainers,
            extents,
        }
    }
}

/// Groups the rows by each of their `keys`, the largest group first.
pub fn grouped<'a, Key: Ord, Keys: IntoIterator<Item = Key>>(
    rows: &'a [FailureRow],
    keys: impl Fn(&'a FailureRow) -> Keys,
) -> Vec<(Key, Vec<&'a FailureRow>)> {
    let mut groups: BTreeMap<Key, Vec<&FailureRow>> = BTreeMap::new();
    for row in rows {
        for key in keys(row) {
            groups.entry(key).or_default().push(row);
        }
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, rows)| std::cmp::Reverse(rows.len()));
    groups
}
