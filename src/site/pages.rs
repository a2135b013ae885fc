//! The site's pages, from the state.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use jiff::tz::TimeZone;
use minijinja::value::Serde;
use minijinja::{Value, context};
use regex::Regex;
use serde::Serialize;

use super::Contents;
use super::plot::plot;
use crate::digest::{self, links, wording};
use crate::hash::stable_hash;
use crate::sanitize::clip;
use crate::time::Time;
use crate::track::Dossier;
use crate::track::{CauseId, Ending, Failure};

macro_rules! template {
    ($name:literal) => {
        ($name, include_str!(concat!("templates/", $name)))
    };
}

const TEMPLATES: [(&str, &str); 7] = [
    template!("base.html"),
    template!("failures.html"),
    template!("failure.html"),
    template!("causes.html"),
    template!("maintainers.html"),
    template!("grid.html"),
    template!("parts.html"),
];
/// A cause's page has them all.
const OTHER_PORTS_SHOWN: usize = 20;

#[derive(Clone, Serialize)]
struct Row {
    id: String,
    port: String,
    farm: String,
    state: &'static str,
    phase: String,
    category: &'static str,
    brief: String,
    targets: Vec<String>,
    skipped: u32,
    since: String,
    maintainers: BTreeSet<Maintainer>,
    /// Only if other ports share it.
    cause: Option<String>,
}

/// Maintainers are often recipients, so only the part before the `@` is shown.
#[derive(Clone, Serialize, PartialEq, Eq, PartialOrd, Ord)]
struct Maintainer {
    name: String,
    page: String,
}

impl Maintainer {
    fn new(address: &str) -> Maintainer {
        let address = address.to_lowercase();
        let name = address.split('@').next().unwrap_or_default().to_owned();
        let plain: String = name
            .chars()
            .filter(char::is_ascii_alphanumeric)
            .take(30)
            .collect();
        Maintainer {
            page: format!(
                "maintainer-{plain}-{:06x}.html",
                stable_hash(&[address.as_bytes()]) >> 40
            ),
            name,
        }
    }
}

fn row(failure: &Failure, shared: &BTreeMap<CauseId, usize>, now: Time) -> Row {
    Row {
        id: failure.id.to_string(),
        port: failure.port.clone(),
        farm: failure.farm.clone(),
        state: failure.state(now).name(),
        phase: failure.phase.clone().unwrap_or_default(),
        category: failure.category.map_or("", |category| category.name()),
        brief: clip(&wording::brief(failure), 160).into_owned(),
        targets: failure.targets().into_iter().map(str::to_owned).collect(),
        skipped: failure.skipped(),
        since: failure.since.date(),
        maintainers: failure
            .newest()
            .iter()
            .flat_map(|spot| &spot.maintainers)
            .map(|address| Maintainer::new(address))
            .collect(),
        cause: failure
            .cause
            .filter(|cause| shared.contains_key(cause))
            .map(|cause| cause.to_string()),
    }
}

/// Groups the rows by each of their `keys`, the largest group first.
fn grouped<'a, K: Ord, Keys: IntoIterator<Item = K>>(
    rows: &'a [Row],
    keys: impl Fn(&'a Row) -> Keys,
) -> Vec<(K, Vec<&'a Row>)> {
    let mut groups: BTreeMap<K, Vec<&Row>> = BTreeMap::new();
    for row in rows {
        for key in keys(row) {
            groups.entry(key).or_default().push(row);
        }
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, rows)| Reverse(rows.len()));
    groups
}

fn value(data: impl Serialize) -> Value {
    Value::from(Serde(&data))
}

