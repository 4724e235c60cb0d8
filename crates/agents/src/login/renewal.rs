//! Has a program renew the user's login, outside the sandbox.
//!
//! Between the server's answer and the program's saving it, the new token is nowhere else. So this is the one child
//! that is not supervised: it finishes even if the call is stopped or gatecrew is killed.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use gatecrew_process::{Stop, find_program};
use jiff::Timestamp;

use super::User;

/// Asking for a model that nobody has makes a program log in, and costs nothing.
pub(super) const NO_MODEL: &str = "gatecrew-renews-login";
/// The programs give up on a login server well within this time.
const PATIENCE: Duration = Duration::from_secs(120);
/// How long a renewal that didn't help isn't tried again.
const REST: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(20);

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Renewal {
    /// The token that it replaces, by which it is seen that someone else has renewed it first.
    pub token: String,
    /// When it is wanted. Without a time, only after the login was refused.
    pub due: Option<Timestamp>,
    pub command: Vec<OsString>,
    pub env: Vec<(OsString, OsString)>,
    pub input: &'static str,
    /// For a program that doesn't end by itself: what it prints once the login is saved.
    pub done: Option<&'static str>,
}

static TRIED: LazyLock<Mutex<HashMap<(Renewal, bool), Instant>>> = LazyLock::new(Mutex::default);

impl Renewal {
    /// Of `token`, by the user's program with these arguments.
    pub fn by_program(token: &str, user: &User, args: &[&str]) -> Self {
        let command = user.command.iter().cloned().chain(args.iter().map(OsString::from)).collect();
        Self { token: token.to_owned(), command, env: user.env.clone(), ..Self::default() }
    }

    /// The same, due `early` seconds before the time in Unix milliseconds.
    pub fn expiring(self, milliseconds: Option<i64>, early: i64) -> Self {
        let due = milliseconds.map(|at| at.saturating_sub(early * 1000).max(0));
        Self { due: due.and_then(|at| Timestamp::from_millisecond(at).ok()), ..self }
    }

    pub fn is_due(&self) -> bool {
        self.due.is_some_and(|due| due <= Timestamp::now())
    }

    /// Takes its turn among all gatecrew processes, and renews if the login `is_unchanged` by then. A renewal that
    /// fails leaves the call to be refused, in the program's own words.
    pub fn perform(&self, folder: &Path, refused: bool, is_unchanged: impl Fn() -> bool, stop: &Stop) {
        // Locking the folder leaves no file in it.
        let Ok(turn) = File::open(folder) else { return };
        let began = Instant::now();
        while let Err(fs::TryLockError::WouldBlock) = turn.try_lock() {
            if began.elapsed() > PATIENCE || !stop.sleep(POLL) {
                return;
            }
        }
        let tried = || TRIED.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (self.clone(), refused);
        let is_resting = tried().get(&key).is_some_and(|at| at.elapsed() < REST);
        if is_resting || stop.is_fired() || !is_unchanged() {
            return drop(turn.unlock());
        }
        let running = thread::spawn(move || {
            key.0.run(&turn).ok();
            tried().insert(key, Instant::now());
            // What the program has left running shares the lock.
            turn.unlock().ok();
        });
        while !running.is_finished() && stop.sleep(POLL) {}
    }

    fn run(&self, turn: &File) -> io::Result<()> {
        // No agent can have left settings or plugins for the program in the root folder.
        let root = Path::new("/");
        let program = find_program(&self.command[0], &self.env, root).ok_or(io::ErrorKind::NotFound)?;
        // Unlike a pipe, a file can be written after we are gone.
        let output = tempfile::tempfile()?;
        let (stdin, mut feed) = io::pipe()?;
        feed.write_all(self.input.as_bytes())?;
        let mut command = Command::new(program);
        command.args(&self.command[1..]).env_clear().envs(self.env.iter().cloned()).current_dir(root);
        command.stdin(stdin).stdout(output.try_clone()?).stderr(output.try_clone()?);
        let lock = turn.as_raw_fd();
        // SAFETY: both calls are safe after a fork. Its own session keeps the terminal's signals from the child, and
        // its share in the lock keeps others waiting for it after we are gone.
        unsafe {
            command.pre_exec(move || {
                libc::setsid();
                libc::fcntl(lock, libc::F_SETFD, 0);
                Ok(())
            });
        }
        // A server ends with its input, so that is held open by a process that doesn't end with us.
        let holder = match self.input {
            "" => {
                drop(feed);
                None
            }
            _ => {
                let mut sleep = Command::new("/bin/sh");
                sleep.args(["-c", "exec sleep 60"]).env_clear().env("PATH", "/usr/bin:/bin").process_group(0);
                Some(sleep.stdin(Stdio::null()).stdout(feed).stderr(Stdio::null()).spawn()?)
            }
        };
        let ended = command.spawn().and_then(|child| self.wait(child, &output));
        if let Some(mut holder) = holder {
            holder.kill()?;
            holder.wait()?;
        }
        ended
    }

    fn wait(&self, mut child: std::process::Child, output: &File) -> io::Result<()> {
        let began = Instant::now();
        while child.try_wait()?.is_none() {
            if began.elapsed() > PATIENCE || self.done.is_some_and(|done| has_printed(output, done)) {
                let group = libc::pid_t::try_from(child.id()).map_err(io::Error::other)?;
                // SAFETY: the call takes no pointers, and the group's leader is a child that has not been reaped.
                unsafe { libc::killpg(group, libc::SIGKILL) };
                return child.wait().map(drop);
            }
            thread::sleep(POLL);
        }
        Ok(())
    }
}

fn has_printed(output: &File, words: &str) -> bool {
    use std::os::unix::fs::FileExt;

    let mut bytes = vec![0; output.metadata().map_or(0, |file| file.len().min(1 << 20) as usize)];
    output.read_exact_at(&mut bytes, 0).is_ok() && String::from_utf8_lossy(&bytes).contains(words)
}
