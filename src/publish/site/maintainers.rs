//! Names maintainers, who are often recipients too, without giving their addresses away.

use crate::base::sanitize::GENERIC_DOMAINS;
use crate::track::problem::Problem;
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use regex::{Captures, Regex};
use serde::Serialize;

use crate::base::hash::stable_hash;
use crate::track::Failure;

#[derive(Clone, Serialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Maintainer {
    /// The part before the `@`. Namesakes get one of their ports after it.
    pub name: String,
    /// That part and a hash of the whole address, by which site.js finds an address that is typed.
    key: String,
    pub page: String,
}

pub struct MaintainerPages {
    by_address: BTreeMap<String, Maintainer>,
    address: Regex,
}

/// The maintainers in its newest report, in lower case.
fn present_maintainers(failure: &Failure) -> impl Iterator<Item = String> {
    failure
        .newest()
        .into_iter()
        .flat_map(|on_target| &on_target.maintainers)
        .map(|address| address.to_lowercase())
}

fn local_part(address: &str) -> &str {
    address.split('@').next().unwrap_or_default()
}

/// The 32-bit FNV-1a hash, which site.js computes too.
fn fnv1a(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}

impl MaintainerPages {
    pub fn new<'a>(
        failures: impl Iterator<Item = &'a Failure>,
        others: &'a [Problem],
    ) -> Result<MaintainerPages, regex::Error> {
        // Each address with the first of its ports.
        let mut all: BTreeMap<String, &str> = BTreeMap::new();
        let of_failures = failures.flat_map(|failure| {
            present_maintainers(failure).map(|address| (address, &*failure.port))
        });
        let of_others = others.iter().flat_map(|problem| {
            problem
                .maintainers()
                .into_iter()
                .map(|address| (address.to_lowercase(), problem.port()))
        });
        for (address, port) in of_failures.chain(of_others) {
            let first = all.entry(address).or_insert(port);
            *first = port.min(first);
        }
        let mut namesakes: BTreeMap<&str, usize> = BTreeMap::new();
        for address in all.keys() {
            *namesakes.entry(local_part(address)).or_default() += 1;
        }
        let maintainer = |(address, port): (&String, &&str)| {
            let name = local_part(address);
            let key = format!("{name}@{:06x}", fnv1a(address) >> 8);
            let number = format!("{:06x}", stable_hash(&[address.as_bytes()]) >> 40);
            let plain: String = name
                .chars()
                .filter(char::is_ascii_alphanumeric)
                .take(30)
                .collect();
            let page = format!("maintainer-{plain}-{number}.html");
            let name = if namesakes[name] > 1 {
                format!("{name} (of {port})")
            } else {
                name.to_owned()
            };
            (address.clone(), Maintainer { name, key, page })
        };
        Ok(MaintainerPages {
            by_address: all.iter().map(maintainer).collect(),
            address: Regex::new(r"(?-u)([\w.+=-]+)@(?:[\w-]+\.)+([A-Za-z]{2,})\b")?,
        })
    }

    pub fn of(&self, failure: &Failure) -> BTreeSet<Maintainer> {
        present_maintainers(failure)
            .filter_map(|address| self.by_address.get(&address).cloned())
            .collect()
    }

    pub fn of_problem(&self, problem: &Problem) -> BTreeSet<Maintainer> {
        problem
            .maintainers()
            .iter()
            .filter_map(|address| self.by_address.get(&address.to_lowercase()).cloned())
            .collect()
    }

    /// Takes the domain out of each mail address, since excerpts hold some. Names that only have
    /// the shape of an address, such as `logo@2x.png`, stay as they are.
    pub fn without_domains<'a>(&self, page: &'a str) -> Cow<'a, str> {
        self.address.replace_all(page, |found: &Captures| {
            let ending = found[2].to_lowercase();
            let is_address = ending.len() == 2
                || GENERIC_DOMAINS.contains(&ending.as_str())
                || self.by_address.contains_key(&found[0].to_lowercase());
            if is_address {
                format!("{}@…", &found[1])
            } else {
                found[0].to_owned()
            }
        })
    }
}
