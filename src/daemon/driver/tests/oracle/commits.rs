//! A farm whose jails build different trees: one port gets fixes, wrong fixes and a revert, a slow
//! jail finishes old trees, and a quarterly branch is cut. In half of the timelines git is known.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::json;

use super::super::fake::BUILDER;
use super::super::*;
use super::orderly::{RECIPIENTS, labelled};
use crate::base::time::DAY;
use crate::source::git::{Heads, LoggedCommit};
use crate::track::commits::{Commit, Edit, Position, QuarterlyBranch};

const PORT: &str = "a/one";
const LABELS: [&str; 7] = [
    "NEW",
    "BACK",
    "NOT FIXED",
    "WORSE",
    "FIXED",
    "NEEDS MERGE",
    "NEXT QUARTERLY",
];
const DAYS: u32 = 14;
/// The first day lies this many before the cut of 2027Q1.
const DAYS_TO_CUT: u32 = 9;

fn hash(revision: usize) -> String {
    format!("{:02}", revision + 10).repeat(20)
}

struct Jail {
    name: &'static str,
    /// How many days after its start a build gets to the port.
    delay: u32,
    /// The day on which its present build began, and the revision that it has.
    running: Option<(u32, usize)>,
    /// The revision of the port that it has built or failed last.
    last: Option<usize>,
}

struct Cluster {
    /// For each revision of the port, whether it is broken.
    tree: Vec<bool>,
    /// The revision that the quarterly branch has.
    quarterly: usize,
    has_git: bool,
    /// The jail on which even a good revision fails.
    unmended: Option<&'static str>,
    start: Time,
    story: String,
}

impl Cluster {
    fn commit(&mut self, is_broken: bool, timeline: &Timeline) {
        let (revision, time) = (self.tree.len(), timeline.now - 20 * HOUR);
        self.tree.push(is_broken);
        self.story += &format!("revision {revision} is committed; broken: {is_broken}\n");
        let commit = Commit {
            time,
            subject: format!("Edit {revision}"),
            author: "Sam".into(),
            ..Commit::named(&hash(revision))
        };
        let edits = [(
            PORT.to_owned(),
            Edit {
                is_change: true,
                marks: Vec::new(),
            },
        )]
        .into();
        if self.has_git {
            timeline.write(|store| {
                store.add_commits(Position(1), vec![LoggedCommit { commit, edits }])
            });
        }
    }

    fn cut(&mut self, name: &str, timeline: &Timeline) {
        self.quarterly = self.tree.len() - 1;
        self.story += &format!("{name} is cut\n");
        let branch = QuarterlyBranch {
            name: name.into(),
            cut: Position(self.tree.len() as i64),
        };
        if self.has_git {
            timeline.write(|store| store.set_git_heads(&Heads::default(), Some(branch)));
        }
    }

    /// Runs a pass, and returns the labels that its digests give the port.
    fn labels_sent(&mut self, timeline: &mut Timeline) -> BTreeSet<&'static str> {
        let digests = timeline.run(Mode::Once);
        let theirs = digests
            .iter()
            .filter(|digest| digest.to.key() == RECIPIENTS[0]);
        let text: String = theirs.map(|digest| digest.text.clone()).collect();
        self.story += &format!("---- {}\n{text}", timeline.now.date());
        labelled(&text, &LABELS, &[PORT])
            .into_iter()
            .map(|(label, _)| label)
            .collect()
    }

    /// Plays a jail's day, and returns the revision of the port that it has tried, if any.
    fn build(&mut self, jail: &mut Jail, day: u32, timeline: &mut Timeline) -> Option<usize> {
        let newest = if jail.name == I386 {
            self.quarterly
        } else {
            self.tree.len() - 1
        };
        let (began, revision) = *jail.running.get_or_insert((day, newest));
        jail.running.take_if(|_| day == began + jail.delay)?;
        let (started, is_broken) = (
            self.start + days(began) - 6 * HOUR,
            self.tree[revision] || self.unmended == Some(jail.name),
        );
        if jail.last.replace(revision) == Some(revision) && !is_broken {
            return None;
        }
        let time = timeline.now - 5 * HOUR;
        let (name, list) = (
            format!("b{}", time.0 / 1000),
            if is_broken { "failed" } else { "built" },
        );
        self.story += &format!("{} has {list} revision {revision}\n", jail.name);
        let data = json!({ "ports": { list: [{ "origin": PORT, "pkgname": "one-1.0", "phase": "build" }] } });
        timeline.world.publish_at(
            &format!("{BUILDER}{}/", jail.name),
            &name,
            (started, Some(time)),
            data,
        );
        if is_broken {
            timeline.world.mail(
                timeline.now,
                &mail(PORT, jail.name, HEADER, time).replace("c0ffee", &hash(revision)),
            );
        } else {
            let log = format!(
                "port directory: /usr/ports/{PORT}\nPort dir last git commit: {}\n====<phase: build>====\n",
                hash(revision)
            );
            timeline.world.logs.insert(
                format!("{BUILDER}{}/{name}/logs/one-1.0.log", jail.name),
                log,
            );
        }
        Some(revision)
    }
}

