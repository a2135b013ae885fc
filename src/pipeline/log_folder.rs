//! Makes a report of a failed port in poudriere's log folder.

use anyhow::{Context, Result, anyhow};

use super::reader::{Arrival, FetchedLog, Kept, Reach, Reader};
use crate::base::hash::stable_hash;
use crate::config::LogFolder;
use crate::diagnose::{Evidence, Known, Verdict};
use crate::fetch::log;
use crate::intake::recognise::Content;
use crate::intake::sender::poudriere;
use crate::intake::{Origin, Report};
use crate::mail::name;
use crate::poudriere::names::split_package;
use crate::source::poudriere::FailedPort;
use crate::store::ArrivalKey;
use crate::system::fault;
use crate::track::{Basis, DiagnosedReport};

impl Reader {
    /// Reads and diagnoses the port's log. This blocks.
    pub fn read_failed_port(&self, folder: &LogFolder, failed: &FailedPort) -> Result<Arrival> {
        let entry = failed.entry.as_ref();
        let phase = entry
            .and_then(|entry| entry.phase.as_deref())
            .map(String::from);
        let known = Known {
            verdict: Some(Verdict::Failed),
            phase: phase.clone(),
        };
        let FetchedLog {
            mut analysis,
            kept,
            mut basis,
        } = fault::contain(|| self.read_log_file(folder, failed, known))
            .unwrap_or_else(|bug| Err(anyhow!("it {bug}")))
            .with_context(|| format!("cannot read {}", failed.log.display()))?;

        let facts = &analysis.facts;
        let (base, version) = split_package(&failed.package);
        let port = entry.map(|entry| entry.port()).or(facts.port.as_deref());
        let mut report = Report {
            sender: &poudriere::SENDER,
            port: name(port.unwrap_or(base)),
            flavor: entry.and_then(|entry| entry.flavor()).map(name),
            target: name(&failed.build.jail),
            build: Some(name(&failed.build.name)),
            package: name(&failed.package),
            version: version.map(name),
            phase: phase
                .as_ref()
                .or(analysis.diagnosis.phase.as_ref())
                .map(|phase| name(phase)),
            dated: failed.ended,
            ..Report::default()
        };
        report.learn(&analysis.facts);
        folder.adopt(&mut report, &self.config.senders.farm_names);

        if basis.is_log() && self.is_cut_short(&report, &analysis) {
            basis = Basis::LogStart;
            analysis.diagnosis.evidence = Evidence::Unknown;
        }

        let key = format!("{} Time({})", failed.log.display(), report.time().0);
        let diagnosed = DiagnosedReport {
            report,
            diagnosis: analysis.diagnosis,
            basis,
            echoes: Vec::new(),
            origin: Origin::LogFolder,
        };
        Ok(Arrival {
            is_undated: false,
            key: ArrivalKey(stable_hash(&[key.as_bytes()])),
            mail: None,
            date: Some(failed.ended),
            content: Content::Report(Box::new(diagnosed)),
            kept,
            reach: Reach::Port,
        })
    }

    fn read_log_file(
        &self,
        folder: &LogFolder,
        failed: &FailedPort,
        known: Known,
    ) -> Result<FetchedLog> {
        let mut file = match crate::system::files::open_inside(&folder.path, &failed.log) {
            Ok(file) => file,
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {
                return Err(error.into());
            }
            Err(_) => {
                return Ok(FetchedLog {
                    analysis: self.diagnoser.diagnose(&[], known),
                    kept: Kept::default(),
                    basis: Basis::NoLog("is not in the log folder".into()),
                });
            }
        };
        let log = log::diagnose(&mut file, &self.diagnoser, known)?;
        FetchedLog::new(log).map_err(|why| anyhow!("it {why}"))
    }
}
