//! The keeper: a fork of the engine that starts one job, adopts its orphans and ends them all.
//!
//! It learns of the engine's death from the end of their socket, which also works after SIGKILL and, unlike a
//! parent-death signal, doesn't depend on the thread that forked it.
//!
//! The engine has other threads, whose locks stay locked in a fork. So nothing here, or called from here,
//! may allocate, lock or panic.

#[cfg_attr(target_os = "linux", path = "keeper/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "keeper/macos.rs")]
mod system;

use std::convert::Infallible;
use std::ffi::{CStr, c_char, c_int};
use std::io::IoSlice;
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, IntoRawFd, RawFd};
use std::ptr;
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, Result};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use rustix::process::{self, Pid, Signal, WaitOptions};

use crate::sandbox::Sandbox;

/// Flags that do nothing on the engine's socket, by which the sandbox's filter knows the message with its listener.
pub(crate) const WITH_DESCRIPTOR: SendFlags = SendFlags::DONTROUTE.union(SendFlags::EOR);

/// The time between TERM and KILL when the engine asks for the end.
const PATIENCE: Duration = Duration::from_secs(2);
/// The same when the engine has died: enough for git to remove its lock files, and over before a resume.
const LAST_PATIENCE: Duration = Duration::from_millis(100);

/// The socket to the engine follows the job's three streams.
const ENGINE: RawFd = 3;

/// What the keeper and the job, before its `exec`, tell the engine. Each comes with a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Note {
    /// With the job's wait status.
    Ended,
    /// With a descriptor for the sandbox to serve.
    Listener,
    /// This and the following come with an error number.
    NoStart,
    NoFolder,
    /// The sandbox's step with this index failed.
    NoSandbox(u32),
}

impl Note {
    pub const SIZE: usize = 8;

    pub fn send(self, number: i32, descriptor: Option<BorrowedFd<'_>>) -> Result<()> {
        let kind = match self {
            Self::Ended => 0,
            Self::Listener => 1,
            Self::NoStart => 2,
            Self::NoFolder => 3,
            Self::NoSandbox(step) => 4 + step,
        };
        let bytes = (u64::from(kind) << 32 | u64::from(number as u32)).to_ne_bytes();
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut extra = SendAncillaryBuffer::new(&mut space);
        if descriptor.is_some() {
            extra.push(SendAncillaryMessage::ScmRights(descriptor.as_slice()));
        }
        let flags = descriptor.map_or(SendFlags::empty(), |_| WITH_DESCRIPTOR);
        sendmsg(engine(), &[IoSlice::new(&bytes)], &mut extra, flags).map(drop)
    }

    pub fn decode(bytes: [u8; Self::SIZE]) -> (Self, i32) {
        let value = u64::from_ne_bytes(bytes);
        let note = match (value >> 32) as u32 {
            0 => Self::Ended,
            1 => Self::Listener,
            2 => Self::NoStart,
            3 => Self::NoFolder,
            kind => Self::NoSandbox(kind - 4),
        };
        (note, value as i32)
    }
}

pub(crate) type Failure = (Note, Errno);

/// All that the keeper needs, made before the fork.
pub(crate) struct Orders<'a> {
    pub program: &'a CStr,
    /// This and `env` end with a null pointer.
    pub args: &'a [*const c_char],
    pub env: &'a [*const c_char],
    pub cwd: &'a CStr,
    /// The job's stdin, stdout and stderr, and the socket to the engine.
    pub descriptors: [RawFd; 4],
    /// What its process group gets when it is to end.
    pub first_signal: Signal,
    pub sandbox: Option<&'a mut Sandbox>,
}

/// Forks the keeper. It ends the job when it reads a byte or the end of its socket, and exits when no process
/// of the job is left.
pub(crate) fn start(mut orders: Orders<'_>) -> Result<Pid> {
    let namespaces = orders.sandbox.as_ref().map_or(0, |sandbox| sandbox.namespaces());
    // The engine's signal handlers must never run in the keeper.
    let before = mask(&signals(libc::sigfillset));
    let forked = fork(namespaces).transpose().unwrap_or_else(|| {
        if take_descriptors(orders.descriptors).is_ok() {
            report(keep(&mut orders));
        }
        exit()
    });
    mask(&before);
    forked
}

