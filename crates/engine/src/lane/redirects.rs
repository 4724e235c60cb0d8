//! What reaches a lane from outside: the person's feedback, commits, edits and updates, other tasks' work, and its own past.

use gatecrew_protocol::{
    Commit, Edit, Event, Exchange, Job, Merge, Merged, Place, Segment, Snapshot, Source, Text, Tree,
    UsersChange,
};
use gatecrew_report::{ReportedFinding, Severity, headline};

use crate::lane::Lane;
use crate::lane::authors::Authors;
use crate::run::Run;
use crate::run::branch::Branch;
use crate::run::course::Redirect;
use crate::run::ledger::About;

/// A task's work on a new base.
pub(crate) struct Moved {
    pub onto: Snapshot,
    pub tree: Tree,
    pub conflicts: Vec<String>,
}

/// What redirections have left for a step to do.
#[derive(Default)]
pub(crate) struct News {
    pub needs_author: bool,
    /// The authors in whose place the person has worked.
    pub relieved: Vec<Place>,
}

impl Lane {
    /// Acts on every waiting redirection.
    pub async fn take_redirects(&mut self) -> News {
        let mut news = News::default();
        while let Some(redirect) = self.run.next_redirect() {
            news.needs_author |= match redirect {
                Redirect::Feedback(text) => {
                    self.take_feedback(text);
                    true
                }
                Redirect::Adopt(tip) => self.adopt(tip).await,
                Redirect::Edit(edit) => {
                    news.relieved.push(edit.author.clone());
                    self.take_edit(*edit).await
                }
                Redirect::Update { from, at } => {
                    let is_due = self.update(&from, at).await;
                    // An author who undoes what it brought has changed those files.
                    self.unreviewed().await;
                    is_due
                }
            };
        }
        news
    }

    /// Takes up the files and the words that this lane had before a restart.
    pub async fn restore(&mut self) {
        let (run, lane) = (self.run.clone(), self.position.lane().clone());
        let past = run.past();
        if let Some(heard) = past.person.heard(&lane) {
            self.answers.restore(&heard.exchanges);
            heard.feedback.iter().for_each(|text| self.claim_feedback(text));
        }
        let has_merged = |task: &Place| past.work.has_merged(task);
        if let Some(ids) = past.calls.unfinished(&lane, has_merged).filter(|_| !has_merged(&lane)) {
            let open = past
                .findings
                .all()
                .iter()
                .filter(|(scope, it, is_open)| *is_open && scope.lane() == lane && ids.contains(&&it.id));
            open.for_each(|(scope, ..)| self.demands.add(scope));
            self.demands.owe_turn(true);
        }
        self.demands.add(&self.place(Job::Feedback));
        self.red.restore(
            past.rounds.tried_checks(&lane),
            if lane.is_root() { past.steps.red_on_base() } else { &[] },
        );
        let Some(work) = past.work.lane(&lane) else { return };
        self.work.restore(work, &past.work, !lane.is_root());
        let mut without_the_job = &work.base.tree;
        let consulted =
            past.calls.within(&lane).filter(|(it, _)| matches!(it.last(), Some(Segment::Role(_))));
        for (before, after) in consulted.flat_map(|(_, role)| &role.changes) {
            if before.tree == *without_the_job {
                without_the_job = &after.tree;
            }
        }
        self.authors = Authors::new(without_the_job);
        self.evidence.reviewed(&work.base, Default::default());
        self.assignment.iter_mut().for_each(|assignment| assignment.branch.clone_from(&work.branch));
        if work.tree != self.head().tree {
            self.commit(work.tree.clone()).await;
        } else if lane.is_root() && !run.branch().is_at(self.head()) {
            self.publish().await;
        }
    }

    fn take_feedback(&mut self, text: String) {
        // Before there is any work, the commit to come is still about the task.
        if self.assignment.is_none() && self.work.is_closed() && self.work.has_changed() {
            if !self.has_feedback() {
                self.work.close(Some(&text));
            }
            self.work.explain(&text);
        }
        // The person may be speaking of findings that didn't block.
        let reviews = self.run.ledger().reviews_with_findings(self.position.lane());
        reviews.iter().for_each(|scope| self.demands.add(scope));
        self.claim_feedback(&text);
        self.pass_on(Source::of_feedback(&text), None, text);
    }

    /// The run's own lane hears a task's feedback too, and answers for it once the tasks have merged.
    fn claim_feedback(&mut self, text: &str) {
        if self.assignment.is_none() {
            let claim = match Source::of_feedback(text) {
                Source::Ci => format!(
                    "The change mends the cause of this failure, as far as reading it can tell: {text}"
                ),
                _ => format!("The user's feedback is addressed: {text}"),
            };
            let claim = self.run.ledger().claim(About::Feedback(self.evidence.count_feedback()), claim);
            self.evidence.add_claim(claim);
        }
    }

    /// Passes the person's comment to the next author, and to every later reviewer.
    pub fn comment(&mut self, question: Option<String>, text: String) {
        self.pass_on(Source::Person, question, text);
    }

