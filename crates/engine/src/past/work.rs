//! The files that each lane had, and where the branches were.

use std::collections::{BTreeMap, HashMap};

use gatecrew_plan::Access;
use gatecrew_protocol::{
    Action, Call, Commit, Edit, Effect, Event, IgnoredFile, Job, Key, Merged, Outcome, Place, Published,
    Segment, Snapshot, Standing, Start, Tree, UsersChange, Work,
};

#[derive(Clone, Default)]
pub(crate) struct Works {
    lanes: HashMap<Place, LaneWork>,
    /// The tree of each commit that has been named.
    trees: HashMap<String, Tree>,
    /// Where the engine last knew the run's branch to be.
    known_tip: Snapshot,
    /// Where it was when the person last went on.
    seen_tip: Option<Snapshot>,
    /// The updates that have yet to be merged, and the base that the first of them brings.
    updates: Vec<(String, Snapshot)>,
    next_base: Option<Snapshot>,
    /// Those that no lane has taken in yet.
    edits: Vec<Edit>,
}

#[derive(Clone, Default)]
pub(crate) struct LaneWork {
    pub base: Snapshot,
    /// The latest commit of the run's own lane, or the one as which a task has merged.
    pub head: Snapshot,
    /// The latest files, which may not be in a commit yet.
    pub tree: Tree,
    /// The commit that later work would have replaced, with its id.
    pub open: Option<(String, Commit)>,
    pub left_out: Vec<(String, String)>,
    pub ignored: BTreeMap<Place, Vec<IgnoredFile>>,
    /// A task's own branch, and the commit that it is at.
    pub branch: Option<(String, String)>,
    pub has_merged: bool,
    pub users_changes: Vec<UsersChange>,
}

impl Works {
    pub fn lane(&self, lane: &Place) -> Option<&LaneWork> {
        self.lanes.get(lane)
    }

    pub fn main(&self) -> Option<&LaneWork> {
        self.lane(&Place::default())
    }

    pub fn has_merged(&self, task: &Place) -> bool {
        self.lane(task).is_some_and(|work| work.has_merged)
    }

    /// The lane whose files a call has. A task's author writes for the run's own once the task has merged.
    pub(super) fn lane_of(&self, call: &Call) -> Place {
        let lane = call.participant.lane();
        if call.access == Access::Write && self.has_merged(&lane) { Place::default() } else { lane }
    }

    /// The tasks that have files of their own and haven't merged.
    pub fn tasks_at_work(&self) -> impl Iterator<Item = &Place> {
        self.lanes.iter().filter(|(lane, work)| !lane.is_root() && !work.has_merged).map(|(lane, _)| lane)
    }

    pub fn known_tip(&self) -> &Snapshot {
        &self.known_tip
    }

    pub fn seen_tip(&self) -> Option<&Snapshot> {
        self.seen_tip.as_ref()
    }

    pub fn updates(&self) -> &[(String, Snapshot)] {
        &self.updates
    }

    pub fn edits(&self) -> impl Iterator<Item = Edit> {
        self.edits.iter().cloned()
    }

    pub fn snapshot(&self, commit: &str) -> Snapshot {
        Snapshot { commit: commit.to_owned(), tree: self.trees.get(commit).cloned().unwrap_or_default() }
    }

    pub(super) fn started(&mut self, start: &Start) {
        let (base, head) = (start.base.clone(), start.first().clone());
        self.learn(&base);
        self.learn(&head);
        self.known_tip = head.clone();
        *self.of(&Place::default()) = LaneWork { base, tree: head.tree.clone(), head, ..LaneWork::default() };
    }

    pub(super) fn continued(&mut self, action: &Action) {
        match action {
            Action::Update { from, at } => {
                self.learn(at);
                self.updates.push((from.clone(), at.clone()));
            }
            Action::Edit(edit) => self.edits.push(Edit::clone(edit)),
            _ => {}
        }
    }

    pub(super) fn see_tip(&mut self, tip: Option<&Snapshot>) {
        tip.inspect(|tip| self.learn(tip));
        self.seen_tip = tip.cloned();
    }

    pub(super) fn requested(&mut self, key: &Key, effect: &Effect) {
        let lane = key.place.lane();
        match effect {
            Effect::Call(call) if call.is_an_authors() && !lane.is_root() => {
                let base = self.snapshot(&call.base);
                let work = self.of(&lane);
                if !work.has_merged {
                    (work.base, work.tree) = (base, call.start.tree.clone());
                }
            }
            Effect::Publish(publish) if lane.is_root() => {
                let (head, base) = (self.snapshot(&publish.to), self.next_base.take());
                self.known_tip = self.snapshot(&publish.from);
                if base.is_some() {
                    self.forget_update();
                }
                let work = self.of(&lane);
                work.base = base.unwrap_or_else(|| work.base.clone());
                (work.tree, work.head) = (head.tree.clone(), head);
            }
            _ => {}
        }
    }

