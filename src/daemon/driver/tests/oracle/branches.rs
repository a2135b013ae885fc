//! An orderly farm on which one error moves between branches, an exp-run shows it too, and now and
//! then a storm breaks more ports than one message can name.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::json;

use super::super::*;
use super::orderly::{RECIPIENTS, add, judge};
use crate::base::time::DAY;

const PORT: &str = "a/one";
/// A jail of latest and one of quarterly.
const JAILS: [&str; 2] = [AMD64, I386];
const LABELS: [&str; 6] = ["NEW", "BACK", "CHANGED", "NOT FIXED", "WORSE", "FIXED"];
const DAYS: u8 = 8;
const STORM: u8 = 60;

pub fn config() -> String {
    format!(
        "operator = 'op@example.org'\n[[watch]]\ntimezone = 'UTC'\nnotify = {RECIPIENTS:?}\nports = '*'\n{}{HOST}",
        super::CHAT
    )
}

/// What has become of the present error on one branch.
#[derive(Clone, Copy, Default, PartialEq)]
enum Course {
    #[default]
    Spared,
    Fails,
    Fixed,
    Back,
    FixedAgain,
}

impl Course {
    fn fails(self) -> bool {
        matches!(self, Course::Fails | Course::Back)
    }
}

fn error_named(name: &str) -> String {
    format!("a.c:1:1: error: unknown type name '{name}'")
}

/// A word that no other number has, and that is no part of another's.
fn word(number: u8) -> String {
    format!(
        "w{}{}_t",
        char::from(b'a' + number / 26),
        char::from(b'a' + number % 26)
    )
}

pub fn play(timeline: &mut Timeline, mut random: Rng) -> Result<String, String> {
    let (mut courses, mut error) = ([Course::Spared; 2], word(100));
    let (mut story, trial_day) = (String::new(), random.u8(..DAYS));
    for day in 0..DAYS {
        timeline.now = timeline.now + DAY;
        let (started, branch) = (timeline.now - 5 * HOUR, random.usize(..JAILS.len()));
        let is_open = courses.iter().any(|course| course.fails());
        let mut words = Vec::new();
        let (course, label) = match courses[branch] {
            // The trial shows the error that the branches have, or the one that they get next.
            course if day == trial_day => {
                let raw = mail(PORT, "151amd64-default-foo", &error_named(&error), started);
                timeline
                    .world
                    .mail(timeline.now, &raw.replace("[package - ", "[exp - "));
                words.extend(["exp-run".to_owned(), error.clone()]);
                (course, Some("NEW"))
            }
            _ if !is_open => {
                words.push(error.clone());
                (Course::Fails, Some("NEW"))
            }
            Course::Spared => (Course::Fails, Some("WORSE")),
            Course::Fails => (Course::Fixed, Some("FIXED")),
            Course::Fixed => (Course::Back, Some("BACK")),
            Course::Back => (Course::FixedAgain, Some("FIXED")),
            Course::FixedAgain => (Course::FixedAgain, None),
        };
        courses[branch] = course;
        for (jail, course) in JAILS.into_iter().zip(courses) {
            let mut data = json!({});
            let entry = json!({ "origin": PORT, "pkgname": "one-1.0", "phase": "build" });
            add(
                &mut data,
                if course.fails() { "failed" } else { "built" },
                entry,
            );
            timeline
                .world
                .publish(jail, &format!("b{}", started.0 / 1000), started, data);
            if course.fails() {
                timeline.world.mail(
                    timeline.now,
                    &mail(PORT, jail, &error_named(&error), started),
                );
            }
        }
        if is_open && !courses.iter().any(|course| course.fails()) {
            (courses, error) = ([Course::Spared; 2], word(101 + day));
        }
        if label.is_some() && day == DAYS - 1 && random.u8(..8) == 0 {
            for name in (0..STORM).map(word) {
                let port = format!("storm/{name}");
                timeline.world.mail(
                    timeline.now,
                    &mail(&port, MAIN, &error_named(&name), started),
                );
                words.extend([port, format!("'{name}'")]);
            }
        }
        let expected = BTreeSet::from_iter(label.map(|label| (label, PORT)));
        judge(timeline, (&LABELS, &[PORT]), &expected, &words, &mut story)?;
    }
    Ok(story)
}
