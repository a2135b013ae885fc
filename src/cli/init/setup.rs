//! What `init` has been told, as a config and as a filter for the original mails.

use std::path::{Path, PathBuf};

use crate::base::address::Address;
use crate::config::CLUSTER_URL;

pub const PASSWORD_FILE: &str = "password";
/// FreeBSD's man(1) reads no page from its input, and Linux seldom has mandoc.
pub const READ_CONFIG_MANUAL: &str = if cfg!(target_os = "freebsd") {
    "fallout-digest generate config-man | mandoc -a"
} else {
    "fallout-digest generate config-man | man -l -"
};
const SENDER: &str = "pkg-fallout@FreeBSD.org";
const CHANNEL: &str = "https://channels.nixos.org/nixos-unstable/packages.json.br";
const SENDMAIL: &str = "/usr/sbin/sendmail";

pub struct Setup {
    pub inbox: Inbox,
    pub address: Address,
    /// With neither these nor `ports`, every port is watched.
    pub maintainers: Vec<Address>,
    pub ports_tree: Option<PathBuf>,
    pub ports: Vec<String>,
    /// The server that sends mail, for a preset that has none of its own.
    pub relay: Option<String>,
}

/// Where the reports are.
pub enum Inbox {
    Imap {
        provider: Provider,
        host: String,
        smtp_host: String,
        user: String,
        mailbox: String,
    },
    Maildir(String),
    /// A farm that is asked. `list` is the key that takes the `names`.
    Polled {
        kind: &'static str,
        url: String,
        list: &'static str,
        names: Vec<String>,
        handles: Vec<String>,
    },
    Poudriere {
        path: String,
        url: Option<String>,
    },
}

#[derive(Clone, Copy)]
pub enum Provider {
    Gmail,
    Fastmail,
    Other,
}

/// A line of TOML.
fn key(name: &str, value: impl Into<toml::Value>) -> String {
    format!("{name} = {}\n", value.into())
}

impl Setup {
    pub fn config(&self) -> String {
        let cluster = format!("[[log_host]]\n{}\n", key("url", CLUSTER_URL));
        let senders = "# To read the mail of a Hydra or a Buildbot too, add its address here, and a [[log_host]].\n".to_owned() + &key("senders", vec![SENDER]);
        let (source, delivery, log_host, schedule) = match &self.inbox {
            Inbox::Imap {
                host,
                smtp_host,
                user,
                mailbox,
                ..
            } => {
                let server = |kind, host: &str| {
                    [
                        key("kind", kind),
                        key("host", host),
                        key("user", user.as_str()),
                        key("password_file", PASSWORD_FILE),
                    ]
                    .concat()
                };
                (
                    server("imap", host) + &key("mailbox", mailbox.as_str()) + &senders,
                    server("smtp", smtp_host),
                    cluster,
                    "daily",
                )
            }
            Inbox::Maildir(path) => (
                key("kind", "maildir") + &key("path", path.as_str()) + &senders,
                self.local_delivery(),
                cluster,
                "daily",
            ),
            Inbox::Polled {
                kind,
                url,
                list,
                names,
                handles,
            } => {
                let mut source = key("kind", *kind) + &key("url", url.as_str());
                if *kind == "hydra" {
                    source += &key("jobsets", vec!["nixpkgs/unstable"]);
                }
                if !names.is_empty() {
                    source += &key(list, names.clone());
                }
                if !handles.is_empty() {
                    source += &(key("packages", CHANNEL) + &key("handles", handles.clone()));
                }
                (
                    source,
                    self.local_delivery(),
                    String::new(),
                    if *kind == "hydra" {
                        "daily"
                    } else {
                        "immediate"
                    },
                )
            }
            Inbox::Poudriere { path, url } => {
                let url = url
                    .as_deref()
                    .map(|url| key("url", url))
                    .unwrap_or_default();
                (
                    [key("kind", "poudriere"), key("path", path.as_str()), url].concat(),
                    self.local_delivery(),
                    String::new(),
                    "immediate",
                )
            }
        };
        let tree = self
            .ports_tree
            .as_ref()
            .map(|tree| key("ports_tree", tree.display().to_string()) + "\n")
            .unwrap_or_default();
        let from = key("from", format!("Fallout digest <{}>", self.address));
        format!(
            "# To read what each key means: {READ_CONFIG_MANUAL}\n\n{tree}[[source]]\n{source}\n[delivery]\n{delivery}{from}\n{log_host}[[watch]]\n{}{}",
            self.watch(),
            key("schedule", schedule),
        )
    }

    fn watch(&self) -> String {
        let mut watch = key("notify", self.address.to_string());
        if !self.maintainers.is_empty() {
            watch += &key(
                "maintainers",
                Vec::from_iter(self.maintainers.iter().map(Address::to_string)),
            );
        }
        if !self.ports.is_empty() {
            watch += &key("ports", self.ports.clone());
        } else if self.maintainers.is_empty() {
            watch += &key("ports", vec!["*"]);
        }
        watch
    }

    /// How to keep the original mails out of the inbox, if there are any.
    pub fn filter(&self) -> Option<String> {
        let sieve = |folder: &str| {
            format!(
                "    if address :is \"from\" \"{SENDER}\" {{\n        fileinto {folder:?};\n        stop;\n    }}"
            )
        };
        Some(match &self.inbox {
            Inbox::Imap {
                provider: Provider::Gmail,
                mailbox,
                ..
            } => format!(
                "In Gmail, create a filter:\n\n    From: {SENDER}\n    Skip the Inbox; Apply the label {mailbox:?}; Never send it to Spam\n    Also apply filter to matching conversations"
            ),
            Inbox::Imap {
                provider: Provider::Fastmail,
                mailbox,
                ..
            } => format!(
                "In Fastmail, create the folder {mailbox:?}, and put this above the spam rules in the custom Sieve code:\n\n{}",
                // Its Sieve separates folders by dots, and writes a dot in a name as `^`.
                sieve(&format!(
                    "INBOX.{}",
                    mailbox.replace('.', "^").replace('/', ".")
                ))
            ),
            Inbox::Imap {
                provider: Provider::Other,
                mailbox,
                ..
            } => format!(
                "Create the folder {mailbox:?}, and put a rule above any spam rule. In Sieve, after `require \"fileinto\";`:\n\n{}",
                sieve(mailbox)
            ),
            Inbox::Maildir(path) => format!(
                "In ~/.procmailrc, above any spam rule:\n\n    :0\n    * ^From:(.*<{sender}>| *{sender}( +\\(.*\\))?) *$\n    \"{}/\"",
                path.replacen('~', "$HOME", 1).trim_end_matches('/'),
                sender = SENDER.replace('.', "\\.")
            ),
            Inbox::Poudriere { .. } | Inbox::Polled { .. } => return None,
        })
    }

    /// Returns whether the config's delivery has to be filled in by hand.
    pub fn lacks_delivery(&self) -> bool {
        !matches!(self.inbox, Inbox::Imap { .. })
            && self.relay.is_none()
            && !Path::new(SENDMAIL).exists()
    }

    /// The delivery for a source that has no mail server.
    fn local_delivery(&self) -> String {
        let login = "#user = \"me\"\n#password_file = \"password\"\n";
        match &self.relay {
            Some(host) => key("kind", "smtp") + &key("host", host.as_str()) + login,
            None if self.lacks_delivery() => {
                key("kind", "smtp")
                    + "host = \"\"  # No sendmail was found. Write your mail server's name here.\n"
                    + login
            }
            None => key("kind", "sendmail") + &key("command", SENDMAIL),
        }
    }
}
