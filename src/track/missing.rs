//! Finds the watched ports that have no package although they did not fail: those that a build
//! skipped behind another port, and those that are marked broken. No mail tells of either.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::failure::UNSEEN_AFTER;
use crate::base::sanitize::one_line;
use crate::base::secrets::mask;
use crate::base::time::Time;
use crate::intake::{ReportId, WatchKey};
use crate::mail::name;
use crate::poudriere::build_data::{BuildData, Entry};
use crate::poudriere::index::Listed;
use crate::poudriere::marks::is_marked_broken;
use crate::poudriere::names::{is_later_flavor, split_package};

/// What one jail's builds say of the watched ports. It is stored as JSON, so fields are never renamed.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JailSurvey {
    /// These two are stored with the jail.
    #[serde(skip)]
    pub farm: String,
    #[serde(skip)]
    pub target: String,
    /// What was missing in a build that started by this time was so before the program first looked.
    pub old_until: Time,
    pub blockers: Vec<Blocker>,
    pub ports: Vec<Missing>,
}

/// A port that others were skipped for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blocker {
    /// This is the package's name if the build data lacks the port.
    pub port: String,
    pub package: String,
    pub maintainers: Vec<String>,
    /// The builder's reason, if it ignored the port. Otherwise the port failed.
    pub ignored_for: Option<String>,
    /// Its newest failed build.
    pub report: Option<ReportId>,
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
    /// A later build has made the package, so it is no longer missing.
    pub has_built: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Why {
    /// It was skipped for the survey's blocker at this index.
    Skipped(usize),
    /// It is marked broken or forbidden, and so many ports were skipped for it.
    Marked { reason: String, blocks: u32 },
}

/// A watched port with an `EXPIRATION_DATE`. It is stored as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expiring {
    pub port: String,
    pub maintainers: Vec<String>,
    pub date: Time,
    pub reason: Option<String>,
    /// It had this date when the program first read the ports tree.
    pub is_old: bool,
}

impl Blocker {
    /// Returns whether those who watch it hear of it anyway, as a failure or as a mark.
    pub fn is_news_itself(&self) -> bool {
        self.ignored_for.as_deref().is_none_or(is_marked_broken)
    }
}

impl Missing {
    /// Returns whether the package is known to be missing now. Every build lists such a port anew, so
    /// one that none has listed for weeks has probably left the tree.
    pub fn is_current(&self, now: Time) -> bool {
        !self.has_built && now.since(self.seen) <= UNSEEN_AFTER
    }
}

impl JailSurvey {
    pub fn blocker_of(&self, missing: &Missing) -> Option<&Blocker> {
        match missing.why {
            Why::Skipped(index) => self.blockers.get(index),
            Why::Marked { .. } => None,
        }
    }

    pub fn watch_key<'a>(&'a self, port: &'a str, maintainers: &'a [String]) -> WatchKey<'a> {
        WatchKey {
            farm: &self.farm,
            port,
            target: &self.target,
            maintainers,
        }
    }
}

/// The build in which a package failed or was ignored, with its entry there.
pub struct Listing {
    pub build: Listed,
    pub entry: Entry,
}

/// Goes through a jail's builds, oldest first.
#[derive(Default)]
pub struct Surveyor {
    /// By the port, and whether it is skipped rather than marked. A skipped one has its blocker's package.
    missing: BTreeMap<(String, bool), (Missing, String)>,
    /// The newest entry of each package that has failed or was ignored.
    listings: HashMap<String, Listing>,
    first_build: Option<Time>,
    last_build: Time,
}

impl Surveyor {
    /// Takes over what is missing in a jail that this one may succeed, so that a build of those ports
    /// here is noticed. They are not missing here unless a build says so. Call it before [`Self::add`].
    pub fn inherit(&mut self, older: &JailSurvey) {
        for missing in older.ports.iter().filter(|missing| !missing.has_built) {
            let blocker = older.blocker_of(missing);
            let inherited = Missing {
                seen: Time::BEGINNING,
                builds_in_a_row: 0,
                ..missing.clone()
            };
            self.missing.insert(
                (missing.port.clone(), blocker.is_some()),
                (
                    inherited,
                    blocker
                        .map(|blocker| blocker.package.clone())
                        .unwrap_or_default(),
                ),
            );
        }
    }
    /// Adds a build's data, or a later part of it. `watched` returns a port's maintainers if somebody
    /// watches it.
    pub fn add(
        &mut self,
        build: &Listed,
        data: &BuildData,
        watched: &mut dyn FnMut(&str) -> anyhow::Result<Option<Vec<String>>>,
    ) -> anyhow::Result<()> {
        self.first_build.get_or_insert(build.started);
        self.last_build = build.started;
        let ports = &data.ports;
        for entry in ports.failed.iter().chain(&ports.ignored) {
            self.listings.insert(
                name(&entry.pkgname),
                Listing {
                    build: build.clone(),
                    entry: entry.clone(),
                },
            );
        }
        let is_marked = |entry: &Entry| entry.reason.as_deref().is_some_and(is_marked_broken);
        for entry in &ports.skipped {
            self.note_missing(build, entry, Why::Skipped(0), watched)?;
        }
        for entry in ports.ignored.iter().filter(|entry| is_marked(entry)) {
            let reason = one_line(&mask(entry.reason.as_deref().unwrap_or_default()), 300);
            let blocks = data.skipped_by(&entry.pkgname).unwrap_or(0);
            self.note_missing(build, entry, Why::Marked { reason, blocks }, watched)?;
        }
        // A port that is skipped may still be marked, so a skip does not end a mark.
        for (entries, has_built) in [
            (&ports.failed, false),
            (&ports.ignored, false),
            (&ports.built, true),
            (&ports.fetched, true),
        ] {
            for entry in entries {
                self.note_not_missing(build, entry, true, has_built);
                if has_built || !is_marked(entry) {
                    self.note_not_missing(build, entry, false, has_built);
                }
            }
        }
        Ok(())
    }

