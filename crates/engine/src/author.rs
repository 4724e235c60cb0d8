//! An author's turn: it does the work of a step, or addresses what the gates found.

use gatecrew_plan::{Access, Agent};
use gatecrew_report::{Report, Status};

use crate::call::{Attempts, Reported};
use crate::lane::{Lane, Output};
use crate::protocol::{Call, Conversation, Exchange, Finding, Options, Part, Text};
use crate::run::{Flow, Reply};

pub(crate) struct Author {
    pub seat: String,
    pub agent: Agent,
    prompt: Text,
    round: u32,
    conversation: Option<Conversation>,
}

impl Author {
    pub fn new(lane: &Lane, seat: String, agent: &Agent) -> Self {
        Self { seat, agent: agent.clone(), prompt: lane.fill(&agent.prompt), round: 1, conversation: None }
    }

    pub fn writes(&self) -> bool {
        self.agent.access == Access::Write
    }

    /// Calls the role until it says that it is done.
    pub async fn work(&mut self, lane: &mut Lane) -> Flow<Output> {
        loop {
            let Reported { report, document } = self.call(lane).await?;
            if report.status != Status::Done {
                lane.escalate(&self.seat, &self.agent.role, &report).await?;
                continue;
            }
            self.round += 1;
            lane.turns += 1;
            lane.told_is_heard();
            if self.writes() {
                lane.explanation = Some(report.summary.clone());
            }
            return Ok(Output { document: Text(vec![Part::Blob(document)]), report });
        }
    }

    async fn call(&mut self, lane: &mut Lane) -> Flow<Reported> {
        let mut attempts = Attempts::new(Call {
            access: self.agent.access,
            round: self.round,
            prompt: self.prompt.clone(),
            expects: self.agent.expects.clone(),
            findings: lane.demanded(),
            conversation: self.conversation.clone(),
            ..lane.call(&self.seat, &self.agent.role)
        });
        loop {
            let tried = attempts.next(&lane.run, lane.head.clone()).await?;
            self.conversation = attempts.conversation().cloned();
            if let Some(work) = tried.work.filter(|_| self.writes()) {
                let message = tried.reported.as_ref().and_then(|reported| reported.report.commit.as_deref());
                lane.record(work, message.map(|message| (self.seat.as_str(), message))).await;
            }
            if let Some(reported) = tried.reported {
                return Ok(reported);
            }
        }
    }
}

impl Lane {
    /// What every call in this lane is given.
    pub fn call(&self, seat: &str, role: &str) -> Call {
        Call {
            role: role.to_owned(),
            seat: seat.to_owned(),
            start: self.head.clone(),
            base: self.base.commit.clone(),
            answers: self.answers.clone(),
            waived: self.run.state().ledger.waivers().to_vec(),
            ..Call::default()
        }
    }

    fn demanded(&self) -> Vec<Finding> {
        let state = self.run.state();
        self.demands.iter().flat_map(|scope| state.ledger.open(scope)).cloned().collect()
    }

    /// Takes what a role can't settle to the person, and keeps their answer for all later calls.
    pub async fn escalate(&mut self, seat: &str, role: &str, report: &Report) -> Flow<()> {
        let situation = match report.status {
            Status::Blocked => "is blocked",
            Status::DesignFlaw => "found a flaw in the design",
            Status::SpecGap => "found a gap in the spec",
            Status::Unclear => "finds the task unclear",
            Status::Contradiction => "found a contradiction",
            Status::GaveUp => "gave up",
            Status::Question | Status::Done => "asks",
        };
        let text = format!("{role} {situation}: {}", report.summary);
        let options = Options { approve: report.status != Status::GaveUp, text: true, ..Options::default() };
        if let Reply::Answer(answer) = self.run.ask(seat, text.clone(), None, options).await? {
            self.hear(Some(text), answer.text.unwrap_or_else(|| "Approved: go ahead.".into()));
        }
        Ok(())
    }

    /// Keeps the person's words for all later calls.
    pub fn hear(&mut self, question: Option<String>, answer: String) {
        self.answers.push(Exchange {
            question,
            answer: Text(vec![Part::Value(answer)]),
            by: "the user".into(),
        });
    }
}