fn keep(orders: &mut Orders<'_>) -> std::result::Result<Infallible, Failure> {
    let no_start = |errno| (Note::NoStart, errno);
    process::setsid().map_err(no_start)?;
    if let Some(sandbox) = &mut orders.sandbox {
        sandbox.build()?;
    }
    system::become_keeper().map_err(no_start)?;
    let children = ChildBell::install().map_err(no_start)?;
    let job = || {
        report(become_job(orders));
        exit()
    };
    let leader = checked(system::spawn(&job)).map_err(no_start)?;
    let leader = Pid::from_raw(leader as i32).ok_or(no_start(Errno::CHILD))?;
    for stream in 0..ENGINE {
        // SAFETY: nothing in the keeper uses the job's streams.
        unsafe { libc::close(stream) };
    }
    children.listen();
    let mut job = Tree { leader, leader_reaped: false };
    let mut kill_at = None::<Instant>;
    loop {
        let any_left = job.reap();
        // After a TERM, the leader's children get the rest of the time to clean up as well.
        let over = kill_at.map_or(job.leader_reaped, |at| at <= Instant::now());
        if over || !any_left {
            job.kill();
            exit()
        }
        let mut sources =
            [children.reader, engine()].map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN));
        let left =
            kill_at.and_then(|at| Timespec::try_from(at.saturating_duration_since(Instant::now())).ok());
        let engine_gone = kill_at.is_some_and(|at| at <= Instant::now() + LAST_PATIENCE);
        let _ = poll(if engine_gone { &mut sources[..1] } else { &mut sources }, left.as_ref());
        let _ = rustix::io::read(children.reader, &mut [0; 256]);
        if !sources[1].revents().is_empty() {
            let asked = rustix::io::read(engine(), &mut [0]) == Ok(1);
            if kill_at.is_none() {
                job.signal_group(orders.first_signal);
            }
            kill_at = Some(Instant::now() + if asked { PATIENCE } else { LAST_PATIENCE });
        }
        if kill_at.is_some() {
            job.terminate_strays();
        }
    }
}

