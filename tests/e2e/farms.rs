//! Other build farms: from a mail or a submission to a digest, and then to FIXED.

use std::fs;
use std::io::Write;

use serde_json::json;

use crate::rig::servers::Server;
use crate::rig::*;

const NIX_ROW: &str = "x86_64-linux implicit declaration of function 'ledger_open'";
const NIX_ERROR: &str = "implicit declaration of function 'ledger_open'";

fn fixture(path: &str) -> String {
    fs::read_to_string(project("fixtures").join(path)).unwrap()
}

fn nix_log() -> String {
    fixture("mirror/hydra/build/4101/log/raw")
}

fn with_web(locations: &str) -> (Rig, Server) {
    let rig = Rig::new();
    let web = rig.nginx(locations);
    rig.configure(&[FROM_MAILDIR, TO_MAILDIR, WATCH_ALL, &web.log_host()]);
    (rig, web)
}

fn hydra_mail(web: &Server, status: &str, job: &str, build: u32) -> String {
    let date = mail::date_header(mail::next_time());
    format!(
        "From: hydra@example.org\nTo: me@example.org\n{date}\nSubject: {status}: Hydra job tools:main:{job} on x86_64-linux\n\nSee\n\n  {}/build/{build}\n",
        web.url()
    )
}

#[test]
fn hydra_with_its_logs_in_a_cache() {
    let (cache_rig, cache) =
        with_web("location ~ ^/log/(gzip|br|zstd)$ { add_header Content-Encoding $1; }");
    let (rig, web) = with_web(
        &["gzip", "br", "zstd"]
            .iter()
            .zip(1..)
            .map(|(name, n)| {
                format!(
                    "location = /build/{n}/log/raw {{ return 302 {}/log/{name}; }}",
                    cache.url()
                )
            })
            .collect::<String>(),
    );
    let (mut gzip, mut brotli) = (
        flate2::write::GzEncoder::new(Vec::new(), Default::default()),
        brotli::CompressorWriter::new(Vec::new(), 4096, 5, 22),
    );
    gzip.write_all(nix_log().as_bytes())
        .and(brotli.write_all(nix_log().as_bytes()))
        .unwrap();
    cache_rig.publish("log/gzip", gzip.finish().unwrap());
    cache_rig.publish("log/br", brotli.into_inner());
    cache_rig.publish(
        "log/zstd",
        zstd::encode_all(nix_log().as_bytes(), 1).unwrap(),
    );

    rig.receive(hydra_mail(&web, "Failed", "unlisted", 1));
    assert_says(
        &rig.one_digest(),
        "redirects to a place that is not under a listed log host",
    );
    rig.configure(&[
        FROM_MAILDIR,
        TO_MAILDIR,
        WATCH_ALL,
        &web.log_host(),
        &cache.log_host(),
    ]);
    for (job, build) in [("one", 1), ("two", 2), ("three", 3)] {
        rig.receive(hydra_mail(&web, "Failed", job, build));
        assert_says(&rig.one_digest(), &format!("1 NEW {job} {NIX_ROW}"));
    }
    rig.receive(hydra_mail(&web, "Success", "two", 4));
    assert_says(&rig.one_digest(), "FIXED two");
}

#[test]
fn hydras_failed_dependency_and_evaluation_error() {
    let (rig, web) = with_web("location = /build/7 { rewrite ^ /page; }");
    let row = |status: &str, step| {
        format!(
            "<tr><td>{status} (<a href=\"{}/build/7/nixlog/{step}\">log</a>)</td></tr>",
            web.url()
        )
    };
    rig.publish(
        "page",
        format!(
            "<html><table>{}{}</table>",
            row("Succeeded", 1),
            row("Failed", 2)
        ),
    );
    rig.publish("build/7/nixlog/2/raw", nix_log());
    rig.receive(hydra_mail(&web, "Dependency failed", "app", 7));
    let text = rig.one_digest();
    assert_says(&text, "A dependency failed, so it was not built itself.");
    assert_says(&text, NIX_ERROR);
    rig.receive("From: hydra@example.org\nSubject: Hydra tools:main evaluation error\n\nIt resulted in the following error:\n\nerror:\n  … while calling\n\n  error: undefined variable 'lib'\n\nRegards,\n");
    assert_says(
        &rig.one_digest(),
        "1 NEW tools:main evaluation error: undefined variable 'lib'",
    );
}

