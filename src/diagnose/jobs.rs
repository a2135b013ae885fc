//! Works out what came of each error: whether it stopped the build, or was survived.
//!
//! Where a tool says which job failed, that decides. Elsewhere this is a heuristic: an error has
//! stopped the build if some tool gives up soon after it, or after a run of further errors.

use super::diagnostic::{Diagnostic, FailureProof, Survival};
use super::kind::{Confidence, Covered, Role, Stops};
use super::remedy::Remedy;
use super::rows::Row;

/// A recovery reaches back this many rows from one error to the next: the output of one command.
const RECOVERY_REACH: usize = 30;

/// How many unrelated rows may lie between an error and a tool that gives up. The vaguer the error,
/// the closer that has to be.
const fn reach(confidence: Confidence) -> usize {
    match confidence {
        Confidence::Known => 40,
        Confidence::Label => 12,
        Confidence::Word => 5,
    }
}

pub(super) fn settle_fates(diagnostics: &mut [Diagnostic], rows: &[Row]) {
    for diagnostic in diagnostics
        .iter_mut()
        .filter(|diagnostic| diagnostic.kind.stops == Stops::Always)
    {
        diagnostic.fate = Survival::Stopped(FailureProof::AlwaysFatal);
    }
    tie_to_ninja_jobs(diagnostics, rows);
    tie_to_make_jobs(diagnostics, rows);
    for index in 0..diagnostics.len() {
        if let Role::Recovery(covered) = diagnostics[index].kind.role {
            let (earlier, rest) = diagnostics.split_at_mut(index);
            recovery(earlier, &rest[0], covered, rows);
        }
    }
    pass_over_installed_dependencies(diagnostics);
    pass_over_survived_faults(diagnostics, rows);
    stop_where_tools_give_up(diagnostics, rows);
}

/// The ports framework says `not found` of each dependency before it installs or builds it. That is
/// the error only if no tool reports one afterwards.
fn pass_over_installed_dependencies(diagnostics: &mut [Diagnostic]) {
    let is_not_found = |diagnostic: &Diagnostic| diagnostic.remedy == Some(Remedy::DependsLine);
    let last_error = diagnostics.iter().rposition(|diagnostic| {
        diagnostic.is_error(Confidence::Known) && !is_not_found(diagnostic)
    });
    for diagnostic in diagnostics[..last_error.unwrap_or(0)]
        .iter_mut()
        .filter(|diagnostic| is_not_found(diagnostic))
    {
        diagnostic.fate = Survival::Survived;
    }
}

/// A full disk, a lack of memory or a missing network stops a build at once. So it was survived if
/// the build went on with its work, no tool gave up, and an error of another kind came later.
fn pass_over_survived_faults(diagnostics: &mut [Diagnostic], rows: &[Row]) {
    /// Parallel jobs may start this many steps before they meet the same fault.
    const STEPS_GONE_ON: usize = 8;
    let mut later_error: Option<usize> = None;
    let mut steps = 0;
    for diagnostic in diagnostics.iter_mut().rev() {
        let at = diagnostic.block.start;
        if diagnostic.gives_up() {
            later_error = None;
        } else if diagnostic.is_error(Confidence::Known)
            && !diagnostic.kind.category.blames_builder()
            && diagnostic.remedy != Some(Remedy::Network)
        {
            (later_error, steps) = (Some(at), 0);
        } else if let Some(until) = later_error.filter(|_| diagnostic.is_error(Confidence::Known)) {
            steps += rows[at..until].iter().filter(|row| is_work(row)).count();
            later_error = Some(at);
            if steps > STEPS_GONE_ON
                && diagnostic.fate != Survival::Stopped(FailureProof::JobFailed)
            {
                diagnostic.fate = Survival::Survived;
            }
        }
    }
}

pub(super) fn is_ninja_verdict(diagnostic: &Diagnostic) -> bool {
    diagnostic.kind.role == Role::GiveUp && diagnostic.headline.starts_with("FAILED: ")
}

/// ninja prints `FAILED: target`, then that job's output, and then goes on with other jobs.
fn tie_to_ninja_jobs(diagnostics: &mut [Diagnostic], rows: &[Row]) {
    let mut output = 0..0;
    for diagnostic in diagnostics {
        let at = diagnostic.block.start;
        if is_ninja_verdict(diagnostic) {
            let end = if output.contains(&at) {
                Some(output.end)
            } else {
                (at..rows.len()).find(|index| rows[*index].is_progress())
            };
            output = at..end.unwrap_or(rows.len());
        } else if output.contains(&at) && diagnostic.kind.role == Role::Error {
            diagnostic.fate = Survival::Stopped(FailureProof::JobFailed);
            diagnostic.context.push(output.start);
        }
    }
}

