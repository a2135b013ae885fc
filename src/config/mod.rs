//! The TOML file in, checked settings out.

mod channel;
mod command;
mod endpoints;
mod error;
mod file;
mod format;
mod jail;
mod log_folder;
mod polled;
mod rule;
mod schedule;
mod secret;
mod source;
#[cfg(test)]
mod tests;
mod value;
mod watch;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail};
use lettre::message::Mailbox;
use url::Url;

use crate::base::address::Address;
use crate::base::hash::{spell_optional, spell_text};
use crate::base::time::{HOUR, Time, days};
use crate::diagnose::UserRule;
use crate::intake::recognise::Senders;
use crate::intake::sender::custom::Format;
use crate::intake::{FarmName, WatchKey};
use crate::mail::trust::Trust;
use crate::poudriere::names::JailNames;
use crate::system::files::read_text;
use error::{At, ConfigError};
use file::Text;

pub use channel::{Channel, HookUrl, Outlet};
pub use command::Command;
pub use endpoints::Roots;
pub use endpoints::{Delivery, LogHost, Mirror, Server, Tls, Transport};
pub use log_folder::LogFolder;
pub use polled::{HydraJobs, Maintained, PolledFarm, Software};
pub use schedule::Schedule;
pub use secret::Login;
pub use source::{Source, SourceKind};
pub use watch::Watch;

/// The largest real logs are some hundred megabytes.
const DEFAULT_LOG_LIMIT_MB: u32 = 512;
pub const CLUSTER_URL: &str = "https://pkg-status.freebsd.org/";

#[derive(Clone, Debug)]
pub struct Config {
    /// The file that this was read from. The built-in settings have none.
    pub path: Option<PathBuf>,
    pub state_dir: PathBuf,
    pub spool_dir: PathBuf,
    pub operator: Option<Address>,
    pub reply_address: Option<Address>,
    pub report_dir: Option<PathBuf>,
    pub report_url: Option<Url>,
    pub ports_tree: Option<PathBuf>,
    pub metrics_file: Option<PathBuf>,
    pub retention: Duration,
    pub keep_logs: Duration,
    pub alert_after: Duration,
    pub log_limit: u64,
    pub sources: Vec<Source>,
    pub log_hosts: Vec<LogHost>,
    pub delivery: Option<Delivery>,
    pub channels: Vec<Channel>,
    pub watches: Vec<Watch>,
    pub rules: Vec<UserRule>,
    pub senders: Senders,
    own_jails: Vec<jail::OwnJail>,
}

impl Config {
    pub fn load(path: &Path) -> anyhow::Result<Config> {
        let name = path.display();
        let text = read_text(path).with_context(|| format!("cannot read the config {name}"))?;
        let path = std::path::absolute(path)?;
        let config = Config::parse(&text, path.parent().unwrap_or(Path::new("/")));
        Ok(Config {
            path: Some(path),
            ..config.with_context(|| name.to_string())?
        })
    }

    /// Reads the daemon's config file again. It must still suit the daemon and its state.
    pub fn reload(&self) -> anyhow::Result<Config> {
        let config = Config::load(self.path.as_ref().context("it has no file")?)?;
        config.check_sending()?;
        anyhow::ensure!(
            config.state_dir == self.state_dir,
            "changing `state_dir` takes a restart"
        );
        Ok(config)
    }

    /// Checks a config's text. Relative paths in it start at `folder`.
    pub fn parse(text: &str, folder: &Path) -> anyhow::Result<Config> {
        let checked = toml::from_str(text)
            .map_err(ConfigError::from)
            .and_then(|file| check(file, folder));
        checked.map_err(|error| error.explain(text))
    }

    /// For commands that run without a config: logs come from the FreeBSD cluster only.
    pub fn builtin() -> anyhow::Result<Config> {
        Config::with_log_hosts(&[CLUSTER_URL])
    }

    pub fn with_log_hosts(urls: &[&str]) -> anyhow::Result<Config> {
        Config::parse(
            &urls
                .iter()
                .map(|url| format!("[[log_host]]\nurl = {url:?}\n"))
                .collect::<String>(),
            Path::new("."),
        )
    }

    /// Where the config is looked for when none is named.
    pub fn usual_paths() -> Vec<PathBuf> {
        let own = xdg_folder("XDG_CONFIG_HOME", ".config");
        let folders = own
            .into_iter()
            .chain(["/etc", "/usr/local/etc"].map(PathBuf::from));
        folders
            .map(|folder| folder.join("fallout-digest/config.toml"))
            .collect()
    }

