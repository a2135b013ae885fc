//! Packages that are missing without any mail, and the quarterly branch.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::rig::fakes::{Fake, respond};
use crate::rig::*;

const JAIL: &str = "151amd64-default";
const HOST: &str = "[[log_host]]\nurl = 'https://pkg.example/'\nmirror = 'host'";
const WATCH: &str = "[[watch]]\nnotify = 'me@example.org'\nmaintainers = 'me@example.org'";

fn write_port(rig: &Rig, port: &str, lines: &str) {
    rig.write(&format!("ports/{port}/Makefile"), lines);
}

/// A config without any source, a tree, and a cluster whose one build has skipped and ignored
/// ports.
fn cluster() -> Rig {
    let rig = Rig::new();
    rig.configure(&[
        "ports_tree = 'ports'\nmetrics_file = 'metrics.prom'",
        HOST,
        TO_MAILDIR,
        WATCH,
    ]);
    rig.write("ports/MOVED", "");
    for port in ["geo/maps", "geo/old", "geo/wide"] {
        write_port(&rig, port, "MAINTAINER=\tme@example.org\n");
    }
    write_port(
        &rig,
        "geo/maps-lite",
        "MASTERDIR=\t${.CURDIR:H}/maps\n.include \"${MASTERDIR}/Makefile\"\n",
    );
    let started = Timestamp::now().as_second() - 3600;
    let jail = |name: &str, kind: &str, started| json!({ "server": "beefy1", "type": kind, "mastername": name, "started": started });
    let jails = [
        json!({ "server": "beefy2", "mastername": null }),
        jail(JAIL, "package", started),
        jail("exp-run", "exp", started),
        jail("retired-default", "package", 1),
    ];
    rig.write("host/api/1/builds", json!({ "builds": jails }).to_string());
    let entry = |port: &str, key: &str, value: &str| json!({ "origin": port, "pkgname": format!("{}-1.0", &port[4..]), key: value });
    let ports = json!({
        "failed": [entry("dev/lib", "phase", "build")],
        "ignored": [entry("geo/old", "reason", "is marked as broken: unfetchable"), entry("dev/simd", "reason", "is only for amd64")],
        "skipped": [entry("geo/maps", "depends", "lib-1.0"), entry("geo/maps-lite", "depends", "lib-1.0"), entry("geo/wide", "depends", "simd-1.0"), entry("not/mine", "depends", "lib-1.0")],
    });
    let folder = format!("host/beefy1/data/{JAIL}");
    rig.write(
        &format!("{folder}/.data.json"),
        json!({ "builds": { "b1": { "started": started, "status": "done:" } } }).to_string(),
    );
    rig.write(
        &format!("{folder}/b1/.data.json"),
        json!({ "ports": ports }).to_string(),
    );
    rig.write(
        &format!("{folder}/b1/logs/lib-1.0.log"),
        Fallout::new("dev/lib", "a.c:1:1: error: no member named 'Clone'")
            .log()
            .replace("me@", "other@"),
    );
    rig
}

#[test]
fn what_was_missing_before_the_first_run_is_one_list_and_every_output_knows_it() {
    let rig = cluster();
    assert_says(&rig.ok("check"), "it sees 4 ports without any mail");
    let text = rig.one_digest();
    assert_says(&text, "no member named 'Clone'");
    assert_says(&text, "Your ports: geo/maps, geo/maps-lite");
    assert_says(&text, "NO LONGER BUILT geo/old (on amd64)");
    assert!(
        !text.contains("geo/wide") && !text.contains("not/mine"),
        "{text}"
    );
    assert!(rig.send_now().is_empty());

    assert_eq!(
        rig.listed("--state blocked"),
        ["geo/maps", "geo/maps-lite", "geo/wide"]
    );
    assert_eq!(rig.listed("--state marked"), ["geo/old"]);
    assert!(rig.listed("").is_empty());
    assert_says(&rig.run("list").err, "some ports are blocked");
    assert_says(
        &rig.run("list --state blocked --suspect png").err,
        "no error of their own",
    );
    assert_says(&rig.ok("show dev/lib --log"), "no member named 'Clone'");
    assert_says(&rig.ok("show maps"), "no member named 'Clone'");
    assert_says(&rig.ok("show dev/lib"), "blocks 2 watched ports");
    assert_says(&rig.ok("show geo/wide"), "it is only for amd64");
    assert_says(&rig.ok("explain geo/wide"), "only for other architectures");
    assert_says(&rig.ok("explain geo/old"), "me@example.org: told");
    assert_says(
        &rig.read("metrics.prom"),
        "fallout_digest_watched_ports_blocked 3",
    );
    rig.ok("report --html site");
    let page = rig.read("site/missing.html");
    let row = page.split("<tr").find(|row| row.contains("geo&#x2f;old"));
    assert_says(row.unwrap(), "marked as broken: unfetchable");
}

