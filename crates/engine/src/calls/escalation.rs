//! What a role can't settle goes to the role that handles it, or else to the person. The answer is kept for
//! every later call of the lane.

use gatecrew_plan::{Access, Agent, Handler, RoleRef};
use gatecrew_protocol::{Call, Event, Exchange, Options, Place, Segment, Source, Text, Work};
use gatecrew_report::{Report, Status, headline};

use crate::calls::attempts::{Attempts, Reported};
use crate::calls::enlisting::enlist;
use crate::calls::{blocked, request};
use crate::lane::Lane;
use crate::lane::authors::{AuthorId, Change};
use crate::lane::inspecting::outside;
use crate::run::Flow;
use crate::run::questions::{Ask, Reply};

/// How many times the roles of one lane may turn to each other before the person is asked.
pub(crate) const ESCALATIONS: u32 = 3;
const DOCUMENTS: &str = "**/*.md";

/// Who has raised something, and what they were doing.
#[derive(Clone, Copy)]
pub(crate) struct Asker<'a> {
    pub place: &'a Place,
    pub role: &'a str,
    pub assignment: &'a Text,
}

pub(crate) async fn escalate(lane: &mut Lane, asker: Asker<'_>, report: &Report) -> Flow<()> {
    let situation = match report.status {
        Status::Blocked => "is blocked",
        Status::DesignFlaw => "found a flaw in the design",
        Status::SpecGap => "found a gap in the spec",
        Status::Unclear => "finds the task unclear",
        Status::Contradiction => "found a contradiction",
        Status::GaveUp => "gave up",
        Status::Question | Status::Done => "asks",
    };
    let mut question = format!("{} {situation}: {}", asker.role, report.summary);
    let need = (report.status == Status::Blocked && lane.task().is_some()).then_some(report.summary.as_str());
    let has_escalations = lane.authors.escalations() < ESCALATIONS;
    if let Some(need) = need.filter(|_| has_escalations) {
        let named =
            report.tasks.iter().flatten().cloned().chain(blocked::tasks_named_in(lane, need)).collect();
        if blocked::wait_for(lane, named).await {
            lane.authors.count_escalation();
            return Ok(());
        }
    }
    // A role that sees everything could tell a blind one what is hidden from it.
    let is_blind = lane.run.blinds().is_blind(asker.place);
    let handler = lane.run.plan().workflow.escalate.get(&report.status);
    match handler.filter(|handler| *handler != asker.role && !is_blind).cloned() {
        Some(handler) if has_escalations => {
            lane.authors.count_escalation();
            return ask_role(lane, asker, &handler, question, need).await;
        }
        Some(_) => {
            question.push_str(&format!(
                "\nThe roles have used their {ESCALATIONS} escalations, so this is for you."
            ));
        }
        None => {}
    }
    ask_person(lane, asker, question, report.status != Status::GaveUp).await
}

pub(crate) async fn consult(
    lane: &mut Lane,
    asker: Asker<'_>,
    handler: &Handler,
    question: String,
) -> Flow<()> {
    match handler {
        Handler::Role(role) => ask_role(lane, asker, role, question, None).await,
        Handler::Person => ask_person(lane, asker, question, true).await,
    }
}

