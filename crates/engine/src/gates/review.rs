//! The review gate. It fails closed: only an explicit approval with every claim met is a pass.

use std::collections::{BTreeSet, HashSet};

use futures::future::join_all;
use gatecrew_plan::{Access, CodeProfile, Expect, Field, ItemField, Piece, Reference, Review, RoleRef};
use gatecrew_protocol::{Call, Claim, Finding, Id, Job, Part, Place, Subject, Text};
use gatecrew_report::{ClaimResult, Kind, Report, ReportedFinding, Severity, Status, Verdict, headline};

use crate::calls::attempts::{Attempts, Reported};
use crate::calls::escalation::{Asker, escalate};
use crate::calls::request;
use crate::gates::detection::detect_checks;
use crate::gates::disputes;
use crate::gates::duplicates::merge_duplicates;
use crate::gates::judgment::{Case, Judged, Judgment, Objections};
use crate::gates::person::ask_about_claims;
use crate::gates::reviewer::Reviewer;
use crate::gates::writing_review::Additions;
use crate::lane::Lane;
use crate::lane::checking::{confirm_meanwhile, probe};
use crate::lane::outputs::Output;
use crate::lane::untested;
use crate::run::Flow;
use crate::run::ledger::{About, Raised};

pub(super) struct Panel {
    pub review: Review,
    place: Place,
    /// Everyone who has ever sat on it. Which of them sit now depends on the files that have changed.
    reviewers: Vec<Reviewer>,
    additions: Additions,
}

/// What one judgment is about.
struct Matter {
    judged: Judged,
    claims: Vec<Claim>,
    /// Those that the workflow or the task gave, waived or not.
    own: Vec<Claim>,
}

impl Panel {
    pub fn new(review: &Review, place: &Place) -> Self {
        Self {
            review: review.clone(),
            place: place.clone(),
            reviewers: Vec::new(),
            additions: Additions::default(),
        }
    }

    fn sitting(&self) -> impl Iterator<Item = &Reviewer> {
        self.reviewers.iter().filter(|reviewer| reviewer.sits)
    }

    pub fn names(&self) -> String {
        let names: Vec<String> = match self.reviewers.as_slice() {
            [] => self.review.roles.iter().map(ToString::to_string).collect(),
            _ => self.sitting().map(|reviewer| reviewer.role.clone()).collect(),
        };
        names.join(", ")
    }

    pub async fn judge(&mut self, lane: &mut Lane, case: &Case<'_>) -> Flow<Judgment> {
        if self.has_nothing_to_see(lane, case).await {
            return Ok(Judgment::Deferred);
        }
        if let Some(why) = self.needless(lane, case) {
            return Ok(Judgment::Waived(why));
        }
        if case.document.is_none() {
            // Detecting checks makes a claim, which would otherwise cost a second review.
            detect_checks(lane).await?;
        }
        self.choose_reviewers(lane).await;
        if self.sitting().next().is_none() {
            return Ok(Judgment::Waived("No role that it names fits the changed files.".into()));
        }
        let demanded: Vec<Finding> = self.sitting().flat_map(|reviewer| reviewer.demanded.clone()).collect();
        if let Some(judgment) = disputes::settle(lane, &self.place, &demanded).await? {
            return Ok(judgment);
        }
        let tree = lane.head().tree.clone();
        let Some(matter) = self.hear_reviewers(lane, case).await? else { return Ok(Judgment::Again) };
        // Advice blocks nothing, so it doesn't count as having reviewed.
        if self.review.advisory {
            // Beside an author's work, advice can be done without. Alone, it is all that was asked for.
            if !case.has_author && self.sitting().all(|reviewer| reviewer.is_skipped) {
                let why = format!("Nothing was reviewed, since no usable report came from {}.", self.names());
                return Err(lane.run.fail(why).await);
            }
            let has_findings = !self.advise(lane, &matter).open.is_empty();
            return Ok(match self.skipped().or(Judgment::Passed) {
                Judgment::Passed if has_findings => Judgment::Advised,
                judgment => judgment,
            });
        }
        if case.document.is_none() && self.sitting().any(|reviewer| !reviewer.is_skipped) {
            self.note_what_was_seen(lane).await;
        }
        let (mut objections, unsure) = self.tally(lane, &matter);
        let is_unmet =
            |claim: &Claim| objections.blockers.iter().any(|finding| finding.id == claim.id.clone().into());
        objections.can_be_patched = !matter.own.is_empty() && !matter.own.iter().any(is_unmet);
        lane.evidence.add_criteria(&matter.own);
        let blocks = |finding: &Finding| finding.remark.severity.blocks();
        let are_minor = self.review.minor_passes && !objections.blockers.iter().any(blocks);
        if (are_minor || objections.blockers.is_empty()) && !unsure.is_empty() {
            return ask_about_claims(lane, &self.place, "The review cannot tell whether this holds", &unsure)
                .await;
        }
        if are_minor && !objections.blockers.is_empty() {
            return Ok(Judgment::Waived("It asked for changes, but all of its findings are minor.".into()));
        }
        if objections.blockers.is_empty() && self.answers_for_the_change(case) {
            let is_new =
                |claim: &Claim| !matter.claims.contains(claim) && !lane.run.ledger().is_claim_waived(claim);
            if untested::claim(lane, true).await?.is_some_and(|claim| is_new(&claim)) {
                return Ok(Judgment::Again);
            }
        }
        // What a writing reviewer has added has yet to pass the gates before this one.
        Ok(objections.or(if lane.head().tree == tree { self.pass(lane, &matter) } else { Judgment::Again }))
    }

