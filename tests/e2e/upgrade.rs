//! The state of each released format opens whole. Each fixture is the state of fixtures/maildir, as
//! that release left it.

use std::fs;

use mail_parser::MessageParser;
use serde_json::json;

use crate::rig::*;

/// A format whose state is kept in `fixtures/states`.
struct Format {
    file: &'static str,
    open_failures: usize,
    /// The ports that the fixtures have gained since, as a TOML array.
    later_ports: &'static str,
}

const FORMAT_1: Format = Format {
    file: "1.sqlite.zst",
    open_failures: 12,
    later_ports: "['comms/*', 'deskutils/*', 'sysutils/dusort']",
};

const FORMAT_2: Format = Format {
    file: "2.sqlite.zst",
    open_failures: 15,
    later_ports: "[]",
};

fn upgraded(format: &Format) -> Rig {
    let state = project("fixtures/states").join(format.file);
    let rig = Rig::new();
    rig.fixtures("reply_address = 'mute@example.org'", TO_MAILDIR);
    // The state's age must not matter, and neither must the ports that the fixtures have gained
    // since.
    let watch = format!(
        "heartbeat = false\nexclude = {}\ntimezone",
        format.later_ports
    );
    let config = rig.read("config.toml").replace("timezone", &watch);
    rig.write("config.toml", config + FROM_MAILDIR + "since = 'all'");
    rig.write(
        "state/state.sqlite",
        zstd::decode_all(fs::File::open(state).unwrap()).unwrap(),
    );
    rig
}

fn ids(rig: &Rig) -> Vec<serde_json::Value> {
    let failures = rig.json("list");
    failures
        .as_array()
        .unwrap()
        .iter()
        .map(|failure| json!([failure["port"], failure["id"]]))
        .collect()
}

#[test]
fn every_state_opens_whole_and_reading_its_mail_again_announces_nothing() {
    // The last commit that wrote format 2 made this one.
    let released = Format {
        file: "2-released.sqlite.zst",
        ..FORMAT_2
    };
    let format_3 = Format {
        file: "3.sqlite.zst",
        ..FORMAT_2
    };
    // And the last commit that wrote format 3 made this one.
    let released_3 = Format {
        file: "3-released.sqlite.zst",
        ..FORMAT_2
    };
    let formats = [FORMAT_1, FORMAT_2, released, format_3, released_3];
    assert_eq!(files_in(&project("fixtures/states")).len(), formats.len());
    for format in formats {
        let rig = upgraded(&format);
        let before = ids(&rig);
        assert_eq!(before.len(), format.open_failures, "{}", format.file);
        // The maildir has another path here, so all of it is read again.
        assert!(rig.send_now().is_empty());
        assert_eq!(ids(&rig), before);
        assert_eq!(rig.json("status")["backlog"]["reports_for_next_digests"], 0);
        assert_says(&rig.ok("explain cad/meshkit"), "alice@example.org: told");
        assert_says(&rig.ok("mutes"), "(bug 1)");
    }
}

#[test]
fn format_1_keeps_its_ids_and_its_outbox() {
    let rig = upgraded(&FORMAT_1);
    assert!(rig.send_now().is_empty());
    assert!(ids(&rig).contains(&json!(["audio/libtone", "krvqkd"])));
    assert_eq!(
        rig.listed("--cause 7hqf6t"),
        ["audio/libtone", "graphics/pixmill", "net/ringd"]
    );

    assert_says(
        &rig.ok("explain 1798236266.63f6420d249d99b8@example.org"),
        "It is digest 1",
    );
}

#[test]
fn after_format_1_the_next_report_of_a_shown_error_is_no_news_even_without_the_old_logs() {
    for keeps_logs in [true, false] {
        let rig = upgraded(&FORMAT_1);
        if !keeps_logs {
            let state = rusqlite::Connection::open(rig.path("state/state.sqlite")).unwrap();
            state.execute("DELETE FROM log", []).unwrap();
        }
        let mut repeats = 0;
        for path in files_in(&project("fixtures/maildir/new")) {
            let raw = fs::read(path).unwrap();
            let mail = MessageParser::default().parse(&raw).unwrap();
            let text = mail.body_text(0).unwrap();
            if text.contains("build started at Sat Nov  7") && !text.contains("llvm19") {
                let subject = mail.subject().unwrap();
                let text = text.replace("Sat Nov  7", "Sun Nov  8");
                rig.receive(format!("From: pkg-fallout@example.org\nDate: Sun, 8 Nov 2026 23:00:00 +0000\nSubject: {subject}\n\n{text}"));
                repeats += 1;
            }
        }
        assert_eq!(
            rig.send_now()
                .iter()
                .map(|digest| &*digest.text)
                .collect::<String>(),
            ""
        );
        assert!(repeats >= 5);
        assert_eq!(
            rig.json("status")["backlog"]["reports_for_next_digests"],
            repeats
        );
    }
}

#[test]
fn a_credential_that_format_3_kept_is_masked_and_nothing_is_announced_for_it() {
    let rig = upgraded(&Format {
        file: "3-released.sqlite.zst",
        ..FORMAT_2
    });
    let state = rusqlite::Connection::open(rig.path("state/state.sqlite")).unwrap();
    let leak = "DELETE FROM log;
        UPDATE report SET excerpt = json_insert(excerpt, '$[#]', json_array(9999, 'API_TOKEN=walnut9'));
        UPDATE shown SET rows = rows || char(10) || 'API_TOKEN=walnut9'";
    state.execute_batch(leak).unwrap();
    assert_says(&rig.ok("show meshkit"), "API_TOKEN=REDACTED");
    assert!(rig.send_now().is_empty());
    assert!(!rig.ok("show meshkit").contains("walnut9"));
}

#[test]
fn a_command_that_reads_needs_no_lock_and_shows_no_stored_credential() {
    let rig = upgraded(&FORMAT_2);
    let state = rusqlite::Connection::open(rig.path("state/state.sqlite")).unwrap();
    let leak =
        "UPDATE failure SET standing = json_set(standing, '$.headline', 'https://a:walnut9@b/')";
    state.execute(leak, []).unwrap();
    state.execute_batch("BEGIN IMMEDIATE").unwrap();
    let lock = fs::File::create(rig.path("state/lock")).unwrap();
    lock.lock().unwrap();
    for line in [
        "list",
        "show meshkit",
        "explain meshkit",
        "grep error",
        "mutes",
        "preview",
        "report --html site",
    ] {
        assert!(!rig.ok(line).contains("walnut9"), "{line}");
    }
    assert_says(&rig.ok("list"), "https://REDACTED@b/");
}