/// A row in which make says that a job failed, such as `gmake[2]: *** [Makefile:9: io.o] Error 1`.
struct MakeVerdict<'a> {
    /// How deeply that make is nested. BSD make does not say.
    level: Option<u32>,
    target: Option<&'a str>,
}

impl MakeVerdict<'_> {
    fn read(text: &str) -> MakeVerdict<'_> {
        let (program, rest) = text
            .split_once(": ")
            .filter(|(program, _)| program.contains("make"))
            .unzip();
        let level = program.map(|program| {
            in_brackets(program)
                .and_then(|level| level.parse().ok())
                .unwrap_or(0)
        });
        MakeVerdict {
            level,
            target: in_brackets(rest.unwrap_or(text)).and_then(|job| job.rsplit(' ').next()),
        }
    }

    /// Returns whether the target is made from the error's file, as `io.o` or `libfoo_la-io.lo` is
    /// from `src/io.c`.
    fn is_job_of(&self, diagnostic: &Diagnostic) -> bool {
        let Some((target, file)) = self.target.zip(diagnostic.source_file.or(diagnostic.place))
        else {
            return false;
        };
        let (target, file) = (stem(target), stem(file));
        !file.is_empty()
            && target
                .strip_suffix(file)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with('-'))
    }
}

fn in_brackets(text: &str) -> Option<&str> {
    Some(text.split_once('[')?.1.split_once(']')?.0)
}

fn stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.split('.').next().unwrap_or(name)
}

/// Ties an error to the next verdict of make that names its job, however far away that is.
fn tie_to_make_jobs(diagnostics: &mut [Diagnostic], rows: &[Row]) {
    /// No more jobs than this run at once, so a verdict further on is of another run.
    const JOBS: usize = 64;
    let mut later = Vec::new();
    for diagnostic in diagnostics.iter_mut().rev() {
        let row = &rows[diagnostic.block.start];
        let is_ignored = diagnostic.kind.role == Role::Recovery(Covered::Command);
        if is_ignored || (diagnostic.kind.role == Role::GiveUp && row.is_makes()) {
            later.push((MakeVerdict::read(row.text), is_ignored));
        } else if diagnostic.is_error(Confidence::Known)
            && let Some((_, is_ignored)) = later
                .iter()
                .rev()
                .take(JOBS)
                .find(|(verdict, _)| verdict.is_job_of(diagnostic))
        {
            diagnostic.fate = if *is_ignored {
                Survival::Survived
            } else {
                Survival::Stopped(FailureProof::JobFailed)
            };
        }
    }
}

/// Marks those of the `earlier` diagnostics as survived that the recovery covers.
fn recovery(earlier: &mut [Diagnostic], recovery: &Diagnostic, covered: Covered, rows: &[Row]) {
    let at = recovery.block.start;
    let is_recovery =
        |diagnostic: &&mut Diagnostic| matches!(diagnostic.kind.role, Role::Recovery(_));
    // What lies before another recovery was that one's to cover.
    let candidates = earlier
        .iter_mut()
        .rev()
        .take_while(|diagnostic| !is_recovery(diagnostic));
    let candidates =
        candidates.filter(|diagnostic| diagnostic.counts() && diagnostic.kind.role != Role::Noise);
    let survivors: Vec<_> = match covered {
        Covered::Command => {
            let ignored = MakeVerdict::read(&recovery.headline);
            // BSD make heads each job's output with its name. If the job has printed nothing but
            // its verdict, what stands above is another job's.
            let is_heading = |row: &Row| {
                row.text
                    .strip_prefix("--- ")
                    .and_then(|rest| rest.strip_suffix(" ---"))
                    .is_some_and(|job| Some(job) == ignored.target)
            };
            let is_silent = matches!(&rows[..at], [.., other, heading] if is_heading(heading) && other.text.starts_with("*** ["));
            output_of_command(candidates.filter(|_| !is_silent), at, &ignored)
        }
        Covered::Exception => candidates
            .take(1)
            .filter(|last| last.is_exception)
            .collect(),
        Covered::Run(category) => candidates
            .take_while(|error| {
                error.kind.category == category || error.kind.confidence == Confidence::Word
            })
            .collect(),
        // A known tool's error stays unless the test logged it, since another job may have printed
        // it.
        Covered::TestOutput => candidates
            .take_while(|error| {
                error.kind.stops != Stops::Always
                    && !error.kind.gives_up()
                    && error.row() + RECOVERY_REACH >= at
            })
            .filter(|error| {
                error.kind.confidence != Confidence::Known
                    || error.is_exception
                    || rows[error.row()].indent() > 0
            })
            .collect(),
    };
    for survivor in survivors {
        survivor.fate = Survival::Survived;
    }
}

