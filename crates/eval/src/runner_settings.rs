//! Takes back what some work has done to the way in which the tests are run.

use gatecrew_error::Result;
use gatecrew_project::{ConcernKind, NOT_READ, concerns, named_by};
use gatecrew_workspace::{Mode, Repository};

use crate::hidden_tests::is_for_tests;
use crate::mining::Task;

/// Makes a commit in `copy` of `work`. Each file in which that has changed the checks' settings or scripts is put back,
/// unless the task's own commit has the same. Taking the commit's file could give the work a part of the answer.
pub(crate) fn restore(
    (copy, work): (&Repository, &str),
    (original, task): (&Repository, &Task),
) -> Result<String> {
    let (wanted, mut replaced) = (original.listing(&task.commit)?, Vec::new());
    for change in copy.changes(&task.parent, work)?.into_iter().filter(|change| !is_for_tests(&change.path)) {
        let real = wanted.file(&change.path);
        let modes = [change.old_mode, change.new_mode, real.map(|file| file.mode)];
        let real = real.map(|file| &file.blob);
        if real == change.new_blob.as_ref() || modes.contains(&Some(Mode::Submodule)) {
            continue;
        }
        let (path, own) = (change.path.to_string_lossy(), text(copy, change.new_blob.as_ref())?);
        let steers_unlike = |other: Option<String>| {
            let all = concerns(&path, other.as_deref(), own.as_deref());
            all.iter().any(|concern| concern.kind == ConcernKind::TestConfig)
        };
        if task.plan.settings.checks.iter().any(|check| named_by(&check.run, &path))
            || steers_unlike(text(copy, change.old_blob.as_ref())?) && steers_unlike(text(original, real)?)
        {
            replaced.push(change.undone());
        }
    }
    Ok(copy.commit_unsigned(&copy.tree_with(work, &replaced)?, &[work], "The settings of the tests")?)
}

fn text(repository: &Repository, blob: Option<&String>) -> Result<Option<String>> {
    Ok(repository.read_texts(blob.as_slice(), NOT_READ)?.pop())
}
