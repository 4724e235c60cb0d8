//! The review gate. It fails closed: only an explicit approval with every claim met is a pass.

use std::collections::HashMap;

use futures::future::join_all;
use gatecrew_plan::{Access, Expect, Field, Piece, Reference, Review};
use gatecrew_report::{ClaimResult, Remark, Report, Severity, Status, Verdict};

use super::{Judged, Judgment, Rejection};
use crate::call::{Attempts, Reported};
use crate::lane::{Lane, Output};
use crate::protocol::{Blob, Call, Claim, Finding, Part, Subject, Text, headline};
use crate::run::{Flow, State};

pub(super) struct Panel {
    review: Review,
    reviewers: Vec<Reviewer>,
}

struct Reviewer {
    role: String,
    opinions: HashMap<(Judged, Vec<Claim>), Opinion>,
    /// The findings of its latest rejection, and those that it couldn't tell were fixed. They come back to
    /// it as claims.
    demanded: Vec<Finding>,
}

#[derive(Clone, Default)]
struct Opinion {
    findings: Vec<Finding>,
    blockers: Vec<String>,
    /// Each claim, with its answer and the evidence.
    answers: Vec<(Claim, ClaimResult, String)>,
    /// Earlier findings that it couldn't tell were fixed, by the id of the claim that they are.
    unconfirmed: Vec<(String, Finding)>,
}

impl Panel {
    pub fn new(review: &Review) -> Self {
        let reviewer =
            |role: &String| Reviewer { role: role.clone(), opinions: HashMap::new(), demanded: Vec::new() };
        Self { review: review.clone(), reviewers: review.roles.iter().map(reviewer).collect() }
    }

    pub fn roles(&self) -> &[String] {
        &self.review.roles
    }

    pub async fn judge(
        &mut self,
        lane: &mut Lane,
        path: &str,
        step: &str,
        document: Option<&Blob>,
    ) -> Flow<Judgment> {
        let mut claims = self.own_claims(lane);
        if document.is_none() {
            // Detecting checks makes a claim, which would otherwise cost a second review.
            lane.detect_checks().await;
            claims.extend(lane.change_claims().await);
            lane.probe().await;
        }
        let judged = Judged::of(lane, document.cloned());
        if !self.hear_reviewers(lane, path, step, &judged, &claims).await? {
            return Ok(Judgment::Again);
        }

        let (mut rejection, mut unsure) = (Rejection::default(), Vec::new());
        for reviewer in &mut self.reviewers {
            let scope = format!("{path}/{}", reviewer.role);
            let mut state = lane.run.state();
            let opinion = reviewer.opinion(&state, &judged, &claims).cloned().unwrap_or_default();
            for (claim, result, evidence) in opinion.answers {
                state.answer_claim(&claim, &reviewer.role, result, &evidence);
                if result == ClaimResult::CannotTell && !state.ledger.is_waived(&claim.id) {
                    unsure.push((claim, format!("{}: {evidence}", reviewer.role)));
                }
            }
            let unconfirmed = opinion.unconfirmed.into_iter().filter(|(id, _)| !state.ledger.is_waived(id));
            let unconfirmed: Vec<Finding> = unconfirmed.map(|(_, finding)| finding).collect();
            let open = state.raise(&scope, [opinion.findings, unconfirmed.clone()].concat());
            let blockers: Vec<Finding> =
                open.iter().filter(|f| opinion.blockers.contains(&f.id)).cloned().collect();
            reviewer.demanded = if blockers.is_empty() { unconfirmed } else { open };
            if blockers.is_empty() {
                lane.demands.retain(|demand| *demand != scope);
            }
            rejection.add(&scope, blockers);
        }
        if rejection.blockers.is_empty() && !unsure.is_empty() {
            return lane.ask_about_claims(path, "The review cannot tell whether this holds", &unsure).await;
        }
        if document.is_none() {
            lane.reviewed = Some(lane.head.clone());
        }
        Ok(rejection.or(Judgment::Passed))
    }

    /// Calls, together, the reviewers that have not judged this work. False if one of them had a question.
    async fn hear_reviewers(
        &mut self,
        lane: &mut Lane,
        path: &str,
        step: &str,
        judged: &Judged,
        claims: &[Claim],
    ) -> Flow<bool> {
        let subject = match &judged.document {
            Some(document) => Subject::Document(document.clone()),
            None => Subject::Change { checks: lane.run.state().checks.known(&lane.head.tree) },
        };
        let prompt = self.review.prompt.as_ref().map(|prompt| lane.fill(prompt)).unwrap_or_default();
        let mut calls = Vec::new();
        for (index, reviewer) in self.reviewers.iter().enumerate() {
            if reviewer.opinion(&lane.run.state(), judged, claims).is_none() {
                let fixes = reviewer.fix_claims(&mut lane.run.state(), claims);
                let call = Call {
                    access: Access::Read,
                    round: u32::try_from(reviewer.opinions.len() + 1).unwrap_or(u32::MAX),
                    prompt: prompt.clone(),
                    expects: vec![Expect::Verdict],
                    subject: Some(subject.clone()),
                    claims: claims.iter().cloned().chain(fixes).collect(),
                    ..lane.call(&format!("{path}/{}", reviewer.role), &reviewer.role)
                };
                calls.push((index, call));
            }
        }
        let reports =
            join_all(calls.iter().map(|(_, call)| Attempts::new(call.clone()).report(&lane.run))).await;

        let (mut questions, mut flow) = (Vec::new(), Ok(()));
        for ((index, call), reported) in calls.into_iter().zip(reports) {
            match reported {
                Err(redirected) => flow = Err(redirected),
                Ok(Reported { report, .. }) if report.status != Status::Done => {
                    questions.push((call, report))
                }
                Ok(Reported { report, document }) => {
                    let reviewer = &mut self.reviewers[index];
                    let opinion = reviewer.weigh(&mut lane.run.state(), &call, &report, &document);
                    reviewer.opinions.insert((judged.clone(), claims.to_vec()), opinion);
                    let output = Output { document: Text(vec![Part::Blob(document)]), report };
                    lane.outputs.entry(step.to_owned()).or_insert(output);
                }
            }
        }
        flow?;
        for (call, report) in &questions {
            lane.escalate(&call.seat, &call.role, report).await?;
        }
        Ok(questions.is_empty())
    }

