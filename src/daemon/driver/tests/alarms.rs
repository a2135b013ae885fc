//! It says when it cannot see, once, and again when that is over.

use super::*;
use crate::fetch::Unavailable;

const SOURCE: &str = "[[source]]\nkind = \"maildir\"\npath = \"in\"\nsenders = \"*@example.org\"\n";

fn watching_a_source() -> Timeline {
    Timeline::new(&format!(
        "operator = \"op@example.org\"\n{SOURCE}{DAILY}heartbeat = false"
    ))
}

impl Timeline {
    /// a/one fails, and its host has the log.
    fn fail_with_log(&mut self) {
        self.world
            .mail(self.now, &mail("a/one", AMD64, HEADER, self.now));
        self.world
            .logs
            .insert(self.world.links.last().unwrap().clone(), HEADER.into());
    }

    /// What the operator is told after this long.
    fn notices_after(&mut self, length: Duration) -> String {
        let digests = self.after(length);
        digests
            .iter()
            .filter(|digest| digest.to.key() == "op@example.org")
            .map(Digest::printed)
            .collect()
    }

    fn has_alarm(&self) -> bool {
        !self
            .pipeline
            .view(self.now, |view| view.alarms())
            .unwrap()
            .is_empty()
    }

    /// The operator is told these words now, and only now.
    #[track_caller]
    fn assert_alarm(&mut self, after: Duration, words: &str) {
        assert_says(&self.notices_after(after), words);
        assert_eq!(self.notices_after(5 * HOUR), "");
        assert!(self.has_alarm());
    }

    #[track_caller]
    fn assert_relief(&mut self, words: &str) {
        assert_says(
            &self.notices_after(5 * HOUR),
            &format!("CAN SEE AGAIN {words}"),
        );
        assert!(!self.has_alarm());
    }
}

#[test]
fn the_newest_reports_are_all_refused() {
    let mut timeline = watching_a_source();
    let refused = |timeline: &mut Timeline| {
        let raw = mail("a/one", AMD64, HEADER, timeline.now)
            .replace("fallout@example.org", "fallout@example.net");
        timeline.world.mail(timeline.now, &raw);
    };
    refused(&mut timeline);
    timeline.fail_with_log();
    let text = timeline.notices_after(HOUR);
    assert!(
        text.contains("COULD NOT READ") && !text.contains("CANNOT SEE") && !timeline.has_alarm(),
        "{text}"
    );
    refused(&mut timeline);
    timeline.assert_alarm(
        HOUR,
        "is not among the source's `senders`. If they are genuine, change",
    );
    refused(&mut timeline);
    assert_eq!(timeline.notices_after(HOUR), "");
    timeline.fail_with_log();
    timeline.assert_relief("Reports in");
}

#[test]
fn a_jails_build_data_cannot_be_read() {
    let mut timeline = watching_a_source();
    timeline.fail_with_log();
    timeline.world.data_trouble = Some(Unavailable::Refused(403));
    assert_eq!(timeline.notices_after(HOUR), "");
    timeline.assert_alarm(
        4 * HOUR,
        "poudriere's build data under https://pkg.example/data/151amd64-default/",
    );
    timeline.world.data_trouble = None;
    timeline.assert_relief("poudriere's build data");
}

#[test]
fn the_list_of_jails_cannot_be_read_and_nothing_else_names_one() {
    let mut timeline = Timeline::new(&format!(
        "operator = 'op@example.org'\nalert_after = '3h'\n{DAILY}heartbeat = false\n[[log_host]]\nurl = 'https://pkg-status.example/'"
    ));
    timeline.world.data_trouble = Some(Unavailable::Refused(403));
    assert_eq!(timeline.notices_after(days(1)), "");
    timeline.assert_alarm(
        4 * HOUR,
        "The list of jails at https://pkg-status.example/api/",
    );
    timeline.world.data_trouble = None;
    timeline.assert_relief("The list of jails");
}

#[test]
fn a_host_that_never_had_build_data_is_only_remarked_on() {
    let mut timeline = Timeline::new(&format!("{SOURCE}{DAILY}"));
    timeline.world.data_trouble = Some(Unavailable::Gone("404".into()));
    timeline.fail_with_log();
    timeline.tomorrow();
    timeline.tomorrow_is_silent();
    assert!(!timeline.has_alarm());
    assert_says(
        &timeline.carried_along(),
        "151amd64-default/ has no build data",
    );
}

#[test]
fn a_hosts_logs_cannot_be_read() {
    let mut timeline = watching_a_source();
    timeline.world.outage = Some(Unavailable::HostDown("host timed out".into()));
    timeline.fail_with_log();
    assert_eq!(
        timeline.notices_after(HOUR) + &timeline.notices_after(HOUR),
        ""
    );
    timeline.assert_alarm(2 * HOUR, "No log under https://pkg.example/ could be read");
    timeline.world.outage = None;
    timeline.assert_relief("The logs under");
}

#[test]
fn a_source_that_had_reports_daily_falls_silent() {
    for (days_with_reports, is_fixed, is_alarming) in
        [(7, false, true), (7, true, false), (4, false, false)]
    {
        let mut timeline = watching_a_source();
        for _ in 0..days_with_reports {
            timeline.fail_with_log();
            timeline.after(days(1));
        }
        if is_fixed {
            timeline.listed("a/one", AMD64, "built");
        }
        assert_eq!(timeline.notices_after(days(5)), "");
        if is_alarming {
            timeline.assert_alarm(
                days(2),
                "had reports daily, and has had none since 2026-10-11",
            );
            timeline.fail_with_log();
            timeline.assert_relief("");
        } else {
            assert_eq!(timeline.notices_after(days(9)), "");
        }
    }
}

#[test]
fn a_list_of_jails_that_was_read_before_can_no_longer_be() {
    let mut timeline = watching_a_source();
    timeline.world.data_trouble = Some(Unavailable::Lasting(
        "is not the JSON that was expected".into(),
    ));
    assert_eq!(timeline.notices_after(days(1)), "");
    timeline.assert_alarm(days(7), "The list of jails at https://pkg.example/api/");
}
