//! An orderly farm with a latest and a quarterly jail, on which packages go missing without a mail:
//! ports are skipped behind somebody else's, are marked broken, and have fixes that are not merged.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use super::super::fake::BUILDER;
use super::super::*;
use super::orderly::{RECIPIENTS, add, judge};
use crate::base::time::DAY;

const JAILS: [&str; 2] = [AMD64, I386];
const LATEST: usize = 0;
const QUARTERLY: usize = 1;
/// The last of these fails, and the others only go missing.
const PORTS: [&str; 3] = ["a/one", "b/two", "c/three"];
const LABELS: [&str; 8] = [
    "NEW",
    "BACK",
    "NOT FIXED",
    "WORSE",
    "FIXED",
    "BLOCKED",
    "NO LONGER BUILT",
    "NEEDS MERGE",
];
const DAYS: u32 = 8;

pub fn config() -> String {
    format!(
        "operator = 'op@example.org'\n[[watch]]\ntimezone = 'UTC'\nnotify = {RECIPIENTS:?}\nports = {PORTS:?}\n{}{HOST}",
        super::CHAT
    )
}

/// One way in which a port's package can be missing.
#[derive(Default)]
struct Absence {
    /// For how many builds in a row it has been so in each jail.
    builds: [u32; 2],
    /// The last jail of those for which it has been told. Quarterly is news even after latest.
    told: Option<usize>,
    /// It was told and is over, and no digest has said so yet.
    owes_fixed: bool,
}

impl Absence {
    /// Returns whether it must be told today, if latest needs so many builds in a row for that.
    fn is_news(&mut self, patience: u32) -> bool {
        let due = [self.builds[LATEST] >= patience, self.builds[QUARTERLY] > 0]
            .iter()
            .rposition(|is_due| *is_due);
        let is_news = due > self.told;
        self.told = self.told.max(due);
        self.owes_fixed |= self.told.take_if(|_| self.builds == [0, 0]).is_some();
        is_news
    }

    fn is_over(&mut self) -> bool {
        self.builds == [0, 0] && std::mem::take(&mut self.owes_fixed)
    }
}

/// A failure that begins on latest, may reach quarterly, and is fixed there last.
#[derive(Default)]
struct Spreading {
    stage: u8,
    /// 0 for a fix by a dependency, 1 by an update of the port, and 2 by a commit that keeps its
    /// version.
    fixed_by: u8,
    owes_merge: bool,
}

impl Spreading {
    fn play(&mut self, random: &mut Rng) -> Option<&'static str> {
        if std::mem::take(&mut self.owes_merge) {
            return Some("NEEDS MERGE");
        }
        if random.u8(..4) == 0 {
            return None;
        }
        self.stage += 1;
        if self.stage == 3 {
            self.fixed_by = random.u8(..3);
            self.owes_merge = self.fixed_by > 0;
        }
        [(1, "NEW"), (2, "WORSE"), (3, "FIXED"), (4, "FIXED")]
            .into_iter()
            .find(|(stage, _)| *stage == self.stage)
            .map(|(_, label)| label)
    }

    fn build(&self, jail: usize, data: &mut Value, timeline: &mut Timeline, started: Time) {
        let fails = (1 + jail..3 + jail).contains(&usize::from(self.stage));
        let package = if !fails && self.fixed_by == 1 {
            "three-1.1"
        } else {
            "three-1.0"
        };
        add(
            data,
            if fails { "failed" } else { "built" },
            json!({ "origin": PORTS[2], "pkgname": package, "phase": "build" }),
        );
        if fails {
            timeline.world.mail(
                timeline.now,
                &mail(PORTS[2], JAILS[jail], HEADER, started).replace("c0ffee", "c0ffee0"),
            );
        } else {
            let commit = if self.fixed_by > 0 {
                "decade0"
            } else {
                "c0ffee0"
            };
            let log = format!(
                "port directory: /usr/ports/c/three\nPort dir last git commit: {commit}\n====<phase: build>====\n"
            );
            timeline
                .world
                .logs
                .insert(log_link(jail, started, package), log);
        }
    }
}

fn log_link(jail: usize, started: Time, package: &str) -> String {
    format!(
        "{BUILDER}{}/b{}/logs/{package}.log",
        JAILS[jail],
        started.0 / 1000
    )
}

pub fn play(timeline: &mut Timeline, mut random: Rng) -> Result<String, String> {
    timeline.world.has_api = true;
    let mut ports: [[Absence; 2]; 2] = Default::default();
    let (mut spreading, mut story) = (Spreading::default(), String::new());
    for day in 0..DAYS {
        timeline.now = timeline.now + DAY;
        let mut expected =
            BTreeSet::from_iter(spreading.play(&mut random).map(|label| (label, PORTS[2])));
        for (jail, hours_ago) in [(LATEST, 5), (QUARTERLY, 6)] {
            let (started, mut data) = (timeline.now - hours_ago * HOUR, json!({}));
            for (name, [skipped, marked]) in PORTS.into_iter().zip(&mut ports) {
                let (skipped, marked) = (&mut skipped.builds[jail], &mut marked.builds[jail]);
                let list = match (*skipped, *marked, random.u8(..12)) {
                    _ if day == 0 => "built",
                    (0, 0, 0..=2) | (1.., _, 0..=6) => "skipped",
                    (0, 0, 3) | (_, 1.., 0..=6) => "ignored",
                    _ => "built",
                };
                *skipped = if list == "skipped" { *skipped + 1 } else { 0 };
                *marked = if list == "ignored" { *marked + 1 } else { 0 };
                let reason = "is marked as broken: unfetchable";
                add(
                    &mut data,
                    list,
                    json!({ "origin": name, "pkgname": format!("{}-1.0", &name[2..]), "depends": "lib-2.0", "reason": reason }),
                );
            }
            add(
                &mut data,
                "failed",
                json!({ "origin": "x/lib", "pkgname": "lib-2.0", "phase": "build" }),
            );
            timeline.world.logs.insert(
                log_link(jail, started, "lib-2.0"),
                format!("{SYMBOL}\n*** Error code 1\n"),
            );
            spreading.build(jail, &mut data, timeline, started);
            timeline.world.publish(
                JAILS[jail],
                &format!("b{}", started.0 / 1000),
                started,
                data,
            );
        }
        let mut words = Vec::new();
        for (name, [skipped, marked]) in PORTS.into_iter().zip(&mut ports) {
            for (is_news, label, word) in [
                (skipped.is_news(2), "BLOCKED", "mesh_init"),
                (marked.is_news(1), "NO LONGER BUILT", "unfetchable"),
                (skipped.is_over(), "FIXED", name),
            ] {
                expected.extend(is_news.then_some((label, name)));
                words.extend(is_news.then(|| word.to_owned()));
            }
        }
        // The end of a mark goes along with other news.
        for (name, [_, marked]) in PORTS.into_iter().zip(&mut ports) {
            if !expected.is_empty() && marked.is_over() {
                expected.insert(("FIXED", name));
            }
        }
        judge(timeline, (&LABELS, &PORTS), &expected, &words, &mut story)?;
    }
    Ok(story)
}
