//! Mutes, and the tokens that have been used to ask for them.

use anyhow::{Context, Result};
use rusqlite::types::FromSqlError;

use super::Store;
use super::columns::json;
use crate::config::Address;
use crate::track::Id;
use crate::track::mute::{Mute, Scope, Signer};

fn columns(scope: &Scope) -> (Option<Id>, Option<&str>) {
    match scope {
        Scope::Id(id) => (Some(*id), None),
        Scope::Ports(pattern, _) => (None, Some(pattern)),
    }
}

impl Store {
    pub fn signer(&self) -> Result<Signer> {
        Ok(Signer::new(&self.meta("key")?.context("the state has no signing key")?))
    }

    /// Replaces the mute with the same scope and recipient. The recipient's next digest shows
    /// the `confirmation`.
    pub fn add_mute(&self, mute: &Mute, confirmation: Option<&str>) -> Result<()> {
        let (id, ports) = columns(&mute.scope);
        self.run(
            "DELETE FROM mute WHERE subject IS ? AND ports IS ? AND address IS ?",
            (id, ports, &mute.recipient),
        )?;
        let versions = mute.versions.as_ref().map(serde_json::to_string).transpose()?;
        let sql = "INSERT INTO mute (subject, ports, address, until, versions, note, created, confirmation) VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
        self.run(
            sql,
            (id, ports, &mute.recipient, mute.until, versions, &mute.note, mute.created, confirmation),
        )
        .map(drop)
    }

    /// With no `recipient`, removes everyone's. Gives the number removed.
    pub fn remove_mutes(&self, scope: &Scope, recipient: Option<&Address>) -> Result<usize> {
        let (id, ports) = columns(scope);
        self.run(
            "DELETE FROM mute WHERE subject IS ?1 AND ports IS ?2 AND (?3 IS NULL OR address = ?3)",
            (id, ports, recipient),
        )
    }

    pub fn mutes(&self) -> Result<Vec<Mute>> {
        self.rows(
            "SELECT subject, ports, address, until, versions, note, created FROM mute ORDER BY id",
            [],
            |row| {
                let scope = match row.get(0)? {
                    Some(id) => Scope::Id(id),
                    None => Scope::ports(row.get_ref(1)?.as_str()?).map_err(|_| FromSqlError::InvalidType)?,
                };
                Ok(Mute {
                    scope,
                    recipient: row.get(2)?,
                    until: row.get(3)?,
                    versions: json(row, 4)?,
                    note: row.get(5)?,
                    created: row.get(6)?,
                })
            },
        )
    }

    pub fn confirmations(&self, recipient: &Address) -> Result<Vec<String>> {
        self.values(
            "SELECT confirmation FROM mute WHERE address = ? AND confirmation IS NOT NULL ORDER BY id",
            [recipient],
        )
    }

    pub fn clear_confirmations(&self, recipient: &Address) -> Result<()> {
        self.run("UPDATE mute SET confirmation = NULL WHERE address = ?", [recipient]).map(drop)
    }

    /// False if it was used before.
    pub fn use_token(&self, token: &str) -> Result<bool> {
        Ok(self.run("INSERT OR IGNORE INTO used_token VALUES (?)", [token])? > 0)
    }
}
