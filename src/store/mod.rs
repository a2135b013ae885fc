//! The state file: the only SQL.
//!
//! A [`Store`] can only read. The methods that write belong to a [`Transaction`], which
//! [`Store::write`] begins and commits.

mod alarms;
mod arrivals;
mod builds;
mod columns;
mod commits;
mod failures;
mod farms;
mod good_builds;
mod jails;
mod json;
mod logs;
mod meta;
mod migrate;
mod missing;
mod mutes;
mod notes;
mod outbox;
mod ports;
mod recipients;
mod refresh;
mod report_row;
mod reports;
mod retention;
mod sources;
mod tellings;
mod tree;

use std::cell::Cell;
use std::fs::{File, OpenOptions, TryLockError};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use rusqlite::types::FromSql;
use rusqlite::{Connection, ErrorCode, OpenFlags, Params, Row};

use crate::system::{fault, files};
use migrate::MIGRATIONS;

pub use alarms::{Alarm, AlarmKind};

pub use arrivals::{ArrivalKey, ArrivalRow, Fate, refusal_notice};
pub use columns::{JailId, PortId};
pub use jails::{BuilderRow, JailLead, JailRow};
pub use logs::DueLog;
pub use meta::{Revision, Routing};
pub use outbox::{OutboxRow, OutboxState};
pub use recipients::{Recipient, Waiting};
pub use reports::{BuildTime, Tracking};
pub use sources::SourceId;
pub use tree::TreeReading;

/// "FODG"
const APPLICATION_ID: i32 = 0x464f_4447;
const STATE_FILE: &str = "state.sqlite";
const LOCK_FILE: &str = "lock";
/// The daemon's longest transactions take a few seconds.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);
/// A state up to this size is checked for damage at every start; that takes milliseconds.
const ALWAYS_CHECKED: u64 = 16 << 20;

/// More than the program has, so that none is prepared twice.
const STATEMENTS_KEPT: usize = 256;

/// Another process holds the instance lock of this folder.
#[derive(Debug, thiserror::Error)]
#[error("another fallout-digest is already running on {} (it holds the lock)", .0.display())]
pub struct InUse(PathBuf);

pub struct Store {
    db: Connection,
    path: PathBuf,
    /// A [`Transaction`] is under way.
    is_writing: Cell<bool>,
    /// Declared after `db`, so that it is released after the file is closed.
    _lock: Option<File>,
}

/// The state inside a transaction. It reads as a [`Store`] does, and sees its own changes.
pub struct Transaction<'a> {
    store: &'a Store,
}

impl std::ops::Deref for Transaction<'_> {
    type Target = Store;

    fn deref(&self) -> &Store {
        self.store
    }
}

impl Transaction<'_> {
    /// Runs a statement, and gives the number of rows that it changed.
    fn changes(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.db.prepare_cached(sql)?.execute(params)?)
    }

    fn run(&self, sql: &str, params: impl Params) -> Result<()> {
        self.changes(sql, params).map(drop)
    }
}

impl Store {
    /// Takes the instance lock, and creates or migrates the state.
    pub fn own(folder: &Path) -> Result<Store> {
        let context = || format!("cannot use the state folder {}", folder.display());
        files::create_folder(folder).with_context(context)?;
        let lock = create_private(&folder.join(LOCK_FILE)).with_context(context)?;
        // Other commands hold the lock for an instant, to see whether it is held.
        let mut tries = 0..20;
        while let Err(error) = lock.try_lock() {
            match error {
                TryLockError::WouldBlock if tries.next().is_some() => {
                    std::thread::sleep(Duration::from_millis(25))
                }
                TryLockError::WouldBlock => bail!(InUse(folder.to_owned())),
                TryLockError::Error(error) => return Err(error).with_context(context),
            }
        }
        let path = folder.join(STATE_FILE);
        if !path.exists() {
            create_private(&path).with_context(context)?;
        }
        let store = Store {
            _lock: Some(lock),
            ..Store::connect(&path)?
        };
        let version = store.version()?;
        if path.metadata()?.len() <= ALWAYS_CHECKED {
            store.verify()?;
        }
        store
            .db
            .pragma_update(None, "journal_mode", "wal")
            .map_err(|error| store.explain(error.into()))?;
        store.migrate(version)?;
        Ok(store)
    }

