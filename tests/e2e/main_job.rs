//! Fallout mail in, one de-duplicated digest out.

use std::fs;

use crate::rig::servers::CLUSTER;
use crate::rig::*;

const WATCH: &str = "[[watch]]\nnotify = 'me@example.org'\nports = ['misc/*']\n";

/// One error on three jails, a duplicate, another port's error and an unwatched port. The errors
/// are only in the logs.
fn morning(rig: &Rig) -> Vec<String> {
    let jails = [
        "151amd64-default",
        "144i386-quarterly",
        "main-arm64-default",
    ];
    let mut failures = jails
        .map(|jail| {
            Fallout::new(
                "misc/one",
                &format!("/{jail}/a.c:1:1: error: unknown type name 'u8'"),
            )
            .on(jail)
        })
        .to_vec();
    failures.extend([
        Fallout::new("misc/two", "ld: error: undefined symbol: mesh_init"),
        Fallout::new("www/unwatched", "error: theirs"),
    ]);
    failures
        .iter()
        .for_each(|failure| rig.publish(&failure.log_path(), failure.log()));
    let mut mails: Vec<_> = failures
        .iter()
        .map(|failure| failure.mail_quoting("<snip>"))
        .collect();
    mails.push(format!("List-Id: <fallout.example.org>\n{}", mails[0]));
    mails
}

#[track_caller]
fn assert_is_the_mornings(digest: &Digest) {
    assert_eq!(
        (digest.to.as_str(), digest.items()),
        ("me@example.org", 2),
        "{}",
        digest.text
    );
    assert_says(
        &digest.text,
        "1 NEW misc/one all 3 jails unknown type name 'u8' 2 NEW misc/two 151amd64-default so far undefined symbol: mesh_init",
    );
    assert_is_about_mails(&digest.text, 4);
    assert!(
        digest.text.contains(CLUSTER)
            && !digest.text.contains("localhost")
            && !digest.text.contains("unwatched")
    );
}

fn new_error(rig: &Rig) -> String {
    let failure = Fallout::new("misc/one", "a.c:1:1: fatal error: 'png.h' file not found");
    rig.publish(&failure.log_path(), failure.log());
    failure.mail_quoting("<snip>")
}

#[test]
fn through_dovecot_nginx_and_smtp_over_tls() {
    for tls in ["implicit", "starttls"] {
        let rig = Rig::new();
        let (imap, web, smtp) = (rig.dovecot(), rig.nginx(""), rig.smtp());
        rig.configure(&[
            &imap.source(tls),
            &web.mirroring(CLUSTER),
            &smtp.delivery(tls),
            WATCH,
        ]);
        morning(&rig)
            .iter()
            .for_each(|mail| rig.receive_by_imap(mail));
        let mailbox = || ["new", "cur"].map(|folder| files_in(&rig.path("mail/test").join(folder)));
        let before = mailbox();

        assert_says(
            &rig.ok("check"),
            "5 recent reports, 4 watched, the newest from 20",
        );
        assert_is_about_mails(&rig.ok("preview"), 4);
        assert!(rig.digests().is_empty());
        rig.ok("run --once");
        let [digest] = &rig.digests()[..] else {
            panic!("not one digest")
        };
        assert_is_the_mornings(digest);
        assert!(rig.send_now().is_empty());
        assert_eq!(mailbox(), before, "a flag or a move would rename a file");
        assert!(!rig.read("access.log").contains("unwatched"));
        assert_eq!(
            rig.json("list")[0]["targets"],
            serde_json::json!([
                "144i386-quarterly",
                "151amd64-default",
                "main-arm64-default"
            ])
        );

        rig.receive_by_imap(new_error(&rig));
        rig.ok("run --once");
        assert_eq!(rig.digests().len(), 1, "the daily digest is not due");
        assert_says(
            &rig.one_digest(),
            "1 CHANGED misc/one 151amd64-default so far 'png.h' file not found",
        );
    }
}

