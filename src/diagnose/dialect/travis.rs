//! Travis CI: a timer around each command, and a line with its exit code. A log with no last
//! word of success failed: a command ended the job's shell.

use super::Dialect;
use crate::diagnose::outline::Outline;

pub static DIALECT: Dialect = Dialect::new(
    "travis",
    &["travis_fold:start", "travis_time:start"],
    &[
        "travis_time:start",
        " exited with ",
        "No output has been received",
        "The job exceeded",
        "The log length has exceeded",
    ],
    read,
);

fn read(row: &str, outline: &mut Outline) {
    if row.contains("travis_time:start") {
        outline.restart();
        outline.conclude(false);
    } else if let Some(code) = row.strip_prefix("Done. Your build exited with ") {
        outline.close();
        outline.conclude(code == "0.");
    } else if row.contains("\" exited with ") || row.contains("\" failed and exited with ") {
        if !row.ends_with(" exited with 0.") {
            outline.close_after();
            outline.fail();
        }
    } else if !row.contains(" exited with ") {
        outline.fail();
    }
}
