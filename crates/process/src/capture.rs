//! Keeps the start and the end of a stream in memory, and the whole in a log file.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use crate::{Flow, Stream, Watcher};

/// The most bytes that are streamed to a log. Past it, the log gets a note and the capture's tail.
pub const LOG_LIMIT: u64 = 64 << 20;

/// As a [`Watcher`], it takes both streams in the order in which they arrive.
#[derive(Debug)]
pub struct Capture {
    head: Vec<u8>,
    head_limit: usize,
    tail: VecDeque<u8>,
    tail_limit: usize,
    total: u64,
    /// A failed write takes the file's place, for `finish` to report.
    log: Option<io::Result<File>>,
}

impl Capture {
    /// Keeps the first `head` and the last `tail` bytes.
    pub fn new(head: usize, tail: usize) -> Self {
        Self { head: vec![], head_limit: head, tail: VecDeque::new(), tail_limit: tail, total: 0, log: None }
    }

    /// Also writes everything, up to [`LOG_LIMIT`], to a new file at `path`.
    pub fn logged(self, path: &Path) -> io::Result<Self> {
        Ok(Self { log: Some(Ok(File::create(path)?)), ..self })
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let room = LOG_LIMIT.saturating_sub(self.total).min(bytes.len() as u64) as usize;
        if let Some(Ok(file)) = &mut self.log
            && let Err(error) = file.write_all(&bytes[..room])
        {
            self.log = Some(Err(error));
        }
        self.total += bytes.len() as u64;
        let (head, rest) = bytes.split_at(bytes.len().min(self.head_limit - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.extend(&rest[rest.len().saturating_sub(self.tail_limit)..]);
        self.tail.drain(..self.tail.len().saturating_sub(self.tail_limit));
    }

    /// How many bytes were pushed.
    pub fn total(&self) -> u64 {
        self.total
    }

    /// How many bytes between the head and the tail are not in memory.
    pub fn omitted(&self) -> u64 {
        self.total - (self.head.len() + self.tail.len()) as u64
    }

    /// The head and the tail, with a note between them if anything is left out.
    pub fn text(&self) -> String {
        let mut bytes = self.head.clone();
        bytes.extend(gap(self.omitted()).bytes());
        bytes.extend(&self.tail);
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Completes the log, and reports any write to it that failed.
    pub fn finish(&mut self) -> io::Result<()> {
        let Some(mut file) = self.log.take().transpose()? else { return Ok(()) };
        let unlogged = self.total.saturating_sub(LOG_LIMIT);
        let tail = self.tail.make_contiguous();
        let kept = unlogged.min(tail.len() as u64);
        file.write_all(gap(unlogged - kept).as_bytes())?;
        file.write_all(&tail[tail.len() - kept as usize..])
    }
}

fn gap(bytes: u64) -> String {
    if bytes == 0 { String::new() } else { format!("\n[{bytes} bytes left out]\n") }
}

impl Watcher for Capture {
    fn output(&mut self, _: Stream, bytes: &[u8]) -> Flow {
        self.push(bytes);
        Flow::Continue
    }
}
