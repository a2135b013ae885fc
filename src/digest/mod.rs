//! News in, a mail out: text, HTML and MIME. Pure.

pub mod links;
mod message;
pub mod story;
mod view;
pub mod wording;

use crate::track::Dossier;
use crate::track::development::Development;
use crate::track::extent::Extent;
use std::collections::HashMap;
use std::sync::LazyLock;

use jiff::tz::TimeZone;
use lettre::message::Mailbox;
use minijinja::Environment;
use minijinja::value::Serde;
use url::Url;

use crate::address::Address;
use crate::time::Time;
use crate::track::news::News;
use crate::track::{Failure, FailureId, Id, PortChange, StoredReport};
use view::Budget;

/// Gmail clips a mail near 102 KB, and relays add headers.
pub const SIZE_LIMIT: usize = 88_000;

/// A failure as it stands for the recipient.
pub struct Entry {
    pub failure: Failure,
    pub news: News,
    /// How many mails about it came since the last digest.
    pub mails: usize,
    pub developments: Vec<Development>,
    /// The remarks that people keep on it.
    pub notes: Vec<String>,
    /// Where it fails and builds. This is known only for news that gets an excerpt.
    pub extent: Extent,
    /// For CHANGED, the headline that they knew. That failure may have had none.
    pub was: Option<Option<String>>,
    /// The errors of the targets that do not have the failure's headline.
    pub other_errors: Vec<OtherError>,
    /// For NOT FIXED, the change of the port that did not help.
    pub unhelpful: Option<PortChange>,
    /// It is WORSE, which it can be as well as NOT FIXED.
    pub is_worse: bool,
    /// It still fails, and is named to remind them of that.
    pub is_reminder: bool,
    pub under_mute: Option<UnderMute>,
}

pub struct OtherError {
    pub target: String,
    pub headline: String,
}

/// What a muted failure has done since the last digest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnderMute {
    CameBack,
    JoinedCause,
}

/// The excerpts that a digest had room for.
#[derive(Default)]
pub struct Excerpts {
    reports: Vec<StoredReport>,
    /// For each failure that was shown, the index of its item's report.
    items: HashMap<FailureId, usize>,
}

impl Excerpts {
    /// The report whose excerpt stands for the failure. For a cause, it may be another port's.
    pub fn of(&self, failure: FailureId) -> Option<&StoredReport> {
        self.reports.get(*self.items.get(&failure)?)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    News,
    Reminder,
    /// A month without news, in which this many mails were read in all.
    Heartbeat(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Topic {
    Unreadable,
    /// A further mail could not be read, for a reason that the operator knows of.
    UnreadableAgain,
    CannotSee,
    SeesAgain,
    /// Something that the operator may want to know, and that is worth no mail of its own.
    Remark,
    SourceDown,
    SourceBack,
    Parked,
}

/// Something that the operator should know about the daemon itself.
#[derive(Clone, Debug)]
pub struct Notice {
    pub topic: Topic,
    pub text: String,
}

/// All that a digest is written from.
pub struct Contents<'a> {
    pub occasion: Occasion,
    pub entries: &'a [Entry],
    /// How many mails this digest covers, apart from the late ones.
    pub mails: usize,
    /// Mails that belong to no entry, such as a success of a port that never failed.
    pub other_mails: usize,
    /// Mails about reports that an earlier digest told from build data.
    pub late_mails: usize,
    pub notices: &'a [Notice],
    /// What the recipient has muted by mail since the last digest.
    pub muted: &'a [String],
    pub since: Option<Time>,
    pub now: Time,
    pub zone: &'a TimeZone,
    pub report_url: Option<&'a Url>,
    /// Some of the mails were not mails to their readers, and so all are called reports.
    pub has_submissions: bool,
    /// Only the failures that get an excerpt are asked for.
    pub dossier: &'a dyn Fn(&Failure) -> anyhow::Result<Dossier>,
    pub mute_link: &'a dyn Fn(Id) -> Option<String>,
}

pub struct Envelope<'a> {
    pub from: &'a Mailbox,
    pub to: &'a Address,
    pub operator: Option<&'a Address>,
    /// With its angle brackets.
    pub message_id: String,
}

#[derive(Clone, Debug)]
pub struct Digest {
    pub to: Address,
    pub message_id: String,
    pub subject: String,
    pub text: String,
    /// The whole mail, as it is sent.
    pub bytes: Vec<u8>,
}

impl Digest {
    /// For a terminal.
    pub fn printed(&self) -> String {
        format!(
            "To: {}\nSubject: {}\n\n{}\n",
            self.to, self.subject, self.text
        )
    }
}

/// An environment in which block tags leave no blank lines. `.html` templates are escaped.
pub fn templates(
    sources: &[(&'static str, &'static str)],
) -> Result<Environment<'static>, minijinja::Error> {
    let mut environment = Environment::new();
    environment.set_syntax(
        minijinja::syntax::SyntaxConfig::builder()
            .trim_blocks(true)
            .lstrip_blocks(true)
            .build()?,
    );
    environment.add_filter("pad", |text: &str, width: usize| format!("{text:width$}"));
    environment.add_filter("fill", wording::fill);
    environment.add_filter("counted", crate::counts::count);
    environment.add_template("diagnosis.html", include_str!("templates/diagnosis.html"))?;
    for (name, source) in sources {
        environment.add_template(name, source)?;
    }
    Ok(environment)
}

static TEMPLATES: LazyLock<Result<Environment, minijinja::Error>> = LazyLock::new(|| {
    templates(&[
        ("digest.txt", include_str!("templates/digest.txt")),
        ("digest.html", include_str!("templates/digest.html")),
        ("digest.css", include_str!("templates/digest.css")),
    ])
});

/// Renders the digest, with less and less detail until it fits [`SIZE_LIMIT`].
pub fn compose(contents: &Contents, envelope: &Envelope) -> anyhow::Result<(Digest, Excerpts)> {
    let templates = TEMPLATES
        .as_ref()
        .map_err(|error| anyhow::anyhow!("a built-in template is broken: {error}"))?;
    let plan = view::Plan::new(contents)?;
    let mut budget = Budget::FULL;
    loop {
        let view = plan.view(budget);
        let value = minijinja::Value::from(Serde(&view));
        let text = templates
            .get_template("digest.txt")?
            .render(value.clone())?;
        let html = templates.get_template("digest.html")?.render(value)?;
        // Encoding only adds to the size, so what is too large without it need not be encoded.
        let smaller = budget.smaller(view.excerpts());
        let fits = |size: usize| size <= SIZE_LIMIT || smaller.is_none();
        if fits(text.len() + html.len()) {
            let bytes = message::build(envelope, contents.now, &view.subject, &text, &html)?;
            if fits(bytes.len()) {
                let digest = Digest {
                    to: envelope.to.clone(),
                    message_id: envelope.message_id.clone(),
                    subject: view.subject,
                    text,
                    bytes,
                };
                return Ok((digest, plan.into_excerpts(budget)));
            }
        }
        budget = smaller.unwrap_or(budget);
    }
}
