//! Where a password or token comes from. It is fetched anew for each connection.

use super::command::Command;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, bail};
use secrecy::{ExposeSecret, SecretString};

use super::error::{At, ConfigError};
use super::file::{self, OneOrMany};
use super::value;
use crate::system::files;

/// Long enough for a token refresh over the network.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(30);
/// Where systemd's `LoadCredential=NAME` looks, and so where commands run by hand look too.
const CREDENTIAL_STORE: &str = "/etc/credstore";

#[derive(Clone, Debug)]
pub struct Login {
    pub user: String,
    origin: SecretOrigin,
}

#[derive(Clone, Debug)]
enum SecretOrigin {
    File(PathBuf),
    Password(Command),
    Token(Command),
}

/// A password or token, kept out of error messages.
pub struct Secret(SecretString);

impl Secret {
    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }

    /// A server's answer may echo what it was sent.
    pub fn redact(&self, text: &str) -> String {
        text.replace(self.expose(), "[secret]")
    }
}

impl Login {
    pub(super) fn check(
        keys: &file::ServerTable,
        table: &impl At,
        folder: &Path,
    ) -> Result<Option<Login>, ConfigError> {
        let command = |list: &OneOrMany| Command::new(list, folder);
        let store = || {
            std::env::var_os("CREDENTIALS_DIRECTORY").map_or(CREDENTIAL_STORE.into(), PathBuf::from)
        };
        let origins = [
            keys.password_file
                .as_ref()
                .map(|path| value::path(path, folder))
                .transpose()?
                .map(SecretOrigin::File),
            keys.password_credential
                .as_ref()
                .map(|name| SecretOrigin::File(store().join(name.get_ref()))),
            keys.password_command
                .as_ref()
                .map(command)
                .map(SecretOrigin::Password),
            keys.token_command
                .as_ref()
                .map(command)
                .map(SecretOrigin::Token),
        ];
        let mut origins = origins.into_iter().flatten();
        match (keys.user, origins.next(), origins.next()) {
            (None, None, _) => Ok(None),
            (None, Some(_), _) => Err(table.error("a password needs a `user`; add one")),
            (Some(user), Some(origin), None) => Ok(Some(Login {
                user: user.get_ref().trim().to_owned(),
                origin,
            })),
            (Some(user), ..) => Err(user.error(
                "a user needs exactly one of `password_file`, `password_command`, \
                 `password_credential` and `token_command`",
            )),
        }
    }

    /// The secret is an OAuth token, for XOAUTH2.
    pub fn is_token(&self) -> bool {
        matches!(self.origin, SecretOrigin::Token(_))
    }

    /// The first line of the file or of the command's output.
    pub async fn secret(&self) -> anyhow::Result<Secret> {
        let (text, name) = match &self.origin {
            SecretOrigin::File(path) => (
                files::read_text(path),
                format!("the password file {}", path.display()),
            ),
            SecretOrigin::Password(command) => {
                (output_of(command).await, "password_command".into())
            }
            SecretOrigin::Token(command) => (output_of(command).await, "token_command".into()),
        };
        let text = text.with_context(|| format!("cannot get the secret from {name}"))?;
        let line = text.lines().next().filter(|line| !line.is_empty());
        Ok(Secret(
            line.with_context(|| format!("{name} gave no secret on its first line"))?
                .into(),
        ))
    }
}

async fn output_of(command: &Command) -> anyhow::Result<String> {
    let mut process = command.process()?;
    let exit = crate::system::process::read(process.stdin(Stdio::null()), COMMAND_TIMEOUT).await?;
    if !exit.status.success() {
        // Its output is not shown: it may hold the secret.
        bail!("it failed ({}); run it by hand to see why", exit.status);
    }
    Ok(exit.output)
}
