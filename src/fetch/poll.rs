//! Asks a farm that sends no mail for its new builds, and picks those that decide something.
//!
//! An adapter for each kind of farm turns its answers into submissions. A failure's log is fetched
//! later, as a mailed report's is.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Result, anyhow};
use serde::{Deserialize, Serialize};

use super::client::Validators;
use super::{Fetcher, Unavailable};
use crate::base::time::Time;
use crate::config::{PolledFarm, Software};
use crate::intake::submission::Submission;

/// Of the builds that decide something, only the last so many are reported. The failures before
/// them were over before anyone could hear of them.
const BUILDS_REPORTED: usize = 6;

/// What a source remembers of each job, branch, bot or builder that it has asked for, by its name.
pub type Memory = BTreeMap<String, Seen>;

/// It is stored as JSON, so fields are never renamed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Seen {
    pub asked: Time,
    pub newest: Option<Run>,
    /// How often Hydra has been seen to restart its builds of this job, and whether it has any.
    pub restarts: u32,
    pub has_builds: bool,
    pub validators: Validators,
    /// For a channel, the jobs that it lists for the source's maintainers.
    pub jobs: Vec<String>,
}

/// A finished build, as a farm's list has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub number: u64,
    pub failed: bool,
    pub time: Time,
    /// The farm's own code for how it ended, where it has several for a failure.
    pub status: u8,
}

/// What one request has brought. It is stored in one transaction.
#[derive(Default)]
pub struct Findings {
    /// Each with as much of its log as the farm's answer quotes.
    pub submissions: Vec<(Submission, String)>,
    /// What the operator has to know, such as that the farm lacks a job.
    pub alerts: Vec<String>,
    pub memory: Memory,
}

/// One read of a farm.
pub struct Poll<'a> {
    pub fetcher: &'a Fetcher,
    pub farm: &'a PolledFarm,
    pub memory: &'a mut Memory,
    /// Builds from before this are reported only if they still matter.
    pub floor: Time,
    pub interval: Duration,
    /// It only has to show that the farm can be read, so a few jobs will do.
    pub is_sample: bool,
    pub hand_over: &'a mut dyn FnMut(Findings) -> Result<()>,
}

impl Seen {
    /// Returns the runs that are new and decide something, oldest first, and remembers the newest.
    ///
    /// Those are the first and the last of each stretch of runs that ended alike. So a bot that has
    /// been red for 300 runs gives its last good run, its first bad one and its newest.
    pub fn take_deciding(&mut self, mut runs: Vec<Run>, floor: Time) -> Vec<Run> {
        runs.sort_by_key(|run| run.number);
        // A server that is set up anew counts from 1 again.
        let known = self.newest.take().filter(|known| {
            runs.last()
                .is_none_or(|last| last.number >= known.number || last.time <= known.time)
        });
        runs.retain(|run| {
            known
                .as_ref()
                .is_none_or(|known| run.number >= known.number && run != known)
        });
        self.newest = runs.last().cloned().or(known.clone());
        let stretches = Vec::from_iter(
            runs.chunk_by(|one, next| (one.failed, one.status) == (next.failed, next.status)),
        );
        let mut deciding = Vec::new();
        for (index, stretch) in stretches.iter().enumerate() {
            // On a first read, the present stretch and the one before it matter at any age.
            let is_recent = known.is_some() || index + 2 >= stretches.len();
            let goes_on = index == 0
                && known.as_ref().is_some_and(|known| {
                    (known.failed, known.status) == (stretch[0].failed, stretch[0].status)
                });
            let (first, last) = (stretch.first().filter(|_| !goes_on), stretch.last());
            deciding.extend(
                first
                    .into_iter()
                    .chain(last)
                    .filter(|run| is_recent || run.time >= floor)
                    .cloned(),
            );
        }
        deciding.dedup();
        deciding.split_off(deciding.len().saturating_sub(BUILDS_REPORTED))
    }
}

impl Poll<'_> {
    /// Asks for each name, even if an earlier one fails, and gives the first error.
    pub(super) fn ask_each(
        &mut self,
        names: &[String],
        noun: &str,
        adapter: impl Fn(&Poll, &str, &mut Seen) -> Result<Vec<(Submission, String)>, Unavailable>,
    ) -> Result<()> {
        let mut result = Ok(());
        for name in names {
            result = result.and(self.ask(name, noun, |poll, seen| adapter(poll, name, seen)));
        }
        result
    }

    /// Has an adapter ask for the `noun` of this `name`, and hands over what it finds. An adapter
    /// says by [`Unavailable::Gone`] that the farm has no such thing.
    pub(super) fn ask(
        &mut self,
        name: &str,
        noun: &str,
        adapter: impl FnOnce(&Poll, &mut Seen) -> Result<Vec<(Submission, String)>, Unavailable>,
    ) -> Result<()> {
        let before = Seen {
            asked: Time::now(),
            ..self.memory.get(name).cloned().unwrap_or_default()
        };
        let (mut seen, mut findings) = (before.clone(), Findings::default());
        match adapter(self, &mut seen) {
            Ok(submissions) => findings.submissions = submissions,
            Err(Unavailable::Gone(_)) => {
                seen = before;
                findings.alerts.push(self.lacks(noun, name));
            }
            Err(why) => {
                return Err(anyhow!(
                    "the {noun} {name} could not be read: its list of builds {why}"
                ));
            }
        }
        self.memory.insert(name.to_owned(), seen.clone());
        findings.memory.insert(name.to_owned(), seen);
        (self.hand_over)(findings)
    }

    /// Tells the operator that the farm has no `noun` of this `name`.
    pub(super) fn lacks(&self, noun: &str, name: &str) -> String {
        let private = if matches!(self.farm.software, Software::Nixbot { .. }) {
            ", and for a private project the `token_file`"
        } else {
            ""
        };
        format!(
            "{} does not know the {noun} {name}, so none of its failures can be told. Check the name in the config{private}.",
            self.farm.url
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A run for each letter, numbered from 1 and a second apart. `x` is a failure.
    fn runs(verdicts: &str) -> Vec<Run> {
        let run = |(verdict, number): (char, u64)| Run {
            number,
            failed: verdict == 'x',
            time: Time::from_seconds(number.cast_signed()),
            status: 0,
        };
        verdicts.chars().zip(1..).map(run).collect()
    }

    fn deciding(seen: &mut Seen, verdicts: &str, floor: i64) -> Vec<u64> {
        seen.take_deciding(runs(verdicts), Time::from_seconds(floor))
            .iter()
            .map(|run| run.number)
            .collect()
    }

    #[test]
    fn a_long_red_stretch_costs_its_two_ends() {
        let (mut seen, red) = (Seen::default(), format!("x.{}", "x".repeat(300)));
        assert_eq!(deciding(&mut seen, &red, 1000), [2, 3, 302]);
        assert_eq!(deciding(&mut seen, &red, 1000), [0; 0]);
        assert_eq!(
            deciding(&mut seen, &(red + "xxx..x"), 1000),
            [305, 306, 307, 308]
        );
    }

    #[test]
    fn a_restarted_build_and_a_new_server_are_read_again() {
        let mut seen = Seen::default();
        deciding(&mut seen, "..x", 0);
        assert_eq!(deciding(&mut seen, "...", 0), [3]);
        let first = Run {
            number: 1,
            failed: true,
            time: Time::from_seconds(9),
            status: 0,
        };
        assert_eq!(
            seen.take_deciding(vec![first.clone()], Time::BEGINNING),
            [first]
        );
    }
}
