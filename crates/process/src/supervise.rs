//! The engine's side of a running job: streams, deadlines and the verdict on how it ended.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use crate::launch::{Keeper, News, launch};
use crate::{Error, Exit, Flow, Job, Redactor, Stream, Watcher, tree};

/// A job is busy when it uses more than this share of one processor. Idle runtimes tick well below it.
const BUSY_SHARE: f64 = 0.05;
/// Processor time is counted in steps of this size, so one step proves nothing.
const TICK: Duration = Duration::from_millis(10);
const LONGEST_SAMPLE: Duration = Duration::from_secs(10);
/// macOS refuses a `poll` timeout of more than some weeks.
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

/// Runs `job` until it and all its descendants are gone. Any number of threads may call this at once.
pub fn run(job: Job, watcher: &mut dyn Watcher) -> Result<Exit, Error> {
    run_on(job, None, watcher)
}

/// With `streams`, the job has those in the place of pipes, and the watcher hears nothing.
pub(crate) fn run_on(
    mut job: Job,
    streams: Option<&[OwnedFd; 3]>,
    watcher: &mut dyn Watcher,
) -> Result<Exit, Error> {
    let bell = job.stop.bell()?;
    if job.stop.is_fired() {
        return Ok(Exit::Stopped);
    }
    let (keeper, pipes) = launch(&job, streams)?;
    let mut run = Run {
        input: Input {
            pipe: Some(pipes.stdin),
            queue: std::mem::take(&mut job.stdin).into(),
            more_to_come: job.keep_stdin_open,
        },
        outputs: [(Stream::Stdout, Some(pipes.stdout)), (Stream::Stderr, Some(pipes.stderr))],
        redactors: [(); 2].map(|()| Redactor::new(&job.secrets)),
        buffer: vec![0; 64 << 10],
        started: Instant::now(),
        activity: Activity::default(),
        finished_at: None,
        listener: None,
        exit: None,
        keeper,
        job: &job,
        watcher,
    };
    run.watch(bell.as_fd())?;
    run.drain()?;
    run.exit.ok_or_else(|| Error::Supervise(io::Error::other("its keeper process was killed")))
}

/// Times are counted from `started`, so that a deadline of `Duration::MAX` overflows nothing.
struct Run<'a> {
    job: &'a Job,
    watcher: &'a mut dyn Watcher,
    keeper: Keeper,
    input: Input,
    outputs: [(Stream, Option<PipeReader>); 2],
    redactors: [Redactor<'a>; 2],
    buffer: Vec<u8>,
    listener: Option<OwnedFd>,
    started: Instant,
    activity: Activity,
    finished_at: Option<Duration>,
    /// The first reason for the end. Once it is set, only the keeper's exit is awaited.
    exit: Option<Exit>,
}

impl Run<'_> {
    fn watch(&mut self, bell: BorrowedFd<'_>) -> Result<(), Error> {
        loop {
            self.input.feed()?;
            let patience = self.check_deadlines();
            let reading = |source| (source, PollFlags::IN);
            let [stdout, stderr, keeper, listener, stop, _] = wait(
                [
                    self.outputs[0].1.as_ref().map(AsFd::as_fd).map(reading),
                    self.outputs[1].1.as_ref().map(AsFd::as_fd).map(reading),
                    Some(reading(self.keeper.socket.as_fd())),
                    self.listener.as_ref().map(AsFd::as_fd).map(reading),
                    self.exit.is_none().then_some(reading(bell)),
                    self.input.blocked().map(|pipe| (pipe, PollFlags::OUT)),
                ],
                patience,
            )?;
            for (index, events) in [stdout, stderr].into_iter().enumerate() {
                if !events.is_empty() {
                    self.read(index)?;
                }
            }
            if let (Some(sandbox), Some(descriptor)) = (&self.keeper.sandbox, &self.listener) {
                if listener.contains(PollFlags::IN) {
                    sandbox.serve(descriptor.as_fd(), self.keeper.id);
                } else if !listener.is_empty() {
                    self.listener = None;
                }
            }
            if !keeper.is_empty() {
                match self.keeper.news(self.job)? {
                    News::Ended(exit) => self.exit = self.exit.or(Some(exit)),
                    News::Listener(descriptor) => self.listener = Some(descriptor),
                    News::Gone => return Ok(()),
                }
            }
            if !stop.is_empty() {
                self.end(Exit::Stopped);
            }
        }
    }

    /// Ends the job if a deadline has passed, and returns the time until the next one.
    fn check_deadlines(&mut self) -> Duration {
        if self.exit.is_some() {
            return Duration::MAX;
        }
        let (now, deadlines) = (self.started.elapsed(), self.job.deadlines);
        let (mut next, exit) = match self.finished_at {
            Some(at) => (at.saturating_add(deadlines.grace).min(deadlines.total), Exit::Lingered),
            None => (deadlines.total, Exit::TimedOut),
        };
        if next <= now {
            self.end(exit);
        } else if let (Some(limit), None) = (deadlines.idle, self.finished_at) {
            let cpu = || tree::family(self.keeper.id.as_raw_pid()).iter().map(|process| process.cpu).sum();
            match self.activity.next_look(now, limit, cpu) {
                Some(look) => next = next.min(look),
                None => self.end(Exit::Idle),
            }
        }
        next.saturating_sub(now)
    }

    fn end(&mut self, exit: Exit) {
        if self.exit.is_none() {
            self.exit = Some(exit);
            self.keeper.end_job();
        }
    }

    /// Passes one piece of output to the watcher, and returns its size.
    fn read(&mut self, index: usize) -> io::Result<usize> {
        let (_, Some(pipe)) = &mut self.outputs[index] else { return Ok(0) };
        let size = match pipe.read(&mut self.buffer) {
            Ok(0) => {
                self.outputs[index].1 = None;
                return Ok(0);
            }
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(0),
            result => result?,
        };
        let shown = self.redactors[index].push(&self.buffer[..size]);
        self.show(index, &shown);
        self.activity = Activity { last: self.started.elapsed(), sample: None };
        Ok(size)
    }

    fn show(&mut self, index: usize, bytes: &[u8]) {
        if bytes.is_empty() {
            return;
        }
        match self.watcher.output(self.outputs[index].0, bytes) {
            Flow::Continue => {}
            Flow::Send(bytes) => self.input.send(bytes),
            Flow::Finished => {
                self.finished_at.get_or_insert(self.started.elapsed());
                self.input.more_to_come = false;
            }
            Flow::Abort if matches!(self.exit, Some(Exit::Code(_) | Exit::Signal(_))) => {
                self.exit = Some(Exit::Aborted);
            }
            Flow::Abort => self.end(Exit::Aborted),
        }
    }

    /// Reads what the pipes hold now. Their end may never come: a process beyond the keeper's reach, such as
    /// an SSH control master, can have been handed one.
    fn drain(&mut self) -> io::Result<()> {
        for index in 0..self.outputs.len() {
            let mut left = self.outputs[index].1.as_ref().map_or(Ok(0), rustix::io::ioctl_fionread)?;
            while left > 0
                && let size @ 1.. = self.read(index)?
            {
                left = left.saturating_sub(size as u64);
            }
            let rest = self.redactors[index].finish();
            self.show(index, &rest);
        }
        Ok(())
    }
}

