//! GitHub Actions: each step echoes its script in a group, and a failed one has `##[error]`.

use super::Dialect;
use crate::diagnose::outline::Outline;

pub static DIALECT: Dialect = Dialect::new(
    "github-actions",
    &["##[group]"],
    &["##[", "Post job cleanup"],
    read,
)
.with_output(|row, _, out| {
    out(row
        .strip_prefix("##[error]")
        .filter(|text| text.contains("rror"))
        .unwrap_or(row))
});

fn read(row: &str, outline: &mut Outline) {
    if let Some(step) = row.strip_prefix("##[group]Run ") {
        // The echo of the script is no output of it.
        outline.begin(step);
        if !outline.settled {
            outline.close_after();
        }
    } else if row.starts_with("##[endgroup]") && !outline.settled && outline.end.is_some() {
        outline.restart();
    } else if row.starts_with("##[error]") {
        outline.fail();
    } else if row.starts_with("Post job cleanup") && outline.settled {
        outline.close();
    }
}
