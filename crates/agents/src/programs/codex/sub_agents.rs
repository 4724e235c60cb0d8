//! What Codex's sub-agents have used. Its stream leaves that out, and their stored conversations have it.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use gatecrew_report::Usage;
use jiff::Timestamp;
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use super::usage;
use crate::programs::text;

/// One figure for each request that a sub-agent of `thread` has made `since` then.
pub(super) fn used(folder: &Path, thread: &str, since: Timestamp) -> Vec<Usage> {
    let is_recent = |file: &DirEntry| {
        let written = file.metadata().ok().and_then(|meta| Timestamp::try_from(meta.modified().ok()?).ok());
        file.file_type().is_file() && written.is_some_and(|written| written >= since)
    };
    let files = WalkDir::new(folder.join("sessions")).into_iter().flatten().filter(is_recent);
    let others = files.filter(|file| !file.file_name().to_string_lossy().contains(thread));
    let lines = others
        .flat_map(|file| File::open(file.path()))
        .flat_map(|file| BufReader::new(file).lines().map_while(Result::ok));
    let used = |line: String| {
        let line: Value = serde_json::from_str(line.contains("token_usage_record").then_some(&line)?).ok()?;
        let (record, at) = (&line["payload"], text(&line["timestamp"]).parse::<Timestamp>().ok()?);
        let is_ours = record["session_id"] == thread && record["thread_id"] != thread && at >= since;
        is_ours.then(|| usage(&record["usage"]))
    };
    lines.filter_map(used).collect()
}
