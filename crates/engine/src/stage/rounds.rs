//! What follows a rejection: it is counted, and goes to an author, a handler or the person.

use std::collections::{BTreeMap, HashSet};

use gatecrew_plan::Exhausted;
use gatecrew_report::Kind;

use super::Stage;
use crate::escalation::Asker;
use crate::gate::{Gate, Judged, Rejection};
use crate::lane::{Lane, bullets};
use crate::protocol::{Event, Finding, Options, Part, Ruling, Text};
use crate::run::{Flow, Redirected, Reply};

/// A gate, and the rounds that it has used.
pub(super) struct Counted {
    pub gate: Gate,
    rounds: u32,
    /// The rounds that the person has added, which the step's `fixes` grow by.
    granted: u32,
    /// Everything that it has rejected.
    rejected: HashSet<Judged>,
    ruling: Option<(Judged, Ruling)>,
}

impl Counted {
    pub fn new(gate: Gate) -> Self {
        Self { rounds: gate.rounds, granted: 0, gate, rejected: HashSet::new(), ruling: None }
    }

    pub fn refill(&mut self) {
        (self.rounds, self.granted) = (self.gate.rounds, 0);
        self.rejected.clear();
    }

    /// A review that the workflow went on without has no round left for later versions.
    pub fn is_spent(&self, lane: &Lane) -> bool {
        let of = self.rounds.saturating_add(lane.run.state().spare_rounds);
        self.gate.review().is_some()
            && self.gate.exhausted == Exhausted::Continue
            && self.rejected.len() >= of as usize
            && matches!(self.ruling, Some((_, Ruling::Waived(_))))
    }

