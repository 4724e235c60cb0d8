//! The person as a gate: a workflow's `ask`, and claims that no reviewer could answer.

use std::collections::HashSet;

use gatecrew_plan::Template;
use gatecrew_protocol::{Claim, Event, Id, Options, Place, ToTry, Waiver};

use crate::gates::judgment::{Case, Document, Judged, Judgment};
use crate::lane::Lane;
use crate::lane::outputs::Output;
use crate::run::Flow;
use crate::run::questions::{Ask, Reply};
use crate::words::bullets;

pub(super) const APPROVED: &str = "Approved.";

pub(super) struct Approval {
    question: Template,
    is_manual: bool,
    approved: HashSet<Judged>,
}

impl Approval {
    pub fn new(question: &Template, is_manual: bool) -> Self {
        Self { question: question.clone(), is_manual, approved: HashSet::new() }
    }

    pub async fn judge(&mut self, lane: &mut Lane, place: &Place, case: &Case<'_>) -> Flow<Judgment> {
        let (step, document) = (case.step, case.document.as_ref());
        let judged = |lane: &Lane, document| Judged::of(lane, step, document).whatever_the_answers();
        if self.approved.contains(&judged(lane, document)) {
            return Ok(Judgment::Passed);
        }
        // What is for a person to do can't be done by a flag, and what they say of it is their report.
        let is_manual = self.is_manual || lane.task().is_some_and(|task| task.manual);
        let words_suffice = is_manual || lane.run.plan().workflow.uses_answer_of(step);
        let (text, mut ask) = self.ask(lane, document);
        ask.question.options.text = words_suffice || case.has_author;
        if is_manual && !lane.run.plan().settings.services.is_empty() {
            ask.question.to_try = Some(Box::new(ToTry {
                commit: lane.head().commit.clone(),
                setup: lane.run.checks().setup(),
            }));
        }
        let question = ask.question.clone();
        let has_unpassed_gates = lane.evidence.went_on_unpassed() || !lane.red.stayed().is_empty();
        let reply = match lane.run.start().yes && !is_manual && !has_unpassed_gates {
            true => Reply::Approved { note: None, document: None },
            false => lane.ask(place, ask).await?,
        };
        let (note, edited) = match reply {
            Reply::Approved { note, document } => (note, document),
            Reply::Words(words) if case.has_author => {
                lane.comment(Some(text), words);
                return Ok(Judgment::Commented);
            }
            Reply::Words(words) if words_suffice => (Some(words), None),
            Reply::Words(_) | Reply::Waived(_) | Reply::Resumed { .. } => return Ok(Judgment::Again),
        };
        if !lane.outputs.has(step) {
            lane.outputs.set(step, Output::in_words(note.as_deref().unwrap_or(APPROVED)));
        }
        note.into_iter().for_each(|note| lane.answers.hear(Some(text.clone()), note));
        let edited = document.zip(edited).map(|(document, blob)| Document { blob, ..document.clone() });
        if let Some(Document { step, blob }) = &edited {
            lane.outputs.edit(step).document = blob.clone().into();
        }
        if let Some(document) = edited.as_ref().map(|edited| edited.blob.clone()).or(question.document) {
            lane.run.emit(Event::Approved { document, disagreements: question.disagreements });
        }
        self.approved.insert(judged(lane, edited.as_ref().or(document)));
        // The gates before this one have not seen what the person wrote.
        Ok(if edited.is_some() { Judgment::Again } else { Judgment::Passed })
    }

    /// The question's own words, and all that goes with them.
    fn ask(&self, lane: &Lane, document: Option<&Document>) -> (String, Ask) {
        let (text, named) = lane.say(&self.question);
        let lists = document.and_then(|document| lane.outputs.get(&document.step)).map(Output::lists);
        // An edit would change the document, and leave its criteria and tasks as they were.
        let edit = named.is_none() && lists.as_ref().is_some_and(String::is_empty);
        let options = Options { approve: true, edit, ..Options::default() };
        let mut ask = Ask::new(text.clone() + &lists.unwrap_or_default(), options);
        ask.question.document = named.or_else(|| document.map(|document| document.blob.clone()));
        if let Some(document) = document {
            ask.question.disagreements = lane.run.ledger().open_within(&lane.position.step(&document.step));
        }
        (text, ask)
    }
}

/// Approving waives them all. Each claim comes with a word on why it is open.
pub(super) async fn ask_about_claims(
    lane: &mut Lane,
    place: &Place,
    lead: &str,
    claims: &[(Claim, String)],
) -> Flow<Judgment> {
    let line = |(claim, why): &(Claim, String)| {
        let why = if why.is_empty() { String::new() } else { format!(" ({why})") };
        format!("{}: {}{why}", claim.id, claim.text)
    };
    let text = format!("{lead}:\n{}", bullets(claims.iter().map(line)));
    let ids = || claims.iter().map(|(claim, _)| (Id::Claim(claim.id.clone()), claim.text.clone()));
    let retry = lane.run.checks().has_skipped_without(&lane.head().tree);
    let options = Options { approve: true, text: true, retry, ..Options::default() };
    let mut ask = Ask::new(&text, options).waiving(ids());
    ask.question.claims = claims.iter().map(|(claim, _)| claim.clone()).collect();
    match lane.ask(place, ask).await? {
        Reply::Approved { note, .. } => {
            let reason = note.as_deref().unwrap_or("You approved it.");
            ids().for_each(|(id, what)| lane.run.waive(Waiver::new(id, what, reason)));
        }
        Reply::Words(words) => {
            lane.comment(Some(text), words);
            return Ok(Judgment::Commented);
        }
        Reply::Resumed { .. } => {
            lane.run.checks().doubt_skipped();
            lane.evidence.withdraw_skipped();
        }
        Reply::Waived(_) => {}
    }
    Ok(Judgment::Again)
}
