//! Each row of the news table.

use super::*;

/// A timeline in which the recipient has been told that a/one fails on two targets.
fn told() -> Timeline {
    let mut timeline = Timeline::new(DAILY);
    timeline.fail("a/one", AMD64, HEADER);
    timeline.fail("a/one", I386, HEADER);
    assert_says(
        &timeline.tomorrow(),
        "1 NEW a/one both jails 'png.h' file not found",
    );
    timeline
}

fn fix(timeline: &mut Timeline) {
    timeline.listed("a/one", AMD64, "built");
    timeline.listed("a/one", I386, "built");
}

#[test]
fn the_same_error_again_is_only_counted() {
    let mut timeline = told();
    timeline.fail("a/one", MAIN, &HEADER.replace("a.c:1", "src/b.c:70"));
    timeline
        .receive(&mail("a/one", AMD64, HEADER, timeline.now).replace("one-1.0", "py312-one-1.0"));
    timeline.tomorrow_is_silent();
    let text = timeline.carried_along();
    assert_says(
        &text,
        "STILL FAILING a/one (for 3 days) The other 2 mails repeat what you know.",
    );
    assert!(!text.contains("png.h"));
}

#[test]
fn another_error_on_a_target_is_changed_and_on_a_new_target_is_new() {
    let mut timeline = told();
    timeline.fail("a/one", AMD64, SYMBOL);
    insta::assert_snapshot!(timeline.tomorrow());
    timeline.fail("a/one", MAIN, "error: a third");
    assert_says(&timeline.tomorrow(), "1 NEW a/one");
    assert_eq!(
        timeline
            .open()
            .iter()
            .map(Failure::targets)
            .collect::<Vec<_>>(),
        [[I386], [AMD64], [MAIN]]
    );
}

#[test]
fn a_failure_is_fixed_when_every_target_builds_and_back_when_it_returns() {
    let mut timeline = told();
    let id = timeline.open()[0].id;
    timeline.listed("a/one", AMD64, "built");
    timeline.listed("a/one", I386, "skipped");
    assert_says(
        &timeline.tomorrow(),
        "FIXED a/one on latest; it still fails on quarterly",
    );
    timeline.tomorrow_is_silent();
    timeline.listed("a/one", I386, "built");
    assert_says(&timeline.tomorrow(), "FIXED a/one");
    timeline.tomorrow_is_silent();
    timeline.fail("a/one", AMD64, HEADER);
    insta::assert_snapshot!(timeline.tomorrow());
    assert_eq!(timeline.open()[0].id, id);
}

#[test]
fn a_spread_is_a_note_until_it_reaches_quarterly() {
    let mut timeline = Timeline::new(DAILY);
    timeline.fail("a/one", MAIN, HEADER);
    timeline.tomorrow();
    timeline.fail("a/one", AMD64, HEADER);
    timeline.tomorrow_is_silent();
    assert_says(
        &timeline.carried_along(),
        "Has spread from CURRENT to a release (151amd64-default): a/one",
    );
    timeline.fail("a/one", I386, HEADER);
    assert_says(
        &timeline.tomorrow(),
        "WORSE a/one now fails on quarterly too (144i386-quarterly)",
    );
    assert!(!timeline.carried_along().contains("spread"));
}

#[test]
fn every_port_that_is_worse_is_named_when_there_is_no_room_for_its_line() {
    let mut timeline = Timeline::new(DAILY);
    let ports: Vec<_> = (100..420).map(|number| format!("a/p{number}")).collect();
    let mut fail_all = |target| {
        for port in &ports {
            let mail = mail(port, target, HEADER, timeline.now);
            timeline.world.mail(timeline.now, &mail);
        }
        timeline.tomorrow()
    };
    fail_all(AMD64);
    let text = fail_all(I386);
    for port in &ports {
        assert_says(&text, port);
    }
}

#[test]
fn an_ignored_port_is_no_longer_built() {
    let mut timeline = told();
    timeline.listed("a/one", AMD64, "ignored");
    timeline.listed("a/one", I386, "ignored");
    timeline.tomorrow_is_silent();
    assert_says(&timeline.carried_along(), "NO LONGER BUILT a/one");
    assert!(!timeline.carried_along().contains("a/one"));
}

