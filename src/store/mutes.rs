//! Mutes, and the tokens that have been used to ask for them.

use anyhow::Result;
use rusqlite::named_params;

use super::columns::unknown_word;
use super::json::Json;
use super::{Store, Transaction};
use crate::base::address::Address;
use crate::track::Id;
use crate::track::mute::{Mute, Scope};

/// The values of the columns `subject` and `ports`, of which a mute has one.
pub(super) fn scope_columns(scope: &Scope) -> (Option<Id>, Option<&str>) {
    match scope {
        Scope::Id(id) => (Some(*id), None),
        Scope::Ports(pattern, _) => (None, Some(pattern)),
    }
}

pub(super) fn read_scope(row: &rusqlite::Row) -> rusqlite::Result<Scope> {
    match row.get("subject")? {
        Some(id) => Ok(Scope::Id(id)),
        None => {
            Scope::ports(row.get_ref("ports")?.as_str()?).map_err(|_| unknown_word(row, "ports"))
        }
    }
}

impl Store {
    /// All mutes, including those that have ended.
    pub fn mutes(&self) -> Result<Vec<Mute>> {
        self.rows("SELECT * FROM mute ORDER BY id", [], |row| {
            Ok(Mute {
                scope: read_scope(row)?,
                recipient: row.get("address")?,
                until: row.get("until")?,
                targets: row
                    .get::<_, Option<String>>("targets")?
                    .map(|text| text.parse())
                    .transpose()
                    .map_err(|_| unknown_word(row, "targets"))?,
                versions: row
                    .get::<_, Option<Json<_>>>("versions")?
                    .map(|json| json.0),
                until_fixed: row.get("until_fixed")?,
                newest_report: row.get("newest_report")?,
                note: row.get("note")?,
                created: row.get("created")?,
            })
        })
    }

    /// What the recipient has muted by mail since their last digest.
    pub fn confirmations(&self, recipient: &Address) -> Result<Vec<String>> {
        let sql = "SELECT confirmation FROM mute
                   WHERE address = ? AND confirmation IS NOT NULL ORDER BY id";
        self.values(sql, [recipient])
    }
}

impl Transaction<'_> {
    /// Adds a mute in place of any with the same scope, targets and recipient. The recipient's next
    /// digest shows the `confirmation`.
    pub fn add_mute(&self, mute: &Mute, confirmation: Option<&str>) -> Result<()> {
        let (id, ports) = scope_columns(&mute.scope);
        let targets = mute.targets.as_ref().map(|targets| &targets.text);
        self.run(
            "DELETE FROM mute WHERE subject IS :id AND ports IS :ports AND address IS :address
                AND targets IS :targets", named_params! { ":targets": targets, ":id": id, ":ports": ports, ":address": mute.recipient },
        )?;
        self.run(
            "INSERT INTO mute (subject, ports, address, until, versions, until_fixed, note, created,
                 newest_report, confirmation, targets)
             VALUES (:id, :ports, :address, :until, :versions, :until_fixed, :note, :created,
                 :newest_report, :confirmation, :targets)",
            named_params! {
                ":id": id,
                ":ports": ports,
                ":address": mute.recipient,
                ":until": mute.until,
                ":versions": mute.versions.as_ref().map(Json),
                ":until_fixed": mute.until_fixed,
                ":newest_report": mute.newest_report,
                ":note": mute.note,
                ":created": mute.created,
                ":confirmation": confirmation,
                ":targets": targets,
            },
        )
    }

    /// Removes the recipient's mute of this scope, or with no `recipient` everyone's. Gives the
    /// number removed.
    pub fn remove_mutes(&self, scope: &Scope, recipient: Option<&Address>) -> Result<usize> {
        let (id, ports) = scope_columns(scope);
        self.changes(
            "DELETE FROM mute
             WHERE subject IS :id AND ports IS :ports AND (:address IS NULL OR address = :address)",
            named_params! { ":id": id, ":ports": ports, ":address": recipient },
        )
    }

    pub fn clear_confirmations(&self, recipient: &Address) -> Result<()> {
        self.run(
            "UPDATE mute SET confirmation = NULL WHERE address = ?",
            [recipient],
        )
    }

    /// Spends a token, and says whether it was still unspent.
    pub fn use_token(&self, token: &str) -> Result<bool> {
        Ok(self.changes(
            "INSERT OR IGNORE INTO used_token (token) VALUES (?)",
            [token],
        )? > 0)
    }
}
