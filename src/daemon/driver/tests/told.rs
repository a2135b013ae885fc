//! Nothing is open and untold, and what people wait for is news.

use super::*;

const FULL_DISK: &str = "cp: a: No space left on device";

/// A compiler's error for each name, in a file of its own.
fn errors(names: &[&str]) -> String {
    let error = |name| format!("{name}.c:1:1: error: unknown type name '{name}_t'");
    names.iter().map(error).collect::<Vec<_>>().join("\n")
}

/// A timeline in which the recipient has been told that a/one fails with this output.
fn told(output: &str) -> Timeline {
    let mut timeline = Timeline::new(&format!("{DAILY}heartbeat = false"));
    timeline.fail("a/one", AMD64, output);
    timeline.tomorrow();
    timeline
}

impl Timeline {
    /// a/one fails, and its mail is changed by `edit`.
    fn fail_as(&mut self, target: &str, output: &str, edit: impl FnOnce(String) -> String) {
        self.now = self.now + MINUTE;
        self.receive(&edit(mail("a/one", target, output, self.now)));
    }

    /// a/one fails, and its mail quotes the whole log.
    fn fail_whole(&mut self, target: &str, output: &str) {
        self.fail_as(target, output, |mail| {
            mail.replace("<snip>", "====<phase: build>====")
        });
    }

    fn id(&self) -> Scope {
        Scope::Id(self.open()[0].id.0)
    }
}

#[test]
fn an_error_that_hands_over_to_the_next_is_changed_and_its_mute_does_not_follow() {
    let mut timeline = told(&errors(&["ash"]));
    timeline.mute(timeline.id(), |mute| mute);
    timeline.fail("a/one", AMD64, &errors(&["ash", "birch"]));
    timeline.tomorrow_is_silent();
    timeline.fail("a/one", AMD64, &errors(&["birch"]));
    let text = timeline.tomorrow();
    assert_says(
        &text,
        "1 CHANGED a/one 151amd64-default so far unknown type name 'birch_t'",
    );
    assert_says(&text, "Was: ash.c:1:1");
}

#[test]
fn errors_that_share_only_a_later_one_or_only_their_wording_are_different() {
    let generic = |file| format!("{file}.c:9:1: error: expected expression");
    let test = |name| format!("E   assert 3 == 4\nFAILED t/test_io.py::{name} - assert 3 == 4");
    for (first, second) in [
        (errors(&["ash", "yew"]), errors(&["birch", "yew"])),
        (generic("old"), generic("new")),
        (test("test_read"), test("test_bind")),
    ] {
        let mut timeline = told(&first);
        timeline.fail("a/one", AMD64, &second);
        assert_says(&timeline.tomorrow(), "1 CHANGED a/one");
    }
}

#[test]
fn an_error_of_a_known_failure_is_told_if_no_digest_has_shown_it() {
    let mut timeline = Timeline::new(DAILY);
    timeline.fail("a/one", AMD64, &errors(&["ash", "birch"]));
    timeline.fail("a/one", AMD64, &errors(&["ash"]));
    assert!(!timeline.tomorrow().contains("birch_t"));
    timeline.fail("a/one", AMD64, &errors(&["birch"]));
    assert_says(
        &timeline.tomorrow(),
        "1 CHANGED a/one 151amd64-default so far unknown type name 'birch_t'",
    );
    timeline.tomorrow_is_silent();
}

#[test]
fn a_target_that_lacks_the_headline_gets_a_line_of_its_own() {
    let mut timeline = Timeline::new(DAILY);
    timeline.fail("a/one", AMD64, &errors(&["ash", "birch"]));
    timeline.fail("a/one", I386, &errors(&["birch"]));
    timeline.fail("a/one", AMD64, &errors(&["ash"]));
    assert_says(
        &timeline.tomorrow(),
        &format!("On {I386}: {}", errors(&["birch"])),
    );
    timeline.tomorrow_is_silent();
}

#[test]
fn a_whole_log_without_an_error_is_known_by_its_last_words() {
    let mut timeline = told(HEADER);
    timeline.fail_whole(I386, "gen-tables gave up on tables.def");
    assert_says(&timeline.tomorrow(), "gen-tables gave up");
    timeline.fail_whole(I386, "cc -m32 -c b.c\ngen-tables gave up on tables.def");
    timeline.tomorrow_is_silent();
    timeline.fail_whole(I386, "mkdocs-lite lost its place");
    assert_says(
        &timeline.tomorrow(),
        "1 CHANGED a/one 144i386-quarterly so far no error found",
    );
}

