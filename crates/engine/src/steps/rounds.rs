//! A step's gates with the rounds that they have used. A rejection is counted, and goes to an author, a handler or
//! the person.

use std::collections::{BTreeMap, HashSet};

use gatecrew_plan::{Exhausted, Step};
use gatecrew_protocol::{Event, Finding, GateKind, Options, Ruling, Segment, Text, Tree};
use gatecrew_report::Kind;

use crate::calls::escalation::{Asker, consult};
use crate::gates::gate::Gate;
use crate::gates::judgment::{Case, Judged, Judgment, Objections};
use crate::lane::Lane;
use crate::lane::checking::doubt_red_checks;
use crate::run::ledger::Raised;
use crate::run::questions::{Ask, Reply};
use crate::run::{Flow, Run};
use crate::words::bullets;

#[derive(Default)]
pub(super) struct Gates {
    all: Vec<Counted>,
    /// How many rejections the declared ones may send back between them. Where there are none, it is for the rules.
    fixes: Option<u32>,
    /// With no author, all of them are heard before the run fails.
    hear_all: bool,
}

/// What the step is to do after one gate has judged.
pub(super) enum Next {
    Gate,
    /// Start again from the first gate.
    Again,
    /// The last author's gates should look again first.
    Recheck,
    SendBack,
    Rewind(Vec<Step>),
}

/// Who a rejection can go to.
pub(super) struct Recipient {
    /// The step has an author or a fixer of its own.
    pub is_own: bool,
    /// What the step's first author was asked to do, if one has worked.
    pub assignment: Option<Text>,
}

struct Counted {
    gate: Gate,
    rounds: u32,
    /// The rounds that the person has added, which the step's `fixes` grow by.
    granted: u32,
    /// Everything that it has rejected, and how many more rejections there were before a restart.
    rejected: HashSet<Judged>,
    earlier: u32,
    /// Before a restart it had gone to the person, or the workflow had gone on without it.
    was_stuck: bool,
    /// The work that it had rejected before a restart, if no author has answered that.
    standing: Option<Tree>,
    ruling: Option<(Judged, Ruling)>,
    /// Its last ruling, in this engine or an earlier one, may have been other than a pass.
    has_objected: bool,
}

impl Gates {
    pub fn new(run: &Run, gates: Vec<Gate>) -> Self {
        Self { all: gates.into_iter().map(|gate| Counted::new(run, gate)).collect(), ..Self::default() }
    }

