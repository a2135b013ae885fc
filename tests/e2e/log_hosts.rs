//! Faults of log hosts, and links that try to leave the allow-list.

use std::io::{Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use serde_json::json;

use crate::rig::fakes::{Fake, respond};
use crate::rig::servers::CLUSTER;
use crate::rig::*;

const IN_LOG: &str = "a.c:1:1: error: as the log has it";
const IN_MAIL: &str = "error: as the mail has it";

fn linking(port: &str, link: &str) -> String {
    Fallout::new(port, IN_MAIL).linking(link).mail()
}

fn host(fake: &Fake, more: &str) -> String {
    format!("[[log_host]]\nurl = '{}'\n{more}\n", fake.url())
}

#[test]
fn when_the_log_cannot_be_had_the_mail_serves_and_the_digest_says_why() {
    let fake = Fake::http(|path, stream| match path {
        "/gone" => respond(stream, "404 Not Found", ""),
        "/failing" => respond(stream, "503 Unavailable", ""),
        "/html" => respond(
            stream,
            "200 OK",
            "\n<!DOCTYPE html><p>error: are you a robot?",
        ),
        "/loop" => respond(stream, "302 Found\r\nLocation: /loop", ""),
        "/cut" => write!(
            stream,
            "HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n{IN_LOG}\n"
        ),
        "/silent" => stream.read_exact(&mut [0]),
        _ => {
            stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            loop {
                stream.write_all(b"x")?;
                std::thread::sleep(Duration::from_millis(100));
            }
        }
    });
    for (path, why) in [
        ("gone", "was gone (404)"),
        ("failing", "host answered 503"),
        ("html", "link gave an HTML page, not a log"),
        ("loop", "link redirects more than 5 times"),
        ("cut", "was cut short"),
        ("silent", "host timed out"),
        ("trickle", "host timed out"),
    ] {
        let rig = Rig::simple(&host(&fake, "timeout = '2s'"));
        rig.receive(linking("misc/one", &format!("{}/{path}", fake.url())));
        let text = rig.one_digest();
        assert_says(&text, &format!("The log {why}"));
        assert_says(&text, IN_MAIL);
    }
    assert_eq!(
        fake.heard("/failing").len(),
        1,
        "--send-now gives a log one try"
    );
    assert!(fake.heard("/gone")[0].contains(concat!(
        "user-agent: fallout-digest/",
        env!("CARGO_PKG_VERSION"),
        " (+mailto:me@example.org)"
    )));
}

#[test]
fn a_passing_fault_is_retried_and_a_long_retry_after_is_obeyed() {
    let asked = AtomicUsize::new(0);
    let fake = Fake::http(
        move |path, stream| match (path, asked.fetch_add(1, SeqCst)) {
            ("/busy", _) => respond(stream, "429 Too Many\r\nRetry-After: 3600", ""),
            (_, 0) => respond(stream, "500 Oops", ""),
            (_, 1) => respond(stream, "429 Too Many\r\nRetry-After: 1", ""),
            _ => respond(stream, "200 OK", IN_LOG),
        },
    );
    let rig = Rig::simple(&host(&fake, ""));
    rig.receive(linking("misc/one", &format!("{}/flaky", fake.url())));
    rig.ok("run --once");
    assert_says(&rig.digests()[0].text, IN_LOG);
    (0..20).for_each(|n| {
        rig.receive(linking(
            &format!("misc/p{n}"),
            &format!("{}/busy", fake.url()),
        ))
    });
    rig.ok("run --once");
    assert!(fake.heard("/busy").len() <= 2 && rig.listed("").len() == 21);
}

#[test]
fn a_log_that_comes_later_improves_the_diagnosis_and_is_no_news() {
    let asked = AtomicUsize::new(0);
    let fake = Fake::http(move |_, stream| {
        if asked.fetch_add(1, SeqCst) == 0 {
            respond(stream, "503 Unavailable", "")
        } else {
            respond(stream, "200 OK", IN_LOG)
        }
    });
    let rig = Rig::simple(&host(&fake, ""));
    rig.receive(linking("misc/one", &format!("{}/log", fake.url())));
    assert_says(&rig.one_digest(), IN_MAIL);
    assert!(rig.send_now().is_empty());
    assert_eq!(rig.json("list")[0]["headline"], IN_LOG);
}

#[test]
fn a_host_gets_two_requests_at_once_and_is_left_alone_when_it_keeps_failing() {
    let (open, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let peak = most.clone();
    let fake = Fake::http(move |_, stream| {
        peak.fetch_max(open.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::sleep(Duration::from_millis(100));
        open.fetch_sub(1, SeqCst);
        respond(stream, "503 Unavailable", "")
    });
    let rig = Rig::simple(&host(&fake, ""));
    (0..60).for_each(|n| {
        rig.receive(linking(
            &format!("misc/p{n}"),
            &format!("{}/{n}", fake.url()),
        ))
    });
    assert_says(&rig.one_digest(), "60 mails");
    assert_eq!(most.load(SeqCst), 2);
    assert!(fake.heard("GET").len() < 25);
}

#[test]
fn the_proxy_variables_are_used() {
    let (proxy, origin) = (
        Fake::http(|_, stream| respond(stream, "200 OK", IN_LOG)),
        Fake::http(|_, stream| respond(stream, "404 Not Found", "")),
    );
    let rig = Rig::simple(&host(&origin, ""));
    rig.receive(linking("misc/one", &format!("{}/log", origin.url())));
    assert_says(
        &finish(rig.command("preview").env("http_proxy", proxy.url()), b"").out,
        IN_LOG,
    );
    assert!(origin.heard("").is_empty());
}

#[test]
fn a_log_past_the_size_limit_is_diagnosed_from_its_end() {
    for locations in ["", "gzip on; gzip_types text/plain;"] {
        let rig = Rig::new();
        let web = rig.nginx(locations);
        rig.configure(&[
            "log_limit_mb = 1",
            FROM_MAILDIR,
            TO_MAILDIR,
            WATCH_ALL,
            &web.log_host(),
        ]);
        rig.publish(
            "huge.log",
            format!(
                "{}{IN_LOG}\n*** Error code 1\n",
                "compiling\n".repeat(400_000)
            ),
        );
        rig.receive(linking("misc/one", &format!("{}/huge.log", web.url())));
        let text = rig.one_digest();
        assert_says(&text, "only its end was read");
        assert_says(&text, IN_LOG);
    }
}

#[test]
fn no_link_or_redirect_leaves_the_allow_list() {
    let outside = Fake::http(|_, stream| respond(stream, "200 OK", IN_LOG));
    let rig = Rig::new();
    let web = rig.nginx(&format!("location = /logs/away {{ return 302 {}/log; }} location = /logs/up {{ return 302 /private/log; }} location = /logs/file {{ return 302 file://{}; }}", outside.url(), rig.path("www/private/log").display()));
    let folder = "[[log_host]]\nurl = 'https://files.example/'\nmirror = 'www/logs'";
    rig.configure(&[
        FROM_MAILDIR,
        TO_MAILDIR,
        WATCH_ALL,
        &format!("[[log_host]]\nurl = '{}/logs/'", web.url()),
        folder,
    ]);
    rig.publish("private/log", IN_LOG);
    rig.publish("logs/fine", "a.c:1:1: error: allowed");
    std::os::unix::fs::symlink(rig.path("www/private"), rig.path("www/logs/symlink")).unwrap();
    let paths = [
        "away",
        "up",
        "file",
        "../private/log",
        "%2e%2e/private/log",
        "..%2Fprivate/log",
        "x/..%5c..%5cprivate/log",
    ];
    let mut links: Vec<_> = paths
        .iter()
        .map(|path| format!("{}/logs/{path}", web.url()))
        .collect();
    links.extend(
        [
            "symlink/log",
            "..%2fprivate/log",
            &format!("/{}", rig.path("www/private/log").display()),
            "fine",
        ]
        .map(|path| format!("https://files.example/{path}")),
    );
    links.extend([
        format!("{}/logs/x", outside.url()),
        format!("{}@127.0.0.1:{}/logs/x", web.url(), outside.port),
        format!("file://{}", rig.path("www/private/log").display()),
    ]);
    links
        .iter()
        .enumerate()
        .for_each(|(n, link)| rig.receive(linking(&format!("misc/p{n}"), link)));
    let text = rig.one_digest();
    assert!(
        !text.contains(IN_LOG) && text.contains("allowed") && rig.listed("").len() == links.len(),
        "{text}"
    );
    assert!(outside.heard("").is_empty() && !rig.read("access.log").contains("private"));
}

#[test]
fn a_direct_link_goes_through_the_proxy_and_a_mirrors_own_redirect_is_followed() {
    let rig = Rig::new();
    let web = rig.nginx("location = /beefy9/data/a.log { return 302 /moved.log; }");
    rig.configure(&[FROM_MAILDIR, TO_MAILDIR, WATCH_ALL, &web.mirroring(CLUSTER)]);
    rig.publish("moved.log", IN_LOG);
    rig.receive(linking(
        "misc/one",
        "http://beefy9.nyi.freebsd.org/data/a.log",
    ));
    assert_says(&rig.one_digest(), IN_LOG);
}

#[test]
fn build_data_shows_a_fix_and_is_asked_for_politely() {
    let rig = Rig::new();
    let web = rig.nginx("");
    let config = |more: &str| {
        rig.configure(&[
            FROM_MAILDIR,
            TO_MAILDIR,
            "[[watch]]\nnotify = 'me@example.org'\nports = 'misc/*'",
            &web.mirroring(CLUSTER),
            more,
        ])
    };
    let failure = Fallout::new("misc/one", IN_MAIL);
    rig.receive(failure.mail());
    rig.receive(
        Fallout::new("www/unwatched", IN_MAIL)
            .on("144i386-default")
            .mail(),
    );
    let mut builds = json!({ "latest": "running", "running": { "started": "4000000000", "status": "parallel_build:" } });
    rig.publish("beefy1/data/151amd64-default/running/.data.json", "{}");
    let mut finish_build = |name: &str, list: &str| {
        // nginx tells two files of one second apart only by their size, which the stats change.
        let started = mail::next_time().as_second().to_string();
        builds[name] =
            json!({ "started": started, "status": "stopped:done:", "stats": { list: "1" } });
        rig.publish(
            "beefy1/data/151amd64-default/.data.json",
            json!({ "builds": builds }).to_string(),
        );
        let data = json!({ "started": "1", "ports": { list: [{ "origin": "misc/one", "pkgname": "one-1.0", "elapsed": "5" }] } });
        rig.publish(
            &format!("beefy1/data/151amd64-default/{name}/.data.json"),
            data.to_string(),
        );
    };
    let asked = || {
        rig.read("access.log")
            .lines()
            .filter(|line| line.contains(".data.json"))
            .map(|line| {
                line.split(" fallout")
                    .next()
                    .unwrap()
                    .replace("/beefy1/data/151amd64-default", "")
            })
            .collect::<Vec<_>>()
    };
    finish_build("second", "skipped");
    config("build_data = false");
    rig.one_digest();
    assert!(asked().is_empty());
    config("");
    assert_says(&rig.one_digest(), "Your ports: misc/one");
    assert!(rig.send_now().is_empty());
    // A build that is run again keeps its name.
    finish_build("second", "built");
    rig.ok("run --once");
    assert_says(&rig.one_digest(), "FIXED misc/one");
    rig.send_now();
    let (other_jail, own): (Vec<_>, Vec<_>) = asked()
        .into_iter()
        .partition(|line| line.contains("144i386"));
    // The jail without failures is asked once that day, and once for a good build to compare with.
    assert_eq!(
        other_jail,
        ["404 /beefy1/data/144i386-default/.data.json"; 2]
    );
    assert_eq!(
        own,
        [
            "200 /.data.json",
            "200 /running/.data.json",
            "200 /second/.data.json",
            // This looks for a good build to compare with, once.
            "200 /.data.json",
            "304 /.data.json",
            "200 /.data.json",
            "200 /second/.data.json"
        ]
    );
}

#[test]
fn a_fix_is_found_behind_many_builds_that_do_not_list_the_port() {
    let rig = Rig::new();
    let web = rig.nginx("");
    rig.configure(&[FROM_MAILDIR, TO_MAILDIR, WATCH_ALL, &web.mirroring(CLUSTER)]);
    rig.receive(Fallout::new("misc/one", IN_MAIL).mail());
    rig.one_digest();
    let summary = |n| {
        (
            format!("n{n}"),
            json!({ "started": mail::next_time().as_second(), "status": "done:" }),
        )
    };
    let builds: serde_json::Map<_, _> = (0..12).map(summary).collect();
    rig.publish(
        "beefy1/data/151amd64-default/.data.json",
        json!({ "builds": builds }).to_string(),
    );
    let data = json!({ "ports": { "built": [{ "origin": "misc/one", "pkgname": "one-1.0" }] } });
    rig.publish(
        "beefy1/data/151amd64-default/n1/.data.json",
        data.to_string(),
    );
    assert_says(&rig.one_digest(), "FIXED misc/one");
}

#[test]
fn data_that_was_written_before_the_failure_does_not_fix_it_however_late_it_is_read() {
    for (is_stale, open) in [(true, 1), (false, 0)] {
        let rig = Rig::new();
        let web = rig.nginx("");
        rig.configure(&[FROM_MAILDIR, TO_MAILDIR, WATCH_ALL, &web.mirroring(CLUSTER)]);
        let failure = Fallout::new("misc/one", IN_MAIL);
        let day_before = failure.time - Duration::from_secs(86_400);
        let summary = json!({ "started": day_before.as_second(), "status": "parallel_build:" });
        let jail = "beefy1/data/151amd64-default";
        let index = json!({ "builds": { failure.build(): summary } });
        rig.publish(&format!("{jail}/.data.json"), index.to_string());
        let path = format!("{jail}/{}/.data.json", failure.build());
        let built = json!([{ "origin": "misc/one", "pkgname": "one-1.0" }]);
        rig.publish(&path, json!({ "ports": { "built": built } }).to_string());
        if is_stale {
            let file = std::fs::File::open(rig.path(&format!("www/{path}"))).unwrap();
            let written = Duration::from_secs(day_before.as_second().unsigned_abs());
            file.set_modified(std::time::UNIX_EPOCH + written).unwrap();
        }
        rig.receive(failure.mail());
        assert_eq!(rig.send_now().len(), open);
        assert_eq!(rig.listed("").len(), open);
    }
}

#[test]
fn a_running_build_is_followed_by_the_ends_of_its_flat_lists() {
    let rig = Rig::new();
    let web = rig.nginx("");
    rig.configure(&[FROM_MAILDIR, TO_MAILDIR, WATCH_ALL, &web.mirroring(CLUSTER)]);
    rig.receive(Fallout::new("misc/one", IN_MAIL).mail());
    let (jail, started) = (
        "beefy1/data/151amd64-default",
        mail::next_time().as_second(),
    );
    rig.publish(&format!("{jail}/run/.data.json"), "{}");
    let mut built = String::new();
    let mut grow = |line: &str| {
        built += line;
        let summary = json!({ "started": started, "status": "parallel_build:", "stats": { "built": built.len(), "padding": built } });
        rig.publish(
            &format!("{jail}/.data.json"),
            json!({ "builds": { "run": summary } }).to_string(),
        );
        rig.publish(&format!("{jail}/run/.poudriere.ports.built"), &built);
        let digests = rig.send_now();
        // The reading is made to look a day old, and a day into the build.
        let state = rusqlite::Connection::open(rig.path("state/state.sqlite")).unwrap();
        state
            .execute("UPDATE build SET read = started + 86400000", [])
            .unwrap();
        digests
    };
    assert_eq!(grow("a/first first-1.0 5\n").len(), 1);
    assert!(grow("a/second second-1.0 5\nmisc/one on").is_empty());
    assert_says(&grow("e-1.1 5\n")[0].text, "FIXED misc/one 1.1");
    let asked = rig.read("access.log");
    assert_eq!(asked.matches("/run/.data.json").count(), 1, "{asked}");
    assert_says(&asked, &format!("206 /{jail}/run/.poudriere.ports.built"));
}
