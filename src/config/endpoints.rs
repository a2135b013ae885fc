//! Settings for what the daemon talks to: mail servers, log hosts and the delivery.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Context;
use lettre::message::Mailbox;
use tokio_rustls::rustls::pki_types::CertificateDer;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use toml::Spanned;
use url::Url;

use super::error::{At, ConfigError};
use super::file::{self, Text};
use super::log_folder::LogFolder;
use super::secret::Login;
use super::value;
use crate::base::address;
use crate::system::files;

pub const LOCAL_FROM: &str = "Fallout digest <fallout-digest@localhost>";
const MAIL_TIMEOUT: Duration = Duration::from_secs(45);
pub(super) const LOG_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tls {
    Implicit,
    /// By STARTTLS.
    Upgrade,
    None,
}

#[derive(Clone, Debug)]
pub struct Server {
    pub host: String,
    pub port: u16,
    pub tls: Tls,
    pub roots: Roots,
    pub timeout: Duration,
}

/// The file of certificates that are trusted besides the system's.
#[derive(Clone, Debug, Default)]
pub struct Roots(Option<PathBuf>);

#[derive(Clone, Debug)]
pub struct LogHost {
    /// Ends in a slash, as does a mirror's URL.
    pub url: Url,
    pub mirror: Option<Mirror>,
    pub farm: Option<String>,
    pub build_data: bool,
    pub roots: Roots,
    pub timeout: Duration,
    /// The file with the token that goes to this host, and to no other.
    pub token_file: Option<PathBuf>,
    /// The least time between two requests.
    pub pace: Duration,
}

#[derive(Clone, Debug)]
pub enum Mirror {
    Url(Url),
    Folder(PathBuf),
}

#[derive(Clone, Debug)]
pub struct Delivery {
    pub from: Mailbox,
    pub transport: Transport,
}

#[derive(Clone, Debug)]
pub enum Transport {
    Smtp {
        server: Server,
        login: Option<Login>,
    },
    Sendmail {
        program: PathBuf,
        timeout: Duration,
    },
    Maildir(PathBuf),
    Stdout {
        /// The command prints JSON there, so digests go to stderr.
        is_taken: bool,
    },
    /// SMTP with an empty `host`, as `init` leaves it for the user to fill in. `preview` works
    /// with it, and `check` and `run` refuse it.
    Unfinished,
}

impl Transport {
    pub const HOW_TO_FINISH: &str =
        "digests cannot reach anyone yet; fill in `host` under [delivery] with your mail server";
}

impl Roots {
    pub(super) fn check(text: &Option<Text>, folder: &Path) -> Result<Roots, ConfigError> {
        text.as_ref()
            .map(|text| value::path(text, folder))
            .transpose()
            .map(Roots)
    }

    pub fn load(&self) -> anyhow::Result<Vec<CertificateDer<'static>>> {
        let Some(path) = &self.0 else {
            return Ok(Vec::new());
        };
        let read = || -> anyhow::Result<Vec<_>> {
            let roots: Vec<_> = CertificateDer::pem_slice_iter(files::read_text(path)?.as_bytes())
                .collect::<Result<_, _>>()?;
            anyhow::ensure!(!roots.is_empty(), "it holds no PEM certificate");
            Ok(roots)
        };
        read().with_context(|| format!("cannot use the ca_file {}", path.display()))
    }
}

impl Server {
    /// `ports` are the usual ones for implicit TLS, STARTTLS and no TLS.
    pub(super) fn check(
        keys: &file::ServerTable,
        table: &impl At,
        ports: [u16; 3],
        folder: &Path,
    ) -> Result<Server, ConfigError> {
        let written = keys.host.as_ref().ok_or_else(|| {
            table.error("add the server's name, like `host = \"mail.example.org\"`")
        })?;
        let host = written.get_ref().trim().to_lowercase();
        let address = host.parse::<IpAddr>();
        if address.is_err() && url::Host::parse(&host).is_err() {
            return Err(
                written.error("write only the server's name here, and its port under `port`")
            );
        }
        let choices = [
            ("implicit", Tls::Implicit),
            ("starttls", Tls::Upgrade),
            ("none", Tls::None),
        ];
        let tls = keys
            .tls
            .as_ref()
            .map_or(Ok(Tls::Implicit), |tls| value::choice(tls, &choices))?;
        if tls == Tls::None
            && host != "localhost"
            && !address.is_ok_and(|address| address.is_loopback())
        {
            let place = keys.tls.as_ref().unwrap_or(written);
            return Err(place.error(
                "tls = \"none\" is allowed only towards loopback; write \"implicit\" or \
                 \"starttls\"",
            ));
        }
        Ok(Server {
            host,
            port: keys.port.map_or(ports[tls as usize], u16::from),
            tls,
            roots: Roots::check(keys.ca_file, folder)?,
            timeout: value::interval(keys.timeout)?.unwrap_or(MAIL_TIMEOUT),
        })
    }
}

