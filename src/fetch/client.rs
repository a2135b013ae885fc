//! Requests to log hosts: few at a time, each with a deadline, and none to a host that is down.

use std::io::{self, Cursor, Read, Seek};
use std::path::Path;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use reqwest::{StatusCode, header};
use tokio::runtime::Handle;
use tokio::sync::OwnedSemaphorePermit;
use url::Url;

use super::Unavailable;
use super::allow::{self, Place};
use super::server::Servers;
use super::waiter::Waiter;
use crate::base::time::{HOUR, Time};
use crate::config::{Config, LogHost};
use crate::system::files;

const REDIRECT_LIMIT: usize = 5;
/// A transfer gets its host's time-out, and then must average this many bytes a second.
const SLOWEST_TRANSFER: u64 = 32 << 10;
const LONGEST_TRANSFER: Duration = Duration::from_secs(600);
/// A `Retry-After` up to this long is waited out; a longer one sets the log aside for later.
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

pub enum Ask<'a> {
    Whole,
    /// All of it, from a link that also has a page for people.
    Json,
    /// The last so many bytes.
    Tail(u64),
    /// The bytes from this offset on.
    From(u64),
    /// Only if it differs from the copy with these validators.
    Changed(&'a Validators),
}

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Validators {
    pub etag: Option<String>,
    pub last_modified: Option<String>,
}

pub struct Body {
    reader: Box<dyn Read + Send>,
    pub length: Option<u64>,
    pub partial: bool,
    pub unchanged: bool,
    /// When it was last written, if its host says so.
    pub modified: Option<Time>,
    pub validators: Validators,
}

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer)
    }
}

pub struct Fetcher {
    hosts: Vec<LogHost>,
    /// By the index of the host. Built on first use: loading the system's roots takes time.
    clients: Vec<OnceLock<Result<reqwest::Client, String>>>,
    servers: Servers,
    user_agent: String,
    pub(super) waiter: Waiter,
    pub(super) log_limit: u64,
}

impl Fetcher {
    pub fn new(config: &Config, runtime: Handle) -> Fetcher {
        let contact = config
            .operator
            .as_ref()
            .and_then(|operator| operator.mail())
            .map(ToString::to_string)
            .or(config
                .delivery
                .as_ref()
                .map(|delivery| delivery.from.email.to_string()));
        let contact = contact
            .filter(|address| address.is_ascii())
            .map(|address| format!(" (+mailto:{address})"))
            .unwrap_or_default();
        Fetcher {
            hosts: config.log_hosts.clone(),
            clients: config.log_hosts.iter().map(|_| OnceLock::new()).collect(),
            servers: Servers::default(),
            user_agent: format!("fallout-digest/{}{contact}", env!("CARGO_PKG_VERSION")),
            waiter: Waiter::new(runtime),
            log_limit: config.log_limit,
        }
    }

    /// Ends all requests under way, and refuses any further ones.
    pub fn cancel(&self) {
        self.waiter.cancel();
    }

    /// The folder on disk that a URL is read from, if it is.
    pub(super) fn folder_of(&self, url: &Url) -> Option<std::path::PathBuf> {
        match allow::route(&self.hosts, url)? {
            (_, Place::File(folder, path)) => Some(folder.join(path)),
            (_, Place::Web(_)) => None,
        }
    }

    /// Counts a log's last attempt for or against its server.
    pub(super) fn note_result(&self, url: &Url, failure: Option<&Unavailable>) {
        if let Some((_, Place::Web(url))) = allow::route(&self.hosts, url) {
            self.servers.behind(&url).note_result(failure);
        }
    }

    /// Asks for a URL, and follows its redirects as long as each stays under a listed log host. The
    /// body holds one of its server's slots until it is dropped.
    pub(super) fn get(&self, url: &Url, ask: Ask) -> Result<Body, Unavailable> {
        let mut route = allow::route(&self.hosts, url).ok_or(Unavailable::Unlisted)?;
        for _ in 0..=REDIRECT_LIMIT {
            let (host, place) = route;
            let url = match place {
                Place::File(folder, path) => return open_file(&folder, &path, &ask),
                Place::Web(url) => url,
            };
            let (response, slot) = self.send(host, &url, &ask)?;
            let location = response
                .headers()
                .get(header::LOCATION)
                .filter(|_| response.status().is_redirection());
            let Some(location) = location else {
                return self.accept(response, slot, self.hosts[host].timeout);
            };
            let next = location
                .to_str()
                .ok()
                .and_then(|location| url.join(location).ok());
            let Some(allowed) = next.and_then(|next| allow::redirect(&self.hosts, host, &next))
            else {
                let why = "link redirects to a place that is not under a listed log host";
                return Err(Unavailable::Lasting(why.into()));
            };
            route = allowed;
        }
        Err(Unavailable::Lasting(format!(
            "link redirects more than {REDIRECT_LIMIT} times"
        )))
    }

