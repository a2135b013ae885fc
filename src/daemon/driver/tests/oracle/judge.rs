//! Holds the digests' text against what the farm knows.

use std::collections::{HashMap, HashSet};

use super::farm::{Farm, NOISE_MARK, PORTS};
use crate::base::time::Time;
use crate::daemon::driver::tests::mails_counted;
use crate::digest::Digest;

/// The labels of the paragraphs that name ports without showing their errors.
const STATES: [&str; 9] = [
    "NOT FIXED",
    "STILL FAILING",
    "BLOCKED",
    "Fixed on",
    "Has spread",
    "FIXED",
    "FLAKY",
    "NOT SEEN",
    "MUTED",
];

/// What one recipient has been sent.
#[derive(Default)]
struct Inbox {
    /// The text of each digest, with its wrapping undone.
    texts: Vec<String>,
    /// How many events the farm had had when they were last due.
    events: usize,
    mails_counted: usize,
    /// The ports whose errors they have been shown, and that no digest has called fixed since.
    thinks_open: HashSet<&'static str>,
}

pub struct Judge {
    inboxes: HashMap<&'static str, Inbox>,
    /// This recipient is known to be due only when they get a digest. The others are due every day.
    seldom: &'static str,
}

impl Judge {
    pub fn new(daily: &[&'static str], seldom: &'static str) -> Judge {
        Judge {
            inboxes: daily
                .iter()
                .chain([&seldom])
                .map(|address| (*address, Inbox::default()))
                .collect(),
            seldom,
        }
    }

    pub fn judge_day(
        &mut self,
        farm: &mut Farm,
        digests: &[Digest],
        now: Time,
    ) -> Result<(), String> {
        for digest in digests {
            farm.story += &format!("\n{}\n", digest.printed());
        }
        for (address, inbox) in &mut self.inboxes {
            let theirs: Vec<_> = digests
                .iter()
                .filter(|digest| digest.to.key() == *address)
                .collect();
            let mut judge = || {
                for digest in &theirs {
                    inbox.receive(farm, digest, now)?;
                }
                if !theirs.is_empty() || *address != self.seldom {
                    inbox.events = farm.events;
                    inbox.nothing_is_untold(farm, now)?;
                }
                if *address != self.seldom {
                    inbox.every_fix_is_told(farm, now)?;
                }
                Ok(())
            };
            judge().map_err(|fault: String| format!("{address}: {fault}"))?;
        }
        Ok(())
    }

    /// Every mail has been counted once, or still waits to be.
    pub fn judge_totals(&self, farm: &Farm, address: &str, waiting: usize) -> Result<(), String> {
        let counted = self.inboxes[address].mails_counted;
        if counted + waiting == farm.mailed {
            return Ok(());
        }
        Err(format!(
            "{address}: of {} mails, {counted} are counted and {waiting} wait",
            farm.mailed
        ))
    }
}

impl Inbox {
    fn receive(&mut self, farm: &Farm, digest: &Digest, now: Time) -> Result<(), String> {
        if self.events == farm.events {
            return Err("mere repeats sent a digest".into());
        }
        let shown = digest.text.replace('\u{200b}', "");
        let text = shown.split_whitespace().collect::<Vec<_>>().join(" ");
        // A chat message has the subject as its first line.
        let body = shown
            .strip_prefix("[fallout]")
            .and_then(|chat| chat.split_once('\n'))
            .map_or(&*shown, |(_, body)| body);
        for port in PORTS {
            if calls_fixed(body, port) {
                fix_is_true(farm, port, admits_untried(body, port), now)?;
            }
            if calls_fixed(body, port) || section(body, "FLAKY").contains(port) {
                self.thinks_open.remove(port);
            }
            if calls_failing(body, port) {
                self.thinks_open.insert(port);
            }
        }
        self.mails_counted += mails_counted(&digest.text);
        self.texts.push(text);
        Ok(())
    }

