//! The run of the whole suite without a mutant, which shows the forks that each test file reaches.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use gatecrew_process::{Exit, Flow};

use super::Runner;
use super::server::{self, Ending, Name, Reply, Request};
use crate::{Error, Workspace, hook};

pub(super) struct TestFile {
    pub name: Name,
    pub hits: HashSet<usize>,
    /// The seconds of processor time that a second run takes, and its time by the clock. `None` if that fails.
    pub again: Option<(f64, Duration)>,
}

pub(super) struct Survey {
    pub files: Vec<TestFile>,
    /// Forks that another run of a test file doesn't reach as the first did, or that are reached outside one. What
    /// the original has left there would be mixed with a mutant's results.
    pub lasting: HashSet<usize>,
    pub took: Duration,
}

impl Survey {
    /// `None` if the suite doesn't pass with the hook, for whatever reason.
    pub fn take(
        workspace: &mut dyn Workspace,
        runner: &Runner,
        longest: Duration,
    ) -> Result<Option<Self>, Error> {
        let (mut files, mut lasting) = (Vec::<TestFile>::new(), HashSet::new());
        let (began, mut repeating) = (Instant::now(), None::<Instant>);
        let command = server::command(workspace, runner, "test", &[], longest);
        let exit = hook::converse(workspace, &command, |reply| {
            let Some(Reply { ending, file, hits, cpu }) = reply else { return Flow::Continue };
            if let Some(since) = repeating.take() {
                let Some(last) = files.last_mut().filter(|last| last.name == file) else {
                    return Flow::Abort;
                };
                if ending == Ending::Passed {
                    lasting.extend(last.hits.symmetric_difference(&hits));
                    last.again = Some((cpu, since.elapsed()));
                }
                return hook::send(&Request::Leave);
            }
            if ending != Ending::Passed || files.iter().any(|other| other.name == file) {
                return Flow::Abort;
            }
            repeating = (!hits.is_empty()).then(Instant::now);
            files.push(TestFile { name: file, hits, again: None });
            hook::send(&repeating.map_or(Request::Leave, |_| Request::Run { fork: 0, cpu: f64::MAX }))
        })?;
        lasting.extend(server::outside(workspace));
        Ok((exit == Exit::Code(0) && !files.is_empty()).then(|| Self {
            files,
            lasting,
            took: began.elapsed(),
        }))
    }
}
