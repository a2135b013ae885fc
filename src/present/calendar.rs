//! Writes days as their reader would.

use jiff::tz::TimeZone;

use super::wording::day;
use crate::base::address::Address;
use crate::base::time::Time;

/// The time at which a story is told, the zone of its dates, and who reads it, if that is known.
#[derive(Clone, Copy)]
pub struct Calendar<'a> {
    pub now: Time,
    pub zone: &'a TimeZone,
    pub reader: Option<&'a Address>,
}

impl Calendar<'_> {
    pub fn utc(now: Time) -> Calendar<'static> {
        static UTC: TimeZone = TimeZone::UTC;
        Calendar {
            now,
            zone: &UTC,
            reader: None,
        }
    }

    pub fn day(self, time: Time) -> String {
        day(time, self.now, self.zone)
    }
}
