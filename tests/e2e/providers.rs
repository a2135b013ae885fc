//! The ways of real mail providers.

use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::process::Command;

use crate::rig::fakes::{Fake, Meddle};
use crate::rig::*;

fn report(port: &str) -> String {
    format!(
        "From: pkg-fallout@freebsd.org\nSubject: [package - 151amd64-default][{port}] Failed for x-1 in build\n\n\
         Log:\n\n{port}.c:1:1: error: expected expression\n*** Error code 1\n"
    )
}

#[test]
fn only_the_results_of_ones_own_server_count() {
    let result = |text: &str| format!("Authentication-Results: {text}\n");
    let ours = |text: &str| result(&format!("mx-04.example.net; {text}"));
    let (pass, other) = ("dkim=pass header.d=freebsd.org", "bimi=skipped");
    let nameless = result(&format!(
        "spf=pass (sender IP is 192.0.2.1) smtp.mailfrom=freebsd.org; {pass}"
    ));
    for (name, headers, is_accepted) in [
        (
            "*.example.net",
            [ours(other), ours(other), ours(pass)].concat(),
            true,
        ),
        (
            "*.example.net",
            [ours(other), ours("dkim=none"), ours(pass)].concat(),
            false,
        ),
        (
            "*.example.net",
            [ours(other), "Received: by x\n".into(), ours(pass)].concat(),
            false,
        ),
        (
            "*.example.net",
            ours(other) + &result(&format!("own.example.net; {pass}")),
            false,
        ),
        ("*.example.net", nameless.clone(), false),
        ("", nameless.clone(), true),
        ("none", nameless.clone(), true),
        ("", result("spf=fail; dkim=none") + &nameless, false),
    ] {
        let rig = Rig::new();
        let trust = format!("require = 'dkim'\nauthserv_id = '{name}'");
        rig.configure(&[FROM_MAILDIR, &trust, TO_MAILDIR, WATCH_ALL]);
        rig.receive(format!("{headers}{}", report("a/x")));
        rig.send_now();
        assert_eq!(
            rig.listed("").len(),
            usize::from(is_accepted),
            "{name}\n{headers}"
        );
    }
}

#[test]
fn an_offline_msmtp_is_tried_again() {
    let rig = Rig::new();
    rig.script(
        "msmtp",
        "cd \"${0%/*}\"; [ -e online ] && exec cat >sent; exit 68",
    );
    let delivery = "[delivery]\nkind = 'sendmail'\ncommand = './msmtp'\nfrom = 'a@example.org'";
    rig.configure(&[FROM_MAILDIR, delivery, WATCH_ALL]);
    rig.receive(report("a/x"));
    rig.fails("run --once", 1);
    rig.write("online", "");
    rig.ok("run --once");
    assert_says(&rig.read("sent"), "a/x");
}

#[test]
fn gmails_daily_limit_is_tried_again_and_its_refusal_of_a_token_is_named() {
    let relay = Fake::smtp(|command| match command {
        _ if command.starts_with("EHLO") => "250-relay\r\n250 AUTH XOAUTH2",
        _ if command.starts_with("AUTH") => "334 e30=",
        _ => "550 5.4.5 Daily user sending limit exceeded",
    });
    let rig = Rig::new();
    let delivery = format!(
        "[delivery]\nkind = 'smtp'\nfrom = 'a@example.org'\nhost = '127.0.0.1'\nport = {}\ntls = 'none'",
        relay.port
    );
    rig.configure(&[FROM_MAILDIR, &delivery, WATCH_ALL]);
    rig.receive(report("a/x"));
    assert_says(&rig.fails("run --once", 1), "will be tried again");
    rig.configure(&[
        FROM_MAILDIR,
        &delivery,
        "user = 'a'\ntoken_command = 'echo old'",
        WATCH_ALL,
    ]);
    assert_says(&rig.fails("check", 1), "the token is wrong or has expired");
}

#[test]
fn a_warning_and_an_empty_folder_are_no_faults_and_a_busy_server_is_no_wrong_password() {
    let rig = Rig::new();
    let server = rig.dovecot();
    let proxy = Fake::imap_proxy(server.port, |command| {
        if command.contains("EXAMINE") {
            Meddle::Answer(
                "* NO Nearly over quota\r\n* 0 EXISTS\r\n* OK [UIDVALIDITY 1] ok\r\n* OK [UIDNEXT 9] ok\r\n",
                "OK done",
            )
        } else if command.contains("SEARCH") {
            Meddle::Answer("", "NO no such message")
        } else {
            Meddle::Pass
        }
    });
    rig.configure(&[&proxy.source(), TO_MAILDIR, WATCH_ALL]);
    rig.ok("run --once");

    let busy = Fake::imap_proxy(server.port, |_| {
        Meddle::Answer("", "NO [UNAVAILABLE] Try later")
    });
    rig.configure(&[&busy.source(), TO_MAILDIR, WATCH_ALL]);
    let _daemon = rig.daemon();
    wait_until("it logs in again", || busy.heard("LOGIN").len() >= 2);
    assert_says(&rig.read("daemon.log"), "takes no login for now");
}

#[test]
fn a_first_read_keeps_within_the_daily_limit() {
    let rig = Rig::new();
    let server = rig.dovecot();
    for number in 0..8 {
        rig.receive_by_imap(report(&format!("a/p{number}")) + &"padding\n".repeat(70_000));
    }
    rig.configure(&[
        &server.source("none"),
        "daily_limit_mb = 1",
        TO_MAILDIR,
        WATCH_ALL,
    ]);
    for _ in 0..2 {
        assert_says(
            &rig.fails("run --once", 1),
            "the day's 1 MB (`daily_limit_mb`) have been read",
        );
        assert_eq!(rig.listed("").len(), 4);
    }
    rig.configure(&[&server.source("none"), TO_MAILDIR, WATCH_ALL]);
    rig.ok("run --once");
    assert_eq!(rig.listed("").len(), 8);
}

#[test]
fn a_bridge_may_serve_under_its_own_root() {
    let rig = Rig::new();
    assert!(
        Command::new(project("tests/servers/certificates"))
            .arg(rig.path(""))
            .status()
            .unwrap()
            .success()
    );
    rig.write("other.pem", rig.read("cert.pem"));
    rig.write("cert.pem", rig.read("ca.pem"));
    rig.write("key.pem", rig.read("ca.key"));
    let (imap, smtp) = (rig.dovecot(), rig.smtp());
    let config = [
        imap.source("starttls"),
        smtp.delivery("starttls"),
        WATCH_ALL.into(),
    ]
    .concat();
    rig.configure(&[&config]);
    rig.ok("check");
    rig.configure(&[&config.replace("ca.pem", "other.pem")]);
    let said = rig.fails("check", 1);
    assert_says(&said, "TLS failed");
    assert_says(&said, "FAILED delivery");
}

#[test]
fn systemd_may_listen_on_an_abstract_socket() {
    let rig = Rig::simple("");
    let name = rig.path("notify").display().to_string();
    let socket = UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
    let _daemon = rig.start(rig.command("run").env("NOTIFY_SOCKET", format!("@{name}")));
    let mut message = [0; 7];
    socket.set_nonblocking(true).unwrap();
    socket.recv(&mut message).unwrap();
    assert_eq!(&message, b"READY=1");
}
