//! The TOML file in, checked settings out.

mod address;
mod endpoints;
mod file;
mod format;
mod mistake;
mod schedule;
mod secret;
#[cfg(test)]
mod tests;
mod watch;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail};
use lettre::message::Mailbox;
use url::Url;

pub use address::Address;
pub use endpoints::{Delivery, LogHost, Mirror, Proof, Server, Source, SourceKind, Tls, Transport, Trust};
pub use format::Format;
pub use schedule::Schedule;
pub use secret::Login;
pub use watch::{Globs, Subject, Watch};

use crate::diagnose::{Category, UserRule};
use crate::time::{HOUR, Time, days};
use mistake::{At, Mistake, Text};

/// Room for the 2,000 ports of the busiest maintainer, a hundred times over.
const SIZE_LIMIT: u64 = 8 << 20;
/// The largest real logs are some hundred megabytes.
const DEFAULT_LOG_LIMIT_MB: u32 = 512;
pub const CLUSTER_URL: &str = "https://pkg-status.freebsd.org/";

#[derive(Clone, Debug)]
pub struct Config {
    /// Empty for the built-in settings.
    pub path: PathBuf,
    pub state_dir: PathBuf,
    pub spool_dir: PathBuf,
    pub operator: Option<Address>,
    pub reply_address: Option<Address>,
    pub report_dir: Option<PathBuf>,
    pub report_url: Option<Url>,
    pub retention: Duration,
    pub keep_logs: Duration,
    pub alert_after: Duration,
    pub log_limit: u64,
    pub sources: Vec<Source>,
    pub log_hosts: Vec<LogHost>,
    pub delivery: Option<Delivery>,
    pub watches: Vec<Watch>,
    pub rules: Vec<UserRule>,
    pub formats: Vec<Format>,
}

impl Config {
    pub fn load(path: &Path) -> anyhow::Result<Config> {
        let name = path.display();
        let text = read_text(path).with_context(|| format!("cannot read the config {name}"))?;
        let path = std::path::absolute(path)?;
        let config = Config::parse(&text, path.parent().unwrap_or(Path::new("/")));
        Ok(Config { path, ..config.with_context(|| name.to_string())? })
    }

    /// Relative paths start at `folder`.
    pub fn parse(text: &str, folder: &Path) -> anyhow::Result<Config> {
        let checked = toml::from_str(text).map_err(Mistake::from).and_then(|file| check(file, folder));
        checked.map_err(|mistake| mistake.explain(text))
    }

    /// For commands that run without a config: logs come from the FreeBSD cluster only.
    pub fn builtin() -> anyhow::Result<Config> {
        Config::with_log_hosts(&[CLUSTER_URL])
    }

    pub fn with_log_hosts(urls: &[&str]) -> anyhow::Result<Config> {
        Config::parse(
            &urls.iter().map(|url| format!("[[log_host]]\nurl = {url:?}\n")).collect::<String>(),
            Path::new("."),
        )
    }

    /// Where the config is looked for when none is named.
    pub fn usual_paths() -> Vec<PathBuf> {
        let own = xdg_folder("XDG_CONFIG_HOME", ".config");
        let folders = own.into_iter().chain(["/etc", "/usr/local/etc"].map(PathBuf::from));
        folders.map(|folder| folder.join("fallout-digest/config.toml")).collect()
    }

    /// The delivery, if the config has all that sending digests takes.
    pub fn sending(&self) -> anyhow::Result<&Delivery> {
        let name = self.path.display();
        if self.watches.is_empty() {
            bail!("{name}: nothing is watched; add a [[watch]] with `notify` and `ports` or `maintainers`");
        }
        self.delivery
            .as_ref()
            .with_context(|| format!("{name}: add a [delivery] table, such as `kind = \"stdout\"`"))
    }

    pub fn from(&self) -> anyhow::Result<Mailbox> {
        Ok(match &self.delivery {
            Some(delivery) => delivery.from.clone(),
            None => endpoints::LOCAL_FROM.parse()?,
        })
    }

