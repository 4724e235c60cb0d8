//! The authors of a lane, how much they have worked, and who last changed each file.

use std::collections::HashMap;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

use gatecrew_plan::{Access, Agent, Expect, Plan};
use gatecrew_protocol::{Blob, Conversation, Part, Place, Snapshot, Text, Tree};
use gatecrew_report::{Report, Status, Task};

use crate::lane::outputs::Output;

/// An index into a lane's authors.
pub(crate) type AuthorId = usize;

#[derive(Clone)]
pub(crate) struct Author {
    pub place: Place,
    pub role: String,
    /// Its step, with the access that it really has.
    pub agent: Agent,
    /// An author keeps its task, and that task's scope, when it fixes something after the merge.
    pub task: Option<Rc<Task>>,
    pub prompt: Text,
    pub round: u32,
    pub rewinds: u32,
    /// The rung of its role's ladder, and the round in which it was last called.
    pub rung: u32,
    pub called_in: u32,
    /// The number of the candidate that its work is, or began as.
    pub candidate: Option<u32>,
    /// Why the rung below gave up, or its own attempts ran out, until its next call has been told.
    pub given_up: Option<String>,
    pub conversation: Option<Conversation>,
    /// Its step checks code, and its role can't write any.
    pub is_miscast: bool,
    /// How its last call before a restart ended, if that didn't finish a turn.
    pub raised: Option<(Report, Blob)>,
    /// It is raising that again, so an answer that a role had given still holds.
    pub is_raising_again: bool,
    pub was_interrupted: bool,
    /// What it said at the end of its last turn.
    pub document: Option<Blob>,
    /// The first of its reports that told of a failure.
    pub failure: Option<(Report, Blob)>,
}

pub(crate) struct Authors {
    all: Vec<Author>,
    turns: u32,
    /// Whether any of those turns was a writer's.
    have_written: bool,
    escalations: u32,
    /// The last word of an author that was expected to change something, if there has been one.
    explanation: Option<String>,
    /// The person has accepted that word for a change. The next turn has to answer for itself.
    is_explanation_accepted: bool,
    /// The tree for as long as only authors that needn't change anything have changed it.
    without_the_job: Tree,
    /// What such authors changed before a restart, as far as it doesn't lead on from that tree.
    recalled: Vec<(Snapshot, Snapshot)>,
    owners: HashMap<String, AuthorId>,
    /// Calls whose changes have not been looked at.
    unread: Vec<Change>,
    /// Files that were changed out of scope: by whom, and where they stood before.
    strays: Vec<Stray>,
    /// Whoever is sent a conflict may resolve it, whatever their scope.
    conflicts: Vec<String>,
}

pub(crate) struct Change {
    pub author: AuthorId,
    pub before: Snapshot,
    pub after: Snapshot,
}

#[derive(Clone)]
pub(crate) struct Stray {
    pub file: String,
    pub author: AuthorId,
    pub before: Snapshot,
}

impl Author {
    pub fn writes(&self) -> bool {
        self.agent.access == Access::Write
    }

    pub fn note_call(&mut self) {
        (self.is_raising_again, self.given_up, self.called_in) = (false, None, self.round);
    }

    /// Moves one rung up, if there is one. Another model starts a conversation of its own.
    pub fn climb(&mut self, plan: &Plan) -> bool {
        let Some(role) = plan.role(&self.role).filter(|role| self.rung + 1 < role.rungs()) else {
            return false;
        };
        let (below, above) = (role.on_rung(self.rung), role.on_rung(self.rung + 1));
        self.conversation.take_if(|_| (&below.backend, &below.model) != (&above.backend, &above.model));
        self.rung += 1;
        true
    }

    /// The same after a rejection, however often the turn that answers it has to begin.
    pub fn climb_for_round(&mut self, plan: &Plan) {
        if self.round > 1 && std::mem::replace(&mut self.called_in, self.round) < self.round {
            self.climb(plan);
        }
    }

