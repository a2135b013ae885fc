//! Small servers on loopback that misbehave where real ones will not.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

pub struct Fake {
    pub port: u16,
    /// Each request, or each command.
    heard: Arc<Mutex<Vec<String>>>,
}

/// What a proxy does with an IMAP command.
pub enum Meddle {
    Pass,
    /// Answers it with these untagged lines and this status, without asking the server.
    Answer(&'static str, &'static str),
    /// Passes nothing more, and leaves the connection open.
    Freeze,
}

impl Fake {
    fn serve(each: impl Fn(TcpStream, &dyn Fn(&str)) + Send + Sync + 'static) -> Fake {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let fake = Fake {
            port: listener.local_addr().unwrap().port(),
            heard: Arc::default(),
        };
        let (each, heard) = (Arc::new(each), fake.heard.clone());
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (each, heard) = (each.clone(), heard.clone());
                thread::spawn(move || {
                    each(stream, &|text| heard.lock().unwrap().push(text.to_owned()))
                });
            }
        });
        fake
    }

    /// `answer` gets each request's path, and writes the raw response.
    pub fn http(
        answer: impl Fn(&str, &mut TcpStream) -> std::io::Result<()> + Send + Sync + 'static,
    ) -> Fake {
        Fake::serve(move |mut stream, hear| {
            let mut reader = BufReader::new(&stream);
            let head: Vec<_> = (&mut reader)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let length = head
                .iter()
                .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            let body =
                std::io::read_to_string(reader.take(length.unwrap_or(0))).unwrap_or_default();
            hear(&format!("{}\n\n{body}", head.join("\n")));
            // The client hanging up is what many of these tests expect.
            let _ = answer(
                head.first()
                    .and_then(|line| line.split(' ').nth(1))
                    .unwrap_or_default(),
                &mut stream,
            );
        })
    }

    /// `answer` gives the reply to each command.
    pub fn smtp(answer: fn(&str) -> &'static str) -> Fake {
        Fake::serve(move |mut stream, hear| {
            let _ = stream.write_all(b"220 relay\r\n");
            for line in BufReader::new(&stream).lines().map_while(Result::ok) {
                hear(&line);
                let _ = write!(&stream, "{}\r\n", answer(&line));
            }
        })
    }

    /// Stands between the client and a real IMAP server's plain port.
    pub fn imap_proxy(
        server: u16,
        meddle: impl Fn(&str) -> Meddle + Send + Sync + 'static,
    ) -> Fake {
        Fake::serve(move |client, hear| {
            let server = TcpStream::connect(("127.0.0.1", server)).unwrap();
            let (mut from_server, mut to_client) =
                (server.try_clone().unwrap(), client.try_clone().unwrap());
            thread::spawn(move || {
                std::io::copy(&mut from_server, &mut to_client)
                    .and_then(|_| to_client.shutdown(Shutdown::Both))
            });
            let mut frozen = false;
            for line in BufReader::new(&client).lines().map_while(Result::ok) {
                hear(&line);
                let _ = match if frozen {
                    Meddle::Freeze
                } else {
                    meddle(&line)
                } {
                    Meddle::Pass => (&server).write_all(format!("{line}\r\n").as_bytes()),
                    Meddle::Answer(lines, status) => (&client).write_all(
                        format!("{lines}{} {status}\r\n", line.split(' ').next().unwrap())
                            .as_bytes(),
                    ),
                    Meddle::Freeze => {
                        frozen = true;
                        Ok(())
                    }
                };
            }
            let _ = server.shutdown(Shutdown::Both);
        })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn source(&self) -> String {
        format!(
            "[[source]]\nkind = 'imap'\nhost = '127.0.0.1'\nport = {}\ntls = 'none'\nuser = 'test'\npassword_file = 'password'\n",
            self.port
        )
    }

    pub fn heard(&self, words: &str) -> Vec<String> {
        self.heard
            .lock()
            .unwrap()
            .iter()
            .filter(|text| text.contains(words))
            .cloned()
            .collect()
    }
}

/// `head` is the status, and any headers after it.
pub fn respond(stream: &mut TcpStream, head: &str, body: impl AsRef<[u8]>) -> std::io::Result<()> {
    write!(
        stream,
        "HTTP/1.1 {head}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
        body.as_ref().len()
    )?;
    stream.write_all(body.as_ref())
}
