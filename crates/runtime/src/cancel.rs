//! Ends a run, whether or not an engine holds it.

use std::thread;
use std::time::Duration;

use gatecrew_error::Result;
use gatecrew_journal::{CANCEL_SIGNAL, Home, Journal, Record, StoredRun, engine_of};
use gatecrew_plan::Problem;
use gatecrew_protocol::Status;

use crate::driver::{Driver, Observer};

pub struct Cancelled {
    pub record: Record,
    /// No engine was live, so none has told the person.
    pub was_idle: bool,
}

/// Returns once the work in hand is saved.
pub fn cancel(
    home: &Home,
    journal: Journal,
    run: StoredRun,
    observer: &mut dyn Observer,
) -> Result<Cancelled> {
    if let Some(engine) = engine_of(home, &run.id)? {
        // Whoever holds a run that is over has it open, and would only lose their shell.
        if home.opening(&run.id).exists() {
            require_unfinished(Record::load(home, &journal, run.clone())?.summary.status)?;
        }
        let unreachable = || Problem::new(format!("the engine of run {} can't be reached from here", run.id));
        let hint = "cancel it as the user, and in the container, that started it";
        let sent = engine.and_then(|pid| rustix::process::kill_process(pid, CANCEL_SIGNAL).ok());
        while engine_of(home, &run.id)?.is_some() {
            sent.ok_or_else(|| unreachable().hint(hint))?;
            thread::sleep(Duration::from_millis(20));
        }
    }
    let mut driver = Driver::open(home, journal, run)?;
    require_unfinished(driver.record().summary.status)?;
    let was_idle = driver.record().summary.status != Status::Cancelled;
    if was_idle {
        driver.cancel()?;
        driver.drive(observer);
    }
    Ok(Cancelled { record: driver.into_record(), was_idle })
}

fn require_unfinished(status: Status) -> Result<()> {
    match status {
        Status::Passed | Status::Failed => {
            Err(Problem::new(format!("there is nothing to cancel: the run has {status}")).into())
        }
        _ => Ok(()),
    }
}
