//! A report's link, and the raw log that it leads to.

use url::Url;

use crate::diagnose::Known;
use crate::intake::{Outcome, Report};

/// A link from a report, with what the report says about it.
#[derive(Clone, Debug, Default)]
pub struct Link {
    pub url: String,
    pub outcome: Outcome,
    pub known: Known,
    /// Only the start of the log is needed, up to where its dependencies have been installed.
    pub only_inputs: bool,
}

impl Link {
    pub fn of(report: &Report) -> Option<Link> {
        Some(Link {
            url: report.log_url.clone()?,
            outcome: report.outcome,
            known: report.known(),
            only_inputs: report.outcome == Outcome::Built,
        })
    }
}

/// The raw log behind a link, and what an API has said of its build on the way.
pub(super) struct Located {
    pub url: Url,
    /// The failed step.
    pub phase: Option<String>,
    /// Text that is read after the log: further logs of the step, or a verdict that the log lacks.
    pub sequel: Vec<u8>,
    pub version: Option<String>,
    /// The derivation whose log it is, if that is a dependency of what was to be built.
    pub dependency: Option<String>,
    pub failed_tests: Vec<String>,
}

impl From<Url> for Located {
    fn from(url: Url) -> Located {
        Located {
            url,
            phase: None,
            sequel: Vec::new(),
            version: None,
            dependency: None,
            failed_tests: Vec::new(),
        }
    }
}

/// `base` with these segments after its path, and with this query.
pub(super) fn endpoint<'a>(
    base: &Url,
    segments: impl IntoIterator<Item = &'a str>,
    query: &[(&str, &str)],
) -> Url {
    let mut url = with_path(base, base.path());
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    if !query.is_empty() {
        url.query_pairs_mut().extend_pairs(query);
    }
    url
}

/// `url` with another path, and no query or fragment.
pub(super) fn with_path(url: &Url, path: &str) -> Url {
    let mut url = url.clone();
    url.set_path(path);
    url.set_query(None);
    url.set_fragment(None);
    url
}

pub(super) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit())
}
