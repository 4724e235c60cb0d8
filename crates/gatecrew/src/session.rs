//! Drives a run in the foreground: narration, signals, and the result at the end.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use gatecrew_engine::Status;
use gatecrew_runtime::{CANCEL_SIGNAL, Control, Driver, Result};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::args::Output;
use crate::exit::Exit;
use crate::terminal::{self, Narrator};

/// Catches signals from before the run exists, so that none finds it without a handler.
pub struct Session(Signals);

impl Session {
    pub fn new() -> Result<Self> {
        let signals = Signals::new([SIGINT, SIGTERM, SIGHUP, CANCEL_SIGNAL.as_raw()]);
        Ok(Self(signals.map_err(gatecrew_process::Error::from)?))
    }

    pub fn drive(self, mut driver: Driver, output: &Output) -> Exit {
        let interrupted = self.listen(driver.control());
        driver.drive(&mut Narrator::live());
        let record = driver.record();
        terminal::result(record, output);
        match record.summary.status {
            Status::Paused if interrupted.load(Ordering::Relaxed) => Exit::Interrupted,
            status => status.into(),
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