    /// What messages call this config.
    pub fn name(&self) -> String {
        self.path
            .as_ref()
            .map_or("the built-in config".into(), |path| {
                path.display().to_string()
            })
    }

    /// Returns whether any watch matches.
    pub fn watches(&self, key: &WatchKey) -> bool {
        self.watches.iter().any(|watch| watch.matches(key))
    }

    /// Everyone whom some watch tells about a report, each of them once.
    pub fn recipients(&self, key: &WatchKey) -> Vec<Address> {
        let mut recipients: Vec<_> = self
            .watches
            .iter()
            .flat_map(|watch| watch.recipients(key))
            .collect();
        recipients.sort();
        recipients.dedup();
        recipients
    }

    /// Fails unless the config has all that sending digests takes.
    pub fn check_sending(&self) -> anyhow::Result<()> {
        self.check_composing()?;
        if let Some(Transport::Unfinished) =
            self.delivery.as_ref().map(|delivery| &delivery.transport)
        {
            bail!("{}: {}", self.name(), Transport::HOW_TO_FINISH);
        }
        Ok(())
    }

    /// Fails unless the config has all that writing digests takes.
    pub fn check_composing(&self) -> anyhow::Result<()> {
        let name = self.name();
        if self.watches.is_empty() {
            bail!(
                "{name}: nothing is watched; add a [[watch]] with `notify` and `ports` \
                 or `maintainers`"
            );
        }
        let mut named = self
            .watches
            .iter()
            .flat_map(Watch::addresses)
            .chain(&self.operator);
        let sends_mail = self.watches.iter().any(Watch::is_per_maintainer)
            || named.any(|address| address.mail().is_some());
        if sends_mail && self.delivery.is_none() {
            bail!("{name}: add a [delivery] table, such as `kind = \"sendmail\"` with a `from`");
        }
        Ok(())
    }

    /// The folders of the poudriere sources.
    pub fn log_folders(&self) -> impl Iterator<Item = &LogFolder> {
        log_folders(&self.sources)
    }

    /// Returns whether a link leads into the folder of a poudriere source.
    pub fn is_on_disk(&self, link: &str) -> bool {
        self.log_folders()
            .any(|folder| link.starts_with(folder.url.as_str()))
    }

    /// Returns whether a link is read from a folder, whose files may still be on their way.
    pub fn is_mirrored_on_disk(&self, link: &str) -> bool {
        let is_folder = |host: &&LogHost| matches!(host.mirror, Some(Mirror::Folder(_)));
        self.log_hosts
            .iter()
            .filter(is_folder)
            .any(|host| link.starts_with(host.url.as_str()))
    }

    pub fn has_only_mirrors_on_disk(&self) -> bool {
        !self.log_hosts.is_empty()
            && self
                .log_hosts
                .iter()
                .all(|host| matches!(host.mirror, Some(Mirror::Folder(_))))
    }

    /// The user's own jail that stands for a farm's, if the config names one.
    pub fn own_jail(&self, target: &str) -> Option<&JailNames> {
        self.own_jails
            .iter()
            .find(|jail| jail.targets.matches(target))
            .map(|jail| &jail.names)
    }

    pub fn channel(&self, address: &Address) -> Option<&Channel> {
        self.channels
            .iter()
            .find(|channel| channel.address == *address)
    }

    /// The sender of digests, which a config without a delivery has too.
    pub fn from(&self) -> anyhow::Result<Mailbox> {
        Ok(match &self.delivery {
            Some(delivery) => delivery.from.clone(),
            None => endpoints::LOCAL_FROM.parse()?,
        })
    }

    /// Changes when mail that the source refused or ignored might now be a report.
    pub fn reading_key(&self, source: &Source) -> u64 {
        let Trust { senders, proof } = &source.trust;
        let proof = proof
            .as_ref()
            .map(|(proof, id)| format!("({}, {})", *proof as u8, spell_text(&id.written)));
        let senders = senders.as_ref().map(|senders| spell_text(&senders.key()));
        let trust = [senders, proof]
            .map(|part| spell_optional(None, part))
            .join(" ");
        let patterns = self
            .senders
            .formats
            .iter()
            .flat_map(Format::regexes)
            .map(|regex| regex.as_str().as_bytes());
        crate::base::hash::stable_hash(&patterns.chain([trust.as_bytes()]).collect::<Vec<_>>())
    }

    /// How far back a new watch reaches.
    pub fn earliest(&self, now: Time) -> Time {
        let floors = self.sources.iter().map(|source| source.since.floor(now));
        floors.min().unwrap_or(now - source::DEFAULT_SINCE)
    }
}

