//! One run of the git program, with no hooks, no upkeep and no say for the ambient environment.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Output, Stdio};
use std::thread;
use std::time::Duration;

use gatecrew_process::{Exit, Flow, Job, Stop, Stream};

use crate::disk::wait_until;
use crate::error::{At, Error, Result};

/// Variables that would point git at another repository, or change what its output means.
const AMBIENT: &[&str] = &[
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_ATTR_SOURCE",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIFF_OPTS",
    "GIT_DIR",
    "GIT_GLOB_PATHSPECS",
    "GIT_GRAFT_FILE",
    "GIT_ICASE_PATHSPECS",
    "GIT_INDEX_FILE",
    "GIT_INDEX_VERSION",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NAMESPACE",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
    "GPG_TTY",
];

const ALWAYS: &[&str] = &[
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    // The journal names objects and refs, so they must outlast a power cut as it does.
    "core.fsync=committed,reference",
    "core.fsyncMethod=batch",
    "core.splitIndex=false",
    "core.safecrlf=false",
    "core.quotePath=false",
    "core.filesRefLockTimeout=5000",
    "core.packedRefsTimeout=5000",
    "reftable.lockTimeout=5000",
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",
    "i18n.commitEncoding=UTF-8",
    "i18n.logOutputEncoding=UTF-8",
];

/// What any pipe takes without blocking the writer.
const PIPE_CAPACITY: usize = 4096;

pub(crate) struct Git<'a> {
    command: Command,
    pub verb: &'static str,
    input: &'a [u8],
    tether: Option<&'a File>,
}

/// A run that has ended, well or not.
pub(crate) struct Ended {
    pub verb: &'static str,
    pub output: Output,
}

impl<'a> Git<'a> {
    pub fn new(folder: &Path, settings: &[String], verb: &'static str) -> Self {
        let mut command = Command::new("git");
        for name in AMBIENT {
            command.env_remove(name);
        }
        command.envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_TERMINAL_PROMPT", "0"), ("LC_ALL", "C")]);
        command.arg("-C").arg(folder);
        for setting in ALWAYS.iter().copied().chain(settings.iter().map(String::as_str)) {
            command.args(["-c", setting]);
        }
        command.arg(verb);
        Self { command, verb, input: &[], tether: None }
    }

    /// Git in a git directory alone. A submodule's may name a working tree that is gone.
    pub fn in_store(git_dir: &Path, verb: &'static str) -> Self {
        Self::new(git_dir, &[], verb).env("GIT_DIR", git_dir).env("GIT_WORK_TREE", git_dir)
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Has git keep new objects in `folder`, if there is one.
    pub fn storing_in(mut self, folder: Option<&Path>) -> Self {
        self.command.envs(folder.map(|folder| ("GIT_OBJECT_DIRECTORY", folder)));
        self
    }

    pub fn input(mut self, input: &'a [u8]) -> Self {
        self.input = input;
        self
    }

    /// Passes the input through a locked file. Git then holds the lock for as long as it lives, so
    /// whoever comes after a killed engine can wait for the git that it left behind.
    pub fn tether(mut self, file: &'a File) -> Self {
        self.tether = Some(file);
        self
    }

    /// Runs git and hands its output to `read` as it comes.
    pub fn stream<T>(mut self, read: impl FnOnce(&mut dyn BufRead) -> io::Result<T>) -> Result<T> {
        let mut child = self.spawn()?;
        let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (value, stderr) = thread::scope(|scope| {
            scope.spawn(|| stdin.map(|mut pipe| pipe.write_all(self.input)));
            let errors = scope.spawn(|| {
                let mut bytes = Vec::new();
                stderr.map(|mut pipe| pipe.read_to_end(&mut bytes));
                bytes
            });
            let value = read(&mut BufReader::new(stdout.expect("stdout is piped")));
            (value, errors.join().expect("reading a pipe doesn't panic"))
        });
        let status = child.wait().map_err(Error::NoGit)?;
        // Without an exit code, git died of the pipe that a failed reader closed.
        if value.is_ok() || status.code().is_some() {
            Ended { verb: self.verb, output: Output { status, stdout: Vec::new(), stderr } }.stdout()?;
        }
        value.map_err(Error::Output)
    }

    pub fn end(mut self) -> Result<Ended> {
        let mut child = self.spawn()?;
        let stdin = child.stdin.take();
        // A git that stops reading says why in its exit status.
        let feed = || drop(stdin.map(|mut pipe| pipe.write_all(self.input)));
        let output = thread::scope(|scope| {
            if self.input.len() <= PIPE_CAPACITY {
                feed();
            } else {
                scope.spawn(feed);
            }
            child.wait_with_output()
        });
        Ok(Ended { verb: self.verb, output: output.map_err(Error::NoGit)? })
    }

    /// Runs git with no terminal. `None` if it and its children had to be killed at the deadline.
    pub fn end_within(mut self, deadline: Duration) -> Result<Option<Ended>> {
        // Files, because a key agent that git starts would keep a pipe open.
        let place = std::env::temp_dir();
        let file = || tempfile::tempfile().at(&place);
        let (stdin, stdout, stderr) = (file()?, file()?, file()?);
        self.command.stdin(filled(&stdin, self.input).at(&place)?);
        self.command.stdout(stdout.try_clone().at(&place)?).stderr(stderr.try_clone().at(&place)?);
        let leave_terminal = || {
            // SAFETY: setsid takes no arguments and touches no memory.
            if unsafe { libc::setsid() } < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
        };
        // SAFETY: the closure only makes one async-signal-safe call.
        unsafe { self.command.pre_exec(leave_terminal) };
        let mut child = self.command.spawn().map_err(Error::NoGit)?;
        let in_time = wait_until(deadline, || Ok(child.try_wait().map_err(Error::NoGit)?.is_some()))?;
        if !in_time {
            // SAFETY: the child leads this group and isn't reaped yet, so the id is still its own.
            unsafe { libc::killpg(child.id() as libc::pid_t, libc::SIGKILL) };
        }
        let status = child.wait().map_err(Error::NoGit)?;
        let contents = |mut file: File| {
            let mut bytes = Vec::new();
            file.rewind().and_then(|()| file.read_to_end(&mut bytes)).at(&place).map(|_| bytes)
        };
        let output = Output { status, stdout: contents(stdout)?, stderr: contents(stderr)? };
        Ok(in_time.then_some(Ended { verb: self.verb, output }))
    }

    /// Runs git with no terminal or input, so that neither it nor a child outlives `stop`, the deadline or this
    /// process. Not for signing, whose key agent has to stay.
    pub fn supervised(self, deadline: Duration, stop: &Stop) -> Result<Ended> {
        let Self { command, verb, .. } = self;
        let mut env: BTreeMap<_, _> = std::env::vars_os().collect();
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => env.insert(name.into(), value.into()),
                None => env.remove(name),
            };
        }
        let mut job = Job::new(command.get_program(), ".");
        (job.args, job.env) = (command.get_args().map(Into::into).collect(), env.into_iter().collect());
        (job.deadlines.total, job.stop) = (deadline, stop.clone());
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let exit = gatecrew_process::run(job, &mut |stream: Stream, bytes: &[u8]| {
            if stream == Stream::Stdout { &mut stdout } else { &mut stderr }.extend_from_slice(bytes);
            Flow::Continue
        });
        let status = match exit.map_err(|error| Error::NoGit(io::Error::other(error)))? {
            Exit::Code(code) => ExitStatus::from_raw(code << 8),
            Exit::Signal(signal) => ExitStatus::from_raw(signal),
            Exit::Stopped => return Err(Error::Stopped(verb)),
            _ => return Err(Error::NoAnswer(verb)),
        };
        Ok(Ended { verb, output: Output { status, stdout, stderr } })
    }

    pub fn run(self) -> Result<Vec<u8>> {
        self.end()?.stdout()
    }

    pub fn line(self) -> Result<String> {
        self.end()?.line()
    }

    /// The output of a command that exits 1 to say "no".
    pub fn answer(self) -> Result<Option<Vec<u8>>> {
        let ended = self.end()?;
        if ended.output.status.code() == Some(1) { Ok(None) } else { ended.stdout().map(Some) }
    }

    pub fn spawn(&mut self) -> Result<std::process::Child> {
        let stdin = match self.tether {
            Some(file) => filled(file, self.input).at(Path::new("git's input file"))?.into(),
            None => Stdio::piped(),
        };
        // In a group of its own, so that Ctrl-C doesn't cut short the saving of work.
        self.command.process_group(0).stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
        self.command.spawn().map_err(Error::NoGit)
    }
}