    /// The same if `report` gives up.
    pub fn climb_past(&mut self, plan: &Plan, report: &Report) -> bool {
        let has_climbed = report.status == Status::GaveUp && self.climb(plan);
        if has_climbed {
            self.given_up = Some(format!("It gave up: {}", report.summary));
        }
        has_climbed
    }

    pub fn start_afresh(&mut self, plan: &Plan) {
        self.climb(plan);
        (self.conversation, self.document, self.failure) = (None, None, None);
        self.rewinds += 1;
    }

    /// What it has said in its step, of which `report` and `document` are the latest. A turn in which it only tidies
    /// up must not hide a failure that it had reported, and a tester can't take one back, having mended nothing.
    pub fn said(&self, report: Report, document: Blob) -> Output {
        let Some((bad, text)) = self.failure.clone().filter(|(_, text)| *text != document) else {
            let has_failed = report.has_failed || self.has_failed_tests();
            return Output::of(&self.role, Report { has_failed, ..report }, document);
        };
        let summary = format!("{} In a later turn: {}", bad.summary, report.summary);
        let report = Report { has_failed: report.has_failed || self.has_failed_tests(), summary, ..report };
        let mut output = Output::of(&self.role, report, document);
        if self.writes() {
            output.document.0.splice(..0, [Part::Blob(text), Part::Value("\n\nIn a later turn:\n\n".into())]);
        }
        output
    }

    pub fn has_failed_tests(&self) -> bool {
        self.failure.is_some() && self.agent.expects.contains(&Expect::Tests)
    }

    /// Each list of paths that it has to keep within.
    pub fn limits(&self) -> Vec<&[String]> {
        let all = [&self.agent.paths].into_iter().chain(self.task.as_ref().map(|task| &task.paths));
        all.filter(|paths| !paths.is_empty()).map(Vec::as_slice).collect()
    }
}

impl Authors {
    pub fn new(base: &Tree) -> Self {
        Self {
            all: Vec::new(),
            turns: 0,
            have_written: false,
            escalations: 0,
            explanation: None,
            is_explanation_accepted: false,
            without_the_job: base.clone(),
            recalled: Vec::new(),
            owners: HashMap::new(),
            unread: Vec::new(),
            strays: Vec::new(),
            conflicts: Vec::new(),
        }
    }

    pub fn add(&mut self, author: Author) -> AuthorId {
        self.all.push(author);
        self.all.len() - 1
    }

    /// The id that the next author will get.
    pub fn next_id(&self) -> AuthorId {
        self.all.len()
    }

    pub fn writers(&self) -> Vec<AuthorId> {
        (0..self.all.len()).filter(|id| self.all[*id].writes()).collect()
    }

    pub fn turns(&self) -> u32 {
        self.turns
    }

    pub fn have_written(&self) -> bool {
        self.have_written
    }

    pub fn explanation(&self) -> Option<&str> {
        self.explanation.as_deref()
    }

    pub fn is_explanation_accepted(&self) -> bool {
        self.is_explanation_accepted
    }

    pub fn accept_explanation(&mut self) {
        self.is_explanation_accepted = true;
    }

    /// Whether the work at `tree` is no more than a spec or a test that another role wrote.
    pub fn lacks_the_job(&self, tree: &Tree) -> bool {
        self.without_the_job == *tree
    }

    pub fn skip_turn(&mut self) {
        self.turns += 1;
    }

    /// An author has taken the work from one tree to another, and said that it is done.
    pub fn finish_turn(&mut self, id: AuthorId, trees: (&Tree, &Tree), summary: &str, discarded: &[String]) {
        let author = &self.all[id];
        self.turns += 1;
        self.have_written |= author.writes();
        if author.is_miscast && !(author.agent.may_change_nothing && discarded.is_empty()) {
            let lost = match discarded {
                [] => String::new(),
                files => format!(", and its changes to {} were thrown away", files.join(", ")),
            };
            self.explain(format!(
                "{summary}\n{} has read access{lost}. Give its agent file a tool that edits, or use another role.",
                author.role
            ));
        } else if author.writes() && !author.agent.may_change_nothing {
            self.explain(summary.to_owned());
        } else if *trees.0 == self.without_the_job {
            self.without_the_job = trees.1.clone();
        }
    }

