//! A simulated farm on which every mail and all data arrive on time. The news of each day is then
//! known exactly, so a digest must have just these labels: none lost, and none told twice.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use super::super::*;
use crate::base::time::DAY;

pub const RECIPIENTS: [&str; 2] = ["me@example.org", "room"];
const PORTS: [&str; 2] = ["a/one", "b/two"];
const DAYS: u32 = 10;
/// A label that begins another comes after it.
const LABELS: [&str; 11] = [
    "NEW",
    "BACK",
    "CHANGED",
    "PROBABLY THE BUILDER",
    "NOT FIXED",
    "WORSE",
    "FIXED",
    "FLAKY",
    "NO LONGER BUILT",
    "NO LONGER YOURS",
    "NOT SEEN",
];
const FULL_DISK: &str = "No space left on device";

pub fn config() -> String {
    let watch = "[[watch]]\ntimezone = 'UTC'\nheartbeat = false";
    format!(
        "operator = 'op@example.org'\n{watch}\nnotify = {RECIPIENTS:?}\nmaintainers = 'me@example.org'\n\
         send_on = ['new', 'changed', 'back', 'builder', 'not-fixed', 'worse', 'fixed', 'flaky', 'no-longer-built', 'no-longer-yours', 'not-seen']\n\
         {watch}\nnotify = 'heir@example.org'\nmaintainers = 'heir@example.org'\n{}{HOST}",
        super::CHAT
    )
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Condition {
    #[default]
    Builds,
    Fails,
    Ignored,
    GivenAway,
}

#[derive(Default)]
struct Port {
    name: &'static str,
    condition: Condition,
    /// A text that only its present or last error has.
    error: String,
    /// How many builds in a row have had that error, and how often it has come back after a fix.
    streak: u32,
    returns: u32,
    has_had_full_disk: bool,
    version: u32,
    revision: u32,
    blocks: u32,
    /// The label that its next failed build must get, after a mute or a long silence.
    owed: Option<&'static str>,
}

impl Port {
    fn package(&self) -> String {
        format!("{}-1.{}_{}", &self.name[2..], self.version, self.revision)
    }

    /// Returns whether it fails with an error of its own that is not flaky.
    fn fails_steadily(&self) -> bool {
        self.condition == Condition::Fails && self.error != FULL_DISK && self.returns < 2
    }

    fn fail_with(&mut self, error: String) {
        (self.condition, self.error) = (Condition::Fails, error);
        (self.streak, self.returns, self.blocks) = (1, 0, 0);
    }

    /// Plays one day's event, and returns the label that it must get.
    fn play(
        &mut self,
        random: &mut Rng,
        new_error: String,
        timeline: &Timeline,
    ) -> Option<&'static str> {
        use Condition::*;
        if let Some(label) = self.owed.take() {
            self.streak += 1;
            return Some(label);
        }
        let is_flaky = self.returns >= 2;
        match (self.condition, random.u8(..16)) {
            (GivenAway, _) => None,
            (Builds, 0..=11) if !self.error.is_empty() && self.error != FULL_DISK => {
                (self.condition, self.streak, self.blocks) = (Fails, 1, 0);
                self.returns += 1;
                Some(if self.returns > 2 { "FLAKY" } else { "BACK" })
            }
            (Builds, 12) => {
                self.fail_with(new_error);
                let until = Some(timeline.now + DAY - HOUR);
                timeline.mute(Scope::ports(self.name).unwrap(), |mute| Mute {
                    until,
                    ..mute
                });
                self.owed = Some("NEW");
                None
            }
            (Builds, 13 | 14) if !self.has_had_full_disk => {
                self.fail_with(FULL_DISK.into());
                self.has_had_full_disk = true;
                Some("PROBABLY THE BUILDER")
            }
            (Builds | Ignored, _) => {
                self.fail_with(new_error);
                Some("NEW")
            }
            (Fails, 0..=5) => {
                self.condition = Builds;
                Some(if is_flaky { "FLAKY" } else { "FIXED" })
            }
            (Fails, 6) => {
                self.fail_with(new_error);
                Some("CHANGED")
            }
            (Fails, event) => {
                self.streak += 1;
                match event {
                    _ if self.streak == 3 && self.error == FULL_DISK => Some("NEW"),
                    _ if self.streak == 3 => {
                        (std::mem::take(&mut self.returns) > 2).then_some("BACK")
                    }
                    _ if !self.fails_steadily() => None,
                    event => self.play_while_failing(event),
                }
            }
        }
    }

    fn play_while_failing(&mut self, event: u8) -> Option<&'static str> {
        match event {
            7 | 8 => {
                self.version += 1;
                Some("NOT FIXED")
            }
            9 => {
                self.revision += 1;
                None
            }
            10 => {
                self.blocks = 2 * self.blocks + 50;
                Some("WORSE")
            }
            11 => {
                self.condition = Condition::Ignored;
                Some("NO LONGER BUILT")
            }
            12 => {
                self.condition = Condition::GivenAway;
                Some("NO LONGER YOURS")
            }
            _ => None,
        }
    }

    /// Adds the port to a build's data, and mails its failure.
    fn build(&self, data: &mut Value, timeline: &mut Timeline, started: Time) {
        let list = match self.condition {
            Condition::Builds => "built",
            Condition::Ignored => "ignored",
            Condition::Fails | Condition::GivenAway => "failed",
        };
        add(
            data,
            list,
            json!({ "origin": self.name, "pkgname": self.package(), "phase": "build" }),
        );
        if list == "failed" {
            data["skipped"][self.package()] = self.blocks.into();
            let line = if self.error == FULL_DISK {
                format!("cp: a.o: {FULL_DISK}")
            } else {
                format!("a.c:1:1: error: unknown type name '{}'", self.error)
            };
            let maintainer = if self.condition == Condition::GivenAway {
                "heir@"
            } else {
                "me@"
            };
            let raw = mail(self.name, AMD64, &line, started)
                .replace(&format!("{}-1.0", &self.name[2..]), &self.package());
            timeline
                .world
                .mail(timeline.now, &raw.replace("me@", maintainer));
        }
    }
}