#[test]
fn silence_is_not_seen_and_never_fixed() {
    let mut timeline = told();
    assert!(timeline.after(days(22)).is_empty());
    assert_says(
        &timeline.carried_along(),
        "NOT SEEN FOR 21 DAYS a/one (not known to be fixed)",
    );
    assert!(!timeline.carried_along().contains("a/one"));
    timeline.fail("a/one", AMD64, HEADER);
    assert_says(&timeline.tomorrow(), "1 BACK a/one");
}

#[test]
fn a_sender_that_mails_only_changes_is_never_not_seen() {
    let mut timeline = Timeline::new(DAILY);
    timeline.receive("From: h@example.org\nSubject: Failed: Hydra job a:b:c on x86_64-linux\n\nhttps://hydra.example/build/1\n");
    assert_eq!(
        timeline.open()[0].state(timeline.now + days(300)),
        crate::track::State::Failing
    );
}

#[test]
fn an_unreadable_mail_goes_to_the_operator_once() {
    let mut timeline = Timeline::new(&format!("operator = \"op@example.org\"\n{DAILY}"));
    let raw = "From: pkg-fallout@example.org\nMessage-ID: <x@y>\nSubject: [package - a][b/c] Failed for c-1 in build\n\ngarbled";
    timeline.receive(raw);
    insta::assert_snapshot!(timeline.tomorrow());
    timeline.receive(raw);
    timeline.tomorrow_is_silent();
}

#[test]
fn two_schedules_each_hear_the_difference_since_their_own_last_digest() {
    let mut timeline = Timeline::new(&format!("{DAILY}{WEEKLY}"));
    let ports = [
        "a/changed",
        "a/fixed",
        "a/ignored",
        "a/same",
        "a/back",
        "a/silent",
    ];
    ports
        .iter()
        .for_each(|port| timeline.fail(port, AMD64, &format!("error: in {}", &port[2..])));
    assert_eq!(timeline.after(MINUTE).len(), 2);
    timeline.fail("a/changed", AMD64, SYMBOL);
    timeline.fail("a/same", AMD64, "error: in same");
    timeline.fail("a/brief", AMD64, HEADER);
    timeline.listed("a/fixed", AMD64, "built");
    timeline.listed("a/back", AMD64, "built");
    timeline.listed("a/ignored", AMD64, "ignored");
    let mut story = timeline.tomorrow();
    timeline.listed("a/brief", AMD64, "built");
    timeline.fail("a/back", AMD64, "error: in back");
    story += &timeline.tomorrow();
    story.extend(timeline.after(days(5)).iter().map(Digest::printed));
    timeline.now = timeline.now + days(15);
    timeline.fail("a/same", AMD64, "error: something else");
    story.extend(timeline.after(days(6)).iter().map(Digest::printed));
    insta::assert_snapshot!(story);
}

#[test]
fn ports_with_one_distinctive_error_are_one_item_and_the_builder_comes_last() {
    let mut timeline = Timeline::new(DAILY);
    for (port, error) in [
        ("a/one", HEADER),
        ("a/two", HEADER),
        ("b/vague", "a.c:1:1: error: expected ';'"),
        ("b/vaguer", "a.c:1:1: error: expected ';'"),
    ] {
        timeline.fail(port, MAIN, error);
    }
    timeline.fail("c/full", MAIN, "cp: a: No space left on device");
    timeline.fail("c/fuller", MAIN, "tar: b: No space left on device");
    insta::assert_snapshot!(timeline.tomorrow());
    timeline.after(days(3));
    timeline.fail("a/three", MAIN, HEADER);
    assert_says(
        &timeline.tomorrow(),
        "You were already told of 2 other ports with this cause, which makes 3 in all.",
    );
}

#[test]
fn errors_in_another_order_are_the_same_failure() {
    let mut timeline = told();
    timeline.fail("a/one", AMD64, &format!("{SYMBOL}\n{HEADER}"));
    timeline.tomorrow_is_silent();
    assert_eq!(timeline.open().len(), 1);
}

#[test]
fn a_cut_mail_that_shows_nothing_joins_the_open_failure_in_its_phase() {
    let mut timeline = told();
    timeline.fail("a/one", AMD64, "nothing to see");
    timeline.tomorrow_is_silent();
    timeline.fail("a/two", AMD64, "nothing to see");
    assert_says(
        &timeline.tomorrow(),
        "1 NEW a/two 151amd64-default so far no error found",
    );
    timeline.fail("a/two", I386, SYMBOL);
    assert_eq!(timeline.open()[1].targets(), [I386, AMD64]);
}

