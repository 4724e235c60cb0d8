//! One reviewer of a gate: what it has said of each piece of work, and what that amounts to.

use gatecrew_protocol::{Blob, Call, Claim, Finding, Id, Place, Segment, Snapshot, Source, Tree, Waiver};
use gatecrew_report::{ClaimResult, Report, ReportedFinding, Severity, Verdict, headline};

use crate::gates::duplicates::is_reworded;
use crate::gates::judgment::Judged;
use crate::lane::Lane;
use crate::lane::outputs::Output;
use crate::run::Run;
use crate::run::ledger::{About, Ledger};

pub(super) struct Reviewer {
    pub role: String,
    /// Also the ledger's scope for its findings.
    pub place: Place,
    pub sits: bool,
    /// It is optional, and has used its attempts.
    pub is_skipped: bool,
    pub said: Option<Output>,
    /// The findings of its latest rejection, and those that it couldn't tell were fixed. They come back to
    /// it as claims.
    pub demanded: Vec<Finding>,
    /// The round of its next call.
    round: u32,
    /// The files that it last saw, and those that they were a change to.
    pub seen: Option<(Snapshot, Tree)>,
    opinions: Vec<(Judged, Vec<Claim>, Opinion)>,
}

#[derive(Clone, Default)]
pub(super) struct Opinion {
    pub findings: Vec<Finding>,
    pub blockers: Vec<Id>,
    /// New ones below S4, on lines that it had seen and passed over. They are only listed.
    pub late: Vec<Finding>,
    /// Each claim, with its answer and the evidence.
    pub answers: Vec<(Claim, ClaimResult, String)>,
    /// Earlier findings that it couldn't tell were fixed, each with the claim that it is.
    pub unconfirmed: Vec<(Claim, Finding)>,
}

impl Reviewer {
    /// What it found before a restart is put to it again, like any earlier finding.
    pub fn new(run: &Run, role: &str, gate: &Place) -> Self {
        let place = gate.join(Segment::Role(role.to_owned()));
        let (past, open) = (run.past().calls.of(&place), run.ledger().open(&place).to_vec());
        let said =
            past.and_then(|past| past.done.clone()).map(|(report, blob)| Output::of(role, report, blob));
        let approved = said.as_ref().is_some_and(|said| said.report.verdict == Some(Verdict::Approve));
        let is_moot = approved && !open.iter().any(|finding| finding.remark.severity.blocks());
        Self {
            role: role.to_owned(),
            round: past.map_or(1, |past| past.round),
            place,
            sits: true,
            is_skipped: false,
            said,
            demanded: if is_moot { Vec::new() } else { open },
            seen: None,
            opinions: Vec::new(),
        }
    }

    pub fn round(&self) -> u32 {
        self.round
    }

    /// Its opinion of this work and these claims. A claim that has been waived since changes nothing.
    pub fn opinion(&self, ledger: &Ledger, judged: &Judged, claims: &[Claim]) -> Option<&Opinion> {
        let is_open = |claim: &&Claim| !ledger.is_claim_waived(claim);
        let same = |then: &[Claim]| then.iter().filter(is_open).eq(claims.iter().filter(is_open));
        self.opinions
            .iter()
            .rfind(|(work, then, _)| work == judged && same(then))
            .map(|(.., opinion)| opinion)
    }

    /// Its own open findings. One about a claim is covered by that claim, or went with it.
    pub fn dismissable(&self, ledger: &Ledger) -> Vec<Finding> {
        let own = |finding: &&Finding| matches!(finding.id, Id::Finding(_)) && !ledger.is_waived(&finding.id);
        self.demanded.iter().filter(own).cloned().collect()
    }

    /// Its earlier findings as claims. A review in words alone listed none, and its next verdict is the answer.
    pub fn fix_claims(&self, lane: &Lane, claims: &[Claim]) -> Vec<Claim> {
        let ledger = &mut lane.run.ledger();
        if self.said.as_ref().is_some_and(|said| said.report.in_words) {
            return Vec::new();
        }
        let fixes = self.dismissable(ledger).into_iter().map(|finding| {
            let ReportedFinding { severity, title, detail, .. } = &finding.remark;
            let mended = match () {
                () if !lane.disputes(&finding).is_empty() => {
                    "is fixed, or the author's dispute of it is right"
                }
                () if severity.blocks() => "is fixed",
                () => "is fixed, or not worth fixing",
            };
            let location = finding.location().map(|location| format!(" ({location})")).unwrap_or_default();
            let detail = if detail == title { String::new() } else { format!(" {detail}") };
            let text = format!("Finding {} {mended}: {title}{location}.{detail}", finding.id);
            ledger.claim(About::Fixed(finding.id), text.trim_end().to_owned())
        });
        fixes.filter(|fix| !claims.contains(fix)).collect()
    }

    pub fn hear(
        &mut self,
        ledger: &mut Ledger,
        about: (&Judged, &[Claim]),
        call: &Call,
        said: (Report, Blob),
    ) {
        let (report, document) = said;
        for (name, reason) in report.dismissed.iter().filter(|(_, reason)| !reason.is_empty()) {
            if let Some(finding) = call.dismissable.iter().find(|finding| finding.id.is_named(name)) {
                let reason =
                    format!("{} is the more specific reviewer, and dismissed it: {reason}", self.role);
                ledger.waive(Waiver::new(finding.id.clone(), &finding.remark.title, reason));
            }
        }
        let opinion = self.weigh(ledger, call, &report, &document);
        self.opinions.push((about.0.clone(), about.1.to_vec(), opinion));
        (self.said, self.round) = (Some(Output::of(&self.role, report, document)), self.round + 1);
    }

