//! Whether a source accepts reports from a mail's sender.

use super::Mail;
use crate::base::globs::Globs;

/// Whose reports a source accepts. By default it accepts anyone's.
#[derive(Clone, Debug, Default)]
pub struct Trust {
    pub senders: Option<Globs>,
    /// What must have passed, and the name under which the user's own server says so.
    pub proof: Option<(Proof, ServerName)>,
}

/// The `authserv_id` of a source: a name or a glob, or else nothing for a server that gives no
/// name.
#[derive(Clone, Debug)]
pub struct ServerName {
    pub written: String,
    globs: Globs,
}

impl ServerName {
    pub fn new(text: &str) -> Result<ServerName, String> {
        let written = text.trim().to_lowercase();
        let pattern = if written == "none" { "" } else { &written };
        Ok(ServerName {
            globs: Globs::new(&[pattern])?,
            written,
        })
    }
}

/// One Authentication-Results header, in lower case and without comments.
struct Results {
    /// Microsoft 365 starts with its first result, so its name is empty.
    server: String,
    results: Vec<String>,
}

impl Results {
    fn parse(header: &str) -> Results {
        let text = without_comments(&header.to_lowercase());
        let mut results: Vec<_> = text.split(';').map(|part| part.trim().to_owned()).collect();
        let first = results
            .first()
            .and_then(|first| first.split_whitespace().next());
        let server = first
            .filter(|word| !word.contains('='))
            .unwrap_or_default()
            .to_owned();
        results.retain(|result| result.contains('='));
        Results { server, results }
    }

    fn judges_sender(&self) -> bool {
        let is_about_sender = |result: &String| {
            ["dkim=", "dmarc=", "spf="]
                .iter()
                .any(|method| result.starts_with(method))
        };
        self.results.iter().any(is_about_sender)
    }
}

/// The results of the user's own server. It writes the topmost header, and some servers write a
/// run of them under one name. The sender can write any header below those, even right below, so
/// the first of the run that judges the sender decides.
fn own_results(mail: &Mail, name: &ServerName) -> Option<Results> {
    let is_results =
        |(name, _): &&(String, String)| name.eq_ignore_ascii_case("authentication-results");
    let run = mail
        .headers
        .iter()
        .skip_while(|header| !is_results(header))
        .take_while(is_results);
    let mut run = run.map(|(_, value)| Results::parse(value));
    let top = run.next().filter(|top| name.globs.matches(&top.server))?;
    if top.judges_sender() {
        return Some(top);
    }
    let deciding = run
        .take_while(|next| next.server == top.server)
        .find(Results::judges_sender);
    Some(deciding.unwrap_or(top))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proof {
    Dkim,
    Dmarc,
}

/// Returns the reason if the source refuses reports in this mail.
pub fn check(mail: &Mail, trust: &Trust) -> Result<(), String> {
    if trust.senders.is_none() && trust.proof.is_none() {
        return Ok(());
    }
    if mail
        .headers
        .iter()
        .filter(|(name, _)| name.eq_ignore_ascii_case("from"))
        .count()
        != 1
    {
        return Err("it does not have exactly one From header".into());
    }
    let from = mail.from.as_deref().unwrap_or_default();
    if trust
        .senders
        .as_ref()
        .is_some_and(|senders| !senders.matches(from))
    {
        return Err(format!(
            "its sender {from} is not among the source's `senders`"
        ));
    }
    let Some((proof, name)) = &trust.proof else {
        return Ok(());
    };
    let server = if name.written.is_empty() {
        "a server without a name"
    } else {
        &name.written
    };
    let Some(Results { results, .. }) = own_results(mail, name) else {
        return Err(format!(
            "its topmost Authentication-Results header is not from {server}"
        ));
    };
    let domain = mail.sender_domain().unwrap_or_default();
    let (method, pass) = match proof {
        Proof::Dkim => ("DKIM", "dkim=pass"),
        Proof::Dmarc => ("DMARC", "dmarc=pass"),
    };
    let passes = |result: &String| {
        let mut words = result.split_whitespace();
        let passed = words.next() == Some(pass);
        let signer = words.find_map(|word| {
            ["header.d=", "header.i=", "header.from="]
                .iter()
                .find_map(|key| word.strip_prefix(key))
        });
        let signer = signer.and_then(|signer| signer.rsplit('@').next());
        // DMARC is about the From domain by definition; anyone can pass DKIM for their own.
        passed
            && signer.map_or(*proof == Proof::Dmarc, |signer| {
                domain == signer || domain.ends_with(&format!(".{signer}"))
            })
    };
    if results.iter().any(passes) {
        Ok(())
    } else {
        Err(format!("{server} saw no {method} pass for {domain}"))
    }
}

/// Returns whether any server has found the mail to fail DMARC. A sender gains nothing by forging
/// that.
pub fn has_failed_dmarc(mail: &Mail) -> bool {
    let headers = mail
        .headers
        .iter()
        .filter(|(name, _)| name.eq_ignore_ascii_case("authentication-results"));
    headers
        .flat_map(|(_, value)| Results::parse(value).results)
        .any(|result| result.replace(' ', "").starts_with("dmarc=fail"))
}

/// Drops `(comments)` and `"quoted text"`, which can repeat what the sender wrote.
fn without_comments(text: &str) -> String {
    let mut depth = 0usize;
    let mut quoted = false;
    let mut escaped = false;
    let keep = |c: &char| {
        let inside = depth > 0 || quoted;
        match c {
            _ if escaped => escaped = false,
            '\\' => escaped = true,
            '"' if depth == 0 => quoted = !quoted,
            '(' if !quoted => depth += 1,
            ')' if !quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        !inside && depth == 0 && !quoted
    };
    text.chars().filter(keep).collect()
}
