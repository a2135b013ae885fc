//! Packages that are missing without a mail, in the cases that the simulated farm does not play.

use serde_json::{Value, json};

use super::fake::BUILDER;
use super::*;

const WATCH: &str =
    "[[watch]]\nnotify = 'me@example.org'\nports = 'a/*'\ntimezone = 'UTC'\nheartbeat = false\n";

fn entry(port: &str, key: &str, value: &str) -> Value {
    json!({ "origin": port, "pkgname": format!("{}-1.0", &port[2..]), key: value })
}

fn marked(reason: &str) -> Value {
    json!({ "ports": { "ignored": [entry("a/x", "reason", reason)] } })
}

fn skipped_behind(blocker: &str, reason: &str) -> Value {
    let skipped = entry("a/x", "depends", &format!("{}-1.0", &blocker[2..]));
    json!({ "ports": { "ignored": [entry(blocker, "reason", reason)], "skipped": [skipped] } })
}

impl Timeline {
    /// `a/x` has built in these jails, which the cluster's API lists.
    fn building_on(targets: &[&str]) -> Timeline {
        let mut timeline = Timeline::new(WATCH);
        timeline.world.has_api = true;
        for target in targets {
            timeline.listed("a/x", target, "built");
        }
        timeline.tomorrow_is_silent();
        timeline
    }

    /// A jail builds a day from now. Returns the digests of the two days after that.
    fn next_build(&mut self, target: &str, data: Value) -> String {
        self.now = self.now + days(1);
        self.world
            .publish(target, &format!("b{}", self.now.0), self.now, data);
        [self.after(days(1)), self.after(days(1))]
            .iter()
            .flatten()
            .map(Digest::printed)
            .collect()
    }
}

fn built() -> Value {
    json!({ "ports": { "built": [entry("a/x", "phase", "")] } })
}

#[test]
fn a_mark_is_news_again_after_a_good_build_that_sent_no_digest() {
    let mut timeline = Timeline::building_on(&[AMD64]);
    for _ in 0..2 {
        assert_says(
            &timeline.next_build(AMD64, marked("is marked as broken: unfetchable")),
            "NO LONGER BUILT a/x",
        );
        assert_eq!(timeline.next_build(AMD64, built()), "");
    }
}

#[test]
fn a_mark_for_one_target_does_not_hide_another() {
    let mut timeline = Timeline::building_on(&[AMD64, MAIN]);
    let narrow = marked("is marked as broken on FreeBSD 16: old API");
    assert_says(&timeline.next_build(MAIN, narrow), "old API");
    let wide = marked("is forbidden: remote root");
    assert_says(&timeline.next_build(AMD64, wide.clone()), "remote root");
    assert_eq!(timeline.next_build(MAIN, wide), "");
}

#[test]
fn an_own_port_that_the_builder_ignores_is_the_news_and_not_the_ports_behind_it() {
    for reason in ["needs Python 3.9 at most", "is marked as broken: old API"] {
        let mut timeline = Timeline::building_on(&[AMD64]);
        let text = timeline.next_build(AMD64, skipped_behind("a/lib", reason));
        assert_says(&text, &format!("NO LONGER BUILT a/lib {reason}"));
        assert_eq!(
            timeline.next_build(AMD64, skipped_behind("a/lib", reason)),
            ""
        );
    }
}

#[test]
fn a_blocked_port_is_fixed_when_it_builds_in_the_jails_successor() {
    let (old, new) = ("143amd64-quarterly", "144amd64-quarterly");
    let mut timeline = Timeline::building_on(&[old]);
    assert_says(
        &timeline.next_build(old, skipped_behind("b/lib", "is forbidden")),
        "BLOCKED",
    );
    assert_eq!(timeline.next_build(new, built()), "");
    let later: String = (0..3)
        .map(|_| timeline.next_build(new, json!({})))
        .collect();
    assert_says(&later, "FIXED a/x (no longer blocked)");
}

#[test]
fn the_first_run_reads_the_last_complete_build_too() {
    let mut timeline = Timeline::new(WATCH);
    timeline.world.has_api = true;
    let failed = json!({ "ports": { "failed": [entry("a/x", "phase", "build")] } });
    timeline
        .world
        .publish(AMD64, "done", timeline.now - days(4), failed);
    let running = (timeline.now - days(1), None);
    timeline
        .world
        .publish_at(&format!("{BUILDER}{AMD64}/"), "running", running, json!({}));
    let text = timeline.tomorrow();
    assert_says(&text, "NEW a/x");
    assert_says(&text, "its log could not be read");
}

