//! LLVM's GN bots: static pages, with a list of runs for each bot and a `log.txt` for each run.

use std::io::Read;
use std::sync::LazyLock;

use url::Url;

use super::link::{endpoint, is_number, with_path};
use super::poll::{Poll, Run, Seen};
use super::{Fetcher, Unavailable};
use crate::intake::sender::buildbot::TARGET;
use crate::intake::submission::{Submission, SubmittedBy};
use regex::Regex;

const BOTS: [&str; 4] = ["linux", "mac", "macm1", "win"];

pub fn raw_log(url: &Url) -> Option<Url> {
    let segments: Vec<_> = url.path().trim_end_matches('/').split('/').collect();
    let is_step = |file: &str| {
        file.strip_prefix("step_")
            .and_then(|rest| rest.strip_suffix(".txt"))
            .is_some_and(is_number)
    };
    let run = match &segments[..] {
        [run @ .., file]
            if (*file == "summary.html" || is_step(file))
                && run.last().is_some_and(|number| is_number(number)) =>
        {
            run
        }
        run @ [.., bot, number] if BOTS.contains(bot) && is_number(number) => run,
        _ => return None,
    };
    Some(with_path(url, &format!("{}/log.txt", run.join("/"))))
}

/// A list of 1,000 runs has about 200 kB.
const LIST_LIMIT: u64 = 4 << 20;
/// The pull is a run's first step.
const PULL_WITHIN: u64 = 32 << 10;

static ROW: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"href="(?<number>[0-9]+)/summary\.html".*?</a>\s*(?:<[^>]*>)*(?<verdict>pass|fail)\b.*?<time datetime="(?<time>[^"]+)""#).expect("the pattern is valid")
});
static PULLED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\.\.([0-9a-f]{7,40}) +main +-> origin/main").expect("the pattern is valid")
});

/// What is known of a run from its link, and from the start of its log.
fn submission(
    fetcher: &Fetcher,
    bot: &str,
    number: &str,
    log: Url,
) -> Result<Submission, Unavailable> {
    let start = fetcher.small(&log, PULL_WITHIN).or_else(|why| {
        if why.may_pass() {
            Err(why)
        } else {
            Ok(Vec::new())
        }
    })?;
    Ok(Submission {
        by: SubmittedBy::GnBot,
        port: Some(bot.to_owned()),
        target: Some(TARGET.into()),
        build: Some(number.to_owned()),
        commit: PULLED
            .captures(&String::from_utf8_lossy(&start))
            .map(|found| found[1].to_owned()),
        log_url: Some(log.into()),
        ..Submission::default()
    })
}

/// The submission has no verdict, since only the log gives that.
pub(super) fn describe(fetcher: &Fetcher, url: &Url) -> Option<Submission> {
    let log = raw_log(url).unwrap_or_else(|| url.clone());
    let segments = Vec::from_iter(log.path_segments()?);
    let [.., bot, number, "log.txt"] = segments[..] else {
        return None;
    };
    (is_number(number) && (log != *url || BOTS.contains(&bot)))
        .then(|| submission(fetcher, bot, number, log.clone()).ok())?
}

pub(super) fn poll(
    poll: &Poll,
    bot: &str,
    seen: &mut Seen,
) -> Result<Vec<(Submission, String)>, Unavailable> {
    let list = endpoint(&poll.farm.url, [bot, "summary.html"], &[]);
    let Some(body) = poll.fetcher.if_changed(&list, &mut seen.validators)? else {
        return Ok(Vec::new());
    };
    let mut page = Vec::new();
    body.take(LIST_LIMIT).read_to_end(&mut page)?;
    let run = |row: regex::Captures| {
        Some(Run {
            number: row["number"].parse().ok()?,
            failed: &row["verdict"] == "fail",
            time: row["time"].parse::<jiff::Timestamp>().ok()?.into(),
            status: 0,
        })
    };
    let runs = Vec::from_iter(
        ROW.captures_iter(&String::from_utf8_lossy(&page))
            .filter_map(run),
    );
    if runs.is_empty() {
        return Err(Unavailable::Lasting("shows no run".into()));
    }
    let report = |run: Run| {
        let number = run.number.to_string();
        let known = submission(
            poll.fetcher,
            bot,
            &number,
            endpoint(&poll.farm.url, [bot, &number, "log.txt"], &[]),
        )?;
        Ok((
            Submission {
                failed: run.failed,
                has_verdict: true,
                dated: run.time,
                has_own_date: true,
                ..known
            },
            String::new(),
        ))
    };
    seen.take_deciding(runs, poll.floor)
        .into_iter()
        .map(report)
        .collect()
}