#[test]
fn a_mail_that_shows_only_a_follow_on_error_joins_the_failure_that_the_log_explained() {
    let mut timeline = Timeline::new(DAILY);
    timeline.fail("a/one", AMD64, SYMBOL);
    timeline.fetched(0, HEADER);
    assert_says(&timeline.tomorrow(), "png.h");
    timeline.fail("a/one", AMD64, SYMBOL);
    timeline.tomorrow_is_silent();
}

#[test]
fn after_its_second_back_a_failure_flips_in_silence() {
    let mut timeline = told();
    for flaky in [false, true] {
        fix(&mut timeline);
        assert_says(&timeline.tomorrow(), "FIXED a/one");
        timeline.fail("a/one", AMD64, HEADER);
        let text = timeline.tomorrow();
        assert_eq!(
            (text.contains("BACK"), text.contains("only now and then")),
            (true, flaky)
        );
    }
    fix(&mut timeline);
    timeline.tomorrow_is_silent();
    timeline.fail("a/one", AMD64, HEADER);
    timeline.tomorrow_is_silent();
}

#[test]
fn late_mail_changes_nothing_that_a_newer_build_settled() {
    let mut timeline = told();
    let then = timeline.now - HOUR;
    fix(&mut timeline);
    timeline.tomorrow();
    timeline.receive(&mail("a/one", AMD64, HEADER, then));
    timeline.receive(&mail("a/one", I386, SYMBOL, then));
    timeline.tomorrow_is_silent();
    // A target that nothing settled is news, and only once.
    timeline.receive(&mail("a/one", MAIN, HEADER, then - HOUR));
    assert_says(&timeline.tomorrow(), "1 BACK a/one");
    timeline.tomorrow_is_silent();
}

#[test]
fn build_data_ranks_the_items_and_finds_what_no_mail_reported() {
    let mut timeline = Timeline::new(
        "[[watch]]\nnotify = \"me@example.org\"\nports = \"z/*\"\nmaintainers = \"me@example.org\"",
    );
    timeline.fail("a/one", AMD64, HEADER);
    timeline.fail("m/known", I386, SYMBOL);
    let failed = ["z/named", "m/known", "q/strangers"].map(|port| serde_json::json!({ "origin": port, "pkgname": format!("{}-1.0", &port[2..]), "phase": "build" }));
    timeline.build_data(
        AMD64,
        serde_json::json!({ "ports": { "failed": failed }, "skipped": { "named-1.0": 38 } }),
    );
    let its_mail = mail("z/named", AMD64, "error: at last", timeline.now);
    let text = timeline.tomorrow();
    assert_says(&text, "1 NEW z/named");
    assert_says(
        &text,
        "It keeps at least 38 other ports from building. No mail reported this",
    );
    assert_says(&text, "Fails on 144i386-quarterly, 151amd64-default.");
    assert_is_about_mails(&text, 2);
    assert!(!text.contains("strangers"));
    timeline.receive(&its_mail);
    let text = timeline.tomorrow();
    assert_says(&text, "error: at last");
    assert_says(&text, "The mail repeats what you know.");
    assert_is_about_mails(&timeline.carried_along(), 1);
}

#[test]
fn a_fix_is_evidence_only_for_its_own_flavor() {
    let mut timeline = Timeline::new(DAILY);
    for flavor in ["py311", "py312"] {
        timeline.receive(
            &mail("a/py-one", AMD64, HEADER, timeline.now)
                .replace("py-one-1.0", &format!("{flavor}-one-1.0")),
        );
    }
    timeline.build_data(AMD64, serde_json::json!({ "ports": { "built": [{ "origin": "a/py-one", "pkgname": "py311-one-1.0", "flavor": "py311" }] } }));
    assert_eq!(
        timeline.open()[0]
            .failing()
            .flat_map(|on_target| &on_target.flavor)
            .collect::<Vec<_>>(),
        ["py312"]
    );
}

