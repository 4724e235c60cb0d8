//! A step in progress: the loop of work, gates and fixes.

use std::mem;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use gatecrew_plan::Step;
use gatecrew_protocol::{Event, Exchange, Place, Snapshot, Source};

use crate::calls::author::turn;
use crate::gates::gate::Gate;
use crate::gates::judgment::{Case, Document};
use crate::lane::Lane;
use crate::lane::outputs::Output;
use crate::lane::redirects::News;
use crate::run::Flow;
use crate::steps::contest::Contest;
use crate::steps::rounds::{Gates, Next, Recipient};
use crate::steps::team::Team;

/// A lane, and the steps of it that may still have to look at its work again.
pub(super) struct Line {
    pub lane: Lane,
    /// The step that later feedback goes back to, then the steps that have judged its work since.
    tail: Vec<Stage>,
    /// Those steps ended before a restart, and have yet to judge the work afresh.
    is_tail_stale: bool,
    run_steps: RunSteps,
}

pub(super) type RunSteps = for<'a> fn(&'a mut Line, &'a [Step]) -> LocalBoxFuture<'a, ()>;

/// The work of a step that is not an author's own.
pub(super) trait Worker {
    fn work<'a>(&'a mut self, line: &'a mut Line, place: &'a Place) -> LocalBoxFuture<'a, Flow<Output>>;

    fn kind(&self) -> WorkerKind {
        WorkerKind::Plain
    }

    /// Feedback from the person earns it a fresh set of whatever it counts.
    fn refill(&mut self) {}
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum WorkerKind {
    /// It has no steps inside it.
    Plain,
    /// Its steps run once. If it has gates, their authors do the fixing.
    Group,
    /// The authors of its tasks do the fixing.
    Tasks,
    /// It does the fixing itself, by running its steps again.
    Loop,
}

pub(super) struct Stage {
    id: String,
    place: Place,
    /// `None` once the team has taken over, or if the step has no other work than theirs.
    worker: Option<Box<dyn Worker>>,
    team: Team,
    /// Until one of several candidates has become the lead's work.
    contest: Option<Contest>,
    gates: Gates,
    /// There is work to do before the gates judge.
    is_due: bool,
    /// The lane's head when the step began, and the parent of its open commit.
    began: (Snapshot, Snapshot),
    rewinds: u32,
}

impl Line {
    pub fn new(lane: Lane, run_steps: RunSteps) -> Self {
        Self { lane, tail: Vec::new(), is_tail_stale: false, run_steps }
    }

    /// The line of one of its tasks.
    pub fn starter(&self) -> impl Fn(Lane) -> Self + Clone + use<> {
        let run_steps = self.run_steps;
        move |lane| Self::new(lane, run_steps)
    }

    pub async fn steps(&mut self, steps: &[Step]) {
        (self.run_steps)(self, steps).await;
    }

    /// Nothing that comes later goes back to the steps so far.
    pub fn forget_tail(&mut self) {
        (self.tail, self.is_tail_stale) = (Vec::new(), false);
    }

    pub fn has_tail(&self) -> bool {
        !self.tail.is_empty()
    }

    fn last_writes(&self) -> bool {
        self.tail.first().is_some_and(|last| last.team.writes(&self.lane))
    }

    /// Whether the last author can be sent back. A lone agent without gates of its own does its work once.
    pub fn is_fixable(&self) -> bool {
        let loops = |last: &Stage| {
            last.team.is_of_tasks() || last.is(WorkerKind::Loop) || last.gates.iter().any(Gate::is_declared)
        };
        self.last_writes() && self.tail.first().is_some_and(loops)
    }

    /// Has the last author's gates, and those after them, look again. With `is_due`, the author works first.
    pub async fn revisit(&mut self, mut is_due: bool) {
        self.is_tail_stale = false;
        for mut stage in mem::take(&mut self.tail) {
            stage.is_due |= mem::take(&mut is_due);
            stage.settle(self).await;
            stage.retire(self);
        }
    }

    /// After a restart, has the gates that answer for the work judge it afresh. A document stays as it was passed.
    pub async fn judge_afresh(&mut self) {
        let is_due = self.lane.needs_author();
        if mem::take(&mut self.is_tail_stale) && (is_due || self.last_writes()) {
            self.revisit(is_due).await;
        }
    }
}

impl Stage {
    pub fn new(
        lane: &Lane,
        id: &str,
        place: Place,
        worker: Option<Box<dyn Worker>>,
        team: Team,
        gates: Gates,
    ) -> Self {
        let past = lane.run.past().steps.at(&place);
        let head = past.filter(|_| lane.task().is_none()).map_or(lane.head(), |past| &past.heads.0);
        let head = if past.is_some() && lane.task().is_some() { lane.base() } else { head };
        let (began, rewinds) =
            ((head.clone(), lane.work.parent().clone()), past.map_or(0, |past| past.rewinds));
        let is_due = worker.is_some() || team.lead().is_some();
        let contest = team.lead().and_then(|lead| Contest::of(lane, lead, gates.check_rounds()));
        Self { id: id.to_owned(), place, worker, team, contest, gates, is_due, began, rewinds }
    }

