//! The project's files for agents: those of a commit, and those that the user keeps out of git.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use gatecrew_error::Result;
use gatecrew_plan::Document;
use gatecrew_project::{is_instructions, within_project};
use gatecrew_workspace::{File, Listing, Mode, Repository};
use globset::{GlobBuilder, GlobSet};
use walkdir::WalkDir;

/// No larger file is read.
const LARGEST: u64 = 4 << 20;
const MOST_LINKS: usize = 8;
/// How deep below a program's folder its files are looked for.
const DEEPEST: usize = 6;

/// The programs' own folders, of which only the [`PARTS`] are loaded. The rest may be worktrees, packages or keys.
const FOLDERS: [&str; 6] = [".agents", ".claude", ".codex", ".gemini", ".github", ".opencode"];
const PARTS: [&str; 24] = [
    "CLAUDE.md",
    "agent",
    "agents",
    "command",
    "commands",
    "config.toml",
    "copilot",
    "copilot-instructions.md",
    "hooks",
    "hooks.json",
    "instructions",
    "lib",
    "opencode.json",
    "output-styles",
    "plugin",
    "plugins",
    "prompts",
    "rules",
    "settings.json",
    "settings.local.json",
    "skill",
    "skills",
    "tool",
    "tools",
];
/// The other files that hold settings.
const OTHERS: [&str; 5] = [
    ".gemini/.env",
    ".github/mcp.json",
    ".opencode/opencode.jsonc",
    ".opencode/package.json",
    ".vscode/mcp.json",
];

