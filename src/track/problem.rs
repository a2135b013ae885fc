//! Whatever keeps a watched port from having a package, or soon will.
//!
//! A port fails, is skipped behind a blocker, is marked so that the builder ignores it, or has an
//! expiration date. All four are told, muted, noted and looked up in the same way.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::commits::Commit;
use super::{Failure, FailureId, StoredReport, UNSEEN_AFTER};
use crate::base::time::Time;
use crate::intake::habits::Framework;
use crate::intake::{Branch, WatchKey};
use crate::poudriere::marks::is_for_other_architectures;

#[derive(Clone, Debug)]
pub enum Problem {
    Failure(Box<Failure>),
    Blocked(Absence),
    Marked(Absence),
    Expires(Expiring),
}

/// The kinds of problem that no mail reports.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::EnumString,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum PortState {
    Blocked,
    Marked,
    Expires,
}

/// What a problem is known by. A port has at most one problem in each [`PortState`] on a farm.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum ProblemId {
    Failure(FailureId),
    /// The farm is empty for an expiry, which is a fact of the ports tree.
    Port {
        farm: String,
        port: String,
        state: PortState,
    },
}

/// A port that has no package on some targets, although it was not tried there.
#[derive(Clone, Debug)]
pub struct Absence {
    pub farm: String,
    pub port: String,
    /// Where the package is missing now. This is empty once the problem is over.
    pub gaps: Vec<Gap>,
    /// Where it was missing, and has been built since.
    pub filled: Vec<Gap>,
}

/// A package that is missing on one target.
#[derive(Clone, Debug)]
pub struct Gap {
    pub target: String,
    pub branch: Branch,
    pub maintainers: Vec<String>,
    pub version: Option<String>,
    pub obstacle: Obstacle,
    /// The commit that marked the port, if git shows it.
    pub set_by: Option<Commit>,
    /// When the first and the last build that listed it so began, and how many did in a row.
    pub since: Time,
    pub seen: Time,
    pub builds_in_a_row: u32,
    /// When the build began that has the package again, if one has.
    pub ended: Option<Time>,
    /// It was missing before the program first looked.
    pub is_old: bool,
}

/// Why a package was not built.
#[derive(Clone, Debug)]
pub enum Obstacle {
    Blocker(Rc<Blocker>),
    /// The builder's reason for ignoring the port, and how many ports were skipped for it.
    Mark {
        reason: String,
        blocks: u32,
    },
}

/// A port that others are skipped for.
#[derive(Debug)]
pub struct Blocker {
    /// This is the package's name if the build data lacks the port.
    pub port: String,
    pub package: String,
    pub framework: Framework,
    /// The port whose watchers hear of the blocker's own problem. A Nix dependency may have none.
    pub told_as: Option<String>,
    pub maintainers: Vec<String>,
    /// The builder's reason, if it ignored the port. Otherwise the port failed.
    pub ignored_for: Option<String>,
    /// Its newest failed build that shows an error, or else its newest.
    pub report: Option<StoredReport>,
}

/// A watched port with an `EXPIRATION_DATE`. It is stored as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expiring {
    pub port: String,
    pub maintainers: Vec<String>,
    pub date: Time,
    pub reason: Option<String>,
    /// When the program first read this date, unless it `is_old`.
    #[serde(default)]
    pub noticed: Time,
    /// The commit that set the date, if git shows it.
    #[serde(skip)]
    pub set_by: Option<Commit>,
    /// It had this date when the program first read the ports tree.
    pub is_old: bool,
}

impl Blocker {
    pub fn is_for_other_architectures(&self) -> bool {
        self.ignored_for
            .as_deref()
            .is_some_and(is_for_other_architectures)
    }
}

impl Gap {
    pub fn blocker(&self) -> Option<&Blocker> {
        match &self.obstacle {
            Obstacle::Blocker(blocker) => Some(blocker),
            Obstacle::Mark { .. } => None,
        }
    }

    /// Every build lists a missing package anew, so one that none has listed for weeks has probably
    /// left the tree.
    pub fn is_recent(&self, now: Time) -> bool {
        now.since(self.seen) <= UNSEEN_AFTER
    }
}

impl Absence {
    pub fn watch_key<'a>(&'a self, gap: &'a Gap) -> WatchKey<'a> {
        WatchKey {
            farm: &self.farm,
            port: &self.port,
            target: &gap.target,
            maintainers: &gap.maintainers,
        }
    }
}

