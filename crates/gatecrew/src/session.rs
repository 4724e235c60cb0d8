//! Drives a run: narration, signals, and the result at the end.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use gatecrew_error::Result;
use gatecrew_journal::{CANCEL_SIGNAL, Record};
use gatecrew_protocol::Status;
use gatecrew_runtime::{Control, Driver};
use signal_hook::iterator::Signals;

use crate::args::Output;
use crate::commands::trying::leave_running;
use crate::exit::Exit;
use crate::notifier::{Notifier, notify};
use crate::{detach, person, terminal};

/// Catches signals from before the run exists, so that none finds it without a handler.
pub struct Session(Signals);

impl Session {
    pub fn new() -> Result<Self> {
        crate::signals::stopping(&[CANCEL_SIGNAL.as_raw()]).map(Self)
    }

    pub fn drive(self, driver: Driver, output: &Output) -> Exit {
        self.drive_to_record(driver, output).0
    }

    pub fn drive_to_record(self, mut driver: Driver, output: &Output) -> (Exit, Record) {
        let interrupted = self.listen(driver.control());
        detach::let_go(|| {
            let mut record = driver.record().clone();
            (record.summary.status, record.summary.reason) = (Status::Running, None);
            record.summary.questions.clear();
            terminal::result(&record, output);
        });
        let drive = |driver: &mut Driver| {
            driver.drive(&mut Notifier::live());
            if driver.record().summary.status == Status::Paused && !interrupted.load(Ordering::Relaxed) {
                leave_running(driver.record());
            }
        };
        drive(&mut driver);
        let mut left_paused = false;
        while !output.json
            && driver.can_go_on()
            && !interrupted.load(Ordering::Relaxed)
            && let Some(question) = person::open_question(driver.record())
        {
            // The person may have walked away from the terminal.
            notify(driver.record());
            left_paused = !person::ask(&mut driver, &question, &interrupted);
            if left_paused {
                break;
            }
            drive(&mut driver);
        }
        let record = driver.into_record();
        terminal::result(&record, output);
        if !left_paused {
            notify(&record);
        }
        match record.summary.status {
            Status::Paused if interrupted.load(Ordering::Relaxed) => (Exit::Interrupted, record),
            status => (status.into(), record),
        }
    }

    /// The first signal stops the run once its work is saved. A second leaves at once, which loses nothing
    /// either: resuming finds the work.
    fn listen(mut self, control: Control) -> Arc<AtomicBool> {
        let interrupted = Arc::new(AtomicBool::new(false));
        let flag = interrupted.clone();
        thread::spawn(move || {
            for signal in self.0.forever() {
                if signal == CANCEL_SIGNAL.as_raw() {
                    flag.store(true, Ordering::Relaxed);
                    control.halt(Status::Cancelled, "You cancelled it.");
                } else if flag.swap(true, Ordering::Relaxed) {
                    std::process::exit(Exit::Interrupted as i32);
                } else {
                    control.halt(Status::Paused, "It was interrupted. Nothing is lost.");
                }
            }
        });
        interrupted
    }
}
