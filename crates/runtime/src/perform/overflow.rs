//! The part of a command's output that its log has no room for. It is kept, in a file without a name, until it has
//! been read for failures.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use gatecrew_process::LOG_LIMIT;

/// A command that prints without end must not fill the disk.
const MOST: u64 = 1 << 30;

pub(super) struct Overflow {
    log: PathBuf,
    total: u64,
    file: Option<File>,
    /// Some of it is lost: there was too much, or the disk is full.
    has_gap: bool,
}

impl Overflow {
    pub fn of(log: &Path) -> Self {
        Self { log: log.to_owned(), total: 0, file: None, has_gap: false }
    }

    /// Takes all of the output, from its start.
    pub fn push(&mut self, bytes: &[u8]) {
        let logged = LOG_LIMIT.saturating_sub(self.total).min(bytes.len() as u64) as usize;
        self.total += bytes.len() as u64;
        if logged < bytes.len() && !self.has_gap {
            self.has_gap = self.total > MOST || self.keep(&bytes[logged..]).is_err();
        }
    }

    fn keep(&mut self, bytes: &[u8]) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile_in(self.log.with_file_name(""))?),
        };
        file.write_all(bytes)
    }

    pub fn has_gap(&self) -> bool {
        self.has_gap
    }

    pub fn log(&self) -> &Path {
        &self.log
    }

    /// The whole output. After a gap comes its end, which the log has.
    pub fn whole(&self) -> io::Result<Box<dyn Read + '_>> {
        let log = File::open(&self.log)?;
        let Some(mut file) = self.file.as_ref() else { return Ok(Box::new(log)) };
        let mut end = File::open(&self.log)?;
        end.seek(if self.has_gap { SeekFrom::Start(LOG_LIMIT) } else { SeekFrom::End(0) })?;
        file.rewind()?;
        Ok(Box::new(log.take(LOG_LIMIT).chain(file).chain(end)))
    }
}
