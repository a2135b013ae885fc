//! Finds the credentials that have no name, by their place or their shape: `https://bob:pw@host`,
//! `curl -u bob:pw`, or a token that starts with its issuer's prefix.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

struct Shape {
    /// Each line with a match holds one of these, in lower case.
    signs: &'static [&'static str],
    /// The match holds this too. It spares most lines the pattern, which is slow to compile.
    needs: &'static str,
    /// The first of its groups that takes part in a match is masked.
    pattern: &'static str,
    /// Says whether a match is a credential, given the whole match and that group.
    is_secret: fn(&str, &str) -> bool,
}

const SHAPES: [Shape; 8] = [
    // User-info in a URL. That of ssh is only a name, unless it has a password.
    Shape {
        signs: &["://", r":\/\/"],
        needs: "@",
        pattern: r#"[a-z+]*:(?://|\\/\\/)([^\s/"'\\<>?#]+|[\w.%+-]+:[^\s"'\\<>@]+)@[\w\[]"#,
        is_secret: |all, secret| match secret.split_once(':') {
            Some((_, rest)) => rest
                .split_once('/')
                .is_none_or(|(port, _)| port.parse::<u16>().is_err()),
            None => !all.contains("ssh:") && !all.starts_with("git:"),
        },
    },
    // A proxy's URL may lack its scheme.
    Shape {
        signs: &["proxy"],
        needs: "@",
        pattern: r#"(?i)proxy["']?(?: *[=:] *| +)["']?([\w.%+-]+:[^\s"'/][^\s"']*)@[\w\[]"#,
        is_secret: |_, _| true,
    },
    // An Authorization header with parameters, as in AWS's signatures and in HTTP's digests.
    Shape {
        signs: &["authorization"],
        needs: "=",
        pattern: r#"(?i)authorization["']?: .*\b(?:\w*signature|response)="?([\w%+/=-]{6,})"#,
        is_secret: |_, _| true,
    },
    // curl's user for the server or the proxy. A user without a password is itself a token.
    Shape {
        signs: &["curl"],
        needs: "-",
        pattern: concat!(
            r#"(?:[ '"]-[a-zA-Z]*[uU]|[ '"]--(?:proxy-)?user)(?:=|["']?,? *)"#,
            r#"(?:"[^\s:"]*:([^"]+)"|'[^\s:']*:([^']+)'|[^\s:"'=/-][^\s:"'=/]*:([^\s"'\\]+)"#,
            r#"|["']?([\w-]{10,}):(?:["'\s]|$))"#,
        ),
        is_secret: |_, secret| !secret.starts_with('$') && !secret.starts_with("//"),
    },
    // curl's proxy, and its user on a continued line.
    Shape {
        signs: &[" -x ", "-u "],
        needs: ":",
        pattern: r#" -x ["']?[\w.%+-]+:([^\s"'/][^\s"']*)@[\w\[]|^[ \t]*-u ["']?[\w.@-]+:([^\s"'\\$]+)"#,
        is_secret: |_, _| true,
    },
    // OpenSSL's `-passin pass:x`.
    Shape {
        signs: &[" pass:"],
        needs: "-pass",
        pattern: r#"-pass(?:in|out|word)? pass:([^\s"'$]+)"#,
        is_secret: |_, _| true,
    },
    // Other programs take a password after `-p`.
    Shape {
        signs: &["sshpass", " login ", "mysql"],
        needs: " -p",
        pattern: r#"(?:\bsshpass| login(?: \S+)*?) -p ?["']?([^\s"']+)|\bmysql(?:dump|admin)?(?: \S+)*? -p["']?([^\s"']+)"#,
        is_secret: |_, secret| !secret.starts_with('$') && !["ipe", "thread"].contains(&secret),
    },
    // The tokens of GitHub, GitLab, Slack, AWS, Google, npm, PyPI, Hugging Face, Stripe, OpenAI and
    // Anthropic, and JSON web tokens.
    Shape {
        signs: &[
            "ghp_",
            "gho_",
            "ghs_",
            "ghu_",
            "ghr_",
            "github_pat_",
            "glpat-",
            "glcbt-",
            "gldt-",
            "xox",
            "akia",
            "asia",
            "aiza",
            "npm_",
            "pypi-ag",
            "hf_",
            "k_live_",
            "sk-",
            "eyj",
            "hooks.slack",
        ],
        needs: "",
        pattern: concat!(
            r"\b(?:hooks\.slack\.com/services/([\w/]+)|(gh[posur]_[A-Za-z0-9]{20,}",
            r"|github_pat_\w{20,}|gl(?:pat|cbt|dt)-[\w.-]{16,}|xox[abeprs]-[\w-]{10,}",
            r"|A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{35}|(?:npm|hf)_[A-Za-z0-9]{30,}|pypi-Ag[\w-]{30,}",
            r"|[sr]k_live_\w{16,}|sk-(?:ant-|proj-)[\w-]{20,}|sk-[A-Za-z0-9]{32,}",
            r"|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}))",
        ),
        is_secret: |_, _| true,
    },
];

static PATTERNS: [OnceLock<Regex>; SHAPES.len()] = [const { OnceLock::new() }; SHAPES.len()];

/// The texts, in lower case, of which a line with such a credential has one.
pub fn signs() -> impl Iterator<Item = &'static str> {
    SHAPES.iter().flat_map(|shape| shape.signs).copied()
}

/// Returns where such credentials lie in a line. `found` has the indexes of those
/// [`signs`] that it holds.
pub fn secrets(
    line: &str,
    found: impl Iterator<Item = usize> + Clone,
) -> impl Iterator<Item = Range<usize>> {
    let mut own = 0..0;
    let possible = SHAPES.iter().zip(&PATTERNS).filter(move |(shape, _)| {
        own = own.end..own.end + shape.signs.len();
        found.clone().any(|sign| own.contains(&sign)) && line.contains(shape.needs)
    });
    possible.flat_map(move |(shape, pattern)| {
        let pattern = pattern.get_or_init(|| {
            let compiled = RegexBuilder::new(shape.pattern).unicode(false).build();
            compiled.expect("a built-in pattern is valid")
        });
        pattern
            .captures_iter(line.as_bytes())
            .filter_map(move |found| {
                let secret = found.iter().skip(1).flatten().next()?.range();
                let all = line.get(found.get_match().range())?;
                (shape.is_secret)(all, line.get(secret.clone())?).then_some(secret)
            })
    })
}
