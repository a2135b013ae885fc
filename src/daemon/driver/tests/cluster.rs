//! The routine events of a real cluster, and the ports tree.

use serde_json::{Value, json};

use super::fake::BUILDER;
use super::*;
use crate::fetch::Unavailable;

const OLD: &str = "143amd64-default";
const NEW: &str = "144amd64-default";

fn entry(port: &str, package: &str) -> Value {
    json!({ "origin": port, "pkgname": package, "phase": "build" })
}

fn lists(name: &str, entries: &[Value]) -> Value {
    json!({ "ports": { name: entries } })
}

impl Timeline {
    /// `a/x` fails on these targets, and the recipient has been told.
    fn failing_on(targets: &[&str]) -> Timeline {
        let mut timeline = Timeline::new(DAILY);
        for target in targets {
            timeline.fail("a/x", target, HEADER);
        }
        assert_says(&timeline.tomorrow(), "NEW");
        timeline
    }

    fn open_targets(&self) -> Vec<String> {
        let failures = self.open();
        failures
            .iter()
            .flat_map(Failure::targets)
            .map(String::from)
            .collect()
    }

    /// The default flavor `py311` of `a/x` fails in a build whose data says so.
    fn default_flavor_fails() -> Timeline {
        let mut timeline = Timeline::new(DAILY);
        let failed = lists("failed", &[entry("a/x", "py311-x-1.0")]);
        timeline.world.publish(
            AMD64,
            &format!("b{}", timeline.now.0 / 1000),
            timeline.now,
            failed,
        );
        timeline.receive(&mail("a/x", AMD64, HEADER, timeline.now).replace("x-1.0", "py311-x-1.0"));
        assert_says(&timeline.tomorrow(), "Flavor: py311.");
        timeline
    }
}

#[test]
fn a_running_build_is_read_at_most_once_in_four_hours_and_a_finished_one_once() {
    let mut timeline = Timeline::failing_on(&[AMD64]);
    let jail = format!("{BUILDER}{AMD64}/");
    let started = timeline.now;
    let mut built = Vec::new();
    for (port, asked) in [("a/a", 1), ("a/b", 1), ("a/c", 1), ("a/x", 1), ("a/y", 2)] {
        built.push(entry(port, "x-1.0"));
        timeline
            .world
            .publish_at(&jail, "long", (started, None), lists("built", &built));
        timeline.run(Mode::Preview);
        assert_eq!(timeline.world.builds_asked.borrow().len(), asked, "{port}");
        assert_eq!(timeline.open().len(), 2 - asked);
        timeline.now = timeline.now + HOUR;
    }
    timeline.fail("a/z", AMD64, SYMBOL);
    timeline.world.publish_at(
        &jail,
        "long",
        (started, Some(timeline.now)),
        lists("built", &built),
    );
    assert_says(&timeline.tomorrow(), "FIXED a/x");
    timeline.tomorrow_is_silent();
    assert_eq!(timeline.world.builds_asked.borrow().len(), 3);
}

#[test]
fn a_resumed_build_fixes_its_own_failure_and_an_earlier_run_does_not() {
    let mut timeline = Timeline::new(DAILY);
    let jail = format!("{BUILDER}{AMD64}/");
    let name = format!("b{}", timeline.now.0 / 1000);
    let started = timeline.now - days(1);
    let built = lists("built", &[entry("a/x", "x-1.0")]);
    timeline
        .world
        .publish_at(&jail, &name, (started, Some(started + HOUR)), built.clone());
    timeline.receive(&mail("a/x", AMD64, HEADER, timeline.now));
    assert_says(&timeline.tomorrow(), "NEW");
    timeline
        .world
        .publish_at(&jail, &name, (started, Some(timeline.now)), built);
    assert_says(&timeline.tomorrow(), "FIXED a/x");
}

