//! poudriere's own record of its builds, which is the only evidence that a port builds again.
//!
//! The files have tens of megabytes. They are read as streams, into types that keep only the fields
//! that are needed and refuse more entries than a ports tree can have.

use std::collections::HashMap;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::hash::stable_hash;
use crate::sanitize::one_line;
use crate::time::Time;

/// The most bytes of one build's data. The cluster's largest builds have some tens of megabytes.
pub const BUILD_LIMIT: u64 = 100 << 20;

/// How many of a jail's builds are looked at. Builds are incremental, so a fix is listed by one
/// of them only. This many are months of the cluster's.
pub const BUILDS_KEPT: usize = 30;
/// The ports tree makes about 40,000 packages.
const ENTRY_LIMIT: usize = 200_000;

/// A jail's `.data.json`.
#[derive(Deserialize)]
pub struct JailIndex {
    #[serde(deserialize_with = "bounded_map")]
    builds: HashMap<String, Summary>,
}

/// A builder's `.data.json`.
#[derive(Deserialize)]
pub struct BuilderIndex {
    #[serde(deserialize_with = "bounded_map")]
    masternames: HashMap<String, JailSummary>,
}

#[derive(Deserialize)]
struct JailSummary {
    latest: Option<Summary>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Summary {
    started: Number,
    ended: Number,
    status: String,
    stats: Counts,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Counts {
    built: Number,
    failed: Number,
    skipped: Number,
    ignored: Number,
}

/// A build as its jail's index lists it.
#[derive(Clone, Debug)]
pub struct Listed {
    pub name: String,
    pub started: Time,
    /// This is `None` while it runs. A build that a reboot cut short looks so for ever.
    pub ended: Option<Time>,
    pub stamp: Stamp,
}

/// A hash of a build's summary. While it stays the same, so does the build's data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp(pub u64);

impl JailIndex {
    pub fn into_builds(self) -> Vec<Listed> {
        let builds = self.builds.into_iter();
        builds
            .filter_map(|(name, summary)| summary.listed(name))
            .collect()
    }
}

impl BuilderIndex {
    /// Each jail's name, with the start of its latest build.
    pub fn into_jails(self) -> Vec<(String, Time)> {
        let named = self
            .masternames
            .into_iter()
            .filter(|(name, _)| is_folder_name(name));
        named
            .filter_map(|(name, jail)| Some((name, jail.latest?.started.time()?)))
            .collect()
    }
}

/// Names from an index become parts of URLs, so each must be one plain step of a path.
fn is_folder_name(name: &str) -> bool {
    one_line(name, 200) == name
        && !name.starts_with('.')
        && !name.contains(['/', '\\', '?', '#', ' '])
}

impl Summary {
    fn listed(self, name: String) -> Option<Listed> {
        let started = self.started.time().filter(|_| is_folder_name(&name))?;
        let is_over = ["done", "stopped", "crashed", "sig"]
            .iter()
            .any(|word| self.status.starts_with(word));
        let summary = format!(
            "{started:?} {:?} {} {:?}",
            self.ended, self.status, self.stats
        );
        Some(Listed {
            name,
            started,
            ended: is_over.then(|| self.ended.time().unwrap_or(started)),
            stamp: Stamp(stable_hash(&[summary.as_bytes()])),
        })
    }
}

/// A build's `.data.json`. It is stored as JSON too, so fields may be added and never renamed.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct BuildData {
    pub ports: Ports,
    /// How many ports each failed package kept from building.
    #[serde(deserialize_with = "bounded_map")]
    skipped: HashMap<String, Number>,
    /// When the builder wrote the file, if its host says so. A cache may serve it much later.
    pub last_modified: Option<Time>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ports {
    #[serde(deserialize_with = "bounded_list")]
    pub built: Vec<Entry>,
    #[serde(deserialize_with = "bounded_list")]
    pub failed: Vec<Entry>,
    #[serde(deserialize_with = "bounded_list")]
    pub ignored: Vec<Entry>,
    #[serde(deserialize_with = "bounded_list")]
    pub skipped: Vec<Entry>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub origin: Box<str>,
    pub pkgname: Box<str>,
    /// A port's default flavor has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flavor: Option<Box<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<Box<str>>,
    /// The package behind which a skipped port waits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depends: Option<Box<str>>,
}

/// A build with its data.
#[derive(Debug)]
pub struct Build {
    pub name: String,
    pub started: Time,
    /// The data says nothing about what happened after this time.
    pub as_of: Time,
    pub data: BuildData,
}

impl Entry {
    /// The port, and the flavor if one is given in either of the two ways.
    pub fn port_and_flavor(&self) -> (&str, Option<&str>) {
        match self.origin.split_once('@') {
            Some((port, flavor)) => (port, Some(flavor)),
            None => (
                &self.origin,
                self.flavor.as_deref().filter(|flavor| !flavor.is_empty()),
            ),
        }
    }

    pub fn port(&self) -> &str {
        self.port_and_flavor().0
    }
}

impl Ports {
    pub fn all(&self) -> impl Iterator<Item = &Entry> {
        [&self.built, &self.failed, &self.ignored, &self.skipped]
            .into_iter()
            .flatten()
    }
}

impl BuildData {
    pub fn skipped_by(&self, package: &str) -> Option<u32> {
        self.skipped.get(package)?.0?.try_into().ok()
    }
}

/// poudriere writes most numbers as strings, and leaves those empty that it does not know yet.
#[derive(Clone, Copy, Debug, Default, Serialize)]
struct Number(Option<i64>);

impl Number {
    fn time(self) -> Option<Time> {
        self.0.map(Time::from_seconds)
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Number, D::Error> {
        struct NumberVisitor;

        impl Visitor<'_> for NumberVisitor {
            type Value = Number;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a number")
            }

            fn visit_u64<E>(self, number: u64) -> Result<Number, E> {
                Ok(Number(number.try_into().ok()))
            }

            fn visit_i64<E>(self, number: i64) -> Result<Number, E> {
                Ok(Number(Some(number)))
            }

            fn visit_str<E>(self, text: &str) -> Result<Number, E> {
                Ok(Number(text.parse().ok()))
            }

            fn visit_unit<E>(self) -> Result<Number, E> {
                Ok(Number(None))
            }
        }

        deserializer.deserialize_any(NumberVisitor)
    }
}

fn too_many<E: de::Error>() -> E {
    E::custom(format!("it lists more than {ENTRY_LIMIT} entries"))
}

fn bounded_list<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Entry>, D::Error> {
    struct ListVisitor;

    impl<'de> Visitor<'de> for ListVisitor {
        type Value = Vec<Entry>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a list of ports")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Vec<Entry>, A::Error> {
            let mut entries = Vec::new();
            while let Some(entry) = list.next_element()? {
                if entries.len() == ENTRY_LIMIT {
                    return Err(too_many());
                }
                entries.push(entry);
            }
            Ok(entries)
        }
    }

