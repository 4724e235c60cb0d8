//! A step in progress: the loop of work, gates and fixes.

mod rewind;
mod rounds;
mod worker;

use std::mem;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use gatecrew_plan::{Action, Agent, Expect, Step};

use self::rounds::Counted;
use self::worker::Worker;
use crate::author::AuthorId;
use crate::gate::{Gate, Judged, Judgment, Paper};
use crate::lane::Lane;
use crate::protocol::{Ruling, Snapshot};
use crate::run::Flow;

pub(crate) struct Stage {
    id: String,
    path: String,
    worker: Worker,
    /// Those who have worked in this step, and so can be sent its findings.
    authors: Vec<AuthorId>,
    /// Each fixer, and the author that it became when it was first needed.
    fixers: Vec<(Agent, Option<AuthorId>)>,
    gates: Vec<Counted>,
    fixes: Option<u32>,
    hears_all: bool,
    /// The worker has to act before the gates do.
    due: bool,
    /// The lane's head when the step began, and the parent of its open commit.
    began: (Snapshot, Snapshot),
    rewinds: u32,
}

impl Stage {
    pub async fn new(lane: &mut Lane, step: &Step) -> Self {
        let path = lane.step_path(&step.id);
        let mut stage = Self::with(step.id.clone(), path.clone(), Vec::new());
        stage.began = (lane.head.clone(), lane.open.parent.clone());
        stage.worker = Worker::new(&step.action);
        (stage.fixes, stage.hears_all) = (step.fixes, step.hears_all);
        stage.due = !matches!(stage.worker, Worker::Nobody);
        stage.fixers = step.fixers.iter().map(|fixer| (fixer.clone(), None)).collect();
        let (gated, mut gates) = (!step.gates.is_empty(), Vec::new());
        match &step.action {
            Action::Agent(agent) => {
                let id = lane.enlist(path.clone(), agent).await;
                stage.authors.push(id);
                // If it is skipped, what it said in an earlier iteration must not be acted on again.
                lane.outputs.remove(&step.id);
                if lane.authors[id].writes() {
                    gates = Gate::for_writers(&path, gated, !agent.may_change_nothing);
                }
                if agent.expects.contains(&Expect::Tasks) || lane.task.is_some() {
                    gates.push(Gate::for_planner(&path, &lane.authors[id].role));
                }
                gates.extend(agent.proves.then(|| Gate::for_proof(&path)));
            }
            Action::Judge => {
                lane.outputs.remove(&step.id);
                gates =
                    if step.fixers.is_empty() { Vec::new() } else { Gate::for_writers(&path, gated, false) };
            }
            Action::Group(_) | Action::Each(_) if gated => gates = Gate::for_writers(&path, gated, true),
            _ => {}
        }
        gates.extend(step.gates.iter().enumerate().map(|(n, gate)| Gate::declared(&path, n, gate)));
        stage.gates = gates.into_iter().map(Counted::new).collect();
        stage
    }

    /// The gates that all work passes last, whatever the workflow says.
    pub fn hand_over(lane: &Lane) -> Self {
        let path = lane.place("hand-over");
        Self::with("hand-over".into(), path.clone(), Gate::for_hand_over(&path, Self::is_fixable(lane)))
    }

    /// A `run` step may ship the work, so checks that stayed red can't wait for the hand-over.
    pub fn before_script(lane: &Lane, step: &str) -> Self {
        let path = format!("{step}/before");
        Self::with(path.clone(), path.clone(), Gate::before_script(&path, Self::is_fixable(lane)))
    }

    /// What comes back from the merge queue goes to whichever of the task's authors owns the file.
    pub fn before_merge(lane: &Lane, sent_back: bool) -> Self {
        let path = lane.place("merge");
        let authors = (0..lane.authors.len()).filter(|id| lane.authors[*id].writes()).collect();
        let stage = Self::with(path.clone(), path.clone(), Gate::before_merge(&path, sent_back));
        Self { authors, ..stage }
    }

    /// Has an author take a turn before the gates look again, if it has been told anything.
    pub fn hear_told(&mut self, lane: &Lane) {
        self.due |= self.has_author() && lane.has_told();
    }

    fn with(id: String, path: String, gates: Vec<Gate>) -> Self {
        let gates = gates.into_iter().map(Counted::new).collect();
        Self {
            id,
            path,
            worker: Worker::Nobody,
            authors: Vec::new(),
            fixers: Vec::new(),
            gates,
            fixes: None,
            hears_all: false,
            due: false,
            began: Default::default(),
            rewinds: 0,
        }
    }

    pub fn has_author(&self) -> bool {
        !self.authors.is_empty() || !self.fixers.is_empty()
    }

    fn writes(&self, lane: &Lane) -> bool {
        !self.fixers.is_empty() || self.authors.iter().any(|id| lane.authors[*id].writes())
    }

