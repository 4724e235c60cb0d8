//! What the person had been asked, and all that they have said.

use std::collections::HashMap;

use gatecrew_protocol::{
    Action, Answer, Decision, Effect, Event, Exchange, GateKind, Id, Job, Key, Place, Question, Resume,
    ReviewComment, Segment, Source, Status, Stop, Text, Tree,
};

use crate::past::work::Works;
use crate::words::rejected;

#[derive(Clone, Default)]
pub(crate) struct Person {
    questions: Vec<Question>,
    halt: Option<Stop>,
    given: Vec<Given>,
    /// The last answer to each step's `ask`, and its order among the authors' reports.
    approvals: HashMap<Place, (Answer, usize)>,
    /// The tasks that they chose to go on without, each with the reason.
    dropped: HashMap<Place, Option<String>>,
    resumes: Vec<Resume>,
    lanes: HashMap<Place, Heard>,
    unreplied: Vec<ReviewComment>,
    clock: usize,
}

/// An answer that still holds if its question is put again about the same files.
#[derive(Clone)]
pub(crate) struct Given {
    pub question: Question,
    pub tree: Option<Tree>,
    pub action: Action,
}

/// What one lane has heard.
#[derive(Clone, Default)]
pub(crate) struct Heard {
    pub exchanges: Vec<Exchange>,
    /// The feedback that it has taken up, and that which it has yet to.
    pub feedback: Vec<String>,
    pub waiting: Vec<String>,
}

impl Person {
    pub fn questions(&self) -> &[Question] {
        &self.questions
    }

    pub fn halt(&self) -> Option<&Stop> {
        self.halt.as_ref()
    }

    pub fn given(&self) -> &[Given] {
        &self.given
    }

    pub fn approval(&self, step: &Place) -> Option<&(Answer, usize)> {
        self.approvals.get(step)
    }

    pub fn dropped(&self, task: &Place) -> Option<&Option<String>> {
        self.dropped.get(task)
    }

    pub fn resumes(&self) -> &[Resume] {
        &self.resumes
    }

    pub fn heard(&self, lane: &Place) -> Option<&Heard> {
        self.lanes.get(lane)
    }

    /// The review comments that are owed a reply.
    pub fn unreplied(&self) -> &[ReviewComment] {
        &self.unreplied
    }

    pub(super) fn count_to(&mut self, clock: usize) {
        self.clock = clock;
    }

    pub(super) fn halted(&mut self, stop: &Stop) {
        if !self.halt.as_ref().is_some_and(Stop::is_final) {
            self.halt = Some(stop.clone());
        }
    }

    pub(super) fn continued(&mut self, action: &Action, work: &Works) {
        let revives = match action {
            Action::Resume(resume) => {
                let has_passed = self.halt.as_ref().is_some_and(|halt| halt.status == Status::Passed);
                (resume.pull_requests.is_some() && has_passed)
                    || work.seen_tip().is_some_and(|tip| tip != work.known_tip())
            }
            _ => true,
        };
        self.halt.take_if(|halt| revives || !halt.is_final());
        let mut give = |question: &Question| {
            // The author of a merged task asks for the run's own lane, and so names no task.
            let lane = if question.task.is_some() { question.key.place.lane() } else { Place::default() };
            let tree = work.lane(&lane).map(|lane| lane.tree.clone());
            let action = match action.clone() {
                // The same question gets another key when it is put again.
                Action::Answer(answer) => Action::Answer(Answer { questions: None, ..answer }),
                action => action,
            };
            self.given.push(Given { question: question.clone(), tree, action });
        };
        match action {
            Action::Resume(resume) => {
                self.resumes.push(resume.clone());
                // A gate's rounds are counted apart.
                let wanting =
                    self.questions.iter().filter(|q| q.options.rounds && q.key.place.gate().is_none());
                wanting.filter(|_| resume.rounds.is_some_and(|rounds| rounds > 0)).for_each(give);
            }
            Action::Answer(answer) => {
                let takers: Vec<Question> = answer.takers(&self.questions).cloned().collect();
                takers.iter().filter(|_| answer.decision != Some(Decision::Reject)).for_each(&mut give);
                takers.iter().for_each(|question| self.answered(question, answer));
            }
            Action::Revise(comments) => self.hear(comments, work),
            Action::Address(comments) => {
                self.hear(&comments.iter().map(|comment| comment.text.clone()).collect::<Vec<_>>(), work);
                self.unreplied.extend(comments.iter().cloned());
            }
            Action::Update { .. } | Action::Edit(_) => {}
        }
    }