/// Takes the diagnostics of the command that make ignored at row `at`, from those before it, which
/// come latest first. That command may be a make of its own, whose verdicts are then covered too.
fn output_of_command<'d, 'a>(
    earlier: impl Iterator<Item = &'d mut Diagnostic<'a>>,
    mut at: usize,
    ignored: &MakeVerdict,
) -> Vec<&'d mut Diagnostic<'a>> {
    let mut output = Vec::new();
    let mut is_inside_make = false;
    for diagnostic in earlier {
        if diagnostic.kind.role == Role::GiveUp {
            let level = MakeVerdict::read(&diagnostic.headline).level;
            let is_another_job = level
                .zip(ignored.level)
                .is_some_and(|(level, ignoring)| level <= ignoring);
            if is_another_job || diagnostic.block.end + 1 < at {
                break;
            }
            is_inside_make |= level.is_some() || diagnostic.headline.starts_with("*** ");
        } else if diagnostic.block.end + RECOVERY_REACH < at {
            break;
        }
        at = diagnostic.block.start;
        if is_inside_make || diagnostic.fate != Survival::Stopped(FailureProof::JobFailed) {
            output.push(diagnostic);
        }
    }
    output
}

fn stop_where_tools_give_up(diagnostics: &mut [Diagnostic], rows: &[Row]) {
    // The unrelated rows between here and the next sign of failure, and whether any shows work.
    let (mut gap, mut carried_on) = (0, false);
    let mut next = rows.len();
    let matters = |diagnostic: &&mut Diagnostic| {
        diagnostic.counts() && !matches!(diagnostic.kind.role, Role::Noise | Role::Recovery(_))
    };
    for diagnostic in diagnostics.iter_mut().rev().filter(matters) {
        let between = &rows[diagnostic.block.end.min(next)..next];
        next = diagnostic.block.start;
        if gap <= reach(Confidence::Known) {
            // A long indented listing counts a little, since passing tests are printed that way
            // too.
            gap += between.iter().filter(|row| !is_elaboration(row)).count() + between.len() / 10;
        }
        carried_on = carried_on || between.iter().any(is_work);
        let kind = diagnostic.kind;
        if !diagnostic.has_stopped()
            && gap <= reach(kind.confidence)
            && !(kind.stops == Stops::Sometimes && carried_on)
        {
            diagnostic.fate = Survival::Stopped(FailureProof::GaveUpAfter);
        }
        if kind.gives_up() || (diagnostic.has_stopped() && kind.confidence > Confidence::Word) {
            (gap, carried_on) = (0, false);
        }
        // ninja has not reported the job whose output stands before its counter, so that job
        // passed.
        if is_ninja_verdict(diagnostic)
            && next
                .checked_sub(1)
                .is_some_and(|counter| rows[counter].is_progress())
        {
            gap = usize::MAX;
        }
    }
}

/// Returns whether a row only adds to some diagnostic, and so puts no distance between two errors.
pub(super) fn is_elaboration(row: &Row) -> bool {
    let words = [
        "note:",
        "In file included",
        ": In ",
        "required from",
        ">>> ",
    ];
    row.is_blank()
        || (row.indent() > 0 && !row.is_progress())
        || words.iter().any(|word| row.text.contains(word))
}

/// Returns whether a row shows a build going about its business: a step, a probe or a command.
pub(super) fn is_work(row: &Row) -> bool {
    let steps = [
        "checking ",
        "configure: creating ",
        "config.status: ",
        "===>  Cleaning for ",
    ];
    row.is_progress()
        || steps.iter().any(|step| row.text.starts_with(step))
        || (row.indent() == 0 && row.text.contains(" -c "))
}
