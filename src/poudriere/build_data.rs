//! poudriere's record of one build, which is the only evidence that a port builds again.
//!
//! The file has tens of megabytes. It is read as a stream, into types that keep only what is
//! needed.

use std::collections::{HashMap, HashSet};
use std::io::{self, BufRead, BufReader, Read};

use serde::{Deserialize, Serialize};

use super::index::is_over;
use super::json::{self, ENTRY_LIMIT, Number};
use super::marks::{ignored_dependency, is_for_other_architectures};
use super::names::{flavor_in_prefix, split_origin};
use crate::base::time::Time;

/// The name of a build's data in its folder, and of the index in a jail's or a builder's.
pub const DATA_FILE: &str = ".data.json";
/// The most bytes of one build's data. The cluster's largest builds have some tens of megabytes.
pub const BUILD_LIMIT: u64 = 100 << 20;

/// A build's data. It is stored as JSON too, so fields may be added and never renamed.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct BuildData {
    pub ports: Ports,
    /// How many ports each failed package kept from building.
    #[serde(deserialize_with = "json::map")]
    skipped: HashMap<String, Number>,
    /// The ports that a complete build had queued and found up to date, one on each line.
    up_to_date: String,
    #[serde(skip_serializing)]
    status: Option<String>,
    /// When the builder wrote the file, if its host says so. A cache may serve it much later.
    pub last_modified: Option<Time>,
    /// If this has only what the flat lists have gained since the last reading, where they end now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flat_ends: Option<FlatEnds>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ports {
    #[serde(deserialize_with = "json::list")]
    pub built: Vec<BuildEntry>,
    #[serde(deserialize_with = "json::list")]
    pub failed: Vec<BuildEntry>,
    #[serde(deserialize_with = "json::list")]
    pub ignored: Vec<BuildEntry>,
    #[serde(deserialize_with = "json::list")]
    pub skipped: Vec<BuildEntry>,
    /// The packages that were downloaded in place of a build.
    #[serde(deserialize_with = "json::list")]
    pub fetched: Vec<BuildEntry>,
    /// The packages that the build set out to make. Only those of ports with flavors are kept.
    #[serde(deserialize_with = "json::list")]
    pub queued: Vec<BuildEntry>,
    /// This is a part of the queue, and is moved into `queued` on reading.
    #[serde(deserialize_with = "json::list", skip_serializing)]
    tobuild: Vec<BuildEntry>,
}

/// One of a build's lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum List {
    Built,
    Failed,
    Ignored,
    Skipped,
    Fetched,
    Queued,
}

impl List {
    pub const ALL: [List; 6] = [
        List::Built,
        List::Failed,
        List::Ignored,
        List::Skipped,
        List::Fetched,
        List::Queued,
    ];

    /// The name of the file in a build's folder that has this list as plain text.
    pub fn flat_file(self) -> String {
        format!(".poudriere.ports.{self}")
    }
}

/// The lists that grow while a build runs.
pub const GROWING_LISTS: [List; 3] = [List::Built, List::Failed, List::Skipped];

/// How many bytes of each of the [`GROWING_LISTS`] have been read.
pub type FlatEnds = [u64; 3];

/// One package in a list.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct BuildEntry {
    #[serde(deserialize_with = "json::text")]
    origin: Box<str>,
    #[serde(deserialize_with = "json::text")]
    pub pkgname: Box<str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    flavor: Option<Box<str>>,
    /// Whether this is its port's default flavor, or its only package, if the build shows that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_default: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<Box<str>>,
    /// The failed or ignored package that a skipped one depends on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depends: Option<Box<str>>,
    /// Why an ignored package is not built.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Box<str>>,
}

/// One run of a build, with its data.
#[derive(Debug)]
pub struct Build {
    pub name: String,
    pub started: Time,
    /// The data says nothing about what happened after this time.
    pub as_of: Time,
    pub data: BuildData,
}

/// What a build made of one package.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryVerdict<'a> {
    Failed,
    Built,
    /// It was downloaded in place of a build.
    Fetched,
    /// It was ignored, for this reason.
    Marked(&'a str),
    NotForThisArchitecture,
    /// It was not tried, because this package failed or was ignored.
    Skipped(&'a str),
    Queued,
}

impl EntryVerdict<'_> {
    fn of(list: List, entry: &BuildEntry) -> EntryVerdict<'_> {
        let reason = entry.reason.as_deref().filter(|reason| !reason.is_empty());
        match (list, reason.unwrap_or("is ignored by the builder")) {
            (List::Failed, _) => EntryVerdict::Failed,
            (List::Built, _) => EntryVerdict::Built,
            (List::Fetched, _) => EntryVerdict::Fetched,
            (List::Queued, _) => EntryVerdict::Queued,
            (List::Skipped, _) => {
                EntryVerdict::Skipped(entry.depends.as_deref().unwrap_or("a dependency"))
            }
            (List::Ignored, reason) if is_for_other_architectures(reason) => {
                EntryVerdict::NotForThisArchitecture
            }
            (List::Ignored, reason) => ignored_dependency(reason)
                .map_or(EntryVerdict::Marked(reason), EntryVerdict::Skipped),
        }
    }
}