/// What the builds of one branch have shown.
#[derive(Default)]
struct Evidence {
    /// The newest revisions that have failed and that have built.
    failed: Option<usize>,
    built: Option<usize>,
    /// A digest has said that it fails, and none that it is fixed since.
    is_thought_open: bool,
}

/// Plays a fix that works on the fast jail only. It is FIXED with that jail's build, and NOT FIXED
/// once, when the slow jail has tried it.
fn play_half_fix(
    mut cluster: Cluster,
    jails: &mut [Jail],
    timeline: &mut Timeline,
    fix_day: u32,
) -> Result<String, String> {
    cluster.unmended = Some(MAIN);
    cluster.commit(true, timeline);
    for day in 0..DAYS {
        timeline.now = cluster.start + DAY * day;
        if day == fix_day {
            cluster.commit(false, timeline);
        }
        let mut needed = BTreeSet::from_iter((day == 0).then_some("NEW"));
        for jail in &mut *jails {
            let before = jail.last;
            if cluster.build(jail, day, timeline) == Some(1) && before != Some(1) {
                needed.insert(if jail.name == MAIN {
                    "NOT FIXED"
                } else {
                    "FIXED"
                });
            }
        }
        let told = cluster.labels_sent(timeline);
        if told != needed {
            return Err(format!(
                "{}\ntold {told:?}, where {needed:?} must be",
                cluster.story
            ));
        }
    }
    Ok(cluster.story)
}

pub fn play(timeline: &mut Timeline, mut random: Rng) -> Result<String, String> {
    let start = Time::parse_date("2027-01-01").unwrap() - days(DAYS_TO_CUT) + 8 * HOUR;
    let mut cluster = Cluster {
        tree: Vec::new(),
        quarterly: 0,
        has_git: random.bool(),
        unmended: None,
        start,
        story: String::new(),
    };
    let mut jails = [(AMD64, 0), (MAIN, random.u32(1..5)), (I386, 0)].map(|(name, delay)| Jail {
        name,
        delay,
        running: None,
        last: None,
    });
    let mut branches = [Evidence::default(), Evidence::default()];
    let (mut breaks, mut is_cut_told) = (0, false);
    timeline.now = start - days(2);
    if random.u8(..6) == 0 {
        // By then both jails have failed.
        return play_half_fix(cluster, &mut jails[..2], timeline, random.u32(5..8));
    }
    cluster.commit(random.bool(), timeline);
    cluster.cut("2026Q4", timeline);
    for day in 0..DAYS {
        timeline.now = start + DAY * day;
        let was_broken = cluster.tree[cluster.tree.len() - 1];
        // A third breakage would make the port flaky.
        if day > 0 && random.u8(..3) == 0 && (was_broken || breaks < 1 + u8::from(!cluster.tree[0]))
        {
            breaks += u8::from(!was_broken);
            cluster.commit(!was_broken || random.bool(), timeline);
        }
        if day == DAYS_TO_CUT {
            cluster.cut("2027Q1", timeline);
        }
        let (mut allowed, mut needed) = (BTreeSet::from(["NEXT QUARTERLY"]), BTreeSet::new());
        for jail in &mut jails {
            let (before, is_quarterly) = (jail.last, jail.name == I386);
            let Some(revision) = cluster.build(jail, day, timeline) else {
                continue;
            };
            let is_fixed_on_latest = branches[0].built > branches[0].failed;
            let branch = &mut branches[usize::from(is_quarterly)];
            let has_failed_here = before.is_some_and(|before| cluster.tree[before]);
            if !cluster.tree[revision] {
                branch.built = branch.built.max(Some(revision));
                if has_failed_here
                    && Some(revision) > branch.failed
                    && std::mem::take(&mut branch.is_thought_open)
                {
                    needed.insert("FIXED");
                }
                continue;
            }
            allowed.extend((is_quarterly && is_fixed_on_latest).then_some("NEEDS MERGE"));
            if Some(revision) > branch.built {
                if !std::mem::replace(&mut branch.is_thought_open, true) {
                    allowed.extend(["NEW", "WORSE", "BACK"]);
                    needed.remove("FIXED");
                } else if Some(revision) > branch.failed && !is_quarterly {
                    allowed.insert("NOT FIXED");
                }
            } else if branch.failed.is_none() {
                allowed.insert("NEW");
            }
            branch.failed = branch.failed.max(Some(revision));
        }
        let told = cluster.labels_sent(timeline);
        let only_latest_fails = branches[0].is_thought_open && !branches[1].is_thought_open;
        let is_untried = branches[0].failed < Some(cluster.tree.len() - 1);
        if cluster.has_git
            && only_latest_fails
            && !is_untried
            && (2..DAYS_TO_CUT).contains(&day)
            && !is_cut_told
        {
            needed.insert("NEXT QUARTERLY");
        }
        is_cut_told |= told.contains("NEXT QUARTERLY");
        if !told.is_superset(&needed) || !told.is_subset(&(&allowed | &needed)) {
            return Err(format!(
                "{}\ntold {told:?}, where {needed:?} must and {allowed:?} may be",
                cluster.story
            ));
        }
    }
    Ok(cluster.story)
}