#[test]
fn a_new_default_flavor_takes_the_failure_over_and_another_flavor_does_not() {
    let mut timeline = Timeline::default_flavor_fails();
    timeline.build_data(AMD64, lists("built", &[entry("a/x@py312", "py312-x-1.0")]));
    timeline.tomorrow_is_silent();
    timeline.build_data(AMD64, lists("built", &[entry("a/x", "py312-x-1.0")]));
    assert_says(&timeline.tomorrow(), "FIXED a/x");

    let mut timeline = Timeline::default_flavor_fails();
    timeline.world.mail(
        timeline.now,
        &mail("a/x", AMD64, SYMBOL, timeline.now + MINUTE).replace("x-1.0", "py312-x-1.0"),
    );
    timeline.build_data(AMD64, lists("failed", &[entry("a/x", "py312-x-1.0")]));
    assert_says(&timeline.tomorrow(), "CHANGED");
    assert_eq!(timeline.open().len(), 1);
}

#[test]
fn a_port_that_builds_without_its_flavors_is_fixed() {
    let mut timeline = Timeline::default_flavor_fails();
    timeline.build_data(AMD64, lists("built", &[entry("a/x", "x-1.1")]));
    assert_says(&timeline.tomorrow(), "FIXED a/x");
}

#[test]
fn a_jail_is_followed_to_its_successor_only_once_it_has_stopped() {
    let mut timeline = Timeline::failing_on(&[OLD]);
    timeline.listed("a/x", NEW, "built");
    for _ in 0..4 {
        timeline.listed("a/other", OLD, "built");
        assert!(timeline.after(days(4)).is_empty());
    }
    timeline.listed("a/other", NEW, "built");
    timeline.after(days(5));
    assert_eq!(timeline.open_targets(), [OLD]);
    assert_says(&timeline.tomorrow(), "FIXED a/x");
}

#[test]
fn an_old_jails_failure_follows_a_default_flavor_that_changes_after_its_successor_failed_too() {
    let mut timeline = Timeline::new(DAILY);
    for (target, error) in [(OLD, HEADER), (NEW, SYMBOL)] {
        let name = format!("b{}", timeline.now.0 / 1000);
        let failed = lists("failed", &[entry("a/x", "py311-x-1.0")]);
        timeline.world.publish(target, &name, timeline.now, failed);
        timeline.receive(&mail("a/x", target, error, timeline.now).replace("x-1.0", "py311-x-1.0"));
        assert_says(&timeline.tomorrow(), "Flavor: py311.");
    }
    timeline.build_data(NEW, lists("built", &[entry("a/x", "py312-x-1.0")]));
    assert_eq!(timeline.open_targets(), [OLD]);
    timeline.after(days(11));
    assert!(timeline.open().is_empty());
}

#[test]
fn a_retired_jail_is_no_longer_named_unless_its_successor_skips_the_port() {
    for (list, port, expected) in [
        ("built", "a/other", &[I386][..]),
        ("skipped", "a/x", &[OLD, I386]),
    ] {
        let mut timeline = Timeline::failing_on(&[OLD, I386]);
        timeline.now = timeline.now + days(11);
        timeline.listed(port, NEW, list);
        assert_eq!(timeline.open_targets(), expected);
    }
}

#[test]
fn a_jail_without_a_successor_retires_after_60_days_unless_its_builder_cannot_be_seen() {
    for (trouble, open) in [(None, 0), (Some(Unavailable::Html), 1)] {
        let mut timeline = Timeline::failing_on(&[AMD64, I386]);
        timeline.now = timeline.now + days(50);
        timeline.listed("a/x", AMD64, "built");
        assert_eq!(timeline.open_targets(), [I386]);
        timeline.world.data_trouble = trouble;
        timeline.after(days(10));
        assert_eq!(timeline.open().len(), open);
    }
}

#[test]
fn a_jail_is_followed_to_another_builder() {
    let mut timeline = Timeline::failing_on(&[AMD64]);
    timeline.receive(&mail("a/y", I386, SYMBOL, timeline.now).replace("/data/", "/second/data/"));
    timeline.after(days(3));
    let moved = format!("https://pkg.example/second/data/{AMD64}/");
    timeline.world.publish_at(
        &moved,
        "b",
        (timeline.now, None),
        lists("built", &[entry("a/x", "x-1.0")]),
    );
    assert_says(&timeline.tomorrow(), "FIXED a/x");
}