    /// Changes when mail that the source refused or ignored might now be a report.
    pub fn reading_key(&self, source: &Source) -> u64 {
        let Trust { senders, proof } = &source.trust;
        let trust = format!(
            "{:?} {:?}",
            senders.as_ref().map(Globs::key),
            proof.as_ref().map(|(proof, id)| (*proof as u8, id))
        );
        let patterns = self.formats.iter().flat_map(Format::regexes).map(|regex| regex.as_str().as_bytes());
        crate::text::stable_hash(&patterns.chain([trust.as_bytes()]).collect::<Vec<_>>())
    }

    /// How far back a new watch reaches.
    pub fn earliest(&self, now: Time) -> Time {
        let floors = self.sources.iter().map(|source| source.since.floor(now));
        floors.min().unwrap_or(now - endpoints::DEFAULT_SINCE)
    }
}

/// A small text file, as an editor on any system saves it.
fn read_text(path: &Path) -> anyhow::Result<String> {
    use std::io::Read;
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(SIZE_LIMIT + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > SIZE_LIMIT {
        bail!("it is larger than {} MB", SIZE_LIMIT >> 20);
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n"))
}

fn xdg_folder(variable: &str, in_home: &str) -> Option<PathBuf> {
    let set = std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
    set.or_else(|| Some(std::env::home_dir()?.join(in_home)))
}

fn default_state_dir() -> PathBuf {
    let from_systemd =
        std::env::var_os("STATE_DIRECTORY").and_then(|list| std::env::split_paths(&list).next());
    from_systemd.unwrap_or_else(|| {
        xdg_folder("XDG_STATE_HOME", ".local/state").unwrap_or_default().join("fallout-digest")
    })
}

fn check(file: file::File, folder: &Path) -> Result<Config, Mistake> {
    let path = |text: &Option<Text>| text.as_ref().map(|text| mistake::path(text, folder)).transpose();
    let state_dir = path(&file.state_dir)?.unwrap_or_else(default_state_dir);
    let watches = file.watch.iter().map(Watch::check).collect::<Result<Vec<_>, _>>()?;
    let mut sources: Vec<Source> = Vec::new();
    for entry in &file.source {
        let source = Source::check(entry, folder)?;
        if sources.iter().any(|other| other.name == source.name) {
            return Err(entry.mistake(format!("the source {} is listed twice; remove one", source.name)));
        }
        sources.push(source);
    }
    let first_recipient = || watches.iter().flat_map(Watch::addresses).next().cloned();
    Ok(Config {
        path: PathBuf::new(),
        spool_dir: path(&file.spool_dir)?.unwrap_or_else(|| state_dir.join("spool")),
        state_dir,
        operator: mistake::parsed(&file.operator)?.or_else(first_recipient),
        reply_address: mistake::parsed(&file.reply_address)?,
        report_dir: path(&file.report_dir)?,
        report_url: file.report_url.as_ref().map(endpoints::base_url).transpose()?,
        retention: mistake::duration(&file.retention)?.unwrap_or(days(365)),
        keep_logs: mistake::duration(&file.keep_logs)?.unwrap_or(days(30)),
        alert_after: mistake::duration(&file.alert_after)?.unwrap_or(3 * HOUR),
        log_limit: u64::from(file.log_limit_mb.map_or(DEFAULT_LOG_LIMIT_MB, u32::from)) << 20,
        sources,
        log_hosts: file.log_host.iter().map(|host| LogHost::check(host, folder)).collect::<Result<_, _>>()?,
        delivery: file.delivery.as_ref().map(|delivery| Delivery::check(delivery, folder)).transpose()?,
        watches,
        rules: file.rule.iter().map(check_rule).collect::<Result<_, _>>()?,
        formats: file.format.iter().map(Format::check).collect::<Result<_, _>>()?,
    })
}

fn check_rule(rule: &file::Rule) -> Result<UserRule, Mistake> {
    let regex = regex::bytes::Regex::new(rule.pattern.get_ref())
        .map_err(|error| mistake::bad_regex(&rule.pattern, &error))?;
    let category = match (&rule.category, rule.suppress) {
        (Some(category), true) => {
            return Err(category.mistake("a suppressed line has no category; remove one of the two"));
        }
        (None, true) => None,
        (category, false) => Some(mistake::parsed(category)?.unwrap_or(Category::Other)),
    };
    Ok(UserRule { regex, category })
}
