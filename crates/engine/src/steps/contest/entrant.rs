//! One author's try at a step's work, apart from the others: its turns, and the checks between them.

use gatecrew_protocol::{Candidate, CheckResult, Event, Finding, Id, Job, Segment, Standing, Work};
use gatecrew_report::{Status, headline, shorten};

use crate::calls::attempts::{Reported, no_report};
use crate::calls::author::{attempts, mend_setup};
use crate::calls::enlisting::author;
use crate::gates::checks::{failure, named_failures};
use crate::lane::Lane;
use crate::lane::authors::Author;
use crate::lane::checking::{check_base, each, try_tentative};
use crate::lane::failures::KnownFailures;
use crate::lane::test_results::check_against;
use crate::run::Flow;

pub(super) struct Entrant {
    pub author: Author,
    pub candidate: Candidate,
    /// What its last call left, besides the files.
    pub work: Work,
    /// How its last turn ended. `None` while another is due.
    pub said: Option<Reported>,
    /// How many checks it leaves red that were red on the base too.
    pub old_failures: usize,
    /// It dropped out over a red check.
    pub is_red: bool,
    findings: Vec<Finding>,
    /// How many answers and comments there were when its last turn ended.
    heard: usize,
}

impl Entrant {
    /// The candidates begin on the rungs of the role's ladder in turn.
    pub fn new(lane: &Lane, lead: &Author, number: u32) -> Self {
        let place = lead.place.join(Segment::Candidate(number));
        let past = lane.run.past().calls.of(&place).cloned().unwrap_or_default();
        let mut author = author(lane, place.clone(), (lead.role.clone(), lead.agent.clone()), &past);
        if past.candidate.is_none() {
            let rungs = lane.run.plan().role(&lead.role).map_or(1, |role| role.rungs());
            (author.candidate, author.rung) = (Some(number), (number - 1) % rungs);
        }
        let start = past.standing.as_ref().map_or(lane.head(), |it| &it.start).clone();
        let at = past.changes.last().map_or(&start, |(_, after)| after).clone();
        let said = author.raised.take().or(past.done.filter(|_| past.round > past.called_in));
        // A restart judges afresh whatever was left, and gives no rounds back to what was out.
        let out = past.standing.map(|it| it.standing).filter(|it| matches!(it, Standing::Out(_)));
        let standing = out.unwrap_or(Standing::Working);
        let (role, rung, trials) = (lead.role.clone(), author.rung, Vec::new());
        Self {
            candidate: Candidate { place, number, role, rung, start, at, standing, trials },
            said: said.map(|(report, document)| Reported { report, document }),
            work: Work::default(),
            old_failures: 0,
            is_red: false,
            findings: Vec::new(),
            heard: if lane.has_feedback() { 0 } else { lane.answers.all().len() },
            author,
        }
    }

    pub fn stand(&mut self, lane: &Lane, standing: Standing) {
        (self.candidate.standing, self.candidate.rung) = (standing, self.author.rung);
        lane.run.emit(Event::Candidate(self.candidate.clone().into()));
    }

    pub fn is_left(&self) -> bool {
        self.candidate.standing == Standing::Left
    }

    pub fn has_changed(&self) -> bool {
        self.candidate.at.tree != self.candidate.start.tree
    }

    pub fn has_finished(&self) -> bool {
        self.said.as_ref().is_some_and(|said| said.report.status == Status::Done)
    }

    /// It is out because its attempts were used up.
    pub fn has_failed(&self) -> bool {
        self.said.is_none() && matches!(self.candidate.standing, Standing::Out(_))
    }

    /// Gives it another turn, in which it hears the person.
    pub fn send_back(&mut self) {
        (self.said, self.candidate.standing, self.is_red) = (None, Standing::Working, false);
    }

