//! Makes a report of an entry in a poudriere build's data.

use super::report::{Outcome, Report};
use crate::intake::sender::poudriere;
use crate::mail::name;
use crate::poudriere::build_data::{Build, BuildEntry};
use crate::poudriere::links::log_link;
use crate::poudriere::names::split_package;

/// A jail, with the link to its folder on its builder.
pub struct Jail<'a> {
    pub farm: &'a str,
    pub target: &'a str,
    pub url: &'a str,
}

impl Jail<'_> {
    pub fn report(&self, build: &Build, entry: &BuildEntry, outcome: Outcome) -> Report {
        let package = name(&entry.pkgname);
        let log_url = log_link(self.url, &build.name, &format!("{package}.log"));
        Report {
            sender: &poudriere::SENDER,
            farm: self.farm.to_owned(),
            port: name(entry.port()),
            flavor: entry.flavor().map(name),
            target: self.target.to_owned(),
            build: Some(build.name.clone()),
            version: split_package(&package).1.map(str::to_owned),
            outcome,
            phase: entry.phase.as_deref().map(name),
            started: Some(build.started),
            dated: build.started,
            log_url: log_url.filter(|_| outcome != Outcome::Ignored),
            package,
            ..Report::default()
        }
    }
}
