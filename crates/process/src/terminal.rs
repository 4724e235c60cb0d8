//! Runs a job that the person talks to.
//!
//! It gets a terminal of its own, which is relayed to theirs. So it has no way to type into their shell, and whatever
//! it leaves behind loses the terminal when it ends.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::thread;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{OptionalActions, tcgetattr, tcgetwinsize, tcsetattr, tcsetwinsize};

use crate::supervise::run_on;
use crate::{Error, Exit, Flow, Job, Stop, Stream};

/// How long a new size of the window, or the job's end, may go unnoticed.
const POLL: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };

/// Runs `job` on this process's stdin, with its output going to `screen`.
pub fn run_interactive(mut job: Job, screen: BorrowedFd<'_>) -> Result<Exit, Error> {
    let (stdin, stderr) = (io::stdin(), io::stderr());
    let run = |job, streams: [BorrowedFd<'_>; 3]| {
        // Copies, since the keeper's own streams must not be among them.
        let [input, output, errors] = streams.map(|stream| stream.try_clone_to_owned());
        run_on(job, Some(&[input?, output?, errors?]), &mut |_: Stream, _: &[u8]| Flow::Continue)
    };
    if !stdin.is_terminal() {
        return run(job, [stdin.as_fd(), screen, stderr.as_fd()]);
    }
    let cooked = tcgetattr(&stdin).map_err(io::Error::from)?;
    let (ours, theirs) = open_pair()?;
    let mut raw = cooked.clone();
    raw.make_raw();
    copy_size(&ours);
    tcsetattr(&theirs, OptionalActions::Now, &cooked).map_err(io::Error::from)?;
    let (keyboard, screen) =
        (File::from(stdin.as_fd().try_clone_to_owned()?), File::from(screen.try_clone_to_owned()?));
    tcsetattr(&stdin, OptionalActions::Now, &raw).map_err(io::Error::from)?;

    job.stop = job.stop.child();
    let (stop, ended) = (job.stop.clone(), Stop::new());
    let exit = thread::scope(|scope| {
        // If either side is gone, as when the window was closed, so is the person.
        scope.spawn(|| relay(&keyboard, &ours, &ended, || copy_size(&ours)).inspect_err(|_| stop.fire()));
        scope.spawn(|| relay(&ours, &screen, &ended, || ()).inspect_err(|_| stop.fire()));
        let exit = run(job, [theirs.as_fd(); 3]);
        ended.fire();
        exit
    });
    // A terminal that is gone needs no setting back.
    let _ = tcsetattr(&stdin, OptionalActions::Now, &cooked);
    exit
}

/// Our end doesn't block, so that a job which has stopped reading holds nobody up.
fn open_pair() -> io::Result<(File, OwnedFd)> {
    let ours = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    rustix::io::fcntl_setfd(&ours, rustix::io::FdFlags::CLOEXEC)?;
    grantpt(&ours).and_then(|()| unlockpt(&ours))?;
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let theirs = rustix::fs::open(ptsname(&ours, Vec::new())?, flags, Mode::empty())?;
    rustix::io::ioctl_fionbio(&ours, true)?;
    Ok((ours.into(), theirs))
}

/// The system tells the job only if the size is a new one.
fn copy_size(to: &File) {
    let _ = tcgetwinsize(io::stdin()).and_then(|size| tcsetwinsize(to, size));
}

/// Copies until the job has `ended` and nothing more is there. `meanwhile` is called between reads.
fn relay(mut from: &File, mut to: &File, ended: &Stop, meanwhile: impl Fn()) -> io::Result<()> {
    let is_ready =
        |file: &File, flags| poll(&mut [PollFd::new(file, flags)], Some(&POLL)).is_ok_and(|ready| ready > 0);
    let is_passing =
        |error: &io::Error| matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted);
    let mut buffer = [0; 4096];
    loop {
        meanwhile();
        let is_last = ended.is_fired();
        if !is_ready(from, PollFlags::IN) {
            if is_last {
                return Ok(());
            }
            continue;
        }
        let mut unsent = match from.read(&mut buffer) {
            Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
            Err(error) if is_passing(&error) => continue,
            read => &buffer[..read?],
        };
        while !unsent.is_empty() {
            match to.write(unsent) {
                Err(error) if is_passing(&error) => {
                    if !is_ready(to, PollFlags::OUT) && ended.is_fired() {
                        return Ok(());
                    }
                }
                written => unsent = &unsent[written?..],
            }
        }
    }
}