#[test]
fn a_commit_with_a_new_revision_is_a_fix_only_if_no_dependency_has_changed() {
    for (png, needs_merge) in [("png-1.6", true), ("png-1.7", false)] {
        let mut timeline = Timeline::new(WATCH);
        let log = |commit: &str, png: &str| {
            format!(
                "port directory: /usr/ports/a/x\nPort dir last git commit: {commit}\n====<phase: lib-depends>====\n[j-job-01] Installing {png}...\n====<phase: build>====\n"
            )
        };
        for target in [AMD64, I386] {
            timeline.world.mail(
                timeline.now,
                &mail("a/x", target, HEADER, timeline.now).replace("c0ffee", "c0ffee0"),
            );
            let failed = format!("{}{HEADER}\n*** Error code 1\n", log("c0ffee0", "png-1.6"));
            timeline
                .world
                .logs
                .insert(timeline.world.links.last().unwrap().clone(), failed);
        }
        timeline.tomorrow();
        let link = format!(
            "{BUILDER}{AMD64}/b{}/logs/x-1.0_1.log",
            (timeline.now + days(1)).0
        );
        timeline.world.logs.insert(link, log("decade0", png));
        timeline.next_build(
            AMD64,
            json!({ "ports": { "built": [{ "origin": "a/x", "pkgname": "x-1.0_1" }] } }),
        );
        timeline.receive(&mail("a/x", I386, HEADER, timeline.now).replace("c0ffee", "c0ffee0"));
        let text: String = timeline
            .after(days(1))
            .iter()
            .map(Digest::printed)
            .collect();
        assert_eq!(text.contains("NEEDS MERGE"), needs_merge, "{png}: {text}");
    }
}

#[test]
fn nothing_needs_a_merge_if_the_update_did_not_fix_it_or_quarterly_has_it() {
    let updated = json!({ "ports": { "built": [{ "origin": "a/x", "pkgname": "x-1.1" }] } });
    for (other, also_failed_as, needs_merge) in [
        (MAIN, "x-1.0", true),
        (MAIN, "x-1.1", false),
        ("151amd64-quarterly", "x-1.0", false),
    ] {
        let mut timeline = Timeline::new(WATCH);
        timeline.fail("a/x", AMD64, HEADER);
        timeline.fail("a/x", I386, HEADER);
        timeline
            .receive(&mail("a/x", other, HEADER, timeline.now).replace("x-1.0", also_failed_as));
        timeline.tomorrow();
        timeline.next_build(AMD64, updated.clone());
        if other != MAIN {
            timeline.next_build(other, updated.clone());
        }
        timeline.fail("a/x", I386, HEADER);
        let text: String = timeline
            .after(days(1))
            .iter()
            .map(Digest::printed)
            .collect();
        assert_eq!(
            text.contains("NEEDS MERGE"),
            needs_merge,
            "{other} {also_failed_as}: {text}"
        );
    }
}

#[test]
fn a_failure_that_reaches_quarterly_only_after_its_fix_needs_a_merge() {
    for (version, needs_merge) in [("x-1.0", true), ("x-1.0_1", false), ("x-1.2", false)] {
        let mut timeline = Timeline::new(WATCH);
        timeline.fail("a/x", AMD64, HEADER);
        timeline.tomorrow();
        timeline.build_data(
            AMD64,
            json!({ "ports": { "built": [{ "origin": "a/x", "pkgname": "x-1.1" }] } }),
        );
        assert_says(&timeline.tomorrow(), "FIXED a/x");
        timeline.receive(&mail("a/x", I386, HEADER, timeline.now).replace("x-1.0", version));
        let text = timeline.tomorrow();
        assert_says(&text, "png.h");
        assert_eq!(text.contains("NEEDS MERGE"), needs_merge, "{text}");
    }
}

#[test]
fn a_quarterly_build_that_began_before_the_fix_does_not_show_that_a_merge_is_missing() {
    let mut timeline = Timeline::new(WATCH);
    timeline.fail("a/x", AMD64, HEADER);
    timeline.fail("a/x", I386, HEADER);
    timeline.tomorrow();
    let (jail, running) = (format!("{BUILDER}{I386}/"), (timeline.now, None));
    timeline.world.publish_at(&jail, "slow", running, json!({}));
    timeline.next_build(
        AMD64,
        json!({ "ports": { "built": [{ "origin": "a/x", "pkgname": "x-1.1" }] } }),
    );
    let own_build = format!("/b{}/", timeline.now.0 / 1000);
    timeline.receive(&mail("a/x", I386, HEADER, timeline.now).replace(&own_build, "/slow/"));
    timeline.tomorrow_is_silent();
    timeline.fail("a/x", I386, HEADER);
    assert_says(&timeline.tomorrow(), "NEEDS MERGE");
}
