//! Turns a job into a running keeper, and reads the keeper's notes.

use std::collections::BTreeMap;
use std::ffi::{CString, OsStr, OsString, c_char};
use std::fs::File;
use std::io::{self, IoSliceMut, PipeReader, PipeWriter, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use rustix::io::{Errno, retry_on_intr};
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};
use rustix::process::{Pid, Signal, WaitOptions, waitpid};

use crate::keeper::{self, Note, Orders};
use crate::sandbox::Sandbox;
use crate::{Error, Exit, Job};

/// Where a job's own program is looked for, if its `PATH` leads to folders that earlier jobs could write. An
/// author's `bin/node` would otherwise stand in for the program that plays its reviewer.
pub const PROGRAM_PATH: &str = "GATECREW_PROGRAM_PATH";

/// The file that a job with this `program`, `env` and `cwd` would run.
pub fn find_program(program: &OsStr, env: &[(OsString, OsString)], cwd: &Path) -> Option<PathBuf> {
    if program.as_bytes().contains(&b'/') {
        return Some(cwd.join(program)).filter(|path| path.exists());
    }
    let folders = variable(env, PROGRAM_PATH).or(variable(env, "PATH"));
    std::env::split_paths(folders.unwrap_or("/usr/bin:/bin".as_ref()))
        // A relative entry would let a file in the workspace stand in for the program.
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join(program))
        .find(|path| path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok())
}

/// The words that run a script which would have `env` search `PATH` for its interpreter. None for other programs.
fn interpreter(script: &Path, job: &Job) -> Option<Vec<OsString>> {
    variable(&job.env, PROGRAM_PATH)?;
    let mut head = Vec::new();
    File::open(script).ok()?.take(256).read_to_end(&mut head).ok()?;
    let line = head.strip_prefix(b"#!")?.split(|&byte| byte == b'\n').next()?;
    let mut words =
        line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).map(OsStr::from_bytes);
    words.next().filter(|first| Path::new(first).ends_with("env"))?;
    let program = find_program(words.find(|word| *word != "-S")?, &job.env, &job.cwd)?;
    Some([program.into()].into_iter().chain(words.map(Into::into)).collect())
}

/// The value of a variable, unless it is empty.
pub(crate) fn variable<'a>(env: &'a [(OsString, OsString)], name: &str) -> Option<&'a OsStr> {
    env.iter().rfind(|(key, _)| key == name).map(|(_, value)| &**value).filter(|value| !value.is_empty())
}

/// The engine's ends of the job's streams. None of them blocks.
pub(crate) struct Pipes {
    /// With the read end kept open, a job that closes its stdin raises no SIGPIPE here.
    pub stdin: (PipeReader, PipeWriter),
    pub stdout: PipeReader,
    pub stderr: PipeReader,
}

/// A running keeper. Dropping it ends the job and waits until all of it is gone.
pub(crate) struct Keeper {
    pub id: Pid,
    pub socket: UnixStream,
    pub sandbox: Option<Sandbox>,
}

pub(crate) enum News {
    Ended(Exit),
    Listener(OwnedFd),
    /// The keeper has exited.
    Gone,
}