    pub fn of_step(run: &Run, gates: Vec<Gate>, step: &Step) -> Self {
        Self { fixes: step.fixes, hear_all: step.hears_all, ..Self::new(run, gates) }
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Gate> {
        self.all.iter().map(|counted| &counted.gate)
    }

    /// The rounds that the step gives its checks.
    pub fn check_rounds(&self) -> u32 {
        self.iter()
            .find(|gate| gate.is_check())
            .map_or(gatecrew_plan::Gate::DEFAULT_ROUNDS, |gate| gate.rounds)
    }

    /// An author has answered whatever was rejected before a restart.
    pub fn note_turn(&mut self) {
        for counted in self.all.iter_mut().filter(|counted| counted.standing.is_some()) {
            (counted.standing, counted.earlier) = (None, counted.earlier + 1);
        }
    }

    pub fn refill(&mut self) {
        self.all.iter_mut().for_each(Counted::refill);
    }

    pub async fn pass(
        &mut self,
        index: usize,
        lane: &mut Lane,
        case: &Case<'_>,
        to: Recipient,
    ) -> Flow<Next> {
        let counted = &mut self.all[index];
        if counted.is_spent(&lane.run) {
            return Ok(Next::Gate);
        }
        let judgment = match counted.standing_rejection(lane) {
            Some(objections) => Judgment::Rejected(objections),
            None => counted.gate.judge(lane, case).await?,
        };
        let judged = Judged::of(lane, case.step, case.document.as_ref());
        let ruling = match judgment {
            Judgment::Passed => Ruling::Passed,
            Judgment::Excused(ids) => Ruling::Excused(ids),
            Judgment::Advised => Ruling::Advised,
            Judgment::Waived(why) => Ruling::Waived(why),
            Judgment::Deferred => return Ok(Next::Gate),
            Judgment::Again => return Ok(Next::Again),
            Judgment::Recheck => return Ok(Next::Recheck),
            Judgment::Commented => {
                self.all.iter_mut().filter(|counted| counted.is_spent(&lane.run)).for_each(Counted::refill);
                return Ok(Next::SendBack);
            }
            Judgment::Rejected(objections) => return self.reject(index, lane, judged, objections, to).await,
        };
        (counted.was_stuck, counted.standing) = (false, None);
        counted.rule(&lane.run, judged, ruling);
        Ok(Next::Gate)
    }

    /// The fixes that the step has had, if this rejection would be one more than it allows.
    fn spent_fixes(&self, index: usize, judged: &Judged, spare_rounds: u32) -> Option<u32> {
        let has_own = self.iter().any(Gate::is_declared);
        let counts = |counted: &&Counted| counted.gate.is_declared() || !has_own;
        let declared = || self.all.iter().filter(counts);
        let added = declared().map(|counted| counted.granted).fold(spare_rounds, u32::saturating_add);
        let own = Some(&self.all[index]).filter(counts)?;
        let had = declared().map(Counted::rejections).sum::<u32>() - u32::from(own.rejected.contains(judged));
        (had >= self.fixes?.saturating_add(added)).then_some(had)
    }

    async fn reject(
        &mut self,
        index: usize,
        lane: &mut Lane,
        judged: Judged,
        objections: Objections,
        to: Recipient,
    ) -> Flow<Next> {
        let run = lane.run.clone();
        let spent = self.spent_fixes(index, &judged, run.course().spare_rounds());
        let counted = &mut self.all[index];
        let (name, exhausted, blockers) = (counted.gate.name(), counted.gate.exhausted, &objections.blockers);
        let list =
            bullets(blockers.iter().map(|finding| format!("{}: {}", finding.id, finding.remark.title)));
        let is_repeated = !counted.rejected.insert(judged.clone()) | std::mem::take(&mut counted.was_stuck);
        let (round, of) = (counted.rejections(), counted.allowed(&run));
        let stuck = if round >= of {
            Some(format!("{name} has rejected the work in {round} of {of} rounds"))
        } else if let Some(fixes) = spent {
            Some(format!(
                "{name} has rejected the work after {fixes} fixes, which is all that the step allows"
            ))
        } else {
            is_repeated.then(|| format!("{name} had already rejected the work, and it came back the same"))
        };
        if let Some(why) = stuck.as_ref().filter(|_| exhausted == Exhausted::Continue) {
            objections.scopes.iter().for_each(|scope| lane.demands.withdraw(scope));
            lane.evidence.go_on_unpassed();
            counted.rule(&run, judged, Ruling::Waived(format!("{why}, and the workflow goes on.")));
            return Ok(Next::Gate);
        }
        counted.rule(&run, judged.clone(), Ruling::Rejected { round, of });
        objections.scopes.iter().for_each(|scope| lane.demands.add(scope));
        if !(to.is_own || counted.gate.returns) || (stuck.is_some() && exhausted == Exhausted::Fail) {
            run.on_course()?;
            let refusal = format!("{name} said no:\n{list}");
            if !self.hear_all || lane.task().is_some() {
                return Err(run.fail(refusal).await);
            }
            run.course().refuse(refusal);
            return Ok(Next::Gate);
        }
        let ask_at = counted.gate.review().and_then(|review| review.ask_at);
        let grave = ask_at.filter(|least| blockers.iter().any(|finding| finding.remark.severity >= *least));
        let is_due = match (stuck, grave) {
            (Some(why), _) => {
                let said =
                    lane.authors.explanation().filter(|said| is_repeated && round < of && !said.is_empty());
                let said = said.map(|said| format!("\nThe author said: {said}")).unwrap_or_default();
                counted.ask(lane, format!("{why}. Open:\n{list}{said}"), blockers).await?
            }
            (None, Some(least)) => {
                let text = format!("{name} found something of {least} or worse. Open:\n{list}");
                let is_due = counted.ask(lane, text, blockers).await;
                // What a waiver leaves open has yet to reach the author, so the work has not come back.
                if !matches!(is_due, Ok(true)) {
                    counted.rejected.remove(&judged);
                }
                is_due?
            }
            (None, None) => counted.consult(lane, blockers, to.assignment.as_ref()).await?,
        };
        Ok(match counted.gate.rewind.clone() {
            _ if !is_due => Next::Again,
            Some(steps) if !objections.can_be_patched && to.assignment.is_some() => Next::Rewind(steps),
            _ => Next::SendBack,
        })
    }
}

impl Counted {
    fn new(run: &Run, gate: Gate) -> Self {
        let used = run.past().rounds.of(&gate.place);
        Self {
            rounds: gate.rounds.max(used.allowed),
            granted: used.granted,
            rejected: HashSet::new(),
            earlier: used.rejections(),
            was_stuck: used.is_stuck && still_objects(run, &gate),
            standing: run
                .past()
                .work
                .lane(&gate.place.lane())
                .filter(|_| used.is_unanswered)
                .map(|it| it.tree.clone()),
            ruling: None,
            has_objected: run.past().rounds.has_objected(&gate.place),
            gate,
        }
    }

    fn refill(&mut self) {
        (self.rounds, self.granted, self.earlier, self.was_stuck) = (self.gate.rounds, 0, 0, false);
        self.rejected.clear();
        self.standing = None;
    }