/// Hands each file to `put`, and gives the number of open failures.
pub fn render(contents: Contents, put: &mut dyn FnMut(&str, &str) -> Result<()>) -> Result<usize> {
    let Contents {
        mut failures,
        now,
        has_history,
        dossier,
    } = contents;
    let plot = plot(&failures, now).filter(|_| has_history);
    failures.retain(|failure| failure.state(now).is_open());
    let mut shared = BTreeMap::new();
    for cause in failures.iter().filter_map(|failure| failure.cause) {
        *shared.entry(cause).or_insert(0) += 1;
    }
    shared.retain(|_, ports| *ports > 1);
    failures.sort_by_cached_key(|failure| {
        (
            Reverse((failure.skipped(), failure.targets().len())),
            failure.port.clone(),
        )
    });
    let rows: Vec<_> = failures
        .iter()
        .map(|failure| row(failure, &shared, now))
        .collect();

    let mut templates = digest::templates(&TEMPLATES)?;
    templates.add_global("updated", now.format("%Y-%m-%d %H:%M UTC", &TimeZone::UTC));
    // This matches the domain of any mail address, since excerpts can hold maintainers' too.
    let domain = Regex::new(r"(?-u)([\w.+=-])@(?:[\w-]+\.)+[A-Za-z]{2,}\b")?;
    put(
        "site.css",
        concat!(
            include_str!("../digest/templates/digest.css"),
            include_str!("templates/site.css")
        ),
    )?;
    put("site.js", include_str!("templates/site.js"))?;
    let mut page = |name: &str, template: &str, context: Value| {
        put(
            name,
            &domain.replace_all(&templates.get_template(template)?.render(context)?, "$1@…"),
        )
    };

    page(
        "index.html",
        "failures.html",
        context! { title => "Open failures", rows => value(&rows), plot => value(&plot) },
    )?;
    let causes = grouped(&rows, |row| row.cause.as_ref());
    page(
        "causes.html",
        "causes.html",
        context! { title => "Causes", causes => value(&causes) },
    )?;
    for (id, rows) in &causes {
        page(
            &format!("cause-{id}.html"),
            "failures.html",
            context! { title => format!("Cause {id}"), quote => rows[0].brief.clone(), rows => value(rows) },
        )?;
    }
    let maintainers = grouped(&rows, |row| &row.maintainers);
    page(
        "maintainers.html",
        "maintainers.html",
        context! { title => "Maintainers", maintainers => value(&maintainers) },
    )?;
    for (maintainer, rows) in &maintainers {
        page(
            &maintainer.page,
            "failures.html",
            context! { title => format!("Ports of {}", maintainer.name), rows => value(rows) },
        )?;
    }
    let targets: BTreeSet<_> = rows.iter().flat_map(|row| &row.targets).collect();
    let mut ports = grouped(&rows, |row| Some((&row.port, &row.farm)));
    ports.sort_by_key(|(port, _)| *port);
    let cells = |rows: &[&Row]| {
        targets
            .iter()
            .map(|target| {
                rows.iter()
                    .find(|row| row.targets.contains(target))
                    .map(|row| row.id.clone())
            })
            .collect::<Vec<_>>()
    };
    let grid: Vec<_> = ports
        .iter()
        .map(|((port, _), rows)| (port, cells(rows)))
        .collect();
    page(
        "grid.html",
        "grid.html",
        context! { title => "Ports by target", targets => value(&targets), grid => value(&grid) },
    )?;
    for (failure, row) in failures.iter().zip(&rows) {
        let sharing = causes
            .iter()
            .find(|(id, _)| Some(*id) == row.cause.as_ref())
            .map_or(&[][..], |(_, rows)| rows);
        page(
            &format!("failure-{}.html", row.id),
            "failure.html",
            failure_page(dossier(failure)?, now, row, sharing)?,
        )?;
    }
    Ok(rows.len())
}

fn failure_page(dossier: Dossier, now: Time, row: &Row, sharing: &[&Row]) -> Result<Value> {
    let Dossier { failure, lead, .. } = &dossier;
    let facts = digest::story::facts(&dossier, digest::story::Calendar::utc(now));
    let spots = failure.spots.iter().map(|spot| {
        let state = spot.end.map_or("failing", |end| match end.how {
            Ending::Built => "fixed",
            Ending::Ignored | Ending::Removed => "no longer built",
            Ending::OtherError => "another error",
        });
        (&spot.target, &spot.package, state, spot.seen.date())
    });
    let others: Vec<_> = sharing
        .iter()
        .filter(|other| other.id != row.id)
        .take(OTHER_PORTS_SHOWN)
        .map(|other| (&other.id, &other.port))
        .collect();
    let links = [
        ("Log", lead.report.log_url.clone()),
        ("Build", lead.report.build_url.clone()),
        ("History", links::history(failure)),
        ("File a bug", links::new_bug(failure, &lead)),
    ];
    Ok(context! {
        title => failure.port.clone(),
        row => value(row),
        facts => facts.join(" "),
        excerpt => value(wording::excerpt(&lead.diagnosis)),
        advice => failure.advice(),
        spots => value(spots.collect::<Vec<_>>()),
        others => value(others),
        sharing => sharing.len(),
        links => value(links),
    })
}