#[test]
fn a_mails_link_moves_a_jail_only_to_a_builder_with_a_newer_build() {
    let other = format!("https://pkg.example/second/data/{AMD64}/");
    let built = || lists("built", &[entry("a/x", "x-1.0")]);
    for is_newer in [false, true] {
        let mut timeline = Timeline::failing_on(&[AMD64]);
        timeline.listed("a/other", AMD64, "built");
        timeline.now = timeline.now + HOUR;
        let started = if is_newer {
            timeline.now
        } else {
            timeline.now - days(40)
        };
        timeline
            .world
            .publish_at(&other, "b", (started, None), built());
        timeline
            .receive(&mail("a/y", AMD64, SYMBOL, timeline.now).replace("/data/", "/second/data/"));
        assert_eq!(timeline.read(Store::jails)[0].url == other, is_newer);
        timeline.listed("a/x", AMD64, "built");
        assert_says(&timeline.tomorrow(), "FIXED a/x");
    }
}

#[test]
fn a_jail_whose_builder_has_left_retires_by_its_successor_or_by_the_list_of_jails() {
    for (other, has_api, days_until_fixed) in [(NEW, false, 14), (I386, true, 63)] {
        let mut timeline = Timeline::new(&format!("alert_after = '1h'\n{DAILY}heartbeat = false"));
        timeline.world.has_api = has_api;
        timeline.receive(&mail("a/x", OLD, HEADER, timeline.now).replace("/data/", "/left/data/"));
        timeline.fail("a/x", other, HEADER);
        timeline.fetched(1, HEADER);
        timeline.world.dead_builder = Some("https://pkg.example/left/");
        let mut told = String::new();
        for _ in 0..days_until_fixed / 7 {
            assert!(!told.contains("FIXED"), "{told}");
            timeline.now = timeline.now + days(6);
            timeline.listed("a/x", other, "built");
            told.extend(timeline.after(days(1)).iter().map(Digest::printed));
        }
        told.extend(timeline.after(days(1)).iter().map(Digest::printed));
        assert_says(&told, "FIXED a/x");
        let alarms = timeline
            .pipeline
            .view(timeline.now, |view| view.alarms())
            .unwrap();
        assert!(alarms.is_empty(), "{alarms:?}");
    }
}

#[test]
fn builds_are_read_as_far_back_as_a_failure_is_undecided_and_only_once() {
    let mut timeline = Timeline::failing_on(&[AMD64]);
    timeline.fail("a/y", AMD64, SYMBOL);
    for number in 1..=50 {
        timeline.now = timeline.now + HOUR;
        let port = if number == 1 { "a/x" } else { "a/other" };
        let data = lists("built", &[entry(port, "x-1.0")]);
        timeline
            .world
            .publish(AMD64, &format!("c{number}"), timeline.now, data);
    }
    assert_says(&timeline.tomorrow(), "FIXED a/x");
    timeline.listed("a/other", AMD64, "built");
    timeline.tomorrow_is_silent();
    assert_eq!(timeline.world.builds_asked.borrow().len(), 51);
}

#[test]
fn an_entry_without_an_origin_is_no_failure_and_spoils_no_other() {
    let mut timeline = Timeline::failing_on(&[AMD64]);
    let failed = [json!({}), json!({ "origin": null, "pkgname": "y-1.0" })];
    timeline.build_data(
        AMD64,
        json!({ "ports": { "failed": failed, "built": [entry("a/x", "x-1.0")] } }),
    );
    assert!(timeline.open().is_empty());
}

#[test]
fn a_merged_port_and_a_removed_flavor_are_no_longer_built() {
    let root = tempfile::tempdir().unwrap();
    let mut timeline = Timeline::new(&format!("ports_tree = {:?}\n{DAILY}", root.path()));
    timeline.fail("a/lite", AMD64, SYMBOL);
    timeline.receive(&mail("a/x", AMD64, HEADER, timeline.now).replace("x-1.0", "py27-x-1.0"));
    timeline.tomorrow();
    let moved = "a/lite|a/x|2026-10-06|Merged into a/x\na/x@py27||2026-10-06|Python 2 is over\n";
    let files = [
        ("MOVED", moved),
        ("a/x/Makefile", "MAINTAINER=\tme@example.org\n"),
    ];
    write_tree(root.path(), &files, timeline.now);
    assert_says(
        &timeline.carried_along(),
        "NO LONGER BUILT a/lite, a/x (removed from the ports tree)",
    );
}