/// Waits for any of the sources that are present, and returns the events of each.
fn wait<const N: usize>(
    sources: [Option<(BorrowedFd<'_>, PollFlags)>; N],
    patience: Duration,
) -> io::Result<[PollFlags; N]> {
    let mut polled: Vec<_> =
        sources.iter().flatten().map(|&(source, events)| PollFd::from_borrowed_fd(source, events)).collect();
    match poll(&mut polled, Timespec::try_from(patience.min(LONGEST_WAIT)).ok().as_ref()) {
        Ok(_) | Err(Errno::INTR) => {}
        Err(errno) => return Err(errno.into()),
    }
    let mut events = polled.iter().map(PollFd::revents);
    Ok(sources.map(|source| source.and_then(|_| events.next()).unwrap_or(PollFlags::empty())))
}

struct Input {
    pipe: Option<(PipeReader, PipeWriter)>,
    queue: VecDeque<u8>,
    more_to_come: bool,
}

impl Input {
    fn send(&mut self, bytes: Vec<u8>) {
        if self.more_to_come {
            self.queue.extend(bytes);
        }
    }

    /// Writes what fits, and closes the pipe after the last byte.
    fn feed(&mut self) -> io::Result<()> {
        while let (Some((_, pipe)), false) = (&mut self.pipe, self.queue.is_empty()) {
            match pipe.write(self.queue.as_slices().0) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(()),
                written => drop(self.queue.drain(..written?)),
            }
        }
        if !self.more_to_come {
            self.pipe = None;
        }
        Ok(())
    }

    fn blocked(&self) -> Option<BorrowedFd<'_>> {
        self.pipe.as_ref().filter(|_| !self.queue.is_empty()).map(|(_, pipe)| pipe.as_fd())
    }
}

/// When the job last printed or was busy. Processor time is sampled only while it is silent.
#[derive(Default)]
struct Activity {
    last: Duration,
    /// The time of the latest sample, and the processor time used until then.
    sample: Option<(Duration, Duration)>,
}

impl Activity {
    /// When to ask again, or `None` if the job has been idle for `limit`.
    fn next_look(&mut self, now: Duration, limit: Duration, cpu: impl Fn() -> Duration) -> Option<Duration> {
        let period = (limit / 4).min(LONGEST_SAMPLE);
        let due = self.sample.map_or(self.last, |(at, _)| at) + period;
        if now < due {
            return Some(due);
        }
        let used = cpu();
        let Some((then, used_then)) = self.sample.replace((now, used)) else { return Some(now + period) };
        if used.saturating_sub(used_then) > (now - then).mul_f64(BUSY_SHARE).max(TICK) {
            self.last = now;
        }
        (now - self.last < limit).then_some(now + period)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The second at which a job whose processor time follows `cpu` is found idle, with a limit of a minute.
    fn idle_at(cpu: impl Fn(Duration) -> Duration) -> Option<u64> {
        let (mut activity, mut now) = (Activity::default(), Duration::ZERO);
        while now.as_secs() < 1000 {
            match activity.next_look(now, Duration::from_secs(60), || cpu(now)) {
                Some(next) => now = next,
                None => return Some(now.as_secs()),
            }
        }
        None
    }

    #[test]
    fn only_real_work_puts_off_the_idle_deadline() {
        assert_eq!(idle_at(|_| Duration::ZERO), Some(60));
        assert_eq!(idle_at(|now| now / 50), Some(60));
        assert_eq!(idle_at(|now| now / 10), None);
        assert_eq!(idle_at(|now| now.min(Duration::from_secs(100))), Some(160));
    }
}
