//! A report's link in, its log's diagnosis out. Every request passes the allow-list.
//!
//! The calls here block, and belong on threads of their own.

mod allow;
pub mod build_data;
pub mod buildbot;
mod channel;
mod client;
mod flat_lists;
mod folder_index;
mod gn;
pub mod good_builds;
mod hydra;
mod hydra_page;
mod json;
mod link;
pub mod log;
pub mod nixbot;
pub mod poll;
pub mod scheduler;
mod server;
mod unavailable;
mod waiter;

pub use link::Link;

pub use unavailable::Unavailable;

use std::io::{BufRead, BufReader, Read};

use url::Url;

use crate::base::retry::Retry;
use crate::base::unpack::unpack;
use crate::config::Software;
use crate::diagnose::{Diagnoser, Known};
use crate::intake::submission::Submission;
use client::Ask;
use link::Located;
use log::Log;

pub use allow::{HostIndex, host_index, host_of};
pub use client::Fetcher;
pub use client::retry_after;

/// How much of the end of an oversized log is diagnosed.
const TAIL_BYTES: u64 = 4 << 20;

/// Reads a farm once. This blocks. What was handed over before an error stays valid.
pub fn poll_farm(mut poll: poll::Poll) -> anyhow::Result<()> {
    match &poll.farm.software {
        Software::Hydra(jobs) => hydra::poll(&mut poll, jobs),
        Software::Nixbot { projects, branches } => nixbot::poll(&mut poll, projects, branches),
        Software::GnBots(bots) => poll.ask_each(bots, "bot", gn::poll),
        Software::Buildbot { builders } => poll.ask_each(builders, "builder", buildbot::poll),
    }
}

impl Fetcher {
    /// Fetches and diagnoses the log behind a link. If it `is_patient`, it asks again after a
    /// passing fault.
    pub fn log(
        &self,
        link: &Link,
        diagnoser: &Diagnoser,
        is_patient: bool,
    ) -> Result<Log, Unavailable> {
        let url =
            Url::parse(&link.url).map_err(|_| Unavailable::Lasting("has no valid link".into()))?;
        let mut tried = 0;
        loop {
            tried += 1;
            match self.locate(&url, link).and_then(|located| {
                let mut log = self.read_log(&located, link, diagnoser)?;
                let facts = &mut log.analysis.facts;
                facts.failed_dependency = located.dependency.or(facts.failed_dependency.take());
                facts.reported_version = located.version;
                if !located.failed_tests.is_empty() {
                    facts.failed_tests = located.failed_tests;
                }
                Ok(log)
            }) {
                Err(Unavailable::Passing(_))
                    if is_patient && Retry::LogRequest.is_due_after(tried) =>
                {
                    self.waiter.sleep(Retry::LogRequest.pause_after(tried))?
                }
                result => {
                    self.note_result(&url, result.as_ref().err());
                    return result;
                }
            }
        }
    }

    /// Links are told apart by their shape, whoever sent them.
    fn locate(&self, url: &Url, link: &Link) -> Result<Located, Unavailable> {
        if let Some(located) = buildbot::locate(self, url)? {
            return Ok(located);
        }
        if let Some(build) = nixbot::NixbotBuild::of(url) {
            return build.raw_log(self).map(Located::from);
        }
        let located = hydra::locate(self, url, link)?;
        Ok(located.unwrap_or_else(|| gn::raw_log(url).unwrap_or_else(|| url.clone()).into()))
    }

    /// Asks the farm what a link to one of its builds is about. Returns `None` for any other link.
    pub fn describe(&self, url: &Url) -> Result<Option<Submission>, Unavailable> {
        Ok(hydra::describe(self, url)?
            .or(buildbot::describe(self, url)?)
            .or_else(|| gn::describe(self, url)))
    }

    /// Streams a raw log through the diagnosis. If it proves larger than the limit, only its end is
    /// fetched and diagnosed, which takes a host that serves ranges and a log that is not packed.
    fn read_log(
        &self,
        located: &Located,
        link: &Link,
        diagnoser: &Diagnoser,
    ) -> Result<Log, Unavailable> {
        let known = Known {
            phase: located.phase.clone().or(link.known.phase.clone()),
            ..link.known.clone()
        };
        let limit = self.log_limit;
        let too_large = Unavailable::Lasting(format!("is larger than {} MB", limit >> 20));
        let body = self.get(&located.url, Ask::Whole)?;
        if link.only_inputs || body.length.is_none_or(|length| length <= limit) {
            let mut input = BufReader::new(unpack(body)?.take(limit + 1));
            match check_start(input.fill_buf()?) {
                Err(Unavailable::Empty) if !located.sequel.is_empty() => {}
                other => other?,
            }
            if link.only_inputs {
                return Ok(log::read_inputs(&mut input, diagnoser)?);
            }
            let log = log::diagnose(
                &mut input.by_ref().chain(&located.sequel[..]),
                diagnoser,
                known.clone(),
            )?;
            if input.get_ref().limit() > 0 {
                return Ok(log);
            }
        } else {
            drop(body);
        }
        let tail = self.get(&located.url, Ask::Tail(TAIL_BYTES.min(limit)))?;
        if !tail.partial || log::is_packed_name(located.url.path()) {
            return Err(too_large);
        }
        Ok(Log {
            only_end: true,
            ..log::diagnose(
                &mut tail.take(TAIL_BYTES).chain(&located.sequel[..]),
                diagnoser,
                known,
            )?
        })
    }
}

fn check_start(start: &[u8]) -> Result<(), Unavailable> {
    match start {
        [] => Err(Unavailable::Empty),
        _ if log::is_html(start) => Err(Unavailable::Html),
        _ => Ok(()),
    }
}