    /// Opens the state for reading, beside a daemon that may be running. It takes no lock, and
    /// waits for none. A state of an older format is left as it is, and a migrated copy of it is
    /// read. Returns `None` if there is no state yet.
    pub fn visit(folder: &Path) -> Result<Option<Store>> {
        let path = folder.join(STATE_FILE);
        if !path
            .try_exists()
            .with_context(|| format!("cannot look into the state folder {}", folder.display()))?
        {
            return Ok(None);
        }
        let store = Store::connect(&path)?;
        match store.version()? {
            0 => Ok(None),
            version if version == MIGRATIONS.len() => Ok(Some(store)),
            version => {
                // SQLite keeps a database without a name in a temporary file, which it removes.
                let mut db = Connection::open("")?;
                rusqlite::backup::Backup::new(&store.db, &mut db)?.step(-1)?;
                let copy = Store { db, ..store };
                copy.migrate(version)?;
                Ok(Some(copy))
            }
        }
    }

    /// Opens the state for a command that changes it, beside a daemon that may be running.
    pub fn edit(folder: &Path) -> Result<Store> {
        let path = folder.join(STATE_FILE);
        if path.exists() {
            let store = Store::connect(&path)?;
            if store.version()? == MIGRATIONS.len() {
                return Ok(store);
            }
        }
        let owned = Store::own(folder).map_err(|error| {
            if error.is::<InUse>() {
                error.context("the state needs an upgrade; restart the daemon first")
            } else {
                error
            }
        })?;
        Ok(Store {
            _lock: None,
            ..owned
        })
    }

    pub fn in_memory() -> Result<Store> {
        let store = Store {
            db: Connection::open_in_memory()?,
            path: ":memory:".into(),
            _lock: None,
            is_writing: Cell::default(),
        };
        keep_statements(&store.db)?;
        store.migrate(0)?;
        Ok(store)
    }

    /// Empties the state and keeps its prepared statements, which is faster than making a new one.
    #[cfg(test)]
    pub fn clear(&self) -> Result<()> {
        for table in
            self.values::<String>("SELECT name FROM sqlite_schema WHERE type = 'table'", [])?
        {
            let condition = if table == "meta" { "key != 'key'" } else { "1" };
            self.db
                .execute(&format!("DELETE FROM {table} WHERE {condition}"), [])?;
        }
        Ok(())
    }

