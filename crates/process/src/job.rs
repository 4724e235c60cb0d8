//! What to run, and the ways in which it can end.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use crate::{Confinement, Stop};

/// One start of a program.
#[derive(Clone)]
pub struct Job {
    /// A name without a slash is looked up on the `PATH` of `env`; a relative path starts at `cwd`.
    pub program: OsString,
    pub args: Vec<OsString>,
    pub cwd: PathBuf,
    /// The complete environment: nothing is inherited. Of two entries with one name, the later counts.
    pub env: Vec<(OsString, OsString)>,
    /// Taken out of the output. By default, all that are known.
    pub secrets: crate::Secrets,
    pub stdin: Vec<u8>,
    /// Keeps stdin open for [`Flow::Send`] until [`Flow::Finished`]. Otherwise it closes after `stdin`.
    pub keep_stdin_open: bool,
    pub confinement: Option<Confinement>,
    pub deadlines: Deadlines,
    pub stop: Stop,
    /// Its process group is ended with KILL, and gets no TERM first.
    pub gets_no_warning: bool,
}

impl Job {
    /// An unconfined job with no arguments, environment, input or deadline.
    pub fn new(program: impl Into<OsString>, cwd: impl Into<PathBuf>) -> Self {
        Self {
            program: program.into(),
            args: Vec::new(),
            cwd: cwd.into(),
            env: Vec::new(),
            secrets: crate::Secrets::known(),
            stdin: Vec::new(),
            keep_stdin_open: false,
            confinement: None,
            deadlines: Deadlines::default(),
            stop: Stop::new(),
            gets_no_warning: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deadlines {
    pub total: Duration,
    /// How long the job may go with no output and no busy process.
    pub idle: Option<Duration>,
    /// How long the job may live after [`Flow::Finished`].
    pub grace: Duration,
}

impl Default for Deadlines {
    fn default() -> Self {
        Self { total: Duration::MAX, idle: None, grace: Duration::from_secs(2) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// Receives a job's output in pieces of any size, including what it prints while it is being ended.
pub trait Watcher {
    fn output(&mut self, stream: Stream, bytes: &[u8]) -> Flow;
}

impl<F: FnMut(Stream, &[u8]) -> Flow> Watcher for F {
    fn output(&mut self, stream: Stream, bytes: &[u8]) -> Flow {
        self(stream, bytes)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flow {
    Continue,
    /// The result is in: stdin closes and the grace period starts.
    Finished,
    /// End the job now. The exit is [`Exit::Aborted`] even if the job has just ended by itself.
    Abort,
    /// Write this to stdin. Needs [`Job::keep_stdin_open`].
    Send(Vec<u8>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    Idle,
    TimedOut,
    /// Ended by us, because it was still running after [`Flow::Finished`] and the grace period.
    Lingered,
    Aborted,
    Stopped,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the program {program:?} was not found")]
    NotFound { program: OsString },
    #[error("could not start {program:?}: {source}")]
    Start { program: OsString, source: io::Error },
    #[error("could not enter the working folder {cwd:?}: {source}")]
    Folder { cwd: PathBuf, source: io::Error },
    #[error("the sandbox could not {step}: {source}")]
    Sandbox { step: String, source: io::Error },
    #[error("could not supervise a child process: {0}")]
    Supervise(#[from] io::Error),
}

impl Error {
    /// What to try.
    pub fn hint(&self) -> Option<&'static str> {
        matches!(self, Self::NotFound { .. }).then_some("install it, or put it on PATH")
    }
}
