//! Shows a commit to the code that knows about projects.

use std::cell::RefCell;

use gatecrew_error::Result;
use gatecrew_plan::Check;
use gatecrew_project::Tree;
use gatecrew_workspace::Repository;

/// Lockfiles are the largest things that detection reads.
const LARGEST: u64 = 16 << 20;

struct Committed<'a> {
    repository: &'a Repository,
    commit: &'a str,
    paths: Vec<String>,
    /// A file that couldn't be read must not pass for one that isn't there.
    failure: RefCell<Option<gatecrew_workspace::Error>>,
}

impl Tree for Committed<'_> {
    fn paths(&self) -> &[String] {
        &self.paths
    }

    fn read(&self, path: &str) -> Option<String> {
        let read = self.repository.read_files(self.commit, &[path], LARGEST);
        let bytes = read.map_err(|error| self.failure.replace(Some(error))).ok()?.pop()??;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// What `look` makes of the files of `commit`.
pub fn with_tree<T>(repository: &Repository, commit: &str, look: impl FnOnce(&dyn Tree) -> T) -> Result<T> {
    let files = repository.listing(commit)?;
    let paths = files.iter().filter_map(|file| file.path.to_str().map(Into::into));
    let tree = Committed { repository, commit, paths: paths.collect(), failure: RefCell::default() };
    let seen = look(&tree);
    tree.failure.take().map_or(Ok(seen), |error| Err(error.into()))
}

/// Tells whether the user has a program.
pub(crate) fn installed(repository: &Repository) -> impl Fn(&str) -> bool {
    let env: Vec<_> = std::env::vars_os().collect();
    move |program| gatecrew_process::find_program(program.as_ref(), &env, repository.root()).is_some()
}

/// The checks and the setup command of the project at `commit`.
pub(crate) fn detect_commands(repository: &Repository, commit: &str) -> Result<(Vec<Check>, Option<String>)> {
    let detected =
        with_tree(repository, commit, |tree| gatecrew_project::detect(tree, installed(repository)))?;
    let checks =
        detected.checks.into_iter().map(|(name, run)| Check { name, run, is_final: false, junit: None });
    Ok((checks.collect(), detected.setup))
}

/// The sides that the project has, then what it is made with: `frontend, backend: TypeScript, React`.
pub(crate) fn detect_stack(repository: &Repository, commit: &str) -> Result<String> {
    let stack = with_tree(repository, commit, gatecrew_project::stack)?;
    let sides = match (stack.frontend, stack.backend) {
        (true, true) => "frontend, backend",
        (true, false) => "frontend",
        (false, _) => "backend",
    };
    Ok([sides, &stack.summary].join(": ").trim_end_matches(": ").to_owned())
}
