//! Whose word counts: a stranger's mail can add a failure, and never close or replace one.

use super::*;

const DMARC_FAILED: &str =
    "Authentication-Results: mx.example.org; dmarc=fail header.from=example.org\n";

fn hydra(from: &str, status: &str, job: &str, time: Time) -> String {
    let date = time.format("%a, %d %b %Y %T +0000", &TimeZone::UTC);
    format!(
        "From: {from}\nDate: {date}\nSubject: {status}: Hydra job {job} on {AMD64}\n\nhttps://pkg.example/build/{}\n",
        time.0 / 1000
    )
}

fn is_open(timeline: &Timeline, failure: &Failure) -> bool {
    timeline.open().iter().any(|open| open.id == failure.id)
}

#[test]
fn no_mail_ends_a_poudriere_failure_in_whichever_order_they_come() {
    let later = Timeline::new(DAILY).now - HOUR;
    let other_error = mail("a/x", AMD64, SYMBOL, later);
    for forged in [
        hydra("pkg-fallout@example.org", "Success", "a/x", later),
        hydra("pkg-fallout@example.org", "Failed", "a/x", later),
        other_error
            .replace("pkg.example", "other.example")
            .replace("@example.org\nDate", "@FreeBSD.org\nDate"),
        format!("{DMARC_FAILED}{other_error}"),
    ] {
        let real = mail("a/x", AMD64, HEADER, later - HOUR);
        for mails in [[&real, &forged], [&forged, &real]] {
            let mut timeline = Timeline::new(DAILY);
            mails.into_iter().for_each(|mail| timeline.receive(mail));
            assert_says(&timeline.tomorrow(), "png.h");
        }
    }
}

#[test]
fn another_address_without_a_log_does_not_replace_the_clusters_error() {
    let mut timeline = Timeline::new(DAILY);
    let from = |address, error, time| {
        mail("a/x", AMD64, error, time).replace("pkg-fallout@example.org", address)
    };
    timeline.receive(&from("stranger@example.org", SYMBOL, timeline.now));
    timeline.receive(&from(
        "pkg-fallout@FreeBSD.org",
        HEADER,
        timeline.now - HOUR,
    ));
    assert_says(&timeline.tomorrow(), "png.h");
}

#[test]
fn a_mail_without_a_log_does_not_replace_an_error_found_in_build_data() {
    let mut timeline = Timeline::new(DAILY);
    timeline.fail("b/same-jail", AMD64, "make: cannot open Makefile");
    timeline.listed("a/x", AMD64, "failed");
    let build = timeline.now.0 / 1000;
    let link = format!("https://pkg.example/data/{AMD64}/b{build}/logs/x-1.0.log");
    timeline.world.logs.insert(link, HEADER.into());
    assert_says(&timeline.tomorrow(), "png.h");
    let failure = timeline
        .open()
        .into_iter()
        .find(|open| open.port == "a/x")
        .unwrap();
    let forged = mail("a/x", AMD64, SYMBOL, timeline.now);
    timeline.receive(&forged.replace("pkg-fallout@example.org", "stranger@example.org"));
    assert!(is_open(&timeline, &failure));
}

#[test]
fn genuine_mail_that_fails_dmarc_is_told_once() {
    let mut timeline = Timeline::new(DAILY);
    timeline.fail("a/x", AMD64, HEADER);
    timeline.tomorrow();
    timeline.receive(&format!(
        "{DMARC_FAILED}{}",
        mail("a/x", AMD64, HEADER, timeline.now)
    ));
    timeline.tomorrow_is_silent();
}

#[test]
fn a_mailed_success_counts_only_from_the_reporter_with_dmarc_unfailed_and_a_past_date() {
    let mut timeline = Timeline::new(DAILY);
    let start = timeline.now - days(1);
    timeline.receive(&hydra("hydra@example.org", "Failed", "app", start));
    let failure = timeline.open().remove(0);
    for forged in [
        hydra("stranger@example.org", "Success", "app", start + HOUR),
        hydra("stranger@example.org", "Failed", "app", start + 2 * HOUR),
        hydra("stranger@example.org", "Success", "app", start + 3 * HOUR),
        format!(
            "{DMARC_FAILED}{}",
            hydra("hydra@example.org", "Success", "app", start + 4 * HOUR)
        ),
        hydra(
            "hydra@example.org",
            "Success",
            "app",
            timeline.now + 5 * HOUR,
        ),
    ] {
        timeline.receive(&forged);
        assert!(is_open(&timeline, &failure), "{forged}");
    }
    timeline.receive(&hydra(
        "Hydra <Hydra@example.org>",
        "Success",
        "app",
        timeline.now,
    ));
    assert!(timeline.open().is_empty());
}

#[test]
fn an_error_that_is_borne_out_gives_way_only_to_one_that_is_too() {
    for is_listed in [false, true] {
        let mut timeline = Timeline::new(DAILY);
        timeline.fail("a/x", AMD64, HEADER);
        if is_listed {
            let failed = serde_json::json!({ "ports": { "failed": [{ "origin": "a/x", "pkgname": "x-1.0" }] } });
            timeline.world.publish(
                AMD64,
                &format!("b{}", timeline.now.0 / 1000),
                timeline.now,
                failed,
            );
        } else {
            timeline.fetched(0, HEADER);
        }
        // These have the builder's From and a dead link. The first two only prepare the ground.
        for error in [HEADER, "no error here", SYMBOL] {
            timeline.fail("a/x", AMD64, error);
        }
        let text = timeline.tomorrow();
        assert_says(&text, "png.h");
        assert_says(&text, "mesh_init");

        // The last mail was genuine after all.
        timeline.fetched(3, SYMBOL);
        timeline.tomorrow_is_silent();
        let open = timeline.open();
        assert!(
            open.iter()
                .all(|failure| failure.headline.as_deref() != Some(HEADER)),
            "{open:?}"
        );
    }
}

#[test]
fn a_link_to_the_log_of_another_build_bears_nothing_out() {
    let long_ago = "build started at 2026-09-01T00:00:00Z\nport directory: /usr/ports/a/x\npackage name: x-1.0";
    for header in [
        long_ago,
        "build started at 2026-10-05T10:00:00Z\nport directory: /usr/ports/b/z\npackage name: z-1.0",
    ] {
        let mut timeline = Timeline::new(DAILY);
        timeline.fail("a/x", AMD64, HEADER);
        timeline.fetched(0, HEADER);
        timeline.fail("a/x", AMD64, SYMBOL);
        timeline.fetched(
            1,
            &format!(
                "=>> Building a/x\n{header}\n====<phase: build>====\n{SYMBOL}\n*** Error code 1\n"
            ),
        );
        assert_says(&timeline.tomorrow(), "png.h");
    }
}

#[test]
fn a_mail_that_took_the_link_first_does_not_swallow_the_real_one() {
    let mut timeline = Timeline::new(DAILY);
    let real = mail("a/x", AMD64, HEADER, timeline.now - HOUR);
    let forged = real
        .replace(HEADER, SYMBOL)
        .replace("07:00:00 +0000", "07:30:00 +0000");
    timeline.receive(&forged.replace("build started at", "sent at"));
    timeline.receive(&real);
    timeline.fetched(0, HEADER);
    assert_says(&timeline.tomorrow(), "png.h");
}
