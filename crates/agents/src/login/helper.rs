//! Runs a command from the user's own settings that prints a key. Such commands ask password managers and cloud tools,
//! which the sandbox hides, so they run outside it. A project's settings never supply one.

use std::collections::HashMap;
use std::ffi::OsString;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use gatecrew_process::{Capture, Exit, Flow, Job, Stop, Stream};

use super::User;
use crate::Ending;
use crate::child::Child;

/// As long as the programs keep a helper's key.
pub(super) const LIFE: Duration = Duration::from_secs(300);
/// Long enough for a person to unlock a password manager.
const PATIENCE: Duration = Duration::from_secs(120);
const OUTPUT_BYTES: usize = 1 << 20;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Helper {
    /// What the user's settings call it.
    pub name: String,
    pub command: Vec<OsString>,
    pub env: Vec<(OsString, OsString)>,
    /// How long what it prints may be used.
    pub life: Duration,
}

type Printed = Arc<Mutex<Option<(Instant, Vec<u8>)>>>;

/// Parallel calls share what a helper printed, or each would have the user unlock their vault.
static PRINTED: LazyLock<Mutex<HashMap<Helper, Printed>>> = LazyLock::new(Mutex::default);

impl Helper {
    pub fn new(name: &str, command: &[&str], user: &User) -> Self {
        let command = command.iter().map(OsString::from).collect();
        Self { name: name.to_owned(), command, env: user.env.clone(), life: LIFE }
    }

    pub fn shell(name: &str, script: &str, user: &User) -> Self {
        Self::new(name, &["/bin/sh", "-c", script], user)
    }

    /// What it prints, or else why it failed. What it printed before `refused` is not used again.
    pub fn print(&self, user: &User, refused: Option<Instant>, stop: &Stop) -> Result<Vec<u8>, String> {
        let slot =
            PRINTED.lock().unwrap_or_else(PoisonError::into_inner).entry(self.clone()).or_default().clone();
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = slot.take().filter(|(at, _)| at.elapsed() < self.life && Some(*at) > refused);
        let printed = match kept {
            Some(printed) => printed,
            None => (self.run(user, stop).map(|bytes| (Instant::now(), bytes)))?,
        };
        Ok(slot.insert(printed).1.clone())
    }

    fn run(&self, user: &User, stop: &Stop) -> Result<Vec<u8>, String> {
        let mut job = Job::new(&self.command[0], &user.home);
        (job.args, job.env, job.stop) = (self.command[1..].to_vec(), self.env.clone(), stop.clone());
        job.deadlines.total = PATIENCE;
        // The key may be one of the tokens that are otherwise taken out of all output.
        job.secrets = Default::default();
        let mut stdout = Capture::new(OUTPUT_BYTES, 0);
        let child = Child::run(job, None, |stream, bytes| {
            if stream == Stream::Stdout {
                stdout.push(bytes);
            }
            Flow::Continue
        });
        let (name, printed) = (&self.name, stdout.text());
        let why = match child {
            Ok(child) if child.exit == Exit::Code(0) && !printed.trim().is_empty() => {
                return Ok(printed.into());
            }
            Ok(Child { exit: Exit::Code(0), .. }) => "it printed nothing".to_owned(),
            Ok(Child { exit: Exit::TimedOut, .. }) => format!("it took over {} seconds", PATIENCE.as_secs()),
            Ok(child) => gatecrew_process::redact(child.stderr.trim()),
            Err(Ending::NotInstalled(why) | Ending::Failed(why)) => why,
            Err(_) => String::new(),
        };
        Err(format!("your {name} failed: {why}").trim_end_matches([':', ' ']).to_owned())
    }
}