#[test]
fn a_harmless_line_that_looks_like_an_error_hides_no_other_ending() {
    let mut timeline = Timeline::new(DAILY);
    for ending in ["gen-tables gave up", "mkdocs-lite lost its place"] {
        timeline.fail_whole(AMD64, &format!("error: no optional plugin\n{ending}"));
        assert_says(&timeline.tomorrow(), ending);
    }
}

#[test]
fn someone_who_was_shown_no_error_is_told_it_once_it_is_known() {
    let mut by_its_log = told("nothing to see");
    by_its_log.fetched(0, HEADER);
    let mut by_the_next_build = told("nothing to see");
    by_the_next_build.fail("a/one", AMD64, HEADER);
    for mut timeline in [by_its_log, by_the_next_build] {
        assert_says(
            &timeline.tomorrow(),
            "1 NEW a/one 151amd64-default so far 'png.h' file not found",
        );
        timeline.tomorrow_is_silent();
    }
}

#[test]
fn a_build_that_is_run_again_is_a_new_report_and_a_copy_of_a_mail_is_not() {
    let mut timeline = Timeline::new(DAILY);
    let named = |output, time: Time| {
        mail("a/one", AMD64, output, time).replace(&format!("/b{}/", time.0 / 1000), "/b1/")
    };
    let first = named(FULL_DISK, timeline.now);
    timeline.receive(&first);
    timeline.tomorrow();
    timeline.receive(&named(HEADER, timeline.now));
    timeline.receive(&format!("Message-ID: <by-the-list@example.org>\n{first}"));
    let text = timeline.tomorrow();
    assert_says(&text, "png.h");
    assert_is_about_mails(&text, 1);
}

#[test]
fn a_late_mail_may_know_another_error_than_its_build_data_implied() {
    let mut timeline = told(HEADER);
    timeline.listed("a/one", AMD64, "failed");
    let late = mail("a/one", AMD64, SYMBOL, timeline.now);
    timeline.carried_along();
    timeline.receive(&late);
    assert_says(
        &timeline.tomorrow(),
        "1 CHANGED a/one 151amd64-default so far undefined symbol",
    );
}

#[test]
fn a_rule_that_undoes_a_wrong_merge_tells_the_hidden_error_and_no_other() {
    for keep_logs in ["30d", "0s"] {
        let config = format!("keep_logs = \"{keep_logs}\"\n{DAILY}");
        let mut timeline = Timeline::new(&config);
        let noisy = |name| errors(&["plugin", name]);
        timeline.fail("a/one", MAIN, &noisy("ash"));
        timeline.tomorrow();
        timeline.fail("a/one", MAIN, &noisy("ash"));
        timeline.fail("a/one", AMD64, &noisy("birch"));
        timeline.tomorrow_is_silent();
        let mut timeline = timeline.with_config(&format!(
            "{config}[[rule]]\npattern = \"plugin_t\"\nsuppress = true"
        ));
        let text = timeline.tomorrow();
        assert!(
            text.contains("birch_t") && !text.contains("ash_t"),
            "{text}"
        );
        assert_eq!(timeline.open().len(), 2);
    }
}

#[test]
fn a_flaky_port_that_fails_three_builds_in_a_row_is_back() {
    let mut timeline = told(HEADER);
    for _ in 0..3 {
        timeline.listed("a/one", AMD64, "built");
        timeline.after(days(1));
        timeline.fail("a/one", AMD64, HEADER);
        timeline.after(days(1));
    }
    assert_says(&timeline.carried_along(), "FLAKY a/one");
    timeline.fail("a/one", AMD64, HEADER);
    timeline.tomorrow_is_silent();
    timeline.fail("a/one", AMD64, HEADER);
    assert_says(&timeline.tomorrow(), "1 BACK a/one");
    timeline.listed("a/one", AMD64, "built");
    assert_says(&timeline.tomorrow(), "FIXED a/one");
}

#[test]
fn returns_after_silence_are_not_flaky() {
    let mut timeline = told(HEADER);
    for _ in 0..2 {
        timeline.now = timeline.now + days(25);
        timeline.fail("a/one", AMD64, HEADER);
        assert_says(&timeline.tomorrow(), "1 BACK a/one");
        assert!(!timeline.open()[0].is_flaky());
    }
}

#[test]
fn an_error_that_moves_to_another_target_is_not_back() {
    let mut timeline = told(HEADER);
    timeline.fail("a/one", AMD64, SYMBOL);
    timeline.fail("a/one", I386, HEADER);
    let text = timeline.tomorrow();
    assert!(
        text.contains("mesh_init") && !text.contains("BACK"),
        "{text}"
    );
}

