//! Remembers, for a repository, the failing tests that a person has waived, for as long as the base fails them.

use std::fs;

use gatecrew_error::{At, Result};
use gatecrew_journal::{Home, write_whole};
use gatecrew_protocol::{Recall, Recalled, WaivedTests};
use gatecrew_workspace::Repository;

use super::Performer;

/// Makes these all of the repository's, each with the run in which it was waived.
pub fn remember_waivers(
    home: &Home,
    repository: &Repository,
    waived: &[(String, WaivedTests)],
) -> Result<()> {
    let path = home.waived_tests(repository.id());
    path.parent().map_or(Ok(()), fs::create_dir_all).at(&path)?;
    write_whole(&path, &serde_json::to_vec_pretty(waived)?)
}

impl Performer {
    pub(super) fn recall(&self, recall: &Recall) -> Result<Recalled> {
        let path = self.home.waived_tests(self.repository.id());
        // If the file can't be read, the person is only asked again.
        let before: Vec<(String, WaivedTests)> =
            fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
        let mut waived = before.clone();
        for new in &recall.waived {
            let (mut new, known) = (new.clone(), waived.iter().filter(|(_, old)| old.check == new.check));
            new.tests.retain(|test| !known.clone().any(|(_, old)| old.tests.contains(test)));
            waived.push((self.run.clone(), new));
        }
        for (check, failing) in &recall.failing {
            let of_check = waived.iter_mut().filter(|(_, it)| it.check == *check);
            of_check.for_each(|(_, it)| it.tests.retain(|test| failing.contains(test)));
        }
        waived.retain(|(_, it)| !it.tests.is_empty());
        if waived != before {
            remember_waivers(&self.home, &self.repository, &waived)?;
        }
        waived.retain(|(run, _)| *run != self.run);
        Ok(Recalled { waived })
    }
}
