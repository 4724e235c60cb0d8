//! Tells which of a reviewer's findings are about lines that it had already seen.

use std::path::Path;

use gatecrew_error::Result;
use gatecrew_protocol::Call;
use gatecrew_report::ReportedFinding;
use gatecrew_workspace::Change;

use super::Performer;

/// A larger file counts as having no lines.
const LARGEST: u64 = 16 << 20;

impl Performer {
    /// In doubt a finding is not marked: one without a file, with a file that isn't there, or in a file that has changed
    /// without lines that are all in it.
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
            let span = finding.span.or(finding.line.map(|line| (line, line)));
            finding.is_on_seen_lines = files.iter().any(|known| known.path == file)
                && match (changes.iter().find(|change| change.path == file), span, touched.get(file)) {
                    (None, ..) => true,
                    (Some(change), Some((first, last)), Some(touched)) => {
                        change.old_blob.is_some()
                            && touched.iter().all(|lines| lines.end <= first || last < lines.start)
                            && first > 0
                            && last as usize <= self.count_lines(change)?
                    }
                    (Some(_), ..) => false,
                };
        }
        Ok(())
    }

    fn count_lines(&self, change: &Change) -> Result<usize> {
        let bytes = self.repository.read_blobs(change.new_blob.as_slice(), LARGEST)?.pop().flatten();
        Ok(bytes.unwrap_or_default().split_inclusive(|byte| *byte == b'\n').count())
    }
}