/// One port's entries in a build, in the order of [`BuildData::verdicts`].
#[derive(Default)]
pub struct PortEntries<'a>(pub Vec<(&'a BuildEntry, EntryVerdict<'a>)>);

impl<'a> PortEntries<'a> {
    pub fn entries(&self) -> impl Iterator<Item = &'a BuildEntry> {
        self.0.iter().map(|(entry, _)| *entry)
    }

    pub fn has_flavor(&self, flavor: &str) -> bool {
        self.entries().any(|entry| entry.flavor() == Some(flavor))
    }

    pub fn has_no_flavors(&self) -> bool {
        self.entries().all(|entry| {
            entry
                .flavor()
                .or(flavor_in_prefix(&entry.pkgname))
                .is_none()
        })
    }

    /// The entry of the default flavor or of the only package, if the build shows which that is.
    pub fn default_flavor(&self) -> Option<&'a BuildEntry> {
        let has_no_flavors = self.has_no_flavors();
        self.entries().find(|entry| {
            entry.is_default == Some(true) || (has_no_flavors && !entry.is_subpackage())
        })
    }

    pub fn queued(&self) -> impl Iterator<Item = &'a BuildEntry> {
        self.0
            .iter()
            .filter(|(_, verdict)| *verdict == EntryVerdict::Queued)
            .map(|(entry, _)| *entry)
    }
}

impl BuildEntry {
    pub fn port(&self) -> &str {
        split_origin(&self.origin).0
    }

    /// The flavor, which is given either in the origin or beside it.
    pub fn flavor(&self) -> Option<&str> {
        split_origin(&self.origin)
            .1
            .or(self.flavor.as_deref().filter(|flavor| !flavor.is_empty()))
    }

    pub fn is_subpackage(&self) -> bool {
        self.origin.contains('~')
    }

    /// Reads a line of a flat file: the origin, the package, and what else that list has.
    fn of_line(list: List, line: &str) -> Option<BuildEntry> {
        let mut words = line.split_whitespace();
        let mut entry = BuildEntry {
            origin: words.next().filter(|origin| origin.contains('/'))?.into(),
            pkgname: words.next()?.into(),
            ..BuildEntry::default()
        };
        match list {
            List::Failed => entry.phase = words.next().map(Box::from),
            List::Skipped => entry.depends = words.next().map(Box::from),
            List::Ignored => entry.reason = Some(words.collect::<Vec<_>>().join(" ").into()),
            List::Built | List::Fetched | List::Queued => {}
        }
        Some(entry)
    }
}

impl Ports {
    pub fn list(&self, list: List) -> &[BuildEntry] {
        match list {
            List::Built => &self.built,
            List::Failed => &self.failed,
            List::Ignored => &self.ignored,
            List::Skipped => &self.skipped,
            List::Fetched => &self.fetched,
            List::Queued => &self.queued,
        }
    }

