//! How a person reaches the engine that holds a run.
//!
//! A letter is a file beside the run's lock, where the sandbox hides it as it does the journal. Whoever unlinks the
//! file has the letter: the engine to act on it, or the sender to take it back. The engine journals it, and only then
//! writes its reply to the file, which the sender still has open. So the inbox itself keeps nothing that matters.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use gatecrew_error::{At, Error, Result};
use gatecrew_protocol::{Action, Entry, Input};
use serde::{Deserialize, Serialize};

use crate::home::Home;
use crate::lock::engine_of;
use crate::record::Record;
use crate::row::{Content, Row};
use crate::store::Journal;

/// How long a letter may lie unread.
const PATIENCE: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(20);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Letter {
    Act(Action),
    Pause,
}

pub struct Inbox(PathBuf);

/// A letter that its sender can no longer take back.
pub struct Received {
    pub letter: Letter,
    file: File,
}

impl Received {
    pub fn reply(mut self, reply: Result<()>) {
        // A sender that hears nothing looks in the journal.
        let _ = serde_json::to_vec(&reply).map(|reply| self.file.write_all(&reply));
    }
}

impl Inbox {
    pub fn of(home: &Home, run: &str) -> Self {
        Self(home.blobs(run).join("inbox"))
    }

    fn letters(&self) -> impl Iterator<Item = PathBuf> {
        let files = fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.path());
        files.filter(|path| path.extension().is_some_and(|extension| extension == "letter"))
    }

    pub fn is_empty(&self) -> bool {
        self.letters().next().is_none()
    }

    /// Takes the oldest letter whose sender is still waiting.
    pub fn next(&self) -> Option<Received> {
        loop {
            let path = self.letters().min()?;
            let file = File::options().read(true).append(true).open(&path);
            fs::remove_file(&path).ok()?;
            let (mut file, mut line) = (file.ok()?, String::new());
            // The sender's lock ends with the sender.
            if file.try_lock_shared().is_ok() || BufReader::new(&mut file).read_line(&mut line).is_err() {
                continue;
            }
            match serde_json::from_str(&line) {
                Ok(letter) => return Some(Received { letter, file }),
                Err(_) => {
                    let error = Error::usage("the run's engine is of another release, and can't do that");
                    Received { letter: Letter::Pause, file }
                        .reply(Err(error.hint("pause it, and resume it")));
                }
            }
        }
    }

    /// True once the run's engine has the letter in the journal. False if there is no engine, or it has ended without.
    /// `record` is brought up to date.
    pub fn send(journal: &Journal, record: &mut Record, letter: &Letter) -> Result<bool> {
        let (home, run) = (record.home.clone(), record.run.id.clone());
        record.catch_up(journal, |_, _| Ok(()))?;
        let (mut file, path) = Self::of(&home, &run).post(letter)?;
        let (began, mut reply) = (Instant::now(), Vec::new());
        let replied = loop {
            // Asked before reading: an engine that ends in between has replied by then.
            let is_alive = engine_of(&home, &run)?.is_some();
            file.read_to_end(&mut reply).at(&path)?;
            if let Ok(replied) = serde_json::from_slice::<Result<()>>(&reply) {
                break replied.map(|()| true)?;
            } else if !is_alive {
                take_back(&path)?;
                break false;
            } else if began.elapsed() > PATIENCE && take_back(&path)? {
                let error =
                    Error::usage(format!("the engine of run {run} doesn't answer, so nothing was sent"));
                return Err(
                    error.hint("if it is suspended, let it go on; or end it with Ctrl-C, and try again")
                );
            }
            thread::sleep(POLL);
        };
        let mut is_journalled = replied;
        record.catch_up(journal, |_, row| {
            is_journalled |= letter.is_in(row);
            Ok(())
        })?;
        Ok(is_journalled)
    }

    /// Returns the file, locked and at its end, and where it lies.
    fn post(&self, letter: &Letter) -> Result<(File, PathBuf)> {
        fs::create_dir_all(&self.0).at(&self.0)?;
        let order = format!("{:020}-", jiff::Timestamp::now().as_microsecond());
        let mut draft = tempfile::Builder::new().prefix(&order).tempfile_in(&self.0).at(&self.0)?;
        let (path, line) = (draft.path().with_extension("letter"), serde_json::to_string(letter)? + "\n");
        draft.write_all(line.as_bytes()).and_then(|()| draft.as_file().lock()).at(&path)?;
        Ok((draft.persist(&path).at(&path)?, path))
    }
}

impl Letter {
    fn is_in(&self, row: &Row) -> bool {
        match (self, &row.content) {
            (
                Self::Act(sent),
                Content::Entry(Entry::Input(Input::Steered(action) | Input::Continued { action, .. })),
            ) => sent == action,
            _ => false,
        }
    }
}

/// False if the engine has it.
fn take_back(letter: &Path) -> Result<bool> {
    match fs::remove_file(letter) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        removed => removed.at(letter).map(|()| true),
    }
}