#[test]
fn nixbot_by_a_pages_link_and_by_a_builds() {
    let (rig, web) = with_web("");
    let (repo, attributes) = (
        "repos/github/me/tools/builds",
        ["checks.x86_64-linux.ledger", "checks.aarch64-linux.docs"],
    );
    rig.publish(
        &format!("{repo}/1/logs/{}/drv/3/raw", attributes[0]),
        nix_log(),
    );
    rig.ok(&format!(
        "submit {}/{repo}/1/logs/{}/drv/3/view",
        web.url(),
        attributes[0]
    ));
    assert_says(
        &rig.one_digest(),
        &format!("1 NEW {} {NIX_ROW}", attributes[0]),
    );

    let failures = attributes.map(|attr| json!({ "attr": attr, "status": "failed", "error": null, "log_tail": "error: only in the tail" }));
    rig.publish(
        &format!("api/{repo}/2/failures"),
        json!({ "status": "failed", "error": null, "failures": failures }).to_string(),
    );
    rig.publish(&format!("{repo}/2/logs/raw/{}", attributes[0]), nix_log());
    rig.ok(&format!("submit {}/{repo}/2", web.url()));
    let text = rig.one_digest();
    assert_says(
        &text,
        "Fails on aarch64-linux. Branch: main of github/me/tools. The log was gone (404)",
    );
    assert_says(&text, "2 reports since");

    rig.publish(
        &format!("api/{repo}/3/failures"),
        json!({ "status": "succeeded", "failures": [] }).to_string(),
    );
    rig.ok(&format!("submit {}/{repo}/3", web.url()));
    assert_says(
        &rig.one_digest(),
        "FIXED checks.aarch64-linux.docs, checks.x86_64-linux.ledger",
    );
}

