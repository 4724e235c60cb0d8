//! A project whose workspaces are plain folders, with no sandbox.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use gatecrew_mutate::{
    Command, Error, FastPath, Mutant, Options, Outcome, Source, Suite, Trial, Workspace, Workspaces,
    fast_paths, judge, spread,
};
use gatecrew_process::{Exit, Job, Watcher};
use tempfile::TempDir;

pub struct Project {
    pub files: Vec<(String, String)>,
    pub suite: Suite,
    pub budget: Duration,
    /// Each workspace's `node_modules` is a link to this.
    pub packages: Option<PathBuf>,
    /// How many commands have run.
    pub runs: AtomicUsize,
}

struct Folder<'p> {
    project: &'p Project,
    root: TempDir,
    scratch: TempDir,
}

impl Project {
    pub fn new(files: &[(&str, &str)], checks: &[(&str, &str)]) -> Self {
        Self {
            files: files.iter().map(|(path, text)| (path.to_string(), text.to_string())).collect(),
            suite: Suite::of(checks.iter().copied()),
            budget: Duration::MAX,
            packages: None,
            runs: AtomicUsize::new(0),
        }
    }

    pub fn mutants(&self) -> Vec<Mutant> {
        let sources = self.files.iter().filter_map(|(path, text)| Source::new(path, text.clone()));
        spread(sources.filter_map(|source| source.mutants()).flatten().collect(), 0, 1)
    }

    pub fn judge(
        &self,
        mutants: &[Mutant],
        fast_paths: &[&dyn FastPath],
    ) -> Result<Vec<Option<Outcome>>, Error> {
        let (suite, budget, longest) = (&self.suite, self.budget, Duration::from_mins(5));
        judge(
            mutants,
            self,
            &Options { suite, budget, longest, workers: 2, fast_paths, progress: &|_, _| {} },
        )
    }

    /// `replacement: Outcome` for each mutant, in the order of the text.
    pub fn outcomes(&self, fast_paths: &[&dyn FastPath]) -> Vec<String> {
        let mutants = self.mutants();
        let mut judged: Vec<_> = mutants.iter().zip(self.judge(&mutants, fast_paths).unwrap()).collect();
        judged.sort_by_key(|(mutant, _)| (&mutant.source.path, mutant.place.start));
        judged
            .iter()
            .map(|(mutant, outcome)| format!("{}: {:?}", mutant.replacement, outcome.unwrap()))
            .collect()
    }

    /// The outcomes with the fast paths on, and the replacements that fell back to the general path.
    pub fn fast(&self) -> (Vec<String>, Vec<String>) {
        let left = Left::default();
        let outcomes = self.outcomes(&[fast_paths(), &[&left]].concat());
        let mut left = left.0.into_inner().unwrap();
        left.sort();
        (outcomes, left)
    }
}

/// Notes what the paths before it have left open.
#[derive(Default)]
struct Left(Mutex<Vec<String>>);

impl FastPath for Left {
    fn try_judge(&self, trial: &Trial, _: &mut [Box<dyn Workspace + '_>]) -> Result<(), Error> {
        *self.0.lock().unwrap() = trial.open().iter().map(|(_, mutant)| mutant.replacement.clone()).collect();
        Ok(())
    }
}

#[track_caller]
pub fn assert_among(expected: &[&str], outcomes: &[String]) {
    let missing: Vec<_> =
        expected.iter().filter(|one| !outcomes.iter().any(|outcome| outcome == *one)).collect();
    assert!(missing.is_empty(), "{missing:?} not in {outcomes:?}");
}

impl Workspaces for Project {
    fn lease(&self, _: usize) -> Result<Box<dyn Workspace + '_>, Error> {
        let mut folder =
            Folder { project: self, root: TempDir::new().unwrap(), scratch: TempDir::new().unwrap() };
        folder.restore()?;
        if let Some(packages) = &self.packages {
            std::os::unix::fs::symlink(packages, folder.root().join("node_modules")).unwrap();
        }
        Ok(Box::new(folder))
    }
}

impl Workspace for Folder<'_> {
    fn root(&self) -> &Path {
        self.root.path()
    }

    fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    fn run(&mut self, command: &Command, watcher: &mut dyn Watcher) -> Result<Exit, Error> {
        self.project.runs.fetch_add(1, Ordering::Relaxed);
        let mut job = Job::new("/bin/sh", self.root());
        job.args = vec!["-c".into(), (&command.script).into()];
        job.env = std::env::vars_os().filter(|(name, _)| name != "CARGO_TARGET_DIR").collect();
        job.env.extend(command.env.iter().map(|(name, value)| (name.into(), value.into())));
        (job.keep_stdin_open, job.stdin) =
            (command.stdin.is_some(), command.stdin.clone().unwrap_or_default());
        job.deadlines.total = command.deadline;
        Ok(gatecrew_process::run(job, watcher).unwrap())
    }

    fn restore(&mut self) -> Result<(), Error> {
        for (path, text) in &self.project.files {
            let file = self.root().join(path);
            if fs::read_to_string(&file).ok().as_ref() != Some(text) {
                fs::create_dir_all(file.parent().unwrap()).unwrap();
                fs::write(file, text).unwrap();
            }
        }
        Ok(())
    }
}
