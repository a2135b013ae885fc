//! Advice that reads the ports tree, and that a user's rule gives.

use crate::rig::mail::Fallout;
use crate::rig::*;

const NO_HEADER: &str = "a.c:1:10: fatal error: 'ash/tree.h' file not found";

/// The advice for www/a, which has this Makefile and fails with this error.
fn advice(makefile: &str, error: &str) -> String {
    let rig = Rig::new();
    rig.configure(&["ports_tree = 'ports'", FROM_MAILDIR, TO_MAILDIR, WATCH_ALL]);
    for (path, text) in [
        ("MOVED", ""),
        ("www/a/Makefile", makefile),
        (
            "www/a/files/patch-io.c",
            "--- src/io.c.orig\n+++ src/io.c\n",
        ),
        (
            "devel/ash/Makefile",
            "PORTNAME=\tash\nPLIST_FILES=\tbin/${PORTNAME}gen \\\n\tbin/twin\n",
        ),
        (
            "devel/ash/pkg-plist",
            "include/ash/tree.h\ninclude/zlib.h\n%%X%%lib/libash.so\nlibdata/pkgconfig/ash-2.pc\n",
        ),
        ("devel/elm/Makefile", "PLIST_FILES=\tbin/twin bin/rival\n"),
        ("devel/oak/Makefile", "PLIST_FILES=\tbin/rival\n"),
        ("www/b/Makefile", "BUILD_DEPENDS=\trival:devel/oak\n"),
        ("devel/p5-Ash-Tree/Makefile", "PORTNAME=\tAsh-Tree\n"),
    ] {
        rig.write(&format!("ports/{path}"), text);
    }
    let failed = Fallout::new("www/a", error);
    let mail = failed.mail_quoting(&format!("{error}\n*** Error code 1"));
    let phase = if error.starts_with("fetch: ") {
        "fetch"
    } else {
        "build"
    };
    rig.receive(mail.replace("a-1.0 in build", &format!("a-1.0 in {phase}")));
    rig.one_digest();
    rig.json("show www/a")[0]["advice"]
        .as_str()
        .unwrap_or_default()
        .to_owned()
}

#[test]
fn a_missing_thing_leads_to_its_line() {
    for (error, line) in [
        (NO_HEADER, "LIB_DEPENDS+= libash.so:devel/ash"),
        (
            "No package 'ash-2' found",
            "LIB_DEPENDS+= libash.so:devel/ash",
        ),
        (
            "/bin/sh: ashgen: not found",
            "BUILD_DEPENDS+= ashgen:devel/ash",
        ),
        (
            "/bin/sh: rival: not found",
            "BUILD_DEPENDS+= rival:devel/oak",
        ),
        (
            "Can't locate Ash/Tree.pm in @INC (@INC contains: .)",
            "BUILD_DEPENDS+= p5-Ash-Tree>0:devel/p5-Ash-Tree",
        ),
    ] {
        assert_eq!(advice("PORTNAME=a", error), format!("Add `{line}`."));
    }
}

#[test]
fn no_port_is_named_in_doubt_or_for_the_base_system() {
    assert_eq!(
        advice("PORTNAME=a", "/bin/sh: twin: not found"),
        "Add the port that provides this program to BUILD_DEPENDS."
    );
    assert_eq!(
        advice(
            "PORTNAME=a",
            "a.c:1:10: fatal error: 'zlib.h' file not found"
        ),
        ""
    );
}

#[test]
fn the_failing_port_is_read() {
    let declared = "LIB_DEPENDS=\tlibash.so:devel/ash\n";
    assert_says(&advice(declared, NO_HEADER), "Try `USES+=localbase`");
    assert_eq!(
        advice(&format!("{declared}USES=\tlocalbase\n"), NO_HEADER),
        ""
    );
    let conversion =
        "src/io.c:4:9: error: incompatible pointer to integer conversion [-Wint-conversion]";
    assert_says(
        &advice("CFLAGS+=\t-Wno-error=int-conversion", conversion),
        "The port sets `-Wno-error=int-conversion` already. The port's files/patch-io.c changes",
    );
}

#[test]
fn a_users_rule_gives_advice_and_is_checked_against_its_examples() {
    let rule = "[[rule]]\npattern = 'ashgen gave up'\nadvice = 'Pass -2.'\nbug = 'https://bugs.example.org/7'\n";
    let rig = Rig::simple(rule);
    rig.receive(
        Fallout::new("www/a", "").mail_quoting("ashgen gave up on a.tab\n*** Error code 1"),
    );
    assert_says(&rig.one_digest(), "Pass -2. See https://bugs.example.org/7");
    let wrong = Rig::simple(&format!("{rule}examples = ['ashgen went on']"));
    assert_says(
        &wrong.run("list").err,
        "the pattern does not match this example",
    );
}

#[test]
fn the_line_to_reproduce_has_the_users_own_jail() {
    let rig = Rig::simple("[[jail]]\ntargets = '151amd64-*'\nname = 'mine'\ntree = 'main'");
    rig.receive(Fallout::new("www/a", "oops").on("151amd64-default").mail());
    rig.one_digest();
    assert_eq!(
        rig.json("show www/a")[0]["reproduce"],
        "poudriere testport -j mine -p main -o www/a"
    );
}

#[test]
fn advice_is_fitted_to_how_the_port_is_written() {
    let conversion = |file| format!("{file}:4:9: error: pointer to integer [-Wint-conversion]");
    assert_says(
        &advice(
            "CFLAGS+=\t-Wno-int-conversion",
            &conversion("/wrkdirs/a/work/a-1/src/io.c"),
        ),
        "The port sets `-Wno-int-conversion` already. The port's files/patch-io.c changes",
    );
    assert!(!advice("PORTNAME=a", &conversion("lib/io.c")).contains("patch-io.c"));
    let unstaged =
        "pkg-static: Unable to access file /wrkdirs/a/work/stage/a.py:No such file or directory";
    assert_says(&advice("PORTNAME=a", unstaged), "pkg-plist");
    assert_eq!(advice("USE_PYTHON=\tautoplist", unstaged), "");
    let lto = "error: options `-C embed-bitcode=no` and `-C lto` are incompatible";
    assert_says(&advice("USES=\tcargo", lto), "LTO_UNSAFE=yes");
    assert!(!advice("USES=\tcmake", lto).contains("LTO_UNSAFE"));
    assert_says(
        &advice(
            "WWW=\thttps://a.example.org/",
            "fetch: https://a.example.org/a-1.tgz: Not Found",
        ),
        "Upstream is at https://a.example.org/",
    );
}