#[test]
fn a_mute_of_the_blocker_covers_the_ports_behind_it() {
    let rig = cluster();
    rig.ok("mute dev/lib geo/old");
    assert!(rig.send_now().is_empty());
    rig.ok("unmute dev/lib");
    assert_says(&rig.one_digest(), "behind dev/lib");
}

#[test]
fn check_says_what_to_set_where_a_watch_sees_no_port() {
    let rig = Rig::new();
    rig.write("host/index", "");
    rig.configure(&[HOST, TO_MAILDIR, WATCH]);
    assert_says(&rig.ok("check"), "set `ports_tree`, or list its `ports`");
}

#[test]
fn check_warns_if_there_is_no_source_and_no_list_of_jails() {
    let rig = Rig::new();
    rig.write("host/index", "");
    rig.configure(&[&HOST.replace("pkg.", "pkg-status."), TO_MAILDIR, WATCH]);
    assert_says(&rig.ok("check"), "its list of jails was gone");
}

#[test]
fn an_expiry_is_told_when_it_is_set_and_when_it_is_near() {
    let rig = cluster();
    rig.one_digest();
    for days in [60, 13] {
        let date = (Timestamp::now() + SignedDuration::from_hours(24 * days)).strftime("%F");
        write_port(
            &rig,
            "geo/old",
            &format!(
                "MAINTAINER=\tme@example.org\nDEPRECATED=\tGone upstream\nEXPIRATION_DATE=\t{date}\n"
            ),
        );
        assert_says(
            &rig.one_digest(),
            &format!("EXPIRES geo/old will be removed on {date}: \"Gone upstream\""),
        );
        assert!(rig.send_now().is_empty());
    }
}

/// www/a is fixed on latest by a commit, which a sweep follows, and goes on failing on quarterly.
/// `prepare` is given a way to run git in the tree before the program first does. Returns the
/// commit.
fn fix_in_git(rig: &Rig, prepare: impl FnOnce(&dyn Fn(&str) -> String)) -> String {
    rig.configure(&[
        "ports_tree = 'ports'",
        HOST,
        FROM_MAILDIR,
        TO_MAILDIR,
        WATCH_ALL,
    ]);
    rig.write("ports/MOVED", "");
    let git = |line: &str| {
        finish(
            rig.program("git")
                .args([
                    "-C",
                    "ports",
                    "-c",
                    "user.name=a",
                    "-c",
                    "user.email=a@example.org",
                ])
                .args(line.split(' ')),
            b"",
        )
        .out
    };
    let commit = |makefile: &str| {
        write_port(rig, "www/a", makefile);
        git("add -A");
        git(if makefile.contains("=2") {
            "commit -m Bump"
        } else {
            "commit -m Change"
        });
        git("rev-parse HEAD").trim().to_owned()
    };
    git("init");
    let [bad, fix] = ["PORTREVISION=1\n", "PORTREVISION=1\nUSES=gmake\n"].map(commit);
    rig.write("ports/www/a/pkg-descr", "Better words.\n");
    let good = commit("PORTREVISION=2\nUSES=gmake\n");
    prepare(&git);
    let with_tree = |text: String, tree: &str| {
        text.replace(
            "\nport directory:",
            &format!("\nPorts top last git commit: {tree}\nport directory:"),
        )
    };
    let fail = |jail: &str| {
        let build = Fallout::new("www/a", "error: boom").on(jail);
        let link = format!(
            "https://pkg.example/data/{jail}/{}/logs/a-1.0.log",
            build.build()
        );
        rig.receive(with_tree(build.linking(&link).mail(), &bad));
    };
    fail(JAIL);
    rig.one_digest();
    fail("151amd64-quarterly");
    assert_says(&rig.one_digest(), "WORSE www/a now fails on quarterly too");

    let built: Value = json!({ "ports": { "built": [{ "origin": "www/a", "pkgname": "a-1.0" }] } });
    rig.write(&format!("host/data/{JAIL}/.data.json"), json!({ "builds": { "b2": { "started": mail::next_time().as_second(), "status": "done:" } } }).to_string());
    rig.write(
        &format!("host/data/{JAIL}/b2/.data.json"),
        built.to_string(),
    );
    rig.write(
        &format!("host/data/{JAIL}/b2/logs/a-1.0.log"),
        with_tree(Fallout::new("www/a", "").good_log(), &good),
    );
    assert_says(
        &rig.one_digest(),
        &format!("FIXED www/a on latest, by {} \"Change\"", &fix[..7]),
    );
    fail("151amd64-quarterly");
    assert_says(&rig.one_digest(), "NEEDS MERGE www/a is fixed on latest");
    fail("151amd64-quarterly");
    assert!(rig.send_now().is_empty());
    fix
}

