//! Each sender's mails, and the reports that they give.

use lettre::message::header::ContentTransferEncoding::{self, Base64, QuotedPrintable};

use super::recognise::{Content, Senders, read};
use super::*;
use crate::config::Config;
use crate::mail::trust::Trust;
use crate::mail::{DIGEST_HEADER, MAIL_LIMIT};

const SUBJECT: &str =
    "[package - 151amd64-default][misc/py-demo] Failed for py312-demo-1.0,1 in build";
const URL: &str =
    "https://pkg-status.freebsd.org/beefy1/data/151amd64-default/abc123/logs/py312-demo-1.0,1.log";
const HEAD: &str = "From: pkg-fallout@FreeBSD.org\nDate: Sun, 18 Oct 2026 06:01:27 +0000\n";
const TEXT: &str = "text/plain; charset=utf-8";
const LOG: &str =
    "=>> Building misc/py-demo\na.c:1:1: error: x == \"é\" --build\n--build\n*** Error code 1";

fn body() -> String {
    format!("Maintainer:     me@FreeBSD.org\nLog URL:        {URL}\nLog:\n\n{LOG}\n")
}

fn plain() -> String {
    format!("{HEAD}Subject: {SUBJECT}\n\n{}", body())
}

fn contents_with(raw: &str, config: &str) -> Vec<Content> {
    let config = Config::parse(config, ".".as_ref()).unwrap();
    let trust = config
        .sources
        .first()
        .map(|source| source.trust.clone())
        .unwrap_or_default();
    read(&raw.as_bytes().to_vec().into(), &trust, &config.senders).1
}

#[track_caller]
fn mailed_with(raw: &str, config: &str) -> MailedReport {
    match contents_with(raw, config).pop() {
        Some(Content::Report(mailed)) => MailedReport {
            quote: mailed.quote.trim().to_owned(),
            lines_before_quote: 0,
            ..*mailed
        },
        other => panic!("{other:?} from\n{raw}"),
    }
}

#[track_caller]
fn mailed(raw: &str) -> MailedReport {
    mailed_with(raw, "")
}

#[track_caller]
fn report(raw: &str) -> Report {
    mailed(raw).report
}

fn encoded(kind: &str, encoding: ContentTransferEncoding, body: String) -> String {
    let bytes = lettre::message::Body::new_with_encoding(body, encoding)
        .unwrap()
        .into_vec();
    format!(
        "{HEAD}Subject: {SUBJECT}\nContent-Type: {kind}\nContent-Transfer-Encoding: {encoding}\n\n{}",
        String::from_utf8(bytes).unwrap()
    )
}

/// Its boundary also occurs inside the log.
fn multipart(subtype: &str, parts: &[&str]) -> String {
    let parts: String = parts.iter().map(|part| format!("--b\n{part}\n")).collect();
    format!(
        "{HEAD}Subject: {SUBJECT}\nContent-Type: multipart/{subtype}; boundary=b\n\nA preamble.\n{parts}--b--\n"
    )
}

fn attaching(subject: &str, inner: &str, boundary: &str) -> String {
    format!(
        "From: friend@example.org\nSubject: {subject}\nContent-Type: multipart/mixed; boundary={boundary}\n\n--{boundary}\n\nLook.\n--{boundary}\nContent-Type: message/rfc822\n\n{inner}\n--{boundary}--\n"
    )
}

#[test]
fn the_clusters_mail_is_read() {
    let MailedReport { report, quote, .. } = mailed(&plain());
    let names = [
        &report.farm,
        &report.port,
        report.flavor.as_ref().unwrap(),
        &report.target,
        &report.package,
        &quote,
    ];
    assert_eq!(
        names,
        [
            "freebsd",
            "misc/py-demo",
            "py312",
            "151amd64-default",
            "py312-demo-1.0,1",
            LOG
        ]
    );
    let details = [
        report.build,
        report.version,
        report.maintainers.first().cloned(),
        report.phase,
        report.log_url,
    ]
    .map(Option::unwrap);
    assert_eq!(details, ["abc123", "1.0,1", "me@FreeBSD.org", "build", URL]);
    assert_eq!(report.dated.iso(), "2026-10-18T06:01:27Z");
}