    fn pass_on(&mut self, by: Source, question: Option<String>, text: String) {
        let title = headline(&text, 100);
        self.tell(
            by.clone(),
            ReportedFinding { severity: Severity::S4, title, ..ReportedFinding::default() },
        );
        self.answers.add(Exchange { question, answer: Text::value(text), by });
    }

    /// Gives the next author a finding that no gate will look at again.
    fn tell(&mut self, source: Source, remark: ReportedFinding) {
        let (scope, mut findings) = (self.place(Job::Feedback), self.feedback());
        let mut ledger = self.run.ledger();
        findings.push(ledger.finding(&scope, source, remark));
        ledger.raise(&scope, findings);
        self.demands.add(&scope);
    }

    pub fn feedback_is_heard(&mut self) {
        self.demands.owe_turn(false);
        self.run.ledger().raise(&self.place(Job::Feedback), Vec::new());
    }

    /// The person's branch wins, whatever they did to it. Work that had not reached it goes on top.
    async fn adopt(&mut self, tip: Snapshot) -> bool {
        let (published, ours) = (self.run.branch().tip().clone(), self.head().clone());
        *self.run.branch() = Branch::at(&tip);
        self.run.emit(Event::Published(tip.clone()));
        self.note_users_change(UsersChange { from: published.clone(), to: tip.clone() });
        if ours.commit == published.commit {
            self.work.move_to(&tip);
            return false;
        }
        self.work.reparent(&tip);
        if self.work.users_changes().iter().any(|change| change.to.tree == ours.tree) {
            self.work.name_for_now(Edit::SUBJECT.into());
        }
        let merge = Merge { base: Some(published.commit), ours: ours.commit, theirs: tip.commit };
        match self.run.perform(&self.place(Job::Adopt), merge).await {
            Merged::Theirs => false,
            Merged::Ours => self.merged(ours.tree, &[], "").await,
            Merged::Tree { tree, conflicts } => self.merged(tree, &conflicts, "the user's commits").await,
        }
    }

    async fn update(&mut self, from: &str, at: Snapshot) -> bool {
        let place = self.place(Job::Update);
        let merge =
            |ours: &Snapshot| Merge { base: None, ours: ours.commit.clone(), theirs: at.commit.clone() };
        let merged = self.run.perform(&place, merge(self.head())).await;
        if merged == Merged::Ours {
            return false;
        }
        let message = format!("Merge {from} into {}", self.run.start().kind.name().unwrap_or_default());
        // The base may hold the person's uncommitted changes, which are not the run's work.
        let base = match self.run.perform(&place, merge(self.base())).await {
            Merged::Tree { tree, conflicts } if conflicts.is_empty() => {
                let parents = vec![self.base().commit.clone(), at.commit.clone()];
                let commit = Commit { tree: tree.clone(), parents, message: message.clone() };
                Snapshot { commit: self.run.perform(&place, commit).await.commit, tree }
            }
            _ => at.clone(),
        };
        self.work.rebase(&base);
        self.run.emit(Event::Rebased(base));
        let Merged::Tree { tree, conflicts } = merged else {
            self.work.reparent(&at);
            return self.merged(at.tree, &[], from).await;
        };
        self.work.begin_merge(&at.commit, message);
        let is_due = self.merged(tree, &conflicts, from).await;
        // Only the resolving of conflicts belongs in a merge commit.
        if !is_due {
            self.work.close(Some(&format!("Adapt to the changes from {from}")));
        }
        is_due
    }

    /// Merges a task's work with `onto`, without making that its work yet. `run` is the handle of whoever asks.
    pub async fn try_on(&self, run: &Run, job: Job, onto: &Snapshot) -> Moved {
        let (base, theirs) = (Some(self.base().commit.clone()), self.head().commit.clone());
        let merge = Merge { base, ours: onto.commit.clone(), theirs };
        let (tree, conflicts) = match run.perform(&self.place(job), merge).await {
            Merged::Tree { tree, conflicts } => (tree, conflicts),
            Merged::Theirs => (self.head().tree.clone(), Vec::new()),
            Merged::Ours => (onto.tree.clone(), Vec::new()),
        };
        Moved { onto: onto.clone(), tree, conflicts }
    }

    /// Moves a task onto a new base. Its next author is told of any conflicts.
    pub async fn rebase(&mut self, Moved { onto, tree, conflicts }: Moved) {
        self.work.reparent(&onto);
        self.work.rebase(&onto);
        self.evidence.reviewed(&onto, Default::default());
        self.merged(tree, &conflicts, "work that has merged since this task began").await;
    }

    /// Commits the result of a merge, and says whether an author has conflicts to resolve.
    pub(super) async fn merged(&mut self, tree: Tree, conflicts: &[String], with: &str) -> bool {
        self.commit(tree).await;
        if self.assignment.is_some() || !conflicts.is_empty() {
            self.authors.allow_conflicts(conflicts);
        }
        for path in conflicts {
            let remark = ReportedFinding {
                severity: Severity::S4,
                file: Some(path.clone()),
                title: format!("{path} has a merge conflict with {with}"),
                detail:
                    "Resolve it so that both changes do what they meant to, and leave no conflict markers."
                        .into(),
                ..ReportedFinding::default()
            };
            self.tell(Source::Merge, remark);
        }
        !conflicts.is_empty()
    }
}
