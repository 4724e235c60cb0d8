//! What a role can't settle goes to the role that handles it, or else to the person. The answer is kept for
//! every later call of the lane.

use gatecrew_plan::{Access, Handler};
use gatecrew_report::{Report, Status, headline};

use crate::call::{Attempts, Reported};
use crate::lane::Lane;
use crate::protocol::{Call, Event, Exchange, Options, Part, Text};
use crate::run::{Flow, Reply};

/// How many times the roles of one lane may turn to each other before the person is asked.
pub(crate) const ESCALATIONS: u32 = 3;

/// Who has raised something, and what they were doing.
#[derive(Clone, Copy)]
pub(crate) struct Asker<'a> {
    pub seat: &'a str,
    pub role: &'a str,
    pub assignment: &'a Text,
    /// It is a task that is blocked, so the answer may be other tasks to wait for.
    pub blocked: bool,
}

impl Lane {
    pub async fn escalate(&mut self, seat: &str, role: &str, assignment: &Text, report: &Report) -> Flow<()> {
        let situation = match report.status {
            Status::Blocked => "is blocked",
            Status::DesignFlaw => "found a flaw in the design",
            Status::SpecGap => "found a gap in the spec",
            Status::Unclear => "finds the task unclear",
            Status::Contradiction => "found a contradiction",
            Status::GaveUp => "gave up",
            Status::Question | Status::Done => "asks",
        };
        let (asker, mut question) = (
            Asker { seat, role, assignment, blocked: false },
            format!("{role} {situation}: {}", report.summary),
        );
        let blocked = report.status == Status::Blocked && self.task.is_some();
        if blocked && self.escalations < ESCALATIONS {
            let named =
                report.tasks.iter().flatten().cloned().chain(self.tasks_named_in(&report.summary)).collect();
            if Box::pin(self.wait_for(named)).await {
                self.escalations += 1;
                return Ok(());
            }
        }
        let asker = Asker { blocked, ..asker };
        match self
            .run
            .plan()
            .workflow
            .escalate
            .get(&report.status)
            // A role that sees everything could tell a blind one what is hidden from it.
            .filter(|handler| *handler != role && !self.run.state().blinds.has(seat))
            .cloned()
        {
            Some(handler) if self.escalations < ESCALATIONS => {
                self.escalations += 1;
                return self.consult(asker, &Handler::Role(handler), question).await;
            }
            Some(_) => question.push_str(&format!(
                "\nThe roles have used their {ESCALATIONS} escalations, so this is for you."
            )),
            None => {}
        }
        self.ask_person(asker, question, report.status != Status::GaveUp).await
    }

    pub async fn consult(&mut self, asker: Asker<'_>, handler: &Handler, question: String) -> Flow<()> {
        let Handler::Role(handler) = handler else { return self.ask_person(asker, question, true).await };
        self.announce(asker, Some(handler), &question);
        let seat = format!("{}/{handler}", asker.seat);
        let mut conversation = None;
        loop {
            let specs = self.run.state().specs.clone();
            let call = Call {
                access: Access::Read,
                round: 1,
                prompt: asker.assignment.clone(),
                consulted: Some(question.clone()),
                specs,
                other_tasks: asker.blocked.then(|| self.other_tasks()),
                conversation,
                ..self.call(&seat, handler)
            };
            let mut attempts = Attempts::new(call, false);
            let Some(Reported { report, document }) = attempts.report(&self.run).await? else {
                unreachable!("only an optional role is skipped")
            };
            if report.status == Status::Done {
                let answer = Text(vec![Part::Blob(document)]);
                self.answers.push(Exchange { question: Some(question.clone()), answer, by: handler.clone() });
                if asker.blocked {
                    let mut named = self.tasks_named_in(&report.summary);
                    match report.tasks {
                        Some(tasks) => named.extend(tasks),
                        None if named.is_empty() => named.extend(self.missing_work(&question)),
                        None => {}
                    }
                    Box::pin(self.wait_for(named)).await;
                }
                return Ok(());
            }
            // The role that takes questions passes on those that it can't answer, and has nothing to add afterwards.
            let escalate = &self.run.plan().workflow.escalate;
            if escalate.get(&Status::Question) == Some(handler)
                && escalate.get(&report.status).is_none_or(|next| next == handler)
            {
                let question = format!("{question}\n{handler} passes this to you: {}", report.summary);
                return self.ask_person(asker, question, true).await;
            }
            conversation = attempts.conversation().cloned();
            Box::pin(self.escalate(&seat, handler, asker.assignment, &report)).await?;
        }
    }

    async fn ask_person(&mut self, asker: Asker<'_>, question: String, approve: bool) -> Flow<()> {
        self.run.on_course()?;
        self.announce(asker, None, &question);
        let options = Options { approve, text: true, ..Options::default() };
        if let Reply::Answer(answer) = self.run.ask(asker.seat, question.clone(), options).await? {
            self.hear(Some(question), answer.text.unwrap_or_else(|| "Approved: go ahead.".into()));
        }
        Ok(())
    }

    fn announce(&self, asker: Asker<'_>, to: Option<&String>, question: &str) {
        let question = headline(&question.replace('\n', " "), 300);
        self.run.emit(Event::Escalated { from: asker.role.to_owned(), to: to.cloned(), question });
    }

    /// Keeps the person's words for all later calls.
    pub fn hear(&mut self, question: Option<String>, answer: String) {
        self.answers.push(Exchange {
            question,
            answer: Text(vec![Part::Value(answer)]),
            by: "the user".into(),
        });
    }
}