    fn own_claims(&self, lane: &Lane) -> Vec<Claim> {
        let texts = self.review.claims.iter().flat_map(|template| match template.0.as_slice() {
            [Piece::Value(Reference::Step { id, field: Field::Criteria })] => {
                lane.outputs.get(id).and_then(|output| output.report.criteria.clone()).unwrap_or_default()
            }
            _ => vec![lane.say(template).0],
        });
        let claims: Vec<Claim> =
            texts.map(|text| lane.run.state().ledger.claim(&lane.place(&text), text)).collect();
        claims.into_iter().filter(|claim| !lane.run.state().ledger.is_waived(&claim.id)).collect()
    }
}

impl Reviewer {
    /// Its opinion of this work and these claims. A claim that has been waived since changes nothing.
    fn opinion(&self, state: &State, judged: &Judged, claims: &[Claim]) -> Option<&Opinion> {
        let same = |then: &[Claim]| then.iter().filter(|claim| !state.ledger.is_waived(&claim.id)).eq(claims);
        let matching = self.opinions.iter().filter(|((work, then), _)| work == judged && same(then));
        matching.min_by_key(|((_, then), _)| then).map(|(_, opinion)| opinion)
    }

    /// Its earlier findings as claims. One that is about a claim is covered by that claim, or went with it.
    fn fix_claims(&self, state: &mut State, claims: &[Claim]) -> Vec<Claim> {
        let own =
            |finding: &&Finding| !state.ledger.is_claim(&finding.id) && !state.ledger.is_waived(&finding.id);
        let findings: Vec<&Finding> = self.demanded.iter().filter(own).collect();
        let fixes = findings.into_iter().map(|finding| {
            let Remark { severity, file, line, title, detail, .. } = &finding.remark;
            let mended = if severity.blocks() { "is fixed" } else { "is fixed, or not worth fixing" };
            let line = line.map(|line| format!(":{line}")).unwrap_or_default();
            let place = file.as_ref().map(|file| format!(" ({file}{line})")).unwrap_or_default();
            let detail = if detail == title { String::new() } else { format!(" {detail}") };
            let text = format!("Finding {} {mended}: {title}{place}.{detail}", finding.id);
            state.ledger.claim(&format!("fixed {}", finding.id), text.trim_end().to_owned())
        });
        fixes.filter(|fix| !claims.contains(fix)).collect()
    }

    fn weigh(&self, state: &mut State, call: &Call, report: &Report, document: &Blob) -> Opinion {
        let mut opinion = Opinion::default();
        for remark in &report.findings {
            let finding = state.ledger.finding(&call.seat, &self.role, remark.clone());
            opinion.blockers.extend(remark.severity.blocks().then(|| finding.id.clone()));
            opinion.findings.push(finding);
        }
        for claim in &call.claims {
            let answers = report.claims.iter().filter(|answer| answer.id == claim.id);
            let worst = answers.min_by_key(|answer| match answer.result {
                ClaimResult::NotMet => 0,
                ClaimResult::CannotTell => 1,
                ClaimResult::Met => 2,
            });
            let (result, evidence) =
                worst.map_or((ClaimResult::NotMet, ""), |a| (a.result, a.evidence.as_str()));
            opinion.answers.push((claim.clone(), result, evidence.to_owned()));
            let earlier =
                self.demanded.iter().find(|f| state.ledger.is_about(claim, &format!("fixed {}", f.id)));
            match result {
                ClaimResult::Met => {}
                ClaimResult::CannotTell => {
                    opinion.unconfirmed.extend(earlier.map(|f| (claim.id.clone(), f.clone())))
                }
                ClaimResult::NotMet => {
                    let finding = earlier.cloned().unwrap_or_else(|| Finding {
                        id: claim.id.clone(),
                        source: self.role.clone(),
                        remark: Remark {
                            severity: Severity::S4,
                            title: format!("Not met: {}", headline(&claim.text, 200)),
                            detail: format!("The claim: {}\nWhy not: {evidence}", claim.text),
                            ..Remark::default()
                        },
                        log: None,
                    });
                    opinion.blockers.push(finding.id.clone());
                    opinion.findings.push(finding);
                }
            }
        }
        if report.verdict != Some(Verdict::Approve) && opinion.blockers.is_empty() {
            if opinion.findings.is_empty() {
                let title = Some(headline(&report.summary, 200)).filter(|title| !title.is_empty());
                let title = title.unwrap_or_else(|| "The reviewer asks for changes".into());
                let remark = Remark { title, detail: report.summary.clone(), ..Remark::default() };
                let finding = state.ledger.finding(&call.seat, &self.role, remark);
                opinion.findings.push(Finding { log: Some(document.clone()), ..finding });
            }
            opinion.blockers = opinion.findings.iter().map(|finding| finding.id.clone()).collect();
        }
        opinion
    }
}
