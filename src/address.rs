//! An address that mail may be sent to.

use std::cmp::Ordering;
use std::fmt;

use lettre::message::Mailbox;

/// Compares without regard to case, and prints as it was written.
#[derive(Clone, Debug)]
pub struct Address {
    address: lettre::Address,
    key: String,
}

impl Address {
    /// The address in lower case, by which it is compared and stored.
    pub fn key(&self) -> &str {
        &self.key
    }

    pub fn envelope(&self) -> lettre::Address {
        self.address.clone()
    }
}

impl std::str::FromStr for Address {
    type Err = String;

    /// Also takes `Name <address>`. Quoting, `%` and `!` are refused: they can route a mail to
    /// a domain other than the one that the config allowed.
    fn from_str(text: &str) -> Result<Address, String> {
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
        let address = address.ok_or_else(|| {
            format!("{text:?} is not one mail address; write it like \"me@example.org\"")
        })?;
        Ok(Address {
            key: address.to_string().to_lowercase(),
            address,
        })
    }
}

/// `Name <address>` or a bare address. The name may hold any printable text.
pub fn mailbox(text: &str) -> Result<Mailbox, String> {
    let name = text
        .rsplit_once('<')
        .map(|(name, _)| crate::sanitize::one_line(name.trim().trim_matches('"'), 100));
    Ok(Mailbox::new(
        name.filter(|name| !name.is_empty()),
        text.parse::<Address>()?.address,
    ))
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.address.fmt(f)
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