    /// The judgment when nothing blocks. Only an approval is a pass.
    fn pass(&self, lane: &Lane, matter: &Matter) -> Judgment {
        let ledger = lane.run.ledger();
        let objects = |reviewer: &Reviewer| {
            let late =
                reviewer.opinion(&ledger, &matter.judged, &matter.claims).map_or(&[][..], |it| &it.late);
            let approves =
                reviewer.said.as_ref().is_some_and(|it| it.report.verdict == Some(Verdict::Approve));
            late.iter().any(|finding| finding.remark.severity.blocks() || !approves)
        };
        match self.sitting().any(objects) {
            true => Judgment::Waived(
                "Its new findings are below S4, and on lines that it had passed before.".into(),
            ),
            false => Judgment::Passed,
        }
    }

    /// A document's author may say that an optional review has nothing to judge in it, until that has objected.
    fn needless(&self, lane: &Lane, case: &Case<'_>) -> Option<String> {
        let document =
            case.document.as_ref().filter(|_| self.review.optional && self.reviewers.is_empty())?;
        let dismissed = &lane.outputs.get(&document.step)?.report.dismissed;
        let (_, why) = dismissed.iter().find(|(name, why)| *name == self.names() && !why.is_empty())?;
        Some(format!("It is optional, and the author says that it has nothing to judge: {why}"))
    }

    /// With `only_unseen`, it needn't sit if others have passed every change and met every claim. The claims that the
    /// workflow gives this very gate are for nobody else to answer.
    async fn has_nothing_to_see(&self, lane: &mut Lane, case: &Case<'_>) -> bool {
        let must_sit =
            !self.review.only_unseen || !self.reviewers.is_empty() || lane.evidence.went_on_unpassed();
        if must_sit || !lane.unreviewed().await.is_empty() {
            return false;
        }
        let (own, others) = (self.own_claims(lane, case), lane.change_claims(&[]).await);
        let ledger = lane.run.ledger();
        let mut own = own.iter().filter(|claim| !ledger.is_claim_waived(claim));
        own.all(|claim| self.review.claims.is_empty() && ledger.is_met(claim))
            && others.iter().all(|claim| ledger.is_met(claim))
    }

    async fn note_what_was_seen(&self, lane: &mut Lane) {
        let mut hidden_files = BTreeSet::new();
        if let Some(hidden) = &self.review.hides {
            let blindfold = request::blindfold(lane, hidden).await;
            let covers = blindfold.covers();
            hidden_files = lane.unreviewed().await.iter().filter(|file| covers(file)).cloned().collect();
        }
        lane.evidence.reviewed(lane.work.head(), hidden_files);
    }

