//! How many failures were open on each day.

use serde::Serialize;

use crate::time::{DAY, Time, days};
use crate::track::Failure;

const LONGEST: u32 = 365;
/// The drawing is stretched to its box, so these only set its precision.
const WIDTH: usize = 1000;
const HEIGHT: usize = 100;

#[derive(Serialize)]
pub struct Plot {
    /// An SVG path of steps.
    path: String,
    peak: usize,
    from: String,
    to: String,
}

pub fn plot(failures: &[Failure], now: Time) -> Option<Plot> {
    let latest = |failure: &Failure| {
        (
            failure.since,
            if failure.state(now).is_open() {
                now + DAY
            } else {
                failure.ended()
            },
        )
    };
    let stretches: Vec<_> = failures
        .iter()
        .flat_map(|failure| failure.earlier.iter().copied().chain([latest(failure)]))
        .collect();
    let first = stretches.iter().map(|(start, _)| *start).min()?;
    let span = (now.since(first).as_secs() / DAY.as_secs() + 1).min(LONGEST.into()) as u32;
    let open_at = |time: Time| {
        stretches
            .iter()
            .filter(|(start, end)| *start <= time && time < *end)
            .count()
    };
    let counts: Vec<_> = (0..=span)
        .rev()
        .map(|ago| open_at(now - days(ago)))
        .collect();
    let peak = counts.iter().copied().max().unwrap_or(0).max(1);
    let steps = counts.iter().enumerate().map(|(day, open)| {
        format!(
            "V{}H{}",
            HEIGHT - open * HEIGHT / peak,
            (day + 1) * WIDTH / counts.len()
        )
    });
    Some(Plot {
        path: format!("M0 {HEIGHT}{}V{HEIGHT}", steps.collect::<String>()),
        peak,
        from: (now - days(span)).date(),
        to: now.date(),
    })
}