    pub fn rule(&mut self, lane: &Lane, judged: Judged, ruling: Ruling) {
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

    /// Asks the person about a gate that can't go on by itself. True if the author is to have another turn.
    async fn ask(&mut self, lane: &mut Lane, text: String, blockers: &[Finding], round: u32) -> Flow<bool> {
        let waive =
            blockers.iter().filter(|_| self.gate.is_waivable()).map(|finding| finding.id.clone()).collect();
        let options =
            Options { text: true, rounds: true, retry: self.gate.is_check(), waive, ..Options::default() };
        let more = match lane.run.ask(&self.gate.path, text, options).await? {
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
        self.rounds = self.rounds.max(own);
        self.granted = self.granted.saturating_add(more);
        Ok(true)
    }

    /// Takes findings of the kinds that the gate routes to their handlers. True if the author has work left.
    async fn consult(&self, lane: &mut Lane, blockers: &[Finding], assignment: &Text) -> Flow<bool> {
        let Some(review) = self.gate.review() else { return Ok(true) };
        let mut kinds: BTreeMap<Option<Kind>, Vec<&Finding>> = BTreeMap::new();
        for finding in blockers {
            kinds
                .entry(finding.remark.kind.filter(|kind| review.route.contains_key(kind)))
                .or_default()
                .push(finding);
        }
        for (kind, findings) in kinds.iter().filter_map(|(kind, findings)| Some(((*kind)?, findings))) {
            let asker =
                Asker { seat: &self.gate.path, role: &findings[0].source, assignment, blocked: false };
            let question = format!(
                "{} found ({kind}):\n{}",
                asker.role,
                bullets(findings.iter().map(ToString::to_string))
            );
            lane.consult(asker, &review.route[&kind], question).await?;
        }
        // Once it is clear what was meant, the same work may turn out to be right.
        Ok(kinds.keys().any(|kind| *kind != Some(Kind::Unclear)))
    }
}

impl Stage {
    /// The fixes that the step has had, if this rejection would be one more than it allows.
    fn spent_fixes(&self, index: usize, judged: &Judged, spare_rounds: u32) -> Option<usize> {
        let declared = || self.gates.iter().filter(|counted| counted.gate.is_declared());
        let added = declared().map(|counted| counted.granted).fold(spare_rounds, u32::saturating_add);
        let own = &self.gates[index];
        let had = declared().map(|counted| counted.rejected.len()).sum::<usize>()
            - usize::from(own.gate.is_declared() && own.rejected.contains(judged));
        (own.gate.is_declared() && had >= self.fixes?.saturating_add(added) as usize).then_some(had)
    }

    /// Whether the work may go on to the next gate all the same.
    pub(super) async fn reject(
        &mut self,
        index: usize,
        lane: &mut Lane,
        judged: Judged,
        rejection: Rejection,
    ) -> Flow<bool> {
        let returns = self.has_author() || self.gates[index].gate.returns;
        let assignment =
            self.authors.first().map_or(Text(vec![Part::Task]), |id| lane.authors[*id].prompt.clone());
        let spent = self.spent_fixes(index, &judged, lane.run.state().spare_rounds);
        let counted = &mut self.gates[index];
        let (name, exhausted, blockers) = (counted.gate.name(), counted.gate.exhausted, &rejection.blockers);
        let list =
            bullets(blockers.iter().map(|finding| format!("{}: {}", finding.id, finding.remark.title)));
        let repeated = !counted.rejected.insert(judged.clone());
        let round = u32::try_from(counted.rejected.len()).unwrap_or(u32::MAX);
        let of = counted.rounds.saturating_add(lane.run.state().spare_rounds);
        let stuck = if round >= of {
            Some(format!("{name} has rejected the work in {round} of {of} rounds"))
        } else if let Some(fixes) = spent {
            Some(format!(
                "{name} has rejected the work after {fixes} fixes, which is all that the step allows"
            ))
        } else {
            repeated.then(|| format!("The work came back the same as what {name} had already rejected"))
        };
        if let Some(why) = stuck.as_ref().filter(|_| exhausted == Exhausted::Continue) {
            lane.demands.retain(|scope| !rejection.scopes.contains(scope));
            lane.went_on_unpassed = true;
            counted.rule(lane, judged, Ruling::Waived(format!("{why}, and the workflow goes on.")));
            return Ok(true);
        }
        counted.rule(lane, judged.clone(), Ruling::Rejected { round, of });
        rejection.scopes.iter().for_each(|scope| lane.demand(scope));
        if !returns || (stuck.is_some() && exhausted == Exhausted::Fail) {
            lane.run.on_course()?;
            let refusal = format!("{name} said no:\n{list}");
            if !self.hears_all || lane.task.is_some() {
                return Err(lane.run.fail(refusal).await);
            }
            let refusals = &mut lane.run.state().refusals;
            refusals.retain(|earlier| *earlier != refusal);
            refusals.push(refusal);
            return Ok(true);
        }
        let ask_at = counted.gate.review().and_then(|review| review.ask_at);
        let grave = ask_at.filter(|least| blockers.iter().any(|finding| finding.remark.severity >= *least));
        let due = match (stuck, grave) {
            (Some(why), _) => {
                let said =
                    lane.explanation.as_deref().filter(|said| repeated && round < of && !said.is_empty());
                let said = said.map(|said| format!("\nThe author said: {said}")).unwrap_or_default();
                counted.ask(lane, format!("{why}. Open:\n{list}{said}"), blockers, round).await?
            }
            (None, Some(least)) => {
                let text = format!("{name} found something of {least} or worse. Open:\n{list}");
                let due = counted.ask(lane, text, blockers, round).await;
                // What a waiver leaves open has yet to reach the author, so the work has not come back.
                if !matches!(due, Ok(true)) {
                    counted.rejected.remove(&judged);
                }
                due?
            }
            (None, None) => counted.consult(lane, blockers, &assignment).await?,
        };
        let rewind = counted.gate.rewind.clone().filter(|_| !rejection.patch);
        match rewind.filter(|_| due && !self.authors.is_empty()) {
            Some(steps) => self.rewind(lane, &steps).await,
            None if due => self.send_back(lane).await,
            None => {}
        }
        Ok(false)
    }
}