#[test]
fn every_way_of_arriving_gives_the_same_report() {
    let html = body()
        .replace('>', "&gt;")
        .replace(URL, &format!("<a href=\"{URL}\">the log</a>"));
    let quoted: String = plain().lines().map(|line| format!("> {line}\n")).collect();
    let forward = format!("From: friend@example.org\nSubject: Fwd: {SUBJECT}\n\nSee this.\n\n");
    for raw in [
        encoded(TEXT, QuotedPrintable, body()),
        encoded(TEXT, Base64, body()),
        encoded(TEXT, QuotedPrintable, body())
            .replace("utf-8", "ISO-8859-1")
            .replace("=C3=A9", "=E9"),
        encoded(TEXT, QuotedPrintable, body()) + "-- \nhttps://list.example/?leave=me\n",
        plain().replace('\n', "\r\n"),
        format!(
            "From pkg-fallout@FreeBSD.org Sun Oct 18 06:01:27 2026\n{}",
            plain()
        ),
        format!("\u{feff}{}", plain()),
        encoded(TEXT, QuotedPrintable, body())
            .replace("\r\n", "\n")
            .replace('\n', "\r"),
        plain().replace("Log URL", "Log\u{a0}URL"),
        plain().replace(
            "] Failed for py312-demo-1.0,1 in",
            "]\n Failed for py312-demo-1.0,\n\t1 in",
        ),
        plain().replace("Subject: ", "SUBJECT: [fallout-list] ")
            + "_______________________________\nThe list; errors to the owner\n",
        format!(
            "{HEAD}Subject: {SUBJECT}\nContent-Type: text/html; charset=utf-8\n\n<html><body><pre>{html}</pre>"
        ),
        format!(
            "{forward}---------- Forwarded message ---------\n{}",
            plain().replace("] Failed", "]\nFailed")
        ),
        format!("{forward}> Begin forwarded message:\n>\n{quoted}"),
        format!(
            "From: friend@example.org\nSubject: [a@example.org: {SUBJECT}]\n\n----- Forwarded -----\n\n{}",
            plain()
        ),
        format!("{forward}{forward}{}", plain()),
        multipart(
            "alternative",
            &[
                "\nSee the HTML.",
                &format!("Content-Type: text/html; charset=utf-8\n\n<pre>{html}"),
            ],
        ),
        attaching("have a look", &plain(), "boundary1"),
        multipart(
            "alternative",
            &[
                "Content-Type: text/html\n\nNot this.",
                &encoded(TEXT, Base64, body()),
            ],
        ),
        multipart(
            "mixed",
            &[
                &format!("\n{}", body()),
                "Content-Disposition: attachment\n\nNot this.",
            ],
        )
        .replace('\n', "\r\n"),
        multipart("mixed", &[&format!("\n{}", body())]).replace("--b--\n", ""),
        multipart(
            "digest",
            &["\nSubject: Lunch\n\nNoon?", &format!("\n{}", plain())],
        ),
        multipart(
            "mixed",
            &["Subject: Lunch\n\nNoon?".into(), plain()]
                .map(|mail| encoded("message/rfc822", Base64, mail))
                .each_ref()
                .map(String::as_str),
        ),
        attaching("have a look", &format!("\u{feff}{}", plain()), "boundary1")
            .replace("message/rfc822", "application/octet-stream; name=saved.eml"),
    ] {
        // A forward rests on the word of whoever forwarded it.
        let (mut found, direct) = (mailed(&raw), mailed(&plain()));
        found.report.reporter = direct.report.reporter.clone();
        assert_eq!(found, direct, "{raw}");
    }
}

#[test]
fn each_report_in_one_text_keeps_its_own_log() {
    let mails = ["one", "two", "three"].map(|name| plain().replace("demo", name));
    let next = format!("\n{}\n\nMessage: 2\n", "-".repeat(30));
    for subject in ["Fwd: some", "pkg-fallout Digest, Vol 1"] {
        let text = format!(
            "Today:\n\n{}{next}From: a@example.org\nSubject: Help\n\n{LOG}",
            mails.join(&next)
        );
        let contents = contents_with(
            &format!("From: list@example.org\nSubject: {subject}\n\n{text}"),
            "",
        );
        assert_eq!(contents.len(), 3);
        for (content, name) in contents.iter().zip(["one", "two", "three"]) {
            let Content::Report(mailed) = content else {
                panic!("{content:?}")
            };
            assert_eq!(
                (
                    &mailed.report.port,
                    mailed.quote.matches("Building").count()
                ),
                (&format!("misc/py-{name}"), 1)
            );
            let line = mailed
                .quote
                .lines()
                .position(|line| line.contains("Building"))
                .unwrap();
            assert!(
                text.lines()
                    .nth(mailed.lines_before_quote as usize + line)
                    .unwrap()
                    .ends_with(name)
            );
        }
    }
}

