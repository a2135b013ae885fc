//! LLVM's GN bot: `INFO:<time>:root:<step>`. A run that does not reach `done` failed.

use super::Dialect;
use crate::diagnose::outline::Outline;

pub static DIALECT: Dialect = Dialect::new("llvm-gn", &["Z:root:"], &["Z:root:"], read);

fn read(row: &str, outline: &mut Outline) {
    let Some((time, step)) = row
        .strip_prefix("INFO:")
        .and_then(|rest| rest.split_once(":root:"))
    else {
        return;
    };
    outline.facts.started = outline
        .facts
        .started
        .or(time.parse::<jiff::Timestamp>().ok().map(Into::into));
    outline.begin(step);
    outline.conclude(step == "done");
}
