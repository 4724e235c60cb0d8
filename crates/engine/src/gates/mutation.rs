//! The mutation gate. It blocks only when a test executes broken code and none fails.

use std::collections::{HashMap, HashSet};

use gatecrew_plan::Check;
use gatecrew_plan::{Access, Mutation};
use gatecrew_protocol::{
    Call, Event, Fate, Finding, Id, Job, Mutant, Mutate, Mutated, Place, Reach, Segment, Shard, Source, Text,
};
use gatecrew_report::{Kind, Report, ReportedFinding, Severity, Status, headline};

use crate::calls::attempts::Attempts;
use crate::calls::request;
use crate::gates::detection::detect_checks;
use crate::gates::judgment::{Judgment, Objections};
use crate::lane::Lane;
use crate::run::Flow;
use crate::run::inspections::Change;
use crate::run::ledger::Ledger;
use crate::words::bullets;

/// The most survivors that an author or a judge is shown at once, and the most advice.
const SHOWN: usize = 20;

pub(super) struct Mutations {
    mutation: Mutation,
    trials: HashMap<Change, Trial>,
    announced: Option<Mutated>,
    calls: u32,
}

#[derive(Clone)]
struct Trial {
    mutated: Mutated,
    /// The judge has been asked to propose breaks.
    proposed: bool,
    /// The ids of the survivors that the judge has seen.
    heard: HashSet<Id>,
}

impl Mutations {
    pub fn new(mutation: &Mutation) -> Self {
        Self { mutation: mutation.clone(), trials: HashMap::new(), announced: None, calls: 0 }
    }

    pub async fn judge(&mut self, lane: &mut Lane, place: &Place) -> Flow<Judgment> {
        detect_checks(lane).await?;
        let trees = (lane.base().tree.clone(), lane.head().tree.clone());
        let mut trial = match self.trials.remove(&trees) {
            Some(trial) => trial,
            None => {
                let mutated = lane.run.perform_on_course(place, self.request(lane)).await?;
                Trial { mutated, proposed: false, heard: HashSet::new() }
            }
        };
        let consulted = self.consult(lane, place, &mut trial).await;
        let mutated = trial.mutated.clone();
        self.trials.insert(trees, trial);
        consulted?;

        if self.announced.as_ref() != Some(&mutated) {
            lane.run.emit(Event::Mutated { gate: place.clone(), mutated: mutated.clone() });
        }
        let mut ledger = lane.run.ledger();
        let [survivors, _] = [(Fate::Survived, place.clone()), (Fate::Uncovered, place.join(Job::Advice))]
            .map(|(fate, scope)| {
                let all =
                    findings(&mut ledger, place, &mutated, fate).into_iter().map(|(_, finding)| finding);
                let (waived, open): (Vec<_>, Vec<_>) = all.partition(|finding| ledger.is_waived(&finding.id));
                ledger.raise(&scope, open.into_iter().take(SHOWN).chain(waived).collect())
            });
        let otherwise = shortfall(&mutated).map_or(Judgment::Passed, Judgment::Waived);
        self.announced = Some(mutated);
        Ok(match otherwise {
            _ if !self.mutation.is_advisory() => Objections::of(place, survivors).or(otherwise),
            Judgment::Passed if !survivors.open.is_empty() => Judgment::Advised,
            otherwise => otherwise,
        })
    }

    fn request(&self, lane: &Lane) -> Mutate {
        let mut checks = lane.run.checks().all();
        checks.retain(|check| !lane.red.waived().any_of(&check.name));
        // Each would add its time to that of every surviving mutant.
        let is_firm = |check: &Check| !lane.run.plan().detection.is_tentative(&check.name);
        if checks.iter().any(|check| is_firm(check) && check.runs_tests()) {
            checks.retain(is_firm);
        }
        let reach = match self.mutation.paths.as_slice() {
            [] => Reach::ChangedSince(lane.base().commit.clone()),
            paths => Reach::Paths(paths.to_vec()),
        };
        let (setup, budget) = (lane.run.checks().setup(), lane.run.plan().settings.limits.mutation);
        Mutate { at: lane.head().clone(), reach, setup, checks, budget, proposed: None, shard: Shard::WHOLE }
    }

