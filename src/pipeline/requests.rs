//! Everything that is asked of log hosts, and what comes back.

use super::builds::good_logs::GoodLogSearch;
use super::builds::recoveries::MailedBuilder;
use super::reader::{FetchedLog, Reader};
use crate::base::unpack::Packed;
use crate::fetch::build_data::{BuildDataRequest, BuildDataResponse, JailList, Validators};
use crate::fetch::buildbot::BuilderLink;
use crate::fetch::good_builds::{Search, Searched, inputs_of};
use crate::fetch::log::Log;
use crate::fetch::scheduler::Purpose;
use crate::fetch::{Fetcher, Link, Unavailable};
use crate::intake::Outcome;
use crate::intake::submission::Submission;
use crate::poudriere::build_data::BuildData;
use crate::poudriere::index::Listed;
use crate::store::{BuilderRow, DueLog, JailLead, JailRow, PortId};
use crate::system::fault;

pub enum Request {
    /// The log of a report. If it `is_patient`, a passing fault is waited out.
    Log {
        due: DueLog,
        link: Link,
        is_patient: bool,
    },
    /// The new and changed builds of a jail.
    Builds(Box<(JailRow, BuildDataRequest)>),
    /// A builder's list of jails.
    Jails(Box<BuilderRow>),
    /// The builds in a folder to which a jail may have moved.
    Lead(JailLead),
    /// The last builds of a jail in which some ports built.
    GoodBuilds(Box<(GoodLogSearch, Search)>),
    /// The inputs in the log of a port's good build.
    GoodLog(PortId, String),
    /// The later builds of a Buildbot's builder.
    LaterBuilds(Box<MailedBuilder>),
}

pub enum Response {
    Log(DueLog, Result<Box<FetchedLog>, Unavailable>),
    Builds(Box<(JailRow, Result<BuildDataResponse, Unavailable>)>),
    Jails(BuilderRow, Result<JailList, Unavailable>),
    Lead(JailLead, Result<Vec<Listed>, Unavailable>),
    GoodBuilds(Box<(GoodLogSearch, Searched)>),
    GoodLog(PortId, String, Result<Packed, Unavailable>),
    LaterBuilds(Box<MailedBuilder>, Result<Vec<Submission>, Unavailable>),
}

/// The log hosts, real or simulated. The calls block.
pub trait Hosts {
    fn log(&self, link: &Link, is_patient: bool) -> Result<Log, Unavailable>;
    fn changed_builds(&self, request: &BuildDataRequest) -> Result<BuildDataResponse, Unavailable>;
    fn jails(&self, builder: &BuilderRow) -> Result<JailList, Unavailable>;
    fn index(&self, jail: &str) -> Result<Vec<Listed>, Unavailable>;
    fn build(&self, jail: &str, name: &str) -> Result<BuildData, Unavailable>;

    /// Simulated hosts have no Buildbot, unless they say otherwise.
    fn later_builds(&self, _builder: &mut MailedBuilder) -> Result<Vec<Submission>, Unavailable> {
        Err(Unavailable::Unlisted)
    }
}

/// Turns a panic into an error, so that it costs only the one request.
fn contained<T>(work: impl FnOnce() -> Result<T, Unavailable>) -> Result<T, Unavailable> {
    fault::contain(work).map_err(Unavailable::Bug).flatten()
}

impl Request {
    /// Returns a link on the host that is asked, and what the request is for.
    pub fn link_and_purpose(&self) -> (&str, Purpose) {
        match self {
            Request::Log { due, link, .. } if due.tries == 0 => (&link.url, Purpose::FirstLog),
            Request::Log { link, .. } => (&link.url, Purpose::RetriedLog),
            Request::Builds(request) => (&request.0.url, Purpose::BuildData),
            Request::Jails(builder) => (&builder.url, Purpose::BuildData),
            Request::Lead(lead) => (&lead.url, Purpose::BuildData),
            Request::GoodBuilds(search) => (&search.1.url, Purpose::GoodLog),
            Request::GoodLog(_, url) => (url, Purpose::GoodLog),
            Request::LaterBuilds(builder) => (&builder.link, Purpose::BuildData),
        }
    }

    /// Asks the hosts. This blocks.
    pub fn run(self, hosts: &dyn Hosts) -> Response {
        match self {
            Request::Log {
                due,
                link,
                is_patient,
            } => Response::Log(
                due,
                contained(|| FetchedLog::new(hosts.log(&link, is_patient)?).map(Box::new)),
            ),
            Request::Builds(request) => {
                let response = contained(|| hosts.changed_builds(&request.1));
                Response::Builds(Box::new((request.0, response)))
            }
            Request::Jails(builder) => {
                let list = contained(|| hosts.jails(&builder));
                Response::Jails(*builder, list)
            }
            Request::Lead(lead) => {
                let index = contained(|| hosts.index(&lead.url));
                Response::Lead(lead, index)
            }
            Request::GoodBuilds(search) => {
                let searched = search.1.run(
                    |jail| contained(|| hosts.index(jail)),
                    |jail, name| contained(|| hosts.build(jail, name)),
                );
                Response::GoodBuilds(Box::new((search.0, searched)))
            }
            Request::LaterBuilds(mut builder) => {
                let builds = contained(|| hosts.later_builds(&mut builder));
                Response::LaterBuilds(builder, builds)
            }
            Request::GoodLog(port, url) => {
                let link = Link {
                    url,
                    outcome: Outcome::Built,
                    only_inputs: true,
                    ..Link::default()
                };
                let inputs = contained(|| inputs_of(hosts.log(&link, false)?));
                Response::GoodLog(port, link.url, inputs)
            }
        }
    }
}

pub struct RealHosts<'a> {
    pub fetcher: &'a Fetcher,
    pub reader: &'a Reader,
}

impl Hosts for RealHosts<'_> {
    fn log(&self, link: &Link, is_patient: bool) -> Result<Log, Unavailable> {
        self.fetcher.log(link, &self.reader.diagnoser, is_patient)
    }

    fn changed_builds(&self, request: &BuildDataRequest) -> Result<BuildDataResponse, Unavailable> {
        self.fetcher.build_data(request)
    }

    fn jails(&self, builder: &BuilderRow) -> Result<JailList, Unavailable> {
        self.fetcher
            .jails_of_builder(&builder.url, &builder.validators)
    }

    fn index(&self, jail: &str) -> Result<Vec<Listed>, Unavailable> {
        Ok(self.fetcher.builds_of_jail(jail, &Validators::default())?.1)
    }

    fn build(&self, jail: &str, name: &str) -> Result<BuildData, Unavailable> {
        self.fetcher.build(jail, name)
    }

    fn later_builds(&self, builder: &mut MailedBuilder) -> Result<Vec<Submission>, Unavailable> {
        let link = url::Url::parse(&builder.link)
            .ok()
            .and_then(|url| Some(BuilderLink::of(&url)?.0));
        link.ok_or(Unavailable::Unlisted)?.new_builds(
            self.fetcher,
            &builder.name,
            &mut builder.seen,
            builder.failing_since,
        )
    }
}