#[test]
fn a_storm_comes_in_ten_parts_and_its_rest_does_not_delay_fresher_news() {
    let mut timeline = Timeline::new(DAILY);
    for n in 0..4000 {
        let error = format!("ld: error: undefined symbol: symbol_{n}");
        timeline.world.mail(
            timeline.now,
            &mail(&format!("science/port{n}"), MAIN, &error, timeline.now),
        );
    }
    let digests = timeline.after(MINUTE);
    assert_eq!(digests.len(), 10);
    assert_says(&digests[0].text, "== 1. science/port0");
    assert_says(&digests[9].text, "waits for the next one");
    assert!(timeline.after(MINUTE).is_empty());
    timeline.fail("zoo/fresh", MAIN, HEADER);
    let later = timeline.after(days(1));
    assert_says(&later[0].text, "1 NEW zoo/fresh");
    let mut errors = Vec::new();
    for digest in digests.iter().chain(&later) {
        assert!(digest.bytes.len() <= 90_000);
        assert!(
            digest
                .bytes
                .split(|b| *b == b'\n')
                .all(|line| line.len() <= 998)
        );
        let own = digest
            .text
            .split_whitespace()
            .filter(|word| word.starts_with("symbol_"));
        errors.extend(std::collections::BTreeSet::from_iter(own));
    }
    errors.sort();
    let mut all = Vec::from_iter((0..4000).map(|n| format!("symbol_{n}")));
    all.sort();
    assert_eq!(errors, all, "each error is in exactly one part");
    let mails = digests
        .iter()
        .chain(&later)
        .map(|digest| mails_counted(&digest.text));
    assert_eq!(mails.sum::<usize>(), 4001);
    timeline.tomorrow_is_silent();
}

#[test]
fn the_order_and_repetition_of_mails_do_not_matter() {
    let errors = [
        HEADER,
        SYMBOL,
        "error: a third",
        "nothing to see",
        &format!("{SYMBOL}\nb.c:1:1: error: fourth"),
        "x: No space left on device",
    ];
    for seed in 0..25 {
        let mut random = fastrand::Rng::with_seed(seed);
        let start = Timeline::new(DAILY).now - days(40);
        let mut pick = |choices: &[&str]| choices[random.usize(..choices.len())].to_owned();
        let mut mails: Vec<_> = (0..40)
            .map(|n| {
                mail(
                    &pick(&["a/a", "a/b", "a/c"]),
                    &pick(&[AMD64, I386, MAIN]),
                    &pick(&errors),
                    start + days(n),
                )
            })
            .collect();
        let play = |mails: &[String], pause: usize| {
            let (mut timeline, mut counted) = (Timeline::new(DAILY), 0);
            let mut digests = Vec::new();
            for chunk in mails.chunks(pause) {
                chunk.iter().for_each(|mail| timeline.receive(mail));
                digests.extend(timeline.run(Mode::SendNow));
            }
            for digest in &digests {
                counted += mails_counted(&digest.text);
            }
            assert_eq!(counted + timeline.read(Store::reports_waiting), 40);
            let mut open: Vec<_> = timeline
                .open()
                .iter()
                .map(|failure| {
                    format!(
                        "{} {:?} {:?}",
                        failure.port,
                        failure.headline,
                        failure.targets()
                    )
                })
                .collect();
            open.sort();
            open
        };
        let in_order = play(&mails, 40);
        mails.extend_from_within(10..25);
        random.shuffle(&mut mails);
        assert_eq!(play(&mails, 7), in_order, "seed {seed}");
    }
}

#[test]
fn a_fix_is_told_even_after_an_error_that_they_never_heard_of() {
    let mut timeline = told();
    timeline.fail("a/one", AMD64, SYMBOL);
    fix(&mut timeline);
    assert_says(&timeline.tomorrow(), "FIXED a/one");
    timeline.tomorrow_is_silent();
}

#[test]
fn errors_that_alternate_are_not_flaky_and_only_a_change_that_lasts_is_news() {
    let mut timeline = told();
    for error in [SYMBOL, HEADER].repeat(3) {
        timeline.fail("a/one", AMD64, error);
        timeline.fail("a/one", I386, error);
    }
    timeline.tomorrow_is_silent();
    for error in [SYMBOL, HEADER, SYMBOL] {
        timeline.fail("a/one", AMD64, error);
        timeline.fail("a/one", I386, error);
        assert_says(&timeline.tomorrow(), "1 CHANGED a/one");
    }
    timeline.listed("a/one", AMD64, "built");
    assert_says(&timeline.tomorrow(), "FIXED a/one on latest");
    timeline.listed("a/one", I386, "built");
    assert_says(&timeline.tomorrow(), "FIXED a/one");
}

