//! Where a digest may be sent: to a mail address, or to a channel by its name.

use std::cmp::Ordering;
use std::fmt;

use lettre::message::Mailbox;

/// Compares without regard to case, and prints as it was written.
#[derive(Clone, Debug)]
pub struct Address {
    /// A channel has none.
    mail: Option<lettre::Address>,
    key: String,
}

impl Address {
    /// The address in lower case, by which it is compared and stored.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// The address for a mail's header and envelope. A channel has none.
    pub fn mail(&self) -> Option<&lettre::Address> {
        self.mail.as_ref()
    }

    /// The channel of this name.
    pub fn channel(name: &str) -> Result<Address, String> {
        let key = name.trim().to_lowercase();
        if key.is_empty()
            || !key
                .chars()
                .all(|c| c.is_alphanumeric() || "._-#".contains(c))
        {
            return Err(format!(
                "{name:?} is neither one mail address nor a channel's name; write it like \"me@example.org\" or \"ports-room\""
            ));
        }
        Ok(Address { mail: None, key })
    }

    /// A mail address or a channel's name. Text from a mail must go through `parse` instead, so
    /// that it cannot name a channel.
    pub fn of_recipient(text: &str) -> Result<Address, String> {
        if text.contains('@') {
            text.parse()
        } else {
            Address::channel(text)
        }
    }
}

impl std::str::FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Address, String> {
        let mail = mail_address(text)?;
        Ok(Address {
            key: mail.to_string().to_lowercase(),
            mail: Some(mail),
        })
    }
}

/// Also takes `Name <address>`. Quoting, `%` and `!` are refused: they can route a mail to
/// a domain other than the one that the config allowed.
fn mail_address(text: &str) -> Result<lettre::Address, String> {
    let plain = |user: &str| {
        !user.starts_with('-')
            && user
                .chars()
                .all(|c| c.is_alphanumeric() || "._+-='".contains(c))
    };
    let bare = text
        .rsplit('<')
        .next()
        .unwrap_or(text)
        .trim()
        .trim_end_matches('>');
    let address = bare
        .parse::<lettre::Address>()
        .ok()
        .filter(|address| plain(address.user()) && text.matches('@').count() == 1);
    address.ok_or_else(|| {
        format!("{text:?} is not one mail address; write it like \"me@example.org\"")
    })
}

/// `Name <address>` or a bare address. The name may hold any printable text.
pub fn mailbox(text: &str) -> Result<Mailbox, String> {
    let name = text
        .rsplit_once('<')
        .map(|(name, _)| crate::base::sanitize::one_line(name.trim().trim_matches('"'), 100));
    Ok(Mailbox::new(
        name.filter(|name| !name.is_empty()),
        mail_address(text)?,
    ))
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.mail {
            Some(mail) => mail.fmt(f),
            None => self.key.fmt(f),
        }
    }
}

impl PartialEq for Address {
    fn eq(&self, other: &Address) -> bool {
        self.key == other.key
    }
}

impl Eq for Address {}

impl PartialOrd for Address {
    fn partial_cmp(&self, other: &Address) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Address {
    fn cmp(&self, other: &Address) -> Ordering {
        self.key.cmp(&other.key)
    }
}