    /// Whether another process owns the state in `folder`.
    pub fn is_owned(folder: &Path) -> bool {
        File::open(folder.join(LOCK_FILE))
            .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    fn connect(path: &Path) -> Result<Store> {
        let db = Connection::open_with_flags(
            path,
            OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
        );
        let db = db.with_context(|| format!("cannot open the state file {}", path.display()))?;
        db.busy_timeout(BUSY_TIMEOUT)?;
        keep_statements(&db)?;
        let store = Store {
            db,
            path: path.to_owned(),
            is_writing: Cell::default(),
            _lock: None,
        };
        // FULL makes each commit survive a power cut, which the promises rest on. The journal is
        // cut back only past its usual size, since a file that has to grow is slower to sync. The
        // cache is sized for a commit of much mail.
        let settings = "PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 32000000;
            PRAGMA wal_autocheckpoint = 4000; PRAGMA cache_size = -16000";
        store
            .db
            .execute_batch(settings)
            .map_err(|error| store.explain(error.into()))?;
        Ok(store)
    }

    /// The format of the file, or 0 if it is empty. It reads without writing, so that a file that
    /// is not ours stays as it is.
    fn version(&self) -> Result<usize> {
        let sql =
            "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema) AS tables
           FROM pragma_user_version, pragma_application_id";
        let read = |row: &Row| {
            Ok((
                row.get("user_version")?,
                row.get("application_id")?,
                row.get("tables")?,
            ))
        };
        let (version, application, tables): (i64, i32, i64) = self
            .db
            .query_row(sql, [], read)
            .map_err(|error| self.explain(error.into()))?;
        let name = self.path.display();
        match usize::try_from(version) {
            Ok(0) if tables == 0 => Ok(0),
            _ if application != APPLICATION_ID => {
                bail!(
                    "{name} is not a fallout-digest state file; move it away, or set \
                     another `state_dir`"
                )
            }
            Ok(version) if (1..=MIGRATIONS.len()).contains(&version) => Ok(version),
            _ => bail!(
                "the state file {name} is from a newer version (format {version}; this \
                 one reads up to {}); upgrade fallout-digest",
                MIGRATIONS.len()
            ),
        }
    }

    /// Brings the state from format `from` to the current one, wholly or not at all.
    fn migrate(&self, from: usize) -> Result<()> {
        if from == MIGRATIONS.len() {
            return Ok(());
        }
        self.write(|transaction| {
            migrate::run_scripts(&transaction.db, from)?;
            transaction
                .db
                .pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
            Ok(transaction
                .db
                .pragma_update(None, "application_id", APPLICATION_ID)?)
        })
    }

    /// Reads the whole file, looking for damage.
    pub fn verify(&self) -> Result<()> {
        let verdict = self.value::<String>("PRAGMA quick_check(1)", []);
        let verdict = verdict
            .map_err(|error| self.explain(error))?
            .unwrap_or_default();
        if verdict == "ok" {
            return Ok(());
        }
        Err(anyhow::anyhow!(crate::base::sanitize::one_line(&verdict, 200)).context(self.damaged()))
    }

    fn damaged(&self) -> String {
        format!(
            "the state file {} is damaged, and was left as it is; restore a backup, \
             or move it away to start over",
            self.path.display()
        )
    }

    /// Names the file in an error that comes from it.
    fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        match error
            .downcast_ref::<rusqlite::Error>()
            .and_then(rusqlite::Error::sqlite_error_code)
        {
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
                error.context(self.damaged())
            }
            Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => error.context(format!(
                "cannot write the state file {}; is the disk full? Nothing is lost",
                self.path.display()
            )),
            Some(_) => error.context(format!("cannot use the state file {}", self.path.display())),
            None => error,
        }
    }

    /// Commits all that `work` does, or nothing.
    pub fn write<T>(&self, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        let attempt = || {
            let transaction = rusqlite::Transaction::new_unchecked(
                &self.db,
                rusqlite::TransactionBehavior::Immediate,
            )?;
            let before = self.db.total_changes();
            let result = work(&Transaction { store: self })?;
            if self.db.total_changes() != before {
                fault::stop_point();
            }
            transaction.commit()?;
            Ok(result)
        };
        self.is_writing.set(true);
        let result = attempt();
        self.is_writing.set(false);
        result.map_err(|error| self.explain(error))
    }

    /// Lets `work` see the state as of one moment.
    pub fn read<T>(&self, work: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
        let _snapshot = self.db.unchecked_transaction()?;
        work(self).map_err(|error| self.explain(error))
    }

    /// Frees the prepared statements and the page cache, which only a burst of mail needs.
    pub fn rest(&self) -> Result<()> {
        self.db.flush_prepared_statement_cache();
        Ok(self.db.execute_batch("PRAGMA shrink_memory")?)
    }

    /// A number that changes whenever another process has committed.
    pub fn outside_version(&self) -> Result<i64> {
        Ok(self.value("PRAGMA data_version", [])?.unwrap_or(0))
    }

    fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self
            .db
            .prepare_cached(sql)?
            .query_map(params, read)?
            .collect::<Result<_, _>>()?)
    }

    /// The results of a query that has one column.
    fn values<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.rows(sql, params, |row| row.get(0))
    }

    /// The result of a query for one value, or `None` if there is no row or the value is NULL.
    fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self.values::<Option<T>>(sql, params)?.pop().flatten())
    }

    fn count(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.value::<u32>(sql, params)?.unwrap_or(0) as usize)
    }
}

/// Has each statement prepared only once. By default SQLite plans some anew for each bound value.
fn keep_statements(db: &Connection) -> Result<()> {
    db.set_db_config(
        rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG,
        true,
    )?;
    db.set_prepared_statement_cache_capacity(STATEMENTS_KEPT);
    Ok(())
}

/// The state holds the key that signs mute links, so only its owner may read it.
fn create_private(path: &Path) -> std::io::Result<File> {
    let file = OpenOptions::new()
        .write(true)
        .create(true)
        .truncate(false)
        .mode(0o600)
        .open(path)?;
    files::adopt(path)?;
    Ok(file)
}
