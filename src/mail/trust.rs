//! Whether a source accepts reports from a mail's sender.

use super::Mail;
use crate::globs::Globs;

/// Whose reports a source accepts. By default it accepts anyone's.
#[derive(Clone, Debug, Default)]
pub struct Trust {
    pub senders: Option<Globs>,
    /// What must have passed, and the name under which the user's own server says so.
    pub proof: Option<(Proof, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proof {
    Dkim,
    Dmarc,
}

/// Gives the reason if the source refuses reports in this mail.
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
    let Some((proof, server)) = &trust.proof else {
        return Ok(());
    };
    // Only the topmost header is the user's own server's; the sender can write any below it.
    let results = without_comments(
        &mail
            .header("authentication-results")
            .unwrap_or_default()
            .to_lowercase(),
    );
    let mut parts = results.split(';');
    if parts.next().and_then(|id| id.split_whitespace().next()) != Some(server) {
        return Err(format!(
            "its topmost Authentication-Results header is not from {server}"
        ));
    }
    let domain = mail.sender_domain().unwrap_or_default();
    let (method, pass) = match proof {
        Proof::Dkim => ("DKIM", "dkim=pass"),
        Proof::Dmarc => ("DMARC", "dmarc=pass"),
    };
    let passes = |result: &str| {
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
    if parts.any(passes) {
        Ok(())
    } else {
        Err(format!("{server} saw no {method} pass for {domain}"))
    }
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
