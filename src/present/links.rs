//! Links from a failure to the places where it gets fixed.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::wording;
use crate::base::address::Address;
use crate::base::sanitize::clip;
use crate::intake::recognise::mute_subject;
use crate::poudriere::names::JailNames;
use crate::track::{Failure, StoredReport};

const BUGZILLA: &str = "https://bugs.freebsd.org/bugzilla/";
const PORT_BUGS: &str = "product=Ports%20%26%20Packages&component=Individual%20Port%28s%29";

/// What is escaped in a link's path or query.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'/');

fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

fn is_freebsd_port(failure: &Failure) -> bool {
    failure.poudriere && failure.port.matches('/').count() == 1
}

pub fn history(failure: &Failure) -> Option<String> {
    is_freebsd_port(failure).then(|| {
        format!(
            "https://cgit.freebsd.org/ports/log/{}",
            encode(&failure.port)
        )
    })
}

/// A link to the open bugs that have the port in their summary.
pub fn find_bugs(failure: &Failure) -> Option<String> {
    let search = "query_format=advanced&resolution=---&short_desc_type=allwordssubstr";
    is_freebsd_port(failure).then(|| {
        format!(
            "{BUGZILLA}buglist.cgi?{PORT_BUGS}&{search}&short_desc={}",
            encode(&failure.port)
        )
    })
}

/// The command that builds the port as the failed build did. `names` are from its jail's build
/// data.
pub fn testport(
    failure: &Failure,
    lead: &StoredReport,
    names: Option<JailNames>,
) -> Option<String> {
    let report = &lead.report;
    let names = names
        .or(JailNames::guess(&report.target))
        .filter(|_| is_freebsd_port(failure))?;
    names.testport(&failure.port, report.flavor.as_deref())
}

/// Bugzilla assigns a bug to the maintainer when its summary starts with the port.
pub fn bug_summary(failure: &Failure) -> String {
    let phase = failure
        .phase
        .as_deref()
        .map(|phase| format!(" in {phase}"))
        .unwrap_or_default();
    format!(
        "{}: fails{phase}: {}",
        failure.port,
        clip(&wording::brief(failure), 100)
    )
}

/// A link to Bugzilla's form for a new bug, filled in.
pub fn new_bug(failure: &Failure, lead: &StoredReport) -> Option<String> {
    if !is_freebsd_port(failure) {
        return None;
    }
    let targets = failure.targets().join(", ");
    let headline = failure.headline.as_deref().unwrap_or_default();
    let comment = format!(
        "Reported on {}.\n\n{}",
        clip(&targets, 120),
        clip(headline, 160)
    );
    Some(format!(
        "{BUGZILLA}enter_bug.cgi?{PORT_BUGS}&short_desc={}&bug_file_loc={}&comment={}",
        encode(&bug_summary(failure)),
        encode(lead.report.log_url.as_deref().unwrap_or_default()),
        encode(&comment),
    ))
}

pub fn mute(reply_address: &Address, token: &str) -> String {
    format!(
        "mailto:{reply_address}?subject={}",
        encode(&mute_subject(token))
    )
}
