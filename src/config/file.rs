//! The config as it is written. Values keep their place in the file, for error messages.

use crate::diagnose::schema::RuleTable;
use std::collections::BTreeMap;
use std::num::{NonZeroU16, NonZeroU32};

use serde::Deserialize;
use toml::Spanned;

pub type Text = Spanned<String>;

/// The plain values of [`File`]. TOML puts one that is written further down into a table.
pub const TOP_KEYS: [&str; 12] = [
    "ports_tree",
    "metrics_file",
    "state_dir",
    "spool_dir",
    "operator",
    "reply_address",
    "report_dir",
    "report_url",
    "retention",
    "keep_logs",
    "alert_after",
    "log_limit_mb",
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    pub state_dir: Option<Text>,
    pub spool_dir: Option<Text>,
    pub operator: Option<Text>,
    pub reply_address: Option<Text>,
    pub report_dir: Option<Text>,
    pub report_url: Option<Text>,
    pub ports_tree: Option<Text>,
    pub metrics_file: Option<Text>,
    pub retention: Option<Text>,
    pub keep_logs: Option<Text>,
    pub alert_after: Option<Text>,
    pub log_limit_mb: Option<NonZeroU32>,
    #[serde(default)]
    pub source: Vec<Spanned<Source>>,
    #[serde(default)]
    pub log_host: Vec<LogHostTable>,
    pub delivery: Option<Spanned<Delivery>>,
    #[serde(default)]
    pub channel: Vec<Spanned<ChannelTable>>,
    #[serde(default)]
    pub watch: Vec<Spanned<WatchTable>>,
    #[serde(default)]
    pub rule: Vec<RuleTable>,
    #[serde(default)]
    pub format: Vec<Spanned<FormatTable>>,
    #[serde(default)]
    pub jail: Vec<JailTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JailTable {
    pub targets: OneOrMany,
    pub name: Text,
    pub tree: Option<Text>,
    pub set: Option<Text>,
}

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "write a quoted text, or a list of them in [ ]")]
pub enum Texts {
    One(String),
    Many(Vec<String>),
}

impl Texts {
    pub fn items(&self) -> &[String] {
        match self {
            Texts::One(text) => std::slice::from_ref(text),
            Texts::Many(texts) => texts,
        }
    }
}

pub type OneOrMany = Spanned<Texts>;

/// Declares a table that has the keys of a mail server besides its own. serde's `flatten`
/// would lose both the places and the check for unknown keys.
macro_rules! table_with_server {
    ($name:ident { $($key:ident: $kind:ty,)* }) => {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            pub kind: Text,
            pub path: Option<Text>,
            $(pub $key: $kind,)*
            host: Option<Text>,
            port: Option<NonZeroU16>,
            tls: Option<Text>,
            ca_file: Option<Text>,
            user: Option<Text>,
            password_file: Option<Text>,
            password_command: Option<OneOrMany>,
            password_credential: Option<Text>,
            token_command: Option<OneOrMany>,
            timeout: Option<Text>,
        }

        impl $name {
            pub fn server(&self) -> ServerTable<'_> {
                ServerTable {
                    host: &self.host,
                    port: self.port,
                    tls: &self.tls,
                    ca_file: &self.ca_file,
                    user: &self.user,
                    password_file: &self.password_file,
                    password_command: &self.password_command,
                    password_credential: &self.password_credential,
                    token_command: &self.token_command,
                    timeout: &self.timeout,
                }
            }
        }
    };
}

pub struct ServerTable<'a> {
    pub host: &'a Option<Text>,
    pub port: Option<NonZeroU16>,
    pub tls: &'a Option<Text>,
    pub ca_file: &'a Option<Text>,
    pub user: &'a Option<Text>,
    pub password_file: &'a Option<Text>,
    pub password_command: &'a Option<OneOrMany>,
    pub password_credential: &'a Option<Text>,
    pub token_command: &'a Option<OneOrMany>,
    pub timeout: &'a Option<Text>,
}

table_with_server!(Source {
    url: Option<Text>,
    farm: Option<Text>,
    mailbox: Option<Text>,
    since: Option<Spanned<toml::Value>>,
    poll: Option<Text>,
    senders: Option<OneOrMany>,
    require: Option<Text>,
    authserv_id: Option<Text>,
    daily_limit_mb: Option<NonZeroU32>,
    jobsets: Option<OneOrMany>,
    systems: Option<OneOrMany>,
    attributes: Option<OneOrMany>,
    packages: Option<Text>,
    handles: Option<OneOrMany>,
    projects: Option<OneOrMany>,
    branches: Option<OneOrMany>,
    token_file: Option<Text>,
    bots: Option<OneOrMany>,
    builders: Option<OneOrMany>,
});

table_with_server!(Delivery {
    from: Option<Text>,
    command: Option<Text>,
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LogHostTable {
    pub url: Text,
    pub mirror: Option<Text>,
    pub farm: Option<String>,
    pub build_data: Option<bool>,
    pub ca_file: Option<Text>,
    pub timeout: Option<Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ChannelTable {
    pub name: Text,
    pub kind: Text,
    pub format: Option<Text>,
    pub url: Option<Text>,
    pub url_file: Option<Text>,
    pub ca_file: Option<Text>,
    pub command: Option<OneOrMany>,
    pub timeout: Option<Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WatchTable {
    pub notify: OneOrMany,
    pub ports: Option<OneOrMany>,
    pub maintainers: Option<OneOrMany>,
    pub exclude: Option<OneOrMany>,
    pub targets: Option<OneOrMany>,
    pub farms: Option<OneOrMany>,
    pub schedule: Option<Text>,
    pub timezone: Option<Text>,
    pub wait: Option<Text>,
    pub remind: Option<Text>,
    pub send_on: Option<OneOrMany>,
    pub heartbeat: Option<bool>,
    pub daily_cap: Option<NonZeroU32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FormatTable {
    pub name: String,
    pub subject: Option<Text>,
    #[serde(default)]
    pub headers: BTreeMap<String, Text>,
    pub body: Option<OneOrMany>,
    pub rewrite: Option<Rewrite>,
    #[serde(default)]
    pub repeats: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rewrite {
    pub from: Text,
    pub to: String,
}