#[test]
fn a_watch_of_some_targets_goes_by_those_alone() {
    let narrow = format!("{DAILY}targets = \"151*\"\nheartbeat = false\n{WEEKLY}");
    let mut timeline = Timeline::new(&narrow);
    let mine = |timeline: &mut Timeline| {
        timeline
            .after(days(1))
            .into_iter()
            .find(|digest| digest.to.key().starts_with("me"))
            .map(|digest| digest.text)
    };
    timeline.fail("a/one", AMD64, HEADER);
    assert!(mine(&mut timeline).is_some());
    timeline.now = timeline.now + days(30);
    timeline.fail("a/one", MAIN, HEADER);
    assert_eq!(mine(&mut timeline), None);
    timeline.fail("a/one", AMD64, HEADER);
    assert_says(&mine(&mut timeline).unwrap(), "1 BACK a/one");
    assert_eq!(mine(&mut timeline), None);
}

#[test]
fn a_different_error_in_a_late_log_is_news() {
    let mut timeline = told();
    timeline.fail("a/one", MAIN, "nothing to see");
    timeline.carried_along();
    timeline.fetched(2, SYMBOL);
    assert_says(
        &timeline.tomorrow(),
        "1 NEW a/one main-amd64-default so far undefined symbol",
    );
}

fn hydra(status: &str, build: u32, to: &str, time: Time) -> String {
    let date = time.format("%a, %d %b %Y %T +0000", &TimeZone::UTC);
    format!(
        "From: h@example.org\nTo: {to}\nDate: {date}\nSubject: {status}: Hydra job a:b:app on x86_64-linux\n\nhttps://pkg.example/build/{build}\n"
    )
}

#[test]
fn every_maintainer_that_a_sender_mails_is_told_once() {
    let mut timeline =
        Timeline::new("[[watch]]\nnotify = \"maintainer\"\nmaintainers = \"*@example.org\"");
    for (status, build, news) in [("Failed", 1, "1 NEW app"), ("Success", 2, "FIXED app")] {
        for to in [
            "out@example.com",
            "x@example.org",
            "y@example.org, z@example.org",
            "X@example.org",
        ] {
            timeline.receive(&hydra(status, build, to, timeline.now));
        }
        let digests = timeline.after(days(1));
        assert_eq!(
            digests
                .iter()
                .map(|digest| &digest.to.key()[..1])
                .collect::<String>(),
            "xyz"
        );
        for digest in digests {
            assert_says(&digest.text, news);
            assert_is_about_mails(&digest.text, 1);
        }
    }
}

#[test]
fn a_ports_own_error_after_a_failed_dependency_is_changed() {
    let mut timeline = Timeline::new(DAILY);
    timeline.receive(&hydra(
        "Dependency failed",
        1,
        "me@example.org",
        timeline.now,
    ));
    assert_says(&timeline.tomorrow(), "A dependency failed");
    timeline.receive(&hydra("Failed", 2, "me@example.org", timeline.now));
    timeline.fetched(1, SYMBOL);
    assert_says(&timeline.tomorrow(), "1 CHANGED app");
}

#[test]
fn the_headline_moves_on_when_its_error_is_gone_and_another_stays() {
    let mut timeline = Timeline::new(DAILY);
    let (both, reversed) = (format!("{HEADER}\n{SYMBOL}"), format!("{SYMBOL}\n{HEADER}"));
    for (errors, headline) in [
        (&*both, HEADER),
        (&reversed, HEADER),
        (SYMBOL, SYMBOL),
        (&both, SYMBOL),
    ] {
        timeline.fail("a/one", AMD64, errors);
        let open = timeline.open();
        assert_eq!(
            (open.len(), open[0].headline.as_deref()),
            (1, Some(headline))
        );
    }
}

#[test]
fn a_port_that_builds_for_two_months_is_no_longer_flaky() {
    let mut timeline = told();
    for _ in 0..3 {
        fix(&mut timeline);
        timeline.after(days(1));
        timeline.fail("a/one", AMD64, HEADER);
        timeline.after(days(1));
    }
    assert!(timeline.open()[0].is_flaky());
    fix(&mut timeline);
    timeline.after(days(61));
    timeline.fail("a/one", AMD64, HEADER);
    assert_says(&timeline.tomorrow(), "1 BACK a/one");
}

