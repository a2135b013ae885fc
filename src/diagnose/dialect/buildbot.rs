//! A Buildbot step: the worker's dump of the environment, the output, and the exit code.
//! Annotated builders mark steps of their own inside it.

use super::Dialect;
use crate::diagnose::outline::Outline;

pub static DIALECT: Dialect = Dialect::new(
    "buildbot",
    &[
        " using PTY: ",
        "@@@BUILD_STEP ",
        "program finished with exit code",
    ],
    &[" using PTY: ", "@@@", "program finished with"],
    read,
);

fn read(row: &str, outline: &mut Outline) {
    if row.starts_with(" using PTY: ") {
        outline.restart();
    } else if let Some(step) = row.strip_prefix("@@@BUILD_STEP ") {
        outline.begin(step.trim_end_matches('@'));
    } else if row == "@@@STEP_FAILURE@@@" || row == "@@@STEP_EXCEPTION@@@" {
        outline.fail();
    } else if let Some(code) = row.strip_prefix("program finished with exit code ") {
        outline.close();
        if code != "0" {
            outline.fail();
        } else if !outline.settled {
            outline.conclude(true);
        }
    }
}
