//! A Nix channel's `packages.json`, which says who maintains each attribute. It has hundreds of
//! megabytes, and is read as a stream.

use std::fmt;
use std::io::{BufRead, BufReader, Read};

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;

use super::client::Ask;
use super::{Fetcher, Unavailable};
use crate::config::Maintained;

/// Several times the size of nixpkgs' list, unpacked.
const SIZE_LIMIT: u64 = 4 << 30;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Package {
    meta: Meta,
}

/// Packages give these in all shapes, so none has a stricter type.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Meta {
    maintainers: Value,
    platforms: Value,
    hydra_platforms: Value,
    broken: Value,
}

impl Meta {
    fn is_maintained_by(&self, handles: &[String]) -> bool {
        let mut names = self
            .maintainers
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|maintainer| maintainer["github"].as_str());
        names.any(|name| {
            handles
                .iter()
                .any(|handle| handle.eq_ignore_ascii_case(name))
        })
    }

    /// A platform that is given by a pattern may be any.
    fn is_built_for(&self, system: &str) -> bool {
        let platforms = self
            .hydra_platforms
            .as_array()
            .or(self.platforms.as_array());
        self.broken != true
            && platforms.is_none_or(|all| {
                all.iter()
                    .any(|one| one.as_str().is_none_or(|name| name == system))
            })
    }
}

/// Collects the jobs of some maintainers from the whole file, or from its `packages`.
#[derive(Clone, Copy)]
struct JobsOf<'a> {
    handles: &'a [String],
    systems: &'a [String],
    is_in_packages: bool,
}

impl<'de> DeserializeSeed<'de> for JobsOf<'_> {
    type Value = Vec<String>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Vec<String>, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for JobsOf<'_> {
    type Value = Vec<String>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a channel's packages")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Vec<String>, A::Error> {
        let mut jobs = Vec::new();
        while let Some(key) = map.next_key::<String>()? {
            if self.is_in_packages {
                let Package { meta } = map.next_value()?;
                let systems = self.systems.iter().filter(|system| {
                    meta.is_maintained_by(self.handles) && meta.is_built_for(system)
                });
                jobs.extend(systems.map(|system| format!("{key}.{system}")));
            } else if key == "packages" {
                jobs = map.next_value_seed(JobsOf {
                    is_in_packages: true,
                    ..self
                })?;
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(jobs)
    }
}

/// The jobs that Hydra builds of the maintainers' packages, each as `attribute.system`.
pub fn jobs(
    fetcher: &Fetcher,
    maintained: &Maintained,
    systems: &[String],
) -> Result<Vec<String>, Unavailable> {
    let packages = &maintained.packages;
    let input: Box<dyn Read> = match packages
        .to_file_path()
        .ok()
        .filter(|_| packages.scheme() == "file")
    {
        Some(path) => Box::new(std::fs::File::open(path)?),
        None => Box::new(fetcher.get(packages, Ask::Whole)?),
    };
    let mut input = BufReader::new(input);
    // Brotli has no mark of its own, and the server may have unpacked it, whatever its name.
    let is_plain = input.fill_buf()?.trim_ascii_start().starts_with(b"{");
    let text: Box<dyn Read> = if is_plain {
        Box::new(input)
    } else {
        Box::new(brotli::Decompressor::new(input, 1 << 16))
    };
    let mut json = serde_json::Deserializer::from_reader(BufReader::new(text.take(SIZE_LIMIT)));
    let wanted = JobsOf {
        handles: &maintained.handles,
        systems,
        is_in_packages: false,
    };
    wanted
        .deserialize(&mut json)
        .map_err(|error| Unavailable::Lasting(format!("could not be read ({error})")))
}