    /// Gates of the engine's own, between steps.
    pub fn of_rules(lane: &Lane, place: Place, team: Team, gates: Vec<Gate>) -> Self {
        let gates = Gates::new(&lane.run, gates);
        Self::new(lane, &place.to_string(), place, None, team, gates)
    }

    pub fn has_author(&self) -> bool {
        !self.team.is_empty()
    }

    /// Has an author take a turn before the gates look again, if there is feedback for one.
    pub fn hear_feedback(&mut self, lane: &Lane) {
        self.is_due |= self.has_author() && lane.needs_author();
    }

    fn is(&self, kind: WorkerKind) -> bool {
        self.worker.as_ref().is_some_and(|worker| worker.kind() == kind)
    }

    /// Whether later feedback is for this step, and no longer for the last author before it.
    fn takes_over(&self, line: &Line) -> bool {
        self.has_author() && (self.team.writes(&line.lane) || !line.last_writes())
    }

    /// Keeps a finished step for as long as feedback could come back to it, or to the work that it judged.
    pub fn retire(self, line: &mut Line) {
        if self.takes_over(line) {
            line.tail = vec![self];
        } else if self.worker.is_none()
            && !self.has_author()
            && line.has_tail()
            && (line.last_writes() || !self.gates.iter().any(Gate::asks))
        {
            line.tail.push(self);
        }
    }

    /// Takes up what the step did before a restart. Nothing is judged, and no author is called again.
    pub async fn catch_up(&mut self, line: &mut Line, has_ended: bool) {
        let run = line.lane.run.clone();
        if let Some(lead) = self.team.lead() {
            let said = run.past().calls.of(&self.place).and_then(|author| author.done.clone());
            self.is_due = said.is_none() && !has_ended;
            let said = said.map(|(report, document)| line.lane.authors[lead].said(report, document));
            said.into_iter().for_each(|said| line.lane.outputs.set(&self.id, said));
        } else if self.worker.is_some() && (has_ended || !self.is(WorkerKind::Plain)) {
            // If the person changes the run's course meanwhile, the work is still due.
            let _ = self.work(line).await;
        }
        self.team.recall_fixers(&mut line.lane, &self.place).await;
        if has_ended {
            self.is_due = false;
            for gate in self.gates.iter() {
                let case = self.case(line);
                gate.recall(&mut line.lane, &case).await;
            }
        }
        line.is_tail_stale |= has_ended;
        self.is_due |= !has_ended && self.takes_over(line) && line.lane.needs_author();
        // A reader's turn is not for the writer before it to finish.
        if !self.takes_over(line) && run.past().calls.alone_is_unfinished(&self.place) {
            self.is_due = true;
            line.lane.demands.owe_turn(false);
        }
        // The author had yet to start afresh.
        let was_rewinding =
            self.team.authors().first().is_some_and(|id| line.lane.authors[*id].rewinds < self.rewinds);
        let steps =
            self.gates.iter().find_map(|gate| gate.rewind.clone()).filter(|_| was_rewinding && !has_ended);
        if let Some(steps) = steps {
            self.rewind(line, &steps).await;
        }
    }

    /// Goes round until every gate has passed or is waived.
    pub fn settle<'a>(&'a mut self, line: &'a mut Line) -> LocalBoxFuture<'a, ()> {
        async move {
            if !self.takes_over(line) {
                line.judge_afresh().await;
            } else if mem::take(&mut line.is_tail_stale) {
                self.hear_feedback(&line.lane);
            }
            let before = line.lane.head().clone();
            while !matches!(self.go_round(line).await, Ok(true)) {}
            line.lane.run.blinds().note_change(&self.id, &before, line.lane.head());
        }
        .boxed_local()
    }

    /// True once every gate has let the work through.
    async fn go_round(&mut self, line: &mut Line) -> Flow<bool> {
        let run = line.lane.run.clone();
        run.running().await;
        if run.is_redirected() {
            let News { needs_author, relieved } = line.lane.take_redirects().await;
            self.relieve(&mut line.lane, &relieved);
            self.reopen(line, needs_author).await;
        }
        while self.is_due {
            self.work(line).await?;
        }
        for index in 0..self.gates.len() {
            run.on_course()?;
            let (id, case) = (self.id.clone(), self.case(line));
            let assignment = self.team.authors().first().map(|id| line.lane.authors[*id].prompt.clone());
            let (case, to) =
                (Case { step: &id, ..case }, Recipient { is_own: self.has_author(), assignment });
            match self.gates.pass(index, &mut line.lane, &case, to).await? {
                Next::Gate => continue,
                Next::Again => {}
                Next::Recheck => line.revisit(false).await,
                Next::SendBack if self.has_author() => self.is_due = true,
                Next::SendBack => line.revisit(true).await,
                Next::Rewind(steps) => {
                    self.rewinds += 1;
                    run.emit(Event::Rewound { step: self.place.clone() });
                    self.rewind(line, &steps).await;
                }
            }
            return Ok(false);
        }
        run.fail_if_refused().await?;
        run.on_course().map(|()| true)
    }