#[test]
fn through_a_maildir_with_the_daemon_running() {
    let rig = Rig::new();
    let (web, smtp) = (rig.nginx(""), rig.smtp());
    rig.configure(&[
        FROM_MAILDIR,
        "poll = '1h'",
        &web.mirroring(CLUSTER),
        &smtp.delivery("implicit"),
        WATCH,
        "schedule = 'immediate'\nwait = '3s'",
    ]);
    let mails = morning(&rig);
    let daemon = rig.daemon();
    mails.iter().for_each(|mail| rig.receive(mail));
    assert_is_the_mornings(&rig.wait_for_digest("misc/one"));

    // A mail reader files the mails as seen.
    for path in files_in(&rig.path("inbox/new")) {
        fs::rename(
            &path,
            rig.path(&format!(
                "inbox/cur/{}:2,S",
                path.file_name().unwrap().display()
            )),
        )
        .unwrap();
    }
    rig.receive(new_error(&rig));
    assert_is_about_mails(&rig.wait_for_digest("CHANGED").text, 1);
    assert_eq!(
        (daemon.stop(), files_in(&rig.path("inbox/cur")).len()),
        (Some(0), 8)
    );
    assert!(rig.send_now().is_empty());
    assert_eq!(rig.digests().len(), 2);
}

#[test]
fn since_limits_only_the_first_read() {
    let rig = Rig::simple("");
    let old = |port| {
        Fallout {
            time: "2020-01-01T00:00:00Z".parse().unwrap(),
            ..Fallout::new(port, "error: old")
        }
        .mail()
    };
    rig.receive(old("misc/before"));
    assert!(rig.send_now().is_empty());
    rig.receive(old("misc/delayed"));
    assert_says(&rig.one_digest(), "1 NEW misc/delayed");
    rig.configure(&[FROM_MAILDIR, "since = 'all'", TO_MAILDIR, WATCH_ALL]);
    assert_says(&rig.one_digest(), "1 mail since");
    assert_eq!(rig.listed(""), ["misc/before", "misc/delayed"]);
}

#[test]
fn an_unreadable_mail_is_kept_and_a_digest_in_the_mailbox_is_ignored() {
    let rig = Rig::simple("");
    rig.receive("From: pkg-fallout@FreeBSD.org\nMessage-ID: <odd@x>\nSubject: [package - j][a/b] Failed for b-1 in build\n\ngarbled text");
    rig.receive(Fallout::new("misc/one", "error: boom").mail());
    let text = rig.one_digest();
    assert!(
        text.contains("misc/one") && text.contains("COULD NOT READ"),
        "{text}"
    );
    assert!(rig.ok("explain odd@x --mail").contains("garbled text"));
    rig.receive(&rig.digests()[0].raw);
    assert!(rig.send_now().is_empty());
}

#[test]
fn the_fixtures_give_their_digests_once() {
    let rig = Rig::new();
    rig.fixtures("", "[delivery]\nkind = 'stdout'");
    let printed = rig.ok("run --once");
    insta::assert_snapshot!(printed);
    let again = rig.run("run --once");
    assert_eq!((again.code, again.out.as_str()), (Some(0), ""));
    assert_says(&again.err, "Nothing is new. To start over");
}

#[test]
fn a_config_mistake_names_the_file_and_line_and_no_secret_is_shown() {
    let rig = Rig::simple("sate_dir = 'x'");
    assert_says(
        &rig.fails("check", 1),
        "config.toml: line 2: unknown key `sate_dir`; did you mean `state_dir`?",
    );
    let (imap, smtp) = (rig.dovecot(), rig.smtp());
    rig.write("password", "hunter2-wrong\r\n");
    rig.receive(Fallout::new("misc/one", "error: boom").mail());
    rig.configure(&[
        FROM_MAILDIR,
        &imap.source("implicit"),
        &smtp.delivery("starttls"),
        WATCH_ALL,
    ]);
    for command in ["check -vv", "run --once -vv", "status"] {
        let said = rig.fails(command, 1);
        assert!(
            said.matches("refused the login").count() >= 2 && !said.contains("hunter2"),
            "{said}"
        );
    }
    rig.write("password", "\u{feff}secret\r\n");
    assert_says(&rig.one_digest(), "misc/one");
}
