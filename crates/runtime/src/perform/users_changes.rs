//! Tells an author what the person has changed in the work, so that it builds on that and doesn't undo it.

use gatecrew_error::Result;
use gatecrew_protocol::{UsersChange, first_of};
use gatecrew_views::words::one_line;

use super::Performer;

/// The most changes that are told of, and the most commits and files of each.
const NAMED: usize = 20;

impl Performer {
    pub(super) fn describe_users_changes(&self, changes: &[UsersChange]) -> String {
        let latest = &changes[changes.len().saturating_sub(NAMED)..];
        // A commit that git has pruned since is no reason to hold up the call.
        let described: String = latest.iter().filter_map(|change| self.describe(change).ok()).collect();
        if described.is_empty() {
            return described;
        }
        format!(
            "The user made these commits. They are in your files: keep them, and build on them.\n{described}"
        )
    }

    fn describe(&self, UsersChange { from, to }: &UsersChange) -> Result<String> {
        let commits = self.repository.log(Some(&from.commit), &to.commit, NAMED)?;
        let commits =
            commits.iter().rev().map(|it| format!("- {:.12} {}\n", it.id, one_line(&it.subject, 200)));
        let files = self.repository.changes(&from.commit, &to.commit)?;
        let files: Vec<String> =
            files.iter().map(|file| one_line(&file.path.to_string_lossy(), 200)).collect();
        let files = first_of(&files, files.len() as u64, NAMED);
        let diff = format!("`git diff {:.12} {:.12}`", from.commit, to.commit);
        Ok(format!("{}  Files changed ({diff}): {files}\n", commits.collect::<String>()))
    }
}
