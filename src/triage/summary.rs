//! A triage as text to read, or to paste into a bug.

use super::{Case, Reference, Triage, by_maintainer};
use crate::base::counts::{count, number};
use crate::present::group::{self, Group};
use crate::present::shorten::shortened;
use crate::present::wording;

/// Keeps a port's error on one or two lines.
const ERROR_LENGTH: usize = 160;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum TriageOrder {
    Group,
    Maintainer,
}

pub struct Summary {
    pub totals: String,
    pub sections: Vec<SummarySection>,
}

#[derive(Default)]
pub struct SummarySection {
    /// The number of a group.
    pub place: Option<usize>,
    pub title: String,
    /// Sentences on the suspect and the remedy.
    pub remarks: Vec<String>,
    pub excerpt: Vec<String>,
    pub ports: Vec<PortLine>,
}

#[derive(Default)]
pub struct PortLine {
    pub port: String,
    pub url: Option<String>,
    /// A few words each, such as its maintainer.
    pub details: Vec<String>,
    pub errors: Vec<String>,
}

impl Summary {
    pub fn new(triage: &Triage, order: TriageOrder, has_reference: bool) -> Summary {
        let groups = group::groups(&triage.regressions);
        let mut sections: Vec<_> = match order {
            TriageOrder::Group => groups
                .iter()
                .zip(1..)
                .map(|(group, place)| of_group(group, place))
                .collect(),
            TriageOrder::Maintainer => by_maintainer(triage)
                .into_iter()
                .map(|(maintainer, cases)| SummarySection {
                    title: format!(
                        "{} ({})",
                        maintainer.as_deref().unwrap_or("No maintainer named"),
                        count(cases.len(), "port")
                    ),
                    ports: cases.iter().map(|case| line(case, order)).collect(),
                    ..SummarySection::default()
                })
                .collect(),
        };
        let failing = |reference| {
            let cases = triage
                .already_failing
                .iter()
                .filter(|case| case.reference == reference);
            cases.map(|case| line(case, TriageOrder::Group)).collect()
        };
        let names = |ports: &[&str]| {
            ports
                .iter()
                .map(|port| PortLine {
                    port: port.to_string(),
                    ..PortLine::default()
                })
                .collect()
        };
        let rest: [(_, Vec<_>); 4] = [
            (
                "Already failing, now with another error",
                failing(Reference::OtherError),
            ),
            ("Already failing", failing(Reference::SameError)),
            ("Fixed", names(&triage.fixed)),
            (
                "Failing in the reference run, and not tried in this one",
                names(&triage.untried),
            ),
        ];
        for (title, ports) in rest.into_iter().filter(|(_, ports)| !ports.is_empty()) {
            sections.push(SummarySection {
                title: format!("{title}: {}", count(ports.len(), "port")),
                ports,
                ..SummarySection::default()
            });
        }
        Summary {
            totals: totals(triage, groups.len(), has_reference),
            sections,
        }
    }
}

fn totals(triage: &Triage, groups: usize, has_reference: bool) -> String {
    let noun = if has_reference {
        "regression"
    } else {
        "failure"
    };
    let mut text = format!(
        "{}: {}",
        count(triage.ports, "port"),
        count(triage.regressions.len(), noun)
    );
    if groups > 0 {
        text += &format!(" in {}", count(groups, "group"));
    }
    if has_reference {
        text += &format!(
            ", {} already failing, {} fixed",
            number(triage.already_failing.len()),
            number(triage.fixed.len())
        );
    }
    text + "."
}

fn of_group(group: &Group<Case>, place: usize) -> SummarySection {
    let first = group.members[0];
    let mut size = count(group.ports(), "port");
    if group.blocks() > 0 {
        size += &format!(", blocks {}", number(group.blocks()));
    }
    let suspect = group.suspects().first().map(wording::suspect);
    let members = if group.is_upgrade() {
        group
            .parts()
            .into_iter()
            .flat_map(|part| part.members)
            .collect()
    } else {
        group.members.clone()
    };
    SummarySection {
        place: Some(place),
        title: if group.is_upgrade() {
            format!("{} broke {size}", group.title())
        } else {
            format!("{} ({size})", shortened(&group.title(), ERROR_LENGTH))
        },
        remarks: suspect.into_iter().chain(group.advice()).collect(),
        excerpt: first
            .build
            .stored
            .diagnosis
            .excerpt
            .iter()
            .map(|line| line.text.clone())
            .collect(),
        ports: members
            .iter()
            .map(|case| line(case, TriageOrder::Group))
            .collect(),
    }
}

fn line(case: &Case, order: TriageOrder) -> PortLine {
    let mut details = Vec::from_iter(case.failure.phase.clone());
    match order {
        TriageOrder::Group => details.extend(case.maintainer().map(String::from)),
        TriageOrder::Maintainer => details.extend(
            case.suspects
                .first()
                .map(|suspect| format!("suspect: {}", suspect.change)),
        ),
    }
    if case.failure.blames_builder() {
        details.push("probably the builder".into());
    }
    if case.failure.skipped() > 0 {
        details.push(format!(
            "blocks {}",
            number(case.failure.skipped() as usize)
        ));
    }
    let mut errors = vec![wording::brief(&case.failure)];
    for other in &case.others {
        let headline = other
            .stored
            .diagnosis
            .headline
            .as_ref()
            .map_or("no error found", |line| &line.text);
        errors.push(format!("{}: {headline}", other.stored.report.package));
    }
    errors.extend(
        case.remark()
            .filter(|_| case.reference == Reference::OtherError),
    );
    PortLine {
        port: case.failure.port.clone(),
        url: case.failure.log_url.clone(),
        details,
        errors: errors
            .iter()
            .map(|error| shortened(error, ERROR_LENGTH))
            .collect(),
    }
}
