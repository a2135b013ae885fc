//! Farms that send no mail: from `init` to a first digest, and then to FIXED.

use std::io::Write;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::rig::servers::Server;
use crate::rig::*;

const ERROR: &str =
    "a.c:1:1: error: unknown type name 'ledger_t'\nmake: *** [Makefile:2: a.o] Error 1\n";

fn hours_ago(hours: u64) -> Timestamp {
    Timestamp::now() - SignedDuration::from_hours(hours.cast_signed())
}

fn publish_json(rig: &Rig, path: &str, value: Value) {
    rig.publish(path, value.to_string());
}

/// An API has answers at paths that are folders too, so each lies in a file that ends in `.json`.
fn farm(rig: &Rig, more: &str) -> Server {
    rig.nginx(&format!(
        "{more} location / {{ try_files $uri.json $uri =404; }}"
    ))
}

/// Sets the farm up as the guide does, and returns the preview. The config then delivers to the
/// rig.
fn first_digest(rig: &Rig, web: &Server, flags: &str) -> String {
    rig.ok(&format!(
        "init --force --address me@example.org --url {} {flags}",
        web.url()
    ));
    let written = rig.read("config.toml");
    let (source, _) = written.split_once("[delivery]").unwrap();
    rig.configure(&[source, "poll = '1s'", TO_MAILDIR, WATCH_ALL]);
    assert_says(&rig.ok("check"), "2 recent reports, 2 watched");
    rig.ok("preview")
}

fn hydra_build(id: u64, status: u8, name: &str) -> Value {
    json!({ "id": id, "project": "nixpkgs", "jobset": "unstable", "job": "ledger.x86_64-linux", "system": "x86_64-linux",
            "nixname": name, "timestamp": hours_ago(30 - id).as_second(), "buildstatus": status })
}

fn hydra(rig: &Rig) -> Server {
    farm(
        rig,
        "location = /api/latestbuilds { if ($arg_job != ledger.x86_64-linux) { return 200 '[]'; } try_files /latest =404; }",
    )
}

#[test]
fn a_nixpkgs_maintainer_hears_of_a_failure_and_of_its_fix() {
    let rig = Rig::new();
    let web = hydra(&rig);
    let (good, bad) = (
        hydra_build(1, 0, "ledger-1.0"),
        hydra_build(2, 1, "ledger-1.1"),
    );
    publish_json(&rig, "latest", json!([bad, good]));
    rig.publish(
        "build/2/log/raw",
        format!("Running phase: buildPhase\n{ERROR}"),
    );
    let preview = first_digest(&rig, &web, "--preset hydra --name ledger");
    for words in ["ledger 1.1, buildPhase", "ledger_t", "as 1.0"] {
        assert_says(&preview, words);
    }
    rig.one_digest();
    assert_says(
        &rig.ok("show ledger"),
        "nix build -L --system x86_64-linux .#ledger",
    );
    publish_json(
        &rig,
        "latest",
        json!([hydra_build(3, 0, "ledger-1.2"), bad, good]),
    );
    assert_says(&rig.one_digest(), "FIXED ledger 1.2");
}

