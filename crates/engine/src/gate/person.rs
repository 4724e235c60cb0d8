//! The person as a gate: a workflow's `ask`, and claims that no reviewer could answer.

use std::collections::HashSet;

use gatecrew_plan::Template;

use super::{Judged, Judgment};
use crate::lane::{Lane, Output, bullets};
use crate::protocol::{Answer, Blob, Claim, Decision, Event, Options, Part, Text};
use crate::run::{Flow, Reply};

pub(super) struct Approval {
    question: Template,
    approved: HashSet<Judged>,
}

impl Approval {
    pub fn new(question: &Template) -> Self {
        Self { question: question.clone(), approved: HashSet::new() }
    }

    /// `authored` says that the step has an author for a comment to go back to.
    pub async fn judge(
        &mut self,
        lane: &mut Lane,
        path: &str,
        step: &str,
        document: Option<&Blob>,
        authored: bool,
    ) -> Flow<Judgment> {
        // Later answers, such as a note that came with this approval, are the person's own.
        let judged = Judged { answers: 0, ..Judged::of(lane, document.cloned()) };
        if self.approved.contains(&judged) {
            return Ok(Judgment::Passed);
        }
        let (text, named) = lane.say(&self.question);
        let document = named.or_else(|| document.cloned());
        let mut answer = Answer { decision: Some(Decision::Approve), ..Answer::default() };
        if !lane.run.start.yes || lane.has_unpassed_gates() {
            let options = Options { approve: true, text: true, ..Options::default() };
            match lane.run.ask(path, text.clone(), document.clone(), options).await? {
                Reply::Answer(given) => answer = given,
                _ => return Ok(Judgment::Again),
            }
        }
        if answer.decision.is_none() && (authored || lane.last_authored.is_some()) {
            lane.comment(Some(text), answer.text.unwrap_or_default());
            return Ok(Judgment::Commented);
        }
        let said = Text(answer.text.iter().cloned().map(Part::Value).collect());
        lane.outputs.entry(step.to_owned()).or_insert(Output { document: said, ..Output::default() });
        if let Some(note) = answer.text {
            lane.hear(Some(text), note);
        }
        if let Some(document) = document {
            lane.run.emit(Event::Approved { document });
        }
        self.approved.insert(judged);
        Ok(Judgment::Passed)
    }
}

impl Lane {
    fn has_unpassed_gates(&self) -> bool {
        self.went_on_unpassed || self.red.stayed.iter().any(|name| !self.run.state().ledger.is_waived(name))
    }

    /// Approving waives them all. Each claim comes with a word on why it is open.
    pub(super) async fn ask_about_claims(
        &mut self,
        path: &str,
        lead: &str,
        claims: &[(Claim, String)],
    ) -> Flow<Judgment> {
        let line = |(claim, why): &(Claim, String)| {
            let why = if why.is_empty() { String::new() } else { format!(" ({why})") };
            format!("{}: {}{why}", claim.id, claim.text)
        };
        let text = format!("{lead}:\n{}", bullets(claims.iter().map(line)));
        let waive: Vec<String> = claims.iter().map(|(claim, _)| claim.id.clone()).collect();
        let options = Options { approve: true, text: true, waive: waive.clone(), ..Options::default() };
        let Reply::Answer(answer) = self.run.ask(path, text.clone(), None, options).await? else {
            return Ok(Judgment::Again);
        };
        if answer.decision == Some(Decision::Approve) {
            let reason = answer.text.as_deref().unwrap_or("You approved it.");
            waive.iter().for_each(|id| self.run.state().waive(id, reason));
        } else if answer.waive.is_empty() {
            self.comment(Some(text), answer.text.unwrap_or_default());
            return Ok(Judgment::Commented);
        }
        Ok(Judgment::Again)
    }
}
