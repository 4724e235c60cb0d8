//! What a call is given, and what a blind one isn't. The runtime keeps the latter out of the call's files.

use std::collections::BTreeSet;

use gatecrew_plan::{Action, Hidden, Piece, Reference};
use gatecrew_protocol::{Blindfold, Call, Exchange, Finding, Place, Source, Subject, Text};
use gatecrew_report::{ReportedFinding, Task};

use crate::lane::Lane;

const WITHHELD: &str = "Its words are withheld, since they may show what is hidden from you.";

/// What every call in a lane is given.
pub(crate) fn call(lane: &Lane, participant: &Place, role: &str) -> Call {
    let context = lane.run.plan().workflow.context.as_ref();
    Call {
        role: role.to_owned(),
        participant: participant.clone(),
        task: lane.task().map(|task| Task::clone(task)),
        start: lane.head().clone(),
        base: lane.base().commit.clone(),
        context: context.map(|context| lane.fill(context)).unwrap_or_default(),
        answers: lane.answers.all().to_vec(),
        waived: lane.run.ledger().waivers(lane.position.lane()),
        ..Call::default()
    }
}

pub(crate) async fn blindfold(lane: &Lane, hidden: &Hidden) -> Blindfold {
    let (changes, mut files) = (lane.run.blinds().changes_by(&hidden.steps), BTreeSet::new());
    for (before, after) in changes {
        files.extend(lane.inspect_between(&before, &after).await.changed.iter().cloned());
    }
    Blindfold { paths: hidden.paths.clone(), files }
}

/// Whether the lane's task was written by a hidden step.
pub(crate) fn hides_task(lane: &Lane, hidden: &Hidden) -> bool {
    let is_hidden =
        |action: &Action| matches!(action, Action::Each(each) if hidden.steps.contains(&each.source));
    lane.task().is_some() && lane.run.plan().workflow.all_steps().iter().any(|step| is_hidden(&step.action))
}

/// The call, without any words of someone who could see what it hides.
pub(crate) async fn blinded(lane: &Lane, mut call: Call, hides: Option<&Hidden>) -> Call {
    let Some(hidden) = hides else { return call };
    let blindfold = blindfold(lane, hidden).await;
    let hides_files = !blindfold.paths.is_empty() || !blindfold.files.is_empty();
    let mut blinds = lane.run.blinds();

    let before = blinds.blind(&call.participant, hidden, lane.answers.all().len());
    let own = format!("{} ", call.role);
    let answers =
        lane.answers.all().iter().skip(before).filter(|exchange| exchange.by == Source::Person).cloned();
    let answers = answers.map(|exchange| Exchange {
        question: exchange.question.filter(|asked| asked.starts_with(&own)),
        ..exchange
    });
    call.answers = answers.collect();
    call.waived.clear();
    call.users_changes.clear();
    call.dismissable.clear();

    let is_of_the_run =
        |piece: &Piece| matches!(piece, Piece::Value(Reference::Step { .. } | Reference::Item(_)));
    if lane.run.plan().workflow.context.as_ref().is_some_and(|context| context.0.iter().any(is_of_the_run)) {
        call.context = Text::default();
    }
    if let Some(task) = call.task.as_mut().filter(|_| hides_task(lane, hidden)) {
        *task = Task { id: task.id.clone(), paths: task.paths.clone(), ..Task::default() };
    }
    if let Some(Subject::Change { checks }) = call.subject.as_mut().filter(|_| hides_files) {
        for check in checks {
            (check.excerpt, check.failures, check.log) = (WITHHELD.into(), Vec::new(), None);
        }
    }
    for finding in &mut call.findings {
        let could_see = finding.source.roles().iter().any(|role| !blinds.has_reviewed_without(role, hidden));
        let title = match &finding.source {
            source if could_see => format!("{source} found a fault"),
            Source::Check if hides_files => format!("{} fails", finding.id),
            _ if finding.log.is_some() && hides_files => finding.remark.title.clone(),
            _ => continue,
        };
        let remark = ReportedFinding { title, detail: WITHHELD.into(), ..finding.remark.clone() };
        *finding = Finding::new(finding.id.clone(), finding.source.clone(), remark);
    }
    Call { blindfold: Some(blindfold), ..call }
}