    pub fn list_mut(&mut self, list: List) -> &mut Vec<BuildEntry> {
        match list {
            List::Built => &mut self.built,
            List::Failed => &mut self.failed,
            List::Ignored => &mut self.ignored,
            List::Skipped => &mut self.skipped,
            List::Fetched => &mut self.fetched,
            List::Queued => &mut self.queued,
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &BuildEntry> {
        List::ALL.into_iter().flat_map(|list| self.list(list))
    }

    /// The ports that are in the queue and in no other list, sorted.
    fn up_to_date(&self) -> Vec<&str> {
        let others = List::ALL.into_iter().filter(|list| *list != List::Queued);
        let decided: HashSet<_> = others
            .flat_map(|list| self.list(list))
            .map(BuildEntry::port)
            .collect();
        let queued = self.queued.iter().map(BuildEntry::port);
        let mut ports = Vec::from_iter(queued.filter(|port| !decided.contains(port)));
        ports.sort_unstable();
        ports.dedup();
        ports
    }

    /// Drops from the successes each package that has also failed.
    fn drop_contradicted_successes(&mut self) {
        let packages: HashSet<_> = self.failed.iter().map(|entry| &entry.pkgname).collect();
        let flavors: HashSet<_> = self
            .failed
            .iter()
            .map(|entry| (entry.port(), entry.flavor()))
            .collect();
        for successes in [&mut self.built, &mut self.fetched] {
            successes.retain(|entry| {
                !packages.contains(&entry.pkgname)
                    && !flavors.contains(&(entry.port(), entry.flavor()))
            });
        }
    }

    /// Marks the default flavor of each port that may have flavors, and drops the other ports from
    /// the queue.
    ///
    /// The default is the one package of a port that some list has without a flavor. poudriere 3.4
    /// leaves it out only in the queue. If several packages of a port name no flavor, as in the
    /// data of older versions, none is known to be the default, and each has the flavor in its
    /// prefix.
    fn mark_default_flavors(&mut self) {
        let may_have_flavors = |entry: &&BuildEntry| {
            entry.flavor().is_some() || flavor_in_prefix(&entry.pkgname).is_some()
        };
        let mut unnamed: HashMap<String, HashSet<Box<str>>> = self
            .all()
            .filter(may_have_flavors)
            .map(|entry| (entry.port().to_owned(), HashSet::new()))
            .collect();
        let mut flavors: HashMap<Box<str>, Box<str>> = HashMap::new();
        for entry in self
            .all()
            .filter(|entry| !entry.pkgname.is_empty() && !entry.is_subpackage())
        {
            match (entry.flavor(), unnamed.get_mut(entry.port())) {
                (Some(flavor), _) => drop(flavors.insert(entry.pkgname.clone(), flavor.into())),
                (None, Some(packages)) => drop(packages.insert(entry.pkgname.clone())),
                (None, None) => {}
            }
        }
        self.queued
            .retain(|entry| unnamed.contains_key(entry.port()));
        self.queued.iter_mut().for_each(|entry| entry.reason = None);
        for list in List::ALL {
            for entry in self.list_mut(list) {
                let Some(packages) = unnamed.get(entry.port()) else {
                    continue;
                };
                entry.is_default = (packages.len() == 1).then(|| packages.contains(&entry.pkgname));
                if entry.flavor().is_none() {
                    let guess = flavor_in_prefix(&entry.pkgname).filter(|_| packages.len() > 1);
                    entry.flavor = flavors
                        .get(&entry.pkgname)
                        .cloned()
                        .or(guess.map(Box::from));
                }
            }
        }
    }
}

impl BuildData {
    /// Reads a build's `.data.json`.
    pub fn from_json(input: impl Read) -> serde_json::Result<BuildData> {
        Ok(serde_json::from_reader::<_, BuildData>(BufReader::new(input))?.completed())
    }

    /// Reads a build's flat files, each of which `open` gives if it is there. Gives `None` if no
    /// file lists anything.
    pub fn from_flat_files<R: Read, E: From<io::Error>>(
        open: impl Fn(&str) -> Result<Option<R>, E>,
    ) -> Result<Option<BuildData>, E> {
        let mut data = BuildData::default();
        for list in List::ALL {
            let Some(file) = open(&list.flat_file())? else {
                continue;
            };
            for line in BufReader::new(file.take(BUILD_LIMIT))
                .split(b'\n')
                .take(ENTRY_LIMIT)
            {
                data.ports
                    .list_mut(list)
                    .extend(BuildEntry::of_line(list, &String::from_utf8_lossy(&line?)));
            }
        }
        let is_empty = data.ports.all().next().is_none();
        Ok((!is_empty).then(|| data.completed()))
    }

    /// Works out what poudriere's lists only imply.
    fn completed(mut self) -> BuildData {
        let ports = &mut self.ports;
        ports.queued.append(&mut ports.tobuild);
        for list in List::ALL {
            ports
                .list_mut(list)
                .retain(|entry| !entry.port().trim().is_empty());
        }
        self.up_to_date = ports.up_to_date().join("\n");
        ports.mark_default_flavors();
        ports.drop_contradicted_successes();
        let mut counts: HashMap<&str, i64> = HashMap::new();
        for blocker in ports
            .skipped
            .iter()
            .filter_map(|entry| entry.depends.as_deref())
        {
            *counts.entry(blocker).or_default() += 1;
        }
        for (blocker, count) in counts {
            self.skipped
                .entry(blocker.to_owned())
                .or_insert(Number(Some(count)));
        }
        self
    }

    /// Each package with what the build made of it, the queue last.
    pub fn verdicts(&self) -> impl Iterator<Item = (&BuildEntry, EntryVerdict<'_>)> {
        let lists = [
            List::Failed,
            List::Built,
            List::Fetched,
            List::Ignored,
            List::Skipped,
            List::Queued,
        ];
        lists.into_iter().flat_map(|list| {
            self.ports
                .list(list)
                .iter()
                .map(move |entry| (entry, EntryVerdict::of(list, entry)))
        })
    }

    /// The ports whose packages were there already.
    pub fn up_to_date(&self) -> impl Iterator<Item = &str> {
        self.up_to_date.lines()
    }

    /// Notes that the build has not gone through its queue, so that a port which is only there may
    /// still lack its package.
    pub fn set_incomplete(&mut self) {
        self.up_to_date.clear();
    }

    /// Returns whether the file says that its build had not ended when it was written.
    pub fn is_of_running_build(&self) -> bool {
        self.status
            .as_deref()
            .is_some_and(|status| !is_over(status))
    }

    /// How many ports the build skipped because this package failed or was ignored.
    pub fn skipped_by(&self, package: &str) -> Option<u32> {
        self.skipped.get(package)?.0?.try_into().ok()
    }

    /// The entries and counts that `other` does not have.
    pub fn without(&self, other: &BuildData) -> BuildData {
        let mut rest = BuildData {
            last_modified: self.last_modified,
            ..BuildData::default()
        };
        for list in List::ALL {
            // The flat files and the JSON say different things besides these.
            let key = |entry: &BuildEntry| {
                (
                    entry.port().to_owned(),
                    entry.pkgname.clone(),
                    entry.depends.clone(),
                )
            };
            let known: HashSet<_> = other.ports.list(list).iter().map(key).collect();
            let entries = self
                .ports
                .list(list)
                .iter()
                .filter(|entry| !known.contains(&key(entry)));
            *rest.ports.list_mut(list) = entries.cloned().collect();
        }
        rest.skipped = self.skipped.clone();
        rest.skipped
            .retain(|package, count| other.skipped.get(package) != Some(count));
        rest
    }

    /// The entries of the flat lists that `old` does not have, with its counts of skipped ports
    /// raised by them.
    pub fn added_to(&self, old: &BuildData) -> BuildData {
        let mut added = BuildData {
            skipped: HashMap::new(),
            ..self.without(old)
        };
        for blocker in added
            .ports
            .skipped
            .iter()
            .filter_map(|entry| entry.depends.as_deref())
        {
            let before = Number(Some(old.skipped_by(blocker).unwrap_or(0).into()));
            let Number(count) = added.skipped.entry(blocker.to_owned()).or_insert(before);
            *count = count.map(|count| count + 1);
        }
        added
    }

    /// Adds what a later reading of the same build has found besides.
    pub fn extend(&mut self, mut later: BuildData) {
        for list in List::ALL {
            self.ports.list_mut(list).append(later.ports.list_mut(list));
        }
        self.skipped.extend(later.skipped);
        self.last_modified = later.last_modified;
    }

    /// Returns whether any package has been built, fetched, skipped or ignored, or has failed.
    pub fn has_outcomes(&self) -> bool {
        self.ports.all().count() > self.ports.queued.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn too_many_entries_are_refused_before_the_rest_is_read() {
        let start = format!(r#"{{"ports":{{"built":[{}"#, "{},".repeat(ENTRY_LIMIT + 1));
        let endless = start.as_bytes().chain(io::repeat(b' '));
        let error = BuildData::from_json(endless.take(1 << 20))
            .unwrap_err()
            .to_string();
        assert!(
            error.starts_with("it lists more than 200000 entries"),
            "{error}"
        );
    }

    #[test]
    fn flat_files_give_the_default_flavor_the_counts_and_no_contradicted_success() {
        let open = |name: &str| {
            io::Result::Ok(
                match name.rsplit('.').next().unwrap() {
                    "queued" => {
                        Some("a/x py312-x-1 listed\na/x@py311 py311-x-1 listed\na/y y-1 listed\n")
                    }
                    "built" => Some("a/x@py312 py312-x-1 7\na/x@py311 py311-x-1 7\na/y y-1 3\n"),
                    "failed" => Some("a/y y-1 stage plist 3\n"),
                    "skipped" => Some("a/z z-1 y-1\n"),
                    _ => None,
                }
                .map(str::as_bytes),
            )
        };
        let data = BuildData::from_flat_files(open).unwrap().unwrap();
        let built: Vec<_> = data
            .ports
            .built
            .iter()
            .map(|entry| (entry.flavor().unwrap(), entry.is_default.unwrap()))
            .collect();
        assert_eq!(built, [("py312", true), ("py311", false)]);
        assert_eq!(data.ports.failed[0].phase.as_deref(), Some("stage"));
        assert_eq!(data.skipped_by("y-1"), Some(1));
    }
}
