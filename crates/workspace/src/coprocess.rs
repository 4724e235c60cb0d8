//! A git that stays, and answers one request after another. Starting git costs far more than most answers.
//!
//! It ends when its input closes, so it doesn't outlive the engine however that ends.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Output};
use std::sync::Mutex;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::git::{Ended, Git};

/// Git reads its config and the clock only once, so an older one is replaced.
const FRESH: Duration = Duration::from_secs(2);

#[derive(Debug, Default)]
pub(crate) struct Coprocess(Mutex<Option<Running>>);

#[derive(Debug)]
pub(crate) struct Running {
    child: Child,
    verb: &'static str,
    began: Instant,
    answers: Option<BufReader<ChildStdout>>,
    errors: Option<JoinHandle<Vec<u8>>>,
}

impl Coprocess {
    /// Has `talk` with the git that `start` describes. After a failure the next talk gets a new one.
    pub fn talk<'a, T>(
        &self,
        start: impl FnOnce() -> Git<'a>,
        talk: impl FnOnce(&mut Running) -> io::Result<T>,
    ) -> Result<T> {
        let mut kept = self.0.lock().expect("no panic under this lock");
        kept.take_if(|git| git.began.elapsed() > FRESH || !matches!(git.child.try_wait(), Ok(None)));
        let mut git = kept.take().map_or_else(|| Running::start(start()), Ok)?;
        let value = talk(&mut git).map_err(|_| git.failure())?;
        *kept = Some(git);
        Ok(value)
    }
}

impl Running {
    fn start(mut git: Git) -> Result<Self> {
        git = git.env("GIT_FLUSH", "1");
        let mut child = git.spawn()?;
        let (answers, mut stderr) = (child.stdout.take().map(BufReader::new), child.stderr.take());
        let mut running = Self { child, verb: git.verb, began: Instant::now(), answers, errors: None };
        let collect = move || {
            let mut bytes = Vec::new();
            stderr.as_mut().map(|pipe| pipe.read_to_end(&mut bytes));
            bytes
        };
        running.errors = Some(thread::Builder::new().spawn(collect).map_err(Error::NoGit)?);
        Ok(running)
    }

    /// Sends a request and returns the first line of the answer.
    pub fn ask(&mut self, request: &[u8]) -> io::Result<String> {
        self.tell(request).and_then(|()| self.line())
    }

    pub fn tell(&mut self, requests: &[u8]) -> io::Result<()> {
        self.child.stdin.as_mut().expect("stdin is piped").write_all(requests)
    }

    pub fn line(&mut self) -> io::Result<String> {
        let mut line = Vec::new();
        self.answers().read_until(b'\n', &mut line)?;
        line.pop_if(|end| *end == b'\n').ok_or(io::ErrorKind::UnexpectedEof)?;
        Ok(String::from_utf8_lossy(&line).into_owned())
    }

    pub fn answers(&mut self) -> &mut impl BufRead {
        self.answers.as_mut().expect("stdout is piped")
    }

    /// What git said as it died.
    fn failure(&mut self) -> Error {
        self.answers = None;
        let status = match self.child.wait() {
            Ok(status) => status,
            Err(error) => return Error::NoGit(error),
        };
        let stderr = self.errors.take().and_then(|errors| errors.join().ok()).unwrap_or_default();
        Ended { verb: self.verb, output: Output { status, stdout: Vec::new(), stderr } }.error()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.answers = None;
        // Waiting closes its input first.
        let _ = self.child.wait();
    }
}