#[test]
fn the_builders_fault_for_the_third_time_is_the_ports_own() {
    let mut timeline = told(FULL_DISK);
    timeline.fail("a/one", AMD64, FULL_DISK);
    timeline.fail("a/one", I386, FULL_DISK);
    timeline.tomorrow_is_silent();
    timeline.fail("a/one", AMD64, FULL_DISK);
    assert_says(&timeline.tomorrow(), "1 NEW a/one");
    timeline.fail("a/one", AMD64, FULL_DISK);
    timeline.tomorrow_is_silent();
}

#[test]
fn a_change_of_the_port_that_does_not_help_is_told_once() {
    let mut timeline = told(HEADER);
    timeline.fail("a/one", I386, HEADER);
    assert_says(&timeline.tomorrow(), "WORSE a/one");
    let updated = |commit: &'static str| {
        move |mail: String| mail.replace("-1.0", "-1.1").replace("c0ffee", commit)
    };
    timeline.fail_as(AMD64, HEADER, |mail| {
        mail.replace("-1.0", "-1.0_1").replace("c0ffee", "5weep")
    });
    timeline.tomorrow_is_silent();
    timeline.fail_as(AMD64, HEADER, updated("decade"));
    assert_says(
        &timeline.tomorrow(),
        "NOT FIXED a/one 1.1 fails as 1.0_1 did",
    );
    timeline.fail_as(AMD64, HEADER, updated("decade"));
    timeline.fail_as(I386, HEADER, updated("cherry-picked"));
    timeline.tomorrow_is_silent();
    timeline.fail_as(AMD64, HEADER, updated("facade"));
    assert_says(
        &timeline.tomorrow(),
        "NOT FIXED a/one still fails on 151amd64-default, which has commit facade",
    );
}

#[test]
fn a_failure_is_worse_when_it_blocks_fifty_more_and_twice_as_many() {
    let mut timeline = told(HEADER);
    for (skipped, is_worse) in [(49, false), (60, true), (119, false), (120, true)] {
        let failed =
            [serde_json::json!({ "origin": "a/one", "pkgname": "one-1.0", "phase": "build" })];
        timeline.build_data(
            AMD64,
            serde_json::json!({ "ports": { "failed": failed }, "skipped": { "one-1.0": skipped } }),
        );
        if is_worse {
            assert_says(
                &timeline.tomorrow(),
                &format!("WORSE a/one now blocks at least {skipped} ports"),
            );
        }
        timeline.tomorrow_is_silent();
    }
}

#[test]
fn a_reminder_comes_to_a_busy_maintainer_too() {
    let mut timeline = told(HEADER).with_config(&format!("{DAILY}remind = \"7d\""));
    let named: Vec<_> = (1..=14)
        .filter(|_| flat(&timeline.carried_along()).contains("As a reminder: a/one"))
        .collect();
    assert_eq!(named, [7, 14]);
}

#[test]
fn a_watch_chooses_what_sends_a_digest_and_the_rest_goes_along() {
    let mut timeline =
        told(HEADER).with_config(&format!("{DAILY}send_on = [\"NEW\", \"No longer built\"]"));
    timeline.listed("a/one", AMD64, "built");
    timeline.tomorrow_is_silent();
    timeline.fail("a/two", AMD64, SYMBOL);
    assert_says(&timeline.tomorrow(), "FIXED a/one");
    timeline.listed("a/two", AMD64, "ignored");
    assert_says(
        &timeline.tomorrow(),
        "Subject: [fallout] No longer built: a/two",
    );
}

#[test]
fn a_mute_covers_the_fix_and_what_happens_under_it_is_counted() {
    let mut timeline = told(HEADER);
    timeline.mute(Scope::Id(timeline.open()[0].cause.unwrap().0), |mute| mute);
    timeline.listed("a/one", AMD64, "built");
    timeline.tomorrow_is_silent();
    timeline.fail("a/one", AMD64, HEADER);
    timeline.fail("a/two", AMD64, HEADER);
    timeline.tomorrow_is_silent();
    assert_says(
        &timeline.carried_along(),
        "MUTED 1 port failed again while muted 1 port began to fail with an error that you had muted elsewhere",
    );
    assert!(!timeline.carried_along().contains("MUTED"));
}