#[test]
fn a_stale_or_missing_tree_alarms_and_still_says_whose_ports_are_whose() {
    let root = tempfile::tempdir().unwrap();
    let watch = DAILY.replace("ports = \"*\"", "maintainers = 'me@example.org'");
    let mut timeline = Timeline::new(&format!(
        "alert_after = '1h'\nports_tree = {:?}\n{watch}",
        root.path()
    ));
    timeline.world.has_api = true;
    let makefile = "MAINTAINER=\tme@example.org\n";
    let files = [
        ("MOVED", ""),
        ("a/x/Makefile", makefile),
        ("a/y/Makefile", makefile),
    ];
    write_tree(root.path(), &files, timeline.now - days(45));
    timeline.listed("a/x", AMD64, "failed");
    let told = |timeline: &mut Timeline| {
        String::from_iter(timeline.after(days(1)).iter().map(Digest::printed))
    };
    let text = told(&mut timeline);
    assert_says(&text, "NEW a/x");
    assert_says(&text, "is stale: its MOVED was last written on 2026-08-21");

    std::fs::remove_file(root.path().join("MOVED")).unwrap();
    timeline.listed("a/y", AMD64, "failed");
    let text = told(&mut timeline);
    assert_says(&text, "NEW a/y");
    assert_says(&text, "has no readable");
}

#[test]
fn a_slow_git_holds_no_digest() {
    let root = tempfile::tempdir().unwrap();
    let config = format!(
        "ports_tree = {:?}\n{DAILY}schedule = 'immediate'\nwait = '0s'",
        root.path()
    );
    let mut timeline = Timeline::new(&config);
    write_tree(root.path(), &[("MOVED", "")], timeline.now);
    timeline.world.git_delay = MINUTE;
    timeline
        .world
        .mail(timeline.now, &mail("a/x", AMD64, HEADER, timeline.now));
    let sent = timeline.serve(2 * MINUTE);
    assert_eq!(sent[0].0, Duration::from_secs(5));
}

#[test]
fn a_skipped_port_is_blocked_however_long_that_lasts() {
    let mut timeline = Timeline::failing_on(&[AMD64, I386]);
    timeline.listed("a/x", AMD64, "built");
    assert_says(&timeline.tomorrow(), "FIXED a/x on latest");
    let skipped = json!({ "origin": "a/x", "pkgname": "x-1.0", "depends": "rust-1.99" });
    for _ in 0..7 {
        timeline.build_data(I386, lists("skipped", std::slice::from_ref(&skipped)));
        for digest in timeline.after(days(10)) {
            assert_says(&digest.subject, "still running");
        }
    }
    let text = timeline.carried_along();
    assert_says(
        &text,
        "BLOCKED a/x (skipped because of rust-1.99, so not known to be fixed)",
    );
    assert!(!text.contains("NOT SEEN"), "{text}");
    timeline.listed("a/x", I386, "built");
    assert_says(&timeline.tomorrow(), "FIXED a/x");
}

#[test]
fn a_logs_zone_is_read_or_else_left_to_the_mails_date() {
    for (zone, hour) in [("-03", 5), ("+0530", 13), ("JST", 17), ("IST", 13)] {
        let mut timeline = Timeline::new(DAILY);
        let minute = if hour == 13 { 30 } else { 0 };
        let local = format!("Mon Oct  5 {hour:02}:{minute:02}:00 {zone} 2026");
        timeline.receive(
            &mail("a/x", AMD64, HEADER, timeline.now).replace(&timeline.now.iso(), &local),
        );
        assert_eq!(timeline.open()[0].since, timeline.now, "{zone}");
    }
}

/// A tree whose files were all written at the timeline's present.
fn write_tree(root: &std::path::Path, files: &[(&str, &str)], now: Time) {
    for (name, text) in files {
        let path = root.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        let file = std::fs::File::options().write(true).open(path).unwrap();
        file.set_modified(std::time::UNIX_EPOCH + now.since(Time::BEGINNING))
            .unwrap();
    }
}

