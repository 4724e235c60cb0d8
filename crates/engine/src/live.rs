//! A run whose workflow is under way: takes inputs one at a time, and goes as far as each lets it.

use futures::executor::LocalPool;
use futures::task::LocalSpawnExt;
use gatecrew_protocol::{Action, Entry, Event, Input, Resume, Snapshot, Start, Status, Stop};

use crate::past::Past;
use crate::run::Run;
use crate::run::course::Redirect;
use crate::steps::workflow;

pub(crate) struct Live {
    pub run: Run,
    pool: LocalPool,
    stopped: Option<Stop>,
}

impl Live {
    pub fn start(start: Start, past: Past, now: i64) -> (Self, Vec<Entry>) {
        let run = Run::new(start, past, now);
        run.executor().spawn(workflow::live(run.clone()));
        let mut live = Self { run, pool: LocalPool::new(), stopped: None };
        let entries = live.advance();
        (live, entries)
    }

    pub fn stopped(&self) -> Option<&Stop> {
        self.stopped.as_ref()
    }

    pub fn feed(&mut self, input: Input, now: i64) -> Vec<Entry> {
        self.run.course().set_time(now);
        match input {
            Input::Started(_) | Input::Noted(_) | Input::Restarted => {}
            Input::Finished { key, outcome } => self.run.requests().finish(&key, outcome),
            Input::Halted(stop) => self.run.course().stop(stop),
            Input::Continued { action, tip } => {
                self.stopped = None;
                self.go_on(action, tip);
            }
            Input::Steered(action) => self.go_on(action, None),
        }
        self.run.executor().wake();
        self.advance()
    }

    fn advance(&mut self) -> Vec<Entry> {
        loop {
            self.pool.run_until_stalled();
            let spawned = self.run.executor().take_spawned();
            if spawned.is_empty() {
                break;
            }
            for work in spawned {
                self.pool.spawner().spawn_local(work).expect("the pool is alive");
            }
        }
        if let Some(stop) = self.stop().filter(|stop| self.stopped.as_ref() != Some(stop)) {
            self.run.emit(Event::Stopped(stop.clone()));
            self.stopped = Some(stop);
        }
        self.run.outbox().take()
    }

    /// Pauses if only the person can help, and says how the run stands once nothing is left to perform.
    fn stop(&self) -> Option<Stop> {
        let (run, requests) = (&self.run, self.run.requests());
        let is_idle = requests.is_empty() || (requests.are_all_background() && !run.executor().is_joining());
        if is_idle && !run.is_halted() && run.questions().all().next().is_some() {
            run.course().stop(Stop { status: Status::Paused, reason: None });
        }
        let mut stop = run.course().halt().filter(|_| requests.is_empty())?.clone();
        if !stop.is_final() {
            stop.reason.get_or_insert_with(|| run.questions().needs());
        }
        if let Some(place) = run.branch().held_in() {
            let held = format!(
                "{} lacks the latest work: it is checked out in {place}, and moving it would leave the files there \
                 behind. Switch to another branch there, then resume.",
                run.start().kind.name().unwrap_or_default()
            );
            stop.reason = Some(stop.reason.into_iter().chain([held]).collect::<Vec<_>>().join("\n\n"));
        }
        Some(stop)
    }

    fn go_on(&self, action: Action, tip: Option<Snapshot>) {
        let run = &self.run;
        tip.inspect(|tip| run.see_branch(tip));
        run.branch().hope();
        // A task keeps its base until it merges, so new commits leave its question as it was.
        let is_over = run.course().halt().is_some_and(Stop::is_final);
        let reaches_tasks = is_over || matches!(action, Action::Revise(_) | Action::Address(_));
        let give_feedback = |comment: String| {
            run.tasks().give_feedback(&comment);
            run.course().redirect(Redirect::Feedback(comment));
        };
        match action {
            Action::Resume(resume) => self.resume(&resume),
            Action::Answer(answer) => {
                let waivers = run.questions().answer(&answer);
                waivers.into_iter().for_each(|waiver| run.waive(waiver));
            }
            Action::Revise(comments) => comments.into_iter().for_each(give_feedback),
            Action::Address(comments) => {
                comments.iter().map(|comment| comment.text.clone()).for_each(give_feedback);
                run.forge().unreplied.extend(comments);
            }
            Action::Update { from, at } => run.course().redirect(Redirect::Update { from, at }),
            Action::Edit(edit) => run.take_edit(*edit),
        }
        let (is_main_redirected, has_edits) = (run.is_redirected(), run.tasks().has_edits());
        let has_news = is_main_redirected || has_edits;
        if has_news {
            run.questions().redirect(|question| match question.task {
                Some(_) => reaches_tasks || run.tasks().is_redirected(&question.key.place.lane()),
                None => is_main_redirected || is_over,
            });
        }
        run.course().go_on(has_news);
    }

    fn resume(&self, resume: &Resume) {
        let run = &self.run;
        run.spending().resume(resume);
        if resume.pull_requests.is_some() {
            run.forge().pull_requests = resume.pull_requests;
            // A run that has passed hands over again, this time with the pull request.
            run.course().go_on_from(Status::Passed);
        }
        let rounds = resume.rounds.filter(|rounds| *rounds > 0);
        if !run.questions().all().any(|question| question.options.rounds) {
            run.course().add_spare_rounds(rounds.unwrap_or(0));
        }
        run.questions().resume(rounds);
    }
}

impl Drop for Live {
    /// Background work holds a handle on the run that holds it.
    fn drop(&mut self) {
        let checks = self.run.checks().take_background();
        let inspections = std::mem::take(&mut *self.run.inspections());
        drop((checks, inspections));
    }
}
