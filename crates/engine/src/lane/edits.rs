//! The person's own changes to a lane's work. The gates judge them like an author's, and authors are told of them.

use gatecrew_protocol::{Edit, Event, Job, Merge, Merged, UsersChange};

use crate::lane::Lane;

impl Lane {
    /// Makes what the person left in a workspace the lane's work. True if an author has conflicts to resolve.
    pub(super) async fn take_edit(&mut self, edit: Edit) -> bool {
        let (head, theirs) = (self.head().clone(), edit.work.snapshot.clone());
        let (mut tree, mut conflicts) = (theirs.tree, Vec::new());
        if head.tree != edit.from.tree {
            let merge =
                Merge { base: Some(edit.from.commit.clone()), ours: head.commit, theirs: theirs.commit };
            match self.run.perform(&self.place(Job::Adopt), merge).await {
                Merged::Theirs => {}
                Merged::Ours => tree = head.tree,
                Merged::Tree { tree: merged, conflicts: files } => (tree, conflicts) = (merged, files),
            }
        }
        // A task is one commit, and a merge commit holds the resolving of its conflicts.
        let is_apart = self.assignment.is_none() && !self.work.is_merging();
        // The first commit of all is about the task, unless the person says otherwise.
        let unworded = self.work.has_changed().then_some(Edit::SUBJECT);
        if let Some(message) = edit.message.as_deref().or(unworded).filter(|_| is_apart) {
            self.work.close(Some(message));
            self.work.explain(message);
        }
        self.work.note(&edit.author, &edit.work);
        let is_due = self.merged(tree, &conflicts, "the user's changes").await;
        if is_apart && !is_due {
            self.work.close(None);
        }
        self.note_users_change(edit.change());
        is_due
    }

    pub(super) fn note_users_change(&mut self, change: UsersChange) {
        self.run.emit(Event::Adopted { lane: self.position.lane().clone(), change: change.clone() });
        self.work.note_users_change(change);
    }
}