#[test]
fn the_tree_removes_renames_and_gives_away() {
    let root = tempfile::tempdir().unwrap();
    let config = format!(
        "ports_tree = {:?}\n[[watch]]\nnotify = 'maintainer'\nmaintainers = '*@example.org'\ntimezone = 'UTC'\n",
        root.path()
    );
    let mut timeline = Timeline::new(&config);
    for port in ["a/gone", "a/old", "a/given", "a/overlay"] {
        timeline.fail(port, AMD64, &SYMBOL.replace("mesh", &port[2..]));
    }
    timeline.tomorrow();
    let id = timeline
        .open()
        .iter()
        .find(|failure| failure.port == "a/old")
        .unwrap()
        .id;

    let files = [
        (
            "MOVED",
            "a/gone||2026-10-06|Expired\na/old|a/new|2026-10-06|Renamed\n",
        ),
        ("a/new/Makefile", "MAINTAINER=\tme@example.org\n"),
        ("a/given/Makefile", "MAINTAINER=\their@example.org\n"),
    ];
    write_tree(root.path(), &files, timeline.now - days(31));
    assert!(
        timeline
            .after(days(1))
            .iter()
            .all(|digest| !digest.text.contains("a/"))
    );
    assert_eq!(timeline.open().len(), 4);

    write_tree(root.path(), &files, timeline.now);
    let text = timeline.tomorrow();
    assert_says(&text, "To: heir@example.org");
    assert_says(&text, "given_init");
    let text = timeline.carried_along();
    assert_says(
        &text,
        "NO LONGER BUILT a/gone (removed from the ports tree)",
    );
    assert_says(&text, "NO LONGER YOURS a/given");
    assert_says(&text, "STILL FAILING 2 ports");
    assert!(
        timeline
            .open()
            .iter()
            .any(|failure| (failure.id, &*failure.port) == (id, "a/new"))
    );

    // An older branch still builds it under its old name.
    timeline.listed("a/old", AMD64, "built");
    let text = timeline.tomorrow();
    assert_says(&text, "FIXED a/new");
    assert!(!text.contains("NO LONGER"), "{text}");
}

fn flavored(flavor: &str) -> Value {
    json!({ "origin": "a/x", "flavor": flavor, "pkgname": format!("{flavor}-x-1.0") })
}

/// A build in which `a/x` has this default flavor, and lists it as `list`.
fn with_default(flavor: &str, list: &str) -> Value {
    let queued = json!({ "origin": "a/x", "pkgname": format!("{flavor}-x-1.0") });
    json!({ "ports": { "queued": [queued], list: [flavored(flavor)] } })
}

#[test]
fn the_queue_shows_which_flavor_is_the_default() {
    let mut beside_default = with_default("py312", "built");
    beside_default["ports"]["failed"] = json!([flavored("py311")]);
    let queue = beside_default["ports"]["queued"].as_array_mut().unwrap();
    queue.push(flavored("py311"));
    for (failing_build, is_fixed) in [
        (Some(with_default("py311", "failed")), true),
        (None, true),
        (Some(beside_default), false),
    ] {
        let mut timeline = Timeline::new(DAILY);
        if let Some(data) = failing_build {
            timeline.world.publish(
                AMD64,
                &format!("b{}", timeline.now.0 / 1000),
                timeline.now,
                data,
            );
        }
        timeline.receive(&mail("a/x", AMD64, HEADER, timeline.now).replace("x-1.0", "py311-x-1.0"));
        timeline.build_data(AMD64, lists("built", &[flavored("py312")]));
        assert_eq!(timeline.open().len(), 1);
        timeline.build_data(AMD64, with_default("py312", "built"));
        assert_eq!(timeline.open().is_empty(), is_fixed);
    }
}

