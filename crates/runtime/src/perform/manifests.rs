//! Tells whether a setup command has to run again, by the files that it depends on.

use std::path::Path;
use std::sync::Mutex;

use gatecrew_error::Result;
use gatecrew_workspace::Repository;

/// Remembers the last answer, so that the next costs a look at a change and not at every file.
#[derive(Default)]
pub(super) struct Manifests(Mutex<Option<Known>>);

struct Known {
    setup: String,
    commit: String,
    fingerprint: String,
}

impl Manifests {
    /// A hash of `setup`, and of the manifests and the files that it names at `commit`.
    pub fn fingerprint(&self, repository: &Repository, setup: &str, commit: &str) -> Result<String> {
        let matters = |path: &Path| {
            let path = path.to_string_lossy();
            gatecrew_project::is_manifest(&path) || gatecrew_project::named_by(setup, &path)
        };
        let mut last = self.0.lock().expect("no panic under this lock");
        if let Some(known) = last.as_mut().filter(|known| known.setup == setup)
            && repository
                .changes(&known.commit, commit)
                .is_ok_and(|all| !all.iter().any(|one| matters(&one.path)))
        {
            commit.clone_into(&mut known.commit);
            return Ok(known.fingerprint.clone());
        }
        let mut hasher = blake3::Hasher::new();
        hasher.update(setup.as_bytes());
        for file in repository.listing(commit)?.iter().filter(|file| matters(&file.path)) {
            hasher.update(format!("\0{}\0{}", file.path.to_string_lossy(), file.blob).as_bytes());
        }
        let fingerprint = hasher.finalize().to_string();
        Ok(last.insert(Known { setup: setup.into(), commit: commit.into(), fingerprint }).fingerprint.clone())
    }
}
