//! A step in progress: the loop of work, gates and fixes, and what ends it.

use std::collections::HashSet;

use gatecrew_plan::{Access, Action, Exhausted, Step};

use crate::author::Author;
use crate::gate::{Gate, Judged, Judgment, Rejection};
use crate::lane::{Lane, bullets};
use crate::protocol::{Blob, Event, Options, Ruling};
use crate::run::{Flow, Redirected, Reply};
use crate::script::Script;

pub(crate) struct Stage {
    id: String,
    path: String,
    worker: Worker,
    gates: Vec<Counted>,
    /// The worker has to act before the gates do.
    due: bool,
}

enum Worker {
    Agent(Box<Author>),
    Script(Script),
    /// The gates judge what earlier steps did.
    Nobody,
}

/// A gate, and the rounds that it has used.
struct Counted {
    gate: Gate,
    rounds: u32,
    /// Everything that it has rejected.
    rejected: HashSet<Judged>,
    ruling: Option<(Judged, Ruling)>,
}

impl Stage {
    pub fn new(lane: &Lane, step: &Step) -> Self {
        let path = lane.place(&step.id);
        let worker = match &step.action {
            Action::Agent(agent) => Worker::Agent(Box::new(Author::new(lane, path.clone(), agent))),
            Action::Run(script) => Worker::Script(Script::new(script)),
            Action::Judge => Worker::Nobody,
        };
        let access = match &step.action {
            Action::Agent(agent) => Some(agent.access),
            _ => None,
        };
        let rules = if access == Some(Access::Write) {
            Gate::for_writers(&path, !step.gates.is_empty())
        } else {
            vec![]
        };
        let own =
            step.gates.iter().enumerate().map(|(n, gate)| Gate::declared(&path, n, gate, access.is_some()));
        let gates = rules.into_iter().chain(own).collect();
        Self::with(step.id.clone(), path, worker, gates)
    }

    /// The gates that all work passes last, whatever the workflow says.
    pub fn hand_over(lane: &Lane) -> Self {
        let path = lane.place("hand-over");
        let fixable = lane.last_authored.as_ref().is_some_and(|stage| stage.fixes_code());
        Self::with("hand-over".into(), path.clone(), Worker::Nobody, Gate::for_hand_over(&path, fixable))
    }

    /// A `run` step may ship the work, so checks that stayed red can't wait for the hand-over.
    pub fn before_script(lane: &Lane, step: &str) -> Self {
        let path = format!("{step}/before");
        let fixable = lane.last_authored.as_ref().is_some_and(|stage| stage.fixes_code());
        Self::with(path.clone(), path.clone(), Worker::Nobody, Gate::before_script(&path, fixable))
    }

    fn with(id: String, path: String, worker: Worker, gates: Vec<Gate>) -> Self {
        let counted =
            |gate: Gate| Counted { rounds: gate.rounds, gate, rejected: HashSet::new(), ruling: None };
        Self {
            id,
            path,
            due: !matches!(worker, Worker::Nobody),
            worker,
            gates: gates.into_iter().map(counted).collect(),
        }
    }

    pub fn writes(&self) -> bool {
        matches!(&self.worker, Worker::Agent(author) if author.writes())
    }

    pub fn has_author(&self) -> bool {
        matches!(self.worker, Worker::Agent(_))
    }

    /// A step without gates of its own does its work once, with no loop.
    fn fixes_code(&self) -> bool {
        self.writes() && self.gates.iter().any(|counted| counted.gate.is_declared())
    }

    /// Goes round until every gate has passed or is waived.
    pub async fn settle(&mut self, lane: &mut Lane) {
        while !matches!(self.go_round(lane).await, Ok(true)) {}
    }

    async fn go_round(&mut self, lane: &mut Lane) -> Flow<bool> {
        lane.run.running().await;
        if lane.run.on_course().is_err() {
            let due = lane.take_redirects().await;
            self.reopen(lane, due).await;
        }
        if self.due {
            self.work(lane).await?;
            self.due = false;
        }
        for index in 0..self.gates.len() {
            lane.run.on_course()?;
            if !self.pass(index, lane).await? {
                return Ok(false);
            }
        }
        lane.run.on_course().map(|()| true)
    }

    /// Starts the loop afresh after a redirection: this step's if it has an author, else the last author's.
    async fn reopen(&mut self, lane: &mut Lane, due: bool) {
        self.refill();
        if self.has_author()
            && (self.writes() || !lane.last_authored.as_ref().is_some_and(|last| last.writes()))
        {
            self.due |= due;
        } else if let Some(last) = &mut lane.last_authored {
            last.refill();
            Self::revisit(lane, due).await;
        }
    }

    fn refill(&mut self) {
        for counted in &mut self.gates {
            counted.rounds = counted.gate.rounds;
            counted.rejected.clear();
        }
    }