    /// Goes on until it has passed the checks or dropped out. Its `rounds`th red result is its last.
    pub async fn compete(&mut self, lane: &Lane, rounds: u32) -> Flow<()> {
        if lane.has_feedback() && self.heard < lane.answers.all().len() {
            self.send_back();
        }
        while self.candidate.standing == Standing::Working {
            let (before, was_red) = (self.candidate.at.tree.clone(), !self.findings.is_empty());
            if self.said.is_none() {
                self.stand(lane, Standing::Working);
                self.said = self.turn(lane).await?;
                self.heard = lane.answers.all().len();
            }
            let standing = match &self.said {
                None => {
                    let error = self.author.given_up.as_deref().unwrap_or_default();
                    Standing::Out(no_report("It", &shorten(error, 300)))
                }
                Some(said) if self.author.climb_past(lane.run.plan(), &said.report) => {
                    self.said = None;
                    continue;
                }
                Some(said) if !self.has_finished() => Standing::Out(format!(
                    "It ended with {}: {}",
                    said.report.status,
                    headline(&said.report.summary, 300)
                )),
                Some(_) if !self.has_changed() => Standing::Out("It changes nothing.".into()),
                Some(_) => {
                    let red = lane.run.join_on_course(self.check(lane)).await?;
                    let found = |red: &CheckResult| {
                        failure(Id::Check(red.name.clone()), &format!("Check {}", red.name), red, None)
                    };
                    self.findings = red.iter().map(found).collect();
                    let is_stuck = self.author.round > rounds || was_red && self.candidate.at.tree == before;
                    match red.first() {
                        None => Standing::Left,
                        Some(red) if is_stuck => {
                            self.is_red = true;
                            Standing::Out(format!("Check {} stayed red{}.", red.name, named_failures(red)))
                        }
                        Some(_) => {
                            self.author.climb_for_round(lane.run.plan());
                            self.said = None;
                            continue;
                        }
                    }
                }
            };
            self.stand(lane, standing);
        }
        Ok(())
    }

    /// `None` if it has used its attempts.
    async fn turn(&mut self, lane: &Lane) -> Flow<Option<Reported>> {
        let findings = [lane.feedback(), self.findings.clone()].concat();
        let mut attempts = attempts(lane, &self.author, &findings).await;
        self.author.note_call();
        while attempts.used_up().is_none() {
            let tried = attempts.next(&lane.run, self.candidate.at.clone()).await?;
            self.author.conversation = attempts.conversation().cloned();
            self.author.was_interrupted = attempts.was_interrupted();
            if let Some(work) = tried.work {
                (self.candidate.at, self.work) = (work.snapshot.clone(), work);
            }
            // They would all meet the same setup.
            if attempts.was_refused() && self.candidate.number == 1 {
                mend_setup(lane, tried.is_obstructed).await?;
            }
            if let Some(reported) = tried.reported {
                self.author.round += u32::from(reported.report.status == Status::Done);
                return Ok(Some(reported));
            }
        }
        // A conversation that failed every time may itself be the cause.
        (self.author.given_up, self.author.conversation) = (attempts.used_up().map(Into::into), None);
        Ok(None)
    }

    /// The checks that its change has turned red.
    async fn check(&mut self, lane: &Lane) -> Vec<CheckResult> {
        try_tentative(&lane.run).await;
        let checks = lane.run.checks().usual();
        if checks.is_empty() {
            return Vec::new();
        }
        let place = self.candidate.place.join(Job::Checks);
        let results = check_against(lane, &place, (lane.base(), &self.candidate.at), &checks).await;
        let mut red: Vec<_> =
            each(&results).filter(|it| !it.passed && !lane.red.waived().cover(it)).cloned().collect();
        let (mut on_base, all) = (KnownFailures::default(), red.len());
        if !red.is_empty() {
            on_base.add(each(&check_base(lane, &checks).await).cloned().collect::<Vec<_>>());
        }
        red.retain(|red| !on_base.resemble(red));
        self.old_failures = all - red.len();
        red
    }
}