    /// Gives a waived finding's id to one that only rewords it. One that is open stays itself, and two in one review are
    /// two things.
    fn recognise_waived(&self, ledger: &Ledger, findings: &mut [Finding]) {
        for index in 0..findings.len() {
            let new = &findings[index];
            if ledger.is_waived(&new.id) || ledger.open(&self.place).iter().any(|open| open.id == new.id) {
                continue;
            }
            let is_it =
                |old: &&Finding| is_reworded(old, new) && findings.iter().all(|other| other.id != old.id);
            if let Some(id) = ledger.waived_findings().find(is_it).map(|old| old.id.clone()) {
                findings[index].id = id;
            }
        }
    }

    fn weigh(&self, ledger: &mut Ledger, call: &Call, report: &Report, document: &Blob) -> Opinion {
        let (mut opinion, source) = (Opinion::default(), Source::Role(self.role.clone()));
        // Words alone have no title that says what is wrong, so only the same words are the same finding.
        let all_words = || document.0.clone();
        let mark = if report.in_words { all_words() } else { String::new() };
        // Words alone list nothing, so there is no telling what is new in them, or after them.
        let lists = !report.in_words && self.said.as_ref().is_some_and(|said| !said.report.in_words);
        let mut findings = ledger.findings(&self.place, &source, report.findings.clone(), &mark);
        if !report.in_words {
            self.recognise_waived(ledger, &mut findings);
        }
        for finding in findings {
            ledger.tell_if_repeated(&finding);
            let is_new =
                self.demanded.iter().all(|old| old.id != finding.id) && !ledger.is_waived(&finding.id);
            if lists && is_new && finding.remark.is_on_seen_lines && finding.remark.gravity() < Severity::S4 {
                opinion.late.push(finding);
                continue;
            }
            opinion.blockers.extend(finding.remark.severity.blocks().then(|| finding.id.clone()));
            opinion.findings.push(finding);
        }
        for claim in &call.claims {
            let answers = report.claims.iter().filter(|answer| answer.id == claim.id.0);
            let worst = answers.min_by_key(|answer| match answer.result {
                ClaimResult::NotMet => 0,
                ClaimResult::CannotTell => 1,
                ClaimResult::Met => 2,
            });
            // Only a rejection in words, or one that stopped at a flaw in the design, gets here without an answer.
            let (result, evidence) =
                worst.map_or((ClaimResult::CannotTell, ""), |a| (a.result, a.evidence.as_str()));
            opinion.answers.push((claim.clone(), result, evidence.to_owned()));
            let earlier =
                self.demanded.iter().find(|it| ledger.is_about(claim, &About::Fixed(it.id.clone())));
            match result {
                ClaimResult::Met => {}
                ClaimResult::CannotTell => {
                    opinion.unconfirmed.extend(earlier.map(|it| (claim.clone(), it.clone())))
                }
                ClaimResult::NotMet => {
                    // If it has listed the finding again, those are its latest words.
                    let listed =
                        opinion.findings.iter().position(|it| earlier.is_some_and(|old| old.id == it.id));
                    let again = listed.map(|index| opinion.findings.remove(index));
                    let still = again.as_ref().or(earlier).map(|finding| upheld(finding, evidence));
                    let finding = still.unwrap_or_else(|| unmet(claim, evidence, source.clone()));
                    opinion.blockers.push(finding.id.clone());
                    opinion.findings.insert(listed.unwrap_or(opinion.findings.len()), finding);
                }
            }
        }
        let is_explained =
            opinion.late.iter().any(|it| it.remark.severity.blocks() || opinion.findings.is_empty());
        if report.verdict != Some(Verdict::Approve) && opinion.blockers.is_empty() && !is_explained {
            if opinion.findings.is_empty() {
                let title = Some(headline(&report.summary, 200)).filter(|title| !title.is_empty());
                let mark = if title.is_some() {
                    report.summary.clone()
                } else {
                    format!("{} {}", call.start.tree, all_words())
                };
                let title = title.unwrap_or_else(|| "The reviewer asks for changes".into());
                let remark =
                    ReportedFinding { title, detail: report.summary.clone(), ..ReportedFinding::default() };
                let finding = ledger.marked_finding(&self.place, source, remark, mark);
                opinion.findings.push(Finding { log: Some(document.clone()), ..finding });
            }
            opinion.blockers = opinion.findings.iter().map(|finding| finding.id.clone()).collect();
        }
        opinion
    }
}

/// An earlier finding, with the reviewer's latest word on why it stands.
fn upheld(earlier: &Finding, evidence: &str) -> Finding {
    const LEAD: &str = "\n\nIt still stands: ";
    let mut finding = earlier.clone();
    if !evidence.is_empty() {
        let first = earlier.remark.detail.split(LEAD).next().unwrap_or_default();
        finding.remark.detail = format!("{first}{LEAD}{evidence}");
    }
    finding
}

fn unmet(claim: &Claim, evidence: &str, source: Source) -> Finding {
    let remark = ReportedFinding {
        severity: Severity::S4,
        title: format!("Not met: {}", headline(&claim.text, 200)),
        detail: format!("The claim: {}\nWhy not: {evidence}", claim.text),
        ..ReportedFinding::default()
    };
    Finding::new(claim.id.clone().into(), source, remark)
}