    async fn revisit(lane: &mut Lane, due: bool) {
        if let Some(mut last) = lane.last_authored.take() {
            last.due |= due;
            Box::pin(last.settle(lane)).await;
            lane.last_authored = Some(last);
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

    async fn work(&mut self, lane: &mut Lane) -> Flow<()> {
        let output = match &mut self.worker {
            Worker::Agent(author) => author.work(lane).await?,
            Worker::Script(script) => script.work(lane, &self.path).await?,
            Worker::Nobody => return Ok(()),
        };
        lane.outputs.insert(self.id.clone(), output);
        Ok(())
    }

    /// What the gates judge if it isn't code: this step's document, or that of the author before it.
    fn document(&self, lane: &Lane) -> Option<Blob> {
        let stage = if self.has_author() { self } else { lane.last_authored.as_deref()? };
        lane.outputs.get(&stage.id).filter(|_| !stage.writes())?.blob().cloned()
    }

    /// Whether the work may go on to the next gate. If not, the step goes round again.
    async fn pass(&mut self, index: usize, lane: &mut Lane) -> Flow<bool> {
        let document = self.document(lane);
        let counted = &mut self.gates[index];
        let judgment = counted.gate.judge(lane, &self.id, document.as_ref()).await?;
        let judged = Judged::of(lane, document);
        match judgment {
            Judgment::Passed => counted.rule(lane, judged, Ruling::Passed),
            Judgment::Deferred => {}
            Judgment::Again => return Ok(false),
            Judgment::Recheck => {
                Self::revisit(lane, false).await;
                return Ok(false);
            }
            Judgment::Commented => {
                self.send_back(lane).await;
                return Ok(false);
            }
            Judgment::Rejected(rejection) => return self.reject(index, lane, judged, rejection).await,
        }
        Ok(true)
    }

    async fn reject(
        &mut self,
        index: usize,
        lane: &mut Lane,
        judged: Judged,
        rejection: Rejection,
    ) -> Flow<bool> {
        let counted = &mut self.gates[index];
        let name = counted.gate.name();
        let list = bullets(rejection.blockers.iter().map(|f| format!("{}: {}", f.id, f.remark.title)));
        let repeated = !counted.rejected.insert(judged.clone());
        let round = u32::try_from(counted.rejected.len()).unwrap_or(u32::MAX);
        let of = counted.rounds.saturating_add(lane.run.state().spare_rounds);
        let stuck = if round >= of {
            Some(format!("{name} has rejected the work in {round} of {of} rounds"))
        } else {
            repeated.then(|| format!("The work came back the same as what {name} had already rejected"))
        };
        if let Some(why) = stuck.clone().filter(|_| counted.gate.exhausted == Exhausted::Continue) {
            lane.demands.retain(|scope| !rejection.scopes.contains(scope));
            lane.went_on_unpassed = true;
            counted.rule(lane, judged, Ruling::Waived(format!("{why}, and the workflow goes on.")));
            return Ok(true);
        }
        counted.rule(lane, judged, Ruling::Rejected { round, of });
        rejection.scopes.iter().for_each(|scope| lane.demand(scope));
        if !counted.gate.returns {
            lane.run.on_course()?;
            return Err(lane.run.fail(format!("{name} said no:\n{list}")).await);
        }
        if let Some(why) = stuck {
            let options = Options {
                text: true,
                rounds: true,
                retry: counted.gate.is_check(),
                waive: rejection.blockers.into_iter().map(|finding| finding.id).collect(),
                ..Options::default()
            };
            let said = lane.explanation.as_deref().filter(|said| repeated && round < of && !said.is_empty());
            let said = said.map(|said| format!("\nThe author said: {said}")).unwrap_or_default();
            let more = match lane
                .run
                .ask(&counted.gate.path, format!("{why}. Open:\n{list}{said}"), None, options)
                .await?
            {
                Reply::Resumed { rounds: Some(more) } => more,
                Reply::Answer(answer) if answer.waive.is_empty() => {
                    lane.comment(None, answer.text.unwrap_or_default());
                    1
                }
                Reply::Resumed { rounds: None } => {
                    lane.doubt_red_checks();
                    return Ok(false);
                }
                Reply::Answer(_) => return Ok(false),
                Reply::Redirected => return Err(Redirected),
            };
            let own = round.saturating_add(more).saturating_sub(lane.run.state().spare_rounds);
            counted.rounds = counted.rounds.max(own);
        }
        self.send_back(lane).await;
        Ok(false)
    }
}

impl Counted {
    fn rule(&mut self, lane: &Lane, judged: Judged, ruling: Ruling) {
        let news = self.ruling.as_ref() != Some(&(judged.clone(), ruling.clone()));
        // The engine's own gates are worth a line only once they have had something to say.
        let objected = matches!(self.ruling, Some((_, Ruling::Rejected { .. })));
        let quiet = !self.gate.is_declared() && ruling == Ruling::Passed && !objected;
        if news && !quiet {
            lane.run.emit(Event::Ruled {
                gate: self.gate.path.clone(),
                name: self.gate.name(),
                ruling: ruling.clone(),
            });
        }
        self.ruling = Some((judged, ruling));
    }
}
