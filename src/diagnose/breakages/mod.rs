//! The errors that many ports meet, each with its remedy and the source of that.
//!
//! A headline belongs to the first breakage that has a sign of it. So a removed part of Python's
//! C API, or a function of Linux, is listed before the compiler's flag that reports it.

mod breakage;
mod condition;
mod setting;

use super::needles::Needles;
pub use breakage::Breakage;
use breakage::Sign;
use condition::Condition::*;
use setting::Setting::*;

/// Those of `config/breakages/`.
static BREAKAGES: &[Breakage] = include!(concat!(env!("OUT_DIR"), "/breakages.rs"));

pub(super) fn all() -> impl Iterator<Item = &'static Breakage> {
    BREAKAGES.iter()
}