/// `need` is what a blocked task says that it lacks. The answer may then be other tasks to wait for.
async fn ask_role(
    lane: &mut Lane,
    asker: Asker<'_>,
    role: &str,
    question: String,
    need: Option<&str>,
) -> Flow<()> {
    announce(lane, asker, Some(role), &question);
    let place = asker.place.join(Segment::Role(role.to_owned()));
    let (mut conversation, writer) = (None, writer(lane, &place, role).await);
    loop {
        let call = Call {
            access: writer.map_or(Access::Read, |_| Access::Write),
            paths: writer.map(|id| lane.authors[id].agent.paths.clone()).unwrap_or_default(),
            round: 1,
            prompt: asker.assignment.clone(),
            consulted: Some(question.clone()),
            specs: lane.run.forge().specs.clone(),
            other_tasks: need.map(|_| blocked::other_tasks(lane)),
            conversation,
            ..request::call(lane, &place, role)
        };
        let mut attempts = Attempts::new(call, false);
        let earlier = lane.run.past().calls.of(&place).and_then(|role| role.done.clone());
        let reported = match earlier.filter(|_| lane.authors.take_up_answer(asker.place)) {
            Some((report, document)) => {
                // The restart may have come before its files were committed.
                let written = lane.run.past().calls.of(&place).and_then(|role| role.changes.last().cloned());
                if let Some((id, (_, snapshot))) =
                    writer.zip(written.filter(|it| it.0.tree == lane.head().tree))
                {
                    take_documents(lane, id, Work { snapshot, ..Work::default() }).await;
                }
                Some(Reported { report, document })
            }
            None if let Some(id) = writer => Some(answer_and_write(lane, id, &mut attempts).await?),
            None => attempts.report(&lane.run).await?,
        };
        let Some(Reported { report, document }) = reported else {
            unreachable!("only an optional role is skipped")
        };
        if report.status == Status::Done {
            let by = Source::Role(role.to_owned());
            lane.answers.add(Exchange { question: Some(question), answer: document.into(), by });
            if let Some(need) = need {
                let mut named = blocked::tasks_named_in(lane, &report.summary);
                match report.tasks {
                    Some(tasks) => named.extend(tasks),
                    None if named.is_empty() => named.extend(blocked::missing_work(lane, need)),
                    None => {}
                }
                blocked::wait_for(lane, named).await;
            }
            return Ok(());
        }
        // The role that takes questions passes on those that it can't answer, and has nothing to add afterwards.
        let handles =
            |status: Status| lane.run.plan().workflow.escalate.get(&status).map(|handler| handler == role);
        if handles(Status::Question) == Some(true) && handles(report.status) != Some(false) {
            let question = format!("{question}\n{role} passes this to you: {}", report.summary);
            return ask_person(lane, asker, question, true).await;
        }
        conversation = attempts.conversation().cloned();
        Box::pin(escalate(lane, Asker { place: &place, role, ..asker }, &report)).await?;
    }
}

/// The author as whom `role` may change files while it answers: itself if it has worked here, or else a new one that
/// keeps to documents and to what it owns. Tasks run side by side, so there it only answers.
async fn writer(lane: &mut Lane, place: &Place, role: &str) -> Option<AuthorId> {
    let run = lane.run.clone();
    let owns =
        &run.plan().roles.get(role).filter(|it| it.access == Access::Write && lane.task().is_none())?.owns;
    let is_own = |id: &AuthorId| lane.authors[*id].role == role && lane.authors[*id].task.is_none();
    if let Some(id) = lane.authors.writers().into_iter().rfind(is_own) {
        return Some(id);
    }
    // A run that only reads must not end with a change.
    lane.authors.writers().first()?;
    let paths = owns.iter().cloned().chain([DOCUMENTS.to_owned()]).collect();
    let agent =
        Agent { role: RoleRef::Role(role.to_owned()), paths, may_change_nothing: true, ..Agent::default() };
    Some(enlist(lane, place.clone(), &agent, false).await)
}

async fn answer_and_write(lane: &mut Lane, id: AuthorId, attempts: &mut Attempts) -> Flow<Reported> {
    loop {
        let tried = attempts.next(&lane.run, lane.head().clone()).await?;
        if let Some(work) = tried.work {
            take_documents(lane, id, work).await;
        }
        if let Some(reported) = tried.reported {
            return Ok(reported);
        }
    }
}

async fn take_documents(lane: &mut Lane, id: AuthorId, work: Work) {
    let (author, before) = (lane.authors[id].clone(), lane.head().clone());
    lane.record(&author.place, work, None).await;
    let change = lane.inspect_between(&before, lane.head()).await;
    if outside(&change, &author.limits()).is_empty() {
        lane.authors.amend(Change { author: id, before, after: lane.work.head().clone() });
    } else {
        // It has no later turn in which to put them back. They stay under its refs.
        lane.run.emit(Event::Discarded { role: author.role.clone(), files: change.changed.clone() });
        lane.work.forget(&author.place);
        lane.commit(before.tree).await;
    }
}

async fn ask_person(lane: &mut Lane, asker: Asker<'_>, question: String, approve: bool) -> Flow<()> {
    lane.run.on_course()?;
    announce(lane, asker, None, &question);
    let ask = Ask::new(&question, Options { approve, text: true, ..Options::default() });
    let answer = match lane.ask(asker.place, ask).await? {
        Reply::Words(words) | Reply::Approved { note: Some(words), .. } => words,
        Reply::Approved { note: None, .. } => "Approved: go ahead.".into(),
        Reply::Waived(_) | Reply::Resumed { .. } => return Ok(()),
    };
    lane.answers.hear(Some(question), answer);
    Ok(())
}

fn announce(lane: &Lane, asker: Asker<'_>, to: Option<&str>, question: &str) {
    let question = headline(&question.replace('\n', " "), 300);
    lane.run.emit(Event::Escalated { from: asker.role.to_owned(), to: to.map(str::to_owned), question });
}
