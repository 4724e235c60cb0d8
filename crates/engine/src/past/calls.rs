//! What each author and reviewer had said, and what the calls have cost.

use std::collections::BTreeMap;

use gatecrew_plan::Access;
use gatecrew_protocol::{
    Action, Blob, Call, Called, Candidate, Conversation, Ending, Event, Id, Place, Snapshot, Standing,
};
use gatecrew_report::{Report, Status};

use crate::owed::missing;

#[derive(Clone, Default)]
pub(crate) struct Calls {
    participants: BTreeMap<Place, Participant>,
    count: u32,
    usd: f64,
}

#[derive(Clone, Default)]
pub(crate) struct Participant {
    pub role: String,
    pub writes: bool,
    /// The last report with which it finished a turn, and its document.
    pub done: Option<(Report, Blob)>,
    /// The first such report that told of a failure.
    pub failure: Option<(Report, Blob)>,
    /// Orders that report among the person's answers.
    pub done_at: usize,
    /// Its last call raised this, and no call has followed.
    pub raised: Option<(Report, Blob)>,
    /// It has begun a turn on these findings, and not finished it.
    pub unfinished: Option<Vec<Id>>,
    /// Its last call was cut short.
    pub was_interrupted: bool,
    /// The round of its next call.
    pub round: u32,
    /// The round of its last call.
    pub called_in: u32,
    pub rung: u32,
    pub candidate: Option<u32>,
    /// For a candidate's author, how that last stood.
    pub standing: Option<Candidate>,
    pub rewinds: u32,
    pub conversation: Option<Conversation>,
    /// The files before and after each call that changed any.
    pub changes: Vec<(Snapshot, Snapshot)>,
    /// How many of those came before its step ended, and so have been held to its scope.
    pub checked_changes: usize,
    pub discarded: Vec<String>,
}

impl Calls {
    pub fn of(&self, participant: &Place) -> Option<&Participant> {
        self.participants.get(participant)
    }

    pub fn within<'a>(&'a self, place: &'a Place) -> impl Iterator<Item = (&'a Place, &'a Participant)> {
        self.participants.range(place..).take_while(|(participant, _)| participant.is_within(place))
    }

    /// The findings of the turns that a lane's authors had begun and not finished. `None` if there is no such turn.
    /// The writers of a task that has merged work for the run's own lane.
    pub fn unfinished<'a>(
        &'a self,
        lane: &'a Place,
        has_merged: impl Fn(&Place) -> bool,
    ) -> Option<Vec<&'a Id>> {
        let own = self
            .within(lane)
            .filter(|(place, it)| place.lane() == *lane || (it.writes && has_merged(&place.lane())));
        let turns: Vec<&Vec<Id>> = own.filter_map(|(_, author)| author.unfinished.as_ref()).collect();
        (!turns.is_empty()).then(|| turns.into_iter().flatten().collect())
    }

    /// Whether this author had begun a turn on a finding, and not finished it.
    pub fn was_fixing(&self, author: &Place, finding: &Id) -> bool {
        self.of(author).and_then(|it| it.unfinished.as_ref()).is_some_and(|ids| ids.contains(finding))
    }

    /// Whether this author had begun a turn and not finished it, and no other in its lane had.
    pub fn alone_is_unfinished(&self, author: &Place) -> bool {
        let lane = author.lane();
        self.within(&lane).filter(|(_, it)| it.unfinished.is_some()).map(|(place, _)| place).eq([author])
    }

    /// How many calls there have been, and their cost.
    pub fn spent(&self) -> (u32, f64) {
        (self.count, self.usd)
    }

    /// Feedback takes the place of an answer to whatever the authors had raised.
    pub(super) fn continued(&mut self, action: &Action) {
        if matches!(action, Action::Revise(_) | Action::Address(_)) {
            self.participants
                .values_mut()
                .filter(|it| it.unfinished.is_some())
                .for_each(|it| it.raised = None);
        }
    }

    pub(super) fn requested(&mut self, call: &Call) {
        self.count += 1;
        // It has heard what the roles that it consulted had to say.
        let consulted = self.participants.range_mut(&call.participant..).skip(1);
        let consulted = consulted.take_while(|(place, _)| place.is_within(&call.participant));
        consulted
            .filter(|(place, _)| place.gate() == call.participant.gate())
            .for_each(|(_, role)| role.done = None);
        let participant = self.participants.entry(call.participant.clone()).or_default();
        if call.rewinds > participant.rewinds {
            (participant.done, participant.failure) = (None, None);
        }
        let findings = call.findings.iter().map(|finding| finding.id.clone());
        participant.unfinished = call.is_an_authors().then(|| findings.collect());
        participant.role.clone_from(&call.role);
        participant.writes = call.access == Access::Write;
        participant.conversation.clone_from(&call.conversation);
        (participant.round, participant.rewinds, participant.raised) = (call.round, call.rewinds, None);
        (participant.called_in, participant.rung, participant.candidate) =
            (call.round, call.rung, call.candidate);
    }

    /// True if the call finished a turn.
    pub(super) fn finished(&mut self, call: &Call, called: &Called, at: usize) -> bool {
        self.usd += called.usage.cost_usd.unwrap_or_default();
        let participant = self.participants.entry(call.participant.clone()).or_default();
        participant.conversation = called.conversation.clone().or(participant.conversation.take());
        participant.was_interrupted = matches!(called.ending, Ending::Interrupted | Ending::OverBudget);
        participant.discarded.clone_from(&called.discarded);
        let work = called.work.iter().filter(|work| work.snapshot.tree != call.start.tree);
        participant.changes.extend(work.map(|work| (call.start.clone(), work.snapshot.clone())));
        let Ending::Reported { report, document } = &called.ending else { return false };
        let said = Some(((**report).clone(), document.clone()));
        if report.status != Status::Done {
            participant.raised = said;
        } else if missing(call, report).is_none() {
            participant.failure = participant.failure.take().or(said.clone().filter(|_| report.has_failed));
            (participant.done, participant.done_at, participant.round) = (said, at, call.round + 1);
            participant.unfinished = None;
            return true;
        }
        false
    }

    pub(super) fn event(&mut self, event: &Event) {
        if let Event::Candidate(candidate) = event {
            let author = self.participants.entry(candidate.place.clone()).or_default();
            author.standing = Some(Candidate::clone(candidate));
            if let (Standing::Chosen { .. }, Some(step)) = (&candidate.standing, candidate.place.parent()) {
                let lead = author.clone();
                self.participants.insert(step, lead);
            }
        }
        if let Event::StepEnded { step } = event {
            let inside = self.participants.range_mut(step..).take_while(|(place, _)| place.is_within(step));
            for (_, participant) in inside {
                (participant.checked_changes, participant.unfinished) = (participant.changes.len(), None);
            }
        }
    }
}
