//! The SQLite journal: every run's entries, in order. It is the only authority on a run.

use std::path::PathBuf;
use std::time::Duration;

use gatecrew_engine::{Called, Entry, Key};
use gatecrew_plan::Problem;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, TransactionBehavior, params};
use serde::{Deserialize, Serialize};

use crate::error::{At, Result};
use crate::home::Home;

/// The journal's format, kept in `user_version`. A change needs a migration from every released format.
const FORMAT: u32 = 1;

const SCHEMA: &str = "
    CREATE TABLE runs (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        repository TEXT NOT NULL,
        origin TEXT NOT NULL
    ) STRICT;
    CREATE INDEX runs_by_repository ON runs (repository, number);
    CREATE TABLE rows (
        number INTEGER PRIMARY KEY,
        run INTEGER NOT NULL REFERENCES runs,
        at INTEGER NOT NULL,
        told TEXT NOT NULL
    ) STRICT;
    CREATE INDEX rows_by_run ON rows (run, number);
";

pub struct Journal(Connection);

/// Where a run came from, on this machine. The engine knows none of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// The user's checkout.
    pub root: PathBuf,
    /// The branch that the run started from.
    pub branch: Option<String>,
    /// The commit under the user's uncommitted changes, if the run started with any.
    pub under_uncommitted: Option<String>,
    /// The mechanism's name. `None` is `--no-sandbox`.
    pub sandbox: Option<String>,
}

/// A run, without its entries.
#[derive(Clone, Debug)]
pub struct Listed {
    pub(crate) number: i64,
    pub id: String,
    pub origin: Origin,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// Unix milliseconds.
    pub at: i64,
    pub told: Told,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Told {
    Entry(Entry),
    /// What an agent or a check is doing, for live views.
    Activity {
        key: Key,
        text: String,
    },
    /// What is known of a call whose files aren't saved yet. After a crash it stands in for the outcome.
    Receipt {
        key: Key,
        called: Box<Called>,
    },
}

impl Journal {
    pub fn open(home: &Home) -> Result<Self> {
        let mut connection = Connection::open(home.journal())?;
        connection.busy_timeout(Duration::from_secs(60))?;
        // A committed transaction survives any crash of ours. A power cut may undo the last few, whole.
        connection.pragma_update(None, "synchronous", "NORMAL")?;
        connection.pragma_update(None, "cache_size", -512)?;
        // SQLite checkpoints as the log grows. Doing it on each exit too would cost every command two syncs.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.pragma_update(None, "wal_autocheckpoint", 256)?;
        let format =
            |connection: &Connection| connection.pragma_query_value(None, "user_version", |row| row.get(0));
        if format(&connection)? == 0 {
            // Changing the journal mode doesn't wait for other connections, so first starts take turns.
            let folder = std::fs::File::open(home.path()).at(home.path())?;
            folder.lock().at(home.path())?;
            if format(&connection)? == 0 {
                connection.pragma_update(None, "journal_mode", "WAL")?;
                let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
                transaction.execute_batch(SCHEMA)?;
                transaction.pragma_update(None, "user_version", FORMAT)?;
                transaction.commit()?;
            }
        }
        match format(&connection)? {
            FORMAT => Ok(Self(connection)),
            newer => {
                let path = home.journal();
                let message =
                    format!("{} has format {newer}, and this gatecrew reads {FORMAT}", path.display());
                Err(Problem::new(message)
                    .hint("upgrade gatecrew, or set GATECREW_HOME to another folder")
                    .into())
            }
        }
    }

    /// Adds a run together with its first rows.
    pub(crate) fn create(
        &mut self,
        id: &str,
        repository: &str,
        origin: Origin,
        rows: &[Row],
    ) -> Result<Listed> {
        let transaction = self.0.transaction_with_behavior(TransactionBehavior::Immediate)?;
        transaction.execute(
            "INSERT INTO runs (id, repository, origin) VALUES (?, ?, ?)",
            params![id, repository, serde_json::to_string(&origin)?],
        )?;
        let number = transaction.last_insert_rowid();
        insert(&transaction, number, rows)?;
        transaction.commit()?;
        Ok(Listed { number, id: id.to_owned(), origin })
    }

