//! SMTP, one connection and one recipient per mail.

use anyhow::{Context, anyhow, ensure};
use lettre::address::Envelope;
use lettre::transport::smtp::authentication::{Credentials, Mechanism};
use lettre::transport::smtp::client::{AsyncSmtpConnection, Certificate, TlsParameters};
use lettre::transport::smtp::extension::ClientId;
use tokio::time::timeout;

use super::Undelivered;
use crate::base::sanitize::one_line;
use crate::config::{Login, Server, Tls};
use crate::digest::Digest;

/// The relay wants a login or TLS first: the operator's to mend, and no fault of this mail.
const NEEDS_LOGIN: &str = "530";
/// Gmail refuses with this code once the day's mail is sent, and takes more on the next.
const DAILY_LIMIT: &str = "5.4.5";

/// lettre's own time-out covers only connecting, so every step here is wrapped in ours.
fn timed_out(server: &Server) -> String {
    format!(
        "timed out: {} did not answer in {} s",
        server.host,
        server.timeout.as_secs()
    )
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Certificates {
    SignedByRoot,
    /// The relay must show one of the `ca_file`'s own, as Proton Bridge does. lettre cannot be told
    /// that, so it accepts any, and the certificate is compared before anything is sent.
    Pinned,
}

fn tls(server: &Server, certificates: Certificates) -> anyhow::Result<TlsParameters> {
    let is_pinned = certificates == Certificates::Pinned;
    let mut builder = TlsParameters::builder(server.host.clone())
        .dangerous_accept_invalid_certs(is_pinned)
        .dangerous_accept_invalid_hostnames(is_pinned);
    for root in server.roots.load()? {
        builder = builder.add_root_certificate(Certificate::from_der(root.to_vec())?);
    }
    Ok(builder.build_rustls()?)
}

/// Relays refuse a host name without a domain. An address in brackets is allowed in its place.
fn greeting_name(own: ClientId) -> ClientId {
    let is_label = |label: &str| {
        !label.is_empty()
            && label
                .bytes()
                .all(|c| c.is_ascii_alphanumeric() || c == b'-')
    };
    match own {
        ClientId::Domain(ref name) if name.contains('.') && name.split('.').all(is_label) => own,
        _ => ClientId::Ipv4(std::net::Ipv4Addr::LOCALHOST),
    }
}

/// Connects, and secures the connection as the config says.
async fn greet(server: &Server, certificates: Certificates) -> anyhow::Result<AsyncSmtpConnection> {
    let name = greeting_name(ClientId::default());
    let implicit = (server.tls == Tls::Implicit)
        .then(|| tls(server, certificates))
        .transpose()?;
    let address = (server.host.as_str(), server.port);
    let mut connection = AsyncSmtpConnection::connect_tokio1(address, None, &name, implicit, None)
        .await
        .map_err(|error| anyhow!("{error}"))?;
    if server.tls == Tls::Upgrade {
        connection
            .starttls(tls(server, certificates)?, &name)
            .await
            .map_err(|error| anyhow!("STARTTLS failed: {error}"))?;
    }
    if certificates == Certificates::Pinned {
        let shown = connection.peer_certificate()?;
        let is_known = server.roots.load()?.iter().any(|root| **root == *shown);
        ensure!(is_known, "its certificate is not in the `ca_file`");
    }
    Ok(connection)
}

async fn connect(server: &Server, login: Option<&Login>) -> anyhow::Result<AsyncSmtpConnection> {
    let secret = match login {
        Some(login) => Some((login, login.secret().await?)),
        None => None,
    };
    let connect = async {
        let mut connection = match greet(server, Certificates::SignedByRoot).await {
            Err(error)
                if error.to_string().contains("invalid peer certificate")
                    && !server.roots.load()?.is_empty() =>
            {
                greet(server, Certificates::Pinned)
                    .await
                    .map_err(|_| error)?
            }
            other => other?,
        };
        if let Some((login, secret)) = &secret {
            let mechanisms: &[_] = if login.is_token() {
                &[Mechanism::Xoauth2]
            } else {
                &[Mechanism::Plain, Mechanism::Login]
            };
            let credentials = Credentials::new(login.user.clone(), secret.expose().to_owned());
            let logged_in = connection.auth(mechanisms, &credentials).await;
            logged_in.map_err(|error| {
                // Gmail answers a bad token with a challenge, which lettre takes for a fault of its
                // own.
                if error.to_string().contains("does not expect a challenge") {
                    return anyhow!(
                        "the server refused the login: the token is wrong or has expired"
                    );
                }
                anyhow!(
                    "the server refused the login: {}",
                    secret.redact(&error.to_string())
                )
            })?;
        }
        anyhow::Ok(connection)
    };
    let connected = timeout(server.timeout, connect)
        .await
        .map_err(|_| anyhow!(timed_out(server)))
        .flatten();
    connected.with_context(|| format!("the relay {}:{}", server.host, server.port))
}

async fn quit(mut connection: AsyncSmtpConnection) {
    // The mail is accepted or not by now; a relay may hang up without a goodbye.
    let _ = timeout(crate::base::time::SECOND, connection.quit()).await;
}

pub async fn send(
    server: &Server,
    login: Option<&Login>,
    from: &lettre::Address,
    to: &lettre::Address,
    digest: &Digest,
) -> Result<(), Undelivered> {
    let envelope =
        Envelope::new(Some(from.clone()), vec![to.clone()]).context("the envelope is not valid")?;
    let mut connection = connect(server, login).await?;
    let sent = timeout(server.timeout, connection.send(&envelope, &digest.bytes))
        .await
        .map_err(|_| Undelivered::ForNow(timed_out(server)))?;
    quit(connection).await;
    sent.map(drop).map_err(|error| {
        let reason = one_line(&error.to_string(), 400);
        if error.is_permanent()
            && !reason.contains(DAILY_LIMIT)
            && error
                .status()
                .is_some_and(|code| code.to_string() != NEEDS_LOGIN)
        {
            Undelivered::Refused(reason)
        } else {
            Undelivered::ForNow(reason)
        }
    })
}

pub async fn check(server: &Server, login: Option<&Login>) -> anyhow::Result<String> {
    quit(connect(server, login).await?).await;
    Ok(format!(
        "{} {}:{}",
        if login.is_some() {
            "logged in to"
        } else {
            "connected to"
        },
        server.host,
        server.port
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relay_is_greeted_with_a_full_name_or_an_address() {
        let greeting = |name: &str| greeting_name(ClientId::Domain(name.into())).to_string();
        assert_eq!(greeting("mail.example.org"), "mail.example.org");
        assert_eq!(greeting("laptop"), "[127.0.0.1]");
        assert_eq!(greeting("my_box.lan"), "[127.0.0.1]");
    }
}