    fn hear(&mut self, feedback: &[String], work: &Works) {
        // No author raises its question again now, and the answer must not be taken for that to its next.
        self.given
            .retain(|Given { question, .. }| question.key.place.gate().is_some() || !question.options.text);
        for lane in work.tasks_at_work().cloned().chain([Place::default()]) {
            self.lanes.entry(lane).or_default().waiting.extend(feedback.iter().cloned());
        }
    }

    fn answered(&mut self, question: &Question, answer: &Answer) {
        let place = &question.key.place;
        if answer.decision == Some(Decision::Reject) {
            let reason = Some(rejected(&question.text, answer.text.as_deref()));
            return self.halted(&Stop { status: Status::Failed, reason });
        }
        if let Some(id @ Id::Task(task)) = &question.options.drop
            && answer.waive.iter().any(|name| id.is_named(name))
        {
            self.dropped.insert(task.clone(), answer.text.clone());
        }
        let gate = place.gate().filter(|gate| matches!(gate.last(), Some(Segment::Gate(GateKind::Ask, _))));
        self.approvals
            .extend(gate.and_then(|gate| gate.step()).map(|step| (step, (answer.clone(), self.clock))));
        if let Some(words) = answer.text.as_ref().filter(|_| answer.waive.is_empty()) {
            let (question, answer) = (Some(question.text.clone()), Text::value(words));
            self.lanes.entry(place.lane()).or_default().exchanges.push(Exchange {
                question,
                answer,
                by: Source::Person,
            });
        }
    }

    pub(super) fn requested(&mut self, key: &Key, effect: &Effect) {
        // Whatever follows in the place that asked has acted on the answer.
        self.given.retain(|given| {
            given.question.key.place.parent().is_some_and(|asker| !key.place.is_within(&asker))
        });
        let Effect::Call(call) = effect else { return };
        let heard = self.lanes.entry(call.participant.lane()).or_default();
        if call.blindfold.is_none() {
            heard.exchanges.clone_from(&call.answers);
        }
        if call.is_an_authors() {
            heard.feedback.append(&mut heard.waiting);
        }
    }

    pub(super) fn event(&mut self, event: &Event) {
        match event {
            Event::Asked(question) => {
                let place = &question.key.place;
                // A limit holds up the call that would have brought an author its answer.
                let is_undelivered = question.options.limit.is_some() && place.gate().is_none();
                self.given.retain(|given| is_undelivered || given.question.key.place != *place);
                self.questions.push(question.clone());
            }
            Event::Settled { key } => self.questions.retain(|question| question.key != *key),
            Event::Stopped(stop) => self.halt = Some(stop.clone()),
            Event::Proposed(_) => self.unreplied.clear(),
            // Their words are now an open finding, which reaches the author by itself.
            Event::Raised { scope, finding }
                if matches!(finding.source, Source::Person | Source::Ci)
                    && scope.last() == Some(&Job::Feedback.into()) =>
            {
                let lane = scope.lane();
                let is_words =
                    |action: &Action| matches!(action, Action::Answer(answer) if answer.is_words());
                self.given
                    .retain(|given| given.question.key.place.lane() != lane || !is_words(&given.action));
                let heard = self.lanes.entry(lane).or_default();
                for words in std::mem::take(&mut heard.waiting) {
                    heard.exchanges.push(Exchange {
                        question: None,
                        answer: Text::value(&words),
                        by: Source::of_feedback(&words),
                    });
                    heard.feedback.push(words);
                }
            }
            _ => {}
        }
    }
}
