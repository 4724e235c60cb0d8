//! The user's branches and tags, as a workspace has them.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::Repository;
use crate::error::{At, Result};
use crate::git::{self, Git};
use crate::refs::free_name;

/// The branch that a workspace is on, unless the user has one of that name. It is never one of theirs, or a check of
/// `main...HEAD` would look at nothing.
pub(super) const WORK: &str = "work";

/// Stashes are missing, and so are the refs in which gatecrew and other tools keep unfinished work.
const SHOWN: &[&str] = &["refs/heads/", "refs/notes/", "refs/remotes/", "refs/replace/", "refs/tags/"];

/// These would show a reviewer the author's commit messages, and an author the work of other runs.
const RUN_BRANCHES: &str = "refs/heads/gatecrew/";

/// How long a listing serves. Making one takes half a second where 50,000 refs have a file each.
const FRESH: Duration = Duration::from_secs(60);

#[derive(Debug, Default)]
pub(crate) struct ShownRefs(Mutex<Option<(Instant, Arc<Listing>)>>);

#[derive(Debug)]
pub(super) struct Listing {
    /// The branch for the workspace's HEAD.
    pub work: String,
    /// The branch that the user is on.
    pub checked_out: Option<String>,
    /// All refs, as the file `packed-refs`.
    packed: Vec<u8>,
    /// Refs such as `refs/remotes/origin/HEAD`, and those that they name.
    symbolic: Vec<(String, String)>,
}

impl ShownRefs {
    pub(super) fn get(&self, repository: &Repository) -> Result<Arc<Listing>> {
        let mut kept = self.0.lock().expect("no panic under this lock");
        match &*kept {
            Some((made, listing)) if made.elapsed() < FRESH => Ok(listing.clone()),
            _ => {
                Ok(kept.insert((Instant::now(), Listing::of(|verb| repository.git(verb))?.into())).1.clone())
            }
        }
    }
}

impl Listing {
    pub fn of<'a>(git: impl Fn(&'static str) -> Git<'a>) -> Result<Self> {
        let target = |name: &str| -> Result<_> {
            Ok(git("symbolic-ref").args(["-q", name]).answer()?.map(|line| git::text(&line)))
        };
        let head = target("HEAD")?;
        // Without paranoia git passes over a ref whose object is gone, rather than dying of it.
        let listed = git("show-ref").env("GIT_REF_PARANOIA", "0").args(["--dereference"]).answer()?;
        // Git lists them in this order, and follows each annotated tag with its commit, which `describe` needs.
        let mut packed = b"# pack-refs with: peeled fully-peeled sorted \n".to_vec();
        let (mut branches, mut symbolic) = (Vec::new(), Vec::new());
        for line in listed.iter().flat_map(|listed| listed.split_inclusive(|&byte| byte == b'\n')) {
            let ([id], name) = git::fields(line);
            let name = git::text(name);
            let is_a_runs = name.starts_with(RUN_BRANCHES) && head.as_ref() != Some(&name);
            if is_a_runs || !SHOWN.iter().any(|kind| name.starts_with(kind)) {
                continue;
            }
            if name.ends_with("^{}") {
                packed.extend(format!("^{id}\n").bytes());
            } else if name.ends_with("/HEAD")
                && let Some(target) = target(&name)?
            {
                symbolic.push((name, target));
            } else {
                packed.extend(line);
                branches.extend(name.strip_prefix("refs/heads/").map(str::to_owned));
            }
        }
        let checked_out = head.and_then(|head| Some(head.strip_prefix("refs/heads/")?.to_owned()));
        Ok(Self { work: free_name(WORK, branches.iter().map(String::as_str)), checked_out, packed, symbolic })
    }

    pub fn write(&self, git_dir: &Path) -> Result<()> {
        fs::write(git_dir.join("packed-refs"), &self.packed).at(git_dir)?;
        self.symbolic.iter().try_for_each(|(name, target)| {
            let file = git_dir.join(name);
            fs::create_dir_all(file.with_file_name(""))
                .and_then(|()| fs::write(&file, format!("ref: {target}\n")))
                .at(&file)
        })
    }
}