    /// Every named role sits, and those of a family whose scope fits the change.
    async fn choose_reviewers(&mut self, lane: &Lane) {
        let mut profile = CodeProfile::default();
        if self
            .review
            .roles
            .iter()
            .any(|named| matches!(named, RoleRef::Family(family) if !family.scoped.is_empty()))
        {
            profile = lane.profile(&[]).await;
            if lane.work.has_changed() {
                profile.extensions.clear();
                lane.inspect().await.changed.iter().for_each(|file| profile.add(file));
            }
        }
        let names = self.review.roles.iter().flat_map(|named| match named {
            RoleRef::Role(role) => vec![role],
            RoleRef::Family(family) => family.all(&lane.run.plan().roles, &profile),
            RoleRef::Item => Vec::new(),
        });
        self.reviewers.iter_mut().for_each(|reviewer| reviewer.sits = false);
        for name in names {
            match self.reviewers.iter_mut().find(|reviewer| reviewer.role == *name) {
                Some(reviewer) => reviewer.sits = true,
                None => self.reviewers.push(Reviewer::new(&lane.run, name, &self.place)),
            }
        }
    }

    fn own_claims(&self, lane: &Lane, case: &Case<'_>) -> Vec<Claim> {
        let of_task = || lane.task().into_iter().flat_map(|task| task.criteria.clone());
        let declared = self.review.claims.iter().flat_map(|template| match template.0.as_slice() {
            [Piece::Value(Reference::Step { id, field: Field::Criteria })] => {
                lane.outputs.get(id).and_then(|output| output.report.criteria.clone()).unwrap_or_default()
            }
            [Piece::Value(Reference::Item(ItemField::Criteria))] => of_task().collect(),
            _ => vec![lane.say(template).0],
        });
        // A task's criteria are for its reviewers, unless the workflow says what they are to answer.
        let is_task_hidden =
            self.review.hides.as_ref().is_some_and(|hidden| request::hides_task(lane, hidden));
        let criteria =
            of_task().filter(|_| case.document.is_none() && self.review.claims.is_empty() && !is_task_hidden);
        let mut seen = HashSet::new();
        let texts = declared.chain(criteria).filter(|text| !text.is_empty() && seen.insert(text.clone()));
        let about = |text: &String| About::Criterion(lane.position.lane().clone(), text.clone());
        texts.map(|text| lane.run.ledger().claim(about(&text), text)).collect()
    }

    /// The claims of the change may quote what is hidden, so they are for other reviewers, or else the person.
    fn answers_for_the_change(&self, case: &Case<'_>) -> bool {
        case.document.is_none() && !self.review.advisory && self.review.hides.is_none()
    }

    /// Where a document is all that a run makes, its reviewers answer for the person's feedback on it.
    fn answers_for_feedback(&self, lane: &Lane) -> bool {
        let steps = lane.run.plan().workflow.all_steps();
        let only_reads =
            steps.iter().flat_map(|step| step.agents()).all(|agent| agent.access == Access::Read);
        let is_free = !self.review.advisory && self.review.hides.is_none();
        is_free && only_reads && !lane.work.has_changed()
    }

    async fn matter(&self, lane: &Lane, case: &Case<'_>) -> Flow<Matter> {
        let own = self.own_claims(lane, case);
        let is_asked = |claim: &&Claim| !lane.run.ledger().is_waived(&claim.id.clone().into());
        let mut claims: Vec<Claim> = own.iter().filter(is_asked).cloned().collect();
        if self.answers_for_the_change(case) {
            claims.extend(lane.change_claims(self.additions.files()).await);
            claims.extend(
                untested::claim(lane, false).await?.filter(|it| !lane.run.ledger().is_claim_waived(it)),
            );
        } else if self.answers_for_feedback(lane) {
            claims.extend(lane.change_claims(&[]).await);
        }
        Ok(Matter { judged: Judged::of(lane, case.step, case.document.as_ref()), claims, own })
    }