    /// What an older jail lacked has been missing here since then only if this jail never had it.
    fn is_in_first_build(&self, build: &Listed) -> bool {
        self.first_build == Some(build.started)
    }

    fn note_missing(
        &mut self,
        build: &Listed,
        entry: &Entry,
        why: Why,
        watched: &mut dyn FnMut(&str) -> anyhow::Result<Option<Vec<String>>>,
    ) -> anyhow::Result<()> {
        let port = name(entry.port());
        let Some(maintainers) = watched(&port)? else {
            return Ok(());
        };
        let key = (port.clone(), matches!(why, Why::Skipped(_)));
        let before = self
            .missing
            .remove(&key)
            .map(|(before, _)| before)
            .filter(|before| !before.has_built);
        let same_build = before
            .as_ref()
            .filter(|before| before.seen == build.started);
        let mut flavors = same_build
            .map(|before| before.flavors.clone())
            .unwrap_or_default();
        flavors.push(name(entry.flavor().unwrap_or_default()));
        let missing = Missing {
            port,
            maintainers,
            version: split_package(&entry.pkgname).1.map(name),
            flavors,
            why,
            since: before
                .as_ref()
                .filter(|before| before.builds_in_a_row > 0 || self.is_in_first_build(build))
                .map_or(build.started, |before| before.since),
            seen: build.started,
            builds_in_a_row: before.as_ref().map_or(0, |before| before.builds_in_a_row)
                + u32::from(same_build.is_none()),
            has_built: false,
        };
        self.missing.insert(
            key,
            (
                missing,
                name(entry.depends.as_deref().unwrap_or("a dependency")),
            ),
        );
        Ok(())
    }

    /// Notes that a build lists a flavor as neither skipped nor marked. The port is no longer missing
    /// once that holds for all its missing flavors. A new default flavor stands for the old one.
    fn note_not_missing(
        &mut self,
        build: &Listed,
        entry: &Entry,
        is_skipped: bool,
        has_built: bool,
    ) {
        if self.missing.is_empty() {
            return;
        }
        let key = (entry.port().to_owned(), is_skipped);
        let Some((missing, _)) = self
            .missing
            .get_mut(&key)
            .filter(|(missing, _)| !missing.has_built)
        else {
            return;
        };
        let own = entry.flavor().unwrap_or_default();
        let is_new_default =
            entry.is_default == Some(true) && build.ended.is_some() && missing.seen < build.started;
        missing
            .flavors
            .retain(|flavor| flavor != own && !(is_new_default && is_later_flavor(own, flavor)));
        if missing.flavors.is_empty() {
            missing.has_built = true;
            if !has_built {
                self.missing.remove(&key);
            }
        }
    }

    /// Returns the survey. `before` is the jail's previous one, and `first_run` the time at which the
    /// program began to look for missing packages. `blocker` describes a package, given its listing if it still blocks ports.
    pub fn finish(
        self,
        before: Option<&JailSurvey>,
        first_run: Time,
        mut blocker: impl FnMut(&str, Option<&Listing>) -> anyhow::Result<Blocker>,
    ) -> anyhow::Result<JailSurvey> {
        let mut survey = JailSurvey {
            old_until: before.map_or(first_run.min(self.last_build), |before| before.old_until),
            ..JailSurvey::default()
        };
        let earlier = before
            .iter()
            .flat_map(|before| &before.ports)
            .filter(|missing| !missing.has_built);
        let since: HashMap<_, _> = earlier
            .map(|missing| {
                (
                    (&*missing.port, matches!(missing.why, Why::Skipped(_))),
                    missing.since,
                )
            })
            .collect();
        let mut indexes = HashMap::new();
        for ((port, is_skipped), (mut missing, package)) in self.missing {
            if missing.builds_in_a_row == 0 && !missing.has_built {
                continue;
            }
            // The builds before the first that is stored have been forgotten.
            if let Some(since) = since
                .get(&(&*port, is_skipped))
                .filter(|_| Some(missing.since) == self.first_build)
            {
                missing.since = missing.since.min(*since);
            }
            if is_skipped {
                let key = (package, missing.has_built);
                if !indexes.contains_key(&key) {
                    indexes.insert(key.clone(), survey.blockers.len());
                    survey.blockers.push(blocker(
                        &key.0,
                        self.listings.get(&key.0).filter(|_| !missing.has_built),
                    )?);
                }
                missing.why = Why::Skipped(indexes[&key]);
            }
            survey.ports.push(missing);
        }
        Ok(survey)
    }
}
