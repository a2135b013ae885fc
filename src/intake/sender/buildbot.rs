//! Buildbot's mails, stock and LLVM's, as text or HTML.

use std::sync::LazyLock;

use regex::Regex;

use super::format::{MailFormat, pattern};
use crate::intake::habits::{Addressees, Fixes, Framework, Order, Sender};
use crate::intake::{MailedReport, Outcome, Report, farm_of, link};
use crate::mail::{Mail, name};

pub static FORMAT: MailFormat = MailFormat { is_named, read };

pub static SENDER: Sender = Sender {
    name: "buildbot",
    quotes_whole_log: Some(|_| false),
    repeats: false,
    fixes: Fixes::Reported,
    order: Order::ByNumber,
    addressees: Addressees::Committers,
    framework: Framework::Bots,
};

/// A builder's workers come and go, so they are not its targets.
pub const TARGET: &str = "default";
/// The sentence that names the builder opens the mail.
const OPENING_LIMIT: usize = 2 << 10;

static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?s)(?:has detected an? (?<llvm>[a-z ]+?)|An? (?<stock>[a-z ]+?) has been detected)\s+on\s+builder\s+(?<builder>[^<]+?)\s+(?:<[^>]*>\s+)?while\s+building",
    )
});
static FAILED_STEP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?m)^Step [0-9]+ \((?<llvm>.+?)\) (?:failure|exception):.*\n|^[ -]*[0-9]+: (?<stock>.+?) \( (?:failure|exception) \)",
    )
});

fn is_named(header: &Mail) -> bool {
    let subject = header.subject.to_lowercase();
    subject.contains("buildbot") || header.is_from(|from| from.contains("buildmaster"))
}

/// What the operator is told of a mail that says that a worker has gone.
pub fn missing_worker(mail: &Mail) -> Option<String> {
    let (server, worker) = mail
        .subject
        .strip_prefix("Buildbot ")?
        .strip_suffix(" missing")?
        .rsplit_once("worker ")?;
    let day = mail
        .date
        .map(|date| format!(" on {}", date.date()))
        .unwrap_or_default();
    Some(name(&format!(
        "The Buildbot {server}lost its worker {worker}{day}. Nothing is built on it until it is back."
    )))
}

fn read(mail: &Mail) -> Option<Result<MailedReport, String>> {
    let opening = &mail.text[..mail.text.floor_char_boundary(OPENING_LIMIT)];
    let Some(found) = opening
        .contains("detected")
        .then(|| OPENING.captures(opening))
        .flatten()
    else {
        let is_failure =
            mail.subject.contains("☠ Buildbot") || mail.subject.contains("buildbot failure in ");
        return is_failure.then(|| Err("its body does not name the builder".into()));
    };
    let status = found
        .name("llvm")
        .or(found.name("stock"))
        .map_or("", |status| status.as_str());
    let outcome = match status {
        "new failure" | "failed build" | "build exception" => Outcome::Failed,
        // The second is a build with warnings, which passed.
        "restored build" | "problem in the build" | "passing build" => Outcome::Built,
        _ => return None,
    };
    let mut mailed = report(mail, name(&found["builder"]), outcome);
    if let Ok(mailed) = &mut mailed {
        mailed.report.follows_success = status == "new failure";
    }
    Some(mailed)
}

fn report(mail: &Mail, builder: String, outcome: Outcome) -> Result<MailedReport, String> {
    let mut links = mail.text.split_whitespace().filter_map(link);
    let url = links.find(|url| {
        url.split_once('#')
            .is_some_and(|(_, fragment)| fragment.contains("/builds/"))
    });
    let url = url.ok_or("its body has no link to the build")?;
    let step = FAILED_STEP
        .captures(&mail.text)
        .filter(|_| outcome.is_failure());
    // Only LLVM's mail quotes the log: from the failed step to the next one or the signature.
    let start = step
        .as_ref()
        .filter(|step| step.name("llvm").is_some())
        .map(|step| step.get_match());
    // The step's own line is the only sign of a timeout.
    let is_timeout = start.is_some_and(|line| line.as_str().contains(" seconds "));
    let from = start.map(|line| if is_timeout { line.start() } else { line.end() });
    let quoted = start.zip(from).map_or("", |(line, from)| {
        let rest = &mail.text[line.end()..];
        let end = FAILED_STEP
            .find(rest)
            .map(|next| next.start())
            .or(rest.rfind("\nSincerely,"));
        &mail.text[from..line.end() + end.unwrap_or(rest.len())]
    });
    // Other mails may quote the end of the log too, after their verdict.
    let summary = || {
        let (before, rest) = mail.text.split_once("\nBUILD FAILED:")?;
        let (line, rest) = rest.split_once('\n')?;
        let quote = rest
            .rsplit_once("\nSincerely,")
            .map_or(rest, |(quote, _)| quote);
        Some((before.len() + "\nBUILD FAILED:\n".len() + line.len(), quote))
    };
    let (from, quoted) = from
        .map(|from| (from, quoted))
        .or_else(|| summary().filter(|_| step.is_none()))
        .unwrap_or_default();
    let revision = mail
        .text
        .lines()
        .find_map(|line| line.strip_prefix("Revision:"));
    let report = Report {
        commit: revision
            .map(name)
            .filter(|commit| commit.len() >= 7 && commit.bytes().all(|b| b.is_ascii_hexdigit())),
        sender: &SENDER,
        farm: farm_of(&url).ok_or("its link to the build has no host")?,
        package: builder.clone(),
        port: builder,
        target: TARGET.into(),
        build: url
            .rsplit("/builds/")
            .next()
            .and_then(|rest| rest.split('/').next())
            .map(name),
        maintainers: mail.to.clone(),
        outcome,
        phase: step
            .and_then(|step| step.name("llvm").or(step.name("stock")))
            .map(|step| name(step.as_str())),

        log_url: Some(url.clone()),
        build_url: Some(url),
        ..Report::default()
    };
    Ok(MailedReport {
        report,
        quote: quoted.to_owned(),
        lines_before_quote: mail.text[..from].matches('\n').count() as u64,
        dependents: Vec::new(),
    })
}