    /// A port that has built on every live target is no longer thought open. A mute hides the fix.
    fn every_fix_is_told(&mut self, farm: &Farm, now: Time) -> Result<(), String> {
        self.thinks_open
            .retain(|port| !farm.muted.contains_key(port));
        match self
            .thinks_open
            .iter()
            .find(|port| farm.builds_everywhere(port, now))
        {
            Some(port) => Err(format!(
                "{port} builds on every live target, and is not FIXED"
            )),
            None => Ok(()),
        }
    }

    /// Wherever a port's newest build failed and the product was given its errors, a digest has
    /// shown one of them together with the port.
    fn nothing_is_untold(&self, farm: &Farm, now: Time) -> Result<(), String> {
        for on_target in farm
            .by_target
            .iter()
            .filter(|on_target| !farm.muted.contains_key(on_target.port))
        {
            let Some(build) = on_target
                .builds
                .last()
                .filter(|build| build.is_evident(now))
            else {
                continue;
            };
            let noise = (build.has_noise && !farm.suppresses_noise).then_some(NOISE_MARK);
            let marks: Vec<_> = build
                .errors
                .iter()
                .map(|error| error.mark.as_str())
                .chain(noise)
                .collect();
            let shows_it = |text: &String| {
                text.contains(build.port) && marks.iter().any(|mark| text.contains(mark))
            };
            if !self.texts.iter().any(shows_it) {
                return Err(format!(
                    "{} on {} is open and untold: {}",
                    on_target.port, on_target.target, build.errors[0].mark
                ));
            }
        }
        Ok(())
    }
}

/// The paragraph under a label, with its wrapping undone.
fn section(text: &str, label: &str) -> String {
    let mut lines = text.lines().skip_while(|line| !line.starts_with(label));
    let first = lines.next().into_iter();
    let words: Vec<_> = first
        .chain(lines.take_while(|line| line.starts_with(' ')))
        .flat_map(str::split_whitespace)
        .collect();
    words.join(" ")
}

/// Returns whether an item names the port, other than as one that has already got over the item's
/// error.
fn calls_failing(text: &str, port: &str) -> bool {
    let items = text
        .lines()
        .take_while(|line| !STATES.iter().any(|label| line.starts_with(label)));
    let words: Vec<_> = items.flat_map(str::split_whitespace).collect();
    words.join(" ").split(port).skip(1).any(|after| {
        !after.starts_with(" fixed this error") && !after.starts_with(" had this error")
    })
}

fn calls_fixed(text: &str, port: &str) -> bool {
    let fixed = section(text, "FIXED");
    fixed
        .split(", ")
        .any(|fix| fix.contains(port) && !fix.contains("(but it still has another error)"))
}

/// Returns whether the port's FIXED goes on to say that some jails have yet to try its version.
fn admits_untried(text: &str, port: &str) -> bool {
    section(text, "FIXED").split(port).skip(1).any(|rest| {
        let after_version =
            rest.trim_start_matches(|c: char| c.is_ascii_digit() || ". ".contains(c));
        after_version.starts_with("It builds on")
    })
}

/// Wherever the product was mailed a failure of the port, a later build has succeeded. If the digest
/// `admits_untried` jails, it is enough that a newer version than failed there has built elsewhere.
fn fix_is_true(farm: &Farm, port: &str, admits_untried: bool, now: Time) -> Result<(), String> {
    let targets = farm.by_target.iter().filter(|there| there.port == port);
    let newest_built = targets
        .flat_map(|there| &there.builds)
        .filter(|build| admits_untried && build.errors.is_empty() && build.is_published(now))
        .map(|build| build.version)
        .max();
    for on_target in farm
        .by_target
        .iter()
        .filter(|on_target| on_target.port == port)
    {
        let Some(last_mailed) = on_target
            .builds
            .iter()
            .rposition(|build| build.is_mailed(now))
        else {
            continue;
        };
        if newest_built <= Some(on_target.builds[last_mailed].version)
            && !on_target.builds[last_mailed..]
                .iter()
                .any(|build| build.errors.is_empty() && build.is_published(now))
        {
            return Err(format!(
                "{port} is called FIXED, but fails on {}",
                on_target.target
            ));
        }
    }
    Ok(())
}
