//! The person as a gate: a workflow's `ask`, and claims that no reviewer could answer.

use std::collections::HashSet;

use gatecrew_plan::Template;

use super::{Judged, Judgment, Paper};
use crate::lane::{Lane, bullets};
use crate::protocol::{Answer, Claim, Decision, Event, Options, Part, Question, Text};
use crate::run::{Flow, Reply};

pub(super) struct Approval {
    question: Template,
    manual: bool,
    approved: HashSet<Judged>,
}

impl Approval {
    pub fn new(question: &Template, manual: bool) -> Self {
        Self { question: question.clone(), manual, approved: HashSet::new() }
    }

    /// `authored` says that the step has an author for a comment to go back to.
    pub async fn judge(
        &mut self,
        lane: &mut Lane,
        path: &str,
        step: &str,
        paper: Option<&Paper>,
        authored: bool,
    ) -> Flow<Judgment> {
        // Later answers, such as a note that came with this approval, are the person's own.
        let judged =
            |lane: &Lane, paper: Option<&Paper>| Judged { answers: 0, ..Judged::of(lane, step, paper) };
        if self.approved.contains(&judged(lane, paper)) {
            return Ok(Judgment::Passed);
        }
        let (text, named) = lane.say(&self.question);
        let written = paper.and_then(|paper| lane.outputs.get(&paper.step));
        let mut question = Question {
            text: text.clone() + &written.map(|output| output.lists()).unwrap_or_default(),
            options: Options {
                approve: true,
                text: true,
                // An edit would change the document, and leave its criteria and tasks as they were.
                edit: named.is_none() && written.is_some_and(|output| output.lists().is_empty()),
                ..Options::default()
            },
            document: named.or_else(|| paper.map(|paper| paper.blob.clone())),
            ..Question::default()
        };
        if let Some(paper) = paper {
            question.disagreements = lane.run.state().ledger.open_under(&lane.step_path(&paper.step));
        }
        let mut answer = Answer { decision: Some(Decision::Approve), ..Answer::default() };
        // What is for a person to do can't be done by a flag.
        if !lane.run.start.yes
            || self.manual
            || lane.has_unpassed_gates()
            || lane.task.as_ref().is_some_and(|task| task.manual)
        {
            match lane.run.ask_about(path, question.clone()).await? {
                Reply::Answer(given) => answer = given,
                _ => return Ok(Judgment::Again),
            }
        }
        if answer.decision.is_none() && (authored || !lane.tail.is_empty()) {
            lane.comment(Some(text), answer.text.unwrap_or_default());
            return Ok(Judgment::Commented);
        }
        if !lane.outputs.contains_key(step) {
            let said = answer.text.clone().unwrap_or_else(|| "Approved.".into());
            let output = lane.output_mut(step);
            (output.document, output.report.summary) = (Text(vec![Part::Value(said.clone())]), said);
        }
        if let Some(note) = answer.text {
            lane.hear(Some(text), note);
        }
        let edited = paper.zip(answer.document).map(|(paper, blob)| Paper { blob, ..paper.clone() });
        if let Some(Paper { step, blob }) = &edited {
            lane.output_mut(step).document = Text(vec![Part::Blob(blob.clone())]);
        }
        if let Some(document) = edited.as_ref().map(|edited| edited.blob.clone()).or(question.document) {
            lane.run.emit(Event::Approved { document, disagreements: question.disagreements });
        }
        self.approved.insert(judged(lane, edited.as_ref().or(paper)));
        // The gates before this one have not seen what the person wrote.
        Ok(if edited.is_some() { Judgment::Again } else { Judgment::Passed })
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
        let Reply::Answer(answer) = self.run.ask(path, text.clone(), options).await? else {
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
