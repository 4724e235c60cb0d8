//! The SQLite journal: every run's entries, in order. It is the only authority on a run.

mod damage;
mod moved;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::Duration;

use gatecrew_error::{At, Error, Result};
use gatecrew_plan::Problem;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, TransactionBehavior, params};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::format1::Format1;
use crate::home::Home;
use crate::row::Row;

/// The format of the rows that are written now. `user_version` holds the latest that any row may have.
///
/// A stored row is never rewritten. It names its own format, and is upgraded as it is read. So an upgrade can't be
/// left half done, and an earlier gatecrew can finish the run that it is driving.
pub const FORMAT: u32 = 2;

/// What takes the tables from each format to the next, beginning with none.
const MIGRATIONS: [&str; FORMAT as usize] =
    [TABLES, "ALTER TABLE rows ADD COLUMN format INTEGER NOT NULL DEFAULT 1"];

/// The column `told` holds a row's content.
const TABLES: &str = "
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

/// How far a run has been read.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cursor {
    after: i64,
    format1: Option<Box<Format1>>,
}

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
pub struct StoredRun {
    /// It counts the runs of all repositories, and is short to type.
    pub number: i64,
    pub id: String,
    pub origin: Origin,
}

impl StoredRun {
    /// A run that no journal holds: one that a worker is doing an effect for, or a trial of the checks.
    pub fn unlisted(id: String, root: &Path) -> Self {
        let origin = Origin { root: root.to_owned(), branch: None, under_uncommitted: None, sandbox: None };
        Self { number: 0, id, origin }
    }
}

/// Makes an error of SQLite's a failure of the machine.
trait Stored<T> {
    fn stored(self) -> Result<T>;
}

impl<T> Stored<T> for rusqlite::Result<T> {
    fn stored(self) -> Result<T> {
        self.map_err(|error| match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => damage::damaged(error),
            _ => Error::machine(format!("the journal can't be used: {error}"))
                .hint("check the space and permissions under GATECREW_HOME"),
        })
    }
}

