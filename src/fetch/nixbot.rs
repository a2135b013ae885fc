//! nixbot: its pages hide lines, so each is turned into its raw log.

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use url::Url;

use super::{Fetcher, Unavailable, is_number, with_path};

/// A link into one build.
pub struct Build<'a> {
    url: &'a Url,
    /// What comes before `/repos/`.
    base: &'a str,
    /// `/repos/<forge>/<owner>/<name>/builds/<number>`
    path: &'a str,
    /// What follows `/logs/`.
    log: Option<&'a str>,
}

#[derive(Deserialize)]
pub struct Failure {
    pub attr: String,
    pub status: Option<String>,
    pub error: Option<String>,
    pub log_tail: Option<String>,
}

#[derive(Deserialize)]
pub struct Summary {
    pub status: Option<String>,
    /// Why the build as a whole failed, if its evaluation did.
    pub error: Option<String>,
    #[serde(default)]
    pub failures: Vec<Failure>,
}

impl<'a> Build<'a> {
    pub fn of(url: &'a Url) -> Option<Build<'a>> {
        let start = url.path().find("/repos/")?;
        let (base, rest) = url.path().trim_end_matches('/').split_at_checked(start)?;
        let (path, log) = rest
            .split_once("/logs/")
            .map_or((rest, None), |(path, log)| (path, Some(log)));
        is_number(path.rsplit_once("/builds/")?.1).then_some(Build {
            url,
            base,
            path,
            log,
        })
    }

    /// `<forge>/<owner>/<name>/builds/<number>`
    pub fn name(&self) -> &str {
        self.path.trim_start_matches("/repos/")
    }

    /// `<forge>/<owner>/<name>`
    pub fn project(&self) -> &str {
        self.name()
            .rsplit_once("/builds/")
            .map_or(self.name(), |(project, _)| project)
    }

    /// The attribute, unless the link is to the whole build.
    pub fn attribute(&self) -> Option<String> {
        let log = self.log?;
        let log = log.strip_prefix("raw/").unwrap_or(log);
        let attribute = log
            .rsplit_once("/drv/")
            .map_or(log.trim_end_matches(".txt"), |(attribute, _)| attribute);
        Some(
            percent_decode_str(attribute)
                .decode_utf8_lossy()
                .into_owned(),
        )
    }

    pub fn page_of(&self, attribute: &str) -> Url {
        with_path(
            self.url,
            &format!("{}{}/logs/{attribute}", self.base, self.path),
        )
    }

    pub fn summary(&self, fetcher: &Fetcher) -> Result<Summary, Unavailable> {
        fetcher.json(&with_path(
            self.url,
            &format!("{}/api{}/failures", self.base, self.path),
        ))
    }

    /// A link to a whole build leads to the log of its first failed attribute.
    pub(super) fn raw_log(&self, fetcher: &Fetcher) -> Result<Url, Unavailable> {
        let raw = match self.log.map(|log| (log, log.rsplit_once("/drv/"))) {
            Some((_, Some((attribute, rest)))) => {
                format!(
                    "{attribute}/drv/{}/raw",
                    rest.split('/').next().unwrap_or(rest)
                )
            }
            Some((log, None)) if log.starts_with("raw/") || log.ends_with(".txt") => log.to_owned(),
            Some((attribute, None)) => format!("raw/{attribute}"),
            None => {
                let first = self.summary(fetcher)?.failures.into_iter().next();
                format!(
                    "raw/{}",
                    first
                        .ok_or_else(|| Unavailable::Lasting(
                            "could not be found: no attribute failed".into()
                        ))?
                        .attr
                )
            }
        };
        Ok(self.page_of(&raw))
    }
}