    /// The person's files stand in for the turn that was due, unless that owes more than files.
    fn relieve(&mut self, lane: &mut Lane, authors: &[Place]) {
        let own = self.team.authors().iter().find(|id| authors.contains(&lane.authors[**id].place));
        let Some(&id) = own.filter(|_| self.is_due && self.worker.is_none()) else { return };
        let agent = &lane.authors[id].agent;
        if agent.expects.is_empty() && !agent.proves && !lane.has_feedback() {
            lane.authors.relieve(id, &lane.work.head().tree);
            self.end_turn(lane);
        }
    }

    /// Starts the loop afresh after a redirection: this step's if it has an author, else the last author's.
    async fn reopen(&mut self, line: &mut Line, is_due: bool) {
        self.refill();
        if self.takes_over(line) {
            self.is_due |= is_due;
        } else {
            line.tail.iter_mut().for_each(Self::refill);
            line.revisit(is_due).await;
        }
    }

    fn refill(&mut self) {
        self.worker.iter_mut().for_each(|worker| worker.refill());
        self.gates.refill();
    }

    /// The gates judge code, or else this step's document or that of the author before it.
    fn case(&self, line: &Line) -> Case<'_> {
        let author = if self.has_author() { Some(self) } else { line.tail.first() };
        let document = author.filter(|author| !author.team.writes(&line.lane)).and_then(|author| {
            Some(Document {
                step: author.id.clone(),
                blob: line.lane.outputs.get(&author.id)?.blob()?.clone(),
            })
        });
        Case { step: &self.id, document, has_author: author.is_some() }
    }

    async fn work(&mut self, line: &mut Line) -> Flow<()> {
        let Some(worker) = &mut self.worker else { return self.fix(&mut line.lane).await };
        let (kind, first) = (worker.kind(), line.lane.authors.next_id());
        let output = worker.work(line, &self.place).await;
        let lane = &mut line.lane;
        // A group without gates is only its steps, and feedback goes to the last of them.
        if matches!(kind, WorkerKind::Tasks | WorkerKind::Loop)
            || (kind == WorkerKind::Group && self.gates.len() > 0)
        {
            self.team.add(first..lane.authors.next_id(), kind == WorkerKind::Tasks);
        }
        lane.outputs.set(&self.id, output?);
        self.is_due = false;
        if kind != WorkerKind::Loop && self.has_author() {
            self.worker = None;
            // The person may have given feedback while tasks were running.
            self.hear_feedback(lane);
        }
        Ok(())
    }

    async fn fix(&mut self, lane: &mut Lane) -> Flow<()> {
        if let Some(contest) = &mut self.contest {
            contest.hold(lane).await?;
            self.contest = None;
        }
        for (author, findings) in self.team.shares(lane, &self.place).await {
            let said = turn(lane, author, findings).await?;
            if let Some(said) = said.filter(|_| Some(author) == self.team.lead() || !self.team.writes(lane)) {
                lane.outputs.set(&self.id, said);
            }
        }
        self.end_turn(lane);
        Ok(())
    }

    fn end_turn(&mut self, lane: &mut Lane) {
        lane.feedback_is_heard();
        self.gates.note_turn();
        self.is_due = false;
    }

    /// Rejected work stays under its refs, and the author starts again from a better description. The steps see
    /// that work and its findings. The author sees neither, only what the steps said.
    async fn rewind(&mut self, line: &mut Line, steps: &[Step]) {
        let (tail, first) = (mem::take(&mut line.tail), line.lane.authors.next_id());
        line.lane.position.enter_rewind(self.rewinds);
        line.steps(steps).await;
        line.tail = tail;
        let lane = &mut line.lane;
        lane.position.leave_rewind();
        for step in steps.iter().filter(|_| lane.authors.next_id() > first) {
            if let Some(Output { document, role: Some(role), .. }) = lane.outputs.get(&step.id).cloned() {
                lane.answers.add(Exchange { question: None, answer: document, by: Source::Role(role) });
            }
        }

        // A rebase or the person's commits may have moved the open commit since the step began.
        let (start, parent) = &self.began;
        let start = if parent == lane.work.parent() { start } else { lane.work.parent() };
        if !lane.work.is_merging() {
            lane.commit(start.tree.clone()).await;
        }
        lane.demands.clear();
        lane.authors.allow_conflicts(&[]);
        for author in self.team.authors() {
            lane.work.forget(&lane.authors[*author].place);
            lane.authors[*author].start_afresh(lane.run.plan());
        }
        self.is_due = true;
    }
}
