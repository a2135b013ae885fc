//! Finds the failed step on the page of a Hydra build. Hydra's JSON has no steps, so only the page
//! names the dependency through which a job has failed.

use super::link::is_number;

/// A limit at which Hydra stops a build.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Limit {
    Time,
    LogSize,
    OutputSize,
}

/// What a step's row says if the step has failed, as in Hydra's `build-common.tt`.
const FAILED_STATUSES: [(&str, Option<Limit>); 6] = [
    ("Timed out", Some(Limit::Time)),
    ("Log limit exceeded", Some(Limit::LogSize)),
    ("Output limit exceeded", Some(Limit::OutputSize)),
    ("Failed", None),
    ("Cached failure", None),
    ("Non-determinism detected", None),
];

impl Limit {
    /// A log just stops at a limit, so this line is read as its last.
    pub fn last_line(self) -> &'static str {
        match self {
            Limit::Time => "\nHydra stopped the build: Timed out\n",
            Limit::LogSize => "\nHydra stopped the build: Log limit exceeded\n",
            Limit::OutputSize => "\nHydra stopped the build: Output size limit exceeded\n",
        }
    }
}

#[derive(Debug, PartialEq)]
pub(super) struct FailedStep {
    /// The path of its log, after `/build/`.
    pub log: String,
    pub derivation: Option<String>,
    pub limit: Option<Limit>,
}

impl FailedStep {
    /// The first step whose table row shows a failure, or else the first that the page links.
    pub fn on(page: &str) -> Option<FailedStep> {
        let of_row = |row: &str| {
            let (_, limit) = FAILED_STATUSES
                .into_iter()
                .find(|(status, _)| row.contains(status) && !row.contains("Succeeded"))?;
            Some(FailedStep {
                log: log_linked_in(row)?,
                derivation: derivation_in(row),
                limit,
            })
        };
        page.split("<tr").skip(1).find_map(of_row).or_else(|| {
            Some(FailedStep {
                log: log_linked_in(page)?,
                derivation: None,
                limit: None,
            })
        })
    }
}

fn log_linked_in(html: &str) -> Option<String> {
    html.split("/build/").skip(1).find_map(|link| {
        match Vec::from_iter(link.split(['"', '\'']).next()?.split('/'))[..] {
            [id, "nixlog", step, ..] if is_number(id) && is_number(step) => {
                Some(format!("{id}/nixlog/{step}"))
            }
            [id, "step", step, ..] if is_number(id) && is_number(step) => {
                Some(format!("{id}/step/{step}/log"))
            }
            _ => None,
        }
    })
}

/// The name of the derivation whose outputs a table row lists. That of its main output has no
/// suffix such as `-dev`, and so is the shortest.
fn derivation_in(row: &str) -> Option<String> {
    let names = row.split("/nix/store/").skip(1).filter_map(|path| {
        let (_hash, name) = path
            .split(['<', ',', ' ', '"', '\n'])
            .next()?
            .split_once('-')?;
        Some(name)
    });
    names
        .min_by_key(|name| name.len())
        .map(|name| crate::mail::name(name.trim_end_matches(".drv")))
}

#[test]
fn every_failed_status_names_its_step_and_an_aborted_try_does_not() {
    let row = |step: u8, name: &str, status: &str| {
        format!(
            "<tr><td><a href=\"/build/9/step/{step}\">{step}</a></td><td>Build of <tt>\n\
             /nix/store/abc-{name}-dev\n,<br/>/nix/store/abc-{name}\n</tt></td><td>{status}</td></tr>"
        )
    };
    for (status, limit) in FAILED_STATUSES {
        let page =
            row(3, "ash-1", "Succeeded") + &row(2, "elm-2", "Aborted") + &row(1, "oak-3", status);
        let expected = FailedStep {
            log: "9/step/1/log".into(),
            derivation: Some("oak-3".into()),
            limit,
        };
        assert_eq!(FailedStep::on(&page), Some(expected), "{status}");
    }
}
