//! New source that an ignore rule catches, as `lib/` does `web/lib/api.js`. It is in no commit of the work, so it is
//! kept in one of its own, whose message lists the files that the work lacks, each with its rule.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::checkout::Checkout;
use crate::error::Result;
use crate::source::{self, Batch, Found};
use crate::start::ScratchIndex;
use crate::{Repository, Workspace, disk, git, junk, refs};

/// Nobody writes more files than this by hand in one place.
pub(crate) const MOST_FILES: usize = 300;

const SUBJECT: &str = "Keep new files that git ignores\n\n";

/// A file that looks written by hand, and that git ignores.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct IgnoredFile {
    pub path: String,
    /// Such as "`lib/` in .gitignore, line 3".
    pub rule: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rule {
    pub file: PathBuf,
    pub line: String,
    pub pattern: String,
}

/// An untracked file or folder that git ignores, in a folder that it doesn't.
pub(crate) struct Ignored {
    pub path: PathBuf,
    pub meta: Metadata,
    pub rule: Rule,
}

impl Rule {
    /// Whether it names nothing in particular, as `.*` and `/*` do.
    pub fn is_sweeping(&self) -> bool {
        !self.pattern.contains(char::is_alphanumeric)
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = match &self.file {
            file if file.ends_with("info/exclude") => ".git/info/exclude".into(),
            file if file.is_absolute() => "the user's own ignore file (core.excludesFile)".into(),
            file => file.to_string_lossy(),
        };
        write!(f, "`{}` in {file}, line {}", self.pattern, self.line)
    }
}

impl Repository {
    /// The ref that keeps the ignored source of the work in the ref `saved`. Its tree has those files alone.
    pub fn ignored_ref(saved: &str) -> String {
        format!("{saved}-ignored")
    }

    /// The ignored source that was in the workspace when its work was saved to the ref `saved`, sorted by path.
    pub fn ignored_files(&self, saved: &str) -> Result<Vec<IgnoredFile>> {
        let commit = self.0.objects.contents(&Self::ignored_ref(refs::ours(saved)?))?.unwrap_or_default();
        let commit = String::from_utf8_lossy(&commit);
        let lines = commit.split_once(SUBJECT).into_iter().flat_map(|(_, listed)| listed.lines());
        Ok(lines.filter_map(|line| serde_json::from_str(line).ok()).collect())
    }
}

impl Workspace {
    /// `written` are the files that the work adds or edits. `others` are kept too, though nobody is told of them.
    pub(crate) fn keep_ignored_source(
        &self,
        checkout: &Checkout,
        (ignored, others): (Vec<Ignored>, Vec<PathBuf>),
        written: &[PathBuf],
        saved: &str,
    ) -> Result<()> {
        let Found { missed, mut stray } = source::among(checkout, self.batches(checkout, ignored), written)?;
        let is_worth_it = |path: &PathBuf| {
            let file = self.path.join(path);
            file.symlink_metadata().is_ok_and(|meta| source::is_worth_keeping(&file, &meta))
        };
        stray.extend(others.into_iter().chain(self.edited_copies()).filter(is_worth_it));
        let (repository, name) = (&self.repository, Repository::ignored_ref(saved));
        let earlier = repository.0.objects.header(name.as_bytes())?.map(|header| header.id);
        if missed.is_empty() && stray.is_empty() && earlier.is_none() {
            return Ok(());
        }
        let (mut paths, mut listed, mut message) = (Vec::new(), Vec::new(), SUBJECT.to_owned());
        stray.iter().for_each(|path| git::push_record(&mut paths, "", path));
        for (path, rule) in &missed {
            git::push_record(&mut paths, "", path);
            let file = IgnoredFile { path: path.to_string_lossy().into_owned(), rule: rule.to_string() };
            message += &(serde_json::to_string(&file).expect("it is plain data") + "\n");
            listed.push(file);
        }
        self.remove_secrets(stray.iter().chain(missed.keys()))?;
        let index = ScratchIndex::new()?;
        let git = |verb| checkout.git(verb).env("GIT_INDEX_FILE", index.path());
        git("update-index").args(["--add", "--remove", "-z", "--stdin"]).input(&paths).run()?;
        let tree = git("write-tree").line()?;
        let earlier_tree = earlier.as_deref().map(|earlier| repository.tree_of(earlier)).transpose()?;
        if earlier_tree.as_ref() == Some(&tree) && repository.ignored_files(saved)? == listed {
            return Ok(());
        }
        // What an earlier snapshot kept stays in the history.
        repository.save(&name, &repository.commit_unsigned(&tree, earlier.as_deref().as_slice(), &message)?)
    }

    /// The files that each rule has caught in each folder. They are judged together, since one tool made them or none.
    fn batches(&self, checkout: &Checkout, ignored: Vec<Ignored>) -> Vec<Batch> {
        let mut caught = BTreeMap::<_, Vec<_>>::new();
        for Ignored { path, meta, rule } in ignored {
            let place = source::place_of(&checkout.folder, &path, &meta, &rule);
            let folder = path.parent().map(Path::to_owned).unwrap_or_default();
            caught.entry((folder, rule, place)).or_default().push((path, meta));
        }
        let mut batches = Vec::new();
        for ((folder, rule, place), mut found) in caught {
            let mut next = 0;
            while let Some((path, meta)) = found.get(next).filter(|_| found.len() <= MOST_FILES) {
                let entry = checkout.folder.join(path);
                if meta.is_dir() && !junk::is_build_cache(&entry, meta) && !entry.join(".git").exists() {
                    // A folder that can't be read, or changes meanwhile, is some server's. It must not hold up the work.
                    let children = disk::children(&checkout.folder, path, meta).unwrap_or_default();
                    found.extend(
                        self.noteworthy(checkout, self.within_reach(checkout, children).0)
                            .unwrap_or_default(),
                    );
                }
                next += 1;
            }
            let is_partial = found.len() > MOST_FILES;
            found.retain(|(_, meta)| meta.is_file());
            found.truncate(MOST_FILES);
            batches.push(Batch { folder, rule, place, files: found, is_partial });
        }
        batches
    }
}
