//! What OpenCode's sub-agents have used. Its stream leaves that out, and its database has it.

use std::path::Path;

use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags};
use serde_json::Value;

const STEPS: &str = "
    WITH RECURSIVE below(id) AS (
        SELECT id FROM session WHERE parent_id = ?1
        UNION SELECT session.id FROM session JOIN below ON session.parent_id = below.id)
    SELECT data FROM part
    WHERE session_id IN below AND time_created >= ?2 AND data ->> 'type' = 'step-finish'";

/// The ends of the steps that the sub-agents of `session` have taken `since` then, as the stream would give them.
pub(super) fn steps(folder: &Path, session: &str, since: Timestamp) -> rusqlite::Result<Vec<Value>> {
    let database = Connection::open_with_flags(folder.join("opencode.db"), OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let mut query = database.prepare(STEPS)?;
    let rows = query.query_map((session, since.as_millisecond()), |row| row.get::<_, String>(0))?;
    rows.map(|row| Ok(serde_json::from_str(&row?).unwrap_or_default())).collect()
}
