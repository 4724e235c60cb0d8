//! The files that a call is shown, where they are not the work as it stands.
//!
//! A blind call lacks the hidden files. A judge has the base's agent instructions and settings, whoever has changed
//! them since. Either way, those files are put back when the call's work is recorded.

use std::fs;
use std::path::Path;
use std::sync::PoisonError;

use gatecrew_error::{At, Result};
use gatecrew_project::{Imported, is_instructions, path_to_judge};
use gatecrew_protocol::{Blindfold, Call, Segment, Snapshot, Subject, Work};
use gatecrew_workspace::{Change, Mode, Purpose, Replacement};

use super::lease::Lease;
use super::{EffectContext, Performer};

/// No larger file is searched for imports.
const LARGEST: u64 = 4 << 20;

pub(super) struct Shown {
    /// The call as its role may know it. A blind one names only commits that lead to no other.
    pub call: Call,
    /// What its workspace holds.
    pub commit: String,
    /// The work changes agent instructions or settings, and the workspace has the base's.
    pub has_base_instructions: bool,
}

/// Whether the call is part of a gate, and so must not take instructions from those whose work it judges.
pub(super) fn judges(call: &Call) -> bool {
    call.participant.gate().is_some()
}

/// The test for whether a file is hidden from the call.
pub(super) fn hidden_from(call: &Call) -> impl Fn(&Path) -> bool {
    let covers = call.blindfold.as_ref().map(Blindfold::covers);
    move |path| covers.as_ref().is_some_and(|covers| covers(&path.to_string_lossy()))
}

impl Performer {
    /// The test for whether a file instructs agents: by its name, or because the base's or the user's instructions or
    /// settings lead to it.
    pub(super) fn instruction_files(&self) -> Result<impl Fn(&Path) -> bool> {
        let belongings = self.belongings()?;
        let is_named = move |path: &Path| {
            is_instructions(path_to_judge(&path.to_string_lossy(), &self.plan.workflow.include))
                || belongings.names(path)
        };
        let imported = match self.imported.get() {
            Some(imported) => imported,
            None => self.find_imported(is_named).map(|found| self.imported.get_or_init(|| found))?,
        };
        Ok(move |path: &Path| is_named(path) || imported.contains(path) || belongings.runs(path))
    }

    fn find_imported(&self, is_named: impl Fn(&Path) -> bool) -> Result<Imported> {
        let (belongings, files) = (self.belongings()?, self.repository.listing(&self.base)?);
        let is_any_named =
            files.iter().map(|file| &file.path).chain(belongings.ignored()).any(|it| is_named(it));
        let files =
            files.iter().filter(|_| is_any_named).map(|file| (file.path.clone(), file.mode == Mode::Symlink));
        let files = files.chain(belongings.ignored().map(|path| (path.clone(), false))).collect();
        Ok(Imported::find(&files, is_named, |path| {
            if let Some(text) = belongings.ignored_text(path) {
                return Ok(text);
            }
            let read = self.repository.read_files(&self.base, &[path], LARGEST);
            read.map(|mut all| String::from_utf8_lossy(&all.pop().flatten().unwrap_or_default()).into_owned())
        })?)
    }

    /// What two commits differ by in instructions, if the call is a judge's.
    fn instructions_changed(&self, call: &Call, from: &str, to: &str) -> Result<Vec<Change>> {
        let mut changes = if judges(call) { self.repository.changes(from, to)? } else { Vec::new() };
        if !changes.is_empty() {
            let is_instructions = self.instruction_files()?;
            changes.retain(|change| is_instructions(&change.path));
        }
        Ok(changes)
    }

    pub(super) fn shown(&self, whole: &Call) -> Result<Shown> {
        let call = if whole.blindfold.is_some() { self.exported(whole)? } else { whole.clone() };
        // The run's base, since a step's or a task's may hold what an earlier author wrote.
        let mut edited = self.instructions_changed(whole, &self.base, &whole.start.commit)?;
        let is_hidden = hidden_from(whole);
        edited.retain(|change| !is_hidden(&change.path));
        let restored: Vec<_> = edited.into_iter().map(Change::undone).collect();
        let tree = match restored.as_slice() {
            [] => call.start.tree.to_string(),
            restored => self.repository.tree_with(&call.start.commit, restored)?,
        };
        // A reviewer doesn't get the author's commit messages either.
        let commit = if matches!(call.subject, Some(Subject::Change { .. })) || !restored.is_empty() {
            self.commit_under_review(&tree, &call.base)?
        } else {
            call.start.commit.clone()
        };
        Ok(Shown { call, commit, has_base_instructions: !restored.is_empty() })
    }

