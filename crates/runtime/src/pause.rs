//! Stops a run for now, whether or not an engine holds it.

use std::thread;
use std::time::Duration;

use gatecrew_error::Result;
use gatecrew_journal::{Home, Inbox, Journal, Letter, Record, StoredRun, engine_of};

use crate::driver::{Driver, Observer};

/// Returns the run, held, once the work in hand is saved. One that had stopped already is as it was.
pub fn pause(home: &Home, journal: Journal, run: StoredRun, observer: &mut dyn Observer) -> Result<Driver> {
    if let Some(engine) = engine_of(home, &run.id)? {
        crate::require_closed(home, &run.id)?;
        Inbox::send(&journal, &mut Record::load(home, &journal, run.clone())?, &Letter::Pause)?;
        while engine_of(home, &run.id)? == Some(engine) {
            thread::sleep(Duration::from_millis(20));
        }
    }
    let mut driver = Driver::open(home, journal, run)?;
    if driver.was_cut_off() {
        driver.pause()?;
        driver.drive(observer);
    }
    Ok(driver)
}