    /// Calls, together, the reviewers that have not judged this work. `None` if one of them had a question.
    async fn hear_reviewers(&mut self, lane: &mut Lane, case: &Case<'_>) -> Flow<Option<Matter>> {
        let (mut matter, mut calls) = (self.matter(lane, case).await?, Vec::new());
        // Only now, so that these don't take the warm workspace from what the claims had to wait for.
        confirm_meanwhile(lane);
        if case.document.is_none() {
            probe(lane).await;
        }
        for (index, reviewer) in self.reviewers.iter().enumerate().filter(|(_, it)| it.sits && !it.is_skipped)
        {
            if reviewer.opinion(&lane.run.ledger(), &matter.judged, &matter.claims).is_none() {
                let call = self.call(lane, case, &matter, reviewer);
                calls.push((index, request::blinded(lane, call, self.review.hides.as_ref()).await));
            }
        }
        let (run, is_optional) = (lane.run.clone(), self.review.optional);
        let reports = match calls.first() {
            Some((_, call)) if call.access == Access::Write => {
                let reported = self.additions.hear(lane, call, is_optional).await;
                matter = self.matter(lane, case).await?;
                vec![reported]
            }
            _ => {
                let report =
                    async |(_, call): &(_, Call)| Attempts::new(call.clone(), is_optional).report(&run).await;
                join_all(calls.iter().map(report)).await
            }
        };

        let (mut questions, mut flow) = (Vec::new(), Ok(()));
        for ((index, call), reported) in calls.into_iter().zip(reports) {
            let reviewer = &mut self.reviewers[index];
            match reported {
                Err(redirected) => flow = Err(redirected),
                Ok(None) => reviewer.is_skipped = true,
                Ok(Some(Reported { mut report, document })) => {
                    if report.status == Status::DesignFlaw
                        && self.review.route.contains_key(&Kind::DesignFlaw)
                    {
                        flaw_as_finding(&mut report);
                    }
                    if report.status == Status::Done {
                        reviewer.seen = Some((call.start.clone(), lane.base().tree.clone()));
                        reviewer.hear(
                            &mut run.ledger(),
                            (&matter.judged, &matter.claims),
                            &call,
                            (report, document),
                        );
                    } else {
                        questions.push((call, report));
                    }
                }
            }
        }
        flow?;
        for (call, report) in &questions {
            let asker = Asker { place: &call.participant, role: &call.role, assignment: &Text::task() };
            escalate(lane, asker, report).await?;
        }
        // A step that is only this gate has its reviewers' words for a document.
        let said = Output::together(self.sitting().filter_map(|reviewer| reviewer.said.clone()).collect());
        if let Some(said) = said.filter(|_| !lane.outputs.has(case.step)) {
            lane.outputs.set(case.step, said);
        }
        Ok(questions.is_empty().then_some(matter))
    }

    fn call(&self, lane: &Lane, case: &Case<'_>, matter: &Matter, reviewer: &Reviewer) -> Call {
        let mut prompt = self.review.prompt.as_ref().map(|prompt| lane.fill(prompt)).unwrap_or_default();
        let hides = self.review.hides.as_ref();
        let document =
            case.document.as_ref().filter(|it| hides.is_none_or(|hidden| !hidden.steps.contains(&it.step)));
        let subject = match document {
            Some(document) => {
                prompt.0.extend(lane.outputs.get(&document.step).map(|output| Part::Value(output.lists())));
                Subject::Document(document.blob.clone())
            }
            None if !lane.work.has_changed() => Subject::Project,
            None => Subject::Change { checks: lane.run.checks().known(&lane.head().tree) },
        };
        if let (Subject::Change { checks }, None) = (&subject, hides) {
            let logged: Vec<_> = checks.iter().filter(|check| self.review.gets_log_of(&check.name)).collect();
            if logged.is_empty() && !self.review.logs.is_empty() {
                let names = self.review.logs.join(", ");
                prompt.0.push(Part::Value(format!(
                    "\n\nNo check is named like {names}, so there is no linter's or other output for you to read."
                )));
            }
            for check in logged {
                prompt
                    .0
                    .push(Part::Value(format!("\n\nThe output of the check {}, if any:\n\n", check.name)));
                prompt.0.extend(check.log.clone().map(Part::Blob));
            }
        }
        let specificity = |reviewer: &Reviewer| lane.run.plan().roles[&reviewer.role].specificity();
        let lesser =
            self.reviewers.iter().filter(|other| (1..specificity(reviewer)).contains(&specificity(other)));
        let fixes = reviewer.fix_claims(lane, &matter.claims);
        let paths = if self.additions.are_used_up(lane) { Vec::new() } else { self.review.writes.clone() };
        let converges = matches!(subject, Subject::Change { .. }) && hides.is_none() && !self.review.advisory;
        let seen = reviewer.seen.clone().filter(|(_, base)| converges && *base == lane.base().tree);
        Call {
            since: seen.map(|(files, _)| files),
            access: if paths.is_empty() { Access::Read } else { Access::Write },
            paths,
            round: reviewer.round(),
            prompt,
            expects: vec![Expect::Verdict],
            advises: self.review.advisory,
            subject: Some(subject),
            claims: matter.claims.iter().cloned().chain(fixes).collect(),
            dismissable: lesser.flat_map(|other| other.dismissable(&lane.run.ledger())).collect(),
            ..request::call(lane, &reviewer.place, &reviewer.role)
        }
    }

