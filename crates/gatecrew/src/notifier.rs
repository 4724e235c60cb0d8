//! Runs the person's `notify` command. Its failure changes nothing.

use std::sync::mpsc::{self, Sender};
use std::thread::{self, JoinHandle};

use gatecrew_journal::{Record, Row};
use gatecrew_runtime::Observer;

use crate::terminal::{self, Narrator};

pub fn notify(record: &Record) {
    if let Err(error) = gatecrew_runtime::notify(record, || terminal::summary(record)) {
        terminal::aside(&format!("warning: your `notify` command failed: {error}"));
    }
}

/// Narrates a drive, and notifies of each question that comes up while the run goes on.
pub struct Notifier {
    narrator: Narrator,
    /// The command may take seconds, which the run doesn't wait for.
    thread: Option<(Sender<Record>, JoinHandle<()>)>,
}

impl Notifier {
    pub fn live() -> Self {
        Self { narrator: Narrator::live(), thread: None }
    }
}

impl Observer for Notifier {
    fn row(&mut self, record: &Record, row: &Row) {
        self.narrator.row(record, row);
    }

    fn tick(&mut self, record: &Record) {
        self.narrator.tick(record);
    }

    fn asked(&mut self, record: &Record) {
        if record.summary.start.plan.settings.notify.is_none() {
            return;
        }
        let (sender, _) = self.thread.get_or_insert_with(|| {
            let (sender, records) = mpsc::channel();
            // The latest has every question that is open.
            let each = move || records.iter().for_each(|it| notify(&records.try_iter().last().unwrap_or(it)));
            (sender, thread::spawn(each))
        });
        // The thread listens for as long as the sender lives.
        let _ = sender.send(record.clone());
    }
}

impl Drop for Notifier {
    /// So the news of a question never comes after that of the run's end.
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.thread.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}