#[test]
fn a_port_that_was_ignored_and_then_builds_is_fixed() {
    let mut timeline = told();
    // A jail is asked for its builds only while something fails there.
    timeline.fail("b/other", AMD64, SYMBOL);
    timeline.fail("b/other", I386, SYMBOL);
    timeline.tomorrow();
    for list in ["ignored", "ignored", "built"] {
        timeline.tomorrow_is_silent();
        timeline.listed("a/one", AMD64, list);
        timeline.listed("a/one", I386, list);
    }
    assert_says(&timeline.tomorrow(), "FIXED a/one");
}

#[test]
fn a_mute_until_the_next_version_holds_for_older_ones() {
    for (muted, version, is_muted) in [
        ("1.10", "1.10_2", true),
        ("1.10", "1.9", true),
        ("1.10", "1.11", false),
        ("1.10", "1.9,1", false),
        ("2.0.r1", "2.0", false),
        ("2.0.b3", "2.0.r1", false),
    ] {
        let mut timeline = Timeline::new(DAILY);
        timeline.receive(
            &mail("a/one", AMD64, HEADER, timeline.now).replace("-1.0", &format!("-{version}")),
        );
        let mute = Mute {
            versions: Some([("a/one".into(), vec![muted.into()])].into()),
            ..Mute::new(Scope::ports("a/one").unwrap(), timeline.now, ReportId(0))
        };
        assert_eq!(
            mute.covers(&timeline.open()[0], None, timeline.now),
            is_muted,
            "{version}"
        );
    }
}

fn buildbot(status: &str, build: u32, to: &str, time: Time) -> String {
    let date = time.format("%a, %d %b %Y %T +0000", &TimeZone::UTC);
    format!(
        "From: b@example.org\nTo: {to}\nDate: {date}\nSubject: Buildbot\n\nA {status} has been detected on builder app while building x.\nhttps://pkg.example/#/builders/1/builds/{build}\n"
    )
}

#[test]
fn a_slow_earlier_build_does_not_undo_a_fix_but_a_new_count_is_believed() {
    for (sender, failed, built) in [
        (
            hydra as fn(&str, u32, &str, Time) -> String,
            "Failed",
            "Success",
        ),
        (buildbot, "failed build", "restored build"),
    ] {
        let mut timeline = Timeline::new(DAILY);
        timeline.receive(&sender(built, 9, "me@example.org", timeline.now - HOUR));
        timeline.receive(&sender(failed, 8, "me@example.org", timeline.now));
        timeline.tomorrow_is_silent();
        timeline.receive(&sender(failed, 1, "me@example.org", timeline.now));
        assert_says(&timeline.tomorrow(), "1 NEW app");
        timeline.receive(&sender(built, 2, "me@example.org", timeline.now));
        timeline.receive(&sender(failed, 3, "me@example.org", timeline.now - HOUR));
        assert_eq!(
            timeline.open().len(),
            1,
            "the slow success is the earlier build"
        );
    }
}

#[test]
fn everyone_whom_buildbot_blamed_hears_of_the_fix() {
    let mut timeline =
        Timeline::new("[[watch]]\nnotify = \"maintainer\"\nmaintainers = \"*@example.org\"");
    for (status, build, to, told) in [
        ("new failure", 1, "x", "x"),
        ("failed build", 2, "y", "y"),
        ("restored build", 3, "z", "xy"),
        ("new failure", 4, "z", "z"),
    ] {
        timeline.receive(&buildbot(
            status,
            build,
            &format!("{to}@example.org"),
            timeline.now,
        ));
        assert_eq!(
            timeline
                .after(days(1))
                .iter()
                .map(|digest| &digest.to.key()[..1])
                .collect::<String>(),
            told
        );
    }
}

#[test]
fn flips_on_one_target_neither_hide_nor_excuse_a_failure_on_another() {
    let flip = |timeline: &mut Timeline| {
        timeline.listed("a/one", AMD64, "built");
        timeline.carried_along();
        timeline.fail("a/one", AMD64, HEADER);
    };
    // The flips begin while i386 fails steadily, and count once that is fixed.
    let mut timeline = told();
    for _ in 0..3 {
        flip(&mut timeline);
        timeline.fail("a/one", I386, HEADER);
    }
    timeline.listed("a/one", I386, "built");
    flip(&mut timeline);
    assert_says(&timeline.carried_along(), "FLAKY a/one");

    timeline.listed("a/one", AMD64, "built");
    timeline.tomorrow_is_silent();
    timeline.fail("a/one", I386, HEADER);
    assert_says(&timeline.tomorrow(), "1 BACK a/one");
}