    fn skipped(&self) -> Objections {
        let mut objections = Objections::default();
        self.sitting()
            .filter(|it| it.is_skipped)
            .for_each(|it| objections.excuse(Id::Participant(it.place.clone())));
        objections
    }

    /// Opens each reviewer's findings, and returns what blocks and what only the person can decide.
    fn tally(&mut self, lane: &mut Lane, matter: &Matter) -> (Objections, Vec<(Claim, String)>) {
        let (mut objections, mut unsure, mut ledger) = (self.skipped(), Vec::new(), lane.run.ledger());
        for reviewer in &mut self.reviewers {
            let opinion = reviewer.opinion(&ledger, &matter.judged, &matter.claims).filter(|_| reviewer.sits);
            let opinion = opinion.cloned().unwrap_or_default();
            for (claim, result, evidence) in opinion.answers {
                ledger.answer(&claim, &reviewer.role, result, &evidence);
                match result {
                    ClaimResult::CannotTell if ledger.is_claim_waived(&claim) => {
                        objections.excuse(claim.id.into())
                    }
                    ClaimResult::CannotTell => unsure.push((claim, format!("{}: {evidence}", reviewer.role))),
                    ClaimResult::Met | ClaimResult::NotMet => {}
                }
            }
            // No later review is asked about them, so they stay listed.
            let listed = reviewer.place.join(Job::Advice);
            let mut late = [opinion.late, ledger.open(&listed).to_vec()].concat();
            late.retain(|finding| opinion.findings.iter().all(|other| other.id != finding.id));
            ledger.raise(&listed, late);
            let unconfirmed =
                opinion.unconfirmed.into_iter().filter(|(claim, _)| !ledger.is_claim_waived(claim));
            let unconfirmed: Vec<Finding> = unconfirmed.map(|(_, finding)| finding).collect();
            let Raised { open, mut waived } =
                ledger.raise(&reviewer.place, [opinion.findings, unconfirmed.clone()].concat());
            let blockers: Vec<Finding> =
                open.iter().filter(|it| opinion.blockers.contains(&it.id)).cloned().collect();
            waived.retain(|id| opinion.blockers.contains(id));
            reviewer.demanded = if blockers.is_empty() { unconfirmed } else { open };
            // A rejection demands them anew.
            lane.demands.withdraw(&reviewer.place);
            objections.add(&reviewer.place, Raised { open: blockers, waived });
        }
        let unasked =
            matter.own.iter().filter(|claim| ledger.is_claim_waived(claim) && !ledger.is_met(claim));
        unasked.for_each(|claim| objections.excuse(claim.id.clone().into()));
        (objections, unsure)
    }

    /// Opens one list of everyone's findings, the worst first.
    fn advise(&self, lane: &Lane, matter: &Matter) -> Raised {
        let mut ledger = lane.run.ledger();
        let opinions =
            self.reviewers.iter().filter_map(|it| it.opinion(&ledger, &matter.judged, &matter.claims));
        let findings = merge_duplicates(opinions.flat_map(|opinion| opinion.findings.clone()).collect());
        ledger.raise(&self.place.join(Job::Advice), findings)
    }
}

/// A judge that stops at a flaw in the design has rejected the work for it.
fn flaw_as_finding(report: &mut Report) {
    report.findings.push(ReportedFinding {
        severity: Severity::S4,
        kind: Some(Kind::DesignFlaw),
        title: headline(&report.summary, 200),
        detail: report.summary.clone(),
        ..ReportedFinding::default()
    });
    (report.status, report.verdict) = (Status::Done, Some(Verdict::Revise));
}
