//! A lane's commits. Each round replaces the open one, so the branch shows the work and not the rounds.

use std::collections::BTreeMap;

use gatecrew_protocol::{Commit, IgnoredFile, Place, Snapshot, Tree, UsersChange};

use crate::lane::message;
use crate::past::work::{LaneWork, Works};

/// The subject of a commit that follows work which had been closed, until there is a better one.
const FOLLOW_UP: &str = "Address what the gates found";

pub(crate) struct Work {
    /// What the work is a change to.
    base: Snapshot,
    head: Snapshot,
    open: OpenCommit,
    left_out: Vec<(String, String)>,
    /// The new source files that git ignores, by who wrote them.
    ignored: BTreeMap<Place, Vec<IgnoredFile>>,
    /// The turn at which an author was told of each of those.
    told: BTreeMap<String, u32>,
    users_changes: Vec<UsersChange>,
}

struct OpenCommit {
    parent: Snapshot,
    /// The second parent of a merge.
    merging: Option<String>,
    message: Message,
}

enum Message {
    /// It gives way to that of the first real work.
    StandIn(String),
    /// It is made from the request, until an author words it better.
    Requested(String),
    /// No other author may reword it.
    Authors(Place, String),
}

impl Work {
    /// `request` describes the first commit, which goes on `head`.
    pub fn new(base: &Snapshot, head: &Snapshot, request: &str) -> Self {
        let message = Message::Requested(message::subject(request));
        let open = OpenCommit { parent: head.clone(), merging: None, message };
        let (left_out, ignored, told, users_changes) = Default::default();
        Self { base: base.clone(), head: head.clone(), open, left_out, ignored, told, users_changes }
    }

    /// Goes on from where a lane was before a restart. Files that no commit holds yet are left to the caller.
    pub fn restore(&mut self, past: &LaneWork, all: &Works, is_task: bool) {
        self.base = past.base.clone();
        (self.left_out, self.ignored) = (past.left_out.clone(), past.ignored.clone());
        self.told = past.ignored.values().flatten().map(|file| (file.path.clone(), 0)).collect();
        self.users_changes.clone_from(&past.users_changes);
        let open = past.open.as_ref();
        if is_task && !past.has_merged {
            (self.head, self.open.parent) = (past.base.clone(), past.base.clone());
            open.inspect(|(_, commit)| self.open.message = Message::Requested(commit.message.clone()));
        } else if let Some((_, commit)) =
            open.filter(|(id, it)| *id == past.head.commit && it.parents.len() == 1)
        {
            self.head = past.head.clone();
            self.open.parent = all.snapshot(&commit.parents[0]);
            self.open.message = Message::Requested(commit.message.clone());
        } else if self.head != past.head {
            self.move_to(&past.head);
        }
    }

    pub fn base(&self) -> &Snapshot {
        &self.base
    }

    pub fn head(&self) -> &Snapshot {
        &self.head
    }

    /// What the open commit goes on.
    pub fn parent(&self) -> &Snapshot {
        &self.open.parent
    }

    pub fn message(&self) -> &str {
        let (Message::StandIn(text) | Message::Requested(text) | Message::Authors(_, text)) =
            &self.open.message;
        text
    }

    pub fn has_changed(&self) -> bool {
        self.head.tree != self.base.tree
    }

    pub fn is_merging(&self) -> bool {
        self.open.merging.is_some()
    }

    /// Whether the open commit has nothing in it yet.
    pub fn is_closed(&self) -> bool {
        self.head == self.open.parent
    }

    pub fn left_out(&self) -> &[(String, String)] {
        &self.left_out
    }

    pub fn ignored(&self) -> impl Iterator<Item = &IgnoredFile> {
        self.ignored.values().flatten()
    }

    /// Whether an author has had its one turn on an ignored file. If not, the next turn is that one.
    pub fn has_heard_of(&mut self, ignored: &str, turn: u32) -> bool {
        *self.told.entry(ignored.to_owned()).or_insert(turn) < turn
    }

    /// Notes what a writer's snapshot lacks.
    pub fn note(&mut self, writer: &Place, work: &gatecrew_protocol::Work) {
        self.left_out.clone_from(&work.left_out);
        self.ignored.insert(writer.clone(), work.ignored.clone());
    }

