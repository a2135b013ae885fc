//! What a diagnostic means for its build, apart from its words.

use super::Category;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Kind {
    pub role: Role,
    pub confidence: Confidence,
    pub stops: Stops,
    pub category: Category,
    pub scope: RuleScope,
}

/// What a diagnostic does in the story of a build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Error,
    /// The builder ended the build, whatever else the log shows.
    Kill,
    /// A tool passes on the failure of what it ran. This is never the headline.
    GiveUp,
    /// A tool gives up, in words that are better than no headline.
    Summary,
    /// Some earlier errors were survived.
    Recovery(Covered),
    /// A warning, a command or the like.
    Noise,
}

/// The errors that a recovery covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Covered {
    /// Those of the command whose failure make ignores.
    Command,
    /// The last exception, which was caught.
    Exception,
    /// What a test printed before it passed.
    TestOutput,
    /// The latest run of errors in this category, such as those of a distfile's mirrors.
    Run(Category),
}

/// How sure it is that a row reports an error, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Confidence {
    /// It has a word of trouble in it.
    Word,
    /// It calls itself an error, in no tool's known format.
    Label,
    /// It is a known tool's own report.
    Known,
}

/// Whether the tool that prints a diagnostic ends its build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stops {
    Always,
    /// It counts as having stopped the build if some tool gives up soon after it.
    Usually,
    /// Scripts often carry on after it, so any sign of further work clears it.
    Sometimes,
}

/// Whose fault an error names. Only an error about something outside the port can be a cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RuleScope {
    Outside,
    Own,
    /// The wording does not say, so the names in the message decide.
    Unsaid,
}

pub(super) const KNOWN: Kind = Kind {
    role: Role::Error,
    confidence: Confidence::Known,
    stops: Stops::Usually,
    category: Category::Other,
    scope: RuleScope::Unsaid,
};
pub(super) const FATAL: Kind = KNOWN.fatal();
pub(super) const SURVIVABLE: Kind = Kind {
    stops: Stops::Sometimes,
    ..KNOWN
};
pub(super) const LABELLED: Kind = Kind {
    confidence: Confidence::Label,
    ..KNOWN
};
pub(super) const WORD: Kind = Kind {
    confidence: Confidence::Word,
    ..KNOWN
};
pub(super) const KILL: Kind = Kind {
    role: Role::Kill,
    ..FATAL
};
pub(super) const GIVE_UP: Kind = Kind {
    role: Role::GiveUp,
    ..KNOWN
};
pub(super) const SUMMARY: Kind = Kind {
    role: Role::Summary,
    ..KNOWN
};
pub(super) const NOISE: Kind = Kind {
    role: Role::Noise,
    ..KNOWN
};

pub(super) const fn recovery(covered: Covered) -> Kind {
    Kind {
        role: Role::Recovery(covered),
        ..KNOWN
    }
}

impl Kind {
    pub const fn of(self, category: Category) -> Kind {
        Kind { category, ..self }
    }

    pub const fn fatal(self) -> Kind {
        Kind {
            stops: Stops::Always,
            ..self
        }
    }

    pub const fn outside(self) -> Kind {
        Kind {
            scope: RuleScope::Outside,
            ..self
        }
    }

    pub const fn own(self) -> Kind {
        Kind {
            scope: RuleScope::Own,
            ..self
        }
    }

    pub fn gives_up(self) -> bool {
        matches!(self.role, Role::GiveUp | Role::Summary)
    }
}