fn become_job(orders: &Orders<'_>) -> std::result::Result<Infallible, Failure> {
    process::setsid().and_then(|_| system::follow_keeper()).map_err(|errno| (Note::NoStart, errno))?;
    // A job with a terminal of its own gets job control and Ctrl-C from it. On any other stdin this fails.
    let _ = process::ioctl_tiocsctty(rustix::stdio::stdin());
    process::chdir(orders.cwd).map_err(|errno| (Note::NoFolder, errno))?;
    if let Some(sandbox) = &orders.sandbox {
        sandbox.enter()?;
    }
    for signal in 1..32 {
        // SAFETY: the default action is valid for any signal. An ignored one would stay so across `exec`.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    mask(&signals(libc::sigemptyset));
    // SAFETY: both lists hold pointers to live C strings and end with a null pointer.
    unsafe { libc::execve(orders.program.as_ptr(), orders.args.as_ptr(), orders.env.as_ptr()) };
    Err((Note::NoStart, last_errno()))
}

/// The job's processes. Only the leader's group and the keeper's own children are signalled, because their
/// ids can't pass to another process until the keeper has reaped them.
struct Tree {
    leader: Pid,
    leader_reaped: bool,
}

impl Tree {
    /// Reaps what has ended, and returns whether any child is left.
    fn reap(&mut self) -> bool {
        loop {
            match self.wait(WaitOptions::NOHANG) {
                Ok(true) | Err(Errno::INTR) => {}
                Ok(false) => return true,
                Err(_) => return false,
            }
        }
    }

    fn wait(&mut self, options: WaitOptions) -> Result<bool> {
        let Some((child, status)) = process::wait(options)? else { return Ok(false) };
        if child == self.leader && !self.leader_reaped {
            if !system::ADOPTS_ORPHANS {
                // The last chance to reach them. A group's id stays taken while it has a member.
                self.signal_group(Signal::KILL);
            }
            self.leader_reaped = true;
            let _ = Note::Ended.send(status.as_raw(), None);
        }
        Ok(true)
    }

    fn signal_group(&self, signal: Signal) -> bool {
        // The group doesn't exist until the leader has called `setsid`.
        !self.leader_reaped
            && process::kill_process_group(self.leader, signal)
                .or_else(|_| process::kill_process(self.leader, signal))
                .is_ok()
    }

    fn terminate_strays(&self) {
        system::each_child(|child| {
            if child != self.leader && process::getpgid(Some(child)) != Ok(self.leader) {
                let _ = process::kill_process(child, Signal::TERM);
            }
        });
    }

    /// Each death hands the keeper the next generation. A child that can't be signalled, such as one started
    /// by `sudo`, is not waited for.
    fn kill(&mut self) {
        while self.reap() {
            let mut hit = self.signal_group(Signal::KILL);
            system::each_child(|child| hit |= process::kill_process(child, Signal::KILL).is_ok());
            if !hit {
                return;
            }
            let _ = self.wait(WaitOptions::empty());
        }
    }
}

/// A pipe that becomes readable on SIGCHLD.
struct ChildBell {
    reader: BorrowedFd<'static>,
}

static BELL: AtomicI32 = AtomicI32::new(-1);

impl ChildBell {
    fn install() -> Result<Self> {
        extern "C" fn ring(_: c_int) {
            // SAFETY: the buffer is one byte long.
            unsafe { libc::write(BELL.load(Ordering::Relaxed), c"".as_ptr().cast(), 1) };
        }
        let (reader, writer) = rustix::pipe::pipe()?;
        for end in [&reader, &writer] {
            rustix::io::ioctl_fionbio(end, true)?;
            rustix::io::fcntl_setfd(end, rustix::io::FdFlags::CLOEXEC)?;
        }
        BELL.store(writer.into_raw_fd(), Ordering::Relaxed);
        // SAFETY: the handler only writes to a pipe, and the reader is never closed.
        unsafe {
            libc::signal(libc::SIGCHLD, ring as extern "C" fn(c_int) as libc::sighandler_t);
            Ok(Self { reader: BorrowedFd::borrow_raw(reader.into_raw_fd()) })
        }
    }

    fn listen(&self) {
        let mut others = signals(libc::sigfillset);
        // SAFETY: the set is initialised.
        unsafe { libc::sigdelset(&mut others, libc::SIGCHLD) };
        mask(&others);
    }
}

/// Moves the descriptors to 0..=3 and closes all others, which include the engine's locks and the pipes of
/// other jobs. Rust keeps 0..=2 open in the engine, so no move overwrites a later source.
fn take_descriptors(descriptors: [RawFd; 4]) -> Result<()> {
    for (target, source) in (0..).zip(descriptors) {
        // SAFETY: this fork never returns to the code that owns the replaced descriptors.
        checked(unsafe { libc::dup2(source, target) }.into())?;
    }
    if !system::close_from(ENGINE + 1) {
        let limit = process::getrlimit(process::Resource::Nofile).current.unwrap_or(u64::MAX);
        for descriptor in ENGINE + 1..limit.min(1 << 16) as RawFd {
            // SAFETY: as above.
            unsafe { libc::close(descriptor) };
        }
    }
    rustix::io::fcntl_setfd(engine(), rustix::io::FdFlags::CLOEXEC)
}

fn engine() -> BorrowedFd<'static> {
    // SAFETY: `take_descriptors` put the socket there, and it stays open until `exec` or exit.
    unsafe { BorrowedFd::borrow_raw(ENGINE) }
}

fn report(Err((note, errno)): std::result::Result<Infallible, Failure>) {
    let _ = note.send(errno.raw_os_error(), None);
}

fn exit() -> ! {
    // SAFETY: it runs none of the engine's exit handlers.
    unsafe { libc::_exit(0) }
}

fn fork(namespaces: c_int) -> Result<Option<Pid>> {
    checked(system::fork(namespaces)).map(|id| Pid::from_raw(id as i32))
}

fn signals(fill: unsafe extern "C" fn(*mut libc::sigset_t) -> c_int) -> libc::sigset_t {
    let mut set = MaybeUninit::zeroed();
    // SAFETY: all zeroes is a valid set, which `fill` then overwrites.
    unsafe {
        fill(set.as_mut_ptr());
        set.assume_init()
    }
}

/// Sets this thread's signal mask and returns the former one.
fn mask(blocked: &libc::sigset_t) -> libc::sigset_t {
    let mut before = signals(libc::sigemptyset);
    // SAFETY: both sets are initialised.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, blocked, ptr::from_mut(&mut before)) };
    before
}

/// The result of a C call that returns -1 and sets `errno`.
pub(crate) fn checked(result: libc::c_long) -> Result<libc::c_long> {
    if result < 0 { Err(last_errno()) } else { Ok(result) }
}

fn last_errno() -> Errno {
    Errno::from_io_error(&std::io::Error::last_os_error()).unwrap_or(Errno::IO)
}