    pub fn users_changes(&self) -> &[UsersChange] {
        &self.users_changes
    }

    /// A restart may meet the same change again.
    pub fn note_users_change(&mut self, change: UsersChange) {
        self.users_changes.retain(|earlier| *earlier != change);
        self.users_changes.push(change);
    }

    /// The files of this writer have been set aside.
    pub fn forget(&mut self, writer: &Place) {
        self.left_out.clear();
        self.ignored.remove(writer);
    }

    /// The commit that would put `tree` in place of the open one. There is none if it changes nothing.
    pub fn commit_of(&self, tree: &Tree) -> Option<Commit> {
        let OpenCommit { parent, merging, .. } = &self.open;
        let parents = [parent.commit.clone()].into_iter().chain(merging.clone()).collect();
        let commit = Commit { tree: tree.clone(), parents, message: self.message().to_owned() };
        (*tree != parent.tree || merging.is_some()).then_some(commit)
    }

    /// `made` replaces the open commit. With none, that is empty again.
    pub fn committed(&mut self, made: Option<Snapshot>) {
        self.head = made.unwrap_or_else(|| self.open.parent.clone());
    }

    /// Closes the open commit. Later work goes on top of it, and is described by `request` if there is one.
    pub fn close(&mut self, request: Option<&str>) {
        let message = match request {
            Some(request) => Message::Requested(message::subject(request)),
            None => Message::StandIn(FOLLOW_UP.into()),
        };
        self.open = OpenCommit { parent: self.head.clone(), merging: None, message };
    }

    /// Makes a finished commit the head.
    pub fn move_to(&mut self, head: &Snapshot) {
        self.head = head.clone();
        self.close(None);
    }

    /// The open commit is to go on `parent`. It has to be made again.
    pub fn reparent(&mut self, parent: &Snapshot) {
        (self.head, self.open.parent) = (parent.clone(), parent.clone());
    }

    pub fn rebase(&mut self, base: &Snapshot) {
        self.base = base.clone();
    }

    /// The next commit merges `theirs` into the head.
    pub fn begin_merge(&mut self, theirs: &str, message: String) {
        let (parent, merging) = (self.head.clone(), Some(theirs.to_owned()));
        self.open = OpenCommit { parent, merging, message: Message::Requested(message) };
    }

    /// Describes the open commit by `request`, unless it is about something already.
    pub fn name(&mut self, request: &str) {
        if matches!(self.open.message, Message::StandIn(_)) && !request.trim().is_empty() {
            self.open.message = Message::Requested(message::subject(request));
        }
    }

    /// Describes an empty commit that is about nothing yet, for as long as nothing better comes.
    pub fn name_for_now(&mut self, message: String) {
        if self.is_closed() && matches!(self.open.message, Message::StandIn(_)) {
            self.open.message = Message::StandIn(message);
        }
    }

    /// Adds what `request` says beyond the subject.
    pub fn explain(&mut self, request: &str) {
        let (Message::StandIn(text) | Message::Requested(text) | Message::Authors(_, text)) =
            &mut self.open.message;
        *text = message::explained(text, request);
    }

    /// Adds a paragraph as it is.
    pub fn give_reason(&mut self, why: &str) {
        self.open.message = Message::Requested(format!("{}\n\n{why}", self.message()));
    }

    /// Takes an author's own message for a commit of `tree`, if it may give one. True if that changes the message.
    pub fn reword(&mut self, author: &Place, message: &str, tree: &Tree) -> bool {
        let is_anothers = matches!(&self.open.message, Message::Authors(first, _) if first != author);
        if is_anothers || message.trim().is_empty() || self.is_merging() || *tree == self.open.parent.tree {
            return false;
        }
        let is_new = self.message() != message;
        self.open.message = Message::Authors(author.clone(), message.to_owned());
        is_new
    }

    pub fn merge(&mut self, task: &Self) {
        self.ignored.extend(task.ignored.clone());
        self.users_changes.extend(task.users_changes.iter().cloned());
        self.told.extend(task.told.keys().map(|file| (file.clone(), 0)));
    }
}