#[test]
fn a_forward_is_dated_as_its_mail_reader_shows_it() {
    for shown in [
        "Date: Sat, Oct 17, 2026 at 6:01\u{202f}PM",
        "Date: 17 October 2026 at 18:01:27 GMT",
        "Date: Sat, 17 Oct 2026 20:01:00 +0200",
        "Sent: Saturday, October 17, 2026 6:01 PM",
    ] {
        let raw = format!(
            "Date: Sun, 25 Oct 2026 09:00:00 +0000\nSubject: Fwd: x\n\n{shown}\nSubject: {SUBJECT}\n\n{}",
            body()
        );
        assert_eq!(report(&raw).dated.iso(), "2026-10-17T18:01:00Z", "{shown}");
    }
}

#[test]
fn a_logs_own_dashes_are_no_signature() {
    assert!(
        mailed(&plain().replace("a.c:1", "-- \na.c:1"))
            .quote
            .ends_with("Error code 1")
    );
}

#[test]
fn the_stock_hook_and_exp_runs_are_farms_of_their_own() {
    let hook = format!(
        "From: root@builder.example\nSubject: [140-rel-default] Build failed for demo-1.0 during stage\n\n{}",
        body().replace("pkg-status.freebsd.org", "builder.example")
    );
    let hook = report(&hook);
    assert_eq!(
        [hook.farm, hook.port, hook.target, hook.phase.unwrap()],
        [
            "builder.example",
            "misc/py-demo",
            "140-rel-default",
            "stage"
        ]
    );
    assert_eq!(
        report(&plain().replace("[package", "[exp")).farm,
        "freebsd-exp"
    );
    assert_eq!(
        mailed_with(
            &plain(),
            "[[log_host]]\nurl = \"https://pkg-status.freebsd.org\"\nfarm = \"Ours\""
        )
        .report
        .farm,
        "ours"
    );
}

#[test]
fn replies_bounces_digests_and_other_mail_are_ignored() {
    for raw in [
        plain().replace("Subject: ", "Subject: Re: "),
        plain().replace("Subject: ", "Subject: [list] AW: "),
        plain().replace("Subject: ", "Subject: EXTERNAL: Re: "),
        format!("Auto-Submitted: auto-replied\n{}", plain()),
        format!("{DIGEST_HEADER}: 1\n{}", plain()),
        attaching("Undelivered Mail", &plain(), "boundary1").replace("friend@", "MAILER-DAEMON@"),
        attaching("Delivery Status", &plain(), "boundary1").replace("multipart/mixed", "multipart/report"),
        "From: friend@example.org\nSubject: Lunch failed for us in town\n\nLog: none".into(),
        "Subject: Bug 12 closed\n\nIt was:\n\nSubject: Failed: Hydra job a:b:c\n\nhttps://hydra.example/build/3".into(),
        String::new(),
    ] {
        assert!(matches!(contents_with(&raw, "")[..], [Content::Ignored(_)]), "{raw}");
    }
}

#[test]
fn a_report_that_cannot_be_read_says_why() {
    let nested = |depth| {
        (0..depth).fold(plain(), |inner, level| {
            attaching(&format!("Fwd: {SUBJECT}"), &inner, &format!("b{level}x"))
        })
    };
    let deep = |kind: &str| format!("Content-Type: {kind}\n\n").repeat(50_000);
    for (raw, reason) in [
        (
            format!("{HEAD}Subject: {SUBJECT}\n\nnothing"),
            "neither a `Log URL:` nor a log",
        ),
        (
            format!("{HEAD}Subject: [package - cut\n\n{}", body()),
            "names the package",
        ),
        (nested(12), "nested more than 8"),
        (
            format!("{HEAD}Subject: {SUBJECT}\n{}", deep("message/rfc822")),
            "nested more than 8",
        ),
        (
            format!(
                "{HEAD}Subject: {SUBJECT}\n{}",
                deep("Message (a comment)/ RFC822")
            ),
            "nested more than 8",
        ),
        (
            encoded("message/rfc822", Base64, deep("message/rfc822")),
            "nested more than 8",
        ),
        (
            encoded("message/rfc822", QuotedPrintable, deep("message/global")),
            "nested more than 8",
        ),
        (
            encoded(
                "application/octet-stream; name=a.eml",
                Base64,
                deep("message/rfc822"),
            ),
            "nested more than 8",
        ),
        (
            multipart("mixed", &[&*"a:\n".repeat(80_000); 10]),
            "all together than 2 MB",
        ),
        (multipart("mixed", &[""; 3000]), "more than 2000 MIME parts"),
        (
            format!(
                "{HEAD}Subject: {SUBJECT}\n{}",
                String::from_iter(
                    (0..20)
                        .map(|n| format!("Content-Type: multipart/mixed; boundary={n}\n\n--{n}\n"))
                )
            ),
            "more than 16 deep",
        ),
        (
            format!("{HEAD}Subject: {SUBJECT}\n{}", "a:\n".repeat(100_000)),
            "header is larger",
        ),
        (plain() + &"x".repeat(MAIL_LIMIT), "larger than 25 MB"),
    ] {
        let contents = contents_with(&raw, "");
        assert!(
            matches!(&contents[..], [Content::Unreadable(found)] if found.contains(reason)),
            "{reason}: {contents:?}"
        );
    }
}

