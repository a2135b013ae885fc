//! What the rest of the program may ask about the sender of a report.

/// A sender of which nothing is known: a submitted log, or a format from the config.
pub static OTHER: Sender = Sender {
    name: "other",
    quotes_whole_log: None,
    repeats: false,
    fixes: Fixes::Reported,
    order: Order::ByTime,
    addressees: Addressees::Maintainers,
    framework: Framework::Other,
};

/// One kind of sender and its habits.
#[derive(Debug)]
pub struct Sender {
    /// The state knows a sender by this name together with `repeats`, so neither may change.
    pub name: &'static str,
    /// Says whether the text that a mail quotes is the whole log. It is `None` for a sender that
    /// has no built-in mail format.
    pub quotes_whole_log: Option<fn(&[u8]) -> bool>,
    /// It reports every failed build and not only a change, so its silence means something.
    pub repeats: bool,
    pub fixes: Fixes,
    pub order: Order,
    pub addressees: Addressees,
    pub framework: Framework,
}

impl PartialEq for Sender {
    fn eq(&self, other: &Sender) -> bool {
        (self.name, self.repeats) == (other.name, other.repeats)
    }
}

/// How it becomes known that a port builds again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fixes {
    /// The sender reports the success itself.
    Reported,
    /// The sender never says, but its links lead into a poudriere jail whose data lists what was
    /// built.
    InBuildData,
}

/// Which of two builds is the later.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    ByTime,
    /// Builds overlap and are mailed as they end, so their numbers say more than their dates.
    /// A build whose name is not a number still goes by its date.
    ByNumber,
}

/// Whom a sender mails about a failed build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressees {
    /// It mails the same people about each build.
    Maintainers,
    /// It mails those whose commits are in that build, and forgets those of the builds before.
    Committers,
}

/// What the ports of a sender are built with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framework {
    /// The FreeBSD ports tree, with its flavors, make targets and bug tracker.
    Ports,
    Other,
}

impl Default for &'static Sender {
    fn default() -> Self {
        &OTHER
    }
}