    fn last_writes(lane: &Lane) -> bool {
        lane.tail.first().is_some_and(|last| last.writes(lane))
    }

    /// A lone agent without gates of its own does its work once, with no loop.
    fn is_fixable(lane: &Lane) -> bool {
        let loops = |stage: &Self| {
            stage.worker.loops() || stage.gates.iter().any(|counted| counted.gate.is_declared())
        };
        Self::last_writes(lane) && lane.tail.first().is_some_and(loops)
    }

    /// Keeps a finished step for as long as feedback could come back to it, or to the work that it judged.
    pub fn retire(self, lane: &mut Lane) {
        if self.has_author() && (self.writes(lane) || !Self::last_writes(lane)) {
            lane.tail = vec![self];
        } else if matches!(self.worker, Worker::Nobody)
            && !lane.tail.is_empty()
            && !self.gates.iter().any(|c| c.gate.asks())
        {
            lane.tail.push(self);
        }
    }

    /// Goes round until every gate has passed or is waived.
    pub fn settle<'a>(&'a mut self, lane: &'a mut Lane) -> LocalBoxFuture<'a, ()> {
        async move {
            let before = lane.head.clone();
            while !matches!(self.go_round(lane).await, Ok(true)) {}
            if before.tree != lane.head.tree {
                lane.run.state().blinds.changes.push((self.id.clone(), before, lane.head.clone()));
            }
        }
        .boxed_local()
    }

    async fn go_round(&mut self, lane: &mut Lane) -> Flow<bool> {
        lane.run.running().await;
        if lane.run.on_course().is_err() {
            let due = lane.take_redirects().await;
            self.reopen(lane, due).await;
        }
        while self.due {
            self.work(lane).await?;
        }
        for index in 0..self.gates.len() {
            lane.run.on_course()?;
            if !self.pass(index, lane).await? {
                return Ok(false);
            }
        }
        lane.run.fail_if_refused().await?;
        lane.run.on_course().map(|()| true)
    }

    /// Starts the loop afresh after a redirection: this step's if it has an author, else the last author's.
    async fn reopen(&mut self, lane: &mut Lane, due: bool) {
        self.refill();
        if self.has_author() && (self.writes(lane) || !Self::last_writes(lane)) {
            self.due |= due;
        } else {
            lane.tail.iter_mut().for_each(Self::refill);
            Self::revisit(lane, due).await;
        }
    }

    fn refill(&mut self) {
        self.worker.refill();
        self.gates.iter_mut().for_each(Counted::refill);
    }

    /// Has the last author's gates, and those after them, look again. With `due`, the author works first.
    pub async fn revisit(lane: &mut Lane, mut due: bool) {
        for mut stage in mem::take(&mut lane.tail) {
            stage.due |= mem::take(&mut due);
            stage.settle(lane).await;
            stage.retire(lane);
        }
    }

    /// Has the author, or the last author before this step, take another turn.
    async fn send_back(&mut self, lane: &mut Lane) {
        if self.has_author() {
            self.due = true;
        } else {
            Self::revisit(lane, true).await;
        }
    }

    /// What the gates judge if it isn't code: this step's document, or that of the author before it.
    fn paper(&self, lane: &Lane) -> Option<Paper> {
        let stage = if self.has_author() { self } else { lane.tail.first()? };
        let blob = lane.outputs.get(&stage.id).filter(|_| !stage.writes(lane))?.blob()?.clone();
        Some(Paper { step: stage.id.clone(), blob })
    }

    /// Whether the work may go on to the next gate. If not, the step goes round again.
    async fn pass(&mut self, index: usize, lane: &mut Lane) -> Flow<bool> {
        let (paper, authored) = (self.paper(lane), self.has_author());
        let counted = &mut self.gates[index];
        if counted.is_spent(lane) {
            return Ok(true);
        }
        let judgment = counted.gate.judge(lane, &self.id, paper.as_ref(), authored).await?;
        let judged = Judged::of(lane, &self.id, paper.as_ref());
        match judgment {
            Judgment::Passed => counted.rule(lane, judged, Ruling::Passed),
            Judgment::Waived(why) => counted.rule(lane, judged, Ruling::Waived(why)),
            Judgment::Deferred => {}
            Judgment::Again => return Ok(false),
            Judgment::Recheck => {
                Self::revisit(lane, false).await;
                return Ok(false);
            }
            Judgment::Commented => {
                self.gates.iter_mut().filter(|counted| counted.is_spent(lane)).for_each(Counted::refill);
                self.send_back(lane).await;
                return Ok(false);
            }
            Judgment::Rejected(rejection) => return self.reject(index, lane, judged, rejection).await,
        }
        Ok(true)
    }
}
