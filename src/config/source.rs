//! The settings of a `[[source]]`.

use super::endpoints::{Server, maildir_path, refuse};
use std::path::{Path, PathBuf};
use std::time::Duration;

use toml::Spanned;

use super::error::{At, ConfigError};
use super::file::{self};
use super::log_folder::LogFolder;
use super::polled::{self, PolledFarm};
use super::secret::Login;
use super::value;
use crate::base::time::{Time, days, parse_duration};
use crate::mail::trust::{Proof, ServerName, Trust};

pub const DEFAULT_SINCE: Duration = days(14);
/// Gmail locks IMAP after 2,500 MB in a day. This leaves some of that to the user's mail reader.
const GMAIL_DAILY_MB: u32 = 2000;

#[derive(Clone, Debug)]
pub struct Source {
    /// Identifies the source in the state and in messages.
    pub name: String,
    pub kind: SourceKind,
    pub since: Since,
    pub poll: Option<Duration>,
    pub trust: Trust,
}

#[derive(Clone, Debug)]
pub enum SourceKind {
    Poudriere(LogFolder),
    Polled(PolledFarm),
    Maildir(PathBuf),
    Imap {
        server: Server,
        login: Login,
        mailbox: String,
        /// How many bytes of mail may be downloaded in 24 hours, if there is a limit.
        daily_limit: Option<u64>,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Since {
    Ago(Duration),
    Date(Time),
}

impl Since {
    pub fn floor(self, now: Time) -> Time {
        match self {
            Since::Ago(length) => (now - length).max(Time::BEGINNING),
            Since::Date(date) => date,
        }
    }

    fn check(value: &Spanned<toml::Value>) -> Result<Since, ConfigError> {
        let text = match value.get_ref() {
            toml::Value::Datetime(date) => date.to_string(),
            other => other.as_str().unwrap_or_default().trim().to_lowercase(),
        };
        let date = if text == "all" {
            Some(Time::BEGINNING)
        } else {
            Time::parse_date(&text)
        };
        (date
            .map(Since::Date)
            .or(parse_duration(&text).ok().map(Since::Ago)))
        .ok_or_else(|| {
            value.error(
                "for `since`, write a duration like \"14d\", a date like \
                    \"2026-01-31\", or \"all\"",
            )
        })
    }
}

impl Source {
    pub fn polled_farm(&self) -> Option<&PolledFarm> {
        match &self.kind {
            SourceKind::Polled(farm) => Some(farm),
            _ => None,
        }
    }

    pub(super) fn check(
        table: &Spanned<file::Source>,
        folder: &Path,
    ) -> Result<Source, ConfigError> {
        let keys = table.get_ref();
        let kinds = ["maildir", "imap", "poudriere"]
            .into_iter()
            .chain(polled::KINDS);
        let kind = value::choice(&keys.kind, &Vec::from_iter(kinds.map(|kind| (kind, kind))))?;
        polled::refuse_foreign_keys(keys, kind)?;
        if matches!(kind, "maildir" | "imap") {
            refuse(&keys.url, "url", "poudriere")?;
            refuse(&keys.farm, "farm", "poudriere")?;
        }
        if kind != "imap" {
            refuse(keys.server().host, "host", "imap")?;
            refuse(&keys.mailbox, "mailbox", "imap")?;
        }
        let (name, kind) = if kind == "imap" {
            refuse(&keys.path, "path", "maildir")?;
            let server = Server::check(&keys.server(), table, [993, 143, 143], folder)?;
            let login = Login::check(&keys.server(), table, folder)?;
            let login = login.ok_or_else(|| {
                table.error("an IMAP source needs `user` and `password_file`; add them")
            })?;
            let mailbox = keys
                .mailbox
                .as_ref()
                .map_or("INBOX", |name| name.get_ref())
                .to_owned();
            let is_gmail =
                ["imap.gmail.com", "imap.googlemail.com"].contains(&server.host.as_str());
            let daily_limit = keys
                .daily_limit_mb
                .map(u32::from)
                .or(is_gmail.then_some(GMAIL_DAILY_MB));
            let daily_limit = daily_limit.map(|megabytes| u64::from(megabytes) << 20);
            (
                format!(
                    "imap://{}@{}:{}/{mailbox}",
                    login.user, server.host, server.port
                ),
                SourceKind::Imap {
                    server,
                    login,
                    mailbox,
                    daily_limit,
                },
            )
        } else if polled::KINDS.contains(&kind) {
            refuse(&keys.path, "path", "maildir")?;
            refuse(&keys.require, "require", "imap")?;
            if let Some(key) = keys
                .server()
                .ca_file
                .as_ref()
                .or(keys.server().timeout.as_ref())
            {
                return Err(key.error("write this key in a [[log_host]] with the same `url`"));
            }
            let farm = PolledFarm::check(kind, keys, table, folder)?;
            (farm.url.to_string(), SourceKind::Polled(farm))
        } else if kind == "poudriere" {
            refuse(&keys.require, "require", "imap")?;
            let logs = LogFolder::check(keys, table, folder)?;
            (logs.path.display().to_string(), SourceKind::Poudriere(logs))
        } else {
            let path = maildir_path(&keys.path, table, folder)?;
            (path.display().to_string(), SourceKind::Maildir(path))
        };
        let proof = match (&keys.require, &keys.authserv_id) {
            (Some(proof), Some(id)) => Some((
                value::choice(proof, &[("dkim", Proof::Dkim), ("dmarc", Proof::Dmarc)])?,
                ServerName::new(id.get_ref()).map_err(|error| id.error(error))?,
            )),
            (Some(only), None) | (None, Some(only)) => {
                return Err(only.error("`require` and `authserv_id` go together; add the other"));
            }
            (None, None) => None,
        };
        Ok(Source {
            name,
            kind,
            since: keys
                .since
                .as_ref()
                .map_or(Ok(Since::Ago(DEFAULT_SINCE)), Since::check)?,
            poll: value::interval(&keys.poll)?,
            trust: Trust {
                senders: value::globs(&keys.senders)?,
                proof,
            },
        })
    }
}