pub fn add(data: &mut Value, list: &str, entry: Value) {
    let mut entries = data["ports"][list].as_array().cloned().unwrap_or_default();
    entries.push(entry);
    data["ports"][list] = entries.into();
}

/// Returns each of the `labels` in a mail or chat message, with each of the `ports` named under it.
pub fn labelled<'a>(text: &str, labels: &[&'a str], ports: &[&'a str]) -> Vec<(&'a str, &'a str)> {
    let (mut found, mut label) = (Vec::new(), None);
    for line in text.lines() {
        let words = line.trim_start_matches(|c: char| c.is_ascii_digit() || c == '•' || c == ' ');
        let continued = label.filter(|_| line.starts_with(' ') || line.starts_with("https:"));
        label = labels
            .iter()
            .copied()
            .find(|label| words.starts_with(label))
            .or(continued);
        found.extend(
            ports
                .iter()
                .filter(|port| line.contains(*port))
                .filter_map(|port| Some((label?, *port))),
        );
    }
    found
}

/// Runs one pass, and compares each recipient's digests with the `expected` labels and words.
pub fn judge(
    timeline: &mut Timeline,
    (labels, ports): (&[&str], &[&str]),
    expected: &BTreeSet<(&str, &str)>,
    words: &[String],
    story: &mut String,
) -> Result<(), String> {
    let digests = timeline.run(Mode::Once);
    *story += &format!("\n---- {}: {expected:?}\n", timeline.now.date());
    for recipient in RECIPIENTS {
        let theirs = digests.iter().filter(|digest| digest.to.key() == recipient);
        let text: String = theirs
            .map(|digest| {
                digest
                    .text
                    .replace('\u{200b}', "")
                    .replace("\nYour ports: ", "\nBLOCKED ")
                    + "\n"
            })
            .collect();
        *story += &text;
        let told = BTreeSet::from_iter(labelled(&text, labels, ports));
        if told != *expected || (expected.is_empty() && !text.is_empty()) {
            return Err(format!(
                "{story}\n{recipient} was told {told:?}, and not {expected:?}"
            ));
        }
        if let Some(missing) = words.iter().find(|words| !flat(&text).contains(*words)) {
            return Err(format!("{story}\n{recipient} was not shown {missing}"));
        }
    }
    Ok(())
}

pub fn play(timeline: &mut Timeline, mut random: Rng) -> Result<String, String> {
    let mut ports = PORTS.map(|name| Port {
        name,
        ..Port::default()
    });
    let (mut story, mut has_paused) = (String::new(), false);
    for day in 0..DAYS {
        let (mut expected, mut errors) = (BTreeSet::new(), Vec::new());
        let may_pause = |port: &Port| {
            port.condition != Condition::Fails
                || (port.fails_steadily() && port.owed.is_none() && port.returns == 0)
        };
        if !has_paused && random.u8(..8) == 0 && ports.iter().all(may_pause) {
            has_paused = true;
            timeline.now = timeline.now + days(22);
            for port in ports
                .iter_mut()
                .filter(|port| port.condition == Condition::Fails)
            {
                expected.insert(("NOT SEEN", port.name));
                (port.owed, port.streak) = (Some("BACK"), 3);
            }
        } else {
            timeline.now = timeline.now + DAY;
            let (started, mut data) = (timeline.now - 5 * HOUR, json!({}));
            for port in &mut ports {
                let error = format!("{}_{}_t", &port.name[2..], char::from(b'g' + day as u8));
                let label = port.play(&mut random, error, timeline);
                expected.extend(label.map(|label| (label, port.name)));
                errors.extend(
                    label
                        .filter(|label| LABELS[..4].contains(label))
                        .map(|_| port.error.clone()),
                );
                port.build(&mut data, timeline, started);
            }
            timeline
                .world
                .publish(AMD64, &format!("b{}", started.0 / 1000), started, data);
        }
        judge(timeline, (&LABELS, &PORTS), &expected, &errors, &mut story)?;
    }
    Ok(story)
}
