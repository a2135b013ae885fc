//! Life under a service manager.

use std::os::unix::net::UnixDatagram;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use rustix::process::Signal;

use crate::rig::fakes::Fake;
use crate::rig::*;

#[test]
fn systemd_is_told_of_readiness_status_life_and_the_stop() {
    let rig = Rig::simple("");
    let socket = UnixDatagram::bind(rig.path("notify")).unwrap();
    socket
        .set_read_timeout(Some(Duration::from_secs(60)))
        .unwrap();
    let hear = |words: &str| {
        let mut buffer = [0; 512];
        while !socket
            .recv(&mut buffer)
            .map(|length| buffer[..length].starts_with(words.as_bytes()))
            .unwrap()
        {}
    };
    let mut command = rig.program("sh");
    let daemon = rig.start(
        command
            .args(["-c", &format!("WATCHDOG_PID=$$ exec {BINARY} run")])
            .env("NOTIFY_SOCKET", rig.path("notify"))
            .env("WATCHDOG_USEC", "900000"),
    );
    [
        "READY=1",
        "STATUS=1 source, 0 down; digests: 0 sent",
        "WATCHDOG=1",
        "WATCHDOG=1",
    ]
    .into_iter()
    .for_each(hear);
    rig.receive(Fallout::new("misc/one", "error: boom").mail());
    hear("STATUS=1 source, 0 down; digests: 1 sent");
    daemon.signal(Signal::TERM);
    hear("STOPPING=1");
}

#[test]
fn a_reload_takes_a_good_config_and_keeps_the_old_one_over_a_bad() {
    let rig = Rig::simple("");
    let daemon = rig.daemon();
    rig.configure(&["nonsense = 1"]);
    daemon.signal(Signal::HUP);
    rig.wait_for_log("the old one stays");
    rig.receive(Fallout::new("misc/one", "error: boom").mail());
    rig.wait_for_digest("misc/one");
    rig.configure(&[
        FROM_MAILDIR,
        TO_MAILDIR,
        WATCH_ALL,
        &WATCH_ALL.replace("me@", "new@"),
    ]);
    daemon.signal(Signal::HUP);
    wait_until("the new recipient is told", || {
        rig.digests()
            .iter()
            .any(|digest| digest.to == "new@example.org")
    });
    assert_eq!((daemon.stop(), rig.digests().len()), (Some(0), 2));
}

#[test]
fn a_second_instance_is_refused_and_other_commands_work_beside_the_daemon() {
    let rig = Rig::simple("");
    let _daemon = rig.daemon();
    for command in ["run", "run --once"] {
        assert_says(&rig.fails(command, 1), "already running");
    }
    rig.ok("mute misc/*");
    rig.receive(Fallout::new("misc/one", "error: boom").mail());
    wait_until("the mail is read", || rig.listed("") == ["misc/one"]);
    for command in [
        "preview",
        "check",
        "status",
        "show misc/one",
        "explain misc/one",
        "report --html site",
    ] {
        rig.ok(command);
    }
    assert!(rig.digests().is_empty());
    rig.ok("unmute misc/*");
    rig.wait_for_digest("misc/one");
}

#[test]
fn a_stop_does_not_wait_for_a_hanging_log_host() {
    let fake = Fake::http(|_, stream| std::io::Read::read_exact(stream, &mut [0]));
    let rig = Rig::simple(&format!(
        "[[log_host]]\nurl = '{}'\ntimeout = '1h'",
        fake.url()
    ));
    rig.receive(
        Fallout::new("misc/one", "error: boom")
            .linking(&format!("{}/log", fake.url()))
            .mail(),
    );
    let daemon = rig.daemon();
    wait_until("the log is asked for", || !fake.heard("GET").is_empty());
    assert_eq!(daemon.stop(), Some(0));
}

#[test]
fn the_daemon_keeps_the_site_fresh() {
    let rig = Rig::simple("report_dir = 'site'\nreport_url = 'https://example.org/fallout'");
    rig.receive(Fallout::new("misc/one", "error: boom").mail());
    let _daemon = rig.daemon();
    assert_says(
        &rig.wait_for_digest("misc/one").text,
        "All open failures: https://example.org/fallout/",
    );
    wait_until("the site has the failure", || {
        rig.read("site/index.html").contains("boom")
    });
}

#[test]
fn the_units_verify_and_the_system_one_is_well_confined() {
    let rig = Rig::new();
    let analyze = |unit: &str, arguments: &[&str]| {
        let text = std::fs::read_to_string(project(unit)).unwrap();
        // `verify` wants the programs to exist.
        rig.write(
            "fallout-digest.service",
            text.replace("/usr/bin/fallout-digest", BINARY)
                .replace("%h/.cargo/bin/fallout-digest", BINARY)
                .replace("/bin/kill", BINARY),
        );
        let ran = finish(
            Command::new("systemd-analyze")
                .args(arguments)
                .arg(rig.path("fallout-digest.service")),
            b"",
        );
        assert_eq!(ran.code, Some(0), "{}{}", ran.out, ran.err);
    };
    for unit in [
        "systemd/fallout-digest.service",
        "systemd/user/fallout-digest.service",
    ] {
        analyze(unit, &["verify", "--man=no", "--recursive-errors=no"]);
    }
    analyze(
        "systemd/fallout-digest.service",
        &["security", "--offline=true", "--threshold=15"],
    );
}

#[test]
fn a_reload_leaves_no_request_behind() {
    let closed = Arc::new(AtomicUsize::new(0));
    let counter = closed.clone();
    let fake = Fake::http(move |_, stream| {
        let ended = std::io::Read::read_exact(stream, &mut [0]);
        counter.fetch_add(1, SeqCst);
        ended
    });
    let rig = Rig::simple(&format!(
        "[[log_host]]\nurl = '{}'\ntimeout = '1h'",
        fake.url()
    ));
    rig.receive(
        Fallout::new("misc/one", "error: boom")
            .linking(&format!("{}/log", fake.url()))
            .mail(),
    );
    let daemon = rig.daemon();
    for reloads in 0..4 {
        wait_until("the log is asked for", || fake.heard("GET").len() > reloads);
        wait_until("the earlier requests are closed", || {
            closed.load(SeqCst) == reloads
        });
        daemon.signal(Signal::HUP);
    }
}