#[test]
fn nixbots_projects_stay_apart_and_its_builds_count_in_the_order_of_their_numbers() {
    let (rig, web) = with_web("");
    let submit = |project: &str, number: u32, error: Option<&str>| {
        let failures =
            error.map(|error| json!({ "attr": "checks.x86_64-linux.default", "log_tail": error }));
        let status = if error.is_some() {
            "failed"
        } else {
            "succeeded"
        };
        let build = format!("repos/github/me/{project}/builds/{number}");
        let summary = json!({ "status": status, "failures": failures.as_slice() });
        rig.publish(&format!("api/{build}/failures"), summary.to_string());
        rig.ok(&format!("submit {}/{build}", web.url()));
        rig.send_now().len()
    };
    let open = || {
        rig.json("list")
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row["headline"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        [
            submit("one", 7, Some("error: first")),
            submit("two", 1, Some("error: second"))
        ],
        [1, 1]
    );
    assert_eq!(open(), ["error: first", "error: second"]);
    assert_eq!(submit("two", 5, None), 1);
    let late = [
        submit("one", 6, None),
        submit("one", 5, Some("error: old")),
        submit("two", 4, Some("error: second")),
    ];
    assert_eq!((late, open()), ([0; 3], vec![json!("error: first")]));
    assert_eq!(
        [
            submit("three", 9, None),
            submit("three", 8, Some("error: over"))
        ],
        [0, 0]
    );
    assert_eq!(
        (submit("one", 7, None), open()),
        (1, vec![]),
        "a restart of the build passed"
    );
}

#[test]
fn llvms_gn_bot_by_any_link_of_a_run() {
    let (rig, web) = with_web("");
    let failing = fixture("mirror/gn/linux/5120/log.txt");
    rig.publish("linux/1/log.txt", &failing);
    rig.publish(
        "linux/2/log.txt",
        "INFO:2026-11-06T10:00:00Z:root:building\nINFO:2026-11-06T10:09:00Z:root:done\n",
    );
    for page in ["1/summary.html", "1/step_3.txt", "1/log.txt", "1/"] {
        rig.ok(&format!(
            "submit {}/linux/{page} --port llvm --target linux",
            web.url()
        ));
    }
    let text = rig.one_digest();
    assert_says(&text, "1 NEW llvm linux KeyError: 'LLVM_ENABLE_TELEMETRY'");
    assert_says(&text, "1 report comes down to 1 problem.");
    rig.ok(&format!(
        "submit {}/linux/2/summary.html --port llvm --target linux",
        web.url()
    ));
    assert_says(&rig.one_digest(), "FIXED llvm");
}

/// The fixtures are what a real Buildbot sent and answered; fixtures/make/buildbot.py records them.
#[test]
fn buildbot_by_its_text_and_html_mails() {
    for kind in ["plain", "html"] {
        let rig = Rig::new();
        let web = rig.nginx("location /api/ { try_files $uri.answer =404; }");
        rig.configure(&[
            FROM_MAILDIR,
            "since = 'all'",
            TO_MAILDIR,
            WATCH_ALL,
            &web.mirroring("http://buildbot.example/"),
        ]);
        for (path, answer) in
            serde_json::from_str::<serde_json::Map<_, _>>(&fixture("buildbot/answers.json"))
                .unwrap()
        {
            rig.publish(&format!("{path}.answer"), answer.as_str().unwrap());
        }
        rig.receive(fixture(&format!("buildbot/failed-{kind}.eml")));
        assert_says(&rig.one_digest(), "1 NEW gauge unknown type name");
        rig.receive(fixture(&format!("buildbot/restored-{kind}.eml")));
        assert_says(&rig.one_digest(), "FIXED gauge");
    }
}

#[test]
fn debians_buildds_by_a_format_in_the_config() {
    let rig = Rig::new();
    let web = rig.nginx(
        "location = /fetch.php { if ($arg_raw) { rewrite ^ /raw.log last; } return 200 '<html>'; }",
    );
    let format = fs::read_to_string(project("config/debian-buildd.toml")).unwrap();
    rig.configure(&[
        FROM_MAILDIR,
        TO_MAILDIR,
        WATCH_ALL,
        &format,
        &format!("mirror = '{}'", web.url()),
    ]);
    rig.publish("raw.log", "sbuild (Debian sbuild) 0.85\na.c:1:1: error: boom\nmake: *** [all] Error 1\nBuild finished at noon\nFail-Stage: build\nStatus: attempted\n");
    let mail = |state: &str, stamp| {
        let fields = format!(
            " * Source package: tool\n * Version: 1.0-1\n * Architecture: arm64\n * Build log: https://buildd.debian.org/status/fetch.php?pkg=tool&stamp={stamp}&file=log\n"
        );
        format!(
            "From: buildd@example.org\nTo: Me <me@example.org>\n{}\nSubject: {state} arm64 build of tool 1.0-1\n\n{fields}",
            mail::date_header(mail::next_time())
        )
    };
    rig.write("good", mail("failed", 1));
    rig.write("odd", mail("failed", 1).replace("Architecture", "Arch"));
    assert_says(&rig.ok("analyze good"), "port = \"tool\"");
    assert_says(
        &rig.ok("analyze odd"),
        "the body did not match `^\\s*\\* Architecture:",
    );
    rig.receive(mail("failed", 1).replace("Subject: ", "Subject: [a-list] "));
    assert_says(&rig.one_digest(), "== 1. tool 1.0-1, build =");
    assert_eq!(rig.json("list")[0]["headline"], "a.c:1:1: error: boom");
    rig.receive(mail("successful", 2));
    assert_says(&rig.one_digest(), "FIXED tool");
}

#[test]
fn a_submitted_log_counts_once_and_goes_by_the_flags_or_else_its_text() {
    let rig = Rig::simple("");
    rig.write("failing", nix_log());
    rig.write("quiet", "Running phase: buildPhase\nall is well\n");
    assert_says(
        &rig.ok("submit quiet --port ledger --target x"),
        "shows no failure",
    );
    assert_says(&rig.fails("submit failing", 64), "--port and --target");
    rig.fails("submit missing", 66);
    (0..2).for_each(|_| drop(rig.ok("submit failing --port ledger --target x")));
    assert!(!rig.path("state/state.sqlite").exists());
    assert_says(&rig.one_digest(), "1 report comes down to 1 problem.");
    assert!(files_in(&rig.path("state/spool")).is_empty());
    let _daemon = rig.daemon();
    rig.ok("submit failing --port ledger --target x --succeeded");
    rig.wait_for_digest("FIXED");
    rig.ok("submit quiet --port docs --target x --failed");
    rig.wait_for_digest("no error found");
    rig.write(
        "patched",
        "From: a@example.org\nSubject: [PATCH] x\n\na.c:1:1: error: after a patch\n",
    );
    rig.ok("submit patched --port third --target x --failed --maintainer Jo<jo@example.org>");
    rig.wait_for_digest("after a patch");
    assert_eq!(rig.listed("--maintainer jo@example.org"), ["third"]);
}

#[test]
fn submit_takes_mail_as_procmail_gives_it() {
    let rig = Rig::simple("");
    let mbox = ["misc/one", "misc/two"]
        .map(|port| {
            format!(
                "From x Sun Oct 18 06:01:27 2026\n{}\n",
                Fallout::new(port, "error: boom").mail()
            )
        })
        .concat();
    for input in [
        &mbox,
        &mbox,
        "From: friend@example.org\nSubject: Lunch\n\nNoon?",
    ] {
        let ran = finish(&mut rig.command("submit"), input.as_bytes());
        assert_eq!((ran.code, ran.out + &ran.err), (Some(0), String::new()));
    }
    assert_is_about_mails(&rig.one_digest(), 2);
    for config in ["spool_dir = 'password/spool'", "not a config"] {
        rig.configure(&[config]);
        assert_eq!(
            finish(&mut rig.command("submit -"), mbox.as_bytes()).code,
            Some(75),
            "the mail server must keep the mail"
        );
    }
}

#[test]
fn one_name_on_two_farms_is_two_ports_and_a_watch_can_choose() {
    let rig = Rig::new();
    rig.configure(&[
        TO_MAILDIR,
        WATCH_ALL,
        "[[watch]]\nnotify = 'north@example.org'\nports = '*'\nfarms = 'north'",
    ]);
    rig.write("failing", nix_log());
    ["north", "south"].iter().for_each(|farm| {
        drop(rig.ok(&format!(
            "submit failing --port ledger --target x --farm {farm}"
        )))
    });
    for digest in rig.send_now() {
        assert_eq!(
            (digest.items(), digest.text.contains("ledger (south)")),
            if digest.to.starts_with("me") {
                (2, true)
            } else {
                (1, false)
            }
        );
    }
    rig.ok("submit failing --port ledger --target x --farm south --succeeded");
    assert_says(&rig.one_digest(), "FIXED ledger");
    assert_eq!(rig.listed("--farm north"), ["ledger"]);
}

#[test]
fn hydras_dependent_job_is_told_and_closed_on_its_own() {
    let (rig, web) = with_web("");
    rig.publish("build/100/log/raw", nix_log());
    let list = format!(
        "\nThe following dependent jobs also failed:\n\n* p:trunk:app.x86_64-linux ({}/build/101)\n",
        web.url()
    );
    rig.receive(hydra_mail(&web, "Failed", "lib.x86_64-linux", 100) + &list);
    let text = rig.one_digest();
    assert_says(&text, "ledger_open");
    assert_says(&text, "BLOCKED app (behind lib)");
    assert_eq!(rig.listed(""), ["lib"]);
    assert_says(&rig.ok("list --state blocked"), "app");
    let success = hydra_mail(&web, "Success", "app.x86_64-linux", 111);
    let jobset = success
        .split("Hydra job ")
        .nth(1)
        .unwrap()
        .split(":app")
        .next()
        .unwrap();
    rig.receive(success.replace(jobset, "p:trunk"));
    assert_says(&rig.one_digest(), "FIXED app (no longer blocked)");
    assert_eq!(rig.json("list --state blocked"), json!([]));
    assert_eq!(rig.listed(""), ["lib"]);
}

#[test]
fn buildbots_new_failure_ends_the_stretch_and_the_blame_before_it() {
    let rig = Rig::new();
    let watch = "[[watch]]\nnotify = 'maintainer'\nmaintainers = '*@example.org'";
    rig.configure(&[FROM_MAILDIR, TO_MAILDIR, watch]);
    let blamed = |to: &str, build: u32| {
        rig.receive(format!(
            "From: buildmaster@example.org\nTo: {to}@example.org\nSubject: Buildbot\n\n\
             The Buildbot has detected a new failure on builder clang while building llvm.\n\
             https://lab.example.org/#/builders/7/builds/{build}\n\n\
             Step 5 (build) failure: build (failure)\nld: error: undefined symbol: mesh_init\n"
        ));
        rig.one_digest()
    };
    assert_says(&blamed("first", 100), "NEW");
    assert_says(&blamed("first", 200), "BACK");
    assert_says(&blamed("second", 300), "NEW");
}

#[test]
fn nixbots_branches_stay_apart_and_each_attribute_has_its_own_outcome() {
    let (rig, web) =
        with_web("location ~ ^/api/.*/builds/[0-9]+$ { try_files $uri/details =404; }");
    let submit =
        |number: u32, origin: serde_json::Value, status: &str, attributes: &[(&str, &str)]| {
            let build = format!("repos/github/o/r/builds/{number}");
            let mut rows: Vec<_> = attributes
                .iter()
                .map(|(attr, status)| json!({ "attr": attr, "status": status }))
                .collect();
            rig.publish(
                &format!("api/{build}/details"),
                json!({ "build": origin, "attributes": rows }).to_string(),
            );
            rows.retain(|row| row["status"] != "succeeded");
            rig.publish(
                &format!("api/{build}/failures"),
                json!({ "status": status, "failures": rows }).to_string(),
            );
            rig.ok(&format!("submit {}/{build}", web.url()));
            rig.send_now();
            rig.listed("")
        };
    let main = || json!({ "branch": "main" });
    assert!(submit(1, main(), "cancelled", &[("a", "cancelled")]).is_empty());
    assert_eq!(
        submit(2, main(), "failed", &[("a", "failed"), ("b", "failed")]),
        ["a", "b"]
    );
    let pull = json!({ "branch": "main", "pr_number": 9 });
    assert_eq!(
        submit(3, pull, "succeeded", &[("a", "succeeded")]),
        ["a", "b"]
    );
    assert_eq!(
        submit(4, json!({ "branch": "old" }), "succeeded", &[]),
        ["a", "b"]
    );
    assert_eq!(
        submit(5, main(), "failed", &[("a", "succeeded"), ("b", "failed")]),
        ["b"]
    );
}

#[test]
fn a_nix_log_names_its_derivation_and_a_flag_the_jobs_page() {
    let rig = Rig::simple("");
    rig.write("nix.log", fixture("nix/nix-build.log"));
    assert_says(
        &rig.fails("submit nix.log --url ftp://ci.example.org", 2),
        "https://",
    );
    rig.ok("submit nix.log --url https://ci.example.org/job/7");
    assert_says(&rig.one_digest(), "https://ci.example.org/job/7");
    assert_eq!(rig.listed(""), ["ledger"]);
}

#[test]
fn a_log_counts_once_with_its_mail_in_either_order_and_follows_the_build_data() {
    let log = "build started at 2026-01-05T08:00:00Z\nport directory: /usr/ports/a/x\npackage name: x-1\n\
        building for: FreeBSD pkg.example.org\n---Begin Environment---\nMASTERNAME=jail\n---End Environment---\n\
        ====<phase: build>====\nld: error: undefined symbol: mesh_init\n!!! build failure encountered !!!\n";
    for is_log_first in [true, false] {
        let (rig, web) = with_web("");
        rig.write("x.log", log);
        let mail = format!(
            "Subject: [package - jail][a/x] Failed for x-1 in build\n\nLog URL: {}//jail/b1/logs/x-1.log\nLog:\n\n{log}",
            web.url()
        );
        rig.write("x.eml", mail);
        let files = if is_log_first {
            ["x.log", "x.eml"]
        } else {
            ["x.eml", "x.log"]
        };
        for (file, digests) in files.into_iter().zip([1, 0]) {
            rig.ok(&format!("submit {file}"));
            assert_eq!(rig.send_now().len(), digests);
        }
        assert_eq!(
            rig.json("show a/x")[0]["history"].as_array().unwrap().len(),
            1
        );

        rig.publish(
            "jail/.data.json",
            r#"{"builds": {"b2": {"started": "1767700000", "status": "crashed:"}}}"#,
        );
        rig.publish(
            "jail/b2/.data.json",
            r#"{"ports": {"built": [{"origin": "a/x", "pkgname": "x-2"}]}}"#,
        );
        assert_says(&rig.one_digest(), "FIXED a/x");
        assert_says(&rig.ok("show a/x"), "x-2 has built since");
    }
}