    pub(super) fn finished(&mut self, key: &Key, effect: &Effect, outcome: &Outcome) {
        let is = |job: Job| key.place.last() == Some(&Segment::Job(job));
        match (effect, outcome) {
            (Effect::Call(call), Outcome::Called(called))
                if call.is_an_authors() && call.access == Access::Write =>
            {
                let lane = self.lane_of(call);
                called
                    .work
                    .iter()
                    .for_each(|work| self.wrote(lane.clone(), &call.participant, &call.base, work));
            }
            (Effect::Shell(shell), Outcome::Ran(ran)) => {
                ran.work
                    .iter()
                    .for_each(|work| self.wrote(key.place.lane(), &key.place, &shell.at.commit, work));
            }
            (Effect::Commit(commit), Outcome::Committed(made)) => {
                self.trees.insert(made.commit.clone(), commit.tree.clone());
                if is(Job::Commit) {
                    let (lane, parent) = (key.place.lane(), self.snapshot(&commit.parents[0]));
                    let work = self.of(&lane);
                    (work.tree, work.open) =
                        (commit.tree.clone(), Some((made.commit.clone(), (**commit).clone())));
                    if !lane.is_root() && !work.has_merged {
                        work.base = parent;
                    }
                }
            }
            (Effect::Merge(_), Outcome::Merged(merged)) if is(Job::Update) && **merged == Merged::Ours => {
                self.forget_update();
            }
            (Effect::Branch(branch), Outcome::Branched(made)) => {
                self.of(&branch.task).branch = Some((made.name.clone(), branch.at.clone()));
            }
            (Effect::Publish(publish), Outcome::Published(published)) => match &**published {
                Published::Moved if key.place.lane().is_root() => {
                    (self.known_tip, self.seen_tip) = (self.snapshot(&publish.to), None);
                }
                Published::Moved => {
                    self.of(&key.place.lane()).branch = Some((publish.branch.clone(), publish.to.clone()));
                }
                Published::Elsewhere(tip) => self.learn(tip),
                Published::CheckedOut(_) => {}
            },
            (_, Outcome::Fetched(fetched)) => self.learn(&fetched.at),
            _ => {}
        }
    }

    pub(super) fn event(&mut self, event: &Event) {
        match event {
            // A commit of the person's takes the place of work that had all reached the branch. Any other is met
            // again, and merged.
            Event::Published(tip) => {
                let known = self.known_tip.clone();
                let work = self.of(&Place::default());
                if work.head == known && work.tree == known.tree {
                    (work.head, work.tree) = (tip.clone(), tip.tree.clone());
                    self.known_tip = tip.clone();
                }
            }
            Event::Adopted { lane, change } => {
                let was_an_edit = self.edits.extract_if(.., |edit| edit.change() == *change).next().is_some();
                let work = self.of(lane);
                work.users_changes.push(change.clone());
                // The person's commit is not for later work to replace.
                work.open.take_if(|_| was_an_edit && lane.is_root());
            }
            Event::Candidate(candidate) => {
                if let (Standing::Chosen { tree, .. }, Some(step)) =
                    (&candidate.standing, candidate.place.parent())
                {
                    self.learn(&candidate.start);
                    let snapshot = Snapshot { tree: tree.clone(), ..candidate.at.clone() };
                    self.wrote(
                        step.lane(),
                        &step,
                        &candidate.start.commit,
                        &Work { snapshot, ..Work::default() },
                    );
                }
            }
            Event::Rebased(base) => {
                self.learn(base);
                self.next_base = Some(base.clone());
            }
            Event::HandedOver { .. } => self.of(&Place::default()).open = None,
            Event::Landed { path, parent, commit, .. } => {
                let (base, head) = (self.snapshot(parent), self.snapshot(commit));
                let work = self.of(path);
                (work.base, work.tree, work.head, work.has_merged) = (base, head.tree.clone(), head, true);
            }
            _ => {}
        }
    }

    /// `base` is that of a task whose first work this is.
    fn wrote(&mut self, lane: Place, writer: &Place, base: &str, written: &Work) {
        let base = self.snapshot(base);
        let work = self.lanes.entry(lane).or_insert_with(|| LaneWork { base, ..LaneWork::default() });
        (work.tree, work.left_out) = (written.snapshot.tree.clone(), written.left_out.clone());
        work.ignored.insert(writer.clone(), written.ignored.clone());
    }

    fn forget_update(&mut self) {
        self.updates.drain(..self.updates.len().min(1));
    }

    fn learn(&mut self, snapshot: &Snapshot) {
        self.trees.insert(snapshot.commit.clone(), snapshot.tree.clone());
    }

    fn of(&mut self, lane: &Place) -> &mut LaneWork {
        self.lanes.entry(lane.clone()).or_default()
    }
}