/// Refuses a key that would be ignored under this `kind`.
pub(super) fn refuse(key: &Option<impl At>, name: &str, kind: &str) -> Result<(), ConfigError> {
    key.as_ref().map_or(Ok(()), |key| {
        Err(key.error(format!(
            "`{name}` goes with kind = {kind:?}; change the kind, or remove it"
        )))
    })
}

pub(super) fn maildir_path(
    path: &Option<Text>,
    table: &impl At,
    folder: &Path,
) -> Result<PathBuf, ConfigError> {
    value::path(
        path.as_ref()
            .ok_or_else(|| table.error("add the maildir's folder, like `path = \"~/Maildir\"`"))?,
        folder,
    )
}

impl LogHost {
    /// A log folder's logs and build data are read as those of a log host with a mirror on disk.
    pub(super) fn of_folder(folder: &LogFolder) -> LogHost {
        LogHost {
            url: folder.url.clone(),
            mirror: Some(Mirror::Folder(folder.path.clone())),
            farm: folder.farm.clone(),
            build_data: true,
            roots: Roots::default(),
            timeout: LOG_TIMEOUT,
            token_file: None,
            pace: Duration::ZERO,
        }
    }

    pub(super) fn check(keys: &file::LogHostTable, folder: &Path) -> Result<LogHost, ConfigError> {
        let mirror = |text: &Text| match text.get_ref().trim().strip_prefix("file://") {
            Some(path) => Ok(Mirror::Folder(path.into())),
            None if text.get_ref().contains("://") => value::base_url(text).map(Mirror::Url),
            None => value::path(text, folder).map(Mirror::Folder),
        };
        Ok(LogHost {
            url: value::base_url(&keys.url)?,
            mirror: keys.mirror.as_ref().map(mirror).transpose()?,
            farm: keys.farm.as_ref().map(|farm| farm.trim().to_lowercase()),
            build_data: keys.build_data.unwrap_or(true),
            roots: Roots::check(&keys.ca_file, folder)?,
            timeout: value::interval(&keys.timeout)?.unwrap_or(LOG_TIMEOUT),
            token_file: None,
            pace: Duration::ZERO,
        })
    }
}

impl Delivery {
    pub(super) fn check(
        table: &Spanned<file::Delivery>,
        folder: &Path,
    ) -> Result<Delivery, ConfigError> {
        let keys = table.get_ref();
        let kind = value::choice(
            &keys.kind,
            &["smtp", "sendmail", "maildir", "stdout"].map(|kind| (kind, kind)),
        )?;
        let transport = match kind {
            "smtp"
                if keys
                    .server()
                    .host
                    .as_ref()
                    .is_some_and(|host| host.get_ref().is_empty()) =>
            {
                Transport::Unfinished
            }
            "smtp" => Transport::Smtp {
                server: Server::check(&keys.server(), table, [465, 587, 25], folder)?,
                login: Login::check(&keys.server(), table, folder)?,
            },
            "sendmail" => Transport::Sendmail {
                program: match &keys.command {
                    Some(command) if command.get_ref().contains('/') => {
                        value::path(command, folder)?
                    }
                    Some(command) => command.get_ref().into(),
                    None => "sendmail".into(),
                },
                timeout: value::interval(keys.server().timeout)?.unwrap_or(MAIL_TIMEOUT),
            },
            "maildir" => Transport::Maildir(maildir_path(&keys.path, table, folder)?),
            _ => Transport::Stdout { is_taken: false },
        };
        let from = match &keys.from {
            Some(from) => address::mailbox(from.get_ref()).map_err(|error| from.error(error))?,
            None if matches!(kind, "smtp" | "sendmail") => {
                return Err(table.error("add the sender, like `from = \"fallout@example.org\"`"));
            }
            None => address::mailbox(LOCAL_FROM).map_err(|error| table.error(error))?,
        };
        Ok(Delivery { from, transport })
    }
}