#[test]
fn a_source_believes_only_its_own_servers_topmost_result() {
    let config = "[[source]]\nkind = \"maildir\"\npath = \"m\"\nsenders = \"pkg-fallout@freebsd.org\"\nrequire = \"dkim\"\nauthserv_id = \"mx.example.org\"";
    let accepts = |results: &[&str], mail: String| {
        let headers: String = results
            .iter()
            .map(|result| format!("Authentication-Results: {result}\n"))
            .collect();
        matches!(
            contents_with(&(headers + &mail), config)[..],
            [Content::Report(_)]
        )
    };
    let pass = "MX.example.org 1;\n spf=none; dkim=pass (2048-bit) header.d=FreeBSD.org";
    assert!(accepts(&[pass, "mx.example.org; dkim=fail"], plain()));
    assert!(!accepts(
        &[pass],
        plain().replace("From: pkg-fallout", "From: other")
    ));
    for results in [
        &[][..],
        &["mx.example.org; dkim=fail", pass],
        &["evil.example; dkim=pass header.d=freebsd.org"],
        &["mx.example.org; dkim=pass header.d=evil.example"],
        &["mx.example.org; dkim=fail (x; dkim=pass header.d=freebsd.org )"],
    ] {
        assert!(!accepts(results, plain()), "{results:?}");
    }
}

#[test]
fn hydras_mails_are_read() {
    let mail = |subject: &str| {
        format!(
            "From: hydra@example.org\nTo: me@example.org\nSubject: {subject}\n\nSee\n\n  https://hydra.example/build/77\n"
        )
    };
    let failed = report(&mail(
        "Dependency failed: Hydra job nixpkgs:trunk:hello.x86_64-linux (and 2 others)",
    ));
    assert_eq!(
        [
            failed.farm,
            failed.port,
            failed.named_branch.spelling(),
            failed.target
        ],
        ["hydra.example", "hello", "nixpkgs:trunk", "x86_64-linux"]
    );
    assert_eq!(
        (failed.outcome, failed.sender.repeats),
        (Outcome::DependencyFailed, false)
    );
    let restarted = ["Failed", "Success"].map(|status| {
        report(&mail(&format!(
            "{status}: Hydra job a:b:c on aarch64-darwin"
        )))
    });
    assert_ne!(restarted[0].identity(), restarted[1].identity());
    assert_eq!(
        report(&mail("Failed: Hydra job re:auto:c on x86_64-linux")).port,
        "c"
    );
    assert_eq!(
        report(&mail("Hydra a:b evaluation error")).phase.as_deref(),
        Some("evaluation")
    );
}

#[test]
fn llvms_buildbot_mail_quotes_its_step() {
    let mail = "From: llvm.buildmaster@lab.example\nSubject: =?utf-8?q?=E2=98=A0?= Buildbot (LLVM): clang-arm\n\n\
        The Buildbot has detected a new failure on builder clang-arm while building llvm.\n\nFull details are available at:\n    \
        https://lab.example/buildbot/#/builders/7/builds/12\n\nStep 5 (ninja check 1) failure: stage 1 checked (failure)\na.cpp:1:1: error: boom\n\nSincerely,\nLLVM Buildbot\n";
    let MailedReport { report, quote, .. } = mailed(mail);
    assert_eq!(
        [
            report.port,
            report.build.unwrap(),
            report.phase.unwrap(),
            quote
        ],
        ["clang-arm", "12", "ninja check 1", "a.cpp:1:1: error: boom"]
    );
}

#[test]
fn no_mangled_mail_panics() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut reports = 0;
    let whole = attaching(&format!("Fwd: {SUBJECT}"), &plain(), "boundary1").into_bytes();
    for _ in 0..3000 {
        let mut raw = whole.clone();
        for _ in 0..random.usize(1..6) {
            let (at, from) = (random.usize(..=raw.len()), random.usize(..whole.len()));
            let end = (at + random.usize(..30)).min(raw.len());
            raw.splice(
                at..end,
                whole[from..]
                    .iter()
                    .take(random.usize(..30))
                    .copied()
                    .chain(random.bool().then(|| random.u8(..))),
            );
        }
        let (_, contents) = read(&raw.into(), &Trust::default(), &Senders::default());
        reports += usize::from(matches!(contents[..], [Content::Report(_)]));
    }
    // The damage must be mild enough to reach the senders' code, and real enough to defeat it.
    assert!((300..2700).contains(&reports), "{reports}");
}
