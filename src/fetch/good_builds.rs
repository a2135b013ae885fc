//! Searches a jail's builds for the last one that built a port, and reads that build's log.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::Unavailable;
use super::log::Log;
use crate::base::time::Time;
use crate::base::unpack::Packed;
use crate::diagnose::Verdict;
use crate::poudriere::build_data::{BuildData, BuildEntry};
use crate::poudriere::index::Listed;

/// How many of a jail's builds before a failure are looked at. On the cluster that is about two
/// months, after which the logs are gone anyway.
pub const SEARCH_DEPTH: u32 = 20;
/// A search reports back after this many downloads, so that a stop loses little.
const DOWNLOADS_AT_ONCE: usize = 5;

/// A build's data, as the state keeps it.
pub struct StoredBuild {
    pub name: String,
    pub started: Time,
    pub data: Packed,
}

/// What to look for in one jail.
pub struct Search {
    /// The jail's folder, ending in a slash.
    pub url: String,
    /// For each port, the time before which its good build must have started.
    pub wanted: HashMap<String, Time>,
    pub stored: Vec<StoredBuild>,
    /// How many builds may be fetched. With 0, the builder is not asked at all.
    pub depth: u32,
    /// The jail is in a source's log folder, so a full search goes back as far as that does.
    pub is_on_disk: bool,
}

/// One package that a build has built.
pub struct Sighting {
    pub build: String,
    pub started: Time,
    pub entry: BuildEntry,
}

#[derive(Default)]
pub struct Searched {
    pub sightings: Vec<Sighting>,
    pub downloaded: Vec<StoredBuild>,
    pub end: SearchEnd,
}

#[derive(Default, PartialEq)]
pub enum SearchEnd {
    /// Every port was found, or there is nowhere left to look.
    #[default]
    Done,
    /// It has made its downloads, and is to be started again.
    Paused,
    /// The builder did not answer, and may later.
    Interrupted,
}

impl Search {
    /// Goes through the builds, the newest first, until each port has been found. `index` gives the
    /// jail's builds, and `read` the data of one that is not stored.
    pub fn run(
        mut self,
        index: impl FnOnce(&str) -> Result<Vec<Listed>, Unavailable>,
        read: impl Fn(&str, &str) -> Result<BuildData, Unavailable>,
    ) -> Searched {
        let mut searched = Searched::default();
        let listed = if self.depth == 0 {
            Ok(Vec::new())
        } else {
            index(&self.url)
        };
        if listed.as_ref().is_err_and(Unavailable::may_pass) {
            searched.end = SearchEnd::Interrupted;
        }
        for (name, started, stored) in self.candidates(listed.unwrap_or_default()) {
            if !self.wanted.values().any(|before| started < *before) {
                continue;
            }
            if stored.is_none() && searched.downloaded.len() == DOWNLOADS_AT_ONCE {
                searched.end = SearchEnd::Paused;
                break;
            }
            let data = match stored {
                Some(stored) => stored.unpack_json().map_err(Unavailable::from),
                None if self.is_on_disk => read(&self.url, &name).or(Ok(BuildData::default())),
                None => searched.keep_built(&name, started, read(&self.url, &name)),
            };
            let Ok(data) = data else {
                searched.end = SearchEnd::Interrupted;
                break;
            };
            let is_wanted = |entry: &BuildEntry| {
                self.wanted
                    .get(entry.port())
                    .is_some_and(|before| started < *before)
            };
            let found: Vec<_> = data.ports.built.into_iter().filter(is_wanted).collect();
            for entry in found {
                self.wanted.remove(entry.port());
                searched.sightings.push(Sighting {
                    build: name.clone(),
                    started,
                    entry,
                });
            }
        }
        searched
    }

    /// The builds to look at, the newest first, each with its data if that is stored.
    fn candidates(&mut self, mut listed: Vec<Listed>) -> Vec<(String, Time, Option<Packed>)> {
        let latest = self.wanted.values().copied().max().unwrap_or_default();
        listed.retain(|build| build.started < latest);
        listed.sort_by_key(|build| Reverse(build.started));
        if !self.is_on_disk || self.depth < SEARCH_DEPTH {
            listed.truncate(self.depth as usize);
        }
        listed.retain(|build| self.stored.iter().all(|stored| stored.name != build.name));
        let mut builds: Vec<_> = listed
            .into_iter()
            .map(|build| (build.name, build.started, None))
            .collect();
        builds.extend(
            self.stored
                .drain(..)
                .map(|build| (build.name, build.started, Some(build.data))),
        );
        builds.sort_by_key(|(_, started, _)| Reverse(*started));
        builds
    }
}

impl Searched {
    /// Keeps what a build has built. One whose data can never be had is kept as having built
    /// nothing, so that it is asked for only once.
    fn keep_built(
        &mut self,
        name: &str,
        started: Time,
        data: Result<BuildData, Unavailable>,
    ) -> Result<BuildData, Unavailable> {
        let mut built = BuildData::default();
        match data {
            Ok(data) => built.ports.built = data.ports.built,
            Err(why) if why.may_pass() => return Err(why),
            Err(_) => {}
        }
        self.downloaded.push(StoredBuild {
            name: name.to_owned(),
            started,
            data: Packed::json(&built)?,
        });
        Ok(built)
    }
}

/// The inputs in the log of a good build. A rebuild under the same name may have replaced the
/// log with a failed one.
pub fn inputs_of(log: Log) -> Result<Packed, Unavailable> {
    let inputs = &log.analysis.facts.inputs;
    if log.analysis.verdict == Some(Verdict::Failed) || inputs.is_empty() {
        return Err(Unavailable::Lasting("does not show a good build".into()));
    }
    Ok(Packed::json(inputs)?)
}
