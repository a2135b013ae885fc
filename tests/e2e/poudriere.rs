//! A private poudriere's log folder as the source.

use crate::rig::*;

const SOURCE: &str = "[[source]]\nkind = 'poudriere'\npath = 'bulk'\npoll = '1s'\n";
const MESH: &str = "ld: error: undefined symbol: mesh_init";

#[test]
fn the_daemon_tells_of_a_failure_during_its_run_and_of_the_fix() {
    let rig = Rig::new();
    rig.configure(&[SOURCE, TO_MAILDIR, WATCH_ALL]);
    rig.bulk("bulk", "first")
        .builds(&Fallout::new("cad/zork", ""))
        .end();
    let _daemon = rig.daemon();
    let mut second = rig.bulk("bulk", "second");
    let failure = Fallout::new("cad/zork", MESH);
    second.fails(&failure);
    assert_says(
        &rig.wait_for_digest("mesh_init").text,
        &second.log_of(&failure),
    );
    second.end();
    rig.bulk("bulk", "third")
        .builds(&Fallout::new("cad/zork", ""))
        .end();
    assert_says(&rig.wait_for_digest("FIXED").text, "FIXED cad/zork 1.0");
    assert_eq!(rig.digests().len(), 2);
}

#[test]
fn the_folder_gives_blocked_ports_and_the_suspect_and_is_left_as_it_was() {
    let rig = Rig::new();
    rig.configure(&[SOURCE, TO_MAILDIR, WATCH_ALL]);
    rig.bulk("bulk", "first")
        .builds(&Fallout::new("cad/zork", "").with("libmesh-1.8 gmake-4.3"))
        .end();
    let mut second = rig.bulk("bulk", "second");
    let failure = Fallout::new("cad/zork", MESH).with("libmesh-2.0 gmake-4.4");
    second.fails(&failure).skips(&failure, 7).end();
    let files = || {
        finish(
            rig.program("find").args(["bulk", "-printf", "%p %T@\n"]),
            b"",
        )
        .out
    };
    let before = files();
    let digest = rig.one_digest();
    assert_says(&digest, "7 blocked");
    assert_says(&digest, "Suspect: libmesh (1.8 -> 2.0)");
    assert!(!digest.contains("mail"), "{digest}");
    assert!(rig.send_now().is_empty());
    assert_eq!(files(), before);
}

#[test]
fn a_failure_that_also_comes_by_mail_counts_once() {
    for url in ["url = 'https://pkg.example/data/'", ""] {
        let rig = Rig::new();
        rig.configure(&[SOURCE, url, FROM_MAILDIR, TO_MAILDIR, WATCH_ALL]);
        let mut bulk = rig.bulk("bulk", "first");
        let failure = Fallout::new("cad/zork", MESH)
            .linking("https://pkg.example/data/151amd64-default/first/logs/zork-1.0.log");
        bulk.fails(&failure).end();
        rig.one_digest();
        rig.receive(failure.mail());
        assert!(rig.send_now().is_empty(), "{url}");
        assert_eq!(rig.listed(""), ["cad/zork"]);
        assert_eq!(
            rig.json("show zork")[0]["history"]
                .as_array()
                .unwrap()
                .len(),
            1
        );
    }
}

#[test]
fn a_failure_whose_log_is_gone_is_still_told() {
    let rig = Rig::new();
    rig.configure(&[SOURCE, TO_MAILDIR, WATCH_ALL]);
    let mut bulk = rig.bulk("bulk", "first");
    let failure = Fallout::new("cad/zork", MESH);
    bulk.fails(&failure).end();
    std::fs::remove_file(rig.path(&bulk.log_of(&failure))).unwrap();
    assert_says(&rig.one_digest(), "NEW cad/zork");
}

#[test]
fn a_missing_or_wrong_folder_is_named() {
    let rig = Rig::new();
    rig.configure(&[SOURCE, TO_MAILDIR, WATCH_ALL]);
    assert_says(&rig.fails("check", 1), "cannot list poudriere's log folder");
    rig.bulk("bulk/bulk", "first").end();
    assert_says(
        &rig.fails("run --once", 1),
        "set `path` to poudriere's `logs/bulk`",
    );
}

#[test]
fn init_sets_it_up_and_says_how_to_keep_it_running() {
    let rig = Rig::new();
    rig.bulk("bulk", "first")
        .fails(&Fallout::new("cad/zork", MESH))
        .end();
    let said = rig.ok("init --preset poudriere --folder bulk --address me@example.org");
    assert_says(&said, "systemctl");
    assert_says(&rig.read("config.toml"), "man 5 fallout-digest");
    assert_says(&rig.ok("preview"), "1 NEW cad/zork");
}
