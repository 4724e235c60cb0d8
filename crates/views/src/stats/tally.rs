//! One run's share of the figures.

use std::collections::{HashMap, HashSet};

use gatecrew_journal::{CallRecord, Content, Row, Summary};
use gatecrew_protocol::{Checked, Effect, Ending, Entry, Event, Input, Key, Outcome, Place, Ruling};
use gatecrew_report::Verdict;

use super::verdicts::Verdicts;
use super::{RoleStats, Totals};

#[derive(Default)]
pub(super) struct Tally {
    verdicts: Verdicts,
    /// For each call that is a review, its gate.
    reviews: HashMap<Key, Place>,
    gates: HashMap<Place, Gate>,
    /// Each check that ran on the work: its name, whether it passed, and its time in milliseconds.
    checks: Vec<(String, bool, u64)>,
    red_on_base: HashSet<String>,
}

#[derive(Default)]
struct Gate {
    name: String,
    rejections: usize,
    /// The round of its latest ruling, if that was a rejection.
    round: Option<u32>,
    waived: bool,
}

impl Tally {
    pub fn take(&mut self, summary: &Summary, row: &Row) {
        let Content::Entry(entry) = &row.content else { return };
        match entry {
            Entry::Requested { key, effect: Effect::Call(call) } if call.subject.is_some() => {
                self.reviews.insert(key.clone(), call.participant.gate().unwrap_or_default());
            }
            Entry::Requested { key, effect: Effect::Call(call) } => self.verdicts.requested(key, call),
            Entry::Input(Input::Finished { key, outcome: Outcome::Called(called) }) => {
                self.verdicts.finished(key, matches!(called.ending, Ending::Reported { .. }));
            }
            Entry::Input(Input::Finished { key, outcome: Outcome::Checked(checked) }) => {
                let Checked::Ran(results) = &**checked else { return };
                for result in results {
                    if !key.place.is_on_base() {
                        self.checks.push((result.name.clone(), result.passed, result.millis));
                    } else if !result.passed {
                        self.red_on_base.insert(result.name.clone());
                    }
                }
            }
            Entry::Event(Event::Ruled { gate, name, ruling }) => {
                self.ruled(gate, &crate::words::gate(gate, name), ruling)
            }
            Entry::Event(Event::StepBegan { step }) => self.verdicts.began(summary, step),
            Entry::Event(Event::StepEnded { step }) => self.verdicts.ended(step),
            _ => {}
        }
    }

    fn ruled(&mut self, place: &Place, name: &str, ruling: &Ruling) {
        let (gate, task) = (self.gates.entry(place.clone()).or_default(), place.task_id());
        // A command is named by its path, which would make a gate of its own for every task.
        gate.name = task.map_or(name.to_owned(), |_| name.replace(&format!("{}/", place.lane()), ""));
        gate.waived = matches!(ruling, Ruling::Waived(_) | Ruling::Excused(_));
        let round = if let Ruling::Rejected { round, .. } = ruling { Some(*round) } else { None };
        // A rejection is told again when the person allows more rounds.
        let rejects = round.is_some() && round != gate.round;
        gate.rejections += usize::from(rejects);
        gate.round = round;
        if !gate.waived && *ruling != Ruling::Advised {
            self.verdicts.ruled(&place.parent().unwrap_or_default(), task, rejects);
        }
    }

    pub fn enter(self, summary: &Summary, totals: &mut Totals) {
        for call in &summary.calls {
            let (Some(called), Some(ended)) = (&call.called, call.ended_at) else { continue };
            let (role, gate) = (totals.role(call), self.reviews.get(&call.key));
            role.spent.add(called, ended - call.started_at);
            match &called.ending {
                Ending::Failed(_) => role.failed_calls += 1,
                Ending::Reported { report, .. } if gate.is_some() => {
                    let blocks = report.findings.iter().any(|remark| remark.severity.blocks());
                    role.reviews += 1;
                    role.objections += usize::from(blocks || report.verdict == Some(Verdict::Revise));
                }
                _ => {}
            }
            if let Some(gate) = gate.and_then(|path| self.gates.get(path)) {
                totals.gates.entry(gate.name.clone()).or_default().spent.add(called, ended - call.started_at);
            }
        }
        for (key, rejections, accepted) in self.verdicts.judged() {
            let Some(call) = summary.call(key) else { continue };
            let role = totals.role(call);
            role.judged += 1;
            role.first_pass += usize::from(rejections == 0);
            role.rounds += rejections + usize::from(accepted);
        }
        for gate in self.gates.into_values() {
            let total = totals.gates.entry(gate.name).or_default();
            total.judged += 1;
            total.caught += usize::from(gate.rejections > 0);
            total.rejections += gate.rejections;
            total.waived += usize::from(gate.waived);
        }
        for (name, passed, millis) in self.checks {
            let caught = !passed && !self.red_on_base.contains(&name);
            let total = totals.checks.entry(name).or_default();
            total.ran += 1;
            total.caught += usize::from(caught);
            total.seconds += millis as f64 / 1000.0;
        }
    }
}

impl Totals {
    fn role(&mut self, call: &CallRecord) -> &mut RoleStats {
        let model = call.called.as_ref().and_then(|called| called.model.clone());
        self.roles.entry((call.role.clone(), call.backend.clone(), model)).or_default()
    }
}
