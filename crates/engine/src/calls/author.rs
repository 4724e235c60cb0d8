//! An author's turn: it does the work of a step, or addresses what the gates found.

use gatecrew_plan::Expect;
use gatecrew_protocol::{Call, Event, Finding, Source};
use gatecrew_report::Status;

use crate::calls::attempts::{Attempts, Reported};
use crate::calls::escalation::{Asker, escalate};
use crate::calls::finder::find_checks;
use crate::calls::request;
use crate::lane::Lane;
use crate::lane::authors::{Author, AuthorId, Change};
use crate::lane::checking::check_base;
use crate::lane::obstacles;
use crate::lane::outputs::Output;
use crate::run::Flow;

/// Calls an author until it says that it is done. `None` if it is optional, and was skipped.
pub(crate) async fn turn(lane: &mut Lane, id: AuthorId, mut findings: Vec<Finding>) -> Flow<Option<Output>> {
    let (before, mut discarded) = (lane.head().tree.clone(), Vec::new());
    // The person's feedback may bring along findings that didn't block.
    let has_feedback = lane.has_feedback();
    let rejects = |finding: &Finding| {
        !matches!(finding.source, Source::Person | Source::Merge)
            && (finding.remark.severity.blocks() || !has_feedback)
    };
    if findings.iter().any(rejects) {
        lane.authors[id].climb_for_round(lane.run.plan());
    }
    loop {
        let reported = match lane.authors[id].raised.take() {
            Some((report, document)) => Some(Reported { report, document }),
            None => call(lane, id, &findings, &mut discarded).await?,
        };
        let Author { place, role, prompt, .. } = lane.authors[id].clone();
        let Some(Reported { report, document }) = reported else {
            // What it left half done stays under its refs.
            lane.work.forget(&place);
            if lane.head().tree != before {
                lane.commit(before).await;
            }
            lane.authors.skip_turn();
            return Ok(None);
        };
        if report.status == Status::Done {
            lane.authors[id].round += 1;
            lane.authors[id].document = Some(document.clone());
            lane.authors.finish_turn(id, (&before, &lane.work.head().tree), &report.summary, &discarded);
            if report.has_failed {
                lane.authors[id].failure.get_or_insert_with(|| (report.clone(), document.clone()));
            }
            lane.hear_disputes(&role, &report, &findings);
            return Ok(Some(lane.authors[id].said(report, document)));
        }
        if lane.authors[id].climb_past(lane.run.plan(), &report) {
            continue;
        }
        escalate(lane, Asker { place: &place, role: &role, assignment: &prompt }, &report).await?;
        // Waiting for other work may have brought conflicts.
        let new: Vec<Finding> = lane.feedback().into_iter().filter(|new| !findings.contains(new)).collect();
        findings.extend(new);
    }
}

/// A call is turned away if the setup fails on the base. If gatecrew was in its way, the person can cure that. If it
/// was only detected, another may do.
pub(crate) async fn mend_setup(lane: &Lane, is_obstructed: bool) -> Flow<()> {
    let (checks, is_a_guess) = (lane.run.checks().usual(), lane.run.plan().detection.detected_setup);
    if !(is_a_guess || is_obstructed) || lane.run.checks().setup().is_none() {
        return Ok(());
    }
    if let Err(failed) = check_base(lane, &checks).await {
        let why = lane.run.spending().take_refusals();
        obstacles::clear(&lane.run).await?;
        if failed.obstacles.is_empty() && !(is_a_guess && find_checks(&lane.run, &[*failed]).await?) {
            lane.run.spending().restore_refusals(why);
        }
    }
    Ok(())
}

/// The attempts at an author's next turn.
pub(crate) async fn attempts(lane: &Lane, author: &Author, findings: &[Finding]) -> Attempts {
    let mut expects = author.agent.expects.clone();
    // Its bad report stands, so nothing that it could now say of the tests would count.
    expects.retain(|expect| *expect != Expect::Tests || !author.has_failed_tests());
    let call = Call {
        access: author.agent.access,
        task: author.task.as_deref().cloned(),
        round: author.round,
        rung: author.rung,
        candidate: author.candidate,
        rewinds: author.rewinds,
        prompt: author.prompt.clone(),
        expects,
        max_criteria: author.agent.max_criteria,
        paths: author.agent.paths.clone(),
        findings: findings.to_vec(),
        conversation: author.conversation.clone(),
        proves: author.agent.proves,
        earlier: author.document.clone().filter(|_| !author.writes()),
        interrupted: author.was_interrupted,
        last_error: author.given_up.clone(),
        users_changes: lane.work.users_changes().to_vec(),
        ..request::call(lane, &author.place, &author.role)
    };
    Attempts::new(request::blinded(lane, call, author.agent.hides.as_ref()).await, author.agent.optional)
}

async fn call(
    lane: &mut Lane,
    id: AuthorId,
    findings: &[Finding],
    discarded: &mut Vec<String>,
) -> Flow<Option<Reported>> {
    let author = lane.authors[id].clone();
    let mut attempts = attempts(lane, &author, findings).await;
    lane.authors[id].note_call();
    while !attempts.is_skipped(&lane.run) {
        let before = lane.head().clone();
        let tried = attempts.next(&lane.run, before.clone()).await?;
        lane.authors[id].conversation = attempts.conversation().cloned();
        lane.authors[id].was_interrupted = attempts.was_interrupted();
        if !tried.discarded.is_empty() {
            discarded.clone_from(&tried.discarded);
            lane.run.emit(Event::Discarded { role: author.role.clone(), files: tried.discarded });
        }
        if let Some(work) = tried.work.filter(|_| author.writes()) {
            if findings.is_empty() && work.snapshot.tree != before.tree {
                let (request, _) = lane.say(&author.agent.prompt);
                lane.work.name(&request);
            } else if let Some(asked) = findings.iter().find(|finding| finding.source == Source::Person) {
                lane.work.name(&asked.remark.title);
            }
            let message = tried.reported.as_ref().and_then(|reported| reported.report.commit.as_deref());
            lane.record(&author.place, work, message).await;
            lane.authors.credit(Change { author: id, before, after: lane.work.head().clone() });
        }
        if attempts.was_refused() {
            mend_setup(lane, tried.is_obstructed).await?;
        }
        if tried.reported.is_some() {
            return Ok(tried.reported);
        }
    }
    Ok(None)
}