    /// One commit with all of a change. Asked twice in a row, it is the same.
    pub(super) fn commit_under_review(&self, tree: &str, base: &str) -> Result<String> {
        let mut last = self.last_under_review.lock().unwrap_or_else(PoisonError::into_inner);
        if last[..2] != [tree, base] {
            let commit = self.repository.commit_unsigned(tree, &[base], "The change under review")?;
            *last = [tree.to_owned(), base.to_owned(), commit];
        }
        Ok(last[2].clone())
    }

    /// Its base has no parent, and neither commit has anyone's message.
    fn exported(&self, call: &Call) -> Result<Call> {
        let base = self.export(&call.base, call, None)?;
        let start = if call.start.commit == call.base {
            base.clone()
        } else {
            self.export(&call.start.commit, call, Some(&base.commit))?
        };
        Ok(Call { base: base.commit, start, ..call.clone() })
    }

    fn export(&self, commit: &str, call: &Call, parent: Option<&str>) -> Result<Snapshot> {
        let is_hidden = hidden_from(call);
        let hidden = self.repository.files(commit)?.into_iter().filter(|file| is_hidden(&file.path));
        let removals: Vec<_> = hidden.map(|file| (file.path, Replacement::Remove)).collect();
        let tree = self.repository.tree_with(commit, &removals)?;
        let message = if parent.is_some() { "The work so far" } else { "The project" };
        Ok(Snapshot {
            commit: self.repository.commit_unsigned(&tree, parent.as_slice(), message)?,
            tree: tree.into(),
        })
    }

    /// A workspace in which nothing that is hidden has ever been.
    pub(super) fn blind_lease<'a>(&'a self, context: &'a EffectContext, shown: &Shown) -> Result<Lease<'a>> {
        let call = &shown.call;
        let holder = format!("{}/{}", call.participant, blake3::hash(&serde_json::to_vec(&call.blindfold)?));
        let (lease, is_hidden) =
            (self.lease(context, Purpose::Blind, &shown.commit, &holder)?, hidden_from(call));
        for copy in lease.copied.iter().filter(|copy| is_hidden(copy)) {
            let copy = lease.workspace.path().join(copy);
            fs::remove_file(&copy).at(&copy)?;
        }
        Ok(lease)
    }

    /// A workspace with the run's base, as far as the call may see it.
    pub(super) fn lease_of_base<'a>(&'a self, context: &'a EffectContext, call: &Call) -> Result<Lease<'a>> {
        if call.blindfold.is_none() {
            return self.lease(context, Purpose::Read, &self.base, &format!("{}/base", call.participant));
        }
        let call = Call { participant: call.participant.join(Segment::Piece("base".into())), ..call.clone() };
        let commit = self.export(&self.base, &call, None)?.commit;
        self.blind_lease(context, &Shown { call, commit, has_base_instructions: false })
    }

    /// Tells the person if a judge has itself edited agent instructions, which [`Self::rejoined`] doesn't keep.
    pub(super) fn note_unkept(&self, context: &EffectContext, shown: &Shown, work: &Work) -> Result<()> {
        for change in self.instructions_changed(&shown.call, &shown.commit, &work.snapshot.commit)? {
            let (role, path) = (&shown.call.role, change.path.display());
            context.note(format!("{role} is a reviewer, so its change to {path} was not kept."));
        }
        Ok(())
    }

    /// A writer's work on top of the real start, with each file that it wasn't shown as it was there. It is saved to
    /// the call's ref. Doing this twice changes nothing, so it holds for salvaged work too.
    pub(super) fn rejoined(
        &self,
        context: &EffectContext,
        call: &Call,
        work: Work,
        saved: &str,
    ) -> Result<Work> {
        self.rejoined_but(context, call, work, saved, |_| false)
    }

    /// The same, except for the changes that `stay`.
    pub(super) fn rejoined_but(
        &self,
        context: &EffectContext,
        call: &Call,
        work: Work,
        saved: &str,
        stay: impl Fn(&Change) -> bool,
    ) -> Result<Work> {
        let work = Work { ignored: self.ignored_source(context, saved)?, ..work };
        if call.blindfold.is_none() && !judges(call) {
            return Ok(work);
        }
        let (mut changes, is_hidden) =
            (self.repository.changes(&call.start.commit, &work.snapshot.commit)?, hidden_from(call));
        let is_instructions = judges(call).then(|| self.instruction_files()).transpose()?;
        changes.retain(|change| is_hidden(&change.path) || is_instructions.iter().any(|is| is(&change.path)));
        let restored: Vec<_> =
            changes.into_iter().filter(|change| !stay(change)).map(Change::undone).collect();
        let tree = self.repository.tree_with(&work.snapshot.commit, &restored)?;
        let commit = self.repository.commit_unsigned(&tree, &[&call.start.commit], "Work in progress")?;
        self.repository.save(saved, &commit)?;
        Ok(Work { snapshot: Snapshot { commit, tree: tree.into() }, ..work })
    }
}
