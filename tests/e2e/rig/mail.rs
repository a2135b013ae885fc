//! Mail going in and coming out.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicI64, Ordering};

use jiff::Timestamp;
use mail_parser::MessageParser;

/// A recent time, later than any that this gave before.
pub fn next_time() -> Timestamp {
    static CLOCK: LazyLock<AtomicI64> =
        LazyLock::new(|| AtomicI64::new(Timestamp::now().as_second() - 86_400));
    Timestamp::from_second(CLOCK.fetch_add(10, Ordering::Relaxed)).unwrap()
}

pub fn date_header(time: Timestamp) -> String {
    format!("Date: {}", time.strftime("%a, %d %b %Y %T +0000"))
}

/// One failed build on the FreeBSD cluster.
#[derive(Clone)]
pub struct Fallout {
    pub port: String,
    pub jail: String,
    pub error: String,
    pub time: Timestamp,
    pub link: Option<String>,
    pub flavor: Option<String>,
    /// The packages that are installed for the build.
    pub dependencies: Vec<String>,
}

impl Fallout {
    pub fn new(port: &str, error: &str) -> Fallout {
        Fallout {
            port: port.into(),
            jail: "151amd64-default".into(),
            error: error.into(),
            time: next_time(),
            link: None,
            flavor: None,
            dependencies: Vec::new(),
        }
    }

    pub fn on(self, jail: &str) -> Fallout {
        Fallout {
            jail: jail.into(),
            ..self
        }
    }

    pub fn linking(self, link: &str) -> Fallout {
        Fallout {
            link: Some(link.into()),
            ..self
        }
    }

    pub fn flavored(self, flavor: &str) -> Fallout {
        Fallout {
            flavor: Some(flavor.into()),
            ..self
        }
    }

    /// `packages` is split at spaces.
    pub fn with(self, packages: &str) -> Fallout {
        Fallout {
            dependencies: packages.split(' ').map(String::from).collect(),
            ..self
        }
    }

    pub fn package(&self) -> String {
        let prefix = self
            .flavor
            .as_ref()
            .map(|flavor| format!("{flavor}-"))
            .unwrap_or_default();
        format!("{prefix}{}-1.0", self.port.rsplit('/').next().unwrap())
    }

    pub fn build(&self) -> String {
        format!("b{}", self.time.as_second())
    }

    /// Under the log host.
    pub fn log_path(&self) -> String {
        format!(
            "beefy1/data/{}/{}/logs/{}.log",
            self.jail,
            self.build(),
            self.package()
        )
    }

    /// The log up to the start of the build phase.
    fn preparation(&self) -> String {
        let Fallout { port, time, .. } = self;
        let mut text = format!(
            "=>> Building {port}\nbuild started at {time}\nport directory: /usr/ports/{port}\n---Begin Environment---\nX=a.c:1:1: error: cached\n\
            ---End Environment---\n"
        );
        if !self.dependencies.is_empty() {
            text += "====<phase: lib-depends    >====\n";
        }
        for package in &self.dependencies {
            text += &format!("[job-01] Installing {package}...\n");
        }
        text + "====<phase: build          >====\n"
    }

    fn frame(&self, output: &str) -> String {
        format!(
            "{}{output}\n*** Error code 1\n\nStop.\n",
            self.preparation()
        )
    }

    /// The log that the same build would have had if it had succeeded.
    pub fn good_log(&self) -> String {
        self.preparation() + "====<phase: package        >====\nbuild time: 00:00:01\n"
    }

    pub fn log(&self) -> String {
        self.frame(&self.error) + "build time: 00:00:01\n!!! build failure encountered !!!\n"
    }

    pub fn mail(&self) -> String {
        self.mail_quoting(&self.error)
    }

    /// A mail whose part of the log has `output` in place of the error.
    pub fn mail_quoting(&self, output: &str) -> String {
        let Fallout { port, jail, .. } = self;
        let link = self.link.clone().unwrap_or(format!(
            "https://pkg-status.freebsd.org/{}",
            self.log_path()
        ));
        format!(
            "From: pkg-fallout@FreeBSD.org\n{}\nMessage-ID: <{}.{jail}@example.org>\nContent-Type: text/plain; charset=utf-8\n\
            Subject: [package - {jail}][{port}] Failed for {} in build\n\nMaintainer: me@FreeBSD.org\nLog URL: {link}\nLog:\n\n{}",
            date_header(self.time),
            self.build(),
            self.package(),
            self.frame(output),
        )
    }
}

pub struct Digest {
    pub raw: Vec<u8>,
    pub to: String,
    pub message_id: String,
    pub subject: String,
    pub text: String,
    pub html: String,
}

impl Digest {
    pub fn parse(raw: Vec<u8>) -> Digest {
        let mail = MessageParser::default().parse(&raw).unwrap();
        Digest {
            to: mail
                .to()
                .unwrap()
                .first()
                .unwrap()
                .address()
                .unwrap()
                .to_owned(),
            message_id: mail.message_id().unwrap().to_owned(),
            subject: mail.subject().unwrap().to_owned(),
            text: mail.body_text(0).unwrap().replace("\r\n", "\n"),
            html: mail.body_html(0).unwrap().into_owned(),
            raw,
        }
    }

    /// How many numbered items it has.
    pub fn items(&self) -> usize {
        self.text
            .lines()
            .filter(|line| line.starts_with("== "))
            .count()
    }
}
