//! poudriere's own record of a build, which is the only evidence that a port builds again.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::time::Time;

/// How many of a jail's builds are looked at. Builds are incremental, so a fix is listed by one
/// of them only. This many are months of the cluster's.
pub const BUILDS_KEPT: usize = 30;

/// A finished build. It is stored as JSON, so fields may be added and never renamed.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Build {
    #[serde(default, rename = "read_as")]
    pub name: String,
    #[serde(default, rename = "started_at")]
    pub started: Time,
    #[serde(default)]
    pub ports: Ports,
    /// How many ports each failed package kept from building.
    #[serde(default)]
    pub skipped: HashMap<String, Value>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ports {
    pub built: Vec<Entry>,
    pub failed: Vec<Entry>,
    pub ignored: Vec<Entry>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub origin: Box<str>,
    pub pkgname: Box<str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flavor: Option<Box<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<Box<str>>,
}

impl Entry {
    /// The port, and the flavor if one is given in either of the two ways.
    pub fn port_and_flavor(&self) -> (&str, Option<&str>) {
        match self.origin.split_once('@') {
            Some((port, flavor)) => (port, Some(flavor)),
            None => (
                &self.origin,
                self.flavor.as_deref().filter(|flavor| !flavor.is_empty()),
            ),
        }
    }
}

impl Build {
    pub fn skipped_by(&self, package: &str) -> Option<u32> {
        number(self.skipped.get(package)?)?.try_into().ok()
    }
}

/// poudriere writes most numbers as strings.
pub fn number(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok())
}
