//! Follows the watched ports that have no package in a jail although they did not fail: those that
//! builds skip behind another port, and those that the builder ignores. No mail tells of either.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::base::sanitize::one_line;
use crate::base::secrets::mask;
use crate::base::time::Time;
use crate::intake::ReportId;
use crate::mail::name;
use crate::poudriere::build_data::{Build, BuildEntry, EntryVerdict, PortEntries};
use crate::poudriere::names::{is_later_flavor, split_package};
use crate::track::problem::PortState;

/// Gives a port's maintainers if somebody watches the port in this jail.
pub type Watched<'a> = dyn Fn(&str) -> Result<Option<Vec<String>>> + 'a;

/// A builder deletes logs, so this many of a blocker's failed builds are kept to show its error.
const LISTINGS_KEPT: usize = 3;

/// What one jail's builds say of the watched ports. It is stored as JSON, so fields are never
/// renamed.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JailSurvey {
    /// What was missing in a build that started by this time was so before the program first
    /// looked.
    pub old_until: Time,
    pub blockers: Vec<SurveyedBlocker>,
    pub ports: Vec<Missing>,
}

/// A port that others were skipped for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SurveyedBlocker {
    /// This is the package's name if the build data lacks the port.
    pub port: String,
    pub package: String,
    pub maintainers: Vec<String>,
    /// The builder's reason, if it ignored the port. Otherwise the port failed.
    pub ignored_for: Option<String>,
    /// Its newest failed build, and those right before it, newest first.
    pub report: Option<ReportId>,
    #[serde(default)]
    pub earlier_reports: Vec<ReportId>,
}

/// A port without a package in one jail.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Missing {
    pub port: String,
    pub maintainers: Vec<String>,
    pub version: Option<String>,
    /// The flavors that are missing. That of a port without flavors is empty.
    flavors: Vec<String>,
    pub why: Why,
    /// When the first and the last build that listed it so began, and how many did in a row.
    pub since: Time,
    pub seen: Time,
    pub builds_in_a_row: u32,
    /// A later build has the package, so it is no longer missing.
    pub has_built: bool,
    /// When that build began. A survey of state format 3 does not say.
    pub built_at: Option<Time>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Why {
    /// It was skipped for the survey's blocker at this index.
    Skipped(usize),
    /// The builder ignores it for this reason, and so many ports were skipped for it.
    Marked { reason: String, blocks: u32 },
}

impl Missing {
    fn end_by(&mut self, build: &Build) {
        self.has_built = true;
        self.built_at.get_or_insert(build.started);
    }

    pub fn state(&self) -> PortState {
        match self.why {
            Why::Skipped(_) => PortState::Blocked,
            Why::Marked { .. } => PortState::Marked,
        }
    }
}

/// A build in which a package failed or was ignored, with its entry there.
pub struct LatestListing {
    pub build: String,
    pub started: Time,
    pub entry: BuildEntry,
    pub has_failed: bool,
}

/// A missing port, with the package that it is skipped for if it is.
struct FollowedPort {
    missing: Missing,
    blocker: String,
}

/// Makes a jail's survey from its builds.
#[derive(Default)]
pub struct Surveyor {
    ports: BTreeMap<String, BTreeMap<PortState, FollowedPort>>,
    /// The last builds in which each package failed or was ignored, oldest first.
    listings: HashMap<String, Vec<LatestListing>>,
    first_build: Option<Time>,
    last_build: Time,
}

/// The builder's reason for ignoring a port, as people are shown it.
pub fn shown_reason(reason: &str) -> String {
    one_line(&mask(reason), 300)
}

impl Surveyor {
    /// Takes over what is missing in a jail that this one may succeed, so that a build of those
    /// ports here is noticed. They are not missing here unless a build says so. Call it before any
    /// build.
    pub fn inherit(&mut self, older: &JailSurvey) {
        for missing in older.ports.iter().filter(|missing| !missing.has_built) {
            let blocker = match missing.why {
                Why::Skipped(index) => older.blockers.get(index),
                Why::Marked { .. } => None,
            };
            let followed = FollowedPort {
                missing: Missing {
                    seen: Time::BEGINNING,
                    builds_in_a_row: 0,
                    ..missing.clone()
                },
                blocker: blocker
                    .map(|blocker| blocker.package.clone())
                    .unwrap_or_default(),
            };
            self.ports
                .entry(missing.port.clone())
                .or_default()
                .insert(missing.state(), followed);
        }
    }

    pub(super) fn follows(&self, port: &str) -> bool {
        self.ports.contains_key(port)
    }

    /// Notes a build's start, and the ports that it had no need to build.
    pub(super) fn begin_build(&mut self, build: &Build) {
        self.first_build.get_or_insert(build.started);
        self.last_build = build.started;
        for port in build.data.up_to_date() {
            for followed in self
                .ports
                .get_mut(port)
                .into_iter()
                .flat_map(BTreeMap::values_mut)
            {
                followed.missing.end_by(build);
            }
        }
    }

    pub(super) fn add(
        &mut self,
        build: &Build,
        port: &str,
        entries: &PortEntries,
        watched: &Watched,
    ) -> Result<()> {
        for (entry, verdict) in entries.0.iter().copied() {
            if matches!(
                verdict,
                EntryVerdict::Failed
                    | EntryVerdict::Marked(_)
                    | EntryVerdict::NotForThisArchitecture
            ) {
                let listings = self.listings.entry(name(&entry.pkgname)).or_default();
                let has_failed = verdict == EntryVerdict::Failed;
                listings.retain(|old| has_failed && old.has_failed);
                listings.drain(..listings.len().saturating_sub(LISTINGS_KEPT - 1));
                listings.push(LatestListing {
                    build: build.name.clone(),
                    started: build.started,
                    entry: entry.clone(),
                    has_failed,
                });
            }
            if matches!(verdict, EntryVerdict::Skipped(_) | EntryVerdict::Marked(_))
                && let Some(maintainers) = watched(&name(port))?
            {
                self.note_missing(build, entry, verdict, maintainers);
            }
        }
        if let Some(states) = self.ports.get_mut(port) {
            states.retain(|state, followed| goes_on(&mut followed.missing, *state, build, entries));
        }
        Ok(())
    }

