//! Makes source files unusable in a scratch commit, to see whether any check notices.

use std::collections::BTreeMap;
use std::path::PathBuf;

use gatecrew_error::Result;
use gatecrew_plan::is_code;
use gatecrew_project::{is_own_code, is_test_path};
use gatecrew_protocol::{Outcome, Spoil, Spoiled, Target};
use gatecrew_workspace::Replacement;

use super::checks::Ran;
use super::{EffectContext, Performer};

/// No language reads this, not even those that take most text for a template.
const UNUSABLE: &str =
    "<?php ))) ]]] gatecrew has made this file unusable on purpose <script>))) ]]]</script> \"\n";

impl Performer {
    pub(super) fn spoil(&self, context: &EffectContext, spoil: &Spoil) -> Result<Outcome> {
        let mut unnoticed = Vec::new();
        for files in self.targets(spoil)? {
            let unusable = |file: &String| (PathBuf::from(file), Replacement::Bytes(UNUSABLE.into()));
            let tree =
                self.repository.tree_with(&spoil.at.commit, &Vec::from_iter(files.iter().map(unusable)))?;
            let commit =
                self.repository.commit_unsigned(&tree, &[&spoil.at.commit], "Make source files unusable")?;
            match self.notices(context, &commit, spoil)? {
                None => return Ok(Outcome::Interrupted),
                Some(true) => {}
                Some(false) => unnoticed.extend(files),
            }
        }
        unnoticed.sort();
        Ok(Spoiled { unnoticed }.into())
    }

    /// The files that are made unusable together: the tests, or the changed code of each language.
    fn targets(&self, spoil: &Spoil) -> Result<Vec<Vec<String>>> {
        let named = |path: PathBuf| path.into_os_string().into_string().ok().filter(|path| is_code(path));
        match &spoil.target {
            Target::Tests => {
                let code =
                    self.repository.files(&spoil.at.commit)?.into_iter().filter_map(|file| named(file.path));
                let (tests, others): (Vec<String>, Vec<String>) = code.partition(|path| is_test_path(path));
                // Some languages keep their tests inside the source.
                Ok(vec![if tests.is_empty() { others } else { tests }])
            }
            Target::Files(files) => Ok(vec![files.clone()]),
            Target::ChangedSince(base) => {
                let mut languages: BTreeMap<String, Vec<String>> = BTreeMap::new();
                let changes = self.repository.changes(base, &spoil.at.commit)?.into_iter();
                let written =
                    changes.filter(|change| change.new_blob.is_some() && change.new_blob != change.old_blob);
                for path in written.filter_map(|change| named(change.path)).filter(|path| is_own_code(path)) {
                    languages
                        .entry(path.rsplit('.').next().unwrap_or_default().to_owned())
                        .or_default()
                        .push(path);
                }
                Ok(languages.into_values().collect())
            }
        }
    }

    /// Whether the setup or any check fails at `commit`. `None` if the run was stopped meanwhile.
    fn notices(&self, context: &EffectContext, commit: &str, spoil: &Spoil) -> Result<Option<bool>> {
        for check in &spoil.checks {
            match self.run_in_order(context, commit, spoil.setup.as_deref(), std::slice::from_ref(check))? {
                Ran::Interrupted => return Ok(None),
                Ran::All(ended) if ended.iter().all(|ended| ended.result.passed) => {}
                Ran::All(_) | Ran::SetupFailed(_) => return Ok(Some(true)),
            }
        }
        Ok(Some(false))
    }
}