impl Journal {
    pub fn open(home: &Home) -> Result<Self> {
        let mut connection = connect(&home.journal()).stored()?;
        if format(&connection)? < FORMAT {
            // Changing the journal mode doesn't wait for other connections, so first starts take turns.
            let folder = std::fs::File::open(home.path()).at(home.path())?;
            folder.lock().at(home.path())?;
            if format(&connection)? < FORMAT {
                migrate(&mut connection).stored()?;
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
    pub fn create(&mut self, id: &str, repository: &str, origin: Origin, rows: &[Row]) -> Result<StoredRun> {
        let transaction = self.begin(rows)?;
        transaction
            .execute(
                "INSERT INTO runs (id, repository, origin) VALUES (?, ?, ?)",
                params![id, repository, serde_json::to_string(&origin)?],
            )
            .stored()?;
        let number = transaction.last_insert_rowid();
        insert(&transaction, number, rows)?;
        transaction.commit().stored()?;
        Ok(StoredRun { number, id: id.to_owned(), origin })
    }

    /// Adds all of `rows` or none.
    pub fn append(&mut self, run: &StoredRun, rows: &[Row]) -> Result<()> {
        let transaction = self.begin(rows)?;
        insert(&transaction, run.number, rows)?;
        transaction.commit().stored()
    }

    /// Any transaction survives a crash of ours. One that waits for the disk survives a power cut, and so do all
    /// before it.
    fn begin(&mut self, rows: &[Row]) -> Result<rusqlite::Transaction<'_>> {
        let level = if rows.iter().any(Row::must_last) { "FULL" } else { "NORMAL" };
        self.0.pragma_update(None, "synchronous", level).stored()?;
        self.0.transaction_with_behavior(TransactionBehavior::Immediate).stored()
    }

    /// Passes on the run's rows after `cursor`, and moves it on.
    pub(crate) fn read(
        &self,
        run: &StoredRun,
        cursor: &mut Cursor,
        mut each: impl FnMut(Row) -> Result<()>,
    ) -> Result<()> {
        let sql = "SELECT number, at, told, format FROM rows WHERE run = ? AND number > ? ORDER BY number";
        let mut query = self.0.prepare_cached(sql).stored()?;
        for row in query.query_map([run.number, cursor.after], |row| row.try_into()).stored()? {
            let (number, at, json, format): (i64, i64, String, u32) = row.stored()?;
            let content = match format {
                1 => cursor.format1.get_or_insert_default().upgrade(parse(&json)?).map_err(unreadable)?,
                FORMAT => parse(&json)?,
                newer => return Err(unreadable(format!("it has format {newer}"))),
            };
            cursor.after = number;
            each(Row { at, content })?;
        }
        Ok(())
    }

    /// The latest runs of one repository, or of all, newest first.
    pub fn latest(&self, repository: Option<&str>, limit: u32) -> Result<Vec<StoredRun>> {
        match repository {
            Some(id) => self.select("WHERE repository = ? ORDER BY number DESC LIMIT ?", params![id, limit]),
            None => self.select("ORDER BY number DESC LIMIT ?", params![limit]),
        }
    }

    /// Goes on from `run` with the list that [`Self::latest`] began.
    pub fn before(&self, repository: Option<&str>, run: &StoredRun, limit: u32) -> Result<Vec<StoredRun>> {
        let clause = "WHERE number < ?1 AND (?2 IS NULL OR repository = ?2) ORDER BY number DESC LIMIT ?3";
        self.select(clause, params![run.number, repository, limit])
    }

    /// Every run that is paused or live, however old, newest first. One that is over is among them too if its last
    /// row doesn't say so.
    pub fn unfinished(&self, repository: Option<&str>) -> Result<Vec<StoredRun>> {
        let clause = r#"WHERE (?1 IS NULL OR repository = ?1) AND (
            SELECT coalesce(told ->> '$.entry.event.stopped.status', 'paused') = 'paused'
            FROM rows WHERE run = runs.number ORDER BY rows.number DESC LIMIT 1
        ) ORDER BY number DESC"#;
        self.select(clause, [repository])
    }

    /// A number that grows with each row of the run.
    pub fn last_row(&self, run: &StoredRun) -> Result<i64> {
        let mut query = self.0.prepare_cached("SELECT max(number) FROM rows WHERE run = ?").stored()?;
        query.query_row([run.number], |row| row.get(0)).stored()
    }

    /// A number that changes whenever another connection has written. Asking costs next to nothing.
    pub fn version(&self) -> Result<i64> {
        self.0.pragma_query_value(None, "data_version", |row| row.get(0)).stored()
    }

    /// The run with this number, id or unique prefix, or else the repository's latest. Its own runs are tried first.
    pub fn find(&self, repository: Option<&str>, prefix: Option<&str>) -> Result<StoredRun> {
        let Some(prefix) = prefix else {
            let none = Problem::new("this repository has no runs yet")
                .hint("start one with `gatecrew run \"TASK\"`");
            return Ok(self.latest(repository, 1)?.pop().ok_or(none)?);
        };
        if let Some(exact) = self.named(prefix)? {
            return Ok(exact);
        }
        if let Ok(number) = prefix.parse::<i64>() {
            let none =
                Problem::new(format!("no run has the number {number}")).hint("`gatecrew runs` lists them");
            match self.select("WHERE number = ?", [number])?.pop() {
                Some(run) => return Ok(run),
                // An id starts with its year, and a slip in a run's number must not pass for part of that.
                None if number < 1000 => return Err(none.into()),
                None => {}
            }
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

    pub fn named(&self, id: &str) -> Result<Option<StoredRun>> {
        Ok(self.select("WHERE id = ?", [id])?.pop())
    }

    fn select(&self, clause: &str, params: impl rusqlite::Params) -> Result<Vec<StoredRun>> {
        let mut query = self.0.prepare(&format!("SELECT number, id, origin FROM runs {clause}")).stored()?;
        let rows = query
            .query_map(params, |row| Ok((row.get(0)?, row.get(1)?, row.get::<_, String>(2)?)))
            .stored()?;
        rows.map(|row| {
            let (number, id, origin) = row.stored()?;
            Ok(StoredRun { number, id, origin: parse(&origin)? })
        })
        .collect()
    }
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(Duration::from_secs(60))?;
    // On macOS a plain sync stops at the disk's own cache.
    connection.pragma_update(None, "fullfsync", true)?;
    connection.pragma_update(None, "cache_size", -512)?;
    // SQLite checkpoints as the log grows. Doing it on each exit too would cost every command two syncs.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.pragma_update(None, "wal_autocheckpoint", 256)?;
    Ok(connection)
}

fn format(connection: &Connection) -> Result<u32> {
    connection.pragma_query_value(None, "user_version", |row| row.get(0)).stored()
}

fn migrate(connection: &mut Connection) -> rusqlite::Result<()> {
    connection.pragma_update(None, "journal_mode", "WAL")?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let from: u32 = transaction.pragma_query_value(None, "user_version", |row| row.get(0))?;
    MIGRATIONS.iter().skip(from as usize).try_for_each(|sql| transaction.execute_batch(sql))?;
    transaction.pragma_update(None, "user_version", FORMAT)?;
    transaction.commit()
}

fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json)
        .map_err(|error| if error.is_data() { unreadable(error) } else { damage::damaged(error) })
}

fn unreadable(why: impl Display) -> Error {
    Error::machine(format!("the journal holds an entry that this gatecrew can't read: {why}"))
        .hint("upgrade gatecrew")
}

fn insert(connection: &Connection, run: i64, rows: &[Row]) -> Result<()> {
    let mut insert =
        connection.prepare_cached("INSERT INTO rows (run, at, told, format) VALUES (?, ?, ?, ?)").stored()?;
    for row in rows {
        insert.execute(params![run, row.at, serde_json::to_string(&row.content)?, FORMAT]).stored()?;
    }
    Ok(())
}
