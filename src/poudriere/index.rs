//! poudriere's indexes: a builder's list of jails, and a jail's list of builds.

use std::collections::HashMap;

use serde::Deserialize;

use super::json::{self, Lenient, Number};
use super::names::JailNames;
use crate::base::hash::stable_hash;
use crate::base::sanitize::one_line;
use crate::base::time::Time;

/// A jail's `.data.json`.
#[derive(Deserialize)]
pub struct JailIndex {
    /// Among them is the key `latest`, which only names one of the others.
    #[serde(deserialize_with = "json::map")]
    builds: HashMap<String, Lenient<IndexSummary>>,
}

/// A builder's `.data.json`.
#[derive(Deserialize)]
pub struct BuilderIndex {
    #[serde(deserialize_with = "json::map")]
    masternames: HashMap<String, Lenient<JailSummary>>,
}

#[derive(Deserialize)]
struct JailSummary {
    latest: Option<IndexSummary>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct IndexSummary {
    started: Number,
    ended: Number,
    status: String,
    stats: Counts,
    jailname: Option<String>,
    ptname: Option<String>,
    setname: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Counts {
    built: Number,
    failed: Number,
    skipped: Number,
    ignored: Number,
    fetched: Number,
}

/// The path at which pkg-status lists the latest build of each jail on each of its builders.
pub const CLUSTER_INDEX: &str = "api/1/builds?type=package";

#[derive(Deserialize)]
pub struct ClusterIndex {
    #[serde(deserialize_with = "json::list")]
    builds: Vec<Lenient<ClusterBuild>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ClusterBuild {
    server: String,
    #[serde(rename = "type")]
    kind: Option<String>,
    mastername: String,
    started: Number,
}

/// A jail as a list of jails has it.
pub struct ListedJail {
    pub target: String,
    /// The link to its folder, ending in a slash.
    pub url: String,
    /// When its latest build began.
    pub started: Time,
}

impl ClusterIndex {
    /// Returns the jails that build packages, and not exp-runs. `host` is the link to pkg-status.
    pub fn into_jails(self, host: &str) -> Vec<ListedJail> {
        let jail = |build: ClusterBuild| {
            let is_wanted = build.kind.is_none_or(|kind| kind == "package")
                && is_folder_name(&build.server)
                && is_folder_name(&build.mastername);
            Some(ListedJail {
                url: format!("{host}{}/data/{}/", build.server, build.mastername),
                target: build.mastername,
                started: build.started.time().filter(|_| is_wanted)?,
            })
        };
        self.builds
            .into_iter()
            .filter_map(|build| jail(build.0?))
            .collect()
    }
}

/// A build as its jail's index lists it.
#[derive(Clone, Debug, Default)]
pub struct Listed {
    pub name: String,
    pub started: Time,
    /// This is `None` while it runs. A build that a reboot cut short looks so for ever.
    pub ended: Option<Time>,
    /// It went through its whole queue, and so lists every port that has no package.
    pub is_complete: bool,
    pub stamp: Stamp,
    pub jail_names: Option<JailNames>,
}

impl Listed {
    /// The last time at which it is known to have been running.
    pub fn last_activity(&self) -> Time {
        self.ended.unwrap_or(self.started).max(self.started)
    }
}

/// A hash of a build's summary. While it stays the same, so does the build's data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp(pub u64);

impl JailIndex {
    pub fn into_builds(self) -> Vec<Listed> {
        self.builds
            .into_iter()
            .filter_map(|(name, summary)| summary.0?.listed(name))
            .collect()
    }
}

impl BuilderIndex {
    /// `builder` is the link to the folder that holds the jails.
    pub fn into_jails(self, builder: &str) -> Vec<ListedJail> {
        let named = self
            .masternames
            .into_iter()
            .filter(|(name, _)| is_folder_name(name));
        named
            .filter_map(|(target, jail)| {
                Some(ListedJail {
                    url: format!("{builder}{target}/"),
                    target,
                    started: jail.0?.latest?.started.time()?,
                })
            })
            .collect()
    }
}

/// Returns whether a name is one plain step of a path. Names from an index become parts of URLs.
pub fn is_folder_name(name: &str) -> bool {
    !name.is_empty()
        && one_line(name, 200) == name
        && !name.starts_with('.')
        && !name.contains(['/', '\\', '?', '#', ' '])
}

/// Returns whether a folder of this name only repeats builds or logs that lie elsewhere. It is a
/// link, or a copy where the log folder was copied.
pub fn is_repeat_folder(name: &str) -> bool {
    ["latest", "latest-done", "latest-per-pkg"].contains(&name)
}

/// Returns whether a build with this status has ended, well or not.
pub fn is_over(status: &str) -> bool {
    ["done", "stopped", "crashed", "sig"]
        .iter()
        .any(|word| status.starts_with(word))
}

impl IndexSummary {
    fn listed(self, name: String) -> Option<Listed> {
        let started = self.started.time().filter(|_| is_folder_name(&name))?;
        let is_over = is_over(&self.status);
        let Counts {
            built,
            failed,
            skipped,
            ignored,
            fetched,
        } = self.stats;
        let numbers = [
            self.started,
            self.ended,
            built,
            failed,
            skipped,
            ignored,
            fetched,
        ]
        .map(|number| number.0.unwrap_or(-1).to_be_bytes());
        let jail_names = self
            .jailname
            .zip(self.ptname)
            .map(|(jailname, ptname)| JailNames {
                jailname,
                ptname,
                setname: self.setname.unwrap_or_default(),
            });
        Some(Listed {
            name,
            started,
            ended: is_over.then(|| self.ended.time().unwrap_or(started)),
            is_complete: self.status.contains("done"),
            stamp: Stamp(stable_hash(&[
                numbers.as_flattened(),
                self.status.as_bytes(),
            ])),
            jail_names,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_index_lists_interrupted_and_running_builds_and_no_path() {
        let index = r#"{"builds": {
            "a": {"started": "10", "ended": "20", "status": "sigterm:"},
            "b": {"started": 30, "ended": "", "status": "parallel_build:", "stats": {"built": "7"}},
            "..": {"started": "40", "status": "done:"},
            "latest": "b"}}"#;
        let mut builds = serde_json::from_str::<JailIndex>(index)
            .unwrap()
            .into_builds();
        builds.sort_by_key(|build| build.started);
        let ends: Vec<_> = builds
            .iter()
            .map(|build| (&*build.name, build.ended))
            .collect();
        assert_eq!(ends, [("a", Some(Time(20_000))), ("b", None)]);
    }
}
