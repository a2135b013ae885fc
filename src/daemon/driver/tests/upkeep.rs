//! Changes of the config, the rules and the calendar.

use super::*;

#[test]
fn a_new_watch_picks_up_recent_reports_and_a_restored_one_repeats_nothing() {
    let narrow = DAILY.replace("\"*\"", "\"a/*\"");
    let mut timeline = Timeline::new(&narrow);
    timeline.receive(&mail(
        "b/ancient",
        AMD64,
        "error: old",
        timeline.now - days(20),
    ));
    timeline.fail("a/one", AMD64, HEADER);
    timeline.fail("b/recent", AMD64, SYMBOL);
    assert_eq!(
        timeline.read(Store::logs_waiting),
        1,
        "only watched logs are fetched"
    );
    assert_is_about_mails(&timeline.tomorrow(), 1);
    let mut timeline = timeline.with_config(DAILY);
    assert_eq!(timeline.read(Store::logs_waiting), 2);
    let text = timeline.tomorrow();
    assert!(
        text.contains("b/recent") && !text.contains("ancient") && !text.contains("png.h"),
        "{text}"
    );
    timeline
        .with_config(WEEKLY)
        .with_config(DAILY)
        .tomorrow_is_silent();
}

#[test]
fn a_new_recipient_hears_of_open_failures_of_any_age_and_of_no_old_fix() {
    let mut timeline = Timeline::new(&format!("{DAILY}heartbeat = false"));
    timeline.fail("a/one", AMD64, HEADER);
    timeline.fail("a/two", AMD64, SYMBOL);
    timeline.listed("a/two", AMD64, "built");
    timeline.after(days(100));
    let text = timeline.with_config(WEEKLY).tomorrow();
    assert_says(&text, "1 NEW a/one");
    assert_says(&text, "Last reported on 5 Oct 2026.");
    assert!(!text.contains("a/two"));
}

#[test]
fn better_rules_announce_nothing_again_and_keep_the_ids() {
    let mut timeline = Timeline::new(DAILY);
    let error = format!("a.c:1:1: error: 'plugin_probe' is optional\n{SYMBOL}");
    ["a/one", "a/two"]
        .iter()
        .for_each(|port| timeline.fail(port, AMD64, &error));
    assert_says(
        &timeline.tomorrow(),
        "2 ports 151amd64-default so far 'plugin_probe'",
    );
    let ids = |timeline: &Timeline| {
        timeline
            .open()
            .iter()
            .map(|failure| (failure.id, failure.cause))
            .collect::<Vec<_>>()
    };
    let before = ids(&timeline);
    let mut timeline = timeline.with_config(&format!(
        "{DAILY}[[rule]]\npattern = \"is optional\"\nsuppress = true"
    ));
    timeline.fail("a/one", AMD64, &error);
    timeline.tomorrow_is_silent();
    assert_eq!(
        (ids(&timeline), timeline.open()[1].headline.as_deref()),
        (before, Some(SYMBOL))
    );
}

#[test]
fn a_merge_keeps_the_older_id_and_the_other_still_finds_it() {
    let mut timeline = Timeline::new(DAILY);
    timeline.fail("a/one", AMD64, HEADER);
    timeline.fail("a/one", I386, SYMBOL);
    timeline.tomorrow();
    let ids: Vec<_> = timeline.open().iter().map(|failure| failure.id).collect();
    // A late mail shows that both errors were there from the start.
    timeline.receive(&mail(
        "a/one",
        MAIN,
        &format!("{HEADER}\n{SYMBOL}"),
        timeline.now - days(2),
    ));
    timeline.tomorrow_is_silent();
    assert_eq!(
        timeline.read(|store| store.failures_by_id(ids[1].0))[0].id,
        ids[0]
    );
}

#[test]
fn retention_bounds_the_state_without_making_old_mail_news() {
    let mut timeline = Timeline::new(&format!("retention = \"40d\"\nkeep_logs = \"5d\"\n{DAILY}"));
    let old = mail("a/gone", AMD64, SYMBOL, timeline.now);
    timeline.receive(&old);
    timeline.listed("a/gone", AMD64, "built");
    let mut news = 0;
    for _ in 0..200 {
        timeline.fail("a/one", AMD64, HEADER);
        news += timeline
            .after(days(1))
            .iter()
            .filter(|digest| digest.text.contains("png.h"))
            .count();
    }
    let kept = (
        timeline
            .read(|store| store.reports_page(Time::BEGINNING, ReportId(0)))
            .len(),
        timeline.read(Store::reports_with_logs).len(),
    );
    assert!(news == 1 && kept.0 <= 41 && kept.1 <= 6, "{news} {kept:?}");
    timeline.receive(&old);
    timeline.tomorrow_is_silent();
    assert_eq!(timeline.open().len(), 1);
}