    /// A restart doubts a review's yes, and not its no: the same work isn't put to it a second time.
    fn standing_rejection(&mut self, lane: &Lane) -> Option<Objections> {
        self.standing.take().filter(|tree| *tree == lane.head().tree && self.gate.review().is_some())?;
        let (mut objections, ledger) = (Objections::default(), lane.run.ledger());
        for (reviewer, _) in lane.run.past().calls.within(&self.gate.place) {
            let mut open = ledger.open(reviewer).to_vec();
            let blocks = |finding: &Finding| finding.remark.severity.blocks();
            if open.iter().any(blocks) {
                open.retain(blocks);
                objections.add(reviewer, Raised { open, waived: Vec::new() });
            }
        }
        Some(objections).filter(|objections| !objections.blockers.is_empty())
    }

    fn rejections(&self) -> u32 {
        self.earlier.saturating_add(u32::try_from(self.rejected.len()).unwrap_or(u32::MAX))
    }

    fn allowed(&self, run: &Run) -> u32 {
        self.rounds.saturating_add(run.course().spare_rounds())
    }

    /// A review that the workflow went on without has no round left for later versions.
    fn is_spent(&self, run: &Run) -> bool {
        self.gate.review().is_some()
            && self.gate.exhausted == Exhausted::Continue
            && self.rejections() >= self.allowed(run)
            && matches!(self.ruling, Some((_, Ruling::Waived(_))))
    }

    fn rule(&mut self, run: &Run, judged: Judged, ruling: Ruling) {
        let objects = ruling != Ruling::Passed;
        // The engine's own gates are worth a line only once they have had something to say.
        let is_worth_a_line =
            std::mem::replace(&mut self.has_objected, objects) || objects || self.gate.is_declared();
        let ruled = (judged, ruling.clone());
        if self.ruling.replace(ruled.clone()) != Some(ruled) && is_worth_a_line {
            run.emit(Event::Ruled { gate: self.gate.place.clone(), name: self.gate.name(), ruling });
        }
    }

    /// Asks the person about a gate that can't go on by itself. True if the author is to have another turn.
    async fn ask(&mut self, lane: &mut Lane, text: String, blockers: &[Finding]) -> Flow<bool> {
        let options = Options { text: true, rounds: true, retry: self.gate.is_check(), ..Options::default() };
        let waivable = blockers.iter().filter(|_| self.gate.is_waivable());
        let ask =
            Ask::new(text, options).waiving(waivable.map(|it| (it.id.clone(), it.remark.title.clone())));
        let more = match lane.ask(&self.gate.place, ask).await? {
            Reply::Resumed { rounds: Some(more), hint } => {
                hint.into_iter().for_each(|words| lane.comment(None, words));
                more
            }
            Reply::Words(words) => {
                lane.comment(None, words);
                1
            }
            Reply::Resumed { rounds: None, .. } => {
                doubt_red_checks(lane);
                return Ok(false);
            }
            Reply::Waived(ids) => {
                self.gate.waive(lane, &ids);
                return Ok(false);
            }
            Reply::Approved { .. } => return Ok(false),
        };
        let own = self.rejections().saturating_add(more).saturating_sub(lane.run.course().spare_rounds());
        (self.rounds, self.granted) = (self.rounds.max(own), self.granted.saturating_add(more));
        Ok(true)
    }

    /// Takes findings of the kinds that the gate routes to their handlers. True if the author has work left.
    async fn consult(&self, lane: &mut Lane, blockers: &[Finding], assignment: Option<&Text>) -> Flow<bool> {
        let Some(review) = self.gate.review() else { return Ok(true) };
        let mut kinds: BTreeMap<Option<Kind>, Vec<&Finding>> = BTreeMap::new();
        for finding in blockers {
            let routed = finding.remark.kind.filter(|kind| review.route.contains_key(kind));
            kinds.entry(routed).or_default().push(finding);
        }
        let assignment = &assignment.cloned().unwrap_or_else(Text::task);
        for (kind, findings) in kinds.iter().filter_map(|(kind, findings)| Some(((*kind)?, findings))) {
            let role = &findings[0].source.to_string();
            let question =
                format!("{role} found ({kind}):\n{}", bullets(findings.iter().map(ToString::to_string)));
            consult(
                lane,
                Asker { place: &self.gate.place, role, assignment },
                &review.route[&kind],
                question,
            )
            .await?;
        }
        // Once it is clear what was meant, the same work may turn out to be right.
        Ok(kinds.keys().any(|kind| *kind != Some(Kind::Unclear)))
    }
}

/// Whether a gate had anything left against the work. A review or a mutation gate can fall short of a pass without.
fn still_objects(run: &Run, gate: &Gate) -> bool {
    let minor_counts = gate.review().is_some_and(|review| !review.minor_passes);
    let counts = |finding: &Finding| minor_counts || finding.remark.severity.blocks();
    !matches!(gate.place.last(), Some(Segment::Gate(GateKind::Review | GateKind::Mutate, _)))
        || run.ledger().open_within(&gate.place).iter().any(counts)
}