    /// Has the judge, if there is one, propose breaks and then look at the survivors.
    async fn consult(&mut self, lane: &Lane, place: &Place, trial: &mut Trial) -> Flow<()> {
        let Some(role) = self.mutation.judge.clone().filter(|_| trial.mutated.skipped.is_none()) else {
            return Ok(());
        };
        let call = Call {
            access: Access::Read,
            ..request::call(lane, &place.join(Segment::Role(role.clone())), &role)
        };
        if !trial.proposed && !trial.mutated.unmutated.is_empty() {
            let prompt = self.proposal(lane, &trial.mutated.unmutated);
            let breaks = self.ask(lane, call.clone(), prompt).await?.breaks;
            if !breaks.is_empty() {
                let request = Mutate { proposed: Some(breaks), ..self.request(lane) };
                trial.mutated.join(lane.run.perform(&place.join(Job::Proposed), request).await);
            }
            trial.proposed = true;
        }
        loop {
            let mut open = findings(&mut lane.run.ledger(), place, &trial.mutated, Fate::Survived);
            open.retain(|(_, finding)| !lane.run.ledger().is_waived(&finding.id));
            let standing = open.len();
            open.retain(|(_, finding)| !trial.heard.contains(&finding.id));
            // One survivor that the judge has let stand settles a gate.
            if open.is_empty() || (open.len() < standing && !self.mutation.is_advisory()) {
                return Ok(());
            }
            open.truncate(SHOWN);
            let dismissable = open.iter().map(|(_, finding)| finding.clone()).collect();
            let prompt = "The project's tests execute each of the mutants below, and none fails. Decide which of \
                          them, if any, are equivalent to the original.";
            let report = self.ask(lane, Call { dismissable, ..call.clone() }, prompt.into()).await?;
            for (index, finding) in open {
                let mut reasons = report.dismissed.iter().filter(|(id, _)| finding.id.is_named(id));
                if let Some((_, reason)) = reasons.find(|(_, reason)| !reason.trim().is_empty()) {
                    let mutant = &mut trial.mutated.mutants[index];
                    (mutant.outcome, mutant.reason) = (Fate::Equivalent, Some(reason.clone()));
                }
                trial.heard.insert(finding.id);
            }
        }
    }

    /// A judge that fails, or doesn't finish, has proposed and cleared nothing.
    async fn ask(&mut self, lane: &Lane, call: Call, prompt: String) -> Flow<Report> {
        self.calls += 1;
        let call = Call { round: self.calls, prompt: Text::value(prompt), ..call };
        let report = Attempts::new(call, true).report(&lane.run).await?.map(|reported| reported.report);
        Ok(report.filter(|report| report.status == Status::Done).unwrap_or_default())
    }

    fn proposal(&self, lane: &Lane, files: &[String]) -> String {
        let lines = match self.mutation.is_advisory() {
            true => String::new(),
            false => format!(" Keep to the lines that `git diff {}` shows as added.", lane.base().commit),
        };
        let form = r#""breaks": [{"file": "<path>", "line": 1, "original": "<exact text that starts on that line>", "replacement": "<the broken text>", "abort": "<text for the same place that ends the program with a failure when it is executed>"}]"#;
        let files = bullets(files.iter().cloned());
        format!("Propose breaks for these files.{lines}\n\n{files}\n\nAdd them to your report as:\n{form}")
    }
}

/// Why a gate with no survivor has still not passed.
fn shortfall(mutated: &Mutated) -> Option<String> {
    let Mutated { mutants, unreached, unmutated, skipped } = mutated;
    Some(match (skipped, unmutated.as_slice()) {
        (Some(why), _) => why.clone(),
        _ if *unreached > 0 => {
            let all = unreached + mutants.len();
            format!("The time in limits.mutation ran out, and {unreached} of {all} mutants were not reached.")
        }
        _ if mutants.iter().any(|mutant| mutant.outcome != Fate::Unviable) => return None,
        _ if !mutants.is_empty() => "No mutant builds, so none was tested.".into(),
        (_, []) => "There is nothing to mutate.".into(),
        (_, files) => {
            format!("There is nothing to mutate: no grammar reads {}.", headline(&files.join(", "), 200))
        }
    })
}

/// A finding for each mutant of this fate, with the mutant's index. Its id outlasts edits
/// that move it to another line.
fn findings(ledger: &mut Ledger, place: &Place, mutated: &Mutated, fate: Fate) -> Vec<(usize, Finding)> {
    let (mut alike, mut lines, mut all) = (HashMap::new(), HashSet::new(), Vec::new());
    for (index, mutant @ Mutant { file, function, original, replacement, .. }) in
        mutated.mutants.iter().enumerate()
    {
        let nth: &mut usize = alike.entry((file, function, original, replacement)).or_default();
        *nth += 1;
        // A line that never runs is worth saying once.
        if mutant.outcome == fate && (fate == Fate::Survived || lines.insert((file, mutant.line))) {
            let mark = format!("{:?}", (function, original, replacement, nth));
            all.push((index, ledger.marked_finding(place, Source::Mutation, remark(mutant), mark)));
        }
    }
    all
}

fn remark(mutant: &Mutant) -> ReportedFinding {
    let [original, replacement] = [&mutant.original, &mutant.replacement].map(|code| headline(code, 60));
    let (severity, kind, title, detail) = if mutant.outcome == Fate::Survived {
        let diff = mutant.diff.as_deref().unwrap_or_default();
        let detail = format!("Tests execute this, and none fails with it broken. Add one that does.\n{diff}");
        (
            Severity::S4,
            Some(Kind::Bug),
            format!("No test fails when `{original}` becomes `{replacement}`"),
            detail,
        )
    } else {
        (Severity::S2, None, format!("No test executes `{original}`"), String::new())
    };
    ReportedFinding {
        severity,
        kind,
        title,
        detail,
        file: Some(mutant.file.clone()),
        line: Some(mutant.line),
        ..ReportedFinding::default()
    }
}
