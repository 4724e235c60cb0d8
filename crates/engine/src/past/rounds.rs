//! The rounds that each gate had used, so that a restart gives none back.

use std::collections::{BTreeSet, HashMap, HashSet};

use gatecrew_protocol::{Action, Call, Event, Id, Place, Question, Ruling};

#[derive(Clone, Default)]
pub(crate) struct Rounds {
    /// By lane, and then by gate.
    lanes: HashMap<Place, HashMap<Place, Used>>,
    /// For each lane, the red checks that an author has had a turn on.
    tried: HashMap<Place, BTreeSet<String>>,
    /// The gates that have ever ruled anything but a pass.
    objected: HashSet<Place>,
    spare: u32,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Used {
    rejections: u32,
    /// No author has answered the last rejection, so judging afresh is that round over again.
    pub is_unanswered: bool,
    /// Its own rounds, and those that the person has added.
    pub allowed: u32,
    pub granted: u32,
    /// It had gone to the person.
    pub is_stuck: bool,
}

impl Used {
    pub fn rejections(&self) -> u32 {
        self.rejections - u32::from(self.is_unanswered)
    }
}

impl Rounds {
    pub fn of(&self, gate: &Place) -> Used {
        self.lanes.get(&gate.lane()).and_then(|gates| gates.get(gate)).copied().unwrap_or_default()
    }

    pub fn has_objected(&self, gate: &Place) -> bool {
        self.objected.contains(gate)
    }

    pub fn tried_checks(&self, lane: &Place) -> impl Iterator<Item = &String> {
        self.tried.get(lane).into_iter().flatten()
    }

    /// The rounds that every gate has been given beyond its own.
    pub fn spare(&self) -> u32 {
        self.spare
    }

    pub(super) fn continued(&mut self, action: &Action, questions: &[Question]) {
        match action {
            Action::Resume(resume) => {
                let more = resume.rounds.unwrap_or(0);
                let mut wanting = questions.iter().filter(|question| question.options.rounds).peekable();
                if wanting.peek().is_none() {
                    self.spare = self.spare.saturating_add(more);
                }
                for gate in wanting.filter(|_| more > 0).filter_map(|question| question.key.place.gate()) {
                    let spare = self.spare;
                    let used = self.used(&gate);
                    used.allowed =
                        used.allowed.max(used.rejections.saturating_add(more).saturating_sub(spare));
                    (used.granted, used.is_stuck) = (used.granted.saturating_add(more), false);
                }
            }
            Action::Revise(_) | Action::Address(_) => self.lanes.clear(),
            Action::Update { .. } => drop(self.lanes.remove(&Place::default())),
            Action::Edit(edit) => drop(self.lanes.remove(&edit.author.lane())),
            Action::Answer(_) => {}
        }
    }

    pub(super) fn requested(&mut self, call: &Call, lane: &Place) {
        if call.is_an_authors() {
            self.in_lane(lane).for_each(|used| used.is_stuck = false);
        }
    }

    pub(super) fn author_finished(&mut self, call: &Call, lane: &Place) {
        self.in_lane(lane).for_each(|used| used.is_unanswered = false);
        let checks = call.findings.iter().filter_map(|finding| match &finding.id {
            Id::Check(name) => Some(name.clone()),
            _ => None,
        });
        for lane in [call.participant.lane(), Place::default()] {
            self.tried.entry(lane).or_default().extend(checks.clone());
        }
    }

    pub(super) fn event(&mut self, event: &Event) {
        if let Event::Ruled { gate, ruling, .. } = event {
            self.objected.extend((*ruling != Ruling::Passed).then(|| gate.clone()));
        }
        match event {
            Event::Ruled { gate, ruling: Ruling::Rejected { round, of }, .. } => {
                let allowed = of.saturating_sub(self.spare);
                let used = self.used(gate);
                (used.rejections, used.allowed, used.is_unanswered) = (*round, allowed, *round > 0);
            }
            Event::Ruled { gate, ruling: Ruling::Waived(_), .. } => self.used(gate).is_stuck = true,
            Event::Asked(question) if question.options.rounds => {
                question.key.place.gate().inspect(|gate| self.used(gate).is_stuck = true);
            }
            _ => {}
        }
    }

    fn used(&mut self, gate: &Place) -> &mut Used {
        self.lanes.entry(gate.lane()).or_default().entry(gate.clone()).or_default()
    }

    fn in_lane(&mut self, lane: &Place) -> impl Iterator<Item = &mut Used> {
        self.lanes.get_mut(lane).into_iter().flat_map(HashMap::values_mut)
    }
}
