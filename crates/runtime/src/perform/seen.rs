//! Tells which of a reviewer's findings are about lines that it had already seen.

use std::path::Path;

use gatecrew_error::Result;
use gatecrew_protocol::Call;
use gatecrew_report::ReportedFinding;

use super::Performer;

impl Performer {
    /// In doubt a finding is not marked: one without a file, with a file that isn't there, or without a line in a file
    /// that has changed.
    pub(super) fn mark_seen_lines(&self, call: &Call, findings: &mut [ReportedFinding]) -> Result<()> {
        let Some(since) = call.since.as_ref().filter(|_| !findings.is_empty()) else { return Ok(()) };
        let (before, now) = (&since.commit, &call.start.commit);
        let (changes, touched) =
            (self.repository.changes(before, now)?, self.repository.touched_lines(before, now)?);
        let files = self.repository.files(now)?;
        for finding in findings {
            let Some(file) = finding.file.as_deref().map(|file| Path::new(file.trim_start_matches("./")))
            else {
                continue;
            };
            let is_beside = |line: u32| {
                touched.get(file).is_some_and(|lines| lines.iter().all(|lines| !lines.contains(&line)))
            };
            finding.is_on_seen_lines = files.iter().any(|known| known.path == file)
                && match changes.iter().find(|change| change.path == file) {
                    None => true,
                    Some(change) => change.old_blob.is_some() && finding.line.is_some_and(is_beside),
                };
        }
        Ok(())
    }
}