impl Ended {
    pub fn stdout(self) -> Result<Vec<u8>> {
        if self.output.status.success() { Ok(self.output.stdout) } else { Err(self.error()) }
    }

    pub fn line(self) -> Result<String> {
        self.stdout().map(|bytes| text(&bytes))
    }

    pub fn error(&self) -> Error {
        let (verb, detail) = (self.verb.to_owned(), text(&self.output.stderr));
        // Git has no exit code for a full disk. These are its words and libc's under LC_ALL=C.
        let full = ["No space left on device", "Out of diskspace", "quota exceeded", "Quota exceeded"];
        if full.iter().any(|words| detail.contains(words)) {
            Error::DiskFull(format!("in git {verb}"))
        } else if detail.is_empty() {
            Error::Git { verb, detail: self.output.status.to_string() }
        } else {
            Error::Git { verb, detail }
        }
    }
}

/// A second handle on `file`, which holds just `input` and is read from the start.
fn filled(mut file: &File, input: &[u8]) -> io::Result<File> {
    file.rewind()?;
    file.write_all(input)?;
    file.set_len(input.len() as u64)?;
    file.rewind()?;
    file.try_clone()
}

pub(crate) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end().to_owned()
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}

pub(crate) fn path(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// The records of `-z` output.
pub(crate) fn records(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|&byte| byte == 0).filter(|record| !record.is_empty())
}

/// Appends a record of `-z` input.
pub(crate) fn push_record(input: &mut Vec<u8>, prefix: &str, path: &Path) {
    input.extend([prefix.as_bytes(), path.as_os_str().as_bytes(), b"\0"].concat());
}

/// A record as `N` fields and the rest, which is usually a path.
pub(crate) fn fields<const N: usize>(record: &[u8]) -> ([String; N], &[u8]) {
    let mut rest = record;
    let fields = std::array::from_fn(|position| {
        if position > 0 {
            // `ls-tree --long` pads its sizes.
            rest = rest.trim_ascii_start();
        }
        let end = rest.iter().position(|byte| b" \t".contains(byte)).unwrap_or(rest.len());
        let field = text(&rest[..end]);
        rest = rest.get(end + 1..).unwrap_or_default();
        field
    });
    (fields, rest)
}

/// `text`, if it is an object id, which git can't take for an option.
pub(crate) fn id(text: &str) -> Result<&str> {
    if matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        Ok(text)
    } else {
        Err(Error::BadName { name: text.to_owned(), expected: "a whole object id" })
    }
}
