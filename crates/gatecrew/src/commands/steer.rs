//! The commands that go on with a run, or end it.

use std::thread;
use std::time::Duration;

use gatecrew_engine::{self as engine, Action, Decision, Status};
use gatecrew_plan::Problem;
use gatecrew_runtime::{CANCEL_SIGNAL, Driver, Result, engine_of, require_backend};

use super::Found;
use crate::args::{Answer, Drive, Id, Resume, Which};
use crate::exit::Exit;
use crate::session::Session;
use crate::terminal::{self, Narrator};

pub fn answer(args: Answer) -> Result<Exit> {
    let decision = [(args.approve, Decision::Approve), (args.reject, Decision::Reject)]
        .into_iter()
        .find(|(given, _)| *given);
    let answer = engine::Answer {
        decision: decision.map(|(_, decision)| decision),
        text: args.text,
        waive: args.waive,
        task: args.task,
        document: None,
    };
    go_on(&args.id, &args.drive, |_| Ok(Action::Answer(answer)))
}

pub fn resume(args: Resume) -> Result<Exit> {
    go_on(&args.id, &args.drive, |driver| {
        let (limits, settings) = (&args.limits, &driver.record().summary.start.plan.settings);
        limits.overrides().limits(settings.limits.clone())?;
        if let Some(backend) = &limits.backend {
            require_backend(settings, backend, driver.repository())?;
        }
        Ok(Action::Resume(engine::Resume {
            backend: limits.backend.clone(),
            parallel: limits.parallel,
            calls: limits.max_calls,
            usd: limits.max_usd,
            rounds: args.rounds,
        }))
    })
}

fn go_on(id: &Id, flags: &Drive, action: impl FnOnce(&Driver) -> Result<Action>) -> Result<Exit> {
    let Found { home, journal, run } = Found::by(id)?;
    let session = Session::new()?;
    let mut driver = Driver::open(&home, journal, run)?;
    driver.go_on(action(&driver)?, flags.no_sandbox)?;
    Ok(session.drive(driver, &flags.output))
}

pub fn cancel(args: &Which) -> Result<Exit> {
    let Found { home, journal, run } = Found::by(&args.id)?;
    if let Some(engine) = engine_of(&home, &run.id)? {
        let unreachable = || Problem::new(format!("the engine of run {} can't be reached from here", run.id));
        let hint = "cancel it as the user, and in the container, that started it";
        let sent = engine.and_then(|pid| rustix::process::kill_process(pid, CANCEL_SIGNAL).ok());
        while engine_of(&home, &run.id)?.is_some() {
            sent.ok_or_else(|| unreachable().hint(hint))?;
            thread::sleep(Duration::from_millis(20));
        }
    }
    let mut driver = Driver::open(&home, journal, run)?;
    match driver.record().summary.status {
        status @ (Status::Passed | Status::Failed) => {
            return Err(Problem::new(format!("there is nothing to cancel: the run has {status}")).into());
        }
        Status::Cancelled => {}
        Status::Running | Status::Paused => {
            driver.cancel()?;
            driver.drive(&mut Narrator::live());
        }
    }
    terminal::result(driver.record(), &args.output);
    Ok(Exit::Done)
}