#[test]
fn a_channel_names_the_jobs_and_a_failed_dependency_is_the_item() {
    let rig = Rig::new();
    let web = hydra(&rig);
    let of = |handle| json!({ "meta": { "maintainers": [{ "github": handle }], "platforms": ["x86_64-linux", { "cpu": {} }] } });
    let channel = json!({ "version": 2, "packages": { "ledger": of("Me"), "other": of("them") } });
    let mut packed = brotli::CompressorWriter::new(Vec::new(), 4096, 5, 22);
    packed.write_all(channel.to_string().as_bytes()).unwrap();
    rig.publish("packages.json.br", packed.into_inner());
    publish_json(&rig, "latest", json!([hydra_build(2, 2, "ledger-1.1")]));
    rig.publish("build/2", r#"<tr><td>/nix/store/abc-zlib-1.3-dev, /nix/store/abc-zlib-1.3</td><td>Failed <a href="/build/7/nixlog/1">"#);
    rig.publish("build/7/nixlog/1/raw", ERROR);
    let url = web.url();
    let source = format!(
        "[[source]]\nkind = 'hydra'\nurl = '{url}'\njobsets = 'nixpkgs/unstable'\nsystems = 'x86_64-linux'\npackages = '{url}/packages.json.br'\nhandles = 'me'\nattributes = 'legder'"
    );
    rig.configure(&[&source, TO_MAILDIR, WATCH_ALL]);
    let digest = rig.one_digest();
    for words in [
        "zlib keeps 1 of your packages from building",
        "ledger_t",
        "does not know the job legder",
    ] {
        assert_says(&digest, words);
    }
    assert!(rig.listed("").is_empty());
    assert!(rig.send_now().is_empty());
}

/// Publishes nixbot's builds of main, newest first. Each has the statuses of its attributes.
fn publish_nixbot(rig: &Rig, builds: &[&[(&str, &str)]]) {
    let mut items = Vec::new();
    for (attributes, number) in builds.iter().rev().zip(1..) {
        let rows = Vec::from_iter(attributes.iter().map(|(name, status)| json!({ "attr": format!("checks.x86_64-linux.{name}"), "status": status })));
        let failures = Vec::from_iter(rows.iter().filter(|row| row["status"] != "succeeded"));
        let status = if failures.is_empty() {
            "succeeded"
        } else {
            "failed"
        };
        let build = json!({ "number": number, "branch": "main", "status": status, "commit_sha": format!("{number}").repeat(40), "finished_at": hours_ago(9 - number) });
        let path = format!("repos/github/o/r/builds/{number}");
        publish_json(
            rig,
            &format!("api/{path}.json"),
            json!({ "build": build, "attributes": rows }),
        );
        publish_json(
            rig,
            &format!("api/{path}/failures"),
            json!({ "status": status, "failures": failures }),
        );
        rig.publish(&format!("{path}/logs/raw/checks.x86_64-linux.a"), ERROR);
        items.insert(0, build);
    }
    publish_json(
        rig,
        "api/repos/github/o/r/builds.json",
        json!({ "items": items }),
    );
    publish_json(
        rig,
        "api/repos.json",
        json!([{ "forge": "github", "owner": "o", "name": "r", "default_branch": "main" }]),
    );
}

#[test]
fn a_nixbot_owner_gets_the_commits_and_hears_of_an_attribute_that_is_gone() {
    let rig = Rig::new();
    let web = farm(&rig, "");
    let (good, bad) = (&[("a", "succeeded")][..], &[("a", "failed")][..]);
    publish_nixbot(&rig, &[bad, good]);
    rig.ok(&format!(
        "init --force --preset nixbot --address me@example.org --url {}",
        web.url()
    ));
    assert_says(
        &rig.ok("preview"),
        "within the commits 111111111111..222222222222",
    );
    rig.configure(&[
        rig.read("config.toml").split_once("[delivery]").unwrap().0,
        TO_MAILDIR,
        WATCH_ALL,
    ]);
    assert_says(&rig.one_digest(), "ledger_t");
    publish_nixbot(&rig, &[&[("b", "succeeded")], bad, good]);
    rig.send_now();
    assert_eq!(
        rig.json("show checks.x86_64-linux.a")[0]["state"],
        "no-longer-built"
    );
}

#[test]
fn a_token_goes_to_its_own_host_and_shows_nowhere() {
    let (elsewhere, rig) = (Rig::new(), Rig::new());
    let other = farm(&elsewhere, "if ($http_authorization) { return 400; }");
    elsewhere.publish("log", ERROR);
    let web = farm(
        &rig,
        &format!(
            "if ($http_authorization != 'Bearer walnut') {{ return 404; }} location ~ /logs/raw/ {{ return 302 {}/log; }}",
            other.url()
        ),
    );
    publish_nixbot(&rig, &[&[("a", "failed")]]);
    rig.write("token", "walnut\r\n");
    let source = format!(
        "[[source]]\nkind = 'nixbot'\nurl = '{}'\ntoken_file = 'token'",
        web.url()
    );
    rig.configure(&[&source, &other.log_host(), TO_MAILDIR, WATCH_ALL]);
    let said = rig.one_digest() + &rig.ok("status") + &rig.ok("show -v checks.x86_64-linux.a");
    assert_says(&said, "ledger_t");
    assert!(!said.contains("walnut"), "{said}");
}

#[test]
fn a_bot_that_has_been_red_for_300_runs_costs_three_logs() {
    let rig = Rig::new();
    let web = farm(&rig, "");
    let publish = |newest: u64, good: &[u64]| {
        let row = |number: u64| {
            let verdict = if good.contains(&number) {
                "pass"
            } else {
                "fail"
            };
            format!(
                "<a href=\"{number}/summary.html\">{number}</a> {verdict} <time datetime=\"{}\"></time>\n",
                hours_ago(303 - number)
            )
        };
        rig.publish(
            "linux/summary.html",
            String::from_iter((1..=newest).rev().map(row)),
        );
    };
    publish(301, &[1]);
    // No other log exists, so a digest that needed one would say that it was gone.
    for number in [1, 2, 301] {
        let log = format!(
            "INFO:{}:root:pulling...\n  0000000..{number:07}  main -> origin/main\nINFO:{0}:root:building\n{ERROR}",
            hours_ago(303 - number)
        );
        rig.publish(&format!("linux/{number}/log.txt"), log);
    }
    rig.configure(&[
        &format!(
            "[[source]]\nkind = 'llvm-gn'\nurl = '{}'\nbots = 'linux'",
            web.url()
        ),
        TO_MAILDIR,
        WATCH_ALL,
    ]);
    assert_says(&rig.ok("check"), "3 recent reports");
    let digest = rig.one_digest();
    assert_says(&digest, "within the commits 0000001..0000002");
    assert!(
        digest.contains("ledger_t") && !digest.contains("gone") && !digest.contains("on default"),
        "{digest}"
    );
    publish(302, &[1, 302]);
    assert_says(&rig.one_digest(), "FIXED linux");
}

/// Publishes the builds of the builder `clang`, oldest first, each with its failed tests.
fn publish_builder(rig: &Rig, builds: &[&[&str]]) {
    let mut listed = Vec::new();
    for (tests, number) in builds.iter().zip(1..) {
        let results = if tests.is_empty() { 0 } else { 2 };
        listed.push(json!({ "number": number, "results": results, "complete_at": hours_ago(9 - number).as_second() }));
        let steps = format!("api/v2/builders/1/builds/{number}/steps");
        publish_json(
            rig,
            &format!("{steps}.json"),
            json!({ "steps": [{ "number": 1, "name": "check", "results": results }] }),
        );
        let logs = Vec::from_iter(
            tests
                .iter()
                .map(|test| json!({ "name": format!("FAIL: LLVM::{test}"), "slug": test })),
        );
        publish_json(
            rig,
            &format!("{steps}/1/logs.json"),
            json!({ "logs": logs }),
        );
        for test in *tests {
            rig.publish(&format!("{steps}/1/logs/{test}/raw"), format!("******************** TEST 'LLVM :: {test}' FAILED ********************\nExit Code: 1\n"));
        }
    }
    publish_json(
        rig,
        "api/v2/builders/1/builds.json",
        json!({ "builds": listed }),
    );
    publish_json(
        rig,
        "api/v2/builders.json",
        json!({ "builders": [{ "builderid": 1, "name": "clang" }] }),
    );
}

#[test]
fn another_failing_test_is_news_and_one_fewer_is_not() {
    let rig = Rig::new();
    let web = farm(&rig, "");
    let builds: [&[&str]; 5] = [&[], &["a.ll"], &["z.ll", "a.ll"], &["z.ll"], &[]];
    publish_builder(&rig, &builds[..2]);
    assert_says(
        &first_digest(&rig, &web, "--preset buildbot --name clang"),
        "1 test fails: LLVM :: a.ll",
    );
    rig.one_digest();
    assert_says(&rig.ok("show clang"), "llvm-lit -v llvm/test/a.ll");
    publish_builder(&rig, &builds[..3]);
    assert_says(
        &rig.one_digest(),
        "2 tests fail: LLVM :: a.ll, LLVM :: z.ll",
    );
    publish_builder(&rig, &builds[..4]);
    assert!(rig.send_now().is_empty());
    publish_builder(&rig, &builds);
    assert_says(&rig.one_digest(), "FIXED clang");
}

#[test]
fn a_mailed_builder_is_asked_for_its_recovery_and_a_lost_worker_is_told() {
    let rig = Rig::new();
    let web = farm(&rig, "");
    publish_builder(&rig, &[&["a.ll"], &[]]);
    rig.configure(&[FROM_MAILDIR, TO_MAILDIR, WATCH_ALL, &web.log_host()]);
    let head = format!(
        "From: buildmaster@example.org\n{}\nSubject:",
        mail::date_header(hours_ago(8))
    );
    rig.receive(format!("{head} Build Failure: clang\n\nA failed build has been detected on builder clang while building llvm.\n{}/#/builders/1/builds/1\n", web.url()));
    rig.receive(format!(
        "{head} Buildbot LLVM worker oak missing\n\nIt went away.\n"
    ));
    assert_says(&rig.one_digest(), "lost its worker oak");
    assert_eq!(rig.json("show clang")[0]["state"], "fixed");
}

#[test]
fn a_blocked_build_that_is_restarted_and_fails_itself_is_told_behind_a_job_that_errs() {
    let rig = Rig::new();
    let web = farm(
        &rig,
        "location = /api/latestbuilds { if ($arg_job ~ ^early) { return 500; } try_files /latest =404; }",
    );
    publish_json(&rig, "latest", json!([hydra_build(2, 2, "ledger-1.1")]));
    rig.publish(
        "build/2.json",
        r#"<tr><td>/nix/store/abc-zlib-1.3</td><td>Failed <a href="/build/7/nixlog/1">"#,
    );
    rig.publish("build/7/nixlog/1/raw", ERROR.replace("ledger_t", "zlib_t"));
    rig.publish("build/2/log/raw", ERROR);
    let source = format!(
        "[[source]]\nkind = 'hydra'\nurl = '{}'\njobsets = 'nixpkgs/unstable'\nsystems = 'x86_64-linux'\nattributes = ['early', 'ledger']\npoll = '1s'",
        web.url()
    );
    rig.configure(&[&source, TO_MAILDIR, WATCH_ALL]);
    assert_says(
        &rig.run("run --once").err,
        "the job nixpkgs:unstable:early.x86_64-linux could not be read",
    );
    assert_says(&rig.ok("list --state blocked"), "ledger");
    publish_json(&rig, "latest", json!([hydra_build(2, 1, "ledger-1.1")]));
    rig.run("run --once");
    assert_says(&rig.ok("show ledger"), "ledger_t");
}
