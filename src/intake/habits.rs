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

/// nixbot, and any Nix log that is submitted.
pub static NIX: Sender = Sender {
    name: "nix",
    framework: Framework::Nix,
    ..OTHER
};

pub static GN_BOT: Sender = Sender {
    name: "llvm-gn",
    order: Order::ByNumber,
    framework: Framework::Bots,
    ..OTHER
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Framework {
    /// The FreeBSD ports tree, with its flavors, make targets and bug tracker.
    Ports,
    Nix,
    /// Builders that each build and test one project's newest commit, as LLVM's do.
    Bots,
    #[default]
    Other,
}

/// Each farm's own words.
impl Framework {
    /// What it calls the thing that it builds.
    pub fn port(self) -> &'static str {
        match self {
            Framework::Ports | Framework::Other => "port",
            Framework::Nix => "package",
            Framework::Bots => "builder",
        }
    }

    /// What it calls the thing that it builds for.
    pub fn target(self) -> &'static str {
        match self {
            Framework::Ports => "jail",
            Framework::Nix => "system",
            Framework::Bots | Framework::Other => "target",
        }
    }

    /// The one that all of these are, if they are of one kind.
    pub fn of_all(frameworks: impl IntoIterator<Item = Framework>) -> Framework {
        frameworks
            .into_iter()
            .reduce(|one, other| if one == other { one } else { Framework::Other })
            .unwrap_or_default()
    }
}

impl Default for &'static Sender {
    fn default() -> Self {
        &OTHER
    }
}
