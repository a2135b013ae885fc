//! Configs that people write, and the errors that they get.

use super::*;

const WATCH: &str = "[[watch]]\nnotify = \"me@example.org\"\nports = [\"*\"]\n";

fn parse(text: &str) -> anyhow::Result<Config> {
    Config::parse(text, Path::new("/etc/demo"))
}

#[test]
fn an_error_gives_its_line_and_what_to_write() {
    let imap = "[[source]]\nkind = \"imap\"\nhost = \"mail.example.org\"\n";
    for (text, line, advice) in [
        (
            format!("{WATCH}shedule = \"daily\""),
            4,
            "did you mean `schedule`?",
        ),
        (
            format!("{WATCH}schedule = \"nightly\""),
            4,
            "\"weekly\" or a cron line",
        ),
        (
            format!("{WATCH}schedule = \"0 0 31 2 *\""),
            4,
            "is not a schedule",
        ),
        (
            format!("{WATCH}timezone = \"Berlin\""),
            4,
            "\"Europe/Berlin\"",
        ),
        (format!("{WATCH}wait = 30"), 4, "in quotes"),
        (format!("{WATCH}wait = \"soon\""), 4, "\"90s\""),
        (format!("{WATCH}exclude = [\"a/[b\"]"), 4, "\"misc/py-*\""),
        (
            format!("{WATCH}exclude = \"a/b, a/c\""),
            4,
            "quote each name",
        ),
        (
            "[watch]\nnotify = \"me@example.org\"".into(),
            1,
            "double brackets",
        ),
        (
            "[[delivery]]\nkind = \"stdout\"".into(),
            1,
            "single brackets",
        ),
        (
            format!("{WATCH}operator = \"op@example.org\""),
            4,
            "above the first [table]",
        ),
        (
            "\n[[watch]]\nnotify = \"me@example.org\"".into(),
            2,
            "add `ports` or `maintainers`",
        ),
        (
            "[[watch]]\nports = \"*\"\nnotify = \"maintainer\"".into(),
            3,
            "add `maintainers",
        ),
        (
            "[[watch]]\nports = \"*\"\nnotify = \"a@x.org, b@x.org\"".into(),
            3,
            "not one mail address",
        ),
        (
            "[[source]]\nkind = \"mbox\"".into(),
            2,
            "\"maildir\" or \"imap\"",
        ),
        (format!("{imap}tls = \"none\""), 4, "only towards loopback"),
        (format!("{imap}port = \"993\""), 4, "without quotes"),
        (format!("{imap}user = \"me\""), 4, "`password_file`"),
        (
            format!("{imap}password = \"hunter2\""),
            4,
            "`password_file`",
        ),
        (format!("{imap}password_file = hunter2"), 4, "quote"),
        (format!("{imap}port = \"hunter2\""), 4, "a number"),
        (
            "[[log_host]]\nurl = \"https://me:hunter2@example.org/\"".into(),
            2,
            "no user, password",
        ),
        (
            "[delivery]\nkind = \"smtp\"\nhost = \"example.org:465\"".into(),
            3,
            "under `port`",
        ),
        ("[[rule]]\npattern = \"(\"".into(), 2, "not a valid regex"),
        (
            "[[format]]\nname = \"x\"\nsubject = \"(?<prot>.*)\"".into(),
            3,
            "one of port",
        ),
    ] {
        let error = parse(&text).unwrap_err().to_string();
        assert!(
            error.starts_with(&format!("line {line}: "))
                && error.contains(advice)
                && !error.contains("hunter2"),
            "{text}\n{error}"
        );
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let text = include_str!("../../config/example.toml");
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    let load = |bytes: &[u8]| {
        std::fs::write(&path, bytes).unwrap();
        let config = Config::load(&path).unwrap();
        format!(
            "{:?} {:?} {}",
            config.sources,
            config.delivery,
            config.watches[0].routing_key()
        )
    };
    let utf16: Vec<_> = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for saved in [
        text.replace('\n', "\r\n").as_bytes(),
        text.replace('\n', "\r").as_bytes(),
        format!("\u{feff}{text}").as_bytes(),
        &utf16,
        text.replace("\"imap\"", "\" IMAP\"").as_bytes(),
    ] {
        assert_eq!(load(saved), load(text.as_bytes()));
    }
}

#[test]
fn the_example_is_valid_with_all_its_options_on() {
    let text: Vec<_> = include_str!("../../config/example.toml")
        .lines()
        .map(|line| {
            line.strip_prefix('#')
                .filter(|rest| !rest.starts_with(' '))
                .unwrap_or(line)
        })
        .collect();
    let config = parse(&text.join("\n")).unwrap();
    assert_eq!(
        (
            config.sources.len(),
            config.watches.len(),
            config.rules.len()
        ),
        (2, 3, 2)
    );
    assert!(
        matches!(&config.sources[1].kind, SourceKind::Maildir(path) if path.is_absolute() && path.ends_with("Maildir/.fallout"))
    );
}

#[test]
fn a_watch_matches_by_port_or_maintainer_without_regard_to_case() {
    let text = "[[watch]]\nnotify = \"me@example.org\"\nports = [\"Misc/py-*\"]\nmaintainers = \"Self, My <ME@freebsd.org>\"\nexclude = \"misc/py-old*\"\ntargets = \"*amd64*\"\nfarms = \"freebsd\"";
    let watch = parse(text).unwrap().watches.remove(0);
    let matches = |farm, port, target, maintainer: Option<&str>| {
        let maintainer = maintainer.map(String::from);
        watch.matches(&WatchKey {
            farm,
            port,
            target,
            maintainers: maintainer.as_slice(),
        })
    };
    assert!(matches("freebsd", "misc/PY-new", "151amd64-default", None));
    assert!(matches(
        "freebsd",
        "www/other",
        "151amd64-default",
        Some("me@FreeBSD.org")
    ));
    assert!(!matches("freebsd", "www/other", "151amd64-default", None));
    assert!(!matches(
        "freebsd",
        "misc/py-older",
        "151amd64-default",
        Some("me@FreeBSD.org")
    ));
    assert!(!matches("freebsd", "misc/py-new", "144i386-default", None));
    assert!(!matches(
        "freebsd-exp",
        "misc/py-new",
        "151amd64-default",
        None
    ));
}

#[test]
fn maintainers_are_mailed_only_inside_the_list() {
    let watch =
        parse("[[watch]]\nnotify = \"maintainer\"\nports = \"*\"\nmaintainers = \"*@freebsd.org\"")
            .unwrap()
            .watches
            .remove(0);
    let told = |maintainer: &str| {
        watch
            .recipients(&WatchKey {
                farm: "freebsd",
                port: "a/b",
                target: "t",
                maintainers: &[maintainer.into()],
            })
            .len()
    };
    assert_eq!(told("Me@FreeBSD.org"), 1);
    for outside in [
        "ports@FreeBSD.org",
        "me@example.org",
        "x@evil.example,me@freebsd.org",
        "x%evil.example@freebsd.org",
        "\"x@evil.example\"@freebsd.org",
        "-oQ@freebsd.org",
    ] {
        assert_eq!(told(outside), 0, "{outside}");
    }
}

/// serde names every key of a table when it meets an unknown one.
#[test]
fn the_reference_has_every_key() {
    let reference = include_str!("../../docs/config.md");
    for table in [
        "",
        "[[source]]",
        "[[log_host]]",
        "[delivery]",
        "[[watch]]",
        "[[rule]]",
        "[[format]]",
        "[[jail]]",
    ] {
        let error = parse(&format!("{table}\nzzz = 1")).unwrap_err().to_string();
        for key in error.split_once("Known here: ").unwrap().1.split(", ") {
            assert!(
                [format!("| `{key}`"), format!("[{key}]")]
                    .iter()
                    .any(|entry| reference.contains(entry)),
                "docs/config.md lacks {key} of {table}"
            );
        }
    }
}
