//! Runs a backend's process, logs its output, and says what went wrong with it.

use std::path::Path;

use gatecrew_process::{Capture, Error, Exit, Flow, Job, Stream};

use crate::Ending;

const STDERR_BYTES: usize = 4000;
const LOG_TAIL_BYTES: usize = 1 << 20;

/// A process that has ended.
pub(crate) struct Child {
    pub exit: Exit,
    /// The end of it.
    pub stderr: String,
}

impl Child {
    pub fn run(
        job: Job,
        log: Option<&Path>,
        mut watch: impl FnMut(Stream, &[u8]) -> Flow,
    ) -> Result<Self, Ending> {
        let open = |path: &Path| {
            let log = Capture::new(0, LOG_TAIL_BYTES).logged(path);
            log.map_err(|error| Ending::Failed(format!("could not write {}: {error}", path.display())))
        };
        let mut log = log.map(open).transpose()?;
        let mut stderr = Capture::new(0, STDERR_BYTES);
        let exit = gatecrew_process::run(job, &mut |stream, bytes: &[u8]| {
            if let Some(log) = &mut log {
                log.push(bytes);
            }
            if stream == Stream::Stderr {
                stderr.push(bytes);
            }
            watch(stream, bytes)
        });
        // A short log is no reason to throw away a result that was paid for.
        log.map(|mut log| log.finish());
        match exit {
            Ok(exit) => Ok(Self { exit, stderr: stderr.text() }),
            Err(error @ Error::NotFound { .. }) => {
                Err(Ending::NotInstalled(format!("{error}; {}", error.hint().unwrap_or_default())))
            }
            Err(error) => Err(Ending::Failed(error.to_string())),
        }
    }

    /// The failure of a process that gave no result. `said` is its own explanation, if any.
    pub fn failure(&self, said: &str) -> Ending {
        let how = match self.exit {
            Exit::Code(0) | Exit::Lingered | Exit::Aborted | Exit::Stopped => {
                "ended without a result".to_owned()
            }
            Exit::Code(code) => format!("exited with code {code}"),
            Exit::Signal(signal) => format!("was ended by signal {signal}"),
            Exit::Idle => "did nothing for longer than limits.idle_timeout".to_owned(),
            Exit::TimedOut => "ran for longer than limits.call_timeout".to_owned(),
        };
        let said = &said[said.ceil_char_boundary(said.len().saturating_sub(STDERR_BYTES))..];
        let details = [said.trim(), self.stderr.trim()].into_iter().filter(|text| !text.is_empty());
        Ending::Failed(
            details.fold(format!("the agent program {how}"), |reason, text| format!("{reason}\n{text}")),
        )
    }
}
