//! The user's own poudriere jails, each of which stands for some of a farm's.

use super::error::{At, ConfigError};
use super::file::{JailTable, Text};
use super::value;
use crate::base::globs::Globs;
use crate::poudriere::names::JailNames;

#[derive(Clone, Debug)]
pub struct OwnJail {
    pub targets: Globs,
    pub names: JailNames,
}

impl OwnJail {
    pub(super) fn check(table: &JailTable) -> Result<OwnJail, ConfigError> {
        let word = |text: &Option<Text>, usual: &str| {
            text.as_ref()
                .map_or(usual, |text| text.get_ref().trim())
                .to_owned()
        };
        let names = JailNames {
            jailname: table.name.get_ref().trim().to_owned(),
            ptname: word(&table.tree, "default"),
            setname: word(&table.set, ""),
        };
        if names.testport("category/port", None).is_none() {
            return Err(table.name.error(
                "write the jail, the tree and the set as poudriere names them, in one word each",
            ));
        }
        Ok(OwnJail {
            targets: value::globs(&Some(table.targets.clone()))?.unwrap_or_default(),
            names,
        })
    }
}
