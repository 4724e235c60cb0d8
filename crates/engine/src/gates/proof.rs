//! An author's findings count only with a test of its own that the engine has seen fail.

use gatecrew_protocol::{Finding, Place, Prove, Source, TriedTest};
use gatecrew_report::{Kind, ReportedFinding, Severity};

use crate::gates::judgment::{Judged, Judgment};
use crate::lane::Lane;

/// The turn and the work that it last judged, and why that fell short if it did.
#[derive(Default)]
pub(super) struct Proof(Option<((u32, Judged), Option<String>)>);

impl Proof {
    pub async fn judge(&mut self, lane: &mut Lane, place: &Place, step: &str) -> Judgment {
        let work = |lane: &Lane| (lane.authors.turns(), Judged::of(lane, step, None));
        let dropped = match self.0.take() {
            Some((judged, dropped)) if judged == work(lane) => dropped,
            _ => prove(lane, place, step).await,
        };
        self.0 = Some((work(lane), dropped.clone()));
        dropped.map_or(Judgment::Passed, Judgment::Waived)
    }
}

/// Opens the proven findings, and keeps only the files that prove something. Says how many were dropped.
async fn prove(lane: &mut Lane, place: &Place, step: &str) -> Option<String> {
    let output = lane.outputs.get(step)?.clone();
    let (role, remarks) = (output.role.as_deref().unwrap_or_default(), &output.report.findings);
    let mut tests = Vec::new();
    if lane.work.has_changed() {
        let setup = lane.run.checks().setup();
        let checks = lane.run.checks().usual();
        let (origin, base, at) = (lane.run.start().base.clone(), lane.base().clone(), lane.head().clone());
        let proved = lane.run.perform(place, Prove { origin, base, at, setup, checks }).await;
        if proved.tree != lane.head().tree {
            lane.commit(proved.tree).await;
        }
        tests = proved.tests;
    }
    let (proven, dropped) = pair(remarks, &tests);
    let shown = proven.into_iter().map(|(mut remark, test)| {
        let detail = format!("{}\n\nShown by {} in {}, which fails.", remark.detail, test.name, test.file);
        remark.detail = detail.trim_start().to_owned();
        (remark, test.failure.as_ref().and_then(|failure| failure.log.clone()))
    });
    let (shown, logs): (Vec<_>, Vec<_>) = shown.unzip();
    let mut ledger = lane.run.ledger();
    let findings = ledger.findings(place, &Source::Role(role.to_owned()), shown, "");
    ledger.raise(place, findings.into_iter().zip(logs).map(|(it, log)| Finding { log, ..it }).collect());
    let s = if dropped == 1 { "" } else { "s" };
    (dropped > 0).then(|| format!("Dropped {dropped} finding{s} of {role} that no failing test shows."))
}

/// Each proven remark with its test, and how many have none. A failing test that none names speaks for itself.
fn pair<'t>(
    remarks: &[ReportedFinding],
    tests: &'t [TriedTest],
) -> (Vec<(ReportedFinding, &'t TriedTest)>, usize) {
    let (mut proven, mut unnamed) = (Vec::new(), Vec::new());
    for remark in remarks {
        match named(remark, tests).as_slice() {
            [] => unnamed.push(remark),
            // Of several that it could mean, one that passes may be the one.
            all @ [first, ..] if all.iter().all(|test| test.failure.is_some()) => {
                proven.push((remark.clone(), *first))
            }
            _ => {}
        }
    }
    let claimed: Vec<_> = proven.iter().flat_map(|(remark, _)| named(remark, tests)).collect();
    let mut spare: Vec<_> =
        tests.iter().filter(|test| test.failure.is_some() && !claimed.contains(test)).collect();
    if unnamed.len() <= spare.len() && tests.iter().all(|test| test.failure.is_some()) {
        proven.extend(unnamed.iter().map(|remark| (*remark).clone()).zip(spare.drain(..unnamed.len())));
    }
    let dropped = remarks.len() - proven.len();
    proven.extend(spare.into_iter().map(|test| {
        let remark = ReportedFinding {
            severity: Severity::S4,
            kind: Some(Kind::Bug),
            file: Some(test.file.clone()),
            title: format!("The new test {} fails", test.name),
            ..ReportedFinding::default()
        };
        (remark, test)
    }));
    (proven, dropped)
}

/// The tests that a remark means: by name, by file, or best by both.
fn named<'t>(remark: &ReportedFinding, tests: &'t [TriedTest]) -> Vec<&'t TriedTest> {
    let text = format!("{} {} {}", remark.title, remark.detail, remark.file.as_deref().unwrap_or_default());
    let is_part = |c: char| c.is_alphanumeric() || c == '_';
    let has = |word: &str| {
        text.match_indices(word)
            .any(|(at, _)| !text[..at].ends_with(is_part) && !text[at + word.len()..].starts_with(is_part))
    };
    let score = |test: &TriedTest| 2 * u8::from(has(&test.name)) + u8::from(has(&test.file));
    let best = tests.iter().map(score).max().filter(|best| *best > 0);
    tests.iter().filter(|test| Some(score(test)) == best).collect()
}