    /// Takes in what an author changed before a restart. Other authors may have worked between its calls.
    pub fn recall_changes(&mut self, id: AuthorId, changes: &[(Snapshot, Snapshot)]) {
        if self.all[id].agent.may_change_nothing {
            self.recalled.extend_from_slice(changes);
        }
        while let Some(next) =
            self.recalled.iter().position(|(before, _)| before.tree == self.without_the_job)
        {
            self.without_the_job = self.recalled.remove(next).1.tree;
        }
    }

    /// The person has done an author's turn, which answers for its work like any other.
    pub fn relieve(&mut self, id: AuthorId, tree: &Tree) {
        (self.all[id].raised, self.all[id].is_raising_again, self.all[id].was_interrupted) =
            (None, false, false);
        self.finish_turn(id, (tree, tree), "Nothing, since you took its turn.", &[]);
    }

    fn explain(&mut self, explanation: String) {
        (self.explanation, self.is_explanation_accepted) = (Some(explanation), false);
    }

    /// True, once, if the author at this place is raising what it had raised before a restart.
    pub fn take_up_answer(&mut self, place: &Place) -> bool {
        self.all
            .iter_mut()
            .any(|author| author.place == *place && std::mem::take(&mut author.is_raising_again))
    }

    pub fn escalations(&self) -> u32 {
        self.escalations
    }

    pub fn count_escalation(&mut self) {
        self.escalations += 1;
    }

    pub fn owner(&self, file: &str) -> Option<AuthorId> {
        self.owners.get(file).copied()
    }

    /// Who changed what is worked out only when something asks.
    pub fn credit(&mut self, change: Change) {
        self.unread.extend((change.before.tree != change.after.tree).then_some(change));
    }

    /// The same for a change that was made beside an answer. It is the job only if its author has one.
    pub fn amend(&mut self, change: Change) {
        if self.all[change.author].agent.may_change_nothing && change.before.tree == self.without_the_job {
            self.without_the_job = change.after.tree.clone();
        }
        self.credit(change);
    }

    pub fn take_unread(&mut self) -> Vec<Change> {
        std::mem::take(&mut self.unread)
    }

    /// Whether a change that has not been looked at could be out of scope.
    pub fn may_have_strayed(&self) -> bool {
        self.unread.iter().any(|change| !self.all[change.author].limits().is_empty())
    }

    /// `outside` are those of the `changed` files that are out of the author's scope.
    pub fn read(&mut self, change: &Change, changed: &[String], outside: &[String]) {
        self.owners.extend(changed.iter().map(|file| (file.clone(), change.author)));
        for file in outside {
            if !self.conflicts.contains(file) && !self.strays.iter().any(|stray| stray.file == *file) {
                self.strays.push(Stray {
                    file: file.clone(),
                    author: change.author,
                    before: change.before.clone(),
                });
            }
        }
    }

    pub fn strays(&self) -> Vec<Stray> {
        self.strays.clone()
    }

    pub fn put_back(&mut self, file: &str) {
        self.strays.retain(|stray| stray.file != file);
    }

    /// A file in conflict can't simply be put back, so it is no longer out of place.
    pub fn allow_conflicts(&mut self, conflicts: &[String]) {
        self.strays.retain(|stray| !conflicts.contains(&stray.file));
        self.conflicts = conflicts.to_vec();
    }

    /// A task brings its authors with it, so that later findings on its `files` reach their owners.
    pub fn merge(&mut self, task: &Self, files: &[String]) {
        let first = self.all.len();
        self.all.extend(task.all.iter().cloned());
        self.owners.extend(files.iter().filter_map(|file| Some((file.clone(), first + task.owner(file)?))));
        self.turns += task.turns;
        self.have_written |= task.have_written;
    }
}

impl Index<AuthorId> for Authors {
    type Output = Author;

    fn index(&self, id: AuthorId) -> &Author {
        &self.all[id]
    }
}

impl IndexMut<AuthorId> for Authors {
    fn index_mut(&mut self, id: AuthorId) -> &mut Author {
        &mut self.all[id]
    }
}
