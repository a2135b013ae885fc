//! Jenkins: the last line is the verdict.

use super::Dialect;
use crate::diagnose::outline::Outline;

pub static DIALECT: Dialect = Dialect::new(
    "jenkins",
    &[
        "\nFinished: FAILURE",
        "\nFinished: SUCCESS",
        "\nFinished: UNSTABLE",
    ],
    &["\nFinished: "],
    read,
);

fn read(row: &str, outline: &mut Outline) {
    if let Some(result @ ("SUCCESS" | "FAILURE" | "UNSTABLE")) = row.strip_prefix("Finished: ") {
        outline.close();
        outline.conclude(result == "SUCCESS");
    }
}
