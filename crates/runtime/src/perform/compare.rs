//! Compares the tests of the work with the base's. Their whole lists are blobs, which the engine can't read.

use std::collections::HashSet;

use gatecrew_error::Result;
use gatecrew_project::new_tests;
use gatecrew_protocol::{Blob, Compare, Compared, NewTest, TestChanges};
use gatecrew_results::{AddedTest, Results, fixed, lost, never_ran};

use super::Performer;

/// How many names of one kind go into the journal.
const MOST_NAMES: usize = 1_000;

impl Performer {
    pub(super) fn compare(&self, compare: &Compare) -> Result<Compared> {
        let (mut compared, mut pairs) = (Compared::default(), Vec::new());
        for lists in &compare.checks {
            let (before, now) = (self.test_list(lists.before.as_ref())?, self.test_list(lists.now.as_ref())?);
            let fixed = fixed(&before, &now).into_iter().take(MOST_NAMES).cloned().collect();
            let mut ran = now.clone();
            if lists.is_green {
                // A new failure that left the check green may be another test's first try, so nothing else tells of it.
                ran.failed.retain(|name| before.failed.binary_search(name).is_ok());
            }
            let mut lost = lost(&before, &ran);
            lost.names.truncate(MOST_NAMES);
            compared.checks.push(TestChanges {
                check: lists.check.clone(),
                lost: lost.count,
                lost_names: lost.names,
                fixed,
            });
            pairs.push((before, now));
        }
        if compare.are_all {
            let (added, pairs) =
                (self.added_tests(compare)?, Vec::from_iter(pairs.iter().map(|(a, b)| (a, b))));
            let idle = never_ran(&added, &pairs).into_iter().take(MOST_NAMES).cloned();
            compared.never_ran = idle
                .map(|AddedTest { file, name }| NewTest { file, name, fails_on_base: None, never_ran: true })
                .collect();
        }
        Ok(compared)
    }

    fn test_list(&self, blob: Option<&Blob>) -> Result<Results> {
        blob.map_or_else(|| Ok(Results::default()), |blob| Ok(serde_json::from_str(&self.blobs.text(blob)?)?))
    }

    /// The tests that the change adds, less those that have only moved, and those that a plain run leaves out.
    fn added_tests(&self, compare: &Compare) -> Result<Vec<AddedTest>> {
        let (mut added, mut removed) = (Vec::new(), HashSet::new());
        self.read_changes(&self.repository.changes(&compare.base.commit, &compare.at.commit)?, |edit| {
            let (old, new) = (edit.old.as_deref(), edit.new.as_deref());
            let is_left_out = |name: &str| {
                edit.path.ends_with(".go") && (name.starts_with("Benchmark") || name.starts_with("Example"))
            };
            let names = new_tests(&edit.path, old, new).into_iter().filter(|name| !is_left_out(name));
            added.extend(names.map(|name| AddedTest { file: edit.path.clone(), name }));
            removed.extend(new_tests(&edit.path, new, old));
        })?;
        added.retain(|test| !removed.contains(&test.name));
        Ok(added)
    }
}
