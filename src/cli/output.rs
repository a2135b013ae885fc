//! Results on stdout: JSON, or clean text with colour on a terminal.

use std::io::{BufWriter, IsTerminal, Stdout, Write};

use anyhow::Result;
use serde::Serialize;

use crate::diagnose::Finding;
use crate::digest::wording;
use crate::text::clean;

#[derive(Clone, Copy)]
pub enum Tone {
    Plain,
    Strong,
    Dim,
    Bad,
    Good,
}

pub struct Output {
    pub json: bool,
    colour: bool,
    stdout: BufWriter<Stdout>,
}

impl Output {
    pub fn new(json: bool) -> Output {
        let colour = std::io::stdout().is_terminal()
            && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        Output { json, colour, stdout: BufWriter::new(std::io::stdout()) }
    }

    pub fn flush(&mut self) -> Result<()> {
        Ok(self.stdout.flush()?)
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
        Ok(self.stdout.write_all(bytes)?)
    }

    pub fn value(&mut self, value: &impl Serialize) -> Result<()> {
        self.bytes(&serde_json::to_vec_pretty(value)?)?;
        self.bytes(b"\n")
    }

    /// One line. The only escapes in it are those of the tones.
    pub fn parts(&mut self, parts: &[(Tone, &str)]) -> Result<()> {
        for (tone, text) in parts {
            let code = match tone {
                Tone::Strong if self.colour => "1",
                Tone::Dim if self.colour => "2",
                Tone::Bad if self.colour => "1;31",
                Tone::Good if self.colour => "32",
                _ => {
                    self.bytes(clean(text).as_bytes())?;
                    continue;
                }
            };
            write!(self.stdout, "\x1b[{code}m{}\x1b[0m", clean(text))?;
        }
        self.bytes(b"\n")
    }

    pub fn lines(&mut self, text: &str) -> Result<()> {
        text.split('\n').try_for_each(|line| self.parts(&[(Tone::Plain, line.trim_end_matches('\r'))]))
    }

    pub fn heading(&mut self, text: &str) -> Result<()> {
        self.bytes(b"\n")?;
        self.parts(&[(Tone::Strong, text)])
    }

    /// `name: value`, if there is a value.
    pub fn field(&mut self, name: &str, value: Option<&str>) -> Result<()> {
        value.map_or(Ok(()), |value| {
            self.parts(&[(Tone::Dim, &format!("{:12}", format!("{name}:"))), (Tone::Plain, value)])
        })
    }

    /// With line numbers, and `>` at the headline.
    pub fn excerpt(&mut self, finding: &Finding) -> Result<()> {
        for row in wording::excerpt(finding) {
            if row.after_gap {
                self.parts(&[(Tone::Dim, "      ...")])?;
            }
            let (mark, tone) = if row.is_headline { ('>', Tone::Bad) } else { (' ', Tone::Plain) };
            self.parts(&[(Tone::Dim, &format!("{mark}{:8}  ", row.line)), (tone, &row.text)])?;
        }
        Ok(())
    }
}

#[derive(Serialize)]
pub struct LineJson<'a> {
    line: u64,
    text: &'a str,
}

impl<'a> From<&'a crate::diagnose::Line> for LineJson<'a> {
    fn from(line: &'a crate::diagnose::Line) -> Self {
        LineJson { line: line.number, text: &line.text }
    }
}

pub fn excerpt_json(finding: &Finding) -> Vec<LineJson<'_>> {
    finding.excerpt.iter().map(LineJson::from).collect()
}

pub fn digest_json(digest: &crate::digest::Digest) -> serde_json::Value {
    serde_json::json!({ "to": digest.to.to_string(), "subject": digest.subject, "text": digest.text })
}