impl Problem {
    pub fn id(&self) -> ProblemId {
        let (farm, state) = match self {
            Problem::Failure(failure) => return ProblemId::Failure(failure.id),
            Problem::Blocked(absence) => (&*absence.farm, PortState::Blocked),
            Problem::Marked(absence) => (&*absence.farm, PortState::Marked),
            Problem::Expires(_) => ("", PortState::Expires),
        };
        ProblemId::Port {
            farm: farm.to_owned(),
            port: self.port().to_owned(),
            state,
        }
    }

    pub fn port(&self) -> &str {
        self.view().port
    }

    /// Returns `None` for a failure.
    pub fn port_state(&self) -> Option<PortState> {
        match self {
            Problem::Failure(_) => None,
            Problem::Blocked(_) => Some(PortState::Blocked),
            Problem::Marked(_) => Some(PortState::Marked),
            Problem::Expires(_) => Some(PortState::Expires),
        }
    }

    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Problem::Failure(failure) => Some(failure),
            _ => None,
        }
    }

    pub fn absence(&self) -> Option<&Absence> {
        match self {
            Problem::Blocked(absence) | Problem::Marked(absence) => Some(absence),
            Problem::Failure(_) | Problem::Expires(_) => None,
        }
    }

    pub fn absence_mut(&mut self) -> Option<&mut Absence> {
        match self {
            Problem::Blocked(absence) | Problem::Marked(absence) => Some(absence),
            Problem::Failure(_) | Problem::Expires(_) => None,
        }
    }

    /// Where its package is missing without a try. A failure and an expiry have no such places.
    pub fn gaps(&self) -> &[Gap] {
        self.absence().map_or(&[], |absence| &absence.gaps)
    }

    pub fn is_open(&self, now: Time) -> bool {
        match self {
            Problem::Failure(failure) => failure.state(now).is_open(),
            Problem::Blocked(absence) | Problem::Marked(absence) => !absence.gaps.is_empty(),
            Problem::Expires(_) => true,
        }
    }

    /// Everybody who maintains the port, or did while it had this problem.
    pub fn maintainers(&self) -> Vec<&String> {
        match self {
            Problem::Failure(failure) => {
                let present = failure
                    .by_target
                    .iter()
                    .flat_map(|there| &there.maintainers);
                present.chain(&failure.former_maintainers).collect()
            }
            Problem::Blocked(absence) | Problem::Marked(absence) => absence
                .gaps
                .iter()
                .chain(&absence.filled)
                .flat_map(|gap| &gap.maintainers)
                .collect(),
            Problem::Expires(expiring) => expiring.maintainers.iter().collect(),
        }
    }

    pub fn view(&self) -> ProblemView<'_> {
        match self {
            Problem::Failure(failure) => ProblemView::from(&**failure),
            Problem::Blocked(absence) | Problem::Marked(absence) => {
                let gaps = if absence.gaps.is_empty() {
                    &absence.filled
                } else {
                    &absence.gaps
                };
                ProblemView {
                    port: &absence.port,
                    failure: None,
                    gaps,
                }
            }
            Problem::Expires(expiring) => ProblemView {
                port: &expiring.port,
                failure: None,
                gaps: &[],
            },
        }
    }
}

/// What mutes, notes and filters look at in a problem of any kind. Of one that is over, its last
/// places count.
#[derive(Clone, Copy)]
pub struct ProblemView<'a> {
    pub port: &'a str,
    pub failure: Option<&'a Failure>,
    pub gaps: &'a [Gap],
}

/// One target on which a problem is.
#[derive(Clone, Copy)]
pub struct Occurrence<'a> {
    pub target: &'a str,
    pub version: Option<&'a str>,
}

impl<'a> From<&'a Failure> for ProblemView<'a> {
    fn from(failure: &'a Failure) -> ProblemView<'a> {
        ProblemView {
            port: &failure.port,
            failure: Some(failure),
            gaps: &[],
        }
    }
}

impl<'a> From<&'a Problem> for ProblemView<'a> {
    fn from(problem: &'a Problem) -> ProblemView<'a> {
        problem.view()
    }
}

impl<'a> ProblemView<'a> {
    /// An expiry has none.
    pub fn occurrences(self) -> impl Iterator<Item = Occurrence<'a>> {
        let is_open = self
            .failure
            .is_some_and(|failure| failure.failing().next().is_some());
        let failed = self
            .failure
            .into_iter()
            .flat_map(|failure| &failure.by_target);
        let failed = failed
            .filter(move |there| there.end.is_none() || !is_open)
            .map(|there| Occurrence {
                target: &there.target,
                version: there.version.as_deref(),
            });
        failed.chain(self.gaps.iter().map(|gap| Occurrence {
            target: &gap.target,
            version: gap.version.as_deref(),
        }))
    }
}
