//! Looks at a change for what the rules care about, without running any of it.

use std::collections::{BTreeSet, HashMap};

use gatecrew_error::Result;
use gatecrew_project::{self as project, Inspection, NOT_READ};
use gatecrew_protocol::{Concern, Inspect, Inspected};
use gatecrew_report::headline;
use gatecrew_workspace::{Change, Edit, removed_secrets};

use super::{Performer, detect_commands, with_tree};

impl Performer {
    pub(super) fn inspect(&self, inspect: &Inspect) -> Result<Inspected> {
        let mut inspected = Inspected::default();
        if inspect.detect {
            (inspected.checks, inspected.setup) = detect_commands(&self.repository, &inspect.at.commit)?;
        }
        let settings = &self.plan.settings;
        let commands = settings.checks.iter().map(|check| &check.run).chain(&settings.workspace.setup);
        let commands: Vec<&str> = commands.map(String::as_str).collect();
        let mut inspection = Inspection::new(&commands, &self.plan.workflow.include);
        let mut versions = HashMap::new();
        let changes = self.repository.changes(&inspect.base.commit, &inspect.at.commit)?;
        let is_instructions = self.instruction_files()?;
        self.read_changes(&changes, |Edit { change, path, old, new }| {
            let (old, new) = (old.as_deref(), new.as_deref());
            inspection.add(&path, old, new);
            if is_instructions(&change.path) {
                inspection.add_instructions(&path);
            }
            versions.insert(path.clone(), format!("{:?} {:?}", change.new_blob, change.new_mode));
            inspected.adds_tests |= !project::new_tests(&path, old, new).is_empty();
            if conflict_markers(new) > conflict_markers(old) {
                inspected.marked.push(path.clone());
            }
            let [before, now] = [old, new].map(|text| removed_secrets(text.unwrap_or_default()));
            if now.len() > before.len() {
                inspected.had_secrets.push(path.clone());
                let origins: BTreeSet<_> = now.into_iter().filter(|origin| !origin.is_empty()).collect();
                let origins = headline(&Vec::from_iter(origins).join(", "), 200);
                inspected.secret_origins.extend((!origins.is_empty()).then(|| (path.clone(), origins)));
            }
            if project::is_test_path(&path)
                || project::tests_on_base(&path, old, new).is_some_and(|tests| Some(tests.as_str()) == new)
            {
                inspected.only_tests.push(path.clone());
            }
            inspected.changed.push(path);
        })?;
        if inspection.needs_tree() {
            with_tree(&self.repository, &inspect.at.commit, |tree| inspection.compare_with(tree))?;
        }
        let concerns = inspection.claims().into_iter().map(|claim| Concern {
            version: claim.paths.iter().map(|path| versions[path].as_str()).collect(),
            paths: claim.paths,
            claim: claim.text,
        });
        inspected.concerns = concerns.collect();
        if inspected.changed.iter().any(|path| project::is_manifest(path)) {
            for file in self.repository.files(&inspect.at.commit)? {
                let manifest = file.path.to_string_lossy();
                let changed = project::lockfiles_of(&manifest)
                    .into_iter()
                    .filter(|lock| inspected.changed.contains(lock));
                inspected.lockfiles.extend(changed.map(|lockfile| (lockfile, manifest.to_string())));
            }
        }
        Ok(inspected)
    }

    /// A file that is too large to read counts as one that can't be parsed.
    pub(super) fn read_changes(&self, changes: &[Change], each: impl FnMut(Edit<'_>)) -> Result<()> {
        Ok(self.repository.read_edits(changes, NOT_READ, each)?)
    }
}

/// A line of equals signs alone is also a Markdown or reStructuredText heading, so it isn't counted.
fn conflict_markers(text: Option<&str>) -> usize {
    let is_marker = |line: &&str| ["<<<<<<<", ">>>>>>>"].iter().any(|m| line.split(' ').next() == Some(m));
    text.unwrap_or_default().lines().filter(is_marker).count()
}