    /// Adds all of `rows` or none.
    pub(crate) fn append(&mut self, run: &Listed, rows: &[Row]) -> Result<()> {
        let transaction = self.0.transaction_with_behavior(TransactionBehavior::Immediate)?;
        insert(&transaction, run.number, rows)?;
        Ok(transaction.commit()?)
    }

    /// Passes on the run's rows after position `after`, and returns the position of the last.
    pub fn read(&self, run: &Listed, mut after: i64, mut each: impl FnMut(Row) -> Result<()>) -> Result<i64> {
        let mut query = self.0.prepare_cached(
            "SELECT number, at, told FROM rows WHERE run = ? AND number > ? ORDER BY number",
        )?;
        let mut rows = query.query([run.number, after])?;
        while let Some(row) = rows.next()? {
            after = row.get(0)?;
            each(Row { at: row.get(1)?, told: serde_json::from_str(&row.get::<_, String>(2)?)? })?;
        }
        Ok(after)
    }

    /// The latest runs of one repository, or of all, newest first.
    pub fn latest(&self, repository: Option<&str>, limit: u32) -> Result<Vec<Listed>> {
        match repository {
            Some(id) => self.select("WHERE repository = ? ORDER BY number DESC LIMIT ?", params![id, limit]),
            None => self.select("ORDER BY number DESC LIMIT ?", params![limit]),
        }
    }

    /// Goes on from `run` with the list that [`Self::latest`] began.
    pub(crate) fn before(&self, repository: Option<&str>, run: &Listed, limit: u32) -> Result<Vec<Listed>> {
        let clause = "WHERE number < ?1 AND (?2 IS NULL OR repository = ?2) ORDER BY number DESC LIMIT ?3";
        self.select(clause, params![run.number, repository, limit])
    }

    /// A number that changes whenever another connection has written. Asking costs next to nothing.
    pub fn version(&self) -> Result<i64> {
        Ok(self.0.pragma_query_value(None, "data_version", |row| row.get(0))?)
    }

    /// The run with this id or unique prefix, or else the repository's latest. Its own runs are tried first.
    pub fn find(&self, repository: Option<&str>, prefix: Option<&str>) -> Result<Listed> {
        let Some(prefix) = prefix else {
            let none = Problem::new("this repository has no runs yet")
                .hint("start one with `gatecrew run \"TASK\"`");
            return Ok(self.latest(repository, 1)?.pop().ok_or(none)?);
        };
        if let Some(exact) = self.named(prefix)? {
            return Ok(exact);
        }
        let end = format!("{prefix}{}", char::MAX);
        let within = "WHERE id BETWEEN ?1 AND ?2 AND (?3 IS NULL OR repository = ?3) LIMIT 6";
        let mut found = self.select(within, params![prefix, end, repository])?;
        if found.is_empty() {
            found = self.select(within, params![prefix, end, None::<&str>])?;
        }
        let ids: Vec<&str> = found.iter().map(|run| run.id.as_str()).collect();
        let problem = match ids.len() {
            1 => return Ok(found.remove(0)),
            0 => {
                Problem::new(format!("no run's id starts with {prefix:?}")).hint("`gatecrew runs` lists them")
            }
            _ => Problem::new(format!("several runs start with {prefix:?}"))
                .hint(format!("try {}", ids.join(", "))),
        };
        Err(problem.into())
    }

    pub(crate) fn named(&self, id: &str) -> Result<Option<Listed>> {
        Ok(self.select("WHERE id = ?", [id])?.pop())
    }

    fn select(&self, clause: &str, params: impl rusqlite::Params) -> Result<Vec<Listed>> {
        let mut query = self.0.prepare(&format!("SELECT number, id, origin FROM runs {clause}"))?;
        let rows = query.query_map(params, |row| Ok((row.get(0)?, row.get(1)?, row.get::<_, String>(2)?)))?;
        rows.map(|row| {
            let (number, id, origin) = row?;
            Ok(Listed { number, id, origin: serde_json::from_str(&origin)? })
        })
        .collect()
    }
}

fn insert(connection: &Connection, run: i64, rows: &[Row]) -> Result<()> {
    let mut insert = connection.prepare_cached("INSERT INTO rows (run, at, told) VALUES (?, ?, ?)")?;
    for row in rows {
        insert.execute(params![run, row.at, serde_json::to_string(&row.told)?])?;
    }
    Ok(())
}
