//! Dovecot, nginx and an SMTP server, run from a rig's folder.

use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::MetadataExt;
use std::process::Command;
use std::sync::atomic::{AtomicU16, Ordering};

use super::{Rig, Running, project, wait_until};

pub struct Server {
    /// Plain, or with STARTTLS.
    pub port: u16,
    pub tls_port: u16,
    name: &'static str,
    process: Option<Running>,
}

/// Below the range that the system hands out, so that no other test's client takes it meanwhile.
pub fn free_port() -> u16 {
    static NEXT: AtomicU16 = AtomicU16::new(0);
    let base = 12_000 + (std::process::id() % 40) as u16 * 500;
    std::iter::repeat_with(|| base + NEXT.fetch_add(1, Ordering::Relaxed))
        .find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .unwrap()
}

impl Server {
    fn new(rig: &Rig, name: &'static str) -> Server {
        if !rig.path("ca.pem").exists() {
            assert!(
                Command::new(project("tests/servers/certificates"))
                    .arg(rig.path(""))
                    .status()
                    .unwrap()
                    .success()
            );
        }
        let mut server = Server {
            port: free_port(),
            tls_port: free_port(),
            name,
            process: None,
        };
        server.start(rig);
        server
    }

    pub fn start(&mut self, rig: &Rig) {
        let mut command = Command::new(project("tests/servers").join(self.name));
        let mut process = Running(
            command
                .arg(rig.path("."))
                .args([self.port, self.tls_port].map(|port| port.to_string()))
                .spawn()
                .unwrap(),
        );
        wait_until(&format!("{} listens", self.name), || {
            assert!(
                process.0.try_wait().unwrap().is_none(),
                "{} did not start; tests/run installs it",
                self.name
            );
            [self.port, self.tls_port]
                .iter()
                .all(|port| TcpStream::connect(("127.0.0.1", *port)).is_ok())
        });
        self.process = Some(process);
    }

    pub fn stop(&mut self) {
        self.process = None;
    }

    /// The keys of a config's table that lead to this server; `tls` is as in the config.
    pub fn keys(&self, tls: &str) -> String {
        let port = if tls == "implicit" {
            self.tls_port
        } else {
            self.port
        };
        format!(
            "host = 'localhost'\nport = {port}\ntls = '{tls}'\nca_file = 'ca.pem'\nuser = 'test'\npassword_file = 'password'\n"
        )
    }

    pub fn source(&self, tls: &str) -> String {
        format!("[[source]]\nkind = 'imap'\n{}", self.keys(tls))
    }

    pub fn delivery(&self, tls: &str) -> String {
        format!(
            "[delivery]\nkind = 'smtp'\nfrom = 'Fallout <fallout@example.org>'\n{}",
            self.keys(tls)
        )
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn log_host(&self) -> String {
        format!("[[log_host]]\nurl = '{}'\n", self.url())
    }

    /// This server, over TLS, in place of the log host at `url`.
    pub fn mirroring(&self, url: &str) -> String {
        format!(
            "[[log_host]]\nurl = '{url}'\nmirror = 'https://localhost:{}/'\nca_file = 'ca.pem'\n",
            self.tls_port
        )
    }
}

pub const CLUSTER: &str = "https://pkg-status.freebsd.org/";

impl Rig {
    pub fn dovecot(&self) -> Server {
        ["new", "cur", "tmp"].iter().for_each(|folder| {
            std::fs::create_dir_all(self.path("mail/test").join(folder)).unwrap()
        });
        Server::new(self, "dovecot")
    }

    /// Delivers a mail into Dovecot's INBOX.
    pub fn receive_by_imap(&self, mail: impl AsRef<[u8]>) {
        self.receive_in("staging", mail);
        let (file, owner) = (
            super::files_in(&self.path("staging/new")).remove(0),
            self.path("mail").metadata().unwrap(),
        );
        std::os::unix::fs::chown(&file, Some(owner.uid()), None).unwrap();
        std::fs::rename(
            &file,
            self.path("mail/test/new").join(file.file_name().unwrap()),
        )
        .unwrap();
    }

    /// Serves the folder www, with these additions to nginx's `server`.
    pub fn nginx(&self, locations: &str) -> Server {
        self.write("locations.conf", locations);
        Server::new(self, "nginx")
    }

    pub fn publish(&self, path: &str, contents: impl AsRef<[u8]>) {
        self.write(&format!("www/{path}"), contents);
    }

    pub fn smtp(&self) -> Server {
        Server::new(self, "smtp")
    }
}