/// A pattern that can't be read matches nothing.
pub(super) fn globs(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> GlobSet {
    let glob = |pattern: &str| GlobBuilder::new(pattern).literal_separator(true).build().ok();
    GlobSet::new(patterns.into_iter().filter_map(|pattern| glob(pattern.as_ref()))).unwrap_or_default()
}

/// The files at or below `path` in the folder `top`, past any links.
pub(super) fn files_at(top: &Path, path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let walk = WalkDir::new(top.join(path)).follow_links(true).max_depth(DEEPEST).into_iter();
    let entries =
        walk.filter_entry(|entry| entry.file_name() != "node_modules" && entry.file_name() != ".git");
    let (files, top) = (entries.flatten().filter(|entry| entry.file_type().is_file()), top.to_owned());
    files.filter_map(move |file| Some(file.path().strip_prefix(&top).ok()?.to_owned()))
}

/// Whether a program may load this file, or something in this folder.
fn is_loaded(path: &Path) -> bool {
    let text = path.to_string_lossy();
    // Most paths have no hidden part, and are quickly told.
    if !text.split('/').any(|part| part.starts_with('.')) {
        return is_instructions(&text);
    }
    let mut parts = path.iter().skip_while(|part| !FOLDERS.iter().any(|folder| part == folder));
    match (parts.next(), parts.next()) {
        (Some(_), None) => true,
        (Some(_), Some(part)) => {
            PARTS.iter().any(|known| part == *known) || OTHERS.iter().any(|it| path == Path::new(it))
        }
        _ if path.starts_with(".cursor") => false,
        _ => is_instructions(&text) || OTHERS.iter().any(|it| path == Path::new(it)),
    }
}

/// The files that the programs load at or below an ignored path.
fn loaded_from(top: &Path, path: &Path) -> Vec<PathBuf> {
    if FOLDERS.iter().any(|folder| path.ends_with(folder)) {
        return PARTS.iter().flat_map(|part| files_at(top, &path.join(part))).collect();
    }
    files_at(top, path).collect()
}

pub(super) fn read_file(path: &Path) -> Option<Vec<u8>> {
    fs::metadata(path).ok().filter(|meta| meta.is_file() && meta.len() <= LARGEST)?;
    fs::read(path).ok()
}

pub(crate) struct AgentFiles {
    repository: Repository,
    pub(super) tracked: Listing,
    pub(super) submodules: BTreeSet<PathBuf>,
    /// In the checkout. They are the user's own, since no clone brings them.
    pub(super) ignored: BTreeSet<PathBuf>,
    /// Every file and folder that git ignores there.
    all_ignored: BTreeSet<PathBuf>,
    /// All that the programs would find, under the names that they would find them by.
    pub(super) found: BTreeSet<PathBuf>,
}

impl AgentFiles {
    pub fn of(repository: &Repository, commit: &str) -> Result<Self> {
        let (all_ignored, tracked) =
            (BTreeSet::from_iter(repository.ignored()?), repository.listing(commit)?);
        let ignored = all_ignored.iter().filter(|path| is_loaded(path));
        let ignored = ignored.flat_map(|path| loaded_from(repository.root(), path));
        let ignored: BTreeSet<_> = ignored.filter(|path| tracked.file(path).is_none()).collect();
        let submodules = tracked.iter().filter(|file| file.mode == Mode::Submodule);
        let submodules = submodules.map(|file| file.path.clone()).collect();
        let named: Vec<_> =
            tracked.iter().map(|file| &file.path).filter(|path| is_loaded(path)).cloned().collect();
        let mut files = Self {
            repository: repository.clone(),
            found: ignored.clone(),
            ignored,
            all_ignored,
            submodules,
            tracked,
        };
        for path in named {
            files.find(path, 0);
        }
        Ok(files)
    }

    /// Adds a file, or all in the folder that it links to.
    fn find(&mut self, path: PathBuf, links: usize) {
        let folder = self.resolve(&path).filter(|real| self.tracked.file(real).is_none() && links < 2);
        let inside = folder.iter().flat_map(|folder| {
            let below =
                self.tracked.below(folder).iter().flat_map(move |file| file.path.strip_prefix(folder));
            below.map(|rest| path.join(rest))
        });
        for file in inside.collect::<Vec<_>>() {
            self.find(file, links + 1);
        }
        self.found.insert(path);
    }

    /// Where a path leads, past the commit's links. `None` if it leaves the project.
    pub(super) fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let mut path = within_project(path)?;
        for _ in 0..MOST_LINKS {
            let mut along = path.ancestors().filter_map(|part| self.tracked.file(part));
            let Some(link) = along.find(|file| file.mode == Mode::Symlink) else { return Some(path) };
            let target = String::from_utf8(self.blob(link)?).ok()?;
            path =
                within_project(&link.path.parent()?.join(target).join(path.strip_prefix(&link.path).ok()?))?;
        }
        None
    }

    pub(super) fn blob(&self, file: &File) -> Option<Vec<u8>> {
        self.repository.read_blobs(&[&file.blob], LARGEST).ok()?.pop()?
    }

    pub(super) fn has(&self, path: &Path) -> bool {
        self.resolve(path)
            .is_some_and(|real| self.tracked.file(&real).is_some() || self.ignored.contains(&real))
    }

    pub(super) fn read(&self, path: &Path) -> Option<Vec<u8>> {
        let real = self.resolve(path)?;
        match self.tracked.file(&real) {
            Some(file) => self.blob(file).filter(|_| file.mode != Mode::Submodule),
            None => read_file(&self.checkout().join(self.ignored.get(&real)?)),
        }
    }

    pub(super) fn document(&self, path: &Path) -> Option<Document> {
        Document::parse(&path.to_string_lossy(), &self.read(path)?).ok()
    }

    pub(super) fn matching<'a>(&'a self, globs: &'a GlobSet) -> impl Iterator<Item = &'a PathBuf> {
        self.found.iter().filter(|path| globs.is_match(path))
    }

    pub(super) fn checkout(&self) -> &Path {
        self.repository.root()
    }

    /// Whether git ignores this file of the checkout, and no agent has it so far.
    pub(super) fn is_left_behind(&self, path: &Path) -> bool {
        // A link in the commit could lead to any of the user's files.
        self.resolve(path).is_some_and(|real| real == path)
            && !self.has(path)
            && path.ancestors().any(|part| self.all_ignored.contains(part))
            && self.checkout().join(path).is_file()
    }

    /// Takes in such a file, because instructions import it or settings run it.
    pub(super) fn add_ignored(&mut self, path: &Path) -> bool {
        self.is_left_behind(path) && self.ignored.insert(path.to_owned())
    }

    /// Takes in what lies beside a script, if its folder is within a program's own.
    pub(super) fn add_neighbours(&mut self, script: &Path) {
        let folder = script.with_file_name("");
        if folder.ancestors().skip(1).any(|above| FOLDERS.iter().any(|name| above.ends_with(name))) {
            for file in files_at(self.checkout(), &folder).collect::<Vec<_>>() {
                self.add_ignored(&file);
            }
        }
    }
}