#[test]
fn a_mute_until_fixed_ends_with_the_fix() {
    for (is_by_id, next_error, label) in [(true, HEADER, "BACK"), (false, SYMBOL, "NEW")] {
        let mut timeline = told(HEADER);
        let scope = if is_by_id {
            timeline.id()
        } else {
            Scope::ports("a/one").unwrap()
        };
        timeline.mute(scope, |mute| Mute {
            until_fixed: true,
            ..mute
        });
        timeline.listed("a/one", AMD64, "built");
        timeline.tomorrow_is_silent();
        timeline.fail("a/one", AMD64, next_error);
        assert_says(&timeline.tomorrow(), &format!("1 {label} a/one"));
    }
}

#[test]
fn a_clock_that_was_behind_loses_nothing() {
    let mut timeline = told(HEADER);
    timeline.listed("a/one", AMD64, "built");
    timeline.tomorrow();
    let right = timeline.now;
    let mails = [
        mail("a/one", AMD64, SYMBOL, right),
        mail("a/one", AMD64, "error: older", right - HOUR),
    ];
    timeline.now = right - days(700);
    mails.iter().for_each(|mail| timeline.receive(mail));
    let mut told = timeline.run(Mode::Once);
    timeline.now = right;
    told.extend(timeline.after(days(1)));
    assert_says(
        &told.iter().map(Digest::printed).collect::<String>(),
        "mesh_init",
    );

    assert_eq!(timeline.open()[0].headline.as_deref(), Some(SYMBOL));
}

#[test]
fn a_misdated_mail_does_not_undo_a_later_fix_when_its_date_comes() {
    let mut timeline = told(HEADER);
    timeline.receive(&mail("a/one", AMD64, HEADER, timeline.now + days(10)));
    timeline.listed("a/one", AMD64, "built");
    assert_says(&timeline.tomorrow(), "FIXED a/one");
    assert!(timeline.after(days(20)).is_empty());
}

#[test]
fn a_clock_that_was_years_ahead_loses_nothing() {
    let mut timeline = told(HEADER).with_config(&format!("{DAILY}remind = \"7d\""));
    let right = timeline.now;
    timeline.after(days(800));
    timeline.now = right;
    timeline.receive(&mail("a/two", AMD64, SYMBOL, right - days(3)));
    let text = timeline.tomorrow();
    assert!(
        text.contains("mesh_init") && !text.contains("png.h"),
        "{text}"
    );
    assert_says(&timeline.after(days(8))[0].text, "a/one, a/two");
}

#[test]
fn a_failure_that_repeats_more_slowly_than_the_retention_is_not_new_again() {
    let mut timeline = told(HEADER).with_config(&format!("retention = \"3d\"\n{DAILY}"));
    for _ in 0..4 {
        timeline.now = timeline.now + days(10);
        assert!(!timeline.carried_along().contains("png.h"));
        timeline.fail("a/one", AMD64, HEADER);
        assert!(!timeline.carried_along().contains("png.h"));
    }
}

#[test]
fn a_family_is_one_item_in_which_each_port_keeps_its_line_and_its_news() {
    let undeclared = |name: &str| {
        format!(
            "a.c:3:5: error: call to undeclared function '{name}'; ISO C99 and later do not support implicit function declarations [-Wimplicit-function-declaration]"
        )
    };
    let mut timeline = Timeline::new(DAILY);
    timeline.fail("a/one", AMD64, &undeclared("strlcpy"));
    timeline.fail("a/two", AMD64, &undeclared("gettimeofday"));
    let text = timeline.tomorrow();
    assert_says(&text, "NEW 2 ports");
    for (failure, name) in timeline.open().iter().zip(["strlcpy", "gettimeofday"]) {
        assert_says(&text, &format!("{} {} '{name}'", failure.port, failure.id));
    }

    timeline.fail("a/two", AMD64, &undeclared("gettimeofday"));
    timeline.tomorrow_is_silent();
    timeline.fail("a/two", AMD64, &undeclared("inet_aton"));
    assert_says(&timeline.tomorrow(), "CHANGED a/two");
}

#[test]
fn a_chat_room_is_told_the_name_of_every_port_of_a_cause() {
    let room = "[[channel]]\nname = 'room'\nkind = 'command'\nformat = 'slack'\ncommand = 'true'\n";
    let mut timeline = Timeline::new(&(DAILY.replace("me@example.org", "room") + room));
    let ports: Vec<_> = (10..40).map(|number| format!("a/p{number}")).collect();
    ports
        .iter()
        .for_each(|port| timeline.fail(port, AMD64, HEADER));
    let blocking = serde_json::json!({
        "ports": { "failed": [{ "origin": "a/p39", "pkgname": "p39-1.0" }] },
        "skipped": { "p39-1.0": 5 },
    });
    timeline.build_data(AMD64, blocking);
    let text = timeline.tomorrow();
    ports.iter().for_each(|port| assert_says(&text, port));
}