#[test]
fn the_trees_history_gives_the_commit_to_merge_and_leaves_out_a_sweep_and_a_description() {
    let rig = Rig::new();
    let fix = fix_in_git(&rig, |_| {});
    assert_eq!(
        rig.json("show www/a")[0]["cherry_pick"],
        format!("git cherry-pick -x {fix}")
    );
    assert_eq!(rig.listed("--target quarterly"), ["www/a"]);
    assert_eq!(
        rig.listed("--branch quarterly --next-step merge --since 2w"),
        ["www/a"]
    );
    assert!(rig.listed("--branch latest").is_empty());
    assert_says(
        &rig.fails("list --branch quartely", 1),
        "no branch is called",
    );

    // The merge ends the asking for it.
    for line in [
        format!("checkout -b 2027Q1 {fix}~"),
        format!("cherry-pick -x {fix}"),
        "checkout -".into(),
    ] {
        finish(
            rig.program("git")
                .args("-C ports -c user.name=Pat -c user.email=pat@example.org".split(' '))
                .args(line.split(' ')),
            b"",
        );
    }
    assert!(rig.send_now().is_empty());
    assert_eq!(rig.json("list")[0]["next_step"], "wait");
    assert_says(
        &rig.fails("list --target quartely", 1),
        "no known target matches",
    );
}

#[test]
fn git_reads_another_users_tree_asks_no_remote_and_runs_nothing_from_its_config() {
    let rig = Rig::new();
    let remote = Fake::http(|_, stream| respond(stream, "404 Not Found", ""));
    let fix = fix_in_git(&rig, |git| {
        git("config uploadpack.allowFilter true");
        std::fs::rename(rig.path("ports"), rig.path("origin")).unwrap();
        std::fs::create_dir(rig.path("ports")).unwrap();
        git(&format!(
            "clone --filter=blob:none file://{} .",
            rig.path("origin").display()
        ));
        git(&format!("remote set-url origin {}", remote.url()));
        rig.script("spy", &format!("touch {}", rig.path("spied").display()));
        for key in [
            "core.fsmonitor",
            "core.pager",
            "diff.external",
            "gpg.program",
        ] {
            git(&format!("config {key} {}", rig.path("spy").display()));
        }
        git("config protocol.http.allow always");
        git("config log.showSignature true");
        // Only root can give the tree away.
        finish(rig.program("chown").args(["-R", "54321", "ports"]), b"");
    });
    assert_eq!(
        rig.json("show www/a")[0]["cherry_pick"],
        format!("git cherry-pick -x {fix}")
    );
    assert_says(&rig.ok("check"), "git can read the tree's history");
    assert!(remote.heard("GET").is_empty() && !rig.path("spied").exists());

    rig.write("ports/.git/shallow", format!("{fix}\n"));
    assert_says(&rig.ok("check"), "the clone is shallow");
}

#[test]
fn every_command_takes_a_port_in_any_state() {
    let rig = cluster();
    rig.one_digest();
    for name in ["maps", "dev/lib", "old"] {
        assert_says(&rig.ok(&format!("note {name} bug-7")), "Noted on ");
        assert_says(&rig.ok(&format!("show {name}")), "bug-7");
        assert_says(&rig.ok(&format!("explain {name}")), "me@example.org: told");
        assert_says(&rig.ok(&format!("mute {name}")), "missing package");
        assert_says(&rig.ok(&format!("unmute {name}")), "Ended 1 mute");
    }
    assert_says(
        &rig.fails("show not/mine", 1),
        "no failure, cause or watched port",
    );
}

#[test]
fn since_finds_a_mark_and_a_block_by_when_they_ended() {
    let rig = cluster();
    let now = Timestamp::now().as_second();
    let build = |started| json!({ "started": started, "status": "done:" });
    let built = ["geo/old", "geo/maps"]
        .map(|port| json!({ "origin": port, "pkgname": format!("{}-1.0", &port[4..]) }));
    let folder = format!("host/beefy1/data/{JAIL}");
    rig.write(
        &format!("{folder}/.data.json"),
        json!({ "builds": { "b1": build(now - 3600), "b2": build(now - 60) } }).to_string(),
    );
    rig.write(
        &format!("{folder}/b2/.data.json"),
        json!({ "ports": { "built": built } }).to_string(),
    );
    rig.send_now();
    assert_eq!(rig.listed("--since 30m"), ["geo/maps", "geo/old"]);
}