fn log_folders(sources: &[Source]) -> impl Iterator<Item = &LogFolder> {
    sources.iter().filter_map(|source| match &source.kind {
        SourceKind::Poudriere(folder) => Some(folder),
        _ => None,
    })
}

fn xdg_folder(variable: &str, in_home: &str) -> Option<PathBuf> {
    let set = std::env::var_os(variable)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from);
    set.or_else(|| Some(std::env::home_dir()?.join(in_home)))
}

fn default_state_dir() -> PathBuf {
    let from_systemd =
        std::env::var_os("STATE_DIRECTORY").and_then(|list| std::env::split_paths(&list).next());
    from_systemd.unwrap_or_else(|| {
        xdg_folder("XDG_STATE_HOME", ".local/state")
            .unwrap_or_default()
            .join("fallout-digest")
    })
}

fn check(file: file::File, folder: &Path) -> Result<Config, ConfigError> {
    let path = |text: &Option<Text>| {
        text.as_ref()
            .map(|text| value::path(text, folder))
            .transpose()
    };
    let state_dir = path(&file.state_dir)?.unwrap_or_else(default_state_dir);
    let mut channels: Vec<Channel> = Vec::new();
    for entry in &file.channel {
        let channel = Channel::check(entry, folder)?;
        if channels
            .iter()
            .any(|other| other.address == channel.address)
        {
            return Err(entry.error(format!(
                "two channels are named {}; rename one",
                channel.address
            )));
        }
        channels.push(channel);
    }
    let watches = file
        .watch
        .iter()
        .map(|watch| Watch::check(watch, &channels))
        .collect::<Result<Vec<_>, _>>()?;
    let mut sources: Vec<Source> = Vec::new();
    for entry in &file.source {
        let source = Source::check(entry, folder)?;
        if sources.iter().any(|other| other.name == source.name) {
            return Err(entry.error(format!(
                "the source {} is listed twice; remove one",
                source.name
            )));
        }
        sources.push(source);
    }
    // Of two hosts with one URL the first is used, so a folder goes before its web server.
    let on_disk = log_folders(&sources).map(LogHost::of_folder);
    let listed: Vec<_> = file
        .log_host
        .iter()
        .map(|host| LogHost::check(host, folder))
        .collect::<Result<_, _>>()?;
    let polled = Vec::from_iter(
        sources
            .iter()
            .filter_map(Source::polled_farm)
            .flat_map(|farm| farm.log_hosts(&listed)),
    );
    let log_hosts: Vec<_> = on_disk.chain(polled).chain(listed).collect();
    let farm_name = |host: &LogHost| {
        Some(FarmName {
            url: host.url.clone(),
            farm: host.farm.clone()?,
        })
    };
    let senders = Senders {
        formats: file
            .format
            .iter()
            .map(format::check)
            .collect::<Result<_, _>>()?,
        farm_names: log_hosts.iter().filter_map(farm_name).collect(),
    };
    let operator = match &file.operator {
        Some(name) => Some(channel::recipient(name.get_ref(), name, &channels)?),
        None => watches.iter().flat_map(Watch::addresses).next().cloned(),
    };
    Ok(Config {
        path: None,
        spool_dir: path(&file.spool_dir)?.unwrap_or_else(|| state_dir.join("spool")),
        state_dir,
        operator,
        channels,
        reply_address: value::parsed(&file.reply_address)?,
        report_dir: path(&file.report_dir)?,
        report_url: file.report_url.as_ref().map(value::base_url).transpose()?,
        ports_tree: path(&file.ports_tree)?,
        metrics_file: path(&file.metrics_file)?,
        retention: value::duration(&file.retention)?.unwrap_or(days(365)),
        keep_logs: value::duration(&file.keep_logs)?.unwrap_or(days(30)),
        alert_after: value::duration(&file.alert_after)?.unwrap_or(3 * HOUR),
        log_limit: u64::from(file.log_limit_mb.map_or(DEFAULT_LOG_LIMIT_MB, u32::from)) << 20,
        sources,
        log_hosts,
        delivery: file
            .delivery
            .as_ref()
            .map(|delivery| Delivery::check(delivery, folder))
            .transpose()?,
        watches,
        own_jails: file
            .jail
            .iter()
            .map(jail::OwnJail::check)
            .collect::<Result<_, _>>()?,
        rules: file
            .rule
            .iter()
            .map(rule::check)
            .collect::<Result<_, _>>()?,
        senders,
    })
}
