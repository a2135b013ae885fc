//! Keeps the state in line with the config, the rules and the clock.

pub mod farms;
pub mod rediagnose;
pub mod retention;
pub mod routing;