    deserializer.deserialize_seq(ListVisitor)
}

/// Reads an object without its key `latest`, which in a jail's index only names one of the others.
fn bounded_map<'de, D, T>(deserializer: D) -> Result<HashMap<String, T>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de>,
{
    struct MapVisitor<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>> Visitor<'de> for MapVisitor<T> {
        type Value = HashMap<String, T>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
            let mut map = HashMap::new();
            for _ in 0..=ENTRY_LIMIT {
                match object.next_key::<String>()? {
                    None => return Ok(map),
                    Some(key) if key == "latest" => {
                        object.next_value::<IgnoredAny>()?;
                    }
                    Some(key) => {
                        map.insert(key, object.next_value()?);
                    }
                }
            }
            Err(too_many())
        }
    }

    deserializer.deserialize_map(MapVisitor(PhantomData))
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn too_many_entries_are_refused_before_the_rest_is_read() {
        let start = format!(r#"{{"ports":{{"built":[{}"#, "{},".repeat(ENTRY_LIMIT + 1));
        let endless = start.as_bytes().chain(std::io::repeat(b' '));
        let error = serde_json::from_reader::<_, BuildData>(endless.take(1 << 20)).unwrap_err();
        assert!(
            error
                .to_string()
                .starts_with("it lists more than 200000 entries"),
            "{error}"
        );
    }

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