    fn client(&self, host: usize) -> Result<&reqwest::Client, Unavailable> {
        let build = || -> anyhow::Result<reqwest::Client> {
            let roots: Result<Vec<_>, _> = self.hosts[host]
                .roots
                .load()?
                .iter()
                .map(|root| reqwest::Certificate::from_der(root))
                .collect();
            let builder = reqwest::Client::builder()
                .user_agent(&self.user_agent)
                .redirect(reqwest::redirect::Policy::none());
            Ok(builder.tls_certs_merge(roots?).build()?)
        };
        let client =
            self.clients[host].get_or_init(|| build().map_err(|error| format!("{error:#}")));
        client
            .as_ref()
            .map_err(|error| Unavailable::HostDown(format!("could not be asked for ({error})")))
    }

    /// Sends one request once the server has a free slot. A short pause that the server asked for
    /// is waited out, and a longer one is an error.
    fn send(
        &self,
        host: usize,
        url: &Url,
        ask: &Ask,
    ) -> Result<(reqwest::Response, OwnedSemaphorePermit), Unavailable> {
        let (front, server) = (self.servers.front(url), self.servers.behind(url));
        let slot = self
            .waiter
            .wait(server.slots.clone().acquire_owned())?
            .map_err(|_| timed_out())?;
        let rest = server.remaining_rest().max(front.remaining_rest());
        if rest > LONGEST_PAUSE {
            return Err(Unavailable::HostDown(
                "was not asked for, as its host is failing or has asked for a pause".into(),
            ));
        }
        self.waiter.sleep(rest)?;
        self.waiter.sleep(front.take_turn(self.hosts[host].pace))?;
        let mut request = self.client(host)?.get(url.clone());
        if let Some(file) = &self.hosts[host].token_file {
            let token = files::read_text(file).map_err(|error| {
                Unavailable::HostDown(format!(
                    "was not asked for, as the token_file cannot be read ({error})"
                ))
            })?;
            request = request.bearer_auth(token.lines().next().unwrap_or_default().trim());
        }
        match ask {
            Ask::Whole => {}
            Ask::Json => request = request.header(header::ACCEPT, "application/json"),
            // A compressing server ignores the range.
            Ask::Tail(bytes) => {
                request = request
                    .header(header::RANGE, format!("bytes=-{bytes}"))
                    .header(header::ACCEPT_ENCODING, "identity")
            }
            Ask::From(offset) => {
                request = request
                    .header(header::RANGE, format!("bytes={offset}-"))
                    .header(header::ACCEPT_ENCODING, "identity")
            }
            Ask::Changed(Validators {
                etag,
                last_modified,
            }) => {
                for (name, value) in [
                    (header::IF_NONE_MATCH, etag),
                    (header::IF_MODIFIED_SINCE, last_modified),
                ] {
                    if let Some(value) = value {
                        request = request.header(&name, value);
                    }
                }
            }
        }
        let sent = self
            .waiter
            .wait(async { tokio::time::timeout(self.hosts[host].timeout, request.send()).await })?;
        let response = sent.map_err(|_| timed_out())?.map_err(|error| {
            if error.is_connect() {
                Unavailable::HostDown(format!("host could not be reached ({})", root_cause(error)))
            } else {
                Unavailable::Passing(format!("host broke the connection ({})", root_cause(error)))
            }
        })?;
        if let Some(pause) = retry_after(&response) {
            // A proxy limits the rate for all its builders, and says "unavailable" of just one.
            let is_rate_limit = response.status() == StatusCode::TOO_MANY_REQUESTS;
            (if is_rate_limit { front } else { server }).rest_for(pause.min(6 * HOUR));
        }
        Ok((response, slot))
    }