#[test]
fn a_build_that_is_resumed_with_a_new_default_flavor_fixes_the_old_one() {
    let mut timeline = Timeline::new(DAILY);
    let (jail, name) = (
        format!("{BUILDER}{AMD64}/"),
        format!("b{}", timeline.now.0 / 1000),
    );
    let started = timeline.now;
    let mut failed = with_default("py311", "failed");
    failed["ports"]["failed"][0]["phase"] = json!("build");
    timeline
        .world
        .publish_at(&jail, &name, (started, None), failed.clone());
    timeline.receive(&mail("a/x", AMD64, HEADER, started).replace("x-1.0", "py311-x-1.0"));
    assert_says(&timeline.tomorrow(), "NEW");
    let mut resumed = with_default("py312", "built");
    resumed["ports"]["failed"] = failed["ports"]["failed"].take();
    timeline
        .world
        .publish_at(&jail, &name, (started, Some(timeline.now)), resumed);
    assert_says(&timeline.tomorrow(), "FIXED a/x");
}

#[test]
fn a_finished_builds_data_is_read_again_if_it_lags_behind_the_index() {
    let mut timeline = Timeline::failing_on(&[AMD64]);
    timeline.build_data(AMD64, json!({ "status": "parallel_build:" }));
    timeline.tomorrow_is_silent();
    let builds = timeline.world.builds.values_mut().flatten();
    builds.for_each(|(_, data)| *data = lists("built", &[entry("a/x", "x-1.0")]));
    assert_says(&timeline.tomorrow(), "FIXED a/x");
}

#[test]
fn a_log_that_denies_flavors_corrects_the_guess_from_the_prefix() {
    let mut timeline = Timeline::default_flavor_fails();
    let denial = mail("a/x", AMD64, HEADER, timeline.now)
        .replace("x-1.0", "py311-x-1.0")
        .replace("<snip>", "FLAVOR=\n<snip>");
    timeline.receive(&denial);
    let flavors: Vec<_> = timeline.open()[0]
        .by_target
        .iter()
        .map(|on_target| on_target.flavor.clone())
        .collect();
    assert_eq!(flavors, [None]);
}

#[test]
fn a_fetched_package_ends_a_failure_and_one_that_also_failed_does_not() {
    let mut timeline = Timeline::failing_on(&[AMD64]);
    let both = [entry("a/x", "x-1.0")];
    timeline.build_data(AMD64, json!({ "ports": { "built": both, "failed": both } }));
    timeline.tomorrow_is_silent();
    timeline.build_data(AMD64, lists("fetched", &[entry("a/x~docs", "")]));
    assert_says(&timeline.tomorrow(), "FIXED a/x");
}

#[test]
fn a_fix_that_a_restart_has_erased_still_ends_a_failure_whose_mail_comes_late() {
    let mut timeline = Timeline::failing_on(&[AMD64]);
    let (failed, started) = (timeline.now, timeline.now + HOUR);
    for port in ["a/late", "a/other"] {
        timeline.world.publish(
            AMD64,
            "again",
            started,
            lists("built", &[entry(port, &format!("{}-1.0", &port[2..]))]),
        );
        timeline.tomorrow_is_silent();
    }
    timeline.receive(&mail("a/late", AMD64, SYMBOL, failed));
    timeline.tomorrow_is_silent();
    assert_eq!(timeline.open().len(), 1);
}

#[test]
fn a_new_revision_is_no_attempt_at_a_fix() {
    let mut timeline = Timeline::failing_on(&[AMD64]);
    let rebuilt = |version: &str, time| {
        mail("a/x", AMD64, HEADER, time)
            .replace("x-1.0", version)
            .replace("c0ffee", &version[2..])
    };
    timeline.receive(&rebuilt("x-1.0_1", timeline.now));
    timeline.tomorrow_is_silent();
    timeline.receive(&rebuilt("x-1.1", timeline.now));
    assert_says(&timeline.tomorrow(), "NOT FIXED a/x");
}

#[test]
fn a_port_that_is_muted_until_fixed_still_tells_another_error() {
    let mut timeline = Timeline::failing_on(&[AMD64]);
    timeline.mute(Scope::ports("a/x").unwrap(), |mute| Mute {
        until_fixed: true,
        ..mute
    });
    timeline.fail("a/x", I386, SYMBOL);
    assert_says(&timeline.tomorrow(), "mesh_init");
}
