//! The quarters of the year. The ports tree's quarterly branch is cut at the start of each.

use std::fmt;

use jiff::tz::TimeZone;

use crate::base::time::{Time, days};

/// It prints as its branch's name, such as `2027Q1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quarter {
    year: i16,
    /// From 1 to 4.
    number: i8,
}

impl Quarter {
    pub fn of(time: Time) -> Quarter {
        let date = TimeZone::UTC.to_datetime(time.timestamp());
        Quarter {
            year: date.year(),
            number: (date.month() + 2) / 3,
        }
    }

    pub fn start(self) -> Time {
        Time::parse_date(&format!("{:04}-{:02}-01", self.year, self.number * 3 - 2))
            .unwrap_or_default()
    }

    pub fn next(self) -> Quarter {
        Quarter::of(self.start() + days(100))
    }

    /// Returns whether a branch has the name of some quarter.
    pub fn is_name(name: &str) -> bool {
        name.split_once('Q').is_some_and(|(year, number)| {
            year.len() == 4 && year.parse::<u16>().is_ok() && ["1", "2", "3", "4"].contains(&number)
        })
    }
}

impl fmt::Display for Quarter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}Q{}", self.year, self.number)
    }
}