pub(crate) fn launch(job: &Job, streams: Option<&[OwnedFd; 3]>) -> Result<(Keeper, Pipes), Error> {
    let no_folder = |source| Error::Folder { cwd: job.cwd.clone(), source };
    let no_start = |source| Error::Start { program: job.program.clone(), source };
    let cwd = job.cwd.canonicalize().map_err(no_folder)?;
    let program = find_program(&job.program, &job.env, &cwd)
        .ok_or_else(|| Error::NotFound { program: job.program.clone() })?;
    let mut env = job.env.clone();
    let sandbox = job.confinement.clone().map(|confinement| Sandbox::new(confinement, &mut env, &cwd));
    let mut sandbox = sandbox.transpose()?;

    let mut command = sandbox.as_ref().map(Sandbox::wrapper).unwrap_or_default();
    command.extend(interpreter(&program, job).unwrap_or_default());
    command.push(program.into());
    let args = c_strings(command.iter().chain(&job.args)).map_err(no_start)?;
    let env: BTreeMap<_, _> = env.iter().map(|(name, value)| (&**name, &**value)).collect();
    let env = env.into_iter().map(|(name, value)| [name, value].join("=".as_ref()));
    let env = c_strings(env).map_err(no_start)?;
    let cwd = CString::new(cwd.as_os_str().as_bytes()).map_err(|error| no_folder(error.into()))?;

    let (stdin, (stdout, their_stdout), (stderr, their_stderr)) = (io::pipe()?, io::pipe()?, io::pipe()?);
    let (socket, their_socket) = UnixStream::pair()?;
    rustix::io::ioctl_fionbio(&stdin.1, true).map_err(io::Error::from)?;
    for output in [&stdout, &stderr] {
        rustix::io::ioctl_fionbio(output, true).map_err(io::Error::from)?;
    }
    let piped = [stdin.0.as_raw_fd(), their_stdout.as_raw_fd(), their_stderr.as_raw_fd()];
    let [input, output, errors] = streams.map_or(piped, |streams| streams.each_ref().map(AsRawFd::as_raw_fd));
    let started = keeper::start(Orders {
        program: &args[0],
        args: &pointers(&args),
        env: &pointers(&env),
        cwd: &cwd,
        descriptors: [input, output, errors, their_socket.as_raw_fd()],
        first_signal: if job.gets_no_warning { Signal::KILL } else { Signal::TERM },
        sandbox: sandbox.as_mut(),
    });
    let id = started.map_err(|errno| match &sandbox {
        Some(sandbox) if sandbox.namespaces() != 0 => {
            Error::Sandbox { step: "make namespaces".into(), source: errno.into() }
        }
        _ => no_start(errno.into()),
    })?;
    Ok((Keeper { id, socket, sandbox }, Pipes { stdin, stdout, stderr }))
}

fn c_strings(words: impl Iterator<Item = impl AsRef<OsStr>>) -> io::Result<Vec<CString>> {
    words.map(|word| Ok(CString::new(word.as_ref().as_bytes())?)).collect()
}

fn pointers(strings: &[CString]) -> Vec<*const c_char> {
    strings.iter().map(|string| string.as_ptr()).chain([std::ptr::null()]).collect()
}

impl Keeper {
    /// Asks for TERM, a short wait and KILL.
    pub fn end_job(&self) {
        // It fails only when the keeper has already gone.
        let _ = (&self.socket).write(&[0]);
    }

    /// Call it when the socket is readable.
    pub fn news(&self, job: &Job) -> Result<News, Error> {
        let mut bytes = [0; Note::SIZE];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut extra = RecvAncillaryBuffer::new(&mut space);
        #[cfg(target_os = "linux")]
        let flags = RecvFlags::CMSG_CLOEXEC;
        #[cfg(not(target_os = "linux"))]
        let flags = RecvFlags::empty();
        match retry_on_intr(|| recvmsg(&self.socket, &mut [IoSliceMut::new(&mut bytes)], &mut extra, flags)) {
            Ok(message) if message.bytes == Note::SIZE => {}
            // A keeper that exits with our request unread resets the socket.
            Ok(_) | Err(Errno::CONNRESET) => return Ok(News::Gone),
            Err(errno) => return Err(Error::Supervise(errno.into())),
        }
        let (note, number) = Note::decode(bytes);
        let source = io::Error::from_raw_os_error(number);
        match note {
            Note::Ended => {
                let status = ExitStatus::from_raw(number);
                let by_signal = || Exit::Signal(status.signal().unwrap_or_default());
                Ok(News::Ended(status.code().map_or_else(by_signal, Exit::Code)))
            }
            Note::Listener => {
                let listener = extra.drain().find_map(|message| match message {
                    RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
                    _ => None,
                });
                // The kernel drops a descriptor that the receiver has no room for.
                listener.map(News::Listener).ok_or_else(|| Error::Supervise(Errno::MFILE.into()))
            }
            Note::NoStart => Err(Error::Start { program: job.program.clone(), source }),
            Note::NoFolder => Err(Error::Folder { cwd: job.cwd.clone(), source }),
            Note::NoSandbox(step) => {
                let step = self.sandbox.as_ref().map(|sandbox| sandbox.describe(step)).unwrap_or_default();
                Err(Error::Sandbox { step, source })
            }
        }
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        let _ = self.socket.shutdown(std::net::Shutdown::Write);
        let _ = retry_on_intr(|| waitpid(Some(self.id), WaitOptions::empty()));
    }
}
