//! A blind call's files: the work without what is hidden, in commits that lead to no other.

use std::fs;

use gatecrew_engine::{Blindfold, Call, Snapshot, Work};
use gatecrew_workspace::{Purpose, Replacement};

use super::site::Site;
use super::{Performer, Ticket};
use crate::error::{At, Result};

impl Performer {
    /// The call as its role may know it. Its base has no parent, and neither commit has anyone's message.
    pub(super) fn exported(&self, call: &Call, blindfold: &Blindfold) -> Result<Call> {
        let base = self.export(&call.base, blindfold, None)?;
        let start = if call.start.commit == call.base {
            base.clone()
        } else {
            self.export(&call.start.commit, blindfold, Some(&base.commit))?
        };
        Ok(Call { base: base.commit, start, ..call.clone() })
    }

    fn export(&self, commit: &str, blindfold: &Blindfold, parent: Option<&str>) -> Result<Snapshot> {
        let covers = blindfold.covers();
        let hidden =
            self.repository.files(commit)?.into_iter().filter(|file| covers(&file.path.to_string_lossy()));
        let removals: Vec<_> = hidden.map(|file| (file.path, Replacement::Remove)).collect();
        let tree = self.repository.tree_with(commit, &removals)?;
        let message = if parent.is_some() { "The work so far" } else { "The project" };
        Ok(Snapshot { commit: self.repository.commit_unsigned(&tree, parent.as_slice(), message)?, tree })
    }

    /// A workspace in which nothing that is hidden has ever been.
    pub(super) fn blind_site<'a>(
        &'a self,
        ticket: &'a Ticket,
        commit: &str,
        seat: &str,
        blindfold: &Blindfold,
    ) -> Result<Site<'a>> {
        let holder = format!("{seat}/{}", blake3::hash(&serde_json::to_vec(blindfold)?));
        let (site, covers) = (self.site(ticket, Purpose::Blind, commit, &holder)?, blindfold.covers());
        for copy in site.copied.iter().filter(|copy| covers(&copy.to_string_lossy())) {
            let copy = site.workspace.path().join(copy);
            fs::remove_file(&copy).at(&copy)?;
        }
        Ok(site)
    }

    /// A blind writer's work, with the hidden files as they were before it, saved to the call's ref.
    pub(super) fn rejoined(&self, call: &Call, work: Work, saved: &str) -> Result<Work> {
        let Some(covers) = call.blindfold.as_ref().map(Blindfold::covers) else { return Ok(work) };
        let changes = self.repository.changes(&call.start.commit, &work.snapshot.commit)?.into_iter();
        let hidden = changes.filter(|change| covers(&change.path.to_string_lossy()));
        let restored: Vec<_> = hidden.map(super::instructions::undone).collect();
        let tree = self.repository.tree_with(&work.snapshot.commit, &restored)?;
        let commit = self.repository.commit_unsigned(&tree, &[&call.start.commit], "Work in progress")?;
        self.repository.save(saved, &commit)?;
        Ok(Work { snapshot: Snapshot { commit, tree }, ..work })
    }
}
