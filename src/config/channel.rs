//! Channels: the webhooks and commands that a watch can notify in place of a mail address.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow};
use secrecy::{ExposeSecret, SecretString};
use toml::Spanned;
use url::Url;

use super::command::Command;
use super::endpoints::{Roots, refuse};
use super::error::{At, ConfigError};
use super::{file, value};
use crate::base::address::Address;
use crate::digest::Form;
use crate::system::files;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Debug)]
pub struct Channel {
    pub address: Address,
    pub form: Form,
    pub outlet: Outlet,
    pub timeout: Duration,
}

#[derive(Clone, Debug)]
pub enum Outlet {
    Webhook { url: HookUrl, roots: Roots },
    Command(Command),
}

/// Whoever has a webhook's URL can post to it, so it is kept out of every message.
#[derive(Clone, Debug)]
pub enum HookUrl {
    Written(SecretString),
    /// The file is read anew for each digest.
    InFile(PathBuf),
}

impl HookUrl {
    pub fn get(&self) -> anyhow::Result<Url> {
        match self {
            HookUrl::Written(text) => {
                parse_hook(text.expose_secret()).map_err(|error| anyhow!(error))
            }
            HookUrl::InFile(path) => files::read_text(path)
                .and_then(|text| {
                    parse_hook(text.trim().lines().next().unwrap_or_default())
                        .map_err(|error| anyhow!(error))
                })
                .with_context(|| format!("cannot use the url_file {}", path.display())),
        }
    }
}

fn parse_hook(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text)
        .map_err(|_| "write the webhook's URL like \"https://chat.example.org/hooks/…\"")?;
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let is_loopback = host == "localhost"
        || host
            .parse()
            .is_ok_and(|address: IpAddr| address.is_loopback());
    match url.scheme() {
        "https" => Ok(url),
        "http" if is_loopback => Ok(url),
        _ => Err("a webhook's URL is a secret, so it must be https, or http towards loopback"),
    }
}

impl Channel {
    pub(super) fn check(
        table: &Spanned<file::ChannelTable>,
        folder: &Path,
    ) -> Result<Channel, ConfigError> {
        let keys = table.get_ref();
        let address = Address::channel(keys.name.get_ref())
            .ok()
            .filter(|address| address.key() != "maintainer");
        let address = address.ok_or_else(|| keys.name.error("name a channel with letters, digits and `-`, like \"ports-room\"; \"maintainer\" is taken"))?;
        let outlet = if value::choice(&keys.kind, &[("webhook", true), ("command", false)])? {
            if let Some(command) = &keys.command {
                return Err(command.error(
                    "`command` goes with kind = \"command\"; change the kind, or remove it",
                ));
            }
            Outlet::Webhook {
                url: hook_url(table, folder)?,
                roots: Roots::check(&keys.ca_file, folder)?,
            }
        } else {
            refuse(&keys.url, "url", "webhook")?;
            refuse(&keys.url_file, "url_file", "webhook")?;
            refuse(&keys.ca_file, "ca_file", "webhook")?;
            let command = keys
                .command
                .as_ref()
                .ok_or_else(|| table.error("add what to run, like `command = \"./announce\"`"))?;
            Outlet::Command(Command::new(command, folder))
        };
        let form = |format| value::choice(format, &[("json", Form::Json), ("slack", Form::Slack)]);
        Ok(Channel {
            address,
            form: keys.format.as_ref().map_or(Ok(Form::Json), form)?,
            outlet,
            timeout: value::interval(&keys.timeout)?.unwrap_or(DEFAULT_TIMEOUT),
        })
    }
}

fn hook_url(table: &Spanned<file::ChannelTable>, folder: &Path) -> Result<HookUrl, ConfigError> {
    match (&table.get_ref().url, &table.get_ref().url_file) {
        (Some(url), None) => {
            parse_hook(url.get_ref()).map_err(|error| url.error(error))?;
            Ok(HookUrl::Written(url.get_ref().as_str().into()))
        }
        (None, Some(path)) => value::path(path, folder).map(HookUrl::InFile),
        _ => Err(table.error("a webhook needs exactly one of `url` and `url_file`")),
    }
}

/// The mail address, or the one of `channels`, that `name` stands for. It is written at `place`.
pub(super) fn recipient(
    name: &str,
    place: &impl At,
    channels: &[Channel],
) -> Result<Address, ConfigError> {
    let address = Address::of_recipient(name).map_err(|error| place.error(error))?;
    if address.mail().is_none() && channels.iter().all(|channel| channel.address != address) {
        return Err(place.error(format!("{name:?} is not one mail address, and no [[channel]] has that name; write it like \"me@example.org\", or add the channel")));
    }
    Ok(address)
}