    fn note_missing(
        &mut self,
        build: &Build,
        entry: &BuildEntry,
        verdict: EntryVerdict,
        maintainers: Vec<String>,
    ) {
        let (state, why, blocker) = match verdict {
            EntryVerdict::Marked(reason) => {
                let blocks = build.data.skipped_by(&entry.pkgname).unwrap_or(0);
                (
                    PortState::Marked,
                    Why::Marked {
                        reason: shown_reason(reason),
                        blocks,
                    },
                    "",
                )
            }
            EntryVerdict::Skipped(blocker) => (PortState::Blocked, Why::Skipped(0), blocker),
            _ => return,
        };
        let states = self.ports.entry(name(entry.port())).or_default();
        let before = states
            .remove(&state)
            .map(|followed| followed.missing)
            .filter(|before| !before.has_built);
        let same_build = before
            .as_ref()
            .filter(|before| before.seen == build.started);
        let mut flavors = same_build
            .map(|before| before.flavors.clone())
            .unwrap_or_default();
        flavors.push(name(entry.flavor().unwrap_or_default()));
        // What an older jail lacked has been missing here since then only if this jail never had
        // it.
        let is_unbroken = |before: &&Missing| {
            before.builds_in_a_row > 0 || self.first_build == Some(build.started)
        };
        let missing = Missing {
            port: name(entry.port()),
            maintainers,
            version: split_package(&entry.pkgname).1.map(name),
            flavors,
            why,
            since: before
                .as_ref()
                .filter(is_unbroken)
                .map_or(build.started, |before| before.since),
            seen: build.started,
            builds_in_a_row: before.as_ref().map_or(0, |before| before.builds_in_a_row)
                + u32::from(same_build.is_none()),
            has_built: false,
            built_at: None,
        };
        states.insert(
            state,
            FollowedPort {
                missing,
                blocker: name(blocker),
            },
        );
    }

    /// Returns the survey. `before` is the jail's previous one, and `first_run` the time at which
    /// the program began to look for missing packages. `describe` is given a blocker's package,
    /// with its last listings if it still blocks ports.
    pub fn finish(
        self,
        before: Option<&JailSurvey>,
        first_run: Time,
        mut describe: impl FnMut(&str, &[LatestListing]) -> Result<SurveyedBlocker>,
    ) -> Result<JailSurvey> {
        let mut survey = JailSurvey {
            old_until: before.map_or(first_run.min(self.last_build), |before| before.old_until),
            ..JailSurvey::default()
        };
        let earlier = before
            .iter()
            .flat_map(|before| &before.ports)
            .filter(|missing| !missing.has_built);
        let since: HashMap<_, _> = earlier
            .map(|missing| ((&*missing.port, missing.state()), missing.since))
            .collect();
        let mut indexes = HashMap::new();
        for FollowedPort {
            mut missing,
            blocker,
        } in self.ports.into_values().flat_map(BTreeMap::into_values)
        {
            if missing.builds_in_a_row == 0 && !missing.has_built {
                continue;
            }
            // The builds before the first that is stored have been forgotten.
            if Some(missing.since) == self.first_build
                && let Some(since) = since.get(&(&*missing.port, missing.state()))
            {
                missing.since = missing.since.min(*since);
            }
            if let Why::Skipped(index) = &mut missing.why {
                let listings = self.listings.get(&blocker).filter(|_| !missing.has_built);
                *index = *indexes
                    .entry((blocker.clone(), missing.has_built))
                    .or_insert(survey.blockers.len());
                if *index == survey.blockers.len() {
                    survey
                        .blockers
                        .push(describe(&blocker, listings.map_or(&[], Vec::as_slice))?);
                }
            }
            survey.ports.push(missing);
        }
        Ok(survey)
    }
}

/// Takes from a missing port the flavors for which a build has another verdict. Returns `false` if
/// the last of them has gone without a package being made, as when it failed.
fn goes_on(missing: &mut Missing, state: PortState, build: &Build, entries: &PortEntries) -> bool {
    for (entry, verdict) in &entries.0 {
        // A port that is skipped may still be marked, so a skip does not end a mark.
        let ends_it = match verdict {
            EntryVerdict::Queued | EntryVerdict::Skipped(_) => false,
            EntryVerdict::Marked(_) => state == PortState::Blocked,
            _ => true,
        };
        if missing.has_built || !ends_it {
            continue;
        }
        let own = entry.flavor().unwrap_or_default();
        let is_new_default = entries
            .default_flavor()
            .is_some_and(|default| default.pkgname == entry.pkgname)
            && missing.seen < build.started;
        let has_replaced = |flavor: &str| {
            is_new_default && is_later_flavor(own, flavor) && !entries.has_flavor(flavor)
        };
        missing
            .flavors
            .retain(|flavor| flavor != own && !has_replaced(flavor));
        if missing.flavors.is_empty() {
            if matches!(verdict, EntryVerdict::Built | EntryVerdict::Fetched) {
                missing.end_by(build);
            }
            return missing.has_built;
        }
    }
    true
}