    fn accept(
        &self,
        response: reqwest::Response,
        slot: OwnedSemaphorePermit,
        timeout: Duration,
    ) -> Result<Body, Unavailable> {
        let status = response.status();
        let code = status.as_u16();
        match code {
            200 | 206 | 304 => {}
            404 | 410 => return Err(Unavailable::Gone(code.to_string())),
            408 | 429 | 500.. => return Err(Unavailable::Passing(format!("host answered {code}"))),
            _ => return Err(Unavailable::Refused(code)),
        }
        let text = |name| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
        Ok(Body {
            length: response.content_length(),
            partial: status == StatusCode::PARTIAL_CONTENT,
            unchanged: status == StatusCode::NOT_MODIFIED,
            modified: text(header::LAST_MODIFIED)
                .as_deref()
                .and_then(Time::parse_http_date),
            validators: Validators {
                etag: text(header::ETAG),
                last_modified: text(header::LAST_MODIFIED),
            },
            reader: Box::new(Transfer {
                response,
                chunk: Cursor::default(),
                received: 0,
                started: Instant::now(),
                timeout,
                waiter: self.waiter.clone(),
                _slot: slot,
            }),
        })
    }
}

fn timed_out() -> Unavailable {
    Unavailable::HostDown("host timed out".into())
}

/// Without the URL, which may be a mirror's.
fn root_cause(error: reqwest::Error) -> String {
    anyhow::Error::from(error.without_url())
        .root_cause()
        .to_string()
}

/// The pause that a busy server asks for.
pub fn retry_after(response: &reqwest::Response) -> Option<Duration> {
    let text = response
        .headers()
        .get(header::RETRY_AFTER)
        .filter(|_| matches!(response.status().as_u16(), 429 | 503))?
        .to_str()
        .ok()?;
    let until_date = || Some(Time::parse_http_date(text)?.since(Time::now()));
    text.trim()
        .parse()
        .ok()
        .map(Duration::from_secs)
        .or_else(until_date)
}

fn open_file(folder: &Path, path: &Path, ask: &Ask) -> Result<Body, Unavailable> {
    let path = folder.join(path);
    // A copy of poudriere's log folder may have a failed log under `errors` only.
    let copy = path
        .file_name()
        .map(|name| path.with_file_name("errors").join(name));
    let path = copy
        .filter(|copy| !path.exists() && copy.exists())
        .unwrap_or(path);
    let mut file = files::open_inside(folder, &path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => {
            Unavailable::Gone("not found".into())
        }
        io::ErrorKind::PermissionDenied => error.into(),
        _ => Unavailable::Lasting("link leads to no file inside the mirror".into()),
    })?;
    let metadata = file.metadata()?;
    let length = metadata.len();
    if let Ask::Tail(bytes) = ask {
        file.seek(io::SeekFrom::Start(length.saturating_sub(*bytes)))?;
    }
    let partial = matches!(ask, Ask::Tail(_));
    Ok(Body {
        reader: Box::new(file),
        length: Some(length),
        partial,
        unchanged: false,
        modified: Some(files::modified(&metadata)),
        validators: Validators::default(),
    })
}

/// A response's body as a blocking reader. It holds its server's slot until dropped.
struct Transfer {
    response: reqwest::Response,
    chunk: Cursor<Vec<u8>>,
    received: u64,
    started: Instant,
    timeout: Duration,
    waiter: Waiter,
    _slot: OwnedSemaphorePermit,
}

impl Read for Transfer {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.position() == self.chunk.get_ref().len() as u64 {
            let earned =
                Duration::from_secs(self.received / SLOWEST_TRANSFER).min(LONGEST_TRANSFER);
            let left = (self.timeout + earned)
                .checked_sub(self.started.elapsed())
                .ok_or_else(|| io::Error::other(timed_out()))?;
            let next = self
                .waiter
                .wait(async {
                    tokio::time::timeout(left.min(self.timeout), self.response.chunk()).await
                })
                .map_err(io::Error::other)?;
            let cut = |error| {
                io::Error::other(Unavailable::Passing(format!(
                    "was cut short ({})",
                    root_cause(error)
                )))
            };
            let Some(chunk) = next
                .map_err(|_| io::Error::other(timed_out()))?
                .map_err(cut)?
            else {
                return Ok(0);
            };
            self.received += chunk.len() as u64;
            self.chunk = Cursor::new(chunk.into());
        }
        self.chunk.read(buffer)
    }
}
